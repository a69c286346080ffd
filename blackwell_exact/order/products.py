"""The order between products of copies, from that between their factors where it can be had."""

from collections.abc import Callable
from contextlib import suppress
from itertools import combinations, islice, product

from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.kernel.facts import OrderFact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.factors import (
    ByAffinity,
    ByFactors,
    ByMerging,
    FactorOrder,
    Factors,
    Link,
    merged,
    width,
)
from blackwell_exact.kernel.rules.order import Garbling
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.products import Product, factors_of

_SMALL = 1_000  # signals x signals, up to which a search is quick and its witness can be shown
_LARGE = 100_000  # from which a "no" does without its decision problem
_MOST_PAIRS = 1_000

Settle = Callable[[Experiment, Experiment], OrderFact]


def _is_small(P: Experiment, Q: Experiment) -> bool:
    return P.shape[1] * Q.shape[1] <= _SMALL and P.is_rational() and Q.is_rational()


def suits_factors(P: Experiment, Q: Experiment) -> bool:
    return (isinstance(P, Product) or isinstance(Q, Product)) and not _is_small(P, Q)


def settle_by_factors(P: Experiment, Q: Experiment, settle: Settle) -> FactorOrder:
    pair = factors_of(P), factors_of(Q)
    if (links := _links(*pair, settle)) is not None:
        return ByFactors(*pair, links)
    if P.is_rational() and Q.is_rational() and width(pair[0]) * width(pair[1]) > _LARGE:
        for states in islice(combinations(range(len(P)), 2), _MOST_PAIRS):
            with suppress(InvalidCertificate, InputError):
                (fact := ByAffinity(*pair, states)).established()
                return fact
    return ByMerging(*pair, settle(*[_experiment(merged(each)) for each in pair]))


def _experiment(matrix: Matrix) -> Experiment:
    if isinstance(matrix, Experiment):
        return matrix.named(None, None)
    return Experiment.from_integers(matrix.numerators, matrix.denominators)


def _links(P: Factors, Q: Factors, settle: Settle) -> tuple[Link, ...] | None:
    """Equal factors cancel first. Then each of Q's takes the first of P's that dominate it."""
    spare, lacking = ([each.draws for each in side] for side in (P, Q))
    if sum(spare) < sum(lacking) or len(P) * len(Q) > _MOST_PAIRS:
        return None
    texts = [[each.experiment.canonical() for each in side] for side in (P, Q)]
    pairs = [(texts[0][i] != texts[1][j], j, i) for i, j in product(range(len(P)), range(len(Q)))]
    links = []
    for differ, j, i in sorted(pairs):
        if draws := min(spare[i], lacking[j]):
            fact = settle(*[_experiment(x.experiment) for x in (P[i], Q[j])]) if differ else None
            if fact is None or fact.established():
                links.append(Link(i, j, draws, fact))
                spare[i], lacking[j] = spare[i] - draws, lacking[j] - draws
    return None if any(lacking) else tuple(links)


def remembered_garbling(P: Experiment, Q: Experiment) -> Garbling | None:
    """If Q was made from P by stochastic matrices, their product."""
    starts = [i for i, (rows, _) in enumerate(Q.garbled) if rows is P.numerators]
    if not starts or _is_small(P, Q):
        return None
    garbling, *later = [matrix for _, matrix in Q.garbled[starts[-1] :]]
    with suppress(InvalidCertificate, InputError):
        for matrix in later:
            garbling = Matrix.__matmul__(garbling, matrix)
        if garbling.is_rational():
            (fact := Garbling(P, Q, garbling)).established()
            return fact
    return None
