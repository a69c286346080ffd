"""The table of laws. Each is true of all finite objects, wherever its words have a meaning.

A law is data: a statement in the claim language, over letters that each range over one space.
Experiments, priors and problems share their states, unless their space says otherwise.
One wrong law would prove endless false claims, so tests/theorems/test_laws.py evaluates them all.
"""

import ast
import re
from functools import cache
from typing import Literal, NamedTuple

from blackwell_exact.kernel.rules.statements import Reader
from blackwell_exact.kernel.rules.terms import Term

LETTERS = {
    letter: space
    for letters, space in {
        "P Q R T": "all_experiments()",
        "B C E": "all_experiments(states=2)",
        "H J N": "channels",  # experiments of any shapes
        "K L": "all_garblings(P)",
        "M": "all_garblings(K)",
        "D": "all_problems()",
        "U": "all_problems(unit_losses=True)",
        "p": "all_priors()",
        "X Y Z r s": "all_variables()",  # r and s are fed to maps, so their values are numbers
        "A": "all_networks()",
        "G": "scores",  # the scoring rules "log", "brier" and "guesses"
        "S": "classes",  # of stitching maps
        "t u": "reals",
        "k m n": "naturals",
    }.items()
    for letter in letters.split()
}
_PLAIN_SORTS = {
    "channels": "experiment",
    "scores": "score",
    "classes": "maps",
    "reals": "number",
    "naturals": "whole",
}


class Law(NamedTuple):
    """`needs` says what its proof takes beyond finite sums in an ordered field."""

    name: str
    statement: str
    source: str
    needs: Literal["", "logarithms", "duality"]

    @property
    def variables(self) -> dict[str, str]:
        """The space of each, in the order in which an instance gives their terms."""
        used = re.findall(r"\b\w\b", self.statement)
        return {letter: space for letter, space in LETTERS.items() if letter in used}


_DEFINITION, _ELEMENTARY = "the definition", "elementary"
_BLACKWELL, _LE_CAM, _TORGERSEN = "Blackwell 1953", "Le Cam 1964", "Torgersen 1991"
_SHANNON, _KORNER = "Shannon 1948", "Körner and Marton 1977"
_REFINEMENT = "Chatzikokolakis, Fernandes and Palamidessi 2019"

# For each source and need, the laws by name. A name completes the words "since ...".
_TABLE: dict[tuple[str, Literal["", "logarithms", "duality"]], dict[str, str]] = {
    (_DEFINITION, ""): {
        "equivalence is mutual dominance":
            "iff(equivalent(P, Q), dominates(P, Q) and dominates(Q, P))",
        "strict dominance goes one way":
            "iff(strictly_dominates(P, Q), dominates(P, Q) and not dominates(Q, P))",
        "incomparable means neither dominates":
            "iff(incomparable(P, Q), not dominates(P, Q) and not dominates(Q, P))",
        "garbling loses": "dominates(P, P @ K)",
        "distance is the greater deficiency":
            "distance(P, Q) == max(deficiency(P, Q), deficiency(Q, P))",
        "weighted distance is the greater deficiency":
            "distance(P, Q, p) == max(deficiency(P, Q, p), deficiency(Q, P, p))",
        "value is risk saved":
            "value_of_information(P, D) == risk(blank(len(P)), D) - risk(P, D)",
        "a penalty is the loss added":
            "penalty(r, A, S) == stitched_loss(r, A, S) - own_loss(A)",
        "a penalty is a gap and two slacks":
            "penalty(r, A, S) == information_gap(r, A) + stitch_slack(r, A, S) - head_slack(A)",
        "the bottom has no gap": "information_gap(A.bottom, A) == 0",
        "a garbling's rows are mixed by its input": "input_dominates(K, P @ K)",
        "the identity changes nothing": "reproduces(r, r, identity)",
        "the identity is the only map of its class":
            "implies(reproduces(r, A.bottom, identity), penalty(r, A, identity) == 0)",
        "functions reproduce what is a function":
            "iff(reproduces(r, s, functions), function_of(s, r))",
    },
    (_BLACKWELL, ""): {
        "dominance is reflexive": "dominates(P, P)",
        "dominance is transitive":
            "implies(dominates(P, Q) and dominates(Q, R), dominates(P, R))",
        "dominance orders risk": "implies(dominates(P, Q), risk(P, D) <= risk(Q, D))",
        "dominance orders minimax risk":
            "implies(dominates(P, Q), minimax_risk(P, D) <= minimax_risk(Q, D))",
        "products respect dominance":
            "implies(dominates(P, Q) and dominates(R, T), dominates(product(P, R), product(Q, T)))",
        "copies respect dominance":
            "implies(dominates(P, Q) and n >= m, dominates(copies(P, n), copies(Q, m)))",
        "dominance orders power":
            "implies(dominates(B, C) and 0 <= u <= t <= 1, best_power(B, t) >= best_power(C, u))",
        "dominance orders hockey sticks":
            "implies(dominates(B, C) and 0 <= t <= u, hockey_stick(B, t) >= hockey_stick(C, u))",
        "dominance serves few actions":
            "implies(dominates(P, Q) and n >= 1, dominates_with_actions(P, Q, n))",
    },
    (_BLACKWELL, "duality"): {
        "two actions decide two states":
            "implies(n >= 2 and dominates_with_actions(B, C, n), dominates(B, C))",
        "the meet is the greatest lower bound":
            "iff(dominates(meet(B, C), E), dominates(B, E) and dominates(C, E))",
        "the join is the least upper bound":
            "iff(dominates(E, join(B, C)), dominates(E, B) and dominates(E, C))",
    },
    (_ELEMENTARY, ""): {
        "the state dominates everything": "dominates(perfect(len(P)), P)",
        "everything dominates no signal": "dominates(P, blank(len(P)))",
        "merging like signals loses nothing": "equivalent(minimal(P), P)",
        "garblings respect dominance": "implies(dominates(K, L), dominates(P @ K, P @ L))",
        "garblings compose": "equivalent(P @ K @ M, P @ (K @ M))",
        "a product dominates its factors":
            "dominates(product(P, Q), P) and dominates(product(P, Q), Q)",
        "products commute": "dominates(product(P, Q), product(Q, P))",
        "products associate":
            "equivalent(product(product(P, Q), R), product(P, product(Q, R)))",
        "a blank factor adds nothing":
            "implies(dominates(blank(len(P)), Q), "
            "dominates(P, product(P, Q)) and dominates(P, product(Q, P)))",
        "one copy is the experiment": "equivalent(copies(P, 1), P)",
        "blank copies are blank":
            "implies(dominates(blank(len(P)), P) or n == 0, "
            "dominates(blank(len(P)), copies(P, n)))",
        "copies add":
            "implies(k == m + n, equivalent(copies(P, k), product(copies(P, m), copies(P, n))))",
        "copies multiply":
            "implies(k == m * n, equivalent(copies(P, k), copies(copies(P, m), n)))",
        "copies distribute":
            "equivalent(copies(product(P, Q), n), product(copies(P, n), copies(Q, n)))",
        "mixtures respect dominance":
            "implies(dominates(P, Q) and dominates(R, T) and 0 <= t <= 1, "
            "dominates(mixture([P, R], [t, 1 - t]), mixture([Q, T], [t, 1 - t])))",
        "mixtures commute":
            "implies(0 <= t <= 1 and t + u == 1, "
            "dominates(mixture([P, Q], [t, 1 - t]), mixture([Q, P], [u, 1 - u])))",
        "a mixture lies below an upper bound":
            "implies(dominates(R, P) and dominates(R, Q) and 0 <= t <= 1, "
            "dominates(R, mixture([P, Q], [t, 1 - t])))",
        "a mixture lies above a lower bound":
            "implies(dominates(P, R) and dominates(Q, R) and 0 <= t <= 1, "
            "dominates(mixture([P, Q], [t, 1 - t]), R))",
        "more of the better part is better":
            "implies(dominates(P, Q) and 0 <= u <= t <= 1, "
            "dominates(mixture([P, Q], [t, 1 - t]), mixture([P, Q], [u, 1 - u])))",
        "risk is linear in mixtures":
            "implies(0 <= t <= 1, "
            "risk(mixture([P, Q], [t, 1 - t]), D) == t * risk(P, D) + (1 - t) * risk(Q, D))",
        "unit losses give unit risks": "0 <= risk(P, U) and minimax_risk(P, U) <= 1",
        "some guess is right": "risk(P, prior=p) < 1 and minimax_risk(P) < 1",
        "the state is never misnamed": "minimax_risk(perfect(len(P))) == 0",
        "no error means the state is known":
            "implies(risk(P) <= 0, dominates(P, perfect(len(P))))",
        "a guess at the state simulates anything":
            "deficiency(P, Q, p) <= risk(P, prior=p) and deficiency(P, Q) <= minimax_risk(P)",
        "perfect privacy tells nothing":
            "implies(privacy_dominates(blank(len(P)), P), dominates(blank(len(P)), P))",
        "the worst case bounds the mean": "risk(P, D) <= minimax_risk(P, D)",
        "two states err by their overlap": "2 * risk(B) == 1 - hockey_stick(B, 1)",
        "power lies between the size and 1": "implies(0 <= t <= 1, t <= best_power(B, t) <= 1)",
        "a hockey stick lies in [0, 1]":
            "implies(t >= 0, 0 <= hockey_stick(B, t) <= 1 and hockey_stick(B, t) >= 1 - t)",
        "fewer actions ask less":
            "implies(n >= m >= 1 and dominates_with_actions(P, Q, n), "
            "dominates_with_actions(P, Q, m))",
        "dominance with few actions is transitive":
            "implies(n >= 1 and dominates_with_actions(P, Q, n) "
            "and dominates_with_actions(Q, R, n), dominates_with_actions(P, R, n))",
        "a Markov chain is a garbling":
            "implies(markov(Y, X, Z), dominates(about(Y, X), about(Y, Z)))",
        "an independent variable says nothing":
            "iff(independent(Y, X), dominates(blank(len(prior_of(Y))), about(Y, X)))",
        "a function of the signal is known":
            "iff(function_of(Y, X), dominates(about(Y, X), perfect(len(prior_of(Y)))))",
        "independent signals form a product":
            "implies(independent(X, Z, given=Y), "
            "equivalent(about(Y, (X, Z)), product(about(Y, X), about(Y, Z))))",
        "no rule beats the Bayes risk": "stitch_slack(r, A, S) >= 0",
        "no head beats the Bayes risk": "head_slack(A) >= 0",
        "dominance orders the gap":
            "implies(dominates(about(A.label, r), about(A.label, s)), "
            "information_gap(r, A) <= information_gap(s, A))",
        "dominance orders stitching by functions":
            "implies(dominates(about(A.label, r), about(A.label, s)), "
            "penalty(r, A, functions) <= penalty(s, A, functions))",
        "a reproducing map is one candidate":
            "implies(reproduces(r, A.bottom, S), penalty(r, A, S) <= 0)",
        "a reproducing map is a garbling":
            "implies(reproduces(r, s, S), dominates(about(Y, r), about(Y, s)))",
        "every map is a function":
            "penalty(r, A, functions) <= penalty(r, A, S)",
        "a reproducing map is a function": "implies(reproduces(r, s, S), function_of(s, r))",
        "more maps lower the penalty":
            "penalty(r, A, affine) <= penalty(r, A, linear) <= penalty(r, A, permutations) "
            "<= penalty(r, A, identity)",
        "more maps reproduce more":
            "implies(reproduces(r, s, identity), reproduces(r, s, permutations)) "
            "and implies(reproduces(r, s, permutations), reproduces(r, s, linear)) "
            "and implies(reproduces(r, s, linear), reproduces(r, s, affine))",
        "affine maps compose":
            "implies(reproduces(r, s, affine), penalty(r, A, affine) <= penalty(s, A, affine))",
        "linear maps compose":
            "implies(reproduces(r, s, linear), penalty(r, A, linear) <= penalty(s, A, linear))",
        "a mismatch bounds the deficiency":
            "deficiency(about(Y, r), about(Y, s)) <= mismatch(Y, r, s) <= 1",
    },
    (_LE_CAM, ""): {
        "a deficiency lies in [0, 1)": "0 <= deficiency(P, Q) < 1",
        "dominance is zero deficiency": "iff(dominates(P, Q), deficiency(P, Q) <= 0)",
        "deficiency obeys the triangle inequality":
            "deficiency(P, R) <= deficiency(P, Q) + deficiency(Q, R)",
        "deficiency bounds the gap in risk": "risk(P, U) - risk(Q, U) <= deficiency(P, Q)",
        "deficiency bounds the gap in minimax risk":
            "minimax_risk(P, U) - minimax_risk(Q, U) <= deficiency(P, Q)",
    },
    (_LE_CAM, "duality"): {
        "some problem attains the deficiency":
            "risk(P, deficiency(P, Q).problem) - risk(Q, deficiency(P, Q).problem) "
            "== deficiency(P, Q)",
    },
    (_TORGERSEN, ""): {
        "deficiencies of factors add at most":
            "deficiency(product(P, R), product(Q, T)) <= deficiency(P, Q) + deficiency(R, T)",
        "deficiencies of copies add at most":
            "deficiency(copies(P, n), copies(Q, n)) <= n * deficiency(P, Q)",
        "deficiency is convex in mixtures":
            "implies(0 <= t <= 1, "
            "deficiency(mixture([P, R], [t, 1 - t]), mixture([Q, T], [t, 1 - t])) "
            "<= t * deficiency(P, Q) + (1 - t) * deficiency(R, T))",
        "a mean deficiency is at most the worst": "0 <= deficiency(P, Q, p) <= deficiency(P, Q)",
        "weighted deficiency obeys the triangle inequality":
            "deficiency(P, R, p) <= deficiency(P, Q, p) + deficiency(Q, R, p)",
        "weighted deficiency bounds the gap in risk":
            "risk(P, U) - risk(Q, U) <= deficiency(P, Q, U.prior)",
        "the uniform prior misses no state":
            'implies(deficiency(P, Q, "uniform") <= 0, dominates(P, Q))',
    },
    (_REFINEMENT, ""): {
        "dominance gives the max-case order":
            "implies(dominates(P, Q), max_case_dominates(P, Q))",
        "the max-case order gives the privacy order":
            "implies(max_case_dominates(P, Q), privacy_dominates(P, Q))",
        "the max-case order is transitive":
            "implies(max_case_dominates(P, Q) and max_case_dominates(Q, R), "
            "max_case_dominates(P, R))",
        "the privacy order is transitive":
            "implies(privacy_dominates(P, Q) and privacy_dominates(Q, R), privacy_dominates(P, R))",
    },
    (_SHANNON, "logarithms"): {
        "information is never negative": "mutual_information(X, Y, given=Z) >= 0",
        "a signal's information is never negative": "mutual_information(P, p) >= 0",
        "no signal has no information": "mutual_information(blank(len(P)), p) == 0",
        "dominance orders information":
            "implies(dominates(P, Q), mutual_information(P, p) >= mutual_information(Q, p))",
        "information of factors adds at most":
            "mutual_information(product(P, Q), p) "
            "<= mutual_information(P, p) + mutual_information(Q, p)",
        "information of copies adds at most":
            "mutual_information(copies(P, n), p) <= n * mutual_information(P, p)",
        "information is linear in mixtures":
            "implies(0 <= t <= 1, mutual_information(mixture([P, Q], [t, 1 - t]), p) "
            "== t * mutual_information(P, p) + (1 - t) * mutual_information(Q, p))",
        "capacity is the most information": "0 <= mutual_information(P, p) <= capacity(P)",
        "capacities of factors add at most":
            "capacity(product(P, Q)) <= capacity(P) + capacity(Q)",
        "a variable informs as its experiment does":
            "mutual_information(about(Y, X), prior_of(Y)) == mutual_information(Y, X)",
    },
    ("Shannon 1958", ""): {
        "the input order is reflexive": "input_dominates(H, H)",
        "the input order is transitive":
            "implies(input_dominates(H, J) and input_dominates(J, N), input_dominates(H, N))",
        "the input order gives inclusion": "implies(input_dominates(H, J), includes(H, J))",
        "dominance gives inclusion": "implies(dominates(P, Q), includes(P, Q))",
        "inclusion is transitive": "implies(includes(H, J) and includes(J, N), includes(H, N))",
    },
    ("Shannon 1958", "logarithms"): {
        "inclusion orders capacity": "implies(includes(H, J), capacity(H) >= capacity(J))",
    },
    (_ELEMENTARY, "logarithms"): {
        "dominance orders scores":
            "implies(dominates(P, Q), 0 <= risk(P, loss=G, prior=p) <= risk(Q, loss=G, prior=p))",
        "a garbling that keeps all information is sufficient":
            "implies(dominates(about(Y, X), about(Y, Z)) "
            "and mutual_information(Y, X) <= mutual_information(Y, Z), "
            "dominates(about(Y, Z), about(Y, X)))",
        "log loss is what stays unknown":
            'risk(P, loss="log", prior=p) + mutual_information(P, p) '
            "== mutual_information(perfect(len(P)), p)",
    },
    (_KORNER, "logarithms"): {
        "dominance makes less noisy": "implies(dominates(P, Q), less_noisy(P, Q))",
        "less noisy is transitive":
            "implies(less_noisy(P, Q) and less_noisy(Q, R), less_noisy(P, R))",
        "less noisy orders information":
            "implies(less_noisy(P, Q), mutual_information(P, p) >= mutual_information(Q, p))",
        "products respect less noisy":
            "implies(less_noisy(P, Q) and less_noisy(R, T), "
            "less_noisy(product(P, R), product(Q, T)))",
        "less noisy makes more capable": "implies(less_noisy(P, Q), more_capable(P, Q))",
        "more capable is transitive":
            "implies(more_capable(P, Q) and more_capable(Q, R), more_capable(P, R))",
        "more capable orders information":
            "implies(more_capable(P, Q), "
            "mutual_information(P, p) >= mutual_information(Q, p))",
        "more capable orders capacity": "implies(more_capable(P, Q), capacity(P) >= capacity(Q))",
        "products respect more capable":
            "implies(more_capable(P, Q) and more_capable(R, T), "
            "more_capable(product(P, R), product(Q, T)))",
        "copies respect more capable":
            "implies(more_capable(P, Q) and n >= m, more_capable(copies(P, n), copies(Q, m)))",
        "copies respect less noisy":
            "implies(less_noisy(P, Q) and n >= m, less_noisy(copies(P, n), copies(Q, m)))",
    },
}  # fmt: skip
LAWS = {
    name: Law(name, statement, source, needs)
    for (source, needs), laws in _TABLE.items()
    for name, statement in laws.items()
}


@cache
def parsed(name: str) -> tuple[tuple[Term, ...], Term]:
    """The law's variables and its statement, as terms."""
    law, reader = LAWS[name], Reader()
    for letter, space in law.variables.items():
        if space in _PLAIN_SORTS:
            reader.names[letter] = Term("variable", _PLAIN_SORTS[space], label=letter)
        else:
            reader.names[letter] = reader.variable(letter, ast.parse(space, mode="eval").body)
    return tuple(reader.names.values()), reader.read(ast.parse(law.statement, mode="eval").body)
