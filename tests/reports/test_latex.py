import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import blackwell_exact as bx
from blackwell_exact.reports.formulas import Typesetter
from blackwell_exact.reports.latex import render_latex

CASES = Path(__file__).parents[2] / "cases"
COMMANDS = r"\undefined{x} 50% $5 ^^5cundefined & #1 a_b ~ } \end{document} !` --"
LETTERS = "µ ϵ ≥ café Müller Łódź x² ½ 日本 🙂"
PAPER = "\\documentclass[%s]{article}\\usepackage{%s}\n\\begin{document}\n%s\n\\end{document}\n"


@pytest.fixture
def compiled(tmp_path):
    """The text of the pages, once they have compiled with nothing sticking out."""

    def run(source):
        if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
            pytest.skip("needs pdflatex and pdftotext on PATH")
        (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-no-shell-escape", "-interaction=batchmode", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300)
        log = (tmp_path / "paper.log").read_text(errors="replace")
        troubles = re.findall(r"^(?:!|Missing character|Overfull \S+ \(\d\d).*\n.*", log, re.M)
        assert (troubles, done.returncode) == ([], 0)
        pages = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path)
        return " ".join(pages.decode().split())

    return run


def exported(*claims, **keys):
    return render_latex(bx.audit_text(json.dumps({"claims": claims}, ensure_ascii=False), **keys))


@pytest.mark.parametrize(
    ("source", "latex"),
    [
        ("a - (b - c)", "a - (b - c)"),
        ("(a + b) * c", r"(a + b) \cdot c"),
        ("a * -b", r"a \cdot (-b)"),
        ("-(a + b) / c", r"-\frac{a + b}{c}"),
        ("(-a)**2 + -a**2", "{(-a)}^{2} + (-{a}^{2})"),
        ("(1/2)**n", r"{(\frac{1}{2})}^{n}"),
        ("2*p <= 25% < 1e-9", r"2 \, p \le 25\% < 10^{-9}"),
        ("not dominates(P @ K, Q)", r"P \, K \not\succeq Q"),
        ("dominates(P, Q) == (a < b)", r"(P \succeq Q) = (a < b)"),
        ("not (a or b and c)", r"\neg (a or (b and c))"),
        ("implies(implies(a, b), c)", r"(a \Longrightarrow b) \Longrightarrow c"),
        ("all(x > 0 for x in S) or b", r"(\forall\, x \in S : x > 0) or b"),
        ("mutual_information(X, Y, given=Z)", r"\operatorname{I}(X; Y \mid Z)"),
        ("epsilon + µ_1", r"\epsilon + \mu_{\mathit{1}}"),
        ("f([[1, 0.5]])", r"\operatorname{f}(\begin{pmatrix}{}1 & 0.5\end{pmatrix})"),
    ],
)
def test_a_formula_groups_as_the_claim_was_read(source, latex):
    found = re.sub(r"\\mathrel\{\\text\{( \w+ )\}\} ", r"\1", Typesetter().math(source))
    assert found.replace(r"\allowbreak", "") == f"${latex}$"


def test_two_names_never_look_alike():
    assert Typesetter({"mu", "μ"}).math("mu < μ") == r"$\mathit{mu} < \mu$"


def test_prose_keeps_its_words_and_its_brackets():
    line = "A problem in which A risks 1/4 (0.25), at [1 -1]."
    assert Typesetter({"A"}).prose(line) == (
        r"A problem in which $A$ risks $\frac{1}{4}$ ($0.25$), at $[1,\penalty900 -1]$."
    )


def test_only_a_proof_is_called_one():
    grid = {"id": "grid", "for_all": "p in priors()", "check": "sum(p) == 1"}
    touching = {
        "id": "touching",
        "for_all": "p in priors(states=3, denominator=400)",
        "check": "sum(p) == 1",
        "search": {"limit": 5, "samples": 5},
    }
    cited, typo = {"id": "paper", "cited": "Smith"}, {"id": "typo", "check": "dominate(1"}
    claims = exported(grid, touching, cited, typo).split("\\bwclaim{")[1:]
    words = ["\\textbf{checked}", "\\textbf{open}", "\\textbf{cited}", "\\textbf{in error}"]
    assert [word in claim for word, claim in zip(words, claims, strict=True)] == [True] * 4
    assert not re.search("Proof|proved", "".join(claims))
    assert "Proof" not in exported(grid | {"expect": "refuted"})


def test_the_first_audit_fits_on_a_screen_and_compiles(compiled, blackwell, tmp_path):
    shutil.copytree(CASES, tmp_path / "cases")
    report = blackwell("audit", "cases", "--latex", "all.tex").stdout
    assert len(report.splitlines()) <= 60 and "REFUTED" not in report
    (command,) = re.findall("See why: blackwell (.*)", report)
    assert "two-positions  PROVED" in blackwell(*shlex.split(command)).stdout
    text = compiled((tmp_path / "all.tex").read_text(encoding="utf-8"))
    counts = re.findall(r"\d+", report.splitlines()[-1])
    assert len(re.findall(r"Claim \d+ \(", text)) == sum(map(int, counts))
    assert "refuted, as expected" in text and "(Blackwell 1953)]" in text


def test_users_text_and_large_things_compile_inside_a_paper(compiled, tmp_path):
    wide = [[f"1/{30}"] * 30] * 45
    named = f"Experiment([[1, 0], [0, 1]], signals=[{COMMANDS!r}, {LETTERS * 3!r}])"
    (tmp_path / "t_1.csv").write_text(",[x],*y\n[a],1,0\n*b,0,1\n")
    section = exported(
        {"id": COMMANDS + LETTERS, "says": f"{COMMANDS} {LETTERS} {'w' * 200}", "check": "1 < 2"},
        {"id": "names", "check": f"dominates({named}, table('t_1.csv'))"},
        {"id": "letters", "let": {"ϵ": "1", "é_x": "2", "数": "3"}, "check": "ϵ + é_x == 数"},
        {"id": "wide", "let": {"W": wide}, "check": "dominates(W, W)"},
        {"id": "long", "check": " + ".join(["risk(bsc(1/3))"] * 60) + " < 1" + "0" * 200},
        {"id": "digits", "check": "dominates(copies(bsc(1/7), 20), copies(bsc(1/5), 18))"},
        {"id": "paper", "cited": COMMANDS},
        {"id": "typo", "check": COMMANDS},
        folder=tmp_path,
    )
    (tmp_path / "section.tex").write_text(section, encoding="utf-8")
    text = compiled(PAPER % ("twocolumn", "amsmath,amssymb,graphicx", r"\input{section} Afterword"))
    assert text.count(r"\end{document}") >= 4 and "50% $5" in text and "[U+65E5]" in text
    assert "Rows 21 to 40 of 45" in text and "The rest is left out" in text and "Afterword" in text


@pytest.mark.parametrize("options", [[], ["--orders"]])
def test_a_comparison_compiles_with_amsmath_alone(options, compiled, blackwell, tmp_path):
    signals = [COMMANDS, LETTERS, *[f"output {n}" for n in range(22)]]
    first, second = "µ-mechanism_with_a_long_name%.csv", "b.csv"
    for name, step in ((first, 1), (second, 3)):
        counts = [1 + step * n for n in range(len(signals))]
        rows = [["", *signals], ["[ill]", *counts], ["*well", *counts[::-1]]]
        (tmp_path / name).write_text("\n".join(",".join(map(str, x)) for x in rows), "utf-8")
    done = blackwell("compare", first, second, "--counts", "--no-totals", "--latex", *options)
    text = compiled(PAPER % ("", "amsmath", done.stdout))
    assert ("is a garbling of A" if options else "50% $5") in text


def test_latex_replaces_only_an_earlier_audit(blackwell, tmp_path):
    (tmp_path / "a.yaml").write_text("claims: [{id: sum, check: 1 + 1 == 2}]")
    (tmp_path / "paper.tex").write_text("A year's work")
    statuses = [
        blackwell("audit", "a.yaml", "--latex", name).returncode
        for name in ("paper.tex", "new.tex", "new.tex")
    ]
    assert (statuses, (tmp_path / "paper.tex").read_text()) == ([2, 0, 0], "A year's work")


def test_an_infinite_bound_is_not_taken_for_a_variable():
    result = bx.audit_text("claims: [{id: a, for_all: 0 <= t < inf, check: t + 1 > 0}]")
    assert r"$0 \le t < \infty$" in render_latex(result)
