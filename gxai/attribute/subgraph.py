"""From a merit for each gene and edge to a small subgraph in a few connected parts."""

import heapq
from collections import defaultdict

import numpy as np

from gxai.core.gene_graph import components

# A gene may join if it is among this many times as many of the best as there is room for. The first that fills the room holds.
_CANDIDATES = (1, 2, 3, 5, 8, 13)


def best_subgraph(
    genes: np.ndarray, edges: np.ndarray, pairs: np.ndarray, most_genes: int, most_edges: int, most_parts: int
) -> tuple[list[int], list[int]]:
    """The positions of its genes and edges. Each part grows from the best gene of one of the best components."""
    count = min(_CANDIDATES[-1] * most_genes, len(genes))
    ranked = np.argpartition(-genes, count - 1)[:count]
    ranked = ranked[np.argsort(-genes[ranked], kind="stable")]
    ranked = ranked[: max(1, np.count_nonzero(genes[ranked] > 0))]
    ranks = np.full(len(genes), len(genes))
    ranks[ranked] = np.arange(len(ranked))
    usable = np.flatnonzero(ranks[pairs[:, 0]] < len(ranked))
    usable = usable[(ranks[pairs[usable, 1]] < len(ranked)) & (edges[usable] >= 0)]
    ends = ranks[pairs[usable]]
    for times in _CANDIDATES:
        size = min(times * most_genes, len(ranked))
        own = usable[is_own := np.maximum(*ends.T) < size]
        roots, reach = _roots(genes[ranked[:size]], ends[is_own], most_genes, most_parts)
        room = min(most_genes, most_edges + len(roots))
        if reach >= room:
            break
    forest = _forest(ranked[roots[:room]].tolist(), genes, edges, pairs, own, room)
    spine = [edge for edge in forest.values() if edge >= 0]
    is_inside = np.zeros(len(genes), bool)
    is_inside[list(forest)] = True
    others = np.setdiff1d(own[is_inside[pairs[own]].all(axis=1)], spine, assume_unique=True)
    return list(forest), spine + others[np.argsort(-edges[others])][: most_edges - len(spine)].tolist()


def n_parts(genes: np.ndarray, pairs: np.ndarray) -> int:
    """Of sorted genes, and the edges among them."""
    return int(components(len(genes), genes.searchsorted(pairs)).max()) + 1


def _roots(merits: np.ndarray, pairs: np.ndarray, most_genes: int, most_parts: int) -> tuple[np.ndarray, int]:
    """Of genes in the order of their merits: the first of each of the best components, and how many genes those have."""
    parts = components(len(merits), pairs)
    # Only by the genes that would be chosen if there were no graph, or many weak genes would outweigh a strong one.
    worth = np.bincount(parts[:most_genes], merits[:most_genes])
    best = np.argsort(-worth, kind="stable")[:most_parts]
    return np.unique(parts, return_index=True)[1][best], int(np.bincount(parts)[best].sum())


def _forest(
    roots: list[int], genes: np.ndarray, edges: np.ndarray, pairs: np.ndarray, usable: np.ndarray, size: int
) -> dict[int, int]:
    """Prim's algorithm from all the roots at once, stopped early: each gene with the edge that reached it."""
    links: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
    for edge, ends, merits in zip(
        usable.tolist(), pairs[usable].tolist(), genes[pairs[usable]].tolist(), strict=True
    ):
        for near, far in ((0, 1), (1, 0)):
            links[ends[near]].append((-merits[far] - float(edges[edge]), edge, ends[far]))
    forest, frontier = dict[int, int](), sorted((-np.inf, -1, root) for root in roots)
    while frontier and len(forest) < size:
        _, edge, gene = heapq.heappop(frontier)
        if gene not in forest:
            forest[gene] = edge
            for link in links[gene]:
                heapq.heappush(frontier, link)
    return forest
