"""Two numbers in brackets could be a list or an interval. Where that matters, they are refused."""

import ast
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, clipped
from blackwell_exact.kernel.arithmetic import NUMBER, Infinity
from blackwell_exact.language.operators import (
    calculate,
    plain,
    settled,
    truth_of,
    value_of,
    whole_if_so,
)
from blackwell_exact.language.run import RUN
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Source, parse, text_of
from blackwell_exact.model.variables import RandomVariable


class Pair(NamedTuple):
    """Two items in brackets, as they were written. The `sign` is an interval's, < or <=."""

    sign: str
    low: str
    high: str

    def ambiguity(self, name: str) -> InputError:
        sign, low, high = map(clipped, self)
        return InputError(
            f"two numbers in brackets could be an interval or a list; write {low} {sign} {name} "
            f"{sign} {high} for the interval, or {name} in {{{low}, {high}}} for the two values"
        )


def brackets(source: Source, scope: Scope) -> Pair | None:
    """Its ends, if it is written as an interval is, or is a name for that."""
    source, _ = scope.behind(source)
    if not isinstance(source, str):
        is_pair = type(source) is list and list(map(type, source)) == [str, str]
        return Pair("<=", *source) if is_pair else None
    line, tree = parse(source)
    if not isinstance(tree, ast.List | ast.Tuple) or len(tree.elts) != 2:
        return None
    return Pair("<=" if isinstance(tree, ast.List) else "<", *[text_of(line, x) for x in tree.elts])


def refuse_if_between(name: str, x: Any, ends: Any, pair: Pair | None) -> None:
    """A list and an interval disagree between the ends, and an open interval at the ends too."""
    if pair and isinstance(x, RandomVariable):
        for value in dict.fromkeys(x.values):
            refuse_if_between(name, value, ends, pair)
    elif pair and all(isinstance(y, (int, *NUMBER)) for y in (*map(settled, ends), value_of(x))):
        sign = "<" if pair.sign == "<=" else "<="
        tests = [("<", *ends), (sign, ends[0], x), (sign, x, ends[1])]
        if all(truth_of(calculate(*test)) is not False for test in tests):
            raise pair.ambiguity(clipped(name))


def refuse_interval(
    name: str, pair: Pair, ends: Any, at: Callable[[dict[str, Any]], object]
) -> bool:
    """`name in [low, high]` is a list only if the sentence has no meaning between those ends.

    True if it has none. False if nothing lies between them, which shows nothing. An answer that
    is left out can also make it seem to have none, so a check says how it read the brackets.
    """
    if not all(isinstance(settled(end), (int, *NUMBER)) for end in ends):
        return True
    low, high = plain(list(ends))
    if type(low) is Infinity and low.sign < 0:
        low = (0 if type(high) is Infinity else high) - 7
    if type(high) is Infinity and high.sign > 0 and type(low) is not Infinity:
        high = low + 7
    if Infinity in (type(low), type(high)) or not low < high:
        return False
    for inside in (low + (high - low) * Fraction(3, 7), *[low + 1] * (low + 1 < high)):
        try:
            at({name: whole_if_so(inside)})
        except InputError:
            continue
        raise pair.ambiguity(name)
    RUN.get().notes[f"{name} in {{{pair.low}, {pair.high}}}, and no value between"] = "pair"
    return True
