"""The less-noisy order.

P is less noisy than Q when it has at least as much mutual information about every cause of the
state. That holds exactly when, under each prior t on the second state, P's least mean squared
error in guessing the state is at most Q's. That error is t (1 - t) times the overlap: the sum of
p q / ((1 - t) p + t q) over the columns (p, q). Each such term is convex in t.
"""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import gcd
from typing import Literal, NamedTuple

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.polynomials import Polynomial, is_nonnegative
from blackwell_exact.kernel.replay.functions import weighted_columns
from blackwell_exact.kernel.rules.order import OrderFact
from blackwell_exact.kernel.rules.risk import OtherOrder
from blackwell_exact.kernel.rules.two_states import require_two_states

STURM_WORK = 1_000_000  # terms squared x their bits
TANGENT_WORK = 10_000_000  # terms x priors, with long numbers counting for more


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
    """From Blackwell's order or, with two states, by Sturm's theorem or by tangents at priors."""

    kind = "less-noisy"
    proof: OrderFact | Literal["sturm"] | tuple[Fraction, ...]

    def check(self) -> bool:
        if isinstance(self.proof, OrderFact):
            self.require_inner(self.proof, True)
            return True
        require_two_states(self.P, self.Q)
        if isinstance(self.proof, str):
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
