"""A block as a matrix. Where its rows should be laws and are not, the error says what to do."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.block import Block, number_block
from blackwell_exact.files.tables.grid import Grid
from blackwell_exact.files.tables.options import TableOptions, spelt
from blackwell_exact.model.display import decimal, show_with_decimal
from blackwell_exact.model.experiment import Experiment, read_names
from blackwell_exact.model.matrix import Matrix, Rows
from blackwell_exact.model.numbers import common_denominator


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
