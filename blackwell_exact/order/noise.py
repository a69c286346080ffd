"""The less-noisy order for two states: does P tell more than Q about every cause of the state?"""

from collections import deque
from fractions import Fraction

from blackwell_exact.certificates.facts.less_noisy import (
    STURM_WORK,
    TANGENT_WORK,
    LessNoisy,
    NoiseOrder,
    NotLessNoisy,
    cut_at,
    overlap,
    overlaps_never_cross,
    sturm_work,
    work_at_a_prior,
)
from blackwell_exact.certificates.result import Result
from blackwell_exact.errors import Undecided
from blackwell_exact.model.display import show, show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.order.dominance import dominates
from blackwell_exact.order.hypothesis_tests import two_states

CUTS = 2_000
_QUICK_STURM = 5_000


class Noisiness(Result[bool]):
    """True, or false with a `.prior` under which Q guesses the state with less squared error.

    The prior is None where Sturm's theorem showed that there is one without finding it.
    """

    def __init__(self, fact: NoiseOrder, names: tuple[str, str]) -> None:
        super().__init__(fact)
        t = fact.prior if isinstance(fact, NotLessNoisy) else None
        self.P, self.Q, self.names = fact.P, fact.Q, names
        self.prior = None if t is None else (1 - t, t)

    def summary(self) -> str:
        first, second = self.names
        if self.value:
            return (
                f"{first} is less noisy than {second}: under every prior it guesses the state "
                "with no greater mean squared error."
            )
        denial = f"{first} is not less noisy than {second}: under"
        if self.prior is None:
            return f"{denial} some prior it guesses the state with greater mean squared error."
        rest, t = self.prior
        own, rival = (show_with_decimal(rest * t * overlap(e, t)[0]) for e in (self.P, self.Q))
        return (
            f"{denial} the prior [{show(rest)} {show(t)}] its mean squared error in guessing the "
            f"state is {own}, and that of {second} only {rival}."
        )


def less_noisy(P: Rows, Q: Rows, *, names: tuple[str, str] = ("P", "Q")) -> Noisiness:
    """Is I(U; P's signal) >= I(U; Q's signal) for every U that acts only through the state?"""
    return Noisiness(_settle(*aligned(two_states(P, "the less-noisy order"), Q)), names)


def _settle(P: Experiment, Q: Experiment) -> NoiseOrder:
    if not (P.is_rational() and Q.is_rational()):
        return _by_sturm(P, Q)  # halving never ends near a parameter's threshold
    if sturm_work(P, Q) <= _QUICK_STURM:
        fact = _by_sturm(P, Q)
        return fact if isinstance(fact, LessNoisy) else _by_halving(P, Q) or fact
    blackwell = dominates(P, Q)
    if blackwell:
        return LessNoisy(P, Q, blackwell.fact)
    found = _by_halving(P, Q)
    if found is None and sturm_work(P, Q) > STURM_WORK:
        raise Undecided(
            "the less-noisy order was not settled: the errors stay too close for tangents, and "
            "there are too many signals for Sturm's theorem"
        )
    return found or _by_sturm(P, Q)


def _by_sturm(P: Experiment, Q: Experiment) -> NoiseOrder:
    return LessNoisy(P, Q, "sturm") if overlaps_never_cross(P, Q) else NotLessNoisy(P, Q, None)


def _by_halving(P: Experiment, Q: Experiment) -> NoiseOrder | None:
    """Halve each stretch of priors until a tangent covers it or Q wins at its middle."""
    work, priors = 2 * work_at_a_prior(P, Q), []
    if work > TANGENT_WORK:
        return None
    stretches = deque([(cut_at(P, Q, Fraction(0)), cut_at(P, Q, Fraction(1)))])
    while stretches:
        left, right = stretches.popleft()
        if left.covers(right) or right.covers(left):
            continue
        priors.append((left.t + right.t) / 2)
        work += work_at_a_prior(P, Q, priors[-1])
        if len(priors) > CUTS or work > TANGENT_WORK:
            return None
        middle = cut_at(P, Q, priors[-1])
        if middle.rival < middle.own:
            return NotLessNoisy(P, Q, middle.t)
        stretches += [(left, middle), (middle, right)]
    return LessNoisy(P, Q, tuple(sorted(priors)))
