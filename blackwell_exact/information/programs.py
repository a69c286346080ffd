"""The convex optima as smooth programs, in natural logarithms. What comes back is a proposal."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from blackwell_exact.budget import Budget
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.lp.smooth import (
    Arithmetic,
    Array,
    Iterate,
    Program,
    arithmetic,
    boldly,
    nearly_optimal,
    surely,
    unthreaded,
)
from blackwell_exact.model.problem import Prior

SIZE = 20_000_000  # unknowns x (equations + the unknowns in one block)
_FLOAT_DIGITS = 14
_DECIMAL_WORK = 10**8  # products in one step, beyond which it would take too long to stop

Posed = tuple[Program, Callable[[Iterate], Any]]  # and how to read an iterate


def _solutions(
    pose: Callable[[Arithmetic], Posed], unknowns: int, width: int, digits: int, budget: Budget
) -> Iterator[Any]:
    limits.at_most(SIZE, unknowns * width, "coefficients in a convex program")
    precisions: list[int | None] = [None] * (digits <= _FLOAT_DIGITS)
    precisions += [2 * digits + 20] * (unknowns * width**2 <= _DECIMAL_WORK)
    for precision, method in product(precisions, (boldly, surely)):
        found = []
        with arithmetic(precision) as field, unthreaded(unknowns * width**2):
            program, read = pose(field)
            gap = field.ratio(1, 10**digits)
            found.append(read(nearly_optimal(method(program, field, gap), gap, budget)))
        yield from found
        if not budget.left():
            return


def _read(field: Arithmetic, matrix: Matrix) -> Array:
    return field.array(matrix.numerators, matrix.denominators)


def _entropy_terms(field: Arithmetic, laws: Array) -> Array:
    return (laws * field.log(laws + field.cast(laws == 0))).sum(axis=-1)


def best_priors(P: Matrix, digits: int, budget: Budget) -> Iterator[list[Any]]:
    def pose(field: Arithmetic) -> Posed:
        laws = _read(field, P)
        laws = laws[:, (laws > 0).any(axis=0)]
        linear, ones = _entropy_terms(field, laws), field.cast(np.ones((1, len(P)), dtype=int))

        def derivatives(prior: Array, _: Array) -> tuple[Array, Array, Array]:
            chances = prior @ laws
            losses = field.log(chances) @ laws.T - linear
            return losses @ prior[0], losses[None] + 1, ((laws / chances) @ laws.T)[None]

        program = Program(derivatives, 1, ones / len(P), ones[None], ones[0, :1])
        return program, lambda found: found.point[0].tolist()

    return _solutions(pose, len(P), max(P.shape), digits, budget)


def closest(
    P: Matrix, Q: Matrix, prior: Prior | None, by_input: bool, digits: int, budget: Budget
) -> Iterator[tuple[Any, Any, Any]]:
    """K, the states' weights, and the ratios of Q to its image.

    A block is a row of K if it mixes P's states, and a column if it garbles P's signals.
    """
    (k, n), (states, m) = P.shape, Q.shape
    shape = (states, k) if by_input else (m, n)

    def pose(field: Arithmetic) -> Posed:
        laws, targets = _read(field, P), _read(field, Q)
        linear, unused = _entropy_terms(field, targets), field.cast(targets == 0)
        if by_input:  # a state of no weight may give a signal that P never does
            unused = field.cast((targets == 0) | (laws == 0).all(axis=0))
        means = _read(field, Matrix([prior])) if prior else field.cast(np.eye(states, dtype=int))

        def image(z: Array) -> Array:
            return (z @ laws if by_input else laws @ z.T) + unused

        def derivatives(z: Array, weights: Array) -> tuple[Array, Array, Array]:
            chances = image(z)
            ratios = targets / chances
            values = means @ (linear - (targets * field.log(chances)).sum(axis=1))
            bends = (weights @ means)[:, None] * ratios / chances
            if by_input:
                slopes = means[:, :, None] * (ratios @ laws.T)
                return values, -slopes, (laws * bends[:, None]) @ laws.T
            slopes = (means[:, None] * ratios.T) @ laws
            return values, -slopes, (laws.T * bends.T[:, None]) @ laws

        def read(found: Iterate) -> tuple[Any, Any, Any]:
            K = found.point if by_input else found.point.T
            return K.tolist(), found.weights.tolist(), (targets / image(found.point)).tolist()

        ones = np.ones(shape, dtype=int)
        sums = np.eye(states, dtype=int)[:, :, None] if by_input else np.eye(n, dtype=int)[:, None]
        start, rows = field.cast(ones) / (k if by_input else m), field.cast(sums * ones)
        return Program(
            derivatives, len(means), start, rows, field.cast(ones.ravel()[: len(rows)])
        ), read

    return _solutions(pose, shape[0] * shape[1], states + 2 * shape[1], digits, budget)


def least_joint(
    P: Matrix, Q: Matrix, prior: Prior, digits: int, budget: Budget
) -> Iterator[tuple[Any, Any, Any]]:
    """For each state a table of P's signals by Q's, and the prices of the two margins.

    A block is a pair of signals. An entry that must be 0 is in no equation, and just has a cost.
    Chances that are too small to matter count as 0.
    """
    (k, n), m = P.shape, Q.shape[1]

    def pose(field: Arithmetic) -> Posed:
        given = (_read(field, each) for each in (P, Q, Matrix([prior])))
        own, rival, (weights,) = (x * (x * 10 ** (digits + 3) > 1) for x in given)
        apart = (own.T[:, None] * rival.T).reshape(n * m, k)
        live = (apart > 0) & (weights > 0)
        shares, dead = live * weights, field.cast(~live)
        empty, identity = field.cast(~live.any(axis=1, keepdims=True)), np.eye(k, dtype=int)

        def derivatives(z: Array, _: Array) -> tuple[Array, Array, Array]:
            chances = (z * shares).sum(axis=1, keepdims=True) + empty
            slopes = shares * field.log(z / chances) + dead
            bends = (shares / z)[:, None] * identity - shares[:, None] * (shares / chances)[
                ..., None
            ]
            return (slopes * z).sum(keepdims=True)[0], slopes[None], bends

        def moved(z: Array, step: Array) -> Array:
            """Scale a block and change its ratios apart, or a shrinking block's would overshoot."""
            growth, chances = ((x * shares).sum(axis=1, keepdims=True) for x in (step, z))
            growth /= chances + empty
            tilt = field.exp(np.minimum(step / z - growth, field.ratio(1, 1)))
            return np.where(live, z * (1 + growth) * tilt, z + step)

        # One equation in each state follows from the others.
        margins = np.hstack([own, rival])
        kept = (margins > 0) & (weights > 0)[:, None]
        kept[range(k), n + rival.argmax(axis=1)] = False
        states, places = kept.nonzero()
        x, y = np.divmod(np.arange(n * m), m)
        touched = (x == places[:, None]) | (n + y == places[:, None])
        rows = touched[:, :, None] & (identity[states] == 1)[:, None] & live

        def read(found: Iterate) -> tuple[Any, Any, Any]:
            prices, most = field.cast((margins > 0) & (weights > 0)[:, None]), field.ratio(500, 1)
            prices[kept] = field.exp(np.clip(found.prices / weights[states], -most, most))
            tables = (found.point * live).T.reshape(k, n, m)
            return tables.tolist(), prices[:, :n].tolist(), prices[:, n:].tolist()

        return Program(
            derivatives, 1, apart * live + dead, field.cast(rows), margins[kept], moved
        ), read

    return _solutions(pose, k * n * m, k * (n + m + 1), digits, budget)
