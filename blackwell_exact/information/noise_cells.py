"""The less-noisy order for three or more states: a prior that favours Q, or cells that P wins.

Floats propose where they can. Exact elimination takes over where the two sides touch, where they
are too close for floats, and where the entries hold a parameter.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, count
from math import comb
from operator import mul
from typing import TYPE_CHECKING, Any, TypeVar

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, ratio, without_common_factor
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.kernel.replay.lines import Vector, unit
from blackwell_exact.kernel.rules.cells import (
    Cell,
    Cut,
    LessNoisyByCells,
    Match,
    NoisierAt,
    centre,
    is_semidefinite,
    pieces,
    relations,
    states_at_once,
)
from blackwell_exact.kernel.rules.less_noisy import LessNoisy, NoiseOrder
from blackwell_exact.lp.simplex import Echelon
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import proposing
from blackwell_exact.order.routes import settle_dominance

if TYPE_CHECKING:
    from blackwell_exact.information.noise_floats import Trial

Step = TypeVar("Step")

FACES = 20_000
_EXACT_UNKNOWNS = 80  # states and signals of P
_FLOAT_UNKNOWNS = 2_500  # signals of P x signals of Q
_FINEST = 64  # bits in a corner
_SYMBOLIC_CELLS = 64  # halving never ends near a parameter's threshold


class Settled(Exception):
    """Carries a verdict out of the search for a tree."""

    def __init__(self, fact: Any) -> None:
        self.fact = fact


def grown(root: Any, take: Callable[[Any], tuple[Step, Sequence[Any]]]) -> tuple[Step, ...]:
    """The steps of a tree in the order of `walk_tree`.

    It is grown breadth first, so that one endless branch cannot hide a "no" in another.
    """
    top: list[Any] = []
    waiting = deque([(root, top)])
    while waiting:
        branch, node = waiting.popleft()
        step, children = take(branch)
        node += [step, *([] for _ in children)]
        waiting += zip(children, node[1:])
    steps, nodes = [], [top]
    while nodes:
        step, *below = nodes.pop()
        steps.append(step)
        nodes += below
    return tuple(steps)


@proposing
def settle_by_cells(P: Experiment, Q: Experiment, budget: Budget) -> NoiseOrder:
    try:
        fact = _Search(P, Q, budget).proof()
        fact.established()
    except Settled as found:
        return found.fact  # type: ignore[no-any-return]
    except InputError as error:
        raise Undecided(f"the less-noisy order was not settled: {error}") from None
    return fact


class _Search:
    def __init__(self, P: Experiment, Q: Experiment, budget: Budget) -> None:
        self.P, self.Q, self.budget, self.cells = P, Q, budget, 0
        self.floats: Any = None
        if P.is_rational() and Q.is_rational():
            from blackwell_exact.information.noise_floats import FloatPair

            self.floats = FloatPair(P, Q)

    def proof(self) -> NoiseOrder:
        P, Q, k = self.P, self.Q, len(self.P)
        if self.floats:
            self._try_all(self.floats.defeats())
            if (order := settle_dominance(P, Q)).established():
                return LessNoisy(P, Q, order)
        for weights in relations(P.numerators):  # P cannot see these moves of the prior at all
            self._try((1,) * k, list(map(mul, weights, P.denominators)))
        whole, at_once = tuple(unit(s, k) for s in range(k)), states_at_once(P)
        if at_once < k:
            if isinstance(step := self._step(whole), Match):
                return LessNoisyByCells(P, Q, k, ((step,),))
            at_once = k if comb(k, at_once) > FACES else at_once
        if not self.floats and (order := settle_dominance(P, Q)).established():
            return LessNoisy(P, Q, order)
        trees = [grown(face, self._take) for face in combinations(whole, at_once)]
        return LessNoisyByCells(P, Q, at_once, tuple(trees))

    def _take(self, cell: Cell) -> tuple[Cut | Match, list[Cell]]:
        step = self._step(cell)
        return step, [] if isinstance(step, Match) else pieces(cell, step)

    def _step(self, cell: Cell) -> Cut | Match:
        (k, n), m = self.P.shape, self.Q.shape[1]
        self.cells += 1
        by_floats = self.floats and n * m <= _FLOAT_UNKNOWNS
        too_many = not self.floats and self.cells > _SYMBOLIC_CELLS
        if not self.budget.left() or too_many or not (by_floats or k + n <= _EXACT_UNKNOWNS):
            raise Undecided(f"the less-noisy order was not settled {self.budget.advice()}")
        if max(map(sum, cell)).bit_length() > _FINEST:
            raise Undecided("the less-noisy order was not settled: the two sides seem to touch")
        priors, edge = [centre(cell)], _longest_edge(cell)
        if by_floats:
            trial: Trial = self.floats.best_match(cell)
            if match := next((each for each in trial.matches if self._closes(each, cell)), None):
                return match
            self._try_all(self.floats.defeats(trial.prior))
            if not trial.is_close or k + n > _EXACT_UNKNOWNS:
                return trial.edge or edge
            priors, edge = [*priors, *trial.simple_priors], trial.edge or edge
        for prior in dict.fromkeys(priors):
            if self._closes(match := self._best_at(prior), cell):
                return match
        for corner in cell:
            self._best_at(corner)
        return edge

    def _closes(self, match: Match, cell: Cell) -> bool:
        return all(is_semidefinite(match.surplus(self.P, self.Q, corner)) for corner in cell)

    def _best_at(self, prior: Vector) -> Match:
        """The match with the least mean squares under this prior. If that fails there, Q wins.

        For each g, it solves P f = Q g and (prior P) f = v P, entry by entry, for f and v.
        """
        (k, n), m = self.P.shape, self.Q.shape[1]
        (laws, one), (targets, other) = (E.over_one_denominator() for E in (self.P, self.Q))
        columns, system = list(zip(*laws)), Echelon(n + k)
        for law, target in zip(laws, targets):
            system.add([p * other for p in law] + [0] * k + [q * one for q in target[1:]])
        for x, (column, chance) in enumerate(zip(columns, dot_each(columns, prior))):
            system.add([chance * e for e in unit(x, n)] + [-p for p in column] + [0] * (m - 1))
        rows = [[Fraction(0)] * (m - 1) for _ in range(n + k)]
        for pivot, row in zip(system.pivots, system.rows):
            rows[pivot] = [ratio(entry, row[pivot]) for entry in row[n + k :]]
        match = Match(Matrix([[1 - sum(row), *row] for row in rows[:n]]))
        form = match.surplus(self.P, self.Q, prior)[1:]  # a constant added to g changes nothing
        if g := _negative_direction(form):
            self._try(prior, [sum(map(mul, row, g)) for row in rows[n:]])
        return match

    def _try_all(self, proposals: Iterable[tuple[Vector, Vector]]) -> None:
        for prior, direction in proposals:
            self._try(prior, direction)

    def _try(self, prior: Vector, direction: Sequence[Any]) -> None:
        if self._defeat(prior, direction).favours_rival():
            inner = (self._defeat(each, direction) for each in _moved_inside(prior, self.floats))
            raise Settled(next(fact for fact in inner if fact.favours_rival()))

    def _defeat(self, prior: Vector, direction: Sequence[Any]) -> NoisierAt:
        moves = without_common_factor(common_denominator(direction)[0])
        weights = tuple(Fraction(weight, sum(prior)) for weight in prior)
        return NoisierAt(self.P, self.Q, weights, tuple(ratio(move, 1) for move in moves))


def _moved_inside(prior: Vector, is_rational: bool) -> Iterator[Vector]:
    """With a parameter, no one prior inside may serve all its values, so the zeros stay."""
    if all(prior) or not is_rational:
        yield prior
    for digits in count(1):
        yield tuple(weight * 10**digits + 1 for weight in prior)


def _longest_edge(cell: Cell) -> Cut:
    priors = [[weight / sum(corner) for weight in corner] for corner in cell]

    def length(edge: Cut) -> float:
        return sum((a - b) ** 2 for a, b in zip(priors[edge[0]], priors[edge[1]]))

    return max(combinations(range(len(cell)), 2), key=length, default=(0, 0))


def _negative_direction(upper: Sequence[Sequence[Any]]) -> list[Any] | None:
    """A vector at which a quadratic form, given from its diagonal on, is negative."""
    if not upper:
        return None
    (pivot, *edge), *rest = upper
    if pivot < 0:
        return [1] + [0] * len(edge)
    if pivot == 0 and (partners := [i for i, entry in enumerate(edge) if entry]):
        i = partners[0]
        return [ratio(-rest[i][0] - 1, 2 * edge[i]), *unit(i, len(edge))]
    shares = [ratio(entry, pivot) if pivot else 0 for entry in edge]
    rest = [[a - shares[i] * b for a, b in zip(row, edge[i:])] for i, row in enumerate(rest)]
    found = _negative_direction(rest)
    return found and [-sum(map(mul, shares, found)), *found]
