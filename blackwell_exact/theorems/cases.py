"""The search for a tree of cases, in which each branch ends in a contradiction."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from blackwell_exact.budget import Budget
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.derivations import (
    Bound,
    Cases,
    Condition,
    Derivation,
    Step,
    Use,
    conditions,
    extremes,
)
from blackwell_exact.kernel.rules.terms import Term, text
from blackwell_exact.language.theorems import Goal
from blackwell_exact.theorems.bounds import Contradiction, contradiction


class Instance(NamedTuple):
    law: str
    terms: Sequence[Term]
    statement: Term


class Split(NamedTuple):
    cases: Cases
    children: Sequence[Any]


Node = Split | Contradiction
Branch = list[Condition]
# From a branch and those of its cases that are not yet split: what closes it, or what to split.
Next = Callable[[Branch, list[Cases]], Contradiction | Cases | None]


class Consistent(Exception):
    """A branch can be neither closed nor split."""


def bounds_in(branch: Sequence[Condition]) -> list[Bound]:
    return [each for each in branch if type(each) is Bound]


def cited(node: Node) -> set[int]:
    """The ids of the conditions that it uses."""
    if isinstance(node, Split):
        return {id(node.cases)}.union(*map(cited, node.children))
    return {id(bound) for bound, _ in node}


def grow(branch: Branch, choose: Next, budget: Budget, split: frozenset[int] = frozenset()) -> Node:
    if not budget.left():
        raise Undecided(f"the cases were not all closed within {budget.seconds:.3g} s")
    waiting = [each for each in branch if type(each) is Cases and id(each) not in split]
    step = next((x for x in waiting if not x.alternatives), None) or choose(branch, waiting)
    if step is None:
        raise Consistent
    if not isinstance(step, Cases):
        return step
    children = []
    for alternative in step.alternatives:
        children.append(grow([*branch, *alternative], choose, budget, split | {id(step)}))
        if cited(children[-1]).isdisjoint(map(id, alternative)):  # so the split was not needed
            return children[-1]
    return Split(step, children)


class Proof:
    """A goal, the instances of laws that may serve it, and in the end its `tree`."""

    tree: Node

    def __init__(self, goal: Goal, instances: Sequence[Instance] = ()) -> None:
        self.goal, self.instances = goal, list(instances)
        self.conditions = cache(conditions)  # the tree knows a condition by its identity

    def first_branch(self) -> Branch:
        statements = [*self.goal.denial(), *[each.statement for each in self.instances]]
        return [x for each in (*statements, *extremes(statements)) for x in self.conditions(each)]

    def reason_forwards(self, budget: Budget) -> "Proof":
        """Draw what follows from the premises before supposing the conclusion false."""
        denied = set(map(id, self.conditions(self.goal.denial()[-1])))

        def choose(branch: Branch, waiting: list[Cases]) -> Contradiction | Cases | None:
            every = bounds_in(branch)
            if found := contradiction(every):
                return found
            known = [each for each in every if id(each) not in denied]
            held = [(each.sum, each.strict) for each in every]

            def left_open(cases: Cases, given: list[Bound]) -> int:
                return sum(not contradiction([*given, *bounds_in(x)]) for x in cases.alternatives)

            def is_met(own: Sequence[Condition]) -> bool:
                return all(type(x) is Bound and (x.sum, x.strict) in held for x in own)

            useful = [each for each in waiting if not any(map(is_met, each.alternatives))]
            forward = (x for x in useful if id(x) not in denied and left_open(x, known) <= 1)
            return next(forward, None) or min(
                useful, key=lambda x: left_open(x, every), default=None
            )

        self.tree = grow(self.first_branch(), choose, budget)
        return self

    def derivation(self) -> Derivation:
        uses = [Use(each.law, tuple(map(text, each.terms))) for each in self.instances]
        return Derivation(tuple(uses), tuple(_steps(self.tree, self.first_branch())))


def _steps(node: Node, branch: Branch) -> Iterator[Step]:
    places = {id(each): place for place, each in enumerate(branch)}
    if not isinstance(node, Split):
        yield tuple([(places[id(bound)], weight) for bound, weight in node])
        return
    yield places[id(node.cases)]
    for alternative, child in reversed(list(zip(node.cases.alternatives, node.children))):
        yield from _steps(child, [*branch, *alternative])
