"""The spaces that may follow `in` under `for_all` and `exists`."""

from typing import Any

from blackwell_exact.search import catalogue

_NAMES = (
    "experiments garblings priors decision_problems matrices networks representations nondegenerate"
)
WORDS: dict[str, Any] = {name: getattr(catalogue, name) for name in _NAMES.split()}
