"""What the Markdown, JUnit and HTML reports all say about a claim."""

from collections.abc import Iterator
from contextlib import suppress
from textwrap import indent

from blackwell_exact.certificates.format import Json, read_rational
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.errors import InvalidCertificate
from blackwell_exact.model.display import printable, show


def verdict_words(outcome: Outcome) -> str:
    """Such as 'refuted, as expected'."""
    if outcome.status == "unexpected":
        return f"{outcome.verdict}, but expected {outcome.expected}"
    return outcome.verdict + ", as expected" * (outcome.verdict == "refuted")


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def evidence_text(outcome: Outcome) -> str:
    """The explanation and the witnesses, for a fixed-width font."""
    lines = list(map(printable, outcome.explanation))
    for caption, table in outcome.tables.items():
        lines += [f"{printable(caption)}:", indent(table.text(), "  ")]
    return "\n".join(lines)


def records(data: Json) -> Iterator[dict[str, Json]]:
    """Every record in a certificate, outermost first. Matrices are not entered."""
    if isinstance(data, dict):
        yield data
    for part in data.values() if isinstance(data, dict) else data or ():
        if isinstance(part, dict) or (isinstance(part, list) and not _is_matrix(part)):
            yield from records(part)


def _is_matrix(rows: list[Json]) -> bool:
    return bool(rows) and all(type(row) is list and set(map(type, row)) == {str} for row in rows)


def exact_values(outcome: Outcome) -> list[tuple[str, str]]:
    """Each number that the explanation rounds, with its exact text from the certificate."""
    explanation = "\n".join(outcome.explanation)
    if "~" not in explanation:
        return []
    found = set()
    for record in records(outcome.certificate):
        for text in (value for value in record.values() if isinstance(value, str)):
            with suppress(InvalidCertificate):  # words, not a number
                found.add((show(read_rational(text)), text))
    return sorted(pair for pair in found if pair[0].startswith("~") and pair[0] in explanation)
