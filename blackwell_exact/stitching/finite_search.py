"""The best map of a finite class, or of all functions."""

from fractions import Fraction
from itertools import combinations, islice

from blackwell_exact.certificates.facts.stitching.network import Head, Problem
from blackwell_exact.certificates.facts.stitching.penalty import LowerBound, enumeration_steps
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.stitching.conditions import plainest, solve_or_refute
from blackwell_exact.stitching.linear_search import Found
from blackwell_exact.stitching.reproduction import matching_order

Input = tuple[Fraction, ...]


def best_function(problem: Problem) -> Found:
    """After each input, feed the head whatever makes it take the best action that it can."""
    triggers, proof = _triggers(problem.head)
    inputs = list(problem.maps.inputs)
    pools = problem.pooled(inputs).items()
    images = {inputs[i]: triggers[min(triggers, key=costs.__getitem__)] for i, costs in pools}
    values = Matrix([images[given] for given in inputs])
    return values, problem.loss_of(values), proof


def best_member(problem: Problem, budget: int) -> Found:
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
