"""Entropy, mutual information, divergences, independence, and risks that are no linear program.

These need no witness: each fact holds its question, and the checker works the answer out exactly.
Amounts of information are in bits.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import itemgetter, mul
from typing import Any, Literal

from blackwell_exact.kernel.arithmetic import INFINITY, calculate, show_factor, show_value
from blackwell_exact.kernel.facts import Fact, require, require_prior, require_stochastic
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import metered, spend
from blackwell_exact.kernel.numbers import common_denominator, show
from blackwell_exact.kernel.reals.number import as_real, in_bits, log2, log_sum, total
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.order import require_problem

Law = Sequence[Fraction]
Score = Literal["log", "brier", "guesses"]
Places = Sequence[int]  # some of the variables, by position


def _nats(masses: Sequence[Any], whole: int) -> Any:
    """The entropy of the law masses / whole."""
    pairs = [(-mass, mass) for mass in masses if mass != 0]
    return log_sum([*pairs, (whole, whole)]) / whole


def entropy(law: Law) -> Any:
    return in_bits(_nats(*common_denominator(law)))


def information(P: Matrix, prior: Law) -> Any:
    """H(signal) - H(signal | state)."""
    margin = Matrix([prior]) @ P
    rows = zip(prior, P.numerators, P.denominators)
    noise = [-weight * _nats(row, whole) for weight, row, whole in rows]
    return in_bits(total([_nats(margin.numerators[0], margin.denominators[0]), *noise]))


def _rules_out(p: Law, q: Law) -> bool:
    """Does q rule out something that can happen under p?"""
    return any(b == 0 and a != 0 for a, b in zip(p, q))


def kl(p: Law, q: Law) -> Any:
    if _rules_out(p, q):
        return INFINITY
    return in_bits(log_sum(x for a, b in zip(p, q) if a != 0 for x in ((a, a), (-a, b))))


@metered()
def renyi(p: Law, q: Law, order: Fraction | None) -> Any:
    """log(sum of p^order q^(1 - order)) / (order - 1), with its limits at 1 and at infinity."""
    if order == 1:
        return kl(p, q)
    shared = [(a, b) for a, b in zip(p, q) if a != 0 and b != 0]
    if not shared or ((order is None or order > 1) and _rules_out(p, q)):
        return INFINITY
    if order is None:
        return log2(max([a / b for a, b in shared]))
    terms = [as_real(calculate("**", [a / b, order])) * b for a, b in shared]
    return log2(total(terms)) / (order - 1)


def _chi_squared(p: Law, q: Law) -> Any:
    return INFINITY if _rules_out(p, q) else total(a * a / b for a, b in zip(p, q) if b != 0) - 1


_DIVERGENCES: dict[str, Callable[[Law, Law], Any]] = {
    "kl": kl,
    "chi_squared": _chi_squared,
    "total_variation": lambda p, q: total(abs(a - b) for a, b in zip(p, q)) / 2,
    "squared_hellinger": lambda p, q: 1 - total(calculate("sqrt", [a * b]) for a, b in zip(p, q)),
}


@dataclass(frozen=True)
class Divergence(Fact[Any]):
    """Of the first row of `laws` from the second. Only `renyi` has an `order`; None is infinite."""

    kind = "divergence"
    name: Literal["kl", "renyi", "total_variation", "chi_squared", "squared_hellinger"]
    laws: Matrix
    order: Fraction | None

    def check(self) -> Any:
        require(len(self.laws) == 2, "a divergence compares two laws, not {}", len(self.laws))
        require_stochastic(self.laws, "the laws")
        p, q = self.laws
        if self.name != "renyi":
            return _DIVERGENCES[self.name](p, q)
        require(self.order is None or self.order >= 0, "the order is negative")
        return renyi(p, q, self.order)

    def statement(self) -> str:
        order = f" of order {show(INFINITY if self.order is None else self.order)}"
        return (
            f"{self.name}{order * (self.name == 'renyi')}, of the first row of "
            f"{self.laws.inline()} from the second, is {show_value(self.established())}"
        )


def _score(name: Score, P: Matrix, prior: Law) -> Any:
    if name == "log":
        return entropy(prior) - information(P, prior)
    spend(10 * len(P) * P.shape[1])
    joint = [[weight * chance for weight, chance in zip(prior, column)] for column in zip(*P)]
    if name == "guesses":
        ranked = [enumerate(sorted(masses, reverse=True), 1) for masses in joint]
        return total(sum([rank * mass for rank, mass in each]) for each in ranked)
    seen = [masses for masses in joint if sum(masses) != 0]
    return 1 - total(sum([mass * mass for mass in masses]) / sum(masses) for masses in seen)


@dataclass(frozen=True)
class ChannelMeasure(Fact[Any]):
    """The mutual information of state and signal, or the Bayes risk under a scoring rule."""

    kind = "channel-measure"
    name: Literal["mutual_information", "log", "brier", "guesses"]
    P: Matrix
    prior: tuple[Fraction, ...]

    def check(self) -> Any:
        require_stochastic(self.P, "P")
        require_prior(self.prior, len(self.P))
        if self.name == "mutual_information":
            return information(self.P, self.prior)
        return _score(self.name, self.P, self.prior)

    def statement(self) -> str:
        what = f"risk under the {self.name} loss"
        what = "mutual information in bits" if self.name == "mutual_information" else what
        return (
            f"the {what} of {self.P.inline()}, with the prior {show_prior(self.prior)}, is "
            f"{show_value(self.established())}"
        )


@dataclass(frozen=True)
class RuleRisk(Fact[Fraction]):
    """The least risk among the `rules`, each a stochastic matrix of signals x actions."""

    kind = "rule-risk"
    P: Matrix
    loss: Matrix
    prior: tuple[Fraction, ...]
    rules: tuple[Matrix, ...]

    def check(self) -> Fraction:
        require_stochastic(self.P, "P")
        require_problem(self.loss, self.prior, len(self.P))
        shapes = {rule.shape for rule in self.rules}
        require(shapes == {(self.P.shape[1], self.loss.shape[1])}, "the rules do not fit")
        for rule in self.rules:
            require_stochastic(rule, "a rule")
        return min(self.risks)

    @cached_property
    def risks(self) -> tuple[Fraction, ...]:
        costs = [[weight * cost for cost in row] for weight, row in zip(self.prior, self.loss)]
        images = (calculate("@", [self.P, rule]) for rule in self.rules)
        return tuple([total(sum(map(mul, *rows)) for rows in zip(costs, x)) for x in images])

    def statement(self) -> str:
        return (
            f"the least risk of {self.P.inline()} under the loss {self.loss.inline()} and the "
            f"prior {show_prior(self.prior)}, among the rules "
            f"{', '.join(map(Matrix.inline, self.rules))}, is {show(self.established())}"
        )


_QUESTIONS = {  # for each, its wording, and how many variables it takes
    "entropy": ("the entropy in bits of variable 1 given variable 2", range(2, 3)),
    "mutual_information": ("the information in bits between 1 and 2 given 3", range(3, 4)),
    "independent": ("that variables 1 and 2 are independent given variable 3", range(3, 4)),
    "function_of": ("that variable 1 is a function of variable 2", range(2, 3)),
    "markov": ("that the variables form a Markov chain", range(3, 1000)),
}


@dataclass(frozen=True)
class OfVariables(Fact[Any]):
    """A question about a joint law. An outcome lists a number for the value of each variable."""

    kind = "of-variables"
    name: Literal["entropy", "mutual_information", "independent", "function_of", "markov"]
    outcomes: tuple[tuple[int, ...], ...]
    masses: tuple[Fraction, ...]

    def check(self) -> Any:
        counts = set(map(len, self.outcomes))
        fits = len(counts) == 1 and min(counts) in _QUESTIONS[self.name][1]
        require(fits, "the outcomes do not list the variables that {} takes", self.name)
        require(len(set(self.outcomes)) == len(self.outcomes), "an outcome is listed twice")
        require_prior(self.masses, len(self.outcomes))
        law = _Joint(self.outcomes, self.masses)
        if self.name == "entropy":
            return in_bits(law.nats([0, 1]) - law.nats([1]))
        if self.name == "mutual_information":
            apart = law.nats([0, 2]) + law.nats([1, 2])
            return in_bits(apart - law.nats([0, 1, 2]) - law.nats([2]))
        if self.name == "function_of":
            return len(law.margin([0, 1])) == len(law.margin([1]))
        if self.name == "independent":
            return law.are_independent([0], [1], [2])
        links = range(1, min(counts) - 1)
        return all(law.are_independent(range(at), [at + 1], [at]) for at in links)

    def statement(self) -> str:
        law = Matrix([(*outcome, mass) for outcome, mass in zip(self.outcomes, self.masses)])
        return (
            f"{_QUESTIONS[self.name][0]} is {show_value(self.established())}, where each row of "
            f"{law.inline()} is an outcome and then its probability"
        )


class _Joint:
    """The outcomes that can occur, with their masses over one denominator."""

    def __init__(self, outcomes: Iterable[tuple[int, ...]], masses: Law) -> None:
        weights, self.whole = common_denominator(masses)
        self.weights = {outcome: own for outcome, own in zip(outcomes, weights) if own != 0}

    def margin(self, places: Places) -> dict[Any, Any]:
        spend(len(self.weights) * len(places))
        found: dict[Any, Any] = {}
        for key, weight in zip(map(itemgetter(*places), self.weights), self.weights.values()):
            found[key] = found.get(key, 0) + weight
        return found

    def nats(self, places: Places) -> Any:
        return _nats(list(self.margin(places).values()), self.whole)

    def are_independent(self, x: Places, y: Places, given: Places) -> bool:
        """p(x, y, z) p(z) = p(x, z) p(y, z) where the left is positive leaves none elsewhere."""
        parts = [*x, *y, *given], given, [*x, *given], [*y, *given]
        margins = [(itemgetter(*places), self.margin(places)) for places in parts]
        masses = ([margin[key(outcome)] for key, margin in margins] for outcome in self.weights)
        return all(a * b == c * d for a, b, c, d in masses)


@dataclass(frozen=True)
class Summand:
    weight: Fraction
    P: Matrix
    prior: tuple[Fraction, ...]


@dataclass(frozen=True)
class Amount:
    """A weighted sum of mutual informations, plus a constant."""

    terms: tuple[Summand, ...]
    constant: Fraction

    def value(self) -> Any:
        measures = [ChannelMeasure("mutual_information", x.P, x.prior).check() for x in self.terms]
        return total([self.constant, *[x.weight * own for x, own in zip(self.terms, measures)]])

    def __str__(self) -> str:
        terms = [
            f"{show_factor(x.weight)} * " * (x.weight != 1)
            + f"I({x.P.inline()}, prior {show_prior(x.prior)})"
            for x in self.terms
        ]
        return " + ".join(terms + [show(self.constant)] * bool(self.constant or not terms))


@dataclass(frozen=True)
class InformationComparison(Fact[bool]):
    """As release 0.1 wrote it. The checker no longer needs its `proof`."""

    kind = "information-comparison"
    left: Amount
    relation: Literal["<", "<=", "==", "!=", ">=", ">"]
    right: Amount
    proof: int | tuple[Fraction, ...]

    def check(self) -> bool:
        return bool(calculate(self.relation, [self.left.value(), self.right.value()]))

    def statement(self) -> str:
        comparison = f"in bits, {self.left} {self.relation} {self.right}"
        return comparison if self.established() else f"it is false that, {comparison}"
