"""Claim files and Markdown fences, as claims. Expressions stay text until a claim is judged."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from keyword import iskeyword
from typing import NamedTuple

from blackwell_exact.claims.nodes import EASILY_LOST, PIECE, PROSE, Mapping, Node, documents
from blackwell_exact.errors import InputError, clipped, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.language.run import Access
from blackwell_exact.language.scope import UNREAD, Definitions
from blackwell_exact.language.sentence import Claim
from blackwell_exact.language.syntax import (
    SPLIT_DEPTH,
    Source,
    Written,
    free_names,
    locate,
    one_line,
)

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
        if name in EASILY_LOST and not _uses(around, name):
            raise _error(value, f"{name} is a key, and nothing uses it as a name; indent it less")
        definitions[name] = Written(_bare(value), value[1], value[2])
    return definitions


def _uses(node: Node, name: str) -> bool:
    value = node[0]
    if type(value) is Mapping:
        value = [each for key, each in zip(value[::2], value[1::2]) if key[0] not in PROSE]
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
