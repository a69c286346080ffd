"""The less-noisy order: does P tell more than Q about every cause of the state?"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import ceil, fsum

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import Undecided
from blackwell_exact.information.noise_cells import settle_by_cells
from blackwell_exact.kernel.logarithms import BITS
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.cells import NoisierAt
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.less_noisy import (
    STURM_WORK,
    TANGENT_WORK,
    LessNoisy,
    NoiseOrder,
    NotLessNoisy,
    Overlaps,
)
from blackwell_exact.kernel.rules.more_capable import faces_of
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned, state_names
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.names import Law
from blackwell_exact.model.numbers import Number
from blackwell_exact.order.dominance import dominates
from blackwell_exact.results import Truth, ask

Names = tuple[str, str]
CUTS = 5_000
_HALVINGS = 200
_QUICK_STURM = 20_000


class Noisiness(Truth):
    """True, or false with a `.cause` about which Q has more information, and the state's `.prior`.

    With two states, Q also guesses the state with less squared error under that prior. Both are
    None where the proof shows that there is a prior without finding it, as over a parameter.
    """

    def __init__(self, fact: NoiseOrder, P: Experiment, Q: Experiment, names: Names) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names
        prior: Sequence[Fraction] = ()
        self._direction: Sequence[Fraction | int] = (-1, 1)
        if isinstance(fact, NoisierAt):
            prior, self._direction = fact.prior, fact.direction
        elif isinstance(fact, NotLessNoisy) and fact.prior is not None:
            prior = (1 - fact.prior, fact.prior)
        self.prior = Law.of(prior, P.states or Q.states) if prior and all(prior) else None

    @cached_property
    def cause(self) -> Experiment | None:
        """The state's law given each of two equally likely causes, which lie near the prior."""
        if self.prior is None or not (self.P.is_rational() and self.Q.is_rational()):
            return None
        moves = [v - sum(self._direction) * w for v, w in zip(self._direction, self.prior)]
        reach = min(weight / abs(move) for weight, move in zip(self.prior, moves) if move)
        size = max(map(abs, moves))
        step = Fraction(1, ceil(1 / (reach * size))) / size
        for _ in range(_HALVINGS):
            laws = [[w + sign * step * v for w, v in zip(self.prior, moves)] for sign in (-1, 1)]
            cause = Matrix(laws)
            if _favours_second(cause @ self.P, cause @ self.Q):
                return Experiment(cause).named(None, self.prior.states)
            step /= 2
        return None

    def summary(self) -> str:
        first, second = self.names
        if self.value:
            sense = "it has at least as much information about every cause of the state"
            return f"{first} is less noisy than {second}: {sense}."
        denial = f"{first} is not less noisy than {second}:"
        if self.prior is None or len(self.P) > 2:
            return f"{denial} {second} has more information about some cause of the state."
        own, rival = (_squared_error(each, self.prior) for each in (self.P, self.Q))
        return (
            f"{denial} under the prior {show_prior(self.prior)} its mean squared error in guessing "
            f"the state is {own}, and that of {second} only {rival}."
        )

    def witnesses(self) -> dict[str, Table]:
        if self.cause is None:
            return {}
        states = state_names(self.P, self.Q)
        caption = f"Two equally likely causes that {self.names[1]} tells apart better"
        return {f"{caption} (the state's law given each)": Table(self.cause, top=states)}


def _favours_second(P: Matrix, Q: Matrix) -> bool:
    """Is Q seen to have more mutual information under the uniform prior?"""
    bits = 64 + 4 * max(P.denominators + Q.denominators).bit_length()
    return faces_of(P, Q, min(bits, BITS))(tuple(range(len(P)))).is_negative_at([1] * len(P))


def less_noisy(
    P: Rows, Q: Rows, *, seconds: Number = SECONDS, names: Names = ("P", "Q")
) -> Noisiness:
    """Is I(U; P's signal) >= I(U; Q's signal) for every U that acts only through the state?

    Parameters
    ----------
    P, Q
        On the same states, of which there may be any number.
    seconds
        The time allowed, after which the question stays undecided.

    Returns
    -------
    Noisiness
        A "no" has a `.cause`, which is such a U with two equally likely values.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Q = bx.randomised_response(3, 0.8)
    >>> [bool(bx.less_noisy(bx.erasure(3, e), Q)) for e in (0.45, 0.5)]
    [True, False]
    """
    pair, budget = aligned(P, Q), Budget(seconds)
    fact = ask(("less_noisy", *pair), lambda: settle_less_noisy(*pair, budget))
    return Noisiness(fact, *pair, names)


def settle_less_noisy(P: Experiment, Q: Experiment, budget: Budget) -> NoiseOrder:
    if len(P) != 2:
        return settle_by_cells(P, Q, budget)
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


def _squared_error(P: Matrix, prior: Sequence[Fraction]) -> str:
    joint = [(prior[0] * p, prior[1] * q) for p, q in zip(*P) if p and q]
    errors = [a * b / (a + b) for a, b in joint]
    return show_with_decimal(sum(errors)) if len(errors) < 100 else f"~{fsum(errors):.10g}"
