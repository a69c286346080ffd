"""Optimal linear readouts, and how two representations' readouts agree on tasks.

A task z gives each sample a target. Its readout from X predicts X w* = K_X z. Inner products are
sums over the samples, each term times its weight if there are weights.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.decoding.arithmetic import (
    COVARIANCE,
    EXACT_ENTRIES,
    IDENTITY,
    Array,
    Features,
    PerSample,
    Real,
    Regulariser,
    RegulariserChoice,
    in_one_order,
)
from blackwell_exact.decoding.kernels import Kernel, KernelPair, ProcrustesBounds, procrustes_bounds
from blackwell_exact.decoding.moments import (
    MOMENT_ENTRIES,
    Arithmetic,
    HeldMoments,
    SampleSideMoments,
    arithmetic,
)
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.samples import Labels, Samples


class Extreme(NamedTuple):
    """A best or worst value over tasks of length 1, and a task that attains it."""

    value: Real
    task: Array


class Readout:
    """The optimal linear readouts of one representation, as `readout` gives them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.decoding.readout([-1, 1], exact=True).kernel.tolist()
    [[Fraction(1, 2), Fraction(-1, 2)], [Fraction(-1, 2), Fraction(1, 2)]]
    """

    def __init__(self, moments: HeldMoments, place: int, G: Any) -> None:
        self._moments, self._arithmetic = moments, moments.arithmetic
        self._kernel = Kernel(moments, place, G)

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        """K = U V."""
        data, inverse = self._moments.data(self._kernel.place), self._kernel.inverse
        return data @ inverse.right, inverse.left @ (data.T * self._moments.shares)

    def _apply(self, tasks: Array) -> Array:
        U, V = self._factors
        return U @ (V @ tasks)

    @property
    def kernel(self) -> Array:
        """K = X G^+ X^T / M. With weights, column i has its sample's share in place of 1 / M."""
        most = EXACT_ENTRIES if self._arithmetic.exact else MOMENT_ENTRIES
        limits.at_most(most, self._moments.samples**2, "entries in a kernel")
        return _published(self._arithmetic, np.matmul(*self._factors))

    def predict(self, task: Any) -> Array:
        """X w* = K z."""
        return _published(self._arithmetic, self._apply(_read_task(self._moments, task)))

    def weights(self, task: Any) -> Array:
        """w* = G^+ X^T z / M, which acts on centred features."""
        z, kernel, moments = _read_task(self._moments, task), self._kernel, self._moments
        rank = Kernel(moments, kernel.place, COVARIANCE).rank
        if kernel.matrix is not None or rank == moments.widths[kernel.place]:
            found = kernel.inverse.right @ (self._factors[1] @ z)
        else:  # w* lies in the span of the samples, so it is the shortest with its predictions
            given = in_one_order(moments.given)[kernel.name]
            data = moments.centre(self._arithmetic.read(given, kernel.name))
            counted = moments.shares > 0
            found = self._arithmetic.shortest(data[counted], self._apply(z)[counted], rank)
        return _published(self._arithmetic, found)


class Readouts:
    """The optimal linear readouts of two representations, compared, as `readouts` gives them.

    Attributes
    ----------
    x, y
        The `Readout` of each side.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> pair = bx.decoding.readouts([-1, 1], [-2, 2], exact=True)
    >>> pair.best.value, pair.worst.value
    (Fraction(4, 1), Fraction(0, 1))
    """

    def __init__(
        self, mode: Arithmetic, X: Any, Y: Any, G: Any, H: Any, weights: Any, centre: bool
    ) -> None:
        H = G if H is None else H
        moments = self.moments = _held(mode, {"X": X, "Y": Y}, [G, H], weights, centre)
        self.x, self.y = Readout(moments, 0, G), Readout(moments, 1, H)
        self.kernels, self._arithmetic = KernelPair(self.x._kernel, self.y._kernel), mode

    def alignment(self, task: Any) -> Real:
        """<X w*, Y v*> = z^T K_X K_Y z."""
        z = _read_task(self.moments, task)
        return self._arithmetic.publish(self._inner(self.x._apply(z), self.y._apply(z)))

    def distance(self, task: Any) -> Real:
        """|X w* - Y v*|, not squared."""
        z = _read_task(self.moments, task)
        gap = self.x._apply(z) - self.y._apply(z)
        return self._arithmetic.publish(self._arithmetic.sqrt(self._inner(gap, gap)))

    @cached_property
    def best(self) -> Extreme:
        """The greatest alignment: the top eigenvalue of (K_X K_Y + K_Y K_X) / 2."""
        return self._extreme_alignment(top=True)

    @cached_property
    def worst(self) -> Extreme:
        """The least alignment. After centring it is at most 0, which a constant task gives."""
        return self._extreme_alignment(top=False)

    @cached_property
    def farthest(self) -> Extreme:
        """The greatest distance: the largest absolute eigenvalue of K_X - K_Y."""
        ends = [
            self._extreme(self.x._factors[1], -self.y._factors[1], top) for top in (True, False)
        ]
        value, task = max(ends, key=lambda end: abs(end[0]))
        return Extreme(self._arithmetic.publish(abs(value)), _published(self._arithmetic, task))

    def mean_alignment(self, *, K_z: Any = None, tasks: Any = None, labels: Any = None) -> Real:
        """Tr(K_X K_z K_Y), where K_z = E[z z^T] is I unless one of these gives it.

        `tasks` has one equally likely task in each column. `labels` stands for the tasks
        "is it this class?", valued 0 or 1, one for each class.
        """
        if K_z is None and tasks is None and labels is None:
            return self._arithmetic.publish(self.kernels.alignment)
        return self._arithmetic.publish(self._means(K_z, tasks, labels, [(self.x, self.y)])[0])

    def mean_squared_distance(
        self, *, K_z: Any = None, tasks: Any = None, labels: Any = None
    ) -> Real:
        """Tr((K_X - K_Y) K_z (K_X - K_Y)), with K_z as in `mean_alignment`."""
        if K_z is None and tasks is None and labels is None:
            return self._arithmetic.publish(self.kernels.squared_distance)
        x, y = self.x, self.y
        xx, yy, xy = self._means(K_z, tasks, labels, [(x, x), (y, y), (x, y)])
        return self._arithmetic.publish(self._arithmetic.settle(xx + yy - 2 * xy, xx + yy))

    @property
    def procrustes(self) -> Real:
        """Between the normalised X G^-1/2 / sqrt(M) and its like for Y; not squared."""
        return self._arithmetic.publish(self._arithmetic.sqrt(self.kernels.squared_procrustes))

    @cached_property
    def bounds(self) -> ProcrustesBounds:
        """The bounds of Proposition 3 on the squared Procrustes distance, with their slack."""
        return procrustes_bounds(self.kernels)

    def _inner(self, first: Array, second: Array) -> Real:
        return np.sum(self.moments.weights @ (first * second))

    def _means(self, K_z: Any, tasks: Any, labels: Any, pairs: list[Any]) -> list[Real]:
        if sum(option is not None for option in (K_z, tasks, labels)) > 1:
            raise InputError("give only one of K_z, tasks and labels")
        if K_z is not None:
            moment = self._read_second_moment(K_z)
            return [
                self._inner(a._factors[0], b._apply(moment @ a._factors[1].T)) for a, b in pairs
            ]
        given = self.moments.in_order(labels if tasks is None else tasks, "the tasks")
        Z = _read_rows(self.moments, label_tasks(given) if tasks is None else given, "the tasks")
        return [self._inner(a._apply(Z), b._apply(Z)) / Z.shape[1] for a, b in pairs]

    def _read_second_moment(self, K_z: Any) -> Array:
        if hasattr(K_z, "iloc"):
            K_z = self.moments.in_order(self.moments.in_order(K_z.T, "K_z").T, "K_z")
        moment = _read_rows(self.moments, K_z, "K_z")
        if moment.shape[1] != len(moment) or not self._arithmetic.is_semidefinite(moment):
            raise InputError("K_z = E[z z^T] must be square, symmetric and positive semidefinite")
        return moment

    def _extreme_alignment(self, top: bool) -> Extreme:
        (U_x, V_x), (U_y, V_y) = self.x._factors, self.y._factors
        value, task = self._extreme(V_x @ U_y @ V_y, V_y @ U_x @ V_x, top)
        return Extreme(self._arithmetic.publish(value / 2), _published(self._arithmetic, task))

    def _extreme(self, after_x: Array, after_y: Array, top: bool) -> tuple[Real, Array]:
        """Of U_X after_x + U_Y after_y."""
        if not (self.moments.weights > 0).all():
            raise InputError("for a best or worst task, drop the samples of weight 0")
        left = np.hstack([self.x._factors[0], self.y._factors[0]])
        return self._arithmetic.extreme(
            left, np.vstack([after_x, after_y]), self.moments.weights, top
        )


def readout(
    X: Features,
    G: RegulariserChoice = IDENTITY,
    *,
    exact: bool = False,
    weights: PerSample = None,
    centre: bool = True,
) -> Readout:
    """Find the optimal linear readouts of one representation.

    A task z gives each of the M samples a target. Its readout w maximises

        z^T X w / M - w^T G w / 2

    and so predicts K z, where K = X G^+ X^T / M is the readout kernel.

    Parameters
    ----------
    G
        A `Regulariser`, `ENSD`, or a symmetric positive definite matrix.
    exact, weights, centre
        As for `similarity`.

    Returns
    -------
    Readout
        It has `.weights(z)`, `.predict(z)` and `.kernel`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> least_squares = bx.decoding.readout([-1, 0, 1], bx.decoding.COVARIANCE, exact=True)
    >>> least_squares.weights([1, 3, 5]).tolist()
    [Fraction(2, 1)]
    """
    return Readout(_held(arithmetic(exact), {"X": X}, [G], weights, centre), 0, G)


def readouts(
    X: Features,
    Y: Features,
    G: RegulariserChoice = IDENTITY,
    H: RegulariserChoice = None,
    *,
    exact: bool = False,
    weights: PerSample = None,
    centre: bool = True,
) -> Readouts:
    """Compare the optimal linear readouts of two representations, task by task.

    Their alignment on a task z is z^T K_X K_Y z, and their distance is |K_X z - K_Y z|, where each
    K is the kernel of `readout`.

    Parameters
    ----------
    G, H
        The regularisers of X and of Y. H is G by default.
    exact, weights, centre
        As for `similarity`.

    Returns
    -------
    Readouts
        It has `.alignment(z)`, `.distance(z)`, their means over tasks, and their extremes.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.decoding.readouts([-1, 1], [-2, 2], exact=True).alignment([-1, 1])
    Fraction(8, 1)
    """
    return Readouts(arithmetic(exact), X, Y, G, H, weights, centre)


def label_tasks(given: Any) -> Array:
    """One column for each class: 1 on its samples, else 0."""
    names, codes = Labels.of(given)
    limits.at_most(MOMENT_ENTRIES, len(codes) * len(names), "samples x classes")
    return np.equal.outer(codes, range(len(names))).astype(np.int8)


def _held(
    mode: Arithmetic, named: dict[str, Any], regularisers: list[Any], weights: Any, centre: bool
) -> HeldMoments:
    if not mode.exact and all(isinstance(G, Regulariser | str) for G in regularisers):
        layers = [Samples.of(values, name) for name, values in named.items()]
        if any(layer.features > len(layer) for layer in layers):
            return SampleSideMoments(mode, named, weights, centre)
    return HeldMoments(mode, named, weights, centre)


def _read_rows(moments: HeldMoments, values: Any, name: str) -> Array:
    rows = moments.arithmetic.read(values, name)
    if len(rows) != moments.samples:
        raise InputError(f"{name} must have {moments.samples} rows, as X has, not {len(rows)}")
    return rows


def _read_task(moments: HeldMoments, task: Any) -> Array:
    z = moments.arithmetic.read_task(moments.in_order(task, "the task"))
    if z.shape != (moments.samples, 1):
        raise InputError(f"a task is one number for each of the {moments.samples} samples")
    return z[:, 0]


@np.errstate(invalid="ignore")  # exact arithmetic may leave the processor's flag set
def _published(mode: Arithmetic, array: Array) -> Array:
    return np.frompyfunc(mode.publish, 1, 1)(array) if mode.exact else array
