"""Spoiling a graph on purpose."""

from dataclasses import replace

import numpy as np

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph, graph_of, pair_keys, union

_SWAP_ROUNDS = 20


def drop_edges(graph: GeneGraph, share: float, random: np.random.Generator) -> GeneGraph:
    """Remove a random share of the edges."""
    keep = np.sort(random.permutation(len(graph.pairs))[round(share * len(graph.pairs)) :])
    return replace(graph, pairs=graph.pairs[keep], weights=graph.weights[keep], origins=graph.origins[keep])


def add_decoys(graph: GeneGraph, per_edge: float, random: np.random.Generator) -> GeneGraph:
    """Add edges between random genes, with weights drawn from those of the real edges."""
    n_genes, wanted = len(graph.genes), round(per_edge * len(graph.pairs))
    if len(graph.pairs) + wanted > n_genes * (n_genes - 1) / 4:
        raise InputError(f"{n_genes:,} genes have no room for {wanted:,} decoy edges. Lower `decoys`.")
    goal, weights = len(graph.pairs) + wanted, graph.weights
    while lacking := goal - len(graph.pairs):
        pairs = random.integers(n_genes, size=(lacking, 2))
        graph = union([graph, graph_of(graph.genes, pairs, "random", random.choice(weights, lacking))])
    return graph


def rewire(graph: GeneGraph, random: np.random.Generator) -> GeneGraph:
    """Swap the ends of random pairs of edges, so that every gene keeps its degree and little else.

    Each round tries every edge at once, since networkx's swaps, one at a time, take minutes here.
    """
    pairs, n_genes, half = graph.pairs.copy(), len(graph.genes), len(graph.pairs) // 2
    for _ in range(_SWAP_ROUNDS):
        chosen = random.permutation(len(pairs))[: 2 * half].reshape(2, half)
        swapped = random.permuted(pairs[chosen], axis=2)
        swapped[:, :, 1] = swapped[::-1, :, 1].copy()
        keys = np.concatenate([pair_keys(swapped.reshape(-1, 2), n_genes), pair_keys(pairs, n_genes)])
        _, slots, counts = np.unique(keys, return_inverse=True, return_counts=True)
        is_new = counts[slots[: 2 * half]].reshape(2, half) == 1
        allowed = (is_new & (swapped[..., 0] != swapped[..., 1])).all(axis=0)
        pairs[chosen[:, allowed]] = swapped[:, allowed]
    return graph_of(graph.genes, pairs, "random", graph.weights)


def relabel(graph: GeneGraph, random: np.random.Generator) -> GeneGraph:
    """The same shape, with the genes in random places."""
    return graph_of(graph.genes, random.permutation(len(graph.genes))[graph.pairs], "random", graph.weights)
