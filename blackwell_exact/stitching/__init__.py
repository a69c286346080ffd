"""Exact model stitching: the least loss over a whole class of maps, with a certificate."""

from blackwell_exact.stitching.heads import argmax, lookup, scores, threshold, z
from blackwell_exact.stitching.maps import affine, conv, functions, identity, linear, permutations
from blackwell_exact.stitching.networks import Network, network
from blackwell_exact.stitching.penalties import Penalty, penalty, self_penalty
from blackwell_exact.stitching.reproduction import mismatch, r_squared, reproduces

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
