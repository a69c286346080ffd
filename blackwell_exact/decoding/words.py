"""Linear readouts and similarity measures, on matrices and on finite random variables.

Rational measures and their square roots carry certificates. The rest need eigenvalues, so FLINT
decides them and the scope says that the standard-library checker does not.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from blackwell_exact.decoding.arithmetic import ENSD, IDENTITY, Regulariser, centring, read_matrix
from blackwell_exact.decoding.certified import certify, readout_measure
from blackwell_exact.decoding.certified import readout_kernel as certified_kernel
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.rules.decoding import Form
from blackwell_exact.language.run import STEP, trust
from blackwell_exact.model.experiment import NamedMatrix
from blackwell_exact.model.matrix import UserMatrix
from blackwell_exact.model.variables import RandomVariable, joint


def _load(module: str) -> Any:
    return import_module(f"blackwell_exact.decoding.{module}")


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple | list):
        for part in value:
            yield from _leaves(part)
    else:
        yield value


def _is_random(value: Any) -> bool:
    return any(isinstance(leaf, RandomVariable) for leaf in _leaves(value))


def _sampled(weights: Any, *values: Any) -> tuple[Any, ...]:
    """The weights, then each value with a row for each sample, or for each joint outcome."""
    given = [value for value in values if value is not None]
    if any(map(_is_random, given)):
        if weights is not None or not all(map(_is_random, given)):
            raise InputError("random variables bring their own weights, and mix with no matrices")
        law = joint(*given)
        columns = ([list(_leaves(value)) for value in column] for column in zip(*law))
        weights = list(law.values())
        values = tuple(None if value is None else next(columns) for value in values)
    samples, width = read_matrix(values[0], "X").shape
    spend(STEP * (20 + samples * width + width**3))
    return weights, *values


def _only_matrices(what: str, *values: Any) -> None:
    if any(map(_is_random, values)):
        raise InputError(f"{what} lists the samples in order, so it needs matrices, not variables")


def _named(measure: str) -> Callable[..., Any]:
    def word(X: Any, Y: Any, weights: Any = None, centre: bool = True) -> Any:
        weights, X, Y = _sampled(weights, X, Y)
        return certify(measure, X, Y, weights=weights, centre=centre)

    return word


def gulp(X: Any, Y: Any, ridge: Any = 0, weights: Any = None, centre: bool = True) -> Any:
    weights, X, Y = _sampled(weights, X, Y)
    return certify("gulp", X, Y, ridge, weights=weights, centre=centre)


def participation_ratio(X: Any, weights: Any = None, centre: bool = True) -> Any:
    weights, X = _sampled(weights, X)
    return readout_measure(
        "the participation ratio", "alignment", X, X, ENSD, weights=weights, centre=centre
    )


def _on_one_task(name: str, form: Form) -> Callable[..., Any]:
    def word(
        X: Any, Y: Any, z: Any, G: Any = IDENTITY, H: Any = None,
        weights: Any = None, centre: bool = True,
    ) -> Any:  # fmt: skip
        weights, X, Y, z = _sampled(weights, X, Y, z)
        if any(hasattr(entry, "is_Rational") for entry in _leaves(z)):  # an irrational task
            return getattr(_readouts(X, Y, G, H, weights, centre), form)(z)
        if read_matrix(z, "the task").shape[1] != 1:
            raise InputError("a task is one number for each sample")
        return readout_measure(name, form, X, Y, G, H, tasks=z, weights=weights, centre=centre)

    return word


def _mean_over_tasks(form: Form) -> Callable[..., Any]:
    def word(
        X: Any, Y: Any, G: Any = IDENTITY, H: Any = None, K_z: Any = None, tasks: Any = None,
        labels: Any = None, weights: Any = None, centre: bool = True,
    ) -> Any:  # fmt: skip
        if K_z is not None or (tasks is not None and labels is not None):
            _only_matrices("K_z", X, Y)
            mean = getattr(_readouts(X, Y, G, H, weights, centre), f"mean_{form}".replace(" ", "_"))
            return mean(K_z=K_z, tasks=tasks, labels=labels)
        weights, X, Y, tasks, labels = _sampled(weights, X, Y, tasks, labels)
        if labels is not None:
            named = [tuple(_leaves(label)) for label in labels]
            classes = dict.fromkeys(named)
            spend(len(named) * len(classes))
            tasks = [[int(label == each) for each in classes] for label in named]
        return readout_measure(
            f"the mean {form}", form, X, Y, G, H, tasks=tasks, weights=weights, centre=centre
        )

    return word


def _arithmetic() -> Any:
    trust("FLINT")
    return _load("rationals").Algebraics()


def _readouts(X: Any, Y: Any, G: Any, H: Any, weights: Any, centre: bool) -> Any:
    weights, X, Y = _sampled(weights, X, Y)
    return _load("tasks").Readouts(_arithmetic(), X, Y, G, H, weights, centring(centre))


def _spectral(read: Callable[[Any], Any], ordered: bool = False) -> Callable[..., Any]:
    def word(
        X: Any, Y: Any, G: Any = IDENTITY, H: Any = None, weights: Any = None, centre: bool = True
    ) -> Any:
        if ordered:
            _only_matrices("a task", X, Y)
        return read(_readouts(X, Y, G, H, weights, centre))

    return word


def debiased_cka(X: Any, Y: Any) -> Any:
    moments = _readouts(X, Y, IDENTITY, None, None, True).moments
    return _load("measures").similarity_of(moments).debiased_cka


def readout_kernel(X: Any, G: Any = IDENTITY, weights: Any = None, centre: bool = True) -> Any:
    _only_matrices("a kernel", X)
    weights, X = _sampled(weights, X)
    return certified_kernel(X, G, weights=weights, centre=centre)


def readout_weights(
    X: Any, z: Any, G: Any = IDENTITY, weights: Any = None, centre: bool = True
) -> list[Any]:
    weights, X, z = _sampled(weights, X, z)
    return list(_readouts(X, X, G, None, weights, centre).x.weights(z))


def covariance(X: Any, Y: Any = None, weights: Any = None, centre: bool = True) -> Matrix:
    pair = _readouts(X, X if Y is None else Y, IDENTITY, None, weights, centre)
    return NamedMatrix(pair.moments.cross(0, 1))


def _square(rows: Any) -> Matrix:
    matrix = UserMatrix(rows)
    if len(matrix) != matrix.shape[1]:
        raise InputError(f"the matrix must be square, not {len(matrix)} x {matrix.shape[1]}")
    return matrix


def trace(matrix: Any) -> Any:
    return sum(row[place] for place, row in enumerate(_square(matrix)))


def eigenvalues(matrix: Any) -> list[Any]:
    square = _square(matrix)
    spend(STEP * len(square) ** 3)
    return list(_arithmetic().eigenvalues(square))


WORDS = {
    "regulariser": Regulariser,
    "cka": _named("cka"),
    "cca": _named("cca"),
    "ensd": _named("ensd"),
    "gulp": gulp,
    "debiased_cka": debiased_cka,
    "participation_ratio": participation_ratio,
    "procrustes": _spectral(lambda pair: pair.procrustes),
    "bures": _spectral(lambda pair: pair.procrustes),
    "procrustes_bounds": _spectral(lambda pair: pair.bounds),
    "readout_kernel": readout_kernel,
    "readout_weights": readout_weights,
    "alignment": _on_one_task("the alignment", "alignment"),
    "readout_distance": _on_one_task("the distance", "distance"),
    "mean_alignment": _mean_over_tasks("alignment"),
    "mean_squared_distance": _mean_over_tasks("squared distance"),
    "best_alignment": _spectral(lambda pair: pair.best.value),
    "worst_alignment": _spectral(lambda pair: pair.worst.value),
    "largest_readout_distance": _spectral(lambda pair: pair.farthest.value),
    "best_task": _spectral(lambda pair: list(pair.best.task), ordered=True),
    "worst_task": _spectral(lambda pair: list(pair.worst.task), ordered=True),
    "covariance": covariance,
    "trace": trace,
    "eigenvalues": eigenvalues,
}
_KERNELS = """

X and Y are matrices with a row for each of M samples, or finite random variables. Columns are
centred unless `centre` is false, and C is the covariance. K = X G^+ X^T / M is the readout kernel,
which turns a task z into the optimal linear readout's predictions. A regulariser G or H is
`regulariser(a, b)`, 'ensd' or a matrix. H serves Y, and is G by default."""
_SUMMARIES = {
    "cka": "Linear centred kernel alignment: the cosine between the kernels for G = I.",
    "cca": "The sum of squared canonical correlations, over sqrt(rank X rank Y).",
    "ensd": "The effective number of shared dimensions: Tr(K_X K_Y) for G = (Tr C^2 / Tr C) I.",
    "gulp": "The GULP distance: the Frobenius norm of K_X - K_Y for G = C + ridge I.",
    "debiased_cka": "Linear CKA from the unbiased estimate of HSIC, which can be negative.",
    "participation_ratio": "The effective number of dimensions: (Tr C)^2 / Tr C^2.",
    "procrustes": "The distance up to rotation between X G^-1/2 / sqrt(M) and its like for Y.",
    "bures": "The Bures distance between the two readout kernels, which equals `procrustes`.",
    "procrustes_bounds": "Bounds `.lower` and `.upper` on `.squared_procrustes`, from K_X - K_Y.",
    "readout_kernel": "The matrix K that turns a task into the optimal readout's predictions.",
    "readout_weights": "The weights G^+ X^T z / M of the optimal linear readout for the task z.",
    "alignment": "The inner product z^T K_X K_Y z of the two readouts' predictions for the task z.",
    "readout_distance": "The distance |K_X z - K_Y z| between the two readouts' predictions.",
    "mean_alignment": "The mean alignment Tr(K_X K_z K_Y) over tasks, where K_z = E[z z^T].",
    "mean_squared_distance": "The mean over tasks of the squared distance between the readouts.",
    "best_alignment": "The greatest alignment of the two readouts, over tasks of length 1.",
    "worst_alignment": "The least alignment of the two readouts, over tasks of length 1.",
    "largest_readout_distance": "The greatest `readout_distance` over tasks of length 1.",
    "best_task": "A task of length 1 on which the two readouts align most.",
    "worst_task": "A task of length 1 on which the two readouts align least.",
}
MEANINGS = {name: summary + _KERNELS for name, summary in _SUMMARIES.items()} | {
    "covariance": "The covariance matrix of X with Y, or with itself, as a mean over the samples.",
    "trace": "The sum of a square matrix's diagonal.",
    "eigenvalues": "The exact eigenvalues of a symmetric matrix, in rising order.",
}
for _name in ("mean_alignment", "mean_squared_distance"):
    MEANINGS[_name] += (
        "\n\nK_z is I unless you give it, or `tasks` with an equally likely one in each column, "
        "or `labels` for one 0-1 task a class."
    )
ATTRIBUTES = {
    "ProcrustesBounds": "lower squared_procrustes upper lower_slack upper_slack squared_distance "
    "total_trace participation_ratio"
}
