"""Confidence bounds on the deficiency between two readouts, in the population.

Given the labels, the samples are independent. Each bound is one use of Markov's inequality on a
product of factors 1 + stake x term, whose mean is known; it fails with at most the stated chance.
docs/bounds.md has the proofs. Nothing that a factor uses may depend on that factor's sample.

Values that fitting did not see count against the bound: in the second readout no garbling gives
them, and in the first they reveal the label. So bounds on distinct values hold for the layer.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.neural import compiled
from blackwell_exact.neural.binning import Pair
from blackwell_exact.neural.readouts import Readout
from blackwell_exact.order.deficiency import deficiency_bounds

Array = np.ndarray

# Each of two directions has, for the worst case and for the mean, an upper bound and two problems;
# and for the layers themselves, a map's misses and the errors in naming the label.
STATEMENTS = 16
CERTIFIED_SIZE = 600_000  # labels x cells x cells; beyond it, the estimate is found in floats
_FOLDS = 5
_LARGEST_STAKE = 0.95
_GRID = 100  # a problem's losses are rounded to hundredths, so that people can read it
_KEPT_SHARE = 0.95  # of its gap, when actions are dropped for the same reason
_RESAMPLES = 500


class _Samples:
    """The selection split as fold 0, and the evaluation split dealt evenly into further folds."""

    def __init__(self, pair: Pair) -> None:
        design = pair.first.design
        held, start = design.labels.subset(design.split.evaluation), len(design.split.selection)
        self.sizes, self.held = held.sizes(), slice(start, None)
        self.count = min(_FOLDS, int(self.sizes.min()))
        self.labels = np.concatenate([pair.first.selection.labels, held.codes])
        self.folds = np.concatenate([np.zeros(start, np.intp), 1 + held.ranks() % self.count])
        self.first, self.second = map(_numbered, pair)
        self.widths = int(self.first.max()) + 1, int(self.second.max()) + 1

    def laws(self, rows: Array | slice) -> tuple[Array, Array]:
        labels = self.labels[rows]
        first, second = (
            _table(labels, cells[rows], (len(self.sizes), width)) / np.bincount(labels)[:, None]
            for cells, width in zip((self.first, self.second), self.widths)
        )
        return first, second

    def solve(self, rows: Array, mean: bool, steps: int, owed: Array | float = 0) -> list[Array]:
        """A garbling, gains and a prior that suit these rows, with what is `owed` added to Q."""
        (P, Q), joint = self.laws(rows), _table(self.first[rows], self.second[rows], self.widths)
        prior = self.sizes / self.sizes.sum() if mean else np.full(len(P), 1 / len(P))
        # Starting from the cells that occur together keeps the variance low.
        start = joint / len(rows) + P.T @ Q / (10 * len(P))
        target = np.maximum(Q + owed, 0)
        start[:, 0] = target[:, 0] = 0
        start /= np.maximum(start.sum(axis=1, keepdims=True), 1e-300)
        work = int(np.count_nonzero(P) * np.count_nonzero(Q.any(axis=0)))
        steps = max(steps // 12, min(steps, steps * 10**6 // work))
        return list(compiled.saddle(P, target, start, prior, not mean, steps))

    def garblings(self, mean: bool) -> Iterator[tuple[Array, Array, Array]]:
        """For each fold: its rows, a garbling fitted on those before, and the shortfall so far.

        A garbling also makes up for what the earlier ones happened to give too little of.
        """
        shortfall = np.zeros((len(self.sizes), self.widths[1]))
        for fold in range(1, self.count + 1):
            owed = shortfall * self.count / (self.count - fold + 1)
            K = self.solve(np.flatnonzero(self.folds < fold), mean, 60, owed)[0]
            rows = np.flatnonzero(self.folds == fold)
            P, Q = self.laws(rows)
            shortfall = shortfall + (Q - P @ K) / self.count
            yield rows, K, shortfall


def _numbered(readout: Readout) -> Array:
    """The cells that occur, from 1. All values that fitting did not see are 0."""
    cells = np.concatenate([readout.selection.cells, readout.evaluation.cells])
    present = np.bincount(cells) > 0
    return np.where(cells < readout.discretizer.fitted_cells_, np.cumsum(present)[cells], 0)


def _table(
    rows: Array, columns: Array, shape: tuple[int, int], values: Array | None = None
) -> Array:
    return np.bincount(rows * shape[1] + columns, values, shape[0] * shape[1]).reshape(shape)


def _excess(stake: Array) -> Array:
    """-ln(1 - x) is at most x plus this, wherever |x| <= stake."""
    return np.asarray(-np.log1p(-stake) - stake)


def _best_stake(variance: Array | float, count: Array | float, surprise: float) -> Array:
    ratio = np.sqrt(2 * surprise / (count * variance + 1e-9))
    return np.asarray(np.minimum(ratio / (1 + ratio), _LARGEST_STAKE))


def rate_bound(labels: Array, wrong: Array, chance: float) -> float:
    """Clopper and Pearson's bound on the worst label's rate. Only that label's bound need hold."""
    misses, sizes = np.bincount(labels, wrong), np.bincount(labels)
    if (misses >= sizes).any():
        return 1.0
    return _up(float(betaincinv(misses + 1, sizes - misses, 1 - chance).max()))


def _up(bound: float) -> float:
    return min(1.0, (math.floor(bound * 1e6) + 2) / 1e6)


def _down(bound: float) -> float:
    return max(0.0, (math.ceil(bound * 1e6) - 2) / 1e6)


@dataclass(frozen=True)
class Gap:
    """Held-out risks in one problem: of the first side's best rule, and the second's fixed one."""

    labels: tuple[str, ...]
    weights: Array  # whole numbers, in proportion to the prior
    losses: Array  # in hundredths
    is_classification: bool
    rules: tuple[Array, Array]
    first_risk: float
    second_risk: float
    wealth: float  # the logarithm of the product of factors, at its least over the first's rules
    stake: float
    chance: float
    copied: float  # each such sample may have moved both risks

    @property
    def size(self) -> float:
        return self.first_risk - self.second_risk

    def bound(self, shared_by: int = 1) -> float:
        """What the gap exceeds in the population, with the chance of error shared so many ways."""
        return (self.wealth + math.log(self.chance / shared_by)) / self.stake - 2 * self.copied

    def lower(self, shared_by: int = 1) -> float:
        return _down(self.bound(shared_by))

    @property
    def significant(self) -> bool:
        return self.lower() > 0

    @property
    def actions(self) -> tuple[str, ...]:
        if self.is_classification:
            return self.labels
        names = []
        for at, losses in enumerate(self.losses.T, 1):
            suited = [self.labels[s] for s in np.flatnonzero(self.weights * (2 * losses < _GRID))]
            names.append(
                f"{at}: {' or '.join(suited[:3]) + ' or ...' * (len(suited) > 3) or 'hedge'}"
            )
        return tuple(names)

    @cached_property
    def problem(self) -> DecisionProblem:
        values = [Fraction(entry, _GRID) for entry in range(_GRID + 1)]
        loss = [[values[entry] for entry in row] for row in self.losses.tolist()]
        prior = [Fraction(weight, int(self.weights.sum())) for weight in self.weights.tolist()]
        return DecisionProblem(loss, prior, self.labels, self.actions)


class Interval(NamedTuple):
    lower: float
    upper: float

    def text(self) -> str:
        lower, upper = math.floor(self.lower * 1e4) / 1e4, math.ceil(self.upper * 1e4) / 1e4
        return f"between {lower:.4f} and {upper:.4f}"


class Bounds:
    """`.lower`, `.estimate` and `.upper` for the deficiency between two readouts.

    It is that of the worst label, or the `mean` with the labels' frequencies as weights. Where the
    two readouts are one and the same, all three are 0.
    """

    def __init__(self, pair: Pair, chance: float, level: float, mean: bool = False) -> None:
        self.pair, self.chance, self.level, self.is_mean = pair, chance, level, mean
        self.ceiling = 1.0  # an upper bound that is known otherwise
        self._is_zero, self._labels = pair.first is pair.second, pair.first.design.labels.names
        self.copied = 0.0 if self._is_zero else pair.copied()

    @cached_property
    def estimate(self) -> float:
        """The deficiency on the evaluation samples, which noise inflates."""
        tables = [each.evaluation.counts for each in self.pair]
        P, Q = (counts.table[:, counts.occupied()] for counts in tables)
        if P.shape == Q.shape and (P == Q).all():
            return 0.0
        sizes = P.sum(axis=1)
        if P.size * Q.shape[1] <= CERTIFIED_SIZE:
            prior = [Fraction(size, int(sizes.sum())) for size in sizes.tolist()]
            found = deficiency_bounds(
                *self.pair.experiments(), prior if self.is_mean else None, width="1e-6"
            )
            return round(float(found), 6) if found.lower > 0 else 0.0
        samples = _Samples(self.pair)
        K = samples.solve(np.flatnonzero(samples.folds), self.is_mean, 1000)[0]
        P, Q = samples.laws(samples.held)
        return round(self._over_labels(np.maximum(Q - P @ K, 0).sum(axis=1), sizes), 6)

    def _over_labels(self, values: Array, sizes: Array) -> float:
        return float(values @ sizes / sizes.sum() if self.is_mean else values.max())

    @property
    def lower(self) -> float:
        return 0.0 if self._is_zero else self.gap.lower()

    @property
    def upper(self) -> float:
        return min(self.simulation_bound(), self.ceiling)

    def rate_bound(self, wrong: Array, shared_by: int) -> float:
        """On the worst label's rate of an event, from the evaluation samples where it occurred."""
        labels = self.pair.first.evaluation.labels
        return min(1.0, rate_bound(labels, wrong, self.chance / shared_by) + self.copied)

    def simulation_bound(self, shared_by: int = 1) -> float:
        """From garblings, each fitted before its fold was seen."""
        if self._is_zero:
            return 0.0
        cost, stakes = self._simulation
        bounds = cost + math.log(shared_by / self.chance) / stakes + self.copied
        return _up(self._over_labels(bounds, self.pair.first.evaluation.counts.table.sum(axis=1)))

    @cached_property
    def _simulation(self) -> tuple[Array, Array]:
        """For each label, its bound before the term for chance, and its total stake."""
        samples, surprise = _Samples(self.pair), -math.log(self.chance)
        sizes, labels, held = samples.sizes, samples.labels, samples.held
        misses, shares = np.zeros((2, len(labels)))
        found = list(samples.garblings(self.is_mean))
        for rows, K, _ in [(samples.folds == 0, *found[0][1:]), *found]:  # fold 0 sets the stakes
            shares[rows] = 1 / (samples.count * np.bincount(labels[rows])[labels[rows]])
            misses[rows] = np.clip(1 - K[samples.first[rows], samples.second[rows]], 0, 1)
        distances = np.maximum(found[-1][2], 0).sum(axis=1)
        early, largest = slice(held.start), np.zeros(len(sizes))
        np.maximum.at(largest, labels[held], shares[held])
        squares = np.bincount(labels[early], misses[early] ** 2) / np.bincount(labels[early])
        if self.is_mean:
            weights = sizes / sizes.sum()
            total = (
                _best_stake(squares @ weights, sizes.sum(), surprise) / (weights * largest).max()
            )
            stakes, totals = total * weights, np.full(len(sizes), total)
        else:
            stakes = totals = _best_stake(squares, sizes, surprise) / largest
        excess = _excess((stakes[labels] * shares * misses)[held])
        return distances + np.bincount(labels[held], excess) / stakes, totals

    @cached_property
    def gap(self) -> Gap:
        """The better of two problems: naming the label, and one fitted on the selection split."""
        samples, count = _Samples(self.pair), len(self._labels)
        early = np.flatnonzero(samples.folds == 0)
        _, gains, prior = samples.solve(early, self.is_mean, 300)
        P, Q = samples.laws(early)
        weights, losses = samples.sizes, np.rint(_GRID * (1 - gains[:, Q.any(axis=0)])).astype(int)
        if not self.is_mean:
            grid = max(_GRID, 10 ** math.ceil(math.log10(5 * count)))
            weights = np.diff(np.rint(np.cumsum([0, *prior]) * grid).astype(int))
            losses = np.unique(losses * (weights > 0)[:, None], axis=1)
            costs = weights[:, None] * losses
            losses = losses[:, _needed_actions(P.T @ costs, Q.T @ costs)]
        plain = (
            weights if self.is_mean else np.ones(count, int),
            _GRID * (1 - np.eye(count, dtype=int)),
        )
        gaps = self._gap(samples, *plain, True), self._gap(samples, weights, losses, False)
        return max(gaps, key=Gap.bound)

    def _gap(self, samples: _Samples, weights: Array, losses: Array, plain: bool) -> Gap:
        prior, loss, sizes = weights / weights.sum(), losses / _GRID, samples.sizes
        early, held, labels = slice(samples.held.start), samples.held, samples.labels
        own, rule = ((law.T * prior @ loss).argmin(axis=1) for law in samples.laws(early))
        rival = loss[labels, rule[samples.second]]
        differences = loss[labels[early], own[samples.first[early]]] - rival[early]
        squares = (np.bincount(labels[early], differences**2) + 1) / np.bincount(labels[early])
        largest = (prior / sizes).max()
        spread = (prior**2 * squares / sizes).sum() / largest**2
        stake = float(_best_stake(spread, 1, -math.log(self.chance)) / largest)
        # The first side chooses its rule on the held-out samples, which can only flatter it.
        # With a rule fixed beforehand, a poor rule would pass for missing information.
        cells, shape = _revealing(samples), (len(sizes), samples.widths[0] + len(sizes))
        counts, sums, seconds = (
            _table(labels[held], cells, shape, rival[held] ** k) for k in range(3)
        )
        used = counts.any(axis=0)
        counts, sums, seconds = counts[:, used].T, sums[:, used].T, seconds[:, used].T
        stakes = stake * prior / sizes
        excess = _excess(stakes)
        wealth = (counts * stakes + 2 * sums * excess) @ loss - counts * excess @ loss**2
        wealth -= (sums @ stakes + seconds @ excess)[:, None]
        risks, best = counts * (prior / sizes) @ loss, np.zeros(shape[1], int)
        best[used] = risks.argmin(axis=1)
        both = float(risks.min(axis=1).sum()), float(sums.sum(axis=0) @ (prior / sizes))
        least = float(wealth.min(axis=1).sum())
        problem = self._labels, weights, losses, plain
        return Gap(*problem, (best, rule), *both, least, stake, self.chance, self.copied)

    @cached_property
    def bootstrap(self) -> Interval:
        """Approximate: percentiles of the held-out terms, resampled with the witnesses fixed."""
        if self._is_zero:
            return Interval(0.0, 0.0)
        samples, gap, tail = _Samples(self.pair), self.gap, (1 - self.level) / 2
        labels, held = samples.labels, samples.held
        found, terms = list(samples.garblings(self.is_mean)), np.zeros(len(labels))
        short = found[-1][2] > 0
        for rows, K, _ in found:
            given = (short @ K.T)[labels[rows], samples.first[rows]]
            terms[rows] = short[labels[rows], samples.second[rows]] - given
        draws = _resampled(labels[held], terms[held])
        draws = draws @ samples.sizes / samples.sizes.sum() if self.is_mean else draws
        upper = np.quantile(draws, 1 - tail, axis=0).max()
        first, second = gap.rules[0][_revealing(samples)], gap.rules[1][samples.second[held]]
        terms = (gap.losses[labels[held], first] - gap.losses[labels[held], second]) / _GRID
        lower = np.quantile(_resampled(labels[held], terms) @ gap.weights / gap.weights.sum(), tail)
        lower = float(np.clip(lower - 2 * self.copied, self.lower, self.upper))
        return Interval(lower, float(np.clip(upper + self.copied, lower, self.upper)))

    def text(self) -> str:
        return f"{self.estimate:.4f}, {Interval(self.lower, self.upper).text()}"

    def __repr__(self) -> str:
        return self.text()


def _revealing(samples: _Samples) -> Array:
    """The first readout's held-out cells, where a value new since fitting names its label."""
    cells, labels = samples.first[samples.held], samples.labels[samples.held]
    return np.where(cells == 0, samples.widths[0] + labels, cells)


def _resampled(labels: Array, terms: Array) -> Array:
    """Resamples by labels: the mean of each label's terms, drawn again with replacement."""
    random, order = np.random.default_rng(0), np.argsort(labels, kind="stable")
    means = []
    for own in np.split(terms[order], np.cumsum(np.bincount(labels))[:-1]):
        values, counts = np.unique(own.round(2), return_counts=True)
        drawn = random.multinomial(len(own), counts / len(own), _RESAMPLES)
        means.append(own.mean() + (drawn - counts) @ values / len(own))
    return np.transpose(means)


def _needed_actions(first: Array, second: Array) -> Array:
    """Drop actions while most of the gap remains, given each side's cost by cell and action."""

    def risks_without_each(costs: Array) -> Array:
        best, runner_up = np.partition(costs, 1, axis=1)[:, :2].T
        rises = np.bincount(costs.argmin(axis=1), runner_up - best, costs.shape[1])
        return np.asarray(best.sum() + rises)

    enough = _KEPT_SHARE * (first.min(axis=1).sum() - second.min(axis=1).sum())
    kept = np.unique(second[second.any(axis=1) | ~second.any()].argmin(axis=1))
    while 2 < len(kept) <= 64:  # nobody would read more
        gaps = risks_without_each(first[:, kept]) - risks_without_each(second[:, kept])
        if gaps.max() < enough:
            break
        kept = np.delete(kept, gaps.argmax())
    return kept
