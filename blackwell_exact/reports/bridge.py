"""A comparison of two trained representations, as JSON data."""

from dataclasses import asdict
from typing import Any

from blackwell_exact.certificates.format import to_data
from blackwell_exact.neural.bridge import Bridge
from blackwell_exact.neural.confidence import Bounds
from blackwell_exact.neural.direction import Direction


def data(bridge: Bridge) -> dict[str, Any]:
    split = bridge.binning.split
    return {
        "scope": "the binned representations",
        "names": bridge.names,
        "level": bridge.level,
        "tolerance": bridge.a_to_b.tolerance,
        "a_to_b": _direction(bridge.a_to_b),
        "b_to_a": _direction(bridge.b_to_a),
        "relation_of_binned_samples": bridge.relation,
        "labels": bridge.binning.labels.names,
        "samples": {role: len(rows) for role, rows in split._asdict().items()},
        "binning": bridge.binning.description(),
        "notes": bridge.notes,
        "sweep": [
            {"cells": step.cells, "a_to_b": _bounds(step.a_to_b), "b_to_a": _bounds(step.b_to_a)}
            for step in bridge.sweep
        ],
        "files": list(map(asdict, bridge.files)),
    }


def _bounds(bounds: Bounds) -> dict[str, Any]:
    return {"estimate": bounds.estimate, "lower": bounds.lower, "upper": bounds.upper}


def _direction(way: Direction) -> dict[str, Any]:
    gap, found = way.gap, way.reproduction
    return _bounds(way) | {
        "verdict": way.verdict,
        "headline": way.headline(),
        "samples_needed": way.samples_needed,
        "problem": {
            "labels": way.problem.states,
            "actions": way.problem.actions,
            "prior": to_data(way.problem.prior),
            "loss": to_data(way.problem.loss),
            "risks": [gap.first_risk, gap.second_risk],
            "significant": gap.significant,
        },
        "reproduction": found and found._asdict() | {"exact": found.exact},
    }
