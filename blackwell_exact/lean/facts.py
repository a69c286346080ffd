"""What a certificate of one fact, or of a formula over facts, says: as a term."""

from fractions import Fraction
from functools import partial, reduce
from typing import Any

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.factors import Factors
from blackwell_exact.kernel.facts import Fact, OrderFact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.factors import FactorOrder
from blackwell_exact.kernel.rules.networks import Maps
from blackwell_exact.kernel.rules.terms import UNIFORM, Term, make, number
from blackwell_exact.lean.data import Net, Stitchers
from blackwell_exact.lean.operands import Operand, Operands, convolutions, stitchers
from blackwell_exact.lean.reading import negation, relation
from blackwell_exact.lean.statements import joined
from blackwell_exact.model.variables import RandomVariable, Source

_PARTS = {"own loss": 1, "head slack": 1, "information gap": 2}  # with the arguments they take


class Facts:
    def __init__(self, operands: Operands) -> None:
        self.operands, self.data = operands, operands.data

    def statement(self, fact: Any) -> Term:
        """That its question has the answer which it establishes."""
        fact = fact.fact if fact.kind == "claim" else fact
        term, value = self.term(fact), fact.established()
        if isinstance(value, bool):
            return term
        if isinstance(value, Interval):
            ends = number(value.lower), term, number(value.upper)
            return make("and", make("<=", *ends[:2]), make("<=", *ends[1:]))
        return self._compared(term, self.term(value))

    def term(self, item: Any) -> Term:
        if isinstance(item, str):
            return Term("word", "word", label=item)
        if not isinstance(item, Fact):
            return self.operands.term(Operand(item, "", True))
        kind = item.kind.replace("-", "_").replace("factors_relation", "relation")
        kind = "dominates" if isinstance(item, OrderFact | FactorOrder) else kind
        if not hasattr(self, f"_{kind}"):
            raise Undecided(f"Lean has no definition for a fact of kind {item.kind}")
        found: Term = getattr(self, f"_{kind}")(item)
        return found

    def _compared(self, *sides: Term) -> Term:
        first, second = sorted(sides, key=lambda side: side.sort == "word")
        if (first.sort, second.sort) == ("relation", "word"):
            return relation(second.label, *first.parts)
        if first.sort == second.sort == "experiment" and first.signals == second.signals:
            return Term("equal", "truth", sides)
        return self.operands.applied("iff" if first.sort == "truth" else "==", *sides)

    def _word(self, fact: Any) -> Term:
        return self.term(fact.text)

    def _operation(self, fact: Any) -> Term:
        word, parts = fact.operator, list(map(self.term, fact.operands))
        if word in ("==", "!="):
            return self._compared(*parts) if word == "==" else negation(self._compared(*parts))
        if word == "implies" and len(parts) == 1:
            raise Undecided("its assumption is false, so it proves nothing")
        if word in ("and", "or"):
            return joined(word, parts)
        return (
            parts[0]
            if word in ("+", "*", "min", "max") and not parts[1:]
            else self.operands.applied(word, *parts)
        )

    def _pair(self, fact: Any) -> list[Term]:
        return [self._experiment(getattr(fact, name), name) for name in "PQ"]

    def _experiment(self, given: Matrix | Factors, name: str) -> Term:
        if isinstance(given, Matrix):
            return self.data.matrix("experiment", given, name)
        each = [(self.data.matrix("experiment", x.experiment), x.draws) for x in given]
        factors = [P if draws == 1 else make("copies", P, number(draws)) for P, draws in each]
        return reduce(partial(make, "product"), factors)

    def _dominates(self, fact: Any) -> Term:
        return make("dominates", *self._pair(fact))

    def _relation(self, fact: Any) -> Term:
        return Term("compare", "relation", self._pair(fact.forward))

    def _deficiency(self, fact: Any) -> Term:
        if fact.weights is None:
            return make("deficiency", *self._pair(fact))
        return make(
            "weighted_deficiency", *self._pair(fact), self.data.prior(fact.weights, "prior")
        )

    _deficiency_bounds = _curve_gap = _deficiency

    def _bayes_risk(self, fact: Any) -> Term:
        word = fact.kind.removeprefix("bayes-").replace("-", "_")
        prior = UNIFORM if word == "minimax_risk" else self.data.prior(fact.prior, "prior")
        P = self.data.matrix("experiment", fact.P, "P")
        return make(word, P, self.data.problem(fact.loss, prior, "loss"))

    _minimax_risk = _value_of_information = _bayes_risk

    def _hockey_stick(self, fact: Any) -> Term:
        return make("hockey_stick", self.data.matrix("experiment", fact.P, "P"), number(fact.gamma))

    def _variable(self, values: Any, masses: tuple[Fraction, ...], name: str) -> Term:
        """Points with the same masses are the same points."""
        return self.data.variable(RandomVariable((Source(masses, masses),), tuple(values)), name)

    def _maps(self, maps: Maps) -> Term:
        meaning = Stitchers(maps.family, maps.bias, maps.kernel, maps.channels)
        if maps.kernel:
            return convolutions(self.data, meaning, maps.weights_shape[0])
        if maps.family not in ("affine", "identity", "permutations", "functions"):
            raise Undecided(f"Lean has no definition for {maps.describe()}")
        is_linear = maps.family == "affine" and not maps.bias
        return stitchers(self.data, "linear" if is_linear else maps.family, meaning)

    def _stitching_penalty(self, fact: Any) -> Term:
        problem, maps = fact.problem, fact.problem.maps
        layers = (maps.inputs, "r"), (maps.bottom, "bottom"), (map(Fraction, problem.labels), "Y")
        r, bottom, Y = (self._variable(values, problem.masses, name) for values, name in layers)
        A = self.data.network(bottom, Y, Net(problem.head, dict(enumerate(problem.loss))), "A")
        return make("penalty", r, A, self._maps(maps))

    def _stitching_part(self, fact: Any) -> Term:
        parts, count = self._stitching_penalty(fact.penalty).parts, _PARTS.get(fact.part, 3)
        return make(fact.part.replace(" ", "_"), *(parts[1:2] if count == 1 else parts[:count]))

    def _reproduction(self, fact: Any) -> Term:
        maps: Maps = fact.maps
        masses = (Fraction(1, len(maps.inputs)),) * len(maps.inputs)
        layers: list[tuple[Matrix, str]] = [(maps.inputs, "r"), (maps.bottom, "bottom")]
        return make(
            "reproduces", *[self._variable(x, masses, name) for x, name in layers], self._maps(maps)
        )
