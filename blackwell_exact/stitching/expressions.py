"""`z`, the input of a head or a map, and the affine expressions that are written with it."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from operator import add
from typing import TYPE_CHECKING, Any

from blackwell_exact.errors import InputError
from blackwell_exact.model.matrix import Matrix, Rows, cells
from blackwell_exact.model.numbers import Number, as_text, common_denominator, exact
from blackwell_exact.stitching.layouts import Layout, leaves

if TYPE_CHECKING:
    from blackwell_exact.stitching.heads import Threshold

Form = dict[int, Fraction | int]  # the coefficient of each entry of z
_CONSTANT = -1


def _comparison(symbol: str) -> Callable[["Expression", Any], "Threshold"]:
    def compare(left: "Expression", right: Any) -> "Threshold":
        from blackwell_exact.stitching.heads import Threshold

        return Threshold(left, symbol, as_expression(right))

    return compare


@dataclass(frozen=True, repr=False)
class Expression:
    """Supports indexing, + and -, * and / by numbers, `weights @ z`, and < <= > >= for a head."""

    operation: str
    operands: tuple[Any, ...] = ()

    __array_ufunc__ = None  # so that numpy leaves `array @ z` to us
    __iter__ = None  # indexing alone would make Python treat it as an endless sequence
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))

    def __getitem__(self, index: int) -> "Expression":
        if not hasattr(index, "__index__"):
            raise InputError(f"index z with one whole number at a time, as in z[0][1], not {index}")
        return Expression("index", (self, int(index)))

    def __add__(self, other: Any) -> "Expression":
        added = as_expression(other)
        both_tuples = self.operation == added.operation == "tuple"
        if both_tuples and len(self.operands) == len(added.operands):
            return Expression("tuple", tuple(map(add, self.operands, added.operands)))
        earlier = self.operands if self.operation == "sum" else (self,)
        return Expression("sum", (*earlier, added))

    def __radd__(self, other: Any) -> "Expression":
        return as_expression(other) + self

    def __sub__(self, other: Any) -> "Expression":
        return self + -as_expression(other)

    def __rsub__(self, other: Any) -> "Expression":
        return as_expression(other) + -self

    def __mul__(self, factor: Number) -> "Expression":
        number = _rational(factor)
        if self.operation == "number":
            return Expression("number", (number * self.operands[0],))
        if self.operation == "scaled":
            return Expression("scaled", (self.operands[0], number * self.operands[1]))
        return Expression("scaled", (self, number))

    __rmul__ = __mul__

    def __neg__(self) -> "Expression":
        return self * -1

    def __truediv__(self, divisor: Number) -> "Expression":
        if not (number := _rational(divisor)):
            raise InputError(f"{self} is divided by zero")
        return self * (1 / number)

    def __rmatmul__(self, weights: Rows) -> "Expression":
        rows = list(weights) if isinstance(weights, Matrix) else cells(weights)
        if rows and hasattr(rows[0], "__len__") and not isinstance(rows[0], str):
            return Expression("tuple", tuple([self.__rmatmul__(row) for row in rows]))
        return Expression("dot", (self, tuple(map(_rational, rows))))

    def __bool__(self) -> bool:
        raise InputError(f"{self} is neither true nor false")

    def matrix(self, layout: Layout) -> Matrix:
        """A row for each number that the expression gives: weights on flattened z, then a bias."""
        forms = leaves(self._forms(layout.nested([{i: 1} for i in range(layout.size)])))
        places = (*range(layout.size), _CONSTANT)
        rows = [common_denominator([form.get(place, 0) for place in places]) for form in forms]
        return Matrix.from_integers(*zip(*rows))

    def _forms(self, given: Any) -> Any:
        """A form, or nested tuples of forms, when z has the given ones."""
        operation, operands = self.operation, self.operands
        if operation == "z":
            return given
        if operation == "number":
            return {_CONSTANT: operands[0]}
        if operation == "tuple":
            return tuple([part._forms(given) for part in operands])
        if operation == "sum":
            return self._combined([(1, part._forms(given)) for part in operands])
        inner, detail = operands[0]._forms(given), operands[1]
        if operation == "scaled":
            return self._combined([(detail, inner)])
        parts = leaves(inner) if operation == "dot" or isinstance(inner, dict) else inner
        if operation == "dot" and len(detail) == len(parts):
            return self._combined(list(zip(detail, parts)))
        if operation == "index" and -len(parts) <= detail < len(parts):
            return parts[detail]
        raise InputError(f"{self} does not fit: {operands[0]} has {len(parts)} part(s)")

    def _combined(self, weighted: list[tuple[Fraction | int, Any]]) -> Any:
        """A weighted sum, part by part. A single number stands beside every part."""
        lengths = {len(part) for _, part in weighted if isinstance(part, tuple)}
        if len(lengths) > 1:
            raise InputError(f"{self} adds tuples of different lengths")
        if lengths:
            return tuple(
                self._combined([(w, p[i] if isinstance(p, tuple) else p) for w, p in weighted])
                for i in range(lengths.pop())
            )
        total: Form = {}
        for weight, form in weighted:
            for place, coefficient in form.items():
                total[place] = total.get(place, 0) + weight * coefficient
        return total

    def __repr__(self) -> str:
        """In the syntax of claim files."""
        operation, operands = self.operation, self.operands
        if operation in ("z", "number"):
            return as_text(operands[0]) if operands else "z"
        if operation == "tuple":
            return f"({', '.join(map(str, operands))}{',' * (len(operands) == 1)})"
        if operation == "sum":
            return " + ".join(map(str, operands)).replace("+ -", "- ")
        inner, detail = operands
        text = f"({inner})" if inner.operation in ("sum", "scaled", "dot") else str(inner)
        if operation == "index":
            return f"{text}[{detail}]"
        if operation == "dot":
            return f"[{', '.join(map(as_text, detail))}] @ {text}"
        return {1: text, -1: f"-{text}"}.get(detail, f"{as_text(detail)}*{text}")


z = Expression("z")


def as_expression(value: Any) -> Expression:
    """An expression from an expression, a number, or a tuple or list of these."""
    if isinstance(value, Expression):
        return value
    if isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0:
        if not len(value):
            raise InputError("an empty tuple has no place in a head or a map")
        return Expression("tuple", tuple(map(as_expression, cells(value))))
    return Expression("number", (_rational(value),))


def scores(weights: Rows, bias: Any = None) -> Expression:
    """weights @ z + bias, on flattened z: one score for each row of the weights."""
    product = z.__rmatmul__(weights)
    return product if bias is None else product + bias


def _rational(value: Number) -> Fraction:
    if isinstance(value, Expression):
        raise InputError("heads and maps are affine in z: multiply and divide it by numbers only")
    number = exact(value)
    if type(number) is not Fraction:
        raise InputError("a parameter may enter the probabilities and the loss, but not a head")
    return number
