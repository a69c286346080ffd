"""Compiling loops with numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def jit(**options: Any) -> Callable[[F], F]:
    """`njit`, cached on disk where numba finds a folder that it may write to."""

    def compiled(function: F) -> F:
        try:
            return cast(F, njit(cache=True, **options)(function))
        except RuntimeError:  # as with a read-only install and no home
            return cast(F, njit(**options)(function))

    return compiled
