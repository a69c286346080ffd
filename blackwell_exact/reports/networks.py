"""Comparisons of trained layers, profiles and stitching sweeps, as JSON and as pictures."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from blackwell_exact.kernel.writing import to_data
from blackwell_exact.neural.bridge import CERTIFIED_LABELS, Bridge
from blackwell_exact.neural.confidence import Bounds
from blackwell_exact.neural.profiles import MARKS, Profile
from blackwell_exact.neural.readouts import Design
from blackwell_exact.neural.verdicts import ABOUT, Direction

if TYPE_CHECKING:
    from blackwell_exact.neural.penalties import StitchSweep
    from blackwell_exact.reports.figures import Picture

_SCOPE = "the bounds concern the readouts; each verdict concerns what its 'about' names"


def bridge_data(bridge: Bridge) -> dict[str, Any]:
    design = bridge.binning.design
    is_small = len(design.labels.names) <= CERTIFIED_LABELS
    return {
        "scope": _SCOPE,
        "names": bridge.names,
        "level": bridge.level,
        "tolerance": bridge.a_to_b.tolerance,
        "a_to_b": _direction(bridge.a_to_b, is_small),
        "b_to_a": _direction(bridge.b_to_a, is_small),
        "relation_of_binned_samples": bridge.relation if is_small else None,
        **_design(design),
        "binning": bridge.binning.description(),
        "notes": bridge.notes,
        "sweep": [
            {"cells": step.cells, "a_to_b": _bounds(step.a_to_b), "b_to_a": _bounds(step.b_to_a)}
            for step in bridge.sweep
        ],
        "files": list(map(asdict, bridge.files)),
    }


def profile_data(profile: Profile) -> dict[str, Any]:
    readouts = profile.readouts()
    return {
        "scope": _SCOPE,
        "level": profile.standard.level,
        "tolerance": profile.standard.tolerance,
        **_design(profile.design),
        "layers": [
            {"name": name, "risk": risk, "readout": readouts[name]}
            for name, risk in profile.risks.items()
        ],
        "pairs": [
            {"from": a, "to": b, **_findings(way)} for (a, b), way in profile.directions.items()
        ],
        "notes": profile.notes(),
    }


def _design(design: Design) -> dict[str, Any]:
    sizes = {role: len(rows) for role, rows in design.split._asdict().items()}
    return {"labels": design.labels.names, "samples": sizes}


def _bounds(bounds: Bounds) -> dict[str, Any]:
    return {"estimate": bounds.estimate, "lower": bounds.lower, "upper": bounds.upper}


def _findings(way: Direction) -> dict[str, Any]:
    return _bounds(way) | {
        "mean": _bounds(way.mean),
        "layers": way.layers._asdict(),
        "verdict": way.verdict,
        "about": ABOUT[way.verdict],
        "headline": way.headline(),
        "samples_needed": way.samples_needed,
    }


def _direction(way: Direction, with_problem: bool) -> dict[str, Any]:
    data, gap, found = _findings(way), way.evidence, way.reproduction
    for part, bounds in ((data, way), (data["mean"], way.mean)):
        part["approximate_bootstrap"] = bounds.bootstrap._asdict()
    data["problem"] = None
    if with_problem:
        data["problem"] = {
            "labels": way.problem.states,
            "actions": way.problem.actions,
            "prior": to_data(way.problem.prior),
            "loss": to_data(way.problem.loss),
            "risks": [gap.first_risk, gap.second_risk],
            "significant": gap.significant,
        }
    return data | {"reproduction": found and found._asdict() | {"exact": found.exact}}


def plot_bridge(bridge: Bridge) -> "Picture":
    from blackwell_exact.reports.figures import COLOURS, Picture, plain

    picture = Picture(7.6, 3.4)
    axes: Any = picture.add_subplot()
    names = []
    for way in bridge.directions:
        first, second = (plain(name, 24) for name in way.names)
        names += [f"{first} to {second}\n{way.verdict}", "its mean over labels"]
    rows = [each for way in bridge.directions for each in (way, way.mean)]
    places = range(len(rows))
    proved = [x.lower for x in rows], [x.upper for x in rows]
    axes.hlines(places, *proved, COLOURS[0], label=f"{100 * bridge.level:g}% bounds")
    approximate = zip(*(x.bootstrap for x in rows))
    axes.hlines(places, *approximate, COLOURS[5], lw=7, zorder=1, label="bootstrap (approximate)")
    axes.plot([x.estimate for x in rows], places, "ko", ms=4, label="estimate")
    axes.axvline(bridge.a_to_b.tolerance, color="0.6", ls=":", label="tolerance")
    axes.set_yticks(places, names)
    axes.set(xlabel="deficiency between the readouts", ylim=(len(rows) - 0.5, -0.5))
    picture.legend(loc="outside upper center", ncols=4, frameon=False)
    return picture


def plot_profile(profile: Profile) -> "Picture":
    from blackwell_exact.reports.figures import COLOURS, Picture, heat_map, plain

    grids, ways = profile.grids(), profile.directions
    picture = Picture(4.6 + 6.4 * len(grids), 6)
    risks, *maps = picture.subplots(1, 1 + len(grids), width_ratios=[0.6] + [1] * len(grids))
    numbers = {name: at for at, name in enumerate(profile.risks, 1)}
    for (side, _), colour in zip(grids, COLOURS):
        risks.plot([profile.risks[x] for x in side], [numbers[x] for x in side], "o-", color=colour)
    risks.set_yticks(list(numbers.values()), [f"{plain(x, 32)}  {at}" for x, at in numbers.items()])
    risks.set(xlabel="the readout's held-out error", ylim=(len(numbers) + 0.5, 0.5))
    risks.set_xlim(0, 1.1 * max(0.01, *profile.risks.values()))
    top = max(0.1, *(way.estimate for way in ways.values()))
    for axes, (side, across) in zip(maps, grids):
        values = [
            [ways[a, b].estimate if (a, b) in ways else float("nan") for b in across] for a in side
        ]
        names = ([str(numbers[name]) for name in each] for each in (side, across))
        heat_map(
            axes, values, *names, label="estimated deficiency of the readouts", limits=(0, top)
        )
        axes.set(ylabel="from this layer", xlabel="to this layer")
        for (a, b), way in ways.items():
            if a in side and b in across:
                ink = "white" if way.estimate > 0.6 * top else "black"
                place = across.index(b), side.index(a)
                axes.text(*place, MARKS[way.verdict], ha="center", va="center", color=ink)
    key = ";  ".join(f"{mark}: {verdict}" for verdict, mark in MARKS.items() if mark)
    picture.supxlabel(f"{key};  blank: undecided", fontsize=9)
    return picture


def plot_stitches(sweep: "StitchSweep") -> "Picture":
    from blackwell_exact.reports.figures import COLOURS, Picture, plain

    picture = Picture()
    axes: Any = picture.add_subplot()
    places = range(len(sweep))
    lines = {
        "the bottom's layer": list(sweep.values()),
        "the network's own layer": [each.self_stitch or each for each in sweep.values()],
    }
    for (label, stitches), colour in zip(lines.items(), COLOURS):
        axes.plot(
            places, [100 * each.penalty for each in stitches], "o-", color=colour, label=label
        )
        ends = ([100 * each.interval[end] for each in stitches] for end in (0, 1))
        axes.fill_between(places, *ends, color=colour, alpha=0.2, linewidth=0)
    axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set_xticks(places, [plain(name, 24) for name in sweep], rotation=30, ha="right")
    axes.set(xlabel="stitched at", ylabel="penalty, in points of test error (95% interval)")
    axes.legend(frameon=False)
    return picture
