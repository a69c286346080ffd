"""Finite random variables on one space, and the experiment that one gives about another.

The space is a product of independent sources. A variable is a table over the sources it depends on.
"""

from __future__ import annotations

import itertools
import operator
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from math import prod
from typing import Any, TypeAlias

from blackwell_exact.errors import InputError, clipped, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import as_text, show
from blackwell_exact.model.experiment import Experiment, as_experiment
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import Law, RowNumbers, ValueNames, listed, matched, positions
from blackwell_exact.model.numbers import Number, exact, probability
from blackwell_exact.model.problem import Weights, read_prior

OUTCOMES = 1_000_000  # of a joint probability space

Value: TypeAlias = Any  # a number, a word, or a tuple of values
Variable: TypeAlias = Any  # a random variable, a number, or a tuple of these
_SHARED_POINTS = "points"
_NUMERAL = re.compile(r"-?[0-9]{1,99}(?:/[1-9][0-9]{0,98})?")


@dataclass(frozen=True, eq=False)
class Source:
    """Independent of every source with another key."""

    key: object
    probabilities: tuple[Fraction, ...]


def _lifted(operation: Callable[[Any, Any], Any], swap: bool = False) -> Callable[..., Any]:
    def on_numbers(left: Value, right: Value) -> Value:
        if isinstance(left, tuple | str) or isinstance(right, tuple | str):
            raise InputError("arithmetic needs variables whose values are single numbers")
        if operation is operator.truediv and right == 0:
            raise InputError("a random variable is divided by zero")
        return operation(left, right)

    if swap:
        return lambda self, other: apply(on_numbers, other, self)
    return lambda self, other: apply(on_numbers, self, other)


def _matching(relation: Callable[[Any, Any], bool]) -> Callable[..., Any]:
    """Without this, `Y == 1` would be False, which passes for a constant variable."""

    def compare(self: RandomVariable, other: Any) -> Any:
        if other is None:
            return NotImplemented
        if isinstance(other, str):
            refuse_foreign_word(self, _read_value(other))
        return apply(lambda left, right: int(relation(left, right)), self, other)

    return compare


def refuse_foreign_word(*sides: Any) -> None:
    """A misspelt word would make a variable that is always 0."""
    for variable, text in (sides, sides[::-1]):
        if isinstance(text, str) and text not in variable.values:
            values = list(dict.fromkeys(map(str, variable.values)))
            hint = suggestion(text, values) or f"; its values are {listed(values)}"
            raise InputError(f"the variable is never {text!r}{hint}")


def _exclusive_or(left: Value, right: Value) -> int:
    if not all(type(x) is Fraction and x.denominator == 1 and x >= 0 for x in (left, right)):
        raise InputError("^ needs variables whose values are whole numbers from 0 up")
    return int(left) ^ int(right)


@dataclass(frozen=True, eq=False)
class RandomVariable:
    """Supports + - * / ^, abs, indexing, and == != < <= > >= (giving 0 or 1), all pointwise."""

    sources: tuple[Source, ...]
    values: tuple[Value, ...]  # one for each outcome of the sources, the last varying fastest
    in_rising_order: bool = True  # false if the user listed its values, and in another order

    __add__, __radd__ = _lifted(operator.add), _lifted(operator.add, swap=True)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(operator.sub, swap=True)
    __mul__, __rmul__ = _lifted(operator.mul), _lifted(operator.mul, swap=True)
    __truediv__, __rtruediv__ = _lifted(operator.truediv), _lifted(operator.truediv, swap=True)
    __lt__, __le__ = _lifted(operator.lt), _lifted(operator.le)
    __gt__, __ge__ = _lifted(operator.gt), _lifted(operator.ge)
    __eq__, __ne__, __hash__ = _matching(operator.eq), _matching(operator.ne), object.__hash__
    __xor__ = __rxor__ = _lifted(_exclusive_or)

    def __or__(self, other: Any) -> Any:
        raise InputError("write a condition as entropy(X, given=Y), and 'or' as X + Y > 0")

    def __neg__(self) -> Any:
        return self * -1

    def __abs__(self) -> Any:
        return self * (2 * (self > 0) - 1)

    def __getitem__(self, index: int) -> RandomVariable:
        if not all(isinstance(v, tuple) and -len(v) <= index < len(v) for v in self.values):
            raise InputError(f"this variable's values have no position {index}")
        return replace(
            apply(operator.itemgetter(index), self), in_rising_order=self.in_rising_order
        )

    __iter__ = None  # indexing alone would make Python treat it as a sequence

    def __bool__(self) -> bool:
        raise InputError("a random variable is neither true nor false")

    def __repr__(self) -> str:
        values, names = _values_of(self)
        outcomes = [f"{show_value(value)}: {show(mass)}" for value, mass in zip(values, names.law)]
        return f"RandomVariable({', '.join(outcomes[:12])}{', ...' * (len(outcomes) > 12)})"


def uniform(*values: Value) -> RandomVariable:
    """A new random variable, independent of all others, that takes each value equally often.

    A value is a number, a word in quotes, or a tuple of these. Arithmetic and comparisons act on
    variables outcome by outcome, and a truth is 0 or 1.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> X, Y = bx.uniform(0, 1), bx.uniform(0, 1)
    >>> X + Y
    RandomVariable(0: 1/4, 1: 1/2, 2: 1/4)
    >>> X + X
    RandomVariable(0: 1/2, 2: 1/2)
    """
    _refuse_lone_list("uniform", values)
    return distribution(values, None)


def bernoulli(chance: Number) -> RandomVariable:
    """A new independent random variable that is 1 with the probability `chance`, and else 0.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.bernoulli("1/3")
    RandomVariable(0: 2/3, 1: 1/3)
    """
    p = probability(chance, "the probability of 1")
    return distribution((0, 1), (1 - p, p))


def distribution(values: Sequence[Value], probabilities: Weights = None) -> RandomVariable:
    """A new independent random variable that takes these values with these probabilities.

    The probabilities sum to 1, and are equal by default.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.distribution(["sick", "well"], ["1/10", "9/10"])
    RandomVariable(sick: 1/10, well: 9/10)
    """
    variable = _on_source(object(), cells(values), probabilities)
    return replace(variable, in_rising_order=_are_rising(variable.values))


def points(*values: Value, weights: Weights = None) -> RandomVariable:
    """A random variable given by its value at each point of one shared sample space.

    Every `points(...)` lives on the same points, so several of them are the columns of one data
    set. They all need the same length and `weights`. The points are equally likely by default.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> label, feature = bx.points(0, 0, 1, 1), bx.points(5, 7, 7, 7)
    >>> label * feature
    RandomVariable(0: 1/2, 7: 1/2)
    """
    if weights is None:
        _refuse_lone_list("points", values)
    return _on_source(_SHARED_POINTS, values, weights)


def through(variable: Variable, channel: Rows) -> RandomVariable:
    """The channel's output when the variable is its input: a law of row x wherever X = x.

    Its noise is new, and independent of all else. A channel that names its states is matched to
    the variable's values by name. Otherwise the value k takes row k, counting from 0, or if there
    is no such row for each, the values take the rows in rising order. The output's values are the
    channel's signals, or 0, 1, ... if it names none.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.through(bx.bernoulli("1/2"), bx.z_channel("1/2"))
    RandomVariable(0: 3/4, 1: 1/4)
    """
    X, K = as_operand(variable), as_experiment(channel)
    row_of = _rows_for(X, K)
    outputs = [_named_value(name) for name in K.signals or map(str, range(K.shape[1]))]
    # One number drawn evenly from 0 to 1 serves every row, so it is cut wherever a row's sums lie.
    sums = {row: list(itertools.accumulate(K[row])) for row in row_of.values()}
    every = sorted([Fraction(0), *itertools.chain(*sums.values())])
    steps = [(low, high) for low, high in itertools.pairwise(every) if low != high]
    images = {row: [outputs[bisect(own, low)] for low, _ in steps] for row, own in sums.items()}
    noise = Source(object(), tuple([high - low for low, high in steps]))
    limits.at_most(OUTCOMES, len(X.values) * len(steps), "outcomes of the random variables")
    values = tuple([y for x in X.values for y in images[row_of[x]]])
    return RandomVariable((*X.sources, noise), values, _are_rising(outputs))


def _rows_for(X: RandomVariable, K: Experiment) -> dict[Value, int]:
    values = sorted(dict.fromkeys(X.values), key=value_order)
    names = names_of(X, values, [0] * len(values))
    is_named = K.states and not (isinstance(K.states, RowNumbers) and set(K.states) != set(names))
    if is_named:
        return dict(zip(values, positions(names, K.states or (), "value")))
    matched(names, None, "value")
    if all(type(x) is Fraction and x.denominator == 1 and 0 <= x < len(K) for x in values):
        return {x: int(x) for x in values}
    if len(values) != len(K):
        raise InputError(
            f"the variable has the {len(values)} values {listed(names)} but the channel has "
            f"{len(K)} rows; give it one row for each value, or name its states"
        )
    return {x: row for row, x in enumerate(values)}


def _named_value(name: str) -> Value:
    """A number if the name is how that number is written, and otherwise the word itself."""
    return (
        Fraction(name) if _NUMERAL.fullmatch(name) and str(Fraction(name)) == name else _Word(name)
    )


class _Word(str):
    """A word that need not start with a letter."""


def has_variable(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return any(map(has_variable, value))
    return isinstance(value, RandomVariable)


def _refuse_lone_list(word: str, values: Sequence[Value]) -> None:
    if len(values) == 1 and isinstance(values[0], Iterable) and not isinstance(values[0], str):
        raise InputError(
            f"{word} takes its values one by one, as in {word}(0, 1), and one list would be a "
            "constant; for a list of values, use distribution(values)"
        )


def _are_rising(values: Sequence[Value]) -> bool:
    """Do they first appear in rising order?"""
    distinct = list(dict.fromkeys(values))
    return distinct == sorted(distinct, key=value_order)


def _on_source(key: object, values: Sequence[Value], probabilities: Weights) -> RandomVariable:
    if not values:
        raise InputError("a random variable needs at least one value")
    try:
        law = read_prior(probabilities, len(values))
    except InputError as error:
        raise InputError(f"the probabilities are a prior over the values, and {error}") from None
    return RandomVariable((Source(key, law),), tuple(map(_read_value, values)))


def _read_value(value: Value) -> Value:
    if isinstance(value, tuple | list):
        return tuple(map(_read_value, value))
    if isinstance(value, str) and (value[:1].isalpha() or type(value) is _Word):
        return value
    return exact(value)


def as_variable(value: Variable) -> RandomVariable:
    """A variable from a variable, a number, or nested tuples of these."""
    _refuse_quoted_name(value)
    return as_operand(value)


def _refuse_quoted_name(value: Variable) -> None:
    if isinstance(value, tuple | list):
        for part in value:
            _refuse_quoted_name(part)
    elif isinstance(value, str) and has_word(_read_value(value)):
        raise InputError(
            f"{clipped(value)!r} in quotes is a word, and not a random variable; write a "
            "variable's name with no quotes, or 0 for a constant"
        )


def as_operand(value: Variable) -> RandomVariable:
    """The same where a word is a value, as in Y == "sick"."""
    if isinstance(value, RandomVariable):
        return value
    if isinstance(value, tuple | list):
        sources, columns = _on_one_space(value)
        rising = all(getattr(part, "in_rising_order", True) for part in value)
        return RandomVariable(sources, tuple(zip(*columns)) or ((),), rising)
    return RandomVariable((), (_read_value(value),))


def apply(function: Callable[..., Value], *variables: Variable) -> RandomVariable:
    """The variable function(X, Y, ...), outcome by outcome."""
    sources, columns = _on_one_space(variables)
    values = tuple(map(_read_value, map(function, *columns)))
    return RandomVariable(sources, values, not any(map(has_word, values)))


def joint(*variables: Variable) -> dict[tuple[Value, ...], Fraction]:
    """The joint law: each tuple of values that has positive probability, with that probability."""
    _refuse_quoted_name(variables)
    sources, columns = _on_one_space(variables)
    masses: Sequence[Fraction] = [Fraction(1)]
    for index, source in enumerate(sources):
        factors = source.probabilities
        masses = [mass * factor for mass in masses for factor in factors] if index else factors
    law: dict[tuple[Value, ...], Fraction] = {}
    for values, mass in zip(zip(*columns), masses):
        if mass != 0:
            earlier = law.get(values)
            law[values] = mass if earlier is None else earlier + mass
    return law


def about(label: Variable, representation: Variable) -> Experiment:
    """The experiment that one random variable is about another.

    Its entry for the state y and the signal z is P(representation = z | label = y). The values of
    each stand in rising order, and name the states and the signals. A tuple of variables stands for
    all of them together.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Y = bx.uniform(0, 1)
    >>> print(bx.about(Y, Y + bx.bernoulli("1/4")))
         0    1    2
    0  3/4  1/4    0
    1    0  3/4  1/4
    """
    if any(
        type(each) is list and each and not has_variable(each) for each in (label, representation)
    ):
        raise InputError(
            "about takes random variables, and a list of values would be one constant; "
            "for values that were seen together, write points(0, 0, 1) and points(0, 1, 1)"
        )
    Y, Z = as_variable(label), as_variable(representation)
    law = joint(Y, Z)
    (labels, states), (values, signals) = _margin(Y, law, 0), _margin(Z, law, 1)
    limits.at_most(limits.MATRIX_ENTRIES, len(labels) * len(values), "entries in a matrix")
    weights = [[law.get((y, z), 0) for z in values] for y in labels]
    return Experiment.from_counts(weights, states, signals)


def prior_of(label: Variable) -> Law:
    """The law of a random variable, as a prior over the states of `about(label, ...)`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> Y = bx.bernoulli("1/10")
    >>> print(bx.bayes_risk(bx.about(Y, 0), prior=bx.prior_of(Y)))
    1/10
    """
    _, states = _values_of(as_variable(label))
    return Law.of(states.law, states)


def _values_of(variable: RandomVariable) -> tuple[list[Value], ValueNames]:
    return _margin(variable, joint(variable), 0)


def _margin(
    variable: RandomVariable, law: dict[tuple[Value, ...], Fraction], place: int
) -> tuple[list[Value], ValueNames]:
    masses: dict[Value, list[Fraction]] = {}
    for outcome, mass in law.items():
        masses.setdefault(outcome[place], []).append(mass)
    values = sorted(masses, key=value_order)
    return values, names_of(variable, values, [reduce(operator.add, masses[x]) for x in values])


def names_of(variable: RandomVariable, values: Sequence[Value], law: Sequence[Any]) -> ValueNames:
    """Numbers have an order of their own. Words have one only where the user's list agrees."""
    has_words = any(has_word(value) for value in values)
    as_written = variable.in_rising_order and not (has_words and not _are_rising(variable.values))
    return ValueNames.of(map(_name, values), law, as_written or len(values) == 1)


def has_word(value: Value) -> bool:
    return any(map(has_word, value)) if isinstance(value, tuple) else isinstance(value, str)


def value_order(value: Value) -> Any:
    """A sort key that orders numbers, words and tuples together."""
    if isinstance(value, tuple):
        return 2, tuple(map(value_order, value))
    return int(isinstance(value, str)), value


def show_value(value: Value, number: Callable[[Any], str] = show) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(show_value(part, number) for part in value)}{',' * (len(value) == 1)})"
    return number(value)


def _name(value: Value) -> str:
    return show_value(value, as_text)


def _on_one_space(values: Sequence[Value]) -> tuple[tuple[Source, ...], list[Sequence[Value]]]:
    variables = list(map(as_operand, values))
    sources: dict[object, Source] = {}
    for source in (source for variable in variables for source in variable.sources):
        known = sources.setdefault(source.key, source)
        if known is not source and known.probabilities != source.probabilities:
            raise InputError(
                "every points(...) shares its points, so all need the same length and weights; "
                f"found {len(known.probabilities)} values and {len(source.probabilities)}"
            )
    sizes = {key: len(source.probabilities) for key, source in sources.items()}
    limits.at_most(OUTCOMES, prod(sizes.values()), "outcomes of the random variables")
    return tuple(sources.values()), [_spread(variable, sizes) for variable in variables]


def _spread(variable: RandomVariable, sizes: dict[object, int]) -> Sequence[Value]:
    """The variable's value at each outcome of a space that includes its sources."""
    keys = [source.key for source in variable.sources]
    if keys == list(sizes):
        return variable.values
    strides = {key: prod(sizes[later] for later in keys[i + 1 :]) for i, key in enumerate(keys)}
    steps = [[i * strides.get(key, 0) for i in range(size)] for key, size in sizes.items()]
    return [variable.values[sum(offsets)] for offsets in itertools.product(*steps)]
