"""One score per gene for a group of samples."""

import numpy as np

from gxai.core.patients import per_patient


def row_norms(scores: np.ndarray) -> np.ndarray:
    # In double precision: the scores of a near-constant probability underflow when squared.
    return np.sqrt(np.einsum("ij,ij->i", scores, scores, dtype=np.float64))


def unit_rows(scores: np.ndarray) -> np.ndarray:
    """Each row divided by its Euclidean norm, so that no sample outweighs the others."""
    norms = row_norms(scores)
    return np.divide(scores, np.where(norms > 0, norms, 1)[:, None], out=np.empty(scores.shape, np.float32))


def class_score(scores: np.ndarray, patients: np.ndarray | None = None) -> np.ndarray:
    """The mean of the samples' unit score vectors, in which a patient counts once."""
    units = unit_rows(scores) if patients is None else per_patient(unit_rows(scores), patients)
    return units.mean(axis=0, dtype=np.float64).astype(np.float32)


def directions(shifts: np.ndarray) -> np.ndarray:
    """Whether expression lies above or below the baseline's. A score's sign does not say that."""
    return np.where(shifts >= 0, "up", "down")
