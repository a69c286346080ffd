"""Lean proofs about given data. Each word gets a witness, which Lean's kernel then checks.

The witnesses are sought again, on the data just as Lean numbers them.
"""

from fractions import Fraction
from functools import reduce
from typing import Any

from blackwell_exact.information.entropy import function_of, independent
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.rules.order import least_risk
from blackwell_exact.kernel.rules.terms import NOTHING, UNIFORM, Term, make
from blackwell_exact.language.run import meaning_of
from blackwell_exact.lean import stitching
from blackwell_exact.lean.data import SIDE, Row, at_most, listed, rows_text
from blackwell_exact.lean.logic import CHECK, Logic, Shown, applied
from blackwell_exact.lean.statements import camel, nested, size_of
from blackwell_exact.lean.stitching import Stitch
from blackwell_exact.model import operations
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.model.variables import points
from blackwell_exact.order.dominance import dominates
from blackwell_exact.order.routes import attain_deficiency
from blackwell_exact.order.witnesses import best_actions
from blackwell_exact.risk.bayes import minimax_risk
from blackwell_exact.stitching.reproduction import mismatch

PRODUCTS = 300_000  # states x signals x signals or actions, in one word


class Prover(Logic):
    """A proof about a matrix, a variable or a network says what fractions it holds."""

    # Experiments, priors and problems

    def _given(self, term: Term, *parts: Term) -> Shown:
        value, name = self.data.values[term], term.label
        if term.sort == "prior":
            return Shown(value, f"(is_vector : ∀ s₀, {name} s₀ = _)")
        if term.sort == "variable":
            return Shown(self.data.column(term), f"(has_table : Has {name} _)")
        if term.sort == "network":
            bottom, label = map(self.show, parts)
            size, cases = len(bottom.value[0]), stitching.cases_text(value.head)
            follows = self.fact(f"Follows {name}.head {size} {cases}", stitching.by_cases(name))
            return Shown(
                term, f"({applied('runs_table', bottom, label, '_ rfl', follows)} : Runs {name} _)"
            )
        rows = Matrix.from_integers(value.numerators, value.denominators)
        return Shown(rows, f"(is_matrix : Is {name} _)")

    def _size(self, term: Term) -> Shown:
        term = self.data.bound.get(term, term)
        if term.word == "number":
            return Shown(term.label, f"(Eq.refl {term.label})")
        column = self.show(term.parts[0])
        return Shown(len(set(column.value)), applied("has_count", column))

    def _family(self, term: Term, *parts: Term) -> Shown:
        *sizes, last = parts
        shown = self._size(last) if term.word in ("perfect", "blank") else self.show(last)
        value = meaning_of(term.word)(*[each.label for each in sizes], shown.value)
        return Shown(value, applied(f"is_{camel(term.word)}", *map(self.spell, sizes), shown))

    _bsc = _bec = _z_channel = _erasure = _perfect = _blank = _family

    def _row(self, term: Term, *parts: Term) -> Shown:
        each = list(map(self.show, parts))
        proof = reduce(lambda rest, x: applied("is_cons", x, rest), each[::-1], "is_nil")
        return Shown([x.value for x in each], proof)

    def _entrywise(self, term: Term, *parts: Term) -> Shown:
        rows = self._row(term, *parts)
        return Shown(
            Matrix(rows.value),
            f"({applied('is_entrywise', rows)} : Is {self.spell.argument(term)} _)",
        )

    def _built(self, lemma: str, value: Matrix, *arguments: Shown | str) -> Shown:
        at_most(SIDE, value.shape[1], "signals in an experiment")
        return Shown(Matrix(value), applied(lemma, *arguments))

    def _product(self, term: Term, *parts: Term) -> Shown:
        P, Q = map(self.show, parts)
        return self._built("is_product", operations.product(P.value, Q.value), P, Q)

    def _copies(self, term: Term, experiment: Term, draws: Term) -> Shown:
        P = self.show(experiment)
        at_most(SIDE, draws.label, "draws")
        at_most(SIDE, P.value.shape[1] ** draws.label, "sequences of draws")
        value = operations.product(operations.blank(len(P.value)), *[P.value] * draws.label)
        return self._built("is_copies", value, P, str(draws.label))

    def _mixture(self, term: Term, *parts: Term) -> Shown:
        P, Q, t = map(self.show, parts)
        value = operations.mixture([P.value, Q.value], [t.value, 1 - t.value])
        return self._built("is_mixture", value, P, Q, t)

    def _times(self, term: Term, *parts: Term) -> Shown:
        P, K = self._affordable(*map(self.show, parts))
        return Shown(Matrix.__matmul__(P.value, K.value), applied("is_times", P, K))

    def _affordable(self, P: Shown, Q: Shown) -> tuple[Shown, Shown]:
        at_most(PRODUCTS, len(P.value) * P.value.shape[1] * Q.value.shape[1], "products in a word")
        return P, Q

    def problem(self, term: Term, states: Term) -> tuple[Shown, Shown]:
        """Its loss and its prior."""
        term, size = self.data.bound.get(term, term), self._size(states)
        each = range(size.value)
        loss = Shown(
            Matrix([[int(s != b) for b in each] for s in each]), applied("is_zeroOne", size)
        )
        if term.word in ("problem", "prior"):
            prior = self.problem(term.parts[-1], states)[1]
            return self.show(term.parts[0]) if term.word == "problem" else loss, prior
        if term == UNIFORM:
            return loss, Shown((Fraction(1, size.value),) * size.value, applied("is_uniform", size))
        return loss, self.show(term)

    # Words on experiments

    def _dominates(self, term: Term, *parts: Term) -> Shown:
        P, Q = self._affordable(*map(self.show, parts))
        found: Any = dominates(P.value, Q.value)
        if found:
            proof = applied("by_garbling", P, Q, rows_text(found.garbling), CHECK)
        else:
            proof = applied("by_problem", P, Q, _contest(P.value, Q.value, found.problem), CHECK)
        return self._truth(term, bool(found), proof)

    def _equal(self, term: Term, *parts: Term) -> Shown:
        P, Q = map(self.show, parts)
        return self._decided(term, Matrix.__eq__(P.value, Q.value), applied("is_equal", P, Q))

    def _deficiency(
        self, term: Term, first: Term, second: Term, weights: Term | None = None
    ) -> Shown:
        P, Q = self._affordable(self.show(first), self.show(second))
        prior = [self.problem(weights, size_of(first))[1]] if weights else []
        found = attain_deficiency(
            Experiment(P.value), Experiment(Q.value), prior[0].value if prior else None
        )
        actions = dict.fromkeys(zip(*found.loss))  # each once
        contest = _contest(P.value, Q.value, DecisionProblem(list(zip(*actions)), found.prior))
        proof = applied(
            f"is_{camel(term.word)}", P, Q, *prior, rows_text(found.garbling), contest, CHECK
        )
        return self._amount(term, found.deficiency, proof)

    _weighted_deficiency = _deficiency

    def _risk(self, term: Term, experiment: Term, problem: Term) -> Shown:
        return self._bayes(term, self.show(experiment), *self.problem(problem, size_of(experiment)))

    def _bayes(self, term: Term, P: Shown, loss: Shown, prior: Shown) -> Shown:
        self._affordable(P, loss)
        given = P.value, loss.value, prior.value
        value = least_risk(*given)
        witness = f"{listed(best_actions(*given))} ({as_text(value)})"
        return self._amount(term, value, applied("is_risk", P, loss, prior, witness, CHECK))

    def _minimax_risk(self, term: Term, experiment: Term, problem: Term) -> Shown:
        P, loss = self._affordable(
            self.show(experiment), self.problem(problem, size_of(experiment))[0]
        )
        found = minimax_risk(P.value, loss=loss.value)
        acts = listed(best_actions(P.value, loss.value, found.prior))
        witness = f"{rows_text(found.rule)} {listed(found.prior)} {acts} ({as_text(found.value)})"
        return self._amount(term, found.value, applied("is_minimaxRisk", P, loss, witness, CHECK))

    def _hockey_stick(self, term: Term, *parts: Term) -> Shown:
        P, gamma = map(self.show, parts)
        value: Any = sum([max(a - gamma.value * b, 0) for a, b in zip(*P.value)], Fraction(0))
        return self._amount(term, value, applied("is_hockeyStick", P, gamma))

    # Random variables, each as its numbers at each outcome

    def _tuple(self, term: Term, *parts: Term) -> Shown:
        if term == NOTHING:
            return Shown(
                [()] * len(self.data.masses), "(has_nothing : Has (nothing : Variable Ω) _)"
            )
        if len(parts) == 1:
            return self.show(parts[0])
        X, Z = map(self.show, nested(term).parts)
        return Shown([x + z for x, z in zip(X.value, Z.value)], applied("has_pair", X, Z))

    def _bottom(self, term: Term, network: Term) -> Shown:
        A = self.show(network)
        return Shown(self.show(A.value.parts[term.word == "label"]).value, f"{A.proof}.{term.word}")

    _label = _bottom

    def _about(self, term: Term, *parts: Term) -> Shown:
        Y, X = map(self.show, parts)
        labels, signals = map(stitching.indices, (Y.value, X.value))
        weights = [[Fraction(0)] * len(set(signals)) for _ in set(labels)]
        for s, x, mass in zip(labels, signals, self.data.masses):
            weights[s][x] += mass
        return Shown(Experiment.from_counts(weights), applied("is_about", Y, X))

    def _prior_of(self, term: Term, label: Term) -> Shown:
        Y, law = self.show(label), dict[Row, Fraction]()
        for value, mass in zip(Y.value, self.data.masses):
            law[value] = law.get(value, 0) + mass
        return Shown(tuple(law.values()), applied("is_priorOf", Y))

    def _on_variables(self, term: Term, *parts: Term) -> Shown:
        shown = list(map(self.show, parts))
        each = [points(*x.value, weights=self.data.masses) for x in shown]
        proof = applied(f"is_{camel(term.word)}", *shown)
        if term.word == "mismatch":
            return self._amount(term, mismatch(*each).value, proof)
        found = independent(*each[:2], given=each[2]) if each[2:] else function_of(*each)
        return self._decided(term, bool(found), proof)

    _independent = _function_of = _mismatch = _on_variables

    # Stitching

    def _task_risk(self, term: Term, network: Term, variable: Term) -> Shown:
        A, label = self.show(network), make("label", network)
        loss = Shown(self.data.loss_of(A.value), applied("is_loss", A))
        about, prior = make("about", label, variable), make("prior_of", label)
        return self._bayes(term, self.show(about), loss, self.show(prior))

    def _stitch(self, inputs: Term, bottom: Term, maps: Term) -> Stitch:
        r, target = self.show(inputs), self.show(bottom)
        return Stitch(r.value, target.value, self.data.values[maps], r.proof)

    def _task(self, network: Term) -> stitching.Task:
        A, labels = self.show(network).value, self.show(make("label", network)).value
        head = self.data.values[A].head
        return self.data.masses, tuple(stitching.indices(labels)), self.data.loss_of(A), head

    def _own_loss(self, term: Term, network: Term) -> Shown:
        value = stitching.own_loss(self._task(network), self.show(make("bottom", network)).value)
        return self._amount(term, value, applied("is_ownLoss", self.show(network)))

    def _stitched_loss(self, term: Term, inputs: Term, network: Term, maps: Term) -> Shown:
        stitch = self._stitch(inputs, make("bottom", network), maps)
        return self._amount(term, *stitch.least_loss(self._task(network), self.show(network).proof))

    def _reproduces(self, term: Term, inputs: Term, bottom: Term, maps: Term) -> Shown:
        return self._truth(
            term, *self._stitch(inputs, bottom, maps).reproduces(self.show(bottom).proof)
        )


def _contest(P: Matrix, Q: Matrix, problem: DecisionProblem) -> str:
    """Losses that are not negative are quicker to check, and a shift changes no comparison."""
    loss = Matrix([[each - min(Fraction(0), *row) for each in row] for row in problem.loss])
    given = [(each, loss, problem.prior) for each in (P, Q)]
    parts = [rows_text(loss), listed(problem.prior), str(loss.shape[1])]
    parts += [listed(best_actions(*each)) for each in given]
    return f"⟨{', '.join(parts + [as_text(least_risk(*each)) for each in given])}⟩"
