"""Witnesses for the convex optima, the cheapest first.

Dominance gives an exact value at once. Otherwise a point comes from floats, and then from long
Decimals. Where it lies at simple fractions it is offered as exact, and in any case it is rounded.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from importlib import import_module
from math import log
from operator import mul, sub
from typing import Any

from blackwell_exact.budget import Budget
from blackwell_exact.information.refinement import combine_columns
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_multiple, ratio
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.kernel.reals.number import bounds
from blackwell_exact.kernel.rules.optima import (
    Capacity,
    InputKlDeficiency,
    KlDeficiency,
    UniqueInformation,
)
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import proposing
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.order.dominance import dominates

Numbers = Sequence[Any]  # floats or Decimals

_SPARE_DIGITS = 7
_SIMPLE, _NEAR = 1_000, 1e-4  # a denominator d, and a distance from such a fraction, times d**2
_PLAIN_ENTRIES = 150  # up to here, plain floats find a capacity sooner than numpy does
_PLAIN_DIGITS, _PLAIN_STEPS = 12, 25


def _programs() -> Any:
    return import_module("blackwell_exact.information.programs")


def _bits(digits: int) -> int:
    return digits * 10 // 3 + 12


def _rounded_law(weights: Numbers, digits: int) -> list[int]:
    """Whole numbers that sum to a power of ten, with no positive weight lost."""
    one = 10 ** (digits + _SPARE_DIGITS)
    counts = [-(-a * one // b) for a, b in (weight.as_integer_ratio() for weight in weights)]
    total = sum(counts)
    counts = [-(-count * one // total) for count in counts]
    counts[counts.index(max(counts))] += one - sum(counts)
    return counts


def _rounded_rows(rows: Sequence[Numbers], digits: int) -> Matrix:
    counts = [_rounded_law(row, digits) for row in rows]
    return Matrix.from_integers(counts, map(sum, counts))


def _simple_rows(rows: Sequence[Numbers]) -> Matrix | None:
    """The stochastic matrix of simple fractions that these rows all but are, if there is one."""
    found = []
    for row in rows:
        law = []
        for weight in map(float, row):
            law.append(Fraction(weight).limit_denominator(_SIMPLE))
            top, bottom = law[-1].as_integer_ratio()
            if abs(weight * bottom - top) * bottom > _NEAR:
                return None
        found.append(law)
    return Matrix(found) if all(sum(law) == 1 for law in found) else None


def _rounded_prices(rows: Sequence[Numbers], digits: int) -> Matrix:
    """Each entry keeps so many significant digits. None is 0, as one that underflowed would be."""
    exact = [[entry.as_integer_ratio() for entry in row] for row in rows]
    smallness = [max([(b // a).bit_length() for a, b in row if a], default=0) for row in exact]
    units = [10 ** (digits + 4 + bits // 3) for bits in smallness]
    return Matrix.from_integers(
        [[a * u // b + 1 for a, b in row] for row, u in zip(exact, units)], units
    )


def _rational(matrix: Matrix, digits: int) -> Matrix | None:
    """One that is near enough to guide the search. There is none if it holds a parameter."""
    if matrix.is_rational():
        return matrix
    if any(getattr(entry, "domain", None) for row in matrix.numerators for entry in row):
        return None
    return Matrix([[bounds(entry, 2 * digits + 20).upper for entry in row] for row in matrix])


def for_capacity(P: Experiment, digits: int, budget: Budget) -> Iterator[Capacity]:
    if not P.is_rational():
        yield Capacity(None, P, read_prior(None, len(P)))
    if (near := _rational(P, digits)) is None:
        return

    def offered(prior: Numbers) -> Iterator[Capacity]:
        if simple := _simple_rows([prior]):
            yield Capacity(None, P, simple[0])
        yield Capacity(_bits(digits), P, _rounded_rows([prior], digits)[0])

    if len(P) * max(P.shape) <= _PLAIN_ENTRIES and digits <= _PLAIN_DIGITS:
        found = None
        with suppress(ValueError, ZeroDivisionError):  # a step has made a signal impossible
            found = _best_prior(near, 0.1**digits)
        yield from offered(found) if found else ()
    for prior in _programs().best_priors(near, digits, budget):
        yield from offered(prior)


def _best_prior(P: Matrix, gap: float) -> list[float] | None:
    """Newton's method on the states that have weight, and on the one that would gain the most."""
    rows = zip(P.numerators, P.denominators)
    columns: Any = list(filter(any, zip(*[[entry / one for entry in row] for row, one in rows])))
    laws: Any = list(zip(*columns))
    noise = [sum([p * log(p) for p in law if p]) for law in laws]
    prior: Any = [1 / len(laws)] * len(laws)
    for _ in range(_PLAIN_STEPS):
        chances = dot_each(columns, prior)
        gains = list(map(sub, noise, dot_each(laws, [*map(log, chances)])))  # type: ignore[list-item]
        mean, most = sum(map(mul, prior, gains)), max(gains)
        if most - mean < gap:
            return list(prior)
        used = [s for s, weight in enumerate(prior) if weight or gains[s] == most]
        table = []
        for place, s in enumerate(used):
            scores = [p / chance for p, chance in zip(laws[s], chances)]
            table.append([*dot_each([laws[t] for t in used[place:]], scores), gains[s] - mean])
        moves = _solved(table)
        length, leaving = min(
            [(1.0, -1)] + [(prior[s] / -x, s) for s, x in zip(used, moves) if x < 0]
        )
        if not length:
            return None
        for s, move in zip(used, moves):
            prior[s] = max(prior[s] + length * move, 0) * (s != leaving)
        total = sum(prior)
        prior = [weight / total for weight in prior]
    return None


def _solved(upper: list[list[float]]) -> list[float]:
    """Semidefinite equations, given from the diagonal on. A ridge stands in for a zero pivot."""
    if not upper:
        return []
    (pivot, *edge), *rest = upper
    shares = [entry / max(pivot, 1e-12) for entry in edge]
    later = _solved([[a - shares[i] * b for a, b in zip(x, edge[i:])] for i, x in enumerate(rest)])
    return [shares[-1] - sum(map(mul, shares, later)), *later]


def for_kl(
    P: Experiment, Q: Experiment, prior: Prior | None, digits: int, budget: Budget
) -> Iterator[KlDeficiency]:
    if (order := proposing(dominates)(P, Q)) and (K := order.garbling):
        yield _without_error(
            KlDeficiency, P, Q, prior, Matrix.from_integers(K.numerators, K.denominators)
        )
    yield from _with_error(KlDeficiency, P, Q, prior, digits, budget)


def for_input_kl(
    P: Experiment, Q: Experiment, prior: Prior | None, digits: int, budget: Budget
) -> Iterator[KlDeficiency]:
    even = Matrix([read_prior(None, len(P))] * len(Q))
    if (fact := _without_error(InputKlDeficiency, P, Q, prior, even)).is_infinite():
        yield fact
    if mixing := proposing(combine_columns)(Matrix(zip(*P)), Matrix(zip(*Q)))[0]:
        yield _without_error(InputKlDeficiency, P, Q, prior, Matrix(mixing))
    yield from _with_error(InputKlDeficiency, P, Q, prior, digits, budget)


def _without_error(kind: Any, P: Matrix, Q: Matrix, prior: Prior | None, K: Matrix) -> Any:
    ones = Matrix([[1] * Q.shape[1]] * len(Q))
    return kind(None, P, Q, prior is not None, prior or read_prior(None, len(Q)), K, ones)


def _with_error(
    kind: Any, P: Matrix, Q: Matrix, prior: Prior | None, digits: int, budget: Budget
) -> Iterator[KlDeficiency]:
    own, rival, law = (_rational(each, digits) for each in (P, Q, Matrix([prior or [1]])))
    if not (own and rival and law):
        return
    by_input, weighted = kind is InputKlDeficiency, prior is not None
    for K, weights, ratios in _programs().closest(
        own, rival, prior and law[0], by_input, digits, budget
    ):
        if (simple := _simple_rows(K)) and (worst := prior or _simple_rows([weights])):
            image = simple @ P if by_input else P @ simple
            exact = Matrix([[q / (z or 1) for q, z in zip(*rows)] for rows in zip(Q, image)])
            yield kind(None, P, Q, weighted, prior or worst[0], simple, exact)
        witness = _rounded_rows(K, digits), _rounded_prices(ratios, digits)
        yield kind(
            _bits(digits), P, Q, weighted, prior or _rounded_rows([weights], digits)[0], *witness
        )


def for_unique(
    P: Experiment, Q: Experiment, prior: Prior, digits: int, budget: Budget
) -> Iterator[UniqueInformation]:
    (k, n), m = P.shape, Q.shape[1]
    if (order := proposing(dominates)(Q, P)) and (K := order.garbling):
        joint = [[q * share for shares in zip(*K) for q, share in zip(law, shares)] for law in Q]
        prices = Matrix([[1] * n] * k), _lifts(Q, prior)
        yield UniqueInformation(None, P, Q, prior, Matrix(joint), *prices)
    if (order := proposing(dominates)(P, Q)) and (K := order.garbling):
        joint = [[p * share for p, shares in zip(law, K) for share in shares] for law in P]
        prices = _lifts(P, prior), Matrix([[1] * m] * k)
        yield UniqueInformation(None, P, Q, prior, Matrix(joint), *prices)
    if P.is_rational() and Q.is_rational() and Matrix([prior]).is_rational():
        for tables, *found in _programs().least_joint(P, Q, prior, digits, budget):
            rows = [_with_margins(table, P, Q, s, digits) for s, table in enumerate(tables)]
            witness = [_rounded_prices(each, digits) for each in found]
            together = Matrix.from_integers(rows, map(sum, rows))
            yield UniqueInformation(_bits(digits), P, Q, prior, together, *witness)


def _lifts(experiment: Matrix, prior: Prior) -> Matrix:
    """Each entry over its signal's chance."""
    chances = (Matrix([prior]) @ experiment)[0]
    return Matrix([[ratio(p, z or 1) for p, z in zip(law, chances)] for law in experiment])


def _with_margins(table: Sequence[Numbers], P: Matrix, Q: Matrix, s: int, digits: int) -> list[int]:
    """Whole numbers near the table, row after row, whose margins are exactly the state's two laws.

    Each row and column is shrunk until it fits, and then what is short is filled in.
    """
    one = common_multiple([P.denominators[s], Q.denominators[s]]) * 10 ** (digits + _SPARE_DIGITS)
    own, rival = ([a * one // E.denominators[s] for a in E.numerators[s]] for E in (P, Q))
    counts = [[a * one // b for a, b in (x.as_integer_ratio() for x in row)] for row in table]
    for margin in (own, rival):
        shares = [(most, max(most, sum(row), 1)) for row, most in zip(counts, margin)]
        shrunk = [[count * a // b for count in row] for row, (a, b) in zip(counts, shares)]
        counts = list(map(list, zip(*shrunk)))
    short = list(map(sub, rival, map(sum, zip(*counts))))
    for row, wanted in zip(counts, own):
        wanted -= sum(row)
        for y, room in enumerate(short):
            added = min(wanted, room)
            row[y], short[y], wanted = row[y] + added, room - added, wanted - added
    return [count for row in counts for count in row]
