"""LIME (Ribeiro, Singh and Guestrin, 2016)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gxai.attribute.perturbation import Masks, Sampling, random_masks
from gxai.attribute.regression import most_regression_masks, regression
from gxai.core.errors import InputError, check_size, known_names
from gxai.core.seeds import generator

# A mask's distance from the one that keeps everything, from 0 to 1, by the share that it removes.
KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "hamming": lambda share: share,
    "cosine": lambda share: 1 - np.sqrt(1 - share),
    "euclidean": np.sqrt,
}


@dataclass(frozen=True)
class LIME(Sampling):
    """A linear fit of the output to random masks, in which those near the sample count most.

    There is no lasso, which on so many units would often set every score to 0.

    Options:
        kernel: "hamming", "cosine" or "euclidean".
        width: a mask weighs exp(-(distance / width)^2).
    """

    name, title, source = "lime", "LIME", "Ribeiro, Singh and Guestrin, 2016"

    kernel: str = "cosine"
    width: float = 0.5

    def check(self) -> None:
        super().check()
        known_names("kernel", self.kernel, KERNELS)
        check_size(width=self.width)

    def draws_for(self, n_units: int) -> tuple[int, int, int]:
        return n_units + n_units // 4 + 16, 2 * n_units + 2048, most_regression_masks(n_units)

    def draw(self, n_draws: int, n_units: int, seed: int) -> Masks:
        random = generator(seed, "lime")
        masks = random_masks(random.random(n_draws), n_units, random)
        weights = np.exp(-((KERNELS[self.kernel](masks.mean(axis=1)) / self.width) ** 2))
        if (weights > 1e-3).sum() <= n_units:
            raise InputError(
                f"With a width of {self.width:g}, too few masks count to fit {n_units:,} units. Widen it."
            )
        solve = regression(masks, weights, sum_to_zero=False)
        return masks, lambda outputs: -solve(outputs)
