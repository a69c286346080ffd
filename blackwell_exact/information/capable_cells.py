"""The search behind `more_capable`: a prior under which Q tells more, or a tree that rules it out.

Most sets of states are ruled out whole, by one direction in which the difference is concave. The
rest are cut until quadratic bounds hold, and each centre is tried as a counterexample. Small pairs
need only moves between two states, which plain floats find sooner than numpy could be imported.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from heapq import nlargest
from itertools import combinations, permutations, product
from math import dist, log, sqrt
from operator import mul, sub, truediv

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.information.less_noisy import settle_less_noisy
from blackwell_exact.information.noise_cells import Settled, grown
from blackwell_exact.kernel.logarithms import BITS
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.kernel.rules.cells import Cell, Cut, centre
from blackwell_exact.kernel.rules.more_capable import (
    Bend,
    Branch,
    CapabilityOrder,
    CapableByCells,
    CapableByOrder,
    Face,
    LessCapableAt,
    LessCapableNear,
    States,
    Step,
    faces_of,
    giveaway,
)
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import proposing
from blackwell_exact.order.routes import settle_dominance

_FIRST_BITS, _MOST_BITS = 48, 400
_RAREST = 256  # a prior that needs a chance below 10**-256 says less than the two states do
_FEW_STATES, _FEW_BRANCHES = 8, 200  # beyond either, dearer searches get a turn
_REWEIGHTINGS = 4
_TINY = 1e-100
_SPLITS = ((1, 1), (3, 1), (9, 1), (99, 1), (9999, 1))


class _TooFine(Exception):
    """A cell is too small for the logarithms' bits."""


@proposing
def settle_more_capable(P: Experiment, Q: Experiment, budget: Budget) -> CapabilityOrder:
    try:
        if P.is_rational() and Q.is_rational():
            return _Search(P, Q, budget).proof()
        if found := _rarely_given_away(P, Q) or _by_stronger_order(P, Q, budget):
            return found
        for prior in _plain_priors(len(P)):
            if (defeat := LessCapableAt(P, Q, prior, None)).favours_rival():
                return defeat
        raise Undecided("the more-capable order was not settled: this pair needs rational entries")
    except Settled as found_early:
        return found_early.fact  # type: ignore[no-any-return]
    except InputError as error:
        raise Undecided(f"the more-capable order was not settled: {error}") from None


def _plain_priors(states: int) -> Iterator[tuple[Fraction, ...]]:
    yield (Fraction(1, states),) * states
    for (usual, rare), (more, less) in product(permutations(range(states), 2), _SPLITS):
        given = {usual: more, rare: less}
        yield tuple([Fraction(given.get(s, 0), more + less) for s in range(states)])


def _rarely_given_away(P: Matrix, Q: Matrix) -> LessCapableNear | None:
    if all(map(all, Q.numerators)):
        return None
    pairs = permutations(range(len(P)), 2)
    found = (pair for pair in pairs if giveaway(P, *pair) < giveaway(Q, *pair))
    return next((LessCapableNear(P, Q, *pair) for pair in found), None)


def _by_stronger_order(P: Experiment, Q: Experiment, budget: Budget) -> CapableByOrder | None:
    if (order := settle_dominance(P, Q)).established():
        return CapableByOrder(P, Q, order)
    with suppress(Undecided):
        if (noise := settle_less_noisy(P, Q, Budget(budget.left() / 4))).established():
            return CapableByOrder(P, Q, noise)
    return None


class _Search:
    """Its methods raise `Settled` as soon as they find a verdict outside the tree."""

    def __init__(self, P: Experiment, Q: Experiment, budget: Budget) -> None:
        self.P, self.Q, self.budget, self.branches = P, Q, budget, 0
        self.states, self.trusts_floats = tuple(range(len(P))), True
        self._use(_FIRST_BITS + max(P.denominators + Q.denominators).bit_length() // 32 * 64)

    def _use(self, bits: int) -> None:
        self.bits = min(bits, BITS)
        self.face_on = faces_of(self.P, self.Q, self.bits)

    def proof(self) -> CapabilityOrder:
        if len(self.states) > _FEW_STATES:
            self._try_dearer_searches()
        for states, weights in _plain_defeats(self.P, self.Q):
            self._try(states, weights)
        if near := _rarely_given_away(self.P, self.Q):
            digits = 1
            while digits <= _RAREST:
                self._use(self.bits + 4 * digits)
                self._try((near.usual, near.rare), [10**digits - 1, 1])
                digits *= 2
            return near
        finest = self.bits + _MOST_BITS
        while self.bits < min(finest, BITS):
            try:
                steps = grown(Branch.whole(self.states), self._take)
                (fact := CapableByCells(self.P, self.Q, self.bits, steps)).established()
                return fact
            except _TooFine:
                self._use(3 * self.bits)
            except InvalidCertificate:
                if not self.trusts_floats:
                    raise
                self.trusts_floats = False
        raise Undecided("the more-capable order was not settled: the two sides seem to touch")

    def _try_dearer_searches(self) -> None:
        from blackwell_exact.information.capable_floats import losing_priors

        for prior in losing_priors(self.P, self.Q):
            self._try(tuple(s for s in self.states if prior[s]), list(filter(None, prior)))
        if fact := _by_stronger_order(self.P, self.Q, self.budget):
            raise Settled(fact)

    def _take(self, branch: Branch) -> tuple[Step, list[Branch]]:
        step = self._step(branch)
        if isinstance(step, int | tuple):
            return step, branch.split(step)
        return step, branch.falling() if step == "symmetric" else []

    def _step(self, branch: Branch) -> Step:
        states, held, cell = branch
        self.branches += 1
        if self.branches == _FEW_BRANCHES and len(self.states) <= _FEW_STATES:
            self._try_dearer_searches()
        if not self.budget.left():
            raise Undecided(f"the more-capable order was not settled {self.budget.advice()}")
        if len(held) < min(2, len(states)):
            is_alike = not held and self.face_on(states).is_symmetric()
            return "symmetric" if is_alike else _next_state(branch)
        face, places = self.face_on(states), branch.places()
        sure = tuple([place for place, corner in enumerate(cell) if sum(corner) == 1])
        if len(held) > len(face.rival):
            return "dependent"
        if len(sure) < 2 and face.is_above_zero(cell):
            return "tangent"
        for bend in _bends(face, cell, places, len(sure) == len(cell)):
            if self.trusts_floats or face.bends(cell, places, bend):
                return bend
        if len(sure) == len(cell) and face.is_dependent(places):
            return "dependent"
        if len(held) < len(states):
            return _next_state(branch)
        if 2 * max(map(sum, cell)).bit_length() > self.bits - 12:
            raise _TooFine
        self._try(states, centre(cell))
        if len(sure) == len(cell) and face.is_symmetric():
            return "symmetric"
        return sure if len(sure) > 1 else _longest_edge(face, cell)

    def _try(self, states: States, weights: Sequence[int]) -> None:
        if self.face_on(states).is_negative_at(weights):
            given, total = dict(zip(states, weights)), sum(weights)
            prior = tuple([Fraction(given.get(s, 0), total) for s in self.states])
            raise Settled(LessCapableAt(self.P, self.Q, prior, self.bits))


def _next_state(branch: Branch) -> int:
    return next(s for s in branch.states if s not in branch.held)


def _plain_defeats(P: Matrix, Q: Matrix) -> Iterator[tuple[States, Sequence[int]]]:
    """Priors that seem to favour Q: the uniform one, or one on two states that Q parts well."""
    n, given = P.shape[1], zip(P.numerators, P.denominators, Q.numerators, Q.denominators)
    laws = [[a / d + _TINY for a in p] + [b / e + _TINY for b in q] for p, d, q, e in given]
    signed, logs = [[*x[:n], *[-q for q in x[n:]]] for x in laws], [[*map(log, x)] for x in laws]
    linear = [sum(map(mul, *each)) for each in zip(signed, logs)]

    def lead(states: States, weights: Sequence[int]) -> float:
        chances = dot_each(list(zip(*[laws[s] for s in states])), weights)
        terms = [z * log(z) for z in chances]
        return sum(map(mul, weights, [linear[s] for s in states])) - sum(terms[:n]) + sum(terms[n:])

    def closeness(pair: tuple[int, ...]) -> float:
        usual, rare = pair
        terms = list(map(mul, laws[rare], map(sub, logs[rare], logs[usual])))
        return sum(terms[n:]) / (abs(sum(terms[:n])) + _TINY)

    everyone = tuple(range(len(P)))
    if lead(everyone, [1] * len(P)) < 0:
        yield everyone, [1] * len(P)
    for pair in nlargest(len(P), permutations(everyone, 2), closeness):
        yield from ((pair, weights) for weights in _SPLITS if lead(pair, weights) < 0)


def _longest_edge(face: Face, cell: Cell) -> Cut:
    """In the Hellinger distance between the signals' laws."""
    if len(cell) == 2:
        return 0, 1
    laws = [dot_each(face.columns, corner) for corner in cell]
    unit = max(map(max, face.columns))
    roots = [[sqrt(z / (unit * sum(corner))) for z in law] for law, corner in zip(laws, cell)]
    return max(combinations(range(len(cell)), 2), key=lambda e: dist(roots[e[0]], roots[e[1]]))


def _bends(face: Face, cell: Cell, places: Sequence[int], is_whole: bool) -> Iterator[Bend]:
    if is_whole or len(places) == 2:
        unit = max(map(max, face.columns))
        if is_whole:
            chances = [[abs(entry) / unit for entry in row] for row in face.rows]
        else:
            chances = [[z / (unit * sum(c)) for z in dot_each(face.columns, c)] for c in cell]
        for other, place in enumerate(places[:-1]):
            moved = [(column[place] - column[places[-1]]) / unit for column in face.columns]
            if statistic := _statistic(moved, chances, len(face.own)):
                move = tuple([(i == other) - (i == len(places) - 1) for i in range(len(places))])
                yield Bend(statistic, (move,) * len(cell))
    if len(cell) > 2:
        from blackwell_exact.information.capable_floats import likely_bend

        if bend := likely_bend(face, cell, places):
            yield bend


def _statistic(moved: list[float], corners: list[list[float]], own: int) -> tuple[int, ...] | None:
    """An f for one move, given what that does to each column, and the columns at each corner.

    The best f for a mixture of the corners is a quotient. The corners that it fails weigh more.
    """
    squares = [move * move for move in moved[own:]]
    rivals = [sum([s / (q + _TINY) for s, q in zip(squares, each[own:])]) for each in corners]
    columns, weights = list(zip(*corners))[:own], rivals
    for _ in range(_REWEIGHTINGS):
        f = [move / (sum(map(mul, weights, x)) + _TINY) for move, x in zip(moved, columns)]
        if not (mean := sum(map(mul, f, moved))):
            return None
        squares = [(value / mean) ** 2 for value in f]
        ratios = [rival * sum(map(mul, squares, each)) for rival, each in zip(rivals, corners)]
        if (margin := 1 - max(ratios)) > 1e-6:
            scale = 1e4 / margin / max(map(abs, f))
            return tuple([round(value * scale) for value in f])
        if sum(map(truediv, weights, rivals)) * mean < 1:  # then no f serves this mixture
            return None
        weights = [weight * min(ratio, 10) ** 2 + _TINY for weight, ratio in zip(weights, ratios)]
    return None
