"""Reading the sizes and the values that describe a space."""

from fractions import Fraction
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import as_experiment
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import exact, whole

CHOICES = 1_000  # in one range or list of sizes or values
LARGEST_SIZE = 1_000_000

Sizes = Any  # a whole number, or a range or list of them


def read_sizes(sizes: Sizes, what: str, least: int = 1) -> tuple[int, ...]:
    found = sorted({whole(size, what, least) for size in _choices(sizes, what)})
    if found[-1] > LARGEST_SIZE:
        raise InputError(f"{what} can be at most {LARGEST_SIZE:,}")
    return tuple(found)


def read_values(values: Any, what: str) -> tuple[Fraction, ...]:
    found = [exact(value) for value in _choices(values, what)]
    if any(type(value) is not Fraction for value in found):
        raise InputError(f"{what} must be fixed numbers, with no real parameter in them")
    return tuple(sorted(set(found)))


def signal_counts(source: Any) -> Sizes:
    """The signals of an experiment, or sizes as they are."""
    is_rows = isinstance(source, list | tuple) and any(isinstance(r, list | tuple) for r in source)
    if is_rows or isinstance(source, Matrix) or getattr(source, "ndim", 0) == 2:
        return as_experiment(source).shape[1]
    return source


def _choices(given: Any, what: str) -> Any:
    choices = given if isinstance(given, range | list | tuple) else [given]
    if choices[CHOICES:]:
        raise InputError(f"too many choices of {what}: the limit is {CHOICES:,}")
    if not choices:
        raise InputError(f"there is no choice of {what}; note that range(a, b) stops before b")
    return choices
