"""A quick look, in floats, at whether some members meet the premises and miss a conclusion.

Equal values are shared, so each word is evaluated only once on the same arguments.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from math import log2
from operator import mul
from typing import Any

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.rules.derivations import Bound, Condition, conditions
from blackwell_exact.kernel.rules.terms import Term, make, subterms
from blackwell_exact.language.run import keeping_apart
from blackwell_exact.language.theorems import Goal
from blackwell_exact.language.translation import compute
from blackwell_exact.model.variables import RandomVariable
from blackwell_exact.theorems.bounds import TOLERANCE
from blackwell_exact.theorems.members import Member

Chosen = dict[Term, Member]

_WORD = 20  # the work of evaluating a word, where a step to the next member costs 1
_AS_WRITTEN = ("number", "constant")
_DEAR = (
    "deficiency",
    "distance",
    "penalty",
    "stitch",
    "capa",
    "includes",
    "less_noisy",
    "minimax",
    "actions",
)


class _Value:
    def __init__(self, value: Any) -> None:
        self.value = value

    @cached_property
    def rows(self) -> list[list[float]]:
        """An experiment's columns; or for each action of a problem, its losses times the prior."""
        value = self.value
        if isinstance(value, Matrix):
            return [list(map(float, column)) for column in zip(*value)]
        if hasattr(value, "loss"):
            return [list(map(float, map(mul, value.prior, column))) for column in zip(*value.loss)]
        return [
            [float(p) * (s != guess) for s, p in enumerate(value)] for guess in range(len(value))
        ]


@cache
def _uniform(states: int) -> _Value:
    return _Value([1 / states] * states)


class Screen:
    def __init__(
        self, goals: Sequence[Goal], variables: Sequence[Term], spend: Callable[[float], None]
    ) -> None:
        self._constants, self._variables, self._spend = goals[0].reader.values, variables, spend
        self._tests: dict[Term, list[Condition]] = {}
        self._uses: dict[Any, list[Term]] = {}
        self._at_members: dict[Any, Any] = {}
        self._at_values: dict[Any, Any] = {}
        self._shared: dict[Any, _Value] = {}
        failures = [make("and", *goal.supposed, make("not", goal.conclusion)) for goal in goals]
        for condition in conditions(make("and", *goals[0].premises, make("or", *failures))):
            used = {x for unknown in _unknowns(condition) for x in self._used_in(unknown)}
            last = max(used, key=variables.index, default=variables[0])
            self._tests.setdefault(last, []).append(condition)

    def _used_in(self, unknown: Any) -> list[Term]:
        if unknown not in self._uses:
            parts = set(subterms(unknown if type(unknown) is frozenset else [unknown]))
            owners = [self._owner(part) for part in parts if part.word == "size"]
            self._uses[unknown] = [x for x in self._variables if x in parts or x in owners]
        return self._uses[unknown]

    def _owner(self, size: Term) -> Term:
        return next(x for x in self._variables if size in (x.states, x.signals))

    def passes(self, variable: Term, chosen: Chosen) -> bool:
        """The tests for which this is the last variable."""
        return all(self._holds(each, chosen) for each in self._tests.get(variable, ()))

    def _holds(self, condition: Condition, chosen: Chosen) -> bool:
        if not isinstance(condition, Bound):
            return any(all(self._holds(x, chosen) for x in each) for each in condition.alternatives)
        total = 0.0
        for monomial, weight in condition.sum.items():
            for unknown in monomial:
                weight = self._value(unknown, chosen) * weight
            total += weight
        return total > TOLERANCE if condition.strict else total >= -TOLERANCE

    def _value(self, term: Any, chosen: Chosen) -> Any:
        """A float for a number or a truth, and otherwise a shared value."""
        key = term, *map(chosen.__getitem__, self._used_in(term))
        if (found := self._at_members.get(key)) is None:
            found = self._at_members[key] = self._worked_out(term, chosen)
        return found

    def _worked_out(self, term: Any, chosen: Chosen) -> Any:
        self._spend(1)
        if type(term) is frozenset:
            rows = [row for variable in term for row in _rows(variable, chosen)]
            points = len(rows[0])
            return -sum([n * log2(n / points) for n in Counter(zip(*rows)).values()]) / points
        if term.word == "variable" and term.sort == "problem":  # which is slow to hash
            return _Value(chosen[term].value)
        if term.word in ("variable", "given"):
            return self._held(term, chosen[term].value if term in chosen else self._constants[term])
        if term.word == "size":
            owner = self._owner(term)
            held = chosen[owner].value
            rows = getattr(held, "loss", held)
            return self._held(term, len(rows) if term == owner.states else rows.shape[1])
        if term.sort in ("number", "truth") and all(x.sort == "number" for x in term.parts):
            return self._arithmetic(term, chosen)
        parts = {x: self._exact(x, chosen) for x in term.parts if x.word not in _AS_WRITTEN}
        key = term.word, *[parts.get(x, x) for x in term.parts]
        if (found := self._at_values.get(key)) is None:
            found = self._at_values[key] = self._applied(term, parts)
        return found

    def _exact(self, part: Term, chosen: Chosen) -> _Value:
        if part.sort != "number":
            found: _Value = self._value(part, chosen)
            return found
        value = compute(part, self._constants | {x: each.value for x, each in chosen.items()})
        return self._shared.setdefault(as_text(value), _Value(value))

    def _arithmetic(self, term: Term, chosen: Chosen) -> float:
        if term.word == "number":
            return float(term.label)
        parts = [self._value(part, chosen) for part in term.parts]
        found: float = _ARITHMETIC[term.word](parts)
        return found

    def _applied(self, term: Term, parts: dict[Term, _Value]) -> Any:
        if term.word == "risk":
            self._spend(1)
            columns = parts[term.parts[0]].rows
            states = len(columns[0])
            problem = parts.get(term.parts[1]) or _uniform(states)
            return sum([min([sum(map(mul, x, a)) for a in problem.rows]) for x in columns])
        self._spend(_WORD * (1 + 3 * any(stem in term.word for stem in _DEAR)))
        with metered(afresh=True), keeping_apart():
            return self._held(term, compute(term, {x: each.value for x, each in parts.items()}))

    def _held(self, term: Term, value: Any) -> Any:
        return float(value) if term.sort in ("number", "truth") else self._shared_as(value)

    def _shared_as(self, value: Any) -> _Value:
        states = getattr(value, "states", None)
        key = value, states, tuple(getattr(states, "law", ()))
        if isinstance(value, RandomVariable):
            key = "variable", value.values, ()
        return self._shared.setdefault(key, _Value(value))


_ARITHMETIC: dict[str, Any] = {
    "+": sum, "min": min, "max": max, "-": lambda x: x[0] - x[1], "*": lambda x: x[0] * x[1]
}  # fmt: skip


def _rows(variable: Term, chosen: Chosen) -> Any:
    """A network's code lists its label, its bottom's positions and two rows for its head."""
    if not variable.parts:
        return chosen[variable].code
    code = chosen[variable.parts[0]].code
    return code[:1] if variable.word == "label" else code[1:-2]


def _unknowns(condition: Condition) -> Iterator[Any]:
    if isinstance(condition, Bound):
        yield from (unknown for monomial in condition.sum for unknown in monomial)
    else:
        yield from (x for each in condition.alternatives for own in each for x in _unknowns(own))
