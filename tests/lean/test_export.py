"""What the file says, and what is left out of it. None of these needs Lean."""

import json
import re
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.kernel.rules.laws import LAWS
from blackwell_exact.lean import library
from blackwell_exact.lean.document import document, entries
from blackwell_exact.lean.general import law_proofs, law_statement

ROOT = Path(__file__).parents[2]
PAIR = {"P": "[[9/10, 1/10], [1/5, 4/5]]", "Q": "[[3/5, 2/5], [2/5, 3/5]]"}
FEW = "all(deficiency(E, G) < 1 for G in all_experiments(signals=n))"


@pytest.fixture
def exported(tmp_path):
    def export(check, let=PAIR, **more):
        claim = {"id": "claim", "let": let, "check": check, **more}
        (file := tmp_path / "claims.json").write_text(json.dumps({"claims": [claim]}))
        (entry,) = entries([file], [], 60)
        return entry

    return export


def one_line(text):
    return " ".join(text.split())


def code_of(text):
    return re.sub(r"/-.*?-/|--[^\n]*", "", text, flags=re.DOTALL)


def test_each_law_has_a_proof_unless_it_needs_logarithms_or_duality():
    assert set(law_proofs()) == {name for name, law in LAWS.items() if not law.needs}


def test_the_manual_lists_the_laws_that_are_only_cited():
    page = one_line((ROOT / "docs/lean.md").read_text(encoding="utf-8"))
    listed = page[page.index("## Laws") :].partition(" ## ")[0]
    assert {name for name in LAWS if name in listed} >= set(LAWS) - set(law_proofs())


def test_a_laws_statement_comes_from_the_table():
    statement = one_line(law_statement("deficiency bounds the gap in risk")[0])
    assert statement.endswith(
        "Stochastic P → Stochastic Q → (IsProblem loss_U prior_U ∧ UnitLosses loss_U) → "
        "risk P loss_U prior_U - risk Q loss_U prior_U ≤ deficiency P Q"
    )


def test_the_file_takes_no_shortcut_and_holds_all_the_text_that_ships():
    found = list(entries([Path(__file__).with_name("forms.yaml")], [], 60))
    assert [each.id for each in found if not each.theorem] == []
    text = document(found, with_laws=True)
    forbidden = "import sorry admit axiom native_decide unsafe macro macro_rules elab syntax"
    assert set(forbidden.split()).isdisjoint(re.findall(r"\w+", code_of(text)))
    files = {file.stem for file in (ROOT / "blackwell_exact/lean/text").iterdir()} - {"laws"}
    assert [x.text for file in files for x in library.passages(file) if x.text not in text] == []


def test_a_small_claim_brings_only_the_machinery_that_it_needs(exported):
    text = document([exported("dominates(P, Q)")])
    assert "theorem by_garbling" in text and "by_problem" not in text and "def bsc" not in text
    assert text.index("def dominates") < text.index("def statement") < text.index("theorem ")


@pytest.mark.parametrize(
    ("check", "statement"),
    [
        ("dominates(Q, P)", "¬ dominates Q P"),
        ("dominates(P, Q) and risk(P) > 1", "¬ (dominates P Q ∧ risk P zeroOne (uniform 2) > 1)"),
        ('compare(Q, P) == "dominated"', "strictlyDominates P Q"),
        ("deficiency(bec(1/2), bsc(0.1)) == 15%", "deficiency (bec (1/2)) (bsc (1/10)) = 3/20"),
        ("dominates(P, Q) or dominates(Q, P)", "dominates P Q ∨ dominates Q P"),  # noqa: RUF001
        (
            "implies(dominates(Q, P), less_noisy(Q, P))",
            "∀ (unstated₁ : Prop), dominates Q P → unstated₁",
        ),
        (
            "all(equivalent(E, Q) for E in [P, Q] if dominates(Q, E))",
            "(dominates Q P → equivalent P Q) ∧ (dominates Q Q → equivalent Q Q)",
        ),
        ("deficiency(P, Q) - (distance(P, Q) - 1) > 0", "deficiency P Q - (distance P Q - 1) > 0"),
    ],
)
def test_the_statement_says_what_the_claim_says(exported, check, statement):
    theorem = exported(check).theorem
    assert one_line(theorem.statement) == statement
    assert not any("Worked out" in note for note in theorem.notes)


def test_an_inner_space_stays_where_the_claim_has_it_with_its_own_sizes(exported):
    spaces = ["E in all_experiments(states=2, signals=3)", "n in range(1, 3)"]
    entry = exported("any(dominates(E, G) for G in all_experiments()) and " + FEW, for_all=spaces)
    some = "(∃ (signals_G : Nat) (G : Matrix 2 signals_G), Stochastic G ∧ dominates E G)"
    every = "(∀ (G : Matrix 2 {}), Stochastic G → deficiency E G < 1)"
    parts = " ∧ ".join([some, every.format(1), some, every.format(2)])
    assert one_line(entry.theorem.statement) == f"∀ (E : Matrix 2 3), Stochastic E → {parts}"


def test_a_large_space_gives_the_member_that_settles_it_and_says_so(exported):
    theorem = exported("risk(P) < 1/n", for_all="n in range(1, 100)").theorem
    assert theorem.statement == "¬ (risk P zeroOne (uniform 2) < 1/7)"
    assert "the one choice of n that settles it" in theorem.notes[-1]


def test_what_python_worked_out_is_named(exported):
    let = {"G": "truncated_geometric(2, 1/2)", "flip": "1/3 - 1/12"}
    (note,) = exported("dominates(bsc(flip), G if len(G) == 2 else bec(1))", let).theorem.notes
    assert note.endswith(": flip; G if len(G) == 2 else bec(1).")


def test_states_are_matched_by_name_before_lean_sees_them(exported):
    let = {
        "P": 'Experiment([[1, 0], [1/2, 1/2]], states=["sick", "well"])',
        "Q": 'Experiment([[1/2, 1/2], [1, 0]], states=["well", "sick"])',
    }
    theorem = exported("equivalent(P, Q)", let).theorem
    assert theorem.definitions[-1].endswith("matrix [[1, 0], [1/2, 1/2]]")
    assert "Q, with its rows or columns matched by name" in theorem.notes[0]


@pytest.mark.parametrize(
    ("check", "more", "reason"),
    [
        ("dominates(P, Q) and less_noisy(P, Q)", {}, "less_noisy has no definition"),
        ("garbles(dominates(P, Q).garbling, P, Q)", {}, "rests on a variable or a word's answer"),
        ("dominates(bsc(deficiency(Q, P)), Q)", {}, "rests on a variable or a word's answer"),
        ("deficiency_bounds(Q, P).upper < 1", {}, "rests on the witness"),
        ("risk(P) < 1 / sqrt(2)", {}, "not a rational number"),
        ("risk(P, rules=[[[1, 0], [1, 0]]]) == 1/2", {}, "listed rules"),
        ("dominates(E, E)", {"for_all": "E in [dominates(P, Q).garbling]"}, "a word's answer"),
        ("entropy([e, 1 - e]) >= 0", {"exists": "0 <= e <= 1"}, "entropy has no definition"),
        ("dominates(copies(P, 300), Q)", {}, "at most 256"),
        ("risk(P) < n", {"for_all": "n in range(1, 100)"}, "over 64 members"),
        ("risk(bsc(e)) == e", {"for_all": "0 <= e <= 1/2"}, "only where dominance holds"),
        ("e * e == 2", {"exists": "0 <= e <= 2"}, "not settled at a rational value"),
        (
            "implies(not dominates(E, G), any(risk(G, D) < risk(E, D) for D in all_problems()))",
            {"for_all": ["E in all_experiments()", "G in all_experiments()"]},
            "needs linear-programming duality",
        ),
    ],
)
def test_what_cannot_be_stated_is_left_out(exported, check, more, reason):
    entry = exported(check, **more)
    assert entry.standing == "not exported" and reason in entry.detail
    text = document([entry])
    assert "Proved" not in code_of(text) and reason in text


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n", "\u2028", "\x85", "\x0c", " -/ ", "»"])
def test_a_users_text_cannot_leave_its_comment(tmp_path, end):
    attack = f"x{end}axiom smuggled : False /- "
    let = {"P": f"Experiment([[1, 0], [0, 1]], states=[{attack!r}, 'b'])"}
    claims = [
        {
            "id": attack,
            "says": attack,
            "let": let,
            "check": f"dominates(P, restrict(P, ['b', {attack!r}]))",
        },
        {
            "id": f"{attack}2",
            "let": let,
            "check": f"dominates(P, P) or risk(P, loss={attack!r}) > 0",
        },
        {"id": f"{attack}3", "check": f"function_of(uniform({attack!r}, 'b'), uniform(0, 1))"},
        {"id": f"{attack}4", "cited": attack},
    ]
    (file := tmp_path / "claims.json").write_text(json.dumps({"claims": claims}))
    found = list(entries([file], [], 60))
    assert [each.standing for each in found] == [*["exported"] * 3, "cited"]
    text = document(found)
    assert text.splitlines() == text.split("\n")[:-1] and text.count("smuggled") > 10
    assert "smuggled" not in re.sub(r"«[\w.+=-]*»", "", code_of(text))


def test_the_command_and_its_exit_statuses(blackwell, tmp_path):
    done = blackwell("lean", ROOT / "cases/two-positions.yaml", "--output", "two.lean")
    assert done.returncode == 0 and done.stdout.startswith("7 proved, 1 refuted")
    assert (tmp_path / "two.lean").read_text(encoding="utf-8").count("\ntheorem Proved.") == 8

    (tmp_path / "proofs").mkdir()
    bx.dominates(bx.bsc("1/10"), bx.bsc("1/5")).save(tmp_path / "proofs/good.json")
    bx.less_noisy(bx.bsc("1/10"), bx.bsc("1/5")).save(tmp_path / "proofs/other.json")
    done = blackwell("lean", "proofs", "-o", "out.lean")
    assert done.returncode == 3 and "other  NOT EXPORTED" in done.stdout
    assert "theorem Proved.«good»" in (tmp_path / "out.lean").read_text(encoding="utf-8")

    good = tmp_path / "proofs/good.json"
    good.write_text(good.read_text().replace('"4/5", "1/5"', '"3/5", "2/5"', 1))
    done = blackwell("lean", good, "-o", "out.lean")
    assert done.returncode == 1 and "INVALID" in done.stdout
    assert blackwell("lean", good, "-o", good).returncode == 2
    assert blackwell("lean", "-o", "out.lean").returncode == 2


def test_nothing_in_a_folder_is_passed_over(tmp_path):
    bx.dominates(bx.bsc("1/10"), bx.bsc("1/5")).save(good := tmp_path / "good.json")
    (tmp_path / "cut.json").write_text(good.read_text()[:-20])
    (tmp_path / "settings.json").write_text('{"colour": "red"}')
    standings = {"cut": "invalid", "good": "exported"}
    assert {x.id: x.standing for x in entries([tmp_path], [], 60)} == standings
    (tmp_path / "claims.yaml").write_text("claims: [{id: small, check: 'risk(bsc(0)) == 0'}]")
    (tmp_path / "wrong.yaml").write_text("claims: [")
    found = [x.standing for x in entries([tmp_path, good, tmp_path / "claims.yaml"], [], 60)]
    assert found == ["invalid", "exported", "exported", "error"]


def test_a_cited_claim_has_no_theorem_and_the_status_says_so(blackwell, tmp_path):
    (tmp_path / "claims.yaml").write_text("claims: [{id: known, cited: Blackwell 1953}]")
    done = blackwell("lean", "claims.yaml", "-o", "out.lean")
    assert done.returncode == 3 and "known  CITED" in done.stdout


def test_an_interrupted_audit_writes_no_partial_file(exported, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("blackwell_exact.claims.batch.Batch.run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        exported("dominates(P, Q)")


def test_a_claim_against_its_expect_or_in_error_is_reported(exported):
    assert exported("dominates(Q, P)").unexpected
    assert not exported("dominates(Q, P)", expect="refuted").unexpected
    assert exported("dominates(P, nothing)").standing == "error"


def test_a_certificate_carries_its_tables(tmp_path):
    (tmp_path / "P.csv").write_text("3/4,1/4\n0,1\n")
    (tmp_path / "claims.yaml").write_text(
        "claims: [{id: t, check: 'risk(table(\"P.csv\")) == 1/8'}]"
    )
    (outcome,) = bx.audit(tmp_path / "claims.yaml")
    (tmp_path / "P.csv").unlink()
    (tmp_path / "t.json").write_text(json.dumps(outcome.certificate))
    (entry,) = entries([tmp_path / "t.json"], [], 60)
    assert entry.theorem.definitions[-1].endswith("matrix [[3/4, 1/4], [0, 1]]")
