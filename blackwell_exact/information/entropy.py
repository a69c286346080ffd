"""Entropy, mutual information and independence, of experiments and of random variables."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import describe
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.rules.information import ChannelMeasure, OfVariables
from blackwell_exact.model.experiment import as_experiment
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import Weights, read_law, read_prior
from blackwell_exact.model.variables import Value, Variable, has_variable, joint
from blackwell_exact.reals import RealQuantity
from blackwell_exact.results import Truth

_FINDINGS = {  # what a no and a yes say
    "independent": ("They are not independent{}.", "They are independent{}."),
    "function_of": ("The first is not a function of the second.", "The second fixes the first."),
    "markov": ("They do not form a Markov chain.", "They form a Markov chain."),
}


class Dependence(Truth):
    """A yes or a no about the joint law of some random variables."""

    fact: OfVariables

    def summary(self) -> str:
        is_given = self.fact.name == "independent" and any(x[2] for x in self.fact.outcomes)
        return _FINDINGS[self.fact.name][self.value].format(" given the third" * is_given)


def entropy(law: Weights | Variable, *, given: Variable = None) -> RealQuantity:
    """Shannon's entropy in bits: H(X | given) = -sum of p(x, g) log2 p(x | g).

    Parameters
    ----------
    law
        A list of probabilities, or a random variable. A tuple of variables stands for all of them
        together.
    given
        A random variable, or a tuple of them, to condition on.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.entropy(["1/2", "1/4", "1/4"])
    3/2 bits
    >>> X, Y = bx.uniform(0, 1), bx.uniform(0, 1)
    >>> bx.entropy((X, Y), given=X + Y)
    1/2 bits
    """
    if given is not None or has_variable(law):
        return RealQuantity(_question("entropy", law, _or_constant(given)), "bits")
    masses = read_law(law, "the law")
    outcomes = tuple([(place, 0) for place in range(len(masses))])
    return RealQuantity(OfVariables("entropy", outcomes, tuple(masses)), "bits")


def mutual_information(
    experiment: Rows | Variable, prior: Weights | Variable = None, *, given: Variable = None
) -> RealQuantity:
    """I(state; signal) of an experiment, or I(X; Y | given) of two random variables, in bits.

    Parameters
    ----------
    experiment
        An experiment, or the variable X.
    prior
        The law of the state, uniform by default. Or the variable Y.
    given
        A random variable, or a tuple of them, to condition on.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.mutual_information(bx.bsc("1/5"))
    about 0.2780719051 bits
    >>> message, key = bx.uniform(0, 1), bx.uniform(0, 1)
    >>> bx.mutual_information(message, message ^ key, given=key)
    1 bit
    """
    if given is not None or has_variable((experiment, prior)):
        fact = _question("mutual_information", experiment, prior, _or_constant(given))
        return RealQuantity(fact, "bits")
    P = as_experiment(experiment)
    weights = read_prior(prior, len(P), P.states)
    return RealQuantity(ChannelMeasure("mutual_information", P, weights), "bits")


def independent(X: Variable, Y: Variable, *, given: Variable = None) -> Dependence:
    """Are X and Y independent, or independent given a third variable G?

    That is, is p(x, y | g) = p(x | g) p(y | g) wherever p(g) > 0?

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> X, Y = bx.uniform(0, 1), bx.uniform(0, 1)
    >>> bool(bx.independent(X, X ^ Y)), bool(bx.independent(X, X ^ Y, given=Y))
    (True, False)
    """
    return Dependence(_question("independent", X, Y, _or_constant(given)))


def markov(X: Variable, Y: Variable, Z: Variable, *others: Variable) -> Dependence:
    """Do the variables form a Markov chain X -> Y -> Z -> ...?

    That is, given the one just before it, is each independent of all the earlier ones?

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> X = bx.uniform(0, 1)
    >>> Y = bx.through(X, bx.bsc("1/4"))
    >>> bx.markov(X, Y, bx.through(Y, bx.bec("1/3")))
    They form a Markov chain.
    """
    return Dependence(_question("markov", X, Y, Z, *others))


def function_of(Y: Variable, X: Variable) -> Dependence:
    """Is Y = f(X) with probability 1, for some f?

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> X = bx.uniform(-1, 0, 1)
    >>> bool(bx.function_of(X * X, X)), bool(bx.function_of(X, X * X))
    (True, False)
    """
    return Dependence(_question("function_of", Y, X))


def _or_constant(given: Variable) -> Variable:
    return () if given is None else given


def _question(name: Any, *variables: Variable) -> OfVariables:
    for each in variables:  # a table, a law or a quoted name would pass for a constant
        is_constant = isinstance(each, int | Fraction) or (type(each) is tuple and not each)
        if not has_variable(each) and not (is_constant and has_variable(variables)):
            remedy = "; about(Y, r) turns variables into an experiment, and through(X, P) back"
            found = "a list of numbers" if isinstance(each, list | tuple | Mapping) else ""
            raise InputError(
                f"{name} takes random variables here, not {found or describe(each)}{remedy}"
            )
    law = joint(*variables)
    spend(len(law) * len(variables) * 10)
    codes: list[dict[Value, int]] = [{} for _ in variables]
    outcomes = [tuple([own.setdefault(x, len(own)) for own, x in zip(codes, xs)]) for xs in law]
    return OfVariables(name, tuple(outcomes), tuple(law.values()))
