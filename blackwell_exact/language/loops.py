"""The turns of a comprehension."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.meter import spend
from blackwell_exact.language.intervals import brackets, refuse_interval
from blackwell_exact.language.items import items_of
from blackwell_exact.language.operators import Traced, operate, truth_of
from blackwell_exact.language.run import STEP
from blackwell_exact.language.scope import Scope

Runner = Callable[[Scope], Any]


class Loop(NamedTuple):
    """`for names in space if tests`, where `source` is the text of the space."""

    names: tuple[str, ...]
    unpacks: bool
    space: Runner
    source: str
    tests: Sequence[Runner]


def comprehend(
    loops: Sequence[Loop], element: Runner, quantifies: bool, scope: Scope
) -> Iterator[Any]:
    """The element at each turn. Where it `quantifies`, no loop may pass for an interval."""
    doubtful = [place for place, loop in enumerate(loops) if quantifies and not loop.unpacks]
    turn = None
    for turn in _turns(loops, [scope]):
        value = element(turn[-1])
        doubtful = [x for x in doubtful if not _is_a_list(loops[x], turn[x], turn[-1], element)]
        yield _labelled(value, turn)
    if turn is None and any(brackets(loops[x].source, scope) for x in doubtful):
        with suppress(InputError):  # the tests may have left out just the ends
            turn = next(_turns([loop._replace(tests=()) for loop in loops], [scope]), None)
        if turn:
            for place in doubtful:
                _is_a_list(loops[place], turn[place], turn[-1], element)


def _turns(loops: Sequence[Loop], scopes: list[Scope]) -> Iterator[list[Scope]]:
    """Each turn has the scope outside the loops, and then the one inside each."""
    if not loops:
        yield scopes
        return
    names, unpacks, space, _, tests = loops[0]
    for member in items_of(space(scopes[-1])):
        values = list(items_of(member)) if unpacks else [member]
        if len(values) != len(names):
            raise InputError(f"expected {len(names)} values at each turn, not {len(values)}")
        inner = Scope(scopes[-1], dict(zip(names, values)))
        spend(STEP * 4)
        if all(condition(test(inner)) for test in tests):
            yield from _turns(loops[1:], [*scopes, inner])


def _is_a_list(loop: Loop, outside: Scope, inside: Scope, element: Runner) -> bool:
    pair = brackets(loop.source, outside)
    return not pair or refuse_interval(
        loop.names[0], pair, loop.space(outside), lambda values: element(Scope(inside, values))
    )


def _labelled(value: Any, turn: list[Scope]) -> Any:
    """A truth from a comprehension, marked with the values that it is about."""
    if type(value) is not Traced or type(value.value) is not bool:
        return value
    marked = operate("and", value)
    marked.result = {name: each for scope in turn[1:] for name, each in scope.values.items()}
    return marked


def condition(value: Any) -> bool:
    """The truth of an `if`, which cannot be left open."""
    truth = truth_of(value)
    if truth is None:
        raise Undecided("a condition in it is not settled")
    return truth
