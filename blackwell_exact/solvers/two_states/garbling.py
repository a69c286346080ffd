"""The garbling between two-state experiments, with no linear program.

Each signal of Q takes, from what is left of P, the stretch of the testing curve that has the same
length and direction. That stretch is the least informative part of P that can make the signal, so
the rest of P still dominates the rest of Q.
"""

from fractions import Fraction

from blackwell_exact import limits
from blackwell_exact.model.curves import by_likelihood_ratio
from blackwell_exact.model.matrix import Matrix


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
