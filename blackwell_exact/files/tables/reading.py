"""From a path to an experiment, with a note on every choice made on the way."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid, TableOptions, spelt
from blackwell_exact.files.tables.layout import second_heading
from blackwell_exact.files.tables.long import looks_long
from blackwell_exact.files.tables.matrices import any_matrix, laws
from blackwell_exact.files.tables.text import json_grid, text_grid
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.reading import read_text
from blackwell_exact.model.experiment import Experiment, NamedMatrix, on_shared_states
from blackwell_exact.model.names import RowNumbers
from blackwell_exact.model.numbers import float_meaning

Read = TypeVar("Read", Experiment, NamedMatrix)


class LoadedTable(NamedTuple):
    """An experiment, and notes on every choice made in reading it, to show with any result."""

    experiment: Experiment
    notes: tuple[str, ...]


def read_experiment(path: str | PathLike[str], **options: Any) -> Experiment:
    """The experiment in a file, with a row for each state and a column for each signal.

    It reads delimited text, Markdown, LaTeX, printed matrices, JSON, .xlsx and .npy. Where the file
    does not settle a choice, the reader refuses and names the option that does. Notes on how it
    was read are given as warnings.

    Parameters
    ----------
    **options
        `counts=True` divides each row by its sum, `transpose=True` takes the columns as the states,
        and `long=True` reads lines of a state, a signal and perhaps a count. The manual's page on
        tables also explains `header`, `names`, `totals`, `columns`, `case`, `sheet`, `decimal` and
        `digits`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from pathlib import Path
    >>> _ = Path("trial.csv").write_text("state,pos,neg\\nsick,85,15\\nwell,5,95")
    >>> print(bx.read_experiment("trial.csv", counts=True))
            pos    neg
    sick  17/20   3/20
    well   1/20  19/20
    """
    experiment, notes = read_table(path, **options)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return experiment


def read_table(path: str | PathLike[str], **options: Any) -> LoadedTable:
    return LoadedTable(*_read(Path(path), TableOptions.of(options), laws))


def read_matrix(path: str | PathLike[str], **options: Any) -> tuple[NamedMatrix, tuple[str, ...]]:
    """A matrix whose rows need not be laws, such as a loss, and the notes on reading it."""
    return _read(Path(path), TableOptions.of(options), any_matrix)


def match_states(tables: Sequence[LoadedTable], paths: Sequence[str]) -> list[LoadedTable]:
    """The tables with their states in one order: by name where they have names."""
    experiments = [table.experiment for table in tables]
    named = [bool(E.states) and not isinstance(E.states, RowNumbers) for E in experiments]
    lead = max(range(len(tables)), key=lambda at: (named[at], bool(experiments[at].states)))
    leader, pairs = experiments[lead], [f"{paths[lead]} and {path}" for path in paths]
    _, *shared = on_shared_states([leader, *experiments], [paths[lead], *pairs])
    matched = []
    for (given, notes), experiment, path in zip(tables, shared, paths):
        if set(given.states or ()) != set(leader.states or ()):
            note = f"its states have no names, so they were taken in {paths[lead]}'s order"
            notes += (f"{path}: {note}",)
        matched.append(LoadedTable(experiment, notes))
    return matched


def _read(
    path: Path, options: TableOptions, build: Callable[[Grid, TableOptions], Read]
) -> tuple[Read, tuple[str, ...]]:
    grid: Grid = Grid([], [])
    try:
        grid = _grid(path, options)
        grid.header = grid.header if options.header is None else options.header
        grid.names = grid.names if options.names is None else options.names
        matrix = build(grid, options)
        if grid.doubt and options.transpose is None and not options.long:
            turned = matrix
            with suppress(InputError):
                turned, _ = _read(path, replace(options, transpose=True), build)
            if (turned, turned.states) != (matrix, matrix.states):
                raise InputError(
                    f"{grid.doubt}; use {spelt('transpose', False)} if the states are the rows, or "
                    f"the outer keys, and otherwise {spelt('transpose')}"
                )
    except InputError as error:
        if place := not options.long and second_heading(grid):
            hint = "print it wider, or save it as CSV, and keep one table in each file"
            grid.notes.insert(0, f"the table seems to wrap or to start again at {place}; {hint}")
        elif options.long is None and not grid.repeats and looks_long(grid):
            grid.notes.insert(0, f"for lines of (state, signal) observations use {spelt('long')}")
        cause = str(error).removeprefix(f"{path}: ")
        raise InputError("\n  note: ".join([f"{path}: {cause}", *grid.notes])) from None
    return matrix, tuple(f"{path}: {note}" for note in grid.notes)


def _grid(path: Path, options: TableOptions) -> Grid:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".pkl", ".pickle", ".pt", ".parquet", ".mat"):
        raise InputError(f"{suffix} files are not read; save the table as .csv, .xlsx or .npy")
    if suffix == ".json":
        return json_grid(read_text(path))
    if suffix in (".npy", ".npz"):
        return array_grid(path, options)
    if suffix in (".xlsx", ".xlsm"):
        from blackwell_exact.files.tables.workbook import xlsx_grid

        return xlsx_grid(path, options.sheet)
    return text_grid(read_text(path), bool(options.long))


def array_grid(path: Path, options: TableOptions) -> Grid:
    import numpy as np

    from blackwell_exact.files.arrays import read_array

    array = read_array(path)
    if array.ndim != 2 or array.dtype.kind not in "biufU" or not all(array.shape):
        raise InputError(f"expected a 2-D array of numbers, not {array.dtype} {array.shape}")
    limits.at_most(limits.MATRIX_ENTRIES, array.shape[0] * array.shape[1], "cells")
    distinct, places = np.unique(array, return_inverse=True)
    texts = np.array([_array_cell(value, options) for value in distinct], dtype=object)
    rows = texts[places].reshape(array.shape).tolist()
    return Grid(rows, list(range(1, len(rows) + 1)), "row", header=False, names=False)


def _array_cell(value: Any, options: TableOptions) -> str:
    if value.dtype.kind != "f":
        return str(int(value) if value.dtype.kind == "b" else value)
    if options.digits or not abs(value) < float("inf"):
        return repr(float(value))
    meaning = float_meaning(value)
    if meaning is None:
        raise InputError(
            f"the float {float(value)} is neither a short decimal nor a small fraction; "
            f"round on request with {spelt('digits', '9')}, or save counts"
        )
    return as_text(meaning)
