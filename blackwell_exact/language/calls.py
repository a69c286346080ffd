"""Calling a word or a user's own function, and reading an attribute of what it gave."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from inspect import Parameter, signature
from typing import Any

from blackwell_exact.errors import InputError, InvalidCertificate, suggestion
from blackwell_exact.kernel.arithmetic import Interval, describe
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import spend
from blackwell_exact.language.operators import (
    Traced,
    charge,
    is_algebraic,
    operate,
    trace,
    value_of,
)
from blackwell_exact.language.run import RUN, STEP, attributes_of, note_witness, trust
from blackwell_exact.language.syntax import Misread
from blackwell_exact.model.names import matched, names_in
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.results import Result

CALL_DEPTH = 40
_SHOWN: dict[Any, str] = dict.fromkeys((Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD), "...")


@dataclass(frozen=True, eq=False)
class Function:
    """A lambda. `body` takes a value for each parameter, and sees the names beside the lambda."""

    parameters: tuple[str, ...]
    body: Callable[[dict[str, Any]], Any]


def apply(name: str, function: Any, given: list[Any], named: dict[str, Any]) -> Any:
    if not isinstance(function, Function):
        found = sort_of(function)
        raise InputError(f"{name} is {found}, and not a lambda; a product is written with *")
    values = dict(zip(function.parameters, given)) | named
    if len(given) + len(named) != len(values) or values.keys() != set(function.parameters):
        raise InputError(f"the arguments are {name}({', '.join(function.parameters)})")
    run = RUN.get()
    spend(STEP)
    run.descend(CALL_DEPTH, "functions and definitions inside one another")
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
    except InvalidCertificate:
        raise
    except (TypeError, ValueError, ArithmeticError, LookupError, AttributeError) as error:
        if isinstance(error, InputError) and Function not in map(type, [*given, *named.values()]):
            raise
        raise InputError(_misuse(name, word, given, named)) from error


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


def _misuse(name: str, word: Callable[..., Any], given: list[Any], named: dict[str, Any]) -> str:
    parameters = [x for x in signature(word).parameters.values() if x.name != "names"]
    keys, named = [x.name for x in parameters], {x: y for x, y in named.items() if x != "names"}
    placed = [x.name for x in parameters if x.kind <= x.POSITIONAL_OR_KEYWORD]
    kinds = {x.kind for x in parameters}
    needed = [x.name for x in parameters if x.name in placed and x.default is x.empty]
    shown = [x.name if x.name in needed else _SHOWN.get(x.kind, f"{x.name}=") for x in parameters]
    usage = f"the arguments are {name}({', '.join(shown)})"
    for key in named:
        if key not in keys and Parameter.VAR_KEYWORD not in kinds:
            return f"{name} has no argument {key!r}; {usage}{suggestion(key, keys)}"
        if key in placed[: len(given)]:
            return f"{name} is given {key} twice; {usage}"
    if len(given) > len(placed) and Parameter.VAR_POSITIONAL not in kinds:
        joins = ", and a tuple such as (X, Y) joins variables" * ("given" in keys)
        return f"{name} is given too many arguments; {usage}{joins}"
    if missing := [key for key in needed[len(given) :] if key not in named]:
        return f"{name} is not given {' or '.join(missing)}; {usage}"
    sorts = [sort_of(x) for x in given] + [f"{sort_of(x)} as {key}" for key, x in named.items()]
    return f"{name} cannot take {' and '.join(sorts) or 'nothing'}; see `blackwell words {name}`"


def sort_of(value: Any) -> str:
    """Such as 'a number'. An answer goes by its value."""
    return "a lambda" if type(value) is Function else describe(value_of(value))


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
        what = "this answer" if isinstance(owner, Result) else sort_of(value)
        raise InputError(f"{what} has no attribute {name!r}{hint}")
    found = getattr(owner, name)
    if found is None:
        raise InputError(f"this answer has no {name}")
    if isinstance(owner, Result):
        _note_witness(owner, found)
    return value if type(value) is Traced and found is value.value else accepted(found)


def _note_witness(owner: Result[Any], found: Any) -> None:
    if isinstance(found, Matrix | tuple | DecisionProblem) and owner.fact.asks:
        note_witness()
    if type(found) is tuple:  # it goes by position along the states or the signals
        for names in names_in(getattr(owner, "experiment", getattr(owner, "P", None))):
            matched(names, None)
