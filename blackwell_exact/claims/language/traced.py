"""Values that carry the fact behind them, so that evaluating a claim builds its certificate."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.checker import Fact
from blackwell_exact.certificates.facts.formula import Operation, Word
from blackwell_exact.certificates.result import Result
from blackwell_exact.errors import InputError, InvalidCertificate

FORMULA_SIZE = 200_000  # facts and operations in a certificate, counting each use
FORMULA_DEPTH = 30


class Traced:
    """`value` is what `fact` establishes. The rest serves the explanation.

    `result` is the answer of a word, the reason why it gave none, or the variables of a loop.
    """

    __slots__ = ("depth", "fact", "has_sides", "parts", "result", "size", "source", "value")

    def __init__(
        self,
        fact: Fact[Any],
        result: Result[Any] | str | dict[str, Any] | None = None,
        parts: Sequence[Any] = (),
    ) -> None:
        self.fact, self.result, self.parts = fact, result, parts
        self.value = fact.established()
        self.source, self.has_sides = "", False
        self.size = self.depth = 1


def trace(value: Any) -> Any:
    return Traced(value.fact, value) if isinstance(value, Result) else value


def unknown(reason: str) -> Traced:
    return Traced(Operation("unknown", ()), reason)


def value_of(value: Any) -> Any:
    return value.value if type(value) is Traced else value


def operate(operator: str, *operands: Any) -> Traced:
    """Apply one of the checker's operators to results, traced values and constants."""
    parts = list(map(trace, operands))
    size = depth = 1
    given: list[Any] = []
    for part in parts:
        if type(part) is Traced:
            size, depth = size + part.size, max(depth, part.depth + 1)
            given.append(part.fact)
        elif part is None:
            raise InputError(f"'{operator}' does not apply to None")
        else:
            sort = type(part)
            given.append(Fraction(part) if sort is int else Word(part) if sort is str else part)
    limits.at_most(FORMULA_SIZE, size, "operations in a formula")
    limits.at_most(FORMULA_DEPTH, depth, "levels of nesting in a formula")
    try:
        traced = Traced(Operation(operator, tuple(given)), None, parts)
    except InvalidCertificate as error:
        raise InputError(str(error)) from None
    traced.size, traced.depth = size, depth
    return traced
