"""Running a user's PyTorch module, left as it was found, and recording its layers by name."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from operator import itemgetter, length_hint
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from blackwell_exact.budget import Progress, silent
from blackwell_exact.decoding.measures import LayerGrid, stream_layer_grid
from blackwell_exact.errors import InputError, import_extra, suggestion
from blackwell_exact.model.numbers import whole
from blackwell_exact.samples import as_array

if TYPE_CHECKING:
    import torch as torch
    from torch import Tensor
    from torch.nn import Module
else:
    torch = import_extra("torch", "torch")


LABEL_KEYS = ("labels", "label")


Pool = Literal["mean", "first"] | Callable[["Tensor"], "Tensor"] | None


def layer_names(model: "Module", given: Any) -> list[str]:
    if given is None:
        return list(_children(model)) or [""]
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def find_layer(model: torch.nn.Module, name: str) -> tuple[torch.nn.Module, int | None]:
    """The named submodule, and which of its calls is meant if the name ends in '#1', '#2', ..."""
    if not isinstance(model, torch.nn.Module):
        raise InputError(f"expected a torch.nn.Module, not {type(model).__name__}")
    if not isinstance(name, str):
        raise InputError(f"name a layer in quotes, as named_modules() does, not as {name!r:.40}")
    modules = dict(model.named_modules(remove_duplicate=False))
    plain, _, call = name.rpartition("#")
    if name in modules:
        return modules[name], None
    if plain in modules and call.isdecimal() and int(call) > 0:
        return modules[plain], int(call)
    names = [each for each in modules if each]
    listed = f"; its layers are {', '.join(map(repr, names[:12]))}" + ", ..." * (len(names) > 12)
    raise InputError(f"the model has no layer {name!r}{suggestion(name, names) or listed}")


@contextmanager
def evaluating(model: torch.nn.Module) -> Iterator[None]:
    """Evaluation mode, after which each submodule goes back to its own mode."""
    modes = [(module, module.training) for module in model.modules()]
    try:
        model.eval()
        yield
    finally:
        for module, training in modes:
            module.training = training


@contextmanager
def tapped(
    model: torch.nn.Module, name: str, change: Callable[[torch.Tensor], torch.Tensor | None]
) -> Iterator[None]:
    """For one forward pass, show the layer's output to `change`, which may replace it."""
    layer, wanted = find_layer(model, name)
    calls = 0

    def hook(module: torch.nn.Module, inputs: Any, output: Any) -> Any:
        nonlocal calls
        calls += 1
        if calls != (wanted or 1):
            return None
        replacement = change(main_tensor(output, f"the layer {name!r}"))
        return None if replacement is None else _with_main_tensor(output, replacement)

    with layer.register_forward_hook(hook):
        yield
    if calls < (wanted or 1):
        raise InputError(f"the layer {name!r} did not run in the model's forward pass")
    if calls > 1 and wanted is None:
        raise InputError(
            f"the layer {name!r} runs {calls} times in one pass; "
            f"choose a call, from '{name}#1' to '{name}#{calls}'"
        )


def main_tensor(output: Any, what: str) -> torch.Tensor:
    """A tensor itself, or the first in a tuple, a dict or a Hugging Face output."""
    if isinstance(output, torch.Tensor):
        return output
    if isinstance(output, Mapping | tuple | list) and len(output):
        return main_tensor(output[_main_key(output)], what)
    raise InputError(f"{what} gives {type(output).__name__}, not a tensor")


def _main_key(output: Any) -> Any:
    keys = list(output if isinstance(output, Mapping) else range(len(output)))
    return next((key for key in keys if getattr(output[key], "ndim", 0) > 0), keys[0])


def _with_main_tensor(output: Any, tensor: torch.Tensor) -> Any:
    if isinstance(output, torch.Tensor):
        return tensor
    key = _main_key(output)
    replaced = _with_main_tensor(output[key], tensor)
    if isinstance(output, Mapping):
        return type(output)(**{**output, key: replaced})
    items = [*output[:key], replaced, *output[key + 1 :]]
    return getattr(output, "_make", type(output))(items)


def batches(data: Any, size: int, step: str, progress: Progress) -> Iterator[tuple[Any, Any]]:
    """(inputs, labels or None) for each batch.

    Data is an iterable of batches, such as a DataLoader; a Dataset; or one big batch, to be cut up.
    """
    size = whole(size, "the batch size", least=1)
    if isinstance(data, torch.utils.data.Dataset):
        data = torch.utils.data.DataLoader(data, batch_size=size)
    is_pair = isinstance(data, tuple) and len(data) == 2 and _is_inputs(data[0])
    if is_pair or _is_inputs(data):
        data = _cut(*_inputs_and_labels(data), size)
    done = 0
    for done, batch in enumerate(data, 1):
        yield _inputs_and_labels(batch)
        progress(step, done, length_hint(data) or None)
    if not done:
        raise InputError("the data has no batches")


def sample_count(inputs: Any) -> int | None:
    """How many samples a batch has, if it is an array or a dict of them."""
    if isinstance(inputs, Mapping):
        return len(next(iter(inputs.values()), ()))
    return len(inputs) if _is_inputs(inputs) else None


def _is_inputs(value: Any) -> bool:
    return isinstance(value, torch.Tensor | np.ndarray | Mapping)


def each_tensor(change: Callable[..., Any], first: Any, *others: Any) -> Any:
    """`change` on an array, or on each array of a dict, with its fellows in `others`."""
    if isinstance(first, Mapping):
        return {key: each_tensor(change, first[key], *(x[key] for x in others)) for key in first}
    return None if first is None else change(first, *others)


def _cut(inputs: Any, labels: Any, size: int) -> list[tuple[Any, Any]]:
    count = sample_count(inputs) or 0
    if labels is not None and len(labels) != count:
        raise InputError(f"there are {count:,} inputs but {len(labels):,} labels")
    parts = [itemgetter(slice(start, start + size)) for start in range(0, count, size)]
    return [(each_tensor(part, inputs), each_tensor(part, labels)) for part in parts]


def _inputs_and_labels(batch: Any) -> tuple[Any, Any]:
    if isinstance(batch, Mapping):
        inputs = {key: value for key, value in batch.items() if key not in LABEL_KEYS}
        return inputs, next((batch[key] for key in LABEL_KEYS if key in batch), None)
    if isinstance(batch, tuple | list):
        return batch[0], batch[1] if len(batch) > 1 else None
    return batch, None


def placed(value: Any, model: torch.nn.Module) -> Any:
    """The tensors in `value` on the model's device, with floats in the model's precision."""
    own = chain(model.parameters(), model.buffers())
    like = next((tensor for tensor in own if tensor.is_floating_point()), None)

    def moved(item: Any) -> Any:
        item = torch.tensor(item) if isinstance(item, np.ndarray) else item
        if like is None or not isinstance(item, torch.Tensor):
            return item
        return item.to(like.device, like.dtype if item.is_floating_point() else item.dtype)

    return each_tensor(moved, value)


def forward(model: torch.nn.Module, inputs: Any) -> Any:
    moved = placed(inputs, model)
    return model(**moved) if isinstance(moved, Mapping) else model(moved)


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
    for inputs, labels in batches(data, batch_size, "recording activations", progress):
        outputs = layer_outputs(model, layer_names(model, layers), inputs, pool)
        arrays = {name: as_array(output) for name, output in outputs.items()}
        yield Activations(arrays, each_tensor(as_array, labels))


def layer_outputs(
    model: "Module", layers: Sequence[str], inputs: Any, pool: Pool = None
) -> dict[str, "Tensor"]:
    """The layers' outputs for one batch, as tensors on the model's device."""
    if not (pool in (None, "mean", "first") or callable(pool)):
        raise InputError(f"pool must be 'mean', 'first' or a function, not {pool!r}")
    outputs: dict[str, Tensor] = {}
    mask = inputs.get("attention_mask") if isinstance(inputs, Mapping) else None

    def keep(name: str, output: "Tensor") -> None:
        count = sample_count(inputs)
        if not callable(pool) and count is not None and output.shape[:1] != (count,):
            raise InputError(
                f"the layer {name!r} gives the shape {tuple(output.shape)} for {count} samples, so "
                "its first axis is not the samples; rearrange it, as with "
                "pool=lambda x: x.transpose(0, 1)"
            )
        outputs[name] = _pooled(output, pool, mask).clone()  # a later layer may work in place

    with evaluating(model), torch.no_grad(), ExitStack() as taps:
        for name in layers:
            taps.enter_context(tapped(model, name, partial(keep, name)))
        forward(model, inputs)
    return {name: outputs[name] for name in layers}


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
    weights = torch.as_tensor(mask).to(positions)[..., None]
    return (positions * weights).sum(1) / weights.sum(1).clamp(min=1)


def _joined(name: str, parts: list[np.ndarray]) -> np.ndarray:
    shapes = sorted({part.shape[1:] for part in parts})
    if len(shapes) > 1:
        raise InputError(
            f"the layer {name!r} gives samples of shape {shapes[0]} in one batch and {shapes[1]} "
            "in another; pad the inputs to one length, or pass pool='mean'"
        )
    return np.concatenate(parts)


def layer_similarity(
    first: "Module",
    second: "Module",
    data: Any,
    layers: str | Sequence[str] | None = None,
    second_layers: str | Sequence[str] | None = None,
    *,
    ridge: Any = 0,
    pool: Pool = None,
    batch_size: int = 256,
    progress: Progress = silent,
) -> LayerGrid:
    """The decoding measures of all pairs of layers. Both models see each batch, so it may shuffle.

    `layers` serves both models unless `second_layers` is given. By default, each model's children.
    """
    names = layer_names(first, layers), layer_names(second, second_layers or layers)
    outputs = (
        (layer_outputs(first, names[0], x, pool), layer_outputs(second, names[1], x, pool))
        for x, _ in batches(data, batch_size, "comparing layers", progress)
    )
    return stream_layer_grid(outputs, ridge)


def _children(module: "Module", prefix: str = "") -> Iterator[str]:
    """A ModuleList or ModuleDict is never called itself, so its members take its place."""
    for name, child in find_layer(module, "")[0].named_children():
        is_container = isinstance(child, torch.nn.ModuleList | torch.nn.ModuleDict)
        yield from _children(child, f"{prefix}{name}.") if is_container else [prefix + name]
