"""A MkDocs hook that writes the reference: a page for each topic, listed on reference.md.

mkdocstrings renders the Python names. The claim words come from the same table as for
`blackwell words`.
"""

import json
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from importlib import import_module
from inspect import getdoc

import griffe
from mkdocs.structure.files import File

from blackwell_exact.manual.library import public, python_only, shares_docstring, twin_of
from blackwell_exact.manual.topics import Entry, Topic, spelt, topics

INDEX = "reference.md"
OPTIONS = {
    "docstring_style": "numpy",
    "docstring_section_style": "list",
    "docstring_options": {"warn_missing_types": False},
    "extensions": [f"{__file__}:PlainDefaults"],
    "line_length": 80,
    "members_order": "source",
    "separate_signature": True,
    "show_bases": False,
    "show_labels": False,
    "show_root_full_path": False,
    "show_root_heading": True,
    "show_signature_annotations": True,
    "show_source": False,
}
_OF_ANSWERS = ["certificate", "save", "summary", "witnesses"]
MEMBERS = {  # for users, where that is not just what the class itself documents
    "DecisionProblem": [],
    "Experiment": [],
    "Quantity": ["exact", "lower", "upper", *_OF_ANSWERS],
    "Truth": _OF_ANSWERS,
    "search.Space": ["count", "where"],
}


class PlainDefaults(griffe.Extension):
    """A signature shows a default's value, and not the name of the constant that holds it."""

    def on_function_instance(self, *, func, **_):
        for parameter in func.parameters:
            if isinstance(parameter.default, griffe.ExprName) and not func.is_private:
                value = getattr(import_module(func.module.path), parameter.default.name, None)
                if isinstance(value, int | float | range | Fraction):
                    parameter.default = spelt(value)


def on_config(config):
    pages = [{"Overview": INDEX}, *[{topic.title: _path(topic)} for topic in topics()]]
    config.nav = [
        {"Reference": pages} if item == {"Reference": INDEX} else item for item in config.nav
    ]


def on_files(files, config):
    for topic in topics():
        files.append(File.generated(config, _path(topic), content="\n\n".join(_page(topic))))


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != INDEX:
        return markdown
    rows = [f"| [{topic.title}]({_path(topic)}) | {topic.about} |" for topic in topics()]
    return "\n".join([markdown, "## Topics\n", "| page | about |", "|---|---|", *rows])


def _path(topic: Topic) -> str:
    return f"reference/{topic.name}.md"


def _page(topic: Topic) -> Iterator[str]:
    yield f"# {topic.title}\n\n{topic.about}"
    parts = Counter(part for x in topic.entries for part in x.meaning.text.split("\n\n")[1:])
    shared = [part for part, count in parts.items() if count > len(topic.entries) / 2 > 1]
    yield from shared  # what most of the words would say again
    for entry in topic.entries:
        twin = twin_of(entry)
        if twin and shares_docstring(entry):
            yield _python(twin)
            yield f"**In a claim:** `{entry.usage}`"
        else:
            yield from _claim_word(entry, twin, shared)
        if entry.setup:
            yield f"This Python writes the example's files.\n\n```python\n{entry.setup}```"
        yield f'```yaml title="{entry.verdict}"\n{entry.example}```'
    yield from map(_python, python_only(topic))


def _python(name: str) -> str:
    own = {"heading": name, "toc_label": name}
    if name in MEMBERS:
        own |= {"members": MEMBERS[name], "inherited_members": MEMBERS[name]}
    # Users make only the classes whose examples do. The others are answers.
    own["merge_init_into_class"] = f"{name.rpartition('.')[2]}(" in (getdoc(public()[name]) or "")
    return f"::: blackwell_exact.{name}\n    options: {json.dumps(OPTIONS | own)}"


def _claim_word(entry: Entry, twin: str | None, shared: list[str]) -> Iterator[str]:
    text, arguments, answer = entry.meaning
    yield "## " + " ".join(name if name.isidentifier() else f"`{name}`" for name in entry.names)
    if entry.usage not in entry.names:
        yield "```python\n" + entry.usage.replace(",  ", "\n") + "\n```"
    yield from (part for part in text.split("\n\n") if part not in shared)
    if arguments:
        yield "**Parameters:**"
        yield "\n".join(f"- `{name}`: {own}" for name, own in arguments.items())
    if answer:
        yield f"**Returns:** {answer}"
    if twin and hasattr(public()[twin], "__name__"):
        yield _python(twin)
    elif twin:
        yield f"In Python it is `bx.{twin}`."
    yield "**In a claim:**"
