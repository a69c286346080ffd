"""The public Python names, and the topic of each."""

from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module
from inspect import getdoc, ismodule
from operator import attrgetter
from typing import Any

from blackwell_exact.manual.topics import Entry, Topic, topics

PACKAGES = ("stitching", "search", "decoding", "neural", "strategies", "reports")
METHODS = ("Experiment.from_counts", "Experiment.from_floats")  # which have entries of their own


@cache
def public() -> dict[str, Any]:
    """By what follows `blackwell_exact.`. A name that two packages export is listed once."""
    top = import_module("blackwell_exact")
    found = {name: attrgetter(name)(top) for name in (*top.__all__, *METHODS)}
    for package in PACKAGES:
        module = import_module(f"blackwell_exact.{package}")
        for name in getattr(module, "__all__", ()):
            if found.get(name) is not getattr(module, name):
                found[f"{package}.{name}"] = getattr(module, name)
    return {name: value for name, value in found.items() if not ismodule(value)}


def twin_of(entry: Entry) -> str | None:
    """The public name that is this word in Python."""
    word = entry.names[0]
    packages = ("", "Experiment.", "stitching.", "search.") if entry.is_word else ()
    return next((name for each in packages if (name := each + word) in public()), None)


def shares_docstring(entry: Entry) -> bool:
    twin = twin_of(entry)
    return twin is not None and getdoc(public()[twin]) == entry.docstring


def python_only(topic: Topic) -> list[str]:
    """The topic's public names that are no words."""
    twins = {twin_of(entry) for each in topics() for entry in each.entries}
    found = [name for pattern in topic.python for name in public() if fnmatchcase(name, pattern)]
    return [name for name in dict.fromkeys(found) if name not in twins]
