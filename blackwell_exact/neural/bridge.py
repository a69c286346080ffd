"""Which of two trained representations says more about the labels, by how much, and how surely?

No test on samples can show that a continuous layer lacks information. So the bounds concern
readouts of the layers, and a verdict concerns the layers only where the evidence holds for them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from blackwell_exact.budget import Progress, silent
from blackwell_exact.decoding.arithmetic import in_one_order
from blackwell_exact.errors import InputError, import_extra
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.rules.neural import HashedFile
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.neural import maps
from blackwell_exact.neural.binning import Binning, Pair
from blackwell_exact.neural.confidence import STATEMENTS, Bounds, Gap, Interval, rate_bound
from blackwell_exact.neural.layers import Layer
from blackwell_exact.neural.maps import Map, Reproduction
from blackwell_exact.neural.words import readout_names
from blackwell_exact.order import dominance
from blackwell_exact.order.deficiency import Deficiency, deficiency
from blackwell_exact.results import Result, Tabular
from blackwell_exact.samples import Grouped

if TYPE_CHECKING:
    from blackwell_exact.reports.figures import Picture

Verdict = Literal[
    "dominates",
    "dominates within tolerance",
    "does not dominate",
    "simulates the readout",
    "readout falls short",
    "undecided",
]
ABOUT: dict[Verdict, str | None] = {
    "dominates": "the layers",
    "dominates within tolerance": "the layers",
    "does not dominate": "the layers",
    "simulates the readout": "the second layer's readout",
    "readout falls short": "the first layer's readout",
    "undecided": None,
}

CERTIFIED_LABELS = 100
SWEEP_CELLS = 256  # finer binnings are left out of the sweep
_HEADLINE_SHARE = 0.8  # of the chance of error; the sweep has the rest, whether it is run or not


class Standard(NamedTuple):
    """What a verdict must meet. Those about layers hold together over so many `pairs`."""

    level: float
    tolerance: float
    pairs: int = 1

    @classmethod
    def of(cls, level: Any, tolerance: Any) -> "Standard":
        for name, value in {"level": level, "tolerance": tolerance}.items():
            if isinstance(value, str) or not 0 < value < 1:
                raise InputError(f"the {name} must lie strictly between 0 and 1, not {value!r}")
        return cls(float(level), float(tolerance))


class Direction(Bounds):
    """How far the first layer is from simulating the second.

    `.lower`, `.estimate` and `.upper` concern the readouts, as do those of `.mean`. `.layers`
    bounds the deficiency between the layers themselves, and `.verdict` says which it used.
    """

    def __init__(self, binning: Binning, source: int, standard: Standard, computed: bool) -> None:
        own, target = binning.readouts[source], binning.readouts[1 - source]
        self.names = own.layer.name, target.layer.name
        self.standard, self.tolerance, self.computed = standard, standard.tolerance, computed
        self.trial = self._route = None if computed else binning.trial(source)
        if not computed and not (self.trial and self.trial.pulled):
            self._route = maps.learned(own, target)
        first = target if computed else (self._route and self._route.pulled) or own
        chance = (1 - standard.level) * _HEADLINE_SHARE / STATEMENTS
        super().__init__(Pair(first, target), chance, standard.level)
        self.own, self._namer = own, own if own.lead_over(first) > 0 else first
        if self._namer is first:
            self.ceiling = self._naming_bound(1)  # what names the label can simulate anything

    @cached_property
    def mean(self) -> Bounds:
        """For the deficiency with the labels' frequencies as weights."""
        bounds = Bounds(self.pair, self.chance, self.level, mean=True)
        bounds.ceiling = self.upper
        return bounds

    @property
    def reproduction(self) -> Reproduction | None:
        return self.trial.report if self.trial else None

    @cached_property
    def exact(self) -> Deficiency:
        """The estimate as a certified result."""
        return deficiency(*self.pair.experiments(), names=readout_names(*self.names))

    @property
    def evidence(self) -> Gap:
        return max(self.gap, self.mean.gap, key=Gap.bound)  # a mean is at most the worst case

    @property
    def problem(self) -> DecisionProblem:
        """The decision problem that came nearest to showing a gap, in the labels' names."""
        return self.evidence.problem

    @property
    def lower(self) -> float:
        return 0.0 if self.computed else self.evidence.lower()

    def _naming_bound(self, shared_by: int) -> float:
        held = self._namer.evaluation
        return rate_bound(held.labels, self._namer.errors(held), self.chance / shared_by)

    @cached_property
    def _ceilings(self) -> dict[str, float]:
        """Upper bounds for the layers themselves, by their reasons."""
        (first, second), pairs = self.names, self.standard.pairs
        if self.computed:
            return {f"the model computes {second} from {first} alone": 0.0}
        found = {f"{first} all but names the label": self._naming_bound(pairs)}
        if self.pair.second.is_lossless:
            found[f"the cells of {second} lose nothing"] = self.simulation_bound(pairs)
        if self.trial:
            wrong = self.trial.wrong[self.own.design.split.evaluation]
            bound = rate_bound(self.own.evaluation.labels, wrong, self.chance / pairs)
            found[f"{self.trial.report.map} reproduces {second} on held-out samples"] = bound
        return found

    @property
    def layers(self) -> Interval:
        """Bounds on the deficiency between the layers themselves."""
        is_exposed = self.pair.first.is_lossless and not self.computed
        lower = self.evidence.lower(self.standard.pairs) if is_exposed else 0.0
        return Interval(lower, min(self._ceilings.values()))

    @property
    def verdict(self) -> Verdict:
        if self.computed:
            return "dominates"
        if self.layers.lower > 0:
            return "does not dominate"
        if self.layers.upper <= self.tolerance:
            return "dominates within tolerance"
        if self.upper <= self.tolerance:
            return "simulates the readout"
        return "readout falls short" if self.lower > 0 else "undecided"

    @property
    def samples_needed(self) -> int | None:
        """If undecided, about how many samples in all would settle it.

        Bounds narrower than the tolerance settle it wherever the truth lies. A gap that is already
        likely, or a map that has not yet missed, may need fewer.
        """
        if self.verdict != "undecided":
            return None
        gap = self.evidence
        margin = gap.size - gap.bound()
        factors = [((self.upper - min(gap.bound(), 0)) / self.tolerance) ** 2]
        if gap.size > margin / 2:
            factors.append((margin / (gap.size - margin / 2)) ** 2)
        if self.trial and self.trial.report.exact:
            factors.append(1.2 * self.layers.upper / self.tolerance)
        return int(float(f"{len(self.own.layer) * max(1.5, min(factors)):.2g}"))

    def headline(self) -> str:
        (first, second), within = self.names, f"within {self.tolerance:g}"
        slight = f", though it comes {within}" * (self.layers.upper <= self.tolerance)
        reason = min(self._ceilings, key=self._ceilings.__getitem__)
        return {
            "dominates": f"{first} dominates {second}: {reason}.",
            "dominates within tolerance": f"{first} dominates {second} {within}: {reason}.",
            "does not dominate": f"{first} does not dominate {second}{slight}.",
            "simulates the readout": f"{first} simulates the readout of {second} {within}; "
            f"{second} itself may hold more.",
            "readout falls short": f"The readout of {first} falls short of {second}; "
            f"{first} itself may hold more.",
            "undecided": f"Whether {first} simulates the readout of {second} {within} is "
            f"undecided; about {self.samples_needed or 0:,} samples would settle it.",
        }[self.verdict]

    def details(self) -> list[str]:
        if self.computed:
            return []
        (first, second), found = self.names, self.reproduction
        lines = [
            f"{kind} {bounds.text()} (bootstrap, approximate: {bounds.bootstrap.text()})"
            for kind, bounds in (
                ("deficiency of the readouts", self),
                ("its mean over labels", self.mean),
            )
        ]
        if ABOUT[self.verdict] == "the layers":
            lines.insert(0, f"deficiency of the layers {self.layers.text()}")
        if (gap := self.evidence).significant:
            task = "naming the label" if gap.is_classification else "the problem below"
            risks = f"risks {gap.first_risk:.4f} and that of {second} only {gap.second_risk:.4f}"
            lines.append(f"in {task}, the readout of {first} {risks}")
        if found and found.exact:
            lines.append(f"{found.map} reproduces {second} on all {found.samples:,} samples")
        elif found:
            lines.append(
                f"{found.map} comes within {found.error:.2g} of the spread of {second}, and is not "
                f"exact on {found.misses:,} of {found.samples:,} samples"
            )
        return lines

    def row(self) -> dict[str, Any]:
        """The figures, as plain values by name."""
        sides = {"": self, "mean_": self.mean}
        figures = {
            f"{prefix}{name}": getattr(bounds, name)
            for prefix, bounds in sides.items()
            for name in ("lower", "estimate", "upper")
        }
        layers = {f"layers_{name}": end for name, end in self.layers._asdict().items()}
        return {"verdict": self.verdict, "about": ABOUT[self.verdict], **figures, **layers}

    def resized(self) -> list[Pair]:
        """The two readouts with fewer and more cells. A side that has one size keeps it."""
        first, second = self.pair
        targets = [each for each in second.resized() if each.discretizer.n_cells_ <= SWEEP_CELLS]
        if self.computed:
            return [Pair(each, each) for each in targets]
        if self._route and first is self._route.pulled:
            trials = (maps.tried("a map", self._route.apply, self.own, each) for each in targets)
            return [Pair(trial.cells, each) for trial, each in zip(trials, targets)]
        sources = [each for each in first.resized() if each.discretizer.n_cells_ <= SWEEP_CELLS]
        steps = max(len(sources), len(targets))
        return list(map(Pair, sources or [first] * steps, targets or [second] * steps))

    def __repr__(self) -> str:
        return "\n  ".join([self.headline(), *self.details()])


def frame(directions: Sequence[Direction]) -> Any:
    pandas = import_extra("pandas", "pandas")
    index = pandas.MultiIndex.from_tuples([way.names for way in directions], names=["from", "to"])
    return pandas.DataFrame([way.row() for way in directions], index)


class Step(NamedTuple):
    """One row of the sweep: the numbers of cells, and the bounds in each direction."""

    cells: tuple[int, int]
    a_to_b: Bounds
    b_to_a: Bounds


class Bridge(Result[str]):
    """`.a_to_b` and `.b_to_a`. `.relation` is certified for the binned evaluation samples.

    `computed` says of each direction whether a model's graph shows it.
    """

    def __init__(
        self,
        binning: Binning,
        standard: Standard,
        computed: Sequence[bool] = (False, False),
        sweep: bool = True,
        files: Sequence[HashedFile] = (),
    ) -> None:
        self.binning, self.level, self.files, self._sweeps = binning, standard.level, files, sweep
        self.directions = tuple(Direction(binning, at, standard, computed[at]) for at in (0, 1))
        self.a_to_b, self.b_to_a = self.directions
        self.names, self.notes = self.a_to_b.names, binning.notes()

    @cached_property
    def experiments(self) -> tuple[Experiment, Experiment]:
        return self.binning.evaluation.experiments()

    @cached_property
    def binned(self) -> dominance.Comparison:
        if len(self.binning.design.labels.names) > CERTIFIED_LABELS:
            raise InputError(f"only comparisons of up to {CERTIFIED_LABELS} labels are certified")
        return dominance.compare(*self.experiments, names=readout_names(*self.names))

    @property
    def relation(self) -> str:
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
        if not self._sweeps:
            return []
        rows = {
            (back.second.discretizer.n_cells_, forth.second.discretizer.n_cells_): (forth, back)
            for forth, back in zip(self.a_to_b.resized(), self.b_to_a.resized())
        }
        chance = (1 - self.level) * (1 - _HEADLINE_SHARE) / (6 * len(rows) or 1)
        return [
            Step(cells, *(Bounds(pair, chance, self.level) for pair in pairs))
            for cells, pairs in rows.items()
        ]

    def summary(self) -> str:
        fitting, selection, evaluation = map(len, self.binning.design.split)
        return "\n".join(
            [
                f"With {100 * self.level:g}% confidence:",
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
    A: Any,
    B: Any,
    labels: Any,
    seed: int = 0,
    *,
    cells: Any = "auto",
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
    """Bound d(A, B) and d(B, A): the most by which one layer's risk can exceed the other's.

    Parameters
    ----------
    A, B : arrays with one row for each sample
    labels : one for each sample; `Grouped` if samples are not independent within groups
    cells : a discretizer, its name, a function, or a pair of those
    quantiles : into how many bins a numeric target is cut
    level : the confidence with which all bounds hold together
    a_to_b, b_to_a : maps, not fitted on these samples, believed to give one layer from the other

    Examples
    --------
    >>> labels = [0, 1, 2] * 500
    >>> found = compare(labels, [label > 0 for label in labels], labels)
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
