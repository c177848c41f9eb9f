"""A graph layer that learns, with genes as its examples, how much a gene's neighbours say about it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from gxai.core.gene_graph import GeneGraph
from gxai.evidence.shrinkage import Mixture

_ROUNDS, _STEPS, _LEARNING_RATE = 6, 8, 0.25
_ADAM: dict[str, Any] = {
    "beta1": 0.7,
    "beta2": 0.9,
    "eps": 1e-8,
    "weight_decay": 0,
    "amsgrad": False,
    "maximize": True,
}


class GraphPrior(nn.Module):
    """A gene is quiet or moving, and each state has its own weights on the mixture's sizes.

    The log-odds of moving are a + b log(1 + c * heard / degree^d), where a gene hears its neighbours' probabilities of
    moving. Each message leaves out what its receiver sent, as in belief propagation (Pearl, 1988). Adam fits all of it to the
    marginal likelihood, for each contrast. On a graph that knows nothing, b falls towards 0. Strong evidence overrules
    any prior, so hubs gain nothing among the genes that clearly differ.
    """

    def __init__(self, mixture: Mixture, graph: GeneGraph) -> None:
        super().__init__()
        pairs, weights = torch.from_numpy(graph.pairs), torch.from_numpy(mixture.weights)
        self.likelihoods = torch.from_numpy(mixture.likelihoods)
        self.edge_index = torch.cat([pairs, pairs.flip(1)]).T
        self.edge_weight = torch.from_numpy(graph.weights).repeat(2)
        degrees = torch.zeros(len(graph.genes)).index_add_(0, self.edge_index[1], self.edge_weight)
        self.log_degrees = degrees.clamp(min=1).log()
        # It starts from the prior without a graph, cut in two: the larger an effect, the more it counts as moving.
        sizes = torch.from_numpy(np.sqrt(np.square(mixture.means).mean(axis=2)))
        moving = (sizes / sizes.amax(dim=1, keepdim=True).clamp(min=1e-12)) ** 4
        states = torch.stack([1.01 - moving, moving + 1e-4], dim=1) * weights[:, None]
        self.sizes = nn.Parameter(states.log())
        odds = (states[:, 1].sum(dim=1) / states[:, 0].sum(dim=1)).log()
        self.curve = nn.Parameter(
            torch.stack([odds, *(torch.full_like(odds, each) for each in (-0.5, 3, 0))])[..., None]
        )

    def log_odds(self, heard: Tensor, genes: Tensor | slice = slice(None)) -> Tensor:
        """Contrasts x genes."""
        a, b, c, d = self.curve
        return a + nn.functional.softplus(b) * torch.log1p(
            heard * torch.exp(c - d.sigmoid() * self.log_degrees)[:, genes]
        )

    def forward(self, heard: Tensor, sent: Tensor) -> tuple[Tensor, Tensor]:
        """One round: what each gene hears, and what each edge carries."""
        quiet, moving = (self.sizes.softmax(dim=2) @ self.likelihoods).unbind(dim=1)
        senders, echoes = self.edge_index[0], sent.roll(sent.shape[1] // 2, dims=1)
        others = (heard.index_select(1, senders) - echoes).clamp_(min=0)
        odds = self.log_odds(others, senders) + (moving / quiet).log().index_select(1, senders)
        sent = odds.clamp_(min=-25).sigmoid_() * self.edge_weight
        return torch.zeros_like(heard).index_add_(1, self.edge_index[1], sent), sent

    def log_likelihood(self, shares: Tensor) -> Tensor:
        quiet, moving = (self.sizes.softmax(dim=2) @ self.likelihoods).unbind(dim=1)
        return quiet.lerp(moving, shares).log().sum()

    @torch.no_grad()
    def fitted(self) -> tuple[np.ndarray, float]:
        """Each gene's own weights on the sizes, and the log-likelihood that the graph adds."""
        heard = torch.zeros(len(self.sizes), len(self.log_degrees))
        sent = torch.zeros(len(self.sizes), len(self.edge_weight))
        parameters: list[Tensor] = list(self.parameters())
        first, second = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
        counts = [torch.zeros(()) for _ in parameters]
        for step in range(_ROUNDS * _STEPS):
            if not step % _STEPS:
                heard, sent = self(heard, sent)
            with torch.enable_grad():
                fit = self.log_likelihood(self.log_odds(heard).sigmoid().clamp(1e-6, 1 - 1e-6))
            # Adam as a function: its class imports torch's compiler, which takes a tenth of a small run.
            slopes, rate = (
                list(torch.autograd.grad(fit, parameters)),
                _LEARNING_RATE * 0.8 ** (step // _STEPS),
            )
            adam(parameters, slopes, first, second, [], counts, lr=rate, **_ADAM)
        shares = self.log_odds(heard).sigmoid().clamp(1e-6, 1 - 1e-6)
        gain = self.log_likelihood(shares) - self.log_likelihood(shares.mean(dim=1, keepdim=True))
        quiet, moving = self.sizes.softmax(dim=2)[..., None].unbind(dim=1)
        return torch.lerp(quiet, moving, shares[:, None]).numpy(), max(float(gain), 0.0)
