"""A generated suite as a claim file, as JSON, or as a pytest file."""

import json
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.search.suites import KnownCase

FORMAT = "blackwell-exact-suite"
VERSION = 1

_PYTEST_HEAD = '''"""Pairs of experiments with certified answers. Rows are states."""

from fractions import Fraction

import pytest

{import_line}

CASES = [
{cases}]


@pytest.mark.parametrize(("P", "Q", "expected"), CASES)
def test_{order}(P, Q, expected):
    """The function gets two lists of rows of Fractions: {question}?"""
    P, Q = ([[Fraction(entry) for entry in row] for row in rows] for rows in (P, Q))
    assert bool(function_under_test(P, Q)) is expected
'''
_PYTEST_STITCHING = '''

def penalty_under_test(label, bottom, representation):
    """Values are on equally likely points. The head is z[0] > 0, and the stitch is one map
    z -> az + b, shared by both positions. Replace this with your own code."""
    from blackwell_exact import points
    from blackwell_exact.stitching import conv, network, penalty, z

    A = network(bottom=points(*bottom), head=z[0] > 0, label=points(*label))
    return penalty(points(*representation), A, conv(1)).value


STITCHES = [
{cases}]


@pytest.mark.parametrize(("label", "bottom", "representation", "expected"), STITCHES)
def test_penalty(label, bottom, representation, expected):
    assert penalty_under_test(label, bottom, representation) == Fraction(expected)
'''


def as_claims(cases: Sequence[KnownCase]) -> str:
    lines = ["claims:"]
    for case in cases:
        lines += [f"  - id: {case.id}", "    let:"]
        lines += [f"      {name}: {text}" for name, text in case.let.items()]
        lines += ["    check:", *(f"      - {check}" for check in case.checks)]
    return "\n".join(lines) + "\n"


def as_json(cases: Sequence[KnownCase]) -> str:
    """One case on each line. Rationals are strings."""
    records = ",\n".join(json.dumps(_record(case)) for case in cases)
    return f'{{"format": "{FORMAT}", "version": {VERSION}, "cases": [\n{records}\n]}}\n'


def as_pytest(cases: Sequence[KnownCase], function: str | None = None) -> str:
    """Tests of `function`, given as module:name, on each pair in both directions."""
    pairs, stitches, order = "", "", cases[0].order if cases else "dominates"
    for case in cases:
        P, Q, (forward, backward) = to_data(case.P), to_data(case.Q), case.verdicts
        pairs += _parameters(case.id, P, Q, forward)
        pairs += _parameters(f"{case.id}-reversed", Q, P, backward)
        for name in ("r", "swapped") if case.kind == "stitching" else ():
            given = [case.given[key] for key in ("label", "r", name)]
            penalty = to_data(case.answers[f"penalty_{name}"].value)
            stitches += _parameters(f"{case.id}-{name}", *given, penalty)
    question = "is Q a garbling of P" if order == "dominates" else f"does {order}(P, Q) hold"
    imported = import_line(function or f"blackwell_exact:{order}")
    text = _PYTEST_HEAD.format(import_line=imported, cases=pairs, order=order, question=question)
    return text + (_PYTEST_STITCHING.format(cases=stitches) if stitches else "")


def import_line(function: str) -> str:
    module, _, name = function.partition(":")
    if not all(part.isidentifier() and not iskeyword(part) for part in [*module.split("."), name]):
        raise InputError(f"{function!r} is not of the form module:name, as in my.code:dominates")
    return f"from {module} import {name} as function_under_test"


def _record(case: KnownCase) -> dict[str, Any]:
    values = {"P": case.P, "Q": case.Q, **case.given, "dominates": case.verdicts[0]}
    values |= {"order": case.order, "relation": case.relation}
    values |= {name: answer.value for name, answer in case.answers.items()}
    return {
        "id": case.id,
        "kind": case.kind,
        **{name: to_data(value) for name, value in values.items()},
        "certificates": {name: answer.certificate for name, answer in case.answers.items()},
    }


def _parameters(name: str, *values: Any) -> str:
    arguments = "".join(f"        {value!r},\n" for value in values)
    return f"    pytest.param(\n{arguments}        id={name!r},\n    ),\n"
