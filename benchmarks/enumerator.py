"""The Bayes-risk enumerator beside a plain loop over Fractions, and the orders near it."""

import json
import random
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import blackwell_exact as bx
from benchmarks.timing import Row, best_time, command_time

SAMPLE = 3_000  # problems that the plain loop is timed on, where all would take too long


def counts(rng: random.Random, states: int, signals: int, most: int = 100) -> bx.Experiment:
    return bx.Experiment.from_counts(
        [[rng.randint(1, most) for _ in range(signals)] for _ in range(states)]
    )


def plain_loop(P: bx.Experiment, Q: bx.Experiment, problems: list) -> Counter:
    """Who wins each problem. The joint laws are computed once for each prior."""
    wins, joints, known = Counter(), [], None
    for actions, prior in problems:
        if prior != known:
            known = prior
            joints = [[[w * p for w, p in zip(prior, col)] for col in zip(*E)] for E in (P, Q)]
        own, rival = (
            sum(min(sum(m * l for m, l in zip(col, act)) for act in actions) for col in joint)
            for joint in joints
        )
        wins["P" if own < rival else "Q" if rival < own else "tie"] += 1
    return wins


def against_plain_loop(work: str, P: bx.Experiment, Q: bx.Experiment, family: object) -> Row:
    """The loop is given only the problems that the enumerator keeps, ready made."""
    table = bx.enumerate_risks(P, Q, family)
    total, sample = sum(table.counts.values()), list(islice(table.rows(), SAMPLE))
    problems = [(list(zip(*row.problem.loss)), row.problem.prior) for row in sample]
    answers = []
    theirs = best_time(lambda: answers.append(plain_loop(P, Q, problems)), repeats=1)
    assert answers[0] == Counter(row.winner for row in sample)
    ours = best_time(lambda: bx.enumerate_risks(P, Q, family))
    note = f"the loop's time is scaled up from the first {len(sample):,}" * (total > len(sample))
    scaled = theirs * total / len(sample)
    return Row(f"{work}: {total:,} problems", ours, "a loop over Fractions", scaled, note=note)


def enumerations(rng: random.Random) -> Iterator[Row]:
    P, Q = counts(rng, 3, 6), counts(rng, 3, 6)
    yield against_plain_loop("3 x 6, 3 actions, losses 0-3", P, Q, bx.grid_problems(3, range(4)))
    yield against_plain_loop("3 x 6, 4 actions, losses 0-5", P, Q, bx.grid_problems(4, range(6)))
    yield against_plain_loop(
        "3 x 6, priors in steps of 1/300", P, Q, bx.classification_problems(300)
    )
    P, Q = counts(rng, 3, 60), counts(rng, 3, 60)
    yield against_plain_loop("3 x 60, 3 actions, losses 0-5", P, Q, bx.grid_problems(3, range(6)))
    P, Q = counts(rng, 3, 6, 10**30), counts(rng, 3, 6, 10**30)
    yield against_plain_loop("3 x 6, counts of 30 digits", P, Q, bx.grid_problems(3, range(6)))


def weaker_orders(rng: random.Random, n: int) -> Iterator[Row]:
    P = counts(rng, 5, n)
    Q = bx.garble(P, counts(rng, n, n))
    ours = best_time(lambda: bx.max_case_dominates(P, Q))
    if find_spec("qif"):
        import qif

        rational = [E.to_numpy(exact=True) for E in (P, Q)]
        theirs = best_time(lambda: qif.refinement.max_refined_by(*rational), repeats=1)
        yield Row(f"max-case order, 5 x {n}", ours, "qif, exact", theirs)
    else:
        yield Row(f"max-case order, 5 x {n}", ours)
    yield Row(f"minimax risk, 5 x {n}", best_time(lambda: bx.minimax_risk(P)))
    information = best_time(lambda: bx.mutual_information(P) > bx.mutual_information(Q))
    yield Row(f"comparing mutual information, 5 x {n}", information)
    wide = [
        bx.mixture([E, counts(rng, 2, n)], ["99/100", "1/100"])
        for E in (bx.bec("3/10"), bx.bsc("1/10"))
    ]
    yield Row(f"less noisy, 2 x {n + 3}", best_time(lambda: bx.less_noisy(*wide)))
    E, N = (
        bx.mixture([each, counts(rng, 3, n)], ["99/100", "1/100"])
        for each in (bx.erasure(3, "2/5"), bx.randomised_response(3, 0))
    )
    yield Row(f"two actions, 3 x {n + 4}", best_time(lambda: bx.dominates_with_actions(E, N, 2)))


def restricted(rng: random.Random, n: int) -> Iterator[Row]:
    P, identity = counts(rng, 5, n), bx.perfect(n).tolist()
    shuffled = bx.garble(P, rng.sample(identity, n))
    merged = bx.garble(P, [rng.choice(identity[: n // 3]) for _ in range(n)])
    mask = [[int(x == y or rng.random() < 0.1) for y in range(n)] for x in range(n)]
    masked = bx.garble(P, bx.Experiment.from_counts(mask))
    for work, call in {
        "a permutation": lambda: bx.dominates_within(P, shuffled, "permutation"),
        "a deterministic garbling": lambda: bx.dominates_within(P, merged, "deterministic"),
        "a garbling in a mask": lambda: bx.dominates_within(P, masked, support=mask),
        "least deficiency in a mask": lambda: bx.deficiency_within(P, shuffled, support=mask),
    }.items():
        yield Row(f"{work}, 5 x {n}", best_time(call, repeats=2))


def commands(rng: random.Random) -> Iterator[Row]:
    yield Row(
        "`blackwell audit cases/orders.yaml`",
        command_time("audit", Path(__file__).parents[1] / "cases/orders.yaml"),
    )
    P, Q = ([list(map(str, row)) for row in counts(rng, 3, 6)] for _ in range(2))
    Q[0] = ["1", "0", "0", "0", "0", "0"]  # so that Q wins somewhere
    claim = {"id": "grid", "check": "not dominates_on(P, Q, grid_problems(4, range(6)))"}
    with TemporaryDirectory() as folder:
        file = Path(folder, "grid.yaml")
        file.write_text(json.dumps({"let": {"P": P, "Q": Q}, "claims": [claim]}))
        yield Row(
            "`blackwell audit`, one claim on 4 actions, losses 0-5", command_time("audit", file)
        )


def rows() -> Iterator[Row]:
    rng = random.Random(0)
    yield from enumerations(rng)
    for signals in (10, 100):
        yield from weaker_orders(rng, signals)
        yield from restricted(rng, signals)
    yield from commands(rng)
