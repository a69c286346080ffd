"""Words applied to data: matching names, filling in defaults, and keeping what Lean can build."""

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel.arithmetic import calculate
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules import terms
from blackwell_exact.kernel.rules.terms import (
    CLASSES,
    FALSE,
    NOTHING,
    TRUE,
    UNIFORM,
    Term,
    number,
    subterms,
)
from blackwell_exact.language.run import meaning_of
from blackwell_exact.lean.data import SIDE, Data, Net, Stitchers, at_most, numbered, rows_text
from blackwell_exact.lean.statements import size_of
from blackwell_exact.model.experiment import Experiment, NamedMatrix, aligned, as_experiment
from blackwell_exact.model.operations import garbling_of
from blackwell_exact.model.problem import DecisionProblem, is_uniform, read_prior
from blackwell_exact.model.variables import RandomVariable, as_variable, has_variable
from blackwell_exact.risk.bayes import problem_for
from blackwell_exact.stitching.heads import Layout
from blackwell_exact.stitching.maps import MapClass, as_class
from blackwell_exact.stitching.networks import Network, representation

FAMILIES = ("bsc", "bec", "z_channel", "erasure")
CLOSED = (*FAMILIES, "perfect", "blank", "product", "copies", "mixture", "garble", "about")
WORDS = {  # each with the method that applies it to data
    word: method
    for method, words in {
        "_order": "dominates equivalent strictly_dominates incomparable compare",
        "_deficiency": "deficiency deficiency_bounds distance",
        "_risk": "risk bayes_risk optimal_rule value_of_information minimax_risk",
        "_stitched": "penalty self_penalty stitched_loss stitch_slack information_gap",
        "_own_loss": "own_loss head_slack",
        **{f"_{word}": word for word in ("separates", "garbles", "reproduces", "mismatch")},
    }.items()
    for word in words.split()
}
_UNKNOWN_TO_LAWS = ("/", "**", "neg", "abs", "if")
_UNLISTED_LOSS = "a scoring rule has no definition in Lean"
_TWO = ["experiment", "experiment"]
_COPIES = 32  # signals; beyond them, Lean is given the counts that blackwell keeps


class Operand(NamedTuple):
    """Some data, with the word and the parts that built it if it is not just `written` out."""

    value: Any
    source: str
    written: bool
    word: str = ""
    parts: tuple["Operand", ...] = ()


def _has_names(matrix: Any) -> bool:
    return bool(getattr(matrix, "states", None) or getattr(matrix, "signals", None))


def _entries(operand: Operand) -> NamedMatrix:
    """A product of many copies is refused before it is written out."""
    at_most(SIDE, max(getattr(operand.value, "shape", [0])), "rows or columns in a matrix")
    return NamedMatrix(operand.value)


def _keeps_signals(term: Term) -> bool:
    """Does Lean number its signals as blackwell does?"""
    return all(each.word not in ("copies", "minimal", "about") for each in subterms([term]))


def stitchers(data: Data, spelt: str, meaning: Stitchers) -> Term:
    term = CLASSES.get(spelt) or Term("given", "maps", label=spelt)
    data.values[term] = meaning
    return term


def convolutions(data: Data, meaning: Stitchers, outputs: int) -> Term:
    kernel: Any = meaning.kernel
    options = f" (inputs := {meaning.channels})" * (meaning.channels > 1)
    options += f" (outputs := {outputs})" * (outputs > 1) + " (bias := false)" * (not meaning.bias)
    options += " (circular := true)" * kernel.circular
    # Lean finds the padding on the right from the bottom's size, so one text may have two.
    spelt = f"conv {kernel.width} {kernel.left}{options}"
    term = Term("given", "maps", [number(kernel.right)], spelt)
    data.values[term] = meaning
    return term


class Operands:
    """Unless `with_variables`, Python works `about` out."""

    def __init__(self, data: Data, with_variables: bool) -> None:
        self.data, self.with_variables = data, with_variables
        self.any_class = False  # whether a variable may stand for a class that Lean lacks
        self.classes: dict[str, Term] = {}
        self._built: dict[Term, Operand] = {}  # the experiments that Lean builds from their parts
        for name, term in CLASSES.items():
            data.values[term] = Stitchers(meaning_of(name).family, meaning_of(name).bias)

    def noted(self, operand: Operand) -> str:
        if not operand.written:
            self.data.worked_out[clipped(operand.source)] = None
        return operand.source

    def term(self, operand: Operand) -> Term:
        """Where nothing says what sort it is. It meets others by position."""
        value, shown = operand.value, clipped(operand.source) or "a constant"
        if isinstance(value, bool | int | Fraction):
            self.noted(operand)
            return number(value) if type(value) is not bool else TRUE if value else FALSE
        if isinstance(value, str | tuple) and value in ("uniform", ()):
            return UNIFORM if value else NOTHING
        if isinstance(value, MapClass) and value.name in CLASSES:
            return CLASSES[value.name]
        if isinstance(value, MapClass) and self.any_class:
            name = numbered("S", len(self.classes) + 1)
            return self.classes.setdefault(value.name, Term("variable", "maps", label=name))
        if isinstance(value, Network):
            return self.network(operand)
        if has_variable(value):
            return self.variable(operand)
        if _has_names(getattr(value, "loss", value)):
            raise Undecided(f"{shown} has names, which Lean cannot match here")
        if isinstance(value, DecisionProblem):
            return self.data.problem(value.loss, self.data.prior(value.prior), self.noted(operand))
        if isinstance(value, list | tuple) and all(type(x) in (int, Fraction) for x in value):
            return self.data.prior(read_prior(value, len(value)), self.noted(operand))
        if isinstance(value, list | tuple | Matrix):
            return self.experiment(operand)
        if isinstance(value, MapClass | str):
            raise Undecided(f"{shown} has no definition in Lean")
        raise Undecided(f"{shown} is not a rational number, and has no definition in Lean")

    def problem(self, loss: Operand, prior: Operand | None = None) -> Term:
        if isinstance(loss.value, str):
            raise Undecided(_UNLISTED_LOSS)
        problem = DecisionProblem(loss.value, prior and prior.value)
        return self.term(
            Operand(problem, loss.source, loss.written and (not prior or prior.written))
        )

    def applied(self, word: str, *parts: Term) -> Term:
        """By position, as the laws apply a word."""
        if word in ("+", "-", "*") and all(each.word == "number" for each in parts):
            return number(calculate(word, [Fraction(each.label) for each in parts]))
        if word in _UNKNOWN_TO_LAWS:
            is_power = word != "**" or terms.fits(parts[1], "whole")
            if not (is_power and all(terms.fits(x, "number") for x in parts[word == "if" :])):
                raise Undecided(f"Lean has no definition for this use of '{word}'")
            if word in ("/", "neg") and any(x.word == "variable" for x in subterms(parts)):
                return self._as_laws_write(word, parts)
            return Term(word, "number", parts)
        if word == "@" and not _keeps_signals(parts[0]):
            if parts[0] not in self._built:
                raise Undecided("Lean numbers the signals of copies and of about in another way")
            parts = self.literal(self._built[parts[0]]), parts[1]
        try:
            return terms.make(word, *parts)
        except (Undecided, KeyError):
            raise Undecided(f"Lean has no definition for this use of '{word}'") from None

    def _as_laws_write(self, word: str, parts: tuple[Term, ...]) -> Term:
        if word == "neg":
            return terms.make("*", number(-1), *parts)
        if parts[1].word != "number" or not parts[1].label:
            return Term(word, "number", parts)
        return terms.make("*", number(1 / Fraction(parts[1].label)), parts[0])

    def literal(self, operand: Operand, rows: Matrix | None = None) -> Term:
        """`rows` are its entries, once they are matched by name to something else."""
        own = _entries(operand)
        source = self.noted(operand)
        if rows is not None and rows != own:
            source = f"{source}, with its rows or columns matched by name"
            self.data.worked_out[source] = None
        return self.data.matrix("experiment", own if rows is None else rows, source)

    def experiment(self, operand: Operand, rows: Matrix | None = None) -> Term:
        """With numbered states. Lean builds it if it can."""
        if operand.word != "about" and (rows is None or rows == _entries(operand)):
            noted = dict(self.data.worked_out)
            with suppress(Undecided, InputError):
                self._built[term := self._build(operand)] = operand
                return term
            self.data.worked_out = noted
        return self.literal(operand, rows)

    def _build(self, operand: Operand) -> Term:
        word, parts = operand.word, operand.parts
        values = [part.value for part in parts]
        if not parts or any(map(_has_names, values)) or max(operand.value.shape) > SIDE:
            raise Undecided
        if word == "copies" and NamedMatrix(values[0]).shape[1] ** values[1] > _COPIES:
            raise Undecided
        given = list(map(self.term, parts))
        if word == "product":
            term = given[0]
            for factor in given[1:]:
                term = self.applied(word, term, factor)
        elif word == "mixture":
            if [each.sort for each in given] not in (_TWO, [*_TWO, "number", "number"]):
                raise Undecided
            term = self.applied(word, *[*given, number(Fraction(1, 2))][:3])
        elif word in FAMILIES:
            term = self.family(word, *given)
        else:
            term = self.applied(word.replace("garble", "@"), *given)
        term.signals = term.signals or number(operand.value.shape[1])
        return term

    def family(self, word: str, *parts: Term) -> Term:
        *sizes, chance = parts
        if (
            len(sizes) != (word == "erasure")
            or chance.sort != "number"
            or not all(x.word == "number" for x in sizes)
        ):
            raise Undecided(f"Lean has no definition for this use of '{word}'")
        states = sizes[0].label if sizes else 2
        signals = number(states + (word in ("bec", "erasure")))
        return Term(word, "experiment", parts, states=number(states), signals=signals)

    def _about(self, *operands: Operand) -> list[Term] | None:
        """The experiments as Lean builds them, if all are about one variable."""
        if self.with_variables and all(x.word == "about" and x.parts for x in operands):
            labels = [self.variable(each.parts[0]) for each in operands]
            if len(set(labels)) == 1:
                return [terms.make("about", labels[0], self.variable(x.parts[1])) for x in operands]
        return None

    def pair(self, P: Operand, Q: Operand) -> list[Term]:
        rows = aligned(P.value, Q.value)
        return self._about(P, Q) or [self.experiment(*each) for each in zip((P, Q), rows)]

    def equal(self, P: Operand, Q: Operand) -> Term:
        if not any(isinstance(each.value, Matrix) for each in (P, Q)):
            raise Undecided("Lean is given comparisons of rational numbers and of matrices only")
        first, second = _entries(P), _entries(Q)
        if first.shape != second.shape:
            raise Undecided("it compares matrices of different shapes")
        second = second.with_rows(first.states).with_columns(first.signals)
        sides = [(self.experiment(*each), each) for each in zip((P, Q), (first, second))]
        parts = [term if _keeps_signals(term) else self.literal(*each) for term, each in sides]
        return Term("equal", "truth", parts)

    def variable(self, operand: Operand) -> Term:
        """A network stands for its bottom."""
        if isinstance(operand.value, Network):
            return terms.make("bottom", self.network(operand))
        return self.data.variable(
            as_variable(operand.value), self.noted(operand._replace(written=False))
        )

    def network(self, operand: Operand) -> Term:
        A: Network = operand.value
        head = A.problem(A.bottom, A.layout, meaning_of("identity")).head
        sources = [each.source for each in operand.parts] or ["", ""]
        parts = list(map(self.data.variable, (A.bottom, A.label), sources))
        return self.data.network(
            parts[0], parts[1], Net(head, dict(zip(A.labels, A.loss))), self.noted(operand)
        )

    def maps(self, operand: Operand, inputs: RandomVariable, bottom: RandomVariable) -> Term:
        within: Any = as_class(operand.value)
        source, target = Layout.of(inputs, "the representation"), Layout.of(bottom, "the bottom")
        # This refuses a class that does not fit the two layouts.
        within.on(Matrix([[0] * source.size]), source, Matrix([[0] * target.size]), target)
        if within.kernel:
            meaning = Stitchers(within.family, within.bias, within.kernel, source.channels)
            return convolutions(self.data, meaning, target.channels)
        if within.family == "list" and not any(map(callable, within.members)):
            members = tuple([each.matrix(source) for each in within.members])
            spelt = f"among {rows_text(members)}".replace("\n  ", " ")
            return stitchers(self.data, spelt, Stitchers("list", members=members))
        return self.term(operand)

    def _prior(self, P: Term, first: Experiment, law: Any, given: Operand | None) -> Term | None:
        """None if the states are a variable's values, and the law has no name among them."""
        if given is None or isinstance(given.value, str):
            return UNIFORM
        if size_of(P).word == "number":
            moved = isinstance(given.value, dict) or tuple(given.value) != tuple(law)
            return self.data.prior(
                law, self.noted(given._replace(written=given.written and not moved))
            )
        if tuple(law) == tuple(getattr(first.states, "law", ())):
            return terms.make("prior_of", P.parts[0])
        return UNIFORM if is_uniform(law) else None

    def word(self, word: str, given: Mapping[str, Operand]) -> Term:
        """One of the `WORDS`, with its arguments named as in its signature."""
        ignored = ("solver", "width", "budget", "names")  # they sway a search, and not its question
        asked = {key: each for key, each in given.items() if key not in ignored}
        term: Term = getattr(self, WORDS[word])(word, **asked)
        return term

    def _order(self, word: str, P: Operand, Q: Operand) -> Term:
        return Term(word, "relation" if word == "compare" else "truth", self.pair(P, Q))

    def _deficiency(self, word: str, P: Operand, Q: Operand, prior: Operand | None = None) -> Term:
        word, parts = word.removesuffix("_bounds"), self.pair(P, Q)
        if prior is None or prior.value is None:
            return Term(word, "number", parts)
        first, second = aligned(P.value, Q.value)
        law = read_prior(prior.value, len(first), first.states or second.states)
        if not (weights := self._prior(parts[0], first, law, prior)):
            return self._deficiency(word, P._replace(word=""), Q._replace(word=""), prior)
        return Term(f"weighted_{word}", "number", [*parts, weights])

    def _risk(self, word: str, experiment: Operand, **given: Operand) -> Term:
        given = {key: each for key, each in given.items() if each.value is not None}
        values = {key: each.value for key, each in given.items()}
        if "rules" in values:
            raise Undecided("a risk under listed rules has no definition in Lean")
        if isinstance(values.get("loss"), str):
            raise Undecided(_UNLISTED_LOSS)
        first, stated = as_experiment(experiment.value), given.get("problem") or given.get("loss")
        if word == "minimax_risk":
            loss = values["problem"].loss if "problem" in values else values.get("loss")
            values, given = {"loss": loss, "prior": "uniform"}, {}
        problem = problem_for(first, values.pop("problem", None), **values)
        (P,) = (None if stated else self._about(experiment)) or [self.experiment(experiment)]
        weights = Operand(problem.prior, "", True) if "problem" in given else given.get("prior")
        if not (task := self._prior(P, first, problem.prior, weights)):
            return self._risk(word, experiment._replace(word="", parts=()), **given)
        if stated:
            in_order = NamedMatrix(getattr(stated.value, "loss", stated.value)) == problem.loss
            source = self.noted(stated._replace(written=stated.written and in_order))
            task = self.data.problem(problem.loss, task, source)
        word = "risk" if word in ("bayes_risk", "optimal_rule") else word
        return Term(word, "number", [P, task])

    def _separates(self, word: str, problem: Operand, P: Operand, Q: Operand) -> Term:
        first, second = aligned(P.value, Q.value)
        matched = problem.value.on_states_of(first.named(first.states or second.states, None))
        D = self.data.problem(matched.loss, self.data.prior(matched.prior), self.noted(problem))
        parts = [self.experiment(*each) for each in zip((P, Q), (first, second))]
        return terms.make(">", *[Term("risk", "number", [each, D]) for each in parts])

    def _garbles(self, word: str, garbling: Operand, P: Operand, Q: Operand) -> Term:
        first, second = aligned(P.value, Q.value)
        K = garbling_of(first, garbling.value)
        second = second.with_columns(K.signals)
        if K.shape[1] != second.shape[1]:
            raise Undecided("it compares matrices of different shapes")
        image = terms.make("@", self.literal(P, first), self.literal(garbling, K))
        return Term("equal", "truth", [image, self.literal(Q, second)])

    def _stitched(
        self,
        word: str,
        network: Operand,
        inputs: Operand | None = None,
        maps: Operand | None = None,
    ) -> Term:
        inputs = inputs or network
        parts = [self.variable(inputs), self.network(network)]
        parts += (
            [self.maps(maps, representation(inputs.value), network.value.bottom)] if maps else []
        )
        return Term(word.removeprefix("self_"), "number", parts)

    def _own_loss(self, word: str, network: Operand) -> Term:
        return Term(word, "number", [self.network(network)])

    def _reproduces(self, word: str, inputs: Operand, bottom: Operand, maps: Operand) -> Term:
        within = self.maps(maps, representation(inputs.value), representation(bottom.value))
        return Term(word, "truth", [self.variable(inputs), self.variable(bottom), within])

    def _mismatch(self, word: str, label: Operand, fit: Operand, target: Operand) -> Term:
        return Term(word, "number", list(map(self.variable, (label, fit, target))))
