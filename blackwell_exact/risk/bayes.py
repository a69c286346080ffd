"""The risk in one decision problem: Bayes, minimax, and what the signal saves.

An optimal rule randomises after few signals. So the exact program is given only the actions that
have been best under some prior so far, and more are added until its prior calls for no others.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.order import least_risk, signal_costs
from blackwell_exact.kernel.rules.risk import BayesRisk, MinimaxRisk, ValueOfInformation, blind_risk
from blackwell_exact.lp.simplex import minimise
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import Experiment, as_experiment, signal_names, state_names
from blackwell_exact.model.matrix import Rows, floats
from blackwell_exact.model.names import Law, names_in, numbered, read_names
from blackwell_exact.model.problem import (
    DecisionProblem,
    Prior,
    Weights,
    has_names,
    is_uniform,
    read_prior,
)
from blackwell_exact.model.products import condensed
from blackwell_exact.order.witnesses import best_actions
from blackwell_exact.results import Quantity, Tabular, ask

PROGRAM_TERMS = 5_000_000  # states x signals x actions
_UNAIDED_TERMS = 4_000  # above this, floats suggest the first actions

Options = list[list[int]]  # for each signal, the actions under consideration


class OptimalRule(Quantity[Fraction]):
    """`.value` is the Bayes risk, and `.actions[x]` the first best action after signal x."""

    def __init__(self, experiment: Experiment, problem: DecisionProblem) -> None:
        given = experiment, problem.loss, problem.prior
        super().__init__(BayesRisk(*given, least_risk(*given)))
        self.experiment, self.problem = experiment, problem

    @property
    def actions(self) -> tuple[int, ...]:
        return tuple(best_actions(self.experiment, self.problem.loss, self.problem.prior))

    def summary(self) -> str:
        return f"The Bayes risk is {show_with_decimal(self.value)}."

    def witnesses(self) -> dict[str, Tabular | Table]:
        names = self.problem.actions or numbered("action", self.problem.loss.shape[1])
        rule = [names[action] for action in self.actions]
        return {"An optimal rule": Table([rule], top=signal_names(self.experiment))}


def problem_for(
    experiment: Experiment,
    problem: DecisionProblem | None,
    loss: Rows = None,
    prior: Weights = None,
) -> DecisionProblem:
    """The problem that a call names: given whole, or by loss (0-1) and prior (uniform)."""
    if _is_score(loss):
        raise InputError(f"the loss must be a matrix here, and alone; {loss!r} is not one")
    if problem is None and loss is None:
        return DecisionProblem.classification(experiment, prior)
    if problem is None:
        # The prior is read last, since it may name states that only the experiment names.
        problem = DecisionProblem(loss, "uniform").on_states_of(experiment)
        own = read_names(names_in(loss)[0], len(experiment), "state")
        weights = read_prior(prior, len(experiment), experiment.states or own)
        if own and problem.states != own and not (has_names(prior) or is_uniform(weights)):
            raise InputError(
                "the loss and the experiment list their states in different orders, so a listed "
                'prior is ambiguous; give it by name, as in {"sick": 1/10, "well": 9/10}'
            )
        states = experiment.states or own
        return DecisionProblem(problem.loss, Law.of(weights, states), states, problem.actions)
    if not isinstance(problem, DecisionProblem) or loss is not None or prior is not None:
        raise InputError("give either a decision problem, or loss= and prior=")
    return problem.on_states_of(experiment)


def optimal_rule(
    experiment: Rows,
    problem: DecisionProblem | None = None,
    *,
    loss: Rows = None,
    prior: Weights = None,
    rules: Sequence[Rows] | None = None,
) -> Any:
    """The Bayes risk, with a rule that attains it.

    After the signal x, the rule takes the first action a that minimises

        sum over s of  prior[s] P[s, x] loss[s, a]

    The arguments are those of `bayes_risk`.

    Returns
    -------
    OptimalRule
        `.value` is the risk, and `.actions` has the position of the action after each signal. With
        `rules=`, it has the best `.rule` and all their `.risks` instead.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> best = bx.optimal_rule(bx.bec("1/2"), prior=["1/4", "3/4"])
    >>> print(best.value, best.actions)
    1/8 (0, 1, 1)
    """
    P = as_experiment(experiment)
    P = condensed(P) if rules is None else P
    if _is_score(loss) and problem is None and rules is None:
        return _scoring().scored_risk(P, loss, prior)
    problem = problem_for(P, problem, loss, prior)
    return (
        OptimalRule(P, problem) if rules is None else _scoring().BestListedRule(P, problem, rules)
    )


def bayes_risk(
    experiment: Rows,
    problem: DecisionProblem | None = None,
    *,
    loss: Rows = None,
    prior: Weights = None,
    rules: Sequence[Rows] | None = None,
) -> Any:
    """The Bayes risk: the least expected loss, over all ways of acting on the signal.

        sum over x of  min over a of  sum over s of  prior[s] P[s, x] loss[s, a]

    By default it is the chance of guessing the state wrongly, with all states equally likely.

    Parameters
    ----------
    problem
        A `DecisionProblem`, in place of `loss` and `prior`.
    loss
        A matrix of states x actions, 0-1 by default. `"log"` gives the conditional entropy in bits,
        `"brier"` the mean squared error of the posterior, summed over the states, and `"guesses"`
        the expected number of guesses.
    prior
        A list in the order of the states, or a mapping from their names. Uniform by default.
    rules
        Stochastic matrices of signals x actions. Only these ways of acting are then allowed.

    Notes
    -----
    In Python the result is a Fraction, or under log loss an exact real number. `optimal_rule` gives
    the rule and a certificate with it.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.bayes_risk(bx.bsc("1/10")), bx.bayes_risk(bx.bsc("1/10"), loss="brier"))
    1/10 9/50
    """
    found = optimal_rule(experiment, problem, loss=loss, prior=prior, rules=rules)
    return found if _is_score(loss) and loss == "log" else found.value


def _is_score(loss: Rows) -> bool:
    return isinstance(loss, str) and loss.isalpha()


def _scoring() -> Any:
    return import_module(f"{__package__}.scoring")


class InformationValue(Quantity[Fraction]):
    """`.value` is `.blind_risk`, with no signal, less the risk of the optimal `.rule`."""

    def __init__(self, rule: OptimalRule) -> None:
        loss, prior = rule.problem.loss, rule.problem.prior
        self.rule, self.blind_risk = rule, blind_risk(loss, prior)
        saved = self.blind_risk - rule.value
        super().__init__(ValueOfInformation(rule.experiment, loss, prior, saved))

    def summary(self) -> str:
        saved, blind, informed = map(
            show_with_decimal, (self.value, self.blind_risk, self.rule.value)
        )
        return f"The signal is worth {saved}: it takes the risk from {blind} to {informed}."

    def witnesses(self) -> dict[str, Tabular | Table]:
        return self.rule.witnesses()


def value_of_information(
    experiment: Rows,
    problem: DecisionProblem | None = None,
    *,
    loss: Rows = None,
    prior: Weights = None,
) -> Any:
    """The Bayes risk with no signal, less the Bayes risk with the experiment's signal.

    It is never negative. Under log loss it is the mutual information. The arguments are those of
    `bayes_risk`, so the defaults are 0-1 loss and a uniform prior.

    Returns
    -------
    InformationValue
        Under a matrix of losses, `.blind_risk` is the risk with no signal.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.value_of_information(bx.bsc("1/10")).value)
    2/5
    """
    P = as_experiment(experiment)
    if _is_score(loss) and problem is None:
        return _scoring().scored_saving(P, loss, prior)
    return InformationValue(optimal_rule(P, problem, loss=loss, prior=prior))


class Minimax(Quantity[Fraction]):
    """`.value`, with a `.rule` (signals x actions) and a least favourable `.prior`."""

    fact: MinimaxRisk

    def __init__(self, fact: MinimaxRisk, experiment: Experiment, problem: DecisionProblem) -> None:
        super().__init__(fact)
        self.experiment, self.problem, self.prior = experiment, problem, fact.prior

    @cached_property
    def rule(self) -> Experiment:
        actions = self.problem.actions or numbered("action", self.fact.rule.shape[1])
        return Experiment(self.fact.rule).named(signal_names(self.experiment), actions)

    def summary(self) -> str:
        return f"The minimax risk is {show_with_decimal(self.value)}."

    def witnesses(self) -> dict[str, Tabular | Table]:
        states = state_names(self.experiment)
        return {
            "A rule that risks no more in any state": self.rule,
            "A prior under which no rule risks less": Table([self.prior], top=states),
        }


def minimax_risk(
    experiment: Rows, problem: DecisionProblem | None = None, *, loss: Rows = None
) -> Minimax:
    """The least, over randomised rules, of the expected loss in the worst state.

        min over R of  max over s of  sum over x, a of  P[s, x] R[x, a] loss[s, a]

    It equals the Bayes risk under a least favourable prior. The loss is 0-1 by default, and a
    problem's own prior is not used.

    Returns
    -------
    Minimax
        With the `.rule` R, of signals x actions, and a least favourable `.prior`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> worst = bx.minimax_risk(bx.z_channel("1/2"))
    >>> print(worst.value, *worst.prior)
    1/3 1/3 2/3
    """
    P = condensed(as_experiment(experiment))
    if isinstance(problem, DecisionProblem) and loss is None:
        problem = problem_for(P, None, problem.loss, "uniform")
    else:
        problem = problem_for(P, problem, loss, None if problem else "uniform")
    return Minimax(ask(("minimax_risk", P, problem.loss), lambda: _search(P, problem)), P, problem)


def _search(P: Experiment, problem: DecisionProblem) -> MinimaxRisk:
    terms = len(P) * P.shape[1] * problem.loss.shape[1]
    limits.at_most(PROGRAM_TERMS, terms, "states x signals x actions for a minimax risk")
    options: Options = [[] for _ in range(P.shape[1])]
    if terms > _UNAIDED_TERMS and P.is_rational() and problem.loss.is_rational():
        options = _suggested_actions(P, problem.loss)
    if not all(options):
        _add_best_actions(options, P, problem.loss, problem.prior)
    while True:
        fact = _best_among(options, P, problem.loss)
        if not _add_best_actions(options, P, problem.loss, fact.prior):
            return fact


def _add_best_actions(options: Options, P: Matrix, loss: Matrix, prior: Prior) -> bool:
    """Give each signal an action that is best under the prior. False if all had one."""
    added = False
    for listed, costs in zip(options, signal_costs(P, loss, prior)[0]):
        least = min(costs)
        if not any(costs[action] == least for action in listed):
            listed.append(costs.index(least))
            added = True
    return added


def _best_among(options: Options, P: Matrix, loss: Matrix) -> MinimaxRisk:
    """The variables are the chances of leaving each signal's first action, then the risk."""
    moves = [(x, action) for x, listed in enumerate(options) for action in listed[1:]]
    in_each_state = [
        (
            [*(law[x] * (losses[a] - losses[options[x][0]]) for x, a in moves), -d * e],
            -sum([chance * losses[listed[0]] for chance, listed in zip(law, options)]),
        )
        for law, d, losses, e in zip(
            P.numerators, P.denominators, loss.numerators, loss.denominators
        )
    ]
    after_each_signal = [
        ([*(int(x == signal) for x, _ in moves), 0], 1) for signal in {x for x, _ in moves}
    ]
    solution = minimise(
        [0] * len(moves) + [1], at_most=in_each_state + after_each_signal, free={len(moves)}
    )
    prior = [-y * d * e for y, d, e in zip(solution.duals, P.denominators, loss.denominators)]
    rule = _rule(options, moves, solution.point, loss.shape[1])
    return MinimaxRisk(P, loss, rule, tuple(prior), solution.value)


def _rule(
    options: Options, moves: list[tuple[int, int]], chances: Sequence[Fraction], actions: int
) -> Matrix:
    rows: list[list[Fraction | int]] = [
        [int(action == listed[0]) for action in range(actions)] for listed in options
    ]
    for (x, action), chance in zip(moves, chances):
        rows[x][action] = chance
        rows[x][options[x][0]] -= chance
    return Matrix(rows)


def _suggested_actions(P: Matrix, loss: Matrix) -> Options:
    """The actions that a float solution takes, or none if it fails."""
    import numpy as np
    from scipy import sparse

    from blackwell_exact.lp.solvers import solve

    (k, n), actions = P.shape, loss.shape[1]
    whole, _ = loss.over_one_denominator()
    largest = max(max(map(abs, row)) for row in whole) or 1
    scaled = floats(Matrix.from_integers(whole, [largest] * k))
    risks = (floats(P)[:, :, None] * scaled[:, None, :]).reshape(k, -1)
    row_sums = sparse.kron(sparse.eye(n), np.ones((1, actions)), "coo")
    rows = sparse.block_array([[row_sums, None], [sparse.coo_array(risks), -np.ones((k, 1))]])
    # The last variable is the risk plus 1, which is never negative.
    found = solve(np.append(np.zeros(n * actions), 1), rows, np.repeat([1.0, -1.0], [n, k]), n)
    rule = found.point[:-1].reshape(n, actions) if found else np.zeros((n, actions))
    return [np.flatnonzero(row > 1e-9).tolist() for row in rule]
