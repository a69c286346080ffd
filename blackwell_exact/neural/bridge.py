"""Which of two trained representations says more about the labels, by how much, and how surely?

Two things are reported, and both concern the representations after binning: an exact, certified
result for the evaluation samples, and confidence bounds for the population that they came from.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, NamedTuple

import numpy as np

from blackwell_exact.budget import Progress, silent
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.kernel.rules.neural import HashedFile
from blackwell_exact.model.display import Table
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.neural import compiled, confidence
from blackwell_exact.neural.binning import Binned, Binning
from blackwell_exact.neural.confidence import Bounds
from blackwell_exact.neural.layers import Layer
from blackwell_exact.order import dominance
from blackwell_exact.order.deficiency import Deficiency, deficiency, deficiency_bounds
from blackwell_exact.results import Result, Tabular
from blackwell_exact.samples import Labels, as_array

Map = Callable[[np.ndarray], Any]

Verdict = Literal["does not dominate", "dominates within tolerance", "undecided"]

SWEEP_CELLS = 256  # finer binnings are left out of the sweep
_HEADLINE_SHARE = 0.8  # of the chance of error; the sweep has the rest, whether it is run or not
_WIDTH = "1e-4"


class Reproduction(NamedTuple):
    """A map, tried on every sample. `worst_rate` is its share of misses in the worst label."""

    map: str
    samples: int
    misses: int
    worst_rate: float

    @property
    def exact(self) -> bool:
        return self.misses == 0


def reproduce(A: Layer, B: Layer, labels: Labels, known: Map | None) -> Reproduction | None:
    """Try the known map. With none, look for one that copies features, as a shuffle does."""
    if known is not None:
        return _tried("the given map", known, A, B, labels)
    glance = np.arange(min(len(A), A.parts()[0].stop, B.parts()[0].stop, 64))
    for first, second in ((A.subset(glance), B.subset(glance)), (A, B)):
        mine, theirs = _fingerprints(first), _fingerprints(second)
        order = np.argsort(mine)
        sources = order[np.searchsorted(mine[order][:-1], theirs)]
        if (mine[sources] != theirs).any():
            return None
    name = "a shuffle of features" if A.features == B.features else "a selection of features"
    return _tried(name, lambda rows: rows.reshape(len(rows), -1).take(sources, 1), A, B, labels)


def _fingerprints(layer: Layer) -> np.ndarray:
    """Features that agree on every sample get the same one."""
    hashes = layer.scan(
        "matching features of", lambda part: compiled.column_hashes(layer.words(part), part.start)
    )
    return reduce(np.add, hashes)


def _tried(name: str, apply: Map, A: Layer, B: Layer, labels: Labels) -> Reproduction:
    wrong = np.empty(len(A), bool)
    parts = A.parts(min(A.parts()[0].stop, B.parts()[0].stop))
    for done, part in enumerate(parts, 1):
        image, target = as_array(apply(np.array(A.raw(part)))), B.raw(part)
        if image.size != target.size or len(image) != len(target):
            raise InputError(
                f"{name} turns a block of {A.name} into shape {image.shape}, "
                f"but that block of {B.name} has shape {target.shape}"
            )
        wrong[part] = (image.reshape(target.shape) != target).reshape(len(target), -1).any(axis=1)
        A.progress(f"checking a map from {A.name}", done, len(parts))
    rates = np.bincount(labels.codes, wrong) / labels.sizes()
    return Reproduction(name, len(A), int(wrong.sum()), float(rates.max()))


@dataclass(frozen=True, repr=False)
class Direction(Bounds):
    """How far the first representation is from simulating the second.

    `.estimate` is the deficiency on the evaluation samples, which noise inflates. The population's
    lies in [`.lower`, `.upper`]. `.exact` is the estimate as a certified result.
    """

    exact: Deficiency
    tolerance: float
    samples: int
    reproduction: Reproduction | None

    @property
    def names(self) -> tuple[str, str]:
        return self.exact.names

    @property
    def problem(self) -> DecisionProblem:
        """The decision problem that came nearest to showing a gap, in the labels' names."""
        return self.gap.problem

    @property
    def verdict(self) -> Verdict:
        if self.lower > 0:
            return "does not dominate"
        return "dominates within tolerance" if self.upper <= self.tolerance else "undecided"

    @property
    def samples_needed(self) -> int | None:
        """If undecided, about how many samples in all would settle it."""
        if self.verdict != "undecided":
            return None
        return int(float(f"{self.samples * self.growth_needed(self.tolerance):.2g}"))

    def headline(self) -> str:
        first, second = self.names
        if self.verdict == "does not dominate":
            slight = f", though it comes within {self.tolerance:g}" * (self.upper <= self.tolerance)
            return f"{first} does not dominate {second}{slight}."
        if self.verdict == "dominates within tolerance":
            return f"{first} dominates {second} within {self.tolerance:g}."
        return (
            f"Whether {first} dominates {second} within {self.tolerance:g} is undecided; "
            f"about {self.samples_needed:,} samples would settle it."
        )

    def details(self) -> list[str]:
        (first, second), gap, found = self.names, self.gap, self.reproduction
        lines = [f"deficiency {self.text()}"]
        if gap.significant:
            task = "naming the label" if gap.is_classification else "the problem below"
            risks = f"{first} risks {gap.first_risk:.4f} and {second} only {gap.second_risk:.4f}"
            lines.append(f"in {task}, {risks}")
        if found and found.exact:
            lines.append(
                f"before binning, {found.map} reproduces {second} from {first} "
                f"on all {found.samples:,} samples"
            )
        elif found:
            lines.append(
                f"before binning, {found.map} fails to reproduce {second} on {found.misses:,} of "
                f"{found.samples:,} samples ({found.worst_rate:.1%} in the worst label)"
            )
        return lines

    def __repr__(self) -> str:
        return "\n  ".join([self.headline(), *self.details()])


class Step(NamedTuple):
    """One row of the sweep: the numbers of cells, and the bounds in each direction."""

    cells: tuple[int, int]
    a_to_b: Bounds
    b_to_a: Bounds


class Bridge(Result[str]):
    """`.a_to_b` and `.b_to_a`; and `.relation`, certified for the binned evaluation samples."""

    def __init__(
        self,
        binning: Binning,
        directions: tuple[Direction, Direction],
        level: float,
        sweep: bool,
        files: Sequence[HashedFile],
    ) -> None:
        self.binning, self.directions, self.level, self.files = binning, directions, level, files
        self.a_to_b, self.b_to_a = directions
        self.names, self.experiments = self.a_to_b.names, binning.evaluation.experiments()
        self.binned = dominance.compare(*self.experiments, names=self.names)
        findings = [self.binned.fact, *[way.exact.fact for way in directions]]
        super().__init__(binning.fact(findings, files))
        self.relation, self.notes = self.value, binning.notes()
        self.sweep = _sweep(binning, (1 - level) * (1 - _HEADLINE_SHARE)) if sweep else []

    def summary(self) -> str:
        fitting, selection, evaluation = map(len, self.binning.split)
        return "\n".join(
            [
                f"For the binned representations, with {100 * self.level:g}% confidence:",
                *map(repr, self.directions),
                f"Certified for the {evaluation:,} binned evaluation samples alone: "
                + self.binned.headline(),
                f"Cells: {self.binning.description()}. They were fitted on {fitting:,} other "
                f"samples, and witnesses were chosen on {selection:,} more.",
                *self.notes,
                "Binning loses information, so the unbinned layers may be ordered differently.",
            ]
        )

    def witnesses(self) -> dict[str, Tabular | Table]:
        tables: dict[str, Tabular | Table] = {}
        for way in self.directions:
            gap = way.gap
            if gap.significant and not gap.is_classification:
                caption = f"The problem that {way.names[1]} wins (prior and losses)"
                tables[caption] = _relevant(way.problem)
        if self.sweep:
            rows = [
                [" and ".join(map(str, step.cells)), step.a_to_b.text(), step.b_to_a.text()]
                for step in self.sweep
            ]
            top = ("cells", *[f"d({', '.join(way.names)})" for way in self.directions])
            tables["With other numbers of cells"] = Table(rows, top=top)
        return tables


def compare(
    A: Any,
    B: Any,
    labels: Any,
    seed: int = 0,
    *,
    cells: Any = "auto",
    size: int | None = None,
    level: float = 0.95,
    tolerance: float = 0.05,
    a_to_b: Map | None = None,
    b_to_a: Map | None = None,
    sweep: bool = True,
    names: tuple[str, str] = ("A", "B"),
    files: Sequence[HashedFile] = (),
    progress: Progress = silent,
) -> Bridge:
    """Compare two representations of the same samples, each with one row for each sample.

    `cells` is a discretizer, its name, a function, or a pair of those. `a_to_b` and `b_to_a` are
    maps believed to reproduce one layer from the other. All bounds hold together at `level`.
    """
    for name, value in {"level": level, "tolerance": tolerance}.items():
        if isinstance(value, str) or not 0 < value < 1:
            raise InputError(f"the {name} must lie strictly between 0 and 1, not {value!r}")
    level, tolerance = float(level), float(tolerance)
    names = printable(names[0]), printable(names[1])
    first, second = Layer.of(A, names[0], progress), Layer.of(B, names[1], progress)
    binning = Binning.fit(first, second, labels, cells, size, seed)
    chance = (1 - level) * _HEADLINE_SHARE / confidence.STATEMENTS
    directions: list[Direction] = []
    for (selection, evaluation), known, order in zip(
        _both_ways(binning), (a_to_b, b_to_a), (1, -1)
    ):
        progress("solving", len(directions), 2)
        own, layers = names[::order], binning.layers[::order]
        exact = deficiency(*evaluation.experiments(), names=(own[0], own[1]))
        bounds = _bounds(selection, evaluation, float(exact.value), chance)
        found = reproduce(layers[0], layers[1], binning.labels, known)
        directions.append(
            Direction(
                **vars(bounds),
                exact=exact,
                tolerance=tolerance,
                samples=len(first),
                reproduction=found,
            )
        )
    return Bridge(binning, (directions[0], directions[1]), level, sweep, files)


def _both_ways(binning: Binning) -> list[tuple[Binned, Binned]]:
    selection, evaluation = binning.selection, binning.evaluation
    return [(selection, evaluation), (selection.swapped(), evaluation.swapped())]


def _bounds(
    selection: Binned, evaluation: Binned, estimate: float, chance: float, error: float = 0.0
) -> Bounds:
    problem = deficiency_bounds(*selection.experiments(), width=_WIDTH).problem
    return confidence.bounds(selection, evaluation, estimate, error, problem, chance)


def _sweep(binning: Binning, chance: float) -> list[Step]:
    sized = {
        tuple(each.n_cells_ for each in other.discretizers): other for other in binning.resized()
    }
    kept = {cells: other for cells, other in sized.items() if max(cells) <= SWEEP_CELLS}
    steps: list[Step] = []
    for (first, second), other in kept.items():
        binning.layers[0].progress("trying other numbers of cells", len(steps), len(kept))
        each = chance / len(kept) / confidence.STATEMENTS
        found = []
        for selection, evaluation in _both_ways(other):
            near = deficiency_bounds(*evaluation.experiments(), width=_WIDTH)
            error = float(near.upper - near.lower) / 2
            estimate = float(near.lower) + error
            found.append(_bounds(selection, evaluation, estimate, each, error))
        steps.append(Step((first, second), *found))
    return steps


def _relevant(problem: DecisionProblem) -> Table:
    """The problem's table in decimals, without the labels that its prior leaves out."""
    full = problem.table()
    kept = [index for index, weight in enumerate(problem.prior) if weight]
    rows = [[f"{float(entry):g}" for entry in full.rows[index]] for index in kept]
    return Table(rows, full.side and tuple(full.side[index] for index in kept), full.top)
