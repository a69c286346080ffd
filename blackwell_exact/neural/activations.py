"""Running a user's PyTorch module over data, and recording its layers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

import numpy as np

from blackwell_exact.budget import Progress, silent
from blackwell_exact.decoding.arithmetic import Real
from blackwell_exact.decoding.grids import LayerGrid, stream_layer_grid
from blackwell_exact.errors import InputError
from blackwell_exact.neural import hooks
from blackwell_exact.neural.batches import (
    Encoder,
    arrays_in,
    batches,
    call,
    inputs_and_labels,
    is_one_batch,
    is_raw,
    loaded,
    placed,
    real_tokens,
    sample_count,
    torch,
)
from blackwell_exact.neural.graph import computed_from
from blackwell_exact.neural.layers import Data, Model, Tokenizer
from blackwell_exact.samples import Grouped, as_array, bfloat16

Pool = Literal["mean", "first", "last", "tokens"] | Callable[[torch.Tensor], torch.Tensor] | None
Names = str | Sequence[str] | None

_POOLS = ("mean", "first", "last", "tokens")
_UNLABELLED = -100  # a token's label, by the custom of PyTorch and Hugging Face


class Activations(NamedTuple):
    """Each layer's outputs, one row for each sample, and the labels if the data has any.

    Where the samples are tokens, the labels are `Grouped` by sequence.
    """

    layers: dict[str, np.ndarray]
    labels: np.ndarray | Grouped | None


class Recorder:
    """One model's layers, a batch at a time. The first batch settles which layers are meant."""

    def __init__(self, model: Any, layers: Names, pool: Pool = None, tokenizer: Any = None) -> None:
        if not (pool is None or callable(pool) or pool in _POOLS):
            raise InputError(f"pool must be one of {_POOLS} or a function, not {pool!r}")
        self.model, self.pool, self._given = loaded(model), pool, layers
        if hooks.is_time_first(self.model) and not callable(pool):
            raise InputError(
                "the model takes time before samples; build it with batch_first=True, "
                "or wrap it in a module that transposes its input"
            )
        self.encoder = Encoder(self.model, tokenizer)
        self.names: list[str] = []
        self.pooled: set[str] = set()  # the layers of which only a part or a summary is kept
        self._inputs_by_shape: dict[Any, Any] = {}
        self._sequences = 0

    def outputs(self, inputs: Any, labels: Any = None) -> tuple[dict[str, torch.Tensor], Any]:
        """The layers as tensors on the model's device, and a label for each of their rows."""
        inputs = self.encoder(inputs)
        if not self.names:
            ids = inputs.get("input_ids", ()) if isinstance(inputs, Mapping) else ()
            if self.pool is None and np.ndim(labels) == 2 and np.shape(labels) == np.shape(ids):
                self.pool = "tokens"
            self.names = hooks.layer_names(self.model, self._given, inputs, self.pool == "tokens")
        if len(self._inputs_by_shape) < 2:
            shapes = tuple(getattr(each, "shape", ())[1:] for each in arrays_in(inputs))
            self._inputs_by_shape.setdefault(shapes, inputs)
        found: dict[str, torch.Tensor] = {}

        def keep(name: str, output: torch.Tensor) -> None:
            found[name] = self._pooled(name, output, inputs).clone()  # the next may work in place

        with hooks.evaluating(self.model), torch.no_grad(), ExitStack() as taps:
            for name in self.names:
                tap = hooks.tapped(self.model, name, partial(keep, name), not callable(self.pool))
                taps.enter_context(tap)
            call(self.model, placed(inputs, self.model))
        found = {name: found[name] for name in self.names}
        if self.pool == "tokens":
            self.pooled.update(self.names)
            return self._by_token(found, inputs, labels)
        return found, None if labels is None else as_array(labels)

    def computed(self) -> set[tuple[str, str]]:
        """The pairs (a, b) where what was recorded of b is a function of what was recorded of a."""
        if len(self._inputs_by_shape) != 1:
            return set()  # a shape could carry information past a layer
        (inputs,) = self._inputs_by_shape.values()
        return computed_from(self.model, [x for x in self.names if x not in self.pooled], inputs)

    def activations(self, inputs: Any, labels: Any) -> Activations:
        outputs, labels = self.outputs(inputs, labels)
        return Activations({name: _stored(each) for name, each in outputs.items()}, labels)

    def stream(self, data: Any, size: int, progress: Progress) -> Iterator[Activations]:
        pieces = batches(self.model, data, size, "recording activations", progress)
        return (self.activations(*batch) for batch in pieces)

    def record(self, data: Any, size: int, progress: Progress) -> Activations:
        places: Any = slice(None)
        if is_one_batch(self.model, data) and self.pool not in (None, "tokens"):
            texts, given = inputs_and_labels(self.model, data)
            if is_raw(texts) and isinstance(texts[0], str):  # like lengths need less padding
                order = np.argsort([len(text) for text in texts], kind="stable")
                data = {"text": [texts[at] for at in order]}
                data["labels"] = None if given is None else _reordered(given, order)
                places = np.argsort(order)
        return _gathered(list(self.stream(data, size, progress)), places)

    def _pooled(self, name: str, output: torch.Tensor, inputs: Any) -> torch.Tensor:
        if callable(self.pool):
            self.pooled.add(name)
            return self.pool(output)
        if output.shape[:1] != (sample_count(inputs),):
            raise InputError(
                f"the layer {name!r} gives the shape {tuple(output.shape)} for "
                f"{sample_count(inputs)} samples, so its first axis is not the samples; leave it "
                "out, or rearrange it, as with pool=lambda x: x.transpose(0, 1)"
            )
        if self.pool in (None, "tokens") or output.ndim < 3:
            return output
        self.pooled.add(name)
        positions = output if output.ndim == 3 else output.flatten(2).transpose(1, 2)
        real = real_tokens(inputs, tuple(positions.shape[:2]))
        real = (torch.ones(positions.shape[:2]).bool() if real is None else real).to(output.device)
        if self.pool == "mean":
            precise = torch.promote_types(output.dtype, torch.float32)
            total = positions.masked_fill(~real[..., None], 0).sum(1, dtype=precise)
            kind = output.dtype if output.is_floating_point() else precise
            return (total / real.sum(1, keepdim=True).clamp(min=1)).to(kind)
        chosen = (real if self.pool == "first" else real.cumsum(1)).long().argmax(1)
        return positions[torch.arange(len(positions)), chosen]

    def _by_token(
        self, found: dict[str, torch.Tensor], inputs: Any, labels: Any
    ) -> tuple[dict[str, torch.Tensor], Any]:
        shape = tuple(found[self.names[0]].shape[:2]) if labels is None else np.shape(labels)
        for name, output in found.items():
            if output.ndim != 3 or output.shape[:2] != shape:
                raise InputError(
                    f"the layer {name!r} has the shape {tuple(output.shape)}, where tokens as "
                    f"samples need {shape} and then the channels, with a label for each token"
                )
        real = real_tokens(inputs, shape)
        kept = np.ones(shape, bool) if real is None else as_array(real)
        first, self._sequences = self._sequences, self._sequences + shape[0]
        if labels is not None:
            kept = kept & (as_array(labels) != _UNLABELLED)
            labels = Grouped(as_array(labels)[kept], first + np.nonzero(kept)[0])
        return {name: output[torch.from_numpy(kept)] for name, output in found.items()}, labels


def _stored(output: torch.Tensor) -> np.ndarray:
    """In the layer's own type, from which the measures know how finely it was rounded."""
    if output.dtype in (torch.bfloat16, torch.float16):
        return as_array(output).astype(np.float16 if output.dtype == torch.float16 else bfloat16())
    return as_array(output)


def _reordered(labels: Any, order: np.ndarray) -> Any:
    return labels[order] if hasattr(labels, "shape") else [labels[at] for at in order]


def _gathered(parts: list[Activations], places: Any = slice(None)) -> Activations:
    layers = {
        name: _joined(name, [part.layers.pop(name) for part in parts])[places]
        for name in list(parts[0].layers)
    }
    labels: list[Any] = [part.labels for part in parts if part.labels is not None]
    if labels and isinstance(labels[0], Grouped):
        return Activations(layers, Grouped(*map(np.concatenate, zip(*labels))))
    return Activations(layers, np.concatenate(labels)[places] if labels else None)


def _joined(name: str, parts: list[np.ndarray]) -> np.ndarray:
    shapes = sorted({part.shape[1:] for part in parts})
    if len(shapes) > 1:
        raise InputError(
            f"the layer {name!r} gives samples of shape {shapes[0]} in one batch and {shapes[1]} "
            "in another; pad the inputs to one length, or pass pool='mean'"
        )
    return np.concatenate(parts)


def record(
    model: Model,
    layers: Names,
    data: Data,
    *,
    pool: Pool = None,
    tokenizer: Tokenizer = None,
    batch_size: int = 256,
    progress: Progress = silent,
) -> Activations:
    """Run a model over the data once, on its own device, and keep some layers' outputs.

    The model runs in evaluation mode, and is left as it was found.

    Parameters
    ----------
    model
        A `torch.nn.Module`, or the name or folder of a Hugging Face model.
    layers
        Names from `named_modules()`, or patterns with `*`. None means the model's blocks.
    data
        A batch, a Dataset, or an iterable of batches. A batch is inputs, (inputs, labels), or a
        dict by argument name with "labels". Inputs may be a list of texts or images.
    pool
        "mean", "first" or "last" of the positions, with padding left out; "tokens", to make each
        token a sample; or a function of the layer's output.
    tokenizer
        For texts, if it is not the one saved with the model.

    Returns
    -------
    Activations
        `.layers` has an array for each name, with a row for each sample. `.labels` may be None.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> model = torch.nn.Sequential(torch.nn.ReLU())
    >>> bx.neural.record(model, "0", torch.tensor([[-1.0, 2.0]])).layers
    {'0': array([[0., 2.]], dtype=float32)}
    """
    return Recorder(model, layers, pool, tokenizer).record(data, batch_size, progress)


def stream(
    model: Model,
    layers: Names,
    data: Data,
    *,
    pool: Pool = None,
    tokenizer: Tokenizer = None,
    batch_size: int = 256,
    progress: Progress = silent,
) -> Iterator[Activations]:
    """Yield what `record` gives, one batch at a time, so that it need not fit in memory.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> model = torch.nn.Sequential(torch.nn.ReLU())
    >>> parts = bx.neural.stream(model, "0", torch.ones(5, 3), batch_size=2)
    >>> [part.layers["0"].shape for part in parts]
    [(2, 3), (2, 3), (1, 3)]
    """
    return Recorder(model, layers, pool, tokenizer).stream(data, batch_size, progress)


def side_by_side(
    first: Recorder, second: Recorder, data: Any, second_data: Any, size: int, progress: Progress
) -> Iterator[tuple[Any, Any]]:
    """The same samples for both models, as a batch of (inputs, labels) for each."""
    own = batches(first.model, data, size, "running both models", progress)
    if second_data is None:
        alike = first.encoder.reads_ids_as(second.encoder)
        for batch in own:
            if not (alike or is_raw(batch[0])):
                raise InputError(
                    "the two models have different tokenizers, so they cannot share token ids; "
                    "give the texts themselves, or the second model's inputs as second_data="
                )
            yield batch, batch
        return
    for each in (data, second_data):
        if isinstance(getattr(each, "sampler", None), torch.utils.data.RandomSampler):
            raise InputError("with second_data=, neither loader may shuffle")
    others = batches(second.model, second_data, size, "", silent)
    ended: tuple[Any, Any] = [], None
    for one, other in zip_longest(own, others, fillvalue=ended):
        labels = [as_array(each) for _, each in (one, other) if each is not None]
        differ = len(labels) == 2 and not np.array_equal(labels[0], labels[1])
        if differ or sample_count(one[0]) != sample_count(other[0]):
            raise InputError("data and second_data must give the same samples, in the same batches")
        yield one, (other[0], one[1])


def record_both(
    first: Recorder, second: Recorder, data: Any, second_data: Any, size: int, progress: Progress
) -> list[Activations]:
    pairs = side_by_side(first, second, data, second_data, size, progress)
    parts = [(first.activations(*one), second.activations(*other)) for one, other in pairs]
    return [_gathered(list(side)) for side in zip(*parts)]


def layer_similarity(
    first: Model,
    second: Model,
    data: Data,
    layers: Names = None,
    second_layers: Names = None,
    *,
    second_data: Data = None,
    ridge: Real = 0,
    pool: Pool = None,
    tokenizer: Tokenizer = None,
    batch_size: int = 256,
    progress: Progress = silent,
) -> LayerGrid:
    """Measure CKA and its kin between every layer of one model and every layer of another.

    Both models see each batch in turn, so the data may be shuffled, and is never held whole.

    Parameters
    ----------
    first, second
        Modules, or the names of Hugging Face models.
    data, layers
        As for `record`. They serve both models unless `second_data` and `second_layers` are given.
    ridge
        GULP's ridge.
    tokenizer
        One for both models, or a pair. By default each model uses its own.

    Returns
    -------
    LayerGrid
        `grid[a, b]` is the `Similarity` of two layers.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> import torch
    >>> first, second = torch.nn.Identity(), torch.nn.ReLU()
    >>> inputs = torch.tensor([[-2.0], [-1.0], [1.0], [2.0]])
    >>> round(bx.neural.layer_similarity(first, second, inputs)["", ""].cka, 4)
    0.9091
    """
    sides = recorders((first, second), (layers, second_layers or layers), pool, tokenizer)
    pairs = side_by_side(*sides, data, second_data, batch_size, progress)
    outputs = ((sides[0].outputs(*one)[0], sides[1].outputs(*other)[0]) for one, other in pairs)
    return stream_layer_grid(outputs, ridge)


def recorders(models: Any, layers: Any, pool: Pool, tokenizer: Any) -> tuple[Recorder, Recorder]:
    tokenizers = tokenizer if isinstance(tokenizer, tuple | list) else (tokenizer, tokenizer)
    first, second = (Recorder(m, names, pool, t) for m, names, t in zip(models, layers, tokenizers))
    if not isinstance(tokenizer, tuple | list | None) and not first.encoder.reads_ids_as(
        second.encoder
    ):
        raise InputError("the two models have different tokenizers; give tokenizer= as a pair")
    return first, second
