"""Model stitching, measured: Bansal, Nakkiran and Barak's penalty for trained networks.

The penalty is the test error of top(stitcher(layer)) minus the top network's own. These are
measurements, with no certificate: training bounds the best stitch from above and no more.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple, get_args

import numpy as np

from blackwell_exact.budget import Progress, silent
from blackwell_exact.errors import InputError
from blackwell_exact.neural import batches, hooks, stitchers
from blackwell_exact.neural.activations import Names, record
from blackwell_exact.neural.batches import Encoder, taken, torch
from blackwell_exact.neural.halves import UpperHalf
from blackwell_exact.neural.layers import Data
from blackwell_exact.neural.penalties import Method, Run, Stitch, StitchSweep
from blackwell_exact.neural.stitchers import BLOCK, Custom, Schedule, Stitcher
from blackwell_exact.samples import as_array

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
_USUAL = Schedule()


class _Samples(NamedTuple):
    inputs: Any  # a tensor, or a dict of them
    labels: torch.Tensor


class Top:
    """A frozen network above one of its layers, into which other layers can be stitched.

    It holds the data and the layer's activations in memory, and fits each self-stitch once.

    Parameters
    ----------
    network
        It must give one score for each class, or one logit.
    layer
        The name of the layer that is replaced.
    train, test
        Labelled data, as for `record`. The labels are class numbers from 0.
    seeds
        How many stitchers to train.
    loss
        What training lowers, as a function of scores and labels.
    channels_first
        True for one-dimensional convolutions. By default, only images have their channels first.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> network = torch.nn.Sequential(torch.nn.Identity(), torch.nn.ReLU())
    >>> data = torch.eye(2), torch.tensor([0, 1])
    >>> top = bx.neural.Top(network, "0", data, data)
    >>> top.own_error, top.stitch(torch.nn.Threshold(9, 0), method="identity").penalty
    (0.0, 0.5)
    """

    def __init__(
        self,
        network: torch.nn.Module,
        layer: str,
        train: Data,
        test: Data,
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
        self.train = _collected(network, train, "training")
        self.test = _collected(network, test, "test")
        self.own_test = self._recorded(network, layer, self.test)
        is_image = self.own_test.ndim > 3 if channels_first is None else channels_first
        self.channel_axis = 1 if is_image else -1
        self._device: torch.device = batches.placed(torch.zeros(1), network).device
        self._upper = UpperHalf(network, layer)
        self._self_stitches: dict[Method, Stitch] = {}
        self._all = torch.arange(len(self.own_test))
        self._own_errors = self._errors(torch.nn.Identity(), self.own_test, self.test, self._all)
        self.own_error = float(self._own_errors.mean())

    def stitch(
        self,
        bottom: torch.nn.Module,
        layer: str = "",
        *,
        method: Method = "trained",
        stitcher: Custom | None = None,
    ) -> Stitch:
        """Stitch in a layer of `bottom`: by default, its output.

        `stitcher` is trained in place of the affine map of channels. It is a module, or a function
        that makes one from the shapes of a sample of the two layers.
        """
        if method not in get_args(Method):
            raise InputError(f"method must be one of {get_args(Method)}, not {method!r}")
        if stitcher is not None and method != "trained":
            raise InputError("a stitcher of your own goes only with the method 'trained'")
        if not Encoder(bottom).reads_ids_as(Encoder(self.network)):
            raise InputError("the two models have different tokenizers, so their tokens differ")
        test = self._recorded(bottom, layer, self.test)
        if stitcher is None:
            self._refuse_mismatch(test, method)
        found = self._stitch(self._recorded(bottom, layer, self.train), test, method, stitcher)
        return replace(found, self_stitch=self.self_stitch(method))

    def self_stitch(self, method: Method = "trained") -> Stitch:
        """The network's own layer, stitched back in. It shows what training alone gains."""
        if method not in self._self_stitches:
            self._self_stitches[method] = self._stitch(self.own_train, self.own_test, method, None)
        return self._self_stitches[method]

    @cached_property
    def own_train(self) -> torch.Tensor:
        """The network's own layer, on the training samples."""
        return self._recorded(self.network, self.layer, self.train)

    @cached_property
    def bypassed(self) -> bool:
        """Does the output depend on the input by a path, such as a skip, around the layer?"""
        indices = self._all[:32]
        inputs, others = (taken(self.test.inputs, each) for each in (indices, indices.roll(1)))
        if isinstance(inputs, dict):
            others |= {key: value for key, value in inputs.items() if key.endswith("mask")}
        with hooks.evaluating(self.network), torch.no_grad():
            first, second = (
                self._upper.scores(self.own_test[indices], x) for x in (inputs, others)
            )
        return not torch.allclose(first, second, rtol=1e-3, atol=1e-4)

    def _recorded(self, model: torch.nn.Module, layer: str, samples: _Samples) -> torch.Tensor:
        parts = torch.arange(len(samples.labels)).split(BLOCK)
        blocks = [(taken(samples.inputs, part), samples.labels[part]) for part in parts]
        found = record(model, [layer], blocks, progress=self.progress).layers
        if list(found) != [layer]:
            raise InputError(f"name one layer, not the pattern {layer!r}; or use stitch_sweep")
        output = torch.from_numpy(as_array(found[layer])).float()
        if not output.isfinite().all():
            raise InputError(f"the layer {layer!r} gives NaN or infinite activations")
        return output[:, None] if output.ndim == 1 else output

    def _refuse_mismatch(self, source: torch.Tensor, method: Method) -> None:
        given, wanted = tuple(source.shape[1:]), tuple(self.own_test.shape[1:])
        if method == "identity":
            fits, can = given == wanted, "nothing"
        elif self.channel_axis == 1:
            fits, can = len(given) == len(wanted), "only the number of channels and the size"
        else:
            fits, can = given[:-1] == wanted[:-1], "only the number of channels"
        if not fits:
            raise InputError(
                f"the bottom gives samples of shape {given} but {self.layer!r} has {wanted}, and "
                f"the {method} stitch can change {can}; give stitcher= a module that fits"
            )

    def _stitch(
        self, train: torch.Tensor, test: torch.Tensor, method: Method, custom: Custom | None
    ) -> Stitch:
        nearest: Any = torch.nn.Identity()
        if method != "identity":
            nearest = self._nearest(train, custom)
        fits = [(nearest, 0, True, method)]
        if method == "trained":
            fits = [self._trained(train, nearest, custom, seed) for seed in range(self.seeds)]
        runs = []
        for stitcher, steps, converged, start in fits:
            changes = self._errors(stitcher, test, self.test, self._all) - self._own_errors
            misfit = self._misfit(stitcher, test)
            runs.append(
                Run(float(changes.mean()), misfit, steps, converged, stitcher, start, changes)
            )
        return Stitch(self.layer, method, self.own_error, tuple(runs), self.bypassed)

    def _nearest(self, source: torch.Tensor, custom: Custom | None) -> Stitcher:
        """The stitcher that comes closest to the network's own layer, in squared error."""
        given = source, self.own_train, self.channel_axis
        if custom is None:
            return stitchers.least_squares(*given).to(self._device)
        stitcher = stitchers.untrained(*given, 0, custom).to(self._device)

        def misfit(each: Any, indices: torch.Tensor) -> torch.Tensor:
            layer, own = (side[indices].to(self._device) for side in (source, self.own_train))
            loss: torch.Tensor = ((each(layer) - own) / each.target.deviation).square().mean()
            return loss

        stitchers.train(stitcher, misfit, len(source), self.schedule, 0, self.progress)
        return stitcher

    def _trained(
        self, source: torch.Tensor, nearest: Stitcher, custom: Custom | None, seed: int
    ) -> Any:
        """Train from both starts, and keep what errs least on the training samples set aside.

        The nearest map competes untrained too, since lowering a loss can raise the error.
        """
        fresh = stitchers.untrained(source, self.own_train, self.channel_axis, seed, custom)
        starts = {"least-squares": deepcopy(nearest), "random": fresh.to(self._device)}
        options = partial(self._task_loss, source), len(source), self.schedule, seed, self.progress
        with hooks.evaluating(self.network):
            fits = [(x, *stitchers.train(x, *options), start) for start, x in starts.items()]
        fits.append((nearest, 0, fits[0][2], "least-squares"))
        rows = stitchers.set_aside(len(source))[1]
        return min(fits, key=lambda fit: self._errors(fit[0], source, self.train, rows).sum())

    def _task_loss(
        self, source: torch.Tensor, stitcher: torch.nn.Module, indices: torch.Tensor
    ) -> torch.Tensor:
        layer = stitcher(source[indices].to(self._device))
        scores = self._upper.quick_scores(layer, taken(self.train.inputs, indices))
        return self.loss(scores, _labels_for(scores, self.train.labels[indices]))

    def _errors(
        self, stitcher: Any, source: torch.Tensor, samples: _Samples, rows: torch.Tensor
    ) -> np.ndarray:
        """1 for each of these samples that the stitched network gets wrong."""
        errors = []
        with hooks.evaluating(self.network), torch.no_grad():
            for part in rows.split(BLOCK):
                layer = stitcher(source[part].to(self._device))
                scores = self._upper.scores(layer, taken(samples.inputs, part))
                wrong = scores.argmax(1) != _labels_for(scores, samples.labels[part])
                errors.append(as_array(wrong | scores.isnan().any(1)))
        return np.concatenate(errors).astype(np.int8)

    @torch.no_grad()
    def _misfit(self, stitcher: Any, source: torch.Tensor) -> float:
        pairs = zip(source.split(BLOCK), self.own_test.split(BLOCK))
        residual = sum(
            float((stitcher(x.to(self._device)).cpu() - y).square().sum()) for x, y in pairs
        )
        variation = float(self.own_test.var(0, correction=0).sum()) * len(source)
        return residual / variation if variation else float(residual > 0)


def stitch(
    bottom: torch.nn.Module,
    bottom_layer: str,
    network: torch.nn.Module,
    layer: str,
    train: Data,
    test: Data,
    *,
    method: Method = "trained",
    stitcher: Custom | None = None,
    **options: Any,
) -> Stitch:
    """Measure what it costs to put a layer of `bottom` in place of a layer of `network`.

    The penalty is the test error of top(stitcher(layer)) minus the network's own, where only the
    stitcher is fitted (Bansal, Nakkiran and Barak, 2021). It is a measurement, with no certificate.

    Parameters
    ----------
    train, test
        Labelled data, as for `record`.
    method
        "trained" trains an affine map of the channels on the task. "least-squares" takes the one
        that comes closest to the network's own layer. "identity" fits nothing.
    stitcher
        A module to train in place of the affine map, or a function that makes one from two shapes.
    **options
        Those of `Top`.

    Returns
    -------
    Stitch
        `.penalty`, its `.interval`, and the same for the network's own layer as `.self_stitch`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> network = torch.nn.Sequential(torch.nn.Identity(), torch.nn.ReLU())
    >>> data = torch.eye(2), torch.tensor([0, 1])
    >>> bx.neural.stitch(network, "1", network, "0", data, data, method="least-squares").penalty
    0.0
    """
    top = Top(network, layer, train, test, **options)
    return top.stitch(bottom, bottom_layer, method=method, stitcher=stitcher)


def stitch_sweep(
    bottom: torch.nn.Module,
    network: torch.nn.Module,
    train: Data,
    test: Data,
    layers: Names = None,
    bottom_layers: Names = None,
    *,
    method: Method = "trained",
    stitcher: Custom | None = None,
    **options: Any,
) -> StitchSweep:
    """Measure the stitching penalty of `bottom` in `network` at each depth.

    Its picture is the main figure of Bansal, Nakkiran and Barak (2021).

    Parameters
    ----------
    layers, bottom_layers
        Names or patterns, paired in order. By default, each model's blocks. `layers` serves both
        models unless `bottom_layers` is given.
    method, stitcher
        As for `stitch`.
    **options
        Those of `Top`.

    Returns
    -------
    StitchSweep
        A dict of results by layer name, with `.to_pandas()` and `.plot()`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> network = torch.nn.Sequential(torch.nn.Identity(), torch.nn.ReLU())
    >>> data = torch.eye(2), torch.tensor([0, 1])
    >>> found = bx.neural.stitch_sweep(network, network, data, data, method="least-squares")
    >>> {layer: each.penalty for layer, each in found.items()}
    {'0': 0.0, '1': 0.0}
    """
    train, test = _collected(network, train, "training"), _collected(network, test, "test")
    few = taken(test.inputs, slice(2))
    above = hooks.layer_names(network, layers, few)
    below = hooks.layer_names(bottom, bottom_layers or layers, few)
    if len(above) != len(below):
        raise InputError(
            f"the bottom has {len(below)} layers and the top {len(above)}; "
            "pair them with layers= and bottom_layers="
        )
    return StitchSweep(
        (
            top,
            stitch(
                bottom, own, network, top, train, test, method=method, stitcher=stitcher, **options
            ),
        )
        for own, top in zip(below, above)
    )


def _labels_for(scores: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    if int(labels.max()) >= scores.shape[1]:
        raise InputError(
            f"the label {int(labels.max())} is out of range: "
            f"the network scores the classes 0 to {scores.shape[1] - 1}"
        )
    return labels.to(scores.device)


def _collected(network: torch.nn.Module, data: Any, role: str) -> _Samples:
    """The data in memory, so that every pass sees one order, whatever a loader would do."""
    if not isinstance(network, torch.nn.Module):
        raise InputError(
            f"expected a torch.nn.Module, not {type(network).__name__}; load a named model with "
            "its classifier, as AutoModelForSequenceClassification.from_pretrained does"
        )
    if isinstance(data, _Samples):
        return data
    inputs, given = zip(*batches.batches(network, data, BLOCK, "", silent))
    if any(each is None for each in given):
        raise InputError(f"the {role} data must give inputs and labels")
    labels = np.concatenate(list(map(as_array, given)))
    if labels.ndim != 1 or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError(f"the {role} labels must be class numbers 0, 1, ..., one for each sample")
    if batches.is_raw(inputs[0]):
        inputs = (Encoder(network)([each for batch in inputs for each in batch]),)
    return _Samples(batches.each_array(_joined, *inputs), torch.tensor(labels).long())


def _joined(*parts: Any) -> torch.Tensor:
    if batches.is_raw(parts[0]):
        raise InputError("stitching needs tensors as inputs, or a model that was loaded by name")
    if len({part.shape[1:] for part in parts}) > 1:
        raise InputError("the samples differ in shape between batches; pad them to one length")
    return torch.cat([torch.as_tensor(part).detach().cpu() for part in parts])
