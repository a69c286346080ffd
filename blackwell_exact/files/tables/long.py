"""Long tables: a line for each observation, or for each pair of a state and a signal."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.cells import is_number, is_value, is_word, read_numbers
from blackwell_exact.files.tables.grid import Block, Grid, TableOptions, either, spelt
from blackwell_exact.files.tables.headings import CORNER_WORDS, COUNT, LOSS, SHARE, role
from blackwell_exact.files.tables.layout import counts_up
from blackwell_exact.kernel import limits
from blackwell_exact.model.names import ValueNames, positions

_ABSENT = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL"}
_WHOLE_FLOAT = re.compile(r"-?[0-9]{1,15}\.00?|-?[0-9]\.[0-9]{18}e\+0[0-9]")
_OUTCOME = r"\b(t|f)(?:rue|alse)?[\s_-]*+(p|n)(?:os|eg|ositives?|egatives?)?\b"
_COUNTED_OUTCOME = re.compile(
    rf"{_OUTCOME}(?:\s*+\([tf][pn]\))?[\s:='\"]*+([0-9.][^\s;'\"}}]*+)(\s++[0-9])?", re.I
)


def gather_outcomes(grid: Grid) -> bool:
    """Turn a list of TN, FP, FN and TP, across or down, into their two by two table."""
    if len(grid.rows) > 100 or max(map(len, grid.rows), default=0) > 100:
        return False
    backwards = [row[::-1] for row in grid.rows]
    for lines in (grid.rows, zip_longest(*grid.rows, fillvalue=""), backwards):
        found = [each for line in lines for each in _COUNTED_OUTCOME.findall(" ".join(line))]
        cells = {(a + b).lower(): count.rstrip(",") for a, b, count, _ in found}
        if len(cells) < 4:
            continue
        if len(found) > 4 or any(more for *_, more in found):
            raise InputError("there are several sets of TN, FP, FN and TP; keep one in each file")
        grid.rows = [
            ["", "negative", "positive"],
            ["negative", cells["tn"], cells["fp"]],
            ["positive", cells["fn"], cells["tp"]],
        ]
        grid.lines, grid.columns, grid.unit = [0, 1, 2], [0, 1, 2], "row"
        grid.header, grid.names, grid.doubt = True, True, ""
        grid.notes.append("TN, FP, FN and TP were read as the states negative and positive")
        return True
    return False


def is_long(grid: Grid, counts: bool) -> bool:
    """Do the headings show a long table? Refuses counts that could be one, or a matrix."""
    start = _is_indexed(grid)
    top = grid.rows[0][start:]
    if not 2 <= len(top) <= 100:
        return False
    headed = all(map(is_word, top[:2]))
    roles = [role(heading) for heading in top]
    if len(top) > 3 and not min(roles) < 0 < max(roles):
        return False
    columns = list(zip(*grid.rows[headed:]))[start:]
    repeats = [len(set(column)) < len(column) for column in columns]
    worded = min(roles) < 0 and any(a > 0 and again for a, again in zip(roles, repeats))
    paired = len(top) <= 3 and repeats[:2] == [True, True] and _are_pairs(columns)
    weighted = headed and len(top) == 3 and _is_weight(top[2])
    if (weighted and (paired or worded)) or (worded and len(top) == 2):
        return True
    if counts and (worded or paired) and all(is_number(column[0]) for column in columns):
        raise InputError(f"each line could be a state and a signal, or a row; {either('long')}")
    return False


def _are_pairs(columns: Sequence[Sequence[str]]) -> bool:
    """Could the first two columns be labels: observed again and again, or counted once each?"""
    states, signals = set(columns[0]), set(columns[1])
    lines, distinct = len(columns[0]), len(set(zip(*columns[:2])))
    labels = counts_up(sorted(states, key=_in_natural_order)) or states == {"-1", "1"}
    if len(columns) == 2:
        return labels and 2 * distinct <= lines
    return distinct == lines > 3 and (labels or distinct == len(states) * len(signals))


def looks_long(grid: Grid) -> bool:
    """Does a column repeat its words, or the first of two or three its whole numbers?"""
    columns = list(zip(*grid.rows[1:200]))
    repeating = [column for column in columns if len(set(column)) < len(column)]
    if any(not any(map(is_value, column)) for column in repeating):
        return True
    whole = all(cell.isdigit() for column in columns[:2] for cell in column)
    return whole and len(columns) in (2, 3) and columns[0] in repeating


def tally(grid: Grid, options: TableOptions, losses: bool) -> tuple[Block, bool]:
    """The weight of each signal in each state, and whether these are probabilities."""
    header = bool(options.columns or _has_header(grid)) if grid.header is None else grid.header
    if header and grid.rows.count(grid.rows[0]) > 1:  # files that were joined repeat it
        kept = [at for at, row in enumerate(grid.rows) if not at or row != grid.rows[0]]
        grid.rows, grid.lines = [grid.rows[at] for at in kept], [grid.lines[at] for at in kept]
    if len(grid.rows) == header:
        raise InputError("there is a header but no observations")
    headings = grid.rows[0] if header else list(map(str, grid.columns))
    if options.columns is None:
        columns = _columns_found(grid, headings, header, options.transpose)
    else:
        columns = _columns_named(grid, headings, header, options)
    roles = zip(("states", "signals", "weights"), columns)
    grid.notes.append("read " + ", ".join(f"{a} from column {headings[at]!r}" for a, at in roles))
    _keep_distinct(grid, header, columns)
    heading = headings[columns[2]] if columns[2:] else "count"
    shares = bool(SHARE.fullmatch(heading))
    weights = read_numbers(grid, 0, slice(2, 3), options.decimal, at_most_one=shares)
    states, signals = (_spellings(grid, at, options.case) for at in (0, 1))
    sums: dict[tuple[str, str], Any] = Counter()
    once = losses and len(columns) == 3 and not COUNT.fullmatch(heading)  # losses do not add up
    for at, (row, given) in enumerate(zip(grid.rows, weights)):
        pair, weight = (states[row[0]], signals[row[1]]), given[0] if given else 1
        if weight < 0 and not losses:
            raise InputError(f"{grid.place(at)}: the count {row[2]} is negative")
        if once and (pair in sums or grid.repeats[grid.lines[at]] > 1):
            raise InputError(f"{grid.place(at)}: {pair} appears twice")
        sums[pair] += weight * grid.repeats[grid.lines[at]]
    side, top = (tuple(dict.fromkeys(names.values())) for names in (states, signals))
    limits.at_most(limits.MATRIX_ENTRIES, len(side) * len(top), "states times signals")
    if once and len(sums) < len(side) * len(top):
        missing = next((a, b) for a in side for b in top if (a, b) not in sums)
        raise InputError(f"there is no line for {missing}; add one, with 0 if that is meant")
    rows = [[sums[state, signal] for signal in top] for state in side]
    fractional = any(0 < weight < 1 for weight in sums.values()) and max(sums.values()) <= 1
    places = ["a row"] * len(side), ["a column"] * len(top)
    block = Block(rows, side, top, *places, turned=columns[0] > columns[1])
    return block, shares or (fractional and not heading.casefold().startswith("weight"))


def _keep_distinct(grid: Grid, header: bool, columns: list[int]) -> None:
    """Leave each different line of these columns once, with how often it occurs."""
    first: dict[tuple[str, ...], int] = {}
    repeats = Counter[int]()
    for cells, line in zip(map(itemgetter(*columns), grid.rows[header:]), grid.lines[header:]):
        repeats[first.setdefault(cells, line)] += grid.repeats.get(line, 1)
    grid.rows, grid.lines, grid.repeats = list(map(list, first)), list(repeats), repeats
    grid.columns = [grid.columns[at] for at in columns]


def _is_indexed(grid: Grid) -> bool:
    """Did pandas or R number the lines, in a column with no heading?"""
    numbers = (row[0].isdigit() for row in grid.rows[1:])
    return len(grid.columns) > 2 and grid.rows[0][0] in ("", "Unnamed: 0") and all(numbers)


def _is_weight(heading: str) -> bool:
    return any(kind.fullmatch(heading) for kind in (COUNT, SHARE, LOSS))


def _has_header(grid: Grid) -> bool:
    """A first row is a header if it uses the usual words, or if many lines never repeat it."""
    first, body = grid.rows[0], grid.rows[1:]
    usual = [at for at, cell in enumerate(first) if cell.casefold() in CORNER_WORDS]
    if any(all(row[at] != first[at] or row == first for row in body) for at in usual):
        return True
    if len(first) == 3 and any(is_number(row[2]) for row in body[:1]):
        return is_word(first[2]) and not any(row[2] == first[2] for row in body)
    if any(row[at] == cell for at, cell in enumerate(first[:3]) for row in body):
        return False
    over_numbers = body and any(is_word(a) and is_number(b) for a, b in zip(first, body[0]))
    if len(body) < 10 and not over_numbers:
        raise InputError(f"{grid.place(0)} could be a header or data; {either('header')}")
    return grid.decided(f"{grid.place(0)} was read as a header", "header", True)


def _columns_found(
    grid: Grid, headings: Sequence[str], header: bool, turn: bool | None
) -> list[int]:
    """Where the state, the signal and any count stand."""
    columns = list(range(header and _is_indexed(grid), len(headings)))
    if len(columns) == 3 and header:
        columns.sort(key=lambda at: _is_weight(headings[at]) * (1 + at))
    counted = len(columns) == 3 and (not header or _is_weight(headings[columns[2]]))
    if not (len(columns) == 2 or counted) or headings[columns[0]].casefold() == "id":
        raise InputError(
            f"a long table has a state, a signal and perhaps a count, but this has {len(columns)} "
            f"columns; choose among them with {spelt('columns', 'STATE,SIGNAL[,COUNT]')}"
        )
    listed = (
        [row[columns[0]] for row in grid.rows[1:]] if COUNT.fullmatch(headings[columns[1]]) else []
    )
    if listed and len(set(listed)) == len(listed):
        raise InputError("there are counts, but not both a state and a signal on each line")
    if role(headings[columns[0]]) < role(headings[columns[1]]) if turn is None else turn:
        columns[:2] = columns[1::-1]
    return columns


def _columns_named(
    grid: Grid, headings: Sequence[str], header: bool, options: TableOptions
) -> list[int]:
    wanted = [name.strip() for name in (options.columns or "").split(",")]
    if len(wanted) not in (2, 3) or len(set(wanted)) < len(wanted):
        raise InputError("name two or three different columns: state,signal or state,signal,count")
    uncounted = wanted[2:] == ["none"] and "none" not in headings
    columns = positions(wanted[: 3 - uncounted], headings, "column")
    for name in wanted:
        if headings.count(name) > 1:
            raise InputError(f"two columns are headed {name!r}; rename one")
    if len(wanted) == 2:
        columns += _count_column(grid, headings, header, columns)
    return [*columns[1::-1], *columns[2:]] if options.transpose else columns


def _count_column(grid: Grid, headings: Sequence[str], header: bool, pair: list[int]) -> list[int]:
    """The column of counts that was not named, if there plainly is one."""
    body, (state, signal) = grid.rows[header:], pair
    lines = Counter((row[state], row[signal]) for row in body)
    # Observations seldom show all pairs equally often, but a table that is already counted does.
    counted = len(set(lines.values())) == 1 and not any(n > 1 for n in grid.repeats.values())
    could_count = [
        at
        for at in range(_is_indexed(grid), len(headings))
        if at not in pair
        and (counted or COUNT.fullmatch(headings[at]))
        and any(is_number(row[at]) for row in body[:10])
        and not (len(body) > 2 and counts_up([row[at] for row in body]))
    ]
    named = [at for at in could_count if _is_weight(headings[at])]
    named = [at for at in named if COUNT.fullmatch(headings[at])] or named
    if not could_count or (len(named) == 1 and len(lines) == len(body)):
        return named
    both, third = f"{headings[state]},{headings[signal]}", headings[(named or could_count)[0]]
    raise InputError(
        f"column {third!r} could hold counts; use {spelt('columns', f'{both},{third}')}, "
        f"or {spelt('columns', f'{both},none')} to count each line once"
    )


def _spellings(grid: Grid, column: int, case: bool | None) -> dict[str, str]:
    """The name that each cell means: 1.0 is 1, and 'Pos' is 'pos' if that came first."""

    def key(name: str) -> str:
        return name if case else unicodedata.normalize("NFKC", name).casefold().removesuffix(".")

    cells = [row[column] for row in grid.rows]
    names, alike = {}, defaultdict[str, list[str]](list)
    for cell in dict.fromkeys(cells):
        if cell in _ABSENT:
            raise InputError(
                f"{grid.place(cells.index(cell))}: the {('state', 'signal')[column]} is "
                f"missing{f' ({cell})' * bool(cell)}; remove the line, or write a name such as "
                "'unknown' if that is an outcome of its own"
            )
        name = unicodedata.normalize("NFC", " ".join(filter(None, re.split("[ \xa0]", cell))))
        whole = _WHOLE_FLOAT.fullmatch(name) and float(name).is_integer()
        names[cell] = name = str(int(float(name))) if whole else name
        if name not in (group := alike[key(name)]):
            group.append(name)
    for folded, group in alike.items():
        # Genotypes such as AA and Aa, or AB and aB, differ by their case alone.
        usual = {folded, folded.upper(), folded.title(), folded.capitalize()}
        if case is None and group[1:] and not (len(set(folded)) > 1 and usual.issuperset(group)):
            raise InputError(
                f"{group[0]!r} and {group[1]!r} could be two names or one; {either('case')}"
            )
        if group[1:]:
            grid.decided(f"{group[1]!r} was read as {group[0]!r}", "case", False)
    return {cell: alike[key(name)][0] for cell, name in names.items()}


def in_order(block: Block) -> Block:
    """With states and signals sorted, and marked where that is no order that the user wrote."""
    for _ in ("states", "signals"):
        listed = block.side or ()
        block = block.taken(positions(sorted(listed, key=_in_natural_order), listed))
        if block.side and block.side != listed and not all(map(is_number, listed)):
            block = block._replace(side=unwritten(block.side))
        block = block.transposed()
    return block


def unwritten(names: Sequence[str]) -> tuple[str, ...]:
    """Names in an order that the user did not write, so that no unnamed table may follow it."""
    return ValueNames.of(names, law=[1] * len(names), as_written=False)


def _in_natural_order(name: str) -> tuple[float, str]:
    plain = re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?", name)
    return float(name) if plain else float("inf"), name
