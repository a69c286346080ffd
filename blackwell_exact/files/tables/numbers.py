"""The number in a cell: decimal commas, grouped thousands, and floats printed in full."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from math import isfinite

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.options import spelt
from blackwell_exact.model.display import show
from blackwell_exact.model.numbers import exact, float_meaning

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
_SHORTEST_IN_FULL = 14  # characters; any shorter text is a short decimal
_FULL_DIGITS = 17  # enough to tell any two floats apart


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """A number, or what programs and people write where one is missing. So not a name."""
    return is_number(cell) or bool(_MISSING.fullmatch(cell))


def float_in_full(text: str) -> Fraction | None:
    """What the float means, if the text is all the digits of one that has a plain meaning."""
    if len(text) > 800 or not _FLOAT.fullmatch(text):
        return None
    written, nearest = Decimal(text), float(text)
    digits = max(len(written.as_tuple().digits), _FULL_DIGITS)
    printings = repr(nearest), f"{nearest:.{digits - 1}e}"
    in_full = isfinite(nearest) and written in map(Decimal, printings)
    return float_meaning(nearest) if in_full else None


class NumberReader:
    """Reads the cells of one table, and remembers the first float that was not its text."""

    def __init__(self, cells: Iterable[str], mark: str | None, at_most_one: bool) -> None:
        self._mark = mark
        self._at_most_one = at_most_one  # then 1,000 cannot be a thousand
        self._cells = cells
        self._floats: list[tuple[str, Fraction]] = []

    def read(self, cell: str) -> Fraction | int:
        if len(cell) < 100 and cell.isascii() and cell.isdigit():
            return int(cell)
        if len(cell) >= _SHORTEST_IN_FULL and (meaning := self._as_float(cell)) is not None:
            return meaning
        if _MISSING.fullmatch(cell):
            found = f"{cell!r} is not a number" if cell else "the cell is empty"
            raise InputError(f"{found}; fill in the missing value, with 0 if that is meant")
        return exact(self._with_point(_SPACED_THOUSANDS.sub("", cell)) if is_number(cell) else cell)

    def _as_float(self, cell: str) -> Fraction | None:
        text = cell.replace(",", ".")
        meaning = float_in_full(text)
        if meaning is not None and not self._floats and meaning != exact(text):
            self._floats.append((cell, meaning))
        return meaning

    def notes(self) -> list[str]:
        note = "floats printed in full were read as the numbers they stand for, such as {} as {}"
        return [note.format(cell, show(meaning)) for cell, meaning in self._floats]

    def _with_point(self, cell: str) -> str:
        if _EITHER_MARK.fullmatch(cell) and not self._mark and not self._at_most_one:
            self._mark = self._mark_of_other_cells(cell)
        for mark in self._mark or ("" if _EITHER_MARK.fullmatch(cell) else ".,"):
            if _GROUPED[mark].fullmatch(cell):
                return cell.replace("," if mark == "." else ".", "").replace(",", ".")
        return cell.replace(",", ".")

    def _mark_of_other_cells(self, cell: str) -> str:
        marks = {_mark_shown_by(other) for other in self._cells} - {""}
        if len(marks) != 1:
            raise InputError(
                f"{cell} could have three decimals or be in the thousands; name the decimal mark "
                f"with {spelt('decimal', '.')} or {spelt('decimal', ',')}"
            )
        return marks.pop()


def _mark_shown_by(cell: str) -> str:
    if _EITHER_MARK.fullmatch(cell) or not is_number(cell):
        return ""
    grouped = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(cell)]
    return next(iter(grouped or [mark for mark in ".," if mark in cell]), "")
