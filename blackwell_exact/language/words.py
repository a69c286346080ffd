"""The words that belong to no topic: logic, arithmetic, experiments and random variables."""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import INFINITY
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.language.items import items_of, whole_number, zipped
from blackwell_exact.language.operators import (
    Traced,
    calculate,
    connect,
    operate,
    settled,
    truth_of,
    uncounted,
)
from blackwell_exact.language.run import Deferred, by_name, data_path, read_data, remark, word
from blackwell_exact.model import operations, variables
from blackwell_exact.model.experiment import Experiment, NamedMatrix, as_experiment
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.problem import DecisionProblem


def _operands(given: tuple[Any, ...]) -> Iterator[Any]:
    return items_of(uncounted(given[0]) if len(given) == 1 else given)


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
    whole_ends = [whole_number(end, "each end of a range") for end in ends]
    if whole_ends[2:] == [0]:
        raise InputError("the step of a range cannot be 0")
    return range(*whole_ends)


def _length(items: Any) -> int:
    found = settled(items)
    is_lazy = isinstance(found, Iterator) or hasattr(found, "codes")
    return sum(1 for _ in items_of(found)) if is_lazy else len(found)


def garble(experiment: Rows, garbling: Rows) -> Traced:
    # It is traced, so that `garble(P, K) == Q` has the checker multiply.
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
    """The matrix with its rows as columns. Names go with them."""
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
_QUANTIFIER = """{0}(items)

{1}

The items are a list, a comprehension, or several arguments. A comprehension may run over a list, a
range, a finite space, or a space of every finite size such as `all_experiments()`. An item that is
not settled matters only if the others do not settle the answer. With no items it is {2}.
"""
_EXTREME = """{0}(numbers)

The {1} of a list, a comprehension or several numbers.

Of several random variables, it is taken outcome by outcome.
"""
MEANINGS = {
    "all": _QUANTIFIER.format("all", "Is every item true?", "true"),
    "any": _QUANTIFIER.format("any", "Is at least one item true?", "false"),
    "min": _EXTREME.format("min", "least"),
    "max": _EXTREME.format("max", "greatest"),
    "sum": "The sum of a list or a comprehension of numbers, matrices or random variables.",
    "abs": "The absolute value of a number.",
    "sqrt": "The square root of a number that is at least 0, as an exact real number.",
    "exp": "Euler's number to this power, as an exact real number.",
    "log": "The logarithm to the given base, or else the natural logarithm.\n\n"
    "Entropy and information are in bits, so compare those with `log2`.",
    "ln": "The natural logarithm of a positive number, as an exact real number.",
    "log2": "The logarithm to base 2 of a positive number, as an exact real number.",
    "implies": "Is the conclusion true, or else the premise false?\n\n"
    "Where the premise is false, the conclusion is not evaluated, and so need have no meaning.",
    "iff": "Are both true, or both false?",
    "range": "range(start, stop, step=1)\n\n"
    "The whole numbers from `start` up to, but not including, `stop`.\n\n"
    "`range(n)` is 0, 1, ..., n - 1.",
    "len": "The number of items in a list, of rows in a matrix, or of members in a finite space.",
    "zip": "The items of several lists side by side, as a list of tuples.\n\n"
    "The lists must have one length. Those that name their items are matched by name.",
    "inf": "Infinity, which is above every number. A divergence may equal it.",
    "Matrix": "A matrix of any exact numbers, from a list of rows.\n\n"
    "`states` names its rows and `signals` its columns. As a loss, its columns are the actions.",
    "table": "table(file, ...)\n\nThe experiment in a table file, such as a CSV file or a "
    "spreadsheet.\n\nThe path is taken from the claim file's folder. Named options say how to read "
    "it, as the page on table files describes. The certificate keeps the table as it was read.",
    "loss_table": "loss_table(file, ...)\n\nThe losses in a table file, with a row for each "
    "state and a column for each action.\n\nThe path is taken from the claim file's folder.",
}
ATTRIBUTES = {
    "DecisionProblem": "loss prior",
    "Matrix": "shape",
    "NamedMatrix": "states signals",
    "Posterior": "signal probability belief",
}
