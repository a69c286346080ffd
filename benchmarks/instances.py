"""Seeded pairs of experiments, as two matrices of counts, for the benchmarks and the tests."""

import random
from fractions import Fraction

import numpy as np

import blackwell_exact as bx

Counts = list[list[int]]

# Whether P dominates Q, where the construction settles it.
FAMILIES = {
    "garbled": True,  # a dense random garbling: deep inside the feasible set
    "sparse": True,  # each signal splits in two
    "merged": True,  # a function of the signal: on the boundary
    "near_miss": False,  # a Bayes rule's output, moved outward by 1e-30
    "resampled": None,  # two samples of one experiment
    "unrelated": None,
}
AWKWARD = {
    "near hit": True,  # a Bayes rule's output, moved inward by 1e-30
    "rank 3": True,
    "60-digit counts": True,
    "entries to 1e-12": True,
    "entries to 1e-300": None,
    "garbled to 1e-300": True,  # such entries, and each signal split in two
    "rows 1e-30 apart": True,
    "one draw fewer": True,
    "one draw more": False,
    "tiny counts": None,  # zero and repeated columns
}


def pair(family: str, states: int, n: int, m: int, seed: int = 0) -> tuple[Counts, Counts]:
    draw = np.random.default_rng(seed)
    size = 100 * n
    laws = draw.dirichlet([0.5] * n, states)
    p = _sample(draw, laws, size)
    if family == "garbled":
        q = p @ _sample(draw, draw.dirichlet([0.1] * m, n), 100)
    elif family == "sparse":
        q = p @ _split(draw, n, m)
    elif family == "merged":
        q = p @ _function(draw.integers(0, m, n), m)
    elif family in ("near_miss", "near hit"):
        gain = draw.integers(0, 1000, (states, m)).astype(object)
        payoffs = p.T @ gain
        if payoffs.max(axis=1).sum() == size * gain.max(axis=1).sum():  # no room to do better
            return pair(family, states, n, m, seed + 10**6)
        inward = p @ _sample(draw, np.full((n, m), 1 / m), 100)
        trace = 100 * size * _function(gain.argmax(axis=1), m) if family == "near_miss" else inward
        q = 100 * (10**30 - 1) * (p @ _function(payoffs.argmax(axis=1), m)) + trace
    elif family == "resampled":
        q = _sample(draw, laws, size) @ _function(np.arange(n) % m, m)
    elif family == "unrelated":
        q = _sample(draw, draw.dirichlet([0.5] * m, states), size)
    else:
        p, q = _awkward(family, p, m, draw)
    return p.tolist(), (q if family == "tiny counts" else q[:, q.any(axis=0).astype(bool)]).tolist()


def _awkward(family, p, m, draw):
    states, n = p.shape
    big = random.Random(int(draw.integers(2**32)))

    def filled(width, entry):
        return np.array([[entry() for _ in range(width)] for _ in range(states)], dtype=object)

    def spread(width, digits):
        return filled(width, lambda: big.randint(1, 9) * 10 ** big.randint(0, digits))

    if family == "entries to 1e-300":
        return spread(n, 300), spread(m, 300)
    if family == "tiny counts":
        return (draw.poisson(0.7, (states, w)) + np.eye(1, w, dtype=int) for w in (n, m))
    if family.startswith("one draw"):
        base, draws = bx.Experiment.from_counts(filled(3, lambda: big.randint(1, 99))), 2
        while (draws + 2) * (draws + 3) <= 2 * n:
            draws += 1
        both = [np.array(bx.copies(base, d).numerators, dtype=object) for d in (draws, draws - 1)]
        return both if family.endswith("fewer") else both[::-1]
    if family == "rank 3":
        p = filled(3, lambda: big.randint(1, 9)) @ p[np.arange(3) % states]
    elif family == "60-digit counts":
        p = filled(n, lambda: big.getrandbits(200))
    elif family == "entries to 1e-12":
        p = spread(n, 12)
    elif family == "garbled to 1e-300":
        p = spread(n, 300)
    elif family == "rows 1e-30 apart":
        p = p + 10**30 * (p[0] + 1)
    else:
        raise ValueError(f"unknown family {family!r}")
    return p, p @ _split(draw, n, m)


def _sample(draw, laws, size):
    return np.array([draw.multinomial(size, law) for law in laws]).astype(object)


def _function(images, m):
    return np.eye(m, dtype=int)[images].astype(object)


def _split(draw, n, m):
    share = draw.integers(1, 10, (n, 1)).astype(object)
    one, other = (_function(draw.integers(0, m, n), m) for _ in range(2))
    return share * one + (10 - share) * other


def fractions(counts: Counts) -> list[list[Fraction]]:
    return [[Fraction(count, total) for count in row] for row in counts for total in [sum(row)]]
