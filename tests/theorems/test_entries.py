"""Sentences at given sizes, against closed forms and against z3."""

from fractions import Fraction
from random import Random

import pytest
import z3

from blackwell_exact.claims.audit import audit_text
from tests.theorems.test_sentences import judge

SENDER = ["S in all_experiments(2, 2)"]
OBEYED, CONVICTED = "3/10*S[1, 1] >= 7/10*S[0, 1]", "7/10*S[0, 1] + 3/10*S[1, 1]"
PRIVATE = (
    "all(M[s, x] <= 2*M[s + 1, x] and M[s + 1, x] <= 2*M[s, x] "
    "for s in range(len(M) - 1) for x in range(len(M)))"
)


def test_a_linear_program_gives_its_optimum_and_the_matrix():
    outcome = judge(f"{CONVICTED} <= 2/3", SENDER, assume=OBEYED)
    assert outcome.scope == "all real entries, at the given sizes"
    assert outcome.explanation[-1].endswith(
        f"the greatest value of {CONVICTED.replace('*', ' * ')} is 3/5."
    )
    (table,) = outcome.tables.values()
    assert table.rows[0][1] == Fraction(3, 7) and table.rows[1][1] == 1


@pytest.mark.parametrize(("sign", "verdict"), [("<=", "proved"), ("<", "refuted")])
def test_the_geometric_mechanism_is_best_among_144_unknowns(sign, verdict):
    check = f"sum(M[s, s] for s in range(12))/12 {sign} 1 - risk(truncated_geometric(12, 1/2))"
    outcome = judge(check, ["M in all_experiments(12, 12)"], assume=PRIVATE)
    assert outcome.verdict == verdict
    assert verdict == "proved" or audit_text(outcome.counterexample)


def test_a_sender_who_only_has_a_noisy_test():
    assume = [OBEYED, "dominates(bsc(1/10), S)"]
    assert judge(f"{CONVICTED} <= 14/25", SENDER, assume=assume).verdict == "proved"
    assert judge(f"{CONVICTED} < 14/25", SENDER, assume=assume).verdict == "refuted"


def test_an_unknown_prior():
    prior = ["p in all_priors(2)"]
    assert judge("risk(z_channel(1/2), prior=p) <= 1/3", prior).verdict == "proved"
    assert judge("risk(z_channel(1/2), prior=p) < 1/3", prior).explanation[0] == "p = [1/3, 2/3]"


def test_products_of_entries_go_to_real_parameters():
    assert judge("S[0, 0]*S[0, 1] <= 1/4", SENDER).scope == "all real entries, at the given sizes"
    narrow = judge("S[0, 0]*S[0, 1] <= 0.2499 or S[0, 0] == 1/2", SENDER, search={"limit": 100})
    assert narrow.verdict == "refuted" and audit_text(narrow.counterexample)


@pytest.mark.parametrize("seed", range(25))
def test_piecewise_linear_sentences_against_z3(seed):
    random = Random(seed)
    M = [[z3.Real(f"m{s}{x}") for x in range(3)] for s in range(2)]
    least = lambda a, b: z3.If(a < b, a, b)  # noqa: E731
    numbers = {f"M[{s}, {x}]": M[s][x] for s in range(2) for x in range(3)}
    numbers["risk(M)"] = sum(least(a, b) for a, b in zip(*M)) / 2
    numbers["hockey_stick(M, 2)"] = -sum(least(0, 2 * b - a) for a, b in zip(*M))
    numbers["abs(M[0][1] - M[1][2])"] = -least(M[0][1] - M[1][2], M[1][2] - M[0][1])
    numbers["(M @ [[1, 0], [1/2, 1/2], [0, 1]])[1, 1]"] = M[1][1] / 2 + M[1][2]

    def comparison():
        (a, b), sign = (
            random.sample(sorted(numbers), 2),
            random.choice(["<", "<=", ">=", "!=", "=="]),
        )
        shift = random.randrange(-2, 5)
        return f"{a} {sign} {b} + {shift}/4", eval(
            f"a {sign} b", {"a": numbers[a], "b": numbers[b] + z3.Q(shift, 4)}
        )

    (assume, premise), (first, one), (second, other) = comparison(), comparison(), comparison()
    solver = z3.Solver()
    solver.add(premise, *[sum(row) == 1 for row in M], *[x >= 0 for row in M for x in row])
    is_met, fails = solver.check() == z3.sat, solver.check(z3.Not(z3.Or(one, other))) == z3.sat
    outcome = judge(f"{first} or {second}", ["M in all_experiments(2, 3)"], assume=assume)
    assert outcome.verdict == ("refuted" if fails else "proved" if is_met else "error")
