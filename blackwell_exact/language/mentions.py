"""The names that an expression mentions. Each must be known, and have one meaning."""

import re
from collections.abc import Iterable

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.language.calls import Function
from blackwell_exact.language.run import meaning_of, words
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Misread, Written, has_lambda

_ORNAMENT = re.compile("^(is|blackwell|le_?cam|shannon|channel)_|_(divergence|distance|channel)$")


class Mentions:
    """Offsets are into the expression."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}
        self.values: dict[str, None] = {}  # those of the names that stand other than as a head
        self.functions: set[str] = set()  # those of the names that are called
        self.words: dict[str, int] = {}  # that are called
        self.loops: dict[str, set[str]] = {}  # for each name, what loops and lambdas bind round it
        self.bound: set[str] = set()
        self.like_products: dict[str, str] = {}  # such as 2e-1, with its letter

    def require_known(self, scope: Scope) -> None:
        """Before evaluation, which may skip the part with a misspelt name."""
        for name, offset in self.words.items():
            if (home := scope.home_of(name)) and _may_be_function(name, home):
                raise taken_name(name, offset)
        for name, offset in self.names.items():
            if scope.home_of(name) is None:
                if name in self.functions:
                    raise unknown_function(name, offset, scope.names())
                if _is_word(name):
                    raise _bare_word(name, offset)
                if meaning_of(name) is None:
                    hint = similar_words(name, scope.names()) or "; define it with let"
                    hint += ", or write exp(1) for Euler's number" * (name == "e")
                    raise Misread(f"unknown name {name!r}{hint}", offset)
            if not scope.is_checked:
                scope.require_one_meaning(name, self.loops.get(name, ()))
        for text, letter in self.like_products.items():
            if letter in self.bound or scope.home_of(letter):
                digits, _, power = text.partition(letter)
                raise InputError(
                    f"beside the name {letter}, {text} is ambiguous; write {digits}*{letter} "
                    f"{power[0]} {power[1:]}, or {digits}*10**{power}"
                )


def similar_words(name: str, others: Iterable[str] = ()) -> str:
    """'; did you mean ...?' with the words or other names that it may stand for, or nothing."""
    known, stem = [*others, *words()], _ORNAMENT.sub("", name.casefold())
    return suggestion(name, known) or suggestion(stem, known)


def unknown_function(name: str, offset: int, own: Iterable[str] = ()) -> Misread:
    if "." not in name and (not name.isidentifier() or meaning_of(name) is not None):
        return Misread(f"{name!r} is not a function; a product is written with *", offset)
    hint = similar_words(name, own) or "; `blackwell words` lists the words"
    return Misread(f"unknown function {name!r}{hint}", offset)


def _may_be_function(name: str, home: Scope) -> bool:
    if name not in home.definitions:
        return isinstance(home.values[name], Function)
    homes = home.reached_from([Written(name)]).items()
    return any(
        has_lambda(own.definitions[x]) if own else _is_word(x)
        for x, own in homes
        if not own or x in own.definitions
    )


def _is_word(name: str) -> bool:
    """Rather than a constant. The class `permutations` can be called too."""
    return callable(meaning := meaning_of(name)) and not hasattr(meaning, "family")


def taken_name(name: str, offset: int) -> Misread:
    return Misread(f"{name} is a word of the language; give your own {name} another name", offset)


def _bare_word(name: str, offset: int) -> Misread:
    """As a value it could give a word's name a second meaning, as in `log: log2`."""
    remedy = f'call it, or name it anew with "lambda x: {name}(x)"'
    remedy = 'the uniform prior is "uniform", in quotes' if name == "uniform" else remedy
    return Misread(f"{name} is a word of the language, and no value; {remedy}", offset)
