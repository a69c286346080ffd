"""An interior-point method for the least of the greatest of some smooth convex functions.

The unknowns are positive, meet linear equations, and fall into blocks that no second derivative
joins. The same steps run on floats and on Decimals of any length, so that bounds can be tightened
without limit. cvxpy's solvers stop near 1e-8, and take longer to get there.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from decimal import Context, Decimal, DecimalException, localcontext
from operator import add
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.budget import Budget

Array = Any
_WAKES_THREADS = 200_000
_SPARSE = 1_000_000  # coefficients, from which a sparse product repays its import


class Arithmetic(NamedTuple):
    """Constants in its formulas must be whole, since a Decimal does not mix with a float."""

    ratio: Callable[[int, int], Any]
    log: Callable[[Array], Array]
    exp: Callable[[Array], Array]
    solve: Callable[[Array, Array], Array]
    digits: int

    def array(self, numerators: Any, denominators: Any) -> Array:
        return np.array([[self.ratio(a, d) for a in x] for x, d in zip(numerators, denominators)])

    def cast(self, whole: Array) -> Array:
        return whole.astype(int) * self.ratio(1, 1)


@contextmanager
def arithmetic(digits: int | None) -> Iterator[Arithmetic]:
    """Floats, or Decimals with so many digits. A step that overflows ends the block quietly."""
    with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, DecimalException):
        if digits is None:
            yield Arithmetic(lambda a, b: a / b, np.log, np.exp, np.linalg.solve, 16)
            return
        with localcontext(Context(prec=digits)):
            log, exp = (np.frompyfunc(each, 1, 1) for each in (Decimal.ln, Decimal.exp))
            yield Arithmetic(lambda a, b: Decimal(a) / b, log, exp, _eliminated, digits)


def unthreaded(products: int) -> AbstractContextManager[None]:
    """Hold BLAS to one thread, unless a step is so small that it would wake no other."""
    if products < _WAKES_THREADS:
        return nullcontext()
    from blackwell_exact.lp.threads import one_blas_thread

    return one_blas_thread()


def _eliminated(squares: Array, sides: Array) -> Array:
    """`numpy.linalg.solve` for positive definite matrices of Decimals, which need no pivoting."""
    table, size = np.concatenate([squares, sides], axis=-1), squares.shape[-1]
    for i in range(size):
        row = table[..., i : i + 1, i:] / table[..., i : i + 1, i : i + 1]
        table[..., i:] -= table[..., i : i + 1] * row
        table[..., i : i + 1, i:] = row
    return table[..., size:]


class Program(NamedTuple):
    """`derivatives(point, weights)` gives the functions' values, their gradients, and the blocks of
    their weighted second derivative. The equations are `rows` . point = `targets`."""

    derivatives: Callable[[Array, Array], tuple[Array, Array, Array]]
    functions: int
    start: Array  # blocks x entries, none above 1 at any feasible point
    rows: Array  # equations x blocks x entries
    targets: Array
    moved: Callable[[Array, Array], Array] = add  # a point and a step, to first order their sum


class Iterate(NamedTuple):
    point: Array
    weights: Array  # of the functions
    prices: Array  # of the equations


class _Linearised:
    """The conditions for an optimum, near a point z with weights w and prices y.

    `error` estimates how far apart the bounds from this iterate would be.
    """

    def __init__(self, program: Program, field: Arithmetic, z: Array, w: Array, y: Array) -> None:
        self.field, self.iterate, E = field, Iterate(z, w, y), program.rows.reshape(len(y), -1)
        self.values, gradients, self.curvature = program.derivatives(z, w)
        self.rows = np.concatenate([gradients.reshape(len(w), -1), -E])
        self.reduced = (np.concatenate([w, y]) @ self.rows).reshape(z.shape)
        self.missed = E @ z.ravel() - program.targets
        self.error = (z * self.reduced).sum() - 2 * np.minimum(self.reduced, 0).sum()
        self.error += w @ (self.values.max() - self.values) + abs(self.missed).sum()

    def step(self, s: Array, u: Array, level: Any, mu: Any) -> tuple[Array, Array, Array, Any]:
        """Newton's changes to z, w, y and the level, towards z s = w u = mu.

        s is the slack of the reduced costs, and u that of the functions below the level.
        """
        (z, w, y), field = self.iterate, self.field
        count, tiny = len(w), field.ratio(1, 10 ** (field.digits - 1))
        diagonal = s / z + tiny * self.curvature.diagonal(0, 1, 2)
        squares = self.curvature + diagonal[:, None] * np.eye(z.shape[1], dtype=int)
        sides = np.concatenate([self.rows, (mu / z - self.reduced).reshape(1, -1)])
        solved = field.solve(squares, sides.T.reshape(*z.shape, -1)).reshape(z.size, -1)
        schur = _sparse_if_so(self.rows) @ solved
        wanted = schur[:, -1] - np.concatenate([level - self.values - mu / w, self.missed])
        schur = schur[:, :-1] + np.diag(np.concatenate([u / w, y * 0]) + tiny * schur.diagonal())
        is_function = field.cast(np.arange(len(schur)) < count)
        direct, per_level = field.solve(schur, np.stack([wanted, is_function], axis=1)).T
        rise = direct[:count].sum() / per_level[:count].sum()
        change = direct - rise * per_level
        dz = (solved[:, -1] - solved[:, :-1] @ change).reshape(z.shape)
        return dz, change[:count], change[count:], rise


def _sparse_if_so(rows: Array) -> Any:
    if rows.size < _SPARSE or rows.dtype == object or np.count_nonzero(rows) > rows.size / 20:
        return rows
    from scipy.sparse import csr_array

    return csr_array(rows)


def boldly(program: Program, field: Arithmetic, gap: Any) -> Iterator[_Linearised]:
    """Primal-dual steps. A dozen or two nearly always arrive, but nothing says that they must."""
    z, one, pairs = program.start, field.ratio(1, 1), program.start.size + program.functions
    w, y = field.cast(np.ones(program.functions)) / program.functions, program.targets * 0
    level = program.derivatives(z, w)[0].max() + 1
    s, u, length = one / pairs / z, one / pairs / w, one / 2
    for _ in range(40 + field.digits):
        yield (here := _Linearised(program, field, z, w, y))
        if not (slack := (z * s).sum() + w @ u) > gap / 10**4:
            return
        caution = max(min(slack, one / 20), one / 500)
        mu = max(slack, here.error / 30) / pairs * max((1 - length) ** 2, caution)
        dz, dw, dy, rise = here.step(s, u, level, mu)
        ds, du = (mu - s * dz) / z - s, (mu - u * dw) / w - u
        fall = -min((dz / z).min(), (ds / s).min(), (dw / w).min(), (du / u).min())
        length = one / max(one, fall * (1 + caution))
        z, s, u = program.moved(z, length * dz), s + length * ds, u + length * du
        w, y, level = w + length * dw, y + length * dy, level + length * rise


def surely(program: Program, field: Arithmetic, gap: Any) -> Iterator[_Linearised]:
    """The barrier method, in which every step descends. It takes some ten times as many."""
    z, y, pairs = program.start, program.targets * 0, program.start.size + program.functions
    ones, mu = field.cast(np.ones(program.functions)), field.ratio(1, pairs)

    def barrier(point: Array) -> tuple[Any, Any, Array]:
        """Its value, the level that makes it least, and the functions' room below that."""
        values = program.derivatives(point, ones)[0]
        u = values.max() - values + mu
        for _ in range(8):  # Newton's method makes the weights mu / u sum to 1
            w = mu / u
            u += (w.sum() - 1) * w.sum() * mu / (w @ w)
        level = values.max() + u.min()
        return level / mu - field.log(point).sum() - field.log(u).sum(), level, u

    for _ in range(20 * field.digits):
        now, level, u = barrier(z)
        yield (here := _Linearised(program, field, z, mu / u / (mu / u).sum(), y))
        dz, dw, dy, _ = here.step(mu / z, u, level, mu)
        bent = (dz[:, None] @ here.curvature @ dz[..., None]).sum()
        decrement = ((dz / z) ** 2).sum() + ((dw * u / mu) ** 2).sum() + bent / mu
        length = 9 / max(-10 * (dz / z).min(), field.ratio(9, 1))
        # A short enough step is safe, though rounding may hide its gain.
        while decrement * length**2 * 100 > 1 and not barrier(z + length * dz)[0] < now:
            length /= 2
        z, y = z + length * dz, y + dy
        if decrement * 4 < 1 and mu * pairs * 10 > gap:
            mu /= 8


def nearly_optimal(iterates: Iterator[_Linearised], gap: Any, budget: Budget) -> Iterate:
    """The first iterate that seems to be within the gap of the least value, or else the best."""
    best = next(iterates)
    for here in iterates:
        best = here if abs(here.error) < abs(best.error) else best
        if abs(best.error) < gap or not budget.left():
            break
    return best.iterate
