"""Products of copies of experiments: written out, or with like outcomes merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import accumulate
from math import comb, prod
from operator import mul

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.numbers import without_common_factor


@dataclass(frozen=True)
class Factor:
    """So many independent draws from one experiment."""

    experiment: Matrix
    draws: int

    def __str__(self) -> str:
        one = self.experiment.inline()
        return one if self.draws == 1 else f"{self.draws} copies of {one}"


Factors = tuple[Factor, ...]
Column = tuple[int, ...]


def bits(experiment: Matrix) -> int:
    return max(experiment.denominators).bit_length()


def _afford(entries: int, bits_each: int) -> None:
    limits.computed_matrix(entries, bits_each)
    spend(entries * (1 + bits_each // 64))


def width(factors: Factors) -> int:
    limits.computed_matrix(1, sum(x.draws * x.experiment.shape[1].bit_length() for x in factors))
    return prod(comb(each.draws + each.experiment.shape[1] - 1, each.draws) for each in factors)


def written_out(factors: Factors) -> Matrix:
    """A signal lists each factor's counts, with the first factor's varying slowest."""
    states, length = len(factors[0].experiment), sum(x.draws * bits(x.experiment) for x in factors)
    _afford(states * width(factors), length)
    return reduce(_product, map(_copies, factors))


def _product(P: Matrix, Q: Matrix) -> Matrix:
    _afford(len(P) * P.shape[1] * Q.shape[1], bits(P) + bits(Q))
    rows = [[a * b for a in p for b in q] for p, q in zip(P.numerators, Q.numerators)]
    return Matrix.from_integers(rows, [d * e for d, e in zip(P.denominators, Q.denominators)])


def _copies(factor: Factor) -> Matrix:
    P, n = factor.experiment, factor.draws
    if n == 1:
        return P
    rows = [_multinomial_terms(row, n) for row in P.numerators]
    return Matrix.from_integers(rows, [d**n for d in P.denominators])


def _multinomial_terms(weights: Sequence[int], n: int) -> list[int]:
    """The terms of (sum of weights)**n, with the first weight's power falling."""
    unfinished, terms = [(0, n, 1)], []
    last = list(accumulate([weights[-1]] * n, mul, initial=1))  # its powers
    while unfinished:
        first, left, term = unfinished.pop()
        if left == 0 or first == len(weights) - 1:
            terms.append(term * last[left])
            continue
        ways = power = 1
        for count in range(left + 1):
            unfinished.append((first + 1, left - count, term * ways * power))
            ways, power = ways * (left - count) // (count + 1), power * weights[first]
    return terms


def merged(factors: Factors) -> Matrix:
    """An equivalent experiment: each factor's outcomes of one likelihood ratio make one signal."""
    if not all(each.experiment.is_rational() for each in factors):
        return written_out(factors)
    plain = [(x.experiment.numerators, x.experiment.denominators, x.draws) for x in factors]
    return reduce(_product, [_merged_copies(*each) for each in plain])


@lru_cache(maxsize=4)
def _merged_copies(rows: tuple[Column, ...], denominators: Column, n: int) -> Matrix:
    """An outcome is possible in just those states in which each of its draws is.

    So for each set of states, take the outcomes that are possible in all of them, and remove those
    that are possible in more.
    """
    columns = [column for column in zip(*rows) if any(column)]
    if n <= 1:
        return Matrix.from_integers(rows if n else [[1]] * len(rows), [d**n for d in denominators])
    own = {frozenset(s for s, entry in enumerate(column) if entry) for column in columns}
    supports = set(own)
    for _ in range(min(n, len(rows)) - 1):
        supports |= {a & b for a in supports for b in own if a & b}
        _afford(len(supports) * len(own) * len(rows), 0)
    found: list[tuple[frozenset[int], Column]] = []
    for support in sorted(supports, key=lambda each: (-len(each), sorted(each))):
        states = sorted(support)
        draws = [[column[s] for s in states] for column in columns]
        outcomes = _power([each for each in draws if all(each)], n, max(denominators))
        if wider := [[column[s] for s in states] for more, column in found if more > support]:
            left = {tuple(without_common_factor(each)): each for each in outcomes}
            for each in wider:
                key = tuple(without_common_factor(each))
                left[key] = [a - b for a, b in zip(left[key], each)]
            outcomes = [each for each in left.values() if any(each)]
        for masses in (dict(zip(states, each)) for each in outcomes):
            found.append((support, tuple([masses.get(s, 0) for s in range(len(rows))])))
    return Matrix.from_integers(zip(*[x for _, x in found]), [d**n for d in denominators])


def _power(columns: list[list[int]], n: int, largest: int) -> list[list[int]]:
    """The masses of n draws from positive columns, one list for each likelihood ratio.

    A ratio's logarithm is coded as a whole number, so this raises a polynomial A to the power n.
    Then B = A**n has A B' = n A' B, which gives each coefficient of B from the earlier ones.
    """
    codes, terms = _logarithms(columns, n), dict[int, list[int]]()
    for code, column in zip(codes, columns):
        earlier = terms.get(code - min(codes), [0] * len(column))
        terms[code - min(codes)] = [a + b for a, b in zip(earlier, column)]
    lowest = terms.pop(0)
    reached = newest = {0}
    for _ in range(n):
        newest = {code + step for code in newest for step in terms} - reached
        reached |= newest
        limits.computed_matrix(len(reached) * len(lowest), n * largest.bit_length())
    _afford(len(reached) * len(lowest), n * largest.bit_length())
    masses = {0: [a**n for a in lowest]}
    for k in sorted(reached)[1:]:
        parts = [((n + 1) * e - k, a, masses[k - e]) for e, a in terms.items() if k - e in masses]
        masses[k] = [
            sum([weight * a[s] * b[s] for weight, a, b in parts]) // (k * first)
            for s, first in enumerate(lowest)
        ]
    return list(masses.values())


def _logarithms(columns: list[list[int]], n: int) -> list[int]:
    """Whole numbers, n of which have equal sums exactly if their columns have equal ratios."""
    from blackwell_exact.kernel.reals.identities import coprime, divided_out

    ratios = [[Fraction(entry, column[0]) for entry in column[1:]] for column in columns]
    numbers = {x for own in ratios for each in own for x in each.as_integer_ratio()}
    _afford(len(columns) * len(columns[0]) * len(numbers), 0)
    factors = coprime(numbers)  # their logarithms are independent over the rationals
    powers = [
        [
            divided_out(x.numerator, f)[1] - divided_out(x.denominator, f)[1]
            for x in own
            for f in factors
        ]
        for own in ratios
    ]
    places = [each for each in dict.fromkeys(zip(*powers)) if min(each) < max(each)]
    codes = [0] * len(columns)
    for place in places:
        base = n * (max(place) - min(place)) + 1
        codes = [code * base + power for code, power in zip(codes, place)]
    return codes
