"""Look for an instance that settles a quantified sentence, or visit them all.

Canonical members go first, since a find is usually among them. But a sentence need not respect
the symmetry, so "exhausted" and "smallest" are only said once the other members have been visited.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.rules.search import Quantifier
from blackwell_exact.model.numbers import whole
from blackwell_exact.search.rows import Choose
from blackwell_exact.search.space import Code, Member, Size, Space

LIMIT = 50_000
SAMPLES = 500
MOST_INSTANCES = 5_000_000
MOST_VARIABLES = 20
_STEPS_PER_INSTANCE = 20  # steps that judge nothing are cheap, but must be bounded too

Values = dict[str, Any]


class Trial(NamedTuple):
    """The sentence at one instance: "assume implies check", or under exists "assume and check"."""

    truth: bool | None
    met: bool = True  # whether the assumption holds
    found: Any = None  # what the caller needs for its certificate
    error: str = ""  # why the sentence means nothing here
    reason: str = "it is undecided there"  # why the truth is None, if not for an error


@dataclass(frozen=True)
class Effort:
    """Spaces of up to `limit` instances are exhausted. Larger ones get `samples` random draws."""

    limit: int = LIMIT
    samples: int = SAMPLES
    seed: int = 0

    @classmethod
    def read(cls, limit: Any = LIMIT, samples: Any = SAMPLES, seed: Any = 0) -> "Effort":
        effort = cls(whole(limit, "limit"), whole(samples, "samples"), whole(seed, "seed"))
        limits.at_most(MOST_INSTANCES, max(effort.limit, effort.samples), "instances to search")
        return effort


class Branch:
    """Values for the first few variables, with the next one's space; or a whole instance."""

    __slots__ = ("children", "code", "parent", "size", "space", "trial", "values")

    def __init__(
        self, parent: "Branch | None", code: Code, values: Values, size: Size, space: Space | None
    ) -> None:
        self.parent, self.code, self.values, self.size = parent, code, values, size
        self.space = space
        self.children: dict[Code, Branch | None] = {}  # None where a filter left the member out
        self.trial: Trial | None = None


class _OutOfTime(BaseException):
    """Hypothesis would take an ordinary exception for a failure, and shrink it."""


class Search:
    """`run` sets `find`, `smallest` and `complete`, and `instances` lists what it judged."""

    def __init__(
        self,
        quantifier: Quantifier,
        spaces: Mapping[str, Callable[[Values], Space]],
        judge: Callable[[Values], Trial],
        effort: Effort,
    ) -> None:
        limits.at_most(MOST_VARIABLES, len(spaces), "variables in a search")
        self.quantifier, self.effort, self.names = quantifier, effort, list(spaces)
        self._spaces, self._judge, self._has_time = spaces, judge, Budget().left
        self.filters: dict[str, None] = {}  # an ordered set
        self._known: dict[Space, Space] = {}
        self.instances: list[Branch] = []
        self.unsettled: list[Branch] = []
        self.find: Branch | None = None
        self.smallest = self.complete = False
        self.root = self._branch(None, (), {}, (0, 0))

    def run(self) -> None:
        glance = self.effort.limit // 10
        self._visit(canonical_only=True, most=glance)
        if self.find is None and self._room_after(self.root, self.effort.limit) >= 0:
            self._visit(canonical_only=True)
            self.complete = self.find is None and self._visit() and self.find is None
            self._look_for_smaller(most=None)
            return
        if self.find is None and self.effort.samples and self._has_time():
            from blackwell_exact.search.sampling import sample_and_shrink

            with suppress(_OutOfTime):
                sample_and_shrink(
                    self._drawn, self._try_drawn, self.effort.samples, self.effort.seed
                )
        self._look_for_smaller(most=glance)

    @property
    def truth(self) -> bool | None:
        if self.find is not None:
            return self.quantifier == "exists"
        return self.quantifier == "for_all" if self.complete and not self.unsettled else None

    def _look_for_smaller(self, most: int | None) -> None:
        if self.find is not None and self._visit(below=self.find.size, most=most):
            self.smallest = all(other.size >= self.find.size for other in self.unsettled)

    def _visit(
        self, canonical_only: bool = False, below: Size | None = None, most: int | None = None
    ) -> bool:
        """Judge instances, smallest first, up to the first find. False if effort ran out first."""
        spent = 0
        for instance in self._smallest_first(canonical_only, below):
            spent += 1
            if instance is not None and instance.trial is None:
                spent += _STEPS_PER_INSTANCE - 1
            if (most is not None and spent > most * _STEPS_PER_INSTANCE) or not self._has_time():
                return False
            if instance is not None and self._settles(instance):
                break
        return True

    def _smallest_first(self, canonical_only: bool, below: Size | None) -> Iterator[Branch | None]:
        """Instances by rising size, and None for each step that reached no instance."""
        order = count()
        waiting = [(self.root.size, next(order), self.root, 0)]

        def descend(branch: Branch, tier: int) -> Iterator[Branch | None]:
            space = branch.space
            if space is None:
                yield branch
                return
            yield None
            if (step := space.tier_size(tier + 1)) is not None:
                heappush(waiting, (_sum(branch.size, step), next(order), branch, tier + 1))
            for member in space.members(tier, canonical_only) if space.count else ():
                child = member and self._child(branch, space, member)
                yield from descend(child, 0) if child else (None,)

        while waiting and (below is None or waiting[0][0] < below):
            yield from descend(*heappop(waiting)[2:])

    def _room_after(self, branch: Branch, room: int) -> int:
        """What is left of `room` after the members under this branch; negative if it runs out."""
        space = branch.space
        if space is None:
            return room
        room -= space.count
        if room < 0 or len(branch.values) + 1 == len(self.names):
            return room
        for member in space.each():
            if child := self._child(branch, space, member):
                room = self._room_after(child, room + bool(child.space and child.space.count))
            if room < 0 or not self._has_time():
                return -1
        return room

    def _drawn(self, choose: Choose) -> Branch | None:
        branch: Branch | None = self.root
        while branch and branch.space:
            space = branch.space
            branch = self._child(branch, space, space.draw(choose)) if space.count else None
        return branch

    def _try_drawn(self, instance: Branch | None) -> bool:
        if not self._has_time():
            raise _OutOfTime
        return instance is not None and self._settles(instance)

    def _settles(self, instance: Branch) -> bool:
        if instance.trial is None:
            instance.trial = self._judged(instance.values)
            self.instances.append(instance)
            if instance.trial.truth is None:
                self.unsettled.append(instance)
        if instance.trial.truth is not (self.quantifier == "exists"):
            return False
        if self.find is None or instance.size <= self.find.size:
            self.find = instance
        return True

    def _judged(self, values: Values) -> Trial:
        try:
            return self._judge(values)
        except InputError as error:
            return Trial(None, error=str(error))

    def _child(self, branch: Branch, space: Space, member: Member) -> Branch | None:
        child = branch.children.get(member.code, branch)
        if child is branch:
            value, child = space.value(member.code), None
            if space.admits(value):
                values = branch.values | {self.names[len(branch.values)]: value}
                child = self._branch(branch, member.code, values, _sum(branch.size, member.size))
            branch.children[member.code] = child
        return child

    def _branch(self, parent: Branch | None, code: Code, values: Values, size: Size) -> Branch:
        if len(values) == len(self.names):
            return Branch(parent, code, values, size, None)
        name = self.names[len(values)]
        space = self._spaces[name](values)
        space = self._known.setdefault(space, space)  # equal spaces share the members they built
        self.filters |= {f"{name} {description}": None for description, _ in space.filters}
        return Branch(parent, code, values, size, space)


def _sum(first: Size, second: Size) -> Size:
    return first[0] + second[0], first[1] + second[1]
