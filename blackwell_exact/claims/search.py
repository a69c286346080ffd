"""Claims whose variables range over finite spaces."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

from blackwell_exact.claims.explanation import at_instance, explain
from blackwell_exact.claims.outcome import INSTANCE, Evidence, Finding
from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.search import DECISIVE, combined
from blackwell_exact.language.arguments import (
    Codes,
    extent,
    refuse_intervals,
    require_meaning,
    space_of,
)
from blackwell_exact.language.certificate import AtMember, EveryMember
from blackwell_exact.language.run import RUN
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.language.syntax import parse, text_of
from blackwell_exact.search import quantifiers
from blackwell_exact.search.catalogue import spell_value
from blackwell_exact.search.engine import Branch, Effort, Search, Trial, Values
from blackwell_exact.search.space import Code, Grid, Space


def decide(sentence: Sentence) -> Finding:
    spaces = {name: _space_maker(sentence, name) for name in sentence.members}
    effort = Effort.read(**sentence.claim.search)
    search = Search(sentence.quantifier, spaces, partial(_trial, sentence), effort)
    search.run()
    spell = partial(_spell_listed, sentence)
    quantifiers.refuse_if_meaningless(search, spell)
    judged = [x for x in search.instances if x.trial and x.trial.truth is not None]
    judged.sort(key=lambda x: not (x.trial and x.trial.met))
    for instances in (judged, [search.find] if search.find else []):  # a checker sees only the find
        values = [each.values for each in instances]
        refuse_intervals(sentence, values, require_meaning)
    scope, lines = quantifiers.scope(search), quantifiers.explanation(search, spell)
    if search.truth is None:
        return Finding("unsettled", scope, partial(Evidence, lines))
    cases = [search.find] if search.find else search.instances
    found: list[Finding] = [case.trial.found for case in cases if case.trial]
    regions = "; ".join(dict.fromkeys(x.scope for x in found if x.scope != INSTANCE))
    regions = regions and f"; for the real parameters, {regions}"
    scope += regions
    answers = {key: answer for each in found for key, answer in each.answers.items()}
    inner: list[Any] = [each.argument for each in found]
    certified = all(each.certified for each in found)
    if search.find:
        spelt = quantifiers.spelt(search.find, spell)
        evidence = partial(_evidence, sentence, spelt, lines, found[0])
        argument = AtMember(_codes(search.find), inner[0])
        return Finding(found[0].verdict, scope, evidence, argument, answers, certified)
    RUN.get().notes[_extent(sentence, search)] = "grid"
    every = EveryMember(tuple(zip(map(_codes, cases), inner)) if sentence.parameters else ())
    verdict = combined(sentence.quantifier, [each.verdict for each in found])
    if cases and all(each.trial and each.trial.met for each in cases):
        lines = ["Every one of them was tried."]  # the verdict's own line has their number
    provisos = f", where {' and '.join(search.filters)}" * bool(search.filters) + regions
    return Finding(verdict, scope, partial(Evidence, lines), every, answers, certified, provisos)


def _at(sentence: Sentence, values: Values) -> Finding:
    if sentence.parameters:
        from blackwell_exact.claims import parametric

        return parametric.decide(sentence.at(values))
    instance = sentence.evaluate(values)
    # Only a find is explained, and a search may keep millions of the others.
    is_find = instance.verdict == DECISIVE[sentence.quantifier]
    evidence = partial(explain, instance) if is_find else Evidence
    return Finding(instance.verdict, INSTANCE, evidence, None, instance.answers)


def _trial(sentence: Sentence, values: Values) -> Trial:
    try:
        found = _at(sentence, values)
    except Undecided as reason:
        return Trial(None, reason=str(reason))
    truths = {"holds": True, "fails": False, "outside": sentence.quantifier == "for_all"}
    return Trial(truths.get(found.verdict), found.verdict != "outside", found)


def _codes(instance: Branch) -> Codes:
    return (*_codes(instance.parent), tuple(instance.code)) if instance.parent else ()


def _extent(sentence: Sentence, search: Search) -> str:
    """Such as '5 priors, denominator 4'. Instances that miss the assumption are not counted."""
    met = [x for x in search.instances if x.trial and x.trial.met]
    spaces: list[Space] = []
    branch = met[0].parent if met else None
    while branch and branch.space:
        spaces, branch = [branch.space, *spaces], branch.parent
    return extent(sentence, dict(zip(sentence.members, spaces)), len(met))


def _evidence(
    sentence: Sentence, spelt: dict[str, str], lines: list[str], find: Finding
) -> Evidence:
    return at_instance(sentence, spelt, lines, find.explain())


def _space_maker(sentence: Sentence, name: str) -> Callable[[Values], Space]:
    if any(sentence.uses(written, sentence.members) for written in sentence.members.values()):
        return partial(space_of, sentence, name)
    space: Space = space_of(sentence, name, {})
    return lambda _: space


def _spell_listed(sentence: Sentence, name: str, position: int, value: Any) -> str:
    """The item as it was written, or else its value, or else its place in the list."""
    text, tree = parse(sentence.members[name].source)
    if isinstance(tree, ast.List | ast.Tuple):
        return text_of(text, tree.elts[position])
    return spell_value(value) or f"({text})[{position}]"


def spell_member(sentence: Sentence, name: str, earlier: Values, code: Code) -> str:
    space = space_of(sentence, name, earlier)
    if isinstance(space, Grid):
        return space.spell(code)
    return _spell_listed(sentence, name, int(code[0][0]), space.value(code))
