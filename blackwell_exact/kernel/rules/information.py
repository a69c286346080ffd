"""Mutual information, and the less-noisy, max-case and privacy orders.

A weighted sum of them is a sum of rational multiples of logarithms of whole numbers. Its sign
follows from enough digits of each logarithm. It is zero when the logarithms cancel.

P is less noisy than Q when it has at least as much mutual information about every cause of the
state. That holds exactly when, under each prior t on the second state, P's least mean squared
error in guessing the state is at most Q's. That error is t (1 - t) times the overlap: the sum of
p q / ((1 - t) p + t q) over the columns (p, q). Each such term is convex in t.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from itertools import combinations, pairwise
from math import gcd
from typing import Literal, NamedTuple

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import TESTS, Interval
from blackwell_exact.kernel.facts import (
    Fact,
    require,
    require_pair,
    require_prior,
    require_stochastic,
)
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, effort
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.polynomials import Polynomial, is_nonnegative
from blackwell_exact.kernel.replay.functions import weighted_columns
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.order import OrderFact
from blackwell_exact.kernel.rules.risk import OtherOrder
from blackwell_exact.kernel.rules.two_states import require_two_states

DIGITS = 2_560
LOG_WORK = 2 * 10**9  # logarithms x digits squared

Sign = Literal["<", "<=", "==", "!=", ">=", ">"]
Logs = dict[int, Fraction]  # the multiple of each whole number's logarithm


STURM_WORK = 1_000_000  # terms squared x their bits
TANGENT_WORK = 10_000_000  # terms x priors, with long numbers counting for more

Odds = tuple[int, int]  # a numerator and a denominator, which is 0 for infinite odds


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


class Cut(NamedTuple):
    """At the prior t: P's overlap, Q's, and Q's slope, each rounded down and up."""

    t: Fraction
    own: tuple[int, int]
    rival: tuple[int, int]
    slope: tuple[int, int]

    def covers(self, other: "Cut") -> bool:
        """Does Q's tangent here lie above P's chord to the other cut?"""
        rise = min([slope * (other.t - self.t) for slope in self.slope])
        return self.own[1] <= self.rival[0] and other.own[1] <= self.rival[0] + rise

    def favours_rival(self) -> bool:
        return self.rival[1] < self.own[0]


class Overlaps:
    """Q's overlap less P's, as terms (p, q, weight), with what they have in common cancelled."""

    def __init__(self, P: Matrix, Q: Matrix) -> None:
        own, rival, common = weighted_columns(P, Q, None)
        signed = [(p, q, sign) for sign, each in ((-1, own), (1, rival)) for p, q in each]
        self.terms = [(p, q, sign) for p, q, sign in signed if p and q]
        self.rational, self.bits = P.is_rational() and Q.is_rational(), common.bit_length()
        if self.rational:
            weights = Counter[tuple[int, int]]()
            for p, q, sign in self.terms:
                factor = gcd(p, q)
                weights[p // factor, q // factor] += sign * factor
            self.terms = [(p, q, weight) for (p, q), weight in weights.items() if weight]

    def sturm_work(self) -> int:
        sizes = [max(p, q).bit_length() if self.rational else 8 for p, q, _ in self.terms]
        return len(sizes) ** 2 * (sum(sizes) + self.bits)

    def never_cross(self) -> bool:
        """Is the difference, its denominators multiplied out, non-negative from 0 to 1?"""
        limits.at_most(STURM_WORK, self.sturm_work(), "steps in Sturm's theorem")
        top, bottom = Polynomial({}), Polynomial.of([1])
        for p, q, weight in self.terms:
            mixed = Polynomial.of([p, q - p])
            total = top * mixed + bottom * (weight * p * q)
            top, bottom = Polynomial.of(total.coefficients), bottom * mixed  # without leading zeros
        return is_nonnegative(top, Fraction(0), Fraction(1))

    def cut_work(self, t: Fraction) -> int:
        return (len(self.terms) + 20) * (1 + (self.bits + t.denominator.bit_length()) // 200) ** 2

    def cut(self, t: Fraction) -> Cut:
        """Exact sums would be as long as all their terms together, so these are rounded outward."""
        a, b, unit = t.numerator, t.denominator, 1 << (self.bits + 128)
        own, rival, slope = [], [], []
        for p, q, weight in self.terms:
            top, mixed = weight * p * q * b * unit, (b - a) * p + a * q
            if weight < 0:
                own.append((-top, mixed))
            else:
                rival.append((top, mixed))
                slope.append((top * (p - q) * b, mixed * mixed))
        return Cut(t, *map(_rounded_sum, (own, rival, slope)))


def _rounded_sum(fractions: list[tuple[int, int]]) -> tuple[int, int]:
    return sum([a // b for a, b in fractions]), -sum([-a // b for a, b in fractions])


@dataclass(frozen=True)
class NoiseOrder(OtherOrder):
    asks = "less_noisy P Q"

    def sense(self) -> str:
        return "in the less-noisy order"

    def cuts(self, priors: tuple[Fraction, ...]) -> list[Cut]:
        overlaps = Overlaps(self.P, self.Q)
        require(overlaps.rational, "with a parameter, the proof must be Sturm's theorem")
        require(all(type(t) is Fraction and 0 <= t <= 1 for t in priors), "a prior is out of range")
        work = sum(map(overlaps.cut_work, priors))
        limits.at_most(TANGENT_WORK, work, "steps in the less-noisy order")
        return list(map(overlaps.cut, priors))


@dataclass(frozen=True)
class LessNoisy(NoiseOrder):
    """From Blackwell's order, by Sturm's theorem, or from tangents at priors from 0 to 1."""

    kind = "less-noisy"
    proof: OrderFact | Literal["sturm"] | tuple[Fraction, ...]

    def check(self) -> bool:
        require_two_states(self.P, self.Q)
        if isinstance(self.proof, OrderFact):
            self.require_inner(self.proof, True)
        elif isinstance(self.proof, str):
            require(Overlaps(self.P, self.Q).never_cross(), "Q errs less under some prior")
        else:
            for a, b in pairwise(self.cuts((Fraction(0), *self.proof, Fraction(1)))):
                require(a.covers(b) or b.covers(a), "no tangent covers {} to {}", a.t, b.t)
        return True


@dataclass(frozen=True)
class NotLessNoisy(NoiseOrder):
    """Q's overlap is lower at this prior, and so near it. With no prior, by Sturm's theorem."""

    kind = "not-less-noisy"
    prior: Fraction | None

    def check(self) -> bool:
        require_two_states(self.P, self.Q)
        if self.prior is None:
            require(not Overlaps(self.P, self.Q).never_cross(), "Q errs less under no prior")
        else:
            require(self.cuts((self.prior,))[0].favours_rival(), "Q errs no less under this prior")
        return False


@dataclass(frozen=True)
class MaxCaseMixing(OtherOrder):
    """Each column of Q is a non-negative combination of P's: its posterior is a mixture of P's."""

    kind, asks = "max-case-mixing", "max_case_dominates P Q"
    mixing: Matrix

    def sense(self) -> str:
        return "in the max-case order"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        shape = (self.P.shape[1], self.Q.shape[1])
        require(self.mixing.shape == shape, "the mixing's shape is not {}", shape)
        weights = [weight for row in self.mixing.numerators for weight in row]
        require(all(weight >= 0 for weight in weights), "a weight is negative")
        require(self.P @ self.mixing == self.Q, "P times the mixing is not Q")
        return True


@dataclass(frozen=True)
class MaxCaseBet(OtherOrder):
    """A bet, one row of gains by state, that pays after some signal of Q and after none of P."""

    kind, asks = "max-case-bet", "max_case_dominates P Q"
    bet: Matrix

    def sense(self) -> str:
        return "in the max-case order"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require(self.bet.shape == (1, len(self.P)), "the bet must be one row, over the states")
        require(all(gain <= 0 for gain in (self.bet @ self.P)[0]), "the bet pays under P too")
        require(any(gain > 0 for gain in (self.bet @ self.Q)[0]), "the bet never pays under Q")
        return False


def greatest_odds(experiment: Matrix, s: int, t: int) -> Odds:
    """The most by which a signal is likelier in one of the two states than in the other."""
    d, e = experiment.denominators[s], experiment.denominators[t]
    most, least = 1, 1
    for a, b in zip(experiment.numerators[s], experiment.numerators[t]):
        a, b = a * e, b * d
        if a < b:
            a, b = b, a
        if a * least > most * b:
            most, least = a, b
    return most, least


def less_private_pair(P: Matrix, Q: Matrix) -> tuple[int, int] | None:
    """Two states that Q can tell apart with greater odds than P can, if there are any."""
    terms = len(P) * (len(P) - 1) // 2 * (P.shape[1] + Q.shape[1])
    terms *= effort(2 * max(P.denominators + Q.denominators).bit_length())
    afford(10 * terms, "in the privacy order")
    for pair in combinations(range(len(P)), 2):
        (a, b), (c, d) = greatest_odds(P, *pair), greatest_odds(Q, *pair)
        if c * b > a * d:
            return pair
    return None


@dataclass(frozen=True)
class PrivacyOrder(OtherOrder):
    """`exposed` is the first pair of states that Q protects less than P does, if there is one."""

    kind = "privacy-order"
    exposed: tuple[int, int] | None

    def sense(self) -> str:
        return "in the privacy order"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        found = less_private_pair(self.P, self.Q)
        require(found == self.exposed, "the first exposed pair of states is {}", found)
        return found is None
