"""Pathways as the units that a method removes."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gxai.biology.pathways import Pathways
from gxai.models.sparse import SparseRows


class PathwayUnits(Pathways):
    """Sets may overlap: a gene in k of them belongs to each by a share of 1/k, so that removing them all
    removes it once. A gene in none is never removed.
    """

    @cached_property
    def _shares(self) -> sparse.csr_array:
        return sparse.csr_array(self.members / np.maximum(self.members.sum(axis=0), 1))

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
