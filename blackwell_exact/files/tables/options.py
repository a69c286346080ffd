"""The choices that a user can make about how a table is read."""

from dataclasses import dataclass, fields
from typing import Any, Self

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.numbers import whole

SWITCHES = ("counts", "transpose", "long", "header", "names")


@dataclass(frozen=True)
class TableOptions:
    """None leaves a choice to the reader, which refuses where the file does not settle it."""

    counts: bool = False  # divide each row by its sum
    transpose: bool | None = None  # the states are the columns
    long: bool = False  # one (state, signal) observation on each line
    header: bool | None = None  # the first row holds names
    names: bool | None = None  # the first column holds names
    columns: str | None = None  # of a long table: "state,signal" or "state,signal,count"
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    digits: int | None = None  # round to this many decimals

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
