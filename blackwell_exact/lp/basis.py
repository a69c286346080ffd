"""Exact solves with a basis of the block program (see program.py), through FLINT.

A basis has mk + links columns, too many for one dense solve. So links with one basic member are
settled outright, each block is eliminated by itself, and only the remaining links meet in a
dense system.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from fractions import Fraction
from operator import mul
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat

from blackwell_exact.kernel.matrix import Matrix

Vector = list[Any]  # of fmpq or int
Unknown = tuple[int, int]  # (block, column), or one of the two below
T: Unknown = (-1, 0)
FILLER = -2  # (FILLER, i) stands in for link i where the basis has nothing else; it must end at 0


class ExactProgram:
    """The block program with the equations of each state multiplied through by P's denominator."""

    number: Any = fmpq
    matrix: Any = fmpq_mat

    def __init__(self, P: Matrix, Q: Matrix, prior: Sequence[Fraction] | None) -> None:
        self.P, self.prior = P, prior
        (self.k, self.n), self.m = P.shape, Q.shape[1]
        self.links = self.n + self.k * (prior is None)
        units = [[d * (s == i) for s in range(self.k)] for i, d in enumerate(P.denominators)]
        negated = [[-entry for entry in unit] for unit in units]
        self.columns: list[Sequence[int]] = [*zip(*P.numerators), *negated, *units]
        self.transposed: Any = fmpz_mat([list(column) for column in self.columns])
        factors = list(map(fmpq, P.denominators, Q.denominators))
        self.targets = [[q * f for q, f in zip(column, factors)] for column in zip(*Q.numerators)]
        self.link_targets: Vector = [int(link < self.n) for link in range(self.links)]
        halves = [fmpq(w.numerator, 2 * w.denominator) for w in prior or [Fraction(0)] * self.k]
        self.costs: Vector = [0] * self.n + halves * 2
        self._blocks: dict[tuple[int, ...], _Block] = {}

    def in_balls(self) -> "ExactProgram":
        """The same program in ball arithmetic, at FLINT's working precision."""
        rounded = copy(self)
        rounded.number, rounded.matrix, rounded._blocks = arb, arb_mat, {}
        rounded.transposed = arb_mat(self.transposed)
        rounded.targets = [list(map(arb, block)) for block in self.targets]
        return rounded

    def cost(self, unknown: Unknown) -> Any:
        """A filler costs more than it can ever save."""
        return self.costs[unknown[1]] if unknown[0] >= 0 else 1 if unknown == T else 2

    def link_terms(self, unknown: Unknown) -> dict[int, int]:
        if unknown == T:
            return dict.fromkeys(range(self.n, self.links), -1)
        return {unknown[1]: 1} if unknown[1] < self.links else {}

    def block(self, members: tuple[int, ...]) -> "_Block":
        if members not in self._blocks:
            if len(self._blocks) > 4 * self.m:
                self._blocks.clear()
            self._blocks[members] = _Block(self, members)
        return self._blocks[members]


class Basis:
    """Raises ZeroDivisionError, here or at the first solve, if the columns are no basis."""

    def __init__(self, program: ExactProgram, unknowns: Iterable[Unknown]) -> None:
        self.program, self.unknowns = program, sorted(unknowns)
        members: dict[int, list[Unknown]] = defaultdict(list)
        for unknown in self.unknowns:
            for link in program.link_terms(unknown):
                members[link].append(unknown)
        self.filled = {link for block, link in self.unknowns if block == FILLER}
        self.alone = {each[0] for each in members.values() if len(each) == 1 and each[0][0] >= 0}
        settled = self.filled | {link for _, link in self.alone}
        self.open = [link for link in range(program.links) if link not in settled]
        columns: list[list[int]] = [[] for _ in range(program.m)]
        for unknown in self.unknowns:
            if unknown[0] >= 0 and unknown not in self.alone:
                columns[unknown[0]].append(unknown[1])
        self.blocks = [program.block(tuple(each)) for each in columns]
        self.extras = [(y, j) for y, block in enumerate(self.blocks) for j in block.extras]
        self.extras += [T] * (T in self.unknowns)
        if len(self.extras) != len(self.open):
            raise ZeroDivisionError("the columns are no basis")
        self.units = [self.blocks[y].unit(j) if y >= 0 else 1 for y, j in self.extras]
        self.coupling = self._coupling()

    def _coupling(self) -> Any:
        """Row e: what a unit of extra e adds to each open link, once its block has adjusted."""
        place = {link: index for index, link in enumerate(self.open)}
        coupling = self.program.matrix(len(place), len(place))
        for row, (y, j) in enumerate(self.extras):
            terms = list(self.program.link_terms((y, j)).items())
            if y >= 0:
                terms += zip(self.blocks[y].pivots, self.blocks[y].responses[j])
            for link, value in terms:
                if link in place:
                    coupling[row, place[link]] = value * self.units[row]
        return coupling

    def values(self, targets: Sequence[Vector], link_targets: Vector) -> dict[Unknown, Any]:
        """The basic unknowns that meet the targets."""
        found = {unknown: self.program.number(link_targets[unknown[1]]) for unknown in self.alone}
        targets, unmet = list(targets), list(link_targets)
        for (y, j), value in found.items():
            if not _all_zero([value]):
                targets[y] = [t - a * value for t, a in zip(targets[y], self.program.columns[j])]
        own = [block.solve(target) for block, target in zip(self.blocks, targets)]
        for block, values in zip(self.blocks, own):
            for j, value in zip(block.pivots, values):
                if j < len(unmet):
                    unmet[j] -= value
        right = [unmet[link] for link in self.open]
        steps = _solve(self.coupling.transpose(), right)
        found |= zip(self.extras, map(mul, steps, self.units))
        for y, (block, values) in enumerate(zip(self.blocks, own)):
            adjusted = block.adjust(values, [found[y, j] for j in block.extras])
            found |= zip([(y, j) for j in block.pivots], adjusted)
        left = {link: self.program.number(link_targets[link]) for link in self.filled}
        for unknown, value in found.items():
            for link, sign in self.program.link_terms(unknown).items():
                if link in left:
                    left[link] -= sign * value
        return found | {(FILLER, link): value for link, value in left.items()}

    def own_prices(self) -> list[Vector]:
        """Each block's multipliers, for the program's own costs."""
        return self.prices({unknown: self.program.cost(unknown) for unknown in self.unknowns})[:-1]

    def prices(self, costs: Mapping[Unknown, Any]) -> list[Vector]:
        """The multipliers that give every basic unknown its cost: each block's, then the links'."""
        links: Vector = [0] * self.program.links
        for link in self.filled:
            links[link] = costs[FILLER, link]

        def net(unknown: Unknown) -> Any:
            terms = self.program.link_terms(unknown).items()
            return costs[unknown] - sum(sign * links[link] for link, sign in terms)

        right = [net(extra) for extra in self.extras]
        for row, (y, j) in enumerate(self.extras):
            if y >= 0:
                block = self.blocks[y]
                right[row] += _dot(block.responses[j], [net((y, b)) for b in block.pivots])
        for link, price in zip(self.open, _solve(self.coupling, list(map(mul, right, self.units)))):
            links[link] = price
        own = [
            block.solve_transposed([net((y, j)) for j in block.pivots])
            for y, block in enumerate(self.blocks)
        ]
        for y, j in self.alone:
            links[j] = costs[y, j] - _dot(own[y], self.program.columns[j])
        return [*own, links]


class _Block:
    """k independent `pivots` among a block's basic columns, and the `extras` beyond them.

    A column of E or F takes care of its own state, so only the other, `tight`, states need solving.
    """

    def __init__(self, program: ExactProgram, members: tuple[int, ...]) -> None:
        columns, n, k = program.columns, program.n, program.k
        self.number, self.matrix = program.number, program.matrix
        errors = {(j - n) % k: j for j in members if j >= n}
        self.loose, self.tight = list(errors), [s for s in range(k) if s not in errors]
        self.diagonal = [columns[j][s] for s, j in errors.items()]

        def rows(states: list[int], signals: list[int]) -> fmpz_mat:
            entries = [columns[x][s] for s in states for x in signals]
            return fmpz_mat(len(states), len(signals), entries)

        signals = [j for j in members if j < n]
        if len(signals) > len(self.tight):
            signals = [signals[index] for index in pivot_columns(rows(self.tight, signals))]
        if len(signals) != len(self.tight):
            raise ZeroDivisionError("the columns are no basis")
        self.square, self.rest = (self.matrix(rows(s, signals)) for s in (self.tight, self.loose))
        self.pivots = signals + list(errors.values())
        self.extras = [j for j in members if j not in self.pivots]
        # How the pivots must move, for each unit of an extra, to keep the block's equations.
        self.responses = {j: self.solve([-a for a in columns[j]]) for j in self.extras}

    def unit(self, extra: int) -> Any:
        """An amount of the extra whose responses are whole, which keeps the links' system small."""
        if self.matrix is arb_mat:
            return 1
        return fmpq_mat([self.responses[extra]]).numer_denom()[1]

    def solve(self, target: Vector) -> Vector:
        if _all_zero(target):
            return [self.number(0)] * len(target)
        head = _solve(self.square, [target[s] for s in self.tight])
        used = (self.rest * self.matrix(len(head), 1, head)).entries()
        return head + [(target[s] - u) / d for s, u, d in zip(self.loose, used, self.diagonal)]

    def adjust(self, values: Vector, extras: Vector) -> Vector:
        if _all_zero(extras):
            return values
        moves = self.matrix([values, *self.responses.values()])
        return list((self.matrix([[1, *extras]]) * moves).entries())

    def solve_transposed(self, costs: Vector) -> Vector:
        count = len(self.tight)
        loose = [self.number(cost) / d for cost, d in zip(costs[count:], self.diagonal)]
        paid = (self.matrix(1, len(loose), loose) * self.rest).entries()
        tight = _solve(self.square.transpose(), [cost - p for cost, p in zip(costs, paid)])
        by_state = dict(zip(self.tight + self.loose, tight + loose))
        return [by_state[s] for s in range(len(by_state))]


def pivot_columns(matrix: fmpz_mat) -> list[int]:
    """The first independent columns."""
    echelon, _, rank = matrix.rref()
    return [next(j for j in range(i, matrix.ncols()) if echelon[i, j]) for i in range(rank)]


def _solve(square: Any, right: Vector) -> Vector:
    if not right:
        return []
    if isinstance(square, arb_mat):
        return list(square.solve(arb_mat(len(right), 1, right), algorithm="lu").entries())
    # FLINT would multiply the matrix through by the right side's denominators, which may be huge.
    whole, denominator = fmpq_mat(len(right), 1, right).numer_denom()
    return list((square.solve(fmpq_mat(whole)) / denominator).entries())


def _all_zero(numbers: Vector) -> bool:
    """Balls that merely contain zero are neither equal nor unequal to it."""
    return all(number == 0 for number in numbers)


def _dot(left: Iterable[Any], right: Iterable[Any]) -> Any:
    return sum(a * b for a, b in zip(left, right) if a and b)


def as_matrix(rows: Sequence[Vector]) -> Matrix:
    """FLINT rationals over one denominator, which spares the checker from finding it."""
    numerators, denominator = fmpq_mat([list(row) for row in rows]).numer_denom()
    whole = [list(map(int, row)) for row in numerators.tolist()]
    return Matrix.from_integers(whole, [int(denominator)] * len(whole))
