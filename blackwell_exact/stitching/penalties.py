"""The stitching penalty: the least loss of head(s(r)) over a class, less the network's own."""

from functools import cached_property
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.facts.stitching.network import Problem
from blackwell_exact.certificates.facts.stitching.penalty import (
    MOST_STEPS,
    Part,
    StitchingPart,
    StitchingPenalty,
    enumeration_steps,
)
from blackwell_exact.certificates.quantity import Amount, Quantity
from blackwell_exact.certificates.result import Tabular
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import printable, show, show_with_decimal
from blackwell_exact.model.numbers import Number, whole
from blackwell_exact.stitching.classes import MapClass, as_class
from blackwell_exact.stitching.finite_search import best_function, best_member
from blackwell_exact.stitching.layouts import Layout
from blackwell_exact.stitching.linear_search import best_linear_map
from blackwell_exact.stitching.maps import StitchingMap
from blackwell_exact.stitching.networks import Network, representation

BUDGET = 10_000_000  # steps, each about one exact dot product
MOST_BUDGET = MOST_STEPS // 2  # leaves the checker room to repeat the search


class PenaltyPart(Quantity[Amount]):
    fact: StitchingPart

    def summary(self) -> str:
        return f"The {self.fact.part} is {show_with_decimal(self.value)}."


def _part(name: Part) -> "cached_property[Amount]":
    return cached_property(lambda self: self.part(name).value)


class Penalty(Quantity[Amount]):
    """penalty = stitched_loss - own_loss = information_gap + stitch_slack - head_slack.

    The gap is the Bayes risk of the representation less that of the bottom. A slack is a loss less
    the Bayes risk of what the head was fed from. `.map` attains `.upper`.
    """

    fact: StitchingPenalty
    own_loss, stitched_loss = _part("own loss"), _part("stitched loss")
    information_gap = _part("information gap")
    stitch_slack, head_slack = _part("stitch slack"), _part("head slack")

    def __init__(self, inputs: Any, network: Network, within: MapClass, budget: int) -> None:
        variable = representation(inputs)
        self.network, self.within, self.budget = network, within, budget
        self._source = Layout.of(variable, "the representation")
        problem = network.problem(variable, self._source, within)
        if network.needs_table_inputs:
            self._require_in_table(problem)
        super().__init__(_search(problem, budget))

    def _require_in_table(self, problem: Problem) -> None:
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
        maps = self.fact.problem.maps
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


def penalty(inputs: Any, network: Network, maps: Any, *, budget: Number = BUDGET) -> Penalty:
    """The least loss of the network's head after a map of the inputs, less the network's own loss.

    The least is over the whole class, for all real parameters. Past `budget` steps of search the
    result holds proved bounds. A network given as `inputs` stands for its bottom.
    """
    steps = whole(budget, "the budget")
    limits.at_most(MOST_BUDGET, steps, "steps in the budget")
    return Penalty(inputs, as_network(network), as_class(maps), steps)


def self_penalty(network: Network, maps: Any, *, budget: Number = BUDGET) -> Penalty:
    """The penalty of the network's own bottom: the baseline for every other penalty."""
    return penalty(as_network(network).bottom, network, maps, budget=budget)


def as_network(value: Any) -> Network:
    if not isinstance(value, Network):
        raise InputError("expected a network, as made by network(bottom=..., head=..., label=...)")
    return value


def _search(problem: Problem, budget: int) -> StitchingPenalty:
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
