"""Finding, by linear programming, an identity that shows a pattern of signs to be impossible."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import prod
from typing import Any

from blackwell_exact.certificates.algebra.rational_functions import ZERO
from blackwell_exact.certificates.facts.regions.sign_cover import (
    Pattern,
    Product,
    Term,
    possible_signs,
)
from blackwell_exact.solvers.simplex import minimise

_MOST_PRODUCTS = 600
_EXTRA_DEGREES = 3


def find_identity(
    factors: Sequence[Any], pattern: Pattern, others: Iterable[int]
) -> tuple[Term, ...] | None:
    """From the pattern's factors, and `others` of unknown sign, whose squares may be of use."""
    usable = sorted({*pattern, *others})
    degrees = {factor: int(factors[factor].total_degree()) for factor in usable}
    for degree in range(1, max(degrees.values()) + _EXTRA_DEGREES + 1):
        products = list(islice(_products(usable, degrees, degree), _MOST_PRODUCTS + 1))
        if len(products) > _MOST_PRODUCTS:
            break
        if identity := _combination(factors, pattern, products):
            return identity
    return None


def _products(usable: Sequence[int], degrees: dict[int, int], most: int) -> Iterator[Product]:
    yield ()
    for place, factor in enumerate(usable):
        if degrees[factor] <= most:
            for rest in _products(usable[place:], degrees, most - degrees[factor]):
                yield factor, *rest


def _combination(
    factors: Sequence[Any], pattern: Pattern, products: Sequence[Product]
) -> tuple[Term, ...] | None:
    """Weights that cancel the products, with each term at least 0 and some term above it."""
    signed = [(p, signs) for p in products if not {-1, 1} <= (signs := possible_signs(p, pattern))]
    directions = [-1 if -1 in signs else 1 for _, signs in signed]
    columns = [
        prod([factors[factor] for factor in product], start=factors[0] ** 0 * direction).to_dict()
        for (product, _), direction in zip(signed, directions)
    ]
    monomials = sorted({powers for column in columns for powers in column})
    cancel = [([int(column.get(powers, 0)) for column in columns], 0) for powers in monomials]
    strict = [int(0 not in signs) for _, signs in signed], 1
    free = {place for place, (_, signs) in enumerate(signed) if signs == ZERO}
    weights = minimise([0] * len(signed), [*cancel, strict], free=free).point
    found = zip(weights, directions, signed)
    return tuple(Term(w * direction, product) for w, direction, (product, _) in found if w) or None
