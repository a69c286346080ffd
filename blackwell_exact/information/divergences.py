"""How far one law is from another."""

from __future__ import annotations

from fractions import Fraction
from math import inf

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import INFINITY
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.information import Divergence
from blackwell_exact.model.names import matched
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.model.problem import Weights, is_uniform, read_law
from blackwell_exact.model.variables import has_variable, joint, prior_of
from blackwell_exact.reals import RealQuantity


def kl(p: Weights, q: Weights) -> RealQuantity:
    """Kullback and Leibler's divergence in bits: the sum of p log2(p / q). It may be infinite.

    Each of p and q is a list of probabilities, a mapping from names to them, a row of an experiment
    or a random variable. Laws that name their outcomes are matched by name.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.kl([1, 0], ["1/4", "3/4"]), bx.kl(["1/4", "3/4"], [1, 0])
    (2 bits, inf bits)
    """
    return RealQuantity(Divergence("kl", _laws(p, q), None), "bits")


def renyi(p: Weights, q: Weights, order: Number) -> RealQuantity:
    """Renyi's divergence in bits: log2(sum of p^order q^(1 - order)) / (order - 1).

    The order is at least 0. Order 1 is `kl`, and order `inf` is log2 of the greatest p / q.
    The laws are given as for `kl`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.renyi(["1/2", "1/2"], ["1/8", "7/8"], float("inf"))
    2 bits
    """
    is_infinite = order is INFINITY or (isinstance(order, float | str) and order in (inf, "inf"))
    alpha = None if is_infinite else exact(order)
    if alpha is not None and alpha < 0:
        raise InputError(f"the order must be at least 0, not {show(alpha)}")
    return RealQuantity(Divergence("renyi", _laws(p, q), alpha), "bits")


def total_variation(p: Weights, q: Weights) -> RealQuantity:
    """The total variation distance between two laws: half the sum of |p - q|.

    It is the most by which they differ on any event. The laws are given as for `kl`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.total_variation({"up": 1, "down": 0}, {"down": "1/4", "up": "3/4"})
    1/4
    """
    return RealQuantity(Divergence("total_variation", _laws(p, q), None))


def chi_squared(p: Weights, q: Weights) -> RealQuantity:
    """The chi-squared divergence: the sum of (p - q)^2 / q. It may be infinite.

    The laws are given as for `kl`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.chi_squared(["3/4", "1/4"], ["1/2", "1/2"])
    1/4
    """
    return RealQuantity(Divergence("chi_squared", _laws(p, q), None))


def squared_hellinger(p: Weights, q: Weights) -> RealQuantity:
    """The squared Hellinger distance between two laws: 1 less the sum of sqrt(p q).

    It lies between 0 and 1. The laws are given as for `kl`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.squared_hellinger([1, 0], ["1/2", "1/2"])
    (2 - sqrt(2))/2 (about 0.2928932188)
    """
    return RealQuantity(Divergence("squared_hellinger", _laws(p, q), None))


def _laws(p: Weights, q: Weights) -> Matrix:
    if has_variable(p) and has_variable(q):
        laws = joint(p), joint(q)
        return Matrix([[law.get(x, Fraction(0)) for x in laws[0] | laws[1]] for law in laws])
    first, second = (
        read_law(prior_of(law) if has_variable(law) else law, name)
        for law, name in ((p, "the first law"), (q, "the second law"))
    )
    if len(first) != len(second):
        raise InputError(
            f"the laws have {len(first)} and {len(second)} entries; give both one for each outcome"
        )
    unnamed = second if first.states else first
    order = matched(first.states, second.states, "outcome", lambda: is_uniform(unnamed))
    return Matrix([first, second if order is None else [second[place] for place in order]])
