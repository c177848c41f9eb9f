"""The three sources of edges: gene sets, a network and co-expression."""

import numpy as np
import pandas as pd
import torch

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph, clique_pairs, graph_of
from gxai.core.gene_sets import GeneSets, members, membership
from gxai.core.genes import count_matches, locate_genes
from gxai.core.messages import METHODS, note
from gxai.graph.correlation import pair_correlations, strongest_pairs

LARGEST_CLIQUE = 20
N_NEIGHBOURS = 10


def gene_set_graph(sets: GeneSets, genes: pd.Index, profiles: torch.Tensor) -> GeneGraph:
    """A small set is a clique. In a large one, each gene links to the members most correlated with it."""
    matched = count_matches("the gene sets", members(sets), genes)
    matrix = membership(sets, genes)
    pairs, n_thinned = [], 0
    for inside in np.split(matrix.indices.astype(np.int64), matrix.indptr[1:-1]):
        if len(inside) <= LARGEST_CLIQUE:
            pairs.append(clique_pairs(inside))
        else:
            pairs.append(inside[strongest_pairs(profiles[inside], N_NEIGHBOURS)])
            n_thinned += 1
    thinned = (
        f" In the {n_thinned:,} sets of more than {LARGEST_CLIQUE} genes, each gene links to "
        f"the {N_NEIGHBOURS} members most correlated with it."
    )
    note(
        f"Gene sets: {matched:,} of their {len(set(members(sets))):,} genes matched the model's "
        f"{len(genes):,}.{thinned if n_thinned else ''}",
        METHODS,
    )
    return graph_of(genes, np.concatenate(pairs), "gene_sets")


def network_graph(network: pd.DataFrame, genes: pd.Index) -> GeneGraph:
    """The network's edges between known genes. Weights count by size, relative to the largest."""
    ends, names = pd.factorize(network[["source", "target"]].to_numpy().ravel())
    matched = count_matches("the network", names, genes)
    note(f"Network: {matched:,} of its {len(names):,} genes matched the model's {len(genes):,}.", METHODS)
    pairs = locate_genes(names, genes)[ends].reshape(-1, 2)
    weights = np.abs(network["weight"].to_numpy(float))
    if not np.isfinite(weights).all():
        raise InputError("Some of the network's weights are missing or infinite. Give each edge a number.")
    keep = (pairs >= 0).all(axis=1) & (weights > 0)
    return graph_of(genes, pairs[keep], "network", weights[keep] / weights[keep].max(initial=0))


def coexpression_graph(genes: pd.Index, profiles: torch.Tensor) -> GeneGraph:
    """Each gene linked to those most correlated with it, weighted by the correlation's size."""
    note(
        f"Co-expression: each gene links to the {N_NEIGHBOURS} most correlated with it in training samples.",
        METHODS,
    )
    pairs = strongest_pairs(profiles, N_NEIGHBOURS)
    return graph_of(
        genes, pairs, "coexpression", pair_correlations(profiles, pairs).abs().clamp(max=1).numpy()
    )
