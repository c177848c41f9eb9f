"""One score per gene for a group of samples."""

import numpy as np


def _divisors(scores: np.ndarray) -> np.ndarray:
    """Each row's Euclidean norm, or 1 where that is 0."""
    # In double precision: the scores of a near-constant probability underflow when squared.
    norms = np.sqrt(np.einsum("ij,ij->i", scores, scores, dtype=np.float64))
    return np.where(norms > 0, norms, 1)


def unit_rows(scores: np.ndarray) -> np.ndarray:
    """Each row divided by its Euclidean norm, so that no sample outweighs the others."""
    return np.divide(scores, _divisors(scores)[:, None], out=np.empty(scores.shape, np.float32))


def class_score(scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of the samples' unit score vectors, perhaps with weights that add up to 1."""
    shares = (1 / len(scores) if weights is None else weights) / _divisors(scores)
    return np.einsum("i,ij->j", shares, scores).astype(np.float32)


def directions(shifts: np.ndarray) -> np.ndarray:
    """Whether expression lies above or below the baseline's. A score's sign does not say that."""
    return np.where(shifts >= 0, "up", "down")
