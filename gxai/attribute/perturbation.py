"""What the methods that replace genes or pathways by the baseline's values have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.method import Batch, Scores, ScoringMethod
from gxai.core.errors import InputError, check_counts
from gxai.core.memory import blocks
from gxai.probes.removal import Removal

# Masks x units, with True for those removed; and what turns their outputs, masks x samples, into units x samples.
Masks = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]


@dataclass(frozen=True)
class Perturbation(ScoringMethod):
    """A method that needs only the model's outputs."""

    needs_gradients = False
    perturbs_pathways = True
    # Whether a pathway takes all of a shared gene with it, or only its share.
    whole: ClassVar[bool] = False

    @abstractmethod
    def unit_scores(self, batch: Batch, removals: Iterator[Removal]) -> Tensor:
        """Samples x units, given each sample's removal in turn."""

    def compute(self, batch: Batch) -> Scores:
        shares = batch.pathways and batch.pathways.rows(batch.probe.device, whole=self.whole)
        with torch.no_grad():
            removals = (batch.probe.removal(x, batch.baseline.mean, shares or None) for x in batch.inputs)
            scores = self.unit_scores(batch, removals).float()
        return Scores(batch.pathways.spread(scores), pathways=scores) if batch.pathways else Scores(scores)


@dataclass(frozen=True)
class Sampling(Perturbation):
    """A perturbation method whose number of draws follows the number of units.

    All samples share the draws, so that a regression is solved once. Each sample assigns their columns to
    units in its own way, so that the errors cancel in a class's mean.
    """

    random = True

    n_draws: int | None = None

    def check(self) -> None:
        check_counts(n_draws=self.n_draws)

    @abstractmethod
    def draws_for(self, n_units: int) -> tuple[int, int, int]:
        """The least that mean anything, the default, and the most that would finish."""

    @abstractmethod
    def draw(self, n_draws: int, n_units: int, seed: int) -> Any:
        """What all samples share: `Masks`, unless the method has its own `unit_scores`."""

    def sized(self, n_units: int) -> Self:
        least, default, most = self.draws_for(n_units)
        if least > most:
            raise InputError(
                f"{n_units:,} units are too many for {self.name!r} to finish. Explain pathways instead "
                "(`gxai compare --unit pathway`, on a run with gene sets), or use 'occlusion' or 'ig'."
            )
        if self.n_draws is not None and not least <= self.n_draws <= most:
            fault = "too few to mean anything" if self.n_draws < least else "too many to finish"
            raise InputError(
                f"For {self.name!r} on {n_units:,} units, {self.n_draws:,} draws are {fault}. "
                f"Ask for {least:,} to {most:,}, or leave the number out."
            )
        return replace(self, n_draws=self.n_draws or min(default, most))

    def unit_scores(self, batch: Batch, removals: Iterator[Removal]) -> Tensor:
        masks, fit = last_drawn(self, batch.n_units, batch.seed)
        score, outputs = self.score(batch), np.empty((len(masks), len(batch.inputs)))
        orders = [random.permutation(batch.n_units) for random in batch.generators]
        for sample, (removal, order) in enumerate(zip(removals, orders, strict=True)):
            states = removal.dense(torch.from_numpy(order).to(batch.probe.device))
            for rows in blocks(len(masks), max(8 * batch.n_units, removal.row_values)):
                removed = torch.from_numpy(masks[rows].view(np.uint8)).to(batch.probe.device).float()
                outputs[rows, sample] = score(removal.finish(states(removed))).cpu().numpy()
        return torch.from_numpy(np.take_along_axis(fit(outputs).T, np.argsort(orders, axis=1), axis=1))


@lru_cache(maxsize=1)
def last_drawn(method: Sampling, n_units: int, seed: int) -> Any:
    """The latest draws are kept, since every batch and every class asks for the same."""
    return method.draw(method.n_draws or 0, n_units, seed)


def most_masks(n_units: int) -> int:
    """A mask takes a byte a unit. At 400 MB of them, a sample takes about a second."""
    return min(1_000_000, 400_000_000 // n_units)


def random_masks(shares: np.ndarray, n_units: int, random: np.random.Generator) -> np.ndarray:
    """Rows in which each unit is removed (True) with that row's probability."""
    masks = np.empty((len(shares), n_units), bool)
    for rows in blocks(*masks.shape):
        masks[rows] = random.random(masks[rows].shape, np.float32) < shares[rows, None]
    return masks


def masks_times(masks: np.ndarray, values: np.ndarray) -> np.ndarray:
    """masks.T @ values, without holding the masks as numbers."""
    total, right = torch.zeros(masks.shape[1], values.shape[1], dtype=torch.double), torch.from_numpy(values)
    for rows in blocks(len(masks), 8 * masks.shape[1]):
        total.addmm_(torch.from_numpy(masks[rows].view(np.uint8)).double().T, right[rows])
    return total.numpy()
