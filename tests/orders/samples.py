"""Seeded experiments, and the round trip that every answer's certificate must survive."""

import json
import random

import numpy as np

from blackwell_exact import Experiment, check, garble


def experiment(rng, states, signals, most=4):
    rows = [[rng.randint(0, most) for _ in range(signals)] for _ in range(states)]
    for row in rows:
        row[rng.randrange(signals)] += 1
    return Experiment.from_counts(rows)


def pairs(count, states=(2, 3), signals=(2, 4), seed=0):
    """Unrelated pairs, garbled ones, and garbled ones nudged by an unrelated experiment."""
    rng = random.Random(seed)
    for index in range(count):
        k, n, m = rng.randint(*states), rng.randint(*signals), rng.randint(*signals)
        P, other = experiment(rng, k, n), experiment(rng, k, m)
        Q = garble(P, experiment(rng, n, m, most=1))
        nudged = [[(7 * a + b) / 8 for a, b in zip(*rows)] for rows in zip(Q, other)]
        yield P, (other, Q, Experiment(nudged))[index % 3]


def rechecked(answer):
    assert check(json.loads(json.dumps(answer.certificate))).value == answer.value
    assert repr(answer)
    return answer


def information(P, priors):
    """Mutual information in bits, in floats, under each row of `priors`."""

    def entropy(laws):
        return -(laws * np.log2(laws + 1e-300)).sum(axis=-1)

    return entropy(priors @ P.to_numpy()) - priors @ entropy(P.to_numpy())
