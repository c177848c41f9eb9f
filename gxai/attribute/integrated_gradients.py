"""Integrated Gradients (Sundararajan, Taly and Yan, 2017), for genes and for edges."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.method import Batch, Scores, ScoringMethod
from gxai.core.errors import check_counts
from gxai.core.memory import blocks
from gxai.probes.probe import Probe, Score
from gxai.probes.quadrature import gauss_legendre

TOLERANCE = 0.01
_REFINEMENT = (12, 32, 128, 512, 2048, 8192)
# A change below this is rounding error, and no share of it means anything.
_NO_CHANGE = 1e-12


@dataclass(frozen=True)
class IntegratedGradients(ScoringMethod):
    """Each gene's share of the change in output from the baseline (Sundararajan, Taly and Yan, 2017).

    score_g = (x_g - b_g) * integral over t from 0 to 1 of df/dx_g at b + t (x - b)

    An edge is credited in the same way with the change in its messages, in both directions.

    Options:
        steps: Gauss-Legendre points. By default, more are added for each sample until its
            scores add up to the change in output within 1%.
    """

    name, title, source = "ig", "Integrated Gradients", "Sundararajan, Taly and Yan, 2017"
    yields_edges = True

    steps: int | None = None

    def check(self) -> None:
        check_counts(steps=self.steps)

    def compute(self, batch: Batch) -> Scores:
        probe, start, score = batch.probe, batch.baseline.mean, self.score(batch)
        change = batch.inputs - start
        origin, way = probe.lift(start)[None], probe.lift(change)
        ends = [probe.finish(origin + way[rows]) for rows in blocks(len(way), probe.row_values)]
        expected = score(torch.cat(ends)) - score(probe.finish(origin))
        slope, steps = torch.zeros_like(way), torch.zeros_like(expected, dtype=torch.long)
        error = torch.full_like(expected, torch.inf)
        for n_steps in self._refinement(probe) if self.steps is None else (self.steps,):
            rows = torch.nonzero(error >= TOLERANCE)[:, 0]
            if not len(rows):
                break
            slope[rows], steps[rows] = _mean_slope(probe, origin, way[rows], score, n_steps), n_steps
            error = ((slope * way).sum(dim=1) - expected).abs() / expected.abs().clamp(min=_NO_CHANGE)
        edges = None
        if probe.graph and batch.with_edges:
            edges = probe.graph.conductance(start, change, slope, score, steps)
        return Scores(probe.pull(slope).mul_(change), edges, {"steps": steps, "completeness_error": error})

    def _refinement(self, probe: Probe) -> tuple[int, ...]:
        # Behind a linear map, steps cost next to nothing. A probability changes in a stretch that few would miss.
        if len(probe.direct) < len(probe.weights) or self.output == "probability":
            return _REFINEMENT[2:]
        is_smooth = probe.graph is not None and not probe.graph.needs_draws  # a sum of very many small bends
        return _REFINEMENT if is_smooth else _REFINEMENT[1:]

    def concern(self, diagnostics: dict[str, np.ndarray]) -> str | None:
        failed = int((diagnostics["completeness_error"] >= TOLERANCE).sum())
        if not failed:
            return None
        flat = f"Their {self.output} hardly differs from the baseline's"
        cure = "Leave `steps` out" if self.steps else flat
        return (
            f"For {failed:,} of the samples, Integrated Gradients misses the change in {self.output} by 1% "
            f"or more at {diagnostics['steps'].max():,} steps. {cure}."
        )


def _mean_slope(probe: Probe, origin: Tensor, way: Tensor, score: Score, n_steps: int) -> Tensor:
    times, weights = gauss_legendre(n_steps, probe.device)
    total = torch.zeros_like(way)
    for part in blocks(n_steps, len(way) * probe.row_values):
        points = torch.addcmul(origin, times[part, None, None], way)
        slopes = probe.slope(points.flatten(0, 1), score).view_as(points)
        total += torch.tensordot(weights[part], slopes, dims=1)
    return total
