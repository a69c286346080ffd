"""Where signals get their names: from rows that have them, or as labels for witnesses."""

import pickle
import re
from collections import Counter
from itertools import product
from math import prod
from textwrap import dedent

import pandas as pd
import pytest

import blackwell_exact as bx

TEST = bx.Experiment("1/2 1/3 1/6; 1/7 2/7 4/7", ["sick", "well"], ["pos", "unsure", "neg"])
LAB = bx.Experiment("1/5 4/5; 9/10 1/10", ["well", "sick"], ["high", "low"])


@pytest.mark.parametrize("draws", [0, 2, 3, 5])
def test_each_label_of_copies_names_the_outcomes_that_its_column_counts(draws):
    many = bx.copies(TEST, draws)
    assert many.signals is None
    for place, label in enumerate(many.labels):
        counts = {name: int(n) for name, n in re.findall(r"(\w+): (\d+)", label)}
        runs = [run for run in product(TEST.signals, repeat=draws) if Counter(run) == counts]
        for state in range(2):
            law = dict(zip(TEST.signals, TEST[state]))
            assert many[state, place] == sum(prod(law[x] for x in run) for run in runs)


def test_a_product_labels_each_factor():
    both = bx.product(bx.copies(TEST, 2), LAB)
    place = both.labels.index("({pos: 1, neg: 1}, high)")
    assert both[0, place] == 2 * TEST[0, 0] * TEST[0, 2] * LAB[1, 0]
    assert bx.product(LAB, bx.bsc("1/4")).labels[1] == "(high, signal 2)"
    assert pickle.loads(pickle.dumps(both)).labels == both.labels


def test_labels_do_not_outlive_the_order_that_they_describe():
    both = bx.product(TEST, LAB)
    turned = both.with_columns(both.signals[::-1])
    assert turned.named(None, None).shown_signals is None
    assert bx.copies(turned, 2).labels[0] == "{(neg, low): 2}"


def test_mixtures_and_merged_signals_have_labels():
    assert bx.mixture([LAB, LAB]).labels[2] == "high of part 2"
    merged = bx.minimal(bx.mixture([LAB, LAB]))
    assert merged.signals is None and merged.labels[1] == "low of part 1 | low of part 2"


def test_rules_show_the_labels():
    twice = bx.copies(LAB, 2)
    assert "{high: 1, low: 1}" in repr(bx.optimal_rule(twice))
    assert bx.minimax_risk(twice).rule.states == twice.labels


def test_labels_are_never_matched():
    named = bx.Experiment("1 0; 1/2 1/2; 0 1", states=["a", "b", "c"])
    assert bx.copies(LAB, 2) @ named == bx.copies(LAB, 2) @ named.tolist()


def test_many_signals_go_unlabelled():
    assert bx.copies(TEST, 300).labels is None


def test_the_joint_experiment_of_unique_information_labels_its_pairs():
    joint = bx.unique_information(TEST, LAB).joint
    sick = dict(zip(joint.labels, joint[0]))
    assert sick["(unsure, high)"] + sick["(unsure, low)"] == TEST[0, 1]


def test_a_garbling_of_copies_names_its_rows():
    K = bx.dominates(bx.copies(LAB, 2), LAB).garbling
    assert K.states == ("{high: 2}", "{high: 1, low: 1}", "{low: 2}") and K.signals == LAB.signals


def test_rows_that_name_their_entries_are_stacked_by_name():
    claims = """
    let:
      T: Experiment([[1, 0], [1/2, 1/2]], signals=["a", "b"])
      S: Experiment([[1, 0], [1/2, 1/2]], signals=["b", "a"])
      X: uniform(0, 1)
    claims:
      - id: by-name
        check:
          - risk([S[0], T[0]]) == 0
          - from_counts([S[0], T[0]]).signals == ("b", "a")
      - id: other-names
        check: risk([prior_of(X), prior_of(X + 2)]) == 0
    """
    by_name, other_names = bx.audit_text(dedent(claims)).outcomes
    assert (by_name.verdict, other_names.verdict) == ("proved", "error")
    assert "row 2: the signal '0' is not among '2', '3'" in other_names.explanation[0]


def test_pandas_series_are_stacked_by_name():
    rows = [pd.Series({"a": 1, "b": 0}), pd.Series({"b": 1, "a": 0})]
    for make in (bx.Experiment, bx.Experiment.from_counts, bx.Experiment.from_floats):
        assert make(rows) == bx.perfect(2) and make(rows).signals == ("a", "b")
