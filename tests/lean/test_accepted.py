"""These run Lean. Each file costs seconds before its first claim, so they are few and long."""

import json
import re
from fractions import Fraction
from pathlib import Path
from random import Random

import blackwell_exact as bx
from blackwell_exact.kernel.rules.laws import LAWS
from blackwell_exact.lean.document import document, entries

ROOT = Path(__file__).parents[2]
LEANS_OWN = {"propext", "Classical.choice", "Quot.sound"}


def written(folder, *paths, laws=False):
    found = list(entries(paths, [], 120))
    assert not [each for each in found if each.standing in ("error", "invalid")]
    (file := folder / "out.lean").write_text(document(found, laws), encoding="utf-8")
    return file, [each.id for each in found if each.theorem]


def assert_accepted(checked, count):
    assert checked.status == 0, checked.output[:5000]
    assert len(checked.axioms) == count
    assert set().union(*checked.axioms.values()) == LEANS_OWN


def test_lean_accepts_the_cases(lean, tmp_path):
    file, ids = written(tmp_path, ROOT / "cases")
    assert_accepted(lean(file), len(ids))
    for name in ("two-positions", "published", "stitching-signs"):
        assert {each.id for each in bx.audit(ROOT / f"cases/{name}.yaml", jobs=1)} <= set(ids)
    assert {"relation-4-repaired", "relation-4-as-written", "erasure-beats-flips"} <= set(ids)


def test_lean_accepts_the_laws_each_form_of_claim_and_saved_certificates(lean, tmp_path):
    forms = Path(__file__).with_name("forms.yaml")
    file, ids = written(tmp_path, forms, ROOT / "tests/saved/v1", laws=True)
    checked = lean(file)
    elementary = {name for name, law in LAWS.items() if not law.needs}
    assert_accepted(checked, len(ids) + len(elementary))
    assert elementary <= checked.accepted
    assert {each.id for each in bx.audit(forms, jobs=1)} <= set(ids)
    kinds = "garbling separation relation deficiency curve-gap minimax-risk stitching-penalty"
    assert set(kinds.split()) <= set(ids)


def random_claims(seed):
    """Lean's definitions must give the numbers that the library does."""
    random = Random(seed)

    def matrix(rows, columns):
        return [[random.randint(0, 4) + (x == 0) for x in range(columns)] for _ in range(rows)]

    def variable(size):
        return f"points({', '.join(str(tuple(row)) for row in matrix(7, size))})"

    let = {
        "P": f"from_counts({matrix(3, 4)})",
        "Q": f"from_counts({matrix(3, 3)})",
        "L": str(matrix(3, 3)),
        "Y": f"points(0, 1, {', '.join(random.choices('01', k=5))})",
        "r": variable(2),
        "A": f"network(bottom={variable(2)}, head=z[0] - z[1] >= {random.randint(-1, 1)}, label=Y)",
    }
    stitched = [f"penalty(r, A, {maps})" for maps in ("affine", "conv(1)", "functions")]
    amounts = ["deficiency(P, Q)", "minimax_risk(P, loss=L)", "head_slack(A)", *stitched]
    return {
        "id": f"random-{seed}",
        "let": let,
        "check": [f"{x} == {value(x, let)}" for x in amounts],
    }


def value(expression, let):
    names = vars(bx.stitching) | {"from_counts": bx.Experiment.from_counts, "points": bx.points}
    names |= {"deficiency": bx.deficiency, "minimax_risk": bx.minimax_risk}
    names["head_slack"] = lambda A: bx.stitching.self_penalty(A, bx.stitching.identity).head_slack
    for name, source in let.items():
        names[name] = eval(source, names)
    found = eval(expression, names)
    return Fraction(getattr(found, "value", found))


def test_lean_accepts_random_instances_and_a_large_pair(lean, tmp_path):
    random = Random(1)
    P, K = (
        bx.Experiment.from_counts([random.choices(range(1, 100), k=32) for _ in range(rows)])
        for rows in (10, 32)
    )
    bx.compare(P, bx.garble(P, K)).save(tmp_path / "large.json")
    claims = {"claims": list(map(random_claims, range(4)))}
    (tmp_path / "random.json").write_text(json.dumps(claims))
    file, ids = written(tmp_path, tmp_path / "large.json", tmp_path / "random.json")
    assert len(ids) == 5
    assert_accepted(lean(file), 5)


PAIR = {"P": "[[9/10, 1/10], [1/5, 4/5]]", "Q": "[[3/5, 2/5], [2/5, 3/5]]"}
NETWORK = {
    "Y": "points(0, 1, 0)",
    "r": "points(-1, 0, 1)",
    "A": "network(bottom=points(-1, 1, -1), head=z > 0, label=Y)",
}
STITCHED = {"let": NETWORK, "check": "penalty(r, A, affine) == 1/3"}
GENERAL = {"for_all": ["P in all_experiments()", "Q in all_experiments()"]}
ON_A_LINE = {"for_all": "0 <= e <= 1/2", "check": "dominates(bec(2*e), bsc(e))"}


def on_pair(check):
    return {"let": PAIR, "check": check}


# A claim, and a pattern in its part of the file with what takes its place.
CHANGES = [
    (on_pair("dominates(P, Q)"), r"matrix \[\[3/5, 2/5\]", "matrix [[4/5, 1/5]"),
    (on_pair("dominates(P, Q)"), r"22/35, 13/35", "23/35, 12/35"),
    (on_pair("not dominates(Q, P)"), r"\[1/2, 1/2\], 2", "[1/3, 2/3], 2"),
    (on_pair("risk(P) == 3/20"), r"= 3/20", "= 3/19"),
    (on_pair("deficiency(Q, P) == 1/4"), r"\[1/5, 4/5\]\]\ndef st", "[0, 1]]\ndef st"),
    (STITCHED, r"\[\[-1\], \[1\], \[0\]\]", "[[-1], [1], [2]]"),
    (STITCHED, r"z 0 > 0", "z 0 > 1"),
    (STITCHED, r"false⟩, 1⟩", "false⟩, 2⟩"),
    ({**GENERAL, "check": "deficiency(P, Q) < 1"}, r"P Q < 1\nend", "P Q < 1/2\nend"),
    (ON_A_LINE, r"bec \(2 ", "bec (3 "),
]


def test_changing_a_number_makes_lean_refuse(lean, tmp_path):
    claims = [{"id": f"c{place}", **claim} for place, (claim, *_) in enumerate(CHANGES)]
    claims.append({"id": "unchanged", "let": PAIR, "check": "dominates(P, Q)"})
    (tmp_path / "claims.json").write_text(json.dumps({"claims": claims}))
    file, _ = written(tmp_path, tmp_path / "claims.json")
    parts = re.split(r"(?m)^(?=namespace Claim\.)", file.read_text(encoding="utf-8"))
    for place, (_, pattern, other) in enumerate(CHANGES):
        own = [
            at for at, part in enumerate(parts) if part.startswith(f"namespace Claim.«c{place}»")
        ]
        changed = [re.sub(pattern, other, parts[at]) for at in own]
        assert changed != [parts[at] for at in own], pattern
        for at, part in zip(own, changed):
            parts[at] = part
    file.write_text("".join(parts), encoding="utf-8")
    checked = lean(file)
    assert checked.status == 1
    assert len(checked.axioms) == len(claims) and checked.accepted == {"unchanged"}
