"""Results that are numbers, or proved bounds on one."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

from blackwell_exact.certificates.checker import Interval
from blackwell_exact.certificates.result import Result
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.model.numbers import exact

Amount = Fraction | Interval
A = TypeVar("A", bound=Amount, covariant=True)


def _comparison(holds: Callable[[Any, Any], bool]) -> Callable[["Quantity[Any]", Any], bool]:
    def compare(left: "Quantity[Any]", right: Any) -> bool:
        if isinstance(right, Quantity):
            low, high = right.lower, right.upper
        else:
            try:
                low = high = exact(right)
            except InputError:
                return NotImplemented  # type: ignore[no-any-return]
        least, most = left.lower - high, left.upper - low
        answers = {holds(least, 0), holds(most, 0), holds(min(max(least, 0), most), 0)}
        if len(answers) > 1:
            raise Undecided("the proved bounds do not settle this comparison")
        return answers.pop()

    return compare


class Quantity(Result[A]):
    """It compares with numbers. Where `.value` is an Interval, that may raise Undecided."""

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    @property
    def exact(self) -> bool:
        return not isinstance(self.value, Interval)

    @property
    def lower(self) -> Fraction:
        value: Amount = self.value
        return value.lower if isinstance(value, Interval) else value

    @property
    def upper(self) -> Fraction:
        value: Amount = self.value
        return value.upper if isinstance(value, Interval) else value
