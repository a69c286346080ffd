"""Running ordinary code on rational functions, with each comparison decided at one sample point.

The comparisons are recorded. Wherever they all come out the same, the run is the same, so its
witness serves that whole piece of the region.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any

from flint import fmpz_mpoly_ctx

from blackwell_exact.certificates.algebra.multivariate import Powers
from blackwell_exact.certificates.algebra.rational_functions import (
    ANY_SIGN,
    ZERO,
    Domain,
    RationalFunction,
    Signs,
)
from blackwell_exact.certificates.checker import Fact
from blackwell_exact.certificates.facts.regions.pieces import Question, Verdict, read_piece
from blackwell_exact.certificates.format import to_data
from blackwell_exact.errors import InputError
from blackwell_exact.model.numbers import PROPOSING, Number, exact
from blackwell_exact.model.surds import sign

# From the parameters' values to 'assumption implies check' or 'assumption and check', or to None
# if that cannot be decided. It raises InputError where the claim has no meaning.
Judge = Callable[[dict[str, Any]], Fact[Any] | None]


class Sample(Domain):
    """`conditions` holds each polynomial that was compared with 0, and the signs that agree."""

    def __init__(
        self, names: Sequence[str], sign_of: Callable[[Any], int], near: Sequence[Fraction]
    ) -> None:
        self._ring = fmpz_mpoly_ctx.get(("x", len(names)), "lex")
        self._sign_of, self._near = sign_of, near
        self.conditions: dict[str, tuple[Any, Signs]] = {}
        super().__init__(names)

    def polynomial(self, terms: Mapping[Powers, int]) -> Any:
        return self._ring.from_dict(dict(terms))

    def has_sign(self, top: Any, bottom: Any, signs: Signs) -> bool:
        below = 1 if bottom == self.one else self._sign_of(bottom)
        answer = self._sign_of(top) * below in signs
        if not PROPOSING.get():
            agreeing = signs if answer else ANY_SIGN - signs
            self._record(top, frozenset(each * below for each in agreeing))
            self._record(bottom, frozenset({below}))
        return answer

    def number(self, top: Any, bottom: Any) -> Any:
        """A witness does not serve at a pole, even one that cancels while it is checked."""
        found = super().number(top, bottom)
        if not (bottom.is_constant() or PROPOSING.get()):
            kept = found.bottom if isinstance(found, RationalFunction) else self.one
            if kept.total_degree() < bottom.total_degree():
                for factor, _ in (bottom / kept).factor()[1]:
                    self._record(factor, ANY_SIGN - ZERO)
        return found

    def nearby(self, function: RationalFunction) -> Fraction:
        top, bottom = (value_at(part, self._near) for part in (function.top, function.bottom))
        return Fraction(top, bottom) if bottom else Fraction(0)

    def meets(self, other: "Sample") -> bool:
        """Would the other's comparisons all come out the same here?"""
        return all(self._sign_of(p) in signs for p, signs in other.conditions.values())

    def _record(self, polynomial: Any, signs: Signs) -> None:
        if not polynomial.is_constant():
            key = repr(polynomial)
            self.conditions[key] = polynomial, self.conditions.get(key, (0, signs))[1] & signs


@dataclass(frozen=True)
class Run:
    """What the claim came to at a sample. `error` is set if it could not be evaluated."""

    witness: dict[str, Any] | None = None
    fact: Fact[Any] | None = None
    question: Question | None = None
    verdict: Verdict = "unsettled"
    error: InputError | None = None


def run(judge: Judge, sample: Sample) -> Run:
    try:
        fact = judge(sample.parameters())
    except InputError as error:
        return Run(error=error)
    if fact is None:
        return Run()
    witness = to_data(fact)
    # Reading it back as the checker will records the checker's comparisons too.
    verdict, question = read_piece(witness, sample)
    return Run(witness, fact, question, verdict)


def value_at(polynomial: Any, point: Sequence[Any]) -> Any:
    """The coordinates may be numbers, or anything else that adds and multiplies."""
    return sum(
        prod([x for x, power in zip(point, powers) for _ in range(power)], start=int(coefficient))
        for powers, coefficient in polynomial.to_dict().items()
    )


def symbols_near(**values: Number) -> dict[str, Any]:
    """Parameters that compare as the given values do, for trying code on symbolic numbers."""
    point = list(map(exact, values.values()))
    return Sample(list(values), lambda p: sign(value_at(p, point)), point).parameters()
