"""YAML as nested text with positions. No scalar is converted, and no tag builds an object.

It is built from the parser's events, since only then can depth and aliases be limited as they come.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.language.syntax import COMMA_IN_A_NUMBER, THOUSANDS, parse

ALIASED = 1_000_000  # items that aliases stand for, in one file; 20 characters count as one
PIECE = 100  # claims that are handed on together

_PLACED = 5  # deeper scalars are entries of a value in a let, and errors give that value's place

# A value (text, a list of nodes, or a Mapping), its line and its column, both from 1.
Node = tuple[Any, int, int]
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TOP_LEVEL = re.compile(r"^(?:[^\s#-]|--).{0,6}", re.MULTILINE)
_DASHED_LINE = re.compile(r"\n[ \t]*+[-\N{MINUS SIGN}]")
_UNFINISHED = re.compile(r"(?:^|[-+*/@<>=≤≥≠:,]|\b(?:and|or|not|in|if|else))\Z")
_COMPARISON = re.compile("[<>≤≥≠]|[=!]=")
# If one of these is indented too far, what is left is still a claim file, with another meaning.
EASILY_LOST = ("claims", "let", "for_all", "exists", "assume", "expect")
_LOST_KEY = re.compile(rf"\n[ \t]*+({'|'.join(EASILY_LOST[1:])}):(?!\S)([^\n#]*)")
PROSE = ("id", "says", "cited")


class Mapping(list[Node]):
    """Keys and values in turn, with any repeats, which the reader reports claim by claim."""


def documents(text: str, first_line: int = 1) -> Iterator[Node]:
    """A long list that ends the text under `claims:` comes in pieces, each as a document.

    Workers can then start on the first claims while the rest are read.
    """
    try:
        in_pieces = _TOP_LEVEL.findall(text)[-1:] == ["claims:"]
        yield from _documents(text, first_line, in_pieces and "\n--" not in text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        place = f"line {mark.line + first_line}, column {mark.column + 1}" if mark else "somewhere"
        if text.lstrip().startswith("```"):
            raise InputError(f"{place}: remove the ``` lines, or save the file as .md") from None
        raise InputError(
            f"{place}: not valid YAML: {error.problem}; indent with spaces, and put quotes round "
            "text that holds ': ' or starts with a bracket or a quote"
        ) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}") from None


def _documents(text: str, first_line: int, in_pieces: bool) -> Iterator[Node]:
    parser: Any = _Loader(text)
    scalar, alias = yaml.ScalarEvent, yaml.AliasEvent
    starts = {yaml.SequenceStartEvent: list, yaml.MappingStartEvent: Mapping}
    ends = (yaml.SequenceEndEvent, yaml.MappingEndEvent)
    anchors: dict[str, Node] = {}
    unfinished: list[tuple[list[Node], Any]] = []
    current: list[Node] = []
    aliased = 0
    after_commas = {match.start(1) for match in THOUSANDS.finditer(text)}
    node: Node
    for event in iter(parser.get_event, None):
        sort = type(event)
        if after_commas and sort is scalar and event.start_mark.index in after_commas:
            raise InputError(f"line {event.start_mark.line + first_line}: {COMMA_IN_A_NUMBER}")
        if sort is scalar and len(unfinished) > _PLACED and not (event.tag or event.anchor):
            current.append((event.value, 0, 0))
            continue
        if sort in starts:
            unfinished.append((current, event))
            limits.at_most(limits.NESTING, len(unfinished), "levels of nesting")
            current = starts[sort]()
            continue
        if sort is scalar:
            mark = event.start_mark
            on_one_line = event.end_mark.line == mark.line
            column = mark.column + (2 if event.style else 1) if on_one_line else 0
            if not on_one_line and event.style not in ("'", '"'):  # quotes show where it ends
                written = text[mark.index : event.end_mark.index]
                _refuse_joined(written, mark.line + first_line, current)
            node = (event.value, mark.line + first_line + (event.style in ("|", ">")), column)
        elif sort in ends:
            value, (current, event) = current, unfinished.pop()
            node = (value, event.start_mark.line + first_line, event.start_mark.column + 1)
        elif sort is alias:
            if event.anchor not in anchors:
                line = event.start_mark.line + first_line
                raise InputError(f"line {line}: the alias *{event.anchor} has no anchor before it")
            aliased = _add_size(aliased, anchors[event.anchor], len(unfinished))
            current.append(anchors[event.anchor])
            continue
        else:
            if sort is yaml.DocumentEndEvent:
                yield current.pop()
            continue
        if event.tag:
            raise InputError(f"line {node[1]}: YAML tags such as {event.tag!r} are not read")
        if event.anchor:
            anchors[event.anchor] = node
        current.append(node)
        if len(current) == PIECE and in_pieces and len(unfinished) == 2 and type(current) is list:
            top = unfinished[1][0]
            if top and top[-1][0] == "claims":
                yield Mapping([*top, (current, node[1], node[2])]), first_line, 1
                del top[:-1]
                current = []


def _refuse_joined(scalar: str, line: int, before: list[Node]) -> None:
    """YAML joins a line that is indented too far to the one above, and its dash then subtracts."""
    if type(before) is Mapping and before and before[-1][0] in PROSE:
        for key, rest in _LOST_KEY.findall(scalar):
            if _could_be_a_value(rest.strip()):
                raise InputError(
                    f"line {line}: this text takes in the key {key}; indent that less, or put "
                    "the text in quotes"
                )
        return
    parts = _apparent_items(scalar.partition("\n")[2] if scalar[0] in "|>" else scalar)
    comparisons = sum(bool(_COMPARISON.search(part)) for part in parts)
    if comparisons > 1 or (type(before) is list and parts[1:] and not comparisons):
        raise InputError(
            f"line {line}: two items here would be read as one, with a dash as a minus; "
            "start each with '- ' and line up those dashes, or end a line with the minus"
        )


def _could_be_a_value(text: str) -> bool:
    """Rather than the rest of a sentence in words."""
    try:
        return text[:1] in "[{|>&*" or bool(parse(text))
    except InputError:
        return False


def _apparent_items(text: str) -> list[str]:
    """Cut at each dash that starts a line, unless it is inside brackets or after an operator."""
    items: list[list[str]] = [[]]
    depth = 0
    for part in _DASHED_LINE.split(text):
        items[-1].append(part)
        depth += sum(map(part.count, "([{")) - sum(map(part.count, ")]}"))
        if depth <= 0 and not _UNFINISHED.search(part.rstrip()[-5:]):
            items.append([])
    return [" ".join(parts) for parts in items if parts]


def _add_size(total: int, node: Node, depth: int) -> int:
    level = [node]
    while level:
        depth += 1
        limits.at_most(limits.NESTING, depth, "levels of nesting")
        total += sum(len(value) // 20 if type(value) is str else len(value) for value, *_ in level)
        limits.at_most(ALIASED, total, "items that YAML aliases stand for")
        level = [inner for value, *_ in level if type(value) is not str for inner in value]
    return total
