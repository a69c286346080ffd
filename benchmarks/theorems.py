"""Sentences about every finite size: information inequalities beside PSITIP, and the cases."""

from collections.abc import Iterator
from functools import cache, partial, reduce
from importlib import import_module
from operator import add, and_
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import blackwell_exact as bx
from benchmarks.timing import Row, best_time, command_time

CASES = Path(__file__).parents[1] / "cases" / "theorems.yaml"
PRIVATE = (
    "all(M[s, x] <= 2*M[s + 1, x] and M[s + 1, x] <= 2*M[s, x] "
    "for s in range(len(M) - 1) for x in range(len(M)))"
)


class Inequality(NamedTuple):
    """In the claim language, with I and H for its two words."""

    name: str
    variables: list[str]
    assume: list[str]
    check: str


def numbered(letter: str, count: int) -> list[str]:
    return [f"{letter}{i}" for i in range(1, count + 1)]


def joint(*names: str) -> str:
    return f"({', '.join(names)},)"


def chain(n: int) -> Inequality:
    X = numbered("X", n)
    return Inequality(
        "data processing", X, [f"markov({', '.join(X)})"], f"I(X1, X{n}) <= I(X2, X3)"
    )


def han(n: int) -> Inequality:
    X = numbered("X", n)
    others = " + ".join(f"H({joint(*X[:i], *X[i + 1 :])})" for i in range(n))
    return Inequality("Han's inequality", X, [], f"{n - 1} * H({joint(*X)}) <= {others}")


def shearer(n: int) -> Inequality:
    X = numbered("X", n)
    edges = " + ".join(f"H({joint(X[i - 1], X[i])})" for i in range(n))
    return Inequality("Shearer's lemma on a cycle", X, [], f"2 * H({joint(*X)}) <= {edges}")


def csiszar(n: int) -> Inequality:
    Y, Z = numbered("Y", n), numbered("Z", n)
    left = [f"I({joint(*Z[i + 1 :])}, {Y[i]}, given={joint('U', *Y[:i])})" for i in range(n - 1)]
    right = [f"I({joint(*Y[:i])}, {Z[i]}, given={joint('U', *Z[i + 1 :])})" for i in range(1, n)]
    return Inequality(
        "Csiszár's sum", ["U", *Y, *Z], [], f"{' + '.join(left)} == {' + '.join(right)}"
    )


def letterwise(n: int, memoryless: bool) -> Inequality:
    X, Y = numbered("X", n), numbered("Y", n)
    whole, parts = f"I({joint(*X)}, {joint(*Y)})", " + ".join(map("I({}, {})".format, X, Y))
    if memoryless:
        rests = [joint(*X[:i], *X[i + 1 :], *Y[:i]) for i in range(n)]
        assume = list(map("independent({}, {}, given={})".format, Y, rests, X))
        return Inequality("a memoryless channel", X + Y, assume, f"{whole} <= {parts}")
    assume = [f"independent({X[i]}, {joint(*X[:i])})" for i in range(1, n)]
    return Inequality("independent inputs", X + Y, assume, f"{whole} >= {parts}")


INEQUALITIES = [
    chain(4),
    chain(4)._replace(name="crossed pairs", check="I(X1, X3) + I(X2, X4) <= I(X1, X4) + I(X2, X3)"),
    Inequality(
        "sharing a secret along a path",
        list("SABCD"),
        [f"function_of(S, {joint(*pair)})" for pair in ("AB", "BC", "CD")]
        + [f"independent(S, {joint(*pair)})" for pair in ("AC", "AD", "BD")],
        "H((B, C)) >= 3 * H(S)",
    ),
    han(5),
    shearer(6),
    letterwise(3, memoryless=False),
    csiszar(3),
    letterwise(4, memoryless=True),
    chain(8),
    han(9),
    letterwise(5, memoryless=True),
    chain(10),
]


compiled = cache(partial(compile, filename="<inequality>", mode="eval"))


def ours(inequality: Inequality) -> None:
    _, variables, assume, check = inequality
    spelt = check.replace("I(", "mutual_information(").replace("H(", "entropy(")
    assert bx.prove(spelt, for_all=[f"{x} in all_variables()" for x in variables], assume=assume)


def theirs(inequality: Inequality) -> None:
    """The same text, with PSITIP's meanings for its words."""
    peer = import_module("psitip")

    def one(given):
        return reduce(add, given) if isinstance(given, tuple) else given

    def information(X, Y, given=None):
        both = one(X) & one(Y)
        return peer.I(both if given is None else both | one(given))

    words = {
        "I": information,
        "H": lambda X: peer.H(one(X)),
        "markov": peer.markov,
        "independent": lambda *pair, given=None: information(*pair, given) == 0,
        "function_of": lambda Y, X: peer.H(one(Y) | one(X)) == 0,
    } | {name: peer.rv(name) for name in inequality.variables}
    check, *assume = (eval(compiled(x), words) for x in (inequality.check, *inequality.assume))
    assert reduce(and_, assume).implies(check) if assume else bool(check)


def information_rows() -> Iterator[Row]:
    peer = import_module("psitip")
    peer.PsiOpts.setting(solver="ortools.GLOP")
    found = []
    for each in INEQUALITIES:
        times = [[best_time(partial(side, each), 3) for side in (ours, theirs)] for _ in range(3)]
        own, other = map(min, zip(*times))
        found.append(Row(f"{each.name}, {len(each.variables)} variables", own, "PSITIP", other))
        yield found[-1]
    means = [geometric_mean(times) for times in zip(*[(x.ours, x.theirs) for x in found])]
    yield Row("geometric mean", means[0], "PSITIP", means[1])


def case_rows() -> Iterator[Row]:
    slowest = max(bx.audit(CASES, jobs=1), key=lambda outcome: outcome.seconds)
    yield Row("the slowest claim of cases/theorems.yaml", slowest.seconds, note=slowest.id)
    yield Row("all of them, whole command", command_time("audit", CASES))
    for size in (10, 20, 30):
        spaces = f"M in all_experiments({size}, {size})"
        right = f"1 - risk(truncated_geometric({size}, 1/2))"
        check = f"sum(M[s, s] for s in range({size}))/{size} <= {right}"
        proof = partial(bx.prove, check, for_all=spaces, assume=PRIVATE)
        assert proof()
        yield Row(f"the best private count, {size**2:,} unknowns", best_time(proof, 3))


def product_rows() -> Iterator[Row]:
    P = bx.Experiment.from_counts([[1, 2, 7], [3, 3, 4], [5, 4, 1], [2, 7, 1], [6, 1, 3]])
    Q = P @ bx.randomised_response(3, "4/5")
    yield Row(
        "compare 300 copies of a 5 x 3 experiment and of its garbling",
        best_time(lambda: bx.compare(bx.copies(P, 300), bx.copies(Q, 300))),
    )
    one_more = "dominates(copies(bsc(p), 301), copies(bsc(p), 300))"
    yield Row(
        "301 draws against 300, over a parameter",
        best_time(lambda: bx.prove(one_more, for_all="0 <= p <= 1")),
    )
    private = bx.Experiment.from_counts([[1, 66, 33, 0], [0, 33, 66, 1]])
    yield Row(
        "merge 1,000 compositions of a 2 x 4 private mechanism",
        best_time(lambda: bx.minimal(bx.copies(private, 1000)), 1),
    )


def rows() -> Iterator[Row]:
    yield from case_rows()
    yield from product_rows()
    yield from information_rows()
