"""An audit as plain text."""

from collections.abc import Iterator

from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.kernel.numbers import printable


def render(audit: Audit, verbose: bool = False, quiet: bool = False) -> str:
    """A line for each claim, explaining all but those proved as expected.

    `verbose` explains those too, and `quiet` leaves out every claim that came out as expected.
    """
    blocks = [
        "\n".join([outcome.headline(), *[f"    {line}" for line in _details(outcome, verbose)]])
        for outcome in audit.outcomes
        if not quiet or outcome.status != "ok"
    ]
    spaced = [block + "\n" * ("\n" in block) for block in blocks]
    skipped = [printable(f"{file}  skipped: it holds no claims") for file in audit.skipped]
    body = "\n".join([*spaced, *skipped * verbose]).rstrip("\n")
    return f"{body}\n\n{audit.summary()}\n".lstrip("\n")


def _details(outcome: Outcome, verbose: bool) -> Iterator[str]:
    if not (verbose or needs_explaining(outcome)):
        yield from map(printable, outcome.remarks)
        return
    if outcome.says:
        yield printable(f'"{" ".join(outcome.says.split())}"')
    yield from map(printable, outcome.explanation)
    for caption, table in outcome.tables.items():
        yield f"{printable(caption)}:"
        yield from (f"  {line}" for line in table.text().split("\n"))
    if outcome.counterexample:
        yield "As a claim of its own:"
        yield from (f"  {printable(line)}" for line in outcome.counterexample.splitlines())


def needs_explaining(outcome: Outcome) -> bool:
    """A proof that was expected needs no words, unless it found an example."""
    if outcome.verdict != "proved" or outcome.unexpected:
        return True
    return outcome.quantifier == "exists"
