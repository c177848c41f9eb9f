"""A class prototype for node tasks, where neighbourhoods share no names and have to be aligned."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import torch
from scipy.optimize import quadratic_assignment

from gxai.core.errors import InputError
from gxai.core.seeds import generator

_N_REFERENCES, _N_STARTS = 8, 5


def motif_prototype(explanations: Sequence[Any], *, n_nodes: int = 12, seed: int = 0) -> nx.Graph:
    """What PyG explanations of nodes of one class have in common.

    Each neighbourhood grows from its node along the strongest edges to `n_nodes` nodes. It is then matched to the
    neighbourhood that is most like the others. Node 0 stands for the explained node. An edge's `score` is its median
    mask, and its `support` the share of explanations in which it is above 0.5. Keep the best edges for the motif.

    Args:
        explanations: what PyG's `Explainer` gave for each of the nodes.
        n_nodes: the size of each neighbourhood.
        seed: repeats the result.

    Examples:
        >>> motif = gxai.motif_prototype([explainer(x, edge_index, index=node) for node in (1, 2)])  # doctest: +SKIP
    """
    if not len(explanations) or n_nodes < 2:
        raise InputError("A prototype needs at least one explanation, and `n_nodes` of 2 or more.")
    matrices, random = [_neighbourhood(each, n_nodes) for each in explanations], generator(seed, "motifs")
    candidates = [
        np.stack([_aligned(matrix, matrices[at], random) for matrix in matrices])
        for at in random.permutation(len(matrices))[:_N_REFERENCES]
    ]
    aligned = min(candidates, key=lambda stack: np.abs(stack - np.median(stack, axis=0)).sum())
    median, support = np.median(aligned, axis=0), (aligned > 0.5).mean(axis=0)
    graph = nx.empty_graph(1)
    for edge in map(tuple, np.argwhere(np.triu(median, 1)).tolist()):
        graph.add_edge(*edge, score=float(median[edge]), support=float(support[edge]))
    return graph


def _neighbourhood(explanation: Any, n_nodes: int) -> np.ndarray:
    if any(explanation.get(name) is None for name in ("edge_mask", "edge_index", "index")):
        raise InputError("Each explanation must be of one node, given as `index=`, and have an edge mask.")
    graph, masks = nx.Graph(), explanation.edge_mask.detach().cpu()
    links = zip(*explanation.edge_index.cpu()[:, masks > 0].tolist(), masks[masks > 0].tolist(), strict=True)
    # Weakest first, so that of two directions the stronger stays.
    graph.add_weighted_edges_from(sorted(links, key=lambda link: link[2]))
    index, x = explanation.index, explanation.get("x")
    nodes = [int(index if x is None else torch.arange(len(x), device=x.device)[index])]  # it may be negative
    graph.add_nodes_from(nodes)
    while len(nodes) < n_nodes and (border := list(nx.edge_boundary(graph, nodes, data="weight"))):
        nodes.append(max(border, key=lambda link: link[2])[1])
    return np.pad(nx.to_numpy_array(graph, nodes), (0, n_nodes - len(nodes)))


def _aligned(matrix: np.ndarray, reference: np.ndarray, random: np.random.Generator) -> np.ndarray:
    options = {"maximize": True, "partial_match": np.array([[0, 0]]), "P0": "randomized", "rng": random}
    tries = [quadratic_assignment(reference**2, matrix**2, options=options) for _ in range(_N_STARTS)]
    order = max(tries, key=lambda each: each.fun).col_ind
    return matrix[np.ix_(order, order)]
