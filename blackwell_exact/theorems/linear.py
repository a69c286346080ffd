"""Sentences that are linear in the entries of their matrices, or are so in each of some cases."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from blackwell_exact.budget import Budget
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.derivations import (
    Bound,
    Cases,
    Condition,
    as_sum,
    combination,
    conditions,
    extremes,
)
from blackwell_exact.kernel.rules.terms import make, subterms, text
from blackwell_exact.language.theorems import Goal
from blackwell_exact.theorems.bounds import (
    TOLERANCE,
    Contradiction,
    Point,
    exact_point,
    examined,
    greatest,
    holds,
    value,
)
from blackwell_exact.theorems.cases import Branch, Consistent, Node, Proof, bounds_in, grow


def is_linear(goal: Goal) -> bool:
    for term in subterms(goal.denial()):
        if term.word == "given":  # an irrational number, or a matrix that some word takes
            return False
        if term.word == "*" and any(len(monomial) > 1 for monomial in as_sum(term)):
            return False
        if term.parts and any(part.sort not in ("number", "truth") for part in term.parts):
            return False
    return True


class Met(NamedTuple):
    """An exact point that meets the conditions, and the bounds that make it so."""

    point: Point
    bounds: list[Bound]


def _met(given: Sequence[Condition], point: Point, tolerance: float) -> list[Bound] | None:
    """The bounds by which the point meets them all."""
    found: list[Bound] = []
    for each in given:
        if isinstance(each, Bound):
            if not holds(each, point, tolerance):
                return None
            found.append(each)
            continue
        ways = (_met(alternative, point, tolerance) for alternative in each.alternatives)
        if (way := next((x for x in ways if x is not None), None)) is None:
            return None
        found += way
    return found


def settle(branch: Branch, budget: Budget) -> Node | Met:
    """Branch and bound: split the cases that the latest point misses by most."""
    found: list[Met] = []

    def choose(branch: Branch, waiting: list[Cases]) -> Contradiction | Cases | None:
        bounds = bounds_in(branch)
        weights, near = examined(bounds)
        if weights or near is None:
            return weights or next(iter(waiting), None)
        if missed := [each for each in waiting if _met([each], near, TOLERANCE) is None]:
            return max(missed, key=lambda cases: _shortfall(cases, near))
        bounds += _met(waiting, near, TOLERANCE) or []
        if point := exact_point(bounds, near):
            found.append(Met(point, bounds))
            return None
        return next(iter(waiting), None)

    try:
        return grow(branch, choose, budget)
    except Consistent:
        if not found:
            raise Undecided("its linear program could not be solved") from None
        return found[0]


def _shortfall(cases: Cases, point: Point) -> float:
    each = [[-value(x.sum, point) for x in bounds_in(own)] for own in cases.alternatives]
    return float(min(max(own, default=0) for own in each))


def decide(goal: Goal, budget: Budget) -> Proof | Point:
    proof = Proof(goal)
    found = settle(proof.first_branch(), budget)
    if isinstance(found, Met):
        return found.point
    proof.tree = found
    return proof


class Optimum(NamedTuple):
    side: str
    is_greatest: bool
    value: Fraction
    point: Point


def optimum(goal: Goal, budget: Budget) -> Optimum | None:
    """How far the side of an inequality that is not constant can go, under the premises.

    Each round finds a better point, until an exact contradiction shows that there is none.
    """
    if goal.conclusion.word not in ("<", "<=", ">=", ">"):
        return None
    left, right = goal.conclusion.parts
    swapped = left.word == "number"
    side = right if swapped else left if right.word == "number" else make("-", left, right)
    is_greatest = ("<" in goal.conclusion.word) != swapped
    gain = combination([(1 if is_greatest else -1, as_sum(side))])
    given = [*goal.premises, *goal.supposed]
    branch = [x for each in (*given, *extremes([*given, side])) for x in conditions(each)]
    best: Point | None = None
    while True:
        beyond = [gain, {(): -value(gain, best or {})}]
        improved = [Bound(combination((1, x) for x in beyond), True, side, True)] * bool(best)
        found = settle([*branch, *improved], budget)
        if not isinstance(found, Met):
            if best is None:
                return None
            attained = Fraction(value(as_sum(side), best))
            return Optimum(text(side, goal.reader.written), is_greatest, attained, best)
        better = greatest(gain, found.bounds)
        if better is None:  # it has no bound, or does not attain it
            return None
        best = better
