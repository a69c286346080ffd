"""An audit as JSON, and what has changed since an earlier such report."""

import json
from collections import Counter
from dataclasses import asdict
from math import isfinite
from os import PathLike
from typing import Any, NamedTuple

from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import as_text, printable
from blackwell_exact.kernel.reading import read_text
from blackwell_exact.model.display import Table

FORMAT = "blackwell-exact-audit"
_COMPARED = ("file", "id", "verdict", "scope")


class Entry(NamedTuple):
    file: str
    id: str
    verdict: str
    scope: str


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None

    def __str__(self) -> str:
        file, id, *_ = next(filter(None, reversed(self)))
        before, after = (
            f"{entry.verdict}{f' ({entry.scope})' * bool(entry.scope)}" if entry else "absent"
            for entry in self
        )
        return printable(f"{file}  {id}  {before} -> {after}")


def render(audit: Audit, verbose: bool = False, changed: list[Change] | None = None) -> str:
    """The report that `blackwell audit --json` prints, with one claim to a line.

    Parameters
    ----------
    verbose
        Explain also the claims that were proved as expected.
    changed
        What `changes` found, to list under "changes".

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.reports import json_report
    >>> report = json_report.render(bx.audit_text("claims: [{id: sum, check: 1 + 1 == 2}]"))
    >>> json.loads(report)["counts"]
    {'proved': 1}
    """
    head: dict[str, Any] = {"format": FORMAT, "version": 1, "summary": audit.summary()}
    head |= {"exit_status": audit.exit_status, "interrupted": audit.interrupted}
    head |= {"counts": Counter(outcome.verdict for outcome in audit), "skipped": audit.skipped}
    head["on_a_grid"] = sum(bool(outcome.grid) for outcome in audit)  # among those counts
    if changed is not None:
        head["changes"] = [
            {key: entry and entry._asdict() for key, entry in change._asdict().items()}
            for change in changed
        ]
    claims = ",\n".join(json.dumps(_claim(outcome, verbose)) for outcome in audit)
    return f'{json.dumps(head)[:-1]}, "claims": [\n{claims}\n]}}\n'


def _claim(outcome: Outcome, verbose: bool) -> dict[str, Any]:
    keys = ("id", "verdict", "scope", "expected", "status", "file", "line", "says")
    data = {key: getattr(outcome, key) for key in keys} | {"seconds": round(outcome.seconds, 6)}
    data |= {"grid": outcome.grid} if outcome.grid else {}
    is_routine = outcome.verdict == outcome.expected == "proved" and outcome.quantifier != "exists"
    if is_routine and not verbose:
        return data | {"explanation": outcome.remarks} if outcome.remarks else data
    data["explanation"] = outcome.explanation
    data["witnesses"] = {caption: _table(table) for caption, table in outcome.tables.items()}
    if outcome.truth_set:
        data["truth_set"] = asdict(outcome.truth_set, dict_factory=_without_infinities)
    if outcome.counterexample:
        data["counterexample"] = outcome.counterexample
    return data


def _table(table: Table) -> dict[str, Any]:
    rows = [list(map(as_text, row)) for row in table.rows]
    return {"rows": rows, "row_names": table.side, "column_names": table.top}


def _without_infinities(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: None if type(x) is float and not isfinite(x) else x for key, x in pairs}


def read_report(path: str | PathLike[str]) -> list[Entry]:
    """The file, id, verdict and scope of each claim in a saved JSON report."""
    text = read_text(path)
    try:
        claims = json.loads(text)["claims"]
        return [Entry(*[str(claim[key]) for key in _COMPARED]) for claim in claims]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: not a report written by blackwell audit --json") from None


def changes(earlier: list[Entry], audit: Audit, partial: bool = False) -> list[Change]:
    """Claims that are new or gone, or whose verdict or scope differs.

    They are matched by id, and also by file where an id repeats. A `partial` audit lacks claims
    that still exist, so none is reported as gone.
    """
    later = [Entry(*[getattr(outcome, key) for key in _COMPARED]) for outcome in audit]
    counts = Counter(entry.id for entry in earlier) | Counter(entry.id for entry in later)
    before, after = (
        {(entry.id, entry.file * (counts[entry.id] > 1)): entry for entry in entries}
        for entries in (earlier, later)
    )
    pairs = [Change(before.get(key), after.get(key)) for key in after | ({} if partial else before)]
    return [x for x in pairs if not (x.before and x.after and x.before[2:] == x.after[2:])]
