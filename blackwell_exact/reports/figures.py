"""What every picture shares: a figure that saves atomically, safe labels, and a heat map."""

import warnings
from collections.abc import Callable, Sequence
from fractions import Fraction
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from blackwell_exact.disk import write_atomically
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import decimal, printable

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
DASHES = ("-", "--", "-.", ":")
FORMATS = ("png", "svg", "pdf")
_MOST_NAMED = 30  # rows or columns that get a tick each
_MOST_WRITTEN = 12  # rows or columns whose cells have room for text


class Picture(Figure):
    """A matplotlib figure that needs no pyplot or display, and renders in a notebook."""

    def __init__(self, width: float = 6.4, height: float = 4.4) -> None:
        super().__init__(figsize=(width, height), dpi=150, layout="constrained")

    def save(self, path: str | PathLike[str]) -> None:
        """Write PNG, SVG or PDF, by the path's suffix."""
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in FORMATS:
            raise InputError(f"cannot draw to {path}: end the name with .png, .svg or .pdf")
        write_atomically(path, self._drawn_as(kind))

    def draw(self, renderer: Any) -> None:
        """Labels hold users' text, which must never reach LaTeX, whatever the settings say."""
        with rc_context({"text.usetex": False, "text.parse_math": True}):
            for text in self.findobj(Text):
                text.set(usetex=False, parse_math=True)
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        return self._drawn_as("png")

    def _drawn_as(self, kind: str) -> bytes:
        drawing = BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box, which says so
            self.savefig(drawing, format=kind)
        return drawing.getvalue()


def plain(text: str, longest: int = 40) -> str:
    """Users' text for a label, which matplotlib will not read as mathematics."""
    shown = printable(text)
    clipped = shown if len(shown) <= longest else shown[: longest - 1] + "\N{HORIZONTAL ELLIPSIS}"
    return clipped.replace("$", r"\$")


def short(value: Fraction) -> str:
    """A number that fits in a label."""
    fits = abs(value.numerator) < 1000 and value.denominator < 1000
    return str(value) if fits else decimal(value, 3)


def heat_map(
    axes: Axes,
    values: Any,
    side: Sequence[str] | None = None,
    top: Sequence[str] | None = None,
    *,
    label: str = "",
    limits: tuple[float, float] = (0, 1),
    cell_text: Callable[[int, int], str] | None = None,
) -> None:
    """Shade a matrix of floats. `cell_text(row, column)` fills the cells if they are few."""
    grid = np.asarray(values, dtype=float)
    axes.set_facecolor("0.75")  # shows where a value is NaN, which white would pass off as 0
    image = axes.imshow(grid, cmap="Blues", vmin=limits[0], vmax=limits[1], aspect="auto")
    axes.figure.colorbar(image, ax=axes, label=label)
    _name_ticks(axes.yaxis, side, grid.shape[0])
    _name_ticks(axes.xaxis, top, grid.shape[1])
    if top and len(top) <= _MOST_NAMED and len(top) * max(map(len, top)) > 40:
        axes.tick_params(axis="x", labelrotation=90)
    if cell_text and max(grid.shape) <= _MOST_WRITTEN:
        size = 10 if grid.shape[1] <= 6 else 7
        for row, column in np.argwhere(~np.isnan(grid)).tolist():
            ink = "white" if grid[row, column] > 0.4 * limits[0] + 0.6 * limits[1] else "black"
            text = plain(cell_text(row, column))
            axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=size)


def _name_ticks(axis: Axis, names: Sequence[str] | None, count: int) -> None:
    if count <= _MOST_NAMED:
        labels = names or [str(index + 1) for index in range(count)]
        axis.set_ticks(range(count), [plain(name, 24) for name in labels])
    else:
        axis.set_major_locator(MaxNLocator(integer=True))
        axis.set_major_formatter(FuncFormatter(lambda place, _: f"{place + 1:.0f}"))
