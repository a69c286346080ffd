"""Mutual information as an exact real number, whose comparisons come with certificates.

The logarithms of pairwise coprime whole numbers are independent over the rationals. So a
difference that does not cancel over such factors is not zero, and more digits will show its sign.
"""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from math import gcd
from typing import Any

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.numbers import Symbolic, decimal
from blackwell_exact.kernel.rules.information import (
    DIGITS,
    LOG_WORK,
    Amount,
    InformationComparison,
    Logs,
    Sign,
    Summand,
    cancel,
    enclose,
    logs_of_difference,
)
from blackwell_exact.model.experiment import as_experiment
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number, exact, whole
from blackwell_exact.model.operations import perfect
from blackwell_exact.model.problem import read_prior
from blackwell_exact.results import Truth

FACTORED_NUMBERS = 5_000
_FIRST_DIGITS = 20
_NOTHING = Amount((), Fraction(0))


class InformationOrder(Truth):
    """Whether the comparison holds. `.equal` says if the two sides are exactly equal."""

    def __init__(self, left: "Bits", relation: Sign, right: "Bits") -> None:
        self.left, self.right = left, right
        logs = logs_of_difference(left.amount, right.amount)
        proof = _proof_of_sign(logs)
        super().__init__(InformationComparison(left.amount, relation, right.amount, proof))
        self.equal = not isinstance(proof, int)
        self._gap = _in_bits(logs, proof + 4).lower if isinstance(proof, int) else Fraction(0)

    def summary(self) -> str:
        if self.equal:
            return f"Both sides are exactly equal, at {self.left!r}."
        side = "greater" if self._gap > 0 else "less"
        return (
            f"The left side, {self.left!r}, is {side} than the right, {self.right!r}, "
            f"by about {decimal(abs(self._gap), 2)}."
        )


class Bits:
    """An amount of information. Add and subtract them, and scale or shift them by rationals.

    Each of < <= == != >= > gives a truthy or falsy answer with a `.certificate`.
    """

    def __init__(self, amount: Amount) -> None:
        self.amount = amount

    def bounds(self, digits: Number = _FIRST_DIGITS) -> Interval:
        """Proved bounds, from this many digits of each logarithm."""
        logs = logs_of_difference(self.amount, _NOTHING)
        return _in_bits(logs, whole(digits, "digits", least=2))

    def __float__(self) -> float:
        logs = logs_of_difference(self.amount, _NOTHING)
        proof = _proof_of_sign(logs)
        return float(_in_bits(logs, proof + 17).lower) if isinstance(proof, int) else 0.0

    def __repr__(self) -> str:
        return f"{'about ' * bool(self.amount.terms)}{float(self):.10g} bits"

    def __add__(self, other: Any) -> "Bits":
        own, added = self.amount, _as_bits(other).amount
        return Bits(Amount(own.terms + added.terms, own.constant + added.constant))

    def __mul__(self, other: Number) -> "Bits":
        factor = _rational(other)
        terms = tuple(replace(term, weight=term.weight * factor) for term in self.amount.terms)
        return Bits(Amount(terms, self.amount.constant * factor))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Number) -> "Bits":
        return self * (1 / _rational(other))

    def __neg__(self) -> "Bits":
        return self * -1

    def __sub__(self, other: Any) -> "Bits":
        return self + -_as_bits(other)

    def __rsub__(self, other: Any) -> "Bits":
        return _as_bits(other) - self

    def __lt__(self, other: Any) -> InformationOrder:
        return InformationOrder(self, "<", _as_bits(other))

    def __le__(self, other: Any) -> InformationOrder:
        return InformationOrder(self, "<=", _as_bits(other))

    def __gt__(self, other: Any) -> InformationOrder:
        return InformationOrder(self, ">", _as_bits(other))

    def __ge__(self, other: Any) -> InformationOrder:
        return InformationOrder(self, ">=", _as_bits(other))

    def __eq__(self, other: Any) -> InformationOrder:  # type: ignore[override]
        return InformationOrder(self, "==", _as_bits(other))

    def __ne__(self, other: Any) -> InformationOrder:  # type: ignore[override]
        return InformationOrder(self, "!=", _as_bits(other))

    def __bool__(self) -> bool:
        return bool(self != 0)


def mutual_information(experiment: Rows, prior: Any = None) -> Bits:
    """I(state; signal) in bits. The prior is uniform unless given."""
    P = as_experiment(experiment)
    weights = read_prior(prior, len(P), P.states)
    for value in (*weights, *(entry for row in P.numerators for entry in row)):
        _refuse_parameter(value)
    return Bits(Amount((Summand(Fraction(1), P, weights),), Fraction(0)))


def entropy(law: Iterable[Number]) -> Bits:
    """The Shannon entropy of a list of probabilities, in bits."""
    chances = as_experiment([law])[0]
    return mutual_information(perfect(len(chances)), chances)


def _as_bits(value: Any) -> Bits:
    return value if isinstance(value, Bits) else Bits(Amount((), _rational(value)))


def _rational(value: Number) -> Fraction:
    if isinstance(value, Bits):
        raise InputError("amounts of information can be scaled by rationals, not by each other")
    _refuse_parameter(value)
    return exact(value)


def _refuse_parameter(value: Any) -> None:
    if isinstance(value, Symbolic):
        raise Undecided("mutual information is compared at given numbers, not over a parameter")


def _in_bits(logs: Logs, digits: int) -> Interval:
    digits = min(digits, DIGITS)
    nats, unit = enclose(logs, digits), enclose({2: Fraction(1)}, digits)
    ends = [a / b for a in (nats.lower, nats.upper) for b in (unit.lower, unit.upper)]
    return Interval(min(ends), max(ends))


def _proof_of_sign(logs: Logs) -> int | tuple[Fraction, ...]:
    digits = _FIRST_DIGITS
    while digits <= DIGITS and len(logs) * (digits + 17) ** 2 <= LOG_WORK:
        bounds = enclose(logs, digits)
        if bounds.lower > 0 or bounds.upper < 0:
            return digits
        if digits == _FIRST_DIGITS and len(logs) <= FACTORED_NUMBERS:
            factors = _coprime_factors(logs)
            if cancel(logs, factors):
                return tuple(map(Fraction, factors))
        digits *= 2
    raise Undecided(
        f"two amounts of information, with {len(logs):,} logarithms between them, were neither "
        f"told apart in {digits // 2:,} digits nor shown to be equal"
    )


def _coprime_factors(numbers: Iterable[int]) -> tuple[int, ...]:
    """Pairwise coprime numbers above 1, of whose powers each given number is a product."""
    factors: list[int] = []
    waiting = sorted(numbers, reverse=True)
    while waiting:
        number = waiting.pop()
        for index, factor in enumerate(factors):
            while number % factor == 0:
                number //= factor
            if number == 1:
                break
            if (common := gcd(number, factor)) > 1:
                waiting += [factors.pop(index) // common, number // common, common]
                break
        else:
            factors += [number] * (number > 1)
    return tuple(sorted(factors))
