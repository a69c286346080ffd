"""The words that belong to no topic: logic, arithmetic, experiments and random variables."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import INFINITY
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.language.items import items_of as items_of
from blackwell_exact.language.items import zipped
from blackwell_exact.language.operators import (
    Traced,
    calculate,
    connect,
    operate,
    plain,
    settled,
    truth_of,
)
from blackwell_exact.language.run import Deferred, by_name, data_path, read_data, remark, word
from blackwell_exact.model import operations, variables
from blackwell_exact.model.experiment import Experiment, NamedMatrix, as_experiment
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import whole
from blackwell_exact.model.problem import DecisionProblem


def _operands(given: tuple[Any, ...]) -> Iterator[Any]:
    return items_of(given[0] if len(given) == 1 else given)


def _connective(name: str) -> Callable[..., Traced]:
    return lambda first, *others: connect(name, _operands((first, *others)))


def _extreme(name: str) -> Callable[..., Any]:
    def extreme(*numbers: Any) -> Any:
        operands = list(_operands(numbers))
        if not operands:
            raise InputError(f"an empty list has no {name}")
        return calculate(name, *operands)

    return extreme


def _sum(numbers: Any) -> Any:
    return calculate("+", *(list(items_of(numbers)) or [0]))


@word(lazy={"conclusion": ()})
def _implies(premise: Any, conclusion: Deferred) -> Traced:
    if truth_of(premise) is False:
        return operate("implies", premise)
    truth_of(consequence := conclusion.evaluate())
    return operate("implies", premise, consequence)


def _log(number: Any, base: Any = None) -> Any:
    if base is None:
        remark("log is the natural logarithm; log2 gives bits, as entropy does.")
        return calculate("log", number)
    return calculate("/", calculate("log", number), calculate("log", base))


def _range(*ends: Any) -> range:
    if not 1 <= len(ends) <= 3:
        raise InputError("write range(stop), range(start, stop) or range(start, stop, step)")
    return range(*[whole(plain(end), "each end of a range", least=-(10**18)) for end in ends])


def _length(items: Any) -> int:
    found = settled(items)
    is_lazy = isinstance(found, Iterator) or hasattr(found, "codes")
    return sum(1 for _ in items_of(found)) if is_lazy else len(found)


def garble(experiment: Rows, garbling: Rows) -> Traced:
    """Traced, so that `garble(P, K) == Q` has the checker multiply."""
    P = as_experiment(experiment)
    K = operations.garbling_of(P, garbling)
    image: Traced = calculate("@", P, K)
    image.value = Experiment(image.value)
    return image


def _file_reader(word: str, reader: str, convert: Callable[[Any], Any]) -> Callable[..., Any]:
    def read(file: str, **options: Any) -> Any:
        def from_disk() -> list[NamedMatrix]:
            tables = import_module("blackwell_exact.files.tables")
            matrix, notes = getattr(tables, reader)(data_path(file), **options)
            for note in notes:
                remark(note)
            return [convert(matrix)]

        given = "".join(f", {key}={value!r}" for key, value in options.items())
        (matrix,) = read_data(f"{word}({file!r}{given})", from_disk)
        return convert(matrix)

    return read


def transpose(matrix: Rows) -> Matrix:
    given = NamedMatrix(matrix)
    return NamedMatrix(list(zip(*given)), given.signals, given.states)


LOGIC: dict[str, Any] = {  # these see traced values, and keep the trace
    "all": _connective("and"),
    "any": _connective("or"),
    "min": _extreme("min"),
    "max": _extreme("max"),
    "sum": _sum,
    "abs": lambda number: calculate("abs", number),
    "sqrt": lambda number: calculate("sqrt", number),
    "exp": lambda number: calculate("exp", number),
    "log": _log,
    "ln": lambda number: calculate("log", number),
    "log2": lambda number: calculate("log2", number),
    "implies": _implies,
    "iff": lambda first, second: operate("iff", first, second),
    "range": _range,
    "len": _length,
    "zip": zipped,
}


_OPERATIONS = (
    "bsc bec z_channel erasure randomised_response truncated_geometric perfect blank "
    "product copies mixture restrict minimal posteriors"
)
_VARIABLES = "uniform bernoulli distribution points about prior_of through"
WORDS: dict[str, Any] = {
    **LOGIC,
    **{name: getattr(operations, name) for name in _OPERATIONS.split()},
    **{name: getattr(variables, name) for name in _VARIABLES.split()},
    **by_name(Experiment, Experiment.from_counts, DecisionProblem, transpose, garble),
    "Matrix": NamedMatrix,
    "inf": INFINITY,
    "table": _file_reader("table", "read_table", as_experiment),
    "loss_table": _file_reader("loss_table", "read_matrix", NamedMatrix),
}
ATTRIBUTES = {
    "DecisionProblem": "loss prior",
    "Matrix": "shape",
    "NamedMatrix": "states signals",
    "Posterior": "signal probability belief",
}
