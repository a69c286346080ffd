"""Logic, arithmetic and ranges. These words see traced values, and keep the trace."""

from collections.abc import Callable, Iterator
from typing import Any

from blackwell_exact.certificates.facts.formula import describe
from blackwell_exact.claims.language.operators import calculate, connect, plain, truth_of
from blackwell_exact.claims.language.traced import Traced, operate, value_of
from blackwell_exact.claims.language.words import STEP, Deferred, spend, word
from blackwell_exact.errors import InputError
from blackwell_exact.model.numbers import whole


def items_of(value: Any) -> Iterator[Any]:
    """The items of a list, a range, a matrix or a comprehension, each paid for."""
    found = value_of(value)
    sized = hasattr(found, "__len__") and hasattr(found, "__getitem__")
    if isinstance(found, str | dict) or not (sized or isinstance(found, Iterator)):
        raise InputError(f"expected a list or a range, not {describe(found)}")
    in_order = isinstance(found, Iterator | range | list | tuple)
    for item in found if in_order else map(found.__getitem__, range(len(found))):
        spend(STEP)
        yield item


def _operands(given: tuple[Any, ...]) -> Iterator[Any]:
    return items_of(given[0] if len(given) == 1 else given)


def _connective(name: str) -> Callable[..., Traced]:
    return lambda first, *others: connect(name, _operands((first, *others)))


def _extreme(name: str) -> Callable[..., Any]:
    def extreme(*numbers: Any) -> Any:
        operands = list(_operands(numbers))
        if not operands:
            raise InputError(f"an empty list has no {name}")
        return calculate(name, *operands)

    return extreme


def _sum(numbers: Any) -> Any:
    return calculate("+", *(list(items_of(numbers)) or [0]))


@word(lazy={"conclusion": ()})
def _implies(premise: Any, conclusion: Deferred) -> Traced:
    if truth_of(premise) is False:
        return operate("implies", premise)
    truth_of(consequence := conclusion.evaluate())
    return operate("implies", premise, consequence)


def _range(*ends: Any) -> range:
    if not 1 <= len(ends) <= 3:
        raise InputError("write range(stop), range(start, stop) or range(start, stop, step)")
    return range(*[whole(plain(end), "each end of a range", least=-(10**18)) for end in ends])


def _length(items: Any) -> int:
    found = value_of(items)
    return sum(1 for _ in items_of(found)) if isinstance(found, Iterator) else len(found)


WORDS: dict[str, Any] = {
    "all": _connective("and"),
    "any": _connective("or"),
    "min": _extreme("min"),
    "max": _extreme("max"),
    "sum": _sum,
    "abs": lambda number: calculate("abs", number),
    "sqrt": lambda number: calculate("sqrt", number),
    "implies": _implies,
    "iff": lambda first, second: operate("iff", first, second),
    "range": _range,
    "len": _length,
}
