"""Values that carry the fact behind them, so that evaluating a claim builds its certificate."""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from importlib import import_module
from itertools import chain, islice
from math import prod
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate, Undecided, suggestion
from blackwell_exact.kernel import arithmetic, limits
from blackwell_exact.kernel.arithmetic import NUMBER, Interval, describe, show_value
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.rules.order import RELATIONS, Relation
from blackwell_exact.kernel.surds import Surd, reals
from blackwell_exact.language.matrices import entrywise, lined_up_with
from blackwell_exact.language.run import STEP, spend_on
from blackwell_exact.model.experiment import NamedMatrix
from blackwell_exact.model.names import matched
from blackwell_exact.model.variables import RandomVariable, apply, as_variable, refuse_foreign_word
from blackwell_exact.results import Result

FORMULA_SIZE = 200_000  # results and operations in a formula, counting each use
FORMULA_DEPTH = 30

ITEMS = 2_000_000  # in a list or tuple, those inside it included

COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")
_ON_ANY_NUMBERS = (*COMPARISONS, "min", "max", "abs")
_ENTRYWISE, _TABLES = ("+", "-", "*", "/", "neg"), (Matrix, list, tuple)
_NO_POWER = "a power is written **, and ^ is the exclusive or of random variables"
_RATIONAL, _PLAIN = {int, Fraction}, (int, Fraction, str)
_PYTHON: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv,
    "@": operator.matmul, "neg": operator.neg, "abs": abs, "<": operator.lt, "<=": operator.le,
    "==": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt,
}  # fmt: skip


class Traced:
    """A value, with how it came about: from a word's `result`, or by an `operator` on `parts`.

    `result` may also be the reason why a word gave no answer, or the variables of a loop.
    """

    __slots__ = ("depth", "has_sides", "operator", "parts", "result", "size", "source", "value")

    def __init__(
        self,
        value: Any,
        result: Result[Any] | str | dict[str, Any] | None = None,
        operator: str = "",
        parts: Sequence[Any] = (),
    ) -> None:
        self.value, self.result, self.operator, self.parts = value, result, operator, parts
        self.source, self.has_sides = "", False
        self.size = self.depth = 1


@dataclass(frozen=True, eq=False)
class Set:
    """{a, b}, which serves only after `in`, since it has no order."""

    members: list[Any]

    @classmethod
    def of(cls, items: list[Any]) -> "Set":
        """Numbers are compared at once, and other members only if they come to be counted."""
        values = list(map(settled, items))  # one that is not settled may equal another
        are_numbers = all(type(x) is int or isinstance(x, NUMBER) for x in values)
        are_plain = all(type(each) in _PLAIN for each in items)
        return cls(cls(items).distinct() if are_numbers or are_plain else items)

    def distinct(self) -> list[Any]:
        if all(type(each) in _PLAIN for each in self.members):
            return list(dict.fromkeys(self.members))
        kept: list[Any] = []
        for item in self.members:
            spend(len(kept) * STEP)
            kept += [item] * (not any(_is_repeat(item, x) for x in kept))
        return kept


def _is_repeat(item: Any, earlier: Any) -> bool:
    same = settled(calculate("==", item, earlier)) if isinstance(item, _CHECKED) else None
    if type(same) is not bool:
        raise InputError("a set counts equal members once, and == cannot tell here; write a list")
    return same


def uncounted(value: Any) -> Any:
    """For a use in which a repeat changes nothing, so that a set needs no comparisons."""
    return value.members if type(value) is Set else value


def trace(value: Any) -> Any:
    return Traced(value.value, value) if isinstance(value, Result) else value


def unknown(reason: str) -> Traced:
    return Traced(None, reason)


def value_of(value: Any) -> Any:
    return value.value if type(value) is Traced else value


def operate(operator: str, *operands: Any) -> Traced:
    """Apply one of the kernel's operators to results, traced values and constants."""
    parts = list(map(trace, operands))
    size = depth = 1
    given: list[Any] = []
    for part in parts:
        if type(part) is Traced:
            size, depth = size + part.size, max(depth, part.depth + 1)
            given.append(part.value)
        elif part is None:
            raise InputError(f"'{operator}' does not apply to None")
        else:
            given.append(Fraction(part) if type(part) is int else part)
    limits.at_most(FORMULA_SIZE, size, "operations in a formula")
    limits.at_most(FORMULA_DEPTH, depth, "levels of nesting in a formula")
    try:
        traced = Traced(arithmetic.calculate(operator, given), None, operator, parts)
    except InvalidCertificate as error:
        if operator in _ON_ANY_NUMBERS and all(isinstance(each, NUMBER) for each in given):
            raise  # a piece of a parameter's range is at fault, and not the claim
        raise InputError(str(error)) from None
    traced.size, traced.depth = size, depth
    return traced


_CHECKED = (int, str, type(None), Traced, Matrix, list, tuple, range, dict, *NUMBER)


def calculate(name: str, *operands: Any) -> Any:
    """Any operator but the logical ones. Comparisons are always traced, constants seldom."""
    if not all(isinstance(each, _CHECKED) for each in operands):
        return _on_other_objects(name, operands)
    for each in operands:
        if type(each) is Traced and type(each.value) is Surd:
            spend(STEP * 4 ** len(each.value.keys))
    if name in COMPARISONS:
        return _compare(name, *operands)
    if name == "^":
        raise InputError(_NO_POWER)
    if name in _ENTRYWISE and any(isinstance(value_of(each), _TABLES) for each in operands):
        return charge(entrywise(name, list(map(plain, operands))))
    if name in ("//", "%"):
        x, y = _rationals(name, operands)
        return x // y if name == "//" else x % y
    if name == "@":
        return _matrix_product(*operands)
    first = operands[0]
    if name in ("+", "*") and type(first) is Traced and first.operator == name:
        spend(len(first.parts))
        operands = (*first.parts, *operands[1:])  # so that a long sum is not a deep one
    traced = operate(name, *operands)
    spend_on(traced.value)
    if traced.size > 1 or isinstance(traced.value, Surd):
        return traced
    return whole_if_so(traced.value)


def whole_if_so(number: Any) -> Any:
    return number.numerator if type(number) is Fraction and number.denominator == 1 else number


def _rationals(name: str, operands: Sequence[Any]) -> list[Any]:
    values = list(map(plain, operands))
    if not set(map(type, values)) <= _RATIONAL:
        raise InputError(f"'{name}' takes two rational numbers")
    operate("/", 1, values[1])  # refuses zero
    return values


def _on_other_objects(name: str, operands: Sequence[Any]) -> Any:
    if any(map(is_algebraic, operands)):
        algebraic = import_module("blackwell_exact.decoding.expressions")
        return algebraic.calculate(name, list(map(value_of, operands)))
    values = list(map(plain, operands))
    if any(isinstance(value, RandomVariable) for value in values):
        if name in ("==", "!="):
            refuse_foreign_word(*values)
        if name == "^":
            return _exclusive_or(*values)
        return pointwise(lambda *numbers: _on_outcome(name, numbers), *values)
    if name == "^":
        raise InputError(_NO_POWER)
    if name == "+" and len(values) != 2:
        return sum(values[1:], values[0])
    own_equality = any(
        not isinstance(value, _CHECKED) and "__eq__" in vars(type(value)) for value in values
    )
    try:
        if name in _PYTHON and (name not in ("==", "!=") or own_equality):
            answer = _PYTHON[name](*values)
            if type(answer) is not bool:
                return trace(answer)
    except TypeError:
        pass
    raise InputError(f"'{name}' does not apply to {' and '.join(map(describe, values))}")


def _on_outcome(name: str, values: Sequence[Any]) -> Any:
    if name in ("==", "!=") and not any(isinstance(value, tuple) for value in values):
        return int(_PYTHON[name](*values))  # one variable may mix words and numbers
    result = plain(calculate(name, *values))
    return int(result) if type(result) is bool else result


def _exclusive_or(*sides: Any) -> Any:
    """Beside a number it could be meant as a power, unless both sides are only ever 0 or 1."""
    variables = list(map(as_variable, sides))
    has_number = not all(isinstance(side, RandomVariable) for side in sides)
    if has_number and not all(map(_is_event, variables)):
        raise InputError(_NO_POWER)
    spend(outcomes_and_items(sides)[0] * STEP * 4)
    return variables[0] ^ variables[1]


def _is_event(variable: RandomVariable) -> bool:
    return all(value in (0, 1) for value in variable.values)


def _on_events(function: Callable[[Any], bool], operands: Sequence[Any]) -> RandomVariable:
    events = [
        x if isinstance(x, RandomVariable) else as_variable(int(settled(x))) for x in operands
    ]
    if not all(map(_is_event, events)):
        raise InputError("and, or and not need variables that are 0 or 1; compare it, as in X > 0")
    return pointwise(lambda *bits: int(function(bits)), *events)


def pointwise(function: Callable[..., Any], *variables: Any) -> RandomVariable:
    spend(outcomes_and_items(variables)[0] * STEP * 4)
    return apply(function, *variables)


def is_algebraic(value: Any) -> bool:
    return hasattr(value, "is_Rational")


def relate(name: str, left: Any, right: Any) -> Any:
    """A comparison that the user wrote. After `in`, the right side gives its items."""
    if name in COMPARISONS:
        found = calculate(name, left, right)
        if type(found) is Traced:
            found.has_sides = True
        return found
    found = connect("or", (calculate("==", left, each) for each in right))
    return found if name == "in" else negation(found)


def _compare(name: str, left: Any, right: Any) -> Any:
    x, y = value_of(left), value_of(right)
    if name in ("==", "!=") and type(x) not in _RATIONAL:
        if isinstance(x, Matrix) or isinstance(y, Matrix):
            left, right = _as_matrices(left, right)
        elif isinstance(x, list | tuple) and isinstance(y, list | tuple):
            equal = _sequences_equal(x, y)
            return equal if name == "==" else negation(equal)
        elif isinstance(x, str) and isinstance(y, str):
            _refuse_misspelt_relation(left, right)
    return operate(name, left, right)


def _sequences_equal(first: Sequence[Any], second: Sequence[Any]) -> Any:
    spend(len(first) * STEP)
    if len(first) != len(second):
        if fields := getattr(first, "_fields", None) or getattr(second, "_fields", None):
            raise InputError(f"each of these records has {len(fields)} parts: {', '.join(fields)}")
        for a, b in islice(zip(first, second), 1):
            calculate("==", a, b)  # refuses lists of different sorts
    if len(first) != len(second) or not first:
        return operate("==", len(first), len(second))
    order = matched(getattr(first, "states", None), getattr(second, "states", None))
    paired = second if order is None else [second[place] for place in order]
    return connect("and", (calculate("==", a, b) for a, b in zip(first, paired)))


def _refuse_misspelt_relation(*sides: Any) -> None:
    if any(
        type(side) is Traced and isinstance(getattr(side.result, "fact", 0), Relation)
        for side in sides
    ):
        for text in set(map(value_of, sides)) - set(RELATIONS.values()):
            listed = f"; the relations are {', '.join(RELATIONS.values())}"
            hint = suggestion(text, RELATIONS.values()) or listed
            raise InputError(f"{text!r} is not a relation{hint}")


def _as_matrices(left: Any, right: Any) -> list[Any]:
    """Both as matrices, with the second's named rows and columns in the order of the first's."""
    left, right = map(_as_matrix, (left, right))
    x, y = value_of(left), value_of(right)
    if isinstance(x, Matrix) and isinstance(y, Matrix) and x.shape == y.shape:
        lined_up = lined_up_with(NamedMatrix(x), NamedMatrix(y))
        right = right if lined_up.numerators is y.numerators else lined_up
    return [left, right]


def _as_matrix(value: Any) -> Any:
    return NamedMatrix(plain(value)) if isinstance(value, list | tuple) else value


def _matrix_product(*factors: Any) -> Traced:
    """Names are matched and kept, as in `garble`, though the factors need not be stochastic."""
    left, right = map(_as_matrix, factors)
    traced = operate("@", left, right)
    charge(traced.value)
    return traced


def truth_of(value: Any) -> bool | None:
    """None if it is not settled. Nothing but a truth value counts as true or false."""
    if type(value) is bool:
        return value
    if type(value) is Traced and (value.value is None or type(value.value) is bool):
        return value.value
    found = value_of(value)
    shown = f" ({show_value(found)})" if isinstance(found, (int, str, *NUMBER)) else ""
    raise InputError(
        f"expected something true or false, not {describe(found)}{shown}; compare it with "
        "==, < or >"
    )


def negation(value: Any) -> Any:
    if isinstance(value, RandomVariable):
        return _on_events(lambda bits: not bits[0], [value])
    truth_of(value)
    return operate("not", value)


def connect(name: str, operands: Iterable[Any]) -> Any:
    """'and' or 'or', taking no more operands than settle it. On variables it is pointwise."""
    decisive, taken = name == "or", []
    for operand in operands:
        taken.append(operand)
        limits.at_most(FORMULA_SIZE // 2, len(taken), f"parts in one '{name}'")
        if not isinstance(operand, RandomVariable) and truth_of(operand) is decisive:
            break
    if any(isinstance(operand, RandomVariable) for operand in taken):
        return _on_events(any if decisive else all, taken)
    if len(taken) == 1 and type(taken[0]) is Traced:
        return taken[0]
    return operate(name, *(taken or [not decisive]))


def settled(value: Any) -> Any:
    """Its value, for a use that cannot go on without one."""
    if type(value) is Traced and value.value is None:
        raise Undecided(value.result if isinstance(value.result, str) else "it is not settled")
    return value_of(value)


def plain(value: Any) -> Any:
    """The value as a word receives it, with no trace."""
    sort = type(value)
    if sort is Traced:
        if isinstance(settled(value), Interval):
            raise InputError(f"{value.value} is not an exact number; use .lower or .upper")
        return reals().as_real(value.value) if type(value.value) is Surd else value.value
    if sort is Set:
        raise InputError("a set serves only after 'in'; write a list in [ ]")
    if sort is dict:
        return {key: plain(item) for key, item in value.items()}
    if sort is not list and sort is not tuple:
        return value
    sorts = set(map(type, value))
    is_table = sorts == {list}
    spend(
        sum(map(len, value))
        if is_table
        else len(value)
        if sorts <= _RATIONAL
        else len(value) * STEP // 2
    )
    if is_table:
        sorts = set(map(type, chain.from_iterable(value)))
    return value if sorts <= _RATIONAL else sort(map(plain, value))


def charge(value: Any) -> Any:
    """Pay for a value that has just been built, and refuse it if it is too large."""
    if isinstance(value, Matrix):
        if not getattr(value, "factors", ()):  # a product pays when its entries are first read
            spend(prod(value.shape) * (1 + max(value.denominators).bit_length() // 64))
    elif isinstance(value, list | tuple | dict | RandomVariable):
        outcomes, items = outcomes_and_items(value)
        limits.at_most(limits.MATRIX_ENTRIES, outcomes * items, "values of the random variables")
    return value


def outcomes_and_items(value: Any) -> tuple[int, int]:
    """The outcomes of the variables in nested lists, and the items, counting each use of one."""
    sources: dict[object, int] = {}
    items, level = 0, [(value, 1)]
    for _ in range(limits.NESTING):
        below: dict[int, tuple[Any, int]] = {}  # by identity, with the number of uses
        for each, uses in level:
            inside: Any = ()
            if isinstance(each, RandomVariable):
                sources.update((s.key, len(s.probabilities)) for s in each.sources)
                inside = each.values[:1]
            elif isinstance(each, list | tuple | dict):
                inside = each.values() if isinstance(each, dict) else each
                items += len(each) * uses
                limits.at_most(ITEMS, items, "items in a list")
            spend(len(inside) + STEP // 5)
            if not set(map(type, inside)) <= _RATIONAL:
                for part in inside:
                    below[id(part)] = part, below.get(id(part), (part, 0))[1] + uses
        if not (level := list(below.values())):
            # In a list, unlike a tuple, the variables need not meet on one space.
            return 1 if type(value) is list else prod(sources.values()), max(items, 1)
    raise InputError(f"lists are nested more than {limits.NESTING} deep")
