"""Finite spaces, which list their members in tiers from the smallest up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import describe
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.search import Row, RowSet
from blackwell_exact.search.rows import Choose, RowSource

_REMEMBERED = 5_000  # a space this small keeps its members, for it may be walked many times

Size = tuple[int, int]  # the number of entries (in a list, the position), then the height
Code = tuple[Row, ...]  # a member, spelt as rows of numbers
Filter = tuple[str, Callable[[Any], object]]  # a description, and what to keep


class _Key(tuple[Row, ...]):
    """A code that is hashed only once, since Fractions hash slowly."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


class Member(NamedTuple):
    """`canonical` marks the one member that stands for its reorderings."""

    code: Code
    size: Size
    canonical: bool = True


class Space(ABC):
    """A finite set to search. Iterating gives its members, smallest first.

    Members are ordered by their number of entries, and then by their height: the largest
    denominator, or the largest numerator or denominator of a value. Functions such as
    `experiments` make spaces.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> space = bx.search.experiments(states=2, signals=2, denominator=2)
    >>> sure = space.where(lambda P: P[0, 0] == 1, "is sure of its first signal")
    >>> space.count, len(list(sure))
    (9, 3)
    """

    filters: tuple[Filter, ...] = ()

    @property
    @abstractmethod
    def count(self) -> int:
        """The number of members, before any filter."""

    @abstractmethod
    def tier_size(self, tier: int) -> Size | None:
        """How much larger this tier's members are than the first tier's; None past the last."""

    @abstractmethod
    def members(self, tier: int, canonical_only: bool) -> Iterator[Member | None]:
        """None stands for a step that found no member, so that callers can bound their work."""

    @abstractmethod
    def draw(self, choose: Choose) -> Member: ...

    @abstractmethod
    def value(self, code: Code) -> Any: ...

    @abstractmethod
    def where(self, keep: Callable[[Any], object], description: str) -> "Space":
        """The members that `keep` accepts. A verdict's scope quotes the description."""

    @abstractmethod
    def definition(self) -> tuple[tuple[RowSet, ...], ...]:
        """The set of all codes, for the checker."""

    @abstractmethod
    def describe(self, code: Code) -> str: ...

    def codes(self) -> Iterator[Code]:
        """Every code, as the kernel lists them: in the plainest way, with no use of symmetry."""
        for shape in self.definition():
            yield from product(*[sorted(rows.rows(max(self.count, 10**6))) for rows in shape])

    def has(self, code: Code) -> bool:
        shapes = [shape for shape in self.definition() if len(shape) == len(code)]
        fits = any(all(map(RowSet.__contains__, shape, code)) for shape in shapes)
        return fits and self.admits(self.value(code))

    def admits(self, value: Any) -> bool:
        return all(keep(value) for _, keep in self.filters)

    def each(self) -> Iterator[Member]:
        """Every member, before any filter."""
        tier = 0
        while self.tier_size(tier) is not None:
            yield from filter(None, self.members(tier, canonical_only=False))
            tier += 1

    def __iter__(self) -> Iterator[Any]:
        return filter(self.admits, (self.value(member.code) for member in self.each()))


@dataclass(frozen=True, repr=False, eq=False)
class Listed(Space):
    """A list or a range. A member is coded, and sized, by its position."""

    items: Sequence[Any]
    filters: tuple[Filter, ...] = ()

    @property
    def count(self) -> int:
        items = self.items
        if isinstance(items, range):  # len() refuses a range beyond a machine word
            return max(0, -((items.start - items.stop) // items.step))
        return len(items)

    def tier_size(self, tier: int) -> Size | None:
        return (tier, 0) if tier < self.count else None

    def members(self, tier: int, canonical_only: bool) -> Iterator[Member | None]:
        yield self._member(tier)

    def draw(self, choose: Choose) -> Member:
        return self._member(choose(self.count))

    def value(self, code: Code) -> Any:
        return self.items[int(code[0][0])]

    def definition(self) -> tuple[tuple[RowSet, ...], ...]:
        positions = tuple(map(Fraction, range(self.count)))
        return ((RowSet(1, values=positions),),) if positions else ()

    def where(self, keep: Callable[[Any], object], description: str) -> "Listed":
        return replace(self, filters=(*self.filters, (description, keep)))

    def has(self, code: Code) -> bool:
        is_position = list(map(len, code)) == [1] and code[0][0].denominator == 1
        return is_position and 0 <= code[0][0] < self.count and self.admits(self.value(code))

    def describe(self, code: Code) -> str:
        value = self.value(code)
        return show(value) if isinstance(value, int | Fraction) else f"item {code[0][0] + 1}"

    def __repr__(self) -> str:
        return repr(self.items)

    def _member(self, position: int) -> Member:
        return Member(((Fraction(position),),), (position, 0))


@dataclass(frozen=True)
class Shape:
    """The members that take one row from each set.

    Reordering the columns of the first `interchangeable` rows changes little, as a rule. That only
    sets the order of a search: a claim need not respect the symmetry.
    """

    rows: tuple[RowSource, ...]
    interchangeable: int = 0

    @property
    def entries(self) -> int:
        return sum(rows.length for rows in self.rows)

    def codes(self, height: int, canonical_only: bool) -> Iterator[tuple[Code, bool] | None]:
        """The codes whose highest row has this height, each with whether it is canonical."""
        last_chance = max(i for i, rows in enumerate(self.rows) if height in rows.heights)

        def extend(code: Code, reached: bool, ties: Ties) -> Iterator[tuple[Code, bool] | None]:
            index = len(code)
            if index == len(self.rows):
                yield code, ties is not None
                return
            least = height if index == last_chance and not reached else 0
            for own in [h for h in self.rows[index].heights if least <= h <= height]:
                for row in self.rows[index].of_height(own):
                    left = _ties_after(ties, row) if index < self.interchangeable else ties
                    if left is None and canonical_only:
                        yield None
                    else:
                        yield from extend((*code, row), reached or own == height, left)

        return extend((), False, range(self.rows[0].length - 1))


Ties = Sequence[int] | None  # the columns that so far equal the next; None once out of order


def _ties_after(ties: Ties, row: Row) -> Ties:
    if ties is None or any(row[column] < row[column + 1] for column in ties):
        return None
    return [column for column in ties if row[column] == row[column + 1]]


@dataclass(frozen=True, repr=False)
class Grid(Space):
    """Objects built from rows of exact numbers, in one or more shapes.

    The noun and the shapes determine how members are built.
    """

    noun: str
    shapes: tuple[Shape, ...]
    build: Callable[[Code], Any] = field(compare=False)
    spell: Callable[[Code], str] = field(compare=False)  # in the claim language
    nondegenerate: Filter = field(compare=False)
    filters: tuple[Filter, ...] = ()
    _members: dict[int, list[Member]] = field(default_factory=dict, compare=False)
    _values: dict[Code, Any] = field(default_factory=dict, compare=False)

    @cached_property
    def count(self) -> int:
        return sum(prod(rows.count for rows in shape.rows) for shape in self.shapes)

    def tier_size(self, tier: int) -> Size | None:
        return self._size(*self._tiers[tier]) if tier < len(self._tiers) else None

    def members(self, tier: int, canonical_only: bool) -> Iterator[Member | None]:
        if self.count > _REMEMBERED:
            return self._walk(tier, canonical_only)
        if tier not in self._members:
            self._members[tier] = list(filter(None, self._walk(tier, canonical_only=False)))
        return (each for each in self._members[tier] if each.canonical or not canonical_only)

    def draw(self, choose: Choose) -> Member:
        shape = self._smallest_first[choose(len(self.shapes))]
        code, heights = zip(*(rows.draw(choose) for rows in shape.rows))
        return Member(code, self._size(shape, max(heights)))

    def value(self, code: Code) -> Any:
        if self.count > _REMEMBERED:
            return self.build(code)
        if code not in self._values:
            self._values[code] = self.build(code)
        return self._values[code]

    def where(self, keep: Callable[[Any], object], description: str) -> "Grid":
        return replace(self, filters=(*self.filters, (description, keep)))

    def definition(self) -> tuple[tuple[RowSet, ...], ...]:
        return tuple(tuple(rows.definition() for rows in shape.rows) for shape in self.shapes)

    def describe(self, code: Code) -> str:
        return self.spell(code)

    def fineness(self) -> str:
        """Such as 'denominator 4'."""
        sets = [rows for shape in self.definition() for rows in shape]
        denominators = sorted({d for rows in sets for d in rows.denominators})
        values = sorted({value for rows in sets for value in rows.values})
        if denominators:
            return f"denominator{'s' * (len(denominators) > 1)} {', '.join(map(str, denominators))}"
        return f"{len(values)} values from {show(values[0])} to {show(values[-1])}"

    def __repr__(self) -> str:
        return f"<space of {show(self.count)} {self.noun}{', before filters' * bool(self.filters)}>"

    @cached_property
    def _smallest_first(self) -> list[Shape]:
        return sorted(self.shapes, key=lambda shape: shape.entries)

    @cached_property
    def _tiers(self) -> list[tuple[Shape, int]]:
        tiers = [
            (shape, height)
            for shape in self.shapes
            for height in {height for rows in shape.rows for height in rows.heights}
            if height >= max(rows.heights[0] for rows in shape.rows)
        ]
        return sorted(tiers, key=lambda tier: (tier[0].entries, tier[1]))

    def _walk(self, tier: int, canonical_only: bool) -> Iterator[Member | None]:
        shape, height = self._tiers[tier]
        size = self._size(shape, height)
        for found in shape.codes(height, canonical_only):
            yield found and Member(_Key(found[0]), size, found[1])

    def _size(self, shape: Shape, height: int) -> Size:
        first_shape, first_height = self._tiers[0]
        return shape.entries - first_shape.entries, height - first_height


def as_space(value: Any) -> Space:
    if isinstance(value, Space):
        return value
    if isinstance(value, range):
        return Listed(value if value.step > 0 else value[::-1])
    if isinstance(value, list | tuple):
        return Listed(value)
    raise InputError(
        f"{describe(value)} is not a space to search; give a list, a range, or a space "
        "such as experiments(states=2, signals=2, denominator=4)"
    )
