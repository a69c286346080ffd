"""The testing curves of experiments with two states."""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from itertools import cycle
from typing import NamedTuple

from matplotlib.axes import Axes

from blackwell_exact.model.curves import curve_corners
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.matrix import Matrix, Rows
from blackwell_exact.reports.figures import COLOURS, DASHES, Picture, plain, short
from blackwell_exact.reports.pictures.names import Named, state_labels, with_names


def plot_testing_curves(*experiments: Rows, names: Sequence[str] | None = None) -> Picture:
    """Power against size for two states. For a pair, the largest gap each way is marked."""
    picture = Picture(5.2, 5)
    draw_testing_curves(picture.subplots(), with_names(experiments, names))
    return picture


class Gap(NamedTuple):
    height: Fraction
    size: Fraction
    power: Fraction  # of the lower curve


def largest_gap(lower: Experiment, upper: Experiment) -> Gap:
    """Where the second testing curve most exceeds the first, which is at one of its corners."""
    sizes, powers = curve_corners(lower)
    (d, e), (own_d, own_e) = lower.denominators, upper.denominators
    gaps = []
    for size, power in zip(*curve_corners(upper)):
        at = bisect_right(sizes, size * d // own_d) - 1
        run, rise = (
            (1, 0) if sizes[at] == d else (sizes[at + 1] - sizes[at], powers[at + 1] - powers[at])
        )
        reached = powers[at] * run * own_d + rise * (size * d - sizes[at] * own_d)
        scale = e * run * own_d
        gaps.append((Fraction(power * scale - reached * own_e, scale * own_e), size, power))
    height, size, power = max(gaps)
    return Gap(height, Fraction(size, own_d), Fraction(power, own_e) - height)


def draw_testing_curves(axes: Axes, named: Named) -> None:
    null, alternative = state_labels(named, 2, "testing curves")
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    lines = []
    for (_, experiment), colour, dash in zip(named, cycle(COLOURS), cycle(DASHES)):
        corners = Matrix.from_integers(curve_corners(experiment), experiment.denominators)
        marker = "o" if corners.shape[1] <= 30 else ""
        lines += axes.plot(*corners.to_numpy(), dash, color=colour, marker=marker, markersize=4)
    labels = [plain(name) for name, _ in named]
    for (name, ahead), (_, behind), colour in zip(named, named[::-1], COLOURS):
        if len(named) == 2 and (gap := largest_gap(behind, ahead)).height > 0:
            size, low, high = map(float, (gap.size, gap.power, gap.power + gap.height))
            band = (size, size), (low, high)
            lines += axes.plot(*band, color=(colour, 0.3), linewidth=9, solid_capstyle="butt")
            labels.append(
                f"{plain(name, 20)} leads by {short(gap.height)}\nat size {short(gap.size)}"
            )
    axes.set(title="Testing curves", aspect="equal")
    axes.set_xlabel(f"size: P(guess {alternative} | {null})")
    axes.set_ylabel(f"power: P(guess {alternative} | {alternative})")
    axes.legend(lines, labels, loc="lower right", frameon=False)
