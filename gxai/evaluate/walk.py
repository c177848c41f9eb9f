"""Removing units one after another."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gxai.core.memory import blocks
from gxai.models.sparse import SparseRows
from gxai.probes.removal import Removal


class Walk:
    """The target's probability at each stop. Removals add up, so the states are a running sum."""

    def __init__(self, removal: Removal, stops: Tensor, target: int) -> None:
        self.removal, self.stops, self.target = removal, stops, target
        self._parts = blocks(len(stops), removal.row_values)

    def forwards(self, order: np.ndarray) -> Tensor:
        return torch.cat([self._probability(states) for states in self._states(order)])

    def both_ways(self, order: np.ndarray) -> tuple[Tensor, Tensor]:
        """The reverse order removes just what this one has left, and the stops are symmetric."""
        forwards: list[Tensor] = []
        backwards = []
        for states in self._states(order):
            if not forwards:
                everything = states[-1] if len(self._parts) == 1 else self._everything
            forwards.append(self._probability(states))
            backwards.append(self._probability(everything - states))
        return torch.cat(forwards), torch.cat(backwards).flip(0)

    @cached_property
    def _everything(self) -> Tensor:
        # Summed in pieces: one long float32 sum would drift from the running one.
        units = torch.arange(self.removal.n_units, device=self.stops.device)
        starts = units[:: max(1, len(units) // 16)]
        return self.removal.states(SparseRows(units, torch.ones_like(units).float(), starts)).sum(dim=0)

    def _states(self, order: np.ndarray) -> Iterator[Tensor]:
        units, last = torch.from_numpy(order).to(self.stops.device), self.removal.nothing[0]
        bounds = torch.cat([self.stops[:1], self.stops])
        for part in self._parts:
            chosen = units[bounds[part.start] : bounds[part.stop]]
            states = self.removal.states(
                SparseRows(chosen, last.new_ones(len(chosen)), bounds[part] - bounds[part.start])
            )
            states[0] += last
            last = states.cumsum_(dim=0)[-1]
            yield states

    def _probability(self, states: Tensor) -> Tensor:
        # With classes as the first axis, softmax works on long rows, which is several times faster.
        return self.removal.finish(states).T.contiguous().softmax(dim=0)[self.target]
