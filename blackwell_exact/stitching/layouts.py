"""How the values of a representation divide into positions and channels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import common_denominator
from blackwell_exact.model.variables import RandomVariable, Value, show_value

Shape = Any  # None for one number, else a tuple of shapes


def leaves(value: Any) -> list[Any]:
    """What nested tuples hold, in order."""
    if not isinstance(value, tuple):
        return [value]
    return [leaf for part in value for leaf in leaves(part)]


def flattened(values: Iterable[Value]) -> Matrix:
    """One row for each value."""
    return Matrix.from_integers(*zip(*[common_denominator(leaves(value)) for value in values]))


@dataclass(frozen=True)
class Layout:
    """A tuple lists positions; a tuple inside it, that position's channels."""

    shape: Shape
    name: str

    @classmethod
    def of(cls, variable: RandomVariable, name: str) -> "Layout":
        first, *others = [_shape(value, name) for value in variable.values]
        for shape, value in zip(others, variable.values[1:]):
            if shape != first:
                raise InputError(
                    f"the values of {name} differ in shape: {show_value(variable.values[0])} and "
                    f"{show_value(value)}; give each the same positions and channels"
                )
        return cls(first, name)

    @cached_property
    def size(self) -> int:
        return len(leaves(self.shape))

    @property
    def positions(self) -> int:
        return 1 if self.shape is None else len(self.shape)

    @property
    def channels(self) -> int:
        if self.shape is not None and len({len(leaves(part)) for part in self.shape}) > 1:
            raise InputError(
                f"the positions of {self.name} differ in their number of channels, so no map can "
                "be shared between them"
            )
        return self.size // self.positions

    def nested(self, entries: Sequence[Any]) -> Any:
        """The entries, arranged as one value."""
        places = count()

        def fill(shape: Shape) -> Any:
            return entries[next(places)] if shape is None else tuple(map(fill, shape))

        return fill(self.shape)

    def entry_names(self) -> list[str]:
        """z, or z[0], z[1], ..., as a head would write them."""

        def names(shape: Shape, prefix: str) -> list[str]:
            if shape is None:
                return [prefix]
            return [name for i, part in enumerate(shape) for name in names(part, f"{prefix}[{i}]")]

        return names(self.shape, "z")


def _shape(value: Value, name: str) -> Shape:
    if type(value) is Fraction:
        return None
    if isinstance(value, tuple) and value:
        return tuple([_shape(part, name) for part in value])
    raise InputError(
        f"{name} takes the value {show_value(value)}, but stitching needs rational numbers or "
        "tuples of them; a parameter may enter the probabilities and the loss only"
    )
