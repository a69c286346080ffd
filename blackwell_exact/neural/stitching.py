"""Model stitching, measured: Bansal, Nakkiran and Barak's penalty for trained networks.

The penalty is the test error of top(stitcher(layer)) minus the top network's own. These are
measurements, with no certificate: training bounds the best stitch from above and no more.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np

from blackwell_exact.budget import Progress, silent
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.neural import activations, stitchers
from blackwell_exact.neural.stitchers import BLOCK, Schedule, Stitcher
from blackwell_exact.samples import as_array

if TYPE_CHECKING:
    import torch
else:
    from blackwell_exact.neural.activations import torch


Method = Literal["trained", "least-squares", "identity"]
Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
_USUAL = Schedule()


class Run(NamedTuple):
    """One fitted stitcher. `misfit` is 1 - R^2 between its output and the layer it replaces."""

    penalty: float
    misfit: float
    steps: int
    converged: bool
    stitcher: Stitcher


@dataclass(frozen=True, repr=False)
class Stitch:
    """The `.penalty` of a layer, its `.spread` over seeds, and the `.self_stitch` baseline."""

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
    def misfit(self) -> float:
        return fmean(run.misfit for run in self.runs)

    @property
    def converged(self) -> bool:
        return all(run.converged for run in self.runs)

    def _points(self) -> str:
        seeds = f" (standard deviation {100 * self.spread:.2f} over {len(self.runs)} seeds)"
        return f"{100 * self.penalty:+.2f} points{seeds * (len(self.runs) > 1)}"

    def __repr__(self) -> str:
        lines = [
            f"The {self.method} stitch at '{printable(self.layer)}' costs {self._points()}.",
            f"The network's own test error is {self.own_error:.2%}.",
            f"The map misses the layer that it replaces by 1 - R^2 = {self.misfit:.3g}.",
        ]
        if self.self_stitch:
            lines.insert(1, f"Stitching the network to itself costs {self.self_stitch._points()}.")
        if not (self.converged and (self.self_stitch or self).converged):
            lines.append("Training was still improving when it ended; raise most_rounds.")
        if self.bypassed:
            lines.append("Part of the input bypasses this layer, so the penalty may be too small.")
        return "\n".join(lines)


class _Samples(NamedTuple):
    inputs: Any  # a tensor, or a dict of them
    labels: torch.Tensor

    def take(self, indices: torch.Tensor) -> Any:
        return activations.each_tensor(itemgetter(indices), self.inputs)

    def blocks(self) -> tuple[torch.Tensor, ...]:
        return tuple(torch.arange(len(self.labels)).split(BLOCK))


class Top:
    """A frozen network above one of its layers, into which other layers can be stitched.

    It holds the data and the layer's activations in memory, and fits each self-stitch once.
    """

    def __init__(
        self,
        network: torch.nn.Module,
        layer: str,
        train: Any,
        test: Any,
        *,
        seeds: int = 3,
        schedule: Schedule = _USUAL,
        loss: Loss = torch.nn.functional.cross_entropy,
        channels_first: bool | None = None,
        progress: Progress = silent,
    ) -> None:
        if seeds < 1:
            raise InputError(f"seeds is how many stitchers to train: at least 1, not {seeds}")
        self.network, self.layer, self.seeds = network, layer, seeds
        self.schedule, self.loss, self.progress = schedule, loss, progress
        self.train, self.test = _collected(train, "training"), _collected(test, "test")
        self.own_test = self._recorded(network, layer, self.test)
        is_image = self.own_test.ndim > 3 if channels_first is None else channels_first
        self.channel_axis = 1 if is_image else -1
        self._device: torch.device = activations.placed(torch.zeros(0), network).device
        self._tail = _tail(network, layer)
        self._self_stitches: dict[Method, Stitch] = {}
        self.own_error = self._score(torch.nn.Identity(), self.own_test)[0]

    def stitch(
        self, bottom: torch.nn.Module, layer: str = "", *, method: Method = "trained"
    ) -> Stitch:
        """Stitch in a layer of `bottom`: by default, its output."""
        if method not in get_args(Method):
            raise InputError(f"method must be one of {get_args(Method)}, not {method!r}")
        test = self._recorded(bottom, layer, self.test)
        self._refuse_mismatch(test, method)
        runs = self._runs(self._recorded(bottom, layer, self.train), test, method)
        baseline = self.self_stitch(method)
        return Stitch(self.layer, method, self.own_error, runs, self.bypassed, baseline)

    def self_stitch(self, method: Method = "trained") -> Stitch:
        """The network's own layer, stitched back in from a random start."""
        if method not in self._self_stitches:
            runs = self._runs(self.own_train, self.own_test, method)
            found = Stitch(self.layer, method, self.own_error, runs, self.bypassed)
            self._self_stitches[method] = found
        return self._self_stitches[method]

    @cached_property
    def own_train(self) -> torch.Tensor:
        return self._recorded(self.network, self.layer, self.train)

    @cached_property
    def bypassed(self) -> bool:
        """Does the output depend on the input by a path, such as a skip, around the layer?"""
        indices = self.test.blocks()[0][:32]
        inputs, others = self.test.take(indices), self.test.take(indices.roll(1))
        if isinstance(inputs, dict):
            others |= {key: value for key, value in inputs.items() if key.endswith("mask")}
        with activations.evaluating(self.network), torch.no_grad():
            first, second = (self._scores(self.own_test[indices], x) for x in (inputs, others))
        return not torch.allclose(first, second, rtol=1e-3, atol=1e-4)

    def _recorded(self, model: torch.nn.Module, layer: str, samples: _Samples) -> torch.Tensor:
        found = activations.record(model, layer, samples.inputs, progress=self.progress)
        output = torch.from_numpy(found.layers[layer]).float()
        if not output.isfinite().all():
            raise InputError(f"the layer {layer!r} gives NaN or infinite activations")
        return output[:, None] if output.ndim == 1 else output

    def _refuse_mismatch(self, source: torch.Tensor, method: Method) -> None:
        given, wanted = list(source.shape[1:]), list(self.own_test.shape[1:])
        adapted = given.copy()
        if method != "identity":
            axis = 0 if self.channel_axis == 1 else -1
            adapted[axis] = wanted[axis]
        if adapted != wanted:
            can = "nothing" if method == "identity" else "only the number of channels"
            raise InputError(
                f"the bottom gives samples of shape {tuple(given)} but {self.layer!r} has "
                f"{tuple(wanted)}, and the {method} stitch can change {can}"
            )

    def _runs(self, train: torch.Tensor, test: torch.Tensor, method: Method) -> tuple[Run, ...]:
        runs = []
        for seed in range(self.seeds if method == "trained" else 1):
            stitcher, steps, converged = self._fitted(train, method, seed)
            error, misfit = self._score(stitcher, test)
            runs.append(Run(error - self.own_error, misfit, steps, converged, stitcher))
        return tuple(runs)

    def _fitted(
        self, source: torch.Tensor, method: Method, seed: int
    ) -> tuple[Stitcher, int, bool]:
        axis = self.channel_axis
        if method == "identity":
            return Stitcher(torch.nn.Identity(), axis), 0, True
        if method == "least-squares":
            return stitchers.least_squares(source, self.own_train, axis).to(self._device), 0, True
        widths = source.shape[axis], self.own_test.shape[axis]
        stitcher = stitchers.untrained(*widths, axis, seed).to(self._device)

        def objective(stitcher: torch.nn.Module, indices: torch.Tensor) -> torch.Tensor:
            layer = stitcher(source[indices].to(self._device))
            scores = self._scores(layer, self.train.take(indices))
            return self.loss(scores, _labels_for(scores, self.train.labels[indices]))

        with activations.evaluating(self.network):
            outcome = stitchers.train(
                stitcher, objective, len(source), self.schedule, seed, self.progress
            )
        return stitcher, *outcome

    def _score(self, stitcher: torch.nn.Module, source: torch.Tensor) -> tuple[float, float]:
        """The stitched network's test error, and the stitcher's misfit."""
        errors, residual, variation, mean = 0, 0.0, 0.0, self.own_test.mean(0)
        with activations.evaluating(self.network), torch.no_grad():
            for indices in self.test.blocks():
                layer, own = stitcher(source[indices].to(self._device)), self.own_test[indices]
                residual += float((layer.cpu() - own).square().sum())
                variation += float((own - mean).square().sum())
                scores = self._scores(layer, self.test.take(indices))
                labels = _labels_for(scores, self.test.labels[indices])
                errors += int((scores.argmax(1) != labels).sum())
        return errors / len(source), residual / variation if variation else float(residual > 0)

    def _scores(self, layer: torch.Tensor, inputs: Any) -> torch.Tensor:
        """The network's class scores for these inputs, with `layer` in place of its own."""
        if self._tail is not None:
            output = activations.forward(self._tail, layer)
        else:
            with activations.tapped(
                self.network, self.layer, lambda own: layer.to(own).view_as(own)
            ):
                output = activations.forward(self.network, inputs)
        scores = activations.main_tensor(output, "the network").float()
        if scores.ndim > 2:
            raise InputError(
                f"the network gives samples of shape {tuple(scores.shape[1:])}; "
                "stitching needs one score for each class"
            )
        scores = scores.reshape(len(scores), -1)
        return scores if scores.shape[1] > 1 else torch.nn.functional.pad(scores, (1, 0))


def stitch(
    bottom: torch.nn.Module,
    bottom_layer: str,
    network: torch.nn.Module,
    layer: str,
    train: Any,
    test: Any,
    *,
    method: Method = "trained",
    **options: Any,
) -> Stitch:
    """Put a layer of `bottom` in place of a layer of `network`. The options are those of `Top`."""
    return Top(network, layer, train, test, **options).stitch(bottom, bottom_layer, method=method)


def _tail(network: torch.nn.Module, layer: str) -> torch.nn.Module | None:
    """What follows the layer in a plain Sequential, which saves running what comes before."""
    if type(network) is torch.nn.Sequential and layer in network._modules:
        return network[list(network._modules).index(layer) + 1 :]
    return None


def _labels_for(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    if int(labels.max()) >= scores.shape[1]:
        raise InputError(
            f"the label {int(labels.max())} is out of range: "
            f"the network scores the classes 0 to {scores.shape[1] - 1}"
        )
    return labels.to(scores.device)


def _collected(data: Any, role: str) -> _Samples:
    """The data in memory, so that every pass sees one order, whatever a loader would do."""
    inputs, given = zip(*activations.batches(data, BLOCK, f"reading the {role} data", silent))
    if any(each is None for each in given):
        raise InputError(f"the {role} data must give inputs and labels")
    labels = np.concatenate(list(map(as_array, given)))
    if labels.ndim != 1 or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError(f"the {role} labels must be class numbers 0, 1, ..., one for each sample")
    return _Samples(activations.each_tensor(_joined, *inputs), torch.tensor(labels).long())


def _joined(*parts: Any) -> torch.Tensor:
    if len({part.shape[1:] for part in parts}) > 1:
        raise InputError("the samples differ in shape between batches; pad them to one length")
    return torch.cat([torch.as_tensor(part).detach().cpu() for part in parts])
