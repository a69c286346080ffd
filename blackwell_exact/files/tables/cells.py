"""The numbers that cells of text mean."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from math import isfinite
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import Grid, spelt
from blackwell_exact.kernel.numbers import common_denominator, show
from blackwell_exact.model.numbers import exact, float_meaning, small_fraction

_DIGITS = (
    r"[.,]?[0-9][0-9.,]*+(?:['\u2019 \xa0\u202f][0-9]{3}(?![0-9])[0-9.,]*+)*+(?:e[+-]?[0-9]++)?"
)
_NUMBER = re.compile(rf"[+\u2212-]?{_DIGITS}\s*+(?:/\s*+{_DIGITS}\s*+)?%?", re.IGNORECASE)
_MISSING = re.compile(r"|[?\u2013\u2014-]|n/?a|nan|none|null|[+-]?inf(inity)?|#\S+[!?]|#n/a", re.I)
_FLOAT = re.compile(r"[+-]?[0-9]*\.[0-9]+(?:[eE][+-]?[0-9]{1,3})?")
_SPACED_THOUSANDS = re.compile(r"(?<=[0-9])['\u2019 \xa0\u202f](?=[0-9]{3}(?![0-9]))")
_EITHER_MARK = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?"),
    ",": re.compile(r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]*)?"),
}
_ELIDED = ("...", "..", "\u2026", "\u22ef", "\u22ee")
_SHORTEST_IN_FULL = 14  # characters; any shorter text is a short decimal
_FULL_DIGITS = 17  # enough to tell any two floats apart


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """A number, or what programs and people write where one is missing. So not a name."""
    return is_number(cell) or bool(_MISSING.fullmatch(cell)) or cell in _ELIDED


def is_word(cell: str) -> bool:
    return not is_value(cell)


def total(values: Sequence[Fraction | int]) -> Fraction:
    numerators, one = common_denominator(values)
    return Fraction(sum(numerators), one)


def read_numbers(
    grid: Grid, start: int, columns: slice, mark: str | None, at_most_one: bool
) -> list[list[Fraction | int]]:
    """The numbers in some columns, from a row down. With `at_most_one`, 1,000 is no thousand."""
    rows = [row[columns] for row in grid.rows[start:]]
    values: dict[str, Any] = dict.fromkeys(chain.from_iterable(rows))
    if not (mark or at_most_one) and any(map(_EITHER_MARK.fullmatch, values)):
        marks = set(map(_mark_shown_by, values)) - {""}
        mark = marks.pop() if len(marks) == 1 else None
    floats = _floats(values, rows)
    for cell in values:
        try:
            values[cell] = floats[cell] if cell in floats else read_number(cell, mark, at_most_one)
        except InputError as error:
            at = next(at for at, row in enumerate(rows) if cell in row)
            column = grid.columns[columns][rows[at].index(cell)]
            raise InputError(f"{grid.place(start + at)}, column {column}: {error}") from None
    for cell in floats:
        if floats[cell] != read_number(cell):
            note = "floats printed in full were read as the numbers they stand for, such as"
            grid.notes.append(f"{note} {cell} as {show(floats[cell])}")
            break
    return [list(map(values.__getitem__, row)) for row in rows]


def read_number(cell: str, mark: str | None = None, at_most_one: bool = True) -> Fraction | int:
    """The number that a cell spells."""
    if len(cell) < _SHORTEST_IN_FULL and cell.isascii() and cell.isdigit():
        return int(cell)
    if cell in _ELIDED:
        raise InputError("the print leaves entries out; print the whole table, or save it as CSV")
    if _MISSING.fullmatch(cell):
        found = f"{cell!r} is not a number" if cell else "the cell is empty"
        raise InputError(f"{found}; fill in the missing value, with 0 if that is meant")
    if not is_number(cell):
        return exact(cell)
    cell = _SPACED_THOUSANDS.sub("", cell)
    if _EITHER_MARK.fullmatch(cell) and not (mark or at_most_one):
        raise InputError(
            f"{cell} could have three decimals or be in the thousands; name the decimal mark "
            f"with {spelt('decimal', '.')} or {spelt('decimal', ',')}"
        )
    for each in mark or ("" if _EITHER_MARK.fullmatch(cell) else ".,"):
        if _GROUPED[each].fullmatch(cell):
            cell = cell.replace("," if each == "." else ".", "")
    return exact(cell.replace(",", "."))


def _mark_shown_by(cell: str) -> str:
    if _EITHER_MARK.fullmatch(cell) or not is_number(cell):
        return ""
    grouped = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(cell)]
    return next(iter(grouped or [mark for mark in ".," if mark in cell]), "")


def _floats(cells: Iterable[str], rows: Sequence[Sequence[str]]) -> dict[str, Fraction]:
    """What the cells stand for that are floats, printed in full or to 15 digits."""
    sure: dict[str, Fraction] = {}
    near: dict[str, Fraction] | None = {}  # trusted only if every long cell has a plain meaning
    for cell in cells:
        if len(cell) < _SHORTEST_IN_FULL or not _FLOAT.fullmatch(text := cell.replace(",", ".")):
            continue
        written, nearest = Decimal(text), float(text)
        digits = len(written.as_tuple().digits)
        printings = repr(nearest), f"{nearest:.{max(digits, _FULL_DIGITS) - 1}e}"
        in_full = isfinite(nearest) and written in map(Decimal, printings)
        if in_full and (meaning := float_meaning(nearest, near=False)) is not None:
            sure[cell] = meaning
        elif near is not None:
            meaning = float_meaning(nearest) if in_full else None
            if meaning := meaning or (_to_15_digits(written) if digits < _FULL_DIGITS else None):
                near[cell] = meaning
            else:
                near = None
    return sure | near if near and not _differ_on_purpose(near, rows) else sure


def _to_15_digits(written: Decimal) -> Fraction | None:
    """The small fraction that R, MATLAB or a spreadsheet would print so."""
    fraction = small_fraction(Fraction(written), 2**16)
    half_unit = Fraction(5 * 10 ** max(written.adjusted() + 1, 0), 10**16)
    return fraction if fraction and abs(fraction - Fraction(written)) <= half_unit else None


def _differ_on_purpose(near: dict[str, Fraction], rows: Sequence[Sequence[str]]) -> bool:
    """Do the cells lie off short decimals by amounts that cancel, as rounding errors seldom do?"""
    if any(10**9 % meaning.denominator for meaning in near.values()):
        return False
    offsets = {cell: read_number(cell) - meaning for cell, meaning in near.items()}
    return any(
        not any(sum(offsets.get(cell, 0) for cell in line) for line in lines)
        for lines in (rows, zip(*rows))
    )
