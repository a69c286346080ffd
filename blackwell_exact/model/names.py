"""Names of states, signals and actions, and the one way that two lists of them are matched."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, Self

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.arithmetic import NUMBER, describe
from blackwell_exact.kernel.numbers import Symbolic

Names = tuple[str, ...] | None


class Law(tuple[Fraction, ...]):
    """Probabilities that know the names of their states."""

    states: Names = None

    @classmethod
    def of(cls, weights: Iterable[Fraction], states: Names) -> Self:
        law = cls(weights)
        law.states = states
        return law


class ValueNames(tuple[str, ...]):
    """A random variable's values, in rising order, with their probabilities.

    `as_written` is false if the user listed them in another order, or never listed these words.
    """

    law: Sequence[Any] = ()
    as_written = True

    @classmethod
    def of(cls, names: Iterable[str], law: Sequence[Any], as_written: bool) -> Self:
        made = cls(names)
        made.law, made.as_written = law, as_written
        return made


class RowNumbers(tuple[str, ...]):
    """Numbers that a program wrote down the side of a table. They name only what shares them."""


def matched(
    wanted: Names, given: Names, what: str = "state", any_order: Callable[[], bool] = bool
) -> Sequence[int] | None:
    """Where each wanted name stands among the given ones, or None if they line up already.

    Two named things must have the same names. A named and an unnamed one go by position, if the
    user wrote that order or if the unnamed one means the same in `any_order`.
    """
    if wanted and given and set(wanted) != set(given):
        wanted, given = (None if isinstance(x, RowNumbers) else x for x in (wanted, given))
    if wanted and given:
        return None if wanted == given else positions(wanted, given, what)
    names = wanted or given or ()
    if not getattr(names, "as_written", True) and not any_order():
        raise InputError(
            f"these {what}s stand in rising order ({listed(names)}), which is not an order that "
            f"you wrote, so positions are ambiguous; name the {what}s on both sides, or list them "
            "in that order from the start"
        )
    return None


def positions(wanted: Sequence[str], names: Sequence[str], what: str = "state") -> list[int]:
    place = {name: index for index, name in enumerate(names)}
    for name in wanted:
        if name not in place:
            hint = suggestion(name, names) or "; use the same names on both sides"
            raise InputError(f"the {what} {name!r} is not among {listed(names)}{hint}")
    return [place[name] for name in wanted]


def taken(names: Names, indices: Sequence[int]) -> Names:
    """Some of the names, in an order that the user chose."""
    chosen = names and tuple([names[index] for index in indices])
    if isinstance(names, ValueNames) and chosen:
        return ValueNames.of(chosen, [names.law[index] for index in indices], True)
    return chosen


def listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:12])) + ", ..." * (len(names) > 12)


def numbered(noun: str, count: int) -> tuple[str, ...]:
    return tuple(f"{noun} {index + 1}" for index in range(count))


def names_in(source: Any) -> tuple[Any, Any]:
    """The row and column names that a table carries. A default pandas index names nothing."""
    if hasattr(source, "columns"):
        rows, columns = (
            None if type(axis).__name__ == "RangeIndex" else axis
            for axis in (source.index, source.columns)
        )
        return rows, columns
    if isinstance(source, list | tuple) and not hasattr(source, "states"):
        return None, next(filter(None, map(entry_names, source)), None)
    return getattr(source, "states", None), getattr(source, "signals", None)


def entry_names(row: Any) -> Names:
    """Those of a law, or of a pandas series with an index of its own."""
    if isinstance(row, list | tuple):
        return getattr(row, "states", None)
    is_series = hasattr(row, "to_dict") and type(row.index).__name__ != "RangeIndex"
    return tuple(map(str, row.index)) if is_series else None


def as_names(given: Sequence[Any], what: str) -> tuple[str, ...]:
    """A word or a number names by its text. How a variable or a matrix prints is no name."""
    for each in {type(each): each for each in given}.values():
        if isinstance(each, Symbolic):
            raise InputError(f"a {what}'s name cannot depend on a real parameter")
        is_ours = type(each).__module__.startswith("blackwell_")
        if is_ours and not isinstance(each, (str, tuple, *NUMBER)):
            raise InputError(f"{what} names are words in quotes or numbers, not {describe(each)}")
    if parts := [part for each in given if type(each) in (list, tuple) for part in each]:
        as_names(parts, what)
    return tuple(map(str, given))


def read_names(names: Iterable[Any] | None, count: int, what: str) -> Names:
    if names is None:
        return None
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        raise InputError(f"{what} names must be a list, such as ['sick', 'well']")
    texts = names if isinstance(names, ValueNames | RowNumbers) else as_names(list(names), what)
    if len(texts) != count:
        raise InputError(f"there are {count} {what}s but {len(texts)} {what} names")
    if len(set(texts)) != count:
        raise InputError(f"the {what} name {Counter(texts).most_common(1)[0][0]!r} appears twice")
    return texts
