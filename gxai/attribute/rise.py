"""RISE (Petsiuk, Das and Saenko, 2018)."""

from dataclasses import dataclass

import numpy as np

from gxai.attribute.perturbation import Masks, Sampling, masks_times, most_masks, random_masks
from gxai.core.seeds import generator


@dataclass(frozen=True)
class RISE(Sampling):
    """The mean output over random halves that keep the unit, less the mean over all of them.

    Taking off that mean changes no ranking, and lets 0 stand for no effect.
    """

    name, title, source = "rise", "RISE", "Petsiuk, Das and Saenko, 2018"

    def draws_for(self, n_units: int) -> tuple[int, int, int]:
        return max(32, n_units // 2), 2 * n_units + 2048, most_masks(n_units)

    def draw(self, n_draws: int, n_units: int, seed: int) -> Masks:
        masks = random_masks(np.full(n_draws, 0.5), n_units, generator(seed, "rise"))
        n_kept = np.maximum(n_draws - masks.sum(axis=0), 1)
        # Centred outputs sum to 0, so the rows that keep a unit sum to minus those that remove it.
        return masks, lambda outputs: -masks_times(masks, outputs - outputs.mean(axis=0)) / n_kept[:, None]
