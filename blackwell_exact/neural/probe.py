"""A small network with two hidden layers, trained by Adam in numpy, that reads a layer.

It only proposes cells and maps: every bound holds however well or badly it is trained.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from blackwell_exact.lp.threads import one_blas_thread
from blackwell_exact.neural import compiled
from blackwell_exact.neural.layers import Layer

NARROW = 128  # features up to which a layer is whitened, and trained on for longer
SAMPLES = 20_000  # that it learns from, at most
_WIDEST = 2048  # further features are added into these, with random signs
_BATCH, _MOST_STEPS, _STEPS_BETWEEN_CHECKS = 128, 6000, 25
_SCORES = np.linspace(-3, 3, 25)


class _Whitened:
    """Narrow features, whitened with long tails drawn in; and normal scores of those far off."""

    def __init__(self, block: np.ndarray) -> None:
        block = block.astype(np.float64)
        low, self.origin, high = np.quantile(block, [0.25, 0.5, 0.75], axis=0)
        self.scale = _reciprocal(np.where(high > low, 3 * (high - low), np.ptp(block, axis=0)))
        scaled = (block - self.origin) * self.scale
        self.is_long = np.abs(scaled).max(axis=0) > 1.5  # six deviations, were it normal
        tamed = self._tamed(scaled)
        values, vectors = np.linalg.eigh(np.atleast_2d(np.cov(tamed.T)))
        kept = values > 1e-10 * values[-1]
        self.mean, self.axes = tamed.mean(axis=0), vectors[:, kept] / np.sqrt(values[kept])
        knots = np.quantile(scaled, special.ndtr(_SCORES), axis=0).T
        self.knots = {
            feature: own
            for feature, own in enumerate(knots)
            if np.diff(own).min() > 0 and np.corrcoef(own, _SCORES)[0, 1] < 0.9
        }

    def _tamed(self, scaled: np.ndarray) -> np.ndarray:
        """Bending the other features too would blur the directions that they span."""
        is_bent = self.is_long | np.isinf(scaled)  # what is infinite must stay so, to be refused
        return np.asarray(np.where(is_bent, np.arcsinh(scaled), np.clip(scaled, -3, 3)))

    def __call__(self, block: np.ndarray) -> np.ndarray:
        scaled = (block - self.origin) * self.scale
        scores = [np.interp(scaled[:, at], knots, _SCORES) for at, knots in self.knots.items()]
        whitened = (self._tamed(scaled) - self.mean) @ self.axes
        return np.column_stack([whitened, *scores]).astype(np.float32)


class _Standardised:
    """Wide features, which whitening would drown in noise."""

    def __init__(self, block: np.ndarray) -> None:
        self.origin, width = block.mean(axis=0, dtype=np.float64), block.shape[1]
        self.scale = _reciprocal((block - self.origin).std(axis=0) * (np.ptp(block, axis=0) > 0))
        signs = np.random.default_rng(0).choice([-1, 1], width) * (_WIDEST / width) ** 0.5
        places = np.arange(width), np.arange(width) % _WIDEST
        self.folding = sparse.csr_array((signs.astype(np.float32), places))

    def __call__(self, block: np.ndarray) -> np.ndarray:
        rows = compiled.rescaled(block, self.origin, self.scale)
        return rows if rows.shape[1] <= _WIDEST else np.asarray(rows @ self.folding)


def _reciprocal(spread: np.ndarray) -> np.ndarray:
    return np.asarray((spread > 0) / np.where(spread > 0, spread, 1))


class _Regime(NamedTuple):
    rate: float
    start: float  # the size of the first layer's weights
    penalty: float  # on them, which suppresses features that are noise
    patience: int  # steps without progress, beyond half of those taken


class Network:
    """Fits a row of `targets` for each sample: classes as one-hot rows, or else real numbers.

    Each sample counts by its share. Training stops when the `spare` ones gain no more. Units are
    rectified for classes, and sines for numbers, which they follow far more closely. Numbers that
    are `kinked`, as a network's own layers are, get rectified units too.
    """

    @one_blas_thread()
    def __init__(
        self,
        samples: Layer,
        targets: np.ndarray,
        shares: np.ndarray,
        spare: np.ndarray,
        hidden: int = 64,
        seed: int = 0,
        kinked: bool = False,
    ) -> None:
        self.is_smooth, is_narrow = targets.dtype != bool, samples.features <= NARROW
        self.has_sines = self.is_smooth and not kinked
        pilot = samples.thinned(max(256, (1 << 20) // samples.features))
        pilot.refuse_non_finite()
        self._inputs = (_Whitened if is_narrow else _Standardised)(pilot.block())
        X = np.concatenate(list(samples.scan("reading", lambda x: self._inputs(samples.block(x)))))
        regime = _Regime(0.003, 1, 2, 75)
        if kinked:
            regime = _Regime(0.01, 0.3, 0.1, 2000)
        elif is_narrow:
            penalty = (0.5 if self.is_smooth else 1.5) * min(X.shape[1] / 16, 4)
            regime = _Regime(0.01, 2, penalty, 600)
        sizes, random = (X.shape[1], hidden, hidden, targets.shape[1]), np.random.default_rng(seed)
        state = np.zeros((5, sum((a + 1) * b for a, b in pairwise(sizes))), np.float32)
        weights, gradients, averages = (_matrices(flat, sizes) for flat in state[:3])
        for matrix in weights:
            matrix[:] = random.normal(size=matrix.shape) / len(matrix) ** 0.5
        weights[0][:-1] *= regime.start
        weights[0][-1] = random.normal(size=hidden) * regime.start / 2
        chances = np.where(spare, 0, shares / shares[~spare].sum())
        held, wanted, counted = X[spare], targets[spare], shares[spare] / shares[spare].sum()
        best, best_step, penalty, self._weights = np.inf, 0, regime.penalty, weights
        for step in range(0, _MOST_STEPS, _STEPS_BETWEEN_CHECKS):
            draws = random.choice(len(X), (_STEPS_BETWEEN_CHECKS, _BATCH), p=chances)
            for taken, batch in enumerate(draws, step + 1):
                self._differentiate(weights, X[batch], targets[batch], gradients)
                gradients[0][:-1] += penalty * weights[0][:-1]
                compiled.adam(state, regime.rate, taken)
            samples.progress(f"training a probe on {samples.name}", taken, None)
            errors = self._predicted(self._forward(averages, held)[0][-1]) - wanted
            loss = float(counted @ (errors * errors).mean(axis=1))
            if self.is_smooth:  # the closer the fit, the less is noise
                penalty = regime.penalty * loss**0.5
            if loss < best:
                best_step = taken if loss < 0.998 * best else best_step
                best, self._weights = loss, _matrices(state[2].copy(), sizes)
            if taken > 1.5 * best_step + regime.patience:
                break

    def scores(self, block: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # what is not finite gets the cell -1
            return self._forward(self._weights, self._inputs(block))[0][-1].astype(np.float64)

    def _forward(
        self, weights: list[np.ndarray], rows: np.ndarray
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The layers from input to output, and what the hidden units were given."""
        layers, sums = [rows], []
        for matrix in weights[:-1]:
            sums.append(layers[-1] @ matrix[:-1] + matrix[-1])
            layers.append(np.sin(sums[-1]) if self.has_sines else np.maximum(sums[-1], 0))
        return [*layers, layers[-1] @ weights[-1][:-1] + weights[-1][-1]], sums

    def _predicted(self, scores: np.ndarray) -> np.ndarray:
        if self.is_smooth:
            return scores
        powers = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        return np.asarray(powers / powers.sum(axis=1, keepdims=True))

    def _differentiate(
        self, weights: list[np.ndarray], rows: np.ndarray, wanted: np.ndarray, out: list[np.ndarray]
    ) -> None:
        layers, sums = self._forward(weights, rows)
        error = self._predicted(layers.pop()) - wanted
        for matrix, layer, gradient in zip(weights[::-1], layers[::-1], out[::-1]):
            np.matmul(layer.T, error, out=gradient[:-1])
            gradient[-1] = error.sum(axis=0)
            if sums:
                error = error @ matrix[:-1].T
                error *= np.cos(sums.pop()) if self.has_sines else sums.pop() > 0


def _matrices(flat: np.ndarray, sizes: tuple[int, ...]) -> list[np.ndarray]:
    """Views of one vector, a matrix for each layer, whose last row is the bias."""
    ends = np.cumsum([(a + 1) * b for a, b in pairwise(sizes)])
    return [part.reshape(-1, width) for part, width in zip(np.split(flat, ends[:-1]), sizes[1:])]
