"""Inequalities among entropies, from Shannon's: that information is never negative.

Yeung's linear program has a column for each elemental inequality, 11,530 of them for ten variables.
Most proofs stay among a few sets of variables, so smaller programs go first, and their proofs are
the shorter ones. A set is a mask of bits, and (A, B) stands for H(A) + H(B) >= H(A | B) + H(A & B).
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, combinations
from operator import or_
from typing import Any

import numpy as np
from scipy.sparse import csc_array

from blackwell_exact.budget import Budget
from blackwell_exact.kernel.rules.derivations import Bound, Cases, instance
from blackwell_exact.kernel.rules.terms import Term, make
from blackwell_exact.language.theorems import Goal
from blackwell_exact.lp.solvers import solve
from blackwell_exact.theorems.bounds import Contradiction, confirmed, unknowns_of
from blackwell_exact.theorems.cases import Branch, Instance, Proof, bounds_in, grow

LAW = "information is never negative"
VARIABLES = 10  # for the whole program, counting those that always occur together as one
_MASK_BITS = 62
_MOST_SETS = 700

Masks = Any  # an array with a row (X, Y, Z) for each I(X; Y | Z)


def prove(goal: Goal, thorough: bool, budget: Budget) -> Proof:
    """Raises Consistent if the inequalities fall short. Unless `thorough`, it tries a few."""
    proof = Proof(goal)

    def choose(branch: Branch, waiting: list[Cases]) -> Contradiction | Cases | None:
        return (
            waiting[0] if waiting else _Program(bounds_in(branch), proof).solved(thorough, budget)
        )

    proof.tree = grow(proof.first_branch(), choose, budget)
    return proof


def groups(sets: Sequence[frozenset[Term]], order: Sequence[str]) -> list[list[Term]]:
    """The variables, with those together that are in all the same sets."""
    found: dict[tuple[bool, ...], list[Term]] = {}
    places = {name: place for place, name in enumerate(order)}
    for variable in sorted(
        frozenset().union(*sets), key=lambda x: (places.get(x.label, -1), repr(x))
    ):
        found.setdefault(tuple([variable in each for each in sets]), []).append(variable)
    return list(found.values())


def information_instance(parts: Sequence[Sequence[Term]], masks: Sequence[int]) -> Instance:
    chosen = [[x for i, part in enumerate(parts) if mask >> i & 1 for x in part] for mask in masks]
    terms = [each[0] if len(each) == 1 else make("tuple", *each) for each in chosen]
    return Instance(LAW, terms, instance(LAW, terms, make))


@cache
def elemental(count: int) -> Masks:
    """Every other inequality of Shannon's is a sum of these."""
    whole, masks = 2**count - 1, np.arange(2**count)
    rows = [np.array([[1 << i, 1 << i, whole ^ 1 << i] for i in range(count)]).reshape(-1, 3)]
    for i, j in combinations(range(count), 2):
        given = masks[masks & (1 << i | 1 << j) == 0]
        rows.append(np.column_stack([given * 0 + (1 << i), given * 0 + (1 << j), given]))
    return np.concatenate(rows).astype(np.int64)


def _among(family: set[int], leading: set[int]) -> Masks:
    """The inequalities whose sets are all in the family, with the largest a leading one."""
    sets = np.array(sorted(family | {0}))
    tops = np.array(sorted(leading))
    first, second = np.triu_indices(len(sets), 1)
    A, B = sets[first], sets[second]
    keep = tops[np.minimum(np.searchsorted(tops, A | B), len(tops) - 1)] == A | B
    A, B = A[keep], B[keep]
    keep = sets[np.searchsorted(sets, A & B)] == A & B
    A, B = A[keep], B[keep]
    return np.column_stack([np.where(A & ~B, A & ~B, B & ~A), B & ~A, A & B])


class _Program:
    def __init__(self, bounds: list[Bound], proof: Proof) -> None:
        self.bounds, self.proof = bounds, proof
        unknowns = unknowns_of(bounds)
        sets = [x[0] for x in unknowns if len(x) == 1 and type(x[0]) is frozenset]
        self.parts = groups(sets, list(proof.goal.reader.variables))
        firsts = [part[0] for part in self.parts][:_MASK_BITS]
        masks = {(x,): sum([1 << i for i, first in enumerate(firsts) if first in x]) for x in sets}
        self.sets = set(masks.values())
        # Rows are keyed by masks, and by negative numbers for the other unknowns and two sums.
        self.keys = {x: masks.get(x, -3 - place) for place, x in enumerate(unknowns)}

    def solved(self, thorough: bool, budget: Budget) -> Contradiction | None:
        if len(self.parts) > _MASK_BITS:
            return None
        attempts = (self._with(columns, budget) for columns in self._columns(thorough))
        return next(filter(None, attempts), None)

    def _columns(self, thorough: bool) -> Iterator[Masks]:
        count = len(self.parts)
        singles = [1 << i for i in range(count)]
        if count > 4:
            near = {
                *self.sets,
                *singles,
                *accumulate(singles, or_),
                *accumulate(singles[::-1], or_),
            }
            if len(near) <= _MOST_SETS:
                yield _among(near, near)
            wider = near | {a & b for a in near for b in self.sets}
            small = {sum(each) for size in (2, 3) for each in combinations(singles[:16], size)}
            if count > 5 and len(wider | small) <= _MOST_SETS:
                triples = [
                    [a, b, c]
                    for a, b in combinations(singles[:16], 2)
                    for c in (0, *singles[:16])
                    if not c & (a | b)
                ]
                yield np.concatenate([_among(wider | small, wider - {0}), triples])
        elif count:
            yield _among(set(range(2**count)), set(range(2**count)))
        if not count or 4 < count <= (VARIABLES if thorough else 6):
            yield elemental(count)

    def _with(self, columns: Masks, budget: Budget) -> Contradiction | None:
        """Weights of least sum that cancel every unknown, as in `bounds.contradiction`."""
        own: list[tuple[int, int, float]] = []
        for place, bound in enumerate(self.bounds):
            constant = float(bound.sum.get((), 0))
            own += [(self.keys[x], place, float(y)) for x, y in bound.sum.items() if x]
            own += [(-1, place, bound.strict - constant), (-2, place, constant)]
        X, Y, Z = columns.T
        first, count = len(self.bounds), len(columns)
        keys, places, entries = zip(*own) if own else ((-1, -2), (0, 0), (0.0, 0.0))
        masks = np.concatenate([keys, X | Z, Y | Z, X | Y | Z, Z])
        at = np.concatenate([places, np.tile(np.arange(first, first + count), 4)])
        values = np.concatenate([entries, np.repeat([1.0, 1.0, -1.0, -1.0], count)])
        kept = masks != 0
        names, rows = np.unique(
            np.where(masks == -2, 2**_MASK_BITS, masks)[kept], return_inverse=True
        )
        matrix = csc_array((values[kept], (rows, at[kept])), (len(names), max(first + count, 1)))
        costs = np.ones(matrix.shape[1])
        found = solve(costs, matrix, 1.0 * (names == -1), len(names) - 1, budget=budget)
        if found is None:
            return None
        support = np.flatnonzero(found.point > 1e-9).tolist()
        laws = [
            information_instance(self.parts, columns[i - first].tolist())
            for i in support
            if i >= first
        ]
        used = [self.bounds[i] for i in support if i < first]
        used += [bounds_in(self.proof.conditions(each.statement))[0] for each in laws]
        if weights := confirmed(used, found.point[support].tolist()):
            self.proof.instances += [each for each in laws if each not in self.proof.instances]
        return weights
