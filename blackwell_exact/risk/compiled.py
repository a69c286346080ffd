"""The compiled loop over sets of actions.

It cannot overflow. A cost is held as limbs of LIMB_BITS bits, which leaves room in 64 bits for a
sum over the signals, and costs are compared by their ranks.
"""

from math import gcd
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.jit import jit

LIMB_BITS = 40
Ints = Any  # an array of int64


class Tables(NamedTuple):
    """Actions are numbered in the lexicographic order of their rows in `levels`."""

    levels: Ints  # actions x states: the position of each loss on the grid
    ranks: Ints  # actions x signals, P's and then Q's
    limbs: Ints  # actions x signals x limbs, the lowest first
    images: Ints  # symmetries x actions
    split: int  # the number of P's signals
    even: bool  # is the grid evenly spaced?


class Found(NamedTuple):
    """A line for each problem."""

    actions: Ints  # lines x the problem's actions
    risks: Ints  # lines x 2 x limbs, with no carries made
    signs: Ints  # of P's risk minus Q's
    complexity: Ints


@jit()
def advance(tables: Tables, chosen: Ints, best: Ints, depth: int, found: Found) -> tuple[int, int]:
    """Fill `found` with the next problems. Returns their number, and the depth to resume from.

    `best[d]` is the cheapest of the first d + 1 chosen actions after each signal. A walk starts
    with depth 0 and chosen[0] = -1, and has ended when the depth is -1.
    """
    levels, ranks, images, even = tables.levels, tables.ranks, tables.images, tables.even
    count, last, scratch = 0, len(chosen) - 1, chosen.copy()
    while depth >= 0 and count < len(found.signs):
        chosen[depth] += 1
        action = chosen[depth]
        if action == len(levels):
            depth -= 1
        elif _is_dominated(levels, chosen, depth):
            continue
        elif depth < last:
            _update_best(ranks, best, depth, action)
            depth += 1
            chosen[depth] = action
        elif (not even or _is_reduced(levels, chosen)) and _is_first_of_its_kind(
            images, chosen, scratch
        ):
            _update_best(ranks, best, depth, action)
            for index in range(len(chosen)):  # a slice assignment takes seconds to compile
                found.actions[count, index] = chosen[index]
            found.signs[count] = _add_risks(
                tables.limbs, tables.split, best[last], found.risks[count]
            )
            found.complexity[count] = _complexity(levels, chosen)
            count += 1
    return count, depth


@jit()
def _is_dominated(levels: Ints, chosen: Ints, depth: int) -> bool:
    """Only an earlier action can lose no more in every state."""
    for earlier in range(depth):
        state = 0
        while (
            state < levels.shape[1]
            and levels[chosen[earlier], state] <= levels[chosen[depth], state]
        ):
            state += 1
        if state == levels.shape[1]:
            return True
    return False


@jit()
def _is_reduced(levels: Ints, chosen: Ints) -> bool:
    """Can the losses be neither lowered in some state nor all divided by a common factor?"""
    factor = 0
    for state in range(levels.shape[1]):
        least = levels[chosen[0], state]
        for action in chosen:
            least = min(least, levels[action, state])
            if factor != 1:
                factor = gcd(factor, levels[action, state])
        if least:
            return False
    return factor == 1


@jit()
def _is_first_of_its_kind(images: Ints, chosen: Ints, image: Ints) -> bool:
    for symmetry in range(len(images)):
        for index in range(len(chosen)):  # an insertion sort, which allocates nothing
            place, action = index, images[symmetry, chosen[index]]
            while place and image[place - 1] > action:
                image[place] = image[place - 1]
                place -= 1
            image[place] = action
        index = 0
        while index < len(chosen) - 1 and image[index] == chosen[index]:
            index += 1
        if image[index] < chosen[index]:
            return False
    return True


@jit()
def _update_best(ranks: Ints, best: Ints, depth: int, action: int) -> None:
    for signal in range(ranks.shape[1]):
        rival = best[depth - 1, signal] if depth else action
        best[depth, signal] = action if ranks[action, signal] < ranks[rival, signal] else rival


@jit()
def _add_risks(limbs: Ints, split: int, best: Ints, risks: Ints) -> int:
    """Write both risks, and return the sign of their difference."""
    carry = low_bits = 0
    for limb in range(limbs.shape[2]):
        first = second = 0
        for signal in range(split):
            first += limbs[best[signal], signal, limb]
        for signal in range(split, len(best)):
            second += limbs[best[signal], signal, limb]
        risks[0, limb], risks[1, limb] = first, second
        carry += first - second
        low_bits |= carry & (2**LIMB_BITS - 1)
        carry >>= LIMB_BITS
    return int(np.sign(carry if carry else low_bits))


@jit()
def _complexity(levels: Ints, chosen: Ints) -> int:
    """Orders problems of one size by their greatest loss, then by the sum of their losses."""
    greatest = total = 0
    for action in chosen:
        for state in range(levels.shape[1]):
            greatest, total = max(greatest, levels[action, state]), total + levels[action, state]
    return greatest << 32 | total
