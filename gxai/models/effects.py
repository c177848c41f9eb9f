"""Each gene's plain evidence: how it moves with the outcome, against how much it varies anyway."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

# This share of a gene's variance is taken from the typical gene, or the quietest would lead by chance.
_MODERATION = 0.15


@dataclass(frozen=True, eq=False)
class Design:
    """The outcome as centred columns of unit length, and an orthonormal basis of them."""

    columns: Tensor
    basis: Tensor

    @classmethod
    def of(cls, columns: Tensor) -> Self:
        columns = torch.nn.functional.normalize(columns - columns.mean(dim=0), dim=0)
        return cls(columns, orthonormal(columns))

    @property
    def freedom(self) -> int:
        return max(1, len(self.basis) - self.basis.shape[1] - 1)

    def residuals(self, rows: Tensor) -> Tensor:
        return torch.addmm(rows, self.basis, self.basis.T @ rows, alpha=-1)

    def effects(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """For centred rows: z as genes x columns, and each gene's residual deviation."""
        squares = torch.linalg.vector_norm(rows, dim=0) ** 2 - (self.basis.T @ rows).square().sum(dim=0)
        variance = squares.clamp(min=0) / self.freedom
        noise = variance.lerp(variance.mean(), _MODERATION).sqrt().clamp(min=1e-6)
        return rows.T @ self.columns / noise[:, None], noise


def orthonormal(columns: Tensor) -> Tensor:
    directions, lengths, _ = torch.linalg.svd(columns, full_matrices=False)
    return directions[:, lengths > 1e-4 * lengths[0]]
