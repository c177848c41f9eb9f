"""Clusters inside the training classes, for the hidden layer to keep apart.

Trained on class labels alone, a network learns one average direction for a class of several kinds,
and explains each sample partly by the genes of the other kinds.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gxai.core.classification import Classification
from gxai.core.clusters import SMALLEST_CLUSTER, find_clusters
from gxai.models.recipes import TrainingRecipe

_MOST_SHARED_VARIANCE = 0.25
_N_DIRECTIONS = 3


def refine_classes(rows: np.ndarray, task: Classification, recipe: TrainingRecipe, seed: int) -> np.ndarray:
    """Finer class codes. A class is divided only along directions in which no other class spreads."""
    codes, clusters = task.codes, np.zeros_like(task.codes)
    for code in np.unique(codes) if recipe.subclass_weight else ():
        # Or each patient's samples would pass for a cluster.
        has_enough = len(set(task.patient_codes[codes == code])) >= 4 * SMALLEST_CLUSTER
        if recipe.repeating_subclasses and not (has_enough and _spreads_alone(rows, codes, code)):
            continue
        found = find_clusters(rows[codes == code], seed)
        if found.any() and _is_particular(rows, codes, code, found):
            clusters[codes == code] = found
    return np.unique(codes * (clusters.max() + 1) + clusters, return_inverse=True)[1]


def _spreads_alone(rows: np.ndarray, codes: np.ndarray, code: int) -> bool:
    """Whether half of the class spreads far more than other classes do, along the other half's main directions."""
    # Halves by the values themselves, so that the order of the file does not matter.
    inside = np.flatnonzero(codes == code)
    inside = inside[np.argsort(np.einsum("ij,ij->i", rows[inside], rows[inside]))]
    first = rows[inside[::2]] - rows[inside[::2]].mean(axis=0)
    projected = rows @ randomized_svd(first, _N_DIRECTIONS, n_iter=2, random_state=0)[2].T
    others = np.max([projected[codes == each].var(axis=0) for each in set(codes) - {code}], axis=0)
    return bool((others < 1.5 * _MOST_SHARED_VARIANCE * projected[inside[1::2]].var(axis=0)).any())


def _is_particular(rows: np.ndarray, codes: np.ndarray, code: int, clusters: np.ndarray) -> bool:
    """False for batches or the sexes, which divide other classes too, and must not become findings."""
    inside = rows[codes == code]
    centres = np.stack([inside[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)])
    projected = rows @ (centres - inside.mean(axis=0)).T
    spread = np.array([projected[codes == each].var(axis=0) for each in np.unique(codes)])
    return bool((np.delete(spread, code, axis=0) < _MOST_SHARED_VARIANCE * spread[code]).all())
