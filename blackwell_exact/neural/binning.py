"""Two layers of the same labelled samples, and the readouts by which each is held to the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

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
        return self.design.notes + self.readouts.first.notes() + self.readouts.second.notes()

    def fact(self, findings: Sequence[Fact[Any]], files: Sequence[HashedFile]) -> BinnedSamples:
        a, b = (
            tuple(map(tuple, counts.table[:, counts.occupied()].tolist()))
            for counts in (each.evaluation.counts for each in self.evaluation)
        )
        names = self.design.labels.names
        return BinnedSamples(tuple(files), self.description(), names, a, b, tuple(findings))
