"""Clusters inside the training classes, for the hidden layer to keep apart.

Trained on class labels alone, a network learns one average direction for a class of several kinds,
and explains each sample partly by the genes of the other kinds.
"""

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from gxai.models.clusters import SMALLEST_CLUSTER, find_clusters
from gxai.models.sample_space import leading_components
from gxai.tasks.classification import Classification

_MOST_SHARED_VARIANCE = 0.25
_N_DIRECTIONS, _MOST_MOVING, _SAMPLES_PER_FACTOR = 3, 500, 15


def refine_classes(rows: np.ndarray, task: Classification, seed: int, *, faint: bool = False) -> np.ndarray:
    """Finer class codes. A class is divided only along directions in which no other class spreads.

    `faint` clusters are sought along those directions alone, where the others would blur them.
    """
    codes, clusters = task.codes, np.zeros_like(task.codes)
    for code in np.unique(codes):
        # Or each patient's samples would pass for a cluster.
        has_enough = len(set(task.patient_codes[codes == code])) >= 4 * SMALLEST_CLUSTER
        if not has_enough or not (n_own := _n_own_directions(rows, codes, code)):
            continue
        inside = rows[codes == code]
        found = find_clusters(inside @ _main_directions(inside)[:, :n_own] if faint else inside, seed)
        if found.any() and _is_particular(rows, codes, code, found):
            clusters[codes == code] = found
    return np.unique(codes * (clusters.max() + 1) + clusters, return_inverse=True)[1]


def among_moving_genes(rows: Tensor, effects: np.ndarray) -> np.ndarray:
    """The rows by their genes' effects, less the main factors of the quieter half of the genes, which hold no subclass."""
    sizes = torch.from_numpy(np.abs(effects).max(axis=1))
    order = sizes.argsort(descending=True)
    moving, quiet = order[: min(len(order) // 2, _MOST_MOVING)], order[len(order) // 2 :]
    # By chance, each factor also smears a little of any subclass over the other samples.
    factors = leading_components(rows[:, quiet], len(rows) // _SAMPLES_PER_FACTOR)
    weighted = rows[:, moving] * sizes[moving]
    return (weighted - factors @ (factors.T @ weighted)).numpy()


def _main_directions(rows: np.ndarray) -> np.ndarray:
    return randomized_svd(rows - rows.mean(axis=0), _N_DIRECTIONS, n_iter=2, random_state=0)[2].T


def _n_own_directions(rows: np.ndarray, codes: np.ndarray, code: int) -> int:
    """The last of one half's main directions along which the other half spreads far more than other classes do, or 0."""
    # Halves by the values themselves, so that the order of the file does not matter.
    inside = np.flatnonzero(codes == code)
    inside = inside[np.argsort(np.einsum("ij,ij->i", rows[inside], rows[inside]))]
    projected = rows @ _main_directions(rows[inside[::2]])
    others = np.max([projected[codes == each].var(axis=0) for each in set(codes) - {code}], axis=0)
    is_own = others < 1.5 * _MOST_SHARED_VARIANCE * projected[inside[1::2]].var(axis=0)
    return int(np.flatnonzero(is_own).max(initial=-1)) + 1


def _is_particular(rows: np.ndarray, codes: np.ndarray, code: int, clusters: np.ndarray) -> bool:
    """False for batches or the sexes, which divide other classes too, and must not become findings."""
    inside = rows[codes == code]
    centres = np.stack([inside[clusters == cluster].mean(axis=0) for cluster in np.unique(clusters)])
    projected = rows @ (centres - inside.mean(axis=0)).T
    spread = np.array([projected[codes == each].var(axis=0) for each in np.unique(codes)])
    return bool((np.delete(spread, code, axis=0) < _MOST_SHARED_VARIANCE * spread[code]).all())
