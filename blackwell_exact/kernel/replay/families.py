"""Being at least as good in every problem of a family. This says nothing of other problems."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, pairwise, product
from math import comb
from operator import mul

from blackwell_exact.kernel.facts import require, require_pair, require_prior
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import STEPS, afford, effort, longest_bits, replaying, shared_bits
from blackwell_exact.kernel.numbers import common_denominator, ratio, without_common_factor
from blackwell_exact.kernel.products import dot_each
from blackwell_exact.kernel.replay.functions import Column, weighted_columns
from blackwell_exact.kernel.replay.lines import unit
from blackwell_exact.kernel.rules.deficiency import show_prior
from blackwell_exact.kernel.rules.order import Separation, require_problem, risk_gap
from blackwell_exact.kernel.rules.risk import ActionDominance, OtherOrder
from blackwell_exact.kernel.writing import mark

SWEEP_WORK = STEPS // 2  # the most that a search asks of the checker: problems x signals x actions
_HUGE = 64  # counts are cut off where they are far past every limit


@dataclass(frozen=True)
class Problem:
    loss: Matrix
    prior: tuple[Fraction, ...]


class Family(ABC):
    @property
    def unlisted(self) -> Sequence[object]:
        """The priors or problems that its description leaves out."""
        return ()

    @abstractmethod
    def require_well_formed(self, states: int) -> None:
        """It holds problems on these states: every experiment would dominate across none."""

    @abstractmethod
    def most_actions(self, states: int) -> int: ...

    @abstractmethod
    def work(self, P: Matrix, Q: Matrix) -> int:
        """A bound on the steps that `defeats` takes."""

    @abstractmethod
    def defeats(self, P: Matrix, Q: Matrix) -> Iterator[Problem]:
        """Problems of the family in which Q risks less than P: at least one, if there are any."""

    @abstractmethod
    def __contains__(self, problem: Problem) -> bool: ...


@dataclass(frozen=True)
class Grid(Family):
    """Up to `actions` actions, each loss one of `losses`, under each of the priors."""

    actions: int
    losses: tuple[Fraction, ...]
    priors: tuple[tuple[Fraction, ...], ...]

    @property
    def unlisted(self) -> Sequence[object]:
        return self.priors[4:]

    def __str__(self) -> str:
        priors = " or ".join(map(show_prior, self.priors[:4])) + _more(" or ", self.unlisted)
        size = f"at most {self.actions} actions"
        return f"the problems with {size}, losses in {show_prior(self.losses)} and prior {priors}"

    def require_well_formed(self, states: int) -> None:
        full = self.actions >= 2 and len(self.losses) >= 2 and self.priors
        require(full, "a grid needs two actions, two losses and a prior")
        for prior in self.priors:
            require_prior(prior, states)

    def most_actions(self, states: int) -> int:
        return self.actions

    def candidates(self, states: int) -> int:
        """The sets of two or more actions, before any is skipped."""
        count: int = len(self.losses) ** min(states, _HUGE)
        sets = sum(comb(count, size) for size in range(2, min(self.actions, _HUGE) + 1))
        return len(self.priors) * (count + sets)

    def work(self, P: Matrix, Q: Matrix) -> int:
        each = (P.shape[1] + Q.shape[1] + 10) * min(self.actions, _HUGE)
        bits = shared_bits(P, Q) + longest_bits(Matrix([self.losses]), Matrix(self.priors))
        # Most steps only add and compare, which takes time in proportion to the length.
        return self.candidates(len(P)) * max(each, len(P)) * (1 + bits // 512)

    def defeats(self, P: Matrix, Q: Matrix) -> Iterator[Problem]:
        values, scale = common_denominator(self.losses)
        actions = list(product(values, repeat=len(P)))
        for prior in self.priors:
            own, rival, _ = weighted_columns(P, Q, prior)
            costs = [(action, dot_each(own, action), dot_each(rival, action)) for action in actions]
            for size in range(2, min(self.actions, len(actions)) + 1):
                for chosen in combinations(costs, size):
                    columns, first, second = zip(*chosen)
                    if sum(map(min, *first)) > sum(map(min, *second)):
                        yield Problem(Matrix.from_integers(zip(*columns), [scale] * len(P)), prior)

    def __contains__(self, problem: Problem) -> bool:
        on_grid = all(entry in self.losses for row in problem.loss for entry in row)
        return on_grid and problem.loss.shape[1] <= self.actions and problem.prior in self.priors


@dataclass(frozen=True)
class Classification(Family):
    """0-1 loss under every prior, or under those in multiples of 1 / `denominator`."""

    denominator: int | None

    def __str__(self) -> str:
        steps = "" if self.denominator is None else f" in steps of 1/{self.denominator}"
        return f"classification under every prior{steps}"

    def require_well_formed(self, states: int) -> None:
        steps = self.denominator
        require(steps is None or steps > 0, "the denominator must be positive")

    def most_actions(self, states: int) -> int:
        return states

    def work(self, P: Matrix, Q: Matrix) -> int:
        (k, n), m, bits = P.shape, Q.shape[1], shared_bits(P, Q)
        if self.denominator is not None:
            priors = comb(self.denominator + k - 1, min(k - 1, self.denominator, _HUGE))
            return priors * (n + m + 10) * k * (1 + bits // 512)
        sizes = range(1, min(k, _HUGE))
        trials = sum(comb(k, size) * comb(n + size - 1, n) * (k - size) * n for size in sizes)
        return trials * (n + m + 10) * k * effort(k * bits)

    def weights(self, P: Matrix) -> Iterable[Column]:
        """Whole multiples of the priors among which P does worst against any rival."""
        if self.denominator is None:
            return corner_priors(P)
        end = self.denominator + len(P) - 1
        bars = combinations(range(end), len(P) - 1) if len(P) > 1 else [()]
        return (tuple([b - a - 1 for a, b in pairwise((-1, *places, end))]) for places in bars)

    def defeats(self, P: Matrix, Q: Matrix) -> Iterator[Problem]:
        own, rival, _ = weighted_columns(P, Q, None)
        for weights in self.weights(P):
            if _accuracy(own, weights) < _accuracy(rival, weights):
                prior = tuple([ratio(weight, sum(weights)) for weight in weights])
                yield Problem(zero_one(len(P)), prior)

    def __contains__(self, problem: Problem) -> bool:
        steps, states = self.denominator, len(problem.prior)
        on_grid = steps is None or all(
            type(weight) is Fraction and steps % weight.denominator == 0 for weight in problem.prior
        )
        return on_grid and problem.loss.shape[1] == states and problem.loss == zero_one(states)


def zero_one(states: int) -> Matrix:
    return Matrix([[int(s != guess) for guess in range(states)] for s in range(states)])


def _accuracy(columns: Sequence[Column], weights: Column) -> int:
    return sum([max(map(mul, column, weights)) for column in columns])


def corner_priors(P: Matrix) -> list[Column]:
    """The corners of the regions of priors on which P's best guesses stay the same.

    P's accuracy is linear on each region and a rival's is convex, so the rival's lead is greatest
    at a corner. There, ties between best guesses link all the states that have weight. So each
    corner is a smaller one with a new state, weighted just enough to tie after some signal.
    """
    columns, states = list(zip(*P.over_one_denominator()[0])), range(len(P))
    layers: list[list[Column]] = [[unit(s, len(P)) for s in states]]
    for _ in states[1:]:
        grown = [
            tuple(
                without_common_factor(
                    [best if t == s else w * column[s] for t, w in enumerate(old)]
                )
            )
            for old in layers[-1]
            for column in columns
            if (best := max(map(mul, column, old)))
            for s in states
            if column[s] and not old[s]
        ]
        distinct = dict.fromkeys(grown) if P.is_rational() else grown
        layers.append([weights for weights in distinct if _ties_link_all(columns, weights)])
    return [weights for layer in layers for weights in layer]


def _ties_link_all(columns: Sequence[Column], weights: Column) -> bool:
    groups = [{s} for s, weight in enumerate(weights) if weight]
    for column in columns:
        masses = list(map(mul, column, weights))
        best = max(masses)
        if best and masses.count(best) > 1:
            tied = [group for group in groups if any(masses[s] == best for s in group)]
            groups = [group for group in groups if group not in tied] + [set().union(*tied)]
    return len(groups) == 1


@dataclass(frozen=True)
class Listed(Family):
    problems: tuple[Problem, ...]

    @property
    def unlisted(self) -> Sequence[object]:
        return self.problems[3:]

    def __str__(self) -> str:
        shown = [
            f"loss {p.loss.inline()} with prior {show_prior(p.prior)}" for p in self.problems[:3]
        ]
        return f"the listed problems ({'; '.join(shown)}{_more('; ', self.unlisted)})"

    def require_well_formed(self, states: int) -> None:
        require(self.problems, "no problem is listed")
        for problem in self.problems:
            require_problem(problem.loss, problem.prior, states)

    def most_actions(self, states: int) -> int:
        return max([problem.loss.shape[1] for problem in self.problems])

    def work(self, P: Matrix, Q: Matrix) -> int:
        return len(self.problems) * (P.shape[1] + Q.shape[1]) * self.most_actions(len(P))

    def defeats(self, P: Matrix, Q: Matrix) -> Iterator[Problem]:
        return (each for each in self.problems if risk_gap(P, Q, each.loss, each.prior) > 0)

    def __contains__(self, problem: Problem) -> bool:
        return problem in self.problems


def _more(separator: str, hidden: Sequence[object]) -> str:
    return f"{separator}{len(hidden):,} more" if hidden else ""


@dataclass(frozen=True)
class FamilyOrder(OtherOrder):
    """False by a `defeat` in the family. Else true by the `cover`, or by trying every problem."""

    family: Family
    defeat: Problem | None
    cover: ActionDominance | None
    asks = "dominates_on P Q family"

    def sense(self) -> str:
        return f"across {self.family}"

    def statement(self) -> str:
        return super().statement() + (mark(self.family) if self.family.unlisted else "")

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        self.family.require_well_formed(len(self.P))
        if self.defeat is not None:
            Separation(self.P, self.Q, self.defeat.loss, self.defeat.prior).check()
            require(self.defeat in self.family, "the problem is not in the family")
            return False
        if self.cover is not None:
            self.require_inner(self.cover, True)
            needed = self.family.most_actions(len(self.P))
            require(self.cover.actions >= needed, "the family has problems with {} actions", needed)
            return True
        afford(self.family.work(self.P, self.Q), "over the family")
        replaying("every problem of a family")
        found = next(self.family.defeats(self.P, self.Q), None)
        require(found is None, "Q wins a problem of the family")
        return True


@dataclass(frozen=True)
class GridOrder(FamilyOrder):
    kind = "grid-order"
    family: Grid


@dataclass(frozen=True)
class ClassificationOrder(FamilyOrder):
    kind = "classification-order"
    family: Classification


@dataclass(frozen=True)
class ListOrder(FamilyOrder):
    kind = "list-order"
    family: Listed
