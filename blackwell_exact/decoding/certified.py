"""The measures that are rational, or the root of a rational, as answers with certificates."""

from fractions import Fraction
from typing import Any

from blackwell_exact.decoding.arithmetic import (
    COVARIANCE,
    ENSD,
    IDENTITY,
    Features,
    PerSample,
    Real,
    Regulariser,
    centring,
    in_one_order,
    read_matrix,
)
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.decoding import Form, Probe, ReadoutKernel, ReadoutMeasure
from blackwell_exact.model.matrix import UserMatrix
from blackwell_exact.model.numbers import exact
from blackwell_exact.results import Quantity, ask


class Measure(Quantity[Any]):
    """`.value` is a Fraction, a square root that prints as one, or a kernel."""

    def __init__(self, fact: Fact[Any], name: str) -> None:
        super().__init__(fact)
        self.name = name

    def summary(self) -> str:
        from blackwell_exact.decoding.expressions import show_number

        value = self.value
        return (
            f"{self.name} is {value.inline() if isinstance(value, Matrix) else show_number(value)}"
        )


def certify(
    measure: str,
    X: Features,
    Y: Features,
    ridge: Real = 0,
    *,
    weights: PerSample = None,
    centre: bool = True,
) -> Measure:
    """Compute a similarity measure exactly, with a certificate that anyone can recheck.

    Parameters
    ----------
    measure
        "cka", "cca", "gulp" or "ensd".
    X, Y
        Small rational arrays, with a row for each sample.
    ridge, weights, centre
        As for `similarity`.

    Returns
    -------
    Measure
        `.value` is a Fraction or a square root, and `.save(path)` writes the certificate.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.decoding.certify("cka", [-2, -1, 1, 2], [0, 0, 1, 2]).value
    Fraction(10, 11)
    """
    recipes: dict[str, tuple[Form, Any]] = {
        "cka": ("cosine", IDENTITY),
        "cca": ("cosine", COVARIANCE),
        "gulp": ("distance", Regulariser(1, ridge)),
        "ensd": ("alignment", ENSD),
    }
    if measure not in recipes:
        raise InputError(f"only {', '.join(recipes)} have certificates, not {measure!r}")
    form, G = recipes[measure]
    return readout_measure(measure.upper(), form, X, Y, G, weights=weights, centre=centre)


def readout_measure(
    name: str,
    form: Form,
    X: Any,
    Y: Any,
    G: Any,
    H: Any = None,
    *,
    tasks: Any = None,
    weights: Any = None,
    centre: bool = True,
) -> Measure:
    named = {"X": X, "Y": Y, "the tasks": tasks, "the weights": weights}
    X, Y, tasks, weights = in_one_order(named).values()
    X, Y = read_matrix(X, "X"), read_matrix(Y, "Y")
    tasks = None if tasks is None else read_matrix(tasks, "the tasks")
    probes = _probe(X, G, "X"), _probe(Y, G if H is None else H, "Y")
    given = form, *probes, _weights(weights, X), centring(centre), tasks

    def propose() -> ReadoutMeasure:
        from blackwell_exact.decoding.kernels import require_variation
        from blackwell_exact.decoding.rationals import Rationals
        from blackwell_exact.decoding.tasks import Readouts

        pair = Readouts(Rationals(), X, Y, G, H, weights, centre)
        if form == "cosine":
            for place in (0, 1):
                require_variation(pair.moments, place, name)
            return ReadoutMeasure(*given, exact(pair.kernels.squared_cosine))
        mean = pair.mean_alignment if form == "alignment" else pair.mean_squared_distance
        return ReadoutMeasure(*given, mean(tasks=tasks))

    return Measure(ask(("readout_measure", *given), propose), name)


def readout_kernel(X: Any, G: Any, *, weights: Any = None, centre: bool = True) -> Measure:
    X, weights = in_one_order({"X": X, "the weights": weights}).values()
    X = read_matrix(X, "X")
    given = _probe(X, G, "X"), _weights(weights, X), centring(centre)

    def propose() -> ReadoutKernel:
        from blackwell_exact.decoding.tasks import readout

        found = readout(X, G, exact=True, weights=weights, centre=centre)
        return ReadoutKernel(*given, UserMatrix(found.kernel))

    return Measure(ask(("readout_kernel", *given), propose), "the readout kernel")


def _probe(X: Matrix, G: Any, name: str) -> Probe:
    if isinstance(G, Regulariser):
        return Probe(X, exact(G.a), exact(G.b), None)
    is_ensd = isinstance(G, str) and G == ENSD
    return Probe(
        X, Fraction(0), None, None if is_ensd else read_matrix(G, f"the regulariser of {name}")
    )


def _weights(weights: Any, X: Matrix) -> tuple[Fraction, ...]:
    column = [[1]] * len(X) if weights is None else read_matrix(weights, "weights")
    if len(column[0]) != 1:
        raise InputError("the weights are one number for each sample")
    return tuple(Fraction(row[0]) for row in column)
