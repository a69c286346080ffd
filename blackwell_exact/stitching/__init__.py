"""Exact model stitching: the least loss over a whole class of maps, with a certificate."""

from blackwell_exact.stitching.classes import (
    affine,
    conv,
    functions,
    identity,
    linear,
    permutations,
)
from blackwell_exact.stitching.expressions import scores, z
from blackwell_exact.stitching.fit import mismatch, r_squared
from blackwell_exact.stitching.heads import argmax, lookup, threshold
from blackwell_exact.stitching.networks import Network, network
from blackwell_exact.stitching.penalties import Penalty, penalty, self_penalty
from blackwell_exact.stitching.reproduction import reproduces

__all__ = [
    "Network",
    "Penalty",
    "affine",
    "argmax",
    "conv",
    "functions",
    "identity",
    "linear",
    "lookup",
    "mismatch",
    "network",
    "penalty",
    "permutations",
    "r_squared",
    "reproduces",
    "scores",
    "self_penalty",
    "threshold",
    "z",
]
