"""The numbers of a table, with their names and without its margins, as a matrix."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid, TableOptions, read_numbers, spelt, total
from blackwell_exact.files.tables.layout import has_header, has_names, lead_with_names, tally
from blackwell_exact.kernel.numbers import decimal
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, Names, read_names
from blackwell_exact.model.matrix import Rows, UserMatrix

_TOTAL_WORDS = {"total", "totals", "all", "sum", "grand total", "row total", "column total"}


class Block(NamedTuple):
    """The numbers of a table and their names, with one row for each state."""

    rows: Sequence[Sequence[Fraction | int]]
    side: Names
    top: Names
    places: Sequence[str]  # of the rows, in the file
    across: Sequence[str]  # and of the columns

    def transposed(self) -> "Block":
        return Block(list(zip(*self.rows)), self.top, self.side, self.across, self.places)


def number_block(grid: Grid, options: TableOptions, probabilities: bool) -> Block:
    laws = probabilities and not options.transpose and not options.digits
    if grid.names is None and options.header is not False:
        lead_with_names(grid)
    header = has_header(grid, laws) if grid.header is None else grid.header
    if len(grid.rows) == header:
        raise InputError("there is a header but no numbers")
    names = has_names(grid, header, laws) if grid.names is None else grid.names
    if len(grid.columns) == names:
        raise InputError("there are names but no numbers")
    block = Block(
        read_numbers(grid, header, slice(names, None), options.decimal, probabilities),
        tuple(row[0] for row in grid.rows[header:]) if names else None,
        tuple(grid.rows[0][names:]) if header else None,
        list(map(grid.place, range(header, len(grid.rows)))),
        [f"column {number}" for number in grid.columns[names:]],
    )
    turned = _without_total(_without_total(block, grid.notes).transposed(), grid.notes)
    return turned if options.transpose else turned.transposed()


def _without_total(block: Block, notes: list[str]) -> Block:
    """A last row of totals would pass for a state, or a signal."""
    rows, side, top, places, across = block
    named_so = side and len(side) > 2 and side[-1].casefold() in _TOTAL_WORDS
    if not (side and named_so and all(sum(column) == 2 * column[-1] for column in zip(*rows))):
        return block
    notes.append(f"skipped as totals: {places[-1]}")
    return Block(rows[:-1], side[:-1], top, places[:-1], across)


class NamedMatrix(UserMatrix):
    """A matrix whose names pass on to an experiment or a decision problem made from it."""

    def __init__(self, rows: Rows, states: Sequence[str] | None, signals: Sequence[str] | None):
        super().__init__(rows)
        self.states = read_names(states, len(self), "state")
        self.signals = read_names(signals, self.shape[1], "signal")


def any_matrix(grid: Grid, options: TableOptions) -> NamedMatrix:
    found = tally(grid, options) if options.long else number_block(grid, options, False)[:3]
    return NamedMatrix(*found)


def laws(grid: Grid, options: TableOptions) -> Experiment:
    """Rows that sum to 1, or with `counts` to anything positive."""
    if options.long:
        return Experiment.from_counts(*tally(grid, options))
    block = number_block(grid, options, probabilities=not options.counts)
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
            raise InputError(f"{where} sums to {shown}, not 1; {_remedy(block, options)}")
    if not options.digits:
        return Experiment.from_counts(weights)
    grid.notes.append(f"rounded to {options.digits} decimals; results are about the rounded table")
    return Experiment.from_floats(block.rows, options.digits, block.side, block.top)


def _shown_sum(value: Fraction) -> str:
    if abs(value - 1) < 0.001:
        return f"1 {'+' if value > 1 else '-'} {decimal(abs(value - 1), 2)}"
    return show_with_decimal(value)


def _remedy(block: Block, options: TableOptions) -> str:
    sums = list(map(total, block.rows))
    if all(abs(each - 1) < 0.05 for each in sums):
        return (
            f"write exact entries such as 1/3, round on request with {spelt('digits', 'N')}, "
            f"or divide each row by its sum with {spelt('counts')}"
        )
    if all(abs(each - 1) < 0.001 for each in map(total, zip(*block.rows))):
        turn = "leave out --transpose" if options.transpose else f"use {spelt('transpose')}"
        return f"it sums to 1 the other way, and states must be rows, so {turn}"
    if not block.top and len(sums) > 1 and all(each == 1 for each in sums[1:]):
        option = spelt("names" if options.transpose else "header")
        return f"correct it, or if it holds names use {option}"
    if all(each == 100 for each in sums):
        return f"if these are percentages or counts, use {spelt('counts')}"
    if all(entry.denominator == 1 for row in block.rows for entry in row):
        return f"if these are counts, use {spelt('counts')}"
    return f"correct the entries, or divide each row by its sum with {spelt('counts')}"
