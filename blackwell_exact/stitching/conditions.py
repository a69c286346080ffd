"""Systems of strict and weak linear conditions: a plain solution, or a contradiction."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul

from blackwell_exact.certificates.facts.stitching.maps import Vector
from blackwell_exact.certificates.facts.stitching.network import Condition, Term
from blackwell_exact.model.numbers import common_denominator, without_common_factor
from blackwell_exact.solvers.simplex import Constraint, minimise

# A solution is a Vector: the variables times a positive number, and that number last.
_STRETCH = 1_000_000  # the price of a margin below 1, in units of the size of the weights
_PLAIN_DENOMINATOR = 100


def holds(conditions: Sequence[Condition], solution: Vector) -> bool:
    # On whole numbers, > 0 is >= 1.
    return all(sum(map(mul, form, solution)) >= strict for form, strict in conditions)


def won(terms: Sequence[Term], solution: Vector) -> list[Term]:
    return [term for term in terms if holds(term.conditions, solution)]


def gain(terms: Sequence[Term], solution: Vector) -> int:
    return sum([term.gain for term in won(terms, solution)])


def as_solution(values: Sequence[Fraction | int]) -> Vector:
    numerators, denominator = common_denominator(values)
    return (*numerators, denominator)


def solve_or_refute(
    conditions: Sequence[Condition], prices: Sequence[int]
) -> tuple[Vector | None, dict[int, Fraction]]:
    """A solution; or else weights, cheap at these prices, that make the conditions contradict.

    By Motzkin's theorem exactly one exists. The last variable weights the condition 1 > 0.
    """
    *columns, constants = zip(*[form for form, _ in conditions])
    equal = [((*column, 0), 0) for column in columns]
    equal += [((*constants, 1), 0), ((*[int(strict) for _, strict in conditions], 1), 1)]
    answer = minimise([*prices, 0], equal)
    if answer.status == "infeasible":
        return tuple(common_denominator([-dual for dual in answer.duals[:-1]])[0]), {}
    used = [index for index, weight in enumerate(answer.point[:-1]) if weight]
    weights = without_common_factor(common_denominator([answer.point[i] for i in used])[0])
    return None, dict(zip(used, map(Fraction, weights)))


def plainest(conditions: Sequence[Condition], prices: Sequence[int], margin: int = 1) -> Vector:
    """A solution with small, short numbers, for conditions that have a solution."""
    smallest = _smallest(conditions, prices, margin)
    assert smallest is not None, "the conditions have no solution"
    if (solution := as_solution(smallest))[-1] <= _PLAIN_DENOMINATOR:
        return solution
    # Rounding needs room on the weak conditions too.
    roomy = _smallest([(form, True) for form, _ in conditions], prices, margin)
    return rounded(conditions, roomy or smallest)


def _smallest(
    conditions: Sequence[Condition], prices: Sequence[int], margin: int
) -> list[Fraction] | None:
    """The solution of least priced size that clears the strict conditions by the margin.

    The program is solved through its dual, whose rows are as few as the variables.
    """
    columns = list(zip(*[form for form, _ in conditions]))
    used = [j for j, column in enumerate(columns[:-1]) if any(column)]
    rows: list[Constraint] = [(columns[j], prices[j]) for j in used]
    rows += [([-entry for entry in column], price) for column, price in rows]
    costs = [form[-1] - margin * strict for form, strict in conditions]
    answer = minimise(costs, at_most=[*rows, (columns[-1], _STRETCH)])
    if answer.status != "optimal":
        return None
    values, duals = [Fraction(0)] * len(prices), answer.duals
    for j, up, down in zip(used, duals, duals[len(used) :]):
        values[j] = down - up
    return [value / (1 - duals[-1]) for value in values] if duals[-1] else values


def rounded(conditions: Sequence[Condition], values: Sequence[Fraction]) -> Vector:
    """The solution with as few decimal places as still meet the conditions."""
    solution = as_solution(values)
    if solution[-1] > _PLAIN_DENOMINATOR:
        for places in range(min(20, solution[-1].bit_length() * 3 // 10)):
            nearby = (*[round(value * 10**places) for value in values], 10**places)
            if holds(conditions, nearby):
                return nearby
    return solution


def independent_columns(terms: Sequence[Term], most: int) -> list[int] | None:
    """Parameters that can do all that the others can, unless that takes more than `most`."""
    pivots: dict[int, Sequence[int]] = {}
    row: Sequence[int]
    for row in {form[:-1]: None for term in terms for form, _ in term.conditions}:
        for column, pivot in pivots.items():
            if factor := row[column]:
                scale = pivot[column]
                row = without_common_factor([a * scale - b * factor for a, b in zip(row, pivot)])
        if any(row):
            pivots[next(column for column, entry in enumerate(row) if entry)] = row
        if len(pivots) > most:
            return None
        if len(pivots) == len(row):
            break
    return sorted(pivots)
