import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from blackwell_exact import InvalidCertificate, neural
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import sha256
from blackwell_exact.neural.layers import Layer
from blackwell_exact.neural.readouts import Design
from blackwell_exact.results import check
from blackwell_exact.samples import Labels

RNG = np.random.default_rng(0)
CODES = np.repeat(np.arange(3), 1000)  # sorted by label
Y = np.array(["cat", "dog", "eel"])[CODES]
RICH = RNG.standard_normal((3000, 2, 3)) + 2.5 * np.eye(3)[CODES][:, None]
POOR = RICH[:, :, 0]  # tells cats from the rest, and no more


@pytest.fixture
def files(tmp_path):
    np.save(tmp_path / "A.npy", RICH), np.save(tmp_path / "B.npy", POOR)
    np.savez(tmp_path / "data.npz", poor=POOR, labels=Y)
    (tmp_path / "Y.txt").write_text("\n".join(Y))
    return tmp_path


def test_the_splits_are_disjoint_and_hold_every_label():
    labels = Labels(("a", "b"), np.repeat([0, 1], [5, 100]))
    split, other = (Design.of(Layer.of(range(105)), labels, seed).split for seed in (0, 1))
    assert sorted(np.concatenate(split)) == list(range(105))
    assert [labels.subset(rows).sizes().tolist() for rows in split] == [[2, 40], [1, 20], [2, 40]]
    assert not np.array_equal(split.fitting, other.fitting)


def test_a_poorer_layer_is_shown_a_problem_that_it_loses():
    steps = set()
    found = neural.compare(RICH, POOR, Y, progress=lambda step, done, total: steps.add(step))
    assert found.b_to_a.verdict == "readout falls short" and 0.3 < found.b_to_a.lower < 0.5
    assert found.a_to_b.verdict == "dominates within tolerance"
    assert found.a_to_b.lower == 0 and found.a_to_b.reproduction.exact
    assert found.b_to_a.reproduction is None
    problem = found.b_to_a.problem
    assert problem.states == ("cat", "dog", "eel") and problem.prior[0] < 0.1
    assert {name.split()[-1] for name in problem.actions} == {"dog", "eel"}
    assert [step.cells for step in found.sweep] == [(3, 3), (6, 6), (12, 12), (24, 24)]
    assert all(0.1 < step.b_to_a.lower < step.b_to_a.upper for step in found.sweep)
    assert all(step.a_to_b.upper < 0.05 for step in found.sweep)
    assert "The readout of B falls short of A" in str(found) and "<table>" in found._repr_html_()
    assert check(found.certificate).value == found.relation
    assert str(pickle.loads(pickle.dumps(neural.compare(RICH, POOR, Y)))) == str(found)
    assert {"fitting cells to A", "binning B", "training a probe on A"} <= steps


def test_a_shuffle_is_found_and_checked_on_every_sample():
    shuffled = RICH[:, :, [2, 0, 1]]
    found = neural.compare(RICH, shuffled, Y, sweep=False)
    assert found.relation == "equivalent"
    for way in found.directions:
        assert (way.estimate, way.lower, way.verdict) == (0, 0, "dominates within tolerance")
        assert way.reproduction == ("a shuffle of features", 3000, 0, 0, 0)
    shuffled[2999, 0, 0] += 1e-12
    nearly = neural.compare(RICH, shuffled, Y, sweep=False, a_to_b=lambda a: a[:, :, [2, 0, 1]])
    assert nearly.a_to_b.reproduction[:4] == ("the given map", 3000, 1, 0.001)
    assert nearly.b_to_a.reproduction.map == "an affine map"
    assert "is not exact on 1 of 3,000" in str(nearly)


def test_few_values_are_kept_without_loss():
    found = neural.compare(CODES, CODES > 0, Y)
    assert found.relation == "dominates" and found.b_to_a.estimate == 0.5
    assert found.notes[0] == "A: distinct values kept, 3 in all; no loss."
    assert found.sweep == []


@pytest.mark.parametrize(
    "cells", ["kmeans", "grid", "signs", (lambda a: a[:, 0].argmax(1), neural.KMeans(2))]
)
def test_other_cells_see_the_same_gap(cells):
    found = neural.compare(RICH, POOR, Y, cells=cells, sweep=cells == "grid")
    assert found.b_to_a.verdict == "readout falls short"


def test_labels_in_any_form_give_one_answer():
    forms = [list(Y), pd.Series(Y), Y.astype(bytes), CODES * 5, CODES[:, None] - 1.0, CODES + 10**9]
    answers = [
        neural.compare(RICH[:, 0], pd.DataFrame(POOR), y, cells="discriminant", size=1)
        for y in forms
    ]
    assert len({found.b_to_a.estimate for found in answers}) == 1
    assert answers[2].b_to_a.problem.states == ("cat", "dog", "eel")
    assert answers[4].b_to_a.problem.states == ("-1", "0", "1")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"B": POOR[1:]}, "B: there are 2,999 samples but 3,000 labels"),
        ({"B": np.where(np.arange(3000) == 2500, np.nan, POOR[:, 0])}, "B: sample 2500 .* nan"),
        ({"A": Y}, "expected real numbers"),
        ({"A": [[1], [1, 2]]}, "differ in shape"),
        ({"A": np.zeros((3000, 0))}, "shape is"),
        ({"labels": [*Y[:-2], "fox", "fox"]}, "'fox' has only 2 of the 5"),
        ({"labels": [*Y[:-1], None]}, "sample 2999 is missing"),
        ({"labels": [*Y[:-1], np.nan]}, "sample 2999 is missing"),
        ({"A": np.ma.masked_less(RICH, 0)}, "masked entries"),
        ({"labels": np.eye(3)[CODES]}, "one-hot"),
        ({"labels": np.zeros(3000)}, "at least two"),
        ({"labels": np.arange(3000)}, "too many different labels .*quantiles"),
        ({"quantiles": 4}, "a target that is a number"),
        ({"labels": POOR[:, 0], "quantiles": 900}, "quantiles"),
        ({"labels": neural.Grouped(Y, CODES)}, "only 1 of the 5 groups"),
        ({"cells": "kmean"}, "did you mean 'kmeans'"),
        ({"cells": "signs", "size": 3}, "a size goes only with"),
        ({"cells": "grid", "size": 200}, "too many cells that hold a sample"),
        ({"level": 95}, "between 0 and 1"),
        ({"seed": -1}, "whole number"),
        ({"a_to_b": lambda a: a}, "into shape"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        neural.compare(
            **{"A": RICH, "B": POOR, "labels": Y, "sweep": False, "cells": "discriminant"} | change
        )


def test_the_command(files, blackwell):
    arguments = "A.npy", "data.npz:poor", "--labels", "Y.txt", "--certificate", "c.json"
    done = blackwell("bridge", *arguments, "--json", "--progress", "--seed", 3)
    report, expected = json.loads(done.stdout), neural.compare(RICH, POOR, Y, 3, sweep=False).b_to_a
    assert done.returncode == 0 and done.stderr and len(report["sweep"]) == 4
    for key in ("estimate", "lower", "upper", "verdict"):
        assert report["b_to_a"][key] == getattr(expected, key)
    assert report["b_to_a"]["about"] == "the first layer's readout"
    assert report["b_to_a"]["mean"]["upper"] == expected.mean.upper
    assert report["b_to_a"]["approximate_bootstrap"] == expected.bootstrap._asdict()
    assert sha256(files / "data.npz") in check(files / "c.json").summary()
    refused = blackwell("bridge", "A.npy", "B.npy", "--labels", "data.npz")
    assert refused.returncode == 2 and "FILE:NAME" in refused.stderr


def test_arrays_need_no_torch(files):
    script = """
import sys
sys.modules["torch"] = None
import blackwell_exact as bx
from blackwell_exact import neural
print(neural.compare([0, 1] * 9, [0] * 18, [0, 1] * 9).relation)
try:
    neural.record
except bx.InputError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.startswith("dominates\nthis needs torch"), done.stderr


def test_claims_on_files_record_their_hashes(files):
    claims = """
claims:
  - id: gap
    check: binned_deficiency("data.npz:poor", "A.npy", labels="Y.txt", size=1) > 2/5
  - id: backward
    check: binned_dominates("B.npy", "A.npy", labels="data.npz:labels", cells="signs")
  - id: same
    check: binned_relation("B.npy", "data.npz:poor", labels="Y.txt") == "equivalent"
  - id: outside
    check: binned_dominates("../A.npz:x", "A.npy", labels="Y.txt")
"""
    gap, _, _, outside = outcomes = audit_text(claims, folder=files).outcomes
    assert [each.verdict for each in outcomes] == ["proved", "refuted", "proved", "error"]
    assert "the readout of B.npy does not dominate the readout of" in str(outcomes[1].explanation)
    assert gap.scope == "these binned samples" and "outside" in " ".join(outside.explanation)
    assert sha256(files / "A.npy") in json.dumps(gap.certificate) and check(gap.certificate)
    forged = json.loads(json.dumps(gap.certificate))
    tables = forged["readings"][0]["tables"]
    tables.append(tables[0])
    with pytest.raises(InvalidCertificate, match="two tables"):
        check(forged)
    np.save(files / "A.npy", POOR)
    assert audit_text(claims, folder=files).outcomes[0].verdict == "refuted"
