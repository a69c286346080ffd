"""Every kind of fact that a certificate may hold. Only the code of the kinds in it is loaded."""

from functools import cache
from importlib import import_module
from typing import Any

from blackwell_exact.certificates.checker import Fact, require

_BY_MODULE = {
    "order": "garbling separation relation deficiency deficiency-bounds",
    "curves": "curve-above curve-gap",
    "risk": "bayes-risk",
    "decisions": "minimax-risk value-of-information",
    "two_states": "testing-curve best-power hockey-stick lattice-bound",
    "partial_order": "partial-order",
    "weaker.actions": "action-dominance action-separation",
    "weaker.families": "grid-order classification-order list-order",
    "weaker.refinement": "max-case-mixing max-case-bet privacy-order",
    "weaker.less_noisy": "less-noisy not-less-noisy",
    "weaker.information": "information-comparison",
    "restricted.garblings": "class-garbling class-separation no-subset-sums class-deficiency",
    "stitching.penalty": "stitching-penalty stitching-part reproduction stitching-fit",
    "decoding": "readout-kernel readout-measure",
    "binned": "binned-samples",
    "formula": "claim operation word",
    "spaces": "exhausted-space",
    "regions.line": "truth-set region algebraic-instance",
    "regions.cover": "region-cover",
}
KINDS = {kind: module for module, kinds in _BY_MODULE.items() for kind in kinds.split()}


def fact_type(kind: Any) -> type[Fact[Any]]:
    require(isinstance(kind, str) and kind in KINDS, "unknown kind {}", repr(kind)[:40])
    return _loaded(kind)


@cache
def _loaded(kind: str) -> type[Fact[Any]]:
    members = vars(import_module(f"{__package__}.facts.{KINDS[kind]}")).values()
    return next(m for m in members if isinstance(m, type) and getattr(m, "kind", None) == kind)
