"""From trained networks to experiments. Only the names that take a PyTorch module need torch."""

from importlib import import_module
from typing import Any

_HOMES = {
    "bridge": "Bridge compare",
    "discretizers": "Discriminant Distinct Function KMeans QuantileGrid SignPatterns",
    "layer_pairs": "layer_similarity",
    "activations": "record stream",
    "stitchers": "Schedule ShufflePositions",
    "stitching": "Top stitch",
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
