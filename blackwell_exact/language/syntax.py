"""From the text of an expression to its syntax tree, or straight to a number."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from blackwell_exact.errors import InputError, clipped
from blackwell_exact.kernel import limits
from blackwell_exact.language.run import meaning_of, spend_on
from blackwell_exact.model.numbers import DECIMAL, exact

Source: TypeAlias = Any  # the text of an expression, or YAML lists and mappings of such texts

CHARACTERS = 200_000  # of one expression
SPLIT_DEPTH = 8  # each level of `from_one_line` reads its text again

_NUMBER = re.compile(rf"(-?[0-9]{{1,99}})/([1-9][0-9]{{0,99}})|[+-]?{DECIMAL}(?:%|/[0-9]+)?")
LIKE_A_PRODUCT = re.compile(r"[+-]?(?!1[eE])[0-9.]+([eE])[+-]")  # 2e-1 might be 2*e - 1
_ENTRY = r" *-?[0-9]{1,99}(?:/[1-9][0-9]{0,99}|\.[0-9]{1,99})? *"
_ROW = rf" *\[{_ENTRY}(?:,{_ENTRY})*+\] *"
THOUSANDS = re.compile(r",(?<=[0-9],)(0[0-9]{2})(?![0-9])")  # 1,000, while [1,500] is two numbers
COMMA_IN_A_NUMBER = "a comma ends a number; write 1000 for 1,000, or put a space after the comma"
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:,[0-9]{3})+(?:\.[0-9]*)?")
_SIGN_OF_AN_ENTRY = re.compile(r"\)* +[-+]\(*")
_PLAIN = str.maketrans("\n\r\N{NO-BREAK SPACE}\N{MINUS SIGN}", "   -")
_SIGNS = {
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{NOT EQUAL TO}": "!=",
    "\N{ELEMENT OF}": " in ",
    "\N{DOUBLE-STRUCK CAPITAL R}": "reals",
    "\N{MIDDLE DOT}": "*",
    "\N{MULTIPLICATION SIGN}": "*",
}
# One that is never closed runs to the end, or each later quote would be read to the end again.
_STRING = r""""(?:[^"\\]|\\.)*+"?+|'(?:[^'\\]|\\.)*+'?+"""
_STRING_OR_SIGN = re.compile(f"{_STRING}|[{''.join(_SIGNS)}]")
_MARK = re.compile(rf"{_STRING}|\blambda\b[\w\s,]*+|[][(){{}},]")
_KEYED = re.compile(f"({_STRING}): (.*)", re.DOTALL)
_HINTS = {
    r"^$": "the expression is empty",
    r"\bin *(\[[^][()]*\)|\([^][()]*\])": "write an interval as 0 <= t < 1",
    r"<=>|<->|\N{LEFT RIGHT DOUBLE ARROW}": "write iff(a, b)",
    r"=>|->|\N{RIGHTWARDS DOUBLE ARROW}|\) implies ": "write implies(a, b)",
    r"(?<![=<>!])=(?!=)(?![^()]*\))": "equality is written ==",
    r"(?<![\w.])[0-9.]+ ?(?![eE][-+]?[0-9]|and|or|i[fn]|for|else|not)[^\W\d]": "write 2*p for 2p",
    r"[0-9] ?\.\.\.? ?[0-9]": "write range(1, 6) for 1 to 5",
    r"\|.*\|": "write abs(x)",
}
_SPECIAL = re.compile(
    rf"(?P<string>{_STRING})|(?P<comment>#)"
    rf"|(?P<percent>(?<![\w.])(?>{DECIMAL})%(?![\w(]))"
    rf"|(?<=[(,=]) *+(?P<matrix>\[{_ROW}(?:,{_ROW})*+\])(?= *[,)])"
)


class Written(NamedTuple):
    """An expression, and where it stands in its file."""

    source: Source
    line: int = 0  # 0 if it stands in no file
    column: int = 0  # 0 where positions in the source do not match those in the file

    def part(self, text: str, node: ast.expr) -> "Written":
        """A node of the tree that `parse` made of this expression."""
        return Written(
            text_of(text, node), self.line, self.column and self.column + node.col_offset
        )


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
    if not match or (not match[1] and LIKE_A_PRODUCT.match(text)):
        raise KeyError
    value = Fraction(int(match[1]), int(match[2])) if match[1] else exact(text)
    spend_on(value)
    return value.numerator if value.denominator == 1 else value


def matrix(text: str) -> list[list[int | Fraction]]:
    return [list(map(number, row.split(","))) for row in text.replace(" ", "")[2:-2].split("],[")]


@lru_cache(maxsize=8)
def parse(source: str) -> tuple[str, ast.expr]:
    """The text on one line, and its tree.

    In the tree, 25% is the constant 25j. An argument that is a matrix of plain numbers is a name
    of the same length, which is much faster to parse. Both are then read from the text.
    """
    limits.at_most(CHARACTERS, len(source), "characters in an expression")
    text = source.translate(_PLAIN).strip()
    if not text.isascii():
        text = _STRING_OR_SIGN.sub(lambda match: _SIGNS.get(match[0], match[0]), text).strip()
    if '"""' in text or "'''" in text:
        raise InputError("write words in single or double quotes, not triple ones")
    has_thousands = THOUSANDS.search(text) and THOUSANDS.search(re.sub(_STRING, '""', text))
    if has_thousands or _GROUPED.fullmatch(text):
        raise InputError(COMMA_IN_A_NUMBER)
    masked = _SPECIAL.sub(_mask, text)
    try:
        tree = ast.parse(masked, mode="eval").body
    except (RecursionError, MemoryError):
        raise InputError(f"the expression is nested more than {limits.NESTING} deep") from None
    except (SyntaxError, ValueError) as error:
        reason = str(getattr(error, "msg", error)).partition(";")[0]
        offset = max((getattr(error, "offset", 0) or 1) - 1, 0)
        raise Misread(f"cannot read {clipped(text)!r}: {reason}{_hint(text)}", offset) from None
    if not text.isascii():  # Python folds such letters as the micro sign into others
        for node in ast.walk(tree):
            if isinstance(node, ast.Name):
                node.id = text_of(masked, node)
            elif isinstance(node, ast.arg):
                node.arg = text_of(masked, node)
    return text, tree


def refuse_row_without_commas(line: str, item: ast.expr) -> None:
    """Given the only item of a list. In MATLAB, [1 -1] has two."""
    node = item
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
        between = _encoded(line)[node.left.end_col_offset : node.right.col_offset].decode()
        if _SIGN_OF_AN_ENTRY.fullmatch(between):
            raise InputError(
                f"[{clipped(text_of(line, item))}] could be a row or one number; put commas "
                "between entries, as in [1, -1], or a space after the sign, as in [1 - 1]"
            )
        node = node.left


def text_of(line: str, node: ast.expr | ast.arg) -> str:
    """The part of a parsed line that a node covers. A tree's offsets count bytes."""
    part = slice(node.col_offset, node.end_col_offset)
    return line[part] if line.isascii() else _encoded(line)[part].decode()


@lru_cache(maxsize=8)
def _encoded(line: str) -> bytes:
    return line.encode(errors="replace")


def free_names(written: Written) -> Iterable[str]:
    """The names that it needs from outside."""
    return [name for text in texts_in(written.source) for name in _free_names(text)]


def has_lambda(written: Written) -> bool:
    nodes = (node for text in texts_in(written.source) for node in ast.walk(_tree_if_any(text)))
    return any(isinstance(node, ast.Lambda) for node in nodes)


def texts_in(source: Source) -> Iterator[str]:
    """The expressions in YAML lists and mappings, but for plain numbers."""
    if not isinstance(source, str):
        for each in source.values() if isinstance(source, dict) else source:
            yield from texts_in(each)
    elif not _NUMBER.fullmatch(source) or ("e" in source.lower() and LIKE_A_PRODUCT.match(source)):
        yield source


@lru_cache(maxsize=1024)
def _free_names(source: str) -> tuple[str, ...]:
    found: dict[str, None] = {}
    waiting: list[tuple[ast.AST, frozenset[str]]] = [(_tree_if_any(source), frozenset())]
    for node, bound in waiting:
        inside = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Name) and node.id not in bound and not is_masked(node.id):
            found[node.id] = None
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            inside = inside[callable(meaning_of(node.func.id)) :]  # a word is no name
        elif isinstance(node, ast.Lambda):
            inside, bound = [node.body], bound | {each.arg for each in node.args.args}
        elif isinstance(node, ast.ListComp | ast.GeneratorExp):
            for loop in node.generators:
                waiting.append((loop.iter, bound))
                bound |= {x.id for x in ast.walk(loop.target) if isinstance(x, ast.Name)}
                waiting += [(test, bound) for test in loop.ifs]
            inside = [node.elt]
        waiting += [(each, bound) for each in inside]
    return tuple(found)


def _tree_if_any(source: str) -> ast.expr:
    """A mistake is reported when the expression is evaluated."""
    try:
        return parse(source)[1]
    except InputError:
        return ast.Constant(None)


def is_masked(name: str) -> bool:
    return len(name) > 4 and not name.strip("_")


def one_line(source: Source) -> str:
    """An expression that means what these YAML lists and mappings of expressions mean."""
    if isinstance(source, dict):
        return f"{{{', '.join(f'{key!r}: {_part(each)}' for key, each in source.items())}}}"
    return source.strip() if isinstance(source, str) else f"[{', '.join(map(_part, source))}]"


def from_one_line(text: str, read: Callable[[str], object], depth: int = 0) -> Source:
    """YAML's lists and mappings again, if they are too long or deep to `read`, or have a 010."""
    if not text.startswith(("[", "{")) or depth > SPLIT_DEPTH:
        return text
    with suppress(InputError):
        read(text)
        return text
    with suppress(ValueError, RecursionError):  # 1-1/4 looks like two numbers, and is no JSON
        if not _NUMBER.sub("", text).strip("[], "):
            return json.loads(_NUMBER.sub(r'"\g<0>"', text))
    with suppress(ValueError, SyntaxError, RecursionError):
        if text[0] + text[-1] == "[]":
            return [from_one_line(item, read, depth + 1) for item in _items(text[1:-1])]
        pairs = [_KEYED.fullmatch(item) for item in _items(text[1:-1])]
        keyed = {ast.literal_eval(x[1]): from_one_line(x[2], read, depth + 1) for x in pairs if x}
        if text[0] + text[-1] == "{}" and len(keyed) == len(pairs):
            return keyed
    return text


def _items(text: str) -> Iterator[str]:
    """The text, cut at the commas that are outside all brackets, strings and lambdas' names."""
    start = depth = 0
    for mark in _MARK.finditer(text):
        depth += (mark[0] in ("(", "[", "{")) - (mark[0] in (")", "]", "}"))
        if mark[0] == "," and not depth:
            yield text[start : mark.start()].strip()
            start = mark.end()
    yield text[start:].strip()


def _part(source: Source) -> str:
    text = one_line(source)
    is_tuple = isinstance(source, str) and "," in text and isinstance(_tree_if_any(text), ast.Tuple)
    return f"({text})" if is_tuple else text


def _mask(match: re.Match[str]) -> str:
    if match["comment"]:  # once the lines are joined, a comment would hide the rest of the claim
        raise Misread("an expression cannot hold a comment", match.start())
    if match["matrix"]:
        return ("_" * len(match["matrix"])).rjust(len(match[0]))
    return match["string"] or match["percent"][:-1] + "j"


def _hint(text: str) -> str:
    hints = (hint for pattern, hint in _HINTS.items() if re.search(pattern, text[:500]))
    split = "if it stands inside YAML's [ ], which splits at every comma, put it in quotes"
    hint = next(hints, split if text.count("(") != text.count(")") else "")
    return hint and f"; {hint}"
