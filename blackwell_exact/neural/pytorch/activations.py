"""The activations of any PyTorch module's layers, by name, as numpy arrays."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.neural.progress import Progress, silent
from blackwell_exact.neural.pytorch import models
from blackwell_exact.samples import as_array

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

Pool = Literal["mean", "first"] | Callable[["Tensor"], "Tensor"] | None


class Activations(NamedTuple):
    """Each layer's outputs, one row for each sample, and the labels if the data has any."""

    layers: dict[str, np.ndarray]
    labels: np.ndarray | None


def record(
    model: "Module",
    layers: str | Sequence[str],
    data: Any,
    *,
    pool: Pool = None,
    batch_size: int = 256,
    progress: Progress = silent,
) -> Activations:
    """Run the model over the data once, on its own device, and keep these layers' outputs.

    `pool` is "mean" over positions or unmasked tokens, "first" for the first token, or a function.
    """
    parts = list(stream(model, layers, data, pool=pool, batch_size=batch_size, progress=progress))
    if not parts:
        raise InputError("the data has no batches")
    joined = {
        name: _joined(name, [part.layers.pop(name) for part in parts])
        for name in list(parts[0].layers)
    }
    labels = [part.labels for part in parts if part.labels is not None]
    return Activations(joined, np.concatenate(labels) if labels else None)


def stream(
    model: "Module",
    layers: str | Sequence[str],
    data: Any,
    *,
    pool: Pool = None,
    batch_size: int = 256,
    progress: Progress = silent,
) -> Iterator[Activations]:
    """`record`, one batch at a time."""
    batches, total = models.batches(data, batch_size)
    for done, (inputs, labels) in enumerate(batches, 1):
        outputs = layer_outputs(model, models.layer_names(layers), inputs, pool)
        arrays = {name: as_array(output) for name, output in outputs.items()}
        progress("recording activations", done, total)
        yield Activations(arrays, None if labels is None else as_array(labels))


def layer_outputs(
    model: "Module", layers: Sequence[str], inputs: Any, pool: Pool = None
) -> dict[str, "Tensor"]:
    """The layers' outputs for one batch, as tensors on the model's device."""
    if not (pool in (None, "mean", "first") or callable(pool)):
        raise InputError(f"pool must be 'mean', 'first' or a function, not {pool!r}")
    outputs: dict[str, Tensor] = {}
    mask = inputs.get("attention_mask") if isinstance(inputs, Mapping) else None

    def keep(name: str, output: "Tensor") -> None:
        if not callable(pool):
            _require_samples_first(name, output, models.sample_count(inputs))
        outputs[name] = _pooled(output, pool, mask).clone()  # a later layer may work in place

    with models.evaluating(model), models.torch.no_grad(), ExitStack() as taps:
        for name in layers:
            taps.enter_context(models.tapped(model, name, partial(keep, name)))
        models.forward(model, inputs)
    return {name: outputs[name] for name in layers}


def _require_samples_first(name: str, output: "Tensor", count: int | None) -> None:
    if count is not None and output.shape[:1] != (count,):
        raise InputError(
            f"the layer {name!r} gives the shape {tuple(output.shape)} for {count} samples, so its "
            "first axis is not the samples; rearrange it, as with pool=lambda x: x.transpose(0, 1)"
        )


def _pooled(output: "Tensor", pool: Pool, mask: Any) -> "Tensor":
    if callable(pool):
        return pool(output)
    if pool is None or output.ndim < 3:
        return output
    positions = output if output.ndim == 3 else output.flatten(2).transpose(1, 2)
    if pool == "first":
        return positions[:, 0]
    positions = positions.float() if positions.element_size() < 4 else positions
    if mask is None or tuple(mask.shape) != positions.shape[:2]:
        return positions.mean(1)
    weights = models.torch.as_tensor(mask).to(positions)[..., None]
    return (positions * weights).sum(1) / weights.sum(1).clamp(min=1)


def _joined(name: str, parts: list[np.ndarray]) -> np.ndarray:
    shapes = sorted({part.shape[1:] for part in parts})
    if len(shapes) > 1:
        raise InputError(
            f"the layer {name!r} gives samples of shape {shapes[0]} in one batch and {shapes[1]} "
            "in another; pad the inputs to one length, or pass pool='mean'"
        )
    return np.concatenate(parts)
