"""The numbers of a table and their names, without its margins."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid
from blackwell_exact.files.tables.layout import has_header, has_names, lead_with_names
from blackwell_exact.files.tables.numbers import NumberReader
from blackwell_exact.files.tables.options import TableOptions
from blackwell_exact.model.experiment import Names
from blackwell_exact.model.numbers import common_multiple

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
