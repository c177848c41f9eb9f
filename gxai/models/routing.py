"""The weights of the GNN's layer: what each gene keeps, and what each edge carries."""

import numpy as np
import torch
from torch import Tensor

from gxai.core.gene_graph import GeneGraph
from gxai.models.graph_weights import GraphWeights
from gxai.models.link_features import LinkFeatures

# A link that the data bears out counts this many times more, at a correlation of 1.
_CORRELATION_BONUS = 8.0
# Links this strong in all carry half of what links can carry.
_HALF_SATURATION = 1.0
_MOST_CARRIED, _SOLVING_STEPS = 0.9, 30


def averaging_layer(graph: GeneGraph, correlation: Tensor) -> GraphWeights:
    """Weigh each edge by how much of one gene the other explains in training samples, with its sign.

    An edge between unrelated genes then carries next to nothing. Dividing by the larger of the two
    genes' total strengths makes every gene give and take a total weight of 1, so hubs gain nothing.
    Half of that stays with the gene, so that a lone marker is not lost among its neighbours.
    """
    strength = torch.from_numpy(graph.weights) * correlation * correlation.abs()
    pairs = torch.from_numpy(graph.pairs)
    edge_weight = strength / (2 + 2 * _total_per_gene(graph, strength))[pairs].amax(dim=1)
    return GraphWeights(pairs, edge_weight, 1 - _total_per_gene(graph, edge_weight))


def routing_layer(
    graph: GeneGraph, correlation: Tensor, effects: np.ndarray, wanted: np.ndarray, links: LinkFeatures
) -> tuple[GraphWeights, Tensor]:
    """A layer that passes messages between genes that move, and readout weights for it. Arrays are genes x columns.

    A message has the sign that makes two genes' effects add up. Through itself and its neighbours, each gene gets
    just the weight that is `wanted` for it, so a hub gains nothing: its weight only takes more routes.
    """
    pairs, signed = torch.from_numpy(graph.pairs), torch.from_numpy(effects)
    signed = signed / signed.abs().amax(dim=0).clamp(min=1e-20)
    both = signed[pairs[:, 0]].mul_(signed[pairs[:, 1]])
    strength = both.gather(1, both.abs().argmax(dim=1, keepdim=True))[:, 0] * torch.from_numpy(graph.weights)
    strength *= 1 + _CORRELATION_BONUS * correlation**2
    shares = (
        _MOST_CARRIED * strength / (_HALF_SATURATION + _total_per_gene(graph, strength)[pairs].amax(dim=1))
    )
    sizes = signed.abs().amax(dim=1).clamp(min=1e-6).sqrt()
    # No gene's shares add up to 1, so Jacobi's iteration converges.
    neighbours = GraphWeights(pairs, shares, torch.zeros_like(sizes)).averaging()
    solved = goal = torch.from_numpy(wanted) / sizes[:, None]
    for _ in range(_SOLVING_STEPS):
        solved = solved.lerp(goal - neighbours @ solved, 0.7)
    own = torch.from_numpy(links.edges), torch.from_numpy(links.bends)
    return GraphWeights(pairs, shares * sizes[pairs].prod(dim=1), sizes**2, *own), solved / sizes[:, None]


def _total_per_gene(graph: GeneGraph, per_edge: Tensor) -> Tensor:
    sums = np.bincount(graph.pairs.ravel(), np.repeat(per_edge.abs().numpy(), 2), len(graph.genes))
    return torch.from_numpy(sums).float()
