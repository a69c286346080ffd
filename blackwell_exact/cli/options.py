"""The options that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from blackwell_exact.errors import InputError

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Certificate = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save a certificate for `blackwell check`.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")]
Solver = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A cvxpy solver for the first proposal. Verdicts stay exact."
    ),
]


def refuse_overwriting(inputs: Iterable[str | Path], *outputs: Path | None) -> None:
    read = set(map(os.path.realpath, inputs))
    for output in outputs:
        if output is not None and os.path.realpath(output) in read:
            raise InputError(f"{output} is one of the tables or arrays; name another file to write")
