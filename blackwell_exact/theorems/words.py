"""The spaces of every finite size. language/theorems.py reads them, and nothing can list them."""

from collections.abc import Callable
from typing import Any, NoReturn

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.statements import SPACES


def _endless(name: str) -> Callable[..., NoReturn]:
    def space(*given: Any, **named: Any) -> NoReturn:
        raise Undecided(f"{name}() cannot be listed; name its member under for_all or exists")

    return space


WORDS: dict[str, Any] = {name: _endless(name) for name in SPACES}
