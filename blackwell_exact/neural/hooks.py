"""A module's layers by name, and hooks on them that leave the module as it was found."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.model.names import listed
from blackwell_exact.neural.batches import call, placed, sample_count, torch
from blackwell_exact.samples import matching

INPUT = "input"  # names the model's first input, unless a submodule has this name
_CONTAINERS = (torch.nn.ModuleList, torch.nn.ModuleDict)
_SEQUENCE_LAYERS = (
    torch.nn.RNNBase,
    torch.nn.MultiheadAttention,
    torch.nn.TransformerEncoder,
    torch.nn.TransformerEncoderLayer,
    torch.nn.TransformerDecoder,
    torch.nn.TransformerDecoderLayer,
)


def find_layer(model: torch.nn.Module, name: str) -> tuple[torch.nn.Module | None, int | None]:
    """The submodule, or None for the input; and which call is meant if the name ends in '#2'."""
    if not isinstance(name, str):
        raise InputError(f"name a layer in quotes, as named_modules() does, not as {name!r:.40}")
    modules = dict(model.named_modules(remove_duplicate=False))
    if name in modules or name == INPUT:
        return modules.get(name), None
    if (match := re.fullmatch(r"(.*)#([1-9][0-9]*)", name)) and match[1] in modules:
        return modules[match[1]], int(match[2])
    names = [each for each in modules if each]
    hint = suggestion(name, names) or f"; its layers are {listed(names)}"
    raise InputError(f"the model has no layer {name!r}{hint}")


def layer_names(model: torch.nn.Module, given: Any, inputs: Any, tokens: bool = False) -> list[str]:
    """The names given, with patterns filled in; by default, the model's blocks."""
    if given is None:
        return _recordable(model, _blocks(model), inputs, tokens) or [""]
    names = []
    for name in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if isinstance(name, str) and "*" in name:
            found = _recordable(model, matching(name, dict(model.named_modules())), inputs, tokens)
            if not found:
                raise InputError(
                    f"no layer that matches {name!r} gives one output for each sample; "
                    f"the model's blocks are {listed(list(_blocks(model)))}"
                )
            names += found
        else:
            names.append(name)
    return list(dict.fromkeys(names))


def _blocks(module: Any, prefix: str = "") -> Iterator[str]:
    """The children, with each that holds a list of blocks opened down to that list's members."""
    vocabulary = getattr(module, "get_output_embeddings", lambda: None)()  # too wide to be wanted
    for name, child in module.named_children():
        is_member = isinstance(module, _CONTAINERS) and not isinstance(child, _CONTAINERS)
        if not is_member and any(isinstance(each, _CONTAINERS) for each in child.modules()):
            yield from _blocks(child, f"{prefix}{name}.")
        elif child is not vocabulary:
            yield prefix + name


def _recordable(
    model: torch.nn.Module, names: Iterable[str], inputs: Any, tokens: bool
) -> list[str]:
    """Those that run once and give a row for each sample, in the order in which they run."""
    shapes: dict[str, list[tuple[int, ...]]] = {}

    def note(name: str, module: torch.nn.Module, given: Any, output: Any) -> None:
        shapes.setdefault(name, []).append(())
        with suppress(InputError):
            shapes[name][-1] = tuple(_turned(module, main_tensor(output, name)).shape)

    with evaluating(model), torch.no_grad(), ExitStack() as hooks:
        for name in names:
            hooks.enter_context(
                model.get_submodule(name).register_forward_hook(partial(note, name))
            )
        call(model, placed(inputs, model))
    return [
        name
        for name, (shape, *again) in shapes.items()
        if shape[:1] == (sample_count(inputs),) and not again and (len(shape) == 3 or not tokens)
    ]


def is_time_first(module: torch.nn.Module | None) -> bool:
    """PyTorch's own sequence layers put time before samples, unless built with `batch_first`."""
    return isinstance(module, _SEQUENCE_LAYERS) and not any(
        getattr(each, "batch_first", False) for each in module.modules()
    )


def _turned(module: torch.nn.Module | None, tensor: torch.Tensor) -> torch.Tensor:
    return tensor.transpose(0, 1) if is_time_first(module) and tensor.ndim == 3 else tensor


@contextmanager
def evaluating(model: torch.nn.Module) -> Iterator[None]:
    """Evaluation mode, after which each submodule goes back to its own mode."""
    modes = [(module, module.training) for module in model.modules()]
    fused = torch.backends.mha.get_fastpath_enabled()
    try:
        model.eval()
        torch.backends.mha.set_fastpath_enabled(False)  # it would show the hooks ragged tensors
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(fused)
        for module, training in modes:
            module.training = training


@contextmanager
def tapped(
    model: torch.nn.Module,
    name: str,
    change: Callable[[torch.Tensor], torch.Tensor | None],
    turn: bool = True,
) -> Iterator[None]:
    """For one forward pass, show the layer's output to `change`, which may replace it.

    With `turn`, it sees the samples first even where the layer is known to put time first.
    """
    layer, wanted = find_layer(model, name)
    turned = partial(_turned, layer if turn else None)
    calls = 0

    def after(module: torch.nn.Module, inputs: Any, output: Any) -> Any:
        nonlocal calls
        calls += 1
        if calls != (wanted or 1):
            return None
        replacement = change(turned(main_tensor(output, f"the layer {name!r}")))
        return None if replacement is None else _with_main_tensor(output, turned(replacement))

    def before(module: torch.nn.Module, args: Any, keywords: Any) -> Any:
        changed = after(module, None, args or keywords)
        return changed and ((changed, keywords) if args else (args, changed))

    if layer is None:
        hook = model.register_forward_pre_hook(before, with_kwargs=True)
    else:
        hook = layer.register_forward_hook(after)
    with hook:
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
