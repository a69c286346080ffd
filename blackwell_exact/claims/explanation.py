"""The explanation of one instance: each expression, both sides' values, and the witnesses."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from textwrap import dedent
from typing import Any

from blackwell_exact.claims.outcome import Evidence, is_same_table
from blackwell_exact.errors import InputError, clipped
from blackwell_exact.kernel.arithmetic import show_value
from blackwell_exact.kernel.numbers import as_text, show
from blackwell_exact.language.operators import COMPARISONS, Traced, value_of
from blackwell_exact.language.sentence import Instance, Sentence
from blackwell_exact.language.syntax import Written, number, one_line
from blackwell_exact.model.display import Table
from blackwell_exact.model.numbers import is_rounded
from blackwell_exact.order.dominance import Comparison, Dominance
from blackwell_exact.results import Quantity, Result, Truth

_MOST_PARTS = 8  # of one operation
_MOST_LINES = 200


def explain(instance: Instance) -> Evidence:
    writer = _Writer()
    failed = [pair for pair in instance.checks if value_of(pair[1]) is not True]
    for source, value in failed or instance.checks:
        writer.say(0, writer.begin(source))
        writer.explain(value, 0)
    for source, value in instance.premises:
        if value_of(value) is not True or _has_result(value):  # a plain 0 <= p <= 1 is evident
            state = {True: "holds", False: "fails", None: "is not settled"}[value_of(value)]
            writer.say(0, f"The assumption {writer.begin(source)} {state}.")
            writer.explain(value, 1)
    return Evidence(writer.lines, writer.tables(), exact=writer.exact)


def restated(source: str) -> str:
    """An expression of the user's, as the line that heads its explanation."""
    return clipped(" ".join(source.split()), 300)


class _Writer:
    """It says nothing twice, and nothing that the expression being explained has just said."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.exact: dict[str, str] = {}
        self._tables: dict[str, dict[str, Table]] = {}  # by caption, and then by expression
        self._seen: set[int] = set()
        self._said: set[tuple[str, str]] = set()  # expressions, each with what was said of it
        self._sides: set[str] = set()

    def begin(self, source: str) -> str:
        """Turn to an expression of the user's, and give its text on one line."""
        text = " ".join(source.split())
        self._sides = {side.strip() for side in re.split(r"[<=>!]+| and ", text)}
        self._sides |= {side.strip("()").replace('"', "'") for side in self._sides}
        for side in list(self._sides):
            with suppress(KeyError, InputError):
                self._sides.add(show(number(side)))
        return restated(source)

    def say(self, depth: int, text: str) -> None:
        self.lines += ["  " * depth + line for line in text.split("\n") if line]

    def tables(self) -> dict[str, Table]:
        """Where one caption has several tables, each names its expression."""
        return {
            f"{caption}, for {source}" if source and len(tables) > 1 else caption: table
            for caption, tables in self._tables.items()
            for source, table in tables.items()
        }

    def explain(self, value: Any, depth: int, is_asserted: bool = True) -> None:
        """`is_asserted` while the expression is true only if this part of it is."""
        if type(value) is not Traced or id(value) in self._seen or len(self.lines) > _MOST_LINES:
            return
        self._seen.add(id(value))
        if type(value.value) is Fraction and is_rounded(value.value):
            self.exact[show(value.value)] = as_text(value.value)
        if isinstance(value.result, Result):
            self._result(value.result, value.source, depth, is_asserted)
        elif isinstance(value.result, str):
            self.say(depth, f"{value.source or 'It'} is not settled: {value.result}")
        elif isinstance(value.result, dict):
            shown = [f"{name} = {show_value(value_of(x))}" for name, x in value.result.items()]
            heading = f"at {clipped(', '.join(shown), 200)}"
            is_one_of_all = is_asserted and value.value is True and not value.source
            self._under(heading, value.parts[0], depth, is_one_of_all)
        elif value.operator in COMPARISONS:
            self._comparison(value, depth, is_asserted and value.value is True)
        else:
            self._parts(value, depth, is_asserted and value.operator == "and")

    def _under(self, heading: str, part: Any, depth: int, is_evident: bool) -> None:
        """A heading that is evident stays only if something comes under it."""
        self.say(depth, heading)
        count = len(self.lines)
        self.explain(part, depth + 1, is_evident)
        if is_evident and len(self.lines) == count:
            self.lines.pop()

    def _is_new(self, source: str, text: str) -> bool:
        is_new = not source or (source, text) not in self._said
        self._said.add((source, text))
        return is_new

    def _result(self, result: Result[Any], source: str, depth: int, is_asserted: bool) -> None:
        if self._is_new(source, summary := _summary(result, is_asserted)):
            self.say(depth, summary)
        for caption, table in result.tables().items():
            known = self._tables.setdefault(caption, {})
            if not any(is_same_table(table, other) for other in known.values()):
                known.setdefault(source, table)

    def _comparison(self, value: Traced, depth: int, is_evident: bool) -> None:
        """It has sides if the user wrote it, and none if a word such as `equivalent` made it."""
        if value.value and not any(type(part) is Traced for part in value.parts):
            return
        shown = [show_value(value_of(part)) for part in value.parts]
        is_equation = is_evident and value.operator == "=="
        has_sides = value.has_sides and value.source
        if is_equation and has_sides and len({*shown}) == 1 and shown[0] not in self._sides:
            self.say(depth, f"both sides are {shown[0]}")
            self._sides.add(shown[0])
        for side, part, text in zip(("left", "right"), value.parts, shown):
            if isinstance(value_of(part), str) and not value.has_sides:
                self.explain(part, depth, is_equation)
            elif type(part) is not Traced:
                if not value.value and text not in self._sides:
                    self.say(depth, f"the {side} side is {text}")
            elif text == part.source or (is_equation and text in self._sides):
                self._is_new(part.source, text)
                self.explain(part, depth + 1, is_equation)
            elif self._is_new(part.source, text) or not value.value:
                name = "" if has_sides else part.source
                self._number(name or f"the {side} side", part, depth)

    def _number(self, name: str, part: Traced, depth: int) -> None:
        result = part.result
        if isinstance(result, Quantity) and not result.exact and "\n" not in result.summary():
            self.say(depth, f"{name}: {result.summary()}")  # which has the bounds too
            self._is_new(part.source, result.summary())
        else:
            self.say(depth, f"{name} is {show_value(part.value)}")
        self.explain(part, depth + 1, False)

    def _parts(self, value: Traced, depth: int, is_asserted: bool) -> None:
        parts = [part for part in value.parts if type(part) is Traced and not _is_constant(part)]
        if value.operator in ("and", "or"):  # those that settle it, or else keep it unsettled
            parts = [part for part in parts if part.value is value.value]
        for part in parts[:_MOST_PARTS]:
            text = show_value(part.value)
            is_unchanged = value.operator == "abs" and text == show_value(value.value)
            is_clear = is_unchanged or value.operator == "not" or _speaks_for_itself(part)
            if is_clear or part.source in ("", text):
                self.explain(part, depth, is_asserted)
            elif id(part) in self._seen:
                continue
            elif type(part.value) is bool:
                self._under(f"{part.source} is {text}", part, depth, is_asserted and part.value)
            elif self._is_new(part.source, text):
                self._number(part.source, part, depth)
        if len(parts) > _MOST_PARTS:
            self.say(depth, f"... and {len(parts) - _MOST_PARTS} more")


def _summary(result: Result[Any], is_asserted: bool) -> str:
    """What a result adds to its value, which has been given, and to its tables."""
    if isinstance(result, Quantity) and result.exact:
        return dedent(result.summary().partition("\n")[2])
    if is_asserted and isinstance(result, Comparison):
        return "\n".join(_summary(way, True) for way in (result.forward, result.backward))
    if is_asserted and type(result) is Dominance and result.value and result.tables():
        return ""
    return result.summary()


def _speaks_for_itself(part: Traced) -> bool:
    """Such as dominates(P, Q) or its negation, whose summary says which way it went."""
    inner = part.parts[0] if part.operator == "not" else part
    return isinstance(getattr(inner, "result", None), Truth)


def _has_result(value: Any) -> bool:
    return type(value) is Traced and (
        value.result is not None or any(map(_has_result, value.parts))
    )


def _is_constant(part: Traced) -> bool:
    """Such as sqrt(3), which explains itself."""
    return part.result is None and part.size == 1 and type(part.value) is not bool


def at_instance(
    sentence: Sentence, values: dict[str, str], heading: Sequence[str], there: Evidence
) -> Evidence:
    """The explanation of an example or a counterexample, whose variables are these expressions."""
    return replace(
        there, lines=[*heading, *there.lines], counterexample=_pasteable(sentence, values)
    )


def _pasteable(sentence: Sentence, values: dict[str, str]) -> str:
    """A claim file for the instance at which the variables are these expressions."""
    import yaml

    claim, exists = sentence.claim, sentence.quantifier == "exists"
    others = map(Written, values.values())
    used = sentence.definitions([*others, *sentence.conditions, *claim.assume, *claim.check])
    left = [name for name in sentence.parameters if name not in values]
    conditions = [written.source for written in sentence.conditions]
    entry = {
        "id": f"{claim.id}-{'example' if exists else 'counterexample'}",
        "let": values | {name: one_line(written.source) for name, written in used.items()},
        claim.quantifier: [*[f"{name} in reals" for name in left], *conditions] * bool(left),
        "assume": [written.source for written in claim.assume],
        "check": [written.source for written in claim.check],
        "expect": "refuted" * (not exists),
    }
    entry = {key: x[0] if type(x) is list and len(x) == 1 else x for key, x in entry.items() if x}
    return yaml.safe_dump({"claims": [entry]}, sort_keys=False, allow_unicode=True, width=10**6)
