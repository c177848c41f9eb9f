"""What is kept of one contrast's explanations, besides the tables."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gxai.aggregate.class_scores import row_norms
from gxai.aggregate.prototypes import member_resemblance
from gxai.analysis.explained import Explained
from gxai.attribute.registry import METHODS

# Sorted keys, and a score for each. A key is a position in the study's genes or pathways, or a pair of genes.
Keyed = tuple[np.ndarray, np.ndarray]


class Key(NamedTuple):
    model: str
    method: str
    output: int


@dataclass(frozen=True, eq=False)
class Findings:
    """Samples are positions in the study's data. Their edge scores are too large to keep, and a seed repeats them."""

    samples: np.ndarray
    scores: np.ndarray
    resemblance: np.ndarray
    prototype: dict[str, np.ndarray]
    evidence: dict[str, Keyed]

    @classmethod
    def of(cls, explained: Explained) -> Self:
        samples = explained.fit.study.data.frame.index.get_indexer(explained.samples)
        prototype = {unit: getattr(explained.whole, f"{unit}s") for unit in explained.units}
        return cls(
            samples, explained.genes, member_resemblance(explained.genes), prototype, evidence(explained)
        )

    def keys(self, unit: str) -> np.ndarray:
        return self.evidence[unit][0]


def evidence(explained: Explained) -> dict[str, Keyed]:
    """For each unit, the contrast's scores in a form that can be compared between trainings.

    The average gene or edge is taken off, or a strong class would make every pathway a finding. A mean of few
    samples is noisy, so scores are weighed by their number; masks and slopes less, as their noise is the model's.
    """
    fit, whole, method = explained.fit, explained.whole, METHODS[explained.method]
    weight = len(explained.samples) ** (0.5 if method.signed and not method.sensitivity else 0.25)
    result = {"gene": (fit.gene_keys, weight * (whole.genes - whole.genes.mean()))}
    if whole.edges is not None and explained.edges is not None:
        size = float(row_norms(explained.edges).mean()) or 1.0
        result["edge"] = fit.edge_keys, weight / size * (whole.edges - whole.edges.mean())
    if len(fit.pathways):
        scores = explained.pathway_scores()
        average = whole.genes.mean() if explained.rollup == "mean" else scores.mean()
        result["pathway"] = fit.pathways.positions, weight * (scores - average)
    return result
