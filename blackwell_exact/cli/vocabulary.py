"""`blackwell words`: the claim language, by topic and word by word."""

import re
from collections.abc import Iterator
from importlib import import_module
from shutil import get_terminal_size
from textwrap import fill, indent
from typing import Annotated

import typer

from blackwell_exact.errors import InputError
from blackwell_exact.manual.topics import Entry, Topic, entries, topics

_WIDEST = 100


def words(
    word: Annotated[
        str | None,
        typer.Argument(help="A word, an operator, a key of a claim or a topic.", metavar="WORD"),
    ] = None,
) -> None:
    """List the claim language, or explain one of its words."""
    print(*_overview() if word is None else _looked_up(word), sep="\n")


def _looked_up(given: str) -> Iterator[str]:
    name = re.sub(r"(?<=\w)(\(.*|:)$", "", given.strip())  # as pasted from a claim
    known, listed = entries(), {topic.name: topic for topic in topics() if topic.entries}
    if entry := known.get(name) or known.get(name.replace("-", "_")):
        return _explained(entry)
    if name in listed:
        return _summarised(listed[name])
    if entry := known.get(f".{name}"):
        return _explained(entry)
    if name in import_module("blackwell_exact").__all__:
        raise InputError(f"{name} is in Python only; see help(blackwell_exact.{name})")
    from blackwell_exact.language.mentions import similar_words

    others = [*listed, *(key for key, entry in known.items() if not entry.is_word)]
    hint = similar_words(name, others) or "; `blackwell words` lists them all"
    raise InputError(f"the claim language has no word {name!r}{hint}")


def _overview() -> Iterator[str]:
    for topic in topics():
        if topic.entries:
            yield f"{topic.name}: {topic.title}"
            yield _filled(" ".join(name for entry in topic.entries for name in entry.names), 4)
    yield "\nblackwell words TOPIC    gives a line on each word of a topic"
    yield "blackwell words WORD     gives its arguments, its meaning and an example"


def _summarised(topic: Topic) -> Iterator[str]:
    yield _filled(f"{topic.title}. {topic.about}") + "\n"
    for entry in topic.entries:
        yield _filled(entry.usage, hanging=8)
        yield _filled(entry.meaning.summary, 4)


def _explained(entry: Entry) -> Iterator[str]:
    text, arguments, answer = entry.meaning
    yield _filled(entry.usage, hanging=8) + "\n"
    for paragraph in text.split("\n\n"):
        is_formula = paragraph.startswith(" ")
        yield (indent(paragraph, "    ") if is_formula else _filled(paragraph, 4)) + "\n"
    if arguments:
        yield "Arguments:"
        width = max(map(len, arguments)) + 2
        yield from (_filled(f"{name:{width}}{own}", 4, width) for name, own in arguments.items())
        yield ""
    if answer:
        yield f"Answer:\n{_filled(answer, 4)}\n"
    if entry.setup:
        yield f"This Python writes the example's files:\n{indent(entry.setup, '    ')}"
    yield f"Example, whose verdict is {entry.verdict}:"
    yield indent(entry.example.rstrip(), "    ")


def _filled(text: str, margin: int = 0, hanging: int = 0) -> str:
    return fill(
        text.replace("`", ""),
        min(get_terminal_size().columns, _WIDEST) - 1,
        initial_indent=" " * margin,
        subsequent_indent=" " * (margin + hanging),
        break_long_words=False,
        break_on_hyphens=False,
    )
