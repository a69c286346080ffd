"""Damaged files give an experiment or an InputError. FUZZ_ROUNDS=100000 runs for longer."""

import io
import os
import random
import zipfile

import numpy as np
import openpyxl
import pytest

from blackwell_exact.errors import InputError
from blackwell_exact.files.tables import read_table
from blackwell_exact.model.experiment import Experiment

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 250))
PIECES = [
    *(bytes([byte]) for byte in b',;\t| \n\r"#%/.-e019[]{}:\0\xff'),
    *(word.encode() for word in ("nan", "1e999999999", "Total", "state", "\u00b2", "\u0663")),
    *(
        b"&",
        b"\\",
        b"  ",
        b"null",
        b"[]",
        b"{}",
        b'""',
        b"\n\n",
        b"# ",
        b"1,000",
        b"9" * 5000,
        b"\\ud800",
    ),
]
OPTIONS = [
    *({}, {}, {"counts": True}, {"transpose": True}, {"long": True}, {"digits": 3}),
    *({"header": True}, {"names": True}, {"columns": "1,2", "header": False}),
    *({"counts": True, "totals": True}, {"columns": "label,signal"}),
    {"counts": True, "transpose": True, "decimal": ","},
]


def array_bytes():
    np.save(stream := io.BytesIO(), np.array([[0.5, 0.5], [0.25, 0.75]]))
    return stream.getvalue()


SEEDS = [
    ("csv", b"Title\nstate,pos,neg\nsick,0.9,0.1\nwell,1/4,75%\n"),
    ("csv", b"0,5;0,5\n1;0\n"),
    ("csv", b"label,signal,n\na,x,1\na,y,2\nb,x,3\n"),
    ("txt", b"# a b\n1.000000000000000056e-01 9.000000000000000222e-01\n1 0\n"),
    ("json", b'{"states": ["a", "b"], "signals": ["x", "y"], "rows": [[1, 0], [0.5, "1/2"]]}'),
    ("json", b'[{"a": 1, "b": 0}, {"a": 0, "b": 1}]'),
    ("json", b"[[1], [1]]"),
    ("md", b"| s | x | y |\n|:-|-|-|\n| **a** | 1 | 0 |\n| b | $\\frac12$ | 0.5 |\n"),
    (
        "tex",
        rb"\begin{tabular}{ccc} & \multicolumn{2}{c}{pred} \\ & x & y \\ a & 1 & 0 \\ b & 0 & 1",
    ),
    ("txt", b"P = np.array([[1, 0],\n  [Fraction(1, 2), 0.5]])\n"),
    ("txt", b"pred  x  y  All\ntruth\na     1  0    1\nb     0  1    1\nAll   1  1    2\n"),
    ("txt", b"     [,1]\n[1,]    1\n[2,]    0\n     [,2]\n[1,]    0\n[2,]    1\n"),
    ("csv", b"TN,1\nFP,0\nFN,0\nTP,1\n"),
    ("npy", array_bytes()),
]


def damaged(data, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(data))
        stop = start + chance.choice([0, 0, 1, 1, 3, 10])
        data = data[:start] + chance.choice([b"", chance.choice(PIECES)]) + data[stop:]
    return data


def is_read(path, options):
    try:
        experiment = read_table(path, **options).experiment
    except InputError as error:
        assert str(error).startswith(str(path))
        return False
    assert Experiment(experiment.tolist(), experiment.states, experiment.signals) == experiment
    return True


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_damaged_files(tmp_path, seed):
    (suffix, data), chance, read = SEEDS[seed], random.Random(seed), 0
    path = tmp_path / f"t.{suffix}"
    for _ in range(ROUNDS):
        path.write_bytes(damaged(data, chance))
        read += is_read(path, chance.choice(OPTIONS))
    assert 0 < read < ROUNDS


def test_damaged_workbooks(tmp_path):
    book, chance, path = openpyxl.Workbook(), random.Random(0), tmp_path / "t.xlsx"
    for row in (["state", "x", "y"], ["a", 1, 0], ["b", 0.5, 0.5]):
        book.active.append(row)
    book.save(path)
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    read = 0
    for _ in range(ROUNDS // 10):
        victim = chance.choice([*parts, *["xl/worksheets/sheet1.xml"] * 9])
        with zipfile.ZipFile(path, "w") as archive:
            for name, part in parts.items():
                archive.writestr(name, damaged(part, chance) if name == victim else part)
        read += is_read(path, {})
    assert 0 < read < ROUNDS // 10
