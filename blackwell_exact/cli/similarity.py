"""`blackwell similarity`: the decoding measures of two arrays, or of all pairs of layers."""

import json
from typing import Annotated

import typer

from blackwell_exact.cli.options import Json, Plot
from blackwell_exact.errors import InputError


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
    from blackwell_exact.decoding.layers import require_measure
    from blackwell_exact.decoding.measures import MEASURES
    from blackwell_exact.files.arrays import read_array
    from blackwell_exact.files.layers import read_layers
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
