"""Counting each patient once."""

import numpy as np
from scipy import sparse


def per_patient(values: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """The mean of each patient's rows. If no patient has two, the rows as they are."""
    _, slots, counts = np.unique(patients, return_inverse=True, return_counts=True)
    if len(counts) == len(patients):
        return values
    shares = (1 / counts[slots]).astype(np.result_type(values, np.float32))
    return sparse.csr_array((shares, (slots, np.arange(len(slots))))) @ values


def patient_weights(patients: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For every sample, its share of a mean over the patients of those at `rows`."""
    _, slots, counts = np.unique(patients[rows], return_inverse=True, return_counts=True)
    weights = np.zeros(len(patients), np.float32)
    weights[rows] = 1 / counts[slots] / len(counts)
    return weights
