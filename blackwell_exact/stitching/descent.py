"""A good map for a large problem, proposed in floats. Nothing is proved here."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from blackwell_exact.kernel.rules.networks import Term, Vector
from blackwell_exact.stitching.branching import as_solution

Array = np.ndarray[Any, np.dtype[np.float64]]
_STARTS = 6
_SMOOTH_STEPS = 40
_MOST_LINES = 300


def propose(terms: Sequence[Term], steps: int) -> Vector:
    """From a few starts: descend a smooth loss, then move to the best place on random lines."""
    landscape = _Landscape(terms)
    random = np.random.default_rng(0)
    lines = min(_MOST_LINES, steps // (_STARTS * (100 + landscape.weights.size // 16)))
    best, most = np.zeros(landscape.weights.shape[1]), -1.0
    for start in range(_STARTS if best.size else 0):
        place = landscape.smooth_descent(start * random.normal(size=best.size), 3**-start)
        earned = landscape.gain(place)
        for _ in range(lines):
            moved = landscape.best_on_line(place, random.normal(size=best.size))
            if (now := landscape.gain(moved)) >= earned:
                place, earned = moved, now
        if earned > most:
            best, most = place, earned
    values = np.nan_to_num(landscape.to_parameters @ best)
    return as_solution([Fraction(value) for value in values.tolist()])


class _Landscape:
    """The terms in floats, over an orthonormal basis of what the parameters can do."""

    def __init__(self, terms: Sequence[Term]) -> None:
        forms = [form for term in terms for form, _ in term.conditions]
        largest = max(1, *[max(map(abs, form)) for form in forms])
        matrix = np.array([[entry / largest for entry in form] for form in forms])
        sizes = np.maximum(np.abs(matrix[:, :-1]).max(axis=0), 1e-150)
        left, singular, right = np.linalg.svd(matrix[:, :-1] / sizes, full_matrices=False)
        real = singular > 1e-12 * singular[0]
        unit = np.abs(matrix[:, -1]).max() or np.abs(matrix).max() or 1.0
        spread = np.sqrt(len(forms))
        self.weights, self.constants = left[:, real] * spread, matrix[:, -1] / unit
        self.to_parameters = right[real].T / singular[real] / sizes[:, None] * spread * unit
        counts = [len(term.conditions) for term in terms]
        self.starts = np.cumsum([0, *counts[:-1]])
        top = max(term.gain for term in terms)
        self.gains = np.array([term.gain / top for term in terms])
        self.shares = np.repeat(self.gains, counts) / len(forms)

    def gain(self, place: Array) -> float:
        margins = np.minimum.reduceat(self.weights @ place + self.constants, self.starts)
        return float(self.gains @ (margins > 1e-9))

    def smooth_descent(self, place: Array, outlier_weight: float) -> Array:
        """Reweighted least squares toward margin 1, giving less weight to hopeless conditions."""
        for _ in range(_SMOOTH_STEPS):
            margins = self.weights @ place + self.constants
            pull = self.shares * np.where(margins < 1, np.where(margins < -1, outlier_weight, 1), 0)
            curvature = (self.weights.T * pull) @ self.weights + 1e-6 * np.eye(len(place))
            place = (
                place + np.linalg.solve(curvature, self.weights.T @ (pull * (1.2 - margins))) / 2
            )
        return place

    def best_on_line(self, place: Array, direction: Array) -> Array:
        """Each term holds on an interval of the line. Go where most of them overlap."""
        margins, slopes = self.weights @ place + self.constants, self.weights @ direction
        reach = 4 * (1 + np.abs(place).max())
        roots = np.clip(-margins / np.where(np.abs(slopes) < 1e-30, 1e-30, slopes), -reach, reach)
        opens = np.maximum.reduceat(np.where(slopes >= 0, roots, -reach), self.starts)
        closes = np.minimum.reduceat(np.where(slopes < 0, roots, reach), self.starts)
        gains = self.gains * (opens < closes)
        times = np.concatenate([opens, closes])
        order = np.argsort(times)
        totals = np.cumsum(np.concatenate([gains, -gains])[order])[:-1]
        times = times[order]
        at = np.argmax(np.where(np.diff(times) > 1e-9, totals, -1))
        moved: Array = place + (times[at] + times[at + 1]) / 2 * direction
        return moved if np.abs(moved).max() < 1e6 else place
