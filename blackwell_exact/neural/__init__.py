"""From trained networks to experiments. Only the names that take a PyTorch module need torch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from blackwell_exact.neural.activations import record as record
    from blackwell_exact.neural.activations import stream as stream
    from blackwell_exact.neural.bridge import Bridge as Bridge
    from blackwell_exact.neural.bridge import compare as compare
    from blackwell_exact.neural.discretizers import Discriminant as Discriminant
    from blackwell_exact.neural.discretizers import Distinct as Distinct
    from blackwell_exact.neural.discretizers import Function as Function
    from blackwell_exact.neural.discretizers import KMeans as KMeans
    from blackwell_exact.neural.discretizers import QuantileGrid as QuantileGrid
    from blackwell_exact.neural.discretizers import SignPatterns as SignPatterns
    from blackwell_exact.neural.layer_pairs import layer_similarity as layer_similarity
    from blackwell_exact.neural.stitchers import Schedule as Schedule
    from blackwell_exact.neural.stitchers import ShufflePositions as ShufflePositions
    from blackwell_exact.neural.stitching import Top as Top
    from blackwell_exact.neural.stitching import stitch as stitch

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
