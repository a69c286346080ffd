"""Claims over spaces of every finite size. Proof and refutation take turns, the cheapest first."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import permutations, takewhile
from typing import Any

from blackwell_exact.budget import Budget
from blackwell_exact.claims.explanation import at_instance, explain
from blackwell_exact.claims.outcome import INSTANCE, Evidence, Finding
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.arithmetic import show_value
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import as_text, show
from blackwell_exact.kernel.rules.search import DECISIVE
from blackwell_exact.kernel.rules.terms import FALSE, Term, subterms, text
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.language.theorems import (
    AT_GIVEN_SIZES,
    AtInstance,
    ByLaws,
    Goal,
    OnEntries,
    declared,
    finite_choices,
    goals,
    on_parameters,
    shared_states,
    sizes_covered,
)
from blackwell_exact.language.translation import Translator
from blackwell_exact.model.display import Table, spell_list
from blackwell_exact.search.engine import LIMIT, Effort
from blackwell_exact.theorems import linear
from blackwell_exact.theorems.bounds import Point
from blackwell_exact.theorems.cases import Proof
from blackwell_exact.theorems.counterexamples import Find, Search
from blackwell_exact.theorems.prose import Writer
from blackwell_exact.theorems.proving import is_informational, is_vacuous, prove

SECONDS = 30  # for each search whose length is not known
_OPTIMUM_SECONDS = 10


def decide(sentence: Sentence) -> Finding:
    if next(finite_choices(sentence), None) is None:
        return Finding("outside", "", Evidence)
    attempt = _Attempt(sentence.trimmed())  # a proof must name its terms as the checker will
    return next(filter(None, attempt.steps()), None) or attempt.open()


class _Attempt:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.effort = sentence, Effort.read(**sentence.claim.search)
        self.sought = "example" if sentence.quantifier == "exists" else "counterexample"
        self.notes: list[str] = []  # why each way failed
        self.goals = self._translated(False)
        self.proofs: dict[int, Proof] = {}
        self.searches: list[Search] = []

    def _translated(self, by_entries: bool) -> list[Goal]:
        try:
            with metered(afresh=True):
                found = goals(self.sentence, by_entries)
                if any(goal.reader.sought for goal in found):
                    found = goals(self.sentence, by_entries, _witnesses(found))
                return found
        except Undecided as reason:
            self.notes += [f"The laws do not apply: {reason}."] * (not by_entries)
            return []

    def steps(self) -> Iterator[Finding | None]:
        work = self.effort.limit
        yield self.by_laws(thorough=False)
        yield self.by_linear_program()
        yield self.by_search(lambda search, share: search.in_order(share * work / 10))
        yield self.by_laws(thorough=True)
        yield self.by_search(lambda search, share: search.in_order(share * work * 4))
        yield self.by_search(lambda search, share: search.at_random(share * work * 2))
        yield self.by_parameters()

    def by_laws(self, thorough: bool) -> Finding | None:
        for place, goal in enumerate(self.goals):
            if place not in self.proofs:
                if (proof := prove(goal, thorough, Budget(SECONDS))) is None:
                    self.notes += [_shortfall(goal)] * thorough
                    return None
                self.proofs[place] = proof
        if not self.goals:
            return None
        proofs = self._with_one_witness(thorough) or list(self.proofs.values())
        return self._proved(proofs, False, thorough)

    def _with_one_witness(self, thorough: bool) -> list[Proof] | None:
        witnesses = self.goals[0].reader.witnesses
        for witness in witnesses if witnesses[1:] else ():
            with metered(afresh=True):
                found = goals(self.sentence, False, [witness])
            proofs = list(takewhile(bool, (prove(x, thorough, Budget(SECONDS)) for x in found)))
            if len(proofs) == len(found):
                return list(filter(None, proofs))
        return None

    def _proved(self, proofs: Sequence[Proof], by_entries: bool, thorough: bool = False) -> Finding:
        found = [proof.goal for proof in proofs]
        derivations = tuple([proof.derivation() for proof in proofs])
        argument = ByLaws(derivations, by_entries, tuple(found[0].reader.witnesses))
        verdict = argument.settle_goals(found).verdict
        firsts = {id(goal.reader): goal for goal in found}.values()
        if all(is_vacuous(goal, by_entries, thorough, Budget(SECONDS)) for goal in firsts):
            return Finding("outside", "", Evidence)
        # A closure does not pickle, so a worker writes the proof out and sends no terms.
        scope = sizes_covered(found)
        return Finding(verdict, scope, lambda: _derived(proofs, by_entries), argument)

    def by_linear_program(self) -> Finding | None:
        readers = [declared(Translator(self.sentence, x)) for _, x in finite_choices(self.sentence)]
        matrices = [x for each in readers for x in each.variables.values() if x.sort != "number"]
        if not all(x.states and x.states.word == "number" for x in matrices):
            return None
        found, proofs = self._translated(True), []
        if not found or not all(map(linear.is_linear, found)):
            self.notes.append("It is not linear in the entries.")
            return None
        budget = Budget(SECONDS)
        for goal in found:
            try:
                with metered(afresh=True):
                    answer = linear.decide(goal, budget)
            except (Undecided, InputError, OverflowError) as reason:
                self.notes.append(f"As a linear program it is not settled: {reason}.")
                return None
            if not isinstance(answer, Proof):
                return self._at_point(goal, answer, _readers(found).index(goal.reader))
            proofs.append(answer)
        return self._proved(proofs, True)

    def _at_point(self, goal: Goal, point: Point, choice: int) -> Finding | None:
        """The instance at the optimum, if there is one, says most."""
        best, (codes, chosen) = _optimum(goal), list(finite_choices(self.sentence))[choice]
        with suppress(InputError, Undecided):
            given = dict(zip(chosen, codes)) | _spelt(goal, best.point if best else point)
            argument = AtInstance(tuple([given[name] for name in self.sentence.variables]))
            return self._at_instance(Find(argument, False), best)
        return None

    def by_search(self, run: Callable[[Search, float], Find | None]) -> Finding | None:
        if not self.searches and not any(x.reader.inner or x.reader.sought for x in self.goals):
            readers = _readers(self.goals)
            budget = Budget(SECONDS * max(1, self.effort.limit // LIMIT))
            for place, (codes, chosen) in enumerate(finite_choices(self.sentence)):
                reader = readers[place] if readers else declared(Translator(self.sentence, chosen))
                own = [goal for goal in self.goals if goal.reader is reader]
                self.searches.append(Search(reader, codes, chosen, own, self.effort.seed, budget))
        finds = (run(search, 1 / len(self.searches) ** 0.5) for search in self.searches)
        try:
            find = next(filter(None, finds), None)
        except InputError:  # the given sizes are beyond the finite spaces
            return None
        return find and self._at_instance(find, None)

    def _at_instance(self, find: Find, best: linear.Optimum | None) -> Finding | None:
        sentence, (argument, smallest) = self.sentence, find
        values, shown = argument.bindings(sentence)
        instance = sentence.evaluate(values)
        if instance.verdict != DECISIVE[sentence.quantifier]:
            return None
        from blackwell_exact.claims.search import spell_member

        for name, given in zip(sentence.variables, argument.values):
            if not isinstance(given, str):
                shown[name] = spell_member(sentence, name, values, given)

        def evidence() -> Evidence:
            lines = [f"{name} = {spelt}" for name, spelt in shown.items()]
            lines += ["None is smaller, among those whose numbers are as plain."] * smallest
            lines += [_optimum_line(best)] if best else []
            return at_instance(sentence, shown, lines, explain(instance))

        article = "a smallest" if smallest else "an" if self.sought == "example" else "a"
        scope = f"{INSTANCE}, {article} {self.sought}"
        return Finding(instance.verdict, scope, evidence, argument, instance.answers)

    def by_parameters(self) -> Finding | None:
        """The method for several real parameters, where the free entries are few."""
        try:
            inner = on_parameters(self.sentence)
        except (InputError, Undecided):
            return None
        from blackwell_exact.claims import parametric

        try:
            with Budget(SECONDS).in_force():
                found = parametric.decide(inner)
        except Undecided as reason:
            self.notes.append(f"With a parameter for each entry, it is not settled: {reason}.")
            return None
        if found.verdict == "unsettled":
            self.notes += ["With a parameter for each entry:", *found.explain().lines]
            return None
        within: Any = found.argument
        sizes = AT_GIVEN_SIZES + shared_states(declared(Translator(self.sentence, {})))
        renamed = {parametric.WHOLE: sizes, parametric.BY_Z3: sizes + parametric.WITH_Z3}
        scope = renamed.get(found.scope, found.scope)
        return found._replace(scope=scope, argument=within and OnEntries(within))

    def open(self) -> Finding:
        errors = [search.error for search in self.searches if search.error]
        has_meaning = self.goals and not any(goal.is_guard for goal in self.goals)
        if errors and not has_meaning:
            raise InputError("\n".join([f"it has no meaning {errors[0]}", *self.notes[:1]]))
        lines = [*self.notes, *[f"It could not be evaluated {error}" for error in errors[:1]]]
        if self.searches:
            tried = sum(search.tried for search in self.searches)
            found = f"No {self.sought} was found among {tried:,} instances."
            lines.append(f"{found} {self.searches[0].extent()}")
        else:
            lines.append(f"No {self.sought} was sought, since a space inside it cannot be listed.")
        return Finding("unsettled", "not settled", lambda: Evidence(lines))


def _readers(found: Sequence[Goal]) -> list[Translator]:
    """One for each choice from the finite spaces."""
    return list(dict.fromkeys(goal.reader for goal in found))


def _shortfall(goal: Goal) -> str:
    conclusion = text(goal.conclusion, goal.reader.written)
    if goal.is_guard:
        return f"It has a meaning only where {conclusion}, which was not shown."
    if goal.reader.sought and goal.conclusion == FALSE:
        return "No term of the sentence serves as the member that any(...) asks for."
    laws = "Shannon's inequalities" if is_informational(goal) else "The laws"
    return f"{laws} did not give {conclusion}, which may still be true."


def _witnesses(found: Sequence[Goal]) -> tuple[str, ...]:
    """What may serve for any(...): the sentence's own terms, and what the laws speak of."""
    readers = _readers(found)
    variables = [x for reader in readers for x in (reader.variables | reader.inner).values()]
    own = list(subterms([*variables, *[x for goal in found for x in goal.denial()]]))
    sorts = {x.sort for reader in readers for x in reader.sought}
    texts = [text(x) for x in own if x.sort in sorts]
    experiments = [text(x) for x in own if x.sort == "experiment"][:5]
    if "problem" in sorts:
        texts += [f"deficiency({P}, {Q}).problem" for P, Q in permutations(experiments, 2)]
    if "experiment" in sorts:
        texts += [f"{word}(len({P}))" for word in ("blank", "perfect") for P in experiments[:1]]
    return tuple(dict.fromkeys(texts))


def _spelt(goal: Goal, point: Point) -> dict[str, str]:
    """Each variable at the point."""
    reader: Any = goal.reader

    def spell(variable: Term) -> str:
        if variable.sort == "number":
            return as_text(point.get((variable,), 0))
        rows = _rows(reader.grid(variable), point)
        return (
            spell_list(rows[0]) if variable.sort == "prior" else f"Experiment({spell_list(rows)})"
        )

    return {name: spell(variable) for name, variable in reader.variables.items()}


def _rows(grid: Sequence[Sequence[Term]], point: Point) -> list[list[Any]]:
    """A row that the sentence does not read puts its mass first."""
    return [[point.get((x,), int(not place)) for place, x in enumerate(row)] for row in grid]


def _optimum(goal: Goal) -> linear.Optimum | None:
    """None where witnesses stand in for part of the assumptions."""
    with suppress(Undecided, InputError, OverflowError), metered(afresh=True):
        return None if goal.reader.sought else linear.optimum(goal, Budget(_OPTIMUM_SECONDS))
    return None


def _optimum_line(best: linear.Optimum) -> str:
    extreme = "greatest" if best.is_greatest else "least"
    return f"Under the assumptions, the {extreme} value of {best.side} is {show(best.value)}."


def _shown(member: Any) -> str:
    is_list = isinstance(member, list | tuple)
    return f"[{', '.join(map(_shown, member))}]" if is_list else show_value(member)


def _derived(proofs: Sequence[Proof], by_entries: bool) -> Evidence:
    writers: dict[Translator, Writer] = {}
    for proof in proofs:
        reader = proof.goal.reader
        for name, value in reader.chosen.items():  # so that one proof can serve several classes
            if hasattr(value, "family"):
                reader.written[reader.constant(value)] = name
        if not proof.goal.is_guard:
            writers.setdefault(reader, Writer()).write(proof)
    served: dict[tuple[str, ...], list[str]] = {}
    for reader, writer in writers.items():
        chosen = ", ".join(f"{x} = {_shown(y)}" for x, y in reader.chosen.items())
        served.setdefault(tuple(writer.lines), []).append(chosen)
    lines, tables = [], {}
    for steps, choices in served.items():
        lines += [*[f"For {'; '.join(choices)}:"] * (len(writers) > 1), *steps]
    for proof in proofs if by_entries and len(proofs) == 1 else ():
        if best := _optimum(proof.goal):
            lines.append(_optimum_line(best))
            for variable, grid in proof.goal.reader.unknowns.items():
                caption = f"{variable.label}, where it is {show(best.value)}"
                tables[caption] = Table(_rows(grid, best.point))
    return Evidence(lines, tables)
