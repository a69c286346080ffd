"""What trained stitching gives: one fitted stitcher, one layer's penalty, and a sweep of layers."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from blackwell_exact.errors import import_extra
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.model.display import Table
from blackwell_exact.neural.layers import WholeTable
from blackwell_exact.results import as_html, as_lines

if TYPE_CHECKING:
    import torch

    from blackwell_exact.reports.figures import Picture

Method = Literal["trained", "least-squares", "identity"]


class Run(NamedTuple):
    """One fitted stitcher. `misfit` is 1 - R^2 between its output and the layer it replaces.

    `changes` is 1 for each test sample that it alone gets wrong, and -1 for the reverse.
    """

    penalty: float
    misfit: float
    steps: int
    converged: bool
    stitcher: "torch.nn.Module"
    start: str
    changes: np.ndarray


@dataclass(frozen=True, repr=False)
class Stitch:
    """The `.penalty` of a layer, its `.interval`, and the `.self_stitch` baseline."""

    layer: str
    method: Method
    own_error: float
    runs: tuple[Run, ...]
    bypassed: bool
    self_stitch: "Stitch | None" = None

    @property
    def penalties(self) -> list[float]:
        return [run.penalty for run in self.runs]

    @property
    def penalty(self) -> float:
        return fmean(self.penalties)

    @property
    def spread(self) -> float:
        """The standard deviation over seeds."""
        return stdev(self.penalties) if len(self.runs) > 1 else 0.0

    @property
    def interval(self) -> tuple[float, float]:
        """An approximate 95% interval for these stitchers' penalty on further test samples.

        It is the paired normal interval with half a sample added to each of the four outcomes,
        which keeps its coverage where the two networks seldom differ.
        """
        changes = np.mean([run.changes for run in self.runs], axis=0)
        count = len(changes) + 2
        mean = changes.sum() / count
        radius = 1.96 * (((changes @ changes + 1) / count - mean**2) / count) ** 0.5
        return max(-1.0, float(mean - radius)), min(1.0, float(mean + radius))

    @property
    def misfit(self) -> float:
        return fmean(run.misfit for run in self.runs)

    @property
    def converged(self) -> bool:
        return all(run.converged for run in self.runs)

    def warnings(self) -> list[str]:
        lines = []
        if not (self.converged and (self.self_stitch or self).converged):
            lines.append("Training had not settled when it ended; raise most_rounds.")
        if self.bypassed:
            lines.append("Part of the input bypasses this layer, so the penalty may be too small.")
        return lines

    def _points(self) -> str:
        low, high = (100 * end for end in self.interval)
        seeds = f"; standard deviation {100 * self.spread:.2f} over {len(self.runs)} seeds"
        interval = f"95% interval {low:+.2f} to {high:+.2f}"
        return f"{100 * self.penalty:+.2f} points ({interval}{seeds * (len(self.runs) > 1)})"

    def __repr__(self) -> str:
        lines = [
            f"The {self.method} stitch at '{printable(self.layer)}' costs {self._points()}.",
            f"The network's own test error is {self.own_error:.2%}.",
            f"The map misses the layer that it replaces by 1 - R^2 = {self.misfit:.3g}.",
        ]
        if self.self_stitch:
            lines.insert(1, f"Stitching the network to itself costs {self.self_stitch._points()}.")
        return "\n".join(lines + self.warnings())


class StitchSweep(dict[str, Stitch]):
    """A `Stitch` for each layer of the top network, by name and in order."""

    def to_pandas(self) -> Any:
        """A row for each layer, with errors as fractions."""
        columns = "penalty", "lower", "upper", "spread", "self_stitch", "misfit", "converged"
        rows = [
            [x.penalty, *x.interval, x.spread, (x.self_stitch or x).penalty, x.misfit, x.converged]
            for x in self.values()
        ]
        pandas = import_extra("pandas", "pandas")
        return pandas.DataFrame(rows, pandas.Index(list(self), name="layer"), columns)

    def plot(self) -> "Picture":
        """The penalty against depth, with its interval, beside the network stitched to itself."""
        from blackwell_exact.reports.networks import plot_stitches

        return plot_stitches(self)

    def _parts(self) -> tuple[str, dict[str, Table]]:
        rows = [
            [
                f"{100 * value:+.2f}"
                for value in (x.penalty, *x.interval, (x.self_stitch or x).penalty)
            ]
            for x in self.values()
        ]
        table = WholeTable(rows, tuple(self), ("penalty", "95% from", "to", "self-stitch"))
        lines = [f"The network's own test error is {next(iter(self.values())).own_error:.2%}."]
        lines += [f"{printable(x.layer)}: {line}" for x in self.values() for line in x.warnings()]
        return "\n".join(lines), {"Points of test error": table}

    def __repr__(self) -> str:
        return as_lines(*self._parts())

    def _repr_html_(self) -> str:
        return as_html(*self._parts())
