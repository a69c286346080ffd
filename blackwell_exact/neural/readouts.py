"""Labelled samples split three ways, and the cells through which one layer is read.

With enough cells any sample looks perfectly informative. So the cells are fitted on one split,
every choice is made on a second, and every figure reported is measured on a third.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.model.numbers import whole
from blackwell_exact.neural import compiled, discretizers
from blackwell_exact.neural.cells import Counts, Discretizer, quantile_cuts
from blackwell_exact.neural.discretizers import Classifier, Distinct, Probe, TooManyValues
from blackwell_exact.neural.layers import Layer, labels_for
from blackwell_exact.samples import Grouped as Grouped
from blackwell_exact.samples import Labels

LEAST_PER_LABEL = 5
OCCUPIED_CELLS = 512  # or two for each label, if that is more
_FEW_VALUES = 64  # a representation with no more than this is kept as it is, by default
_LEAST_FOR_A_PROBE = 100
_QUANTILES = 4


class Split(NamedTuple):
    """Sample indices: 40%, 20% and 40% of each label."""

    fitting: np.ndarray
    selection: np.ndarray
    evaluation: np.ndarray


@dataclass(frozen=True, eq=False)
class Design:
    """The labels and the split, which all layers of one comparison share."""

    labels: Labels
    split: Split
    seed: int
    notes: list[str]
    is_grouped: bool
    is_cut: bool  # the labels are bins of a numeric target

    @classmethod
    def of(cls, layer: Layer, given: Any, seed: int, quantiles: int | None = None) -> "Design":
        """Of each group, one random member stands for it; only such are evaluated."""
        given, groups = given if isinstance(given, Grouped) else (given, None)
        labels = labels_for(layer, given)
        random = np.random.default_rng(whole(seed, "the seed", least=0))
        order, notes = random.permutation(len(layer)), []
        if groups is not None:
            groups = labels_for(layer, groups).codes
            heads = order[np.unique(groups[order], return_index=True)[1]]
            order = random.permutation(heads)
            notes.append(
                f"The samples come in {len(heads):,} groups, and the bounds concern one random "
                "member of a random group."
            )
        pilot, values = order[:0], _continuous(labels, quantiles)
        if values is not None:  # the cuts must not depend on samples that are evaluated
            pilot = order[: len(order) // 5 + 1]
            labels = _by_quantile(values, pilot, _QUANTILES if quantiles is None else quantiles)
            notes.append(f"The labels are {len(labels.names)} bins of the target, by quantiles.")
        roles = np.empty(len(layer), np.int8)
        roles[order] = _roles(labels.subset(order), "samples" if groups is None else "groups")
        roles[pilot] = 0
        if groups is not None:
            roles = np.where(roles[heads] == 2, -1, roles[heads])[groups]
            roles[heads] %= 3  # of an evaluated group, all but the head stay left out, as -1
        split = Split(*[np.flatnonzero(roles == role) for role in range(3)])
        if not all(labels.subset(rows).sizes().all() for rows in split):
            raise InputError("there are too few samples for so many quantiles; ask for fewer")
        return cls(
            labels, split, seed, notes + labels.notes(), groups is not None, values is not None
        )


def _continuous(labels: Labels, quantiles: int | None) -> np.ndarray | None:
    """The labels as numbers, if they are to be cut: on request, or as rare fractions."""
    if quantiles is None and labels.sizes().min() >= LEAST_PER_LABEL:
        return None
    with suppress(ValueError):
        values = np.array(labels.names, float)
        is_varied = len(values) > len(labels.codes) ** 0.5 and (values % 1).any()
        return values[labels.codes] if quantiles is not None or is_varied else None
    if quantiles is not None:
        raise InputError("quantiles need a target that is a number, written as 1234.5 is")
    return None


def _by_quantile(values: np.ndarray, pilot: np.ndarray, count: int) -> Labels:
    if not np.isfinite(values).all():
        raise InputError(f"the target of sample {np.isfinite(values).argmin()} is not finite")
    limits.at_most(discretizers.LABELS, whole(count, "quantiles", least=2), "quantiles")
    cuts = np.unique(np.append(quantile_cuts(values[pilot], count), np.inf))[:-1]
    names = [f"{at}: up to {cut:.4g}" for at, cut in enumerate(cuts, 1)]
    return Labels((*names, f"{len(cuts) + 1}: higher"), cuts.searchsorted(values))


def _roles(labels: Labels, unit: str) -> np.ndarray:
    sizes = labels.sizes()
    if len(sizes) < 2:
        raise InputError(f"every sample has the label {labels.names[0]!r}; at least two are needed")
    remedy = "group them, or cut a numeric target with quantiles"
    limits.at_most(discretizers.LABELS, len(sizes), f"different labels ({remedy})")
    if sizes.min() < LEAST_PER_LABEL:
        raise InputError(
            f"the label {labels.names[sizes.argmin()]!r} has only {sizes.min()} of the "
            f"{LEAST_PER_LABEL} {unit} that a three-way split needs; drop it, merge it, "
            "or cut a numeric target with quantiles"
        )
    ranks, own = labels.ranks(), sizes[labels.codes]
    return np.asarray((ranks >= 2 * own // 5).astype(np.int8) + (ranks >= 3 * own // 5))


class Cells(NamedTuple):
    """One split as a readout sees it: each sample's label and cell, and their counts."""

    labels: np.ndarray
    cells: np.ndarray
    counts: Counts


@dataclass(frozen=True, eq=False)
class Readout:
    """A layer with fitted cells. `known` has every sample's cell, if they came through a map."""

    layer: Layer
    design: Design
    discretizer: Discretizer
    may_probe: bool = False
    known: np.ndarray | None = None

    @classmethod
    def fit(cls, layer: Layer, design: Design, choice: Any, size: int | None) -> "Readout":
        labels_for(layer, design.labels)
        fitting = layer.subset(design.split.fitting), design.labels.subset(design.split.fitting)
        is_automatic = isinstance(choice, str) and choice == "auto"
        if not is_automatic:
            cells = discretizers.fitted(choice, size, *fitting)
        else:
            try:  # nearly all distinct is a sign of continuous data, however few the samples
                cells = Distinct(min(_FEW_VALUES, max(2, len(fitting[0]) // 2))).fit(fitting[0])
            except TooManyValues:
                cells = discretizers.Discriminant(size).fit(*fitting)
        if isinstance(cells, Distinct):
            cells.extend(layer, OCCUPIED_CELLS)  # so that no rare value is lost
        suffices = len(fitting[0]) >= _LEAST_FOR_A_PROBE and fitting[1].sizes().max() >= 4
        found = cls(
            layer, design, cells, is_automatic and isinstance(cells, Classifier) and suffices
        )
        if not found.may_probe:
            return found
        probed = replace(found, discretizer=Probe(size, seed=design.seed).fit(*fitting))
        return probed if probed.lead_over(found) > 1 else found

    @property
    def _fitting(self) -> tuple[Layer, Labels]:
        rows = self.design.split.fitting
        return self.layer.subset(rows), self.design.labels.subset(rows)

    @property
    def is_lossless(self) -> bool:
        """Each cell that was fitted holds one value of the layer."""
        return type(self.discretizer) is Distinct and self.known is None

    @property
    def shows_the_layer(self) -> bool:
        """Nothing is lost in the cells, and nothing was lost before them by pooling."""
        return self.is_lossless and not self.layer.is_pooled

    @cached_property
    def selection(self) -> Cells:
        return self._cells(self.design.split.selection)

    @cached_property
    def evaluation(self) -> Cells:
        return self._cells(self.design.split.evaluation)

    def _cells(self, rows: np.ndarray) -> Cells:
        labels = self.design.labels.subset(rows)
        counts = self.discretizer.empty_counts(labels)
        cells = self.transform(rows)
        compiled.tally(counts.table, labels.codes, cells)
        most = max(OCCUPIED_CELLS, 2 * len(labels.names))
        limits.at_most(most, len(counts.occupied()), "cells that hold a sample")
        return Cells(labels.codes, cells, counts)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        if self.known is not None:
            return np.asarray(self.known[rows])
        return self.discretizer.transform(self.layer.subset(rows))

    def errors(self, split: Cells) -> np.ndarray:
        """Where the readout names the wrong label, by a rule fixed before the evaluation."""
        count, cells = len(self.design.labels.names), self.discretizer
        if isinstance(cells, Classifier):
            return np.asarray(split.cells // (cells.n_cells_ // count) != split.labels)
        table = self.selection.counts.table
        rule = (table / table.sum(axis=1, keepdims=True)).argmax(axis=0)
        rule[cells.fitted_cells_ :] = -1
        return np.asarray(rule[split.cells] != split.labels)

    @property
    def risk(self) -> float:
        """The held-out error in naming the label, with all labels equally likely."""
        labels = self.evaluation.labels
        return float(
            (np.bincount(labels, self.errors(self.evaluation)) / np.bincount(labels)).mean()
        )

    def lead_over(self, other: "Readout") -> float:
        """By how many standard errors this names the labels better, on the selection split."""
        labels = self.selection.labels
        fewer = other.errors(other.selection) * 1.0 - self.errors(self.selection)
        gains = fewer / np.bincount(labels)[labels]
        return float(gains.sum() / (np.linalg.norm(gains) or 1))

    def resized(self) -> list["Readout"]:
        """The same with fewer and more cells; none if it has one size."""
        return [
            replace(self, discretizer=each) for each in self.discretizer.resized(*self._fitting)
        ]

    def description(self) -> str:
        cells = f"{type(self.discretizer).__name__}, {self.discretizer.n_cells_} cells"
        return "pooled, " * self.layer.is_pooled + cells

    def notes(self) -> list[str]:
        """What the cells kept or gave up."""
        notes = list(self.discretizer.notes_)
        if self.is_lossless:
            others = self.evaluation.counts.table[:, -1].sum()
            loss = f"{others:,} samples with other values share a cell" if others else "no loss"
            kept = "pooled values" if self.layer.is_pooled else "values"
            notes.append(f"distinct {kept} kept, {self.discretizer.n_cells_ - 1:,} in all; {loss}.")
        return [f"{self.layer.name}: {note}" for note in notes]
