"""The graph whose nodes are genes."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import networkx as nx

# An edge's origin is a bit field over these names, since several sources may give the same edge.
ORIGINS = ("gene_sets", "network", "coexpression", "random")


@dataclass(frozen=True, eq=False, repr=False)
class GeneGraph:
    """Each undirected edge once, with no self-loops. A gene may have no edge.

    Attributes:
        genes: the nodes.
        pairs: edges x 2 positions in `genes`, the lower first, sorted.
        weights: from 0 to 1.
        origins: bit i is set where ORIGINS[i] gave the edge.
        directed: True only for a wrapped model's directed graph, whose pairs are (source, target).

    Examples:
        >>> edges = model.graph_.to_frame()
    """

    genes: pd.Index
    pairs: np.ndarray
    weights: np.ndarray
    origins: np.ndarray
    directed: bool = False

    def __repr__(self) -> str:
        return f"GeneGraph({len(self.genes):,} genes, {len(self.pairs):,} edges)"

    @cached_property
    def edges(self) -> pd.MultiIndex:
        """The edges by name, as (source, target)."""
        return pd.MultiIndex(
            [self.genes, self.genes], self.pairs.T, names=["source", "target"], verify_integrity=False
        )

    def to_frame(self) -> pd.DataFrame:
        """One row per edge: source, target, weight and origin."""
        names = {
            code: "+".join(name for bit, name in enumerate(ORIGINS) if code >> bit & 1)
            for code in np.unique(self.origins)
        }
        origin = [names[code] for code in self.origins]
        return self.edges.to_frame(index=False).assign(weight=self.weights.astype(float), origin=origin)

    def to_networkx(self) -> "nx.Graph":
        """A graph with every gene, and each edge's weight and origin."""
        import networkx as nx

        graph = nx.from_pandas_edgelist(
            self.to_frame(), edge_attr=True, create_using=nx.DiGraph if self.directed else nx.Graph
        )
        graph.add_nodes_from(self.genes)
        return graph

    def to_pyg(self) -> Any:
        """A PyG `Data`: the edges in their order, then unless they are directed, the same edges reversed."""
        import torch
        from torch_geometric.data import Data

        ways = [self.pairs] if self.directed else [self.pairs, self.pairs[:, ::-1]]
        return Data(
            edge_index=torch.tensor(np.concatenate(ways).T.copy()),
            edge_weight=torch.tensor(np.tile(self.weights, len(ways))),
            num_nodes=len(self.genes),
            genes=list(self.genes),
        )


def _tidy(genes: pd.Index, pairs: np.ndarray, weights: np.ndarray, origins: np.ndarray) -> GeneGraph:
    """Drop self-loops, and merge repeated edges under their greatest weight."""
    keep = pairs[:, 0] != pairs[:, 1]
    keys, slots = np.unique(pair_keys(pairs[keep], len(genes)), return_inverse=True)
    merged_weights, merged_origins = np.zeros(len(keys), np.float32), np.zeros(len(keys), np.uint8)
    np.maximum.at(merged_weights, slots, weights[keep].astype(np.float32))
    np.bitwise_or.at(merged_origins, slots, origins[keep])
    return GeneGraph(genes, np.stack(np.divmod(keys, len(genes)), axis=1), merged_weights, merged_origins)


def pair_keys(pairs: np.ndarray, n_genes: int) -> np.ndarray:
    """One number per edge, the same in both directions."""
    return pairs.min(axis=1).astype(np.int64) * n_genes + pairs.max(axis=1)


def graph_of(genes: pd.Index, pairs: np.ndarray, origin: str, weights: np.ndarray | None = None) -> GeneGraph:
    """A graph from pairs of positions, in any order and with any repeats."""
    origins = np.full(len(pairs), 1 << ORIGINS.index(origin), np.uint8)
    return _tidy(genes, pairs, np.ones(len(pairs)) if weights is None else weights, origins)


def union(graphs: list[GeneGraph]) -> GeneGraph:
    """The edges of several graphs over the same genes."""
    parts = ([getattr(graph, name) for graph in graphs] for name in ("pairs", "weights", "origins"))
    return _tidy(graphs[0].genes, *map(np.concatenate, parts))


def clique_pairs(genes: np.ndarray) -> np.ndarray:
    """Every pair of the given genes."""
    return genes[np.stack(np.triu_indices(len(genes), 1), axis=1)]


def components(n_genes: int, pairs: np.ndarray) -> np.ndarray:
    """Each gene's connected part, numbered in the order of their first genes, by Shiloach and Vishkin's (1982) hooking.

    It is asked of thousands of small graphs, on which SciPy's checks take five times as long.
    """
    roots, (first, second) = np.arange(n_genes), pairs.T
    while (first != second).any():
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        first, second = roots[first], roots[second]
    return (roots == np.arange(n_genes)).cumsum()[roots] - 1


def mean_of_edges(scores: np.ndarray, pairs: np.ndarray, n_genes: int) -> np.ndarray:
    """For each gene, the mean score of its edges. One with no edge gets the lowest."""
    degrees = np.bincount(pairs.ravel(), minlength=n_genes)
    sums = np.bincount(pairs.ravel(), scores.repeat(2), n_genes)
    return np.where(degrees > 0, sums / degrees.clip(1), scores.min()).astype(np.float32)
