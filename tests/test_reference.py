"""Each public name and each claim word is explained, with an example that runs."""

import doctest
import inspect
import re
from collections import Counter

import pytest

import blackwell_exact as bx
from blackwell_exact.claims import reader
from blackwell_exact.cli.vocabulary import words as explain
from blackwell_exact.language import run
from blackwell_exact.manual.library import public, python_only, twin_of
from blackwell_exact.manual.topics import entries, topics

ENTRIES = [entry for topic in topics() for entry in topic.entries]
DEFINED = [name for name, x in public().items() if inspect.isroutine(x) or inspect.isclass(x)]
SECTIONS = {"Parameters", "Returns", "Attributes", "Raises", "Notes", "Examples"}
each_entry = pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry.names[0])


def require_summary(docstring):
    summary, _, rest = docstring.partition("\n")
    assert summary.endswith((".", "?")), "the first line must be a whole sentence"
    assert not rest or rest.startswith("\n")


@pytest.mark.parametrize("name", DEFINED)
def test_a_public_name_has_a_docstring_whose_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = inspect.cleandoc(public()[name].__doc__ or "")
    require_summary(docstring)
    if isinstance(public()[name], type) and issubclass(public()[name], Exception):
        return  # these lie in the kernel, which is kept short
    headings = re.findall(r"^(.*)\n-{3,}$", docstring, re.M)
    assert set(headings) <= SECTIONS and headings[-1:] == ["Examples"]
    test = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    assert test.examples[1:] and not any(each.options.get(doctest.SKIP) for each in test.examples)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test).failed == 0


def test_each_public_name_is_in_one_topic():
    placed = [*map(twin_of, ENTRIES), *(name for each in topics() for name in python_only(each))]
    assert Counter(filter(None, placed)) == Counter(list(public())), "see manual/topics.toml"


def test_each_word_key_and_attribute_has_one_entry():
    attributes = [getattr(topic, "ATTRIBUTES", {}).values() for topic in run.topics()]
    dotted = {f".{name}" for own in attributes for names in own for name in names.split()}
    explained = {name for name in entries() if name.startswith(".")}
    assert explained == dotted | {".value"}, "see manual/topics.toml"
    assert {entry.names[0] for entry in ENTRIES if entry.is_word} == set(run.words())
    assert set(reader.CLAIM_KEYS) <= entries().keys()
    names = [name for entry in ENTRIES for name in entry.names] + [each.name for each in topics()]
    assert len(names) == len(set(names))


@each_entry
def test_a_word_has_a_meaning_and_a_plain_call(entry):
    require_summary(entry.meaning.text)
    assert not re.search(r"\b_|\*given|given\.\.\.|<\w.*>|Fraction|names=", entry.usage)
    assert not re.search(r">>>|-{3}|\bbx\.", str(entry.meaning))


@each_entry
def test_an_example_has_the_verdict_shown(entry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(entry.setup, {})
    (tmp_path / "example.yaml").write_text(entry.example)
    (outcome,) = bx.audit("example.yaml", jobs=1).outcomes
    assert outcome.shown_as.upper() == entry.verdict, outcome.explanation
    assert outcome.status == "ok"
    stated = re.sub(r"id: .*", "id:", entry.example)
    assert any(name.removesuffix("]") in stated for name in entry.names)


def test_the_list_has_every_word_on_two_screens(blackwell):
    lines = blackwell("words", env={"COLUMNS": "80"}).stdout.splitlines()
    assert len(lines) <= 60 and max(map(len, lines)) < 80
    assert set(run.words()) <= set(" ".join(lines).split())


def test_a_word_is_shown_as_a_claim_writes_it(capsys):
    explain("deficiency_within(P, Q)")
    shown = " ".join(capsys.readouterr().out.split())
    assert shown.startswith('deficiency_within(P, Q, kind="any", support=None, constraints=[],')
    assert "prior With a prior, its mean" in shown and "whose verdict is PROVED" in shown
    assert "names" not in shown and "Restricted" not in shown


@pytest.mark.parametrize(
    ("asked", "shown"),
    [
        ("@", "The matrix product"),
        ("for-all", "every value of these variables"),
        ("for_all:", "every value of these variables"),
        ("garbling", "dominates(P, Q).garbling"),
        ("weaker", "Is every posterior of Q a mixture"),
        ("penalty", "swapped: (coin, Y)"),
    ],
)
def test_what_can_be_looked_up(asked, shown, capsys):
    explain(asked)
    assert shown in " ".join(capsys.readouterr().out.split())


def test_an_unknown_word_gets_a_good_suggestion_or_none(blackwell):
    near, far = blackwell("words", "dominats"), blackwell("words", "banana")
    assert near.returncode == far.returncode == 2
    assert "did you mean 'dominates'" in near.stderr and "did you mean" not in far.stderr


def test_a_function_that_is_no_word_is_said_to_be_in_python():
    with pytest.raises(bx.InputError, match="in Python only"):
        explain("partial_order")
