"""What an audit finds, as data. Explanations and certificates are built only when asked for."""

import pickle
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.model.display import Table

Verdict = Literal["proved", "refuted", "open", "cited", "error"]


@dataclass(frozen=True)
class Stretch:
    """Part of a parameter's range, on which a claim has one truth value (None: it has neither)."""

    low: float
    high: float
    low_text: str
    high_text: str
    low_closed: bool
    high_closed: bool
    truth: bool | None


@dataclass(frozen=True)
class TruthSet:
    parameter: str
    text: str
    stretches: tuple[Stretch, ...]


@dataclass(frozen=True)
class Evidence:
    lines: Sequence[str] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    truth_set: TruthSet | None = None
    counterexample: str | None = None  # a claim file, ready to paste


class Finding(NamedTuple):
    """Whether a sentence is true (None: not settled), and the fact that establishes it."""

    truth: bool | None
    scope: str
    fact: Fact[Any] | None
    explain: Callable[[], Evidence]
    met: bool = True  # False if nothing met the assumption


# The explanation, or a function that gives it; and the certificate, or the fact behind it.
Backing = tuple[Evidence | Callable[[], Evidence], Fact[Any] | dict[str, Any] | None]


@dataclass
class Outcome:
    """The verdict on one claim."""

    id: str
    file: str
    line: int
    says: str
    expected: str
    cited: str
    quantifier: str
    verdict: Verdict
    scope: str
    remarks: tuple[str, ...]  # such as how a table was read; the explanation ends with them
    backing: Backing | Callable[[], Backing] = field(repr=False, compare=False)
    seconds: float

    @property
    def unexpected(self) -> bool:
        return self.verdict in ("proved", "refuted") and self.verdict != self.expected

    @property
    def status(self) -> str:
        """'ok', 'unexpected', 'open' or 'error'."""
        if self.verdict in ("open", "error"):
            return self.verdict
        return "unexpected" if self.unexpected else "ok"

    @cached_property
    def backed_by(self) -> Backing:
        return self.backing() if callable(self.backing) else self.backing

    @cached_property
    def evidence(self) -> Evidence:
        found = self.backed_by[0]
        return found if isinstance(found, Evidence) else found()

    @property
    def explanation(self) -> tuple[str, ...]:
        return (*self.evidence.lines, *self.remarks)

    @property
    def tables(self) -> dict[str, Table]:
        return dict(self.evidence.tables)

    @property
    def truth_set(self) -> TruthSet | None:
        return self.evidence.truth_set

    @property
    def counterexample(self) -> str | None:
        return self.evidence.counterexample

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        from blackwell_exact.kernel.rules.formulas import ClaimVerdict
        from blackwell_exact.kernel.writing import encode

        fact = self.backed_by[1]
        if not isinstance(fact, Fact):
            return fact
        return encode(
            ClaimVerdict(self.id, "proved" if self.verdict == "proved" else "refuted", fact)
        )

    def packed(self) -> bytes:
        """The backing for another process: as it is if it pickles, and otherwise worked out."""
        try:
            return pickle.dumps(self.backed_by)
        except (pickle.PicklingError, AttributeError, TypeError, ValueError):
            tables = {caption: _portable(table) for caption, table in self.tables.items()}
            return pickle.dumps((replace(self.evidence, tables=tables), self.certificate))

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        if not callable(self.backing):
            state["backing"] = partial(pickle.loads, self.packed())
        return state

    def headline(self) -> str:
        notes = [self.scope, f"expected {self.expected}" * self.unexpected]
        note = "; ".join(filter(None, notes))
        verdict = self.verdict.upper() + f" ({note})" * bool(note)
        return printable(f"{self.file}:{self.line}  {self.id}  {verdict}")


def _portable(table: Table) -> Table:
    """With text in place of such cells as functions of a parameter."""
    rows = [[x if isinstance(x, int | Fraction) else str(x) for x in row] for row in table.rows]
    return replace(table, rows=rows)


@dataclass
class Audit:
    """The outcomes in file order. It is true when every claim came out as expected."""

    outcomes: list[Outcome]
    interrupted: bool = False
    skipped: list[str] = field(default_factory=list)  # YAML and JSON files that hold no claims

    def __getitem__(self, id: str) -> Outcome:
        found = [outcome for outcome in self.outcomes if outcome.id == id]
        if len(found) != 1:
            raise KeyError(f"{len(found)} claims have the id {id!r}")
        return found[0]

    def __iter__(self) -> Any:
        return iter(self.outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)

    def __bool__(self) -> bool:
        return self.exit_status == 0

    @property
    def exit_status(self) -> int:
        """1 against an expectation; else 2 for an error; else 3 if open or interrupted; else 0."""
        statuses = {outcome.status for outcome in self.outcomes}
        if "unexpected" in statuses:
            return 1
        if "error" in statuses or not (statuses or self.interrupted):
            return 2
        return 3 if "open" in statuses or self.interrupted else 0

    def summary(self) -> str:
        counts = Counter((outcome.verdict, outcome.unexpected) for outcome in self.outcomes)
        parts = [
            (counts["proved", False], "proved", True),
            (counts["proved", True], "proved unexpectedly", False),
            (counts["refuted", False], "refuted as expected", True),
            (counts["refuted", True], "refuted unexpectedly", True),
            (counts["open", False], "open", True),
            (counts["cited", False], "cited", True),
            (counts["error", False], "in error", False),
        ]
        text = ", ".join(f"{count} {name}" for count, name, always in parts if count or always)
        return text + "; interrupted, so the rest were not judged" * self.interrupted

    def certificate_names(self) -> list[str]:
        """For each outcome, a file name that is safe, and unique whatever the letter case."""
        names, taken, repeats = [], set(), Counter[str]()
        for outcome in self.outcomes:
            name = stem = re.sub(r"[^A-Za-z0-9_.+=-]|^[.-]", "_", outcome.id)
            while name.lower() in taken:
                repeats[stem] += 1
                name = f"{stem}-{repeats[stem] + 1}"
            taken.add(name.lower())
            names.append(name)
        return names

    def __repr__(self) -> str:
        notable = [outcome for outcome in self.outcomes if outcome.status != "ok"]
        lines = [
            line
            for outcome in notable[:20]
            for line in (outcome.headline(), *[f"    {printable(x)}" for x in outcome.explanation])
        ]
        more = [f"... and {len(notable) - 20} more"] * (len(notable) > 20)
        return "\n".join([*lines, *more, self.summary()])
