"""Slips with `and`, `or` and chains of comparisons, in parts that evaluation might never reach."""

import ast

from blackwell_exact.errors import clipped
from blackwell_exact.kernel.arithmetic import NUMBER
from blackwell_exact.language.operators import value_of
from blackwell_exact.language.run import meaning_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Misread, parse, texts_in


def refuse_unclear_chain(node: ast.Compare, names: list[str], sources: list[str]) -> None:
    """A chain stops at its first false link, which would hide that == was meant as iff."""
    is_equation = [name in ("==", "!=") for name in names]
    has_two_halves = is_equation == [False, True, False] and not any(texts_in(sources[::2]))
    if names.count("!=") > 1:
        message = "a != b != c may or may not mean a != c too; join the comparisons with and"
    elif has_two_halves or (is_equation[:2] == [False, True] and _is_truth(node.comparators[1])):
        message = "a > 0 == b is one chain, which compares 0 with b; write iff(a > 0, b)"
    else:
        return
    raise Misread(message, node.col_offset)


def _is_truth(node: ast.expr) -> bool:
    is_constant = type(getattr(node, "value", 0)) is bool
    return is_constant or isinstance(node, ast.Compare | ast.BoolOp) or _sort_given(node) == "truth"


def is_no_truth(node: ast.expr) -> bool:
    """Is it plainly a number, a word or a list?"""
    if isinstance(node, ast.BinOp | ast.UnaryOp):
        return not isinstance(node.op, ast.BitXor | ast.Not)
    if isinstance(node, ast.Constant):
        return type(node.value) is not bool
    return isinstance(node, ast.List | ast.Tuple) or _sort_given(node) == "number"


def _sort_given(node: ast.expr) -> str:
    """By the call of a word that the laws know. min and max may give a random variable."""
    name = getattr(node.func, "id", "") if isinstance(node, ast.Call) else ""
    if not name or name in ("min", "max") or not meaning_of(name):
        return ""
    from blackwell_exact.kernel.rules.terms import SIGNATURES

    return SIGNATURES.get(name, [""])[-1]


def names_no_truth(name: str, scope: Scope) -> bool:
    """It was skipped, and may have no meaning here, so its definition is only read."""
    source, scope = scope.behind(name)
    if not isinstance(source, str):
        return True
    if home := scope.home_of(source := source.strip()):
        value = value_of(home.values.get(source))
        return type(value) is not bool and isinstance(value, (int, str, *NUMBER))
    return is_no_truth(parse(source)[1])


def not_a_comparison(connective: str, source: str, node: ast.expr) -> Misread:
    return Misread(
        f"'{connective}' joins whole comparisons, and {clipped(source)} is none; write each in "
        "full, as in x == a or x == b",
        node.col_offset,
    )
