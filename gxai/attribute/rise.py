"""RISE (Petsiuk, Das and Saenko, 2018)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch import Tensor

from gxai.attribute.method import Batch
from gxai.attribute.perturbation import Sampling, fitted_to_masks, masks_times, most_masks, random_masks
from gxai.core.seeds import generator
from gxai.probes.removal import Removal


@dataclass(frozen=True)
class RISE(Sampling):
    """The mean output over random halves that keep the unit, less the mean over all of them.

    Taking off that mean changes no ranking, and lets 0 stand for no effect.
    """

    name, title, source = "rise", "RISE", "Petsiuk, Das and Saenko, 2018"

    def draws_for(self, n_units: int) -> tuple[int, int, int]:
        return max(32, n_units // 2), 2 * n_units + 2048, most_masks(n_units)

    def unit_scores(self, batch: Batch, removals: Iterator[Removal]) -> Tensor:
        masks, n_kept = _design(self.n_draws, batch.n_units, batch.seed)

        def fit(outputs: np.ndarray) -> np.ndarray:
            # Centred outputs sum to 0, so the rows that keep a unit sum to minus those that remove it.
            return -masks_times(masks, outputs - outputs.mean(axis=0)) / n_kept[:, None]

        return fitted_to_masks(batch, removals, masks, self.score(batch), fit)


@lru_cache(maxsize=1)
def _design(n_draws: int, n_units: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    masks = random_masks(np.full(n_draws, 0.5), n_units, generator(seed, "rise"))
    return masks, np.maximum(n_draws - masks.sum(axis=0), 1)
