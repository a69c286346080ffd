"""Claim files come from other people: past a limit they are refused, and damage never crashes."""

import json
import random
import re
import resource

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.reports import json_report, text
from tests.claims.judging import LET, explained
from tests.claims.test_language import TRUE


def chain(first, step, check, length=60):
    lets = {f"a{n + 1}": step.replace("#", f"a{n}") for n in range(length)}
    return {"let": {"a0": first, **lets}, "check": check.replace("#", f"a{length}")}


OVERSIZED = [
    {"check": "1e999999999 > 0"},
    {"let": {"x": ["1e-999999999"]}, "check": "x == x"},
    {"check": "9**9**9 > 0"},
    {"check": "(1/3)**(10**9) > 0"},
    {"check": "sqrt(2)**(10**9) > 0"},
    {"check": "1" * 20_000 + " > 0"},
    {"check": "risk(copies(bsc(1/3), 10**9)) > 0"},
    {"check": "copies(perfect(50), 50)[0, 0] > 0"},
    {"check": "risk(perfect(10**9)) > 0"},
    {"check": "sum(range(10**17)) > 0"},
    {"check": "len([10**9999 * n for n in range(10**6)]) > 0"},
    {"let": {"M": "perfect(700)"}, "check": "M @ M == M"},
    {"check": "(" * 5_000 + "1" + ")" * 5_000 + " > 0"},
    {"check": "-" * 50_000 + "1 > 0"},
    {"check": "1 + " * 40_000 + "1 > 0"},
    {"check": "1 + " * 100_000 + "1 > 0"},
    {"check": "sum(sqrt(n) for n in range(100))**9 > 0"},
    chain("3", "# * #", "# > 0"),
    chain("risk(bsc(1/4))", "max(#, #)", "# > 0"),
    chain("risk(bsc(1/4))", "# + #", "# > 0"),
    chain("[1]", "[#, #]", "# == #"),
    chain("uniform(0, 1)", "(#, #)", "risk(about(#, #)) > 0"),
    chain("uniform(2, 3)", "# * #", "risk(about(#, #)) > 0"),
    chain("bsc(1/3)", "product(#, #)", "risk(#) > 0"),
    chain("bsc(1/3)", "minimal(garble(#, #))", "risk(#) > 0"),
    chain("1 + sqrt(2)", "# * # - 1", "# > 0"),
    chain("1", "#", "# > 0", length=5_000),
]


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_oversized_claims_are_refused_under_a_cap(blackwell, tmp_path):
    claims = [{"id": str(n), **claim} for n, claim in enumerate(OVERSIZED)]
    (tmp_path / "claims.json").write_text(json.dumps({"claims": claims}))
    aliases = [f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(12)]
    (tmp_path / "aliases.yaml").write_text("\n".join(["let:", "  a0: &a0 1", *aliases, "claims:"]))
    (tmp_path / "deep.yaml").write_text("claims: " + "[" * 1_000_000)
    (tmp_path / "long.yaml").write_text("claims: " + " " * 20_000_000)
    done = blackwell("audit", ".", "--json", "-j1", preexec_fn=cap_memory_and_time)
    found = json.loads(done.stdout)["claims"]
    assert (done.returncode, len(found)) == (2, len(OVERSIZED) + 3)
    for claim in found:
        assert claim["verdict"] == "error", claim
        assert any(word in claim["explanation"][0] for word in ("limit", "nest", "passes")), claim


def survives(source):
    result = audit_text(source)
    text.render(result, verbose=True)
    json.loads(json_report.render(result, verbose=True))
    for outcome in result:
        assert "internal error" not in explained(outcome), source
        if outcome.verdict in ("proved", "refuted"):
            assert bx.check(outcome.certificate).value is (outcome.verdict == "proved")
    return {outcome.verdict for outcome in result}


def damaged(source, pieces, rng):
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(source))
        source = source[:at] + rng.choice(pieces) + source[at + rng.choice((0, 0, 1, 5)) :]
    return source


def test_fuzzed_files(seed=0, rounds=400):
    source = (
        "let:\n  P: &p [[1, 0], [1/2, 1/2]]\nclaims:\n- id: a\n  says: >\n    Text.\n"
        "  let: {Q: *p}\n  assume: 1 < 2\n  check:\n  - risk(P) == risk(Q)\n- id: b\n  cited: c\n"
    )
    pieces = [*"[]{}:-,&*!|>'\"#%?@\\\t\n\r\0 é\ud800", "", "\n---\n", "let: ", "? [a]: ", "<<: "]
    rng = random.Random(seed)
    verdicts = set().union(*[survives(damaged(source, pieces, rng)) for _ in range(rounds)])
    assert verdicts >= {"proved", "error", "cited"}


def test_fuzzed_expressions(seed=0, rounds=800):
    """One token or argument of a true sentence is swapped for a value of another sort."""
    values = [
        *["P", "0", "-1", "1/3", "[]", "()", "[[]]", "None", "True", "'é'", "{'a': 1}", "bsc"],
        *["range(3)", "risk(P)", "sqrt(2)", "compare(P, Q)", "dominates(P, Q)", "bsc(0)"],
        *["uniform(0, 1)", "points((0, 1), 'a')", "deficiency_bounds(P, Q)", "(x for x in P)"],
        *["+", "*", "@", "**", "%", "//", "==", "<", "in", "and", "not", "max", "sum", "len"],
    ]
    rng, verdicts = random.Random(seed), set()
    for _ in range(rounds):
        check = rng.choice(TRUE.strip().splitlines()).replace("10**9", "9")
        parts = [m.span() for m in re.finditer(r"\w+\([^()]*\)|[\w.]+|[-+*/<>=@%]+", check)]
        start, end = rng.choice(parts)
        claim = {"id": "a", "check": f"{check[:start]} {rng.choice(values)} {check[end:]}"}
        verdicts |= survives(json.dumps({"let": LET, "claims": [claim]}))
    assert verdicts >= {"proved", "refuted", "error"}
