"""Convex optima in bits: capacity, the KL deficiencies and unique information.

They share one rule. A feasible point bounds the optimum on one side, and prices bound it on the
other, by Jensen's inequality for the logarithm. Each bound is a sum of logarithms of rationals.
"""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

from blackwell_exact.kernel.arithmetic import INFINITY, Interval, show_value
from blackwell_exact.kernel.facts import Fact, require, require_prior, require_stochastic
from blackwell_exact.kernel.logarithms import LOG_ERROR, require_bits, scaled_log
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, effort
from blackwell_exact.kernel.numbers import (
    are_whole,
    common_denominator,
    decimal,
    without_common_factor,
)
from blackwell_exact.kernel.products import integer_product
from blackwell_exact.kernel.reals.number import bounds, in_bits, log_sum
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.inclusion import require_mixing
from blackwell_exact.kernel.rules.order import require_garbling

Prior = tuple[Fraction, ...]


class Logs(NamedTuple):
    """The sum of weight x log(number) over the terms, divided by `whole`. A rational is an int."""

    terms: list[tuple[int, int]]
    whole: int


def mean_log(law: Sequence[int], one: int, numbers: Sequence[int], unit: int) -> Logs:
    """The mean of log(number / unit) under the law / one.

    Both go into lowest terms, so that the bounds do not depend on how a matrix was written.
    """
    (one, *law), (unit, *numbers) = map(without_common_factor, ([one, *law], [unit, *numbers]))
    terms = [(chance, number) for chance, number in zip(law, numbers) if chance != 0]
    require(all(number > 0 for _, number in terms), "a bound takes the logarithm of 0")
    return Logs([*terms, (-one, unit)], one)


def divergence(law: Sequence[int], one: int, other: Sequence[int], unit: int) -> Logs:
    own, rival = mean_log(law, one, law, one), mean_log(law, one, other, unit)
    return Logs(own.terms + [(-weight, number) for weight, number in rival.terms], own.whole)


def mixed(weights: Iterable[Fraction | int], parts: Sequence[Logs]) -> Logs:
    shares, whole = common_denominator([Fraction(1, x.whole) * w for w, x in zip(weights, parts)])
    terms = [(share * w, number) for share, x in zip(shares, parts) for w, number in x.terms]
    return Logs(terms, whole)


def rows(matrix: Matrix, states: Iterable[int]) -> list[tuple[Sequence[int], int]]:
    return [(matrix.numerators[s], matrix.denominators[s]) for s in states]


def information(P: Matrix, prior: Prior) -> Logs:
    (margin,), states = rows(Matrix([prior]) @ P, [0]), _possible(prior)
    return mixed([prior[s] for s in states], [divergence(*x, *margin) for x in rows(P, states)])


def _possible(prior: Prior) -> list[int]:
    return [s for s, weight in enumerate(prior) if weight != 0]


@dataclass(frozen=True)
class Optimum(Fact[Any]):
    """Establishes bounds, from so many `bits` of each logarithm. With none, they must meet."""

    bits: int | None

    @abstractmethod
    def sides(self) -> tuple[Logs, list[Logs]]:
        """A lower bound, and some sums of which the greatest is an upper bound."""

    @abstractmethod
    def subject(self) -> str: ...

    def check(self) -> Any:
        floor, ceilings = self.sides()
        bits, terms = self.bits, [term for bound in (floor, *ceilings) for term in bound.terms]
        if bits is not None:
            require_bits(bits)
        if bits is None or not are_whole(map(sum, terms)):
            return self._by_exact_reals(floor, ceilings)
        numbers = {number for _, number in terms}
        afford(len(numbers) * bits * effort(bits), "in logarithms")
        unit: int = 10 ** (bits * 3 // 10)
        logs = {number: scaled_log(number, bits) for number in (2, *numbers)}

        def end(bound: Logs, side: int) -> int:
            """In whole units, a floor for side -1, and within 1 of a ceiling for side 1."""
            total = sum([w * logs[number] + side * LOG_ERROR * abs(w) for w, number in bound.terms])
            return max(total, 0) * unit // (bound.whole * (logs[2] - side * LOG_ERROR))

        upper = max([end(ceiling, 1) for ceiling in ceilings]) + 1
        return Interval(Fraction(end(floor, -1), unit), Fraction(upper, unit))

    def _by_exact_reals(self, floor: Logs, ceilings: list[Logs]) -> Any:
        lower, *uppers = [in_bits(log_sum(x.terms) / x.whole) for x in (floor, *ceilings)]
        if self.bits is None:
            require(all(upper <= lower for upper in uppers), "the two bounds do not meet")
            return lower
        digits = self.bits // 3 + 10
        return Interval(bounds(lower, digits).lower, max(bounds(x, digits).upper for x in uppers))

    def statement(self) -> str:
        value, digits = self.established(), (self.bits or 0) + 50  # enough to round nothing
        if isinstance(value, Interval):
            ends = [decimal(end, digits) for end in (value.lower, value.upper)]
            return f"{self.subject()} is, in bits, between {ends[0]} and {ends[1]}"
        return f"{self.subject()} is, in bits, {show_value(value)}"


@dataclass(frozen=True)
class Capacity(Optimum):
    """No prior gives more information than the farthest row's divergence from any one law."""

    kind, asks = "capacity", "capacity P"
    P: Matrix
    prior: Prior

    def sides(self) -> tuple[Logs, list[Logs]]:
        require_stochastic(self.P, "P")
        require_prior(self.prior, len(self.P))
        (margin,) = rows(Matrix([self.prior]) @ self.P, [0])
        gains = [divergence(*row, *margin) for row in rows(self.P, range(len(self.P)))]
        return mixed(self.prior, gains), gains

    def subject(self) -> str:
        return f"the capacity of {self.P.inline()}"


@dataclass(frozen=True)
class KlDeficiency(Optimum):
    """The least, over K, of the greatest or, if `weighted`, the mean divergence of Q from P K.

    For any `ratios` R >= 0, the mean divergence is at least Q's mean of log R, less the logarithm
    of P K's mean of R. That mean is linear in K, so it is greatest where K is a function.
    """

    kind, asks = "kl-deficiency", "kl_deficiency P Q weights"
    sort: ClassVar[str] = "KL"
    P: Matrix
    Q: Matrix
    weighted: bool
    prior: Prior
    garbling: Matrix
    ratios: Matrix

    @property
    def weights(self) -> Prior | None:
        return self.prior if self.weighted else None

    def image(self) -> Matrix:
        require_garbling(self.P, self.Q, self.garbling)
        return self.P @ self.garbling

    def payoffs(self, laws: Sequence[Sequence[int]], prices: Sequence[Sequence[int]]) -> Any:
        """What each entry of K adds to the mean of R, where `prices` is the prior times R."""
        return integer_product(list(zip(*laws)), prices)

    def sides(self) -> tuple[Logs, list[Logs]]:
        image, Q, prior = self.image(), self.Q, self.prior
        require_prior(prior, len(Q))
        require_prices(self.ratios, Q)
        states = _possible(prior) if self.weighted else range(len(Q))
        errors = [divergence(*q, *row) for q, row in zip(rows(Q, states), rows(image, states))]
        laws, one = self.P.over_one_denominator()
        prices, unit = _weighted(self.ratios, prior).over_one_denominator()
        most = mean_log([1], 1, [sum(map(max, self.payoffs(laws, prices)))], one * unit)
        floor = mixed([1, -1], [_mean_logs(Q, self.ratios, prior), most])
        return floor, [mixed([prior[s] for s in states], errors)] if self.weighted else errors

    def subject(self) -> str:
        weighting = f" under the prior {show_prior(self.prior)}" * self.weighted
        return f"the {self.sort} deficiency of {self.P.inline()} for {self.Q.inline()}{weighting}"


@dataclass(frozen=True)
class InputKlDeficiency(KlDeficiency):
    """The same, with K P in place of P K. It is infinite if Q has a signal that P never gives."""

    kind, asks = "input-kl-deficiency", "input_kl_deficiency P Q weights"
    sort = "input KL"

    def image(self) -> Matrix:
        require_mixing(self.P, self.Q, self.garbling)
        return self.garbling @ self.P

    def payoffs(self, laws: Sequence[Sequence[int]], prices: Sequence[Sequence[int]]) -> Any:
        return integer_product(prices, list(zip(*laws)))

    def is_infinite(self) -> bool:
        states = _possible(self.prior) if self.weighted else range(len(self.Q))
        never = [y for y, column in enumerate(zip(*self.P.numerators)) if not any(column)]
        return any(self.Q.numerators[s][y] for s in states for y in never)

    def check(self) -> Any:
        self.image()
        require_prior(self.prior, len(self.Q))
        return INFINITY if self.is_infinite() else super().check()


def require_prices(prices: Matrix, experiment: Matrix) -> None:
    require(prices.shape == experiment.shape, "prices need the shape {}", experiment.shape)
    require(all(price >= 0 for row in prices.numerators for price in row), "a price is negative")


def _weighted(matrix: Matrix, prior: Prior) -> Matrix:
    tops = [[w.numerator * entry for entry in row] for w, row in zip(prior, matrix.numerators)]
    return Matrix.from_integers(
        tops, [w.denominator * d for w, d in zip(prior, matrix.denominators)]
    )


def _mean_logs(experiment: Matrix, prices: Matrix, prior: Prior) -> Logs:
    states = _possible(prior)
    means = [mean_log(*x, *y) for x, y in zip(rows(experiment, states), rows(prices, states))]
    return mixed([prior[s] for s in states], means)


def margins(joint: Matrix, signals: int) -> tuple[Matrix, Matrix]:
    """Of an experiment whose signals are pairs, with so many values in the second place."""
    tables = [list(zip(*[iter(row)] * signals)) for row in joint.numerators]
    first, second = ([map(sum, x) for x in xs] for xs in (tables, [zip(*x) for x in tables]))
    return Matrix.from_integers(first, joint.denominators), Matrix.from_integers(
        second, joint.denominators
    )


@dataclass(frozen=True)
class UniqueInformation(Optimum):
    """The least information, beyond Q's, in a `joint` experiment whose margins are P and Q.

    For prices a(s, x) and b(s, y), any such experiment's information is at least the mean of
    log(a b / c), where c(x) is the greatest, over y, of the prior's mean of a b.
    """

    kind, asks = "unique-information", "unique_information P Q prior"
    P: Matrix
    Q: Matrix
    prior: Prior
    joint: Matrix
    own_prices: Matrix
    rival_prices: Matrix

    def sides(self) -> tuple[Logs, list[Logs]]:
        P, Q, prior = self.P, self.Q, self.prior
        require_stochastic(self.joint, "the joint experiment")
        fits = self.joint.shape[1] == P.shape[1] * Q.shape[1]
        require(fits and margins(self.joint, Q.shape[1]) == (P, Q), "the margins are not P and Q")
        require_prior(prior, len(P))
        require_prices(self.own_prices, P)
        require_prices(self.rival_prices, Q)
        a, one = _weighted(self.own_prices, prior).over_one_denominator()
        b, unit = self.rival_prices.over_one_denominator()
        most = list(map(max, integer_product(list(zip(*a)), b)))
        parts = [
            _mean_logs(P, self.own_prices, prior),
            _mean_logs(Q, self.rival_prices, prior),
            mean_log(*rows(Matrix([prior]) @ P, [0])[0], most, one * unit),
            known := information(Q, prior),
        ]
        return mixed([1, 1, -1, -1], parts), [
            mixed([1, -1], [information(self.joint, prior), known])
        ]

    def subject(self) -> str:
        return (
            f"the information that {self.P.inline()} has and {self.Q.inline()} lacks, under the "
            f"prior {show_prior(self.prior)},"
        )
