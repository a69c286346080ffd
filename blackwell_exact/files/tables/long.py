"""Long tables: one (state, signal) observation on each line, perhaps with a count."""

from collections import Counter
from fractions import Fraction
from operator import itemgetter
from typing import Any

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid
from blackwell_exact.files.tables.layout import STATE_WORDS
from blackwell_exact.files.tables.numbers import NumberReader, is_number, is_value
from blackwell_exact.files.tables.options import TableOptions, spelt
from blackwell_exact.model.experiment import positions

_COUNT_WORDS = {"count", "counts", "n", "freq", "frequency", "weight", "probability", "p", "size"}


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
    header = next((h for h in (options.header, grid.header) if h is not None), None)
    if header is None:
        header = options.columns is not None or _has_header(grid)
    columns = _columns(grid, options, header)
    if options.transpose:
        columns[:2] = columns[1::-1]
    body = grid.rows[header:]
    if not body:
        raise InputError("there is a header but no observations")
    named = [repr(grid.rows[0][at]) if header else str(grid.columns[at]) for at in columns]
    roles = zip(("states", "signals", "counts"), named)
    grid.notes.append("read " + ", ".join(f"{role} from column {name}" for role, name in roles))
    lines = Counter[tuple[str, ...]]()
    for line, number in zip(map(itemgetter(*columns), body), grid.lines[header:]):
        lines[line] += grid.repeats.get(number, 1)
    numbers = NumberReader((line[-1] for line in lines), options.decimal, at_most_one=False)
    counts: dict[tuple[str, ...], Any] = {}
    for line, repeats in lines.items():
        try:
            counts[line[:2]] = counts.get(line[:2], 0) + repeats * _weight(line, numbers)
        except InputError as error:
            at = list(map(itemgetter(*columns), body)).index(line) + header
            raise InputError(f"{grid.place(at)}: {error}") from None
    grid.notes += numbers.notes()
    states, signals = (sorted(set(names), key=_in_natural_order) for names in zip(*counts))
    limits.at_most(limits.MATRIX_ENTRIES, len(states) * len(signals), "states times signals")
    rows = [[counts.get((state, signal), 0) for signal in signals] for state in states]
    for state, row in zip(states, rows):
        if not any(row):
            raise InputError(f"the state {state!r} has no counts; leave it out")
    return rows, states, signals


def _weight(line: tuple[str, ...], numbers: NumberReader) -> Fraction | int:
    if not all(line[:2]):
        raise InputError("the state or the signal is empty; fill it in, or remove the line")
    weight = numbers.read(line[2]) if len(line) > 2 else 1
    if weight < 0:
        raise InputError(f"the count {line[2]} is negative")
    return weight


def _in_natural_order(name: str) -> tuple[int, str]:
    return len(name) if name.isdigit() else 10**9, name


def _has_header(grid: Grid) -> bool:
    """A first row is a header if none of its cells occurs again in its column."""
    first, body = grid.rows[0], grid.rows[1:]
    if len(first) == 3 and is_number(first[2]) and first[0]:
        return False
    recurs = [any(row[at] == cell for row in body) for at, cell in enumerate(first[:3])]
    if any(recurs):
        return False
    if first[0] and not STATE_WORDS & {cell.casefold() for cell in first}:
        otherwise = spelt("header", False)
        grid.notes.append(f"{grid.place(0)} was read as a header; {otherwise} says otherwise")
    return True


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
