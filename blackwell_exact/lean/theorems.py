"""From one checked certificate to a Lean statement and its proof."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.polynomials import Polynomial
from blackwell_exact.kernel.rules.derivations import Use
from blackwell_exact.kernel.rules.search import DECISIVE
from blackwell_exact.kernel.rules.terms import TRUE, Term, make, subterms
from blackwell_exact.language.arguments import choices, general_spaces, space_of
from blackwell_exact.language.certificate import AtMember, AtPoint, OnLine, StatedClaim
from blackwell_exact.language.run import RUN, Run
from blackwell_exact.language.sentence import Bindings, Range, Sentence
from blackwell_exact.language.theorems import AtInstance, ByLaws, declared, goals
from blackwell_exact.language.translation import Translator
from blackwell_exact.lean.data import Data
from blackwell_exact.lean.facts import Facts
from blackwell_exact.lean.general import FromLaws, at_values, put_values
from blackwell_exact.lean.instances import Prover
from blackwell_exact.lean.operands import Operands
from blackwell_exact.lean.parameters import along_line
from blackwell_exact.lean.quantifiers import Opening
from blackwell_exact.lean.reading import Reading, negation
from blackwell_exact.lean.statements import Quantified, joined
from blackwell_exact.parametric.samples import rational_between

MEMBERS = 64  # of a claim's finite spaces, each of which Lean is shown


class Theorem(NamedTuple):
    """`notes` say what a reader must know about the statement. `steps` come before the proof."""

    notes: Sequence[str]
    definitions: Sequence[str]
    statement: str
    steps: Sequence[str]
    proof: str
    laws: Sequence[str] = ()


class _TooManyOutcomes(Undecided):
    pass


def theorem_of(fact: Fact[Any]) -> Theorem:
    """Raises Undecided, with the reason, if Lean cannot be given it."""
    token = RUN.set(Run(None, {each.request: each for each in getattr(fact, "readings", ())}))
    try:
        try:
            return _Export(fact, with_variables=True).theorem()
        except _TooManyOutcomes:
            return _Export(fact, with_variables=False).theorem()
    except InputError as error:  # in a part of the claim that evaluation skipped
        raise Undecided(str(error)) from None
    finally:
        RUN.reset(token)


class _Export:
    def __init__(self, fact: Any, with_variables: bool) -> None:
        self.fact, self.data = fact, Data()
        self.operands, self.prover = Operands(self.data, with_variables), Prover(self.data)
        self.spell = self.prover.spell
        self.unstated: dict[Term, tuple[str, str]] = {}
        self.remarks: list[str] = []
        self.parts: list[tuple[Bindings, Term]] = []  # at each member of the finite spaces
        self.states: Term | None = None

    def theorem(self) -> Theorem:
        fact = self.fact
        if not isinstance(fact, StatedClaim):
            term = Facts(self.operands).statement(fact)
            return self._closed(term, fact.established() is not False)
        sentence = fact.wording.sentence()
        if general_spaces(sentence) or sentence.parameters:
            return self._general(sentence)
        return self._closed(self._body(sentence, {}), fact.verdict == "proved")

    def _reading(self, sentence: Sentence, chosen: Bindings, variables: dict[str, Term]) -> Reading:
        reading = Reading(self.operands, sentence.scope(chosen), variables)
        reading.unstated, reading.states = self.unstated, self.states
        return reading

    def _members(self, sentence: Sentence, finite: Sequence[str]) -> list[Bindings]:
        """All of them if they are few, and otherwise the one that settles the sentence."""
        with suppress(InputError):  # for a space that is too large to list
            members = [chosen for _, chosen in islice(choices(sentence, finite), MEMBERS + 1)]
            if len(members) <= MEMBERS:
                return members
        if not isinstance(self.fact.argument, AtMember):
            raise Undecided(
                f"its finite spaces have over {MEMBERS} members; state it over an all_... space"
            )
        chosen: Bindings = {}
        for name, code in zip(finite, self.fact.argument.member):
            chosen = chosen | {name: space_of(sentence, name, chosen).value(code)}
        self.remarks.append(
            f"This is the one choice of {', '.join(finite)} that settles it. That the claim's "
            "spaces hold that choice is taken as data."
        )
        return [chosen]

    def _body(self, sentence: Sentence, variables: dict[str, Term]) -> Term:
        """The sentence at each member of its finite spaces in turn."""
        finite = [name for name in sentence.members if name not in variables]
        exists = sentence.quantifier == "exists"
        for chosen in self._members(sentence, finite):
            reading = self._reading(sentence, chosen, variables)
            for name in () if self.parts else finite:
                reading.of(sentence.members[name].source, reading.used)
            assumed = reading.all_of([*sentence.conditions, *sentence.claim.assume])
            checked = reading.all_of(sentence.claim.check)
            if exists or assumed == TRUE:
                self.parts.append((chosen, joined("and", [assumed, checked])))
            else:
                self.parts.append((chosen, Term("implies", "truth", [assumed, checked])))
        return joined("or" if exists else "and", [part for _, part in self.parts])

    def _settle_outcomes(self, terms: Sequence[Term]) -> None:
        try:
            self.data.put_on_one_space(terms)
        except (Undecided, InputError) as reason:
            raise _TooManyOutcomes(str(reason)) from None

    def _notes(self, body: Term) -> list[str]:
        worked = "; ".join(filter(None, self.data.worked_out))
        notes = [f"Worked out by blackwell, and taken as data here: {worked}."] * bool(worked)
        notes += self.remarks
        for name, variable in self.operands.classes.items():
            notes.append(f"{variable.label} stands for {name}: this holds for every class.")
        for term in subterms([body]):
            if term in self.unstated:
                source, reason = self.unstated[term]
                notes.append(f"{term.label} stands for {source}, whatever its truth ({reason}).")
        return notes

    def _closed(self, body: Term, truth: bool) -> Theorem:
        self._settle_outcomes([body])
        stated = body if truth else negation(body)
        statement = self.spell.lines(stated)
        definitions = self.data.definitions([body], self.spell)
        self.prover.reasons = {term: reason for term, (_, reason) in self.unstated.items()}
        proof = self.prover.settled(stated, True)
        if unknowns := " ".join(x.label for x in subterms([body]) if x.word == "unstated"):
            statement, proof = f"∀ ({unknowns} : Prop),\n{statement}", f"fun {unknowns} => {proof}"
        return Theorem(self._notes(body), definitions, statement, self.prover.facts, proof)

    def _declared(self, sentence: Sentence) -> dict[str, Term]:
        """Its general variables and parameters. This also settles how the rest is to be read."""
        argument, general = self.fact.argument, general_spaces(sentence)
        by_laws = isinstance(argument, ByLaws) and not argument.by_entries
        if general and not (by_laws or isinstance(argument, AtInstance)):
            raise Undecided("it is settled from the entries at given sizes, and not from the laws")
        finite = [name for name in sentence.members if name not in general]
        if any(sentence.uses(sentence.members[name], finite) for name in general):
            raise Undecided("a size in it depends on a member of a finite space")
        is_law_like = by_laws and sentence.quantifier == "for_all"
        self.data.by_value, self.operands.any_class = by_laws, is_law_like
        found = declared(Translator(sentence, {}))
        self.states = found.states
        return {name: found.variables[name] for name in sentence.variables if name not in finite}

    def _general(self, sentence: Sentence) -> Theorem:
        """Over spaces of every finite size, or over real parameters."""
        exists, proved = sentence.quantifier == "exists", self.fact.verdict == "proved"
        body = self._body(sentence, variables := self._declared(sentence))
        if any((x.word, x.sort) == ("given", "variable") for x in subterms([body])):
            raise Undecided("it has given random variables beside general ones or parameters")
        quantified = Quantified(self.spell, [*variables.values(), *self._classes(body)])
        statement = quantified.sentence(body, exists)
        statement = statement if proved else "¬ " + statement.replace("\n", "\n  ")
        notes, definitions = self._notes(body), self.data.definitions([body], self.spell)
        if exists == proved:
            used = put_values(quantified, self.operands, _example(self.fact.argument, sentence))
            self._settle_outcomes(used)
            proof, laws = at_values(quantified, self.prover, body, exists), []
        else:
            premises = body if exists else body.parts[0] if body.word == "implies" else TRUE
            writer = FromLaws(quantified, self.prover, premises)
            proof = writer.proof(body, exists, self._gather(writer, sentence, variables, body))
            laws, used = list(writer.laws), list(writer.steps)
        steps = [*self.data.definitions(used, self.spell), *self.prover.facts]
        return Theorem(notes, definitions, statement, steps, proof, laws)

    def _classes(self, body: Term) -> list[Term]:
        """A class such as conv(1) depends on the layers' channels, which Lean's variables lack."""
        for name, variable in self.operands.classes.items():
            uses = [x.parts for x in subterms([body]) if variable in x.parts]
            layers = {(r, make("bottom", A) if A.sort == "network" else A) for r, A, _ in uses}
            if len(layers) > 1:
                raise Undecided(f"it applies {name} to several pairs of layers")
        return list(self.operands.classes.values())

    def _gather(
        self, writer: FromLaws, sentence: Sentence, variables: dict[str, Term], body: Term
    ) -> str:
        """Give the writer its steps, and say what is amiss should they not be enough."""
        argument = self.fact.argument
        if isinstance(argument, ByLaws):
            found = goals(sentence, False, argument.witnesses)
            by_member: dict[Translator, list[Use]] = {goal.reader: [] for goal in found}
            for goal, derivation in zip(found, argument.derivations):
                by_member[goal.reader] += derivation.uses
            for (chosen, part), uses in zip(self.parts, by_member.values()):
                reading = self._reading(sentence, chosen, variables)
                opening = Opening(writer, reading, argument.witnesses)
                opening.open(part, to_show=sentence.quantifier == "for_all")
                for use in uses:
                    writer.use(reading, use)
            return (
                "its proof takes a step that Lean is not given, such as one about entropies, or "
                "between two ways to write one constant"
            )
        if len(variables) > 1:
            raise Undecided("it is about all values of several real parameters")
        (name,) = variables
        alone = not any(sentence.uses(each, sentence.members) for each in sentence.conditions)
        within = sentence.range_of(name) if alone else Range()
        writer.steps |= along_line(self.prover, body, variables[name], within)
        return "along a parameter, Lean is shown only where dominance holds, with rational ends"


def _example(argument: Any, sentence: Sentence) -> Bindings:
    """The values of the general variables and the parameters that settle it."""
    if isinstance(argument, AtInstance):
        return argument.bindings(sentence)[0]
    point = getattr(argument, "within", argument)
    if isinstance(point, AtPoint) and isinstance(point.at, Fraction):
        values = [Polynomial.of(each)(point.at) + Fraction(0) for each in point.coordinates]
        return dict(zip(sentence.parameters, values))
    if isinstance(argument, OnLine):
        for span in argument.partition(sentence).where(DECISIVE[sentence.quantifier]).spans:
            if span.lower != span.upper or span.lower is None:
                return {sentence.parameters[0]: rational_between(span.lower, span.upper)}
            if isinstance(span.lower, Fraction):
                return {sentence.parameters[0]: span.lower}
    raise Undecided("it is not settled at a rational value of its parameters")
