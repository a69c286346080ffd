"""Claim words for the orders below Blackwell's."""

from typing import Any

from blackwell_exact.information.less_noisy import less_noisy
from blackwell_exact.information.refinement import max_case_dominates, privacy_dominates
from blackwell_exact.language.run import on_a_pair

WORDS: dict[str, Any] = on_a_pair(less_noisy, max_case_dominates, privacy_dominates)
ATTRIBUTES = {"MaxCaseRefinement": "mixing bet", "Noisiness": "prior"}
