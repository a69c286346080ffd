"""Names and their values. A `let` is evaluated when it is first used, and only once."""

from collections.abc import Callable, Iterator
from typing import Any

from blackwell_exact import limits
from blackwell_exact.claims.language.syntax import Written
from blackwell_exact.claims.language.words import RUN, Notes
from blackwell_exact.claims.vocabulary import meaning_of
from blackwell_exact.errors import InputError

Definitions = dict[str, Written]
UNBOUND = Written("", 0, 0)  # the definition of a variable that has no value yet


class Scope:
    __slots__ = ("definitions", "notes", "parent", "pending", "values")

    def __init__(
        self, parent: "Scope | None", values: dict[str, Any], definitions: Definitions | None = None
    ) -> None:
        self.parent, self.values, self.definitions = parent, values, definitions or {}
        self.notes: dict[str, Notes] = {}
        self.pending: set[str] = set()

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

    def look_up(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> Any:
        home = self.home_of(name)
        if home is None:
            return meaning_of(name)
        if name not in home.values:
            home._define(name, evaluate)
        if name in home.notes:  # every claim that uses a value inherits its scope notes
            RUN.get().notes.update(home.notes[name])
        return home.values[name]

    def _define(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> None:
        if self.definitions[name] is UNBOUND:
            raise InputError(
                f"{name!r} is not bound yet: a space may use only the members listed before it, "
                "and no real parameter"
            )
        if name in self.pending:
            raise InputError(f"{name!r} is defined in terms of itself")
        run = RUN.get()
        limits.at_most(limits.NESTING, run.depth + 1, "definitions that rest on one another")
        outer, run.notes = run.notes, {}
        self.pending.add(name)
        run.depth += 1
        try:
            self.values[name] = evaluate(self.definitions[name], self)
            if run.notes:
                self.notes[name] = run.notes
        finally:
            self.pending.remove(name)
            run.notes, run.depth = outer, run.depth - 1
