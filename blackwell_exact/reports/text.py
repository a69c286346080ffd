"""An audit as plain text."""

import shlex
from collections.abc import Iterator

from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.kernel.numbers import printable

_MOST_HIGHLIGHTS = 3


def render(audit: Audit, verbose: bool = False, quiet: bool = False, by_claim: bool = False) -> str:
    """The report that `blackwell audit` prints.

    One file gets a line for each claim, and several get a line each. Whatever is unexpected, open
    or in error is explained. The last line has the counts.

    Parameters
    ----------
    verbose
        List and explain every claim.
    quiet
        Leave out all that came out as expected.
    by_claim
        Give each claim a line, however many files there are.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from blackwell_exact.reports import text
    >>> print(text.render(bx.audit_text("claims: [{id: sum, check: 1 + 1 == 2}]")), end="")
    <text>:1  sum  PROVED (this instance)
    <BLANKLINE>
    1 proved, 0 refuted as expected, 0 refuted unexpectedly, 0 open, 0 cited
    """
    files = {} if verbose or quiet or by_claim else audit.by_file()
    is_overview = len(files) > 1
    listed = [x for x in audit.outcomes if x.status != "ok" or not (quiet or is_overview)]
    blocks = ["\n    ".join([x.headline(), *_details(x, verbose)]) for x in listed]
    spaced = [block + "\n" * ("\n" in block) for block in blocks]
    skipped = [printable(f"{file}  skipped: it holds no claims") for file in audit.skipped]
    parts = ["\n".join([*spaced, *skipped * verbose]).rstrip("\n")]
    if is_overview:
        parts = ["\n".join(_file_lines(files)), *parts, *_pointers(audit)]
    return "\n\n".join([*filter(None, parts), audit.summary()]) + "\n"


def _file_lines(files: dict[str, Audit]) -> Iterator[str]:
    """A remark, such as how a table was read, bears on a verdict, so it is never left out."""
    width = min(max(map(len, files)), 48)
    for file, part in files.items():
        yield printable(f"{file:{width}}  {part.summary(zeros=False)}")
        remarks = dict.fromkeys(x for each in part if each.status == "ok" for x in each.remarks)
        yield from (f"    {printable(remark)}" for remark in remarks)


def _pointers(audit: Audit) -> Iterator[str]:
    for outcome in audit.highlights()[:_MOST_HIGHLIGHTS]:
        command = shlex.join(["blackwell", "audit", outcome.file, "-k", outcome.id, "-v"])
        lines = [outcome.headline(), *_says(outcome), printable(f"See why: {command}")]
        yield "A result to start with:\n" + "\n    ".join(lines)
    yield "Audit one file for a line on each claim, or add -v for every proof and witness."


def _says(outcome: Outcome) -> list[str]:
    return [printable(f'"{" ".join(outcome.says.split())}"')] if outcome.says else []


def _details(outcome: Outcome, verbose: bool) -> list[str]:
    """An example that a search found is its answer, and a source is all that a citation has."""
    has_find = outcome.verdict == {"for_all": "refuted", "exists": "proved"}.get(outcome.quantifier)
    if not (verbose or has_find or outcome.cited or outcome.status != "ok"):
        return list(map(printable, outcome.remarks))
    lines = [*_says(outcome), *outcome.reasons()]
    if outcome.counterexample:
        lines.append("As a claim of its own:")
        lines += [f"  {printable(line)}" for line in outcome.counterexample.splitlines()]
    return lines
