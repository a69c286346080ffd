"""Mutual information.

A weighted sum of them is a sum of rational multiples of logarithms of whole numbers. Its sign
follows from enough digits of each logarithm. It is zero when the logarithms cancel.
"""

from collections import defaultdict
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import Literal

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import TESTS, Interval
from blackwell_exact.kernel.facts import (
    Fact,
    require,
    require_prior,
    require_stochastic,
)
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.deficiency import show_prior

DIGITS = 2_560
LOG_WORK = 2 * 10**9  # logarithms x digits squared

Sign = Literal["<", "<=", "==", "!=", ">=", ">"]
Logs = dict[int, Fraction]  # the multiple of each whole number's logarithm


@dataclass(frozen=True)
class Summand:
    """`weight` times the mutual information between the state and P's signal."""

    weight: Fraction
    P: Matrix
    prior: tuple[Fraction, ...]

    def __str__(self) -> str:
        factor = f"{show(self.weight)} * " * (self.weight != 1)
        return f"{factor}I({self.P.inline()}, prior {show_prior(self.prior)})"


@dataclass(frozen=True)
class Amount:
    """The terms plus a constant, in bits."""

    terms: tuple[Summand, ...]
    constant: Fraction

    def __str__(self) -> str:
        constant = [show(self.constant)] if self.constant or not self.terms else []
        return " + ".join([*map(str, self.terms), *constant])

    def add_logs(self, logs: defaultdict[int, Fraction], sign: int) -> None:
        logs[2] += sign * self.constant
        for term in self.terms:
            require_stochastic(term.P, "an experiment")
            require_prior(term.prior, len(term.P))
            for column in zip(*term.P):
                joint = [weight * chance for weight, chance in zip(term.prior, column)]
                total = sum(joint)
                for mass, chance in zip(joint, column):
                    if mass:
                        lift, share = chance / total, mass * term.weight * sign
                        logs[lift.numerator] += share
                        logs[lift.denominator] -= share


def logs_of_difference(left: Amount, right: Amount) -> Logs:
    logs: defaultdict[int, Fraction] = defaultdict(Fraction)
    left.add_logs(logs, 1)
    right.add_logs(logs, -1)
    return {number: share for number, share in logs.items() if share and number > 1}


def enclose(logs: Logs, digits: int) -> Interval:
    """Bounds on the sum of natural logarithms. Decimal rounds each of them correctly."""
    limits.at_most(DIGITS, digits, "digits of a logarithm")
    limits.at_most(LOG_WORK, len(logs) * digits**2, "logarithms x digits squared")
    context = Context(prec=digits, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
    terms = [share * Fraction(context.ln(Decimal(number))) for number, share in logs.items()]
    total, error = sum(terms, Fraction(0)), sum(map(abs, terms), Fraction(0)) / 10 ** (digits - 1)
    return Interval(total - error, total + error)


def cancel(logs: Logs, factors: tuple[int, ...]) -> bool:
    """Do the logarithms cancel once these factors are divided out of every number?"""
    repeated = sum([number.bit_length() ** 2 // 512 for number in logs])  # as in a power of 2
    afford(4 * (len(logs) * len(factors) + repeated), "in logarithms x factors")
    split: defaultdict[int, Fraction] = defaultdict(Fraction)
    for number, share in logs.items():
        for factor in factors:
            while number % factor == 0:
                number //= factor
                split[factor] += share
        split[number] += share
    return not any(share for number, share in split.items() if number > 1)


@dataclass(frozen=True)
class InformationComparison(Fact[bool]):
    """The proof is how many digits tell the two sides apart, or factors that make them cancel."""

    kind = "information-comparison"
    left: Amount
    relation: Sign
    right: Amount
    proof: int | tuple[Fraction, ...]

    def check(self) -> bool:
        logs = logs_of_difference(self.left, self.right)
        if isinstance(self.proof, int):
            require(self.proof >= 1, "the number of digits must be positive")
            bounds = enclose(logs, self.proof)
            require(bounds.lower > 0 or bounds.upper < 0, "too few digits to tell the sides apart")
            return bool(TESTS[self.relation](bounds.lower, 0))
        require(all(type(f) is Fraction and f >= 2 for f in self.proof), "a factor is below 2")
        factors = tuple(map(int, self.proof))
        require(cancel(logs, factors), "the logarithms do not cancel")
        return bool(TESTS[self.relation](0, 0))

    def statement(self) -> str:
        comparison = f"in bits, {self.left} {self.relation} {self.right}"
        return comparison if self.established() else f"it is false that, {comparison}"
