"""Both risks for each problem of a family, a batch at a time, skipping what would repeat."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations, islice, pairwise, permutations
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.kernel.replay.families import (
    SWEEP_WORK,
    Classification,
    Family,
    Grid,
    Listed,
    Problem,
    zero_one,
)
from blackwell_exact.kernel.replay.functions import Column, weighted_columns
from blackwell_exact.kernel.rules.order import least_risk
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.operations import minimal
from blackwell_exact.order.witnesses import complexity

ENUMERATION_WORK = 10**12  # problems x signals x actions, before any are skipped
PRIOR_WORK = 10**10  # priors x signals x states
TABLE_ENTRIES = 20_000_000  # actions x signals x limbs
SIGNALS = 2**20  # so that a sum of limbs fits in 64 bits
_BATCH_ENTRIES = 2**18
_SYMMETRY_ENTRIES = 2_000_000
_PERMUTED_STATES = 7  # with more, only swaps of two states are tried

Entry = tuple[Problem, Fraction, Fraction]  # with P's risk and Q's
Symmetry = tuple[int, ...]


class Batch(NamedTuple):
    group: str
    signs: Any  # an array: the sign of P's risk minus Q's in each problem
    complexity: Any  # an array that orders the batch from its simplest problem
    entry: Callable[[int], Entry]


def batches(P: Experiment, Q: Experiment, family: Family) -> Iterator[Batch]:
    if not (P.is_rational() and Q.is_rational()):
        raise InputError("risks are tabulated for given numbers; over a parameter use dominates_on")
    P, Q = minimal(P), minimal(Q)
    if isinstance(family, Grid):
        limits.at_most(ENUMERATION_WORK, family.work(P, Q), "steps over the grid")
        return (batch for prior in family.priors for batch in _on_grid(P, Q, family, prior))
    if isinstance(family, Classification):
        return _classifications(P, Q, family)
    assert isinstance(family, Listed)
    return (_listed(P, Q, chunk) for chunk in _chunks(family.problems, 1000))


def _chunks(items: Iterable[Any], size: int) -> Iterator[list[Any]]:
    stream = iter(items)
    return iter(lambda: list(islice(stream, max(size, 1))), [])


def _entry(P: Matrix, Q: Matrix, problem: Problem) -> Entry:
    return problem, *(least_risk(each, problem.loss, problem.prior) for each in (P, Q))  # type: ignore[return-value]


def _listed(P: Matrix, Q: Matrix, problems: list[Problem]) -> Batch:
    entries = [_entry(P, Q, problem) for problem in problems]
    signs = np.array([(own > rival) - (own < rival) for _, own, rival in entries])
    order = sorted(range(len(problems)), key=lambda index: complexity(problems[index]))
    return Batch("listed", signs, np.argsort(order), entries.__getitem__)


def symmetries(P: Matrix, Q: Matrix, prior: Sequence[Fraction] | None = None) -> list[Symmetry]:
    """Relabellings of the states that change neither experiment but for its signals' order."""
    states, (own, rival, _) = range(len(P)), weighted_columns(P, Q, None)
    marks = [
        (sorted(p), sorted(q), prior and prior[s])
        for s, p, q in zip(states, zip(*own), zip(*rival))
    ]
    orders: Iterable[Symmetry] = islice(permutations(states), 1, None)
    if len(P) > _PERMUTED_STATES:
        swaps = [{a: b, b: a} for a, b in combinations(states, 2) if marks[a] == marks[b]]
        orders = (tuple([swap.get(s, s) for s in states]) for swap in swaps[:1000])
    return [
        order
        for order in orders
        if [marks[s] for s in order] == marks
        and all(
            sorted(each) == sorted(tuple([c[s] for s in order]) for c in each)
            for each in (own, rival)
        )
    ]


def _on_grid(P: Matrix, Q: Matrix, grid: Grid, prior: tuple[Fraction, ...]) -> Iterator[Batch]:
    from blackwell_exact.risk import compiled

    own, rival, common = weighted_columns(P, Q, prior)
    values, scale = common_denominator([loss - grid.losses[0] for loss in grid.losses])
    tables = _tables(own, rival, values, symmetries(P, Q, prior))

    def entry(found: compiled.Found, line: int) -> Entry:
        levels = tables.levels[found.actions[line]].T.tolist()
        problem = Problem(Matrix([[grid.losses[level] for level in row] for row in levels]), prior)
        first, second = (
            sum(limb << (compiled.LIMB_BITS * place) for place, limb in enumerate(risk))
            for risk in found.risks[line].tolist()
        )
        unit = Fraction(1, common * scale)
        return problem, grid.losses[0] + first * unit, grid.losses[0] + second * unit

    count, signals, limbs = tables.limbs.shape
    for size in range(2, min(grid.actions, count) + 1):
        chosen, best, depth = np.full(size, -1), np.zeros((size, signals), np.int64), 0
        lines = _BATCH_ENTRIES // (size + 2 * limbs + 2) + 1
        while depth >= 0:
            shapes = (lines, size), (lines, 2, limbs), lines, lines
            found = compiled.Found(*(np.empty(shape, np.int64) for shape in shapes))
            filled, depth = compiled.advance(tables, chosen, best, depth, found)
            if filled:
                yield Batch(
                    f"{size} actions",
                    found.signs[:filled],
                    found.complexity[:filled],
                    partial(entry, found),
                )


def _tables(
    own: list[Column], rival: list[Column], values: list[int], orders: list[Symmetry]
) -> Any:
    from blackwell_exact.risk.compiled import LIMB_BITS, Tables

    shape, columns = (len(values),) * len(own[0]), own + rival
    bits = (values[-1] * max(map(sum, columns))).bit_length()
    shifts = range(0, bits, LIMB_BITS)
    limits.at_most(SIGNALS, len(columns), "signals in an enumeration")
    entries = len(values) ** len(shape) * len(columns) * len(shifts)
    limits.at_most(TABLE_ENTRIES, entries, "entries in the table of each action's costs")
    levels = np.ascontiguousarray(np.indices(shape).reshape(len(shape), -1).T)
    kind = np.int64 if bits < 63 else object
    costs = np.array(values, kind)[levels] @ np.array(columns, kind).T
    ranks = np.ascontiguousarray(costs.argsort(axis=0).argsort(axis=0))
    limbs = np.stack([(costs >> shift & 2**LIMB_BITS - 1).astype(np.int64) for shift in shifts], 2)
    used = orders[: _SYMMETRY_ENTRIES // len(levels)]
    images = [np.ravel_multi_index(tuple(levels[:, order].T), shape) for order in used]
    even = len({b - a for a, b in pairwise(values)}) == 1
    return Tables(
        levels, ranks, limbs, np.array(images, np.int64).reshape(-1, len(levels)), len(own), even
    )


def _classifications(P: Matrix, Q: Matrix, family: Classification) -> Iterator[Batch]:
    work = max(family.work(P, Q), family.work(Q, P))
    limits.at_most(PRIOR_WORK if family.denominator else SWEEP_WORK, work, "steps over the priors")
    weights = family.weights(P)
    if family.denominator is None:
        weights = dict.fromkeys([(1,) * len(P), *weights, *family.weights(Q)])
    orders, (own, rival, common) = symmetries(P, Q), weighted_columns(P, Q, None)

    def entry(chunk: list[Column], line: int) -> Entry:
        prior = tuple([Fraction(weight, sum(chunk[line])) for weight in chunk[line]])
        return _entry(P, Q, Problem(zero_one(len(P)), prior))

    if orders:
        weights = (w for w in weights if all(w >= tuple([w[s] for s in order]) for order in orders))
    for chunk in _chunks(weights, _BATCH_ENTRIES // (len(P) * (len(own) + len(rival)))):
        totals = list(map(sum, chunk))
        kind = np.int64 if max(totals) * common < 2**63 else object
        priors = np.array(chunk, kind)[:, :, None]
        first, second = (
            (priors * np.array(each, kind).T).max(axis=1).sum(axis=1) for each in (own, rival)
        )
        denominators = np.array([total // gcd(*w) for total, w in zip(totals, chunk)], kind)
        yield Batch("classification", np.sign(second - first), denominators, partial(entry, chunk))
