"""Pictures of experiments: testing curves, posteriors, risks and garblings."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import decimal
from blackwell_exact.kernel.rules.curves import curve_corners
from blackwell_exact.kernel.rules.order import least_risk, risk_gap
from blackwell_exact.model.experiment import (
    Experiment,
    as_experiment,
    on_shared_states,
    state_names,
)
from blackwell_exact.model.matrix import Rows, floats
from blackwell_exact.model.names import numbered, positions
from blackwell_exact.model.numbers import whole
from blackwell_exact.model.operations import minimal
from blackwell_exact.model.problem import DecisionProblem, Weights, read_prior
from blackwell_exact.order.dominance import Comparison, Dominance
from blackwell_exact.reports.comparison import garbling_at_hand
from blackwell_exact.reports.figures import COLOURS, DASHES, Picture, heat_map, plain, short
from blackwell_exact.results import Result
from blackwell_exact.risk.bayes import problem_for

Named = Sequence[tuple[str, Experiment]]

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])

_PRIORS_DRAWN = 301


def with_names(experiments: Sequence[Rows], names: Sequence[str] | None) -> Named:
    members = list(map(as_experiment, experiments))
    if names is None:
        names = "PQ"[: len(members)] if len(members) <= 2 else numbered("experiment", len(members))
    if not members or len(names) != len(members):
        raise InputError("give one or more experiments, and as many names")
    return list(zip(map(str, names), on_shared_states(members)))


def state_labels(named: Named, needed: int | None = None, what: str = "") -> list[str]:
    first = named[0][1]
    if needed and len(first) != needed:
        raise InputError(
            f"{what} need {needed} states, not {len(first)}; the risk can be drawn for any number"
        )
    return [plain(name, 24) for name in state_names(first)]


def plot_testing_curves(*experiments: Rows, names: Sequence[str] | None = None) -> Picture:
    """Draw the best power against the size of a test, for experiments with two states.

    P dominates Q exactly when its curve is nowhere lower. For a pair, the largest gap each way is
    marked.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.plot_testing_curves(bx.bec("1/2"), bx.bsc("1/5")).save("curves.svg")
    """
    picture = Picture(5.2, 5)
    draw_testing_curves(picture.subplots(), with_names(experiments, names))
    return picture


class Gap(NamedTuple):
    height: Fraction
    size: Fraction
    power: Fraction  # of the lower curve


def largest_gap(lower: Experiment, upper: Experiment) -> Gap:
    """Where the second testing curve most exceeds the first, which is at one of its corners."""
    sizes, powers = curve_corners(lower)
    (d, e), (own_d, own_e) = lower.denominators, upper.denominators
    gaps = []
    for size, power in zip(*curve_corners(upper)):
        at = bisect_right(sizes, size * d // own_d) - 1
        run, rise = (
            (1, 0) if sizes[at] == d else (sizes[at + 1] - sizes[at], powers[at + 1] - powers[at])
        )
        reached = powers[at] * run * own_d + rise * (size * d - sizes[at] * own_d)
        scale = e * run * own_d
        gaps.append((Fraction(power * scale - reached * own_e, scale * own_e), size, power))
    height, size, power = max(gaps)
    return Gap(height, Fraction(size, own_d), Fraction(power, own_e) - height)


def draw_testing_curves(axes: Axes, named: Named) -> None:
    null, alternative = state_labels(named, 2, "testing curves")
    axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
    lines = []
    for (_, experiment), colour, dash in zip(named, cycle(COLOURS), cycle(DASHES)):
        corners = Matrix.from_integers(curve_corners(experiment), experiment.denominators)
        marker = "o" if corners.shape[1] <= 30 else ""
        lines += axes.plot(*floats(corners), dash, color=colour, marker=marker, markersize=4)
    labels = [plain(name) for name, _ in named]
    for (name, ahead), (_, behind), colour in zip(named, named[::-1], COLOURS):
        if len(named) == 2 and (gap := largest_gap(behind, ahead)).height > 0:
            size, low, high = map(float, (gap.size, gap.power, gap.power + gap.height))
            band = (size, size), (low, high)
            lines += axes.plot(*band, color=(colour, 0.3), linewidth=9, solid_capstyle="butt")
            labels.append(
                f"{plain(name, 20)} leads by {short(gap.height)}\nat size {short(gap.size)}"
            )
    axes.set(title="Testing curves", aspect="equal")
    axes.set_xlabel(f"size: P(guess {alternative} | {null})")
    axes.set_ylabel(f"power: P(guess {alternative} | {alternative})")
    axes.legend(lines, labels, loc="lower right", frameon=False)


def plot_posteriors(
    *experiments: Rows, prior: Weights = None, names: Sequence[str] | None = None
) -> Picture:
    """Draw each signal's posterior on the triangle of three states, with its probability as area.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.plot_posteriors(bx.erasure(3, "1/2"), bx.randomised_response(3, "3/5")).save("three.svg")
    """
    picture = Picture(5.6, 5)
    draw_posteriors(picture.subplots(), with_names(experiments, names), prior)
    return picture


def draw_posteriors(axes: Axes, named: Named, prior: Weights) -> None:
    states, first = state_labels(named, 3, "posteriors on the triangle"), named[0][1]
    weights = read_prior(prior, 3, first.states)
    axes.fill(*_TRIANGLE.T, facecolor="none", edgecolor="0.4")
    for (x, y), state, shift in zip(_TRIANGLE, states, (-0.07, -0.07, 0.06)):
        axes.text(x, y + shift, state, ha="center", va="center")
    keys = []
    for (_, experiment), colour, marker in zip(named, cycle(COLOURS), cycle("oD^s")):
        joint = floats(minimal(experiment)).T * np.array(weights, dtype=float)
        joint = joint[joint.any(axis=1)]
        masses = joint.sum(axis=1)
        points = (joint / masses[:, None]) @ _TRIANGLE
        axes.fill(*_hull(points).T, facecolor=(colour, 0.08), edgecolor=(colour, 0.6))
        area = (450 if marker in "Ds" else 700) * masses + 3
        axes.scatter(points[:, 0], points[:, 1], area, colour, marker=marker, alpha=0.6, lw=0)
        keys += axes.plot([], [], marker, color=colour)
    centre = np.array(weights, dtype=float) @ _TRIANGLE
    keys += axes.plot(*centre, "+", color="black", markersize=9)
    axes.set(title="Posteriors (area: the signal's probability)", aspect="equal")
    axes.set(xlim=(-0.12, 1.12), ylim=(-0.12, 0.98))
    axes.set_axis_off()
    labels = [plain(name, 20) for name, _ in named]
    axes.legend(keys, [*labels, "the prior"], loc="upper left", frameon=False)


def _hull(points: np.ndarray) -> np.ndarray:
    from scipy.spatial import ConvexHull

    # QJ jiggles the input, so that points on one line still have a hull.
    return points if len(points) < 4 else points[ConvexHull(points, qhull_options="QJ").vertices]


def plot_risk(
    *experiments: Rows,
    problem: DecisionProblem | None = None,
    loss: Rows = None,
    prior: Weights = None,
    state: str | int | None = None,
    names: Sequence[str] | None = None,
) -> Picture:
    """Draw the Bayes risk as one state's prior goes from 0 to 1.

    The other states keep their proportions. The problem is given as for `bayes_risk`.

    Parameters
    ----------
    state
        The state to vary, by name or by position. By default it is the second of two, and otherwise
        the likeliest.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.plot_risk(bx.bec("1/2"), bx.bsc("1/5")).save("risk.svg")
    """
    picture, named = Picture(), with_names(experiments, names)
    draw_risk(picture.subplots(), named, problem_for(named[0][1], problem, loss, prior), state)
    return picture


def draw_risk(
    axes: Axes, named: Named, problem: DecisionProblem, state: str | int | None = None
) -> None:
    states, first = state_labels(named), named[0][1]
    if len(states) < 2:
        raise InputError("with one state there is only one prior, so nothing to draw")
    varied = _varied_state(first, problem, state)
    rest = [weight * (index != varied) for index, weight in enumerate(problem.prior)]
    rest = rest if any(rest) else [Fraction(index != varied) for index in range(len(rest))]
    others = np.array([weight / sum(rest) for weight in rest], dtype=float)
    marked = float(problem.prior[varied])
    shares = np.sort(np.append(np.linspace(0, 1, _PRIORS_DRAWN), marked))
    loss, unit = _drawable(problem.loss)
    lines, labels = [], []
    for (name, experiment), colour, dash in zip(named, cycle(COLOURS), cycle(DASHES)):
        P = floats(experiment)
        absent, certain = loss.T @ (P * others[:, None]), np.outer(loss[varied], P[varied])
        risks = [((1 - share) * absent + share * certain).min(axis=0).sum() for share in shares]
        lines += axes.plot(shares, risks, dash, color=colour)
        axes.plot(marked, np.interp(marked, shares, risks), "o", color=colour)
        risk = least_risk(experiment, problem.loss, problem.prior)
        labels.append(f"{plain(name, 28)}: {short(risk)}")
    axes.axvline(marked, color="0.7", linewidth=1, zorder=0)
    axes.set(title="Risk against the prior", xlabel=f"prior of {states[varied]}", xlim=(0, 1))
    axes.set_ylabel(f"Bayes risk{unit}")
    axes.margins(y=0.1)
    axes.legend(lines, labels, title=f"risk at {short(problem.prior[varied])}", loc="best")


def _varied_state(first: Experiment, problem: DecisionProblem, state: str | int | None) -> int:
    if state is None:
        return 1 if len(first) == 2 else problem.prior.index(max(problem.prior))
    if isinstance(state, str):
        return positions([state], state_names(first))[0]
    if whole(state, "a state's position") >= len(first):
        raise InputError(f"choose a state at positions 0 to {len(first) - 1}")
    return int(state)


def _drawable(loss: Matrix) -> tuple[np.ndarray, str]:
    """The loss in floats, and its unit if it is too large or too small for them."""
    rows = zip(loss.numerators, loss.denominators)
    largest = max(Fraction(max(map(abs, row)), one) for row, one in rows)
    if largest == 0 or 1e-100 < largest < 1e100:
        return floats(loss), ""
    scaled = Matrix([[entry / largest for entry in row] for row in loss])
    return floats(scaled), f", in units of {decimal(largest, 3)}"


def plot_garbling(garbling: Rows | Result[Any], names: Sequence[str] = ("P", "Q")) -> Picture:
    """Draw a garbling as a heat map, or the one in an answer of `dominates` or `deficiency`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.plot_garbling(bx.dominates(bx.bec("1/5"), bx.bsc("1/10"))).save("garbling.svg")
    """
    matrix = getattr(garbling, "garbling", garbling)
    if matrix is None:
        raise InputError("there is no garbling to draw: the first experiment does not dominate")
    picture = Picture(5.6, 4.6)
    draw_garbling(picture.subplots(), as_experiment(matrix), getattr(garbling, "names", names))
    return picture


def draw_garbling(axes: Axes, garbling: Experiment, names: Sequence[str]) -> None:
    first, second = (plain(str(name), 24) for name in names)
    values = floats(garbling)
    heat_map(
        axes,
        values,
        garbling.states,
        garbling.signals,
        label="probability",
        limits=(0, 1 if values.shape[1] <= 12 else values.max()),
        cell_text=lambda row, column: short(garbling[row, column]),
    )
    axes.set(title="The garbling", ylabel=f"signal of {first}", xlabel=f"signal of {second}")


def plot_comparison(
    answer: Comparison | Dominance, only: str = "all", prior: Weights = None
) -> Picture:
    """Draw an answer of `compare` or `dominates`: the pair, and the witness of each direction.

    Parameters
    ----------
    only
        "curves", "posteriors", "garbling" or "risk" picks one kind of panel.
    prior
        For the posteriors. Uniform by default.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.plot_comparison(bx.compare(bx.bec("1/2"), bx.bsc("1/5"))).save("pair.svg")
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
