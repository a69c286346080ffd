"""From the text of an expression to its syntax tree, or straight to a number."""

import ast
import re
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.language.run import spend_on
from blackwell_exact.model.numbers import exact

CHARACTERS = 200_000  # of one expression

_UNSIGNED = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(rf"(-?[0-9]{{1,99}})/([1-9][0-9]{{0,99}})|[+-]?{_UNSIGNED}(?:%|/[0-9]+)?")
_ENTRY = r" *-?[0-9]{1,99}(?:/[1-9][0-9]{0,99}|\.[0-9]{1,99})? *"
_ROW = rf" *\[{_ENTRY}(?:,{_ENTRY})*+\] *"
_PLAIN = str.maketrans("\n\r\N{NO-BREAK SPACE}\N{MINUS SIGN}", "   -")
_SPECIAL = re.compile(
    rf"""(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|(?P<comment>#)"""
    rf"|(?P<percent>(?<![\w.])(?>{_UNSIGNED})%(?![\w(]))"
    rf"|(?<=[(,=]) *+(?P<matrix>\[{_ROW}(?:,{_ROW})*+\])(?= *[,)])"
)


class Written(NamedTuple):
    """An expression, or YAML lists and mappings of them, and where it stands in its file."""

    source: Any
    line: int
    column: int  # 0 where positions in the source do not match those in the file


class Misread(InputError):
    """An error at an offset into an expression."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


class Located(InputError):
    """An error whose message starts with its line and column."""


def locate(error: InputError, written: Written) -> Located:
    if isinstance(error, Located):
        return error
    offset = getattr(error, "offset", 0) if isinstance(written.source, str) else 0
    column = f", column {written.column + offset}" if written.column else ""
    return Located(f"line {written.line}{column}: {error}" if written.line else str(error))


@lru_cache(maxsize=1 << 16)
def number(text: str) -> int | Fraction:
    """The number that the whole text spells. Raises KeyError if it spells none."""
    match = len(text) <= limits.INPUT_DIGITS and _NUMBER.fullmatch(text)
    if not match:
        raise KeyError
    value = Fraction(int(match[1]), int(match[2])) if match[1] else exact(text)
    spend_on(value)
    return value.numerator if value.denominator == 1 else value


def matrix(text: str) -> list[list[int | Fraction]]:
    return [list(map(number, row.split(","))) for row in text.replace(" ", "")[2:-2].split("],[")]


def parse(source: str) -> tuple[str, ast.expr]:
    """The text on one line, and its tree.

    In the tree, 25% is the constant 25j. An argument that is a matrix of plain numbers is a name
    of the same length, which is much faster to parse. Both are then read from the text.
    """
    limits.at_most(CHARACTERS, len(source), "characters in an expression")
    text = source.translate(_PLAIN).strip()
    if '"""' in text or "'''" in text:
        raise InputError("write words in single or double quotes, not triple ones")
    masked = _SPECIAL.sub(_mask, text)
    try:
        return text, ast.parse(masked, mode="eval").body
    except (RecursionError, MemoryError):
        raise InputError(f"the expression is nested more than {limits.NESTING} deep") from None
    except (SyntaxError, ValueError) as error:
        reason = str(getattr(error, "msg", error)).partition(";")[0]
        offset = max((getattr(error, "offset", 0) or 1) - 1, 0)
        raise Misread(f"cannot read {clipped(text)!r}: {reason}{_hint(text)}", offset) from None


def _mask(match: re.Match[str]) -> str:
    if match["comment"]:  # once the lines are joined, a comment would hide the rest of the claim
        raise Misread("an expression cannot hold a comment", match.start())
    if match["matrix"]:
        return ("_" * len(match["matrix"])).rjust(len(match[0]))
    return match["string"] or match["percent"][:-1] + "j"


def _hint(text: str) -> str:
    if not text:
        return "; the expression is empty"
    if text.count("(") != text.count(")"):
        return "; if it stands inside YAML's [ ], which splits at every comma, put it in quotes"
    return "; equality is written ==" if re.search(r"\) *=[^=]", text) else ""


def clipped(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
