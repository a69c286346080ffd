"""The inner loops of the discretizers and the bounds, compiled by numba and cached on disk.

A block is samples x features. A kernel that assigns cells gives -1 to a sample that is not finite.
`Layer.scan` runs the kernels on several blocks at once.
"""

from typing import Any

import numpy as np

from blackwell_exact.jit import jit

Array = np.ndarray

_CHUNK = 128  # rows that stay in the cache while BLAS and a loop take turns on them

# These flags let sums vectorise, and still keep NaN and infinity.
kernel = jit(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@kernel
def tally(table: Array, labels: Array, cells: Array) -> None:
    for i in range(len(cells)):
        table[labels[i], cells[i]] += 1


@kernel
def sign_cells(block: Array) -> Array:
    """Bit j of the cell is set where feature j is positive."""
    count, width = block.shape
    values, cells = block.reshape(-1), np.empty(count, np.int64)
    signs = np.zeros(_CHUNK * width + 8, np.uint8)
    for start in range(0, count, _CHUNK):
        chunk, finite = values[start * width : (start + _CHUNK) * width], True
        for j in range(len(chunk)):
            signs[j] = chunk[j] > 0
            finite &= abs(chunk[j]) < np.inf
        found = cells[start : start + _CHUNK]
        found[:] = 0
        for first in range(0, width, 8):
            for i in range(len(found)):
                found[i] |= _packed(signs, np.uint64(i * width + first)) << first
        for i in range(len(found)):
            found[i] = found[i] & ((1 << width) - 1) if finite else -1
    return cells


@kernel
def _packed(signs: Array, at: np.uint64) -> np.int64:
    """Eight bytes of 0 or 1 as eight bits: one load, and one product that gathers them on top."""
    word = np.uint64(0)
    for byte in range(8):
        word |= np.uint64(signs[at + np.uint64(byte)]) << np.uint64(8 * byte)
    return np.int64((word * np.uint64(0x0102040810204080)) >> np.uint64(56))


@kernel
def nearest_cells(block: Array, origin: Array, scale: Array, centres: Array) -> Array:
    """The nearest column of `centres` to (block - origin) * scale, which float32 holds well."""
    cells, size = np.empty(len(block), np.int64), min(len(block), 4 * _CHUNK)
    halves = (centres * centres).sum(axis=0) / np.float32(2)
    shifted = np.empty((size, block.shape[1]), np.float32)
    products = np.empty((size, len(halves)), np.float32)
    for start in range(0, len(block), size):
        rows = block[start : start + size]
        for i in range(len(rows)):
            for j in range(rows.shape[1]):
                shifted[i, j] = (rows[i, j] - origin[j]) * scale[j]
        np.dot(shifted[: len(rows)], centres, products[: len(rows)])
        for i in range(len(rows)):
            # Integers that sort as the distances do, above the index: their minimum vectorises.
            least = np.int64(2**63 - 1)
            for centre in range(len(halves)):
                bits = np.float32(halves[centre] - products[i, centre]).view(np.int32)
                least = min(least, np.int64(bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32 | centre)
            cells[start + i] = least & 0xFFFFFFFF if np.isfinite(products[i, 0]) else -1
    return cells


@kernel
def standardise(
    block: Array, origin: Array, scale: Array, labels: Array, sums: Array, out: Array
) -> None:
    """out = (block - origin) * scale, and each row is added to its label's row of `sums`."""
    for i in range(block.shape[0]):
        total = sums[labels[i]]
        for j in range(block.shape[1]):
            value = (block[i, j] - origin[j]) * scale[j]
            total[j] += value
            out[i, j] = value


@kernel
def project(block: Array, origin: Array, weights: Array, scatter: Array | None = None) -> Array:
    """Z @ weights.T for Z = block - origin, in float64. Adds weights @ Z.T @ Z to `scatter`."""
    scores = np.empty((len(block), len(weights)))
    shifted = np.empty((min(len(block), _CHUNK), block.shape[1]))
    for start in range(0, len(block), _CHUNK):
        rows, found = block[start : start + _CHUNK], scores[start : start + _CHUNK]
        for i in range(len(rows)):
            for j in range(rows.shape[1]):
                shifted[i, j] = rows[i, j] - origin[j]
        np.dot(shifted[: len(rows)], weights.T, found)
        if scatter is not None:
            scatter[:] += np.dot(found.T, shifted[: len(rows)])
    return scores


@kernel
def winners(scores: Array) -> tuple[Array, Array]:
    """The highest-scoring class of each sample, and its lead over the next."""
    classes, margins = np.empty(len(scores), np.int64), np.empty(len(scores))
    for i in range(len(scores)):
        winner, first, second = 0, -np.inf, -np.inf
        for label in range(scores.shape[1]):
            score = scores[i, label]
            winner = label if score > first else winner
            first, second = max(first, score), max(second, min(first, score))
        classes[i], margins[i] = winner if np.isfinite(scores[i].sum()) else -1, first - second
    return classes, margins


@kernel
def subdivided(cells: Array, values: Array, cuts: Array) -> Array:
    """Split each cell into bins of the value, by its own row of `cuts`."""
    finer = np.empty(len(cells), np.int64)
    for i, cell in enumerate(cells):
        own = cell * (cuts.shape[1] + 1) + np.searchsorted(cuts[cell], values[i])
        finer[i] = own if cell >= 0 and np.isfinite(values[i]) else -1
    return finer


@kernel
def _mixed(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return word ^ (word >> np.uint64(29))


@kernel
def row_hashes(words: Array) -> Array:
    hashes = np.empty(len(words), np.uint64)
    for i in range(len(words)):
        state = np.uint64(0)
        for word in words[i]:
            state = _mixed(state ^ word)
        hashes[i] = state
    return hashes


@kernel
def column_hashes(words: Array, first_row: int) -> Array:
    """These add up over blocks."""
    hashes = np.zeros(words.shape[1], np.uint64)
    for i in range(len(words)):
        salt = _mixed(np.uint64(first_row + i + 1))
        for j in range(words.shape[1]):
            hashes[j] += _mixed(words[i, j] ^ salt)
    return hashes


@kernel
def equal_rows(words: Array, known: Array, guesses: Array) -> Array:
    """The guessed row of `known` where it is equal word for word, else len(known)."""
    cells = guesses.copy()
    for i in range(len(words)):
        for j in range(words.shape[1]):
            if words[i, j] != known[guesses[i], j]:
                cells[i] = len(known)
    return cells


@kernel
def rescaled(block: Array, origin: Array, scale: Array) -> Array:
    rows = np.empty(block.shape, np.float32)
    for i in range(block.shape[0]):
        for j in range(block.shape[1]):
            rows[i, j] = (block[i, j] - origin[j]) * scale[j]
    return rows


@kernel
def adam(state: Array, rate: float, step: int) -> None:
    """One step. The rows are the weights, their gradient, their running mean, and two moments."""
    f = np.float32
    weights, gradient, mean, first, second = state[0], state[1], state[2], state[3], state[4]
    size = f(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step))
    decay, share = f(0.02 * rate), f(min(1, 10 / step))
    for i in range(len(weights)):  # the tiny terms keep off subnormals, which are slow
        first[i] = f(0.9) * first[i] + f(0.1) * gradient[i] + f(1e-16)
        second[i] = f(0.99) * second[i] + f(0.01) * gradient[i] * gradient[i] + f(1e-16)
        weights[i] -= size * first[i] / np.sqrt(second[i]) + decay * weights[i]
        mean[i] += share * (weights[i] - mean[i])


@kernel
def saddle(P: Array, Q: Array, K: Array, prior: Array, worst: bool, steps: int) -> Any:
    """Near the saddle of the sum of prior[s] gain[s, y] (Q - P K)[s, y], with gains in [0, 1].

    A primal-dual method that starts from K, and moves the prior too for the `worst` case. Returns
    the averages of the garbling, the gains and the prior. A zero in K stays zero.
    """
    (k, m), (states, signals) = Q.shape, np.nonzero(P)
    K, prior, gain, previous = K.copy(), prior.copy(), 0.5 * (Q > 0), np.zeros((k, m))
    total_K, total_gain, total_prior = np.zeros(K.shape), np.zeros((k, m)), np.zeros(k)
    rates, shortfall, worth = (Q > 0) / (Q + 1e-12), np.empty((k, m)), np.empty(K.shape)
    for step in range(1, steps + 1):
        shortfall[:], worth[:], mass = Q, 0, np.full(len(K), 1e-300)
        for state, signal in zip(states, signals):
            share = P[state, signal]
            for y in range(m):
                shortfall[state, y] -= share * K[signal, y]
        for s in range(k):
            loss = 0.0
            for y in range(m):
                ahead = 2 * shortfall[s, y] - previous[s, y] if step > 1 else shortfall[s, y]
                gain[s, y] = min(max(gain[s, y] + rates[s, y] * ahead, 0.0), 1.0)
                loss += gain[s, y] * ahead
                previous[s, y] = shortfall[s, y]
            if worst:
                prior[s] = prior[s] * np.exp(5 * loss) + 1e-4 / k
        prior /= prior.sum()
        for state, signal in zip(states, signals):
            share = prior[state] * P[state, signal]
            mass[signal] += share
            for y in range(m):
                worth[signal, y] += share * gain[state, y]
        for x in range(len(K)):
            total, unit = 1e-300, 1 / mass[x]
            for y in range(m):
                K[x, y] *= (1 + worth[x, y] * unit) ** 2
                total += K[x, y]
            unit = 1 / total
            for y in range(m):
                K[x, y] = K[x, y] * unit if K[x, y] > 1e-200 else 0.0
                total_K[x, y] += step * K[x, y]
        for s in range(k):
            total_prior[s] += step * prior[s]
            for y in range(m):
                total_gain[s, y] += step * prior[s] * gain[s, y]
    count = steps * (steps + 1) / 2
    return total_K / count, total_gain / total_prior.reshape(k, 1), total_prior / count
