"""Training the message passing on the outcome, and judging it on samples that it has not seen."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gxai.core.device import seeded
from gxai.core.seeds import generator
from gxai.graph.correlation import pair_correlations, profiles_of
from gxai.models.groundwork import robust_moments
from gxai.models.outliers import WIDTH, OutlierNetwork, Patches

_STEPS, _BATCH, _LEARNING_RATE = 60, 32, 0.03
_OUTLYING = 3.0
_LARGE_EFFECT = 0.999  # the quantile that is the effects' unit


class CrossFitted(NamedTuple):
    """The training samples, each as the inner folds that never saw it describe it."""

    folds: np.ndarray
    rows: Tensor  # cleaned
    effects: Tensor  # folds x genes x columns
    scores: Tensor  # the linear path's prediction of the outcome


class _Batch(NamedTuple):
    fold: int
    samples: Tensor
    patches: Patches


@dataclass(frozen=True, eq=False)
class Trained:
    """A new sample's scores are network(row) @ weights. `scores` are those of the cross-fitted training samples."""

    network: OutlierNetwork
    weights: Tensor
    scores: Tensor


class OutlierTrainer:
    """Least squares on the task's design, which for survival holds the martingale residuals, beside the linear scores."""

    def __init__(self, known: CrossFitted, pairs: np.ndarray, wanted: np.ndarray, seed: int) -> None:
        sizes = known.effects.abs().quantile(_LARGE_EFFECT, dim=1, keepdim=True).clamp(min=1e-20)
        self.known = known = known._replace(effects=(known.effects / sizes).asinh())
        self.wanted, self.seed = torch.from_numpy(wanted), seed
        centre, spread = robust_moments(known.rows)
        usual = ((known.rows - centre) / spread).clamp(-_OUTLYING, _OUTLYING)
        shared = pair_correlations(profiles_of(usual), pairs) ** 2
        self.parts = torch.from_numpy(pairs), centre, spread, known.effects.mean(dim=0), shared
        blank, self.batches = self._blank()[0], list[_Batch]()
        # By the values themselves, so that the order of the file does not matter.
        order = generator(seed, "batches").permutation(known.rows.norm(dim=1).argsort().numpy())
        for fold in np.unique(known.folds):
            own = torch.from_numpy(order[known.folds[order] == fold])
            for samples in own.tensor_split(ceil(len(own) / _BATCH)):
                self.batches.append(_Batch(fold, samples, blank.patches(known.rows[samples])))

    def _blank(self) -> tuple[OutlierNetwork, nn.Linear]:
        with seeded(self.seed):
            return OutlierNetwork(*self.parts), nn.Linear(WIDTH, self.wanted.shape[1], bias=False)

    def held_out(self, fold: int) -> np.ndarray:
        """Samples x columns: that fold's scores, by a network that was trained on the others. Other rows are 0."""
        scores, own = self.trained(without=fold).scores.numpy(), self.known.folds == fold
        return (scores - scores[own].mean(axis=0)) * own[:, None]

    @torch.enable_grad()
    def trained(self, without: int | None = None) -> Trained:
        """On all samples, or on all but one fold's."""
        network, readout = self._blank()
        nn.init.zeros_(readout.weight)
        slope = torch.zeros(1, requires_grad=True)
        optimiser = torch.optim.Adam(
            [*network.parameters(), readout.weight, slope], _LEARNING_RATE, foreach=True
        )
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
        batches = [each for each in self.batches if each.fold != without]
        for at in np.resize(generator(self.seed, "steps").permutation(len(batches)), _STEPS):
            fold, samples, patches = batches[at]
            pooled = network.pooled(patches, self.known.effects[fold])
            scores = readout(pooled) + slope * self.known.scores[samples]
            optimiser.zero_grad()
            (scores - self.wanted[samples]).var(dim=0).mean().backward()
            optimiser.step()
            schedule.step()
        weights, scores = readout.weight.detach().T, torch.empty_like(self.wanted)
        network.requires_grad_(False)
        for fold, samples, patches in self.batches:
            scores[samples] = network.pooled(patches, self.known.effects[fold]) @ weights
        return Trained(network, weights, scores)
