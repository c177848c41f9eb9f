"""Shuffling labels without breaking the design of a cohort."""

from collections import defaultdict

import numpy as np
import pandas as pd


def shuffle_labels(
    labels: pd.Series, groups: pd.Series | None, strata: np.ndarray, random: np.random.Generator
) -> pd.Series:
    """Labels move only within a stratum: inside a patient whose labels vary, else between whole patients."""
    ids = (labels.index if groups is None else groups.reindex(labels.index)).tolist()
    before, patients = labels.to_numpy(object), defaultdict(list)
    # Sorted, so that the result follows the ids, not the file's order.
    for row in sorted(labels.index.argsort(), key=ids.__getitem__):
        patients[ids[row]].append(row)
    after, spans = before.copy(), defaultdict(list)
    for rows in map(np.array, patients.values()):
        if len(set(before[rows])) > 1:
            for stratum in np.unique(strata[rows]):
                inside = rows[strata[rows] == stratum]
                after[inside] = random.permutation(before[inside])
        else:  # A patient with samples in several strata trades places only with one who spans the same.
            spans[str(sorted(set(strata[rows].tolist())))].append(rows)
    for _, alike in sorted(spans.items()):
        for rows, other in zip(alike, random.permutation(len(alike)), strict=True):
            after[rows] = before[alike[other][0]]
    return pd.Series(after, labels.index, dtype=object)
