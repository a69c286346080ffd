"""Max-case and privacy refinement (Chatzikokolakis, Fernandes and Palamidessi, 2019).

Blackwell's order implies the max-case order, which implies the privacy order. As in every call
here the experiment that reveals more comes first, as it does in qif's `max_refined_by`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, ratio, without_common_factor
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.kernel.rules.refinement import (
    MaxCaseBet,
    MaxCaseMixing,
    PrivacyOrder,
    greatest_odds,
    less_private_pair,
)
from blackwell_exact.lp.simplex import Solution, minimise
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment, aligned, state_names
from blackwell_exact.model.matrix import Rows, UserMatrix, floats
from blackwell_exact.results import Truth, ask

MIXING_ENTRIES = 4_000_000
_UNAIDED_TERMS = 20_000  # states x signals x signals; above this, floats suggest each mixture


class MaxCaseRefinement(Truth):
    """True with a `.mixing` W >= 0 such that P W = Q, or false with a `.bet`.

    The bet's gains, by state, have a positive mean after some signal of Q and after none of P.
    """

    def __init__(
        self, fact: MaxCaseMixing | MaxCaseBet, P: Experiment, Q: Experiment, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names
        self.mixing = UserMatrix(fact.mixing) if isinstance(fact, MaxCaseMixing) else None
        self.bet = fact.bet[0] if isinstance(fact, MaxCaseBet) else None

    def summary(self) -> str:
        first, second = self.names
        if self.value:
            return (
                f"{first} dominates {second} in the max-case order: every posterior of {second} "
                f"is a mixture of {first}'s."
            )
        return (
            f"{first} does not dominate {second} in the max-case order: under the uniform prior, "
            f"a bet pays after some signal of {second} and after none of {first}."
        )

    def witnesses(self) -> dict[str, Table]:
        if self.mixing is None:
            return {"The bet's gains": Table([self.bet], top=state_names(self.P, self.Q))}
        caption = "Weights that combine the columns of {} into those of {}".format(*self.names)
        return {caption: Table(self.mixing, self.P.shown_signals, self.Q.shown_signals)}


def max_case_dominates(
    P: Rows, Q: Rows, *, names: tuple[str, str] = ("P", "Q")
) -> MaxCaseRefinement:
    """Is every posterior of Q a mixture of P's posteriors?

    Then no signal of Q leaks more than P's worst signal does. Equivalently, P W = Q for some W >= 0
    whose rows need not sum to 1. Blackwell's order implies this one, which implies the privacy
    order.

    Returns
    -------
    MaxCaseRefinement
        A "yes" has the `.mixing` W. A "no" has a `.bet` on the state, which pays after some signal
        of Q and after none of P.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.bec("9/10"), bx.bsc("1/10")
    >>> bool(bx.max_case_dominates(P, Q)), bool(bx.dominates(P, Q))
    (True, False)
    """
    P, Q = aligned(P, Q)
    return MaxCaseRefinement(ask(("max_case_dominates", P, Q), lambda: _settle(P, Q)), P, Q, names)


def _settle(P: Matrix, Q: Matrix) -> MaxCaseMixing | MaxCaseBet:
    mixing, bet = combine_columns(P, Q)
    return MaxCaseMixing(P, Q, Matrix(zip(*mixing))) if mixing else MaxCaseBet(P, Q, Matrix([bet]))


def combine_columns(P: Matrix, Q: Matrix) -> tuple[list[list[Fraction]], Sequence[int]]:
    """Weights w >= 0 with P w = q for each column q of Q, or else a b with b P <= 0 but not b Q."""
    limits.at_most(MIXING_ENTRIES, P.shape[1] * Q.shape[1], "entries in the mixing")
    (k, n), m, columns = P.shape, Q.shape[1], []
    rows = [[a * e for a in row] for row, e in zip(P.numerators, Q.denominators)]
    is_aided = P.is_rational() and Q.is_rational() and k * n * m > _UNAIDED_TERMS
    hints = []
    for support, bet in _float_hints(P, Q) if is_aided else [([], [])] * m:
        if bet and _pays(bet, Q) and not _pays(bet, P):
            return [], bet
        hints.append(support)
    for column, support in zip(zip(*Q.numerators), hints):
        targets = [b * d for b, d in zip(column, P.denominators)]
        solution = non_negative_solution(rows, targets, support)
        if solution.status == "infeasible":
            gains = [y * d * e for y, d, e in zip(solution.duals, P.denominators, Q.denominators)]
            return [], without_common_factor(common_denominator(gains)[0])
        columns.append(solution.point)
    return columns, ()


def non_negative_solution(
    rows: IntRows, targets: Sequence[int], support: Sequence[int]
) -> Solution:
    """Solve rows . w = targets for w >= 0. Floats may have suggested where w is positive."""
    width, zero = len(rows[0]), Fraction(0)
    if support:
        from flint import fmpz_mat

        table = fmpz_mat([[*(row[x] for x in support), b] for row, b in zip(rows, targets)])
        echelon, one, rank = table.rref()
        if rank == len(support) and echelon[rank - 1, rank - 1]:
            weights = {x: Fraction(int(echelon[i, rank]), int(one)) for i, x in enumerate(support)}
            if min(weights.values()) >= 0:
                return Solution("optimal", zero, [weights.get(x, zero) for x in range(width)], [])
    return minimise([0] * width, list(zip(rows, targets)), start=support)


def _pays(bet: Sequence[int], experiment: Matrix) -> bool:
    return max((Matrix([bet]) @ experiment).numerators[0]) > 0


def _float_hints(P: Matrix, Q: Matrix) -> Iterator[tuple[list[int], list[int]]]:
    """For each column of Q, where its weights seem positive, and a bet if it seems to have none."""
    from scipy.optimize import nnls

    columns = floats(P)
    for target in floats(Q).T:
        try:
            weights, distance = nnls(columns, target)
        except RuntimeError:  # it ran out of iterations
            weights, distance = columns[0] * 0, 0
        bet = []
        if distance > 1e-9:  # what is left over is a bet that just breaks even under P
            stakes = (target - columns @ weights) * (8 * target.sum() / distance**2)
            bet = [round(stake) - 1 for stake in stakes.tolist()]
        yield (weights > 1e-13).nonzero()[0].tolist(), bet


class PrivacyRefinement(Truth):
    """True, or false with the positions of two states that Q leaves more `.exposed` than P does."""

    def __init__(self, P: Experiment, Q: Experiment, names: tuple[str, str]) -> None:
        self.exposed = less_private_pair(P, Q)
        super().__init__(PrivacyOrder(P, Q, self.exposed))
        self.P, self.Q, self.names = P, Q, names

    def summary(self) -> str:
        first, second = self.names
        if self.value:
            return (
                f"{first} dominates {second} in the privacy order: for each two states, "
                f"the pure epsilon of {second} is at most that of {first}."
            )
        return (
            f"{first} does not dominate {second} in the privacy order: {second} can tell two "
            f"states apart with greater odds than {first} can."
        )

    def witnesses(self) -> dict[str, Table]:
        states = state_names(self.P, self.Q)
        pairs = [self.exposed] if self.exposed else list(combinations(range(len(states)), 2))
        odds = [[greatest_odds(each, *pair) for each in (self.P, self.Q)] for pair in pairs]
        rows = [[ratio(a, b) if b else "infinite" for a, b in row] for row in odds]
        side = tuple(f"{states[s]} and {states[t]}" for s, t in pairs)
        return {"The greatest likelihood ratio": Table(rows, side, self.names)} if pairs else {}


def privacy_dominates(
    P: Rows, Q: Rows, *, names: tuple[str, str] = ("P", "Q")
) -> PrivacyRefinement:
    """Does Q have every guarantee of pure differential privacy that P has?

    That is, is Q d-private for every metric d on the states for which P is? It holds when, for each
    two states, the greatest likelihood ratio between them, either way, is no greater under Q.
    It says nothing about (epsilon, delta) guarantees, for which see `hockey_stick`.

    Notes
    -----
    A "no" has the positions of two states that Q leaves more `.exposed`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.truncated_geometric(3, "1/2"), bx.randomised_response(3, "1/2")
    >>> bool(bx.privacy_dominates(P, Q)), bx.privacy_dominates(Q, P).exposed
    (True, (0, 2))
    """
    return PrivacyRefinement(*aligned(P, Q), names)
