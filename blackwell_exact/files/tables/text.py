"""Delimited text and JSON as rows of cells."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import LINES, Grid, is_number, is_value, is_word
from blackwell_exact.kernel import limits

_DELIMITERS = "\t;|, "  # a tie goes to the earlier: 1,0;0,5 has two cells
_SAMPLED = 40  # lines, and cells of each, that choose the delimiter
_PRINTED_ARRAY = re.compile(r"\s*\[[\[\s]*[0-9.]")
_RULE = re.compile(r"[|+ :]*+[-=]{3}[-=|+ :]*+|```\w*")  # of a table pasted from Markdown
_COMMENT = re.compile(r"#(\s|$)")

_MATRIX_KEYS = ("rows", "matrix", "data", "probabilities", "counts")
_JSON_SHAPES = 'give a list of rows, or {"states": [...], "signals": [...], "rows": [[...], ...]}'


def text_grid(text: str, long: bool) -> Grid:
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save the table as CSV in UTF-8, or as .xlsx")
    if _PRINTED_ARRAY.match(text):
        text = re.sub(r"\] *+,? *+\[|;", "\n", text).replace("],", "").translate({91: "", 93: ""})
    limits.at_most(LINES, text.count("\n"), "lines")
    limits.at_most(limits.MATRIX_ENTRIES, max(map(text.count, _DELIMITERS)), "delimiters")
    lines, numbers, repeats = _distinct(text.split("\n"), collapse=long)
    comments = {at: line for at, line in zip(numbers, lines) if _COMMENT.match(line)}
    lines = ["" if _COMMENT.match(line) or _RULE.fullmatch(line) else line for line in lines]
    delimiter = delimiter_of(lines, numeric=not long)
    grid = Grid([], [], repeats=repeats)
    for line, row in _split(lines, delimiter):
        grid.rows.append(row)
        grid.lines.append(numbers[line - 1])
    if comments and grid.rows:
        _use_comments(grid, comments, delimiter)
    return grid


def _distinct(lines: list[str], collapse: bool) -> tuple[list[str], Sequence[int], dict[int, int]]:
    """Lines, their numbers and their repeats. Observations recur, so each is parsed only once."""
    middle = Counter(lines[_SAMPLED:-_SAMPLED] if collapse else ())
    if not middle or any(line.count('"') % 2 for line in chain(lines[:_SAMPLED], middle)):
        return lines, range(1, len(lines) + 1), {}  # an odd quote joins lines into one cell
    end = len(lines) - _SAMPLED
    first_at = dict(zip(lines[end - 1 : _SAMPLED - 1 : -1], range(end, 0, -1)))
    repeats = {first_at[line]: count for line, count in middle.items()}
    numbers = [*range(1, _SAMPLED + 1), *repeats, *range(end + 1, len(lines) + 1)]
    return [lines[number - 1] for number in numbers], numbers, repeats


def _split(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quote left open?") from None


def delimiter_of(lines: Iterable[str], among: str = _DELIMITERS, numeric: bool = False) -> str:
    """The delimiter that splits most of the first lines, into numbers if the table is `numeric`.

    >>> delimiter_of(["id;label", "1;cat, black", "2;dog"], among=",;")
    ';'
    """
    sample = [line[:20_000] for line in islice(filter(str.strip, lines), _SAMPLED)]

    def fit(delimiter: str) -> tuple[int, int]:
        try:
            rows = [row[:_SAMPLED] for _, row in _split(sample, delimiter) if len(row) > 1]
        except InputError:
            return 0, 0
        numbers = numeric * sum(
            all(map(is_value, rest)) and any(map(is_number, rest)) and first[-1:] not in (",", ";")
            for first, *rest in rows
        )
        # Titles and names hold spaces too, so spaces delimit only if nothing else will do.
        return numbers, int(bool(rows)) if delimiter == " " else len(rows)

    return max(among, key=fit)


def _use_comments(grid: Grid, comments: dict[int, str], delimiter: str) -> None:
    """numpy.savetxt writes its header as a comment, just above the numbers."""
    above = grid.lines[0] - 1
    first = grid.rows[0]
    for _, names in _split([comments.get(above, "#")[1:]], delimiter):
        if len(names) == len(first) and all(map(is_number, first)) and all(map(is_word, names)):
            grid.rows.insert(0, names)
            grid.lines.insert(0, above)
            grid.notes.append(f"the comment on line {above} was read as the header")
            del comments[above]
    if comments:
        grid.notes.append(f"comments were skipped, the first on line {min(comments)}")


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
    header = bool(top) or (None if any(map(is_word, cells[0][1:])) else False)
    names = bool(side) or (None if top or any(map(is_word, cells[-1][:1])) else False)
    return Grid(cells, lines, "row", header=header, names=names)


def _json_cell(cell: Any) -> str:
    if isinstance(cell, list | dict):
        raise InputError(f"a cell holds a list or a record; {_JSON_SHAPES}")
    return "null" if cell is None else str(cell).strip()
