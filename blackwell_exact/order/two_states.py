"""The garbling and the deficiency between two-state experiments, with no linear program.

Each signal of Q takes, from what is left of P, the stretch of the testing curve that has the same
length and direction. That stretch is the least informative part of P that can make the signal, so
the rest of P still dominates the rest of Q.

P can simulate Q with errors (e0, e1) in the two states exactly when, for every prior (w, 1 - w), Q
wins the test between the states by at most w e0 + (1 - w) e1 (Torgersen 1970). So the weighted
deficiency is the concave hull of that margin, and the worst-case deficiency is its peak. Clipping
Q's likelihood ratios spends those errors on the least informative experiment near Q.
"""

from bisect import bisect
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, pairwise, product

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio
from blackwell_exact.kernel.rules.two_states import Point, upper_hull
from blackwell_exact.model.problem import Prior
from blackwell_exact.order.witnesses import Bracket, unit_problem

ZERO, ONE = Fraction(0), Fraction(1)


def by_likelihood_ratio(experiment: Matrix) -> list[int]:
    """The signals that can occur, from the one that most favours the second state to the least."""
    shares = {x: ratio(a, a + b) for x, (a, b) in enumerate(zip(*experiment.numerators)) if a + b}
    roughly = sorted(shares, key=lambda x: float(shares[x])) if experiment.is_rational() else shares
    return sorted(roughly, key=shares.__getitem__)  # few exact comparisons are left to make


def two_state_garbling(P: Matrix, Q: Matrix) -> Matrix:
    """A garbling of P into Q, given that P dominates Q."""
    n, m = P.shape[1], Q.shape[1]
    limits.at_most(limits.MATRIX_ENTRIES, n * m, "entries to write the garbling out")
    masses = [a + b for a, b in zip(*P)]
    slopes = [mass and a / mass for a, mass in zip(P[0], masses)]
    K: list[list[Fraction | int]] = [[int(not mass), *[0] * (m - 1)] for mass in masses]
    order, left, wanted, centre = by_likelihood_ratio(P), list(masses), list(zip(*Q)), 0
    for y in by_likelihood_ratio(Q):
        need = sum(wanted[y], Fraction(0))
        slope = wanted[y][0] / need
        centre = max(0, centre - 1)
        while slopes[order[centre]] < slope:
            centre += 1
        # Grow outward from the centre, mixing a signal from each side to keep the slope.
        while need:
            low, high = order[centre - 1], order[centre]
            share = (slopes[high] - slope) and (slopes[high] - slope) / (slopes[high] - slopes[low])
            parts = [(x, part) for x, part in ((high, 1 - share), (low, share)) if part]
            amount = min(need, *(left[x] / part for x, part in parts))
            need -= amount
            for x, part in parts:
                left[x] -= amount * part
                K[x][y] += amount * part / masses[x]
                if not left[x]:
                    centre -= x != high
                    del order[centre]
    return Matrix(K)


def two_state_bracket(P: Matrix, Q: Matrix, prior: Prior | None) -> Bracket:
    own, rival = _Tests(P), _Tests(Q)
    weights = sorted({ZERO, *own.ties, ONE})
    hull = upper_hull([(w, own.risk(w) - rival.risk(w)) for w in weights])
    weight = prior[0] if prior else max(hull, key=lambda point: point[1])[0]
    (left, low), (right, high) = next(ends for ends in pairwise(hull) if weight <= ends[1][0])
    share = (right - weight) / (right - left)
    value, slope = share * low + (1 - share) * high, (high - low) / (right - left) if prior else 0
    errors = value + (1 - weight) * slope, value - weight * slope
    # An action answers the tests at both ends of the hull's segment.
    stakes = [(part * w, part * (1 - w)) for w, part in ((left, share), (right, 1 - share))]
    actions = list(product((0, 1), repeat=2))
    costs = Matrix(
        [
            [sum(stake[s] for stake, said in zip(stakes, a) if said != s) for a in actions]
            for s in (0, 1)
        ]
    )
    garbling = two_state_garbling(P, rival.clipped(*errors) if any(errors) else Q)
    return Bracket(garbling, unit_problem(costs, prior), value, value)


class _Tests:
    """An experiment's signals, `ordered` from the one that most favours state 0."""

    def __init__(self, experiment: Matrix) -> None:
        self.signals = list(zip(*experiment))
        self.ordered = [self.signals[x] for x in reversed(by_likelihood_ratio(experiment))]
        self.ties = [b / (a + b) for a, b in self.ordered]  # the priors that leave a signal even
        self.totals = [list(accumulate(row, initial=ZERO)) for row in zip(*self.ordered)]

    def risk(self, weight: Fraction) -> Fraction:
        first, second = (row[bisect(self.ties, weight)] for row in self.totals)
        return weight * (1 - first) + (1 - weight) * second

    def clipped(self, e0: Fraction, e1: Fraction) -> Matrix:
        """Move e0 of state 0 from its best signals to its worst, and e1 of state 1 back."""
        highs = _shares(self.signals, self.ordered, e0, e1)
        signals, ordered = ([(b, a) for a, b in each] for each in (self.signals, self.ordered))
        moves = [high - low for high, low in zip(highs, _shares(signals, ordered[::-1], e1, e0))]
        rows = [(a - move * e0, b + move * e1) for (a, b), move in zip(self.signals, moves)]
        return Matrix(list(zip(*rows)))


def _shares(
    signals: Sequence[Point], ordered: Sequence[Point], taken: Fraction, given: Fraction
) -> list[Fraction]:
    """Each signal's share of the change that brings the highest ratios down to one level."""
    totals = zip(*(accumulate(row) for row in zip(*ordered)))
    tie = min([ONE / 2, *((b + given) / (a - taken + b + given) for a, b in totals if a > taken)])
    if not tie:  # signals that rule out the other state can give up all that is taken
        certain = sum(a for a, b in signals if not b)
        return [ZERO if b else a / certain for a, b in signals]
    whole = tie * taken + (1 - tie) * given
    return [max(ZERO, tie * a - (1 - tie) * b) / whole for a, b in signals]
