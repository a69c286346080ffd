"""What a linear probe can read: the decoding view of CKA, CCA, GULP, ENSD and Procrustes.

After Harvey, Lipshutz and Williams, "What Representational Similarity Measures Imply about
Decodable Information" (2024).
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "measures": "Similarity cka similarity stream_similarity",
    "layers": "LayerGrid layer_grid stream_layer_grid",
    "tasks": "Readout Readouts label_tasks readout readouts",
    "regularisers": "COVARIANCE ENSD IDENTITY Regulariser",
    "expressions": "compare",
    "certified": "certify",
}
__all__ = sorted(" ".join(_HOMES.values()).split())


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
