"""An error names its cause in the user's terms, and suggests only names that are likely meant."""

import re

import pytest

from blackwell_exact.language.mentions import similar_words
from blackwell_exact.language.run import words
from tests.claims.judging import explained, judge


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("rsik", "risk"),
        ("KL", "kl"),
        ("kl_divergence", "kl"),
        ("mutual_info", "mutual_information"),
        ("randomized_response", "randomised_response"),
        ("le_cam_deficiency", "deficiency"),
        *[
            (x, "")
            for x in ["min_entropy", "maximin_risk", "less_capable", "p_max", "log10", "int", "eps"]
        ],
    ],
)
def test_a_suggestion_is_good_or_absent(name, meant):
    assert similar_words(name) == f"; did you mean {meant!r}?" * bool(meant)


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("tv(P, Q) > 0", "unknown function 'tv'; `blackwell words` lists"),
        ("dominates(P)", "dominates is not given Q; the arguments are dominates(P, Q, solver=)"),
        ("risk(P, priors=[1, 0]) > 0", "did you mean 'prior'?"),
        ("risk(P, experiment=Q) > 0", "risk is given experiment twice"),
        ("entropy(uniform(0, 1), 1) > 0", "a tuple such as (X, Y) joins variables"),
        ("len(1/2) > 0", "len cannot take a number; see `blackwell words len`"),
        ("risk(P, loss=lambda s, a: 1) > 0", "a lambda as loss"),
        ("dominates(P, P).problem == 1", "this answer has no problem"),
        ("len(range(0, 3, 0)) > 0", "the step of a range cannot be 0"),
    ],
)
def test_a_wrong_call_is_told_its_cause(check, cause):
    assert cause in explained(judge(check))


@pytest.mark.parametrize("arguments", ["", "P, unheard=1", "lambda x: x", "P, " * 12])
def test_no_word_shows_pythons_own_complaint(arguments):
    for name in words():
        said = explained(judge(f"{name}({arguments})"))
        assert not re.search(r"positional|keyword|<lambda>|Traced|\b_[a-z]|internal", said), said


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ("Experiment(P, states=[X, X])", "state names are words in quotes or numbers, not a rand"),
        ("Experiment(P, signals=[(X, 0), (X, 1)])", "signal names are words"),
        ("restrict(Experiment(P, ['a', 'b']), [X])", "not a random variable"),
        ("Experiment(P, [bsc(0), 1])", "not a matrix"),
    ],
)
def test_only_words_and_numbers_are_names(matrix, cause):
    assert cause in explained(judge(f"{matrix} == P", let={"X": "uniform(0, 1)"}))
