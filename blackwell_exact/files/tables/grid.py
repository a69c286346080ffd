"""What every format is read into: a grid of text, then a block of numbers; and the options."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any, NamedTuple, Self

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.names import Names
from blackwell_exact.model.numbers import whole

LINES = 5_000_000

SWITCHES = ("counts", "transpose", "long", "header", "names", "totals", "case")


@dataclass
class Grid:
    """The cells of a file as text, before anything is known of their roles."""

    rows: list[list[str]]
    lines: list[int]  # where each row stands in the file
    unit: str = "line"
    columns: list[int] = field(default_factory=list)  # and each column, once they are squared off
    header: bool | None = None  # where the format itself says so
    names: bool | None = None
    doubt: str = ""  # why the states could be the columns just as well as the rows
    row_title: str = ""
    column_title: str = ""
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


class Block(NamedTuple):
    """The numbers of a table and their names."""

    rows: Sequence[Sequence[Fraction | int]]
    side: Names
    top: Names
    places: Sequence[str]  # of the rows, in the file
    across: Sequence[str]  # and of the columns
    turned: bool = False  # the rows were columns in the file

    def taken(self, kept: Sequence[int]) -> "Block":
        rows, places = [self.rows[at] for at in kept], [self.places[at] for at in kept]
        side = self.side and tuple(self.side[at] for at in kept)
        return self._replace(rows=rows, side=side, places=places)

    def transposed(self) -> "Block":
        columns = list(zip(*self.rows))
        return Block(columns, self.top, self.side, self.across, self.places, not self.turned)


def _option(explanation: str, metavar: str | None = None, default: Any = None) -> Any:
    return field(default=default, metadata={"help": explanation, "metavar": metavar})


@dataclass(frozen=True)
class TableOptions:
    """None leaves a choice to the reader, which refuses where the file does not settle it."""

    counts: bool = _option("Divide each row by its sum.", default=False)
    transpose: bool | None = _option("The states are the columns.")
    long: bool | None = _option("Each line is a state, a signal and perhaps a count.")
    header: bool | None = _option("The first row holds names.")
    names: bool | None = _option("The first column holds names.")
    totals: bool | None = _option("Skip what could be a row or column of totals.")
    columns: str | None = _option("Of a long table.", "STATE,SIGNAL[,COUNT]")
    case: bool | None = _option("In a long table, 'a' and 'A' are different names.")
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
        if options.digits and options.counts:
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


def either(option: str) -> str:
    return f"say which with {spelt(option)} or {spelt(option, False)}"


def spelt(name: str, value: bool | str = True) -> str:
    """An option as it is written on the command line, and in Python or a claim."""
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{name} ({name}={value})"
    return f"--{name} {value} ({name}={value if name == 'digits' else repr(value)})"
