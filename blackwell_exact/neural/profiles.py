"""Every layer of a model against every other, or against those of a second model."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations, product
from statistics import median_high
from typing import TYPE_CHECKING, Any

from blackwell_exact.budget import Progress, silent
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.model.display import Table
from blackwell_exact.neural.binning import Binning, Pair, copy_notes
from blackwell_exact.neural.bridge import Bridge, in_order
from blackwell_exact.neural.layers import (
    CellChoice,
    Data,
    Layer,
    Model,
    Tokenizer,
    WholeTable,
    in_threads,
)
from blackwell_exact.neural.maps import sketch
from blackwell_exact.neural.readouts import Design, Readout
from blackwell_exact.neural.verdicts import Direction, Standard, frame
from blackwell_exact.results import as_html, as_lines
from blackwell_exact.samples import matching

if TYPE_CHECKING:
    from blackwell_exact.reports.figures import Picture

MARKS = {
    "dominates": "D",
    "dominates within tolerance": "d",
    "does not dominate": "N",
    "simulates the readout": "s",
    "readout falls short": "f",
    "undecided": "",
}


class Profile:
    """The result of `profile`: each layer's risk, and a `Bridge` for each pair as `profile[a, b]`.

    The bounds of each pair hold at the level. The verdicts about layers hold for all pairs at once.

    Attributes
    ----------
    risks
        By layer name, its readout's held-out error, with all labels equally likely.
    rows, columns
        The names of the first model's layers, and of the second's or again the first's.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> labels = [0, 1, 2] * 500
    >>> found = bx.neural.profile({"all": labels, "none": [0] * 1500}, labels)
    >>> found.rows, round(found.risks["none"], 2)
    (('all', 'none'), 0.67)
    """

    def __init__(
        self,
        first: dict[str, Readout],
        second: dict[str, Readout] | None,
        standard: Standard,
        computed: Collection[tuple[str, str]],
    ) -> None:
        self.models = [first] if second is None else [first, second]
        self.rows, self.columns = tuple(first), tuple(second or first)
        self._pairs = list(combinations(first, 2) if second is None else product(first, second))
        self.standard, self._computed = standard._replace(pairs=len(self._pairs)), computed
        self._readouts = [each for model in self.models for each in model.values()]
        self.design, self._bridges = self._readouts[0].design, dict[Any, Bridge]()
        self.risks = {each.layer.name: each.risk for each in self._readouts}

    def __getitem__(self, names: tuple[str, str]) -> Bridge:
        for name, own in zip(names, (self.rows, self.columns)):
            if name not in own:
                raise InputError(f"there is no layer {name!r}{suggestion(str(name), own)}")
        if names not in self._bridges:
            (a, b), known = names, self._computed
            binning = Binning(Pair(self.models[0][a], self.models[-1][b]))
            is_one = binning.readouts.first is binning.readouts.second
            computed = [is_one or pair in known for pair in ((a, b), (b, a))]
            self._bridges[names] = Bridge(binning, self.standard, computed)
        return self._bridges[names]

    @cached_property
    def directions(self) -> dict[tuple[str, str], Direction]:
        """Both directions of every pair, by the layers' names."""
        found = {}
        for done, pair in enumerate(self._pairs, 1):
            for way in self[pair].directions:
                way.row()  # its figures are worked out when first read
                found[way.names] = way
            self._readouts[0].layer.progress("comparing layers", done, len(self._pairs))
        return found

    def grids(self) -> list[tuple[list[str], list[str]]]:
        """The names down the side and across the top: once for one model, or each way for two."""
        names = [[each.layer.name for each in model.values()] for model in self.models]
        return list(zip(names, names[::-1]))

    def notes(self) -> list[str]:
        """What a reader of the figures should know."""
        return self._cautions() + [note for each in self._readouts for note in each.notes()]

    def _cautions(self) -> list[str]:
        copied = max(way.copied for way in self.directions.values())
        return self.design.notes + copy_notes(copied)

    def readouts(self) -> dict[str, str]:
        """The kind and number of each layer's cells."""
        return {each.layer.name: each.description() for each in self._readouts}

    def to_pandas(self) -> Any:
        """A row for each ordered pair: the verdict, the bounds, and both layers' risks."""
        table = frame(list(self.directions.values()))
        for side in ("from", "to"):
            table[f"{side}_risk"] = table.index.get_level_values(side).map(self.risks)
        return table

    def plot(self) -> "Picture":
        """Each layer's risk, and a heat map of the deficiencies with the verdicts marked."""
        from blackwell_exact.reports.networks import plot_profile

        return plot_profile(self)

    def _parts(self) -> tuple[str, dict[str, Table]]:
        numbers = {name: str(at) for at, name in enumerate(self.risks, 1)}
        readouts, ways = self.readouts(), self.directions.items()
        cells = {names: f"{way.estimate:.2f}{MARKS[way.verdict]:1}" for names, way in ways}
        rows = [[name, f"{risk:.4f}", readouts[name]] for name, risk in self.risks.items()]
        tables: dict[str, Table] = {
            "Layers": WholeTable(rows, tuple(numbers.values()), ("layer", "risk", "readout"))
        }
        for way, (side, top) in zip(("", ", the other way"), self.grids()):
            grid = [[cells.get((a, b), "") for b in top] for a in side]
            caption = f"Estimated deficiency, from the row's readout to the column's{way}"
            tables[caption] = WholeTable(
                grid, *(tuple(numbers[x] for x in xs) for xs in (side, top))
            )
        level, tolerance, _ = self.standard
        lines = [
            f"{len(self.design.labels.codes):,} samples of {len(self.design.labels.names):,} "
            "labels. A risk is the readout's held-out error, with all labels equally likely.",
            f"About the layers, all at once with {100 * level:g}% confidence if the samples are "
            "independent and new to the model:",
            f"  D dominates, d dominates within {tolerance:g}, N does not dominate.",
            "About readouts, pair by pair:",
            f"  s simulates the readout within {tolerance:g}, f readout falls short. "
            "The rest are undecided.",
        ]
        if needed := [way.samples_needed for _, way in ways if way.samples_needed]:
            lines.append(f"  About {median_high(needed):,} samples would settle half of those.")
        return "\n".join(lines + self._cautions()), tables

    def __repr__(self) -> str:
        return as_lines(*self._parts())

    def _repr_html_(self) -> str:
        return as_html(*self._parts())


def profile(
    model: Model,
    data: Data,
    layers: Any = None,
    *,
    second: Model = None,
    second_layers: Any = None,
    second_data: Data = None,
    pool: Any = None,
    tokenizer: Tokenizer = None,
    batch_size: int = 256,
    seed: int = 0,
    cells: CellChoice = "auto",
    size: int | None = None,
    quantiles: int | None = None,
    level: float = 0.95,
    tolerance: float = 0.05,
    progress: Progress = silent,
) -> Profile:
    """Compare every layer of a model with every other, or with those of a second model.

    Each layer is fitted once. This gives its risk, and bounds on the deficiency d(a, b) for all
    pairs. Where the model computes b from a alone, the verdict is "dominates".

    Parameters
    ----------
    model
        A module, the name of a Hugging Face model, or a dict of arrays by layer name.
    data
        Labelled data, as for `record`. With arrays, just the labels.
    layers
        Names or patterns. By default, the model's blocks.
    second
        Another model. `layers` and `data` serve it too, unless `second_layers` and `second_data`
        are given.
    pool, tokenizer, batch_size
        As for `record`. Pooling counts as a part of the readout.
    seed, cells, size, quantiles, level, tolerance
        As for `compare`.

    Returns
    -------
    Profile
        It has `.risks`, `.to_pandas()` and `.plot()`, and `profile[a, b]` is a `Bridge`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> labels = [0, 1, 2] * 500
    >>> layers = {"all": labels, "some": [label > 0 for label in labels]}
    >>> found = bx.neural.profile(layers, labels)
    >>> round(found.risks["some"], 2), found["some", "all"].a_to_b.verdict
    (0.33, 'does not dominate')
    """
    standard, computed = Standard.of(level, tolerance), set[tuple[str, str]]()
    models, names = (
        [model] if second is None else [model, second],
        (layers, second_layers or layers),
    )
    if all(isinstance(each, Mapping) for each in models):
        arrays, labels, pooled = list(map(_chosen, models, names)), data, [set[str]()] * 2
    else:
        from blackwell_exact.neural import activations, batches

        if (
            isinstance(data, tuple)
            and len(data) == 2
            and batches.is_raw(data[0])
            and pool != "tokens"
        ):
            blank = Layer.of([0] * len(data[0]), "the data")
            Design.of(blank, data[1], seed, quantiles)  # refuses bad labels before a long run
        if second is None:
            recorder = activations.Recorder(model, layers, pool, tokenizer)
            found = [recorder.record(data, batch_size, progress)]
            computed, pooled = recorder.computed(), [recorder.pooled]
        else:
            sides = activations.recorders(models, names, pool, tokenizer)
            found = activations.record_both(*sides, data, second_data, batch_size, progress)
            pooled = [side.pooled for side in sides]
        arrays, labels = [each.layers for each in found], found[0].labels
    if labels is None:
        raise InputError('a profile needs labels: give (inputs, labels), or a dict with "labels"')
    prefixes = [""] if second is None else ["first: ", "second: "]
    named = {
        printable(f"{x}{name}"): rows
        for x, own in zip(prefixes, arrays)
        for name, rows in own.items()
    }
    if len(named) < 2:
        raise InputError("a profile needs at least two layers; name them with layers=")
    ordered, labels = in_order(named, labels)
    are_pooled = [name in some for own, some in zip(arrays, pooled) for name in own]
    scanned = [
        replace(Layer.of(rows, name, progress), is_pooled=is_pooled)
        for name, rows, is_pooled in zip(named, ordered, are_pooled)
    ]
    design = Design.of(scanned[0], labels, seed, quantiles)

    def fitted(layer: Layer) -> Readout:
        readout = Readout.fit(layer, design, cells, size)
        sketch(readout), readout.evaluation
        return readout

    readouts = iter(list(in_threads(fitted, scanned)))
    first, *others = ({name: next(readouts) for name in own} for own in arrays)
    result = Profile(first, others[0] if others else None, standard, computed)
    result.directions  # noqa: B018  under the caller's progress bar
    return result


def _chosen(arrays: Mapping[str, Any], given: Any) -> dict[str, Any]:
    names = [] if given is not None else list(arrays)
    for pattern in [given] if isinstance(given, str) else given or ():
        names += [pattern] if pattern in arrays else matching(pattern, arrays) or [pattern]
        if names[-1] not in arrays:
            raise InputError(f"there is no layer {pattern!r}{suggestion(pattern, arrays)}")
    return {name: arrays[name] for name in names}
