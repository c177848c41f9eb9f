"""A sparse matrix to multiply dense ones by."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Compressed rows. `embedding_bag` multiplies them several times faster than a scatter, on any device."""

    columns: Tensor
    values: Tensor
    starts: Tensor

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, values: Tensor, n_rows: int) -> Self:
        order, sizes = rows.argsort(stable=True), rows.bincount(minlength=n_rows)
        return cls(columns[order], values[order], sizes.cumsum(dim=0) - sizes)

    def __matmul__(self, dense: Tensor) -> Tensor:
        if not dense.shape[1]:
            return dense.new_empty(len(self.starts), 0)
        return embedding_bag(
            self.columns, dense.contiguous(), self.starts, mode="sum", per_sample_weights=self.values
        )

    def rows(self) -> Tensor:
        """The row of each value."""
        return torch.repeat_interleave(self.starts.diff(append=self.starts.new_tensor([len(self.columns)])))
