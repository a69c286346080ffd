"""`blackwell bridge` and `blackwell similarity`: trained representations of the same samples."""

import json
from typing import Annotated, Any

import typer

from blackwell_exact.cli.options import Certificate, Json, Plot, progress_bar
from blackwell_exact.errors import InputError, import_extra

_MODELS = "Whole models"


def bridge(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            help="Two arrays with a row for each sample: .npy, .npz or .safetensors, or FILE:NAME. "
            "Or one or two models, each a file or folder of several arrays.",
            show_default=False,
        ),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="FILE", help="An array, .txt or .csv; or FILE:COLUMN.")
    ] = None,
    as_json: Json = False,
    certificate: Certificate = None,
    plot: Plot = None,
    cells: Annotated[
        str, typer.Option(help="auto, discriminant, probe, distinct, kmeans, grid or signs.")
    ] = "auto",
    size: Annotated[
        int | None, typer.Option(help="Bins for each class or axis, or k-means centres.")
    ] = None,
    quantiles: Annotated[
        int | None, typer.Option(help="Cut a numeric target into so many.")
    ] = None,
    groups: Annotated[
        str | None, typer.Option(metavar="FILE", help="Samples of one group may be dependent.")
    ] = None,
    tolerance: Annotated[float, typer.Option(help="A deficiency that counts as small.")] = 0.05,
    level: Annotated[float, typer.Option(help="The confidence of all bounds together.")] = 0.95,
    seed: Annotated[int, typer.Option(help="Chooses the three splits.")] = 0,
    sweep: Annotated[bool, typer.Option(help="Also try other numbers of cells.")] = True,
    progress: Annotated[
        bool | None, typer.Option(help="Show progress; by default, on a terminal.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="From Hugging Face; once or twice.", rich_help_panel=_MODELS
        ),
    ] = None,
    data: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A .csv of texts or image paths, and labels.",
            rich_help_panel=_MODELS,
        ),
    ] = None,
    layers: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Or a pattern with *; may be repeated.", rich_help_panel=_MODELS
        ),
    ] = None,
    pool: Annotated[
        str, typer.Option(help="mean, first or last.", rich_help_panel=_MODELS)
    ] = "mean",
    batch_size: Annotated[int, typer.Option(rich_help_panel=_MODELS)] = 64,
) -> None:
    """Say which of two trained layers is more informative, or profile all layers of a model."""
    from blackwell_exact import neural
    from blackwell_exact.files.arrays import read_layers, sha256, split_source
    from blackwell_exact.files.labels import read_inputs, read_labels
    from blackwell_exact.kernel.rules.neural import HashedFile
    from blackwell_exact.reports.networks import bridge_data, profile_data

    sources = files or model or []
    labels = labels or (data and str(split_source(data)[0]))
    if not labels or len(sources) not in (1, 2) or (files and model) or bool(model) != bool(data):
        raise InputError("give one or two files with --labels, or one or two --model with --data")
    if groups and model:
        raise InputError("--groups goes with files of activations, not with --model")
    if model:
        import_extra("torch", "models")  # one extra then brings all that a named model needs
    given: Any = read_labels(labels)
    if groups:
        given = neural.Grouped(given, read_labels(groups))
    models: list[Any] = model or [read_layers(file, [labels, groups or labels]) for file in sources]
    is_pair = not model and list(map(list, models)) == [sources[:1], sources[1:]]
    if certificate and not is_pair:
        raise InputError("--certificate is for two arrays; choose each by writing FILE:NAME")
    with progress_bar(progress) as report:
        options: dict[str, Any] = {"cells": cells, "size": size, "quantiles": quantiles}
        options |= {"seed": seed, "level": level, "tolerance": tolerance, "progress": report}
        if is_pair:
            report("hashing the files", 0, None)
            hashed = [*sources, *filter(None, (labels, groups))] if certificate or as_json else []
            options["files"] = [HashedFile(source, sha256(source)) for source in hashed]
            A, B = (each[source] for each, source in zip(models, sources))
            names = sources[0], sources[1]
            result: Any = neural.compare(A, B, given, sweep=sweep, names=names, **options)
        else:
            options |= {"second": (*models, None)[1], "pool": pool, "batch_size": batch_size}
            samples = (read_inputs(data), given) if data else given
            result = neural.profile(models[0], samples, layers, **options)
        report("bounding", 0, None)
        as_data: Any = bridge_data if is_pair else profile_data
        output = json.dumps(as_data(result)) if as_json else str(result)
    print(output)
    if certificate:
        result.save(certificate)
    if plot:
        result.plot().save(plot)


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
            help="cka, debiased_cka, cca, ensd, gulp, procrustes, angular_procrustes, or all of "
            "those; or rbf_cka. Models get cka by default.",
        ),
    ] = None,
    plot: Plot = None,
    bootstrap: Annotated[int, typer.Option(metavar="N", help="Resamples, for intervals.")] = 0,
    permutations: Annotated[int, typer.Option(metavar="N", help="To test against chance.")] = 0,
    seed: Annotated[int, typer.Option(help="For those two.")] = 0,
) -> None:
    """Say how alike two representations are to a linear probe: CKA, CCA, GULP, ENSD, Procrustes."""
    from blackwell_exact import decoding
    from blackwell_exact.decoding.measures import MEASURES, require_measure
    from blackwell_exact.files.arrays import read_array, read_layers
    from blackwell_exact.reports import similarity as report

    named = [x for name in measure or () for x in (MEASURES if name == "all" else [name])]
    measures = list(map(require_measure, dict.fromkeys(named or ["cka"])))
    models = read_layers(first), read_layers(second)
    counts = None if weights is None else read_array(weights)
    is_pair = list(map(list, models)) == [[first], [second]]
    if (exact or bootstrap or permutations) and not is_pair:
        raise InputError(
            "--exact, --bootstrap and --permutations are for two arrays; choose each by FILE:NAME"
        )
    if is_pair:
        X, Y = models[0][first], models[1][second]
        found = decoding.similarity(X, Y, ridge, exact, weights=counts, names=(first, second))
        given = found, report.Requests(measures if named else (), bootstrap, permutations, seed)
        output = json.dumps(report.pair_data(*given)) if as_json else report.pair_text(*given)
    if plot or not is_pair:
        grid = decoding.layer_grid(*models, ridge, weights=counts)
    if not is_pair:
        data, text = report.grid_data, report.grid_text
        output = json.dumps(data(grid, measures)) if as_json else text(grid, measures)
    if plot:
        report.plot_layers(grid, measures).save(plot)
    print(output)
