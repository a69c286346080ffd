"""Certificates saved by each format version must keep opening, and survive damage gracefully."""

import copy
import json
import random
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.kernel.facts import KINDS
from blackwell_exact.kernel.reading import fact_type

SAVED = sorted(Path(__file__).parents[1].glob("saved/v*/*.json"))
JUNK = [None, True, 0, -1, 10**30, 0.5, "", "0", "-1", "7/3", "1/0", "x", [], [[]], [["1"]], {}]


def places(data, path=()):
    """The path to every value inside JSON data."""
    children = (
        data.items()
        if isinstance(data, dict)
        else enumerate(data)
        if isinstance(data, list)
        else ()
    )
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def changed(data, path, change):
    """A copy in which change(container, key) has been applied at the path."""
    data = container = copy.deepcopy(data)
    for key in path[:-1]:
        container = container[key]
    change(container, path[-1])
    return data


def every_kind():
    with pytest.raises(bx.InvalidCertificate):
        fact_type("none, so that every file of rules is loaded")
    return KINDS


def test_the_manual_lists_each_kind_with_its_fields():
    page = (Path(__file__).parents[2] / "docs/certificates.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.+?) \| (.+?) \|", page.partition("\n## The kinds\n")[2], re.M)
    quoted = re.compile("`(.+?)`").findall
    listed = {kind: set(quoted(names)) for kinds, names in rows for kind in quoted(kinds)}
    assert listed == {kind: {x.name for x in fields(fact)} for kind, fact in every_kind().items()}


def test_each_kind_has_a_saved_certificate():
    saved = {kind for file in SAVED for kind in re.findall(r'"kind": "(.+?)"', file.read_text())}
    assert saved == set(every_kind())


def test_saved_certificates_pass_on_the_standard_library_alone():
    program = (
        "import sys, blackwell_exact as bx; print(sum(bool(bx.check(f)) for f in sys.argv[1:]))"
    )
    bare = [sys.executable, "-S", "-c", program, *SAVED]
    root = Path(bx.__file__).parents[1]
    assert subprocess.check_output(bare, text=True, cwd=root) == f"{len(SAVED)}\n"


@pytest.mark.parametrize("file", SAVED, ids=lambda file: file.stem)
def test_damage_is_refused_or_harmless_but_never_a_crash(file):
    data, draw, refused = json.loads(file.read_text()), random.Random(0), 0
    paths = list(places(data))
    changes = [
        lambda box, key: box.pop(key),
        lambda box, key: box.__setitem__(key, copy.deepcopy(draw.choice(JUNK))),
        lambda box, key: box.__setitem__(key, copy.deepcopy(draw.choice(JUNK))),
        lambda box, key: box.__setitem__(key, box[key] * 2 if isinstance(box[key], list) else "2"),
    ]
    for _ in range(150):
        try:
            assert bx.check(changed(data, draw.choice(paths), draw.choice(changes))).summary()
        except (bx.InvalidCertificate, bx.InputError):
            refused += 1
    assert refused > 75


def operation(operator, *operands):
    return {"kind": "operation", "operator": operator, "operands": list(operands)}


def space(fact, quantifier="for_all"):
    shapes, case = [[{"length": 1, "values": ["0"]}]], {"member": [["0"]], "fact": fact}
    cases = [{key: value for key, value in case.items() if value}]
    fields = {"variable": "x", "shapes": shapes, "filters": ["odd"], "cases": cases}
    return {"kind": "exhausted-space", "quantifier": quantifier, **fields}


TRUE = operation("and", True)
HEADER = {"format": "blackwell-exact-certificate", "version": 1}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (space(None), "nothing is proved"),
        (space(None) | {"shapes": [], "cases": []}, "nothing is proved"),
        (space(operation("and", space(TRUE))), "inside a formula"),
        (space(space(TRUE, "exists")), "differ in their quantifiers"),
    ],
)
def test_a_space_cannot_hide_what_it_left_out(body, reason):
    with pytest.raises(bx.InvalidCertificate, match=reason):
        bx.check(HEADER | body)


def test_a_formula_prints_as_what_it_proves():
    power = operation("==", operation("**", operation("+", "2/3"), "2"), "4/9")
    assert "(2/3) ** 2" in bx.check(HEADER | power).summary()
    vacuous = {"kind": "claim", "id": "a", "verdict": "proved", "fact": operation("implies", False)}
    assert "proves nothing" in bx.check(HEADER | vacuous).summary()
