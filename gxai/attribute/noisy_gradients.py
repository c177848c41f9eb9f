"""Methods that take gradients at noisy copies of the sample."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.method import Batch, Scores, ScoringMethod, check_draws
from gxai.core.errors import check_size
from gxai.core.memory import blocks


def gaussian(random: np.random.Generator, n_rows: int, like: Tensor) -> Tensor:
    return torch.from_numpy(random.standard_normal((n_rows, len(like)), np.float32)).to(like.device)


@dataclass(frozen=True)
class _NoisyGradients(ScoringMethod):
    """Moments of the gradient over `n_draws` noisy copies. `noise` is their standard deviation, in preprocessed units."""

    random = True

    n_draws: int = 32
    noise: float | None = 0.5

    def check(self) -> None:
        check_draws(self.n_draws, least=2)
        check_size(noise=self.noise)

    @abstractmethod
    def reduce(self, mean: Tensor, variance: Tensor) -> Tensor:
        """The score, from the gradients' two moments."""

    def compute(self, batch: Batch) -> Scores:
        score, result = self.score(batch), torch.empty_like(batch.inputs)
        noises = self._noises(batch)
        for row, (x, random) in enumerate(zip(batch.inputs, batch.generators, strict=True)):
            # Summed as differences from the first, so that a small variance is not lost in rounding.
            first, total, squares = x.new_zeros(3, len(x))
            for part in blocks(self.n_draws, 4 * len(x)):
                points = gaussian(random, part.stop - part.start, x).mul_(noises[row]).add_(x)
                slopes = batch.probe.gradient(points, score)
                first = first if part.start else slopes[0].clone()
                total += slopes.sub_(first).sum(dim=0)
                squares += slopes.square_().sum(dim=0)
            variance = (squares / self.n_draws - (total / self.n_draws) ** 2).clamp(min=0)
            result[row] = self.reduce(first + total / self.n_draws, variance)
        return Scores(result, diagnostics={"noise": noises})

    def _noises(self, batch: Batch) -> Tensor:
        if self.noise is not None:
            return batch.inputs.new_full((len(batch.inputs),), self.noise)
        # Enough to carry the output, by its slope, about as far as the baseline's.
        slope = batch.probe.gradient(batch.inputs, self.score(batch)).double()
        reach = (slope * (batch.inputs - batch.baseline.mean)).sum(dim=1).abs() / slope.norm(dim=1)
        return reach.nan_to_num(1.0).float()


@dataclass(frozen=True)
class SmoothGrad(_NoisyGradients):
    """The mean gradient under noise (Smilkov et al., 2017).

    It keeps its sign, so a gene that supports the class by being low comes last.
    """

    name, title, source = "smoothgrad", "SmoothGrad", "Smilkov et al., 2017"

    def reduce(self, mean: Tensor, variance: Tensor) -> Tensor:
        return mean


@dataclass(frozen=True)
class SquareGrad(_NoisyGradients):
    """The mean squared gradient under noise (Hooker et al., 2019)."""

    name, title, source = "squaregrad", "SquareGrad", "Hooker et al., 2019"
    signed = False

    def reduce(self, mean: Tensor, variance: Tensor) -> Tensor:
        return variance + mean**2


@dataclass(frozen=True)
class VarGrad(_NoisyGradients):
    """The gradient's variance under noise (Adebayo et al., 2018).

    Around a sample, a confident model is linear, and small noise would find no variance at all.
    So by default each sample gets enough noise to reach the baseline's output.
    """

    name, title, source = "vargrad", "VarGrad", "Adebayo et al., 2018"
    signed = False

    noise: float | None = None

    def reduce(self, mean: Tensor, variance: Tensor) -> Tensor:
        return variance
