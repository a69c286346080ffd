"""Which names a claim rests on, found by reading it and without evaluating it."""

from collections.abc import Iterable, Iterator
from typing import Any

from blackwell_exact.claims.language.expressions import compiled
from blackwell_exact.claims.language.scope import Scope
from blackwell_exact.claims.language.syntax import Written, locate
from blackwell_exact.claims.language.words import remark
from blackwell_exact.errors import InputError

Use = tuple[str, Scope | None]  # a name, and the scope that gives it its meaning


def names_used(expressions: Iterable[Written], own: Scope) -> dict[Use, Written | None]:
    """Each with its definition, if it has one. `own` holds the claim's variables and its let."""
    used: dict[Use, Written | None] = {}
    waiting = [("", written, own) for written in expressions]
    for user, written, scope in waiting:
        for name in _names_in(written):
            if scope is not own:
                _point_out_if_hidden(name, user, own)
            home = scope.home_of(name)
            if (name, home) not in used:
                used[name, home] = definition = home.definitions.get(name) if home else None
                waiting += [(name, definition, home)] if home and definition else []
    return used


def _point_out_if_hidden(name: str, user: str, own: Scope) -> None:
    """A reader would expect the file's `P: bsc(e)` to follow the claim's e, and it does not."""
    text = f"{user!r} is defined for the whole file, so its {name!r} is not this claim's"
    if name in own.values:
        raise InputError(f"{text} variable; move {user!r} into the claim's let, or rename {name!r}")
    if name in own.definitions:
        remark(f"{text} {name!r}.")


def _names_in(written: Written) -> list[str]:
    try:
        return [name for text in texts_in(written.source) for name in compiled(text).names]
    except InputError as error:
        raise locate(error, written) from None


def texts_in(source: Any) -> Iterator[str]:
    """The expressions in YAML lists and mappings."""
    if isinstance(source, str):
        yield source
    else:
        for each in source.values() if isinstance(source, dict) else source:
            yield from texts_in(each)
