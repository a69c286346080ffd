"""The words of the claim language. Each module here lists its own in `WORDS`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

_COMMON = ("core", "logic")  # most claims need no other, and so import no other


@cache
def _modules(everything: bool) -> list[Any]:
    names = [module.name for module in iter_modules(__path__)] if everything else _COMMON
    return [import_module(f"{__name__}.{name}") for name in names]


@cache
def words(everything: bool = True) -> dict[str, Any]:
    listed = [getattr(module, "WORDS", {}) for module in _modules(everything)]
    return {name: meaning for each in listed for name, meaning in each.items()}


def meaning_of(name: str) -> Any:
    """The function or constant of that name, or None."""
    common = words(False)
    return common[name] if name in common else words().get(name)


def attributes_of(value: Any) -> list[str]:
    """What a claim may read from the value, by the `ATTRIBUTES` of its class and base classes."""
    classes = [sort.__name__ for sort in type(value).__mro__]
    listed = [getattr(module, "ATTRIBUTES", {}) for module in _modules(True)]
    return [name for each in listed for sort in classes for name in each.get(sort, "").split()]
