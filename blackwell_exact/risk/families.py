"""Families of decision problems, as users name them."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.facts.weaker.families import (
    Classification,
    Family,
    Grid,
    Listed,
    Problem,
)
from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment, Names
from blackwell_exact.model.matrix import cells
from blackwell_exact.model.numbers import Number, common_denominator, exact, whole
from blackwell_exact.model.problem import DecisionProblem, read_prior

GRID_VALUES = 10_000
LISTED_PROBLEMS = 1_000_000


@dataclass(frozen=True)
class GridProblems:
    """A grid whose priors are read once the states are known."""

    actions: int
    losses: tuple[Fraction, ...]
    priors: tuple[Any, ...]


class _GivenProblem(Problem):
    """Remembers the user's own problem, whose names a certificate leaves out."""

    given: DecisionProblem


def as_decision_problem(problem: Problem, states: Names) -> DecisionProblem:
    if isinstance(problem, _GivenProblem):
        return problem.given
    return DecisionProblem(problem.loss, problem.prior, states)


def grid_problems(actions: Number = 2, losses: Any = (0, 1), priors: Any = None) -> GridProblems:
    """Every problem with up to `actions` actions and each loss among `losses`.

    `priors` is a list of priors. By default there is only the uniform one.
    """
    given = list(islice(losses, GRID_VALUES + 1)) if isinstance(losses, range) else cells(losses)
    limits.at_most(GRID_VALUES, len(given), "losses on a grid")
    values = tuple(sorted(set(map(exact, given))))
    listed = (None,) if priors is None else tuple(cells(priors))
    if len(values) < 2 or not listed:
        raise InputError("a grid needs at least two different losses, and a prior")
    return GridProblems(whole(actions, "the number of actions", least=2), values, listed)


def classification_problems(denominator: Number = None) -> Classification:
    """Naming the state under every prior, or under each prior in steps of 1 / `denominator`."""
    if denominator is None:
        return Classification(None)
    return Classification(whole(denominator, "the denominator", least=1))


def complexity(problem: Problem) -> tuple[Any, ...]:
    """Simpler problems have fewer actions, then smaller losses, then a plainer prior."""
    losses = [entry for row in problem.loss for entry in row]
    return problem.loss.shape[1], max(losses), sum(losses), common_denominator(problem.prior)[1]


def read_family(problems: Any, experiment: Experiment) -> Family:
    """The family on the experiment's states."""
    if isinstance(problems, Family):
        return problems
    if isinstance(problems, GridProblems):
        priors = [read_prior(each, len(experiment), experiment.states) for each in problems.priors]
        return Grid(problems.actions, problems.losses, tuple(priors))
    given = [problems] if isinstance(problems, DecisionProblem) else problems
    listed = list(islice(given, LISTED_PROBLEMS + 1)) if hasattr(given, "__iter__") else []
    limits.at_most(LISTED_PROBLEMS, len(listed), "listed problems")
    if not listed or not all(isinstance(each, DecisionProblem) for each in listed):
        raise InputError(
            "a family is grid_problems(...), classification_problems(), or a list of one or more "
            "DecisionProblem(loss, prior)"
        )
    return Listed(tuple([_remembered(problem.on_states_of(experiment)) for problem in listed]))


def _remembered(given: DecisionProblem) -> Problem:
    problem = _GivenProblem(given.loss, given.prior)
    problem.given = given
    return problem
