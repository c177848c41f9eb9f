"""What a group's explanations have in common, and how close one sample comes to it."""

from dataclasses import dataclass

import numpy as np

from gxai.aggregate.class_scores import class_score, unit_rows
from gxai.core.memory import blocks
from gxai.tasks.patients import patient_weights, per_patient


@dataclass(frozen=True, eq=False)
class Prototype:
    """A group's explanation. All samples share one graph, so names do the aligning.

    Attributes:
        genes: the class score.
        shifts: each gene's mean preprocessed value, less the baseline's.
        edges: each edge's median score; None without edges.
        support: the share of patients in which the edge speaks for the class.
    """

    genes: np.ndarray
    shifts: np.ndarray
    edges: np.ndarray | None
    support: np.ndarray | None


def prototype_of(
    genes: np.ndarray,
    shifts: np.ndarray,
    edges: np.ndarray | None,
    rows: np.ndarray,
    neutral: float,
    patients: np.ndarray,
) -> Prototype:
    """The prototype of the samples at `rows`. An edge speaks for the class when it scores above `neutral`."""
    median = support = None
    if edges is not None:
        median, support = np.empty((2, edges.shape[1]), np.float32)
        for columns in blocks(edges.shape[1], 4 * len(rows)):
            scores = per_patient(edges[rows, columns], patients[rows])
            median[columns], support[columns] = np.median(scores, axis=0), (scores > neutral).mean(axis=0)
    return Prototype(class_score(genes, patient_weights(patients, rows)), shifts, median, support)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's r; 0 where either side is constant."""
    first, second = unit_rows(np.stack([first - first.mean(), second - second.mean()]))
    return float(first @ second)


def member_resemblance(scores: np.ndarray) -> np.ndarray:
    """Each sample's correlation with the class score of the others, since its own would flatter it."""
    if len(scores) < 2:
        return np.full(len(scores), np.nan)
    total, units = len(scores) * class_score(scores), (unit_rows(row[None])[0] for row in scores)
    return np.array([correlation(unit, total - unit) for unit in units])
