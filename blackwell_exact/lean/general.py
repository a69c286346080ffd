"""Sentences about every finite size: the laws, proofs from them, and counterexamples."""

from collections.abc import Sequence
from functools import cache
from itertools import permutations
from typing import Any

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.derivations import Use, instance
from blackwell_exact.kernel.rules.derivations import joined as members
from blackwell_exact.kernel.rules.laws import LAWS, parsed
from blackwell_exact.kernel.rules.statements import own_width
from blackwell_exact.kernel.rules.terms import (
    CLASSES,
    COMPARISONS,
    TRUE,
    UNIFORM,
    Term,
    Values,
    bind,
    make,
    number,
    size,
    subterms,
)
from blackwell_exact.language.theorems import Goal
from blackwell_exact.lean.data import Data, at_most, numbered
from blackwell_exact.lean.instances import Prover
from blackwell_exact.lean.library import passages
from blackwell_exact.lean.logic import CHECK, unfolded
from blackwell_exact.lean.operands import Operand, Operands
from blackwell_exact.lean.reading import Reading
from blackwell_exact.lean.statements import QUANTIFIERS, Quantified, Speller, joined, size_of
from blackwell_exact.theorems.cases import Consistent, Instance, Proof

STEPS = 100  # instances of laws in one claim
_NEEDS = {"logarithms": "logarithms", "duality": "linear-programming duality"}
_DEPENDENCE = ("markov", "independent", "function_of")
_BY_PARTS = "(by simp only [functionOf, pair_eq] <;> grind only)"
_LOGIC = ("and", "or", "not", "implies", "iff", *COMPARISONS, "+", "-", "*", "number", "min", "max")


def _flattened(term: Term) -> Term:
    parts = list(map(_flattened, term.parts)) if term.sort == "truth" else []
    if term.word in ("and", "or"):
        return joined(term.word, parts)
    return Term(term.word, term.sort, parts) if parts else term


def _law_variables(name: str) -> list[Term]:
    """Lean needs sizes for the channels, which have none. The input order shares their signals."""
    variables, statement = parsed(name)
    shared = [
        x for term in subterms([statement]) if term.word == "input_dominates" for x in term.parts
    ]

    def sized(channel: Term) -> Term:
        states = size(f"{channel.label}.shape[0]")
        signals = own_width(shared[0] if channel in shared else channel)
        return Term("variable", "experiment", (), channel.label, states, signals)

    return [sized(x) if x.sort == "experiment" and not x.states else x for x in variables]


@cache
def law_statement(name: str) -> tuple[str, list[str]]:
    """From the terms that the kernel reads. With it come the names that it binds."""
    quantified = Quantified(Speller(Data()), _law_variables(name))
    return quantified.sentence(_flattened(parsed(name)[1])), quantified.names()


@cache
def law_proofs() -> dict[str, str]:
    """Each is written with _ for its statement, and may use the names that this binds."""
    parts = [each.text.partition("» : _ :=") for each in passages("laws")]
    return {start.removeprefix("theorem «"): proof for start, _, proof in parts}


def law_proof(name: str) -> str:
    return f"fun {' '.join(law_statement(name)[1])} =>" + law_proofs()[name]


def _opaque(term: Term) -> Term:
    """Lean has no entropy, so it cannot see that two statements of dependence are the same."""
    if term.word in QUANTIFIERS:
        return Term("atom", "truth", label=term)
    if term.word in _DEPENDENCE:
        return Term(f"{term.word} ", term.sort, term.parts)
    if term.word in _LOGIC and term.parts:
        return Term(term.word, term.sort, list(map(_opaque, term.parts)))
    return term


def _in_the_open(term: Term) -> Term:
    """Without the parts that a quantifier binds."""
    if term.word in QUANTIFIERS:
        return TRUE
    if term.sort != "truth" or term.word not in _LOGIC:
        return term
    return Term(term.word, term.sort, list(map(_in_the_open, term.parts)))


def _follows(conclusion: Term, premises: Sequence[Term]) -> bool:
    """By linear arithmetic and cases, which is what Lean's grind will be asked for."""
    reader: Any = None
    given = [Instance("", (), _opaque(each)) for each in premises]
    try:
        Proof(Goal(reader, [], [], _opaque(conclusion)), given).reason_forwards(Budget(SECONDS))
    except Consistent:
        return False
    return True


def _is_given(term: Term) -> bool:
    return all(each.word not in ("variable", "size") for each in subterms([term]))


def _is_chance(weight: Term) -> Term:
    return make("and", make("<=", number(0), weight), make("<=", weight, number(1)))


class Instances:
    """Terms in place of some variables, with proofs that they meet those variables' conditions.

    The terms' own variables are `quantified`, and the `premises` hold of them.
    """

    def __init__(self, quantified: Quantified, prover: Prover, premises: Term) -> None:
        self.quantified, self.prover, self.premises = quantified, prover, premises
        self.variables = list(quantified.variables)  # and any that a proof goes on to choose

    def arguments(self, variables: Sequence[Term], given: Sequence[Term]) -> list[list[str]]:
        """The terms, and the proofs."""
        spell, values = self.prover.spell, Values()
        terms: list[str] = []
        proofs = []
        for variable, term in zip(variables, given):
            bind(variable, term, values)
        for variable, term in zip(variables, given):
            if variable.sort in ("problem", "prior"):
                states = values.get(size_of(variable), size_of(variable))
                terms += spell.problem(term, states)[variable.sort == "prior" :]
                proofs.append(self._problem(variable, term, states))
            else:
                terms.append(spell.argument(term, variable.sort == "whole"))
                has_condition = variable.sort in ("experiment", "network", "maps")
                proofs += [self._meets(term)] if has_condition else []
        return [terms, proofs]

    def _meets(self, term: Term) -> str:
        """A proof that it is an experiment, a network or a class of maps."""
        word, parts = term.word, term.parts
        if word == "variable":
            return self.quantified.hypothesis(term)
        if term.sort == "network":
            return f"(is_network {self.prover.show(term).proof} {CHECK})"
        if term in CLASSES.values():
            return f"class_{term.label}"
        if _is_given(term) and word not in ("copies", "product", "minimal"):
            return f"(is_stochastic {self.prover.show(term).proof} {CHECK})"
        if word in ("perfect", "blank"):
            return f"(stochastic_{word} {self.positive(parts[0])})"
        if word == "about":
            return "(stochastic_about hΩ _ _)"
        rest = {"copies": " _", "mixture": " (by grind only)"}.get(word, "")
        if word == "mixture" and not _follows(_is_chance(parts[-1]), [self.premises]):
            raise Undecided("a mixture's weight is not plainly between 0 and 1")
        inside = " ".join(self._meets(each) for each in parts if each.sort == "experiment")
        return f"(stochastic_{word.replace('@', 'times')} {inside}{rest})"

    def positive(self, size: Term) -> str:
        if size.word == "number":
            return f"(by decide : 0 < {size.label})"
        if size.word == "values":
            return "(count_pos hΩ _)"
        for each in self.variables:
            if each.sort == "experiment" and size in (each.states, each.signals):
                known = self.quantified.hypothesis(each)
                return f"{known}.1" if size == each.states else f"(signals_pos {known})"
        owner = next(each for each in self.variables if each.states == size)
        return f"(law_pos {self._law(owner, size)})"

    def _law(self, term: Term, states: Term) -> str:
        """A proof that its prior is a law."""
        if term.word == "variable":
            path = ".1" * term.unit + ".2" * (term.sort == "problem")
            return self.quantified.hypothesis(term) + path
        if term.word in ("prior", "problem"):
            return self._law(term.parts[-1], states)
        if term == UNIFORM:
            return f"(law_uniform {self.positive(states)})"
        if term.word == "prior_of":
            return "(law_priorOf hΩ _)"
        return f"(is_law {self.prover.show(term).proof} (Eq.refl {size_of(term).label}) {CHECK})"

    def _problem(self, variable: Term, term: Term, states: Term) -> str:
        law = self._law(term, states)
        if variable.sort == "prior":
            return law
        if term.word == "variable" and term.sort == "problem":
            return self.quantified.hypothesis(term) + ".1" * (term.unit and not variable.unit)
        if term.word == "problem":
            loss = self.prover.show(term.parts[0]).proof
            problem, unit = f"⟨by decide, {law}⟩", f"is_unit {loss} {CHECK}"
        else:
            problem, unit = f"⟨{self.positive(states)}, {law}⟩", "unit_zeroOne"
        return f"⟨{problem}, {unit}⟩" if variable.unit else problem


class FromLaws:
    """A proof that takes some steps, such as instances of laws, and leaves the rest to `grind`."""

    def __init__(self, quantified: Quantified, prover: Prover, premises: Term) -> None:
        self.quantified, self.prover, self.spell = quantified, prover, prover.spell
        self.laws: dict[str, None] = {}
        self.steps: dict[Term, str] = {}  # each with its proof
        self.instances = Instances(quantified, prover, premises)
        self.opened: set[Term] = set()  # the quantifiers inside it
        self.chosen: list[str] = []  # tactics that choose members, before the steps
        self._cited = ""  # a law that was used, and has no proof in Lean
        self._skipped = ""  # why some other step could not be written

    def use(self, reading: Reading, use: Use) -> None:
        """A step that cannot be written is left out, since the rest may be enough."""
        if use.law not in law_proofs():
            self._cited = use.law
            return
        try:
            self._use(reading, use)
        except Undecided as reason:
            self._skipped = str(reason)

    def _use(self, reading: Reading, use: Use) -> None:
        given, variables = [reading.of(each) for each in use.terms], parsed(use.law)[0]
        self.spell(statement := instance(use.law, given, reading.make))
        own = Quantified(Speller(Data()), _law_variables(use.law))
        terms, proofs = self.instances.arguments(variables, given)
        inferred, space = ["_"] * (len(own.sizes) + own.has_space), ["hΩ"] * own.has_space
        self.laws[use.law] = None
        self.steps[statement] = " ".join([f"Law.«{use.law}»", *inferred, *terms, *space, *proofs])

    def step(self, statement: Term, proof: str) -> None:
        self.steps[statement] = f"show {self.spell(statement)} from {proof}"

    def _see_functions(self, every: Sequence[Term]) -> None:
        """A function of a variable says no more than it. The kernel has that from entropies."""
        for link in [each for each in every if each.word in _DEPENDENCE]:
            *ends, given = (unfolded(link) or link).parts
            known = [members(each) <= members(given) for each in ends]
            fixed = _BY_PARTS if len(ends) == 1 else f"(function_independent hΩ {_BY_PARTS})"
            if any(known):
                self.step(link, fixed if known[0] else f"independent_symm {fixed}")
        for seen, other in permutations([each for each in every if each.word == "about"], 2):
            (Y, X), (label, Z) = seen.parts, other.parts
            step, link = Term("dominates", "truth", [seen, other]), make("function_of", Z, X)
            if label == Y and link in every:
                self.step(make("implies", link, step), "function_dominates hΩ _")
            elif label == Y and members(Z) <= members(X):
                self.step(step, f"function_dominates hΩ _ {_BY_PARTS}")

    def proof(self, body: Term, exists: bool, shortfall: str) -> str:
        """Of a `for_all`, or of the negation of an `exists`."""
        every = list(subterms(map(_in_the_open, [body, *self.steps])))
        self._see_functions(every)
        for term in every:
            if term.sort in ("truth", "number") and term.word not in _LOGIC and _is_given(term):
                value = self.prover.show(term).value
                known = make("==", term, number(value)) if term.sort == "number" else term
                known = make("not", term) if value is False else known
                self.step(known, self.prover.show(known).proof)
        at_most(STEPS, len(self.steps), "steps in its proof")
        if not _follows(make("not", body) if exists else body, list(self.steps)):
            if self._cited:
                needs = _NEEDS.get(LAWS[self._cited].needs, "a proof in Lean")
                raise Undecided(f"it rests on the law that {self._cited}, which needs {needs}")
            raise Undecided(self._skipped or shortfall)
        names = self.quantified.names()
        lines = [f"intro ⟨{', '.join(names)}, claim⟩" if exists else f"intro {' '.join(names)}"]
        lines += ["intro assumed"] * (not exists and body.word == "implies")
        lines += [*self.chosen, *[f"have := {step}" for step in self.steps.values()]]
        # What is needed of a quantifier is in the steps, so grind is not to look inside it.
        inner = [self.spell(x) for x in subterms([body, *self.steps]) if x in self.opened]
        for place, each in enumerate(sorted(inner, key=len, reverse=True), 1):
            lines.append(f"generalize {each} = {numbered('quantified', place)} at *")
        lines.append("grind (splits := 1000) only [max_def, min_def]")
        return "by\n  " + "\n  ".join(lines)


def put_values(quantified: Quantified, operands: Operands, values: dict[str, Any]) -> list[Term]:
    """Bind each variable, and each size, to data. The terms for the variables come back."""
    data, found = operands.data, []
    noted = dict(data.worked_out)
    for variable in quantified.variables:
        operand = Operand(values[variable.label], "", True)
        term = operands.variable(operand) if variable.sort == "variable" else operands.term(operand)
        data.bound[variable] = term
        width = term.parts[0].signals if term.word == "problem" else term.signals
        for own, given in ((variable.states, term.states), (variable.signals, width)):
            if own and given and own.word != "number":
                data.bound[own] = given
        found.append(term)
    data.worked_out = noted  # a witness is no part of the statement
    return found


def at_values(quantified: Quantified, prover: Prover, body: Term, exists: bool) -> str:
    """A proof of an `exists`, or of the negation of a `for_all`, once `put_values` has run."""
    given = [prover.data.bound[each] for each in quantified.variables]
    terms, proofs = Instances(quantified, prover, TRUE).arguments(quantified.variables, given)
    space = quantified.has_space
    arguments = [*map(prover.spell.argument, quantified.sizes), *["Ω"] * space, *terms]
    arguments += [*[f"(is_space {CHECK})"] * space, *proofs]
    proof = prover.settled(body, exists)
    if exists:
        return f"⟨{', '.join([*arguments, proof])}⟩"
    return f"fun claim => absurd (claim {' '.join(arguments)}) {proof}"
