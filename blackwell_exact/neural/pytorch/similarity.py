"""Every layer of one PyTorch model against every layer of another, in one pass over the data."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from blackwell_exact.decoding.layers import LayerGrid, Layers, stream_layer_grid
from blackwell_exact.neural.progress import Progress, silent
from blackwell_exact.neural.pytorch import models
from blackwell_exact.neural.pytorch.activations import Pool, layer_outputs

if TYPE_CHECKING:
    from torch.nn import Module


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
    names = _names(first, layers), _names(second, second_layers or layers)
    batches, total = models.batches(data, batch_size)

    def outputs() -> Iterator[tuple[Layers, Layers]]:
        for done, (inputs, _) in enumerate(batches, 1):
            yield (
                layer_outputs(first, names[0], inputs, pool),
                layer_outputs(second, names[1], inputs, pool),
            )
            progress("comparing layers", done, total)

    return stream_layer_grid(outputs(), ridge)


def _names(model: "Module", given: str | Sequence[str] | None) -> list[str]:
    if given is not None:
        return models.layer_names(given)
    models.find_layer(model, "")  # refuses what is not a module
    return _children(model, "") or [""]


def _children(module: "Module", prefix: str) -> list[str]:
    """A ModuleList or ModuleDict is never called itself, so its members take its place."""
    from torch.nn import ModuleDict, ModuleList

    return [
        each
        for name, child in module.named_children()
        for each in (
            _children(child, f"{prefix}{name}.")
            if isinstance(child, ModuleList | ModuleDict)
            else [prefix + name]
        )
    ]
