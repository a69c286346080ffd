"""The numbers of a table, with their names and without its margins, as a matrix."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid, NumberReader, TableOptions, spelt
from blackwell_exact.files.tables.layout import has_header, has_names, lead_with_names
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, common_multiple, decimal
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, Names, read_names
from blackwell_exact.model.matrix import Rows

_TOTAL_WORDS = {"total", "totals", "all", "sum", "grand total", "row total", "column total"}


class Block(NamedTuple):
    """The numbers of a table and their names, with one row for each state."""

    rows: Sequence[Sequence[Fraction | int]]
    side: Names
    top: Names
    places: Sequence[str]

    def transposed(self, places: Sequence[str]) -> "Block":
        return Block(list(zip(*self.rows)), self.top, self.side, places)


def number_block(grid: Grid, options: TableOptions, probabilities: bool) -> Block:
    laws = probabilities and not options.transpose and not options.digits
    if options.names is None and grid.names is None and options.header is not False:
        lead_with_names(grid)
    header = _first_given(options.header, grid.header, lambda: has_header(grid, laws))
    if len(grid.rows) == header:
        raise InputError("there is a header but no numbers")
    names = _first_given(options.names, grid.names, lambda: has_names(grid, header, laws))
    cells = [row[names:] for row in grid.rows[header:]]
    if not cells[0]:
        raise InputError("there are names but no numbers")
    limits.at_most(limits.MATRIX_ENTRIES, len(cells) * len(cells[0]), "cells")
    places = list(map(grid.place, range(header, len(grid.rows))))
    columns = [f"column {number}" for number in grid.columns[names:]]
    distinct = dict.fromkeys(chain.from_iterable(cells))
    reader, values = NumberReader(distinct, options.decimal, probabilities), {}
    for cell in distinct:
        try:
            values[cell] = reader.read(cell)
        except InputError as error:
            at = next(at for at, row in enumerate(cells) if cell in row)
            raise InputError(f"{places[at]}, {columns[cells[at].index(cell)]}: {error}") from None
    grid.notes += reader.notes()
    block = Block(
        [list(map(values.__getitem__, row)) for row in cells],
        tuple(row[0] for row in grid.rows[header:]) if names else None,
        tuple(grid.rows[0][names:]) if header else None,
        places,
    )
    _refuse_long_denominators(block.rows)
    return _without_totals(block, columns, grid.notes, bool(options.transpose))


def _refuse_long_denominators(rows: Sequence[Sequence[Fraction | int]]) -> None:
    """One cell such as 1e-9999 lengthens every entry of its row."""
    longest = max(common_multiple([*{entry.denominator for entry in row}]) for row in rows)
    limits.computed_matrix(len(rows) * len(rows[0]), longest.bit_length())


def _first_given(chosen: bool | None, known: bool | None, infer: Callable[[], bool]) -> bool:
    return chosen if chosen is not None else known if known is not None else infer()


def _without_totals(
    block: Block, columns: Sequence[str], notes: list[str], transpose: bool
) -> Block:
    """Margins would pass for a state and a signal. Returns the block with states as rows."""
    if _ends_with_total(block):
        notes.append(f"skipped as totals: {block.places[-1]}")
        block = Block(block.rows[:-1], block.side and block.side[:-1], block.top, block.places[:-1])
    if not transpose and not (block.top and block.top[-1].casefold() in _TOTAL_WORDS):
        return block
    turned = block.transposed(columns)
    if _ends_with_total(turned):
        notes.append(f"skipped as totals: {columns[-1]}")
        turned = Block(turned.rows[:-1], turned.side and turned.side[:-1], turned.top, columns[:-1])
    return turned if transpose else turned.transposed(block.places)


def _ends_with_total(block: Block) -> bool:
    named_so = block.side and len(block.side) > 2 and block.side[-1].casefold() in _TOTAL_WORDS
    return bool(named_so) and all(sum(column) == 2 * column[-1] for column in zip(*block.rows))


class NamedMatrix(Matrix):
    """A matrix whose names pass on to an experiment or a decision problem made from it."""

    def __init__(self, rows: Rows, states: Sequence[str] | None, signals: Sequence[str] | None):
        super().__init__(rows)
        self.states = read_names(states, len(self), "state")
        self.signals = read_names(signals, self.shape[1], "signal")


def any_matrix(grid: Grid, options: TableOptions) -> NamedMatrix:
    return NamedMatrix(*number_block(grid, options, probabilities=False)[:3])


def laws(grid: Grid, options: TableOptions) -> NamedMatrix:
    """Rows that sum to 1, or with `counts` to anything positive."""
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
            total = _shown_sum(Fraction(sum(row), one))
            raise InputError(f"{where} sums to {total}, not 1; {_remedy(block, options)}")
    if not options.digits:
        return weights
    grid.notes.append(f"rounded to {options.digits} decimals; results are about the rounded table")
    return NamedMatrix(Experiment.from_floats(block.rows, options.digits), block.side, block.top)


def _sums(rows: Iterable[Sequence[Fraction | int]]) -> list[Fraction]:
    return [Fraction(sum(numerators), one) for numerators, one in map(common_denominator, rows)]


def _shown_sum(total: Fraction) -> str:
    if abs(total - 1) < 0.001:
        return f"1 {'+' if total > 1 else '-'} {decimal(abs(total - 1), 2)}"
    return show_with_decimal(total)


def _remedy(block: Block, options: TableOptions) -> str:
    sums = _sums(block.rows)
    if all(abs(total - 1) < 0.05 for total in sums):
        return (
            f"write exact entries such as 1/3, round on request with {spelt('digits', 'N')}, "
            f"or divide each row by its sum with {spelt('counts')}"
        )
    if all(abs(total - 1) < 0.001 for total in _sums(zip(*block.rows))):
        turn = "leave out --transpose" if options.transpose else f"use {spelt('transpose')}"
        return f"it sums to 1 the other way, and states must be rows, so {turn}"
    if not block.top and len(sums) > 1 and all(total == 1 for total in sums[1:]):
        option = spelt("names" if options.transpose else "header")
        return f"correct it, or if it holds names use {option}"
    if all(total == 100 for total in sums):
        return f"if these are percentages or counts, use {spelt('counts')}"
    if all(entry.denominator == 1 for row in block.rows for entry in row):
        return f"if these are counts, use {spelt('counts')}"
    return f"correct the entries, or divide each row by its sum with {spelt('counts')}"
