"""Two numbers in brackets could be a list or an interval. Where that matters, they are refused."""

import ast
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import NUMBER, show_value
from blackwell_exact.kernel.numbers import Symbolic
from blackwell_exact.language.operators import (
    calculate,
    truth_of,
    value_of,
    whole_if_so,
)
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import (
    clipped,
    parse,
)
from blackwell_exact.model.variables import RandomVariable


def brackets(source: Any, scope: Scope) -> str:
    """'[' or '(' if it is written as two items in those, as an interval is; else ''."""
    for _ in range(limits.NESTING):
        if not isinstance(source, str):
            return "[" * (type(source) is list and len(source) == 2)
        tree = parse(source)[1]
        if isinstance(tree, ast.List | ast.Tuple):
            return "[("[isinstance(tree, ast.Tuple)] * (len(tree.elts) == 2)
        home = scope.home_of(tree.id) if isinstance(tree, ast.Name) else None
        if not home or source.strip() not in home.definitions:
            break
        source, scope = home.definitions[source.strip()].source, home
    return ""


def _ambiguity(name: str, ends: Sequence[Any]) -> InputError:
    low, high = (show_value(value_of(end)) for end in ends)
    return InputError(
        f"two numbers in brackets could be an interval or a list; write {low} <= {name} <= {high} "
        f"for the interval, or {name} in {{{low}, {high}}} for the two values"
    )


def refuse_if_between(name: str, x: Any, ends: Any, bracket: str) -> None:
    """A list and an interval disagree between the ends, and an open interval at the ends too."""
    if bracket and isinstance(x, RandomVariable):
        for value in dict.fromkeys(x.values):
            refuse_if_between(name, value, ends, bracket)
    elif bracket and all(isinstance(value_of(each), (int, *NUMBER)) for each in (x, *ends)):
        sign = "<" if bracket == "[" else "<="
        tests = [("<", *ends), (sign, ends[0], x), (sign, x, ends[1])]
        if all(truth_of(calculate(*test)) is not False for test in tests):
            raise _ambiguity(clipped(name), ends)


def refuse_interval(name: str, ends: Any, at: Callable[[dict[str, Any]], object]) -> None:
    """`name in [low, high]` is a list only if the sentence has no meaning between those ends."""
    low, high = ends
    if all(isinstance(end, int | Fraction | Symbolic) for end in ends) and low < high:
        for inside in (low + (high - low) * Fraction(3, 7), *[low + 1] * (low + 1 < high)):
            try:
                at({name: whole_if_so(inside)})
            except InputError:
                continue
            raise _ambiguity(name, ends)
