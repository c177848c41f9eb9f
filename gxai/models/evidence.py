"""Each gene's evidence, ready for its neighbours to hear."""

from dataclasses import dataclass
from math import inf
from typing import Self

import torch
from torch import Tensor

from gxai.core.gene_graph import GeneGraph
from gxai.models.effects import Design
from gxai.models.factors import without
from gxai.models.gates import Gates, gates_of
from gxai.models.groundwork import Groundwork

# Where z scores spread wider than this, most genes differ a little, and that is no noise to be shut out.
_MOST_NOISE = 1.5


@dataclass(frozen=True, eq=False)
class Evidence:
    """The rows without the factors, if any were taken off, and z as genes x the design's columns."""

    rows: Tensor
    factors: Tensor | None
    z: Tensor
    noise: Tensor

    @classmethod
    def of(cls, groundwork: Groundwork, design: Design) -> Self:
        factors = groundwork.shared.unrelated_to(design)
        rows = groundwork.rows if factors is None else without(groundwork.rows, factors)
        return cls(rows, factors, *design.effects(rows))

    def applied_to(self, rows: Tensor) -> Tensor:
        return rows if self.factors is None else without(rows, self.factors)

    def gates(self, graph: GeneGraph) -> Gates:
        # Factors fit the very samples that they came from too well, which inflates every z alike.
        most_noise = _MOST_NOISE if self.factors is None else inf
        return gates_of(self.z, torch.from_numpy(graph.pairs), torch.from_numpy(graph.weights), most_noise)
