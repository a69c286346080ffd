"""Every kind of fact that a certificate may hold."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from blackwell_exact.certificates import facts
from blackwell_exact.certificates.checker import Fact, require


@cache
def kinds() -> dict[str, type[Fact[Any]]]:
    names = [f"{facts.__name__}.{module.name}" for module in iter_modules(facts.__path__)]
    members = [member for name in names for member in vars(import_module(name)).values()]
    return {
        member.kind: member
        for member in members
        if isinstance(member, type) and issubclass(member, Fact) and hasattr(member, "kind")
    }


def fact_type(kind: Any) -> type[Fact[Any]]:
    require(isinstance(kind, str) and kind in kinds(), "unknown kind {}", repr(kind)[:40])
    return kinds()[kind]
