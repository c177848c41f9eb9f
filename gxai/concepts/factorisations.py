"""Semi-NMF and convex NMF (Ding, Li and Jordan, 2010), which scikit-learn lacks, and their start by k-means."""

import numpy as np
from sklearn.cluster import KMeans

_STEPS = 300
_TINY = 1e-12
# Convex NMF holds samples x samples values.
_MOST_CONVEX_ROWS = 1000


def k_means(rows: np.ndarray, n_concepts: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows x clusters of 0 or 1, and the clusters' centres."""
    clusters = KMeans(n_concepts, n_init=5, random_state=seed).fit(rows)
    return np.eye(n_concepts)[clusters.labels_], clusters.cluster_centers_


def _parts(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.maximum(values, 0), np.maximum(-values, 0)


def semi_nmf(rows: np.ndarray, n_concepts: int, seed: int) -> np.ndarray:
    """Atoms of any sign, for non-negative codes."""
    codes = k_means(rows, n_concepts, seed)[0] + 0.01
    for _ in range(_STEPS):
        atoms = np.linalg.pinv(codes.T @ codes) @ codes.T @ rows
        (fit_up, fit_down), (gram_up, gram_down) = _parts(rows @ atoms.T), _parts(atoms @ atoms.T)
        codes *= np.sqrt((fit_up + codes @ gram_down) / (fit_down + codes @ gram_up + _TINY))
    return atoms


def convex_nmf(rows: np.ndarray, n_concepts: int, seed: int) -> np.ndarray:
    """Atoms that are non-negative mixtures of samples, for non-negative codes."""
    rows = np.random.default_rng(seed).permutation(rows)[:_MOST_CONVEX_ROWS]
    members, _ = k_means(rows, n_concepts, seed)
    codes, mixture = members + 0.01, (members + 0.01) / np.maximum(members.sum(axis=0), 1)
    up, down = _parts(rows @ rows.T)
    for _ in range(_STEPS):
        mixed_up, mixed_down = up @ mixture, down @ mixture
        raising = mixed_up + codes @ (mixture.T @ mixed_down)
        codes *= np.sqrt(raising / (mixed_down + codes @ (mixture.T @ mixed_up) + _TINY))
        gram = codes.T @ codes
        mixture *= np.sqrt((up @ codes + mixed_down @ gram) / (down @ codes + mixed_up @ gram + _TINY))
    return mixture.T @ rows
