"""Clusters inside the training classes, for the hidden layer to keep apart.

Trained on class labels alone, a network learns one average direction for a class of several kinds,
and explains each sample partly by the genes of the other kinds.
"""

import numpy as np

from gxai.core.clusters import find_clusters

_MOST_SHARED_VARIANCE = 0.25


def refine_classes(rows: np.ndarray, codes: np.ndarray, seed: int) -> np.ndarray:
    """Finer class codes. A class is divided only along directions in which no other class spreads."""
    clusters = np.zeros_like(codes)
    for code in np.unique(codes):
        found = find_clusters(rows[codes == code], seed)
        if found.any() and _is_particular(rows, codes, code, found):
            clusters[codes == code] = found
    return np.unique(codes * (clusters.max() + 1) + clusters, return_inverse=True)[1]


def _is_particular(rows: np.ndarray, codes: np.ndarray, code: int, clusters: np.ndarray) -> bool:
    """False for batches or the sexes, which divide other classes too, and must not become findings."""
    inside = rows[codes == code]
    centres = np.stack([inside[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)])
    projected = rows @ (centres - inside.mean(axis=0)).T
    spread = np.array([projected[codes == each].var(axis=0) for each in np.unique(codes)])
    return bool((np.delete(spread, code, axis=0) < _MOST_SHARED_VARIANCE * spread[code]).all())
