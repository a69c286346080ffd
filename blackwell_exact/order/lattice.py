"""Meet and join. With two states Blackwell's order is a lattice; with more it is not."""

from itertools import pairwise
from os import PathLike
from typing import Any, Literal

from blackwell_exact.certificates.facts.two_states import (
    LatticeBound,
    Point,
    corners,
    height,
    upper_hull,
)
from blackwell_exact.certificates.result import Result, Tabular
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Matrix, Rows
from blackwell_exact.order.hypothesis_tests import two_states


class Extremum(Result[Matrix]):
    """`.value` is the meet or the join."""

    fact: LatticeBound

    def summary(self) -> str:
        if self.fact.operation == "meet":
            return "The meet is the most informative experiment that both dominate."
        return "The join is the least informative experiment that dominates both."

    def witnesses(self) -> dict[str, Tabular]:
        return {f"The {self.fact.operation}": self.value}


class Bound(Experiment):
    """An experiment like any other, with the `.proof` that it is the meet or the join."""

    proof: Extremum

    @property
    def certificate(self) -> dict[str, Any]:
        return self.proof.certificate

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate, for `blackwell check`."""
        self.proof.save(path)


def meet(P: Rows, Q: Rows) -> Bound:
    """The most informative experiment that both P and Q dominate."""
    return _bound(P, Q, "meet")


def join(P: Rows, Q: Rows) -> Bound:
    """The least informative experiment that dominates both P and Q."""
    return _bound(P, Q, "join")


def _bound(P: Rows, Q: Rows, operation: Literal["meet", "join"]) -> Bound:
    P, Q = aligned(two_states(P, f"a {operation}"), Q)
    first, second = corners(P), corners(Q)
    points = _lower_envelope(first, second) if operation == "meet" else sorted(first + second)
    steps = [(c - a, d - b) for (a, b), (c, d) in pairwise(upper_hull(points))]
    bound = Bound(list(zip(*steps)), P.states or Q.states)
    bound.proof = Extremum(LatticeBound(P, Q, operation, Experiment(bound)))
    return bound


def _lower_envelope(first: list[Point], second: list[Point]) -> list[Point]:
    """The lower of two curves at each corner of either, and wherever they cross."""
    heights = [(x, height(first, x), height(second, x)) for x, _ in sorted(first + second)]
    points = [first[0], (heights[0][0], min(heights[0][1:]))]
    for (x, p, q), (next_x, next_p, next_q) in pairwise(heights):
        if (p - q) * (next_p - next_q) < 0:
            share = (p - q) / (p - q - next_p + next_q)
            points.append((x + share * (next_x - x), p + share * (next_p - p)))
        points.append((next_x, min(next_p, next_q)))
    return points
