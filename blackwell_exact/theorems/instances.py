"""Instances of the laws on a goal's own terms, and z3's choice of the few that prove it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice, permutations, zip_longest
from typing import Any

import z3

from blackwell_exact.budget import Budget
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.rules.derivations import (
    Bound,
    Condition,
    conditions,
    extremes,
)
from blackwell_exact.kernel.rules.laws import LAWS, parsed
from blackwell_exact.kernel.rules.terms import (
    CLASSES,
    COMPARISONS,
    UNIFORM,
    Term,
    Values,
    bind,
    number,
    substituted,
    subterms,
)
from blackwell_exact.language.theorems import Goal
from blackwell_exact.theorems import shannon
from blackwell_exact.theorems.cases import Instance

INSTANCES = 20_000
_ELEMENTAL = 7  # the most variables for which all of Shannon's inequalities join the others
_WIDENED = 14  # the most experiments, once others have joined the goal's own

_LOGIC = {"and", "or", "not", "implies", "iff", "+", "-", "*", "min", "max", *COMPARISONS}
_STITCHING = "penalty stitched_loss stitch_slack information_gap own_loss head_slack reproduces"
# The words whose laws are needed wherever another is used.
_BRINGS = {
    "distance weighted_deficiency mismatch": "deficiency",
    "weighted_distance": "weighted_deficiency deficiency",
    "value_of_information hockey_stick minimax_risk": "risk",
    "privacy_dominates max_case_dominates": "privacy_dominates max_case_dominates",
    "more_capable": "less_noisy",
    "includes capacity": "includes input_dominates",
    "about": "markov independent function_of",
    "entropy markov independent function_of": "mutual_information information",
    "mutual_information": "information",
    "capacity": "information",
    "scored": "information",
    "information": "mutual_information",
    _STITCHING: f"{_STITCHING} function_of",
}
_WITH_A_NUMBER = ("copies", "mixture", "hockey_stick", "best_power", "dominates_with_actions")
_WIDER = "deficiency weighted_deficiency risk minimax_risk"


def measures(terms: Iterable[Term]) -> set[str]:
    """The words that give numbers and truths."""
    found = {x.word for x in subterms(terms) if x.parts and x.sort in ("number", "truth")}
    return found - _LOGIC


@cache
def _outline(law: str) -> tuple[set[str], list[Term]]:
    """Its measures, and its largest parts that must already be among a goal's terms."""

    def patterns(term: Term) -> Iterator[Term]:
        if term.sort in ("number", "truth"):
            for part in term.parts:
                yield from patterns(part)
        elif term.parts or term.sort in ("maps", "score"):
            yield term

    statement = parsed(law)[1]
    return measures([statement]), sorted(
        dict.fromkeys(patterns(statement)), key=lambda x: -len(repr(x))
    )


def _matches(pattern: Term, term: Term, values: Values) -> bool:
    if pattern.word == "variable":
        return bind(pattern, term, values)
    if pattern.word == "size":
        return values.setdefault(pattern, term) == term
    if not pattern.parts or (pattern.word, len(pattern.parts)) != (term.word, len(term.parts)):
        return pattern == term
    return all(_matches(*pair, values) for pair in zip(pattern.parts, term.parts))


class Universe:
    """The terms at which laws are tried: a goal's own, and if `wide`, some that often help."""

    def __init__(self, goal: Goal, wide: bool) -> None:
        self.make, self.denial = goal.reader.make, goal.denial()
        own = list(subterms(self.denial))
        used = {each.word for each in own}
        brought = [more for words, more in _BRINGS.items() if used & set(words.split())]
        self.words = measures(own) | set(" ".join(["dominates equivalent", *brought]).split())
        self.terms = dict.fromkeys(x for x in own if x.sort not in ("number", "truth", "size"))
        self.terms |= dict.fromkeys(
            [UNIFORM, *CLASSES.values()] if "penalty" in self.words else [UNIFORM]
        )
        counted = [x.parts[-1] for x in own if x.word in _WITH_A_NUMBER]
        self.terms |= dict.fromkeys([*counted, *[number(1)] * ("hockey_stick" in used)])
        self._add_close_terms(own)
        self._own = set(self.terms)
        if wide and self.of_sort("experiment"):
            self.words |= set(_WIDER.split())
            self._add_far_terms()

    def of_sort(self, sort: str) -> list[Term]:
        return [term for term in self.terms if term.sort == sort]

    def _add(self, word: str, *parts: Any) -> Term | None:
        with suppress(Undecided):
            if None not in parts:
                self.terms[term := self.make(word, *parts)] = None
                return term
        return None

    def _add_close_terms(self, own: list[Term]) -> None:
        for network in self.of_sort("network"):
            self._add("bottom", network)
            self._add("label", network)
        for term in own:
            if term.word in ("perfect", "blank") or term.word == "given":
                self._add_extremes(term.states)
            if term.word == "product":
                self._add("product", *term.parts[::-1])
            for layer in term.parts[1:] if term.word == "mismatch" else ():
                self._add("about", term.parts[0], layer)
            if term.word == "value_of_information":
                self._add("blank", term.parts[0].states)
            if term.word == "about" and "mutual_information" in self.words:
                self._add("prior_of", term.parts[0])
            if term.sort == "problem" and "weighted_deficiency" in self.words:
                self._add("prior", term)

    def _add_extremes(self, states: Term | None) -> None:
        self._add("blank", states)
        self._add("perfect", states)

    def _add_far_terms(self) -> None:
        own = self.of_sort("experiment")
        for P, Q in islice(permutations(own, 2), 20):
            self._add("hardest", P, Q)
        for states in dict.fromkeys(P.states for P in own):
            self._add_extremes(states)
        for term in own:
            if len(self.of_sort("experiment")) >= _WIDENED:
                break
            first, *rest = term.parts or [term]
            if term.word == "product" and rest == [first]:
                self._add("copies", first, number(2))
            if term.word == "copies" and rest[0].label > 0:
                self._add("copies", first, number(1))
            if term.word == "copies" and rest == [number(2)]:
                self._add("product", first, first)
            if term.word == "@" and first.word == "@":
                self._add("@", first.parts[0], self._add("@", first.parts[1], *rest))
            if term.word == "about":
                self._add("prior_of", first)
                if rest[0].word == "tuple":
                    self._add("product", *[self._add("about", first, x) for x in rest[0].parts])
        for term in self.of_sort("experiment"):
            if term.word == "copies":
                self.terms[term.parts[1]] = None
                if term.parts[1] == number(2):
                    one = self._add("copies", term.parts[0], number(1))
                    self._add("product", one, one)

    def instances(self) -> list[Instance]:
        """The laws take turns, so that the limit falls on those with the most instances."""
        laws = [law for law in LAWS if _outline(law)[0] <= self.words and law != shannon.LAW]
        turns = chain.from_iterable(zip_longest(self._elemental(), *map(self._of_law, laws)))
        return list({x.statement: x for x in islice(filter(None, turns), INSTANCES)}.values())

    def _of_law(self, law: str) -> Iterator[Instance]:
        variables, statement = parsed(law)
        for values in self._assignments([*_outline(law)[1], *variables], {}):
            terms = [values[each] for each in variables]
            hardest = [x for x in terms if x.word == "hardest" and x not in self._own]
            if not hardest or all(x in self._own or x in hardest for x in terms):
                with suppress(Undecided):
                    yield Instance(law, terms, substituted(statement, values, self.make))

    def _elemental(self) -> Iterator[Instance]:
        variables = [[x] for x in self.of_sort("variable") if x.word != "tuple"]
        if 0 < len(variables) <= _ELEMENTAL:
            for masks in shannon.elemental(len(variables)).tolist():
                yield shannon.information_instance(variables, masks)

    def _assignments(self, patterns: Sequence[Term], values: Values) -> Iterator[Values]:
        if not patterns:
            yield values
        elif patterns[0] in values:
            yield from self._assignments(patterns[1:], values)
        else:
            for extended in self._extensions(patterns[0], values):
                yield from self._assignments(patterns[1:], extended)

    def _extensions(self, pattern: Term, values: Values) -> Iterator[Values]:
        if pattern.word in ("perfect", "blank", "prior"):  # these may have been evaluated
            variables = [x for x in subterms([pattern]) if x.word == "variable"]
            yield from self._assignments(variables, values)
            return
        for term in self.terms:
            if _matches(pattern, term, extended := dict(values)):
                yield extended


class _Script:
    """Conditions in SMT-LIB, which z3 reads far faster than it builds them call by call."""

    def __init__(self) -> None:
        self.names: dict[Any, str] = {}

    def _name(self, unknown: Any, sort: str) -> str:
        return self.names.setdefault(unknown, f"{sort}{len(self.names)}")

    def of(self, given: Sequence[Condition]) -> str:
        return f"(and true {' '.join(map(self._one, given))})"

    def _one(self, condition: Condition) -> str:
        if not isinstance(condition, Bound):
            return f"(or false {' '.join(map(self.of, condition.alternatives))})"
        if (condition.term,) in condition.sum:
            name = self._name(condition.term, "Bool")
            return name if condition.truth else f"(not {name})"
        parts = [
            f"(* {_numeral(x)} {self._name(monomial, 'Real')})" if monomial else _numeral(x)
            for monomial, x in condition.sum.items()
        ]
        return f"({'>' if condition.strict else '>='} (+ 0.0 {' '.join(parts)}) 0.0)"

    def declarations(self) -> str:
        return "".join(f"(declare-const {name} {name[:4]})" for name in self.names.values())


def _numeral(x: Any) -> str:
    size = f"(/ {as_text(abs(x.numerator))}.0 {as_text(x.denominator)}.0)"
    return f"(- {size})" if x < 0 else size


def needed(
    statements: Sequence[Term], instances: Sequence[Instance], budget: Budget
) -> list[Instance] | None:
    """Instances that contradict the statements, with none to spare. None if z3 finds none."""
    script = _Script()
    meanings = extremes([*statements, *[each.statement for each in instances]])
    lines = [f"(assert {script.of(conditions(each))})" for each in (*statements, *meanings)]
    laws = {place: own for place, x in enumerate(instances) if (own := conditions(x.statement))}
    texts = {place: script.of(own) for place, own in laws.items()}
    given, context = script.declarations() + "".join(lines), z3.Context()

    def core(script: str, *switches: Any) -> Any:
        solver = z3.SimpleSolver(ctx=context)
        solver.set("core.minimize", True, "timeout", int(budget.left() * 1000) + 1)
        solver.from_string(given + script)
        answer = solver.check(*switches)
        # z3 takes Ctrl-C for itself, and this solver then says what it says at a timeout.
        if answer == z3.unknown and solver.reason_unknown() == "canceled" and budget.left():
            raise KeyboardInterrupt
        return solver.unsat_core() if answer == z3.unsat else None

    if core("".join(f"(assert {each})" for each in texts.values())) is None:
        return None
    switched = (f"(declare-const i{i} Bool)(assert (=> i{i} {each}))" for i, each in texts.items())
    found = core("".join(switched), *[z3.Bool(f"i{place}", context) for place in texts])
    if found is None:
        return None
    return [instances[place] for place in sorted(int(each.sexpr()[1:]) for each in found)]
