"""Occlusion (Zeiler and Fergus, 2014)."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from gxai.attribute.method import Batch
from gxai.attribute.perturbation import Perturbation
from gxai.core.memory import blocks
from gxai.probes.removal import Removal


@dataclass(frozen=True)
class Occlusion(Perturbation):
    """The fall in the output when one gene, or one whole pathway, takes the baseline's values."""

    name, title, source = "occlusion", "occlusion", "Zeiler and Fergus, 2014"
    whole = True

    def unit_scores(self, batch: Batch, removals: Iterator[Removal]) -> Tensor:
        score, result = self.score(batch), []
        for removal in removals:
            falls = []
            for units in blocks(removal.n_units, removal.row_values):
                # The sample itself goes along, so that a unit with no effect gets exactly 0.
                outputs = score(removal.finish(torch.cat([removal.nothing, removal.singles(units)])))
                falls.append(outputs[0] - outputs[1:])
            result.append(torch.cat(falls))
        return torch.stack(result)
