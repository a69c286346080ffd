"""The posteriors of experiments with three states, on the triangle."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.operations import minimal
from blackwell_exact.model.problem import read_prior
from blackwell_exact.reports.figures import COLOURS, Picture, plain
from blackwell_exact.reports.pictures.names import Named, state_labels, with_names

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def plot_posteriors(
    *experiments: Rows, prior: Any = None, names: Sequence[str] | None = None
) -> Picture:
    """Each signal's posterior on the triangle of three states; its area is its probability."""
    picture = Picture(5.6, 5)
    draw_posteriors(picture.subplots(), with_names(experiments, names), prior)
    return picture


def draw_posteriors(axes: Axes, named: Named, prior: Any) -> None:
    states, first = state_labels(named, 3, "posteriors on the triangle"), named[0][1]
    weights = read_prior(prior, 3, first.states)
    axes.fill(*_TRIANGLE.T, facecolor="none", edgecolor="0.4")
    for (x, y), state, shift in zip(_TRIANGLE, states, (-0.07, -0.07, 0.06)):
        axes.text(x, y + shift, state, ha="center", va="center")
    keys = []
    for (_, experiment), colour, marker in zip(named, cycle(COLOURS), cycle("oD^s")):
        joint = minimal(experiment).to_numpy().T * np.array(weights, dtype=float)
        joint = joint[joint.any(axis=1)]
        masses = joint.sum(axis=1)
        points = (joint / masses[:, None]) @ _TRIANGLE
        axes.fill(*_hull(points).T, facecolor=(colour, 0.08), edgecolor=(colour, 0.6))
        area = (450 if marker in "Ds" else 700) * masses + 3
        axes.scatter(points[:, 0], points[:, 1], area, colour, marker=marker, alpha=0.6, lw=0)
        keys += axes.plot([], [], marker, color=colour)
    centre = np.array(weights, dtype=float) @ _TRIANGLE
    keys += axes.plot(*centre, "+", color="black", markersize=9)
    axes.set(title="Posteriors (area: the signal's probability)", aspect="equal")
    axes.set(xlim=(-0.12, 1.12), ylim=(-0.12, 0.98))
    axes.set_axis_off()
    labels = [plain(name, 20) for name, _ in named]
    axes.legend(keys, [*labels, "the prior"], loc="upper left", frameon=False)


def _hull(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import ConvexHull

    # QJ jiggles the input, so that points on one line still have a hull.
    return points if len(points) < 4 else points[ConvexHull(points, qhull_options="QJ").vertices]
