"""Capacity, the KL deficiencies and unique information: convex optima, within proved bounds."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import Any, Self

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.information import proposals
from blackwell_exact.information.inclusion import with_signals_of
from blackwell_exact.kernel.arithmetic import Infinity, Interval, show_value
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text, decimal, show
from blackwell_exact.kernel.rules.optima import (
    Capacity,
    InputKlDeficiency,
    KlDeficiency,
    Optimum,
    UniqueInformation,
)
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment, aligned, as_experiment, state_names
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.names import Law
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.model.operations import product
from blackwell_exact.model.problem import Weights, read_prior
from blackwell_exact.order.dominance import named_garbling
from blackwell_exact.reals import RealQuantity
from blackwell_exact.results import Question, ask

Names = tuple[str, str]
Propose = Callable[[int, Budget], Iterable[Optimum]]  # takes the digits that are wanted

WIDTH = Fraction(1, 10**10)
DIGITS = 100  # that a width may ask for
UNASKED_DIGITS = 40  # to which a comparison tightens the bounds


def _tightening(name: str) -> Callable[..., Any]:
    def compare(self: Optimised, other: Any) -> Any:
        digits = 20
        while digits <= UNASKED_DIGITS:
            with suppress(Undecided):
                return getattr(RealQuantity, name)(self, other)
            self = self.within(digits)
            other = other.within(digits) if isinstance(other, Optimised) else other
            digits *= 2
        return getattr(RealQuantity, name)(self, other)

    return compare


class Optimised(RealQuantity):
    """An optimum in bits: exact where its two bounds meet, and else between `.lower` and `.upper`.

    A comparison that the bounds do not settle tightens them, up to 40 digits.
    """

    fact: Any

    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _tightening, ["__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"]
    )

    def __init__(self, search: _Search, width: Number, names: Names = ("P", "Q")) -> None:
        allowed = width if width is WIDTH else _read_width(width)
        fact = ask(search.question, lambda: search.find(allowed), f"width {as_text(allowed)}")
        super().__init__(fact, "bits")
        if not _is_within(self.value, allowed):  # a claim's certificate could hold any true bounds
            raise InvalidCertificate("the bounds on an optimum are wider than was asked for")
        self._search, self.names, self.P = search, names, search.question[1]

    def within(self, digits: int) -> Self:
        """The same number, in bounds at most 10**-digits apart."""
        width = Fraction(1, 10**digits)
        return (
            self if _is_within(self.value, width) else type(self)(self._search, width, self.names)
        )

    @abstractmethod
    def subject(self) -> str: ...

    def summary(self) -> str:
        if isinstance(self.value, Interval):
            middle, width = (self.lower + self.upper) / 2, decimal(self.upper - self.lower, 2)
            shown = f"{float(middle):.10f}".rstrip("0").rstrip(".")
            return f"{self.subject()} is about {shown} bits, in proved bounds {width} apart."
        if isinstance(self.value, Infinity):
            reason = f"{self.names[1]} has a signal that {self.names[0]} never gives."
            return f"{self.subject()} is infinite: {reason}"
        return f"{self.subject()}, in bits, is {show_value(self.value)}."


def _read_width(width: Number) -> Fraction:
    allowed = exact(width)
    if type(allowed) is not Fraction or allowed < Fraction(1, 10**DIGITS):
        raise InputError(f"the width must be a rational from 1e-{DIGITS} up, not {show(allowed)}")
    return allowed


def _is_within(value: Any, width: Fraction) -> bool:
    return not isinstance(value, Interval) or value.upper - value.lower <= width


class _Search:
    """A question, and a source of ever dearer witnesses for it."""

    def __init__(self, question: Question, propose: Propose) -> None:
        self.question, self._propose, self._found = question, propose, dict[Fraction, Optimum]()

    def find(self, width: Fraction) -> Optimum:
        if width not in self._found:
            self._found[width] = self._first_within(width)
        return self._found[width]

    def _first_within(self, width: Fraction) -> Optimum:
        budget = Budget(SECONDS)
        for fact in self._propose(len(str(width.denominator // width.numerator)), budget):
            with suppress(InvalidCertificate, Undecided):
                if _is_within(fact.established(), width):
                    return fact
        given = [x if isinstance(x, Matrix) else Matrix([x]) for x in self.question[1:] if x]
        if not all(each.is_rational() for each in given):
            reason = "no exact value was found, and its bounds need rational entries here"
        else:
            reason = f"its bounds did not come within {decimal(width, 1)} of each other in time"
        raise Undecided(f"{self.question[0]}(...) was not settled: {reason}")


class CapacityResult(Optimised):
    """With a `.prior` under which the information is at least `.lower`."""

    fact: Capacity

    @property
    def prior(self) -> Law:
        return Law.of(self.fact.prior, self.P.states)

    def subject(self) -> str:
        return "The capacity"

    def witnesses(self) -> dict[str, Table]:
        shown = [w if self.exact else decimal(round(w, 6), 6) for w in self.prior]
        states = state_names(self.P)
        return {
            f"A prior that {'all but ' * (not self.exact)}attains it": Table([shown], top=states)
        }


def capacity(P: Rows, *, width: Number = WIDTH) -> CapacityResult:
    """Shannon's capacity in bits: the greatest, over priors, of I(state; signal).

    Parameters
    ----------
    width
        The most by which the proved bounds may differ.

    Returns
    -------
    CapacityResult
        With the `.prior`. The value is exact if a simple prior attains it.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bool(bx.capacity(bx.z_channel("1/2")) == bx.log2("5/4"))
    True
    >>> round(bx.capacity(bx.z_channel("3/10")), 8)
    0.50369193
    """
    E = as_experiment(P)
    search = _Search(("capacity", E), lambda *asked: proposals.for_capacity(E, *asked))
    return CapacityResult(search, width)


class KlDeficiencyResult(Optimised):
    """With a `.garbling` K whose error is at most `.upper`."""

    fact: KlDeficiency

    @property
    def garbling(self) -> Experiment:
        return named_garbling(self.fact.garbling, self.P, self._search.question[2])

    def subject(self) -> str:
        sort = "weighted " * self.fact.weighted + self.fact.sort
        return f"The {sort} deficiency of {self.names[0]} for {self.names[1]}"


class InputKlDeficiencyResult(Optimised):
    """With a `.mixing` K whose error is at most `.upper`."""

    fact: InputKlDeficiency
    subject = KlDeficiencyResult.subject

    @property
    def mixing(self) -> Experiment:
        return Experiment(self.fact.garbling).named(self._search.question[2].states, self.P.states)


def kl_deficiency(
    P: Rows, Q: Rows, prior: Weights = None, *, width: Number = WIDTH, names: Names = ("P", "Q")
) -> KlDeficiencyResult:
    """The least, over garblings K, of the greatest kl(row of Q, that row of P K), in bits.

    Parameters
    ----------
    P, Q
        On the same states.
    prior
        With a prior, its mean over the states replaces the greatest.
    width
        The most by which the proved bounds may differ.

    Returns
    -------
    KlDeficiencyResult
        With the `.garbling`. The value is exactly 0 if P dominates Q.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> gap = bx.kl_deficiency(bx.bsc("1/4"), bx.bsc("1/10"))
    >>> bool(gap == bx.kl(["9/10", "1/10"], ["3/4", "1/4"]))
    True
    """
    P, Q = aligned(P, Q)
    given = P, Q, None if prior is None else read_prior(prior, len(P), P.states or Q.states)
    search = _Search(("kl_deficiency", *given), lambda *asked: proposals.for_kl(*given, *asked))
    return KlDeficiencyResult(search, width, names)


def input_kl_deficiency(
    P: Rows, Q: Rows, prior: Weights = None, *, width: Number = WIDTH, names: Names = ("P", "Q")
) -> InputKlDeficiencyResult:
    """The least, over stochastic K, of the greatest kl(row of Q, that row of K P), in bits.

    Parameters
    ----------
    P, Q
        They share their signals, which are matched by name. Their states may differ.
    prior
        With a prior on Q's states, its mean over them replaces the greatest.
    width
        The most by which the proved bounds may differ.

    Returns
    -------
    InputKlDeficiencyResult
        With the `.mixing` K. The value is infinite if Q gives a signal that P never does.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.input_kl_deficiency("1/2 1/2; 1/4 3/4", "1 0; 1/3 2/3", prior=["1/2", "1/2"]).value
    Fraction(1, 2)
    """
    Q = with_signals_of(P := as_experiment(P), Q)
    given = P, Q, None if prior is None else read_prior(prior, len(Q), Q.states)
    search = _Search(("input_kl_deficiency", *given), lambda *x: proposals.for_input_kl(*given, *x))
    return InputKlDeficiencyResult(search, width, names)


class UniqueInformationResult(Optimised):
    """With a `.joint` experiment, on pairs of their signals, that adds at most `.upper` to Q."""

    fact: UniqueInformation

    @property
    def joint(self) -> Experiment:
        pairs = product(self.P, self._search.question[2])
        joint = Experiment(self.fact.joint).named(pairs.states, None)
        joint.labels = pairs.shown_signals
        return joint

    def subject(self) -> str:
        return "The information that {} has and {} lacks".format(*self.names)


def unique_information(
    P: Rows, Q: Rows, prior: Weights = None, *, width: Number = WIDTH, names: Names = ("P", "Q")
) -> UniqueInformationResult:
    """The least I(state; P's signal | Q's signal) over all ways to run P and Q together, in bits.

    This is the measure of Bertschinger, Rauh, Olbrich, Jost and Ay (2014). Under a prior with no
    zeros, it is 0 exactly when Q dominates P.

    Parameters
    ----------
    P, Q
        On the same states.
    prior
        Uniform by default.
    width
        The most by which the proved bounds may differ.

    Returns
    -------
    UniqueInformationResult
        With the `.joint` experiment. The value is exact if either one dominates the other.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.unique_information(bx.bsc("1/4"), bx.bsc("1/10")).value
    Fraction(0, 1)
    >>> round(bx.unique_information(bx.bec("1/2"), bx.bsc("1/10")), 6)
    0.108032
    """
    P, Q = aligned(P, Q)
    given = P, Q, read_prior(prior, len(P), P.states or Q.states)
    search = _Search(("unique_information", *given), lambda *x: proposals.for_unique(*given, *x))
    return UniqueInformationResult(search, width, names)
