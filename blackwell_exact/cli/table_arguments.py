"""The options and arguments that `compare` and `order` share."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from blackwell_exact.errors import InputError
from blackwell_exact.files.table_options import SWITCHES, TableOptions
from blackwell_exact.files.tables import on_shared_states, read_table
from blackwell_exact.model.display import printable
from blackwell_exact.model.experiment import Experiment


def _reading(flags: str, explanation: str, metavar: str | None = None) -> Any:
    panel = "Reading tables (for one file only, write FILE:transpose or FILE:sheet=NAME)"
    return typer.Option(flags, help=explanation, metavar=metavar, rich_help_panel=panel)


Counts = Annotated[bool, _reading("--counts", "Divide each row by its sum.")]
Transpose = Annotated[bool, _reading("--transpose", "The states are the columns.")]
Long = Annotated[bool, _reading("--long", "Each line is a (state, signal) observation.")]
Header = Annotated[bool | None, _reading("--header/--no-header", "The first row holds names.")]
Names = Annotated[bool | None, _reading("--names/--no-names", "The first column holds names.")]
Columns = Annotated[str | None, _reading("--columns", "Of a long table.", "STATE,SIGNAL")]
Sheet = Annotated[str | None, _reading("--sheet", "Of a workbook.", "NAME")]
Decimal = Annotated[str | None, _reading("--decimal", "The decimal mark: . or ,", "MARK")]
Digits = Annotated[int | None, _reading("--digits", "Round entries to N decimals.", "N")]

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


def load(
    arguments: Sequence[str], context: typer.Context
) -> tuple[dict[str, Experiment], list[str]]:
    """The experiments by short name, on shared states, and the notes on reading them.

    The options for reading are taken from the command's parameters of the same names.
    """
    options = {field.name: context.params[field.name] for field in fields(TableOptions)}
    sources = list(map(_split, arguments))
    tables = [read_table(path, **options | own) for path, own in sources]
    tables = on_shared_states(tables, [path for path, _ in sources])
    names = _short_names([own.get("sheet", Path(path).stem) for path, own in sources], arguments)
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    return {name: table.experiment for name, table in zip(names, tables)}, list(notes)


def refuse_overwriting(arguments: Sequence[str], *outputs: Path | None) -> None:
    inputs = {os.path.realpath(_split(argument)[0]) for argument in arguments}
    for output in outputs:
        if output is not None and os.path.realpath(output) in inputs:
            raise InputError(f"{output} is one of the tables; name another file to write")


def _split(argument: str) -> tuple[str, dict[str, Any]]:
    """FILE:no-header:sheet=NAME as a path and its own options."""
    match = re.fullmatch(r"(.+?\.\w+):([^/\\]+)", argument)
    if not match or os.path.exists(argument):
        return argument, {}
    options: dict[str, Any] = {}
    for name, equals, value in (part.partition("=") for part in match[2].split(":")):
        if not equals and name.removeprefix("no-") in SWITCHES:
            options[name.removeprefix("no-")] = not name.startswith("no-")
        else:
            options[name] = value
    return match[1], options


def _short_names(stems: Sequence[str], arguments: Sequence[str]) -> list[str]:
    counts = Counter(stems)
    names = [printable(a if counts[stem] > 1 else stem) for stem, a in zip(stems, arguments)]
    counts = Counter(names)
    return [f"{name} ({at})" if counts[name] > 1 else name for at, name in enumerate(names, 1)]
