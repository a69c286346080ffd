"""The Bayes-risk enumerator: who wins where, across a family of decision problems."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from html import escape
from itertools import islice
from textwrap import indent
from typing import Any, Literal, NamedTuple

from blackwell_exact.certificates.facts.risk import least_risk, show_prior
from blackwell_exact.certificates.facts.weaker.families import (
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
from blackwell_exact.certificates.result import Result, Tabular
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import Experiment, Names, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number, whole
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.order.dominance import dominates
from blackwell_exact.order.few_actions import dominates_with_actions
from blackwell_exact.risk.families import as_decision_problem, complexity, read_family
from blackwell_exact.solvers.budget import SECONDS

Winner = Literal["P", "Q", "tie"]
_WINNERS: dict[int, Winner] = {-1: "P", 1: "Q", 0: "tie"}  # by the sign of P's risk minus Q's
_FACTS: dict[type, Any] = {Grid: GridOrder, Classification: ClassificationOrder, Listed: ListOrder}
_QUICK_SWEEP = 500_000  # less work than loading the compiled loop
_STAGED_ACTIONS = 6


class Contest(NamedTuple):
    """One problem, with both exact risks."""

    problem: DecisionProblem
    risk_P: Fraction
    risk_Q: Fraction

    @property
    def winner(self) -> Winner:
        return _WINNERS[(self.risk_P > self.risk_Q) - (self.risk_P < self.risk_Q)]


class FamilyDominance(Result[bool]):
    """True if P risks no more than Q throughout the family, else false with a `.problem`."""

    fact: FamilyOrder

    def __init__(self, fact: FamilyOrder, states: Names, names: tuple[str, str]) -> None:
        super().__init__(fact)
        self.names, defeat = names, fact.defeat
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
        return _verdict(self.P, self.Q, self.family, self.simplest_problems.get("Q"), self.names)

    @cached_property
    def backward(self) -> FamilyDominance:
        return _verdict(
            self.Q, self.P, self.family, self.simplest_problems.get("P"), self.names[::-1]
        )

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
        parts = (f"{title}:\n{indent(each.text(), '  ')}" for title, each in self.tables().items())
        return "\n".join([self.summary(), *parts])

    def _repr_html_(self) -> str:
        lines = [f"<p>{escape(line)}</p>" for line in self.summary().splitlines()]
        parts = (f"<p>{escape(title)}:</p>{each.html()}" for title, each in self.tables().items())
        return "".join([*lines, *parts])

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
    P: Rows, Q: Rows, problems: Any, *, names: tuple[str, str] = ("P", "Q")
) -> RiskTable:
    """Both exact risks over `grid_problems(...)`, `classification_problems()` or a list.

    Problems that differ only by a symmetry or by dominated actions are counted once.
    """
    P, Q = aligned(P, Q)
    return RiskTable(P, Q, read_family(problems, P if P.states else Q), names)


def dominates_on(
    P: Rows, Q: Rows, problems: Any, *, names: tuple[str, str] = ("P", "Q")
) -> FamilyDominance:
    """Does P risk no more than Q in every problem of the family? If not, the simplest it loses."""
    P, Q = aligned(P, Q)
    family = read_family(problems, P if P.states else Q)
    return _verdict(P, Q, family, _simplest_defeat(P, Q, family), names)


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


def _verdict(
    P: Experiment, Q: Experiment, family: Family, defeat: Problem | None, names: tuple[str, str]
) -> FamilyDominance:
    """Where trying every problem would be slow for the checker, a wider order may cover them."""
    cover, work = None, family.work(P, Q)
    if defeat is None and work > _QUICK_SWEEP:
        seconds = SECONDS if work > SWEEP_WORK else SECONDS * work / SWEEP_WORK / 3
        with suppress(Undecided):
            wider = dominates_with_actions(P, Q, family.most_actions(len(P)), seconds=seconds)
            cover = wider.fact if wider else None
        if cover is None and work > SWEEP_WORK:
            raise Undecided(
                f"no problem that {names[1]} wins was found, but the family is too large for the "
                "checker to confirm that"
            )
    fact = _FACTS[type(family)](P, Q, family, defeat, cover)
    return FamilyDominance(fact, P.states or Q.states, names)
