"""The less-noisy order for two states.

P is less noisy than Q when it has at least as much mutual information about every cause of the
state. That holds exactly when, under each prior t on the second state, P's least mean squared
error in guessing the state is at most Q's. This error is t (1 - t) times `overlap`.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Literal, NamedTuple

from blackwell_exact import limits
from blackwell_exact.certificates.checker import require
from blackwell_exact.certificates.facts.order import OrderFact
from blackwell_exact.certificates.facts.other_orders import OtherOrder
from blackwell_exact.certificates.facts.two_states import require_two_states
from blackwell_exact.certificates.polynomials import Polynomial, is_nonnegative
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import ratio

STURM_WORK = 60_000
TANGENT_WORK = 10**10


def shared_signals(P: Matrix) -> tuple[list[tuple[int, int]], int]:
    """The columns with no zero, over one denominator."""
    rows, common = P.over_one_denominator()
    return [(p, q) for p, q in zip(*rows) if p and q], common


def overlap(P: Matrix, t: Fraction) -> tuple[Fraction, Fraction]:
    """The sum of p q / ((1 - t) p + t q) over columns (p, q), and its slope. It is convex in t."""
    (columns, common), a, b = shared_signals(P), t.numerator, t.denominator
    value = slope = Fraction(0)
    for p, q in columns:
        mixed = (b - a) * p + a * q
        value += ratio(p * q * b, mixed)
        slope += ratio(p * q * (p - q) * b * b, mixed * mixed)
    return value / common, slope / common


def work_at_a_prior(P: Matrix, Q: Matrix, t: Fraction = Fraction(1)) -> int:
    """The squared length of a sum over the signals, in words of 32 bits."""
    bits = max(P.denominators + Q.denominators).bit_length() + t.denominator.bit_length()
    return ((P.shape[1] + Q.shape[1]) * (1 + bits // 32) + 100) ** 2


def sturm_work(P: Matrix, Q: Matrix) -> int:
    bits = max(P.denominators + Q.denominators).bit_length()
    return (P.shape[1] + Q.shape[1]) ** 2 * (bits + 8)


def overlaps_never_cross(P: Matrix, Q: Matrix) -> bool:
    """Is overlap(Q) - overlap(P), its denominators multiplied out, non-negative on [0, 1]?"""
    limits.at_most(STURM_WORK, sturm_work(P, Q), "signals squared x bits for Sturm's theorem")
    (own, d), (rival, e) = shared_signals(P), shared_signals(Q)
    top, bottom = Polynomial(), Polynomial([1])
    for columns, weight in ((rival, d), (own, -e)):
        for p, q in columns:
            mixed = Polynomial([p, q - p])
            top, bottom = top * mixed + bottom * (weight * p * q), bottom * mixed
    return is_nonnegative(top, Fraction(0), Fraction(1))


class Cut(NamedTuple):
    t: Fraction
    own: Fraction  # P's overlap
    rival: Fraction  # Q's
    slope: Fraction  # of Q's

    def covers(self, other: "Cut") -> bool:
        """Does Q's tangent here lie above P's chord to the other cut?"""
        return self.own <= self.rival and other.own <= self.rival + self.slope * (other.t - self.t)


def cut_at(P: Matrix, Q: Matrix, t: Fraction) -> Cut:
    return Cut(t, overlap(P, t)[0], *overlap(Q, t))


@dataclass(frozen=True)
class NoiseOrder(OtherOrder):
    def sense(self) -> str:
        return "in the less-noisy order"

    def cuts(self, priors: tuple[Fraction, ...]) -> list[Cut]:
        require(all(0 <= t <= 1 for t in priors), "a prior lies outside [0, 1]")
        work = sum(work_at_a_prior(self.P, self.Q, t) for t in priors)
        limits.at_most(TANGENT_WORK, work, "steps in the less-noisy order")
        return [cut_at(self.P, self.Q, t) for t in priors]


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
            require(overlaps_never_cross(self.P, self.Q), "Q errs less under some prior")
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
            require(not overlaps_never_cross(self.P, self.Q), "Q errs less under no prior")
        else:
            (cut,) = self.cuts((self.prior,))
            require(cut.rival < cut.own, "Q errs no less under this prior")
        return False
