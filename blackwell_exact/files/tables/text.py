"""Delimited text, Markdown and JSON as rows of cells."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any
from unicodedata import normalize

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.cells import is_number, is_value, is_word
from blackwell_exact.files.tables.grid import LINES, Grid
from blackwell_exact.files.tables.printed import bracketed_rows, latex_grid, plain, unwrapped_rows
from blackwell_exact.kernel import limits

_DELIMITERS = "\t;|, "  # a tie goes to the earlier: 1,0;0,5 has two cells
_SAMPLED = 40  # lines, and cells of each, that choose the delimiter
_NOT_TABLES = {
    "\0": "this is not UTF-8 text; save the table as CSV in UTF-8, or as .xlsx",
    "<table": "HTML is not read; copy the table from the page, or save it as CSV",
    "(c(": "R code is not run; paste what R prints for it, or use write.csv",
    "f1-score": "a classification report holds scores; give the confusion matrix",
}
_VULGAR = re.compile(r"(?<![0-9])[\xbc-\xbe\u2150-\u215e]")  # one character for a fraction
_TO_ASCII = str.maketrans(
    dict.fromkeys(map(chr, range(0x2500, 0x2580)), "+")
    | dict.fromkeys("\u2500\u2501\u2550\u254c", "-")
    | dict.fromkeys("\u2502\u2503\u2506\u2551", "|")
    | dict.fromkeys(map(chr, range(0x239B, 0x23A7)), " ")  # the pieces of tall brackets
    | {"\N{FRACTION SLASH}": "/"}
)
_MARKDOWN_RULE = re.compile(r"^ *+\|?(?: *+:?-++:? *+\|)+ *+:?-++:? *+\|? *+$", re.MULTILINE)
_NO_CELLS = re.compile(
    r"[|+ :]*+[-=]{3}[-=|+ :]*+|```\w*|sep=."  # rules, fences, and a hint for Excel
    r"| *+(?:>>.*|\w++ =|[0-9]++\u00d7[0-9]++ .*|(?:Name: .*)?dtype: \w++|\[[0-9]++ rows x .*)\s*+"
    r"|(?:[| ]++(?:<[a-z]{3}>|str|[iuf](?:32|64)))++[| ]*+"  # the types of a tibble or of polars
)
_TWO_NUMBERS = re.compile(r'[0-9%"][,;|\s]++"?[0-9.]')
_COMMENT = re.compile(r"#(\s|$)")

_MATRIX_KEYS = ("rows", "matrix", "data", "probabilities", "counts")
_JSON_SHAPES = 'give a list of rows, or {"states": [...], "signals": [...], "rows": [[...], ...]}'


def text_grid(text: str, long: bool) -> Grid:
    limits.at_most(LINES, text.count("\n"), "lines")
    limits.at_most(limits.MATRIX_ENTRIES, max(map(text.count, _DELIMITERS + "&")), "delimiters")
    for sign, remedy in _NOT_TABLES.items():
        if sign in text:
            raise InputError(remedy)
    if "\x1b" in text:  # the colours of a terminal
        text = re.sub(r"\x1b\[[0-9;]*+m", "", text)
    if not text.isascii():
        text = _VULGAR.sub(lambda it: normalize("NFKC", it[0]), text).translate(_TO_ASCII)
    if "|" in text and (rule := _MARKDOWN_RULE.search(text)):
        return _markdown_grid(text, rule)
    if grid := latex_grid(text):
        return grid
    notes: list[str] = []
    rows = unwrapped_rows(text) or bracketed_rows(text, notes)
    if rows is None:
        return _delimited_grid(text, long)
    grid = _delimited_grid("\n".join(rows), long)
    grid.unit, grid.notes = "row", notes
    if not any('"' in row for row in rows):  # so 1 - p is no name
        grid.header, grid.names = False, None if "[,1]" in text else False
    return grid


def _markdown_grid(text: str, rule: re.Match[str]) -> Grid:
    grid, edged = Grid([], []), rule[0].lstrip().startswith("|")
    lines = (text[: rule.start()] + "|" + text[rule.end() :]).split("\n")
    header = previous = text.count("\n", 0, rule.start())
    for at, line in enumerate(map(str.strip, lines), 1):
        if "|" in line and (line[0] == "|" or not edged or at in (header, previous + 1)):
            cells = re.split(r"(?<!\\)\|", line.removeprefix("|"))
            previous, row = at, list(map(_markdown_cell, cells[: -1 if not cells[-1] else None]))
            if any(row) and not _NO_CELLS.fullmatch(line):
                grid.rows.append(row)
                grid.lines.append(at)
        elif line and not _NO_CELLS.fullmatch(line):
            grid.notes[:] = ["the text around the table was skipped"]
    return grid


def _markdown_cell(cell: str) -> str:
    cell = re.sub(r"^(\*{1,3}+|_{1,3}+|`)(.*)\1$", r"\2", cell.strip())
    return plain(cell) if "$" in cell else re.sub(r"\\([\\_*|])", r"\1", cell)


def _delimited_grid(text: str, long: bool) -> Grid:
    lines, numbers, repeats = _distinct(text.split("\n"), collapse=long)
    comments = {at: line for at, line in zip(numbers, lines) if _COMMENT.match(line)}
    lines = ["" if _COMMENT.match(line) or _NO_CELLS.fullmatch(line) else line for line in lines]
    if any(re.search(r" more (rows|variables)", line) for line in comments.values()):
        raise InputError("the print leaves entries out; print the whole table, or save it as CSV")
    grid = Grid([], [], repeats=repeats)
    if "[1,]" in text:  # R's numbers for rows that have no names
        lines, grid.names = [re.sub(r"^ *+\[[0-9]++,\]", "", line) for line in lines], False
    if not long and (stop := _statistics(lines)):
        grid.notes.append(f"skipped as a footnote: line {stop + 1} and below")
        del lines[stop:]
    delimiter = delimiter_of(lines, numeric=not long)
    used = []
    for line, row in _split(lines, delimiter):
        grid.rows.append(row)
        grid.lines.append(numbers[line - 1])
        used.append(lines[line - 1])
    if delimiter == " " and grid.rows:
        _use_alignment(grid.rows, used)
    if delimiter == "|" and all(line.lstrip().startswith("|") for line in used):
        grid.rows = [row[1:] for row in grid.rows]
    if comments and grid.rows:
        _use_comments(grid, comments, delimiter)
    return grid


def _statistics(lines: Sequence[str]) -> int:
    """Where lines such as 'Accuracy: 0.925' begin, below the last row and an empty line; or 0."""
    stop = 0
    for at in range(len(lines) - 1, 0, -1):
        if ":" in lines[at] or "=" in lines[at]:
            stop = stop if lines[at - 1].strip() else at
        elif _TWO_NUMBERS.search(lines[at]):
            return stop
    return 0


def _use_alignment(rows: list[list[str]], lines: Sequence[str]) -> None:
    """In a print, a name may hold single spaces, and an indented heading has no corner."""

    def widely_split(line: str) -> list[str]:
        return re.split(r"  +|\t", line.strip())

    sample = chain(rows[:_SAMPLED][::-1], map(widely_split, lines[:_SAMPLED][::-1]))
    width = len(next(filter(_is_numeric, sample), rows[-1]))
    for at, (row, line) in enumerate(zip(rows, lines)):
        if len(row) > width and is_word(row[0]) and 0 <= width - len(widely_split(line)) <= 1:
            rows[at] = widely_split(line)
    for row, line, below in zip(rows, lines, lines[1:]):
        if len(row) == width and _is_numeric(row):
            break
        indent = len(line) - len(line.lstrip())
        if len(row) < width and below.strip().partition(" ")[0] in below[:indent]:
            row.insert(0, "")


def _is_numeric(row: Sequence[str]) -> bool:
    rest = row[1:_SAMPLED]
    return all(map(is_value, rest)) and any(map(is_number, rest)) and row[0][-1:] not in (",", ";")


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
            rows = [row for _, row in _split(sample, delimiter) if len(row) > 1]
        except InputError:
            return 0, 0
        # A line that only ends in a number, as in a long table, counts half.
        ends = rows if delimiter == " " else [[row[0], row[-1]] for row in rows]
        numbers = sum(map(_is_numeric, rows + ends)) if numeric else 0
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
    rows = [row if isinstance(row, list | dict) else [row] for row in data.values()]
    grid = _json_rows(rows, list(data), None)
    grid.doubt = "the outer keys could be the states or the signals, as from pandas' to_json()"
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
