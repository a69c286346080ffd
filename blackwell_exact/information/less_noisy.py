"""The less-noisy order for two states: does P tell more than Q about every cause of the state?"""

from collections import deque
from fractions import Fraction
from math import fsum

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.less_noisy import (
    STURM_WORK,
    TANGENT_WORK,
    LessNoisy,
    NoiseOrder,
    NotLessNoisy,
    Overlaps,
)
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.order.curves import two_states
from blackwell_exact.order.dominance import dominates
from blackwell_exact.results import Truth, ask

CUTS = 5_000
_QUICK_STURM = 20_000


class Noisiness(Truth):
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
        own, rival = (_squared_error(each, self.prior) for each in (self.P, self.Q))
        return (
            f"{denial} the prior {show_prior(self.prior)} its mean squared error in guessing the "
            f"state is {own}, and that of {second} only {rival}."
        )


def less_noisy(P: Rows, Q: Rows, *, names: tuple[str, str] = ("P", "Q")) -> Noisiness:
    """Is I(U; P's signal) >= I(U; Q's signal) for every U that acts only through the state?"""
    pair = aligned(two_states(P, "the less-noisy order"), Q)
    return Noisiness(ask(("less_noisy", *pair), lambda: _settle(*pair)), names)


def _settle(P: Experiment, Q: Experiment) -> NoiseOrder:
    overlaps = Overlaps(P, Q)
    if not overlaps.rational:
        return _by_sturm(P, Q, overlaps)  # halving never ends near a parameter's threshold
    if overlaps.sturm_work() <= _QUICK_STURM:
        fact = _by_sturm(P, Q, overlaps)
        return fact if isinstance(fact, LessNoisy) else _by_halving(P, Q, overlaps) or fact
    blackwell = dominates(P, Q)
    if blackwell:
        return LessNoisy(P, Q, blackwell.fact)
    found = _by_halving(P, Q, overlaps)
    if found is None and overlaps.sturm_work() > STURM_WORK:
        raise Undecided(
            "the less-noisy order was not settled: the errors stay too close for tangents, and "
            "there are too many signals for Sturm's theorem"
        )
    return found or _by_sturm(P, Q, overlaps)


def _by_sturm(P: Experiment, Q: Experiment, overlaps: Overlaps) -> NoiseOrder:
    return LessNoisy(P, Q, "sturm") if overlaps.never_cross() else NotLessNoisy(P, Q, None)


def _by_halving(P: Experiment, Q: Experiment, overlaps: Overlaps) -> NoiseOrder | None:
    """Halve each stretch of priors until a tangent covers it or Q wins at its middle."""
    work, priors = 2 * overlaps.cut_work(Fraction(1)), []
    if work > TANGENT_WORK:
        return None
    stretches = deque([(overlaps.cut(Fraction(0)), overlaps.cut(Fraction(1)))])
    while stretches:
        left, right = stretches.popleft()
        if left.covers(right) or right.covers(left):
            continue
        priors.append((left.t + right.t) / 2)
        work += overlaps.cut_work(priors[-1])
        if len(priors) > CUTS or work > TANGENT_WORK:
            return None
        middle = overlaps.cut(priors[-1])
        if middle.favours_rival():
            return NotLessNoisy(P, Q, middle.t)
        stretches += [(left, middle), (middle, right)]
    return LessNoisy(P, Q, tuple(sorted(priors)))


def _squared_error(P: Matrix, prior: tuple[Fraction, Fraction]) -> str:
    joint = [(prior[0] * p, prior[1] * q) for p, q in zip(*P) if p and q]
    errors = [a * b / (a + b) for a, b in joint]
    return show_with_decimal(sum(errors)) if len(errors) < 100 else f"~{fsum(errors):.10g}"
