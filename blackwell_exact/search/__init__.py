"""Searches of finite spaces for examples and counterexamples, and generated test cases."""

from blackwell_exact.search.catalogue import (
    decision_problems,
    experiments,
    garblings,
    matrices,
    networks,
    nondegenerate,
    priors,
    representations,
)
from blackwell_exact.search.quantifiers import SearchOutcome, exists, for_all
from blackwell_exact.search.space import Space
from blackwell_exact.search.suites import KnownCase, generate

__all__ = [
    "KnownCase",
    "SearchOutcome",
    "Space",
    "decision_problems",
    "exists",
    "experiments",
    "for_all",
    "garblings",
    "generate",
    "matrices",
    "networks",
    "nondegenerate",
    "priors",
    "representations",
]
