"""From gene scores to pathway scores."""

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.core.gene_sets import GeneSets, membership

# The mean of fewer genes is one gene's score under a pathway's name.
MIN_GENES = 5


class PathwayScorer:
    """A pathway's score is the mean of its genes' scores, so size alone earns nothing."""

    def __init__(self, sets: GeneSets | None, genes: pd.Index) -> None:
        sets = sets or GeneSets({})
        matrix = membership(sets, genes)
        sizes = np.diff(matrix.indptr)
        scored = np.flatnonzero(sizes >= MIN_GENES)
        self.names = pd.Index(list(sets), dtype=object)[scored]
        self.positions, self.sizes = scored, sizes[scored]
        self._matrix = matrix[scored]

    def means(self, per_gene: np.ndarray) -> np.ndarray:
        """Each pathway's mean of a value per gene."""
        return self._matrix @ per_gene / self.sizes

    def table(self, scores: np.ndarray, shifts: np.ndarray) -> pd.DataFrame:
        """Pathway, n_genes, score and direction."""
        columns = {"pathway": self.names, "n_genes": self.sizes, "score": self.means(scores)}
        return pd.DataFrame(columns | {"direction": directions(self.means(shifts))})
