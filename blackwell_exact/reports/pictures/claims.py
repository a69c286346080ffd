"""Pictures of audited claims, such as a claim's truth along its parameter."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import isfinite
from os import PathLike
from pathlib import Path

from matplotlib.axes import Axes

from blackwell_exact.claims.outcome import Audit, Outcome, Stretch, TruthSet
from blackwell_exact.claims.parametric import along_parameter
from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.reading import Json, from_data
from blackwell_exact.kernel.rules.curves import CurveAbove
from blackwell_exact.kernel.rules.order import Garbling, OrderFact, Separation
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.order.dominance import Comparison, Dominance
from blackwell_exact.parametric.line import Region
from blackwell_exact.reports.figures import COLOURS, Picture, plain
from blackwell_exact.reports.pictures.pairs import plot_comparison

_LEVELS = {True: 1.0, None: 0.5, False: 0.0}
_WORDS = {True: "holds", None: "not judged", False: "fails"}
_INKS = {True: COLOURS[0], None: "0.55", False: COLOURS[1]}


def plot_truth(claim: Outcome | Region) -> Picture:
    """Draw the values of its one real parameter at which a claim holds.

    Give an outcome of `audit`, or the result of `truth_set`. A hollow dot is an end that is left
    out.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> region = bx.truth_set("dominates(bec(e), bsc(1/10))", "0 <= e <= 1")
    >>> bx.plot_truth(region).save("truth.svg")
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


def save_audit_plots(audit: Audit, folder: str | PathLike[str]) -> list[Path]:
    """Write one PNG for each claim that has a truth set or compares two experiments."""
    written = []
    for outcome, stem in zip(audit.outcomes, audit.certificate_names()):
        if (picture := picture_of(outcome)) is not None:
            written.append(Path(folder) / f"{stem}.png")
            picture.save(written[-1])
    return written


def picture_of(outcome: Outcome) -> Picture | None:
    if outcome.truth_set is not None:
        return plot_truth(outcome)
    answer = _first_pair(outcome)
    if answer is None:
        return None
    picture = plot_comparison(answer)
    pair = answer.forward if isinstance(answer, Comparison) else answer
    entries = f"P = {plain(pair.P.inline(), 44)},  Q = {plain(pair.Q.inline(), 44)}"
    picture.suptitle(
        f"{plain(outcome.id, 70)}: {outcome.verdict_words}\n{entries}", fontweight="normal"
    )
    return picture


def _first_pair(outcome: Outcome) -> Comparison | Dominance | None:
    """The first pair that the certificate orders, in both directions if it has both."""
    kinds = Garbling.kind, CurveAbove.kind, Separation.kind
    orders = (record for record in _records(outcome.certificate) if record.get("kind") in kinds)
    if (first := next(orders, None)) is None:
        return None
    reverse = next((r for r in orders if (r["Q"], r["P"]) == (first["P"], first["Q"])), None)
    try:
        forward = _answer(from_data(OrderFact, first), ("P", "Q"))
        if reverse is None:
            return forward
        return Comparison(forward, _answer(from_data(OrderFact, reverse), ("Q", "P")))
    except InvalidCertificate:  # its entries are functions of parameters, not numbers
        return None


def _answer(fact: OrderFact, names: tuple[str, str]) -> Dominance:
    return Dominance(fact, Experiment(fact.P), Experiment(fact.Q), names)


def _records(data: Json) -> Iterator[dict[str, Json]]:
    """Every record in a certificate, outermost first. Matrices are not entered."""
    if isinstance(data, dict):
        yield data
    for part in data.values() if isinstance(data, dict) else data or ():
        if isinstance(part, dict) or (isinstance(part, list) and not _is_matrix(part)):
            yield from _records(part)


def _is_matrix(rows: list[Json]) -> bool:
    return bool(rows) and all(type(row) is list and set(map(type, row)) == {str} for row in rows)
