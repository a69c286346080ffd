"""Facts whose matrices hold irrational numbers, such as 1/(1 + exp(1)).

A rule keeps to field operations and comparisons, and so serves real numbers as it does rationals,
or else it requires rationals.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from blackwell_exact.kernel.errors import InputError
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import Symbolic
from blackwell_exact.kernel.reading import Json, NumberReader, from_data
from blackwell_exact.kernel.surds import RealNumber, reals
from blackwell_exact.kernel.writing import to_data

# These choose rationals from a grid, or say for themselves what their numbers are.
_WITH_OWN_NUMBERS = {
    "stated-claim", "stated-truth-set", "truth-set", "algebraic-instance", "region-cover",
    "over-reals",
}  # fmt: skip


@dataclass(frozen=True)
class OverReals(Fact[Any]):
    """`fact` is JSON whose numbers are expressions, in the real `parameters` if there are any."""

    kind = "over-reals"
    fact: dict[str, Any]
    parameters: tuple[Fraction, ...] = ()

    @cached_property
    @metered()
    def inner(self) -> Fact[Any]:
        named = {str(each): each for each in self.parameters if isinstance(each, Symbolic)}
        return read_fact(self.fact, lambda text: reals().read(text, named))

    @property
    def asks(self) -> str:  # type: ignore[override]
        return self.inner.asks

    def question(self) -> tuple[Any, ...]:
        return self.inner.question()

    @metered()
    def check(self) -> Any:
        return self.inner.established()

    def statement(self) -> str:
        return self.inner.statement()


def read_fact(data: Json, number: NumberReader) -> Fact[Any]:
    """A fact whose numbers need not be rational."""
    found = _WITH_OWN_NUMBERS.intersection(_kinds_in(data))
    require(not found, "a fact of kind {} has numbers of its own", min(found, default=""))
    return cast(Fact[Any], from_data(Fact, data, number))


def _kinds_in(data: Json) -> Iterator[str]:
    if type(data) is dict:
        yield str(data.get("kind"))
    for each in data.values() if type(data) is dict else data if type(data) is list else ():
        yield from () if type(each) is str else _kinds_in(each)


def writable(fact: Fact[Any]) -> Fact[Any]:
    """The fact itself, unless it holds a real number that plain JSON would not read back."""
    found = list(_symbolic_in(fact)) if RealNumber.__subclasses__() else []
    irrational: list[Any] = [each for each in found if isinstance(each, RealNumber)]
    if not irrational:
        return fact
    if any(each.form.is_bounded for each in irrational):
        raise InputError("a number that is known only by its bounds cannot stand in a matrix here")
    domain = next(filter(None, [each.domain for each in found]), None)
    return OverReals(to_data(fact), tuple(domain.parameters().values()) if domain else ())


def has_parameter(value: Any) -> bool:
    """Does a number in this fact or question depend on a real parameter?"""
    return any(each.domain for each in _symbolic_in(value))


def _symbolic_in(value: Any) -> Iterator[Any]:
    if isinstance(value, Symbolic):
        yield value
    elif isinstance(value, Matrix):
        yield from () if value.is_rational() else _symbolic_in(value.numerators)
    elif isinstance(value, tuple | list):
        for each in value:
            yield from () if type(each) in (int, Fraction) else _symbolic_in(each)
    elif is_dataclass(value):
        yield from _symbolic_in([getattr(value, field.name) for field in fields(value)])
