"""Claims over real parameters, at the usual size and ten times that, beside z3's quantifiers."""

import json
import tempfile
from collections.abc import Iterator
from math import comb, prod
from pathlib import Path

import z3

import blackwell_exact as bx
from benchmarks.timing import Row, best_time, command_time
from blackwell_exact.parametric.samples import real_roots

HALF = "0 <= e <= 1/2"
CHANNELS = ["0 <= p <= 1/2", "0 <= e <= 1"]
GEOMETRIC = "deficiency(truncated_geometric(8, {}), truncated_geometric(8, {})) <= 1/20"
Z3_SECONDS = 15


def cold(call) -> float:
    """The time of a call that finds no roots cached by an earlier one."""
    return best_time(lambda: (real_roots.cache_clear(), call()), repeats=3)


def z3_draws(n: int) -> tuple[float | None, str]:
    """Ask z3 for an e at which no garbling turns n draws of bsc(e) into n - 1."""
    e = z3.Real("e")
    P, Q = (
        [
            [comb(count, k) * prod([a] * k + [b] * (count - k)) for k in range(count + 1)]
            for a, b in ((e, 1 - e), (1 - e, e))
        ]
        for count in (n, n - 1)
    )
    K = [[z3.Real(f"k{x}_{y}") for y in range(n)] for x in range(n + 1)]
    unknowns = [entry for row in K for entry in row]
    garbles = [entry >= 0 for entry in unknowns] + [sum(row) == 1 for row in K]
    garbles += [
        sum(p * row[y] for p, row in zip(P[s], K)) == Q[s][y] for s in (0, 1) for y in range(n)
    ]
    solver = z3.Solver()
    solver.set(timeout=Z3_SECONDS * 1000)
    solver.add(e >= 0, 2 * e <= 1, z3.ForAll(unknowns, z3.Not(z3.And(garbles))))
    answers = []
    seconds = best_time(lambda: answers.append(solver.check()), repeats=1)
    if answers[0] == z3.unsat:
        return seconds, "z3 gives no witness"
    return None, f"z3 answers {answers[0]} after {seconds:.0f} s"


def penalty_claim(points: int) -> tuple[str, dict[str, str]]:
    half = points // 2
    weights = f"weights=[{', '.join([f'e/{half}', f'(1 - e)/{half}'] * half)}]"
    labels = f"points({'0, 1, ' * half}{weights})"
    values = ", ".join(str(index * index % (points + 3)) for index in range(points))
    let = {"A": f"network({labels}, z > 0, {labels})", "r": f"points({values}, {weights})"}
    return "penalty(r, A, affine) <= 1/5", let


def rows() -> Iterator[Row]:
    bx.prove("p*q >= 0", for_all=["p >= 0", "q >= 0"])  # imports are timed with the command
    for n in (2, 4):
        check = f"dominates(copies(bsc(e), {n}), copies(bsc(e), {n - 1}))"
        theirs, note = z3_draws(n)
        ours = cold(lambda check=check: bx.prove(check, for_all=HALF))
        yield Row(f"for all e, {n} draws dominate {n - 1}", ours, "z3", theirs, note=note)
    claims = [
        *[
            (f"bsc(1/4) against {n} draws", f"dominates(bsc(1/4), copies(bsc(e), {n}))", {})
            for n in (2, 20)
        ],
        *[
            (
                f"deficiency, {n + 1} signals",
                f"deficiency(copies(bsc(e), {n}), bec(1/2)) < 1/20",
                {},
            )
            for n in (1, 19)
        ],
        *[
            (f"deficiency, 8-state geometric mechanisms at {a} and {b}", GEOMETRIC.format(a, b), {})
            for a, b in (("e", "2/5"), ("2/5", "e"), ("e", "e**2"))
        ],
        *[(f"penalty on {n} points", *penalty_claim(n)) for n in (4, 40)],
    ]
    for name, check, let in claims:
        yield Row(f"truth set: {name}", cold(lambda c=check, d=let: bx.truth_set(c, HALF, **d)))
    for order, threshold in (("dominates", "2*p"), ("less_noisy", "4*p*(1 - p)")):
        check = f"iff({order}(bec(e), bsc(p)), e <= {threshold})"
        yield Row(f"two parameters: {order}", cold(lambda c=check: bx.prove(c, for_all=CHANNELS)))
    with tempfile.TemporaryDirectory() as folder:
        for name, check, _ in claims[:2]:
            path = Path(folder, "claim.json")
            claim = {"id": "a", "for_all": HALF, "check": check, "expect": "refuted"}
            path.write_text(json.dumps({"claims": [claim]}))
            yield Row(f"blackwell audit: {name}", command_time("audit", path, repeats=2))
            bx.truth_set(check, HALF).save(path)
            yield Row(f"blackwell check: {name}", command_time("check", path, repeats=2))
    cases = Path(__file__).parents[1] / "cases" / "parametric.yaml"
    yield Row("blackwell audit cases/parametric.yaml", command_time("audit", cases, repeats=2))
