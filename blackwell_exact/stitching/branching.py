"""Linear conditions, and branch and bound on their conflicts. It builds the checker's tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count
from operator import mul

from blackwell_exact.kernel.meter import STEPS
from blackwell_exact.kernel.numbers import common_denominator, without_common_factor
from blackwell_exact.kernel.rules.networks import Condition, Term, Vector
from blackwell_exact.kernel.rules.stitching import (
    Conflict,
    LowerBound,
    Node,
    Terms,
    branches,
    leaf_gain,
)
from blackwell_exact.lp.simplex import Constraint, Echelon, minimise

# A solution is a Vector: the variables times a positive number, and that number last.
_STRETCH = 1_000_000  # the price of a margin below 1, in units of the size of the weights
_PLAIN_DENOMINATOR = 100

_MOST_COLUMNS = 64


def holds(conditions: Sequence[Condition], solution: Vector) -> bool:
    # On whole numbers, > 0 is >= 1.
    return all(sum(map(mul, form, solution)) >= strict for form, strict in conditions)


def won(terms: Sequence[Term], solution: Vector) -> list[Term]:
    return [term for term in terms if holds(term.conditions, solution)]


def gain(terms: Sequence[Term], solution: Vector) -> int:
    return sum([term.gain for term in won(terms, solution)])


def as_solution(values: Sequence[Fraction | int]) -> Vector:
    numerators, denominator = common_denominator(values)
    return (*numerators, denominator)


def solve_or_refute(
    conditions: Sequence[Condition], prices: Sequence[int]
) -> tuple[Vector | None, dict[int, Fraction]]:
    """A solution; or else weights, cheap at these prices, that make the conditions contradict.

    By Motzkin's theorem exactly one exists. The last variable weights the condition 1 > 0.
    """
    *columns, constants = zip(*[form for form, _ in conditions])
    equal = [((*column, 0), 0) for column in columns]
    equal += [((*constants, 1), 0), ((*[int(strict) for _, strict in conditions], 1), 1)]
    answer = minimise([*prices, 0], equal)
    if answer.status == "infeasible":
        return tuple(common_denominator([-dual for dual in answer.duals[:-1]])[0]), {}
    used = [index for index, weight in enumerate(answer.point[:-1]) if weight]
    weights = without_common_factor(common_denominator([answer.point[i] for i in used])[0])
    return None, dict(zip(used, map(Fraction, weights)))


def plainest(conditions: Sequence[Condition], prices: Sequence[int], margin: int = 1) -> Vector:
    """A solution with small, short numbers, for conditions that have a solution."""
    smallest = _smallest(conditions, prices, margin)
    assert smallest is not None, "the conditions have no solution"
    if (solution := as_solution(smallest))[-1] <= _PLAIN_DENOMINATOR:
        return solution
    # Rounding needs room on the weak conditions too.
    roomy = _smallest([(form, True) for form, _ in conditions], prices, margin)
    return rounded(conditions, roomy or smallest)


def _smallest(
    conditions: Sequence[Condition], prices: Sequence[int], margin: int
) -> list[Fraction] | None:
    """The solution of least priced size that clears the strict conditions by the margin.

    The program is solved through its dual, whose rows are as few as the variables.
    """
    columns = list(zip(*[form for form, _ in conditions]))
    used = [j for j, column in enumerate(columns[:-1]) if any(column)]
    rows: list[Constraint] = [(columns[j], prices[j]) for j in used]
    rows += [([-entry for entry in column], price) for column, price in rows]
    costs = [form[-1] - margin * strict for form, strict in conditions]
    answer = minimise(costs, at_most=[*rows, (columns[-1], _STRETCH)])
    if answer.status != "optimal":
        return None
    values, duals = [Fraction(0)] * len(prices), answer.duals
    for j, up, down in zip(used, duals, duals[len(used) :]):
        values[j] = down - up
    return [value / (1 - duals[-1]) for value in values] if duals[-1] else values


def rounded(conditions: Sequence[Condition], values: Sequence[Fraction]) -> Vector:
    """The solution with as few decimal places as still meet the conditions."""
    solution = as_solution(values)
    if solution[-1] > _PLAIN_DENOMINATOR:
        for places in range(min(20, solution[-1].bit_length() * 3 // 10)):
            nearby = (*[round(value * 10**places) for value in values], 10**places)
            if holds(conditions, nearby):
                return nearby
    return solution


def independent_columns(terms: Sequence[Term], most: int) -> list[int] | None:
    """Parameters that can do all that the others can, unless that takes more than `most`."""
    forms = {form[:-1]: None for term in terms for form, _ in term.conditions}
    echelon = Echelon(len(next(iter(forms))))
    for form in forms:
        if len(echelon.pivots) <= min(most, echelon.width - 1):
            echelon.add(form)
    return sorted(echelon.pivots) if len(echelon.pivots) <= most else None


def _effort(conditions: int, columns: int) -> int:
    """Roughly the steps of one exact linear program, whose numbers grow with its rows."""
    rows = columns + 2
    return conditions * rows * rows * (rows + 8) // 24


def affordable_columns(terms: Sequence[Term], steps: int) -> int:
    """The most parameters for which the steps cover a program on all the terms."""
    conditions = sum([len(term.conditions) for term in terms])
    return sum(_effort(conditions, columns) <= steps for columns in range(1, _MOST_COLUMNS + 1))


@dataclass
class _Node:
    lost: Terms
    kept: Terms
    bound: int  # on the gain, if the node is a leaf with this packing
    packing: list[Terms] = field(default_factory=list)
    split: Terms | None = None
    children: list["_Node"] = field(default_factory=list)

    def proved(self) -> int | None:
        """The least bound that this subtree can prove. None if no parameters are left in it."""
        if self.split is None:
            return self.bound
        bounds = [bound for child in self.children if (bound := child.proved()) is not None]
        return min(self.bound, max(bounds)) if bounds else None


class Branching:
    """Looks for a gain above `best`, using only the parameters in `columns`."""

    def __init__(self, terms: Sequence[Term], columns: Sequence[int], best: int) -> None:
        self.terms, self.columns, self.best = terms, columns, best
        self.solution: Vector | None = None  # where a gain above the first `best` lies
        self.steps = 0
        self._conditions = [
            [((*[form[j] for j in columns], form[-1]), strict) for form, strict in term.conditions]
            for term in terms
        ]
        self._conflicts: dict[Terms, tuple[list[int], Conflict]] = {}
        self._root = _Node(0, 0, leaf_gain(terms, 0, 0, []))

    def run(self, steps: int) -> tuple[int, LowerBound]:
        """A gain that no parameters exceed, which is `best` unless the steps ran out; and why."""
        order = count(0, -1)
        queue = [(-self._root.bound, next(order), self._root)]
        while queue and -queue[0][0] > self.best and self.steps <= steps:
            node = heappop(queue)[2]
            self._pack(node, steps)
            room = -next(order) * len(self.terms) < STEPS // 2
            if node.bound > self.best and node.packing and room:
                self._branch(node)
                for child in node.children:
                    heappush(queue, (-min(child.bound, node.bound), next(order), child))
        proved = self._root.proved()
        most = self.best if proved is None else max(proved, self.best)
        return most, self._proof(most)

    def _pack(self, node: _Node, steps: int) -> None:
        """Gather conflicts among the points' best terms that share no doubtful term."""
        tops = {
            t.point: i for i, t in reversed(list(enumerate(self.terms))) if not node.lost >> i & 1
        }
        free, doubtful = sum(1 << index for index in tops.values()), ~node.kept
        known = [members for members in self._conflicts if members & free == members]
        self.steps += len(self._conflicts) // 16 + len(known) + 2 * len(self.terms)
        packing = []
        for members in sorted(known, key=lambda members: (members & doubtful).bit_count()):
            if members & free == members:
                packing.append(members)
                free &= ~(members & doubtful)
        while not self._settled(node, packing):
            if not (members := self._new_conflict(free, node.kept, steps)):
                return
            packing.append(members)
            free &= ~(members & doubtful)

    def _settled(self, node: _Node, packing: list[Terms]) -> bool:
        """Give the node this packing, and say whether it needs nothing more."""
        for members in packing:
            if members & node.kept == members:
                node.split, node.packing = members, []
                return True
        node.packing = list(packing)
        lists = [self._conflicts[members][0] for members in packing]
        node.bound = leaf_gain(self.terms, node.lost, node.kept, lists)
        self.steps += len(self.terms)
        return node.bound <= self.best

    def _new_conflict(self, among: Terms, kept: Terms, steps: int) -> Terms:
        """A conflict among these terms. If there is none, their solution may be the best yet."""
        indices = [index for index in range(len(self.terms)) if among >> index & 1]
        cited = [(i, c) for i in indices for c in range(len(self._conditions[i]))]
        effort = _effort(len(cited), len(self.columns))
        if not cited or self.steps + effort > steps:
            self.steps += effort
            return 0
        self.steps += effort + 40
        prices = [int(not kept >> index & 1) for index, _ in cited]
        solution, weights = solve_or_refute([self._conditions[i][c] for i, c in cited], prices)
        if solution is not None:
            self._offer(solution)
            return 0
        members = sorted({cited[place][0] for place in weights})
        conflict = tuple([self._citation(*cited[place], w) for place, w in weights.items()])
        bits = sum(1 << index for index in members)
        self._conflicts[bits] = members, conflict
        return bits

    def _citation(
        self, index: int, condition: int, weight: Fraction
    ) -> tuple[int, int, int, Fraction]:
        return self.terms[index].point, self.terms[index].case, condition, weight

    def _offer(self, reduced: Vector) -> None:
        values = dict(zip(self.columns, reduced))
        size = len(self.terms[0].conditions[0][0]) - 1
        solution = (*[values.get(column, 0) for column in range(size)], reduced[-1])
        if (earned := gain(self.terms, solution)) > self.best:
            self.best, self.solution = earned, solution

    def _branch(self, node: _Node) -> None:
        node.split = min(node.packing, key=lambda members: (members & ~node.kept).bit_count())
        others = [members for members in node.packing if members != node.split]
        for lost, kept in branches(self._conflicts[node.split][0], node.lost, node.kept):
            child = _Node(lost, kept, node.bound)
            self._settled(child, others)
            node.children.append(child)

    def _proof(self, most: int) -> LowerBound:
        numbers: dict[Terms, int] = {}

        def number(members: Terms) -> int:
            return numbers.setdefault(members, len(numbers))

        def nodes() -> Iterator[Node]:
            waiting = [self._root]
            while waiting:
                node = waiting.pop()
                if node.split is None or (node.packing and node.bound <= most):
                    yield tuple(map(number, node.packing))
                else:
                    yield number(node.split)
                    waiting += node.children

        tree = tuple(nodes())
        conflicts = tuple([self._conflicts[members][1] for members in numbers])
        return LowerBound("tree", conflicts=conflicts, tree=tree)
