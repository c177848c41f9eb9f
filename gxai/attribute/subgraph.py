"""From a merit for each gene and edge to one small, connected subgraph."""

import heapq
from collections import defaultdict

import numpy as np

# A gene may join if it is among this many times as many of the best as there is room for.
_CANDIDATES = 3


def best_subgraph(
    genes: np.ndarray, edges: np.ndarray, pairs: np.ndarray, most_genes: int, most_edges: int
) -> tuple[list[int], list[int]]:
    """The positions of its genes and edges. It grows from the best gene of each component, and the best one wins."""
    count = min(_CANDIDATES * most_genes, len(genes))
    ranked = np.argpartition(-genes, count - 1)[:count]
    ranked = ranked[np.argsort(-genes[ranked], kind="stable")]
    is_candidate = np.zeros(len(genes), bool)
    is_candidate[ranked] = genes[ranked] > 0
    usable = np.flatnonzero(is_candidate[pairs[:, 0]])
    usable = usable[is_candidate[pairs[usable, 1]] & (edges[usable] >= 0)]
    links: dict[int, list[tuple[float, int, int]]] = defaultdict(list)
    for edge, ends, merits in zip(
        usable.tolist(), pairs[usable].tolist(), genes[pairs[usable]].tolist(), strict=True
    ):
        for near, far in ((0, 1), (1, 0)):
            links[ends[near]].append((-merits[far] - float(edges[edge]), edge, ends[far]))
    grown: list[dict[int, int]] = []
    seen: set[int] = set()
    for start in ranked.tolist():
        if start in links and start not in seen:
            grown.append(_tree(start, links, min(most_genes, most_edges + 1)))
            seen |= _component(start, links)
    tree = max(grown, key=lambda each: genes[list(each)].sum(), default={int(ranked[0]): -1})
    spine = list(tree.values())[1:]
    others = np.setdiff1d(usable[np.isin(pairs[usable], list(tree)).all(axis=1)], spine)
    return list(tree), spine + others[np.argsort(-edges[others])][: most_edges - len(spine)].tolist()


def _component(start: int, links: dict[int, list[tuple[float, int, int]]]) -> set[int]:
    found, newest = {start}, {start}
    while newest:
        newest = {gene for near in newest for _, _, gene in links[near]} - found
        found |= newest
    return found


def _tree(start: int, links: dict[int, list[tuple[float, int, int]]], size: int) -> dict[int, int]:
    """Prim's algorithm, stopped early: each gene with the edge that reached it."""
    tree, frontier = dict[int, int](), [(0.0, -1, start)]
    while frontier and len(tree) < size:
        _, edge, gene = heapq.heappop(frontier)
        if gene not in tree:
            tree[gene] = edge
            for link in links[gene]:
                if link[2] not in tree:
                    heapq.heappush(frontier, link)
    return tree
