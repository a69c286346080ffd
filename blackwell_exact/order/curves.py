"""Two states: the testing curve, the hockey-stick divergence that is its dual, meet and join.

A test rejects the first state in favour of the second. Its size is its chance of doing so in the
first state, and its power is that chance in the second.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from os import PathLike
from typing import Any, Literal

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio, show
from blackwell_exact.kernel.rules.two_states import (
    BestPower,
    CurveCorners,
    HockeyStick,
    LatticeBound,
    Point,
    corners,
    height,
    hockey_stick_terms,
    upper_hull,
)
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned, as_experiment, signal_names
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.names import listed, matched
from blackwell_exact.model.numbers import Number, exact, probability
from blackwell_exact.model.operations import restrict
from blackwell_exact.model.products import condensed
from blackwell_exact.order.two_states import by_likelihood_ratio
from blackwell_exact.results import Quantity, Result


def two_states(experiment: Rows, what: str) -> Experiment:
    P = as_experiment(experiment)
    if len(P) != 2:
        raise InputError(f"{what} needs two states, not {len(P)}")
    return condensed(P)


def _first_and_second(experiment: Rows, what: str, states: Iterable[Any] | None) -> Experiment:
    """For a question that depends on which state is first, so the user must have said which."""
    P = as_experiment(experiment) if states is None else restrict(experiment, states)
    advice = "choose two, in order, with states=[first, second]"
    if len(P) != 2:
        raise InputError(f"{what} needs two states, not {len(P)}; {advice}")
    try:
        matched(P.states, None)
    except InputError:
        raise InputError(
            f"{what} depends on which state is first, and you did not write these "
            f"({listed(P.states or ())}) in this order; {advice}"
        ) from None
    return condensed(P)


class Curve(Result[Matrix]):
    """The ROC curve: `.corners` as (size, power), joined by straight lines."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.corners = experiment, corners(experiment)
        super().__init__(CurveCorners(experiment, Matrix(self.corners)))

    def power(self, size: Number) -> Any:
        """The best power at this size, as a Fraction. An array or a list of sizes gives an array.

        An array of floats, as from `numpy.linspace`, is taken as it stands and gives floats.
        """
        return _at_each(size, lambda level: height(self.corners, level))

    def trade_off(self, size: Number) -> Any:
        """The least type II error at this type I error, or at each of an array, as for `power`."""
        return _at_each(size, lambda level: 1 - height(self.corners, level))

    @cached_property
    def area(self) -> Fraction:
        slices = ((c - a) * (b + d) for (a, b), (c, d) in pairwise(self.corners))
        return sum(slices, Fraction(0)) / 2

    def summary(self) -> str:
        area = show_with_decimal(self.area)
        return (
            f"The testing curve has {len(self.corners)} corners, and the area under it is {area}."
        )

    def witnesses(self) -> dict[str, Table]:
        return {"Its corners": Table(self.corners, top=("size", "power"))}


def _at_each(sizes: Any, function: Callable[[Fraction], Fraction]) -> Any:
    if not (isinstance(sizes, list | tuple | range) or getattr(sizes, "ndim", 0) > 0):
        return function(probability(sizes, "the size"))
    import numpy as np

    given = np.asarray(sizes, None if hasattr(sizes, "ndim") else object)
    in_floats = given.dtype.kind == "f" and bool(np.isfinite(given).all())
    levels = map(Fraction, given.ravel().tolist()) if in_floats else given.flat
    found = [function(probability(level, "a size")) for level in levels]
    return np.array(found, float if in_floats else object).reshape(given.shape)


def testing_curve(experiment: Rows, states: Iterable[Any] | None = None) -> Curve:
    """The best power of a test at every size: the ROC curve of two states.

    A test rejects the first state in favour of the second. Its size is its chance of doing so in
    the first state, and its power is that chance in the second. With two states, P dominates Q
    exactly when P's curve is nowhere below Q's.

    Parameters
    ----------
    states
        The first and the second state, by name or position. Needed if there are more than two.

    Returns
    -------
    Curve
        Its `.corners` are (size, power), joined by straight lines, and `.area` lies under them.

    Notes
    -----
    `.power(size)` and `.trade_off(size)` read the curve at one size, or at an array of them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> curve = bx.testing_curve(bx.bsc("1/4"))
    >>> curve.power("1/8"), curve.area
    (Fraction(3, 8), Fraction(3, 4))
    """
    return Curve(_first_and_second(experiment, "a testing curve", states))


testing_curve.__test__ = False  # type: ignore[attr-defined]  # or pytest collects it on import


class BestTest(Quantity[Fraction]):
    """`.value` is the power, and `.rejections[x]` the test's chance of rejecting after signal x."""

    def __init__(self, experiment: Experiment, size: Fraction) -> None:
        super().__init__(BestPower(experiment, size, height(corners(experiment), size)))
        self.experiment, self.size = experiment, size

    @cached_property
    def rejections(self) -> tuple[Fraction, ...]:
        law, left = self.experiment[0], self.size
        chances = [Fraction(0)] * len(law)
        for x in by_likelihood_ratio(self.experiment):
            chances[x] = Fraction(1) if law[x] <= left else left / law[x]
            left -= chances[x] * law[x]
        return tuple(chances)

    def summary(self) -> str:
        return f"The best test of size {show(self.size)} has power {show_with_decimal(self.value)}."

    def witnesses(self) -> dict[str, Table]:
        signals = signal_names(self.experiment)
        return {"Its chance of rejecting the first state": Table([self.rejections], top=signals)}


def best_power(experiment: Rows, size: Number, states: Iterable[Any] | None = None) -> BestTest:
    """The greatest power of a test of this size, with the Neyman-Pearson test that has it.

    That test rejects the first state after the signals that most favour the second, and may toss a
    coin at the threshold. Its power is the height of `testing_curve` at that size.

    Parameters
    ----------
    size
        The greatest chance of rejecting the first state when it is true.
    states
        The first and the second state, by name or position. Needed if there are more than two.

    Returns
    -------
    BestTest
        A number. `.rejections[x]` is the test's chance of rejecting after signal x.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> test = bx.best_power(bx.bsc("1/4"), "1/8")
    >>> test.value, test.rejections
    (Fraction(3, 8), (Fraction(0, 1), Fraction(1, 2)))
    """
    return BestTest(_first_and_second(experiment, "a test", states), probability(size, "the size"))


class Divergence(Quantity[Fraction]):
    """`.value`, with the `.event` (positions of signals) that attains it."""

    def __init__(self, experiment: Experiment, gamma: Fraction) -> None:
        terms, common = hockey_stick_terms(experiment, gamma)
        self.event = tuple([x for x, term in enumerate(terms) if term > 0])
        total = ratio(sum([terms[x] for x in self.event]), common)
        super().__init__(HockeyStick(experiment, gamma, total))
        self.experiment, self.gamma = experiment, gamma

    def summary(self) -> str:
        value = show_with_decimal(self.value)
        return f"The hockey-stick divergence at {show(self.gamma)} is {value}."

    def witnesses(self) -> dict[str, Table]:
        signals = signal_names(self.experiment)
        return {"The event": Table([[signals[x] for x in self.event]])} if self.event else {}


def hockey_stick(
    experiment: Rows, gamma: Number, states: Iterable[Any] | None = None
) -> Divergence:
    """The hockey-stick divergence of the first state's law from the second's.

        max over events A of P(A | first state) - gamma P(A | second state)

    At gamma = 1 it is the total variation. At gamma = exp(epsilon) it is the delta of differential
    privacy in this direction.

    Parameters
    ----------
    gamma
        At least 0.
    states
        The first and the second state, by name or position. Needed if there are more than two.

    Returns
    -------
    Divergence
        A number.

    Notes
    -----
    `.event` lists the positions of the signals in a best event.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.hockey_stick(bx.bsc("1/4"), 2).value
    Fraction(1, 4)
    """
    factor = exact(gamma)
    if factor < 0:
        raise InputError(f"gamma must be at least 0, not {show(factor)}")
    return Divergence(_first_and_second(experiment, "the hockey-stick divergence", states), factor)


class Extremum(Result[Matrix]):
    """`.value` is the meet or the join."""

    fact: LatticeBound

    def summary(self) -> str:
        if self.fact.operation == "meet":
            return "The meet is the most informative experiment that both dominate."
        return "The join is the least informative experiment that dominates both."

    def witnesses(self) -> dict[str, Table]:
        return {f"The {self.fact.operation}": Table(self.value)}


class Bound(Experiment):
    """An experiment like any other, with the `.proof` that it is the meet or the join."""

    proof: Extremum

    @property
    def certificate(self) -> dict[str, Any]:
        return self.proof.certificate

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate, for `blackwell check`."""
        self.proof.save(path)


def meet(P: Rows, Q: Rows) -> Bound:
    """The most informative experiment that both P and Q dominate.

    They must have two states, since with more there may be no such experiment.
    Its testing curve is the lower of theirs at every size.

    Returns
    -------
    Bound
        An experiment.

    Notes
    -----
    Its `.proof` and `.certificate` show that it is the meet.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.bec("1/2"), bx.bsc("1/10")
    >>> both = bx.meet(P, Q)
    >>> bx.dominates(P, both) & bx.dominates(Q, both)
    True
    """
    return _bound(P, Q, "meet")


def join(P: Rows, Q: Rows) -> Bound:
    """The least informative experiment that dominates both P and Q.

    They must have two states, since with more there may be no such experiment.
    Its testing curve is the least concave curve that lies above both of theirs.

    Returns
    -------
    Bound
        An experiment.

    Notes
    -----
    Its `.proof` and `.certificate` show that it is the join.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.bec("1/2"), bx.bsc("1/10")
    >>> both = bx.join(P, Q)
    >>> bx.dominates(both, P) & bx.dominates(both, Q)
    True
    """
    return _bound(P, Q, "join")


def _bound(P: Rows, Q: Rows, operation: Literal["meet", "join"]) -> Bound:
    P, Q = aligned(two_states(P, f"a {operation}"), Q)
    first, second = corners(P), corners(Q)
    points = _lower_envelope(first, second) if operation == "meet" else sorted(first + second)
    steps = [(c - a, d - b) for (a, b), (c, d) in pairwise(upper_hull(points))]
    bound = Bound(list(zip(*steps)), P.states or Q.states)
    bound.proof = Extremum(LatticeBound(P, Q, operation, Experiment(bound)))
    return bound


def _lower_envelope(first: list[Point], second: list[Point]) -> list[Point]:
    """The lower of two curves at each corner of either, and wherever they cross."""
    heights = [(x, height(first, x), height(second, x)) for x, _ in sorted(first + second)]
    points = [first[0], (heights[0][0], min(heights[0][1:]))]
    for (x, p, q), (next_x, next_p, next_q) in pairwise(heights):
        if (p - q) * (next_p - next_q) < 0:
            share = (p - q) / (p - q - next_p + next_q)
            points.append((x + share * (next_x - x), p + share * (next_p - p)))
        points.append((next_x, min(next_p, next_q)))
    return points
