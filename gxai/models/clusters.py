"""Clusters where there are any, without being told how many."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from gxai.core.seeds import derive, generator

N_COMPONENTS = 10
MOST_CLUSTERS = 10
SMALLEST_CLUSTER = 5
# The usual threshold for "no substantial structure".
_LOWEST_SILHOUETTE = 0.25
_N_NULLS, _MARGIN = 19, 0.05
_MOST_POINTS_SCORED = 2000
_N_HALVINGS, _LEAST_JACCARD = 3, 0.75


def find_clusters(rows: np.ndarray, seed: int, patients: np.ndarray | None = None) -> np.ndarray:
    """Each row's cluster, numbered from 1 by size, or 0 for all if the rows form one cloud.

    k-means runs on the principal components, and the silhouette chooses k. A long cloud cut in two
    also has a good silhouette, so the best must clearly beat that of Gaussian clouds of the same shape.
    Given each row's patient, the clusters must also repeat in separate halves of the patients.
    """
    from sklearn import config_context
    from sklearn.utils.extmath import randomized_svd

    whole = np.zeros(len(rows), int)
    most = min(MOST_CLUSTERS, len(rows) // SMALLEST_CLUSTER)
    if most < 2:
        return whole
    state = derive(seed, "clusters")
    left, lengths, _ = randomized_svd(rows - rows.mean(axis=0), N_COMPONENTS, n_iter=3, random_state=state)
    points = (left * lengths).astype(np.float64)
    most = min(most, len(np.unique((points / (lengths[0] or 1)).round(5), axis=0)))
    # On so few values, threads only wait for each other, and checks take longer than the work.
    with _thread_pools().limit(limits=1), config_context(assume_finite=True, skip_parameter_validation=True):
        found = _best_partition(points, most, seed)
        is_doubtful = patients is not None and found.any() and not _repeats(points, found, patients, seed)
    return whole if is_doubtful else found


def find_subtypes(rows: np.ndarray, seed: int, patients: np.ndarray) -> np.ndarray:
    """The same, looking again inside each cluster: the silhouette merges two that lie closer than a third."""
    found = find_clusters(rows, seed, patients)
    if not found.any():
        return found
    inner = np.zeros_like(found)
    for inside in (found == each for each in np.unique(found)):
        inner[inside] = find_clusters(rows[inside], seed, patients[inside])
    return _by_size(np.unique(found * (MOST_CLUSTERS + 1) + inner, return_inverse=True)[1])


def _by_size(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels] + 1


def _repeats(points: np.ndarray, found: np.ndarray, patients: np.ndarray, seed: int) -> bool:
    """Whether each half, clustered by itself, sorts the other half's rows in about the same way."""
    clusters = pd.Series(patients).groupby(found).nunique()
    if clusters.min() < 2 * SMALLEST_CLUSTER:
        return False
    random, names, matches = generator(seed, "halves"), np.unique(patients), []
    for _ in range(_N_HALVINGS):
        first = np.isin(patients, random.permutation(names)[::2])
        for half in (first, ~first):
            others = _k_means(points[half], len(clusters), derive(seed, "clusters")).predict(points[~half])
            both = pd.crosstab(found[~half], others).reindex(clusters.index, fill_value=0).to_numpy()
            matches.append((both / (both.sum(axis=0) + both.sum(axis=1)[:, None] - both)).max(axis=1))
    return bool(np.mean(matches, axis=0).min() >= _LEAST_JACCARD)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _best_partition(points: np.ndarray, most: int, seed: int) -> np.ndarray:
    whole, state = np.zeros(len(points), int), derive(seed, "clusters")
    candidates = (_k_means(points, k, state).labels_ for k in range(2, most + 1))
    usable = [
        (_silhouette(points, each, state), each)
        for each in candidates
        if np.bincount(each).min() >= SMALLEST_CLUSTER
    ]
    silhouette, labels = max(usable, key=lambda each: each[0], default=(0.0, whole))
    if silhouette < _LOWEST_SILHOUETTE:
        return whole
    random = generator(seed, "cluster nulls")
    for _ in range(_N_NULLS):
        cloud = random.normal(size=points.shape) * points.std(axis=0)
        if _silhouette(cloud, _k_means(cloud, labels.max() + 1, state).labels_, state) + _MARGIN > silhouette:
            return whole
    return _by_size(labels)


def _k_means(points: np.ndarray, k: int, state: int) -> Any:
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=3, random_state=state).fit(points)


def _silhouette(points: np.ndarray, labels: np.ndarray, state: int) -> float:
    from sklearn.metrics import silhouette_score

    sample_size = _MOST_POINTS_SCORED if len(points) > _MOST_POINTS_SCORED else None
    return float(silhouette_score(points, labels, sample_size=sample_size, random_state=state))
