"""The lines in which planes through the origin meet. A plane is given by its normal."""

from collections.abc import Iterator, Sequence
from operator import mul

from blackwell_exact.kernel.numbers import without_common_factor

Vector = tuple[int, ...]


def unit(axis: int, size: int) -> Vector:
    return (0,) * axis + (1,) + (0,) * (size - axis - 1)


def within(space: list[Vector], plane: Vector) -> list[Vector]:
    """A basis of the part of a space that lies in the plane."""
    values = [sum(map(mul, plane, vector)) for vector in space]
    for pivot, (scale, leaving) in enumerate(zip(values, space)):
        if scale:
            return space[:pivot] + [
                tuple(without_common_factor([a * scale - b * value for a, b in zip(kept, leaving)]))
                for kept, value in zip(space[pivot + 1 :], values[pivot + 1 :])
            ]
    return space


def lines(planes: Sequence[Vector], space: list[Vector]) -> Iterator[Vector]:
    """A direction of each line of the space in which some of the planes meet."""
    if len(space) == 1:
        yield space[0]
        return
    for index in range(len(planes) - len(space) + 2):
        if len(smaller := within(space, planes[index])) < len(space):
            yield from lines(planes[index + 1 :], smaller)
