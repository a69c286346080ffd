"""Claims whose variables range over finite spaces."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from blackwell_exact.claims.outcome import Evidence, Finding
from blackwell_exact.claims.sentence import INSTANCE, Sentence
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.rules.formulas import Quantifier
from blackwell_exact.language.syntax import parse
from blackwell_exact.search import quantifiers
from blackwell_exact.search.catalogue import spell_value
from blackwell_exact.search.engine import Effort, Search, Trial, Values
from blackwell_exact.search.space import Space, as_space


def decide(sentence: Sentence) -> Finding:
    finds: dict[int, Finding] = {}
    inner_scopes: dict[str, None] = {}

    def judge(values: Values) -> Trial:
        try:
            found = sentence.evaluate(values)
        except Undecided as reason:
            return Trial(None, reason=str(reason))
        if found.truth is (sentence.quantifier == "exists"):
            finds[id(values)] = found
        elif found.truth is not None:
            inner_scopes[found.scope] = None
        return Trial(found.truth, found.met, found.fact)

    spaces = {name: _space_maker(sentence, name) for name in sentence.names}
    effort = Effort.read(**sentence.claim.search)
    search = Search(cast(Quantifier, sentence.quantifier), spaces, judge, effort)
    search.run()
    spell = partial(_spell_listed, sentence)
    quantifiers.refuse_if_meaningless(search, spell)
    at_find = finds[id(search.find.values)] if search.find else None
    within = [at_find.scope] if at_find else list(inner_scopes) * (search.truth is not None)
    regions = "; ".join(scope for scope in within if scope != INSTANCE)
    return Finding(
        search.truth,
        quantifiers.scope(search) + f"; for the real parameters, {regions}" * bool(regions),
        quantifiers.fact(search),
        partial(
            _evidence,
            quantifiers.explanation(search, spell),
            at_find,
            sentence.pasteable(quantifiers.spelt(search.find, spell)) if search.find else None,
        ),
        quantifiers.met_somewhere(search),
    )


def _evidence(lines: list[str], at_find: Finding | None, claim_file: str | None) -> Evidence:
    if at_find is None:
        return Evidence(lines)
    there = at_find.explain()
    return Evidence([*lines, *there.lines], there.tables, there.truth_set, claim_file)


def _space_maker(sentence: Sentence, name: str) -> Callable[[Values], Space]:
    def make(earlier: Values) -> Space:
        given = sentence.space(name, earlier)
        try:
            return as_space(given)
        except InputError as error:
            raise InputError(f"{name} in {sentence.space_source(name)}: {error}") from None

    if not sentence.independent:
        return make
    space = make({})
    return lambda _: space


def _spell_listed(sentence: Sentence, name: str, position: int, value: Any) -> str:
    """The item as it was written, or else its value, or else its place in the list."""
    text, tree = parse(sentence.space_source(name))
    if isinstance(tree, ast.List | ast.Tuple):
        return ast.get_source_segment(text, tree.elts[position]) or ""
    return spell_value(value) or f"({text})[{position}]"
