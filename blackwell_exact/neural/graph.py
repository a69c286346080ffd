"""Which layers a model computes from which alone, read from the operations of one forward pass.

Each block of memory carries the set of layers that alone determine it. An input has none, a
constant has all, and an operation gives what it writes the intersection over what it reads. So a
skip connection or a mask takes a layer out of the set. Every doubt is settled toward "unknown".

Noise, state kept between calls and the other samples of a batch look like constants to that
reading, and other threads are hidden from it. So each pair must also pass experiments.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from blackwell_exact.neural.batches import arrays_in, call, placed, sample_count, taken, torch
from blackwell_exact.neural.hooks import evaluating, tapped

# Once values have left their tensors, they can steer anything that follows.
_LEAVING_METHODS = {"tolist", "numpy", "__array__", "__dlpack__", "data_ptr", "__repr__"}
_LEAVING_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}
_TRIED = 16  # samples in each experiment


def _tensors(value: Any) -> list[torch.Tensor]:
    leaves = torch.utils._pytree.tree_leaves(value)
    return [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]


class _Flow(torch.utils._python_dispatch.TorchDispatchMode):
    def __init__(self, layers: Sequence[str]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        # A constant has None too, so that it differs from what every layer determines.
        self.constant = frozenset([*layers, None])
        self.sources: WeakKeyDictionary[Any, frozenset[str | None]] = WeakKeyDictionary()
        self.is_lost = False
        self.pairs: set[tuple[str, str]] = set()

    def of(self, tensors: list[torch.Tensor]) -> frozenset[str | None]:
        self.is_lost |= not all(map(_is_plain, tensors))
        memory = [] if self.is_lost else [tensor.untyped_storage() for tensor in tensors]
        return self.constant.intersection(*(self.sources.get(x, self.constant) for x in memory))

    def mark(self, tensors: list[torch.Tensor], sources: frozenset[str | None]) -> None:
        for tensor in filter(_is_plain, tensors):
            self.sources[tensor.untyped_storage()] = sources

    def leave(self, tensors: list[torch.Tensor]) -> None:
        self.is_lost |= None not in self.of(tensors)

    def reach(self, layer: str, output: torch.Tensor) -> None:
        sources = self.of([output])
        if self.is_lost:
            return
        self.pairs |= {(source, layer) for source in sources - {layer} if source is not None}
        in_order = output.permute(output.dim_order())
        if in_order.is_contiguous() and output.nbytes == output.untyped_storage().nbytes():
            self.mark([output], sources | {layer})  # only if the layer is all of its memory

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        read, output = _tensors((args, kwargs)), func(*args, **kwargs)
        arguments = func._schema.arguments
        given = dict(zip((each.name for each in arguments), args)) | kwargs
        written = [given.get(x.name) for x in arguments if x.alias_info and x.alias_info.is_write]
        if _LEAVING_TAGS.intersection(func.tags) or not _tensors((output, written)):
            self.leave(read)
        is_blank = "empty" in func.__name__  # code that we cannot see may fill it
        self.mark(_tensors((output, written)), frozenset() if is_blank else self.of(read))
        return output


def _is_plain(tensor: torch.Tensor) -> bool:
    is_own = type(tensor) in (torch.Tensor, torch.nn.Parameter)
    return is_own and tensor.layout == torch.strided and not tensor.is_nested


class _Exits(torch.overrides.TorchFunctionMode):
    """The ways out of a tensor that are no operations, and so pass `_Flow` by."""

    def __init__(self, flow: _Flow) -> None:
        self.flow = flow

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in _LEAVING_METHODS:
            self.flow.leave(_tensors(args))
        return func(*args, **kwargs or {})


def computed_from(
    model: torch.nn.Module, layers: Sequence[str], inputs: Any
) -> set[tuple[str, str]]:
    """The pairs (a, b) of layers such that, for samples of this shape, b is a function of a."""
    inputs, count = placed(inputs, model), sample_count(inputs)
    if len(layers) < 2 or count < 2 or not all(map(torch.is_tensor, arrays_in(inputs))):
        return set()
    rows = torch.linspace(0, count - 1, min(count, _TRIED)).long()
    given, others = taken(inputs, rows), taken(inputs, rows.roll(1))
    with evaluating(model), torch.no_grad():
        outputs = partial(_outputs, model, layers)
        usual, half = outputs(given), len(rows) // 2
        among_others = outputs(taken(inputs, rows.clamp(min=rows[half])))
        moved = outputs(others)
        own = [
            name
            for name in layers
            if torch.equal(usual[name][half:], among_others[name][half:])
            and _alike(usual[name].roll(1, 0), moved[name])
        ]
        pairs = _traced(model, own, given)
        for source in {source for source, _ in pairs}:
            with tapped(model, source, partial(_overwritten, usual[source])):
                found = outputs(others)
            pairs -= {(source, name) for name in own if not torch.equal(found[name], usual[name])}
    return pairs


def _traced(model: torch.nn.Module, layers: Sequence[str], inputs: Any) -> set[tuple[str, str]]:
    flow, moved = _Flow(layers), placed(inputs, model)
    flow.mark(arrays_in(moved), frozenset())
    with ExitStack() as taps:
        for layer in layers:
            taps.enter_context(tapped(model, layer, partial(flow.reach, layer)))
        with _Exits(flow), flow:
            call(model, moved)
    return flow.pairs


def _outputs(model: torch.nn.Module, layers: Sequence[str], inputs: Any) -> dict[str, torch.Tensor]:
    found: dict[str, torch.Tensor] = {}

    def keep(name: str, output: torch.Tensor) -> None:
        found[name] = output.clone()

    with ExitStack() as taps:
        for layer in layers:
            taps.enter_context(tapped(model, layer, partial(keep, layer)))
        call(model, placed(inputs, model))
    return found


def _overwritten(values: torch.Tensor, output: torch.Tensor) -> None:
    if output.shape == values.shape:
        output.copy_(values)  # in place, so that every view of the layer changes with it


def _alike(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Up to the rounding that another place in the batch may bring."""
    if first.shape != second.shape:
        return False
    slack = torch.finfo(first.dtype).eps ** 0.5 if first.is_floating_point() else 0
    error = (first.double() - second.double()).abs().max()
    return bool(error <= slack * first.double().abs().max())
