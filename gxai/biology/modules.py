"""A ranking's best genes cut into connected subnetworks."""

import networkx as nx
import numpy as np
import pandas as pd
import scipy

from gxai.biology.pathways import BROAD, MIN_GENES, Pathways

MOST_MODULES = 10
_MOST_GENES = 300
# A gene takes part if it scores this share of the tenth best gene's score.
_LEAST_SHARE = 0.2
# A larger module is cut, if its parts are distinct by the usual bar (Clauset, Newman and Moore, 2004).
LARGE_MODULE, _LEAST_MODULARITY = 50, 0.3
# Pathways name a module if they hold this share of its genes, and more than chance would give them.
_LEAST_COVERAGE, _LEVEL = 0.5, 0.01
_N_NAMING_GENES, _N_RANKING_GENES = 3, 10


def n_chosen(scores: np.ndarray) -> int:
    """How many of the genes, which come best first, may be in a module."""
    return int((scores[:_MOST_GENES] > max(0, _LEAST_SHARE * scores[:10].min())).sum())


def modules_table(genes: pd.DataFrame, edges: pd.DataFrame, pathways: Pathways) -> pd.DataFrame:
    """Module, name, gene, score and direction, from one class's rows of the genes and edges tables."""
    best = genes.head(n_chosen(genes["score"].to_numpy())).set_index("gene")[["score", "direction"]]
    links = edges[edges[["source", "target"]].isin(list(best.index)).all(axis=1)]
    # Genes by rank rather than by name, as the order of a set of names changes from one process to the next.
    ends = np.array([best.index.get_indexer(links[end]) for end in ("source", "target")])
    graph = nx.Graph()
    graph.add_weighted_edges_from(
        zip(*ends.tolist(), best["score"].to_numpy()[ends].prod(axis=0) ** 0.25, strict=True)
    )
    found = [best.iloc[sorted(part)] for part in parts_of(graph) if len(part) >= MIN_GENES]
    # By their best genes, so that a few strong ones come before a crowd of weak ones.
    found.sort(key=lambda part: -(part["score"].head(_N_RANKING_GENES) ** 2).sum())
    tables, names = [], list[str]()
    for number, part in enumerate(found[:MOST_MODULES], 1):
        names.append(_name(part.index, pathways, names))
        tables.append(part.reset_index().assign(module=number, name=names[-1]))
    empty = pd.DataFrame(columns=["module", "name", "gene", "score", "direction"])
    return pd.concat(tables) if tables else empty


def parts_of(graph: nx.Graph) -> list[set[int]]:
    """Connected components, with the large ones cut where their links are weakest (Blondel et al., 2008)."""
    parts = []
    for component in nx.connected_components(graph):
        if len(component) <= LARGE_MODULE:
            parts.append(component)
            continue
        whole = graph.subgraph(component).copy()
        groups = nx.community.louvain_communities(whole, resolution=0.7, seed=0)
        if nx.community.modularity(whole, groups) >= _LEAST_MODULARITY:
            parts += [part for group in groups for part in parts_of(whole.subgraph(group))]
        else:
            parts.append(component)
    return parts


def _name(genes: pd.Index, pathways: Pathways, taken: list[str]) -> str:
    """The pathway that fits best, or with it the one that best fits the rest, if that covers enough of the genes.

    A fit is the hypergeometric test of their overlap, with Bonferroni's correction for the number of pathways.
    """
    left, names = pathways.genes.isin(genes), list[str]()
    for _ in range(2 if len(pathways) else 0):
        overlaps = pathways.members @ left.astype(int)
        p = scipy.stats.hypergeom.sf(overlaps - 1, len(left), pathways.sizes, left.sum())
        is_open = (pathways.sizes <= BROAD) & ~pathways.names.isin([*names, *taken])
        best = np.where(is_open, p, 1).argmin()
        if p[best] * len(pathways) >= _LEVEL or not is_open[best]:
            break
        names.append(pathways.names[best])
        left[pathways.members[[best]].indices] = False
        if left.sum() <= (1 - _LEAST_COVERAGE) * len(genes) and (name := " + ".join(names)) not in taken:
            return name
    return ", ".join(genes[:_N_NAMING_GENES])
