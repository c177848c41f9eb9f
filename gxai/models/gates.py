"""Neighbours share evidence: a gene's gate is the probability that it moves with the outcome.

A z score is either noise, N(0, s), or active, at plus or minus mu. The prior log-odds of being active are
a + b * log1p(40 * the neighbours' gates / sqrt(degree)). All of these are fitted, so on a graph that knows
nothing b comes out near 0, and the gates are those of no graph.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from gxai.models.sparse import SparseRows

_ROUNDS, _FITS_PER_ROUND = 8, 3
_SUPPORT = 40.0
CHANCE_GAIN = 10.0
_CLOSED = -25.0  # log-odds; far smaller numbers would slow the processor down
_LEAST_SEPARATION = 2.5  # of mu from 0, in units of s; nearer, the two kinds could not be told apart
_SCEPTICISM = 2.0  # a ridge penalty on b


@dataclass(frozen=True, eq=False)
class Gates:
    """`open` is columns x genes, and `gain` the log-likelihood that the graph adds."""

    open: Tensor
    gain: float

    @property
    def trust(self) -> float:
        """From 0, for a gain that chance could give, towards 1."""
        return 1 - CHANCE_GAIN / max(self.gain, CHANCE_GAIN)


@dataclass(frozen=True, eq=False)
class _Mixture:
    noise: Tensor
    centre: Tensor
    spread: Tensor

    @classmethod
    def fitted(cls, sizes: Tensor, gates: Tensor, most_noise: float) -> Self:
        squares, n_active = sizes.square(), _total(gates) + 1e-3
        active = _total(gates * squares)
        noise = (
            ((_total(squares) - active) / (sizes.shape[1] + 1e-2 - n_active))
            .clamp(1e-6, most_noise**2)
            .sqrt()
        )
        mean = _total(gates * sizes) / n_active
        centre = mean.maximum(_LEAST_SEPARATION * noise)
        variance = active / n_active - 2 * centre * mean + centre**2
        return cls(noise, centre, variance.maximum(noise**2).sqrt())

    def log_ratio(self, sizes: Tensor) -> Tensor:
        active = ((sizes - self.centre) / self.spread).square_()
        return (sizes / self.noise).square_().sub_(active).div_(2).add_((self.noise / self.spread / 2).log())


def gates_of(z: Tensor, pairs: Tensor, weights: Tensor, most_noise: float) -> Gates:
    """`z` is genes x columns, and each column a question of its own. `most_noise` bounds s."""
    sizes, n_genes = z.T.abs().contiguous(), len(z)
    senders, receivers = torch.cat([pairs, pairs.flip(1)]).T
    weights = weights.repeat(2)
    degrees = torch.zeros(n_genes).index_add_(0, receivers, weights)
    shares = _SUPPORT * weights / degrees[receivers].clamp(min=1).sqrt()
    collect = SparseRows.of(receivers, torch.arange(len(receivers)), shares, n_genes)

    typical = sizes.median(dim=1, keepdim=True).values.clamp(min=1e-6)
    gates, support = torch.sigmoid(2 * (sizes / typical - 4.5)), torch.zeros_like(sizes)
    base, slope = torch.logit(gates.mean(dim=1, keepdim=True), 1e-4), torch.zeros_like(typical)
    sent, heard = torch.zeros(len(senders), len(sizes)), torch.zeros(n_genes, len(sizes))
    for round_ in range(_ROUNDS + 1):
        for _ in range(_FITS_PER_ROUND):
            base, slope = _newton_step(base, slope, support, gates)
            ratio = _Mixture.fitted(sizes, gates, most_noise).log_ratio(sizes)
            gates = torch.addcmul(ratio + base, slope, support).clamp_(min=_CLOSED).sigmoid_()
        if round_ < _ROUNDS and len(pairs):
            # Without what its receiver sent, or a gene would hear its own echo.
            others = heard[senders].sub_(sent.mul_(shares[:, None]).roll(len(pairs), 0)).clamp_(min=0)
            sent = (ratio + base).T[senders].addcmul_(others.log1p_(), slope.T).clamp_(min=_CLOSED).sigmoid_()
            heard = collect @ sent
            support = heard.T.log1p().contiguous()
    flat = torch.logit(gates.mean(dim=1, keepdim=True).double(), 1e-9).float()  # all may be open
    gain = _likelihood(ratio, base + slope * support) - _likelihood(ratio, flat)
    return Gates(gates, float(gain.clamp(min=0).sum()))


def _newton_step(base: Tensor, slope: Tensor, support: Tensor, gates: Tensor) -> tuple[Tensor, Tensor]:
    """Towards the logistic regression of the gates on their support."""
    prior = torch.addcmul(base, slope, support).sigmoid_()
    error, curvature = gates - prior, prior * (1 - prior)
    total = _total(curvature) + 1e-3
    middle = _total(curvature * support) / total
    centred = support - middle
    step = (_total(error * centred) - _SCEPTICISM * slope) / (_total(curvature * centred**2) + _SCEPTICISM)
    step = step.clamp(-0.5, 0.5).maximum(-slope)
    return base + ((_total(error) + 1e-3) / total).clamp(-1, 1) - step * middle, slope + step


def _likelihood(ratio: Tensor, prior: Tensor) -> Tensor:
    softplus = torch.nn.functional.softplus
    return _total(softplus(ratio + prior) - softplus(prior))


def _total(values: Tensor) -> Tensor:
    return values.sum(dim=1, keepdim=True)
