"""Two representations of the same labelled samples, split three ways and sent to cells.

With enough cells any sample looks perfectly informative. So the cells are fitted on one split,
witnesses are chosen on a second, and every figure reported is measured on a third.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.rules.neural import BinnedSamples, HashedFile
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import whole
from blackwell_exact.neural import compiled, discretizers
from blackwell_exact.neural.cells import Counts, Discretizer
from blackwell_exact.neural.layers import Layer, labels_for
from blackwell_exact.results import Result, Tabular
from blackwell_exact.samples import Labels

LABELS = 100
OCCUPIED_CELLS = 512
LEAST_PER_LABEL = 5


class Split(NamedTuple):
    """Sample indices: 40%, 20% and 40% of each label."""

    fitting: np.ndarray
    selection: np.ndarray
    evaluation: np.ndarray


def split_by_label(labels: Labels, seed: int) -> Split:
    sizes = labels.sizes()
    if len(sizes) < 2:
        raise InputError(f"every sample has the label {labels.names[0]!r}; at least two are needed")
    limits.at_most(LABELS, len(sizes), "different labels (group them, or bin a continuous target)")
    if sizes.min() < LEAST_PER_LABEL:
        raise InputError(
            f"the label {labels.names[sizes.argmin()]!r} has only {sizes.min()} of the "
            f"{LEAST_PER_LABEL} samples that a three-way split needs; drop it or merge it"
        )
    order = np.random.default_rng(whole(seed, "the seed", least=0)).permutation(len(labels.codes))
    roles = np.empty(len(order), np.int8)
    by_label = order[np.argsort(labels.codes[order].astype(np.int16), kind="stable")]
    for members in np.split(by_label, np.cumsum(sizes)[:-1]):
        for role, part in enumerate(np.split(members, np.array([2, 3]) * len(members) // 5)):
            roles[part] = role
    return Split(*[np.flatnonzero(roles == role) for role in range(3)])


class Binned(NamedTuple):
    """One split's samples: the label and both cells of each, and the two tables of counts."""

    labels: np.ndarray
    cells: tuple[np.ndarray, np.ndarray]
    counts: tuple[Counts, Counts]

    def swapped(self) -> "Binned":
        return Binned(self.labels, self.cells[::-1], self.counts[::-1])

    def experiments(self) -> tuple[Experiment, Experiment]:
        for counts in self.counts:
            limits.at_most(OCCUPIED_CELLS, len(counts.occupied()), "cells that hold a sample")
        return self.counts[0].experiment(), self.counts[1].experiment()


@dataclass(frozen=True)
class Binning:
    layers: tuple[Layer, Layer]
    labels: Labels
    seed: int
    split: Split
    discretizers: tuple[Discretizer, Discretizer]

    @classmethod
    def fit(
        cls, A: Layer, B: Layer, labels: Any, cells: Any, size: int | None, seed: int
    ) -> "Binning":
        """`cells` is one choice of discretizer, or a pair with one for each side."""
        labels = labels_for(B, labels_for(A, labels))
        split = split_by_label(labels, seed)
        choices = cells if isinstance(cells, tuple | list) and len(cells) == 2 else (cells, cells)
        first, second = (
            discretizers.fitted(
                choice, size, layer.subset(split.fitting), labels.subset(split.fitting)
            )
            for choice, layer in zip(choices, (A, B))
        )
        for discretizer, layer in ((first, A), (second, B)):
            if isinstance(discretizer, discretizers.Distinct):
                discretizer.extend(layer, OCCUPIED_CELLS)  # so that no rare value is lost
        return cls((A, B), labels, seed, split, (first, second))

    @cached_property
    def selection(self) -> Binned:
        return self._binned(self.split.selection)

    @cached_property
    def evaluation(self) -> Binned:
        return self._binned(self.split.evaluation)

    def resized(self) -> list["Binning"]:
        """The same splits with fewer and more cells. A side that has one size keeps it."""
        rows, own = self.split.fitting, self.discretizers
        first, second = (
            each.resized(layer.subset(rows), self.labels.subset(rows))
            for each, layer in zip(own, self.layers)
        )
        steps = max(len(first), len(second))
        pairs = zip(first or own[:1] * steps, second or own[1:] * steps)
        return [replace(self, discretizers=pair) for pair in pairs]

    def description(self) -> str:
        kinds = [f"{type(each).__name__}, {each.n_cells_} cells" for each in self.discretizers]
        return f"{' and '.join(dict.fromkeys(kinds))}; seed {self.seed}"

    def notes(self) -> list[str]:
        """Doubtful labels, and what each side's cells kept or gave up."""
        notes = self.labels.notes()
        for layer, counts in zip(self.layers, self.evaluation.counts):
            notes += [f"{layer.name}: {note}" for note in counts.discretizer.notes_]
            if type(counts.discretizer) is discretizers.Distinct:
                values, others = counts.discretizer.n_cells_ - 1, counts.table[:, -1].sum()
                loss = f"{others:,} samples with other values share a cell" if others else "no loss"
                notes.append(f"{layer.name}: distinct values kept, {values:,} in all; {loss}.")
        return notes

    def fact(self, findings: Sequence[Fact[Any]], files: Sequence[HashedFile]) -> BinnedSamples:
        a, b = (
            tuple(map(tuple, counts.table[:, counts.occupied()].tolist()))
            for counts in self.evaluation.counts
        )
        names = self.labels.names
        return BinnedSamples(tuple(files), self.description(), names, a, b, tuple(findings))

    def _binned(self, rows: np.ndarray) -> Binned:
        labels, cells, counts = self.labels.subset(rows), [], []
        for discretizer, layer in zip(self.discretizers, self.layers):
            cells.append(discretizer.transform(layer.subset(rows)))
            counts.append(discretizer.empty_counts(labels))
            compiled.tally(counts[-1].table, labels.codes, cells[-1])
        return Binned(labels.codes, (cells[0], cells[1]), (counts[0], counts[1]))


class BinnedResult(Result[Any]):
    """An exact answer about the evaluation split, whose certificate also holds the counts."""

    def __init__(self, binning: Binning, answer: Result[Any], files: Sequence[HashedFile]) -> None:
        super().__init__(binning.fact([answer.fact], files))
        self.binning, self.answer = binning, answer

    def summary(self) -> str:
        count, cells = len(self.binning.split.evaluation), self.binning.description()
        return f"For {count:,} binned evaluation samples ({cells}):\n{self.answer.summary()}"

    def witnesses(self) -> Mapping[str, Tabular | Table]:
        return self.answer.witnesses()
