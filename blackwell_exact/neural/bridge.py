"""Which of two trained representations says more about the labels, by how much, and how surely?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from blackwell_exact.budget import Progress, silent
from blackwell_exact.decoding.arithmetic import Features, PerSample, in_one_order
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.rules.neural import HashedFile
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.neural.binning import Binning
from blackwell_exact.neural.confidence import Bounds, Gap
from blackwell_exact.neural.layers import CellChoice, Layer
from blackwell_exact.neural.maps import Map
from blackwell_exact.neural.verdicts import HEADLINE_SHARE, Direction, Standard, frame
from blackwell_exact.neural.words import readout_names
from blackwell_exact.order import dominance
from blackwell_exact.order.deficiency import deficiency
from blackwell_exact.results import Result, Tabular
from blackwell_exact.samples import Grouped

if TYPE_CHECKING:
    from blackwell_exact.reports.figures import Picture

CERTIFIED_LABELS = 100


class Step(NamedTuple):
    """One row of the sweep: the numbers of cells, and the bounds in each direction."""

    cells: tuple[int, int]
    a_to_b: Bounds
    b_to_a: Bounds


class Bridge(Result[str]):
    """The result of `compare`: a verdict and confidence bounds in each direction.

    Attributes
    ----------
    a_to_b, b_to_a
        Each has a `.verdict`. `.lower`, `.estimate` and `.upper` concern the deficiency between
        the readouts, `.mean` its mean over the labels, and `.layers` the layers themselves.
    notes
        What a reader of the figures should know.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> labels = [0, 1, 2] * 500
    >>> bridge = bx.neural.compare(labels, [label > 0 for label in labels], labels)
    >>> bridge.b_to_a.lower < bridge.b_to_a.estimate == 0.5 < bridge.b_to_a.upper
    True
    """

    def __init__(
        self,
        binning: Binning,
        standard: Standard,
        computed: Sequence[bool] = (False, False),  # whether a model's graph shows each direction
        sweep: bool = True,
        files: Sequence[HashedFile] = (),
    ) -> None:
        self.binning, self.level, self.files, self._sweeps = binning, standard.level, files, sweep
        self.directions = tuple(Direction(binning, at, standard, computed[at]) for at in (0, 1))
        self.a_to_b, self.b_to_a = self.directions
        self.names, self.notes = self.a_to_b.names, binning.notes()

    @cached_property
    def experiments(self) -> tuple[Experiment, Experiment]:
        """The two readouts of the evaluation samples, as exact experiments."""
        return self.binning.evaluation.experiments()

    @cached_property
    def binned(self) -> dominance.Comparison:
        """The certified comparison of those two experiments."""
        if len(self.binning.design.labels.names) > CERTIFIED_LABELS:
            raise InputError(f"only comparisons of up to {CERTIFIED_LABELS} labels are certified")
        return dominance.compare(*self.experiments, names=readout_names(*self.names))

    @property
    def relation(self) -> str:
        """How those two experiments are ordered. It is no verdict on the layers."""
        return self.binned.relation

    @cached_property
    def fact(self) -> Fact[str]:  # type: ignore[override]
        findings = [self.binned.fact, *(deficiency(*self.experiments[::o]).fact for o in (1, -1))]
        found = self.binning.fact(findings, self.files)
        found.established()
        return found

    @property
    def value(self) -> str:  # type: ignore[override]
        return self.relation

    @cached_property
    def sweep(self) -> list[Step]:
        """The bounds again, with fewer and more cells."""
        if not self._sweeps:
            return []
        rows = {
            (back.second.discretizer.n_cells_, forth.second.discretizer.n_cells_): (forth, back)
            for forth, back in zip(self.a_to_b.resized(), self.b_to_a.resized())
        }
        chance = (1 - self.level) * (1 - HEADLINE_SHARE) / (6 * len(rows) or 1)
        return [
            Step(cells, *(Bounds(pair, chance, self.level) for pair in pairs))
            for cells, pairs in rows.items()
        ]

    def summary(self) -> str:
        fitting, selection, evaluation = map(len, self.binning.design.split)
        return "\n".join(
            [
                f"With {100 * self.level:g}% confidence, if the samples are independent and "
                "new to the networks:",
                *map(repr, self.directions),
                f"Readouts: {self.binning.description()}. They were fitted on {fitting:,} samples, "
                f"chosen on {selection:,} and measured on {evaluation:,}.",
                *self.notes,
            ]
        )

    def witnesses(self) -> dict[str, Tabular | Table]:
        tables: dict[str, Tabular | Table] = {}
        for way in self.directions:
            if way.lower > 0 and not way.evidence.is_classification:
                caption = f"The problem that the readout of {way.names[1]} wins (prior and losses)"
                tables[caption] = _relevant(way.evidence)
        if self.sweep:
            rows = [
                [" and ".join(map(str, step.cells)), step.a_to_b.text(), step.b_to_a.text()]
                for step in self.sweep
            ]
            top = ("cells", *[f"d({', '.join(way.names)})" for way in self.directions])
            tables["The readouts with other numbers of cells"] = Table(rows, top=top)
        return tables

    def to_pandas(self) -> Any:
        """A row for each direction."""
        return frame(self.directions)

    def plot(self) -> "Picture":
        """Each direction's bounds, proved and approximate, beside the tolerance."""
        from blackwell_exact.reports.networks import plot_bridge

        return plot_bridge(self)


def compare(
    A: Features,
    B: Features,
    labels: PerSample,
    seed: int = 0,
    *,
    cells: CellChoice = "auto",
    size: int | None = None,
    quantiles: int | None = None,
    level: float = 0.95,
    tolerance: float = 0.05,
    a_to_b: Map | None = None,
    b_to_a: Map | None = None,
    sweep: bool = True,
    names: tuple[str, str] = ("A", "B"),
    files: Sequence[HashedFile] = (),
    progress: Progress = silent,
) -> Bridge:
    """Say which of two layers is more informative about the labels, with confidence bounds.

    The deficiency d(A, B) is the most by which A's risk can exceed B's, over all decision problems
    with losses in [0, 1]. Each layer is read through cells fitted on 40% of the samples and chosen
    on 20%. The other 40% bound d(A, B) and d(B, A). The samples must be independent, and must not
    be those on which the networks were trained.

    Parameters
    ----------
    A, B
        Arrays with one row for each sample. Further axes are flattened.
    labels
        One for each sample. Give `Grouped` if samples depend on each other within groups.
    seed
        Chooses the three splits.
    cells
        A discretizer, its name, a function, or a pair of those with one for each side.
    size
        Bins for each class or axis, or the number of k-means centres.
    quantiles
        Into how many bins a numeric target is cut.
    level
        The confidence with which all the bounds hold together.
    tolerance
        A deficiency that counts as small.
    a_to_b, b_to_a
        Maps, not fitted on these samples, that are believed to give one layer from the other.
    sweep
        Whether to try other numbers of cells too.

    Returns
    -------
    Bridge
        `.a_to_b` and `.b_to_a` each have a `.verdict`, `.lower`, `.estimate` and `.upper`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> labels = [0, 1, 2] * 500
    >>> found = bx.neural.compare(labels, [label > 0 for label in labels], labels)
    >>> found.a_to_b.verdict, found.b_to_a.verdict
    ('dominates within tolerance', 'does not dominate')
    """
    standard = Standard.of(level, tolerance)
    (A, B), labels = in_order(
        {f"the {x} layer": y for x, y in (("first", A), ("second", B))}, labels
    )
    first, second = (Layer.of(x, printable(name), progress) for x, name in zip((A, B), names))
    binning = Binning.fit(first, second, labels, cells, size, seed, quantiles)
    return Bridge(replace(binning, maps=(a_to_b, b_to_a)), standard, sweep=sweep, files=files)


def in_order(layers: dict[str, Any], labels: Any) -> tuple[list[Any], Any]:
    """The layers and the labels, with pandas objects matched by their index."""
    given, groups = labels if isinstance(labels, Grouped) else (labels, None)
    *found, given, groups = in_one_order(
        layers | {"the labels": given, "the groups": groups}
    ).values()
    return found, given if groups is None else Grouped(given, groups)


def _relevant(gap: Gap) -> Table:
    """The problem's table in decimals, without the labels that its prior leaves out."""
    kept, prior = gap.weights.nonzero()[0].tolist(), gap.weights / gap.weights.sum()
    rows = [[f"{entry:.3g}" for entry in (prior[at], *gap.losses[at] / 100)] for at in kept]
    return Table(rows, tuple(gap.labels[at] for at in kept), ("prior", *gap.actions))
