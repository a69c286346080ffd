"""Arguments about sentences over spaces such as all_experiments(), which hold every finite size."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.rules.derivations import Derivation, instance, require_impossible
from blackwell_exact.kernel.rules.laws import LAWS
from blackwell_exact.kernel.rules.parametric import PARAMETERS
from blackwell_exact.kernel.rules.search import Row
from blackwell_exact.kernel.rules.terms import TRUE, Term, make, subterms, text
from blackwell_exact.language.arguments import (
    Argument,
    OnParameters,
    Settled,
    choices,
    extent,
    general_spaces,
    if_decisive,
    is_grid,
    member_at,
    refuse_intervals,
    space_of,
)
from blackwell_exact.language.entries import EntryTranslator
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.operators import plain
from blackwell_exact.language.run import RUN
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Bindings, Sentence
from blackwell_exact.language.syntax import Written, locate
from blackwell_exact.language.translation import Translator
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import exact
from blackwell_exact.model.problem import DecisionProblem, read_prior
from blackwell_exact.model.variables import RandomVariable, has_word

AT_GIVEN_SIZES = "all real entries, at the given sizes"
CHOICES = 1_000  # of the members of finite spaces that stand beside general ones


def finite_choices(sentence: Sentence) -> Iterator[tuple[Any, Bindings]]:
    general = general_spaces(sentence)
    finite = {name: each for name, each in sentence.members.items() if name not in general}
    for written in finite.values():
        if sentence.uses(written, general):
            error = InputError("a finite space cannot depend on a member of an all_... space")
            raise locate(error, written)
    for count, choice in enumerate(choices(sentence, list(finite)), 1):
        limits.at_most(CHOICES, count, "choices from finite spaces beside an all_... space")
        refuse_intervals(sentence, [choice[1]])
        yield choice


def declared(reader: Translator) -> Translator:
    """With a variable for each general space. One number of states, if given, serves them all."""
    spaces, given = general_spaces(reader.sentence), set[Term]()

    def note_states(call: Any) -> None:
        nodes = [*call.args[:1], *[each.value for each in call.keywords if each.arg == "states"]]
        if call.func.id in ("all_experiments", "all_problems"):
            given.update(reader.read(node) for node in nodes if reader.is_closed(node))

    unknown = dict.fromkeys(spaces, TRUE)
    for space in spaces.values():
        with suppress(Undecided):
            reader.reading(space, note_states, reader.variables | unknown)
    reader.states = next(iter(given)) if len(given) == 1 else None
    for name, space in spaces.items():
        try:
            declare = lambda call, name=name: reader.variable(name, call)  # noqa: E731
            reader.variables[name] = reader.reading(space, declare, reader.variables)
            if len(given) > 1 and reader.states:
                raise Undecided("the other spaces differ in their states, so give this one states=")
        except Undecided as reason:
            error = InputError(f"{name} in {space}: {reason}")
            raise locate(error, reader.sentence.members[name]) from None
    return reader


class Goal(NamedTuple):
    """To show that the conclusion follows from the premises, for any values of their variables."""

    reader: Translator
    premises: Sequence[Term]
    supposed: Sequence[Term]  # the premises of an implication that is to be shown
    conclusion: Term
    is_half: bool = False  # of an equation
    is_guard: bool = False  # which shows only that the sentence has a meaning

    def denial(self) -> list[Term]:
        return [*self.premises, *self.supposed, make("not", self.conclusion)]


def goals(sentence: Sentence, by_entries: bool, witnesses: Sequence[str] = ()) -> list[Goal]:
    """Between them, these prove a `for_all` or refute an `exists`."""
    found, claim = [], sentence.claim
    for _, chosen in finite_choices(sentence):
        reader = declared(
            (EntryTranslator if by_entries else Translator)(sentence, chosen, witnesses)
        )
        assumed = (*sentence.conditions, *claim.assume)
        premises = [reader.reading(x.source, reader.negated, reader.variables) for x in assumed]
        denied = sentence.quantifier == "exists"
        how = reader.negated if denied else reader.read
        checks = [reader.reading(x.source, how, reader.variables) for x in claim.check]
        wanted = make("and", *checks) if checks[1:] else checks[0]
        premises = _conjuncts(make("and", *premises, *reader.background()))
        parts = _parts(make("not", wanted) if denied else wanted, []) or [([], TRUE, False)]
        found += [Goal(reader, premises, *each) for each in parts]
        guards = dict.fromkeys(each for each in reader.guards if each != TRUE)
        found += [Goal(reader, premises, [], each, is_guard=True) for each in guards]
    return found


def _parts(wanted: Term, supposed: list[Term]) -> list[tuple[list[Term], Term, bool]]:
    if wanted.word == "implies":
        return _parts(wanted.parts[1], supposed + _conjuncts(wanted.parts[0]))
    if wanted.word == "and":
        return [each for part in wanted.parts for each in _parts(part, supposed)]
    if wanted.word == "==":
        return [(supposed, make(sign, *wanted.parts), True) for sign in ("<=", ">=")]
    return [(supposed, wanted, False)]


def _conjuncts(term: Term) -> list[Term]:
    return [x for part in term.parts for x in _conjuncts(part)] if term.word == "and" else [term]


def sizes_covered(found: Sequence[Goal]) -> str:
    """Such as 'every finite size'."""
    variables = [x for goal in found for x in goal.reader.variables.values() if x.sort != "number"]
    sizes = [size for x in variables for size in (x.states, x.signals) if size]
    given = [size.word == "number" for size in sizes]
    shared = shared_states(found[0].reader)
    if all(given) and all(x.states for x in variables):
        return AT_GIVEN_SIZES + shared
    used = list(subterms(x for goal in found for x in goal.denial()))
    fitted = [text(x) for x in used if x.sort == "maps" and text(x) not in _FIT_ANY_LAYERS]
    fitted += ["mismatch"] * any(x.word == "mismatch" for x in used)
    where = f", where the layers' shapes suit {', '.join(fitted)}" * bool(fitted)
    return "every finite size" + " that is not given" * any(given) + shared + where


def shared_states(reader: Translator) -> str:
    """A reader could take a space with no states= to have any number of them."""
    names = ", ".join(reader.borrowers)
    return f", with {reader.states} states for {names} too" * bool(names)


_FIT_ANY_LAYERS = ("linear", "affine", "functions")


@dataclass(frozen=True)
class ByLaws(Argument):
    """A derivation for each goal of the sentence. The `witnesses` serve for any(...)."""

    kind = "by-laws"
    derivations: tuple[Derivation, ...]
    by_entries: bool = False
    witnesses: tuple[str, ...] = ()

    def settle(self, sentence: Sentence) -> Settled:
        require(general_spaces(sentence), "the claim has no space of every finite size")
        with metered(afresh=True):
            return self.settle_goals(goals(sentence, self.by_entries, self.witnesses))

    def settle_goals(self, found: Sequence[Goal]) -> Settled:
        require(len(found) == len(self.derivations) > 0, "the claim has {} goals", len(found))
        for goal, derivation in zip(found, self.derivations):
            reader = goal.reader
            with metered(afresh=True):
                uses = [(use.law, list(map(reader.term, use.terms))) for use in derivation.uses]
                laws = [instance(*use, reader.make) for use in uses]
                require_impossible([*goal.denial(), *laws], derivation.tree)
        sentence, chosen = found[0].reader.sentence, found[0].reader.chosen
        spaces = {name: space_of(sentence, name, chosen) for name in chosen}
        if any(map(is_grid, spaces.values())):
            RUN.get().notes[extent(sentence, spaces, len({x.reader for x in found}))] = "grid"
        names = dict.fromkeys(use.law for each in self.derivations for use in each.uses)
        cited = "; ".join(f"{name} ({LAWS[name].source})" for name in names)
        where = f"for {sizes_covered(found)}" + f", by these laws: {cited}" * bool(cited)
        return Settled("holds" if sentence.quantifier == "for_all" else "fails", where)


@dataclass(frozen=True)
class AtInstance(Argument):
    """For each variable an expression, or the code of a member if its space is finite."""

    kind = "at-instance"
    values: tuple[str | tuple[Row, ...], ...]

    def settle(self, sentence: Sentence) -> Settled:
        values, shown = self.bindings(sentence)
        where = ", ".join(f"{name} = {spelt}" for name, spelt in shown.items())
        return if_decisive(sentence, sentence.evaluate(values).verdict, f"at {where}")

    def bindings(self, sentence: Sentence) -> tuple[Bindings, dict[str, str]]:
        """The values, each confirmed to lie in its space, and their descriptions."""
        general = general_spaces(sentence)
        are_spelt = [x in general or x in sentence.parameters for x in sentence.variables]
        suit = general and [isinstance(each, str) for each in self.values] == are_spelt
        require(suit, "the values do not fit the claim's variables")
        values: Bindings = {}
        shown, chosen = {}, dict[str, Any]()
        for name, given in zip(sentence.variables, self.values):
            if isinstance(given, str):
                with metered(afresh=True):
                    value = plain(evaluate(Written(given), Scope(None, {})))
                values[name], shown[name] = value if name in general else exact(value), given
            else:
                chosen[name], shown[name] = member_at(sentence, name, chosen, given)
                values[name] = chosen[name]
        refuse_intervals(sentence, [chosen])
        variables, scope = declared(Translator(sentence, chosen)).variables, sentence.scope(values)
        for name in general:
            is_member = _is_member(values[name], variables[name], scope)
            require(is_member, "the value of {} is not in its space", name)
        return values, shown


def _is_member(value: Any, variable: Term, scope: Scope) -> bool:
    """Members have no names, so they meet by position."""
    if variable.sort == "variable":
        return isinstance(value, RandomVariable) and not has_word(value.values)
    if variable.sort == "network":
        return type(value).__name__ == "Network"
    rows: Any
    if variable.sort == "prior":
        # A prior may be read from text, but the sentence would see that text in its entries.
        is_numeric = type(value) in (list, tuple) and {str, bool}.isdisjoint(map(type, value))
        rows = Experiment([read_prior(value, len(value))]) if is_numeric else None
    elif variable.sort == "problem":
        rows = value.loss if isinstance(value, DecisionProblem) else None
    else:
        rows = value if isinstance(value, Experiment) else None
    if rows is None or rows.states or rows.signals:
        return False
    sizes = [each for each in (variable.states, variable.signals) if each]
    shape = tuple([plain(evaluate(Written(text(size)), scope)) for size in sizes])
    in_range = not variable.unit or all(0 <= loss <= 1 for row in rows for loss in row)
    return in_range and rows.shape[-len(sizes) :] == shape


def on_parameters(sentence: Sentence) -> Sentence:
    """The same sentence, with a real parameter for each free entry of its matrices."""
    if sentence.members.keys() != general_spaces(sentence).keys():
        raise Undecided("it has a finite space too")
    variables = declared(Translator(sentence, {})).variables
    names: list[str] = []
    ranges: list[str] = []

    def entries(stem: str, count: int, bounded: bool) -> list[str]:
        limits.at_most(PARAMETERS, len(names) + count, "real parameters")
        names.extend(row := [f"{stem}_{place}" for place in range(count)])
        ranges.extend(f"0 <= {x} <= 1" if bounded else f"{x} in reals" for x in row)
        return row

    def law(stem: str, count: int) -> str:
        row = entries(stem, count - 1, True)
        ranges.extend([f"{' + '.join(row)} <= 1"] * (count > 2))
        return f"[{', '.join([*row, ' - '.join(['1', *row])])}]"

    let = dict(sentence.claim.let)
    for name in sentence.members:
        variable = variables[name]
        sizes: list[Any] = [each.label for each in (variable.states, variable.signals) if each]
        if set(map(type, sizes)) != {int}:
            raise Undecided(f"the size of {name} is not given")
        stems = (f"{name}_{state}" for state in range(sizes[0]))
        if variable.sort == "prior":
            spelt = f"{law(name, sizes[0])}[:]"  # two numbers in brackets could be an interval
        elif variable.sort == "experiment":
            spelt = f"Experiment([{', '.join(law(stem, sizes[1]) for stem in stems)}])"
        else:
            loss = ", ".join(f"[{', '.join(entries(x, sizes[1], variable.unit))}]" for x in stems)
            spelt = f"DecisionProblem([{loss}], {law(name, sizes[0])})"
        let[name] = Written(spelt)
    if not names or len(set(names)) < len(names) or any(map(sentence.names.home_of, names)):
        raise Undecided("its entries have no names of their own")
    ranges += [f"{name} in reals" for name in sentence.parameters]
    binders = *map(Written, ranges), *sentence.conditions
    return sentence.reworded(let=let, binders=binders)


@dataclass(frozen=True)
class OnEntries(Argument):
    """An argument about the real parameters that stand for the entries, at given sizes."""

    kind = "on-entries"
    within: OnParameters

    def settle(self, sentence: Sentence) -> Settled:
        verdict, where = self.within.settle(on_parameters(sentence))
        return Settled(verdict, f"{where}, with a parameter for each free entry")
