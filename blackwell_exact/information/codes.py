"""Floats propose the codes whose mixture is Q, or a game that separates Q from them all.

Each round finds the mixture nearest to Q. What is left over is a game, and codes that do well in
it join the next round. The nearest point gives a game with room to spare, so it can be rounded.
"""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.optimize import nnls

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InvalidCertificate
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.inclusion import Code, NoInclusion, best_code, score
from blackwell_exact.model.matrix import floats

_STARTS, _REPLIES = 48, 4
_CODES = 10**6  # as many halves of codes as the checker tries in a second or so
_NOTHING = 1e-12  # a distance that floats cannot tell from 0


def suggested_codes(P: Matrix, Q: Matrix, budget: Budget) -> list[Code] | NoInclusion:
    """Codes that seem to mix to Q, or a game that Q has been shown to win."""
    laws, target, draw = floats(P), floats(Q), np.random.default_rng(0)
    codes = [Code((0,) * len(Q), (y,) * P.shape[1]) for y in range(Q.shape[1])]
    is_hard = min(len(P) ** len(Q), Q.shape[1] ** P.shape[1]) > _CODES
    while budget.left():
        images = _images(laws, codes, target.shape[1])
        try:
            weights, distance = nnls(images.reshape(len(codes), -1).T, target.ravel())
        except RuntimeError:  # it ran out of iterations
            break
        game = target - np.tensordot(weights, images, 1)
        codes = [code for code, weight in zip(codes, weights) if weight > 0]
        if distance < _NOTHING:
            break
        starts = [code.inputs for code in codes]
        starts += draw.integers(len(laws), size=(_STARTS, len(target))).tolist()
        found = _good_codes(laws, game, starts)
        rivals = _images(laws, found, target.shape[1])
        scores = np.tensordot(rivals, game)
        # The mixture scores 0 and Q scores distance**2.
        if scores.max() < distance**2 / 2:
            if is_hard and (easier := _in_easier_game(P, Q, game, budget)):
                return easier
            is_hard = False  # there is no other way left
            fact = NoInclusion(P, Q, _rounded(game, target - np.concatenate([images, rivals])))
            with suppress(InvalidCertificate):
                fact.established()
                return fact
            missed = best_code(P, fact.gains, score(Q, fact.gains))
            if missed is None or missed in codes:
                break
            codes.append(missed)
        fresh = [code for code, gain in zip(found, scores) if gain > 0 and code not in codes]
        if not fresh and scores.max() >= distance**2 / 2:
            break
        codes += fresh
    return codes


def _in_easier_game(P: Matrix, Q: Matrix, game: Any, budget: Budget) -> NoInclusion | None:
    """One that is soon checked: to name the state, or a game on the states that matter most."""
    laws, target = floats(P), floats(Q)
    if target.max(axis=0).sum() > laws.max(axis=0).sum() + _NOTHING:
        naming = np.eye(len(Q), dtype=int)[:, target.argmax(axis=0)]
        return NoInclusion(P, Q, Matrix(naming.tolist()))
    ranked, size = np.argsort(-np.abs(game).sum(axis=1)).tolist(), 2
    while len(P) ** size <= _CODES and size < len(Q):
        part = Matrix([Q[s] for s in ranked[:size]])
        found = suggested_codes(P, part, budget)
        if isinstance(found, NoInclusion):
            rows = dict(zip(ranked, found.gains))
            return NoInclusion(P, Q, Matrix([rows.get(s, [0] * Q.shape[1]) for s in range(len(Q))]))
        size += 1
    return None


def _images(laws: Any, codes: list[Code], signals: int) -> Any:
    inputs, outputs = map(np.array, zip(*codes))
    return laws[inputs] @ np.eye(signals)[outputs]


def _good_codes(laws: Any, game: Any, starts: list[Any]) -> list[Code]:
    """Let each half of a code make the best reply to the other, in turn."""
    inputs = np.array(starts)
    for _ in range(_REPLIES):
        outputs = (laws[inputs].transpose(0, 2, 1) @ game).argmax(axis=2)
        inputs = (laws @ game.T[outputs]).argmax(axis=1)
    halves = zip(map(tuple, inputs.tolist()), map(tuple, outputs.tolist()))
    return list(dict.fromkeys(Code(*each) for each in halves))


def _rounded(game: Any, leads: Any) -> Matrix:
    """Small whole gains under which Q keeps a fair part of each of its leads."""
    game = (
        game - np.sort(game)[:, [(game.shape[1] - 1) // 2]]
    )  # many small gains prune the codes best
    game /= np.abs(game).max()
    least = np.tensordot(leads, game).min()
    for scale in (1, 2, 3, *(2**bits for bits in range(2, 53))):
        gains = np.rint(game * scale)
        if np.tensordot(leads, gains).min() > least * scale / 2:
            break
    return Matrix(gains.astype(np.int64).tolist())
