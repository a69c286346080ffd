"""The more-capable order: P has at least Q's mutual information under every prior.

Let F be P's information less Q's. If F is ever negative, take a smallest set of states on which it
is, and the prior on them at which F is least. A proof rules out each place where that prior could
be. It has no zeros on its set, so F cannot be strictly concave there along any line in the set.

Up to a linear term, F is the sum of z log z over Q's signals less that over P's, where z is the
signal's chance. Proportional columns give terms that differ by a linear one, so they cancel.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from math import gcd, prod
from operator import mul, sub
from typing import Literal, NamedTuple, cast

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact, require, require_pair, require_prior
from blackwell_exact.kernel.logarithms import LOG_ERROR, require_bits, scaled_log
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, effort
from blackwell_exact.kernel.numbers import (
    are_whole,
    common_denominator,
    common_multiple,
    without_common_factor,
)
from blackwell_exact.kernel.products import IntRows, dot_each
from blackwell_exact.kernel.replay.lines import Vector, unit
from blackwell_exact.kernel.rules.cells import (
    Cell,
    Cut,
    cell_work,
    chi_squared,
    is_semidefinite,
    pieces,
    relations,
)
from blackwell_exact.kernel.rules.less_noisy import NoiseOrder
from blackwell_exact.kernel.rules.order import OrderFact
from blackwell_exact.kernel.rules.risk import OtherOrder
from blackwell_exact.kernel.rules.search import walk_tree

States = tuple[int, ...]


@dataclass(frozen=True)
class Bend:
    """A function f of the face's `own` signals, and a move of the prior for each corner."""

    statistic: tuple[int, ...]
    moves: tuple[tuple[int, ...], ...]


Step = int | Cut | Bend | Literal["symmetric", "dependent", "tangent"]


class Face:
    """F on the priors over some states. `own` and `rival` are the columns that do not cancel.

    They are whole numbers over one denominator. Logarithms are in units of 2**-bits.
    """

    def __init__(self, laws: IntRows, signals: int, bits: int) -> None:
        """Each state's laws are P's, on so many signals, and then Q's."""
        weights: dict[Vector, int] = {}
        for x, column in enumerate(zip(*laws)):
            if factor := gcd(*column):
                shape = column if factor == 1 else tuple([entry // factor for entry in column])
                weights[shape] = weights.get(shape, 0) + (factor if x < signals else -factor)
        self.own = [[w * entry for entry in shape] for shape, w in weights.items() if w > 0]
        self.rival = [[-w * entry for entry in shape] for shape, w in weights.items() if w < 0]
        self.columns, self.bits = self.own + self.rival, bits
        signed = self.own + [[-entry for entry in column] for column in self.rival]
        self.rows = list(zip(*signed)) or [()] * len(laws)
        self._linear: list[int] = []

    def slopes(self, chances: Sequence[int]) -> tuple[list[int], list[int]]:
        """By state, the sum of entry x log(entry / chance) over own less rival, and its error.

        Where the chances are those of a prior, F is the mean of these under it.
        """
        if not self._linear:
            self._linear = [
                sum([entry * scaled_log(abs(entry), self.bits) for entry in row if entry])
                for row in self.rows
            ]
            self._errors = [2 * LOG_ERROR * sum(map(abs, row)) for row in self.rows]
        logs = [scaled_log(chance, self.bits) for chance in chances]
        return list(map(sub, self._linear, dot_each(self.rows, logs))), self._errors

    def _is_level(self, state: int, chances: Sequence[int]) -> bool:
        """Is the state's slope exactly 0? False may mean that its entries are too long to say."""
        row = self.rows[state]
        is_short = sum(map(abs, row)) * max(chances, default=1).bit_length() <= 50_000
        return is_short and prod([Fraction(abs(a), z) ** a for a, z in zip(row, chances)]) == 1

    def is_negative_at(self, prior: Sequence[int]) -> bool:
        """For a prior with no zeros on the face. False may mean that there are too few bits."""
        slopes, errors = self.slopes(dot_each(self.columns, prior))
        return sum(map(mul, prior, slopes)) + sum(map(mul, prior, errors)) < 0

    def is_symmetric(self) -> bool:
        """Does reordering the states only reorder the columns? A swap and a turn suffice."""
        return all(
            sorted(side) == sorted([[x[1], x[0], *x[2:]] for x in side])
            and sorted(side) == sorted([[*x[1:], x[0]] for x in side])
            for side in (self.own, self.rival)
        )

    def is_dependent(self, places: Sequence[int]) -> bool:
        """Does some move among these states leave the rival's chances as they are?

        Then F is concave along it, up to priors with more zeros. (Or else neither side has a column
        left on the states that move, and F ignores them.)
        """
        return bool(relations([[column[s] for column in self.rival] for s in places]))

    def bends(self, cell: Cell, places: Sequence[int], bend: Bend) -> bool:
        """Is F strictly concave along some move v among these states, wherever none of them is 0?

        Its second derivative is the rival's chi-squared less its own, and its own is at least
        2 v P f - prior P f**2. That bound less the rival's is concave in v and the prior together,
        so the corners decide. At each, v is the best multiple of the move, or 0 if f vanishes.
        """
        f, rows = bend.statistic, self.rows  # a product with f stops after the own columns
        means = dot_each([rows[s] for s in places], f)
        squares = dot_each(rows, [value * value for value in f])
        moved = [[column[s] for s in places] for column in self.rival]
        for corner, move in zip(cell, bend.moves):
            if square := sum(map(mul, corner, squares)):
                top, bottom = chi_squared(dot_each(moved, move), dot_each(self.rival, corner))
                if sum(map(mul, move, means)) ** 2 * bottom <= square * top:
                    return False
        return any(squares[s] for s in places)

    def is_above_zero(self, cell: Cell) -> bool:
        """By a quadratic bound about the cell's centre, or about a corner where F is 0.

        z log z is its tangent at r plus k(z / r) (z - r)**2 / r, where k falls from k(0) = 1.
        Also k(u) >= 3 / (2 u + 4), and up to u = 1, k(u) <= 3 / (3 + 4 u - u**2). (Each
        difference, times (u - 1)**2, has a double zero at 1 and is convex; the second is so only
        after a concave stretch that starts from 0.)
        """
        total = common_multiple(map(sum, cell)) * len(cell)
        corners = [[weight * (total // sum(each)) for weight in each] for each in cell]
        sure = next((each for each in corners if total in each), None)
        chances = dot_each(self.columns, sure or [sum(each) // len(cell) for each in zip(*corners)])
        if not all(chances):
            return False
        slopes, errors = self.slopes(chances)
        floors = list(map(sub, slopes, errors))
        for s, weight in enumerate(sure or ()):
            if weight or (abs(slopes[s]) <= errors[s] and self._is_level(s, chances)):
                floors[s] = 0
        moves = [list(map(sub, dot_each(self.columns, each), chances)) for each in corners]
        # Each is rounded down, which lowers the bound.
        scale, own, curvatures = max(chances, default=1), len(self.own), []
        for x, (r, steps) in enumerate(zip(chances, zip(*moves))):
            z = r + (min(steps) if x < own else max(steps))
            top, bottom = (-3 * r, 3 * r * r + 4 * z * r - z * z) if x < own else (3, 2 * z + 4 * r)
            curvatures.append((2 * top * scale << self.bits) // bottom)
        # The bound is a quadratic form in the corners' weights, whose positive terms can go.
        heights, form = [scale * height for height in dot_each(corners, floors)], []
        for i, (height, move) in enumerate(zip(heights, moves)):
            bent = dot_each(moves[i:], list(map(mul, curvatures, move)))
            first, *others = [height + other + each for other, each in zip(heights[i:], bent)]
            if first < 0:
                return False
            form.append([first, *[min(each, 0) for each in others]])
        return min(map(min, form)) >= 0 or is_semidefinite(form)


def faces_of(P: Matrix, Q: Matrix, bits: int) -> Callable[[States], Face]:
    require(P.is_rational() and Q.is_rational(), "this proof needs rational entries")
    require_bits(bits)
    # In lowest terms, so that rounding does not depend on how the matrices were written.
    given = zip(P.denominators + Q.denominators, P.numerators + Q.numerators)
    lowest = [without_common_factor([one, *row]) for one, row in given]
    common = common_multiple([row[0] for row in lowest])
    limits.witness(len(P) * (P.shape[1] + Q.shape[1]), common)
    rows = [[entry * (common // one) for entry in row] for one, *row in lowest]
    laws = [(*own, *rival) for own, rival in zip(rows, rows[len(P) :])]
    return cache(lambda states: Face([laws[s] for s in states], P.shape[1], bits))


class Branch(NamedTuple):
    """The prior is 0 outside `states` and not 0 on those that are `held`, and lies in the cell."""

    states: States
    held: States
    cell: Cell

    @classmethod
    def whole(cls, states: States, held: States = ()) -> "Branch":
        return cls(states, held, _simplex(len(states)))

    def places(self) -> list[int]:
        return list(map(self.states.index, self.held))

    def split(self, step: int | Cut) -> list["Branch"]:
        """By whether a state has weight, or by a cut. On one state, F is 0."""
        if not isinstance(step, int):
            return [Branch(self.states, self.held, piece) for piece in pieces(self.cell, step)]
        require(step in self.states and step not in self.held, "state {} is not open", step)
        without = tuple([s for s in self.states if s != step])
        both = Branch.whole(self.states, (*self.held, step)), Branch.whole(without, self.held)
        return list(both[: 1 + (len(without) > 1)])

    def falling(self) -> list["Branch"]:
        """The priors whose weights fall from each state to the next, by how many are not 0."""
        branches = []
        for size in range(2, len(self.states) + 1):
            cell = tuple((1,) * ones + (0,) * (size - ones) for ones in range(1, size + 1))
            branches.append(Branch(self.states[:size], self.states[:size], cell))
        return branches


@cache
def _simplex(states: int) -> Cell:
    return tuple(unit(s, states) for s in range(states))


@dataclass(frozen=True)
class CapabilityOrder(OtherOrder):
    asks = "more_capable P Q"

    def sense(self) -> str:
        return "in the more-capable order"

    def work(self, states: int, bits: int) -> int:
        """Of one step on a face."""
        length = bits + max(self.P.denominators + self.Q.denominators).bit_length()
        signals = self.P.shape[1] + self.Q.shape[1]
        return (signals + states) * (states * states + length) * effort(length)


@dataclass(frozen=True)
class CapableByOrder(CapabilityOrder):
    """Blackwell's order implies the less-noisy order, and that implies this one."""

    kind = "capable-by-order"
    proof: Fact[bool]

    def check(self) -> bool:
        require(isinstance(self.proof, OrderFact | NoiseOrder), "that order is no stronger")
        self.require_inner(cast(NoiseOrder, self.proof), True)
        return True


@dataclass(frozen=True)
class CapableByCells(CapabilityOrder):
    """A step splits a branch, or names the reason why the least of F cannot be negative in it."""

    kind = "capable-cells"
    bits: int
    steps: tuple[Step, ...]

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        afford(work := cell_work(len(self.P), len(self.P)), "in the more-capable order")
        face_on = faces_of(self.P, self.Q, self.bits)

        def take(branch: Branch, step: Step) -> list[Branch]:
            nonlocal work
            size, bits = len(branch.states), max(map(sum, branch.cell)).bit_length()
            splits = isinstance(step, int | tuple)
            work += cell_work(size, size, bits) if splits else self.work(size, self.bits + bits)
            afford(work, "in the more-capable order")
            if isinstance(step, int | tuple):
                return branch.split(step)
            face = face_on(branch.states)
            if step == "symmetric":
                require(face.is_symmetric(), "the states are not alike")
                return branch.falling()
            if isinstance(step, Bend):
                sizes = len(step.statistic), len(step.moves), set(map(len, step.moves))
                fits = sizes == (len(face.own), len(branch.cell), {len(branch.held)})
                require(fits, "a bend does not fit its cell")
                require(face.bends(branch.cell, branch.places(), step), "a bend is not concave")
            elif step == "dependent":
                require(face.is_dependent(branch.places()), "Q's rows are not dependent")
            else:
                require(face.is_above_zero(branch.cell), "a tangent does not keep P ahead")
            return []

        walk_tree(Branch.whole(tuple(range(len(self.P)))), self.steps, take)
        return True


@dataclass(frozen=True)
class LessCapableAt(CapabilityOrder):
    """Q has more mutual information under this prior. With no `bits`, exact reals show it."""

    kind = "less-capable-at"
    prior: tuple[Fraction, ...]
    bits: int | None

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require_prior(self.prior, len(self.P))
        require(self.favours_rival(), "Q is not seen to have more information under this prior")
        return False

    def favours_rival(self) -> bool:
        weights, total = common_denominator(self.prior)
        if self.bits is None or not are_whole(weights):
            from blackwell_exact.kernel.rules.information import information

            return bool(information(self.P, self.prior) < information(self.Q, self.prior))
        states = tuple([s for s, weight in enumerate(weights) if weight])
        afford(len(states) * self.work(1, self.bits + total.bit_length()), "in logarithms")
        return faces_of(self.P, self.Q, self.bits)(states).is_negative_at([*filter(None, weights)])


def giveaway(experiment: Matrix, usual: int, rare: int) -> Fraction:
    """The chance, in the rare state, of a signal that rules the usual one out."""
    pairs = zip(experiment.numerators[usual], experiment[rare])
    return sum([chance for other, chance in pairs if not other], Fraction(0))


@dataclass(frozen=True)
class LessCapableNear(CapabilityOrder):
    """If the rare state has the chance e, the information is its `giveaway` e log(1 / e) + O(e)."""

    kind = "less-capable-near"
    usual: int
    rare: int

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require({self.usual, self.rare} <= set(range(len(self.P))), "there is no such state")
        own, rival = (giveaway(each, self.usual, self.rare) for each in (self.P, self.Q))
        require(own < rival, "Q gives the rare state away no more often than P does")
        return False
