"""The explanation of one instance: each expression, both sides' values, and the witnesses."""

import re
from fractions import Fraction
from typing import Any

from blackwell_exact.claims.outcome import Evidence
from blackwell_exact.kernel.arithmetic import show_value
from blackwell_exact.kernel.numbers import as_text, show
from blackwell_exact.language.operators import COMPARISONS, Traced, value_of
from blackwell_exact.language.sentence import Instance, Sentence
from blackwell_exact.language.syntax import Written, clipped, one_line
from blackwell_exact.model.display import Table
from blackwell_exact.results import Quantity, Result

_MOST_PARTS = 8  # of one operation
_MOST_LINES = 200


def explain(instance: Instance) -> Evidence:
    writer, assumptions, checks = _Writer(), instance.premises, instance.checks
    failed = [pair for pair in checks if value_of(pair[1]) is not True]
    for source, value in failed or checks:
        writer.say(0, clipped(" ".join(source.split()), 300))
        writer.explain(value, 0)
    for source, value in assumptions:
        state = {True: "holds", False: "fails", None: "is not settled"}[value_of(value)]
        writer.say(0, f"The assumption {clipped(' '.join(source.split()), 300)} {state}.")
        writer.explain(value, 1)
    return Evidence(writer.lines, writer.tables, exact=writer.exact)


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.tables: dict[str, Table] = {}
        self.exact: dict[str, str] = {}
        self.seen: set[int] = set()

    def say(self, depth: int, text: str) -> None:
        self.lines += ["  " * depth + line for line in text.split("\n")]

    def explain(self, value: Any, depth: int) -> None:
        if type(value) is not Traced or id(value) in self.seen or len(self.lines) > _MOST_LINES:
            return
        self.seen.add(id(value))
        if type(value.value) is Fraction and show(value.value).startswith("~"):
            self.exact[show(value.value)] = as_text(value.value)
        operator = value.operator
        if isinstance(value.result, Result):
            self._result(value.result, value.source, depth)
        elif isinstance(value.result, str):
            self.say(depth, f"{value.source or 'It'} is not settled: {value.result}")
        elif isinstance(value.result, dict):
            shown = [f"{name} = {show_value(value_of(x))}" for name, x in value.result.items()]
            self.say(depth, f"at {clipped(', '.join(shown), 200)}")
            self.explain(value.parts[0], depth + 1)
        elif operator in COMPARISONS:
            self._comparison(value, depth)
        else:
            self._parts(value, operator, depth)

    def _result(self, result: Result[Any], source: str, depth: int) -> None:
        only_restates = isinstance(result, Quantity) and result.exact
        if "\n" in (summary := result.summary()) or not (depth and only_restates):
            self.say(depth, summary)
        for caption, table in result.tables().items():
            taken = caption in self.tables and source
            self.tables.setdefault(f"{caption}, for {source}" if taken else caption, table)

    def _comparison(self, value: Traced, depth: int) -> None:
        """It has sides if the user wrote it, and none if a word such as `equivalent` made it."""
        written = [text.strip(" ()") for text in re.split("[<=>!]+", value.source)]
        for side, part in zip(("left", "right"), value.parts):
            shown = show_value(value_of(part))
            if isinstance(value_of(part), str) and not value.has_sides:
                self.explain(part, depth)
                continue
            if type(part) is Traced:
                worth_saying = id(part) not in self.seen or not value.value
            else:
                worth_saying = not value.value and shown not in written
            if worth_saying:
                name = "" if value.has_sides and value.source else getattr(part, "source", "")
                self.say(depth, f"{name or f'the {side} side'} is {shown}")
                self.explain(part, depth + 1)

    def _parts(self, value: Traced, operator: str, depth: int) -> None:
        parts = [part for part in value.parts if type(part) is Traced and not _is_constant(part)]
        if operator in ("and", "or"):  # those that settle it, or else keep it unsettled
            parts = [part for part in parts if part.value is value.value]
        for part in parts[:_MOST_PARTS]:
            named = part.source not in ("", show_value(part.value)) and operator != "not"
            if named and id(part) not in self.seen:
                self.say(depth, f"{part.source} is {show_value(part.value)}")
            self.explain(part, depth + bool(named))
        if len(parts) > _MOST_PARTS:
            self.say(depth, f"... and {len(parts) - _MOST_PARTS} more")


def _is_constant(part: Traced) -> bool:
    """Such as sqrt(3), which explains itself."""
    return part.result is None and part.size == 1 and type(part.value) is not bool


def pasteable(sentence: Sentence, values: dict[str, str]) -> str:
    """A claim file for the instance at which the variables are these expressions."""
    import yaml

    claim, exists = sentence.claim, sentence.quantifier == "exists"
    others = [Written(text, claim.line, 0) for text in values.values()]
    used = sentence.definitions([*others, *sentence.conditions, *claim.assume, *claim.check])
    left = [name for name in sentence.parameters if name not in values]
    conditions = [written.source for written in sentence.conditions]
    entry = {
        "id": f"{claim.id}-{'example' if exists else 'counterexample'}",
        "says": claim.says,
        "let": values | {name: one_line(written.source) for name, written in used.items()},
        claim.quantifier: [*[f"{name} in reals" for name in left], *conditions] * bool(left),
        "assume": [written.source for written in claim.assume],
        "check": [written.source for written in claim.check],
        "expect": "refuted" * (not exists),
    }
    entry = {key: x[0] if type(x) is list and len(x) == 1 else x for key, x in entry.items() if x}
    return yaml.safe_dump({"claims": [entry]}, sort_keys=False, allow_unicode=True, width=10**6)
