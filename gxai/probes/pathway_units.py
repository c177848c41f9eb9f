"""Pathways as the units that a method removes or scores."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gxai.core.errors import known_names
from gxai.core.gene_sets import GeneSets, membership
from gxai.models.sparse import SparseRows

# The score of fewer genes is one gene's under a pathway's name.
MIN_GENES = 5
SIZE_ADJUSTED = "size-adjusted"
# A set's leading genes are its best, up to this share of its positive score.
_LEADING_SHARE = 0.8
_N_CLAIMS = 50
# A set counts as if it had this many idle genes more, or one gene would carry a tiny one.
_PADDING = 10
# A larger set, such as "Metabolism", says little, and gains nothing more from its size.
BROAD = 500

_REDUCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "mean": lambda scores: scores.mean(axis=-1),
    "max": lambda scores: scores.max(axis=-1),
    "min": lambda scores: scores.min(axis=-1),
    "sum": lambda scores: scores.sum(axis=-1),
    "signed-max": lambda scores: np.take_along_axis(scores, np.abs(scores).argmax(axis=-1)[..., None], -1)[
        ..., 0
    ],
}
ROLLUPS = (*_REDUCTIONS, SIZE_ADJUSTED)


class PathwayUnits:
    """The sets that have enough of a model's genes.

    Sets may overlap: a gene in k of them belongs to each by a share of 1/k, so that removing them all
    removes it once. A gene in none is never removed.
    """

    def __init__(self, sets: GeneSets | None, genes: pd.Index) -> None:
        sets, self.genes = sets or GeneSets({}), genes
        matrix = membership(sets, genes)
        sizes = np.diff(matrix.indptr)
        self.positions = np.flatnonzero(sizes >= MIN_GENES)
        self.names = pd.Index(list(sets), dtype=object)[self.positions]
        self.sizes, self.members = sizes[self.positions], matrix[self.positions]
        self._shares = sparse.csr_array(self.members / np.maximum(self.members.sum(axis=0), 1))

    def __len__(self) -> int:
        return len(self.names)

    def roll_up(self, scores: np.ndarray, how: str = "mean") -> np.ndarray:
        """Each pathway's score from its genes', which are on the last axis."""
        known_names("rollup", how, ROLLUPS)
        if how == SIZE_ADJUSTED:
            return np.apply_along_axis(self._size_adjusted, -1, scores)
        result = np.empty((*scores.shape[:-1], len(self)), np.float32)
        for at, (start, stop) in enumerate(zip(self.members.indptr, self.members.indptr[1:], strict=False)):
            result[..., at] = _REDUCTIONS[how](scores[..., self.members.indices[start:stop]])
        return result

    def leading(self, pathway: int, scores: np.ndarray) -> np.ndarray:
        """The positions of the genes that drive it, best first."""
        genes = self.members.indices[self.members.indptr[pathway] : self.members.indptr[pathway + 1]]
        genes = genes[np.argsort(-scores[genes], kind="stable")]
        totals = np.maximum(scores[genes], 0).cumsum()
        return genes[: 1 + totals.searchsorted(_LEADING_SHARE * totals[-1])]

    def _size_adjusted(self, scores: np.ndarray) -> np.ndarray:
        """The sum of standardised scores over the root of the size, for the best set first.

        Its leading genes then count half for the other sets, or one programme's subsets would take every place.
        """
        scores = scores.astype(np.float64)
        standard = (scores - scores.mean()) / (scores.std() or 1)
        roots = np.sqrt((self.sizes + _PADDING) * np.maximum(1, self.sizes / BROAD))
        result, waiting = self.members @ standard / roots, np.ones(len(self), bool)
        for _ in range(min(_N_CLAIMS, len(self))):
            best = int(np.where(waiting, result, -np.inf).argmax())
            leading, waiting[best] = self.leading(best, standard), False
            standard[leading] -= np.maximum(standard[leading], 0) / 2
            result[waiting] = (self.members @ standard / roots)[waiting]
        return result.astype(np.float32)

    def spread(self, scores: Tensor) -> Tensor:
        """Samples x pathways as samples x genes: each score is divided among its genes by their shares."""
        return torch.from_numpy(scores.cpu().numpy() / self._shares.sum(axis=1) @ self._shares).float()

    def rows(self, device: torch.device, *, whole: bool) -> SparseRows:
        """How much of each gene goes with each pathway: its share, or else all of it."""
        matrix = self.members if whole else self._shares
        columns, starts = (
            torch.tensor(each, device=device).long() for each in (matrix.indices, matrix.indptr[:-1])
        )
        return SparseRows(columns, torch.tensor(matrix.data, device=device).float(), starts)
