"""What several commands share: options, the reading of tables, and the progress bar."""

import inspect
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from blackwell_exact.budget import Progress, silent
from blackwell_exact.kernel.numbers import printable

if TYPE_CHECKING:  # `audit` reads no tables, so their readers are imported where they are used
    from blackwell_exact.model.experiment import Experiment

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Certificate = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save a certificate for `blackwell check`.")
]
Plot = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw to a .png, .svg or .pdf.")]
AllowData = Annotated[
    list[Path] | None, typer.Option(metavar="DIR", help="Let claims read here too.")
]
Solver = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="A cvxpy solver for the first proposal. Verdicts stay exact."
    ),
]
Order = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="dominates (Blackwell's), less_noisy, more_capable, max_case_dominates, "
        "privacy_dominates, input_dominates or includes.",
    ),
]

_PANEL = "Reading tables (for one file only, write FILE:transpose or FILE:sheet=NAME)"


def exit_status(statuses: Iterable[int]) -> typer.Exit:
    """Of several items: 1 comes before 2, and 2 before 3."""
    return typer.Exit(min(filter(None, statuses), default=0))


@contextmanager
def progress_bar(shown: bool | None) -> Iterator[Progress]:
    """One bar on standard error, for whichever step is running. None shows it on a terminal."""
    if not (sys.stderr.isatty() if shown is None else shown):
        yield silent
        return
    from rich import progress
    from rich.console import Console

    step = progress.TextColumn("{task.description}", markup=False)
    columns = step, progress.BarColumn(), progress.MofNCompleteColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda name, done, total: bar.update(
            task, description=name, completed=done, total=total
        )


def with_table_options(command: Any) -> Any:
    """Give a command an option for each field of `TableOptions`, received as its `**keywords`."""
    from blackwell_exact.files.tables.grid import TableOptions

    signature = inspect.signature(command)
    *parameters, _ = signature.parameters.values()
    for field in fields(TableOptions):
        name, kind = field.name, inspect.Parameter.KEYWORD_ONLY
        flag = f"--{name}/--no-{name}" if field.type == bool | None else f"--{name}"
        typed: Any = Annotated[
            field.type, typer.Option(flag, rich_help_panel=_PANEL, **field.metadata)
        ]
        parameters.append(inspect.Parameter(name, kind, default=field.default, annotation=typed))
    command.__signature__ = signature.replace(parameters=parameters)
    return command


def load(
    arguments: Sequence[str], options: Mapping[str, Any], share_states: bool = True
) -> tuple[dict[str, "Experiment"], list[str]]:
    """The experiments by short name, on shared states, and the notes on reading them."""
    from blackwell_exact.files.tables import match_states, read_table

    sources = list(map(_split, arguments))
    tables = [read_table(path, **{**options, **own}) for path, own in sources]
    if share_states:
        tables = match_states(tables, [path for path, _ in sources])
    names = _short_names([own.get("sheet", Path(path).stem) for path, own in sources], arguments)
    notes = dict.fromkeys(note for table in tables for note in table.notes)
    return {name: table.experiment for name, table in zip(names, tables)}, list(notes)


def _split(argument: str) -> tuple[str, dict[str, Any]]:
    """FILE:no-header:sheet=NAME as a path and its own options."""
    from blackwell_exact.files.tables.grid import SWITCHES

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
