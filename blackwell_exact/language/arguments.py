"""What it takes to settle a quantified sentence, and the members of its finite spaces."""

import ast
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.meter import afford
from blackwell_exact.kernel.rules.search import DECISIVE, Row, Verdict
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Bindings, Sentence
from blackwell_exact.language.syntax import parse

Codes = tuple[tuple[Row, ...], ...]  # a member of each space, as rows of numbers


class Settled(NamedTuple):
    verdict: Verdict
    where: str  # the words that follow 'it holds' or 'it fails'


class Argument(Fact[None]):
    """Why a quantified sentence holds or fails. It means nothing apart from its claim."""

    @abstractmethod
    def settle(self, sentence: Sentence) -> Settled:
        """The verdict on the whole sentence. Only a decisive one may rest on part of its range."""

    def check(self) -> None:
        require(False, "an argument proves nothing apart from its claim")

    def statement(self) -> str:
        return "nothing"


class OnParameters(Argument):
    """An argument about all the real parameters, with any members of spaces already chosen."""

    def settle(self, sentence: Sentence) -> Settled:
        fits = sentence.parameters and sentence.given.keys() == sentence.members.keys()
        require(fits, "the argument is about real parameters alone, and the claim is not")
        return self.on_parameters(sentence)

    @abstractmethod
    def on_parameters(self, sentence: Sentence) -> Settled: ...


def if_decisive(sentence: Sentence, verdict: Verdict, where: str) -> Settled:
    return Settled(verdict if verdict == DECISIVE[sentence.quantifier] else "unsettled", where)


def space_of(sentence: Sentence, name: str, earlier: Bindings) -> Any:
    given = sentence.space(name, earlier)
    try:
        return import_module("blackwell_exact.search.space").as_space(given)
    except InputError as error:
        raise InputError(f"{name} in {sentence.members[name].source}: {error}") from None


def choices(sentence: Sentence, names: Sequence[str]) -> Iterator[tuple[Codes, Bindings]]:
    """Every way to choose these members, listed in the plainest way."""
    if not names:
        yield (), {}
        return
    for codes, values in choices(sentence, names[:-1]):
        space = space_of(sentence, names[-1], values)
        afford(10 * space.count, "over a finite space")
        for code in space.codes():
            if space.admits(value := space.value(code)):
                yield (*codes, code), values | {names[-1]: value}


def general_space(source: Any, scope: Scope) -> str | None:
    """The text of the call, if this is a space such as all_priors(), or a name for one."""
    for _ in range(limits.NESTING):
        if not isinstance(source, str):
            break
        line, tree = parse(source)
        if isinstance(tree, ast.Call):
            name = getattr(tree.func, "id", "")
            return line if name.startswith("all_") and not scope.home_of(name) else None
        home = scope.home_of(tree.id) if isinstance(tree, ast.Name) else None
        if not home or line not in home.definitions:
            break
        source, scope = home.definitions[line].source, home
    return None


def general_spaces(sentence: Sentence) -> dict[str, str]:
    found = {x: general_space(each.source, sentence.names) for x, each in sentence.members.items()}
    return {name: space for name, space in found.items() if space}
