"""The figure and table of pixel_shuffle.py. To redraw them from stored results:

python examples/pixel_shuffle_report.py docs/pixel-shuffle.json
"""

import json
import sys
from pathlib import Path
from statistics import fmean, stdev

from blackwell_exact.reports.figures import COLOURS, Picture

KINDS = {"self": COLOURS[2], "plain": COLOURS[0], "shuffled": COLOURS[1]}


def points(stitch, kind):
    return [100 * run["penalty"] for run in stitch["runs"][kind]]


def table(results):
    kinds = [*KINDS, "plain, least squares", "shuffled, least squares"]
    rows = [["layer", "top", "own error", *kinds], ["---"] * (3 + len(kinds))]
    for stitch in results["stitches"]:
        penalties = [points(stitch, kind) for kind in kinds]
        cells = [f"{fmean(p):z.2f}" + (f" ± {stdev(p):.2f}" if p[1:] else "") for p in penalties]
        rows.append(
            [f"block{stitch['depth']}", stitch["top"], f"{stitch['own_error']:.2%}", *cells]
        )
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def figure(results):
    picture = Picture(9.6, 4.0)
    stitching, bounds, cka = picture.subplots(1, 3, width_ratios=[2.2, 1, 1])
    layers = results["layers"]
    draw_penalties(stitching, results["stitches"], [layer["depth"] for layer in layers])
    for place, layer in enumerate(layers):
        for shift, (lower, estimate, upper) in zip((-0.12, 0.12), layer["bounds"]):
            errors = [[100 * (estimate - lower)], [100 * (upper - estimate)]]
            bounds.errorbar(place + shift, 100 * estimate, errors, fmt="ko", capsize=4, ms=4)
    bounds.sharey(stitching)
    bounds.set(title="Deficiency, each way\n(readouts, 95% bounds)", ylabel="points")
    bars = cka.bar(range(len(layers)), [layer["cka"] for layer in layers], 0.5, color="0.6")
    cka.bar_label(bars, fmt="%.3f")
    cka.set(title="Linear CKA\nof plain with shuffled", ylim=(0, 1.1))
    for axes in (stitching, bounds, cka):
        names = [f"block{x['depth']}\n{'x'.join(map(str, x['shape']))}" for x in layers]
        axes.set_xticks(range(len(layers)), names)
        axes.set_xlim(-0.5, len(layers) - 0.5)
        axes.spines[["top", "right"]].set_visible(False)
    return picture


def draw_penalties(axes, stitches, depths):
    tops = sorted({stitch["top"] for stitch in stitches})
    for stitch in stitches:
        top = tops.index(stitch["top"])
        for column, (kind, colour) in enumerate(KINDS.items()):
            values = points(stitch, kind)
            place = depths.index(stitch["depth"]) + 0.28 * (column - 1) + 0.1 * (top - 0.5)
            label = kind if stitch is stitches[0] else None
            style = {"color": colour, "marker": "o^"[top], "fillstyle": "none", "linestyle": ""}
            axes.plot([place] * len(values), values, label=label, **style)
    axes.axhline(0, color="0.8", linewidth=0.8, zorder=0)
    axes.legend(frameon=False)
    title = "Stitching penalty\n(a mark for each seed, a shape for each top network)"
    axes.set(title=title, ylabel="points of test error")


if __name__ == "__main__":
    file = Path(sys.argv[1])
    stored = json.loads(file.read_text())
    figure(stored).save(file.with_suffix(".png"))
    print(table(stored))
