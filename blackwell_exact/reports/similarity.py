"""The decoding measures as text, JSON and a heat map."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from blackwell_exact.decoding.grids import LayerGrid
from blackwell_exact.decoding.measures import MEASURES, ON_REQUEST, Similarity
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import as_text, printable

if TYPE_CHECKING:
    from blackwell_exact.reports.figures import Picture

_UP_TO_ONE = ("cka", "debiased_cka", "rbf_cka", "cca")


class Requests(NamedTuple):
    """What is reported of a pair beyond the usual measures. A count of 0 leaves its test out."""

    measures: Sequence[str] = ()
    resamples: int = 0
    permutations: int = 0
    seed: int = 0


def _extras(
    found: Similarity, asked: Requests
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """The measures, with the intervals and the chance levels of those that are defined."""
    values = {name: found.measure(name) for name in [*MEASURES, *asked.measures]}
    tested = [name for name in asked.measures or MEASURES if values[name] is not None]
    return (
        values,
        found.intervals(tested, 0.95, asked.resamples, asked.seed) if asked.resamples else {},
        found.chances(tested, asked.permutations, asked.seed) if asked.permutations else {},
    )


def pair_text(found: Similarity, asked: Requests) -> str:
    from blackwell_exact.decoding.expressions import show_number

    sides = [
        f"{printable(name)}: {found.samples:,} samples x {features:,} "
        f"feature{'s' * (features != 1)}, rank {rank:,}"
        for name, features, rank in zip(found.names, found.features, found.ranks)
    ]
    values, intervals, chances = _extras(found, asked)
    shown = {name: "undefined" if x is None else show_number(x) for name, x in values.items()}
    width, lines = max(map(len, shown.values())), []
    for name, text in shown.items():
        lines.append(f"{name:<19} {text:<{width}}  {_meaning(name, found)}")
        if name in intervals:
            lines.append(
                "{:<20}approximate 95% interval {:.4g} to {:.4g}".format("", *intervals[name])
            )
        if name in chances:
            _, mean, p_value = chances[name]
            verdict = "more alike than" if p_value <= 0.05 else "not distinguishable from"
            lines.append(f"{'':<20}{verdict} chance, which gives {mean:.4g} (p = {p_value:.3g})")
    return "\n".join([*sides, "", *lines, *[f"Note: {printable(n)}." for n in found.notes()]])


def pair_data(found: Similarity, asked: Requests) -> dict[str, Any]:
    """Measures are floats, or null where undefined. In exact mode, `exact` has their text too."""
    values, intervals, chances = _extras(found, asked)
    data: dict[str, Any] = {
        **{name: _float(value) for name, value in values.items()},
        "ridge": _float(found.ridge),
        "samples": found.samples,
        "features": found.features,
        "ranks": found.ranks,
        "participation_ratios": list(map(_float, found.participation_ratios)),
        "notes": found.notes(),
    }
    if found.exact:
        data["exact"] = {name: _exact_text(x) for name, x in values.items() if type(x) is not float}
    if intervals:
        data["bootstrap"] = intervals
    if chances:
        data["permutation_test"] = {name: chance._asdict() for name, chance in chances.items()}
    return data


def grid_text(grid: LayerGrid, measures: Sequence[str]) -> str:
    head = f"{grid.samples:,} samples; rows are the first model's layers, columns the second's"
    tables = [f"{name}: {_meaning(name, grid)}\n{grid.table(name).text()}" for name in measures]
    return "\n\n".join([head, *tables])


def grid_data(grid: LayerGrid, measures: Sequence[str]) -> dict[str, Any]:
    return {
        "rows": grid.rows,
        "columns": grid.columns,
        "samples": grid.samples,
        "ridge": grid.ridge,
        **{name: grid.values(name).tolist() for name in measures},
    }


def plot_layers(grid: LayerGrid, measures: str | Sequence[str] = "cka") -> "Picture":
    """A heat map of each measure, over all pairs of layers. Undefined pairs are grey."""
    from blackwell_exact.reports.figures import Picture

    names = [measures] if isinstance(measures, str) else measures
    across = min(len(names), 3)
    down = -(-len(names) // across)
    figure = Picture(width=5.6 * across, height=4.4 * down)
    for place, name in enumerate(names, 1):
        _draw(figure.add_subplot(down, across, place), grid, name)
    return figure


def _draw(axes: Any, grid: LayerGrid, measure: str) -> None:
    from blackwell_exact.reports.figures import heat_map

    values = grid.values(measure)
    top = 1 if measure in _UP_TO_ONE else values.filled(0).max() or 1
    heat_map(
        axes,
        values.filled(float("nan")),
        list(map(str, grid.rows)),
        list(map(str, grid.columns)),
        label=measure,
        limits=(0, top),
        cell_text=lambda row, column: f"{values[row, column]:{'.2f' if top == 1 else '.3g'}}",
    )
    axes.set(title=measure, ylabel="first model", xlabel="second model")


def _meaning(measure: str, found: Similarity | LayerGrid) -> str:
    return (MEASURES | ON_REQUEST)[measure] + f"; ridge {float(found.ridge):g}" * (
        measure == "gulp"
    )


def _float(value: Any) -> float | None:
    if value is None or isinstance(value, float):
        return value
    from blackwell_exact.decoding.expressions import read_algebraic

    return float(read_algebraic(value))


def _exact_text(value: Any) -> str | None:
    """Text that sympy reads back."""
    if value is None or isinstance(value, Fraction):
        return None if value is None else as_text(value)
    from sympy import sstr

    try:
        return str(sstr(value, order="none"))  # ordering the terms would evaluate each root
    except ValueError:  # Python's limit on the digits that it prints
        raise InputError("an exact value is too long to print; leave out --exact") from None
