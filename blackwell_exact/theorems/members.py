"""The sizes at which a sentence can be tried, and the members of its spaces there."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import factorial, inf, prod
from random import Random
from types import SimpleNamespace
from typing import Any, NamedTuple

from blackwell_exact.kernel.rules.terms import Term, subterms
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Written
from blackwell_exact.language.theorems import Goal
from blackwell_exact.language.translation import Translator, compute
from blackwell_exact.model import operations
from blackwell_exact.search import catalogue
from blackwell_exact.search.space import Code, Grid

LISTED = 4_000  # the most members of one variable at a level that is exhausted
_MOST = {"points": 16, "positions": 2, "height": 12}  # and 6 states, signals or actions

Level = tuple[int, ...]


class Member:
    """Built only if a search reaches it. A search knows it by its identity."""

    def __init__(self, grid: Any, code: Code) -> None:
        self.grid, self.code = grid, code

    @cached_property
    def value(self) -> Any:
        return self.grid.build(self.code) if self.grid else self.code[0][0]

    def spelt(self) -> str:
        return str(self.grid.spell(self.code) if self.grid else self.value)


class Kind(NamedTuple):
    """`height` is the largest denominator or value. A variable's `rows` are its points.

    With `sorted`, one member stands for all orders of its signals, actions or points.
    """

    noun: str
    rows: int
    columns: int
    height: int
    sorted: bool

    def how_many(self) -> float:
        """Roughly."""
        if self.noun == "number":
            return len(_numbers(self.height))
        total = _BELL[min(self.rows, 10)] if self.noun == "partition" else _grid(self).count
        orders = factorial(min(self.rows if self.noun in _ON_POINTS else self.columns, 20))
        return float(max(min(total, 10**100) / (orders**0.8 if self.sorted else 1), 1))

    def drawn(self, random: Random, earlier: Sequence[Member]) -> Member:
        if self.noun == "number":
            return random.choice(_numbers(self.height))
        grid = _grid(self)
        if self.noun == "partition":
            sources = [x.code[0] for x in earlier if x.grid is grid]
            return Member(grid, (_drawn_variable(self.rows, random, sources),))
        if (alike := [x for x in earlier if x.grid is grid]) and random.random() < 0.3:
            return random.choice([alike[-1], *alike])
        if self.noun == "network" and random.random() < 0.5:
            return self._drawn_network(random)
        if self.noun == "experiment" and random.random() < 0.25:
            chance = Fraction(random.randint(0, self.height), self.height)
            if families := _named(self.rows, self.columns, chance):
                return Member(grid, tuple(random.choice(families)))
        return Member(grid, grid.draw(random.randrange).code)

    def _drawn_network(self, random: Random) -> Member:
        """With three labels and any losses, and an action that the head never takes."""
        _, *rest = _grid(self).draw(random.randrange).code
        label, *loss = ([random.randrange(3) for _ in range(n)] for n in (self.rows, 3, 3, 3))
        spelt = f"{_grid(self).spell((label, *rest))[:-1]}, loss={loss})"
        built = SimpleNamespace(
            spell=lambda _: spelt, build=lambda _: evaluate(Written(spelt), Scope(None, {}))
        )
        return Member(built, (tuple(map(Fraction, label)), *rest))


_ON_POINTS = ("partition", "layer", "network")
_BELL = (1, 1, 2, 5, 15, 52, 203, 877, 4140, 21147, 10**6)


@lru_cache(maxsize=256)
def _grid(kind: Kind) -> Any:
    noun, rows, columns, height, _ = kind
    denominators = range(1, height + 1)
    values = range(-(height // 2), (height + 1) // 2 + 1)
    if noun == "experiment":
        return catalogue.experiments(rows, columns, denominators)
    if noun == "prior":
        return catalogue.priors(rows, denominators)
    if noun == "problem":
        return catalogue.decision_problems(rows, columns, values, range(1, height + 2))
    if noun == "unit problem":
        losses = [Fraction(top, height) for top in range(height + 1)]
        return catalogue.decision_problems(rows, columns, losses, range(1, height + 2))
    if noun == "network":
        return catalogue.networks(rows, values, columns)
    if kind.sorted or (noun == "partition" and height > 1):  # so that they share one grid
        return _grid(kind._replace(sorted=False, height=1 if noun == "partition" else height))
    return catalogue.representations(rows, range(rows) if noun == "partition" else values, columns)


@lru_cache(maxsize=256)
def listed(kind: Kind) -> Sequence[Member]:
    if kind.noun == "number":
        return _numbers(kind.height)
    grid: Grid = _grid(kind)
    if kind.noun == "partition":
        rows = (x for x in _partitions(kind.rows) if not kind.sorted or x == tuple(sorted(x)))
        return [Member(grid, (row,)) for row in rows]
    codes = (each.code for each in grid.each() if each.canonical or not kind.sorted)
    plainer = listed(kind._replace(height=kind.height - 1)) if kind.height > 1 else ()
    lower = {each.code: each for each in plainer}
    return [lower.get(code) or Member(grid, code) for code in codes]


@lru_cache(maxsize=32)
def _numbers(height: int) -> Sequence[Member]:
    pairs = [(top, bottom) for bottom in range(1, height + 1) for top in range(height + 1)]
    numbers = dict.fromkeys(
        Fraction(sign * top, bottom) for top, bottom in pairs for sign in (1, -1)
    )
    return [Member(None, ((number,),)) for number in numbers]


def _partitions(points: int) -> Iterator[tuple[Any, ...]]:
    """Each variable, up to the names of its values."""
    if points == 1:
        yield (0,)
        return
    for first in _partitions(points - 1):
        yield from ((*first, value) for value in range(max(first) + 2))


def _drawn_variable(
    points: int, random: Random, earlier: Sequence[Sequence[Any]]
) -> tuple[Any, ...]:
    """A function of earlier variables and of bits of the point, as assumptions often ask."""
    keys: list[Any] = list(range(points))
    if random.random() < 0.8:
        masks = [random.randrange(points) for _ in range(random.randrange(3))]
        inputs = random.sample(earlier, min(len(earlier), random.randrange(3)))
        keys = [(*[(x & m).bit_count() % 2 for m in masks], *[v[x] for v in inputs]) for x in keys]
    if type(keys[0]) is int or random.random() < 0.5:
        values = random.choice((2, 2, 3, 4))
        images = {key: random.randrange(values) for key in keys}
        keys = [images[key] for key in keys]
    names = {key: name for name, key in enumerate(dict.fromkeys(keys))}
    return tuple([names[key] for key in keys])


def _named(states: int, signals: int, chance: Fraction) -> list[Any]:
    if signals == states + 1:
        return [operations.erasure(states, chance)]
    if signals == states > 1:
        found = [operations.randomised_response(states, chance)]
        return [*found, operations.z_channel(chance)] if states == 2 else found
    return []


class Levels:
    """A level has a number for each of the `axes`: the sizes that are free, and last the height."""

    def __init__(self, reader: Translator, goals: Sequence[Goal]) -> None:
        self._reader, self._is_read = reader, bool(goals)
        variables = list(reader.variables.values())
        self._on_points = [x for x in variables if x.sort in ("variable", "network")]
        words = {x.word for goal in goals for x in subterms(goal.denial())}
        words |= {x.sort for x in variables}
        self._values_matter = not words.isdisjoint(("network", "reproduces", "mismatch"))
        # A sentence that the laws cannot read may do arithmetic on values that we never vary.
        self.lists_all = self._is_read or self._values_matter or not self._on_points
        self._has_height = self._values_matter or len(self._on_points) < len(variables)
        sizes = [size for x in variables for size in (x.states, x.signals) if size]
        self.axes: list[Any] = list(dict.fromkeys(x for x in sizes if x.word == "size"))
        self.axes += ["points"] * bool(self._on_points) + ["positions"] * self._values_matter
        self.axes.append("height")

    def next_to(self, level: Level, step: int) -> Iterator[Level]:
        for place, axis in enumerate(self.axes[: len(level) - (not self._has_height)]):
            if 1 <= level[place] + step <= _MOST.get(axis, 6):
                yield (*level[:place], level[place] + step, *level[place + 1 :])

    def rank(self, level: Level) -> float:
        """More states or points promise more than longer numbers do, and one promises little."""
        sizes = dict(zip(self.axes, level))
        is_trivial = 1 in (sizes.get(self._reader.states), sizes.get("points")) and max(level) > 2
        bases: dict[Any, int] = {self._reader.states: 2, "points": 2, "height": 4, "positions": 12}
        bases |= {axis: 6 for axis, size in sizes.items() if size > 2 and axis not in bases}
        weights = [(bases.get(axis, 3) * (1 + is_trivial)) ** size for axis, size in sizes.items()]
        return float(self.instances(level) * prod(weights))

    def drawn(self, random: Random, progress: float) -> Level:
        bold = 1 + int(3 * progress)
        options: dict[Any, Sequence[int]] = {
            "points": (3, 4, 5, 6)
            if self._values_matter
            else (4, 5, 6, 8, 8, 12, 16)[: 3 + 2 * bold],
            "positions": (1, 1, 2),
            "height": (1, 2, 3, 4, 6, 10, 12)[: 4 + bold] if self._has_height else (1,),
        }
        sizes = (2, 3, 3, 4, 5)[: 2 + bold]
        widths = random.choice([sizes, [random.choice(sizes)]])  # often all alike
        options[self._reader.states] = sizes
        return tuple([random.choice(options.get(axis, widths)) for axis in self.axes])

    def instances(self, level: Level) -> float:
        counts = [self.kind(x, level, None).how_many() for x in self._reader.variables.values()]
        return prod(counts) if max(counts) <= LISTED else inf

    def kind(self, variable: Term, level: Level, chosen: Mapping[Term, Member] | None) -> Kind:
        sizes = dict(zip(self.axes, level))
        if variable in self._on_points:
            noun = "layer" if self._values_matter else "partition"
            noun = "network" if variable.sort == "network" else noun
            any_order = self._is_read and variable == self._on_points[0]
            return Kind(noun, sizes["points"], sizes.get("positions", 1), level[-1], any_order)

        def size(term: Term | None) -> int:
            if term is None or not term.parts:
                return 1 if term is None else sizes.get(term, term.label)
            values = {x: member.value for x, member in (chosen or {}).items()}
            return 2 if chosen is None else int(compute(term, self._reader.values | values))

        noun, any_order = "unit " * variable.unit + variable.sort, variable.signals in sizes
        shape = size(variable.states), size(variable.signals)
        return Kind(noun, *shape, level[-1], any_order and self._is_read)

    def described(self, level: Level) -> str:
        """Such as '3 states, 2 signals, height 4'."""
        most: dict[str, int] = {}
        for axis, size in zip(self.axes[:-1], level):
            if isinstance(axis, Term):
                owner = next(
                    (x for x in self._reader.variables.values() if x.signals == axis), axis
                )
                width = "actions" if owner.sort == "problem" else "signals"
                axis = "states" if axis == self._reader.states else width
            most[axis] = max(most.get(axis, 0), size)
        parts = [f"{size} {noun[: -1 if size == 1 else None]}" for noun, size in most.items()]
        return ", ".join([*parts, *[f"height {level[-1]}"] * self._has_height])
