"""Arithmetic, comparisons and logic over other facts: the certificate of a claim.

A number is exact, or an `Interval` that holds it. None is "not settled", and logic is three-valued.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cmp_to_key, partial, reduce
from operator import add, eq, ge, gt, le, lt, mul, ne
from typing import Any, Literal

from blackwell_exact import limits
from blackwell_exact.certificates.checker import Fact, Interval, require
from blackwell_exact.certificates.meter import longest, metered, spend
from blackwell_exact.model.display import show
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import Symbolic
from blackwell_exact.model.surds import Surd, digits, sign, square_root

IRRATIONAL_EXPONENT = 1_000  # the largest power of a root or of a parameter

_ONE, _TWO, _MANY = (1,), (2,), range(1, 2**62)
Truth = bool | None
NUMBER = (Fraction, Symbolic, Surd, Interval)
_TESTS: dict[str, Any] = {"<": lt, "<=": le, "==": eq, "!=": ne, ">=": ge, ">": gt}
_BY_SIZE: Any = cmp_to_key(lambda x, y: sign(x - y))


def _ends(number: Any) -> tuple[Any, ...]:
    return (number.lower, number.upper) if isinstance(number, Interval) else (number,)


def _hull(numbers: Sequence[Any]) -> Any:
    for number in numbers:
        length = digits(number)
        if length > 60 or type(number) is Surd:
            limits.at_most(limits.CERTIFICATE_DIGITS, length, "digits in a number")
            spend(10 * 5 ** len(number.keys) if type(number) is Surd else 1, 3 * length, 3 * length)
    if len(numbers) == 1:
        return numbers[0]
    return Interval(min(numbers, key=_BY_SIZE), max(numbers, key=_BY_SIZE))


def _folded(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """For a function that is monotone in each argument, so that its extremes lie at the ends."""

    def on_two(x: Any, y: Any) -> Any:
        return _hull([function(a, b) for a in _ends(x) for b in _ends(y)])

    return lambda *numbers: reduce(on_two, numbers)


_sum, _product = _folded(add), _folded(mul)
_least, _most = _folded(partial(min, key=_BY_SIZE)), _folded(partial(max, key=_BY_SIZE))


def _negated(x: Any) -> Any:
    return _hull([-end for end in _ends(x)])


def _possible_signs(x: Any) -> set[int]:
    signs = list(map(sign, _ends(x)))
    return set(range(min(signs), max(signs) + 1))


def _quotient(x: Any, y: Any) -> Any:
    signs = _possible_signs(y)
    require(signs != {0}, "this divides by zero")
    return None if 0 in signs else _product(x, _hull([1 / end for end in _ends(y)]))


def _root(x: Any) -> Any:
    signs = _possible_signs(x)
    require(signs != {-1}, "{} has no real square root", x)
    return None if -1 in signs else _hull(list(map(square_root, _ends(x))))


def _power(x: Any, exponent: Any) -> Any:
    is_whole = isinstance(exponent, Fraction) and exponent.denominator == 1
    require(is_whole, "the exponent {} is not a whole number; sqrt gives square roots", exponent)
    n = abs(exponent.numerator)
    if isinstance(x, Fraction):
        size = n * (max(abs(x.numerator), x.denominator).bit_length() - 1) * 3 // 10
        limits.at_most(limits.CERTIFICATE_DIGITS, size, "digits in a power")
        power = _hull([x**n])
    else:
        limits.at_most(IRRATIONAL_EXPONENT, n, "factors in a power")
        power = Fraction(1)
        for bit in f"{n:b}":
            power = _product(power, power, *[x] * int(bit))
    return power if exponent >= 0 else _quotient(Fraction(1), power)


def _compared(operator: str, x: Any, y: Any) -> Truth:
    test = _TESTS[operator]
    if isinstance(x, Fraction | Symbolic) and isinstance(y, Fraction | Symbolic):
        return bool(test(x, y))
    if isinstance(x, NUMBER) and isinstance(y, NUMBER):
        answers = {bool(test(each, 0)) for each in _possible_signs(_sum(x, _negated(y)))}
        return answers.pop() if len(answers) == 1 else None
    alike = any(isinstance(x, sort) and isinstance(y, sort) for sort in (bool, str, Matrix))
    require(alike, "{} cannot be compared with {}", describe(x), describe(y))
    return bool(test(x, y))


def _matrix_product(x: Matrix, y: Matrix) -> Matrix:
    require(x.shape[1] == len(y), "shapes {} and {} cannot be multiplied", x.shape, y.shape)
    bits = [max(map(longest, (*m.numerators, m.denominators))) for m in (x, y)]
    limits.computed_matrix(len(x) * y.shape[1], sum(bits))
    spend(len(x) * len(y) * y.shape[1] // 4, *bits)
    return x @ y


def _any(*truths: Truth) -> Truth:
    return True if True in truths else None if None in truths else False


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


# For each operator: the sorts of its operands, how many it takes, and its meaning.
_OPERATORS: dict[str, tuple[Any, Container[int], Callable[..., Any]]] = {
    "+": (NUMBER, _MANY, _sum),
    "*": (NUMBER, _MANY, _product),
    "-": (NUMBER, _TWO, lambda x, y: _sum(x, _negated(y))),
    "/": (NUMBER, _TWO, _quotient),
    "**": (NUMBER, _TWO, _power),
    "neg": (NUMBER, _ONE, _negated),
    "abs": (NUMBER, _ONE, lambda x: _most(x, _negated(x), Fraction(0))),
    "sqrt": (NUMBER, _ONE, _root),
    "min": (NUMBER, _MANY, _least),
    "max": (NUMBER, _MANY, _most),
    "lower": (NUMBER, _ONE, lambda x: _ends(x)[0]),
    "upper": (NUMBER, _ONE, lambda x: _ends(x)[-1]),
    "@": (Matrix, _TWO, _matrix_product),
    **{name: (NUMBER, _TWO, partial(_compared, name)) for name in ("<", "<=", ">=", ">")},
    **{name: (object, _TWO, partial(_compared, name)) for name in ("==", "!=")},
    "iff": (bool, _TWO, partial(_compared, "==")),
    "not": (bool, _ONE, _not),
    "or": (bool, _MANY, _any),
    "and": (bool, _MANY, lambda *truths: _not(_any(*map(_not, truths)))),
    # Alone, a premise that is false makes the implication true, and otherwise settles nothing.
    "implies": (bool, (1, 2), lambda premise, conclusion=None: _any(_not(premise), conclusion)),
    "unknown": (bool, (0,), lambda: None),
}
_TOLERATE_UNKNOWN = ("and", "or", "implies")


def calculate(operator: str, values: Sequence[Any]) -> Any:
    require(operator in _OPERATORS, "unknown operator {}", repr(operator[:40]))
    sort, counts, meaning = _OPERATORS[operator]
    require(len(values) in counts, "{} cannot take {} operands", operator, len(values))
    settled = True
    for value in values:
        if value is None:
            settled = False
        elif not isinstance(value, sort):
            require(False, "'{}' does not apply to {}", operator, describe(value))
    return meaning(*values) if settled or operator in _TOLERATE_UNKNOWN else None


def describe(value: Any) -> str:
    for sort, name in ((bool, "a truth value"), ((int, *NUMBER), "a number"), (str, "a word")):
        if isinstance(value, sort):
            return name
    name = "matrix" if isinstance(value, Matrix) else type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'AEIOU' else 'a'} {name}"


def show_value(value: Any) -> str:
    if isinstance(value, bool | None):
        return {True: "true", False: "false", None: "not settled"}[value]
    if isinstance(value, Matrix):
        return value.inline()
    return repr(value) if isinstance(value, str) else show(value)


@dataclass(frozen=True)
class Word(Fact[str]):
    """A constant word, such as the name of a relation."""

    kind = "word"
    text: str

    def check(self) -> str:
        return self.text

    def statement(self) -> str:
        return f"nothing: this is only the word {self.text!r}"


@dataclass(frozen=True)
class Operation(Fact[Any]):
    kind = "operation"
    operator: str
    operands: tuple[Fact[Any] | Fraction | bool | Matrix, ...]

    @metered
    def check(self) -> Any:
        values = [each.established() if isinstance(each, Fact) else each for each in self.operands]
        return calculate(self.operator, values)

    def statement(self) -> str:
        leaves: list[Fact[Any]] = []
        head = f"{self._formula(leaves)} is {show_value(self.established())}"
        where = [
            f"  #{number} is {show_value(leaf.established())}: {leaf.statement()}"
            for number, leaf in enumerate(leaves, 1)
        ]
        return "\n".join([head + ", where" * bool(where), *where])

    def _formula(self, leaves: list[Fact[Any]]) -> str:
        parts = []
        for operand in self.operands:
            if isinstance(operand, Operation):
                parts.append(operand._formula(leaves))
            elif isinstance(operand, Fact) and not isinstance(operand, Word):
                leaves.append(operand)
                parts.append(f"#{len(leaves)}")
            else:
                text = show_value(operand.text if isinstance(operand, Word) else operand)
                bare = self.operator not in ("*", "/", "**") or text.isalnum()
                parts.append(text if bare else f"({text})")
        if self.operator.isalpha() and self.operator not in ("and", "or"):
            return f"{self.operator}({', '.join(parts)})"
        return parts[0] if len(parts) == 1 else f"({f' {self.operator} '.join(parts)})"


@dataclass(frozen=True)
class ClaimVerdict(Fact[bool]):
    """Ties a verdict to the fact that settles it. The id is a label, and proves nothing."""

    kind = "claim"
    id: str
    verdict: Literal["proved", "refuted"]
    fact: Fact[Any]

    def check(self) -> bool:
        truth, found = self.verdict == "proved", self.fact.established()
        require(found is truth, "the claim is not {}: it is {}", self.verdict, show_value(found))
        return truth

    def statement(self) -> str:
        return f"{self.fact.statement()}\n(Its label, which is not checked, is {self.id!r}.)"
