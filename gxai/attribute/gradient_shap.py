"""GradientSHAP (Lundberg and Lee, 2017)."""

from dataclasses import dataclass

import numpy as np
import torch

from gxai.attribute.method import Batch, Scores, ScoringMethod, check_draws
from gxai.attribute.noisy_gradients import gaussian
from gxai.core.errors import check_size
from gxai.core.memory import blocks


@dataclass(frozen=True)
class GradientSHAP(ScoringMethod):
    """Integrated Gradients from many baselines, with one random point on each path.

    score_g = mean over baselines b and t from 0 to 1 of (x_g - b_g) * df/dx_g at b + t (x - b) + noise

    Options:
        n_draws: baselines, drawn from the baseline's population.
        noise: the standard deviation of the noise, in preprocessed units.
    """

    name, title, source = "gradientshap", "GradientSHAP", "Lundberg and Lee, 2017"
    random = True

    n_draws: int = 64
    noise: float = 0.0

    def check(self) -> None:
        check_draws(self.n_draws, least=2)
        check_size(noise=self.noise or None)

    def compute(self, batch: Batch) -> Scores:
        total = torch.zeros_like(batch.inputs)
        for row, (x, random) in enumerate(zip(batch.inputs, batch.generators, strict=True)):
            drawn = batch.baseline.draws(self.n_draws, random)
            # One point in each stretch of the path, so that no steep part is missed by chance.
            times = (random.permutation(self.n_draws) + random.random(self.n_draws)) / self.n_draws
            for part in blocks(self.n_draws, 4 * len(x)):
                starts = batch.baseline.take(drawn[part])
                points = starts.lerp(x, torch.from_numpy(times[part, None].astype(np.float32)).to(x.device))
                if self.noise:
                    points += self.noise * gaussian(random, len(points), x)
                total[row] += batch.probe.gradient(points, self.score(batch)).mul_(x - starts).sum(dim=0)
        return Scores(total / self.n_draws)
