"""Which cells of a grid are titles, names and numbers.

Where two readings are possible the reader refuses, or says in a note which one it took.
"""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NoReturn

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.cells import is_number, is_value, is_word, read_number, total
from blackwell_exact.files.tables.grid import Grid, either
from blackwell_exact.files.tables.headings import CORNER_WORDS, INDEX, STATE_WORDS, TOTAL, role
from blackwell_exact.kernel import limits

_MOST_TITLES = 20


def trim(grid: Grid, long: bool) -> None:
    """Drop titles, footnotes and empty margins, and refuse ragged rows."""
    if not any(map(any, grid.rows)):
        raise InputError("there is no table here; give one row for each state")
    filled = [row for row in grid.rows if long or any(map(is_number, row))] or grid.rows
    width = max(Counter(map(_extent, filled)).items(), key=lambda pair: pair[::-1])[0]
    _add_corner(grid.rows, width)
    if not long:
        _take_row_title(grid, width)
        _take_column_title(grid, width)
    extents = list(map(_extent, grid.rows))
    start, stop = _titles(grid, extents, width, long), _footnotes(grid, extents, width)
    for first, last, what in ((0, start, "a title"), (stop, len(extents), "a footnote")):
        if first < last:
            span = f" to {grid.lines[last - 1]}" * (last - first > 1)
            grid.notes.append(f"skipped as {what}: {grid.place(first)}{span}")
    grid.rows, grid.lines = grid.rows[start:stop], grid.lines[start:stop]
    _square_off(grid, width)


def refuse_stacked(grid: Grid, header: bool) -> None:
    """Blocks of one height, parted by empty lines, are tables of their own."""
    lines = grid.lines[header:]
    starts = [at for at in range(1, len(lines)) if lines[at] - lines[at - 1] > 1]
    heights = {stop - start for start, stop in pairwise([0, *starts, len(lines)])}
    if starts and heights == {starts[0]} != {1}:
        raise InputError(
            f"another table seems to start at {grid.place(starts[0] + header)}; keep one in each "
            "file, with no empty line inside"
        )


def _extent(row: Sequence[str]) -> int:
    extent = len(row)
    while extent and not row[extent - 1]:
        extent -= 1
    return extent


def _is_wordy(row: Sequence[str]) -> bool:
    return any(row) and not any(is_value(cell) for cell in row if cell)


def _add_corner(rows: list[list[str]], width: int) -> None:
    """R writes no cell above the rows' names, or above their numbers."""
    for at, (first, second) in enumerate(pairwise(rows[:_MOST_TITLES])):
        if len(first) == width - 1 and _is_wordy(first) and _extent(second) == width:
            named = not is_number(second[0]) and any(map(is_number, second[1:]))
            if named or counts_up([row[0] for row in rows[at + 1 : at + 4]]):
                first.insert(0, "")
        if _extent(first) >= width and not _is_wordy(first):
            return


def _take_row_title(grid: Grid, width: int) -> None:
    """pandas puts the columns' title in the corner, and the rows' title alone under it."""
    top = grid.rows[:_MOST_TITLES]
    for at, (header, title, below) in enumerate(zip(top, top[1:], top[2:])):
        if _extent(header) != width or not header[0] or _extent(title) != 1:
            continue
        named = _is_wordy(header) and (is_word(below[0]) or below[0] in ("0", "1"))
        alone = len(title) == 1 and (named or counts_up(header[1:]))
        known = min(role(header[0]), role(title[0])) < 0 or title[0].casefold() in CORNER_WORDS
        if is_word(title[0]) and (alone or known) and _could_be_data(below, True):
            grid.column_title, header[0], grid.header, grid.names = header[0], title[0], True, True
            del grid.rows[at + 1], grid.lines[at + 1]
            return


def _take_column_title(grid: Grid, width: int) -> None:
    """R, spreadsheets and papers put one title, such as 'Predicted', over all the headings."""
    top = grid.rows[:_MOST_TITLES]
    for at, (above, header, below) in enumerate(zip(top, top[1:], top[2:])):
        if width < 3 or (_extent(above) == width and any(map(is_number, above))):
            return
        title, *copies = [cell for cell in above[1:] if cell] or above[:1]
        one_word = is_word(title) and set(copies) <= {title}
        spans = not above[0] or copies or (role(title) and title.count(" ") < 2)
        heads = not header[0] or _is_wordy(header[1:]) or counts_up(header[1:])
        if one_word and spans and heads and _extent(header) == width and any(map(is_number, below)):
            grid.column_title = grid.column_title or title
            grid.row_title = above[0] if above[0] != title and not header[0] else ""
            del grid.rows[at], grid.lines[at]
            return


def _titles(grid: Grid, extents: Sequence[int], width: int, long: bool) -> int:
    """How many rows stand above the table. A row that could be data is never among them."""
    top = [[cell for cell in row if cell] or [""] for row in grid.rows[:_MOST_TITLES]]
    full = [extent == width for extent in extents[: len(top)]]
    if long:
        return next((at for at, is_full in enumerate(full) if is_full), 0)
    data = next((at for at, row in enumerate(top) if _could_be_data(row, full[at])), 0)
    for at in range(data):
        header_follows = any(full[at + 1 : data]) and _is_wordy(top[data - 1])
        apart = grid.lines[at + 1] - grid.lines[at] > 1
        in_table = full[at] or top[at][0].casefold() in STATE_WORDS
        if (in_table and not (header_follows and apart)) or not (
            header_follows or not any(map(is_number, top[at][1:]))
        ):
            return at
    return data


def _could_be_data(cells: Sequence[str], full: bool) -> bool:
    counted = len(cells) > 2 and is_number(cells[-1]) and not any(map(is_number, cells[:-1]))
    filled = len(cells) > 1 and all(map(is_value, cells[1:]))
    return is_number(cells[0]) or (full and (counted or filled))


def _footnotes(grid: Grid, extents: Sequence[int], width: int) -> int:
    """Where the table ends: before words that follow an empty line and do not fill a row."""
    stop = len(extents)
    for at in range(stop - 1, 0, -1):
        if extents[at] == width or not _is_wordy(grid.rows[at]):
            break
        if grid.lines[at] - grid.lines[at - 1] > 1:
            stop = at
    return stop


def _square_off(grid: Grid, width: int) -> None:
    for at, row in enumerate(grid.rows):
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"{grid.place(at)} has {_extent(row)} cells where the table has {width}; write a 0 "
                "for each missing entry, quote any cell that holds the delimiter, and remove titles"
            )
    limits.at_most(limits.MATRIX_ENTRIES, len(grid.rows) * width, "cells")
    grid.columns = list(range(1, width + 1))
    last = grid.rows[-1]
    used = [at for at in range(width) if last[at] or any(row[at] for row in grid.rows)]
    if len(used) < max(map(len, grid.rows)):
        grid.keep_columns(used)


def lead_with_names(grid: Grid) -> None:
    """Put the column that names the states first, and drop row numbers or a title before it."""
    first, *body = grid.rows
    if not body or len(first) < 3:
        return
    leading, second = [row[0] for row in body], [row[1] for row in body]
    side = set(leading) - {""}
    spans = len(side) == 1 < len(set(second)) == len(body) and is_word(*side)
    if spans and len(first) > 3 and (is_word(first[-1]) or not first[1]):
        grid.row_title, grid.names = side.pop(), True  # one cell beside all the names, as 'Actual'
        grid.keep_columns(range(1, len(first)))
        return
    if not all(cell.isdigit() or is_number(cell) for cell in leading):
        return
    headings = [name.casefold() for name in first]
    numbers = [at for at in (0, 1) if INDEX.fullmatch(first[at]) and (first[at] or not at)]
    if headings[0] == "no" and "yes" not in headings and counts_up(leading):
        numbers.append(0)
    labelled = [
        at
        for at, name in enumerate(headings)
        if name in CORNER_WORDS and at not in numbers and (role(name) > 0 or is_word(body[0][at]))
    ]
    could_name = all(map(is_word, second)) or (first[1] == "y" and counts_up(second))
    if numbers == [0] and could_name and not labelled:
        labelled = [1]
    if (len(labelled) == 1 and labelled[0]) or numbers[1:]:
        lead = (labelled or numbers)[0]
        grid.keep_columns([lead, *(at for at in range(len(first)) if at not in (lead, *numbers))])
        grid.names = True


def counts_up(cells: Sequence[str]) -> bool:
    """Are these 0, 1, 2, ... or 1, 2, 3, ..., as programs number rows and columns?"""
    return len(cells) > 1 and any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def _sums_to_one(cells: Sequence[str]) -> bool:
    try:
        return total([read_number(cell) * n for cell, n in Counter(cells).items()]) == 1
    except InputError:
        return False


def has_header(grid: Grid, laws: bool) -> bool:
    """Does the first row hold names? With `laws`, a row of data must sum to 1."""
    (corner, *rest), body = grid.rows[0], grid.rows[1:]
    if _is_wordy(rest or [corner]) and not is_number(corner):
        return True
    if not body:
        return False
    if corner and corner.casefold() in CORNER_WORDS:
        return True
    if _titles_numbers(grid) or (is_word(corner) and TOTAL.fullmatch(grid.rows[0][-1])):
        return True
    if not corner and all(map(_could_name, body)):  # else the corner is a missing number
        obvious = counts_up(rest[:3]) or any(map(is_word, rest)) or not is_number(body[0][0])
        return obvious or _ambiguous(grid.place(0), grid.rows[0], "a header", "header")
    mixed = not all(map(is_value, rest))
    named_alone = not is_value(corner) and all(is_number(row[0]) for row in body)
    numbered = counts_up(grid.rows[0]) or (not is_number(corner) and counts_up(rest))
    if not (mixed or named_alone or numbered):
        steps = [] if laws else _steps(grid.rows[0] if is_number(corner) else rest)
        if len(steps) > 1 == len(set(steps)):
            _ambiguous(grid.place(0), grid.rows[0], "a header", "header")
        return bool(steps) and grid.decided(f"{grid.place(0)} was read as data", "header", False)
    if numbered and not mixed and len(body) == 1:  # a header would leave a single row
        return grid.decided(f"{grid.place(0)} was read as data", "header", False)
    law = laws and _sums_to_one(grid.rows[0] if is_number(corner) else rest)
    if numbered and (named_alone or (laws and not law)):
        return grid.decided(f"{grid.place(0)} was read as a header", "header", True)
    return _ambiguous(grid.place(0), grid.rows[0], "a header", "header")


def has_names(grid: Grid, header: bool, laws: bool, checked: bool) -> bool:
    """Does the first column hold names? A table that is `checked` by its sums cannot be misread."""
    headings, body = grid.rows[0] if header else [], grid.rows[header:]
    column = [row[0] for row in body]
    if len(grid.columns) == 1:
        return False
    if not any(map(is_number, column)):
        return not all(map(is_value, column))
    if TOTAL.fullmatch(column[-1]) or (header and _titles_numbers(grid)):
        return True
    if header and headings[0].casefold() in CORNER_WORDS:
        return True
    whole = all(map(_could_name, body))
    if not 1 < len(column) == len(set(column)) or not (whole or header):
        return False
    if laws:
        named = all(_sums_to_one(row[1:]) for row in body[:3])
        return named and grid.decided("the first column was read as names", "names", True)
    if len(grid.columns) == 2 or (checked and not whole):
        return False
    if counts_up(sorted(column, key=lambda cell: (len(cell), cell)) if header else column):
        _ambiguous("the first column", column, "names", "names")
    if not header or checked or _of_one_family(headings):
        return False
    try:
        rows = [list(map(read_number, row)) for row in body]
    except InputError:
        return False  # reading the numbers will say where
    # The column is among the counts if it makes the samples equal, a total right, or a diagonal.
    sums, peaks = list(map(total, rows)), list(map(max, rows))
    diagonal = len(rows) == len(headings) and peaks == [row[at] for at, row in enumerate(rows)]
    if len(set(sums)) == 1 or sums == [2 * peak for peak in peaks] or diagonal:
        return False
    counts = all(entry.denominator == 1 for row in rows for entry in row[1:])
    if counts and len({total(row[1:]) for row in rows}) == 1:
        return grid.decided("the first column was read as names", "names", True)
    return _ambiguous("the first column", column, "names", "names")


def _titles_numbers(grid: Grid) -> bool:
    """Is the first cell the title of an axis, as in 'true\\pred', or before numbered columns?"""
    corner, *rest = grid.rows[0]
    rows, _, columns = corner.partition("\\")
    titled = is_word(corner) and (role(corner) or grid.column_title)
    return bool(role(rows) or role(columns) if columns else titled and counts_up(rest))


def _of_one_family(headings: Sequence[str]) -> bool:
    """Are these alike, as x, y, z are, or V1, V2, V3, or 'pred cat', 'pred dog'?"""
    if len({re.split(r"[-0-9 _.=]", heading)[0] for heading in headings}) == 1:
        return True
    letters = all(len(heading) == 1 for heading in headings)
    return letters and all(ord(b) - ord(a) == 1 for a, b in pairwise(headings))


def _steps(cells: Sequence[str]) -> list[Fraction | int]:
    """How the cells rise, if they could be the values of a signal, such as 10, 20, 30."""
    if not all(re.fullmatch(r"-?[0-9]{1,19}(\.[0-9]{1,3})?", cell) for cell in cells[:100]):
        return []
    steps = [b - a for a, b in pairwise(map(read_number, cells[:100]))]
    return steps if all(step > 0 for step in steps) else []


def _could_name(row: Sequence[str]) -> bool:
    return row[0].removeprefix("-").removesuffix(".0").isdigit() or not is_number(row[0])


def _ambiguous(what: str, cells: Sequence[str], reading: str, option: str) -> NoReturn:
    quoted = ", ".join(repr(cell[:20]) for cell in cells[:5]) + ", ..." * (len(cells) > 5)
    raise InputError(f"{what} ({quoted}) could be {reading} or data; {either(option)}")


def second_heading(grid: Grid) -> str | None:
    """Where the table seems to start again, as a wrapped print does, or two tables in one file."""
    seen = set()
    for at, (row, below) in enumerate(pairwise(grid.rows[:200])):
        if row[-1] == "\\" or (_is_wordy(row) and below[0] in seen):
            return grid.place(at)
        if _could_be_data(row, True):
            seen.add(row[0])
    return None
