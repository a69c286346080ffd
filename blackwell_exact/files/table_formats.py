"""JSON, .npy and .xlsx files as rows of cells."""

import json
import warnings
import zipfile
from collections import Counter
from contextlib import closing
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from blackwell_exact import limits
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.files.table_numbers import is_value
from blackwell_exact.files.table_options import TableOptions, spelt
from blackwell_exact.files.table_text import LINES, Grid
from blackwell_exact.model.numbers import as_text, float_meaning

WORKBOOK_BYTES = 50_000_000  # once unzipped
WORKBOOK_TAGS = 2_000_000  # of its XML, about four for a filled cell
WORKBOOK_CELLS = 2_000_000  # empty ones included

_SHEETS_TRIED = 5
_MATRIX_KEYS = ("rows", "matrix", "data", "probabilities", "counts")
_JSON_SHAPES = 'give a list of rows, or {"states": [...], "signals": [...], "rows": [[...], ...]}'


def json_grid(text: str) -> Grid:
    limits.at_most(limits.MATRIX_ENTRIES, text.count(","), "delimiters")
    limits.at_most(LINES, text.count("[") + text.count("{"), "rows")
    try:
        data = json.loads(
            text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_record
        )
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error}") from None
    except RecursionError:
        raise InputError(f"the JSON is nested too deeply; {_JSON_SHAPES}") from None
    if not isinstance(data, dict):
        return _json_rows(data, None, None)
    for key in _MATRIX_KEYS:
        if _is_list_of(list | dict, data.get(key)):
            states = data.get("states", data.get("index"))
            return _json_rows(data[key], states, data.get("signals", data.get("columns")))
    grid = _json_rows(list(data.values()), list(data), None)
    grid.notes.append("the outer keys were read as the names of the rows")
    return grid


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise InputError(f"the key {key!r} appears twice")
    return dict(pairs)


def _is_list_of(kind: Any, items: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(it, kind) for it in items)


def _json_rows(rows: Any, side: Any, top: Any) -> Grid:
    if _is_list_of(dict, rows):
        top = list(dict.fromkeys(key for record in rows for key in record))
        limits.at_most(limits.MATRIX_ENTRIES, len(rows) * len(top), "cells")
        rows = [[record.get(key) for key in top] for record in rows]
    if not _is_list_of(list, rows):
        raise InputError(f"this JSON is not a table; {_JSON_SHAPES}")
    for names, count, what in ((side, len(rows), "rows"), (top, len(rows[0]), "columns")):
        if names is not None and not (isinstance(names, list) and len(names) == count):
            raise InputError(f"the {count} {what} need a list of {count} names")
    if side:
        rows, top = [[name, *row] for name, row in zip(side, rows)], top and ["", *top]
    cells = [list(map(_json_cell, row)) for row in ([top, *rows] if top else rows)]
    lines = list(range(0 if top else 1, len(rows) + 1))
    # Names in JSON are given by keys or are words, so a row of numbers is always data.
    header = bool(top) or (None if any(map(_is_word, cells[0][1:])) else False)
    names = bool(side) or (None if top or any(map(_is_word, cells[-1][:1])) else False)
    return Grid(cells, lines, "row", header=header, names=names)


def _is_word(cell: str) -> bool:
    return not is_value(cell)


def _json_cell(cell: Any) -> str:
    if isinstance(cell, list | dict):
        raise InputError(f"a cell holds a list or a record; {_JSON_SHAPES}")
    return "null" if cell is None else str(cell).strip()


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
            f"the float {value} is neither a short decimal nor a small fraction; "
            f"round on request with {spelt('digits', '9')}, or save counts"
        )
    return as_text(meaning)


def xlsx_grid(path: Path, sheet: str | None) -> Grid:
    from openpyxl import load_workbook

    try:
        if path.exists() and not path.is_file():
            raise InputError("not a plain file")
        _refuse_bombs(path)
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
            closing(load_workbook(path, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            return _chosen_sheet(book, sheet)
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything inside openpyxl
        cause = getattr(error, "strerror", None) or f"not an .xlsx workbook ({str(error)[:120]})"
        raise InputError(cause) from None


def _refuse_bombs(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        members, tags = archive.infolist(), 0
        unzipped = sum(member.file_size for member in members)
        limits.at_most(WORKBOOK_BYTES, unzipped, "bytes in the unzipped workbook")
        for member in members:
            with archive.open(member) as stream:
                part = stream.read(member.file_size + 1)  # the declared size may be false
            tags += part.count(b"<")
            limits.at_most(WORKBOOK_TAGS, tags, "XML tags in the workbook")
            if b"<!ENTITY" in part.replace(b"\0", b""):
                raise InputError("the workbook defines XML entities, which spreadsheets never do")


def _chosen_sheet(book: Any, name: str | None) -> Grid:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    listed = ", ".join(map(repr, sheets))
    if name is not None and name not in sheets:
        raise InputError(f"no sheet {name!r} among {listed}{suggestion(name, sheets)}")
    visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    if name is not None or len(visible) == 1:
        return _sheet_grid(sheets[name or visible[0]])
    for title in visible[:_SHEETS_TRIED]:
        grid = _sheet_grid(sheets[title])
        if any(sum(map(bool, row)) > 1 for row in grid.rows):  # not empty, nor a page of prose
            choose = spelt("sheet", "NAME")
            grid.notes.append(f"read sheet {title!r} of {listed}; {choose} picks another")
            return grid
    raise InputError(f"found no table; choose among {listed} with {spelt('sheet', 'NAME')}")


def _sheet_grid(sheet: Any) -> Grid:
    sheet.reset_dimensions()  # some programs record them wrongly
    grid, cells = Grid([], [], "row"), 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells += len(values) + 1
        limits.at_most(WORKBOOK_CELLS, cells, "cells in the sheet")
        if any(row := list(map(_sheet_cell, values))):
            grid.rows.append(row)
            grid.lines.append(line)
    width = max(map(len, grid.rows), default=0)
    limits.at_most(WORKBOOK_CELLS, width * len(grid.rows), "cells in the sheet")
    grid.rows = [row + [""] * (width - len(row)) for row in grid.rows]
    return grid


def _sheet_cell(value: Any) -> str:
    if isinstance(value, date | time | timedelta):  # what a spreadsheet makes of a typed 1/2
        return f"the date {str(value).removesuffix(' 00:00:00')}"
    return "" if value is None else str(value).strip()
