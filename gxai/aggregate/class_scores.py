"""One score per gene for a group of samples."""

import numpy as np


def row_norms(scores: np.ndarray) -> np.ndarray:
    # In double precision: the scores of a near-constant probability underflow when squared.
    return np.sqrt(np.einsum("ij,ij->i", scores, scores, dtype=np.float64))


def unit_rows(scores: np.ndarray) -> np.ndarray:
    """Each row divided by its Euclidean norm, so that no sample outweighs the others."""
    norms = row_norms(scores)
    return np.divide(scores, np.where(norms > 0, norms, 1)[:, None], out=np.empty(scores.shape, np.float32))


def class_score(scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """The mean of the samples' unit score vectors, perhaps with weights that add up to 1."""
    norms = row_norms(scores)
    shares = (1 / len(scores) if weights is None else weights) / np.where(norms > 0, norms, 1)
    return np.einsum("i,ij->j", shares, scores).astype(np.float32)


def directions(shifts: np.ndarray) -> np.ndarray:
    """Whether expression lies above or below the baseline's. A score's sign does not say that."""
    return np.where(shifts >= 0, "up", "down")
