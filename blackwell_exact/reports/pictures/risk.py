"""Bayes risk against the prior."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from blackwell_exact.certificates.facts.risk import least_risk
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import decimal
from blackwell_exact.model.experiment import Experiment, positions
from blackwell_exact.model.matrix import Matrix, Rows
from blackwell_exact.model.numbers import whole
from blackwell_exact.model.problem import DecisionProblem, numbered
from blackwell_exact.reports.figures import COLOURS, DASHES, Picture, plain, short
from blackwell_exact.reports.pictures.names import Named, state_labels, with_names
from blackwell_exact.risk.bayes import problem_for

_PRIORS_DRAWN = 301


def plot_risk(
    *experiments: Rows,
    problem: DecisionProblem | None = None,
    loss: Rows = None,
    prior: Any = None,
    state: str | int | None = None,
    names: Sequence[str] | None = None,
) -> Picture:
    """Bayes risk as one state's prior goes from 0 to 1, the others keeping their proportions."""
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
        P = experiment.to_numpy()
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
        return positions([state], first.states or numbered("state", len(first)))[0]
    if whole(state, "a state's position") >= len(first):
        raise InputError(f"choose a state at positions 0 to {len(first) - 1}")
    return int(state)


def _drawable(loss: Matrix) -> tuple[np.ndarray, str]:
    """The loss in floats, and its unit if it is too large or too small for them."""
    rows = zip(loss.numerators, loss.denominators)
    largest = max(Fraction(max(map(abs, row)), one) for row, one in rows)
    if largest == 0 or 1e-100 < largest < 1e100:
        return loss.to_numpy(), ""
    scaled = Matrix([[entry / largest for entry in row] for row in loss])
    return scaled.to_numpy(), f", in units of {decimal(largest, 3)}"
