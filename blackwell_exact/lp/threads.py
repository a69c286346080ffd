"""Holding BLAS to one thread, which is quicker on small matrices than waking more."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

# BLAS has one setting for the whole process. So the first holder sets it, and the last restores it.
_lock, _limit, _holders = Lock(), ExitStack(), list[None]()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _lock:
        if not _holders:
            _limit.enter_context(_pools().limit(limits=1, user_api="blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()


@cache
def _pools() -> Any:
    import_module("scipy.linalg")  # its own BLAS must be loaded to be limited
    return ThreadpoolController()
