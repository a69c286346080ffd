"""Seeded random search, and the shrinking of a find.

A thing is built from a list of choices, in which 0 is the plainest. Hypothesis works so too, but
it mixes in constants from whichever modules are loaded, so a seed would not fix its result.
"""

from collections.abc import Callable, Iterator
from itertools import combinations, product
from random import Random
from typing import TypeVar

from blackwell_exact.search.rows import Choose

T = TypeVar("T")
Choices = list[int]

SHRINKING = 2_000  # the most attempts at a plainer find


def sample_and_shrink(
    build: Callable[[Choose], T], settles: Callable[[T], bool], samples: int, seed: int
) -> None:
    """Call `settles` on things built from random choices; once it returns True, on plainer ones."""
    random = Random(seed)

    def attempt(given: Choices) -> Choices | None:
        """The choices made, if they settle it. Those past the given ones are random."""
        made: Choices = []
        boldness = random.choice((0, 0.3, 0.8))

        def choose(options: int) -> int:
            if len(made) < len(given):
                choice = given[len(made)]
            elif random.random() < boldness:  # claims tend to fail at ends, ties and small numbers
                small = random.getrandbits(random.randint(1, options.bit_length()))
                near = random.choice(made or [0]) + random.choice((0, 0, 1, -1))
                choice = random.choice((0, options - 1, small, max(near, 0)))
            else:
                choice = random.randrange(options)
            made.append(min(choice, options - 1))
            return made[-1]

        return made if settles(build(choose)) else None

    best = next((made for _ in range(samples) if (made := attempt([])) is not None), [])
    candidates = _plainer(best)
    for _ in range(SHRINKING):
        if (given := next(candidates, None)) is None:
            return
        if (made := attempt(given)) is not None and (len(made), made) < (len(best), best):
            best[:] = made


def _plainer(best: Choices) -> Iterator[Choices]:
    """Variants of `best`, which the caller replaces by any that works, until none does."""

    def lowering(at: int, other: int, sign: int) -> Iterator[Choices]:
        """Bisect one choice downwards, while another falls or rises by as much."""
        failed = -1
        while other < len(best) and failed + 1 < best[at]:
            before, variant = best.copy(), best.copy()
            variant[at] = (failed + best[at]) // 2 if failed >= 0 else 0
            variant[other] = max(variant[other] + sign * (best[at] - variant[at]), 0)
            yield variant
            failed = variant[at] if best == before else failed

    earlier: Choices = []
    while best != earlier:
        earlier = best.copy()
        for at in range(len(best)):
            yield from lowering(at, at, 0)
        for at, tenths in product(range(len(best)), range(10)) if best == earlier else ():
            if any(best[at : at + 1]):
                yield [*best[:at], best[at] - 1]  # a smaller shape or denominator needs new entries
            if any(best[at : at + 1]):  # what bisection steps over
                yield [*best[:at], best[at] * tenths // 10, *best[at + 1 :]]
        for at, other in combinations(range(len(best)), 2) if best == earlier else ():
            yield from lowering(at, other, -1)
            yield from lowering(at, other, 1)
