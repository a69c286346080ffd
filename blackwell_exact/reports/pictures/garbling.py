"""A garbling as a heat map."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment, as_experiment
from blackwell_exact.reports.figures import Picture, heat_map, plain, short


def plot_garbling(garbling: Any, names: Sequence[str] = ("P", "Q")) -> Picture:
    """A heat map of a garbling, or of the one in an answer of `dominates` or `deficiency`."""
    matrix = getattr(garbling, "garbling", garbling)
    if matrix is None:
        raise InputError("there is no garbling to draw: the first experiment does not dominate")
    picture = Picture(5.6, 4.6)
    draw_garbling(picture.subplots(), as_experiment(matrix), getattr(garbling, "names", names))
    return picture


def draw_garbling(axes: Axes, garbling: Experiment, names: Sequence[str]) -> None:
    first, second = (plain(str(name), 24) for name in names)
    values = garbling.to_numpy()
    heat_map(
        axes,
        values,
        garbling.states,
        garbling.signals,
        label="probability",
        limits=(0, 1 if values.shape[1] <= 12 else values.max()),
        cell_text=lambda row, column: short(garbling[row, column]),
    )
    axes.set(title="The garbling", ylabel=f"signal of {first}", xlabel=f"signal of {second}")
