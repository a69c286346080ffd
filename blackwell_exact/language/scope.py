"""Names and their values. A `let` is evaluated when it is first used, and only once."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any
from unicodedata import normalize

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.meter import SPENT, spend
from blackwell_exact.language.run import RUN, STEP, Answers, Cost, Notes, meaning_of
from blackwell_exact.language.syntax import Source, Written, free_names, parse

Definitions = dict[str, Written]
Homes = dict[str, "Scope | None"]
UNBOUND = Written("0")  # the definition of a variable that has no value yet
UNREAD = ()  # the source of a definition that stands in a fence with a mistake in it


class Scope:
    __slots__ = (
        "_pending", "_reached", "definitions", "is_checked", "kept", "lenders", "parent", "values",
    )  # fmt: skip

    def __init__(
        self, parent: "Scope | None", values: dict[str, Any], definitions: Definitions | None = None
    ) -> None:
        self.parent, self.values, self.definitions = parent, values, definitions or {}
        self.kept: dict[str, tuple[Notes, Answers, Cost]] = {}  # what each value rests on
        self.lenders: dict[str, Scope] = {}  # the scopes that hold the values of these definitions
        self.is_checked: bool = bool(parent and parent.is_checked)  # each name has one meaning
        self._pending: set[str] = set()
        self._reached: dict[str, Homes] = {}

    def home_of(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope and name not in scope.values and name not in scope.definitions:
            scope = scope.parent
        return scope

    def names(self) -> Iterator[str]:
        scope: Scope | None = self
        while scope:
            yield from (*scope.values, *scope.definitions)
            scope = scope.parent

    def behind(self, source: Source) -> tuple[Source, "Scope"]:
        """What a bare name stands for, through any chain of names, and the scope of that."""
        scope = self
        for _ in range(limits.NESTING):
            name = getattr(parse(source)[1], "id", "") if isinstance(source, str) else ""
            home = scope.home_of(name)
            if not home or name not in home.definitions:
                break
            source, scope = home.definitions[name].source, home
        return source, scope

    def reached_from(self, expressions: Iterable[Written]) -> Homes:
        """The names that they use, at once or through definitions, each with its home."""
        homes: Homes = {}
        waiting = [(written, self) for written in expressions]
        for written, scope in waiting:
            for name in free_names(written):
                home = scope.home_of(name)
                if name not in homes and home and name in home.definitions:
                    spend(STEP)
                    waiting.append((home.definitions[name], home))
                homes[name] = homes.get(name) or home
        return homes

    def require_one_meaning(self, name: str, loops: Collection[str]) -> None:
        """A reader expects `F: bsc(e)` to follow the nearest e, and it keeps the one beside it."""
        home = self.home_of(name)
        if not name.isascii():
            self._refuse_look_alike(name)
        if not home or name not in home.definitions or (home is self and not loops):
            return
        if name not in home._reached:
            home._reached[name] = home.reached_from([home.definitions[name]])
        for inner, meant in home._reached[name].items():
            # The z of a head is bound wherever the head is used.
            hidden = inner in loops or self.home_of(inner) is not meant
            if hidden and (meant or inner != "z"):
                rival, remedy = "the one here", f"move {name!r} into the claim's let"
                if inner in loops:
                    rival = "the loop's variable, or the lambda's"
                    remedy = f"make {name!r} a function, as in lambda {inner}: ..."
                raise InputError(
                    f"the {inner!r} in the definition of {name!r} is not {rival}; {remedy}, or "
                    f"rename {inner!r}"
                )

    def _refuse_look_alike(self, name: str) -> None:
        for other in self.names():
            if other != name and normalize("NFKC", other) == normalize("NFKC", name):
                raise InputError(
                    f"{name!r} and {other!r} are two forms of one letter; spell a name one way, "
                    "and give another name another letter"
                )

    def look_up(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> Any:
        home = self.home_of(name)
        if home is None:
            return meaning_of(name)
        home = home.lenders.get(name, home)
        if name not in home.values or name in home.kept:
            home._use(name, evaluate)
        return home.values[name]

    def _use(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> None:
        """Every claim that uses a value inherits what it rests on, and what it cost."""
        run, meter = RUN.get(), SPENT.get() or [0]
        before = meter[0]
        if name not in self.values:
            self._define(name, evaluate)
        notes, answers, cost = self.kept[name]
        if (room := cost.room + cost.depth - run.depth) < 0:
            raise InputError(f"{name!r} rests on too many definitions and functions in one another")
        cost.pay()
        run.notes.update(notes)
        run.answers.update(answers)
        if outer := run.cost:
            outer.uses[cost], outer.room = None, min(outer.room, room)
            outer.work -= meter[0] - before

    def _define(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> None:
        if self.definitions[name] is UNBOUND:
            raise InputError(
                f"{name!r} is not bound yet: a space may use only the members listed before it, "
                "and no real parameter"
            )
        if self.definitions[name].source == UNREAD:
            line = self.definitions[name].line
            raise InputError(f"{name!r} may be defined anew at line {line}, which cannot be read")
        if name in self._pending:
            raise InputError(f"{name!r} is defined in terms of itself")
        run, meter = RUN.get(), SPENT.get() or [0]
        outer, cost, before = (run.notes, run.answers, run.cost), Cost(run.depth), meter[0]
        run.notes, run.answers, run.cost = {}, {}, cost
        self._pending.add(name)
        try:
            run.descend(limits.NESTING, "definitions that rest on one another")
            self.values[name] = evaluate(self.definitions[name], self)
            self.kept[name] = run.notes, run.answers, cost
            cost.work += meter[0] - before
        finally:
            self._pending.remove(name)
            outer[1].update(run.answers)  # a check may need them to reach the same error
            (run.notes, run.answers, run.cost), run.depth = outer, cost.depth
