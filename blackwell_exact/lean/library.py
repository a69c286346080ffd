"""The Lean text that ships with the package, and the part of it that some other text needs.

A passage runs from one blank line to the next. It is needed if a name that it declares is used.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

# Each file uses only those before it.
_MACHINERY = (
    "sums decisions fractions instances variables stitching parameters "
    "optima order_laws testing_laws channel_laws deficiency_laws variable_laws"
)
_ALSO_RESERVED = (
    "F Ω z max min true false rfl mt absurd statement proof claim assumed this trivial "
    "Or And Eq Iff"
)
_COMMENT = re.compile(r"/-.*?-/|--[^\n]*", re.DOTALL)
_NAME = re.compile(r"«[^»]*»|[^\W\d][\w']*")
_DECLARED = re.compile(
    r"^(?:theorem|def|structure|inductive|class) (?:\w+\.)?(«[^»]*»|[\w']+)", re.MULTILINE
)


class Passage(NamedTuple):
    text: str
    declares: frozenset[str]
    uses: frozenset[str]


def names_in(text: str) -> frozenset[str]:
    return frozenset(_NAME.findall(_COMMENT.sub(" ", text)))


@cache
def text_of(file: str) -> str:
    return (Path(__file__).parent / "text" / f"{file}.lean").read_text(encoding="utf-8").strip()


@cache
def passages(file: str) -> tuple[Passage, ...]:
    return tuple(
        Passage(text, frozenset(_DECLARED.findall(text)), names_in(text))
        for text in text_of(file).split("\n\n")
    )


def needed_by(text: str) -> tuple[list[str], list[str]]:
    """The further definitions, and the machinery, that the text rests on."""
    used = set(names_in(text))

    def chosen(files: Iterable[str]) -> Iterator[str]:
        for passage in reversed([each for file in files for each in passages(file)]):
            if not used.isdisjoint(passage.declares):
                used.update(passage.uses)
                yield passage.text

    machinery = list(chosen(_MACHINERY.split()))[::-1]
    return list(chosen(["vocabulary"]))[::-1], machinery


@cache
def reserved() -> frozenset[str]:
    """Names that a user's own must not hide: ours, and those of Lean's that statements use."""
    every = [
        x for file in ("definitions", "vocabulary", *_MACHINERY.split()) for x in passages(file)
    ]
    types = [name for each in every for name in each.uses if name[1:2] and name[0].isupper()]
    return frozenset([*types, *_ALSO_RESERVED.split()]).union(*[each.declares for each in every])
