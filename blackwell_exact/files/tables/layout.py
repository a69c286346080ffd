"""Which cells of a grid are titles, names and numbers.

Where two readings are possible the reader refuses, or says in a note which one it took.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NoReturn

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import (
    Grid,
    TableOptions,
    is_number,
    is_value,
    read_number,
    read_numbers,
    spelt,
    total,
)
from blackwell_exact.kernel import limits
from blackwell_exact.model.experiment import positions

STATE_WORDS = {"state", "states", "label", "labels", "class", "hypothesis", "theta", "secret"}
_CORNER_WORDS = STATE_WORDS | {"", "index", "name", "id", "unnamed: 0"}
_MOST_TITLES = 20

_COUNT_WORDS = {"count", "counts", "n", "freq", "frequency", "weight", "probability", "p", "size"}


def trim(grid: Grid, long: bool) -> None:
    """Drop titles, footnotes and empty margins, and refuse ragged rows."""
    if not any(map(any, grid.rows)):
        raise InputError("there is no table here; give one row for each state")
    extents = list(map(_extent, grid.rows))
    filled = [extent for extent, row in zip(extents, grid.rows) if long or any(map(is_number, row))]
    width = max(Counter(filled or extents).items(), key=lambda pair: pair[::-1])[0]
    start, stop = _titles(grid, extents, width, long), _footnotes(grid, extents, width)
    for first, last, what in ((0, start, "a title"), (stop, len(extents), "a footnote")):
        if first < last:
            span = f" to {grid.lines[last - 1]}" * (last - first > 1)
            grid.notes.append(f"skipped as {what}: {grid.place(first)}{span}")
    grid.rows, grid.lines = grid.rows[start:stop], grid.lines[start:stop]
    if len(grid.rows) > 1 and _lacks_corner(grid.rows[0], grid.rows[1], width):
        grid.rows[0] = ["", *grid.rows[0]]
    _square_off(grid, width)


def _extent(row: Sequence[str]) -> int:
    extent = len(row)
    while extent and not row[extent - 1]:
        extent -= 1
    return extent


def _is_wordy(row: Sequence[str]) -> bool:
    return any(row) and not any(is_value(cell) for cell in row if cell)


def _lacks_corner(first: Sequence[str], second: Sequence[str], width: int) -> bool:
    """R and printed data frames write no cell above the row names."""
    return len(first) == width - 1 and _is_wordy(first) and not is_number(second[0])


def _titles(grid: Grid, extents: Sequence[int], width: int, long: bool) -> int:
    """How many rows stand above the table. A row that could be data is never among them."""
    top = [[cell for cell in row if cell] or [""] for row in grid.rows[:_MOST_TITLES]]
    full = [extent == width for extent in extents[: len(top)]]
    if long:
        return next((at for at, is_full in enumerate(full) if is_full), 0)
    data = next((at for at, row in enumerate(top) if _could_be_data(row, full[at])), 0)
    if data and (_lacks_corner(grid.rows[data - 1], grid.rows[data], width)):
        full[data - 1] = True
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
    return is_number(cells[0]) or (full and len(cells) > 1 and all(map(is_value, cells[1:])))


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
                "for each missing entry, and quote any cell that holds the delimiter"
            )
    limits.at_most(limits.MATRIX_ENTRIES, len(grid.rows) * width, "cells")
    grid.columns = list(range(1, width + 1))
    used = [at for at in range(width) if any(row[at] for row in grid.rows)]
    if len(used) < max(map(len, grid.rows)):
        grid.keep_columns(used)


def lead_with_names(grid: Grid) -> None:
    """Put a column headed 'state' first, and drop the row numbers of pandas and R before it."""
    first, *body = grid.rows
    labelled = [at for at, name in enumerate(first) if name.casefold() in STATE_WORDS]
    indexed = first[0].casefold() in ("", "unnamed: 0") and all(row[0].isdigit() for row in body)
    others = range(indexed, len(first))
    if len(labelled) == 1 and labelled[0] and all(is_number(row[0]) for row in body):
        grid.keep_columns([*labelled, *(at for at in others if at not in labelled)])
    elif indexed and len(first) > 2 and not any(is_value(row[1]) for row in body):
        grid.keep_columns(others)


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
    if corner and corner.casefold() in _CORNER_WORDS:
        return True
    if not corner and all(map(_could_name, body)):  # else the corner is a missing number
        obvious = counts_up(rest) or not is_number(body[0][0])
        return obvious or _ambiguous(grid.place(0), grid.rows[0], "a header", "header")
    mixed = not all(map(is_value, rest))
    named_alone = not is_value(corner) and all(is_number(row[0]) for row in body)
    numbered = counts_up(grid.rows[0]) or (not is_number(corner) and counts_up(rest))
    if not (mixed or named_alone or numbered):
        could_name = not laws and _rises(grid.rows[0] if is_number(corner) else rest)
        return could_name and grid.decided(f"{grid.place(0)} was read as data", "header", False)
    if numbered and not mixed and len(body) == 1:  # a header would leave a single row
        return grid.decided(f"{grid.place(0)} was read as data", "header", False)
    law = laws and _sums_to_one(grid.rows[0] if is_number(corner) else rest)
    if numbered and (named_alone or (laws and not law)):
        return grid.decided(f"{grid.place(0)} was read as a header", "header", True)
    return _ambiguous(grid.place(0), grid.rows[0], "a header", "header")


def has_names(grid: Grid, header: bool, laws: bool) -> bool:
    """Does the first column hold names?"""
    body = grid.rows[header:]
    column = [row[0] for row in body]
    if len(grid.rows[0]) == 1:
        return False
    if not any(map(is_number, column)):
        return not all(map(is_value, column))
    if header and grid.rows[0][0].casefold() in _CORNER_WORDS:
        return True
    whole = 1 < len(column) == len(set(column)) and all(map(_could_name, body))
    if laws and whole and all(_sums_to_one(row[1:]) for row in body[:3]):
        return grid.decided("the first column was read as names", "names", True)
    if laws or not whole or len(grid.rows[0]) == 2:
        return False
    if counts_up(sorted(column, key=lambda cell: (len(cell), cell)) if header else column):
        _ambiguous("the first column", column, "names", "names")
    return header and grid.decided("the first column was read as data", "names", False)


def _rises(cells: Sequence[str]) -> bool:
    """Could these be the values of a signal, such as 10, 20, 30?"""
    whole = all(cell.removeprefix("-").isdecimal() and len(cell) < 20 for cell in cells)
    return whole and len(cells) > 1 and all(int(a) < int(b) for a, b in pairwise(cells))


def _could_name(row: Sequence[str]) -> bool:
    return not is_number(row[0]) or row[0].removeprefix("-").removesuffix(".0").isdigit()


def _ambiguous(what: str, cells: Sequence[str], reading: str, option: str) -> NoReturn:
    quoted = ", ".join(repr(cell[:20]) for cell in cells[:5]) + ", ..." * (len(cells) > 5)
    raise InputError(
        f"{what} ({quoted}) could be {reading} or data; say which with "
        f"{spelt(option)} or {spelt(option, False)}"
    )


def looks_long(grid: Grid) -> bool:
    """Does a column repeat its words, or the first of two or three its whole numbers?"""
    columns = list(zip(*grid.rows[1:200]))
    repeating = [column for column in columns if len(set(column)) < len(column)]
    if any(not any(map(is_value, column)) for column in repeating):
        return True
    whole = all(cell.isdigit() for column in columns[:2] for cell in column)
    return whole and len(columns) in (2, 3) and columns[0] in repeating


def tally(grid: Grid, options: TableOptions) -> tuple[list[list[Any]], list[str], list[str]]:
    """The count of each signal in each state, then the states and the signals, sorted."""
    header = bool(options.columns or _has_header(grid)) if grid.header is None else grid.header
    columns = _columns(grid, options, header)
    if options.transpose:
        columns[:2] = columns[1::-1]
    body = grid.rows[header:]
    if not body:
        raise InputError("there is a header but no observations")
    named = [repr(grid.rows[0][at]) if header else str(grid.columns[at]) for at in columns]
    roles = zip(("states", "signals", "counts"), named)
    grid.notes.append("read " + ", ".join(f"{role} from column {name}" for role, name in roles))
    grid.keep_columns(columns)
    weights = read_numbers(grid, header, slice(2, 3), options.decimal, at_most_one=False)
    counts: dict[tuple[str, str], Any] = Counter()
    for at, given in enumerate(weights, header):
        (state, signal), weight = grid.rows[at][:2], given[0] if given else 1
        if not (state and signal):
            empty = "the state or the signal is empty; fill it in, or remove the line"
            raise InputError(f"{grid.place(at)}: {empty}")
        if weight < 0:
            raise InputError(f"{grid.place(at)}: the count {grid.rows[at][2]} is negative")
        counts[state, signal] += weight * grid.repeats.get(grid.lines[at], 1)
    states, signals = (sorted(set(names), key=_in_natural_order) for names in zip(*counts))
    limits.at_most(limits.MATRIX_ENTRIES, len(states) * len(signals), "states times signals")
    return [[counts[state, signal] for signal in signals] for state in states], states, signals


def _in_natural_order(name: str) -> tuple[int, str]:
    return len(name) if name.isdigit() else 10**9, name


def _has_header(grid: Grid) -> bool:
    """A first row is a header if none of its cells occurs again in its column."""
    first, body = grid.rows[0], grid.rows[1:]
    recurs = any(row[at] == cell for at, cell in enumerate(first[:3]) for row in body)
    if recurs or (len(first) == 3 and is_number(first[2]) and first[0]):
        return False
    obvious = not first[0] or bool(STATE_WORDS & {cell.casefold() for cell in first})
    return obvious or grid.decided(f"{grid.place(0)} was read as a header", "header", True)


def _columns(grid: Grid, options: TableOptions, header: bool) -> list[int]:
    """Where the state, the signal and any count stand."""
    first = grid.rows[0]
    if options.columns is not None:
        wanted = [name.strip() for name in options.columns.split(",")]
        if len(wanted) not in (2, 3) or len(set(wanted)) < len(wanted):
            raise InputError(
                "name two or three different columns: state,signal or state,signal,count"
            )
        return positions(wanted, first if header else list(map(str, grid.columns)), "column")
    columns = [at for at, name in enumerate(first) if not header or name or at]
    names = [first[at].casefold() if header else "" for at in columns]
    if len(columns) != 2 and (len(columns) != 3 or (header and names[2] not in _COUNT_WORDS)):
        raise InputError(
            f"a long table has a state, a signal and perhaps a count, but this has {len(columns)} "
            f"columns; choose among them with {spelt('columns', 'STATE,SIGNAL')}"
        )
    if names[0] == "signal" or (names[1] in STATE_WORDS and names[0] not in STATE_WORDS):
        columns[:2] = columns[1::-1]
    return columns
