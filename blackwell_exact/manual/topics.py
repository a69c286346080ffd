"""The topics in topics.toml, with each word's call, meaning and example claim.

The list of topics loads none of the words. Only a call or a meaning does.
"""

import inspect
import re
import tomllib
from collections.abc import Iterator
from dataclasses import astuple, dataclass, is_dataclass
from fractions import Fraction
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

_CALL_FIRST = re.compile(r"(\w+\(.*\))\n\n")  # a meaning may open with its call, as CPython's do
_HEADING = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)
_ITEM = re.compile(r"^(\S.*)\n?((?:(?: .*)?\n)*)", re.MULTILINE)


class Meaning(NamedTuple):
    """The parts of a numpydoc docstring that hold in a claim."""

    text: str
    arguments: dict[str, str]
    answer: str

    @property
    def summary(self) -> str:
        return " ".join(self.text.split("\n\n")[0].split())


@dataclass(frozen=True)
class Entry:
    """A word, or some operators, keys or attributes that are explained together."""

    names: tuple[str, ...]
    given: dict[str, Any]  # by topics.toml

    @property
    def is_word(self) -> bool:
        return "usage" not in self.given

    @property
    def verdict(self) -> str:
        """Of the example, as a report words it."""
        return str(self.given.get("verdict", "PROVED"))

    @property
    def setup(self) -> str:
        """Python that writes the files which the example reads."""
        return str(self.given.get("setup", ""))

    @cached_property
    def docstring(self) -> str:
        return inspect.cleandoc(
            _docstring(self.names[0]) if self.is_word else self.given["meaning"]
        )

    @cached_property
    def usage(self) -> str:
        """As it is written in a claim."""
        if not self.is_word:
            return str(self.given["usage"])
        stated = _CALL_FIRST.match(self.docstring)
        return stated[1] if stated else _call(self.names[0])

    @cached_property
    def meaning(self) -> Meaning:
        text, *rest = _HEADING.split(self.docstring.removeprefix(f"{self.usage}\n\n") + "\n")
        sections = {heading: _items(body) for heading, body in zip(rest[::2], rest[1::2])}
        taken = set(re.findall(r"\w+", self.usage))
        arguments = {
            names: description
            for names, description in sections.get("Parameters", {}).items()
            if description and taken.intersection(re.findall(r"\w+", names))
        }
        return Meaning(text.strip(), arguments, " ".join(sections.get("Returns", {}).values()))

    @property
    def example(self) -> str:
        """A whole claim file."""
        body = self.given["example"] if "\n" in self.given["example"] else ""
        body = body or f"check: {self.given['example']}\n"
        shared = "".join(f"  {name}: {text}\n" for name, text in _used(self.given["let"], body))
        name = self.names[0].lstrip(".")
        heading = f"claims:\n  - id: {name if name.isidentifier() else 'operator'}-example\n"
        return (shared and f"let:\n{shared}") + heading + indent(body, "    ")


class Topic(NamedTuple):
    name: str
    title: str
    about: str
    entries: tuple[Entry, ...]
    python: tuple[str, ...]  # patterns of the public names that no word of the topic shares


@cache
def topics() -> tuple[Topic, ...]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return tuple(
        Topic(name, own["title"], own["about"], tuple(_entries(own)), tuple(own.get("python", ())))
        for name, own in table.items()
    )


def entries() -> dict[str, Entry]:
    """By each of their names."""
    return {name: entry for topic in topics() for entry in topic.entries for name in entry.names}


def _entries(topic: dict[str, Any]) -> Iterator[Entry]:
    shared = {"let": topic.get("let", {}), "setup": topic.get("setup", "")}
    for names, given in topic.get("words", {}).items():
        own = given if isinstance(given, dict) else {"example": given}
        yield Entry(tuple(names.split()), shared | own)


def _used(definitions: dict[str, str], text: str) -> list[tuple[str, str]]:
    """Those that the text needs. Each may use the ones before it."""
    used: list[tuple[str, str]] = []
    for name, definition in reversed(definitions.items()):
        if re.search(rf"\b{name}\b", text):
            used.insert(0, (name, definition))
            text += f" {definition}"
    return used


def _items(section: str) -> dict[str, str]:
    """Each description by what it describes, whose type is left out."""
    return {
        head.partition(" : ")[0]: " ".join(body.split()) for head, body in _ITEM.findall(section)
    }


def _word(name: str) -> tuple[Any, Any]:
    """What the name stands for, and the words.py that lists it."""
    from blackwell_exact.language import run

    return next((home.WORDS[name], home) for home in run.topics() if name in home.WORDS)


def _docstring(name: str) -> str:
    """From MEANINGS, or the word itself, or the public function that it stands for."""
    word, home = _word(name)
    own = getattr(home, "MEANINGS", {}).get(name) or (_is_called(word) and word.__doc__)
    public = None if own else getattr(import_module("blackwell_exact"), name, None)
    return own or (public and public.__doc__) or ""


def _is_called(word: Any) -> bool:
    """Unlike `permutations`, which stands alone too."""
    return callable(word) and hasattr(word, "__name__")


def _call(name: str) -> str:
    word, _ = _word(name)
    if not _is_called(word):
        return name
    hidden = "names" if getattr(word, "names", 0) else ""  # the language passes these itself
    parameters = inspect.signature(word).parameters.values()
    return f"{name}({', '.join(_parameter(x) for x in parameters if x.name != hidden)})"


def _parameter(parameter: inspect.Parameter) -> str:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return f"{parameter.name}..."
    if parameter.default is parameter.empty:
        return parameter.name
    return f"{parameter.name}={spelt(parameter.default)}"


def spelt(default: Any) -> str:
    """As a claim would write it."""
    if isinstance(default, str):
        return f'"{default}"'
    if isinstance(default, tuple):
        return f"[{', '.join(map(spelt, default))}]"
    if isinstance(default, Fraction) and default.denominator > 1000:
        return f"{float(default):g}"
    if is_dataclass(default) and not isinstance(default, type):
        return f"{type(default).__name__.lower()}{astuple(default)}"
    return str(default)
