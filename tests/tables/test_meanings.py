"""A table means what its author meant, or is refused with the cause and the remedy."""

import json
import re
import zipfile
from fractions import Fraction
from itertools import permutations

import numpy as np
import openpyxl
import pandas as pd
import pytest

import blackwell_exact as bx
from blackwell_exact.errors import InputError
from blackwell_exact.files.tables import match_states, read_matrix, read_table

LAW = [["17/20", "3/20"], ["1/20", "19/20"]]
COUNTS, LONG = {"counts": True}, {"long": True}
WEAK = "state,neg,pos\nneg,60,40\npos,40,60\n"
BY_GUESS = "guess,truth,Freq\nneg,neg,90\npos,neg,10\nneg,pos,5\npos,pos,95\n"
BY_PREDICTION = "Prediction,Reference,Freq\nneg,neg,900\npos,neg,100\nneg,pos,1\npos,pos,9\n"
CELLS = "cell,n\nTN,{}\nFP,{}\nFN,{}\nTP,{}\n"
TRIPLES = "y_true,y_pred,n\n0,0,{}\n0,1,{}\n1,0,{}\n1,1,{}\n"


def by_name(experiment):
    return [[experiment[s, experiment.signals.index(x)] for x in ("pos", "neg")] for s in (0, 1)]


@pytest.mark.parametrize(
    ("first", "options", "second", "back"),
    [
        (BY_GUESS, {"columns": "truth,guess"}, WEAK, "33/100"),
        (BY_PREDICTION, LONG, WEAK, "3/10"),
        (CELLS.format(90, 10, 5, 95), COUNTS, CELLS.format(60, 40, 40, 60), "33/100"),
        (TRIPLES.format(90, 10, 5, 95), COUNTS, TRIPLES.format(60, 40, 40, 60), "33/100"),
        (
            "state,low,mid,high,Total\nsick,33.3,33.3,33.3,100\nwell,10,20,70,100\n",
            COUNTS,
            "state,low,mid,high\nsick,33.3,33.3,33.3\nwell,10,20,70\n",
            "0",
        ),
        ('"","V1","V2"\n"1",0.8,0.2\n"2",0.1,0.9\n', {}, "state,a,b\nsick,8,2\nwell,1,9\n", "0"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_verdicts_agree_in_python_in_claims_and_on_the_command_line(
    tmp_path, monkeypatch, capsys, first, options, second, back
):
    from blackwell_exact.cli.compare import compare

    monkeypatch.chdir(tmp_path)
    (tmp_path / "P.csv").write_text(first)
    (tmp_path / "Q.csv").write_text(second)
    P, Q = bx.read_experiment("P.csv", **options), bx.read_experiment("Q.csv", counts=True)
    assert bx.dominates(P, Q) and bx.deficiency(Q, P).value == Fraction(back)

    keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
    tables = f"table('Q.csv', counts=True), table('P.csv', {keywords})"
    claims = {"claims": [{"id": "c", "check": f"deficiency({tables}) == {back}"}]}
    (tmp_path / "c.json").write_text(json.dumps(claims))
    assert [outcome.verdict for outcome in bx.audit("c.json").outcomes] == ["proved"]

    own = "".join(f":{name}" + f"={value}" * (value is not True) for name, value in options.items())
    compare(f"P.csv{own}", "Q.csv:counts", as_json=True)
    report = json.loads(capsys.readouterr().out)
    assert [report[way]["deficiency"]["value"] for way in ("forward", "backward")] == ["0", back]


@pytest.mark.parametrize("name", ["Total", "N", "n", "row sum", "Total (n)", "Gesamt", "Σ", ""])
def test_named_totals_in_any_place(read, name):
    frame = pd.DataFrame({"pos": [85, 10], "neg": [15, 190]}, ["sick", "well"])
    frame[name] = frame.sum(axis=1)
    frame.loc[name] = frame.sum()
    for rows, columns in zip(permutations(frame.index), permutations(frame.columns)):
        if rows.index("sick") < rows.index("well"):
            experiment = read(
                frame.loc[list(rows), list(columns)].to_csv(index_label="state"), **COUNTS
            ).experiment
            assert (experiment.shape, bx.Experiment(by_name(experiment))) == ((2, 2), LAW)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("state,pos,neg,N\nsick,85,15,40\nwell,5,95,200\n", COUNTS),
        ("state,pos,neg,N\nsick,0.85,0.15,40\nwell,0.05,0.95,200\n", {}),
        ("state,pos,neg,whole\nsick,0.85,0.15,1\nwell,0.05,0.95,1\n", {}),
        ("state,prior,pos,neg\nsick,0.1,0.85,0.15\nwell,0.9,0.05,0.95\n", {}),
        ("state,pos,neg\nsick,85,15\nwell,5,95\nTotal,31.7,68.3\n", COUNTS),
        (",pos,neg,Total\nsick,85,15,100\nwell,10,190,200\nTotal,95,205,\n", COUNTS),
        ("pos,neg,n\n85,15,100\n10,190,200\n", COUNTS),
        (",sick,well\nTotal,100,200\npos,85,10\nneg,15,190\n", COUNTS | {"transpose": True}),
        (
            "a,b,n\nsick,pos,85\nsick,neg,15\nsick,Total,100\nwell,pos,1\nwell,neg,19\nwell,Total,20",
            LONG,
        ),
    ],
)
def test_other_totals(read, text, options):
    experiment = read(text, **options).experiment
    assert (experiment.shape, bx.Experiment(by_name(experiment))) == ((2, 2), LAW)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("85,15,100\n10,190,200\n", (2, 3)),
        ("85,15\n10,190\n95,205\n", (3, 2)),
        ("85,15,100\n10,190,200\n95,205,300\n", (3, 3)),
        ("state,tested,pos,neg\nsick,100,85,15\nwell,200,10,190\n", (2, 3)),
        ("state,pos,neg,tested\nsick,84.9,15,100\nwell,5,95,100\n", (2, 3)),
        ("state,pos,neg,Total\nsick,85,15,101\nwell,10,190,210\n", (2, 3)),
        ("state,pos,neg,tested,recall\nsick,85,15,100,0.85\nwell,10,190,200,0.95\n", (2, 4)),
        ("state,pos,a,neg,b\nsick,85,85%,15,15%\nwell,10,5%,190,95%\n", (2, 4)),
        ("state,pos,neg,Percent Correct\nsick,85,15,85.0\nwell,10,190,95.0\n", (2, 3)),
        ("state,pos,neg,recall\nsick,85,15,0.85\nwell,10,190,0.95\n", (2, 3)),
        ("state,pos,neg,class.error\nsick,85,15,0.15\nwell,10,190,0.05\n", (2, 3)),
        ("state,pos,neg\nsick,85,15\nwell,5,95\nMean,45,55\n", (3, 2)),
        ("state,pos,neg\nsick,85,15\nwell,10,190\nPPV,89,93\n", (3, 2)),
        ("state,year,pos,neg\nsick,2020,85,15\nwell,2020,10,190\n", (2, 3)),
        ("state,pos,neg,Mean age\nsick,85,15,64\nwell,10,190,41\n", (2, 3)),
        (",cat,dog,Fehler\ncat,85,15,15\ndog,10,190,10\n", (2, 3)),
        (",right,cat,dog\ndog,190,10,190\ncat,85,85,15\n", (2, 3)),
        (",cat,dog,score\ncat,2,1,67\ndog,10,190,95\n", (2, 3)),
    ],
)
def test_what_could_be_totals_is_never_kept_unasked(read, text, kept):
    with pytest.raises(InputError, match=r"--totals .* or --no-totals"):
        read(text, **COUNTS)
    assert read(text, **COUNTS, totals=True).experiment.shape == (2, 2)
    assert read(text, **COUNTS, totals=False).experiment.shape == kept


@pytest.mark.parametrize(
    ("text", "options", "shape"),
    [
        ("1/2,0,1/2\n0,1/2,1/2\n", {}, (2, 3)),
        ("state,a,b,all\nx,1/4,1/4,1/2\ny,1/2,0,1/2\n", {}, (2, 3)),
        ("5,5,0\n3,3,0\n", COUNTS, (2, 3)),
        (",Y,N\nsick,85,15\nwell,10,190\n", COUNTS, (2, 2)),
        (",A,C,G,T,N\nx,9,1,1,1,2\ny,1,9,1,1,3\n", COUNTS, (2, 5)),
        (",ALL,AML\nALL,85,15\nAML,10,190\n", COUNTS, (2, 2)),
        (",poor,average,good\nx,1,5,9\ny,9,5,1\n", COUNTS, (2, 3)),
        ("50,0,0\n0,50,0\n0,0,50\n", COUNTS, (3, 3)),
        (",cat,dog,unsure\ncat,85,15,7\ndog,10,190,4\n", COUNTS, (2, 3)),
        (",cat,dog,unsure\ncat,85,0,0\ndog,0,190,0\n", COUNTS, (2, 3)),
        ("hand,call,fold\ngood,0.9,0.1\npoor,0.2,0.8\n", {}, (2, 2)),
        ("cat,dog,owl\n50,2,3\n4,40,1\n0,2,30\n", COUNTS, (3, 3)),
        ("pos,neg,unsure\n85,10,5\n5,90,5\n", COUNTS, (2, 3)),
        ("V1,V2,V3\n85,10,5\n5,190,5\n", COUNTS, (2, 3)),
    ],
)
def test_what_only_looks_like_totals_or_names_is_kept(read, text, options, shape):
    assert read(text, **options).experiment.shape == shape


@pytest.mark.parametrize(
    ("text", "options"),
    [("p,H,T\n0.3,30,70\n0.6,60,40\n", COUNTS), ("bias,H,T\n0.3,0.3,0.7\n0.6,0.6,0.4\n", {})],
)
def test_a_column_of_numbered_states_is_not_counted(read, text, options):
    experiment = read(text, **options).experiment
    assert (experiment, experiment.states) == ([[0.3, 0.7], [0.6, 0.4]], ("0.3", "0.6"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (CELLS.format(85, 15, 10, 190), "t.csv"),
        ("n,cell\n8.5E+01,TN\n15,FP\n1.0E+01,FN\n190,TP\n", "t.csv"),
        ("tp,fn,fp,tn,accuracy\n190,10,15,85,0.92\n", "t.csv"),
        ("TP: 190, FP: 15\nFN: 10, TN: 85\n", "t.txt"),
        ("True Positives (TP) = 190\nFalse positives = 15\nfalse_neg 10\nTrueNegative 85", "t.txt"),
        (",guess +,guess -\nis +,TP = 190,FN = 10\nis -,FP = 15,TN = 85\n", "t.csv"),
        ('{"tn": 85, "fp": 15, "fn": 10, "tp": 190}', "t.json"),
        ('[{"tn": 85, "fp": 15, "fn": 10, "tp": 190}]', "t.json"),
    ],
)
def test_the_four_cells_of_a_test(read, text, name):
    experiment = read(text, name, **COUNTS).experiment
    assert (experiment, experiment.states) == (LAW, ("negative", "positive"))


def lines(header, weights=(85, 15, 10, 190), form="{s},{x},{n}"):
    pairs = [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")]
    return "\n".join([header, *(form.format(s=s, x=x, n=n) for (s, x), n in zip(pairs, weights))])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        *(
            (lines(f"{signal},{state},n", form="{x},{s},{n}"), options)
            for signal, state in [
                *(("y_pred", "y_test"), ("pred", "y"), ("predictedLabel", "trueLabel")),
                *(("test", "disease"), ("label", "truth"), ("Output Class", "Target Class")),
            ]
            for options in (LONG, LONG | {"transpose": True})
        ),
        (lines("Freq,truth,guess", form="{n},{s},{x}"), LONG),
        (lines("u,v,cases"), {"columns": "u,v,cases"}),
        ("Exported 2024\n\n" + lines("truth,guess,n"), COUNTS),
        (lines("u,v,n,percent", form="{s},{x},{n},25"), {"columns": "u,v"}),
        (lines("state,signal,p", (0.85, 0.15, 0.05, 0.95)), LONG),
        (lines("state,signal,p", (0.17, 0.03, 0.04, 0.76)), LONG),
        (lines("state,signal,percent", (85, 15, 5, 95)), LONG),
        (lines("state,signal,p", (0.17, 0.03, 0.01, 0.19)), LONG | COUNTS),
        (lines("state,signal,p", (0.8501, 0.15, 0.05, 0.95)), LONG | {"digits": 2}),
        (lines("u,v,weight", (0.17, 0.03, 0.01, 0.19)), LONG),
        (lines("u,v,n") + "\n" + lines("u,v,n"), LONG | {"header": True}),
    ],
)
def test_long_tables(read, text, options):
    experiment = read(text, **options).experiment
    assert (experiment, experiment.states, experiment.signals) == (LAW, ("a", "b"), ("x", "y"))


def test_spellings_of_one_name_are_one_signal(read):
    text = "state,signal\nsick,pos\nsick,Pos\nsick,neg\nWell,neg\nwell,POS\nwell,Neg\n"
    experiment = read(text, **LONG).experiment
    assert (experiment.shape, experiment.signals) == ((2, 2), ("neg", "pos"))
    assert read(text, **LONG, case=True).experiment.shape == (3, 5)
    assert read(text.replace("Pos", "\x1b[32mpos\x1b[0m"), **LONG).experiment == experiment
    numbers = read("state,signal\n-1,1\n-1,1.0\n1,10\n1,2\n", **LONG).experiment
    assert (numbers.states, numbers.signals) == (("-1", "1"), ("1", "2", "10"))


def test_a_state_may_have_the_name_of_a_heading(read):
    assert read("secret,x\nsecret,y\npublic,y\n", **LONG).experiment == [[0, 1], [0.5, 0.5]]


def test_a_column_that_is_no_count_can_be_left_out(read):
    text = "truth,guess,weight\na,x,70\na,x,80\na,y,60\nb,y,90\n"
    assert read(text, columns="truth,guess,none").experiment == [["2/3", "1/3"], [0, 1]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (lines("state,signal,probability", (0.8, 0.1, 0.3, 0.7)), LONG, "'a'.* sums to 9/10"),
        (lines("", (0.8, 0.1, 0.3, 0.7)), LONG, "sums to 9/10"),
        ("s,x,p\n0,x,0.9\n1,x,1.1\n" + "".join(f"{s},x,1\n" for s in range(2, 100)), LONG, "9/10"),
        (lines("state,signal,p", (0.8, 0.1, 0.2, 0.9)), LONG, "the other way"),
        *(
            (f"state,signal\na,x\na,{gap}\nb,y\n", LONG, "line 3: the signal is missing")
            for gap in ("NA", "nan", "<NA>")
        ),
        ("state,signal\na,AA\na,Aa\nb,aa\n", LONG, "--case"),
        ("state,signal\na,AB\na,aB\nb,ab\n", LONG, "--case"),
        ("state,signal\na,pos\na,pos.\nb,neg\n", LONG, "two names or one"),
        ("a,x\nb,y\nb,z\n", LONG, "--header"),
        (lines("u,v,cases"), {"columns": "u,v"}, "--columns u,v,cases"),
        (lines("u,v,n") + "\na,x,3", {"columns": "u,v"}, "--columns u,v,n .* u,v,none"),
        ("id,label,size\n1,a,5\n2,b,7\n", LONG, "--columns"),
        ("0,0,90\n0,1,10\n1,0,5\n1,1,95\n", COUNTS, "--long .* or --no-long"),
        ("a,b\n" + "1,1\n1,2\n2,2\n" * 3, COUNTS, "--long .* or --no-long"),
        ("id,y_true,y_pred,fold\n7,1,1,1\n8,1,2,1\n9,2,2,1\n", COUNTS, "--long .* or --no-long"),
        ("signal,count\npos,5\nneg,7\n", LONG, "not both a state and a signal"),
        ("state,signal\na,x\na,y\nb,y\nTotal,3\n", LONG, "--totals"),
        ("model,TN,FP,FN,TP\nA,9,1,2,8\nB,6,4,3,7\n", COUNTS, "several sets"),
        ("sensitivity,0.9\nspecificity,0.8\n", COUNTS, "scores"),
        ("hits,90\nmisses,10\n", COUNTS, "two or more signals"),
        ("90,10,5,95\n", COUNTS, "two or more states"),
        ("state,pos,n\nsick,85,100\nwell,10,200\n", COUNTS, "not the sum of the others"),
        ("0.3,30,70\n0.6,60,40\n", COUNTS, "fractions among whole counts"),
    ],
)
def test_refusals_name_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_no_unnamed_table_follows_an_order_that_nobody_wrote(read):
    unnamed = read("0.9,0.1\n0.2,0.8\n")
    for table in (
        read("state,signal\nwell,x\nsick,y\n", **LONG),
        read(CELLS.format(9, 1, 2, 8), **COUNTS),
    ):
        with pytest.raises(InputError, match="name the states on both sides"):
            match_states([table, unnamed], ["a", "b"])
    for text in ("state,signal\nsick,x\nwell,y\n", "state,signal\n1,x\n0,y\n"):
        assert match_states([read(text, **LONG), unnamed], ["a", "b"])[1].experiment[
            0, 0
        ] == Fraction(9, 10)


def test_numbers_under_a_heading_are_names(read):
    tables = [read("state,x,y\n0,1,0\n1,0.5,0.5\n"), read("state,x,y\nsick,1,0\nwell,0.5,0.5\n")]
    with pytest.raises(InputError, match="is not among"):
        match_states(tables, ["a", "b"])


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("0.666666666666667,0.333333333333333", ["2/3", "1/3"]),  # R, and spreadsheets
        ("0.033333333333333,0.966666666666667", ["1/30", "29/30"]),  # MATLAB's format long
        ("0.1428571428571428,0.8571428571428571", ["1/7", "6/7"]),  # %.16g
        ("0.0699999999999999,0.93", ["0.07", "0.93"]),
        ("0.30000000000000004,0.7", ["0.3", "0.7"]),
        ("0.3333333333333333,0.6666666666666667", ["1/3", "2/3"]),
        ("0.250000000000001,0.749999999999999", None),
        ("0.333333333333,0.666666666667", None),
        ("0.333333333333333,0.333333333333333,0.333333333333334", None),
    ],
)
def test_long_decimals_are_floats_or_else_exact(read, text, row):
    assert read(text).experiment == [row or text.split(",")]


def test_saved_channels_of_evenly_spaced_points(tmp_path):
    points = np.linspace(0, 1, 101)
    laws = np.stack([1 - points, points], axis=1)
    np.save(tmp_path / "t.npy", laws)
    np.savetxt(tmp_path / "t.txt", laws)
    pd.DataFrame(laws).to_csv(tmp_path / "t.csv")
    pd.DataFrame(laws).to_excel(tmp_path / "t.xlsx")
    for path in tmp_path.iterdir():
        assert read_table(path).experiment == [[f"{100 - n}%", f"{n}%"] for n in range(101)]


@pytest.mark.parametrize(
    ("saved", "stale", "expected"),
    [("", True, None), ("", False, None), ("0", True, None), ("0", False, 0), ("80", True, "4/5")],
)
def test_formulas_count_only_once_calculated(tmp_path, saved, stale, expected):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in (["state", "x", "y", "z"], ["a", 5, 15, "=100-B2-C2"], ["b", 30, 10, "=9"]):
        book.active.append(row)
    book.calculation.fullCalcOnLoad = stale
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, re.sub(r"</f><v( ?/>|></v>)", f"</f><v>{saved}</v>", part))
    if expected is None:
        with pytest.raises(InputError, match="D2 was never calculated"):
            read_table(path, **COUNTS)
    else:
        assert read_table(path, **COUNTS).experiment[0, 2] == Fraction(expected)


@pytest.mark.parametrize(
    ("text", "loss"),
    [
        ("state,a,b,c\nx,0,1,1\ny,1,0,1\n", [[0, 1, 1], [1, 0, 1]]),
        ("state,a,b,Total\nx,0,2,2\ny,1,0,1\n", [[0, 2], [1, 0]]),
        ("state,action,loss\nx,a,0\nx,b,-2\ny,a,1\ny,b,0\n", [[0, -2], [1, 0]]),
        (",Actual x,Actual y\nDecision a,0,1\nDecision b,2,0\n", [[0, 2], [1, 0]]),
        ("L = [0 -2; 1 0];", [[0, -2], [1, 0]]),
        (r"\begin{bmatrix} 0 & -\frac12 \\ 1 & 0 \end{bmatrix}", [[0, "-1/2"], [1, 0]]),
        ("state,action,loss\nx,a,0\nx,b,2\ny,a,1\n", "no line for"),
        ("state,action,loss\nx,a,0\nx,a,2\ny,a,1\n", "twice"),
        ("state,a,b,all\nx,0,1,0.3\ny,1,0,0.3\n", "--no-totals"),
        ("action,x,y\na,0,1\nb,2,0\n", "could be the columns"),
    ],
)
def test_losses(tmp_path, text, loss):
    (tmp_path / "loss.csv").write_text(text)
    if isinstance(loss, str):
        with pytest.raises(InputError, match=loss):
            read_matrix(tmp_path / "loss.csv")
    else:
        assert read_matrix(tmp_path / "loss.csv")[0] == loss


def test_a_wide_table_of_counts_is_no_confusion_matrix_with_scores(read):
    rows = [["", *range(40)], [0, 7, 3, *[5] * 37, 7], [1, 2, 9, *[4] * 37, 9]]
    text = "\n".join(",".join(map(str, row)) for row in rows)
    assert read(text, counts=True).experiment.shape == (2, 40)
