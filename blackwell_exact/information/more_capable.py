"""The more-capable order: does P tell more than Q about the state, whatever its prior?"""

from __future__ import annotations

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.information.capable_cells import settle_more_capable
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.information import information
from blackwell_exact.kernel.rules.more_capable import (
    CapabilityOrder,
    LessCapableAt,
    LessCapableNear,
    giveaway,
)
from blackwell_exact.model.experiment import Experiment, aligned, state_names
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.names import Law
from blackwell_exact.model.numbers import Number
from blackwell_exact.model.problem import Prior
from blackwell_exact.results import Truth, ask

Names = tuple[str, str]


class Capability(Truth):
    """True, or false with a `.prior` under which Q has more mutual information.

    The prior is None where Q wins only if one state is too rare to write down, or over a parameter.
    The summary then names that state.
    """

    def __init__(self, fact: CapabilityOrder, P: Experiment, Q: Experiment, names: Names) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names
        states = P.states or Q.states
        self.prior = Law.of(fact.prior, states) if isinstance(fact, LessCapableAt) else None

    def summary(self) -> str:
        (first, second), fact = self.names, self.fact
        if self.value:
            sense = "under every prior it has at least as much information about the state"
            return f"{first} is more capable than {second}: {sense}."
        denial = f"{first} is not more capable than {second}:"
        if isinstance(fact, LessCapableNear):
            states = state_names(self.P, self.Q)
            own, rival = (show(giveaway(each, fact.usual, fact.rare)) for each in (self.P, self.Q))
            return (
                f"{denial} {second} has more information when {states[fact.usual]} is all but "
                f"sure and {states[fact.rare]} takes the rest. In the second state it rules the "
                f"first out with the chance {rival}, and {first} only with {own}."
            )
        prior = tuple(self.prior or ())
        amounts = self._amounts(prior) if self.P.is_rational() and self.Q.is_rational() else ""
        return (
            f"{denial} under the prior {show_prior(prior)}, {second} has more information{amounts}."
        )

    def _amounts(self, prior: Prior) -> str:
        """With digits enough to differ, if floats have them."""
        own, rival = (float(information(each, prior)) for each in (self.P, self.Q))
        digits = next((d for d in range(4, 16) if f"{own:.{d}g}" != f"{rival:.{d}g}"), 0)
        return f" ({rival:.{digits}g} bits against {own:.{digits}g})" * bool(digits)


def more_capable(
    P: Rows, Q: Rows, *, seconds: Number = SECONDS, names: Names = ("P", "Q")
) -> Capability:
    """Is I(state; P's signal) >= I(state; Q's signal) under every prior?

    Parameters
    ----------
    P, Q
        On the same states, of which there may be any number.
    seconds
        The time allowed, after which the question stays undecided.

    Returns
    -------
    Capability
        A "no" has a `.prior` under which Q has more mutual information.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> [bool(bx.more_capable(bx.bec(e), bx.bsc(0.1))) for e in (0.4689, 0.469)]
    [True, False]
    """
    pair, budget = aligned(P, Q), Budget(seconds)
    fact = ask(("more_capable", *pair), lambda: settle_more_capable(*pair, budget))
    return Capability(fact, *pair, names)
