import datetime
import json
import zipfile
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables import match_states, read_experiment, read_matrix, read_table
from blackwell_exact.files.tables.workbook import WORKBOOK_BYTES
from blackwell_exact.model.problem import DecisionProblem

LAW = [["9/10", "1/10"], ["1/4", "3/4"]]
STATES, SIGNALS = ("sick", "well"), ("pos", "neg")
NAMED = "state,pos,neg\nsick,0.9,0.1\nwell,0.25,0.75\n"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        NAMED,
        "\ufeff" + NAMED.replace("\n", "\r\n"),
        NAMED.replace("\n", "\r"),
        NAMED.replace(",", "\t"),
        NAMED.replace(",", "   "),
        NAMED.replace(",", " , "),
        NAMED.replace(",", ";").replace(".", ","),
        NAMED.replace(",", " ").replace(".", ","),
        "sep=;\n" + NAMED.replace(",", ";"),
        NAMED.replace("\n", "\n\n") + ",,\n",
        NAMED.replace("\n", ",,\n"),
        "Screening results\n" + NAMED,
        "Screening results,,\nExported,2024\n,,\n" + NAMED,
        "Screening, site A, spring\n\n" + NAMED,
        "# from the clinic\n" + NAMED + "\nSource: the clinic\n",
        ',pos,neg\nsick,"0,9","0,1"\nwell,25 %,75%\n',
        ",state,pos,neg\n0,sick,9/10,1/10\n1,well,1/4,3/4\n",
        '"pos" "neg"\n"sick" .9 1e-1\n"well" 0.25 0.75\n',
        "| state | pos | neg |\n|---|--:|--:|\n| sick | 0.9 | 0.1 |\n| well | 0.25 | 0.75 |\n",
        "pos,neg,label\n0.9,0.1,sick\n0.25,0.75,well\n",
        "state,,pos,neg\nsick,,0.9,0.1\nwell,,0.25,0.75\n",
        f"```csv\n{NAMED}```\n",
        "state,pos,neg,Total\nsick,0.9,0.1,1\nwell,0.25,0.75,1\n",
    ],
)
def test_spellings_of_a_named_table(read, text):
    experiment = read(text).experiment
    assert (experiment, experiment.states, experiment.signals) == (LAW, STATES, SIGNALS)


@pytest.mark.parametrize(
    ("text", "states", "signals"),
    [
        ("0.9,0.1\n0.25,0.75", None, None),
        ("0,9;0,1\n0,25;0,75", None, None),
        ("A fine test\n\n0.9 0.1\n0.25 0.75", None, None),
        ("[[0.9  0.1 ]\n [0.25 0.75]]", None, None),
        ("[[0.9, 0.1],\n [0.25, 0.75]]", None, None),
        ("[9/10 1/10; 1/4 3/4]", None, None),
        ("pos,neg\n0.9,0.1\n0.25,0.75", None, SIGNALS),
        ("sick,0.9,0.1\nwell,0.25,0.75", STATES, None),
        ("Y,pos,neg\n0,0.9,0.1\n1,0.25,0.75", ("0", "1"), SIGNALS),
        ("state,0,1\nsick,0.9,0.1\nwell,0.25,0.75", STATES, ("0", "1")),
        ("1,2\n0.9,0.1\n0.25,0.75", None, ("1", "2")),
        ("state,+,-\nsick,0.9,0.1\nwell,0.25,0.75", STATES, ("+", "-")),
        (",+,-\nsick,0.9,0.1\nwell,0.25,0.75", STATES, ("+", "-")),
    ],
)
def test_with_and_without_names(read, text, states, signals):
    experiment = read(text).experiment
    assert (experiment, experiment.states, experiment.signals) == (LAW, states, signals)


def test_one_state_and_one_signal(read):
    assert read("1\n1\n").experiment == [[1], [1]]
    assert read("1/2,1/2").experiment == [["1/2", "1/2"]]
    assert read("state,only\na,1\nb,1").experiment == [[1], [1]]


@pytest.mark.parametrize(
    "write",
    [
        lambda path, law: np.savetxt(path, law),
        lambda path, law: np.savetxt(path, law, delimiter=",", header="a,b,c"),
        lambda path, law: np.savetxt(path, law, fmt="%.17g"),
        lambda path, law: np.savetxt(path, law, fmt="%.30f"),
        lambda path, law: pd.DataFrame(law).to_csv(path),
        lambda path, law: pd.DataFrame(law).to_csv(path, index=False),
        lambda path, law: pd.DataFrame(law).to_csv(path, sep=";", decimal=","),
    ],
)
def test_floats_printed_in_full_mean_the_float_and_a_note_says_so(tmp_path, write):
    write(tmp_path / "t.csv", np.array([[0.4, 0.6, 0], [1 / 3, 2 / 7, 8 / 21]]))
    experiment, notes = read_table(tmp_path / "t.csv")
    assert experiment == [["2/5", "3/5", 0], ["1/3", "2/7", "8/21"]]
    assert any("floats printed in full" in note for note in notes)


@pytest.mark.parametrize("digits", [13, 16, 17, 19, 30, 400])
def test_other_long_decimals_are_exact_text(read, digits):
    experiment, notes = read(f"0.25{'0' * (digits - 3)}1,0.74{'9' * (digits - 2)}")
    assert experiment[0, 0] == Fraction(1, 4) + Fraction(1, 10**digits)
    assert not notes


@pytest.mark.parametrize("dtype", ["float64", "float32", ">f8"])
def test_arrays(tmp_path, dtype):
    np.save(tmp_path / "t.npy", np.array([[0, 1], [0.1, 0.9], [1 / 3, 2 / 3]], dtype))
    assert read_experiment(tmp_path / "t.npy") == [[0, 1], ["1/10", "9/10"], ["1/3", "2/3"]]


def test_an_array_of_arbitrary_floats_is_rounded_only_on_request(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[np.pi / 4, 1 - np.pi / 4]]))
    with pytest.raises(InputError, match="--digits"):
        read_table(tmp_path / "t.npy")
    with pytest.warns(UserWarning, match="rounded to 3 decimals"):
        assert read_experiment(tmp_path / "t.npy", digits=3) == [["0.785", "0.215"]]


def test_a_pickled_array_is_never_loaded(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.save(tmp_path / "t.npy", np.array([[Payload()]]), allow_pickle=True)
    with pytest.raises(InputError, match="pickl"):
        read_table(tmp_path / "t.npy")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "data",
    [
        {"states": STATES, "signals": SIGNALS, "rows": LAW},
        {"index": STATES, "columns": SIGNALS, "data": [[0.9, 0.1], [0.25, 0.75]]},
        {"sick": {"pos": 0.9, "neg": 0.1}, "well": {"neg": 0.75, "pos": 0.25}},
        [{"state": "sick", "pos": 0.9, "neg": 0.1}, {"state": "well", "pos": 0.25, "neg": 0.75}],
        [["", *SIGNALS], ["sick", *LAW[0]], ["well", *LAW[1]]],
    ],
)
def test_json(read, data):
    experiment = read(json.dumps(data), "t.json").experiment
    assert (experiment, experiment.states, experiment.signals) == (LAW, STATES, SIGNALS)


def test_json_that_reads_both_ways_is_refused(read):
    counts = json.dumps({"pos": {"sick": 9, "well": 1}, "neg": {"sick": 1, "well": 3}})
    with pytest.raises(InputError, match="could be the states or the signals"):
        read(counts, "t.json", counts=True)
    assert read(counts, "t.json", counts=True, transpose=True).experiment == LAW
    assert read(counts, "t.json", counts=True, transpose=False).experiment.states == SIGNALS


def test_json_numbers_are_data_and_are_never_rounded_to_floats(read):
    text = f"[[0, 1], [1e-30, 0.{'9' * 30}], [1, 0]]"
    assert read(text, "t.json").experiment[1, 0] == Fraction(1, 10**30)


def test_workbooks(tmp_path):
    table = [[None, "state", *SIGNALS], [None, "sick", 0.9, 0.1], [None, "well", "1/4", 0.75]]
    path = workbook(
        tmp_path / "t.xlsx",
        Empty=[],
        About=[["Read me"]],
        One=[["Results"], [], *table],
        Two=[[1 / 3, 2 / 3]],
    )
    experiment, notes = read_table(path)
    assert (experiment, experiment.states, experiment.signals) == (LAW, STATES, SIGNALS)
    assert "read sheet 'One'" in notes[0]
    assert read_table(path, sheet="Two").experiment == [["1/3", "2/3"]]
    with pytest.raises(InputError, match="did you mean 'Two'"):
        read_table(path, sheet="two")


def test_a_fraction_that_a_spreadsheet_turned_into_a_date(tmp_path):
    path = workbook(tmp_path / "t.xlsx", A=[[1, 0], [0.5, datetime.date(2024, 1, 2)]])
    with pytest.raises(InputError, match="row 2, column 2: 'the date 2024-01-02'"):
        read_table(path)


def test_a_zip_bomb_is_refused_unopened(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "")
        archive.filelist[0].file_size = WORKBOOK_BYTES + 1
    with pytest.raises(InputError, match="too many bytes in the unzipped workbook"):
        read_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("part", "message"),
    [(b"<c/>" * 2_000_001, "too many XML tags"), ('<!ENTITY a "b">'.encode("utf-16"), "entities")],
    ids=["tags", "entities"],
)
def test_xml_that_would_swell_is_refused_unparsed(tmp_path, part, message):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", part)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.xlsx")


def test_a_sheet_of_far_flung_cells_is_refused(tmp_path):
    path = workbook(tmp_path / "t.xlsx", A=[{16_000: 1}, *[[1]] * 200])
    with pytest.raises(InputError, match="too many cells"):
        read_table(path)


@pytest.mark.parametrize(
    ("text", "option", "options"),
    [
        ("state,pos,neg\nsick,9,1\nwell,1,3\n", "--counts", {"counts": True}),
        (",pos,neg\nsick,90,10\nwell,25,75\n", "--counts", {"counts": True}),
        (",pos,neg,All\nsick,9,1,10\nwell,1,3,4\nAll,10,4,14\n", "--counts", {"counts": True}),
        (",sick,well\npos,0.9,0.25\nneg,0.1,0.75\n", "--transpose", {"transpose": True}),
        (
            "label,result\nwell,pos\n" + "well,neg\n" * 3 + "sick,pos\n" * 9 + "sick,neg\n",
            "--long",
            {"long": True},
        ),
        ("a,b,n\nsick,pos,9\nsick,neg,1\nwell,pos,1\nwell,neg,3\n", "--long", {"long": True}),
        (
            "id,result,label\n" + "".join(f"{i},pos,sick\n" for i in range(9)) + "9,neg,sick\n"
            "10,pos,well\n11,neg,well\n12,neg,well\n13,neg,well\n",
            "--long",
            {"columns": "label,result"},
        ),
    ],
)
def test_the_error_names_the_option_that_reads_the_table(read, text, option, options):
    with pytest.raises(InputError, match=option):
        read(text)
    experiment = read(text, **options).experiment
    assert experiment.states == STATES
    assert [row[experiment.signals.index("pos")] for row in experiment] == [Fraction(9, 10), 0.25]


def test_long_tables_agree_with_pandas(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"signal": random.integers(0, 12, 500), "label": random.integers(0, 3, 500)}
    )
    counts = pd.crosstab(frame["label"], frame["signal"]).to_numpy().tolist()
    expected = [[Fraction(count, sum(row)) for count in row] for row in counts]
    frame.to_csv(tmp_path / "indexed.csv")
    frame[["label", "signal"]].to_csv(tmp_path / "bare.csv", header=False, index=False)
    np.save(tmp_path / "pairs.npy", frame[["label", "signal"]].to_numpy())
    for name in ("indexed.csv", "bare.csv", "pairs.npy"):
        assert read_table(tmp_path / name, long=True).experiment == expected


def test_a_long_table_with_line_breaks_inside_cells(read):
    experiment = read('a,"x\ny"\na,z\na,z\n' * 50, long=True).experiment
    assert (experiment, experiment.signals) == ([["1/3", "2/3"]], ("x\ny", "z"))


def test_a_third_column_is_not_taken_for_counts_unless_it_is_so_named(read):
    with pytest.raises(InputError, match="--columns"):
        read("id,label,signal\n1,0,1\n2,1,2\n3,0,2\n", long=True)


@pytest.mark.parametrize(
    ("text", "options", "choice", "shapes"),
    [
        ("0,1\n0.9,0.1\n0.25,0.75\n", {}, "header", [(2, 2), (3, 2)]),
        ("cat,0,1\ndog,0.9,0.1\nowl,0.25,0.75\n", {}, "header", [(2, 2), (3, 2)]),
        ("1,2,3\n5,5,1\n7,0,9\n", {"counts": True}, "header", [(2, 3), (3, 3)]),
        ("a,b,c\n1,5,1\n0,0,9\n", {"counts": True}, "names", [(2, 2), (2, 3)]),
        ("a,b,c\n0,5,1\n1,0,9\n", {"counts": True}, "names", [(2, 2), (2, 3)]),
        ("10,20,30\n5,1,1\n2,2,9\n", {"counts": True}, "header", [(2, 3), (3, 3)]),
        ("dose,a,b\n5,1,1\n2,2,9\n", {"counts": True}, "names", [(2, 2), (2, 3)]),
    ],
)
def test_what_could_be_names_or_data_is_never_guessed(read, text, options, choice, shapes):
    with pytest.raises(InputError, match=f"--{choice} .* or --no-{choice}"):
        read(text, **options)
    found = [read(text, **options, **{choice: given}).experiment.shape for given in (True, False)]
    assert found == shapes


@pytest.mark.parametrize(
    ("text", "shape", "note"),
    [
        ("0,1\n1/2,1/2\n", (2, 2), "line 1 was read as data"),
        ("10,20,70\n5,1,1\n2,2,9\n", (3, 3), "line 1 was read as data"),
    ],
)
def test_what_is_probably_data_is_read_so_with_a_note(read, text, shape, note):
    experiment, notes = read(text, counts=True)
    assert experiment.shape == shape
    assert note in notes[0]


@pytest.mark.parametrize(
    ("text", "options", "first"),
    [
        ("3;1,000\n1;1", {"decimal": "."}, Fraction(3, 1003)),
        ("3;1,000\n1;1", {"decimal": ","}, Fraction(3, 4)),
        ("3;1.000\n1;0,5", {}, Fraction(3, 1003)),
        ("3;1.000\n1;0.5", {}, Fraction(3, 4)),
        ("3;1,000\n1;2,000,000", {}, Fraction(3, 1003)),
        ("3;1\u202f000\n1;1", {}, Fraction(3, 1003)),
    ],
)
def test_thousands_in_counts(read, text, options, first):
    assert read(text, counts=True, **options).experiment[0, 0] == first


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no table"),
        ("state,pos,neg\n", {}, "no numbers"),
        (NAMED.replace("0.75", "0.7"), {}, r"line 3 \(state 'well'\) sums to 19/20"),
        (NAMED.replace("0.9,0.1", "1.1,-0.1"), {}, "line 2 .* is negative"),
        (NAMED.replace("0.75", "NaN"), {}, "line 3, column 3: 'NaN'"),
        (NAMED.replace("0.9", ""), {}, "line 2, column 2: the cell is empty"),
        (NAMED.replace("0.9,0.1", "O.9,O.1"), {}, "line 2, column 2: 'O.9'"),
        (NAMED.replace("0.9,0.1", "1"), {}, "line 2 has 2 cells"),
        (NAMED.replace("well", "sick"), {}, "'sick' appears twice"),
        ("nan,nan\n1,0\n0,1\n", {}, "line 1, column 1: 'nan'"),
        ("a,0.9,O.1\nb,1,0\nc,0,1\n", {}, "could be a header or data"),
        ("a,1\nb,1,0\nc,0,1\n", {}, "line 1 has 2 cells"),
        ("s,x,y\na,,\nb,1,0\nc,0,1\n", {}, "line 2, column 2"),
        ("1\n0.5,0.5\n0,1\n", {}, "line 1 has 1 cells"),
        ("0.333,0.333,0.333\n1,0,0\n", {}, "--digits"),
        ("0.5,0.499999999\n1,0\n", {}, "sums to 1 - 1e-9"),
        ("a,x\n" * 70 + "a,\n" + "b,x\n" * 70, {"long": True}, "line 71"),
        ("10,20\n0.5,0.5\n1,0\n", {}, "--header"),
        ("3;1,000\n1;1", {"counts": True}, "--decimal"),
        ("state,a,b\nx,0,9,0,1\ny,0,2,0,8", {"counts": True}, "line 1 has 3 cells"),
        ("0,0\n1,1", {"counts": True}, "line 1 has no counts"),
        ("1,0\n1e999999999,0", {}, "too many digits"),
        ("1e-9999" + ",1" * 50_000, {}, "too many digits"),
        ("1,0\n1/0,0", {}, "divides by zero"),
        (NAMED.encode("utf-16"), {}, "UTF-8"),
        (NAMED.encode("utf-16-le"), {}, "UTF-8"),
        (NAMED, {"count": True}, "did you mean 'counts'"),
        (NAMED, {"counts": "no"}, "True or False"),
    ],
)
def test_errors_name_the_place_and_the_cause(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"a": [1], "a": [1]}', "twice"), ("[" * 100_000, "nested"), ("[[1, NaN]]", "NaN")],
)
def test_bad_json(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "t.json")


def test_states_are_matched_by_name(read):
    swapped = read("state,x,y\nwell,0,1\nsick,1,0\n")
    default_index = read(",0,1\n0,1,0\n1,0,1\n")
    tables = match_states([default_index, read(NAMED), swapped], ["a", "b", "c"])
    assert [table.experiment.states for table in tables] == [STATES] * 3
    assert tables[0].experiment == tables[2].experiment == [[1, 0], [0, 1]]
    assert "taken in b's order" in tables[0].notes[0]
    with pytest.raises(InputError, match=r"a and b: .*did you mean 'Well'"):
        match_states([read(NAMED), read(NAMED.replace("well", "Well"))], ["a", "b"])


def test_a_loss_keeps_its_names(tmp_path):
    (tmp_path / "loss.csv").write_text("state,treat,wait\nsick,-1,10\nwell,0.5,0\n")
    problem = DecisionProblem(read_matrix(tmp_path / "loss.csv")[0])
    assert (problem.loss, problem.actions) == ([[-1, 10], ["1/2", 0]], ("treat", "wait"))
