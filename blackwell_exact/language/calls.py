"""Calling a word or a user's own function, and reading an attribute of what it gave."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import Interval, describe
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import spend
from blackwell_exact.language.operators import Traced, charge, is_algebraic, operate, trace
from blackwell_exact.language.run import RUN, STEP, attributes_of, trust
from blackwell_exact.language.syntax import Misread
from blackwell_exact.model.names import matched, names_in
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.results import Result

CALL_DEPTH = 40


@dataclass(frozen=True, eq=False)
class Function:
    """A lambda. `body` takes a value for each parameter, and sees the names beside the lambda."""

    parameters: tuple[str, ...]
    body: Callable[[dict[str, Any]], Any]


def apply(name: str, function: Any, given: list[Any], named: dict[str, Any]) -> Any:
    if not isinstance(function, Function):
        found = describe(getattr(function, "value", function))
        raise InputError(f"{name} is {found}, and not a lambda; a product is written with *")
    values = dict(zip(function.parameters, given)) | named
    if len(given) + len(named) != len(values) or values.keys() != set(function.parameters):
        raise InputError(f"the arguments are {name}({', '.join(function.parameters)})")
    run = RUN.get()
    limits.at_most(CALL_DEPTH, run.depth + 1, "functions and definitions inside one another")
    spend(STEP)
    run.depth += 1
    try:
        return function.body(values)
    except Misread as error:  # its offset is into the lambda's text, and not the caller's
        text = str(error)
        raise InputError(text if len(text) <= 400 else f"... {text[-400:]}") from None
    finally:
        run.depth -= 1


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
        trust("FLINT")
        return import_module("blackwell_exact.decoding.expressions").settled(value)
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
            if isinstance(value.value, Interval):
                RUN.get().notes["the bounds that were found, among others that are true"] = (
                    "witness"
                )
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
    if isinstance(owner, Result):
        _note_witness(owner, found)
    return value if type(value) is Traced and found is value.value else accepted(found)


def _note_witness(owner: Result[Any], found: Any) -> None:
    if isinstance(found, Matrix | tuple | DecisionProblem) and owner.fact.asks:
        RUN.get().notes["the witness that was found, where others may exist"] = "witness"
    if type(found) is tuple:  # it goes by position along the states or the signals
        for names in names_in(getattr(owner, "experiment", getattr(owner, "P", None))):
            matched(names, None)
