"""Two layers of the same labelled samples, and the readouts by which each is held to the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.rules.neural import BinnedSamples, HashedFile
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.neural.layers import Layer, in_threads
from blackwell_exact.neural.maps import Map, Trial, reproduce
from blackwell_exact.neural.readouts import Design, Readout


class Pair(NamedTuple):
    first: Readout
    second: Readout

    def experiments(self) -> tuple[Experiment, Experiment]:
        """Exact, for the evaluation samples."""
        return self.first.evaluation.counts.experiment(), self.second.evaluation.counts.experiment()

    def copied(self) -> float:
        """The worst label's share of evaluation samples that look like copies of others.

        A readout can learn a copy by heart, and copies are not independent. Where the user gave
        groups, or the layers have few values, equal samples are taken to be separate draws.
        """
        design, layers = self.first.design, [each.layer for each in self]
        if design.is_grouped or any((x.originals == np.arange(len(x))).all() for x in layers):
            return 0.0
        both = layers[0].originals * len(layers[0]) + layers[1].originals
        _, groups, sizes = np.unique(both, return_inverse=True, return_counts=True)
        recurs, labels = (sizes[groups] > 1)[design.split.evaluation], self.first.evaluation.labels
        if not recurs.any() or not any(x.layer.is_rich and not x.is_lossless for x in self):
            return 0.0
        return float((np.bincount(labels, recurs) / np.bincount(labels)).max())


@dataclass(frozen=True)
class Binning:
    """Each layer's own readout, and any maps that the user knows, from the first and to it."""

    readouts: Pair
    maps: tuple[Map | None, Map | None] = (None, None)
    _trials: dict[int, Trial | None] = field(default_factory=dict)

    @classmethod
    def fit(
        cls,
        A: Layer,
        B: Layer,
        labels: Any,
        cells: Any,
        size: int | None,
        seed: int,
        quantiles: int | None = None,
    ) -> "Binning":
        """`cells` is one choice of discretizer, or a pair with one for each side."""
        design = Design.of(A, labels, seed, quantiles)
        choices = cells if isinstance(cells, tuple | list) and len(cells) == 2 else (cells, cells)
        jobs = list(zip((A, B), choices))
        return cls(Pair(*in_threads(lambda job: Readout.fit(job[0], design, job[1], size), jobs)))

    @property
    def design(self) -> Design:
        return self.readouts.first.design

    def trial(self, source: int) -> Trial | None:
        """Of a map from the layer with this place to the other."""
        if source not in self._trials:
            layers = self.readouts[source], self.readouts[1 - source]
            self._trials[source] = reproduce(*layers, self.maps[source])
        return self._trials[source]

    @cached_property
    def evaluation(self) -> Pair:
        """One readout for each layer. Where maps lead both ways, the two share their cells."""
        forth = self.trial(0)
        if forth and forth.pulled and (back := self.trial(1)) and back.pulled:
            return Pair(forth.pulled, self.readouts.second)
        return self.readouts

    def description(self) -> str:
        kinds = dict.fromkeys(each.description() for each in self.evaluation)
        return f"{' and '.join(kinds)}; seed {self.design.seed}"

    def notes(self) -> list[str]:
        """How the labels were taken, and what each side's cells kept or gave up."""
        first, second = (each.notes() for each in self.readouts)
        return self.design.notes + copy_notes(self.readouts.copied()) + first + second

    def fact(self, findings: Sequence[Fact[Any]], files: Sequence[HashedFile]) -> BinnedSamples:
        a, b = (
            tuple(map(tuple, counts.table[:, counts.occupied()].tolist()))
            for counts in (each.evaluation.counts for each in self.evaluation)
        )
        names = self.design.labels.names
        return BinnedSamples(tuple(files), self.description(), names, a, b, tuple(findings))


def copy_notes(share: float) -> list[str]:
    note = (
        f"Up to {share:.1%} of a label's samples are exact copies of others, and the bounds are "
        "widened to match. Drop the copies, or give groups: one for each original, or one for "
        "each sample if the copies really were drawn independently."
    )
    return [note] if share >= 0.001 else []
