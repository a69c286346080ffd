"""JSON as rows of cells."""

import json
from collections import Counter
from typing import Any

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import LINES, Grid
from blackwell_exact.files.tables.numbers import is_value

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
    grid.either_way = True  # pandas' to_json() puts the columns outside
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
