"""The items of lists, matrices and finite spaces: one by one, side by side, or by index."""

from collections.abc import Iterator, Sequence
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.arithmetic import NUMBER, describe, show_value
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import WORK, spend
from blackwell_exact.language.calls import accepted
from blackwell_exact.language.operators import Set, charge, plain, settled, whole_if_so
from blackwell_exact.language.run import RUN, STEP
from blackwell_exact.model.experiment import NamedMatrix
from blackwell_exact.model.names import Law, Names, matched, positions, taken

_EVERY = slice(None)


def items_of(value: Any) -> Iterator[Any]:
    """The items of a list, a range, a matrix, a finite space or a comprehension, each paid for."""
    found: Any = value.distinct() if type(value) is Set else settled(value)
    if hasattr(found, "codes"):
        found = _members(found)
    sized = hasattr(found, "__len__") and hasattr(found, "__getitem__")
    if isinstance(found, str | dict) or not (sized or isinstance(found, Iterator)):
        raise InputError(f"expected a list, a range or a space, not {describe(found)}")
    in_order = isinstance(found, Iterator | range | list | tuple)
    for each in found if in_order else map(found.__getitem__, range(len(found))):
        spend(STEP)
        yield each


def _members(space: Any) -> Iterator[Any]:
    """What rests on every member is about that grid alone, and what stops at one is not."""
    if space.count * STEP > WORK:
        raise InputError(
            f"{space!r} is too large to go through here; name its member under for_all or exists"
        )
    count = 0
    for member in map(space.value, space.codes()):
        spend(STEP)
        if space.admits(member):
            count += 1
            yield member
    if not count:
        raise InputError("the space has no members, so nothing is said about them")
    what = f"{space.noun}, {space.fineness()}" if hasattr(space, "noun") else "listed members"
    RUN.get().notes[f"{count:,} {what}"] = "grid"


def zipped(first: Any, *others: Any) -> list[tuple[Any, ...]]:
    """The lists must have one length, and those that name their items are matched by name."""
    given = first, *others
    columns = [list(items_of(each)) for each in given]
    if len(set(lengths := list(map(len, columns)))) > 1:
        raise InputError(f"zip needs lists of one length, not {', '.join(map(str, lengths))}")
    names = [getattr(settled(each), "states", None) for each in given]
    leader = next(filter(None, names), None)
    for column, own in zip(columns, names):
        if (order := matched(leader, own)) is not None:
            column[:] = [column[place] for place in order]
    found: list[tuple[Any, ...]] = charge(list(zip(*columns)))
    return found


def item(container: Any, index: Any) -> Any:
    found, key = settled(container), whole_if_so(plain(index))
    if isinstance(found, str) or not hasattr(found, "__getitem__"):
        raise InputError(f"{describe(found)} has no items")
    if isinstance(key, tuple) and key:
        if isinstance(key[0], slice):
            return _part_of_matrix(found, key)
        for part in key:
            found = item(found, part)
        return found
    if isinstance(key, slice):
        return (
            _part_of_matrix(found, (key, _EVERY)) if isinstance(found, Matrix) else _run(found, key)
        )
    key = key if type(key) is str and isinstance(found, dict) else _position(found, key)
    try:
        return accepted(found[key])
    except LookupError:
        raise InputError(f"there is no item {key!r}; positions count from 0") from None


def whole_number(value: Any, what: str) -> int:
    found = whole_if_so(plain(value))
    if type(found) is not int or abs(found) > 10**18:
        shown = show_value(found) if isinstance(found, (int, *NUMBER)) else describe(found)
        raise InputError(f"{what} must be a whole number of at most 18 digits, not {shown}")
    return found


def _position(container: Any, key: Any) -> int:
    names = getattr(container, "states", None)
    if names and type(key) is str:
        return positions([key], names)[0]
    if type(key) is not int:
        raise InputError(f"an index must be a whole number, not {describe(key)}")
    matched(names, None)
    return key


def _places(key: slice, count: int, names: Names) -> tuple[Sequence[int], Names]:
    if key == _EVERY:
        return range(count), names
    if key.step == 0:
        raise InputError("the step of a slice cannot be 0")
    matched(names, None)
    return range(count)[key], taken(names, range(count)[key])


def _run(items: Any, key: slice) -> Any:
    if not isinstance(items, list | tuple | range):
        raise InputError(f"{describe(items)} cannot be sliced")
    _, names = _places(key, len(items), getattr(items, "states", None))
    return charge(Law.of(items[key], names) if isinstance(items, Law) else items[key])


def _part_of_matrix(rows: Any, key: tuple[Any, ...]) -> Any:
    """Some rows, and of those one column or several."""
    if len(key) != 2:
        raise InputError("a matrix takes two indices, as in P[:, 0]")
    whole = NamedMatrix(plain(rows))
    places, states = _places(key[0], len(whole), whole.states)
    parts = [item(whole[place], key[1]) for place in places]
    if not isinstance(key[1], slice):
        return charge(Law.of(parts, states))
    return charge(NamedMatrix(parts, states, parts[0].states if parts else None))
