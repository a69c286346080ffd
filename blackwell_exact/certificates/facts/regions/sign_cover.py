"""Showing that pieces, each given by the signs of polynomials, leave no real point uncovered.

Every point gives each polynomial (a factor) a sign. So it is enough that each pattern of signs lies
in a piece or cannot occur. A pattern cannot occur if it makes some sum of products of factors
nonzero, when that sum is the zero polynomial: an identity.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.rational_functions import ANY_SIGN, POSITIVE, Signs
from blackwell_exact.certificates.meter import spend
from blackwell_exact.model.surds import sign

CASE_STEPS = 5_000_000  # cases, times the conditions and terms to look at in each

Product = tuple[int, ...]  # positions in the list of factors, rising, with repeats
Pattern = Mapping[int, Signs]  # what is known of the factors' signs


@dataclass(frozen=True)
class Condition:
    """The product of these factors has one of these signs."""

    factors: tuple[int, ...]
    signs: tuple[int, ...]

    def under(self, pattern: Pattern) -> bool | None:
        possible = possible_signs(self.factors, pattern)
        return possible.issubset(self.signs) or (False if possible.isdisjoint(self.signs) else None)


@dataclass(frozen=True)
class Term:
    coefficient: Fraction
    factors: tuple[int, ...]


def possible_signs(product: Product, pattern: Pattern, start: Signs = POSITIVE) -> Signs:
    spend(2 * len(product))
    found = start
    for factor, repeats in groupby(product):
        found = _times(found, pattern.get(factor, ANY_SIGN), len(list(repeats)))
    return found


@cache
def _times(first: Signs, second: Signs, power: int) -> Signs:
    return frozenset([a * b**power for a in first for b in second])


def rules_out(identity: Sequence[Term], pattern: Pattern) -> bool:
    """Would the terms have a sum that is certainly positive?"""
    strict = False
    for term in identity:
        possible = possible_signs(term.factors, pattern, frozenset({sign(term.coefficient)}))
        if -1 in possible:
            return False
        strict = strict or possible == POSITIVE
    return strict


def gaps(
    pieces: Sequence[Sequence[Condition]], identities: Sequence[Sequence[Term]]
) -> Iterator[Pattern]:
    """Patterns that are in no piece and that no identity rules out.

    A search may add to the lists after each one, which is then looked at again.
    """
    waiting: list[Pattern] = [{}]
    steps = 0
    while waiting:
        pattern = waiting.pop()
        steps += 1 + sum(map(len, [*pieces, *identities]))
        limits.at_most(CASE_STEPS, steps, "steps in going through the cases of signs")
        unknowns = [_unknown_in(piece, pattern) for piece in pieces]
        if [] in unknowns or any(rules_out(identity, pattern) for identity in identities):
            continue
        unknown = next(filter(None, unknowns), None)
        if unknown:
            factor = min(set(unknown[0].factors) - pattern.keys())
            waiting += [{**pattern, factor: frozenset({each})} for each in (0, -1, 1)]
        else:
            yield pattern
            waiting.append(pattern)


def _unknown_in(piece: Sequence[Condition], pattern: Pattern) -> list[Condition] | None:
    """The conditions that the pattern leaves open, or None if it breaks one."""
    unknown = []
    for condition in piece:
        answer = condition.under(pattern)
        if answer is False:
            return None
        unknown += [condition] * (answer is None)
    return unknown
