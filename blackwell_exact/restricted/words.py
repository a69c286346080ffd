"""Claim words for garblings within a class."""

from typing import Any

from blackwell_exact.language.run import on_a_pair
from blackwell_exact.restricted.garblings import deficiency_within, dominates_within

WORDS: dict[str, Any] = on_a_pair(dominates_within, deficiency_within)
ATTRIBUTES = {"RestrictedDominance": "garbling", "RestrictedDeficiency": "garbling"}
