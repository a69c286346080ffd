"""Cutting the priors into cells, and the less-noisy order for any number of states.

P is less noisy than Q exactly when, under every prior, each function g of Q's signal is matched by
a function f of P's: one with the same mean in every state, and no greater mean square. This is the
dual form of Makur and Polyanskiy's (2018) condition, that P keeps any two priors at least as far
apart in chi-squared divergence as Q does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import comb
from operator import floordiv
from typing import Any

from blackwell_exact.kernel.facts import require, require_pair, require_prior
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, effort, longest, longest_bits
from blackwell_exact.kernel.numbers import are_whole, common_multiple, ratio, without_common_factor
from blackwell_exact.kernel.products import IntRows, dot_each
from blackwell_exact.kernel.replay.lines import Vector, unit, within
from blackwell_exact.kernel.rules.less_noisy import NoiseOrder
from blackwell_exact.kernel.rules.search import walk_tree

Cell = tuple[Vector, ...]  # the corners of a simplex of priors, each up to a positive factor
Cut = tuple[int, ...]  # the places of some corners


def centre(corners: Sequence[Vector]) -> Vector:
    total = common_multiple(map(sum, corners))
    priors = [[weight * (total // sum(each)) for weight in each] for each in corners]
    return tuple(without_common_factor(list(map(sum, zip(*priors)))))


def pieces(cell: Cell, cut: Cut) -> list[Cell]:
    """The centre of some corners takes the place of each of them in turn."""
    are_corners = 0 < len(cut) == len(set(cut).intersection(range(len(cell))))
    require(are_corners, "the cell has no corners {}, each once", cut)
    middle = centre([cell[place] for place in cut])
    return [(*cell[:place], middle, *cell[place + 1 :]) for place in cut]


def cell_work(corners: int, states: int, bits: int = 0) -> int:
    """Of making so many corners. Each entry counts tenfold, since it has to be kept."""
    return 10 * corners * states * effort(bits)


def relations(rows: IntRows) -> list[Vector]:
    """A basis of the weights under which the rows sum to 0."""
    space = [unit(s, len(rows)) for s in range(len(rows))]
    for column in zip(*rows):
        if not (space := within(space, column)):
            break
    return space


def states_at_once(P: Matrix) -> int:
    """Priors on so many states are enough.

    The f with given means form a space of some dimension d, in which each state asks f to lie in
    a convex set. By Helly's theorem, these sets meet if every d + 1 of them do.
    """
    afford(len(P) ** 2 * P.shape[1] * effort(len(P) * longest_bits(P)), "to find P's rank")
    rank = len(P) - len(relations(P.numerators))
    return min(len(P), P.shape[1] - rank + 1)


def is_semidefinite(upper: IntRows) -> bool:
    """Is a symmetric matrix, given from its diagonal on, positive semidefinite? As in Bareiss."""
    divide: Any = floordiv if are_whole(map(sum, upper)) else ratio
    earlier = 1
    while upper:
        (pivot, *edge), *upper = upper
        if pivot > 0:
            upper = [
                [divide(pivot * a - edge[i] * b, earlier) for a, b in zip(row, edge[i:])]
                for i, row in enumerate(upper)
            ]
            earlier = pivot
        elif pivot < 0 or any(edge):
            return False
    return True


@dataclass(frozen=True)
class Match:
    """f = A g, where A is the `weights`. They may be negative, and P A = Q."""

    weights: Matrix

    def surplus(self, P: Matrix, Q: Matrix, corner: Vector) -> list[list[int]]:
        """The mean square of g less that of f, as a quadratic form in g, times a positive number.

        It is linear in the prior, so if it is semidefinite at a cell's corners, it is so within.
        """
        own, rival = Matrix([corner]) @ P, Matrix([corner]) @ Q
        rows, one = self.weights.over_one_denominator()
        columns, chances = list(zip(*rows)), [p * rival.denominators[0] for p in own.numerators[0]]
        form = []
        for y, (column, q) in enumerate(zip(columns, rival.numerators[0])):
            form.append(dot_each(columns[y:], [-p * a for p, a in zip(chances, column)]))
            form[-1][0] += q * own.denominators[0] * one * one
        return form

    def work(self, P: Matrix, cell: Cell) -> int:
        (n, m), bits = self.weights.shape, 2 * self.weights.over_one_denominator()[1].bit_length()
        bits += longest_bits(self.weights, P) + max(map(longest, cell))
        return len(cell) * (n + m) * (len(P) + m * m * effort(m * bits // 4))


@dataclass(frozen=True)
class LessNoisyByCells(NoiseOrder):
    """A tree for the priors on each set of `at_once` states. A step cuts a cell, or closes it."""

    kind = "less-noisy-cells"
    at_once: int
    trees: tuple[tuple[Cut | Match, ...], ...]

    def check(self) -> bool:
        P, Q, k = self.P, self.Q, len(self.P)
        require_pair(P, Q)
        enough = self.at_once == k or states_at_once(P) <= self.at_once < k
        require(enough, "priors on {} states at once are not enough", self.at_once)
        require(len(self.trees) == comb(k, self.at_once), "each set of states needs one tree")
        afford(work := len(self.trees) * cell_work(self.at_once, k), "in the less-noisy order")

        def take(cell: Cell, step: Cut | Match) -> list[Cell]:
            nonlocal work
            if not isinstance(step, Match):
                work += cell_work(len(cell), k, max(map(sum, cell)).bit_length())
                afford(work, "in the less-noisy order")
                return pieces(cell, step)
            shape = (P.shape[1], Q.shape[1])
            require(step.weights.shape == shape, "the shape of the weights is not {}", shape)
            afford(work := work + step.work(P, cell), "in the less-noisy order")
            require(P @ step.weights == Q, "P times the weights is not Q")
            holds = all(is_semidefinite(step.surplus(P, Q, corner)) for corner in cell)
            require(holds, "the weights raise a mean square at a corner of their cell")
            return []

        for face, tree in zip(combinations(range(k), self.at_once), self.trees):
            walk_tree(tuple(unit(s, k) for s in face), tree, take)
        return True


def chi_squared(moves: Sequence[int], chances: Sequence[int]) -> tuple[int, int]:
    """The sum of move**2 / chance, as a top and a bottom, which is 0 if it is infinite."""
    top, bottom = 0, 1
    for move, chance in zip(moves, chances):
        if chance > 0:
            top, bottom = top * chance + move * move * bottom, bottom * chance
        elif move:
            return 1, 0
    return top, bottom


@dataclass(frozen=True)
class NoisierAt(NoiseOrder):
    """When the prior moves in this direction, Q's signal moves more in chi-squared than P's.

    If the prior has zeros, the same is true of the priors near it on the way to the uniform one.
    """

    kind = "noisier-at"
    prior: tuple[Fraction, ...]
    direction: tuple[Fraction, ...]

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require_prior(self.prior, len(self.P))
        require(len(self.direction) == len(self.P), "the direction needs an entry for each state")
        require(self.favours_rival(), "Q's signal moves no more than P's")
        return False

    def favours_rival(self) -> bool:
        both, sizes = Matrix([self.direction, self.prior]), []
        for experiment in (self.P, self.Q):
            image = both @ experiment
            afford(image.shape[1] ** 2 * effort(longest_bits(image)) // 8, "in a divergence")
            (top, bottom), (d, e) = chi_squared(*image.numerators), image.denominators
            sizes.append((top * e, bottom * d * d))
        (a, b), (c, d) = sizes
        return c * b > a * d
