"""The stitching penalty: the least loss of head(s(r)) over a class, less the network's own."""

from __future__ import annotations

from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import STEPS
from blackwell_exact.kernel.numbers import printable, show
from blackwell_exact.kernel.rules.networks import Head, StitchingProblem
from blackwell_exact.kernel.rules.stitching import (
    LowerBound,
    Part,
    StitchingPart,
    StitchingPenalty,
    enumeration_steps,
)
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.numbers import Number, whole
from blackwell_exact.model.variables import Variable
from blackwell_exact.results import Amount, Quantity, Tabular, ask
from blackwell_exact.stitching.branching import plainest, solve_or_refute
from blackwell_exact.stitching.heads import Layout
from blackwell_exact.stitching.linear_search import Found, best_linear_map
from blackwell_exact.stitching.maps import MapChoice, MapClass, StitchingMap, as_class
from blackwell_exact.stitching.networks import Network, representation
from blackwell_exact.stitching.reproduction import matching_order

BUDGET = 10_000_000  # steps, each about one exact dot product
MOST_BUDGET = STEPS // 2  # leaves the checker room to repeat the search

Input = tuple[Fraction, ...]


class PenaltyPart(Quantity[Amount]):
    fact: StitchingPart

    def summary(self) -> str:
        return f"The {self.fact.part} is {show_with_decimal(self.value)}."


def _part(name: Part) -> cached_property[Amount]:
    return cached_property(lambda self: self.part(name).value)


class Penalty(Quantity[Amount]):
    """A stitching penalty, with the parts that it is made of.

        penalty = stitched_loss - own_loss = information_gap + stitch_slack - head_slack

    Attributes
    ----------
    own_loss, stitched_loss : Fraction or Interval
        The head's loss on its own bottom, and its least loss after a map of the inputs.
    information_gap : Fraction
        The Bayes risk of the inputs, less that of the bottom.
    stitch_slack : Fraction or Interval
        The stitched loss, less the Bayes risk of the inputs.
    head_slack : Fraction
        The own loss, less the Bayes risk of the bottom.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Y = bx.points(0, 0, 1, 1)
    >>> A = bx.network(bx.points(-1, 1, 1, 1), head=bx.z > 0, label=Y)
    >>> found = bx.penalty(Y, A, bx.affine)
    >>> print(found.value, found.information_gap, found.stitch_slack, found.head_slack)
    -1/4 -1/4 0 0
    """

    fact: StitchingPenalty
    own_loss, stitched_loss = _part("own loss"), _part("stitched loss")
    information_gap = _part("information gap")
    stitch_slack, head_slack = _part("stitch slack"), _part("head slack")

    def __init__(self, inputs: Variable, network: Network, within: MapClass, budget: int) -> None:
        variable = representation(inputs)
        self.network, self.within, self.budget = network, within, budget
        self._source = Layout.of(variable, "the representation")
        problem = network.problem(variable, self._source, within)
        if network.needs_table_inputs:
            self._require_in_table(problem)
        super().__init__(ask(("penalty", problem), lambda: _search(problem, budget), str(budget)))

    def _require_in_table(self, problem: StitchingProblem) -> None:
        maps = problem.maps
        if maps.is_linear or enumeration_steps(problem) > max(self.budget, BUDGET):
            raise InputError(
                f"a map in the class {self.within} can leave the head's table; "
                "say what the head does there with lookup(..., otherwise=action)"
            )
        for member in maps.each() if maps.family != "functions" else ():
            self.network.require_in_table(maps.values(member), f"a map in the class {self.within}")

    def part(self, name: Part) -> PenaltyPart:
        """One term of the decomposition, with a certificate of its own."""
        return PenaltyPart(StitchingPart(name, self.fact))

    @cached_property
    def map(self) -> StitchingMap:
        """The best map found, which attains `.upper`. Call it on a value or a random variable."""
        maps = self.fact.problem.maps
        if self.network.needs_table_inputs:  # the checker gives other inputs a stand-in action
            self.network.require_in_table(maps.values(self.fact.map), "the best map")
        return StitchingMap(self.fact.map, self.within, maps, self._source, self.network.layout)

    @cached_property
    def self_penalty(self) -> Amount | None:
        """The penalty of the bottom itself. None if the class cannot map it into its own space."""
        maps = self.fact.problem.maps
        if self._source.shape == self.network.layout.shape and maps.inputs == maps.bottom:
            return self.value
        try:
            return Penalty(self.network, self.network, self.within, self.budget).value
        except InputError:
            return None

    def summary(self) -> str:
        name, found = self.network.loss_name, "" if self.exact else ", the best map found"
        rows = [
            (f"the network's own {name}", self.own_loss, ""),
            (f"best stitched {name}", self.stitched_loss, f"by {self.map}{found}"),
            ("information gap", self.information_gap, "Bayes risk, less the bottom's"),
            ("+ slack of the stitch", self.stitch_slack, f"stitched {name} above Bayes risk"),
            ("- slack of the head", self.head_slack, f"own {name} above Bayes risk"),
            ("self-stitching penalty", self.self_penalty, ""),
        ]
        cells = [(title, show(value), note) for title, value, note in rows if value is not None]
        left, middle = (max(len(cell[column]) for cell in cells) for column in (0, 1))
        lines = [f"  {a:{left}}   {b:{middle}}   {note}".rstrip() for a, b, note in cells]
        past = "" if self.exact else f" The budget of {self.budget:,} steps ran out."
        heading = f"The penalty is {show_with_decimal(self.value)}.{past}"
        return "\n".join(map(printable, [heading, *lines]))

    def witnesses(self) -> dict[str, Tabular]:
        title = "A best map" if self.exact else "The best map found"
        return {} if self.map.is_brief else {title: self.map}


def penalty(
    inputs: Variable, network: Network, maps: MapChoice, *, budget: Number = BUDGET
) -> Penalty:
    """The least loss of a network's head after a map of the inputs, less the network's own loss.

        min over s in maps of  E loss(label, head(s(inputs)))  -  E loss(label, head(bottom))

    The least is over the whole class, for all real parameters. The penalty may be negative.

    Parameters
    ----------
    inputs
        A random variable, or a tuple of them. A network stands for its bottom.
    maps
        `identity`, `permutations`, `linear`, `affine`, `conv(width)`, `functions`, or a list of
        single maps such as `[z, -z]`.
    budget
        The steps that the search may take, each about one exact dot product. Past them, the result
        holds proved bounds, from `.lower` to `.upper`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Y, coin = bx.uniform(0, 1), bx.uniform(0, 1)
    >>> A = bx.network(bottom=(Y, coin), head=bx.z[0] > 0, label=Y)
    >>> print(bx.penalty((coin, Y), A, bx.conv(1)).value, bx.penalty((coin, Y), A, bx.affine).value)
    1/2 0
    """
    steps = whole(budget, "the budget")
    limits.at_most(MOST_BUDGET, steps, "steps in the budget")
    return Penalty(inputs, as_network(network), as_class(maps), steps)


def self_penalty(network: Network, maps: MapChoice, *, budget: Number = BUDGET) -> Penalty:
    """The penalty of stitching a network's own bottom into its head.

    It is the baseline for every other penalty. It is negative where some map of the class mends the
    head's own errors.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> A = bx.network(bottom=bx.points(1, 2), head=bx.z > 0, label=bx.points(0, 1))
    >>> print(bx.stitching.self_penalty(A, bx.affine).value)
    -1/2
    """
    return penalty(as_network(network).bottom, network, maps, budget=budget)


def as_network(value: Any) -> Network:
    if not isinstance(value, Network):
        raise InputError("expected a network, as made by network(bottom=..., head=..., label=...)")
    return value


def _search(problem: StitchingProblem, budget: int) -> StitchingPenalty:
    maps = problem.maps
    if maps.is_linear:
        best, least, proof = best_linear_map(problem, budget)
    elif maps.family == "functions":
        best, least, proof = best_function(problem)
    else:
        best, least, proof = best_member(problem, budget)
    own = problem.loss_of(maps.bottom)
    attained = problem.loss_of(maps.values(best))
    return StitchingPenalty(problem, least - own, attained - own, best, proof)


def best_function(problem: StitchingProblem) -> Found:
    """After each input, feed the head whatever makes it take the best action that it can."""
    triggers, proof = _triggers(problem.head)
    inputs = list(problem.maps.inputs)
    pools = problem.pooled(inputs).items()
    images = {inputs[i]: triggers[min(triggers, key=costs.__getitem__)] for i, costs in pools}
    values = Matrix([images[given] for given in inputs])
    return values, problem.loss_of(values), proof


def best_member(problem: StitchingProblem, budget: int) -> Found:
    maps = problem.maps

    def loss(member: Matrix) -> Fraction:
        return problem.loss_of(maps.values(member))

    steps = enumeration_steps(problem)
    if steps <= budget:
        best = min(maps.each(), key=loss)
        return best, loss(best), LowerBound("enumeration")
    _, least, proof = best_function(problem)
    tries = max(1, budget * maps.size() // steps)
    if not maps.family.endswith("permutations"):
        return min(islice(maps.each(), tries), key=loss), least, proof
    best = matching_order(maps) or next(maps.each())
    lowest, improved = loss(best), True
    while improved and tries > 0 and lowest != least:
        improved = False
        for i, j in islice(combinations(range(best.shape[1]), 2), tries):
            tries, order = tries - 1, list(best.numerators[0])
            order[i], order[j] = order[j], order[i]
            if (now := loss(swapped := Matrix([order]))) < lowest:
                best, lowest, improved = swapped, now, True
    return best, least, proof


def _triggers(head: Head) -> tuple[dict[int, Input], LowerBound]:
    """An input for each action that the head can take, and proof that it can take no other."""
    if head.rule == "table":
        keys = list(head.rows)
        keys.append(tuple([entry + 1 for entry in max(keys)]))
        triggers = dict(reversed(list(zip(head.actions, keys))))
        return dict(sorted(triggers.items())), LowerBound("pointwise")
    triggers, empty = {}, []
    for case, (action, conditions) in enumerate(head.cases):
        solution, weights = solve_or_refute(conditions, [1] * len(conditions))
        if solution is None:
            empty.append((case, tuple(weights.items())))
        else:
            *entries, one = plainest(conditions, [1] * (len(solution) - 1))
            triggers[action] = tuple([Fraction(entry, one) for entry in entries])
    return triggers, LowerBound("pointwise", empty_cases=tuple(empty))
