"""One sample's logits while genes, pathways or edges are replaced by the baseline's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from gxai.models.sparse import SparseRows


@dataclass(frozen=True, eq=False)
class Removal:
    """A *state* is linear in how far each unit is removed, from 0 to 1, and `finish` turns it into logits.

    A state's first part is the change in the model's first layer: removing a unit adds `amounts` times some
    `rows` of `table`. Its second part is the removal itself, for the `direct` units that act in other ways.
    Where a model offers no shortcut, the table has no columns and every unit is direct.
    """

    table: Tensor
    rows: Tensor  # units x terms
    amounts: Tensor  # units x terms
    direct: Tensor
    finish: Callable[[Tensor], Tensor]
    row_values: int  # the memory that `finish` needs per state

    @property
    def n_units(self) -> int:
        return len(self.rows)

    @property
    def nothing(self) -> Tensor:
        """The state of the sample as it is."""
        return self.table.new_zeros(1, self.table.shape[1] + len(self.direct))

    def states(self, removed: SparseRows) -> Tensor:
        """The state for each row of a few removed units."""
        units = removed.columns
        amounts = self.amounts.index_select(0, units).mul_(removed.values[:, None]).ravel()
        starts = removed.starts * self.rows.shape[1]
        hidden = SparseRows(self.rows.index_select(0, units).ravel(), amounts, starts) @ self.table
        if not len(self.direct):
            return hidden
        slots = self.slots[units]
        found = slots >= 0
        direct = hidden.new_zeros(len(hidden), len(self.direct))
        direct.index_put_((removed.rows()[found], slots[found]), removed.values[found], accumulate=True)
        return torch.cat([hidden, direct], dim=1)

    def singles(self, units: slice) -> Tensor:
        """The state for each of these units, removed alone."""
        chosen = torch.arange(units.start, units.stop, device=self.rows.device)
        return self.states(SparseRows(chosen, self.amounts.new_ones(len(chosen)), chosen - units.start))

    def dense(self, units: Tensor) -> Callable[[Tensor], Tensor]:
        """A function from rows of removals to their states, where column i stands for units[i]."""
        each = torch.arange(self.n_units, device=units.device) * self.rows.shape[1]
        effects = SparseRows(self.rows[units].ravel(), self.amounts[units].ravel(), each) @ self.table
        columns = units.argsort()[self.direct]
        return lambda removed: torch.cat([removed @ effects, removed[:, columns]], dim=1)

    @cached_property
    def slots(self) -> Tensor:
        slots = self.direct.new_full((self.n_units,), -1)
        slots[self.direct] = torch.arange(len(self.direct), device=slots.device)
        return slots
