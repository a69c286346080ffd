"""Families of decision problems, and who wins where across one."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple, cast

from blackwell_exact.budget import SECONDS
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.replay.families import (
    SWEEP_WORK,
    Classification,
    ClassificationOrder,
    Family,
    FamilyOrder,
    Grid,
    GridOrder,
    Listed,
    ListOrder,
    Problem,
)
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.order import least_risk
from blackwell_exact.kernel.rules.risk import ActionDominance
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import Names
from blackwell_exact.model.numbers import Number, exact, whole
from blackwell_exact.model.problem import DecisionProblem, Weights, read_prior
from blackwell_exact.order.dominance import dominates
from blackwell_exact.order.witnesses import complexity
from blackwell_exact.results import Tabular, Truth, as_html, as_lines, ask
from blackwell_exact.risk.few_actions import dominates_with_actions

GRID_VALUES = 10_000
LISTED_PROBLEMS = 1_000_000

Winner = Literal["P", "Q", "tie"]
_WINNERS: dict[int, Winner] = {-1: "P", 1: "Q", 0: "tie"}  # by the sign of P's risk minus Q's
_FACTS: dict[type, type[FamilyOrder]] = {
    Grid: GridOrder,
    Classification: ClassificationOrder,
    Listed: ListOrder,
}
_QUICK_SWEEP = 500_000  # less work than loading the compiled loop
_STAGED_ACTIONS = 6


@dataclass(frozen=True)
class GridProblems:
    """A grid whose priors are read once the states are known."""

    actions: int
    losses: tuple[Fraction, ...]
    priors: tuple[Any, ...]


Problems = GridProblems | Family | DecisionProblem | Iterable[DecisionProblem]


class _GivenProblem(Problem):
    """Remembers the user's own problem, whose names a certificate leaves out."""

    given: DecisionProblem


def as_decision_problem(problem: Problem, states: Names) -> DecisionProblem:
    if isinstance(problem, _GivenProblem):
        return problem.given
    return DecisionProblem(problem.loss, problem.prior, states)


def grid_problems(
    actions: Number = 2, losses: Sequence[Number] = (0, 1), priors: Sequence[Weights] | None = None
) -> GridProblems:
    """The family of all problems with up to `actions` actions and each loss among `losses`.

    It is for `dominates_on` and `enumerate_risks`, which give it its states.

    Parameters
    ----------
    priors
        A list of priors, each of which meets every loss. By default, only the uniform one.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.bsc("1/5"), bx.bec("1/2")
    >>> [bool(bx.dominates_on(P, Q, bx.grid_problems(losses=range(n)))) for n in (2, 4)]
    [True, False]
    """
    given = list(islice(losses, GRID_VALUES + 1)) if isinstance(losses, range) else cells(losses)
    limits.at_most(GRID_VALUES, len(given), "losses on a grid")
    values = tuple(sorted(set(map(exact, given))))
    listed = (None,) if priors is None else tuple(cells(priors))
    if len(values) < 2 or not listed:
        raise InputError("a grid needs at least two different losses, and a prior")
    return GridProblems(whole(actions, "the number of actions", least=2), values, listed)


def classification_problems(denominator: Number = None) -> Classification:
    """The family of problems of naming the state under 0-1 loss, one for each prior.

    It is for `dominates_on` and `enumerate_risks`. With a `denominator`, it has only the priors in
    steps of 1 / denominator.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bool(bx.dominates_on(bx.bsc("1/5"), bx.bec("1/2"), bx.classification_problems()))
    False
    """
    if denominator is None:
        return Classification(None)
    return Classification(whole(denominator, "the denominator", least=1))


def read_family(problems: Problems, experiment: Experiment) -> Family:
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


class Contest(NamedTuple):
    """One problem, with both exact risks."""

    problem: DecisionProblem
    risk_P: Fraction
    risk_Q: Fraction

    @property
    def winner(self) -> Winner:
        return _WINNERS[(self.risk_P > self.risk_Q) - (self.risk_P < self.risk_Q)]


class FamilyDominance(Truth):
    """True if P risks no more than Q throughout the family, else false with a `.problem`."""

    fact: FamilyOrder

    def __init__(
        self, fact: FamilyOrder, family: Family, states: Names, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.names, defeat = names, fact.defeat
        if defeat and isinstance(family, Listed):  # a certificate's own list has lost its names
            defeat = family.problems[cast(Listed, fact.family).problems.index(defeat)]
        self.problem = None if defeat is None else as_decision_problem(defeat, states)

    def summary(self) -> str:
        (first, second), fact = self.names, self.fact
        if self.problem is None:
            return (
                f"{second} never risks less than {first} in {fact.family}.\n"
                "This concerns that family only."
            )
        own, rival = (
            show_with_decimal(least_risk(each, self.problem.loss, self.problem.prior))
            for each in (fact.P, fact.Q)
        )
        return (
            f"{second} wins somewhere in {fact.family}: {first} risks {own} and {second} "
            f"only {rival}."
        )

    def witnesses(self) -> dict[str, Tabular]:
        caption = f"The problem that {self.names[1]} wins (prior and losses)"
        return {} if self.problem is None else {caption: self.problem}


class RiskTable:
    """`.counts` and `.simplest` by winner ("P", "Q" or "tie"), and `.groups` with finer counts.

    `.rows()` streams the whole table. `.forward` is the certified answer to "does P risk no more
    than Q throughout?", and `.backward` to the reverse.
    """

    def __init__(
        self, P: Experiment, Q: Experiment, family: Family, names: tuple[str, str]
    ) -> None:
        self.P, self.Q, self.family, self.names = P, Q, family, names
        self.groups: dict[str, Counter[Winner]] = defaultdict(Counter)
        self.simplest_problems: dict[Winner, Problem] = {}
        for batch in self._batches():
            for sign, winner in _WINNERS.items():
                (lines,) = (batch.signs == sign).nonzero()
                self.groups[batch.group][winner] += len(lines)
                if len(lines):
                    problem = batch.entry(lines[batch.complexity[lines].argmin()])[0]
                    rivals = self.simplest_problems.get(winner, problem), problem
                    self.simplest_problems[winner] = min(rivals, key=complexity)
        self.counts = {w: sum(each[w] for each in self.groups.values()) for w in _WINNERS.values()}
        self.simplest = {winner: self._recomputed(winner) for winner in _WINNERS.values()}

    @cached_property
    def forward(self) -> FamilyDominance:
        return self._dominance(self.P, self.Q, "Q", self.names)

    @cached_property
    def backward(self) -> FamilyDominance:
        return self._dominance(self.Q, self.P, "P", self.names[::-1])

    def _dominance(
        self, P: Experiment, Q: Experiment, rival: Winner, names: tuple[str, str]
    ) -> FamilyDominance:
        fact = _settle(P, Q, self.family, self.simplest_problems.get(rival))
        return FamilyDominance(fact, self.family, self.P.states or self.Q.states, names)

    def rows(self, winner: Winner | None = None) -> Iterator[Contest]:
        """Each problem, or each with this winner, in constant memory."""
        if winner not in (None, *_WINNERS.values()):
            raise InputError(f"the winner is 'P', 'Q' or 'tie', not {winner!r}")
        return (
            self._contest(*batch.entry(line))
            for batch in self._batches()
            for line, sign in enumerate(batch.signs.tolist())
            if winner in (None, _WINNERS[sign])
        )

    def table(self, most: Number = 1000) -> Table:
        """The first rows, for reading."""
        named = dict(zip(_WINNERS.values(), (*self.names, "tie")))
        lines = [
            [row.problem.loss.inline(), show_prior(row.problem.prior), *row[1:], named[row.winner]]
            for row in islice(self.rows(), whole(most, "the number of rows", least=1))
        ]
        top = ("loss", "prior", *(f"risk of {name}" for name in self.names), "winner")
        return Table(lines or [[""] * len(top)], top=top)

    def summary(self) -> str:
        lines = [f"Across {self.family}, {sum(self.counts.values()):,} problems were tabulated."]
        if isinstance(self.family, Classification) and self.family.denominator is None:
            lines.append("They include every prior at which either side's lead can be greatest.")
        for name, contest in zip(self.names, self.simplest.values()):
            if contest is None:
                lines.append(f"{name} wins none of them. This concerns that family only.")
            else:
                low, high = map(show_with_decimal, sorted(contest[1:]))
                count = self.counts[contest.winner]
                lines.append(
                    f"{name} wins {count:,}. In the simplest it risks {low} against {high}."
                )
        return "\n".join(lines)

    def tables(self) -> dict[str, Table]:
        counts = [list(group.values()) for group in self.groups.values()]
        top = (*(f"{name} wins" for name in self.names), "ties")
        found = {"Who wins where": Table(counts, tuple(self.groups), top)} if counts else {}
        for name, contest in zip(self.names, self.simplest.values()):
            if contest is not None:
                found[f"The simplest problem that {name} wins"] = contest.problem.table()
        return found

    def __repr__(self) -> str:
        return as_lines(self.summary(), self.tables())

    def _repr_html_(self) -> str:
        return as_html(self.summary(), self.tables())

    def _batches(self) -> Iterator[Any]:
        from blackwell_exact.risk.batches import batches

        return batches(self.P, self.Q, self.family)

    def _contest(self, problem: Problem, own: Fraction, rival: Fraction) -> Contest:
        return Contest(as_decision_problem(problem, self.P.states or self.Q.states), own, rival)

    def _recomputed(self, winner: Winner) -> Contest | None:
        """The simplest problem with this winner, its risks taken from the checker."""
        if (problem := self.simplest_problems.get(winner)) is None:
            return None
        own, rival = (least_risk(each, problem.loss, problem.prior) for each in (self.P, self.Q))
        return self._contest(problem, own, rival)


def enumerate_risks(
    P: Rows, Q: Rows, problems: Problems, *, names: tuple[str, str] = ("P", "Q")
) -> RiskTable:
    """Both exact Bayes risks in each problem of a family, and who wins where.

    Problems that differ only by a symmetry, or by dominated actions, are counted once.

    Parameters
    ----------
    problems
        `grid_problems(...)`, `classification_problems(...)`, or a list of decision problems.

    Returns
    -------
    RiskTable
        `.counts` and `.simplest` go by the winner: `"P"`, `"Q"` or `"tie"`. Each of the simplest
        has its `.problem`, `.risk_P` and `.risk_Q`.

    Notes
    -----
    `.rows()` streams the whole table. `.forward` and `.backward` are the certified answers of
    `dominates_on`, each way.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> table = bx.enumerate_risks(bx.bsc("1/5"), bx.bec("1/2"), bx.classification_problems(10))
    >>> table.counts
    {'P': 1, 'Q': 3, 'tie': 2}
    """
    P, Q = aligned(P, Q)
    return RiskTable(P, Q, read_family(problems, P if P.states else Q), names)


def dominates_on(
    P: Rows, Q: Rows, problems: Problems, *, names: tuple[str, str] = ("P", "Q")
) -> FamilyDominance:
    """Does P risk no more than Q in every decision problem of a family?

    A "yes" concerns that family only. A "no" also shows that P does not dominate Q.

    Parameters
    ----------
    problems
        `grid_problems(...)`, `classification_problems(...)`, or a list of decision problems.

    Returns
    -------
    FamilyDominance
        A "no" has the simplest `.problem` that Q wins.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> answer = bx.dominates_on(bx.bec("1/2"), bx.bsc("1/5"), bx.grid_problems())
    >>> bool(answer), answer.problem.loss
    (False, Matrix('0 1; 1 0'))
    """
    P, Q = aligned(P, Q)
    family = read_family(problems, P if P.states else Q)
    fact = ask(
        ("dominates_on", P, Q, family),
        lambda: _settle(P, Q, family, _simplest_defeat(P, Q, family)),
    )
    return FamilyDominance(fact, family, P.states or Q.states, names)


def _simplest_defeat(P: Experiment, Q: Experiment, family: Family) -> Problem | None:
    work = family.work(P, Q)
    if not (P.is_rational() and Q.is_rational()):
        return next(family.defeats(P, Q), None) if work <= SWEEP_WORK else None
    if work <= _QUICK_SWEEP:
        return min(family.defeats(P, Q), key=complexity, default=None)
    if dominates(P, Q):
        return None
    stages: list[Family] = [family]
    if isinstance(family, Grid):  # a defeat with few actions spares the many problems with more
        sizes = range(2, min(family.actions, _STAGED_ACTIONS))
        stages[:0] = [replace(family, actions=size) for size in sizes]
    found = (RiskTable(P, Q, stage, ("P", "Q")).simplest_problems.get("Q") for stage in stages)
    return next(filter(None, found), None)


def _settle(P: Experiment, Q: Experiment, family: Family, defeat: Problem | None) -> FamilyOrder:
    """Where trying every problem would be slow for the checker, a wider order may cover them."""
    cover, work = None, family.work(P, Q)
    if defeat is None and work > _QUICK_SWEEP:
        seconds = SECONDS if work > SWEEP_WORK else SECONDS * work / SWEEP_WORK / 3
        with suppress(Undecided):
            wider = dominates_with_actions(P, Q, family.most_actions(len(P)), seconds=seconds)
            cover = wider.fact if isinstance(wider.fact, ActionDominance) else None
        if cover is None and work > SWEEP_WORK:
            raise Undecided(
                "no problem that settles it was found, but the family is too large for the "
                "checker to confirm that"
            )
    return _FACTS[type(family)](P, Q, family, defeat, cover)
