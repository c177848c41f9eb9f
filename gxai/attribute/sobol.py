"""Sobol attribution (Fel et al., 2021), by the estimators of Jansen (1999) and Saltelli et al. (2010)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
import torch
from torch import Tensor

from gxai.attribute.method import Batch
from gxai.attribute.perturbation import Sampling, last_drawn
from gxai.core.errors import InputError, known_names
from gxai.core.memory import blocks
from gxai.core.seeds import generator
from gxai.probes.probe import Score
from gxai.probes.removal import Removal

_MOST_DRAWS = 20_000_000
# Each design's name in SciPy, and the most inputs it can serve. Scrambling Halton's takes gigabytes beyond that.
DESIGNS = {
    "sobol": ("Sobol", 21_201 // 2),
    "halton": ("Halton", 500),
    "latin-hypercube": ("LatinHypercube", 10**9),
}


@dataclass(frozen=True)
class Sobol(Sampling):
    """Each unit's share of the output's variance, as all units move at random towards the baseline.

    Options:
        n_draws: evaluations of the model. They are rounded down to a power of 2 times (units + 2).
        order: "total", or "first" for a unit's effect without interactions, which needs far more draws.
        design: "sobol", "halton" or "latin-hypercube"; by default the first that can serve so many units.
    """

    name, title, source = "sobol", "Sobol indices", "Fel et al., 2021"
    signed = False

    order: str = "total"
    design: str | None = None

    def check(self) -> None:
        super().check()
        known_names("order", self.order, ("total", "first"))
        known_names("design", self.design or [], DESIGNS)

    def draws_for(self, n_units: int) -> tuple[int, int, int]:
        # A total index errs in proportion to itself; a first-order one by the noise of all the other units.
        least, default = (8, 32) if self.order == "total" else (max(32, n_units), max(512, 8 * n_units))
        return _power_above(least) * (n_units + 2), _power_above(default) * (n_units + 2), _MOST_DRAWS

    def sized(self, n_units: int) -> Self:
        design = self.design or next(name for name, (_, most) in DESIGNS.items() if n_units <= most)
        if n_units > DESIGNS[design][1]:
            raise InputError(
                f"The {design} design serves up to {DESIGNS[design][1]:,} units, not {n_units:,}. Use 'latin-hypercube'."
            )
        n_rows = (super().sized(n_units).n_draws or 0) // (n_units + 2)
        return replace(self, design=design, n_draws=_power_above(n_rows + 1) // 2 * (n_units + 2))

    def draw(self, n_draws: int, n_units: int, seed: int) -> Tensor:
        """The matrices A and B, each rows x units, uniform from 0 to 1."""
        kind = getattr(scipy.stats.qmc, DESIGNS[str(self.design)][0])
        rows = kind(2 * n_units, rng=generator(seed, "sobol")).random(n_draws // (n_units + 2))
        return torch.stack(torch.from_numpy(rows).float().chunk(2, dim=1))

    def unit_scores(self, batch: Batch, removals: Iterator[Removal]) -> Tensor:
        design = last_drawn(self, batch.n_units, batch.seed)
        orders = (random.permutation(batch.n_units) for random in batch.generators)
        designs = (design[..., order].to(batch.probe.device) for order in orders)
        indices = [self._indices(*pair, self.score(batch)) for pair in zip(removals, designs, strict=True)]
        return torch.from_numpy(np.stack(indices))

    def _indices(self, removal: Removal, design: Tensor, score: Score) -> np.ndarray:
        def outputs(states: Tensor) -> np.ndarray:
            parts = [score(removal.finish(states[rows])) for rows in blocks(len(states), removal.row_values)]
            return torch.cat(parts).cpu().numpy()

        at_a, at_b = map(removal.dense(torch.arange(removal.n_units, device=design.device)), design)
        step = (design[1] - design[0]).T
        # For each unit, the outputs at A with that unit taken from B.
        mixed = [
            outputs(torch.addcmul(at_a, step[units, :, None], removal.singles(units)[:, None]).flatten(0, 1))
            for units in blocks(removal.n_units, len(at_a) * removal.row_values)
        ]
        of_a, of_b = outputs(at_a), outputs(at_b)
        both = np.concatenate([of_a, of_b]).astype(np.float64)
        change = np.concatenate(mixed).reshape(step.shape).astype(np.float64) - of_a
        explained = change**2 / 2 if self.order == "total" else (of_b - both.mean()) * change
        return explained.mean(axis=1) / (both.var() or np.inf)


def _power_above(count: int) -> int:
    return 1 << (count - 1).bit_length()
