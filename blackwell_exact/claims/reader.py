"""YAML as nested text with positions. No scalar is converted, and no tag builds an object.

It is built from the parser's events, since only then can depth and aliases be limited as they come.

Expressions stay as text here. They are parsed where the claim is judged.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from keyword import iskeyword
from typing import Any, NamedTuple

import yaml

from blackwell_exact.errors import InputError, clipped, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.language.run import Access
from blackwell_exact.language.scope import UNREAD, Definitions
from blackwell_exact.language.sentence import Claim
from blackwell_exact.language.syntax import (
    COMMA_IN_A_NUMBER,
    SPLIT_DEPTH,
    THOUSANDS,
    Source,
    Written,
    free_names,
    locate,
    one_line,
    parse,
)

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

SECTIONS = 1_000
ID_LENGTH = 200
UNREADABLE = "(file)"
_FENCE = re.compile(
    r"[-+*>.)\d\s]*+(?:<[^<>]*+>\s*+)*+(?:`{3,}+|~{3,}+)\W*+claims?\b", re.IGNORECASE
)
_CLAIMS_KEY = re.compile(r"^claims?:[ \t]*+(?:\[|\n\s*+-)", re.IGNORECASE | re.MULTILINE)
_KEY = re.compile(r"\b(\w++)[\"' ]*+:")

FILE_KEYS = ("let", "claims", "$schema")
CLAIM_KEYS = (
    "id", "says", "let", "for_all", "exists", "assume", "check", "expect", "cited", "search",
    "highlight",
)  # fmt: skip
SEARCH_KEYS = ("limit", "samples", "seed")
EXPECTATIONS = ("proved", "refuted", "open")
# If one of these is indented too far, what is left is still a claim file, with another meaning.
_EASILY_LOST = ("claims", "let", "for_all", "exists", "assume", "expect")
_LOST_KEY = re.compile(rf"\n[ \t]*+({'|'.join(_EASILY_LOST[1:])}):(?!\S)([^\n#]*)")
_PROSE = ("id", "says", "cited")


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
    if type(before) is Mapping and before and before[-1][0] in _PROSE:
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


class ClaimFile(NamedTuple):
    """A section is a fence of a note, or a YAML document. It sees the `let` of those before it."""

    access: Access
    sections: list[Definitions]
    claims: list[Claim]


def read_claims(
    text: str, file: str, access: Access, markdown: bool = False
) -> Iterator[ClaimFile]:
    """The file's claims, a hundred at a time."""
    sections: list[Definitions] = []
    first_lines: dict[str, int] = {}
    claims = _claims(text, file, markdown, sections)
    while piece := [_unless_repeated(claim, first_lines) for claim in islice(claims, PIECE)]:
        yield ClaimFile(access, sections.copy(), piece)


def _claims(text: str, file: str, markdown: bool, sections: list[Definitions]) -> Iterator[Claim]:
    for part, first_line in _fences(text) if markdown else [(text, 1)]:
        try:
            if isinstance(part, InputError):
                raise part
            for document in documents(part, first_line):
                if document[0] != "":
                    yield from _read_section(document, file, sections)
        except InputError as error:
            yield unreadable(file, error, first_line)
            # It may have defined a name anew, so later fences must not see the old meaning.
            keys = set(_KEY.findall(part)) if markdown and isinstance(part, str) else set()
            if lost := [name for each in sections for name in each if name in keys]:
                sections.append(dict.fromkeys(lost, Written(UNREAD, first_line, 0)))


def _unless_repeated(claim: Claim, first_lines: dict[str, int]) -> Claim:
    if claim.id in first_lines and not claim.error:
        message = f"the id {claim.id!r} is already used at line {first_lines[claim.id]}"
        return claim._replace(error=f"line {claim.line}: {message}")
    first_lines.setdefault(claim.id, claim.line)
    return claim


def unreadable(file: str, error: InputError, line: int = 1) -> Claim:
    """Stands for a file, or a fence, that could not be read at all."""
    return Claim(UNREADABLE, file, line, error=str(error))


def _fences(text: str) -> Iterator[tuple[str | InputError, int]]:
    """Each fence of claims with its first line, or why something that looks like one is unread."""
    from markdown_it import MarkdownIt

    found: dict[int, str | InputError] = {}
    lines: list[str] = re.split(r"\r\n?|\n", text)
    for token in MarkdownIt().disable("inline").parse(text):
        start, stop = token.map or (0, 0)
        is_comment = token.type == "html_block" and token.content.lstrip().startswith("<!--")
        if token.type == "fence" or is_comment:
            lines[start:stop] = [""] * (stop - start)
        tags = re.findall(r"[^\W\d_]+", token.info.lower()) if token.type == "fence" else ["text"]
        if "claims" in tags[:2] or "claim" in tags[:2]:
            found[start] = token.content
        elif _CLAIMS_KEY.search(token.content) and tags[:1] not in (["text"], ["markdown"], ["md"]):
            found[start] = InputError(
                f"line {start + 1}: this fence holds claims but is not tagged claims; tag it so, "
                "or tag it text to show it without judging it"
            )
    for at, line in enumerate(lines):
        if _FENCE.match(line):
            found[at] = InputError(
                f"line {at + 1}: Markdown does not read this as a fence, since it is inside HTML, "
                "indented, or nested too deeply; put a blank line before it, at the left margin"
            )
    return ((found[at], at + 2) for at in sorted(found))


def _read_section(document: Node, file: str, sections: list[Definitions]) -> Iterator[Claim]:
    fields = _fields(document, "a claim file", FILE_KEYS)
    if "let" in fields:
        limits.at_most(SECTIONS, len(sections) + 1, "fences with a let")
        sections.append(_definitions(fields["let"], document))
    claims = fields.get("claims", ("", 0, 0))
    if type(claims[0]) is not list and claims[0] != "":
        raise _error(claims, "claims must be a list, each item starting with '- id:'")
    for node in claims[0]:
        try:
            yield _read_claim(node, file, len(sections))
        except InputError as error:
            yield Claim(_id_if_any(node), file, node[1], error=str(error))


def _read_claim(node: Node, file: str, section: int) -> Claim:
    fields = _fields(node, "a claim", CLAIM_KEYS)
    id, says, cited = _text(fields, "id"), _text(fields, "says"), _text(fields, "cited")
    if not id or len(id) > ID_LENGTH:
        raise _error(node, f"a claim needs an id, of at most {ID_LENGTH} characters")
    if "cited" in fields:
        if not cited or fields.keys() - {"id", "says", "cited"}:
            raise _error(node, "a cited claim is never checked: give it only id, says and a source")
        return Claim(id, file, node[1], says, "cited", cited)
    if "check" not in fields:
        raise _error(node, "a claim needs a check, or else cited with its source")
    expect = _text(fields, "expect").lower() if "expect" in fields else "proved"
    if expect not in EXPECTATIONS:
        hint = suggestion(clipped(expect), EXPECTATIONS)
        raise _error(fields["expect"], f"expect must be proved, refuted or open{hint}")
    if "for_all" in fields and "exists" in fields:
        raise _error(node, "use for_all or exists, not both; any(...) and all(...) can be nested")
    quantifier = "for_all" if "for_all" in fields else "exists" if "exists" in fields else ""
    let = _definitions(fields["let"], node) if "let" in fields else {}
    lists = (
        _expressions(fields, quantifier),
        _expressions(fields, "assume"),
        _expressions(fields, "check"),
    )
    claim = Claim(id, file, node[1], says, expect, "", "", section, let, quantifier, *lists)
    if "highlight" in fields:
        if (wanted := _text(fields, "highlight").lower()) not in ("true", "false"):
            raise _error(fields["highlight"], "highlight must be true or false")
        claim = claim._replace(highlight=wanted == "true")
    if "search" not in fields:
        return claim
    search = _fields(fields["search"], "search", SEARCH_KEYS)
    return claim._replace(search={key: _text(search, key) for key in search})


def _fields(node: Node, what: str, known: Sequence[str] | None = None) -> dict[str, Node]:
    if type(node[0]) is not Mapping:
        example = {"a claim file": "claims:", "a claim": "id: and check:"}.get(what, "name: value")
        pasted = isinstance(node[0], str) and ":\N{NO-BREAK SPACE}" in node[0]
        hint = "; a no-break space follows a colon here, so retype it" if pasted else ""
        raise _error(node, f"{what} must be a mapping, with lines such as {example}{hint}")
    fields, merged = {}, list[Node]()
    for key, value in zip(node[0][::2], node[0][1::2]):
        name = key[0]
        if type(name) is not str:
            raise _error(key, f"a key in {what} must be text")
        if name == "<<":
            merged += value[0] if type(value[0]) is list else [value]
            continue
        if name in fields:
            raise _error(key, f"the key {clipped(name)!r} appears twice in {what}")
        if known is not None and name not in known:
            hint = suggestion(clipped(name), known) or f"; the keys are {', '.join(known)}"
            raise _error(key, f"unknown key {clipped(name)!r} in {what}{hint}")
        fields[name] = value
    for other in merged:  # YAML's merge key: the mapping's own keys win, and then earlier ones
        fields = _fields(other, what, known) | fields
    return fields


def _text(fields: dict[str, Node], key: str) -> str:
    if key not in fields:
        return ""
    text = fields[key][0]
    if not isinstance(text, str):
        raise _error(fields[key], f"{key} must be text; put it in quotes")
    return text.strip()


def _definitions(node: Node, around: Node) -> Definitions:
    definitions = {}
    for name, value in _fields(node, "let").items() if node[0] != "" else ():
        if not name.isidentifier() or iskeyword(name):
            raise _error(value, f"{clipped(name)!r} cannot be a name; use letters, digits and _")
        if name in _EASILY_LOST and not _uses(around, name):
            raise _error(value, f"{name} is a key, and nothing uses it as a name; indent it less")
        definitions[name] = Written(_bare(value), value[1], value[2])
    return definitions


def _uses(node: Node, name: str) -> bool:
    value = node[0]
    if type(value) is Mapping:
        value = [each for key, each in zip(value[::2], value[1::2]) if key[0] not in _PROSE]
    if type(value) is str:
        return name in value and name in free_names(Written(value))
    return any(_uses(each, name) for each in value)


def _bare(node: Node, depth: int = 0) -> Source:
    found = value = node[0]
    if type(value) is list:
        found = [each[0] if type(each[0]) is str else _bare(each, depth + 1) for each in value]
    elif type(value) is Mapping:
        if value and all(each[0] == "" for each in value[1::2]):  # {0, 1} is a set
            return f"{{{', '.join(str(each[0]) for each in value[::2])}}}"
        found = {key: _bare(each, depth + 1) for key, each in _fields(node, "a mapping").items()}
    return one_line(found) if depth == SPLIT_DEPTH + 1 else found  # as a check will read it


def _expressions(fields: dict[str, Node], key: str) -> tuple[Written, ...]:
    if key not in fields:
        return ()
    node = fields[key]
    nodes = node[0] if type(node[0]) is list else [node]
    for each in nodes or [node]:
        if type(each[0]) is not str or not each[0].strip():
            remedy = "put quotes round one that holds ': ' or starts with a bracket"
            raise _error(each, f"{key} must be an expression or a list of them; {remedy}")
        if each[0].isdigit() and each is not nodes[0]:  # [n < 1,500], which might never be reached
            raise _error(each, f"an item of {key} is a bare number; write 1500 for 1,500")
    return tuple(map(Written._make, nodes))


def _id_if_any(node: Node) -> str:
    pairs = zip(node[0][::2], node[0][1::2]) if type(node[0]) is Mapping else ()
    ids = [value[0] for key, value in pairs if key[0] == "id" and type(value[0]) is str]
    return clipped(ids[0].strip(), ID_LENGTH) if ids and ids[0].strip() else f"(line {node[1]})"


def _error(node: Node, message: str) -> InputError:
    return locate(InputError(message), Written._make(node))
