"""`blackwell bridge` and `blackwell similarity`: trained representations of the same samples."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from blackwell_exact.cli.options import Certificate, Json, Plot, progress_bar
from blackwell_exact.disk import refuse_overwriting
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.neural.bridge import Bridge, Direction
from blackwell_exact.neural.confidence import Bounds


def bridge(
    first: Annotated[str, typer.Argument(help="Activations, with one row for each sample.")],
    second: Annotated[str, typer.Argument(help=".npy, .npz or .safetensors; or FILE:NAME.")],
    labels: Annotated[
        str, typer.Option(metavar="FILE", help="An array, .txt or .csv; or FILE:COLUMN.")
    ],
    as_json: Json = False,
    certificate: Certificate = None,
    cells: Annotated[
        str, typer.Option(help="auto, discriminant, distinct, kmeans, grid or signs.")
    ] = "auto",
    size: Annotated[
        int | None, typer.Option(help="Bins for each class or axis, or k-means centres.")
    ] = None,
    tolerance: Annotated[float, typer.Option(help="A deficiency that counts as small.")] = 0.05,
    level: Annotated[float, typer.Option(help="The confidence of all bounds together.")] = 0.95,
    seed: Annotated[int, typer.Option(help="Chooses the three splits.")] = 0,
    sweep: Annotated[bool, typer.Option(help="Also try other numbers of cells.")] = True,
    progress: Annotated[
        bool | None, typer.Option(help="Show progress; by default, on a terminal.")
    ] = None,
) -> None:
    """Say which of two trained representations is more informative, with confidence bounds."""
    from blackwell_exact.files.arrays import read_array, read_labels, sha256, split_source
    from blackwell_exact.kernel.rules.neural import HashedFile
    from blackwell_exact.neural.bridge import compare

    sources = first, second, labels
    refuse_overwriting([split_source(source)[0] for source in sources], certificate)
    with progress_bar(progress) as report:
        arrays = read_array(first), read_array(second), read_labels(labels)
        report("hashing the files", 0, None)
        hashed = sources if certificate or as_json else ()
        result = compare(
            *arrays,
            seed,
            cells=cells,
            size=size,
            level=level,
            tolerance=tolerance,
            sweep=sweep,
            names=(first, second),
            files=[HashedFile(source, sha256(source)) for source in hashed],
            progress=report,
        )
    if certificate:
        result.save(certificate)
    print(json.dumps(data(result)) if as_json else result)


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


def similarity(
    first: Annotated[
        str, typer.Argument(help="Activations, a row for each sample: .npy, .npz or .safetensors.")
    ],
    second: Annotated[
        str, typer.Argument(help="A file or folder of several arrays is a model; FILE:NAME is one.")
    ],
    as_json: Json = False,
    ridge: Annotated[str, typer.Option(metavar="NUMBER", help="GULP's ridge.")] = "0",
    exact: Annotated[bool, typer.Option("--exact", help="For small rational arrays.")] = False,
    weights: Annotated[
        str | None, typer.Option(metavar="FILE", help="An array with a weight for each sample.")
    ] = None,
    measure: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="For models: cka (the default), debiased_cka, cca, ensd, gulp, procrustes or all.",
        ),
    ] = None,
    plot: Plot = None,
) -> None:
    """Say how alike two representations are to a linear probe: CKA, CCA, GULP, ENSD, Procrustes."""
    from blackwell_exact import decoding
    from blackwell_exact.decoding.measures import MEASURES, require_measure
    from blackwell_exact.files.arrays import read_array, read_layers
    from blackwell_exact.reports import similarity as report

    measures = list(MEASURES if measure and "all" in measure else dict.fromkeys(measure or ["cka"]))
    for name in measures:
        require_measure(name)
    models = read_layers(first), read_layers(second)
    counts = None if weights is None else read_array(weights)
    is_pair = list(map(list, models)) == [[first], [second]]
    if exact and not is_pair:
        raise InputError("--exact compares two arrays; choose each by writing FILE:NAME")
    if is_pair:
        X, Y = models[0][first], models[1][second]
        found = decoding.similarity(X, Y, ridge, exact, weights=counts, names=(first, second))
        output = json.dumps(report.pair_data(found)) if as_json else report.pair_text(found)
    if plot or not is_pair:
        grid = decoding.layer_grid(*models, ridge, weights=counts)
    if not is_pair:
        data, text = report.grid_data, report.grid_text
        output = json.dumps(data(grid, measures)) if as_json else text(grid, measures)
    if plot:
        report.plot_layers(grid, measures).save(plot)
    print(output)
