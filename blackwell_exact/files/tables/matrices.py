"""The numbers of a table, with their names and without its margins, as a matrix."""

from dataclasses import replace
from fractions import Fraction

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.cells import read_numbers, total
from blackwell_exact.files.tables.grid import Block, Grid, TableOptions, spelt
from blackwell_exact.files.tables.headings import TOTAL, axis_role
from blackwell_exact.files.tables.layout import (
    counts_up,
    has_header,
    has_names,
    lead_with_names,
    refuse_stacked,
    trim,
)
from blackwell_exact.files.tables.long import gather_outcomes, in_order, is_long, tally, unwritten
from blackwell_exact.files.tables.totals import without_totals
from blackwell_exact.kernel.numbers import decimal
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, NamedMatrix
from blackwell_exact.model.names import Names, RowNumbers


def any_matrix(grid: Grid, options: TableOptions) -> NamedMatrix:
    trim(grid, bool(options.long))
    if options.long or (options.long is None and is_long(grid, counts=False)):
        return NamedMatrix(*in_order(tally(grid, options, losses=True)[0])[:3])
    return NamedMatrix(*_block(grid, options, losses=True)[:3])


def laws(grid: Grid, options: TableOptions) -> Experiment:
    """Rows that sum to 1, or with `counts` to anything positive."""
    if not options.columns and gather_outcomes(grid):
        block = _block(grid, replace(options, transpose=False), losses=False)
        names = unwritten(block.side or ())
        return _experiment(block._replace(side=names, top=names), options, grid.notes)
    trim(grid, bool(options.long))
    if options.long or (options.long is None and options.counts and is_long(grid, counts=True)):
        return _from_long(grid, options)
    block = _block(grid, options, losses=False)
    for count, what in ((len(block.rows), "state"), (len(block.rows[0]), "signal")):
        if options.counts and count == 1 and any(total(row) != 1 for row in block.rows):
            raise InputError(
                f"counts need two or more {what}s; give a row for each state and a column for "
                "each signal"
            )
    return _experiment(block, options, grid.notes)


def _from_long(grid: Grid, options: TableOptions) -> Experiment:
    block, shares = tally(grid, options, losses=False)
    # Among single observations, a signal that equals the sum of the others does so by chance.
    if len(grid.columns) == 3 or any(map(TOTAL.fullmatch, block.side or ())):
        block = without_totals(block, replace(options, counts=not shares), False, grid.notes)
    sums = list(map(total, block.rows))
    # Probabilities sum to 1, or to 100, in each state or over all. Any other sum is a slip.
    joint = total(sums) in (1, 100) and total(sums) != len(sums)
    if not shares or joint or set(sums) == {100}:
        if options.digits:
            raise InputError(f"counts are not rounded; leave out {spelt('digits', 'N')}")
        options = replace(options, counts=True)
    return _experiment(in_order(block), options, grid.notes)


def _block(grid: Grid, options: TableOptions, losses: bool) -> Block:
    """The numbers of a table that is not long, with one row for each state."""
    probabilities = not (losses or options.counts)
    by_rows = probabilities and not options.transpose and not options.digits
    if grid.names is None and options.header is not False:
        lead_with_names(grid)
    header = has_header(grid, by_rows) if grid.header is None else grid.header
    if len(grid.rows) == header:
        raise InputError("there is a header but no numbers")
    names = has_names(grid, header, by_rows, probabilities) if grid.names is None else grid.names
    if len(grid.columns) == names:
        raise InputError("there are names but no numbers")
    if not names:
        refuse_stacked(grid, header)
    side = tuple(row[0] for row in grid.rows[header:]) if names else None
    top = tuple(grid.rows[0][names:]) if header else None
    if side and top and TOTAL.fullmatch(side[-1]) and TOTAL.fullmatch(top[-1]):
        grid.rows[-1][-1] = grid.rows[-1][-1] or "0"  # papers leave the grand total out
    block = Block(
        read_numbers(grid, header, slice(names, None), options.decimal, probabilities),
        side,
        top,
        list(map(grid.place, range(header, len(grid.rows)))),
        [f"column {number}" for number in grid.columns[names:]],
    )
    corner = grid.rows[0][0] if header and names else ""
    if options.transpose or (options.transpose is None and _is_turned(grid, corner, block)):
        block = block.transposed()
    block = without_totals(block, options, losses, grid.notes)
    if corner.casefold() in ("", "unnamed: 0", "index") and not grid.row_title:
        block = block._replace(side=_marked(block.side), top=_marked(block.top))
    return block


def _is_turned(grid: Grid, corner: str, block: Block) -> bool:
    """Do the titles say that the rows are signals, and the columns states? One alone is a doubt."""
    rows, _, columns = corner.partition("\\")
    down = axis_role(grid.row_title or rows.partition("/")[0], _less_totals(block.side))
    across = axis_role(grid.column_title or columns, _less_totals(block.top))
    if down < 0 < across:
        grid.doubt = ""
        return grid.decided("by the headings, the states are the columns", "transpose", True)
    if down < across:
        grid.doubt = "by the headings, the states could be the columns"
    return False


def _less_totals(names: Names) -> list[str]:
    return [name for name in (names or ())[:20] if not TOTAL.fullmatch(name)]


def _marked(names: Names) -> Names:
    """pandas numbers rows and columns from 0, and R from 1, or from V1."""
    if not names or names[0] not in ("0", "1", "V1"):
        return names
    return RowNumbers(names) if counts_up([name.removeprefix("V") for name in names]) else names


def _experiment(block: Block, options: TableOptions, notes: list[str]) -> Experiment:
    weights = NamedMatrix(*block[:3])
    for at, (row, one) in enumerate(zip(weights.numerators, weights.denominators)):
        where = block.places[at] + (f" (state {block.side[at]!r})" if block.side else "")
        if block.side and not block.side[at]:
            raise InputError(f"{block.places[at]}: the state's name is empty")
        if min(row) < 0:
            entry = show_with_decimal(Fraction(min(row), one))
            raise InputError(f"{where}: {entry} is negative; a probability or count is at least 0")
        if options.counts and not any(row):
            raise InputError(f"{where} has no counts; leave that state out")
        if sum(row) != one and not (options.counts or options.digits):
            shown = _shown_sum(Fraction(sum(row), one))
            raise InputError(f"{where} sums to {shown}, not 1; {_remedy(block)}")
    if not options.digits:
        return Experiment.from_counts(weights)
    notes.append(f"rounded to {options.digits} decimals; results are about the rounded table")
    return Experiment.from_floats(block.rows, options.digits, block.side, block.top)


def _shown_sum(value: Fraction) -> str:
    if abs(value - 1) < 0.001:
        return f"1 {'+' if value > 1 else '-'} {decimal(abs(value - 1), 2)}"
    return show_with_decimal(value)


def _remedy(block: Block) -> str:
    sums = list(map(total, block.rows))
    if all(abs(each - 1) < 0.05 for each in sums):
        return (
            f"write exact entries such as 1/3, round on request with {spelt('digits', 'N')}, "
            f"or divide each row by its sum with {spelt('counts')}"
        )
    if all(abs(each - 1) < 0.001 for each in map(total, zip(*block.rows))):
        turn = spelt("transpose", not block.turned)
        return f"it sums to 1 the other way; if the states run that way, use {turn}"
    if not block.top and len(sums) > 1 and all(each == 1 for each in sums[1:]):
        option = spelt("names" if block.turned else "header")
        return f"correct it, or if it holds names use {option}"
    if all(each == 100 for each in sums):
        return f"if these are percentages or counts, use {spelt('counts')}"
    if all(entry.denominator == 1 for row in block.rows for entry in row):
        return f"if these are counts, use {spelt('counts')}"
    return f"correct the entries, or divide each row by its sum with {spelt('counts')}"
