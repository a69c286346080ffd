"""What it takes to settle a quantified sentence, and the members of its finite spaces."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from importlib import import_module
from itertools import islice, product
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.meter import afford
from blackwell_exact.kernel.rules.search import DECISIVE, Row, Verdict
from blackwell_exact.language.intervals import brackets, refuse_interval
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Bindings, Range, Sentence
from blackwell_exact.language.syntax import Source, locate, parse

Codes = tuple[tuple[Row, ...], ...]  # a member of each space, as rows of numbers
_SHARES = (Fraction(5, 11), Fraction(1, 11), Fraction(10, 11))  # of the way along a range
_MOST_POINTS = 81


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


def member_at(
    sentence: Sentence, name: str, earlier: Bindings, code: tuple[Row, ...]
) -> tuple[Any, str]:
    """The member that a certificate names, confirmed to lie in its space, and its description."""
    space = space_of(sentence, name, earlier)
    require(space.has(code), "the value of {} is not in its space", name)
    return space.value(code), space.describe(code)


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


def refuse_intervals(
    sentence: Sentence,
    instances: Sequence[Bindings],
    judge: Callable[[Sentence, Bindings, Bindings], None] = lambda *_: None,
    at_any: bool = False,
) -> None:
    """Try each `x in [low, high]` between its ends, with the other variables as at an instance.

    The first instance that has room between them decides, or with `at_any`, any that shows a list.
    """
    for name, written in sentence.members.items():
        if not (pair := brackets(written.source, sentence.names)):
            continue
        doubt = None
        for values in instances:
            ends = sentence.space(name, dict(islice(values.items(), list(values).index(name))))
            try:
                if refuse_interval(name, pair, ends, partial(judge, sentence, values)):
                    doubt = None
                    break
            except InputError as error:
                doubt = error
                if not at_any:
                    break
        if doubt:
            raise locate(doubt, written)


def require_meaning(sentence: Sentence, members: Bindings, changed: Bindings) -> None:
    """Raise the claim's error at these members, unless another point settles it there.

    Real parameters take a few fixed values, so that a check needs no pieces to do as an audit did.
    """
    inner, errors = sentence.at(members | changed), []
    ranges = [_some_values(inner.range_of(name)) for name in inner.parameters]
    for point in islice(product(*ranges), _MOST_POINTS):
        try:
            with suppress(Undecided):
                found = inner.evaluate_in_run(dict(zip(inner.parameters, point)))
                if found.verdict == DECISIVE[sentence.quantifier]:
                    return
        except InputError as error:
            errors.append(error)
    if errors:
        raise errors[0]


def _some_values(within: Range) -> list[Fraction]:
    low = (within.high or 0) - Fraction(1) if within.low is None else within.low
    high = max(low, Fraction(0)) + 1 if within.high is None else within.high
    return [low + (high - low) * share for share in _SHARES]


def extent(sentence: Sentence, spaces: Mapping[str, Any], count: int) -> str:
    """Of so many choices from these finite spaces, such as '5 priors, denominator 4'."""
    grids = {x: f"{each.noun}, {each.fineness()}" for x, each in spaces.items() if is_grid(each)}
    if len(spaces) == len(grids) == 1:
        return f"{count:,} {next(iter(grids.values()))}"
    parts = dict.fromkeys(grids.get(x) or clipped(sentence.members[x].source, 40) for x in spaces)
    return f"{count:,} choice{'s' * (count != 1)} of {', '.join(spaces)} from {'; '.join(parts)}"


def is_grid(space: Any) -> bool:
    """Such as priors(2, denominator=4), and unlike a list or a range."""
    return hasattr(space, "noun")


def general_space(source: Source, scope: Scope) -> str | None:
    """The text of the call, if this is a space such as all_priors(), or a name for one."""
    source, home = scope.behind(source)
    line, tree = parse(source) if isinstance(source, str) else ("", None)
    name = getattr(tree.func, "id", "") if isinstance(tree, ast.Call) else ""
    return line if name.startswith("all_") and not home.home_of(name) else None


def general_spaces(sentence: Sentence) -> dict[str, str]:
    found = {x: general_space(each.source, sentence.names) for x, each in sentence.members.items()}
    return {name: space for name, space in found.items() if space}
