"""The measures from their textbook definitions, on M x M matrices, sharing no code with ours."""

import numpy as np
from scipy.linalg import orth, orthogonal_procrustes

FIVE = ("cka", "cca", "gulp", "ensd", "procrustes")


def centred(X):
    X = np.asarray(X, dtype=float).reshape(len(X), -1)
    return X - X.mean(axis=0)


def kernel(X, a, b):
    X = centred(X)
    G = a * X.T @ X / len(X) + b * np.eye(X.shape[1])
    return X @ np.linalg.pinv(G, rtol=1e-11, hermitian=True) @ X.T / len(X)


def unbiased_hsic(X, Y):
    K, L, n = X @ X.T, Y @ Y.T, len(X)
    np.fill_diagonal(K, 0)
    np.fill_diagonal(L, 0)
    return (K * L).sum() + K.sum() * L.sum() / (n - 1) / (n - 2) - 2 * (K @ L).sum() / (n - 2)


def measures(X, Y, ridge=0):
    X, Y = centred(X), centred(Y)
    K, L, U, V = X @ X.T, Y @ Y.T, orth(X, 1e-9), orth(Y, 1e-9)
    width = max(X.shape[1], Y.shape[1])
    A, B = (np.pad(Z, [(0, 0), (0, width - Z.shape[1])]) for Z in (X, Y))
    return {
        "cka": (K * L).sum() / np.linalg.norm(K) / np.linalg.norm(L),
        "debiased_cka": unbiased_hsic(X, Y) / np.sqrt(unbiased_hsic(X, X) * unbiased_hsic(Y, Y)),
        "cca": ((U.T @ V) ** 2).sum() / np.sqrt(U.shape[1] * V.shape[1]),
        "gulp": np.linalg.norm(kernel(X, 1, ridge) - kernel(Y, 1, ridge)),
        "ensd": K.trace() * L.trace() * (K * L).sum() / (K * K).sum() / (L * L).sum(),
        "procrustes": np.linalg.norm(A @ orthogonal_procrustes(A, B)[0] - B) / np.sqrt(len(X)),
    }


def values(found, names=(*FIVE, "debiased_cka")):
    return {name: float(getattr(found, name)) for name in names}


def related(samples, first, second, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(samples, first))
    return X, X @ random.normal(size=(first, second)) + random.normal(size=(samples, second))
