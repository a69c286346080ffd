"""Floats propose the witnesses of the more-capable order."""

from collections.abc import Iterator, Sequence

import numpy as np

from blackwell_exact.information.noise_floats import Floats, starting_priors
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.cells import Cell
from blackwell_exact.kernel.rules.more_capable import Bend, Face
from blackwell_exact.model.matrix import floats

_DESCENTS, _REWEIGHTINGS = 60, 4
_TINY = 1e-100


def losing_priors(P: Matrix, Q: Matrix) -> Iterator[list[int]]:
    """Ever finer roundings of a prior that seems to favour Q, by descent from several."""
    laws = np.hstack([floats(P), floats(Q)])
    signed = laws * np.repeat([1, -1], [P.shape[1], Q.shape[1]])
    linear, priors = (signed * np.log(laws + _TINY)).sum(axis=1), starting_priors(len(P))
    for _ in range(_DESCENTS):
        slopes = linear - np.log(priors @ laws + _TINY) @ signed.T
        leads = (priors * slopes).sum(axis=1)
        if leads.min() < -1e-13:
            prior = priors[leads.argmin()]
            for digits in (1, 2, 3, 5, 8, 15):
                yield [round(weight * 10**digits) for weight in (prior / prior.max()).tolist()]
            return
        priors = priors * np.exp(np.clip(-2 * slopes, -2, 2))
        priors /= priors.sum(axis=1, keepdims=True)


def likely_bend(face: Face, cell: Cell, places: Sequence[int]) -> Bend | None:
    """Each corner asks that f gain more than it costs, and both are quadratic forms in f.

    The best f for a weighted sum of the corners is an eigenvector. Those that it fails weigh more.
    """
    unit = max(map(max, face.columns))
    laws = np.array([[entry / unit for entry in column] for column in face.columns]).T
    corners = np.array([[weight / sum(corner) for weight in corner] for corner in cell])
    P, Q = laws[:, : len(face.own)], laws[:, len(face.own) :]
    p, q, own, rival = corners @ P, corners @ Q, P[places], Q[places]
    # A corner can move only the states whose signals are all possible there.
    free = ~((q == 0) @ (rival > 0).T)
    is_stuck = ~(free & (corners[:, places] < 1)).any(axis=1)
    own = own * ~p[is_stuck].any(axis=0)
    live = p @ own.any(axis=0) > 0
    if not live.any():
        return None
    usable = rival * free[:, :, None]
    spreads = (usable / (q[:, None] + _TINY)) @ usable.transpose(0, 2, 1)
    ridge = np.einsum("cii->ci", spreads) * 1e-9 + 1e-30
    inverses = np.linalg.inv(spreads + ridge[:, None] * np.eye(len(places))) * free[:, None]

    def tried(f: Floats) -> tuple[Bend | None, Floats]:
        moves = inverses @ (own @ f)
        ratios = (p @ f**2) / (moves @ (own @ f) + _TINY)
        if (margin := 1 - ratios.max()) < 1e-6:
            return None, ratios
        return Bend(_whole(f, margin), tuple([_whole(move, margin) for move in moves])), ratios

    # Near a state that Q's signals can rule out, all that counts is how often P's do.
    telling = own.any(axis=0) & ~p[corners.max(axis=1) == 1].any(axis=0)
    if telling.any() and (bend := tried(telling * 1.0)[0]):
        return bend
    weights = live * 1.0
    for _ in range(_REWEIGHTINGS):
        scores = own / (weights @ p + _TINY)
        values, vectors = np.linalg.eig((inverses.T @ weights) @ own @ scores.T)
        if values.real.max() < 1 + 1e-6:
            break
        bend, ratios = tried(vectors[:, values.real.argmax()].real @ scores)
        if bend:
            return bend
        weights = weights * np.clip(ratios, 0.1, 10) ** 2
        weights /= weights.max()
    return None


def _whole(values: Floats, margin: float) -> tuple[int, ...]:
    entries = values.tolist()
    factor = 1e5 / margin / (max(map(abs, entries)) + _TINY)
    return tuple([round(entry * factor) for entry in entries])
