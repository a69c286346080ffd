"""Claim words for Blackwell's order, deficiency and testing curves."""

from collections.abc import Callable
from typing import Any

from blackwell_exact.kernel.rules.order import Garbling
from blackwell_exact.language.operators import Traced, calculate, operate
from blackwell_exact.language.run import by_name, on_a_pair, word
from blackwell_exact.language.words import garble
from blackwell_exact.model import operations
from blackwell_exact.model.experiment import aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.order import curves, dominance
from blackwell_exact.order import deficiency as le_cam

Names = tuple[str, str]


def _relation_is(relation: str) -> Callable[..., Traced]:
    @word(names=2)
    def test(P: Rows, Q: Rows, *, names: Names) -> Traced:
        return operate("==", dominance.compare(P, Q, names=names), relation)

    return test


@word(names=2)
def distance(P: Rows, Q: Rows, prior: Any = None, *, names: Names) -> Traced:
    P, Q = aligned(P, Q)
    forward = le_cam.deficiency(P, Q, prior, names=names)
    return operate("max", forward, le_cam.deficiency(Q, P, prior, names=(names[1], names[0])))


@word(names=3)
def garbles(garbling: Rows, P: Rows, Q: Rows, *, names: tuple[str, str, str]) -> Any:
    """Does this garbling turn P into Q, so that P times it equals Q?"""
    P, Q = aligned(P, Q)
    K = operations.garbling_of(P, garbling)
    if P @ K == Q and K.signals in (None, Q.signals):
        return dominance.Dominance(Garbling(P, Q, K), P, Q, names[1:])
    image = garble(P, K)
    image.source = f"{names[1]} garbled by {names[0]}"
    return calculate("==", image, Q)


def meet(P: Rows, Q: Rows) -> curves.Extremum:
    return curves.meet(P, Q).proof


def join(P: Rows, Q: Rows) -> curves.Extremum:
    return curves.join(P, Q).proof


WORDS: dict[str, Any] = {
    **on_a_pair(
        dominance.dominates, dominance.compare, le_cam.deficiency, le_cam.deficiency_bounds
    ),
    **by_name(garbles, distance, meet, join),
    **by_name(curves.testing_curve, curves.best_power, curves.hockey_stick),
    "equivalent": _relation_is("equivalent"),
    "incomparable": _relation_is("incomparable"),
    "strictly_dominates": _relation_is("dominates"),
}
MEANINGS = {
    "equivalent": "Does each of P and Q dominate the other?",
    "incomparable": "Does neither of P and Q dominate the other?",
    "strictly_dominates": "Does P dominate Q, while Q does not dominate P?",
}
ATTRIBUTES = {
    "Dominance": "garbling problem",
    "Comparison": "relation forward backward",
    "Deficiency": "garbling problem",
    "DeficiencyBounds": "garbling problem",
    "Curve": "corners area",
    "BestTest": "rejections",
}
