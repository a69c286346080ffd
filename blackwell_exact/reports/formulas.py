"""Expressions of the claim language as LaTeX mathematics, which may break across lines.

A formula is built from the syntax tree, so it groups as the claim was read, and users' names and
words reach it only through `latex_text`.
"""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from blackwell_exact.errors import InputError, clipped
from blackwell_exact.language.syntax import is_masked, parse, text_of
from blackwell_exact.model.latex import GREEK, latex_text
from blackwell_exact.reports.statements import LONGEST

# How tightly a formula binds. One that binds less tightly than its place demands gets brackets.
LOOSE, OR, AND, NOT, RELATION, XOR, SUM, PRODUCT, SIGN, POWER, ATOM = range(11)
Formula = tuple[str, int]

_COMMA = r",\penalty900 "  # a line breaks here only if no relation or operator serves
_UNBROKEN = 36  # characters of source that may go under a root, in a fraction or in an exponent
_BINARY = {
    ast.Add: ("+", SUM), ast.Sub: ("-", SUM), ast.Mult: (r"\cdot", PRODUCT),
    ast.Div: (r"/\allowbreak", PRODUCT), ast.MatMult: (r"\,\allowbreak", PRODUCT),
    ast.FloorDiv: (r"\mathbin{//}", PRODUCT), ast.Mod: (r"\bmod", PRODUCT),
    ast.BitXor: (r"\oplus", XOR),
}  # fmt: skip
_COMPARISONS = {
    ast.Eq: "=", ast.NotEq: r"\ne", ast.Lt: "<", ast.LtE: r"\le", ast.Gt: ">", ast.GtE: r"\ge",
    ast.In: r"\in", ast.NotIn: r"\notin",
}  # fmt: skip
_INFIX = {
    "dominates": (r"\succeq", RELATION),
    "strictly_dominates": (r"\succ", RELATION),
    "equivalent": (r"\simeq", RELATION),
    "implies": (r"\Longrightarrow", LOOSE),
    "iff": (r"\Longleftrightarrow", LOOSE),
}
_INFORMATION = {("entropy", 1): "H", ("mutual_information", 1): "I", ("mutual_information", 2): "I"}
_FUNCTIONS = {"deficiency": r"\operatorname{d}", "log2": r"\log_2"}
_CONSTANTS = {"inf": r"\infty", "reals": r"\mathbb{R}"}
_LETTERS = {command[1:]: letter for letter, command in GREEK.items() if command[0] == "\\"}
NOTATION = {
    "dominates": r"$P \succeq Q$ if $P$ dominates $Q$, that is, if a garbling turns $P$ into $Q$",
    "strictly_dominates": r"$P \succ Q$ if $P$ dominates $Q$ and $Q$ does not dominate $P$",
    "equivalent": r"$P \simeq Q$ if each dominates the other",
    "deficiency": r"$\operatorname{d}(P, Q)$ for the deficiency of $P$ with respect to $Q$",
    "entropy": r"$\operatorname{H}$ for entropy in bits",
    "mutual_information": r"$\operatorname{I}$ for the mutual information in bits of two "
    "variables, or of an experiment's state and signal",
    "log": r"$\log$ for the natural logarithm",
    "@": r"$P\,K$ for a product of matrices",
    "[]": r"$x[0]$ for the first item of $x$",
}
_PIECE = re.compile(r"\s+|[^\s()\[\]]+|.")
_OPERATOR = re.compile(r"[-+*/@<>=]|[<>=!]=|->")
_ASIDE = re.compile(r"\(([^(),]*)\)(\W*)")
_INLINE_MATRIX = re.compile(r"\[([-0-9/]+(?:;? [-0-9/]+)+)\]")


class Typesetter:
    """`names` are those that the claims define. `used` collects the keys of `NOTATION`."""

    def __init__(self, names: Collection[str] = (), used: set[str] | None = None) -> None:
        self.names, self.used = names, set() if used is None else used
        self._text = ""
        # The claims of one file say much the same.
        self.math, self._in_prose = cache(self._math), cache(self._as_mathematics)

    def _math(self, source: str) -> str:
        """The expression between dollar signs, or as code if it cannot be read or is too long."""
        with suppress(InputError, RecursionError):
            if len(source) <= LONGEST:
                return f"${self._parsed(source)[0]}$"
        return rf"\texttt{{{latex_text(clipped(source, LONGEST))}}}"

    def prose(self, line: str) -> str:
        """A line of an explanation, with the numbers and expressions in it as mathematics."""
        words, parts, start = list(_words(clipped(line, LONGEST))), [], 0
        while start < len(words):
            stop = start + 1
            while stop + 1 < len(words) and _OPERATOR.fullmatch(words[stop]):
                stop += 2
            run = " ".join(words[start:stop])
            found = self._in_prose(run, is_first=not start or words[start - 1][-1] in ".:")
            parts.append(found or self._word(words[start]))
            start = stop if found else start + 1
        return " ".join(parts)

    def _word(self, word: str) -> str:
        if _OPERATOR.fullmatch(word):
            signs = {"<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne", "->": r"\mapsto"}
            return f"${signs.get(word, word)}$"
        if remark := _ASIDE.fullmatch(word):
            return f"({self.prose(remark[1])}){latex_text(remark[2])}"
        return latex_text(word)

    def _as_mathematics(self, run: str, is_first: bool) -> str | None:
        core = run.rstrip(".,:;").removesuffix("'s")
        tail = run[len(core) :]
        is_english = core.isalpha() and core.isascii() and core[1:].islower() and core != "inf"
        is_article = core == "a" or (core == "A" and is_first and not tail)
        if is_english or is_article or _ASIDE.fullmatch(core):
            return None
        core = _INLINE_MATRIX.sub(_nested, core.replace(" = ", " == "))
        head, arrow, image = core.partition(" -> ")
        image = re.sub(r"(?<![\w.])([0-9]+)z", r"\1*z", image)
        source = f"lambda {head}: {image}" if arrow else core
        with suppress(InputError, RecursionError):
            nodes = list(ast.walk(parse(source)[1]))
            called = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
            names = {x.id for x in nodes if isinstance(x, ast.Name) and id(x) not in called}
            if called or all(x in self.names or x in _CONSTANTS or is_masked(x) for x in names):
                return f"${self._parsed(source)[0]}${latex_text(tail)}"
        return None

    def name(self, name: str) -> str:
        if name in _CONSTANTS and name not in self.names:
            return _CONSTANTS[name]
        stem, _, index = name.partition("_")
        is_taken = any(GREEK.get(other[0]) == f"\\{stem}" for other in self.names)
        letter = stem if is_taken else _LETTERS.get(stem, stem)
        if len(letter) > 1 or len(index) > 3 or name.endswith("_") or not letter:
            return _in_font("mathit", name)
        shown = GREEK.get(letter) or (letter if letter.isascii() else _in_font("mathit", letter))
        return f"{shown}_{{{_in_font('mathit', index)}}}" if index else shown

    def _parsed(self, source: str, masks: bool = True) -> Formula:
        try:
            text, tree = parse(source) if masks else (source, ast.parse(source, mode="eval").body)
        except SyntaxError as error:
            raise InputError(str(error)) from None
        outer, self._text = self._text, text
        try:
            return self._formula(tree)
        finally:
            self._text = outer

    def _source(self, node: ast.expr) -> str:
        return text_of(self._text, node)

    def _is_short(self, *nodes: ast.expr) -> bool:
        return all(len(self._source(node)) <= _UNBROKEN for node in nodes)

    def _formula(self, node: ast.expr) -> Formula:
        method = getattr(self, f"_{type(node).__name__}", None)
        if method is None or (found := method(node)) is None:
            raise InputError("it is not part of the claim language")
        return found[0], found[1]

    def _at(self, place: int, node: ast.expr) -> str:
        text, level = self._formula(node)
        return text if level >= place else f"({text})"

    def _list(self, nodes: Iterable[ast.expr]) -> str:
        return _COMMA.join([self._at(LOOSE, node) for node in nodes])

    def _Constant(self, node: ast.Constant) -> Formula:
        if isinstance(node.value, str):
            return _in_font("text", f"“{node.value}”"), ATOM
        if not isinstance(node.value, int | float | complex) or isinstance(node.value, bool):
            return _in_font("mathrm", str(node.value)), ATOM
        text = self._source(node).replace("_", "")
        if power := re.fullmatch(r"([0-9.]+)[eE]\+?(-?[0-9]+)", text):
            ten = f"10^{{{power[2]}}}"
            return (ten, POWER) if power[1] == "1" else (rf"{power[1]} \times {ten}", PRODUCT)
        return r"\allowbreak ".join(re.findall(".{1,20}", text)).replace("%", r"\%"), ATOM

    def _Name(self, node: ast.Name) -> Formula:
        if (source := self._source(node)).startswith("["):  # a matrix, which `parse` masks
            return self._parsed(source, masks=False)
        return self.name(node.id), ATOM

    def _List(self, node: ast.List) -> Formula:
        rows = [row.elts for row in node.elts if isinstance(row, ast.List)]
        is_flat = not any(isinstance(x, ast.List) for row in rows for x in row)
        if is_flat and len(rows) == len(node.elts) <= 8 and len(set(map(len, rows))) == 1:
            widths = [max(len(self._source(x)) + 2 for x in column) for column in zip(*rows)]
            if 0 < sum(widths) <= 45 and len(widths) <= 10:
                lines = [" & ".join(self._at(LOOSE, x) for x in row) for row in rows]
                body = r" \\[2pt] ".join(lines)
                return rf"\begin{{pmatrix}}{{}}{body}\end{{pmatrix}}", ATOM
        return f"[{self._list(node.elts)}]", ATOM

    def _Tuple(self, node: ast.Tuple) -> Formula:
        return f"({self._list(node.elts)}{',' * (len(node.elts) == 1)})", ATOM

    def _Set(self, node: ast.Set) -> Formula:
        return rf"\{{{self._list(node.elts)}\}}", ATOM

    def _Dict(self, node: Any) -> Formula | None:
        if None in node.keys:
            return None
        pairs = zip(node.keys, node.values)
        items = [rf"{self._at(OR, key)}\colon {self._at(OR, value)}" for key, value in pairs]
        return rf"\{{{_COMMA.join(items)}\}}", ATOM

    def _Attribute(self, node: ast.Attribute) -> Formula:
        return f"{self._at(ATOM, node.value)}.{_in_font('mathrm', node.attr)}", ATOM

    def _Subscript(self, node: ast.Subscript) -> Formula:
        self.used.add("[]")
        indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        return f"{self._at(ATOM, node.value)}[{self._list(indices)}]", ATOM

    def _Slice(self, node: ast.Slice) -> Formula:
        ends = [node.lower, node.upper, *[node.step] * bool(node.step)]
        return "{:}".join(self._at(SUM, end) if end else "" for end in ends), LOOSE

    def _Starred(self, node: ast.Starred) -> Formula:
        return f"{{*}}{self._at(ATOM, node.value)}", LOOSE

    def _UnaryOp(self, node: ast.UnaryOp) -> Formula | None:
        if not isinstance(node.op, ast.Not):
            sign = {ast.USub: "-", ast.UAdd: "+"}.get(type(node.op))
            return (f"{sign}{self._at(POWER, node.operand)}", SIGN) if sign else None
        if self._word_of(node.operand, 2) == "dominates":
            return self._infix(node.operand, r"\not\succeq", RELATION)
        return rf"\neg {self._at(ATOM, node.operand)}", NOT

    def _power(self, base: ast.expr, exponent: ast.expr) -> Formula:
        if not self._is_short(exponent):
            return rf"\operatorname{{power}}({self._list([base, exponent])})", ATOM
        below = self._at(ATOM, base)
        below = f"{{{below}}}" if self._is_short(base) else f"{below}{{}}"  # a group cannot break
        return f"{below}^{{{self._at(LOOSE, exponent)}}}", POWER

    def _fraction(self, top: ast.expr, bottom: ast.expr) -> Formula:
        if isinstance(top, ast.UnaryOp) and isinstance(top.op, ast.USub):
            text, level = self._fraction(top.operand, bottom)
            return f"-{text}" if level == POWER else f"-({text})", SIGN
        return rf"\frac{{{self._at(LOOSE, top)}}}{{{self._at(LOOSE, bottom)}}}", POWER

    def _BinOp(self, node: ast.BinOp) -> Formula | None:
        left, right, sort = node.left, node.right, type(node.op)
        if sort is ast.Pow:
            return self._power(left, right)
        if sort is ast.Div and self._is_short(left, right):
            return self._fraction(left, right)
        if sort not in _BINARY:
            return None
        sign, level = _BINARY[sort]
        second = self._at(POWER if level == PRODUCT else level + 1, right)
        second = f"({second})" if second.startswith("-") else second
        if sort is ast.MatMult:
            self.used.add("@")
        if (
            sort is ast.Mult
            and isinstance(left, ast.Constant)
            and isinstance(right, ast.Name | ast.Call)
        ):
            sign = r"\,"
        return f"{self._at(level, left)} {sign} {second}", level

    def _BoolOp(self, node: ast.BoolOp) -> Formula:
        word, level = ("and", AND) if isinstance(node.op, ast.And) else ("or", OR)
        parts = [self._at(NOT, value) for value in node.values]
        return rf"\mathrel{{\text{{ {word} }}}} ".join(parts), level

    def _Compare(self, node: ast.Compare) -> Formula | None:
        if not {type(each) for each in node.ops} <= _COMPARISONS.keys():
            return None
        signs = ["", *[_COMPARISONS[type(each)] for each in node.ops]]
        sides = [self._at(XOR, side) for side in (node.left, *node.comparators)]
        return " ".join(map("{} {}".format, signs, sides)).strip(), RELATION

    def _IfExp(self, node: ast.IfExp) -> Formula:
        yes, test, no = (self._at(OR, part) for part in (node.body, node.test, node.orelse))
        return rf"{yes} \mathrel{{\text{{ if }}}} {test} \mathrel{{\text{{ else }}}} {no}", LOOSE

    def _Lambda(self, node: ast.Lambda) -> Formula:
        names = ", ".join(self.name(each.arg) for each in node.args.args)
        head = names if len(node.args.args) == 1 else f"({names})"
        return rf"{head} \mapsto {self._at(OR, node.body)}", LOOSE

    def _loops(self, node: ast.ListComp | ast.GeneratorExp) -> str:
        parts = []
        for loop in node.generators:
            parts.append(rf"{self._at(XOR, loop.target)} \in {self._at(XOR, loop.iter)}")
            parts += [self._at(OR, test) for test in loop.ifs]
        return rf"{_COMMA}\; ".join(parts)

    def _GeneratorExp(self, node: ast.ListComp | ast.GeneratorExp) -> Formula:
        return f"{self._at(OR, node.elt)} : {self._loops(node)}", LOOSE

    def _ListComp(self, node: ast.ListComp) -> Formula:
        return f"[{self._GeneratorExp(node)[0]}]", ATOM

    def _word_of(self, node: Any, arguments: int) -> str:
        """The word, if this is a call of one with just so many arguments."""
        if not isinstance(node, ast.Call) or node.keywords or len(node.args) != arguments:
            return ""
        word = getattr(node.func, "id", "")
        return "" if word in self.names else word

    def _infix(self, node: Any, sign: str, level: int) -> Formula:
        self.used.add(node.func.id)
        first, second = (self._at(level + 1, each) for each in node.args)
        return f"{first} {sign} {second}", level

    def _Call(self, node: ast.Call) -> Formula:
        if (word := self._word_of(node, 2)) in _INFIX:
            return self._infix(node, *_INFIX[word])
        if found := self._of_one(self._word_of(node, 1), node.args):
            return found
        word = getattr(node.func, "id", "")
        arguments = [self._at(LOOSE, each) for each in node.args]
        keywords = {each.arg or "**": self._at(XOR, each.value) for each in node.keywords}
        if not word or word in self.names:
            head = self._at(ATOM, node.func)
        elif (letter := _INFORMATION.get((word, len(arguments)))) and keywords.keys() <= {"given"}:
            self.used.add(word)
            condition = "".join(rf" \mid {each}" for each in keywords.values())
            return rf"\operatorname{{{letter}}}({'; '.join(arguments)}{condition})", ATOM
        else:
            self.used |= {word} & {"deficiency", "log"}
            head = _FUNCTIONS.get(word) or _in_font("operatorname", word)
        arguments += [f"{_in_font('mathrm', key)}{{=}}{x}" for key, x in keywords.items()]
        return f"{head}({_COMMA.join(arguments)})", ATOM

    def _of_one(self, word: str, arguments: Sequence[ast.expr]) -> Formula | None:
        if not word:
            return None
        (inner,) = arguments
        if word == "abs":
            return rf"\lvert {self._at(LOOSE, inner)} \rvert", ATOM
        if word == "sqrt" and self._is_short(inner):
            return rf"\sqrt{{{self._at(LOOSE, inner)}}}", POWER
        if word == "transpose":
            return rf"{self._at(ATOM, inner)}{{}}^{{\top}}", POWER
        if word in ("all", "any") and isinstance(inner, ast.GeneratorExp):
            sign = r"\forall" if word == "all" else r"\exists"
            return rf"{sign}\, {self._loops(inner)} : {self._at(OR, inner.elt)}", LOOSE
        return None


def _in_font(command: str, text: str) -> str:
    """A name or a word in math mode, in pieces between which a line may break."""
    if not text.isascii() or command == "text":
        command = {"mathit": "textit", "text": "text"}.get(command, "textrm")
    size = 26 if text.strip("“”").isascii() else 3  # one character may be spelt as eight
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    return r"\allowbreak ".join(rf"\{command}{{{latex_text(piece)}}}" for piece in pieces)


def _nested(matrix: re.Match[str]) -> str:
    """[1 0; 0 1] as [[1, 0], [0, 1]]."""
    rows = [f"[{', '.join(row.split())}]" for row in matrix[1].split(";")]
    return f"[{', '.join(rows)}]" if rows[1:] else rows[0]


def _words(line: str) -> Iterator[str]:
    """The line, cut at the spaces that are outside all brackets."""
    word, depth = "", 0
    for piece in _PIECE.findall(line):
        depth = max(0, depth + (piece in "([") - (piece in ")]"))
        if piece.isspace() and not depth:
            yield from filter(None, [word])
            word = ""
        else:
            word += piece
    yield from word.split() if depth else filter(None, [word])
