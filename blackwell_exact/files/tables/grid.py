"""What every format is read into: rows of cells as text, the numbers in them, and the options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from math import isfinite
from typing import Any, Self

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.numbers import common_denominator, show
from blackwell_exact.model.numbers import exact, float_meaning, whole

LINES = 5_000_000

SWITCHES = ("counts", "transpose", "long", "header", "names")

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


@dataclass
class Grid:
    """The cells of a file as text, before anything is known of their roles."""

    rows: list[list[str]]
    lines: list[int]  # where each row stands in the file
    unit: str = "line"
    columns: list[int] = field(default_factory=list)  # and each column, once they are squared off
    header: bool | None = None  # where the format itself says so
    names: bool | None = None
    either_way: bool = False  # the format does not say whether the states are rows or columns
    notes: list[str] = field(default_factory=list)
    repeats: dict[int, int] = field(default_factory=dict)  # of lines that stand for their copies

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def decided(self, reading: str, option: str, value: bool) -> bool:
        self.notes.append(f"{reading}; {spelt(option, not value)} says otherwise")
        return value

    def keep_columns(self, kept: Sequence[int]) -> None:
        self.rows = [[row[at] for at in kept] for row in self.rows]
        self.columns = [self.columns[at] for at in kept]


def _option(explanation: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"help": explanation, "metavar": metavar})


@dataclass(frozen=True)
class TableOptions:
    """None leaves a choice to the reader, which refuses where the file does not settle it."""

    counts: bool = _option("Divide each row by its sum.", default=False)
    transpose: bool | None = _option("The states are the columns.")
    long: bool = _option("Each line is a (state, signal) observation.", default=False)
    header: bool | None = _option("The first row holds names.")
    names: bool | None = _option("The first column holds names.")
    columns: str | None = _option("Of a long table.", "STATE,SIGNAL")
    sheet: str | None = _option("Of a workbook.", "NAME")
    decimal: str | None = _option("The decimal mark: . or ,", "MARK")
    digits: int | None = _option("Round entries to N decimals.", "N")

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        """Options from a user's keywords, which may be misspelt or of the wrong type."""
        known = [field.name for field in fields(cls)]
        for name in given.keys() - known:
            hint = suggestion(name, known) or f"; the options are {', '.join(known)}"
            raise InputError(f"a table has no option {name!r}{hint}")
        read = {name: _value(name, value) for name, value in given.items() if value is not None}
        if "columns" in read:
            read["long"] = True
        options = cls(**read)
        if options.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {options.decimal!r}")
        if options.digits and (options.counts or options.long):
            raise InputError(f"counts are not rounded; leave out {spelt('digits', 'N')}")
        return options


def _value(name: str, value: Any) -> Any:
    if name == "digits":
        return whole(value, "digits", least=1)
    if name == "columns" and isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if not isinstance(value, bool if name in SWITCHES else str):
        raise InputError(f"{name} must be {'True or False' if name in SWITCHES else 'text'}")
    return value


def spelt(name: str, value: bool | str = True) -> str:
    """An option as it is written on the command line, and in Python or a claim."""
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{name} ({name}={value})"
    return f"--{name} {value} ({name}={value if name == 'digits' else repr(value)})"


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_value(cell: str) -> bool:
    """A number, or what programs and people write where one is missing. So not a name."""
    return is_number(cell) or bool(_MISSING.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_value(cell)


def _float_in_full(cell: str) -> Fraction | None:
    """What the float means, if the text is all the digits of one that has a plain meaning."""
    if len(cell) < _SHORTEST_IN_FULL or not _FLOAT.fullmatch(text := cell.replace(",", ".")):
        return None
    written, nearest = Decimal(text), float(text)
    digits = max(len(written.as_tuple().digits), _FULL_DIGITS)
    printings = repr(nearest), f"{nearest:.{digits - 1}e}"
    in_full = isfinite(nearest) and written in map(Decimal, printings)
    return float_meaning(nearest, near=False) if in_full else None


def read_numbers(
    grid: Grid, start: int, columns: slice, mark: str | None, at_most_one: bool
) -> list[list[Fraction | int]]:
    """The numbers in some columns, from a row down. With `at_most_one`, 1,000 is no thousand."""
    rows = [row[columns] for row in grid.rows[start:]]
    values: dict[str, Any] = dict.fromkeys(chain.from_iterable(rows))
    if not (mark or at_most_one) and any(map(_EITHER_MARK.fullmatch, values)):
        marks = set(map(_mark_shown_by, values)) - {""}
        mark = marks.pop() if len(marks) == 1 else None
    for cell in values:
        try:
            values[cell] = read_number(cell, mark, at_most_one)
        except InputError as error:
            at = next(at for at, row in enumerate(rows) if cell in row)
            column = grid.columns[columns][rows[at].index(cell)]
            raise InputError(f"{grid.place(start + at)}, column {column}: {error}") from None
    for cell, value in values.items():
        if _float_in_full(cell) is not None and value != exact(cell.replace(",", ".")):
            note = "floats printed in full were read as the numbers they stand for, such as"
            grid.notes.append(f"{note} {cell} as {show(value)}")
            break
    return [list(map(values.__getitem__, row)) for row in rows]


def read_number(cell: str, mark: str | None = None, at_most_one: bool = True) -> Fraction | int:
    if len(cell) < _SHORTEST_IN_FULL and cell.isascii() and cell.isdigit():
        return int(cell)
    if (meaning := _float_in_full(cell)) is not None:
        return meaning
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


def total(values: Sequence[Fraction | int]) -> Fraction:
    numerators, one = common_denominator(values)
    return Fraction(sum(numerators), one)


def _mark_shown_by(cell: str) -> str:
    if _EITHER_MARK.fullmatch(cell) or not is_number(cell):
        return ""
    grouped = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(cell)]
    return next(iter(grouped or [mark for mark in ".," if mark in cell]), "")
