"""Experiments, random variables, risks and Blackwell's order."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from blackwell_exact.certificates.facts.order import Garbling
from blackwell_exact.claims.language.operators import calculate
from blackwell_exact.claims.language.traced import Traced, operate, trace
from blackwell_exact.claims.language.words import data_path, remark, word
from blackwell_exact.errors import InputError
from blackwell_exact.model import families, operations, variables
from blackwell_exact.model.experiment import Experiment, aligned, as_experiment
from blackwell_exact.model.matrix import Matrix, Rows
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.order import deficiency as le_cam
from blackwell_exact.order import dominance
from blackwell_exact.risk.bayes import optimal_rule

Names = tuple[str, str]


@word(names=2)
def dominates(P: Rows, Q: Rows, *, solver: Any = None, names: Names) -> dominance.Dominance:
    return dominance.dominates(P, Q, solver=solver, names=names)


@word(names=2)
def compare(P: Rows, Q: Rows, *, solver: Any = None, names: Names) -> dominance.Comparison:
    return dominance.compare(P, Q, solver=solver, names=names)


def _relation_is(relation: str) -> Callable[..., Traced]:
    @word(names=2)
    def test(P: Rows, Q: Rows, *, names: Names) -> Traced:
        return operate("==", dominance.compare(P, Q, names=names), relation)

    return test


@word(names=2)
def deficiency(
    P: Rows, Q: Rows, prior: Any = None, *, solver: Any = None, names: Names
) -> le_cam.Deficiency:
    return le_cam.deficiency(P, Q, prior, solver=solver, names=names)


@word(names=2)
def deficiency_bounds(
    P: Rows, Q: Rows, prior: Any = None, *, width: Any = "1e-9", names: Names
) -> le_cam.DeficiencyBounds:
    return le_cam.deficiency_bounds(P, Q, prior, width=width, names=names)


@word(names=2)
def distance(P: Rows, Q: Rows, prior: Any = None, *, names: Names) -> Traced:
    P, Q = aligned(P, Q)
    forward = le_cam.deficiency(P, Q, prior, names=names)
    return operate("max", forward, le_cam.deficiency(Q, P, prior, names=(names[1], names[0])))


def garble(experiment: Rows, garbling: Rows) -> Traced:
    """Traced, so that `garble(P, K) == Q` has the checker multiply."""
    P = as_experiment(experiment)
    K = operations.garbling_of(P, garbling)
    image: Traced = calculate("@", P, K)
    image.value = Experiment(image.value, P.states, K.signals)
    return image


@word(names=3)
def garbles(garbling: Rows, P: Rows, Q: Rows, *, names: tuple[str, str, str]) -> Any:
    """Does the user's own garbling turn P into Q?"""
    P, Q = aligned(P, Q)
    K = operations.garbling_of(P, garbling)
    if P @ K == Q and K.signals in (None, Q.signals):
        return dominance.Dominance(Garbling(P, Q, K), P, Q, names[1:])
    image = garble(P, K)
    image.source = f"{names[1]} garbled by {names[0]}"
    return calculate("==", image, Q)


@word(names=3)
def separates(problem: Any, P: Rows, Q: Rows, *, names: tuple[str, str, str]) -> Traced:
    """Does Q do strictly better than P in the user's own problem, so that P cannot dominate it?"""
    if not isinstance(problem, DecisionProblem):
        raise InputError("write separates(DecisionProblem(loss, prior), P, Q)")
    P, Q = aligned(P, Q)
    states = P.states or Q.states
    risks = [trace(optimal_rule(each.named(states, each.signals), problem)) for each in (P, Q)]
    for risk, name in zip(risks, names[1:]):
        risk.source = f"the risk of {name}"
    return operate(">", *risks)


def _file_reader(name: str) -> Callable[..., Any]:
    def read(file: str, **options: Any) -> Any:
        reader = getattr(import_module("blackwell_exact.files.tables"), name)
        matrix, notes = reader(data_path(file), **options)
        for note in notes:
            remark(note)
        return matrix

    return read


def transpose(matrix: Rows) -> Matrix:
    return Matrix(list(zip(*Matrix(matrix))))


def _from(module: Any, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


WORDS: dict[str, Any] = {
    **_from(families, "bsc bec z_channel erasure randomised_response truncated_geometric"),
    **_from(families, "perfect blank"),
    **_from(operations, "product copies mixture restrict minimal posteriors"),
    **_from(variables, "uniform bernoulli distribution points about prior_of"),
    **{each.__name__: each for each in (Experiment, Matrix, DecisionProblem, transpose, garble)},
    **{each.__name__: each for each in (dominates, compare, garbles, separates)},
    **{each.__name__: each for each in (deficiency, deficiency_bounds, distance)},
    **dict.fromkeys(("risk", "bayes_risk", "optimal_rule"), optimal_rule),
    "table": _file_reader("read_table"),
    "loss_table": _file_reader("read_matrix"),
    "from_counts": Experiment.from_counts,
    "equivalent": _relation_is("equivalent"),
    "incomparable": _relation_is("incomparable"),
    "strictly_dominates": _relation_is("dominates"),
}
ATTRIBUTES = {
    "Dominance": "garbling problem",
    "Comparison": "relation forward backward",
    "Deficiency": "garbling problem",
    "DeficiencyBounds": "garbling problem",
    "OptimalRule": "actions",
    "DecisionProblem": "loss prior",
    "Matrix": "shape",
    "Experiment": "states signals",
    "Posterior": "signal probability belief",
}
