"""Calling a word, and reading an attribute or an item of what it returned."""

import inspect
from collections.abc import Callable
from typing import Any

from blackwell_exact.certificates.checker import Interval
from blackwell_exact.certificates.facts.formula import describe
from blackwell_exact.certificates.result import Result
from blackwell_exact.claims.language.operators import charge, is_algebraic, plain, whole_if_so
from blackwell_exact.claims.language.traced import Traced, operate, trace, value_of
from blackwell_exact.claims.language.words import STEP, spend, trust
from blackwell_exact.claims.vocabulary import attributes_of
from blackwell_exact.errors import InputError, InvalidCertificate, suggestion


def call(name: str, word: Callable[..., Any], given: list[Any], named: dict[str, Any]) -> Any:
    spend(STEP)
    try:
        return accepted(word(*given, **named))
    except (InputError, InvalidCertificate):
        raise
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError) as error:
        raise InputError(_misuse(name, word, given, named, error)) from error


def accepted(value: Any) -> Any:
    """What a word or an attribute gave, as a value of the language."""
    if isinstance(value, Result):
        return trace(value)
    if isinstance(value, float):
        raise InputError(f"{value} is a float, and a claim needs exact numbers")
    if is_algebraic(value):
        from blackwell_exact.claims.language.algebraic import settled

        trust("FLINT")
        return settled(value)
    return charge(value)


def _misuse(
    name: str, word: Callable[..., Any], given: list[Any], named: dict[str, Any], error: Exception
) -> str:
    signature = inspect.signature(word)
    shown = [key for key in signature.parameters if key != "names"]
    usage = f"{name}({', '.join(shown)})"
    try:
        signature.bind(*given, **named)
    except TypeError as mismatch:
        hints = [suggestion(key, shown) for key in named if key not in signature.parameters]
        return f"{mismatch}; the arguments are {usage}{''.join(hints)}"
    return f"the arguments do not suit {usage} ({error})"


def attribute(value: Any, name: str) -> Any:
    owner = value
    readable = []
    if type(value) is Traced:
        if name == "value" or value.value is None:
            return value
        if name in ("lower", "upper"):
            return operate(name, value)
        readable = ["value", *["lower", "upper"] * isinstance(value.value, Interval)]
        owner = value.result if isinstance(value.result, Result) else value.value
    readable += attributes_of(owner)
    if name not in readable:
        hint = suggestion(name, readable) or f"; it has {', '.join(readable) or 'none'}"
        raise InputError(f"{describe(owner)} has no attribute {name!r}{hint}")
    found = getattr(owner, name)
    if found is None:
        raise InputError(f"this {type(owner).__name__} has no {name}")
    return value if type(value) is Traced and found is value.value else accepted(found)


def item(container: Any, index: Any) -> Any:
    found, key = value_of(container), whole_if_so(plain(index))
    if isinstance(found, str) or not hasattr(found, "__getitem__"):
        raise InputError(f"{describe(found)} has no items")
    if isinstance(key, tuple) and key:
        for part in key:
            found = item(found, part)
        return found
    if type(key) is not int and not (type(key) is str and isinstance(found, dict)):
        raise InputError(f"an index must be a whole number, not {describe(key)}")
    try:
        return accepted(found[key])
    except LookupError:
        raise InputError(f"there is no item {key!r}; positions count from 0") from None
