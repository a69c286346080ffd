"""Data in the forms that people hold it, as batches of inputs and labels for one model.

Inputs are an array, a dict of them by argument name, or a list of texts or images.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from itertools import chain
from operator import length_hint
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from blackwell_exact.budget import Progress
from blackwell_exact.decoding.arithmetic import in_one_order
from blackwell_exact.errors import InputError, import_extra
from blackwell_exact.model.numbers import whole
from blackwell_exact.samples import as_array

if TYPE_CHECKING:
    import torch as torch
else:
    torch = import_extra("torch", "torch")

_LABEL_KEYS = ("labels", "label")
_BY_NAME = (
    'give each batch as a dict by argument name, such as {"input_ids": ids, '
    '"attention_mask": mask, "labels": labels}'
)


def batches(
    model: torch.nn.Module, data: Any, size: int, step: str, progress: Progress
) -> Iterator[tuple[Any, Any]]:
    """(inputs, labels or None) for each batch.

    Data is an iterable of batches, such as a DataLoader; a Dataset; or one big batch, to be cut up.
    """
    size = whole(size, "the batch size", least=1)
    if isinstance(data, torch.utils.data.Dataset):
        data = torch.utils.data.DataLoader(data, batch_size=size)
    if is_one_batch(model, data):
        inputs, labels = inputs_and_labels(model, data)
        parts = [slice(start, start + size) for start in range(0, sample_count(inputs), size)]
        pairs = ((taken(inputs, part), taken(labels, part)) for part in parts)
    else:
        parts, pairs = data, (inputs_and_labels(model, batch) for batch in data)
    done = 0
    for done, pair in enumerate(pairs, 1):
        yield pair
        progress(step, done, length_hint(parts) or None)
    if not done:
        raise InputError("the data has no batches")


def is_one_batch(model: torch.nn.Module, data: Any) -> bool:
    if isinstance(data, str | PathLike):
        raise InputError("the data is one string; give a list of texts, or (texts, labels)")
    if isinstance(data, list) and data and all(map(_is_labelled_text, data)):
        raise InputError("the data is a list of pairs; give two lists, as (texts, labels)")
    if not isinstance(data, tuple) or len(data) < 2 or is_raw(data):
        return _is_array(data) or is_raw(data) or isinstance(data, Mapping)
    if all(isinstance(part, Mapping) or _is_parts(part) for part in data):
        return False
    pieces = all(isinstance(part, torch.Tensor) and part.is_floating_point() for part in data)
    return not (pieces and len(data) > _required(model) + 1)  # as `Tensor.split` gives


def _is_labelled_text(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and is_raw(item)


def inputs_and_labels(model: torch.nn.Module, batch: Any) -> tuple[Any, Any]:
    if hasattr(batch, "iloc") and "text" in getattr(batch, "columns", ()):
        batch = dict(batch)
    if isinstance(batch, Mapping):
        inputs: Any = {key: value for key, value in batch.items() if key not in _LABEL_KEYS}
        labels = next((batch[key] for key in _LABEL_KEYS if key in batch), None)
        inputs = inputs["text"] if is_raw(inputs.get("text")) else inputs
    elif isinstance(batch, tuple | list) and not is_raw(batch):
        inputs, labels = _by_position(model, batch)
    else:
        inputs, labels = batch, None
    if hasattr(inputs, "iloc"):
        inputs, labels = in_one_order({"the inputs": inputs, "the labels": labels}).values()
        inputs = inputs.to_numpy()
    if is_raw(inputs):
        for at, missing in ((at, x) for at, x in enumerate(inputs) if not is_raw([x])):
            raise InputError(f"input {at} is {missing!r:.40}, not a text or an image; drop it")
    elif isinstance(inputs, np.ndarray) and inputs.dtype.kind in "OUST":
        raise InputError("the inputs are not all numbers; give texts as (texts, labels)")
    if labels is not None and len(labels) != sample_count(inputs):
        raise InputError(f"there are {sample_count(inputs):,} inputs but {len(labels):,} labels")
    return inputs, np.asarray(labels) if hasattr(labels, "iloc") else labels


def _by_position(model: torch.nn.Module, parts: Any) -> tuple[Any, Any]:
    """The model's required arguments, and then perhaps the labels."""
    count = _required(model) if _is_array(parts[0]) else 1
    if len(parts) not in (count, count + 1):
        raise InputError(
            f"a batch has {len(parts)} parts, where the model needs {count} and the labels are "
            f"one more; {_BY_NAME}"
        )
    labels = parts[count] if len(parts) > count else None
    names = [parameter.name for parameter in _positional(model)]
    shape = tuple(getattr(parts[0], "shape", ()))
    if len(shape) > 1 and getattr(labels, "shape", None) in (shape, shape[:2]):
        raise InputError(
            f"the last part of a batch could be labels, a mask or an input; {_BY_NAME}"
        )
    inputs = parts[0] if count == 1 else parts[:count]
    is_arguments = _is_parts(inputs) and 1 < len(inputs) <= len(names)
    return dict(zip(names, inputs)) if is_arguments else inputs, labels


def _positional(model: torch.nn.Module) -> list[inspect.Parameter]:
    parameters = inspect.signature(model.forward).parameters.values()
    return [each for each in parameters if each.kind == each.POSITIONAL_OR_KEYWORD]


def _required(model: torch.nn.Module) -> int:
    return max(1, sum(each.default is each.empty for each in _positional(model)))


def _is_array(value: Any) -> bool:
    return len(getattr(value, "shape", ())) > 0


def _is_parts(value: Any) -> bool:
    return isinstance(value, tuple | list) and len(value) > 0 and _is_array(value[0])


def is_raw(value: Any) -> bool:
    """Texts, or images as PIL objects or paths."""
    if not (isinstance(value, tuple | list) or _is_array(value)) or not len(value):
        return False
    first = getattr(value, "iloc", value)[0]
    return isinstance(first, str | PathLike) or hasattr(first, "getpixel")


def arrays_in(inputs: Any) -> list[Any]:
    if isinstance(inputs, Mapping) or _is_parts(inputs):
        parts = inputs.values() if isinstance(inputs, Mapping) else inputs
        return [array for part in parts for array in arrays_in(part)]
    return [inputs]


def sample_count(inputs: Any) -> int:
    return next((len(each) for each in arrays_in(inputs) if hasattr(each, "__len__")), 0)


def each_array(change: Callable[..., Any], first: Any, *others: Any) -> Any:
    """`change` on each array or list among the inputs, with its fellows in `others`."""
    if isinstance(first, Mapping):
        return {key: each_array(change, first[key], *(x[key] for x in others)) for key in first}
    if _is_parts(first):
        return [each_array(change, *parts) for parts in zip(first, *others)]
    return change(first, *others) if _is_array(first) or isinstance(first, list | tuple) else first


def taken(inputs: Any, rows: Any) -> Any:
    """Some samples. What has another length, such as a causal mask, serves them all."""
    count = sample_count(inputs)
    return each_array(lambda each: each[rows] if len(each) == count else each, inputs)


def placed(inputs: Any, model: torch.nn.Module) -> Any:
    """Copies on the model's device and in its precision, since a layer may work in place."""
    own = chain(model.parameters(), model.buffers())
    like = next((tensor for tensor in own if tensor.is_floating_point()), None)

    def moved(item: Any) -> Any:
        if not _is_array(item) or is_raw(item):
            return item
        tensor = item.clone() if isinstance(item, torch.Tensor) else torch.tensor(as_array(item))
        if like is None:
            return tensor
        return tensor.to(like.device, like.dtype if tensor.is_floating_point() else tensor.dtype)

    return each_array(moved, inputs)


def call(model: torch.nn.Module, inputs: Any) -> Any:
    if not isinstance(inputs, Mapping):
        return model(inputs)
    try:
        inspect.signature(model.forward).bind(**inputs)
    except TypeError as error:
        raise InputError(f"a batch's keys do not fit the model's arguments: {error}") from None
    return model(**inputs)


def real_tokens(inputs: Any, shape: tuple[int, ...]) -> torch.Tensor | None:
    """Which of samples x tokens are not padding, if the inputs say."""
    for name, mask in inputs.items() if isinstance(inputs, Mapping) else ():
        if "mask" in name and tuple(getattr(mask, "shape", ())) == shape:
            if name.endswith(("attention_mask", "padding_mask")):
                return torch.as_tensor(mask).eq(0).eq(name.endswith("padding_mask"))
            raise InputError(
                f"pooling cannot tell which tokens {name!r} marks; name it attention_mask if it "
                "marks the real ones, or padding_mask if it marks the padding"
            )
    return None


def loaded(model: Any) -> torch.nn.Module:
    """A module itself, or a Hugging Face model by its name or folder."""
    if isinstance(model, torch.jit.ScriptModule):
        raise InputError("a scripted model takes no hooks; give the module that it was made from")
    if isinstance(model, torch.nn.Module):
        return model
    if not isinstance(model, str | PathLike):
        raise InputError(f"expected a torch.nn.Module or its name, not {type(model).__name__}")
    found, report = _pretrained("AutoModel", model, use_safetensors=True, output_loading_info=True)
    if any(key.startswith("pooler.") for key in report["missing_keys"]):
        found.pooler = None  # it would be random
    module: torch.nn.Module = found.get_encoder() if found.config.is_encoder_decoder else found
    return module.cuda() if torch.cuda.is_available() else module


def _pretrained(kind: str, name: Any, **options: Any) -> Any:
    loader = getattr(import_extra("transformers", "models"), kind)
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"{kind} cannot load {str(name)!r}: {error}") from None


class Encoder:
    """Turns texts and images into a model's tensors, by what was saved with it unless told."""

    def __init__(self, model: torch.nn.Module, tokenizer: Any = None) -> None:
        self._given, self._config = tokenizer, getattr(model, "config", None)
        self._sees = getattr(model, "main_input_name", None) == "pixel_values"
        self._name = getattr(self._config, "name_or_path", None)  # "" if built from a config

    def __call__(self, inputs: Any) -> Any:
        if not is_raw(inputs) or (self._given is None and self._name is None):
            return inputs
        if self._sees or not isinstance(inputs[0], str):
            return dict(self._processor(list(map(_image, inputs)), return_tensors="pt"))
        options = {"padding": True, "padding_side": "right", "truncation": True}
        return dict(self._tokenizer(list(inputs), return_tensors="pt", **options))

    def reads_ids_as(self, other: "Encoder") -> bool:
        """False if the two models are known to number their tokens differently."""
        sizes = {getattr(each._config, "vocab_size", None) for each in (self, other)}
        if None in sizes or not (self._name and other._name) or self._name == other._name:
            return None in sizes or len(sizes) == 1
        try:
            first, second = (
                _pretrained("AutoTokenizer", each._name, local_files_only=True).get_vocab()
                for each in (self, other)
            )
        except InputError:
            return len(sizes) == 1
        return len(sizes) == 1 and first == second

    @cached_property
    def _tokenizer(self) -> Any:
        if self._given is None and not self._name:
            raise InputError("the model was not loaded by name, so texts need tokenizer=")
        tokenizer = self._given or _pretrained("AutoTokenizer", self._name)
        if getattr(tokenizer, "pad_token", "") is None:  # as in GPT-2; the mask hides it
            tokenizer = deepcopy(tokenizer)
            tokenizer.pad_token = tokenizer.eos_token
        return tokenizer

    @cached_property
    def _processor(self) -> Any:
        return self._given or _pretrained("AutoImageProcessor", self._name)


def _image(source: Any) -> Any:
    from PIL import Image

    try:
        image = Image.open(source) if isinstance(source, str | PathLike) else source
        return image.convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read the image {source}: {error}") from None
