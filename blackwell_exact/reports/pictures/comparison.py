"""Every picture that suits a compared pair, side by side."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes

from blackwell_exact.certificates.facts.order import risk_gap
from blackwell_exact.errors import InputError
from blackwell_exact.order.dominance import Comparison, Dominance
from blackwell_exact.reports.comparison import garbling_at_hand
from blackwell_exact.reports.figures import Picture, plain, short
from blackwell_exact.reports.pictures.curves import draw_testing_curves
from blackwell_exact.reports.pictures.garbling import draw_garbling
from blackwell_exact.reports.pictures.names import Named, with_names
from blackwell_exact.reports.pictures.posteriors import draw_posteriors
from blackwell_exact.reports.pictures.risk import draw_risk


def plot_comparison(
    answer: Comparison | Dominance, only: str = "all", prior: Any = None
) -> Picture:
    """The pair, and the witness of each direction.

    `only` may be "curves", "posteriors", "garbling" or "risk". The prior is for the posteriors.
    """
    directions = [answer.forward, answer.backward] if isinstance(answer, Comparison) else [answer]
    first = directions[0]
    named = with_names((first.P, first.Q), first.names)
    panels: list[Callable[[Axes], None]] = []
    if only == "curves" or (only == "all" and len(first.P) == 2):
        panels.append(partial(draw_testing_curves, named=named))
    if only == "posteriors" or (only == "all" and len(first.P) == 3):
        panels.append(partial(draw_posteriors, named=named, prior=prior))
    for direction in directions:
        drawable = not direction or garbling_at_hand(direction) is not None
        if drawable and only in ("all", "garbling" if direction else "risk"):
            panels.append(partial(_draw_witness, answer=direction, named=named))
    if not panels:
        absent = {
            "garbling": "neither dominates, or it is too large",
            "risk": "no problem tells them apart",
        }
        why = absent.get(only, "choose all, curves, posteriors, garbling or risk")
        raise InputError(f"there is no {only!r} picture: {why}")
    picture = Picture(5 * len(panels) + 0.4, 4.8)
    for draw, axes in zip(panels, picture.subplots(1, len(panels), squeeze=False)[0]):
        draw(axes)
    if isinstance(answer, Comparison):
        picture.suptitle(plain(answer.headline(), 160), fontweight="bold", wrap=True)
    return picture


def _draw_witness(axes: Axes, answer: Dominance, named: Named) -> None:
    if answer.problem is not None:
        draw_risk(axes, named, answer.problem)
        margin = risk_gap(answer.P, answer.Q, answer.problem.loss, answer.problem.prior)
        axes.set_title(f"A problem that {plain(answer.names[1], 20)} wins (by {short(margin)})")
    elif answer.garbling is not None:
        draw_garbling(axes, answer.garbling, answer.names)
