"""A bound on the total gain when the parameters are many: a tree of conflicts.

A conflict is a set of terms that cannot all hold. An inner node branches on which of a conflict's
terms is the first to fail. At a leaf, conflicts on separate points each cost one more term.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from operator import mul

from blackwell_exact import limits
from blackwell_exact.certificates.checker import require
from blackwell_exact.certificates.facts.stitching.network import Condition, Term
from blackwell_exact.model.numbers import common_denominator

MOST_TREE_SIZE = 200_000_000  # nodes x terms

Conflict = tuple[tuple[int, int, int, Fraction], ...]  # point, case, condition, weight
Node = int | tuple[int, ...]  # the conflict to branch on, or the conflicts of a leaf
Terms = int  # a set of terms, as bits


def require_contradiction(conditions: Sequence[Condition], weights: Sequence[Fraction]) -> None:
    """The weighted sum of the conditions says 0 > 0, or that a negative number is at least 0."""
    paired = len(weights) == len(conditions) > 0 and all(weight > 0 for weight in weights)
    require(paired, "a contradiction needs one positive weight for each of its conditions")
    whole = common_denominator(weights)[0]
    *rest, constant = [sum(map(mul, whole, column)) for column in zip(*[f for f, _ in conditions])]
    false = constant < 0 or (constant == 0 and any(strict for _, strict in conditions))
    require(false and not any(rest), "the weighted conditions do not contradict each other")


def branches(members: Sequence[int], lost: Terms, kept: Terms) -> Iterator[tuple[Terms, Terms]]:
    """For each member that may fail first: the terms known to fail, and those known to hold."""
    for term in members:
        if not kept >> term & 1:
            yield lost | 1 << term, kept
            kept |= 1 << term


def leaf_gain(
    terms: Sequence[Term], lost: Terms, kept: Terms, conflicts: Sequence[Sequence[int]]
) -> int:
    """The most that can be gained while the lost terms fail and the kept ones hold."""
    # For each point: its best term, that term's gain, and the next gain.
    best: dict[int, tuple[int | None, int, int]] = {}
    for index in reversed(range(len(terms))):
        if not lost >> index & 1:
            point, gain = terms[index][:2]
            best[point] = index, gain, best[point][1] if point in best else 0
    total = sum([gain for _, gain, _ in best.values()])
    charged: set[int] = set()
    for members in conflicts:
        doubtful = [index for index in members if not kept >> index & 1]
        points = [terms[index].point for index in doubtful]
        require(points and charged.isdisjoint(points), "a leaf's conflicts are not separate")
        charged.update(points)
        options = [best.get(point, (None, 0, 0)) for point in points]
        total -= min([a - b if top == i else 0 for i, (top, a, b) in zip(doubtful, options)])
    return total


def require_gain_at_most(
    most: int, terms: Sequence[Term], conflicts: Sequence[Conflict], tree: Sequence[Node]
) -> None:
    """The tree lists its nodes depth first, and each node's branches from last to first."""
    limits.at_most(MOST_TREE_SIZE, len(tree) * len(terms), "nodes x terms in a tree")
    size = max([len(form) for term in terms for form, _ in term.conditions], default=0)
    limits.at_most(MOST_TREE_SIZE, sum(map(len, conflicts)) * size, "entries in a tree's conflicts")
    numbers = {(term.point, term.case): index for index, term in enumerate(terms)}
    members = [_members(conflict, terms, numbers) for conflict in conflicts]
    waiting = [(0, 0)]
    for position, node in enumerate(tree):
        require(
            0 < len(waiting) <= len(tree) - position, "the tree's nodes do not fit its branches"
        )
        cited = [node] if isinstance(node, int) else node
        require(all(0 <= c < len(members) for c in cited), "the tree cites an unknown conflict")
        if isinstance(node, int):
            waiting += branches(members[node], *waiting.pop())
        else:
            gain = leaf_gain(terms, *waiting.pop(), [members[c] for c in node])
            require(gain <= most, "a leaf of the tree leaves room for a lower loss")
    require(not waiting, "the tree is unfinished")


def _members(
    conflict: Conflict, terms: Sequence[Term], numbers: dict[tuple[int, int], int]
) -> list[int]:
    members, conditions = [], []
    for point, case, condition, _ in conflict:
        index = numbers.get((point, case))
        known = () if index is None else terms[index].conditions
        require(0 <= condition < len(known), "a conflict cites an unknown condition")
        members.append(numbers[point, case])
        conditions.append(known[condition])
    require_contradiction(conditions, [weight for *_, weight in conflict])
    return sorted(set(members))
