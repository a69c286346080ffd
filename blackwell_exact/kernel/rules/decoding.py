"""The readout kernel K = X G^+ X^T / M and the measures made of its traces, computed outright.

With weights, a sample's share of the total weight takes the place of 1 / M.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul
from typing import Any, Literal

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import show_factor
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple, show
from blackwell_exact.kernel.surds import square_root

CHECKED_WORK = 4_000_000  # samples x columns^2, or samples^2 x features for a kernel
CHECKED_BITS = 100_000  # features^2 x bits of an entry, in the system that is solved

Form = Literal["alignment", "squared distance", "distance", "cosine"]


def _transposed(matrix: Matrix) -> Matrix:
    return Matrix(list(zip(*matrix)))


def _inner(first: Matrix, second: Matrix) -> Fraction:
    return sum((sum(map(mul, a, b), Fraction(0)) for a, b in zip(first, second)), Fraction(0))


def _bits(*rows: Sequence[Fraction]) -> int:
    """The length of the common denominator, and of the largest numerator over it."""
    entries = [entry for row in rows for entry in row]
    common = common_multiple(entry.denominator for entry in entries)
    return (common * max(map(abs, entries))).numerator.bit_length() + common.bit_length()


def _solve(G: Matrix, targets: Matrix, definite: bool) -> Matrix:
    """Some Z with G Z = targets. All such Z give the same X Z on the samples that have weight."""
    size = len(G)
    limits.at_most(CHECKED_BITS, size**2 * max(_bits(*G), _bits(*targets)), "bits to check")
    rows = [[*left, *right] for left, right in zip(G, targets)]
    for i in range(size):
        pivot = rows[i][i]
        require(pivot > 0 or not definite, "the matrix G is not positive definite")
        if pivot:  # else the whole row is 0, since G is semidefinite and spans the targets
            unit = [entry / pivot for entry in rows[i]]
            rows = [[a - row[i] * b for a, b in zip(row, unit)] for row in rows]
            rows[i] = unit
    return Matrix([row[size:] for row in rows])


@dataclass(frozen=True)
class Probe:
    """A representation and its regulariser: a matrix, or else a C + b I, where ENSD sets b."""

    X: Matrix
    a: Fraction
    b: Fraction | None  # None: Tr C^2 / Tr C
    G: Matrix | None

    def describe(self) -> str:
        b = "(Tr C^2 / Tr C)" if self.b is None else show_factor(self.b)
        terms = [f"{show_factor(self.a)} C"] * (self.a != 0) + [f"{b} I"] * (self.b != 0)
        G = self.G.inline() if self.G else " + ".join(term.removeprefix("1 ") for term in terms)
        return f"{self.X.inline()} with G = {G}"


class _Kernel:
    """K = X V, with X centred and G V = X^T diag(shares)."""

    def __init__(self, probe: Probe, weights: Sequence[Fraction], centred: bool) -> None:
        samples, width = probe.X.shape
        require(len(weights) == samples, "{} weights are given for {} rows", len(weights), samples)
        require(min(weights) >= 0 < max(weights), "the weights are negative, or all 0")
        bits = _bits(*probe.X, weights, [probe.a, probe.b or probe.a], *(probe.G or ()))
        limits.at_most(CHECKED_WORK, samples * width**2 * (1 + bits // 64) ** 2, "steps to check")
        total = sum(weights)
        shares = [weight / total for weight in weights]
        means = (Matrix([shares]) @ probe.X)[0] if centred else (Fraction(0),) * width
        self.X = Matrix([[x - mean for x, mean in zip(row, means)] for row in probe.X])
        self.adjoint = Matrix([list(map(mul, column, shares)) for column in zip(*self.X)])
        self.G, self.definite = _regulariser(probe, self.adjoint @ self.X), probe.G is not None

    def after(self, columns: Matrix) -> Matrix:
        """V @ columns."""
        return _solve(self.G, self.adjoint @ columns, self.definite)


def _regulariser(probe: Probe, C: Matrix) -> Matrix:
    if probe.G is not None:
        require(probe.G.shape == C.shape, "G does not have one row and column for each feature")
        require(_transposed(probe.G) == probe.G, "the matrix G is not symmetric")
        return probe.G
    b = probe.b
    if b is None:
        trace = sum(C[i, i] for i in range(len(C)))
        require(trace > 0, "ENSD's regulariser is 0/0")
        b = _inner(C, C) / trace
    require(min(probe.a, b) >= 0 < max(probe.a, b), "a and b are negative, or both 0")
    return Matrix([[probe.a * c + b * (i == j) for j, c in enumerate(r)] for i, r in enumerate(C)])


def _samples(weights: Sequence[Fraction], centred: bool) -> str:
    weighted = f", with weights {Matrix([list(weights)]).inline()}" * (set(weights) != {1})
    return f"{'centred' if centred else 'not centred'}{weighted}"


@dataclass(frozen=True)
class ReadoutKernel(Fact[Matrix]):
    kind, asks = "readout-kernel", "readout_kernel probe weights centred"
    probe: Probe
    weights: tuple[Fraction, ...]
    centred: bool
    kernel: Matrix

    def check(self) -> Matrix:
        samples, width = self.probe.X.shape
        limits.at_most(CHECKED_WORK, 10 * samples**2 * width, "steps to check")
        K = _Kernel(self.probe, self.weights, self.centred)
        if K.definite or min(self.weights) > 0:
            kernel = K.X @ _solve(K.G, K.adjoint, K.definite)
        else:  # a sample of weight 0 may lie outside G's span, so only G^+ itself will do
            kernel = K.X @ K.G @ _solve(K.G @ K.G, K.adjoint, False)
        require(kernel == self.kernel, "the kernel is {}", kernel.inline())
        return kernel

    def statement(self) -> str:
        return (
            f"the readout kernel of {self.probe.describe()} "
            f"({_samples(self.weights, self.centred)}) is {self.kernel.inline()}"
        )


@dataclass(frozen=True)
class ReadoutMeasure(Fact[Any]):
    """A mean over the columns of `tasks`, or with none, over tasks with E[z z^T] = I."""

    kind, asks = "readout-measure", "readout_measure form first second weights centred tasks"
    form: Form
    first: Probe
    second: Probe
    weights: tuple[Fraction, ...]
    centred: bool
    tasks: Matrix | None
    rational: Fraction  # the value; for a distance or a cosine, its square, with its sign

    def check(self) -> Any:
        x, y = (_Kernel(probe, self.weights, self.centred) for probe in (self.first, self.second))
        found = self._alignment(x, y)
        if self.form != "alignment":
            xx, yy = self._alignment(x, x), self._alignment(y, y)
            require(self.form != "cosine" or xx * yy > 0, "the cosine is 0/0")
            found = found * abs(found) / (xx * yy) if self.form == "cosine" else xx + yy - 2 * found
        require(found == self.rational, "the rational is {}, not {}", found, self.rational)
        if self.form in ("distance", "cosine"):
            return square_root(abs(found)) * (1 if found >= 0 else -1)
        return found

    def _alignment(self, x: _Kernel, y: _Kernel) -> Fraction:
        if self.tasks is None:  # Tr(K_X K_Y) = Tr(V_X Y V_Y X)
            return _inner(x.after(y.X), _transposed(y.after(x.X)))
        samples, count = self.tasks.shape
        require(samples == len(self.weights), "a task does not have one entry for each sample")
        work = samples * count * max(len(x.G), len(y.G)) * (1 + _bits(*self.tasks) // 64)
        limits.at_most(CHECKED_WORK // 10, work, "steps to check")
        shared = x.adjoint @ y.X @ y.after(self.tasks)
        return _inner(x.after(self.tasks), shared) * sum(self.weights) / count

    def statement(self) -> str:
        tasks = f"the tasks in {self.tasks.inline()}" if self.tasks else "tasks with E[z z^T] = I"
        settings = {(p.G, p.a, p.b) for p in (self.first, self.second)}
        name = _NAMES.get((self.form, *settings), "") if self.centred and not self.tasks else ""
        return (
            f"over {tasks}, the readouts of {self.first.describe()} and of "
            f"{self.second.describe()} ({_samples(self.weights, self.centred)}) have "
            f"{_MEANS[self.form]} {show(self.established())}{name}"
        )


_NAMES: dict[Any, str] = {
    ("cosine", (None, 0, 1)): ", their linear CKA",
    ("cosine", (None, 1, 0)): ", their CCA",
    ("alignment", (None, 0, None)): ", their ENSD",
}
_MEANS = {
    "alignment": "mean alignment",
    "squared distance": "mean squared distance",
    "distance": "root mean squared distance",
    "cosine": "normalised mean alignment",
}
