"""Finite spaces, which list their members in tiers from the smallest up.

A row's height measures how plain its numbers are. Rows are produced lazily, one height at a time,
because a set may be far too large to list.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, pairwise, product
from math import comb, gcd, isqrt, lcm, prod
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.search import Row, RowSet

Choose = Callable[[int], int]  # n -> a number from 0 to n - 1, where 0 is the plainest choice

_REMEMBERED = 5_000  # a space this small keeps its members, for it may be walked many times

Size = tuple[int, int]  # the number of entries (in a list, the position), then the height
Code = tuple[Row, ...]  # a member, spelt as rows of numbers
Filter = tuple[str, Callable[[Any], object]]  # a description, and what to keep


class Rows(ABC):
    length: int

    @property
    @abstractmethod
    def heights(self) -> Sequence[int]:
        """The heights that occur, in rising order."""

    @property
    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def of_height(self, height: int) -> Iterator[Row]: ...

    @abstractmethod
    def draw(self, choose: Choose) -> tuple[Row, int]:
        """A row and its height."""

    @abstractmethod
    def definition(self) -> RowSet:
        """The same set, for the checker."""


@dataclass(frozen=True)
class Laws(Rows):
    """Probability vectors in multiples of 1/d, for some d. The height is the least such d."""

    length: int
    denominators: tuple[int, ...]

    @cached_property
    def heights(self) -> Sequence[int]:
        if self.length == 1:
            return [1]
        return sorted({factor for d in self.denominators for factor in _divisors(d)})

    @cached_property
    def count(self) -> int:
        in_lowest_terms: dict[int, int] = {}
        for d in self.heights:
            coarser = sum(in_lowest_terms[factor] for factor in _divisors(d) - {d})
            in_lowest_terms[d] = comb(d + self.length - 1, d) - coarser
        return sum(in_lowest_terms.values())

    def of_height(self, height: int) -> Iterator[Row]:
        if height in self.heights:
            for cuts in combinations_with_replacement(range(height + 1), self.length - 1):
                if gcd(height, *cuts) == 1:
                    yield _law(cuts, height)

    def draw(self, choose: Choose) -> tuple[Row, int]:
        law = draw_law(choose, self.length, self.heights[choose(len(self.heights))])
        return law, lcm(*[mass.denominator for mass in law])

    def definition(self) -> RowSet:
        if self.length == 1:
            return RowSet(1, values=(Fraction(1),))
        return RowSet(self.length, denominators=self.denominators)


@dataclass(frozen=True)
class Vectors(Rows):
    """Vectors with entries from `values`. The height is the largest numerator or denominator."""

    length: int
    values: tuple[Fraction, ...]

    @cached_property
    def heights(self) -> Sequence[int]:
        return sorted(set(map(_height, self.values)))

    @property
    def count(self) -> int:
        return int(len(self.values) ** self.length)

    def of_height(self, height: int) -> Iterator[Row]:
        plain = self._plainest_first
        start, stop = (cut(plain, height, key=_height) for cut in (bisect_left, bisect_right))
        lower, equal, both = plain[:start], plain[start:stop], plain[:stop]
        for first in reversed(range(self.length)):  # the first entry of this height
            yield from product(*[lower] * first, equal, *[both] * (self.length - first - 1))

    def draw(self, choose: Choose) -> tuple[Row, int]:
        row = tuple(self._plainest_first[choose(len(self.values))] for _ in range(self.length))
        return row, max(map(_height, row))

    def definition(self) -> RowSet:
        return RowSet(self.length, values=self.values)

    @cached_property
    def _plainest_first(self) -> Row:
        return tuple(sorted(self.values, key=lambda v: (_height(v), abs(v), v < 0)))


def draw_law(choose: Choose, length: int, denominator: int) -> Row:
    return _law(sorted(choose(denominator + 1) for _ in range(length - 1)), denominator)


def _height(value: Fraction) -> int:
    return max(abs(value.numerator), value.denominator)


def _law(cuts: Sequence[int], denominator: int) -> Row:
    """The gaps between rising cuts, last first, so that cuts at 0 put all the mass in front."""
    ends = (denominator, *reversed(cuts), 0)
    return tuple([Fraction(high - low, denominator) for high, low in pairwise(ends)])


def _divisors(number: int) -> set[int]:
    small = [factor for factor in range(1, isqrt(number) + 1) if number % factor == 0]
    return {*small, *(number // factor for factor in small)}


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
    """A finite set to search. Iterating gives its members, smallest first."""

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

    rows: tuple[Rows, ...]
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
        f"this {type(value).__name__} is not a space to search; give a list, a range, or a space "
        "such as experiments(states=2, signals=2, denominator=4)"
    )
