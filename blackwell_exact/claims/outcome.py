"""What an audit finds, as data. Explanations and certificates are built only when asked for."""

import pickle
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.numbers import as_text, printable
from blackwell_exact.kernel.rules import search
from blackwell_exact.kernel.writing import encode
from blackwell_exact.language.run import Answers
from blackwell_exact.language.sentence import Claim
from blackwell_exact.model.display import Table

if TYPE_CHECKING:
    from blackwell_exact.language.arguments import Argument

Verdict = Literal["proved", "refuted", "open", "cited", "error"]
INSTANCE = "this instance"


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
    exact: Mapping[str, str] = field(default_factory=dict)  # in full, each number shown after a ~


class Finding(NamedTuple):
    """What a sentence came to, with what its certificate needs."""

    verdict: search.Verdict
    scope: str
    explain: Callable[[], Evidence]
    argument: "Argument | None" = None
    answers: Answers = {}  # noqa: RUF012  (never changed)
    certified: bool = True
    provisos: str | None = None  # what follows in the scope, if that starts with an exhausted space


Stated = Fact[Any] | dict[str, Any] | None  # the certificate, as a fact or as JSON data
# The explanation and the certificate, or functions that give them.
Backing = tuple[Evidence | Callable[[], Evidence], Stated | Callable[[], Stated]]


@dataclass(repr=False)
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
    grid: str  # the finite space, if the verdict is on all of one: '5 priors, denominator 4'
    extent: str  # the scope as reports word it: a grid is no theorem, so it says what was covered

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
        stated = self._stated()
        return encode(stated) if isinstance(stated, Fact) else stated

    def _stated(self) -> Stated:
        stated = self.backed_by[1]
        return stated() if callable(stated) else stated

    def packed(self) -> bytes:
        """The backing for another process: as it is if it pickles, and otherwise worked out."""
        try:
            return pickle.dumps((self.backed_by[0], self._stated()))
        except (pickle.PicklingError, AttributeError, TypeError, ValueError):
            tables = {caption: _portable(table) for caption, table in self.tables.items()}
            return pickle.dumps((replace(self.evidence, tables=tables), self.certificate))

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        if not callable(self.backing):
            state["backing"] = partial(pickle.loads, self.packed())
        return state

    @property
    def shown_as(self) -> str:
        """The verdict as reports word it: one on a whole finite space is only 'checked'."""
        return "checked" if self.grid and not self.unexpected else self.verdict

    @property
    def verdict_words(self) -> str:
        """Such as 'refuted, as expected'."""
        if self.unexpected:
            return f"{self.verdict}, but expected {self.expected}"
        return self.shown_as + ", as expected" * self._is_foreseen

    @property
    def _is_foreseen(self) -> bool:
        return self.shown_as == self.expected and self.verdict in ("refuted", "open")

    @property
    def witnesses(self) -> list[tuple[list[str], Table]]:
        """Each different table once, with all its captions."""
        found: list[tuple[list[str], Table]] = []
        for caption, table in self.tables.items():
            captions = next((x for x, other in found if is_same_table(table, other)), [])
            found += [] if captions else [(captions, table)]
            captions.append(printable(caption))
        return found

    def headline(self) -> str:
        notes = [self.extent, f"expected {self.expected}" * self.unexpected]
        note = "; ".join(filter(None, notes))
        foreseen = ", as expected" * self._is_foreseen
        verdict = self.shown_as.upper() + foreseen + f" ({note})" * bool(note)
        return printable(f"{self.file}:{self.line}  {self.id}  {verdict}")

    def reasons(self, explanation: Sequence[str] | None = None) -> list[str]:
        """The explanation, or these lines of it, and the witnesses, for a fixed-width font."""
        lines = list(map(printable, self.explanation if explanation is None else explanation))
        for captions, table in self.witnesses:
            lines += [*[f"{caption};" for caption in captions[:-1]], f"{captions[-1]}:"]
            lines += [f"  {line}" for line in table.text().split("\n")]
        return lines

    def __repr__(self) -> str:
        return "\n    ".join([self.headline(), *self.reasons()])


def is_same_table(first: Table, second: Table) -> bool:
    if (first.side, first.top, len(first.rows)) != (second.side, second.top, len(second.rows)):
        return False
    pairs = zip(first.rows, second.rows)  # cells that hold a parameter are compared as text
    return all(list(map(as_text, one)) == list(map(as_text, other)) for one, other in pairs)


def _portable(table: Table) -> Table:
    """With text in place of such cells as functions of a parameter."""
    rows = [[x if isinstance(x, int | Fraction) else str(x) for x in row] for row in table.rows]
    return Table(rows, table.side and tuple(table.side), table.top and tuple(table.top))


@dataclass
class Audit:
    """The outcomes in file order. It is true when every claim came out as expected."""

    outcomes: list[Outcome]
    interrupted: bool = False
    skipped: list[str] = field(default_factory=list)  # YAML and JSON files that hold no claims
    sources: list[ClaimFile] = field(default_factory=list, compare=False)  # the claims as read

    def __getitem__(self, id: str) -> Outcome:
        found = [outcome for outcome in self.outcomes if outcome.id == id]
        if len(found) != 1:
            raise KeyError(f"{len(found)} claims have the id {id!r}")
        return found[0]

    def __iter__(self) -> Iterator[Outcome]:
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

    def by_file(self) -> dict[str, "Audit"]:
        found: dict[str, Audit] = {}
        for file, outcomes in groupby(self.outcomes, attrgetter("file")):
            found.setdefault(file, Audit([])).outcomes.extend(outcomes)
        return found

    def source_of(self, outcome: Outcome) -> tuple[Claim, ClaimFile] | None:
        """The claim as it was read, and the part of its file that holds it."""
        return self._by_place.get((outcome.file, outcome.line, outcome.id))

    @cached_property
    def _by_place(self) -> dict[tuple[str, int, str], tuple[Claim, ClaimFile]]:
        pairs = [(claim, file) for file in self.sources for claim in file.claims]
        return {(x.file, x.line, x.id): (x, file) for x, file in reversed(pairs)}

    def highlights(self) -> list[Outcome]:
        """The claims that their files mark with `highlight: true`."""
        return [x for x in self.outcomes if (found := self.source_of(x)) and found[0].highlight]

    def summary(self, zeros: bool = True) -> str:
        """The counts on one line. Without `zeros`, it has only the verdicts that occur."""
        counts = Counter((outcome.shown_as, outcome.unexpected) for outcome in self.outcomes)
        parts = [
            (counts["proved", False], "proved", True),
            (counts["proved", True], "proved unexpectedly", False),
            (counts["checked", False], "checked on a finite space only", False),
            (counts["refuted", False], "refuted as expected", True),
            (counts["refuted", True], "refuted unexpectedly", True),
            (counts["open", False], "open", True),
            (counts["cited", False], "cited", True),
            (counts["error", False], "in error", False),
        ]
        text = ", ".join(f"{n} {name}" for n, name, usual in parts if n or (usual and zeros))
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
            "\n    ".join([outcome.headline(), *map(printable, outcome.explanation)])
            for outcome in notable[:20]
        ]
        more = [f"... and {len(notable) - 20} more"] * (len(notable) > 20)
        return "\n".join([*lines, *more, self.summary()])
