"""`blackwell bridge`: compare two trained representations of the same labelled samples."""

import json
from typing import Annotated

import typer

from blackwell_exact.cli.options import Certificate, Json, refuse_overwriting
from blackwell_exact.cli.progress import progress_bar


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
    from blackwell_exact.certificates.facts.binned import HashedFile
    from blackwell_exact.files.arrays import read_array, sha256, split_source
    from blackwell_exact.files.labels import read_labels
    from blackwell_exact.neural.bridge import compare
    from blackwell_exact.reports.bridge import data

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
