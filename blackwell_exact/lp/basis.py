"""Exact solves with a basis, through FLINT.

A basis has too many columns for one dense solve. So links with one basic member are settled
outright, each block is eliminated by itself, and only the remaining links meet in one system.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from heapq import heappop, heappush
from itertools import chain
from typing import Any

from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat, nmod_mat

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.model.numbers import exact

Vector = list[Any]  # of fmpq or int
Sparse = dict[int, Any]
_PRIME = 2**61 - 2373


class ExactProgram:
    """Minimise costs . x over x >= 0, subject to equations in blocks that a few links tie together.

    Each of the m blocks has k equations, and an unknown for each of the `columns`. Its unknown j
    also stands in link j, if there is one. The `border` lists the terms of the unknowns that stand
    in links alone. A general program has no blocks.

    Unknowns and equations are numbered block by block, and then along the border and the links.
    The last k columns and the end of the border are fillers, with one term each. One serves where a
    basis has nothing else for its equation.
    """

    number: Any = fmpq
    matrix: Any = fmpq_mat

    def __init__(
        self, m: int, columns: list[Sequence[int]], border: list[Sparse], b: Vector, costs: Vector
    ) -> None:
        self.columns, self.border, self.targets, self.costs = columns, border, b, costs
        self.transposed: Any = fmpz_mat([list(column) for column in columns])
        self.m, self.k, self.width = m, self.transposed.ncols(), len(columns)
        self.links, self.in_blocks = len(b) - m * self.k, m * self.width
        self.first_filler = len(costs) - self.links
        own = [(y + 1) * self.width - self.k + s for y in range(m) for s in range(self.k)]
        self.fillers = [*own, *range(self.first_filler, len(costs))]  # by equation
        self._blocks: dict[tuple[int, ...], _Block] = {}

    def in_balls(self) -> "ExactProgram":
        """The same program in ball arithmetic, at FLINT's working precision."""
        rounded = copy(self)
        rounded.number, rounded.matrix, rounded._blocks = arb, arb_mat, {}
        rounded.transposed, rounded.targets = arb_mat(self.transposed), list(map(arb, self.targets))
        return rounded

    def link_terms(self, unknown: int) -> Sparse:
        if unknown >= self.in_blocks:
            return self.border[unknown - self.in_blocks]
        return {unknown % self.width: 1} if unknown % self.width < self.links else {}

    def renumbered(self, basis: list[int]) -> list[int]:
        """HiGHS's basis, with each of its slacks as a filler."""
        return [u if u < self.first_filler else self.fillers[u - self.first_filler] for u in basis]

    def cost(self, values: Sparse) -> Fraction:
        return exact(dot(values, self.costs))

    def made(self, amounts: list[int]) -> Vector:
        """The left sides of the equations."""
        inner = amounts[: self.in_blocks]
        links = [sum(inner[j :: self.width]) if inner else 0 for j in range(self.links)]
        for amount, terms in zip(amounts[self.in_blocks :], self.border):
            for link, coefficient in terms.items() if amount else ():
                links[link] += amount * coefficient
        return [*(fmpz_mat(self.m, self.width, inner) * self.transposed).entries(), *links]

    def paid(self, prices: Vector) -> Vector:
        """Each unknown's column, valued at the equations' prices."""
        own, links = prices[: self.m * self.k], prices[self.m * self.k :]
        shared = (links + [0] * self.width)[: self.width] * self.m
        inner = self.matrix(self.m, self.k, own) * self.transposed.transpose()
        inner += self.matrix(self.m, self.width, shared)
        return [*inner.entries(), *(dot(terms, links) for terms in self.border)]

    def block(self, members: tuple[int, ...]) -> "_Block":
        if members not in self._blocks:
            if len(self._blocks) > 4 * self.m:
                self._blocks.clear()
            self._blocks[members] = _Block(self, members)
        return self._blocks[members]


class Basis:
    """Raises ZeroDivisionError, here or at the first solve, if the columns are no basis."""

    def __init__(self, program: ExactProgram, unknowns: Iterable[int]) -> None:
        self.program, self.unknowns, width = program, sorted(unknowns), program.width
        members = Counter(chain.from_iterable(map(program.link_terms, self.unknowns)))
        self.alone: list[tuple[int, int]] = []
        shares: list[list[int]] = [[] for _ in range(program.m)]
        effects: dict[int, Sparse] = {}  # on the links, once the unknown's block has adjusted
        for unknown in self.unknowns:
            if unknown >= program.in_blocks:
                effects[unknown] = program.link_terms(unknown)
            elif members[unknown % width] == 1:
                self.alone.append(divmod(unknown, width))
            else:
                shares[unknown // width].append(unknown % width)
        self.blocks = [program.block(tuple(each)) for each in shares]
        for y, block in enumerate(self.blocks):
            effects |= {y * width + j: effect for j, effect in block.effects.items()}
        if len(effects) + len(self.alone) != program.links:
            raise ZeroDivisionError("the columns are no basis")
        self.coupling = Square(effects, program.matrix)

    def values(self, targets: Vector) -> Sparse:
        """The basic unknowns that meet the targets."""
        program, k, width = self.program, self.program.k, self.program.width
        wanted = [targets[y * k : (y + 1) * k] for y in range(program.m)]
        unmet = targets[program.m * k :]
        found = {y * width + j: program.number(unmet[j]) for y, j in self.alone}
        for y, j in self.alone:
            if not _all_zero([unmet[j]]):
                wanted[y] = [t - a * unmet[j] for t, a in zip(wanted[y], program.columns[j])]
        own = [block.solve(target) for block, target in zip(self.blocks, wanted)]
        for block, values in zip(self.blocks, own):
            for j, value in zip(block.pivots, values):
                if j < len(unmet):
                    unmet[j] -= value
        found |= self.coupling.solve(unmet)
        for y, (block, values) in enumerate(zip(self.blocks, own)):
            adjusted = block.adjust(values, [found[y * width + j] for j in block.effects])
            found |= zip([y * width + j for j in block.pivots], adjusted)
        return found

    def prices(self, costs: Any) -> Vector:
        """The multipliers of the equations that give each basic unknown u its costs[u]."""
        program, width = self.program, self.program.width
        own = [[costs[y * width + j] for j in each.pivots] for y, each in enumerate(self.blocks)]
        net = {unknown: costs[unknown] for unknown in self.coupling.names}
        for y, block in enumerate(self.blocks):
            for j, response in block.responses.items() if not _all_zero(own[y]) else ():
                net[y * width + j] += dot(dict(enumerate(response)), own[y])
        links = defaultdict(int, self.coupling.solve(net, transposed=True))
        own = [
            block.solve_transposed([cost - links[j] for j, cost in zip(block.pivots, each)])
            for block, each in zip(self.blocks, own)
        ]
        for y, j in self.alone:
            links[j] = costs[y * width + j] - dot(dict(enumerate(program.columns[j])), own[y])
        return [*chain(*own), *map(links.__getitem__, range(program.links))]


class _Block:
    """k independent `pivots` among a block's basic columns, and the extras beyond them.

    The last 2k columns are multiples of unit vectors. One of those takes care of its own equation,
    so only the other, `tight`, equations need solving.
    """

    def __init__(self, program: ExactProgram, members: tuple[int, ...]) -> None:
        columns, n, k = program.columns, program.width - 2 * program.k, program.k
        self.number, self.matrix = program.number, program.matrix
        units = {(j - n) % k: j for j in members if j >= n}
        self.loose, self.tight = list(units), [s for s in range(k) if s not in units]
        self.diagonal = [columns[j][s] for s, j in units.items()]

        def rows(equations: list[int], others: list[int]) -> fmpz_mat:
            entries = [columns[j][s] for s in equations for j in others]
            return fmpz_mat(len(equations), len(others), entries)

        others = [j for j in members if j < n]
        if len(others) > len(self.tight):
            others = [
                others[i]
                for i in independent_rows([[columns[j][s] for s in self.tight] for j in others])
            ]
        if len(others) != len(self.tight):
            raise ZeroDivisionError("the columns are no basis")
        self.square, self.rest = (self.matrix(rows(s, others)) for s in (self.tight, self.loose))
        self.pivots = others + list(units.values())
        # How the pivots must move, for each unit of an extra, to keep the block's equations.
        extras = [j for j in members if j not in self.pivots]
        self.responses = {j: self.solve([-a for a in columns[j]]) for j in extras}
        self.effects = {
            j: _nonzero({i: a for i, a in zip([j, *self.pivots], [1, *moves]) if i < program.links})
            for j, moves in self.responses.items()
        }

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
        if _all_zero(costs):
            return costs
        count = len(self.tight)
        loose = [self.number(cost) / d for cost, d in zip(costs[count:], self.diagonal)]
        paid = (self.matrix(1, len(loose), loose) * self.rest).entries()
        tight = _solve(self.square.transpose(), [cost - p for cost, p in zip(costs, paid)])
        by_equation = dict(zip(self.tight + self.loose, tight + loose))
        return [by_equation[s] for s in range(len(by_equation))]


class Square:
    """A sparse square system. Its thin columns are eliminated, and FLINT solves the dense rest.

    With no type of `matrix` for that, all are eliminated, and the entries may be `Symbolic`.
    """

    def __init__(self, given: dict[int, Sparse], matrix: Any = None) -> None:
        self.names, self.fill = list(given), 1 if matrix else len(given) ** 2
        self.number: Any = {arb_mat: arb, fmpq_mat: fmpq}.get(matrix, exact)
        columns = {j: _nonzero(column) for j, column in given.items()}
        rows: dict[int, Sparse] = defaultdict(dict)
        for j, column in columns.items():
            for i, entry in column.items():
                rows[i][j] = entry
        self.steps = list(self._eliminated(rows, columns))
        if len(rows) != len(columns) or (rows and not matrix):
            raise ZeroDivisionError("the columns are no basis")
        self.core, self.lines = (
            (matrix or fmpq_mat)(len(rows), len(rows)),
            {i: at for at, i in enumerate(rows)},
        )
        self.units = Sparse(dict.fromkeys(columns, 1))
        for at, (j, column) in enumerate(columns.items()):
            if matrix is fmpq_mat:  # whole columns keep FLINT from finding one huge denominator
                self.units[j] = fmpq_mat([list(column.values())]).numer_denom()[1]
            for i, entry in column.items():
                self.core[self.lines[i], at] = entry * self.units[j]

    def _eliminated(self, rows: dict[int, Sparse], columns: dict[int, Sparse]) -> Iterator[Any]:
        """Yield each pivot, with its row and column, that adds under `fill` entries to a column."""
        waiting = sorted([(len(column), j) for j, column in columns.items()])
        while waiting:
            count, j = heappop(waiting)
            if j not in columns or count != len(columns[j]):
                continue
            sure = [(len(rows[i]), i) for i, entry in columns[j].items() if entry != 0]
            if not sure or (count - 1) * (min(sure)[0] - 1) > len(columns) * self.fill:
                continue
            i = min(sure)[1]
            row, column = rows.pop(i), columns.pop(j)
            pivot = self.number(row.pop(j))
            del column[i]
            for other, entry in column.items():
                del rows[other][j]
                for to, factor in row.items():
                    value = rows[other].get(to, 0) - entry * factor / pivot
                    rows[other][to] = columns[to][other] = value
                    if value == 0:
                        del rows[other][to], columns[to][other]
            for to in row:
                del columns[to][i]
                heappush(waiting, (len(columns[to]), to))
            yield i, j, pivot, row, column

    def solve(self, right: Any, transposed: bool = False) -> Sparse:
        """The unknowns by column from a right side by row, or the other way round."""
        steps = [(j, i, p, c, r) for i, j, p, r, c in self.steps] if transposed else self.steps
        right = right.copy()
        for i, _, pivot, _, column in steps:
            amount = right[i] / pivot
            for other, entry in column.items() if not _all_zero([amount]) else ():
                right[other] -= entry * amount
        if transposed:
            rest = [right[j] * unit for j, unit in self.units.items()]
            found = dict(zip(self.lines, _solve(self.core.transpose(), rest)))
        else:
            amounts = _solve(self.core, [right[i] for i in self.lines])
            found = {j: amount * unit for (j, unit), amount in zip(self.units.items(), amounts)}
        for i, j, pivot, row, _ in reversed(steps):
            found[j] = (right[i] - dot(row, found)) / pivot
        return found


def independent_rows(rows: Sequence[Sequence[int]]) -> list[int]:
    """The first rows that are independent modulo a large prime, and so in whole numbers too."""
    echelon, rank = nmod_mat(fmpz_mat(list(map(list, rows))), _PRIME).transpose().rref()
    return [next(j for j in range(i, len(rows)) if echelon[i, j]) for i in range(rank)]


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
    return numbers.count(0) == len(numbers)


def _nonzero(terms: Sparse) -> Sparse:
    return {i: a for i, a in terms.items() if not a == 0}  # noqa: SIM201


def dot(terms: Mapping[int, Any], values: Any) -> Any:
    return sum([coefficient * values[j] for j, coefficient in terms.items()])


def as_matrix(rows: Sequence[Vector]) -> Matrix:
    """FLINT rationals over one denominator, which spares the checker from finding it."""
    numerators, denominator = fmpq_mat([list(row) for row in rows]).numer_denom()
    whole = [list(map(int, row)) for row in numerators.tolist()]
    return Matrix.from_integers(whole, [int(denominator)] * len(whole))
