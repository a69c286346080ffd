"""The Hasse diagram of a set of experiments, drawn in layers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import mean
from typing import Any

from matplotlib.collections import LineCollection

from blackwell_exact.kernel import limits
from blackwell_exact.model.matrix import Rows
from blackwell_exact.order.partial_order import PartialOrder, blackwell_order
from blackwell_exact.reports.figures import COLOURS, Picture, plain

CLASSES_DRAWN = 200
_NAMES_IN_A_BOX = 4
_LONGEST_SIDE = 40  # inches
_SWEEPS = 6


def plot_hasse(order: PartialOrder | Mapping[str, Rows] | Iterable[Rows]) -> Picture:
    """Draw a partial order, with a line down from each experiment to those just below it.

    Equivalent experiments share a box. Give the result of `partial_order`, or the experiments to
    put in Blackwell's order.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> channels = {"erasing": bx.bec("1/5"), "flipping": bx.bsc("1/10"), "z": bx.z_channel("1/2")}
    >>> bx.plot_hasse(channels).save("order.svg")
    """
    if not isinstance(order, PartialOrder):
        order = blackwell_order(order)
    limits.at_most(CLASSES_DRAWN, len(order.classes), "classes to draw in a Hasse diagram")
    labels = {group[0]: _label(group) for group in order.classes}
    inches: dict[Hashable, float] = {
        name: 0.09 * max(map(len, text.split("\n"))) + 0.45 for name, text in labels.items()
    }
    places, paths = layout(inches, order.edges)
    width = 2 * max(abs(x) + inches.get(node, 0) / 2 for node, (x, _) in places.items()) + 0.4
    layers = 1 - min(y for _, y in places.values())
    height = layers * (0.65 + 0.18 * max(text.count("\n") + 1 for text in labels.values()))
    scale = min(1, _LONGEST_SIDE / max(width, height))
    picture = Picture(max(width * scale, 4.5), height * scale + 0.6)
    axes = picture.subplots()
    lines = [[places[node] for node in path] for path in paths]
    axes.add_collection(LineCollection(lines, colors="0.35", linewidths=1.2 * scale))
    box = {"boxstyle": "round,pad=0.4", "facecolor": "#e8f2f9", "edgecolor": COLOURS[0]}
    for name, text in labels.items():
        axes.text(*places[name], text, ha="center", va="center", bbox=box, fontsize=10 * scale)
    axes.set(xlim=(-width / 2, width / 2), ylim=(0.5 - layers, 0.5))
    axes.set_title(f"{order.title}: the more informative above")
    axes.set_axis_off()
    return picture


def _label(names: Sequence[str]) -> str:
    shown = [plain(name, 28) for name in names[:_NAMES_IN_A_BOX]]
    more = [f"{len(names) - len(shown)} more"] * (len(names) > len(shown))
    return "\n= ".join(shown + more)


def layout(
    widths: dict[Any, float], edges: Sequence[tuple[str, str]]
) -> tuple[dict[Hashable, tuple[float, int]], list[list[Hashable]]]:
    """A place for each node, and each edge as a path. Edges come in order from the top.

    An edge that crosses a layer gets a place of its own there, so it never runs behind a box.
    """
    depth: dict[Hashable, int] = dict.fromkeys(widths, 0)
    for upper, lower in edges:
        depth[lower] = max(depth[lower], depth[upper] + 1)
    paths: list[list[Hashable]] = []
    for upper, lower in edges:
        bends = {(upper, lower, level): level for level in range(depth[upper] + 1, depth[lower])}
        depth.update(bends.items())
        paths.append([upper, *bends, lower])
    layers: list[list[Hashable]] = [[] for _ in range(max(depth.values()) + 1)]
    for node, level in depth.items():
        layers[level].append(node)
    above, below = defaultdict(list), defaultdict(list)
    for start, end in (step for path in paths for step in pairwise(path)):
        above[end].append(start)
        below[start].append(end)
    across: dict[Hashable, float] = dict.fromkeys(depth, 0.0)
    for sweep in range(_SWEEPS + 1):  # each node moves toward its neighbours, to untangle edges
        near = below if sweep % 2 else above
        for layer in layers[:: -1 if sweep % 2 else 1]:
            layer.sort(key=lambda node: mean(map(across.__getitem__, near[node] or [node])))
            across |= _side_by_side(layer, widths)
    return {node: (across[node], -level) for node, level in depth.items()}, paths


def _side_by_side(layer: Sequence[Hashable], widths: dict[Any, float]) -> dict[Hashable, float]:
    sizes = [widths.get(node, 0.2) for node in layer]
    left, middles = -sum(sizes) / 2, {}
    for node, size in zip(layer, sizes):
        middles[node], left = left + size / 2, left + size
    return middles
