"""The search for an instance that settles a sentence about every finite size.

Levels are taken by their sizes and their number of instances, so each comes after all that are
smaller in every respect. The sentence's terms screen candidates, a variable at a time, and the
evaluator has the last word.
"""

from collections.abc import Sequence
from contextlib import suppress
from heapq import heappop, heappush
from itertools import product
from math import prod
from random import Random
from typing import NamedTuple

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.rules.search import DECISIVE
from blackwell_exact.kernel.rules.terms import Term
from blackwell_exact.language.arguments import Codes
from blackwell_exact.language.sentence import Bindings
from blackwell_exact.language.theorems import AtInstance, Goal
from blackwell_exact.language.translation import Translator
from blackwell_exact.theorems.members import LISTED, Level, Levels, listed
from blackwell_exact.theorems.screen import Chosen, Screen

_EVALUATION = 100  # the work of evaluating the sentence, where a step to the next member costs 1
_DRAWS, _RETRIES = 10, 6
_LOWERING = 50_000  # the work of looking for a smaller find


class Find(NamedTuple):
    argument: AtInstance
    smallest: bool


class _Spent(Exception):
    pass


class Search:
    """At one choice from the finite spaces. Without `goals`, every candidate is evaluated."""

    def __init__(
        self,
        reader: Translator,
        codes: Codes,
        chosen: Bindings,
        goals: Sequence[Goal],
        seed: int,
        budget: Budget,
    ) -> None:
        self.sentence, self._random = reader.sentence, Random(seed)
        self._chosen, self._finite = chosen, dict(zip(chosen, codes))
        self.variables = list(reader.variables.values())
        self._screen = Screen(goals, self.variables, self.spend) if goals else None
        self._levels = Levels(reader, goals)
        first = (1,) * len(self._levels.axes)
        self._waiting, self._seen = [(1.0, first)], {first}
        if len(first) > 5:  # the levels below this one are too many to come first
            self._waiting.append((500.0, (*[2] * (len(first) - 1), 1)))
        self._left: float = 0
        self.tried, self._exhausted, self._budget = 0, set[Level](), budget
        self.error = ""  # where the sentence first had no meaning

    def spend(self, work: float) -> None:
        self._left -= work
        if self._left < 0 or not self._budget.left():
            raise _Spent

    def in_order(self, work: float) -> Find | None:
        """Exhaust further levels, for as long as that seems to fit the work."""
        self._left, too_large, found = work, [], None
        with suppress(_Spent):
            while self._waiting and not found:
                level = self._waiting[0][1]
                if self._levels.instances(level) > 10 * work:
                    too_large.append(heappop(self._waiting))
                elif not (found := self._descend(level, {}, None)):
                    heappop(self._waiting)
                    self._exhausted.add(level)
                    self._queue_after(level)
        self._waiting = sorted([*self._waiting, *too_large])
        return self._lowered(found, level) if found else None

    def _queue_after(self, level: Level) -> None:
        for larger in set(self._levels.next_to(level, 1)) - self._seen:
            self._seen.add(larger)
            heappush(self._waiting, (self._levels.rank(larger), larger))

    def at_random(self, work: float) -> Find | None:
        """Sample ever larger levels."""
        self._left = work
        with suppress(_Spent):
            while True:
                level = self._levels.drawn(self._random, 1 - self._left / work)
                if found := self._sampled(level, _DRAWS):
                    return self._lowered(found, level)
        return None

    def _lowered(self, found: AtInstance, level: Level) -> Find:
        """Sample the next levels down for as long as that succeeds, and then exhaust all below."""
        self._left = _LOWERING
        with suppress(_Spent):
            lower = [x for x in self._levels.next_to(level, -1) if x not in self._exhausted]
            while lower:
                if plainer := self._sampled(tried := lower.pop(), 10 * _DRAWS):
                    found, level = plainer, tried
                    lower = [x for x in self._levels.next_to(level, -1) if x not in self._exhausted]
        self._left = _LOWERING
        with suppress(_Spent):
            self.spend(prod(level))
            below = set(product(*[range(1, size + 1) for size in level])) - {level}
            for each in sorted(
                below - self._exhausted, key=lambda x: (self._levels.instances(x), x)
            ):
                if plainer := self._descend(each, {}, None):
                    return Find(plainer, self._levels.lists_all)
            return Find(found, self._levels.lists_all)
        return Find(found, False)

    def _sampled(self, level: Level, draws: int) -> AtInstance | None:
        finds = (self._descend(level, {}, self._random) for _ in range(draws))
        return next(filter(None, finds), None)

    def _descend(self, level: Level, chosen: Chosen, random: Random | None) -> AtInstance | None:
        if len(chosen) == len(self.variables):
            return self._evaluated(chosen)
        variable = self.variables[len(chosen)]
        kind, earlier = self._levels.kind(variable, level, chosen), list(chosen.values())
        if random is None and kind.how_many() > 5 * LISTED:
            raise _Spent
        members = (kind.drawn(random, earlier) for _ in range(_RETRIES)) if random else listed(kind)
        is_last, extended = len(chosen) + 1 == len(self.variables), dict(chosen)
        for extended[variable] in members:
            self.spend(1 + 5 * bool(random))
            self.tried += is_last
            if not self._passes(variable, extended):
                continue
            if (found := self._descend(level, extended, random)) or random:
                return found
        return None

    def _passes(self, variable: Term, chosen: Chosen) -> bool:
        try:
            return not self._screen or self._screen.passes(variable, chosen)
        except (InputError, Undecided, OverflowError):  # the evaluator will say why
            return True

    def _evaluated(self, chosen: Chosen) -> AtInstance | None:
        self.spend(_EVALUATION)
        members = {variable.label: member for variable, member in chosen.items()}
        try:
            values = self._chosen | {name: member.value for name, member in members.items()}
            ordered = {name: values[name] for name in self.sentence.variables}
            verdict = self.sentence.evaluate(ordered).verdict
        except Undecided:
            return None
        except InputError as error:
            where = ", ".join(f"{name} = {member.spelt()}" for name, member in members.items())
            self.error = self.error or f"at {where}: {error}"
            return None
        if verdict != DECISIVE[self.sentence.quantifier]:
            return None
        given = self._finite | {name: member.spelt() for name, member in members.items()}
        return AtInstance(tuple([given[name] for name in self.sentence.variables]))

    def extent(self) -> str:
        if not self._levels.lists_all:
            return "The variables took only the values 0, 1, 2 and so on, first met in that order."
        if not self._exhausted:
            return "The given sizes are too large to exhaust."
        largest = self._levels.described(max(self._exhausted, key=self._levels.instances))
        return f"The largest sizes to be exhausted were {largest}, and others were sampled."
