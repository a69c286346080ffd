"""One direction of a comparison: its bounds, and the verdict that they support.

No test on samples can show that a continuous layer lacks information. So the bounds concern
readouts of the layers, and a verdict concerns the layers only where the evidence holds for them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from blackwell_exact.errors import InputError, import_extra
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.neural import maps
from blackwell_exact.neural.binning import Binning, Pair
from blackwell_exact.neural.confidence import STATEMENTS, Bounds, Gap, Interval
from blackwell_exact.neural.maps import Reproduction
from blackwell_exact.neural.words import readout_names
from blackwell_exact.order.deficiency import Deficiency, deficiency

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

SWEEP_CELLS = 256  # finer binnings are left out of the sweep
HEADLINE_SHARE = 0.8  # of the chance of error; the sweep has the rest, whether it is run or not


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
        chance = (1 - standard.level) * HEADLINE_SHARE / STATEMENTS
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
        return self.rate_bound(self._namer.errors(self._namer.evaluation), shared_by)

    @cached_property
    def _ceilings(self) -> dict[str, float]:
        """Upper bounds for the layers themselves, by their reasons."""
        (first, second), pairs = self.names, self.standard.pairs
        if self.computed:
            return {f"the model computes {second} from {first} alone": 0.0}
        found = {f"{first} all but names the label": self._naming_bound(pairs)}
        if self.pair.second.shows_the_layer:
            found[f"the cells of {second} lose nothing"] = self.simulation_bound(pairs)
        if self.trial and not self.pair.second.layer.is_pooled:
            wrong = self.trial.wrong[self.own.design.split.evaluation]
            bound = self.rate_bound(wrong, pairs)
            found[f"{self.trial.report.map} reproduces {second} on held-out samples"] = bound
        return found

    @property
    def layers(self) -> Interval:
        """Bounds on the deficiency between the layers themselves."""
        is_exposed = self.pair.first.shows_the_layer and not self.computed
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
        if self.verdict != "undecided" or self.copied > self.tolerance / 2:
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
        if self.own.design.is_cut:  # a layer that names the bin may know no more of the target
            within += f" for the target's {len(self.own.design.labels.names)} bins"
        needed = self.samples_needed
        remedy = (
            f"about {needed:,} samples would settle it" if needed else "many samples are copies"
        )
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
            f"undecided; {remedy}.",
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
