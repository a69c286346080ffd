"""A claim's truth along its parameter."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import isfinite

from matplotlib.axes import Axes

from blackwell_exact.claims.outcome import Outcome, Stretch, TruthSet
from blackwell_exact.claims.regions.stretches import along_parameter
from blackwell_exact.errors import InputError
from blackwell_exact.parametric.results import Region
from blackwell_exact.reports.figures import COLOURS, Picture, plain

_LEVELS = {True: 1.0, None: 0.5, False: 0.0}
_WORDS = {True: "holds", None: "not judged", False: "fails"}
_INKS = {True: COLOURS[0], None: "0.55", False: COLOURS[1]}


def plot_truth(claim: Outcome | Region) -> Picture:
    """Where a claim with one real parameter holds. A hollow dot is an end that is left out.

    Give an outcome of `audit`, or the result of `truth_set`.
    """
    found = _within_range(claim) if isinstance(claim, Region) else getattr(claim, "truth_set", None)
    if not isinstance(found, TruthSet) or not found.stretches:
        raise InputError("only a claim with one real parameter has a truth set to draw")
    picture = Picture(7, 3)
    axes = picture.subplots()
    places, to_scale = _places(found.stretches)
    for stretch in found.stretches:
        _draw_stretch(axes, stretch, places)
    ends = [end for end in places if isfinite(end[0])]
    axes.set_xticks([places[end] for end in ends], [_tick(*end) for end in ends])
    if len(ends) > 5:
        axes.tick_params(axis="x", labelrotation=90)
    truths = list(dict.fromkeys([True, False, *(stretch.truth for stretch in found.stretches)]))
    axes.set_yticks([_LEVELS[truth] for truth in truths], [_WORDS[truth] for truth in truths])
    axes.set(ylim=(-0.3, 1.3), xlabel=plain(found.parameter) + " (not to scale)" * (not to_scale))
    axes.grid(axis="x", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    heading = f"{plain(claim.id, 70)}\n" if isinstance(claim, Outcome) else ""
    axes.set_title(f"{heading}true for: {plain(found.text, 70)}", fontsize=11)
    return picture


def _within_range(region: Region) -> TruthSet:
    found = along_parameter(region)
    kept = [s for s in found.stretches if s.truth is not None or isfinite(s.high - s.low)]
    return replace(found, stretches=tuple(kept))


End = tuple[float, str]  # the text tells apart ends that are closer than floats can


def _ends(stretch: Stretch) -> tuple[End, End]:
    return (stretch.low, stretch.low_text), (stretch.high, stretch.high_text)


def _places(stretches: Sequence[Stretch]) -> tuple[dict[End, float], bool]:
    """Where each end is drawn: to scale, unless two labels would then collide."""
    ends = list(dict.fromkeys(end for stretch in stretches for end in _ends(stretch)))
    finite = [value for value, _ in ends if isfinite(value)] or [0.0]
    span = finite[-1] - finite[0] or 1.0
    if any(right - left < span / 9 for left, right in pairwise(finite)) or not isfinite(span):
        return {end: float(index) for index, end in enumerate(ends)}, False
    return {end: min(max((end[0] - finite[0]) / span, -0.3), 1.3) for end in ends}, True


def _tick(value: float, text: str) -> str:
    is_simple = len(text) <= 7
    return plain(text, 26) + ("" if is_simple else f"\n\N{ALMOST EQUAL TO} {value:.4g}")


def _draw_stretch(axes: Axes, stretch: Stretch, places: dict[End, float]) -> None:
    level, ink, ends = _LEVELS[stretch.truth], _INKS[stretch.truth], _ends(stretch)
    axes.plot([places[end] for end in ends], [level, level], color=ink, linewidth=3)
    for end, closed, arrow in zip(ends, (stretch.low_closed, stretch.high_closed), "<>"):
        marker, filled = ("o", closed) if isfinite(end[0]) else (arrow, True)
        face = ink if filled else "white"
        axes.plot(places[end], level, marker, color=ink, mfc=face, ms=9, mew=2, zorder=3 + filled)
