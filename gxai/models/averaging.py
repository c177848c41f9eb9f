"""The weights of the GNN's linear layer: what each gene keeps, and what each edge carries."""

import numpy as np
import torch
from torch import Tensor

from gxai.core.gene_graph import GeneGraph
from gxai.evidence.evidence import Evidence
from gxai.graph.correlation import pair_correlations, profiles_of
from gxai.models.graph_weights import GraphWeights
from gxai.models.link_features import LinkFeatures

# A correlation must reach this, and its z must have this square.
_CLOSE, _BY_CHANCE = 0.5, 16.0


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


def by_correlation(graph: GeneGraph, rows: Tensor) -> GraphWeights:
    return averaging_layer(graph, pair_correlations(profiles_of(rows), graph.pairs))


def pooling_layer(
    graph: GeneGraph, evidence: Evidence, effects: np.ndarray, links: LinkFeatures
) -> GraphWeights:
    """The same, but only between genes whose residuals are so alike that each is a second reading of the other.

    Their effects must agree too, by Lin's concordance about 0, or a gene would be credited with its neighbour's.
    """
    correlation = pair_correlations(profiles_of(torch.from_numpy(evidence.residuals)), graph.pairs)
    is_close = correlation.square() > max(_CLOSE**2, _BY_CHANCE / max(evidence.residual_freedom, 1))
    first, second = torch.from_numpy(effects[graph.pairs.T]).float()
    agreement = (
        2 * (first * second).sum(dim=1) / (first.square() + second.square()).sum(dim=1).clamp(min=1e-30)
    )
    layer = averaging_layer(graph, correlation * is_close * (agreement * correlation.sign()).clamp(min=0))
    layer.interacting, layer.bends = torch.from_numpy(links.edges), torch.from_numpy(links.bends)
    return layer


def _total_per_gene(graph: GeneGraph, per_edge: Tensor) -> Tensor:
    sums = np.bincount(graph.pairs.ravel(), np.repeat(per_edge.abs().numpy(), 2), len(graph.genes))
    return torch.from_numpy(sums).float()
