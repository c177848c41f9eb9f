"""Integrated Gradients (Sundararajan, Taly and Yan, 2017), for genes and for edges."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.special import roots_legendre
from torch import Tensor

from gxai.attribute.method import Batch, Method, Scores, check_counts
from gxai.core.memory import blocks

TOLERANCE = 0.01
_REFINEMENT = (128, 512, 2048, 8192)
# A change of probability below this is rounding error, and no share of it means anything.
_NO_CHANGE = 1e-12


@dataclass(frozen=True)
class IntegratedGradients(Method):
    """Each gene's share of the change in the target's probability, from the baseline to the sample.

    score_g = (x_g - b_g) * integral over t from 0 to 1 of df/dx_g at b + t (x - b)

    An edge is credited in the same way with the change in its messages, in both directions.

    Options:
        steps: Gauss-Legendre points. By default, more are added for each sample until its
            scores add up to the change in probability within 1%.
    """

    name = "ig"
    yields_edges = True

    steps: int | None = None

    def __post_init__(self) -> None:
        check_counts(steps=self.steps)

    def compute(self, batch: Batch) -> Scores:
        layer, start = batch.layer, batch.baseline.mean
        change = batch.inputs - start
        # Along the path, a product of two genes is its start + t * cross + t^2 * square.
        cross = layer.products(start, change) + layer.products(change, start)
        square = layer.products(change)
        linear = change @ layer.gene_weights + cross @ layer.product_weights
        path = (layer.hidden(start).expand_as(linear), linear, square @ layer.product_weights)
        mean, moment, steps, error = self._integrate(batch, torch.stack(path).double())

        on_products, late_on_products = mean @ layer.product_weights.T, moment @ layer.product_weights.T
        gradient = mean @ layer.gene_weights.T
        for end, other in (layer.product_pairs.T, layer.product_pairs.flip(1).T):
            gradient.index_add_(1, end, on_products * start[other] + late_on_products * change[:, other])

        edges = None
        if layer.graph is not None:
            source, target = layer.pairs.T
            on_nodes, sent = layer.node_weights @ mean.T, change.T.contiguous()
            edges = (on_nodes[source] * sent[target]).addcmul_(on_nodes[target], sent[source])
            edges = edges.mul_(layer.graph.edge_weight[:, None]).T
            edges[:, layer.interacting] += on_products * cross + 2 * late_on_products * square
        return Scores(gradient.mul_(change), edges, {"steps": steps, "completeness_error": error})

    def _integrate(self, batch: Batch, path: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The integrals of the hidden gradient and of t times it, with the steps used and the error."""
        ends = _probability(batch, torch.stack([path[0], path.sum(dim=0)]))
        expected = ends[1] - ends[0]
        mean, moment = torch.zeros_like(path[:2])
        steps, error = torch.zeros_like(expected, dtype=torch.long), torch.full_like(expected, torch.inf)
        for n_steps in _REFINEMENT if self.steps is None else (self.steps,):
            rows = torch.nonzero(error >= TOLERANCE)[:, 0]
            if not len(rows):
                break
            mean[rows], moment[rows] = _quadrature(batch, path[:, rows], n_steps)
            steps[rows] = n_steps
            total = (mean * path[1] + 2 * moment * path[2]).sum(dim=1)
            error = (total - expected).abs() / expected.abs().clamp(min=_NO_CHANGE)
        return mean.float(), moment.float(), steps, error

    def concern(self, diagnostics: dict[str, np.ndarray]) -> str | None:
        failed = int((diagnostics["completeness_error"] >= TOLERANCE).sum())
        if not failed:
            return None
        cure = "Leave `steps` out" if self.steps else "Their probability hardly differs from the baseline's"
        return (
            f"For {failed:,} samples, Integrated Gradients misses the change in probability by 1% or more "
            f"at {diagnostics['steps'].max():,} steps. {cure}."
        )


def _probability(batch: Batch, hidden: Tensor) -> Tensor:
    return batch.layer.precise_head(hidden).softmax(dim=-1)[..., batch.target]


def _quadrature(batch: Batch, path: Tensor, n_steps: int) -> tuple[Tensor, Tensor]:
    times, weights = _gauss_legendre(n_steps)
    sums = torch.zeros_like(path[:2])
    for part in blocks(n_steps, 32 * path[0].numel()):
        powers = torch.linalg.vander(times[part], N=3)
        hidden = torch.tensordot(powers, path, dims=1).requires_grad_()
        (gradient,) = torch.autograd.grad(_probability(batch, hidden).sum(), hidden)
        sums += torch.tensordot((weights[part, None] * powers[:, :2]).T, gradient, dims=1)
    return sums[0], sums[1]


@cache
def _gauss_legendre(n_steps: int) -> tuple[Tensor, Tensor]:
    points, weights = roots_legendre(n_steps)
    return torch.from_numpy((points + 1) / 2), torch.from_numpy(weights / 2)
