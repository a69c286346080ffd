"""Confidence bounds on the deficiency between two binned representations, in the population.

Three arguments give bounds, and each may fail with probability `chance`:
- both tables of counts are close to their laws, so the estimate is close to the truth;
- a map between cells, chosen beforehand, is rarely wrong;
- a decision problem, chosen beforehand, is lost by more than sampling explains.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.neural.binning import Binned
from blackwell_exact.neural.cells import Counts

# One closeness bound serves both directions; each direction has a map and two problems.
STATEMENTS = 7
_GRID = 100  # a problem's prior and losses are rounded to hundredths, so that people can read it
_KEPT_SHARE = 0.95  # of its gap, when actions are dropped for the same reason
_DIGITS = 10**6


class Gap(NamedTuple):
    """Held-out risks in one problem: of the first side's best rule, and the second's fixed one."""

    problem: DecisionProblem
    is_classification: bool
    first_risk: float
    second_risk: float
    margin: float

    @property
    def size(self) -> float:
        return self.first_risk - self.second_risk

    @property
    def significant(self) -> bool:
        return self.size > self.margin + 2 / _DIGITS


@dataclass(frozen=True)
class Bounds:
    estimate: float
    radius: float
    sizes: np.ndarray  # held-out samples of each label
    misses: np.ndarray  # those on which the map between cells is wrong
    gap: Gap
    chance: float

    @property
    def lower(self) -> float:
        bound = max(self.estimate - self.radius, self.gap.size - self.gap.margin)
        return max(0, math.ceil(bound * _DIGITS) - 2) / _DIGITS

    @property
    def upper(self) -> float:
        bound = min(self.estimate + self.radius, self._map_bound(1))
        return min(_DIGITS, math.floor(bound * _DIGITS) + 2) / _DIGITS

    def text(self) -> str:
        lower, upper = math.floor(self.lower * 1e4) / 1e4, math.ceil(self.upper * 1e4) / 1e4
        return f"{self.estimate:.4f}, between {lower:.4f} and {upper:.4f}"

    def growth_needed(self, tolerance: float) -> float:
        """By about what factor the samples must grow to settle it, if they look like these."""
        # The estimate is inflated by noise, so the held-out gap stands in for the truth.
        gap = max(self.gap.size, 0.0)
        factors = [(self.radius / (tolerance - gap)) ** 2] if gap < tolerance else []
        if gap > 1e-9:  # with 1 in place of 1.5, it would settle half the time
            factors.append((1.5 * self.gap.margin / gap) ** 2)
        tried = (1.1**step for step in range(1, 150))
        factors.append(next((f for f in tried if self._map_bound(f) <= tolerance), math.inf))
        return max(1.1, min(factors))

    def _map_bound(self, growth: float) -> float:
        return clopper_pearson(self.misses * growth, self.sizes * growth, self.chance)


def bounds(
    selection: Binned,
    evaluation: Binned,
    estimate: float,
    error: float,
    problem: DecisionProblem,
    chance: float,
) -> Bounds:
    """Bounds on d(first, second), given the problem that shows it best on the selection split.

    The deficiency on the evaluation split is within `error` of the estimate.
    """
    sizes = evaluation.counts[0].table.sum(axis=1)
    radius = error + sum(_radius(counts, chance / 2) for counts in evaluation.counts)
    classification = DecisionProblem.classification(selection.counts[0].experiment())
    gaps = [
        _gap(classification, True, selection, evaluation, chance),
        _gap(_simplified(problem, selection), False, selection, evaluation, chance),
    ]
    best = max(gaps, key=lambda gap: gap.size - gap.margin)
    return Bounds(estimate, radius, sizes, _misses(selection, evaluation), best, chance)


def _radius(counts: Counts, chance: float) -> float:
    """How far any label's counts may be from its law, in total variation."""
    sizes, fitted = counts.table.sum(axis=1), counts.discretizer.fitted_cells_
    # Cells added after fitting count as one, which hides at most the share that fell in them.
    hidden = float((counts.table[:, fitted:].sum(axis=1) / sizes).max())
    cells = min(fitted + 1, counts.discretizer.n_cells_)
    return hidden + closeness(cells, int(sizes.min()), chance / len(sizes))


def closeness(cells: int, samples: int, chance: float) -> float:
    """The total variation between a law and its samples exceeds this with at most that chance."""
    if cells == 1:
        return 0.0
    events = cells * math.log(2) + math.log1p(-(2.0 ** (1 - cells)))  # ln(2^cells - 2)
    return math.sqrt((events - math.log(chance)) / (2 * samples))


def clopper_pearson(misses: np.ndarray, sizes: np.ndarray, chance: float) -> float:
    """An upper bound on the rate of misses, for all labels at once."""
    if (misses >= sizes).any():
        return 1.0
    return float(betaincinv(misses + 1, sizes - misses, 1 - chance / len(sizes)).max())


def _misses(selection: Binned, evaluation: Binned) -> np.ndarray:
    """Map each cell to its usual partner, and count the held-out samples where that is wrong."""
    first, second = (counts.discretizer.n_cells_ for counts in selection.counts)
    pairs, places = np.unique(selection.cells[0] * second + selection.cells[1], return_inverse=True)
    weights = np.bincount(places, 1 / np.bincount(selection.labels)[selection.labels])
    # For a cell that the selection split missed, guess its own number if fitting alone fixed that.
    partner = np.arange(first)
    partner[min(counts.discretizer.fitted_cells_ for counts in selection.counts) :] = -1
    for pair in pairs[np.argsort(weights, kind="stable")].tolist():
        partner[pair // second] = pair % second
    wrong = partner[evaluation.cells[0]] != evaluation.cells[1]
    return np.bincount(evaluation.labels[wrong], minlength=len(selection.counts[0].labels))


def _laws(binned: Binned, side: int, cells: np.ndarray) -> np.ndarray:
    table = binned.counts[side].table
    return np.asarray(table[:, cells] / table.sum(axis=1, keepdims=True))


def _simplified(problem: DecisionProblem, selection: Binned) -> DecisionProblem:
    """Nearly the same problem, in round numbers and with few actions, named by their labels."""
    prior = np.diff(np.rint(np.cumsum([0, *map(float, problem.prior)]) * _GRID).astype(int))
    loss = np.rint(problem.loss.to_numpy() * _GRID).astype(int) * (prior > 0)[:, None]
    loss = np.unique(loss, axis=1)
    first, second = (
        _laws(selection, side, selection.counts[side].occupied()).T @ (prior[:, None] * loss)
        for side in (0, 1)
    )
    loss, labels = loss[:, _needed_actions(first, second)], selection.counts[0].labels
    names = [_action_name(column, prior, labels) for column in loss.T]
    return DecisionProblem(
        [[Fraction(entry, _GRID) for entry in row] for row in loss.tolist()],
        [Fraction(weight, _GRID) for weight in prior.tolist()],
        labels,
        [f"{index}: {name}" for index, name in enumerate(names, 1)],
    )


def _needed_actions(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Drop actions while most of the gap remains, given each side's cost by cell and action."""

    def risks_without_each(costs: np.ndarray) -> np.ndarray:
        best, runner_up = np.partition(costs, 1, axis=1)[:, :2].T
        rises = np.bincount(costs.argmin(axis=1), runner_up - best, costs.shape[1])
        return np.asarray(best.sum() + rises)

    enough = _KEPT_SHARE * (first.min(axis=1).sum() - second.min(axis=1).sum())
    kept = np.unique(second.argmin(axis=1))
    while len(kept) > 2:
        gaps = risks_without_each(first[:, kept]) - risks_without_each(second[:, kept])
        if gaps.max() < enough:
            break
        kept = np.delete(kept, gaps.argmax())
    return kept


def _action_name(losses: np.ndarray, prior: np.ndarray, labels: tuple[str, ...]) -> str:
    favoured = [label for label, loss, p in zip(labels, losses, prior) if p and 2 * loss < _GRID]
    return " or ".join(favoured[:3]) + " or ..." * (len(favoured) > 3) or "hedge"


def _gap(
    problem: DecisionProblem,
    is_classification: bool,
    selection: Binned,
    evaluation: Binned,
    chance: float,
) -> Gap:
    costs = np.array(problem.prior, float)[:, None] * problem.loss.to_numpy()
    first, second = (counts.occupied() for counts in evaluation.counts)
    # The first side chooses its rule on the held-out data itself, which can only flatter it.
    # With a rule fixed beforehand, a poor rule would pass for missing information.
    first_risk = (_laws(evaluation, 0, first).T @ costs).min(axis=1).sum()
    rule = (_laws(selection, 1, second).T @ costs).argmin(axis=1)
    second_risk = (_laws(evaluation, 1, second) * costs[:, rule]).sum()
    sizes = evaluation.counts[0].table.sum(axis=1)
    # Hoeffding's inequality: one sample of a label moves the gap by at most 2 range / size.
    margin = math.sqrt(2 * math.log(1 / chance) * (np.ptp(costs, axis=1) ** 2 / sizes).sum())
    return Gap(problem, is_classification, float(first_risk), float(second_risk), margin)
