"""A prototype cut into connected subnetworks."""

import networkx as nx
import numpy as np
import pandas as pd
import scipy

from gxai.probes.pathway_units import BROAD, PathwayUnits

MOST_MODULES = 10
_MOST_GENES, _LARGEST_MODULE = 200, 50
# A gene takes part if it scores this share of the tenth best gene's score.
_LEAST_SHARE = 0.2
# A pathway names a module if it holds this share of its genes, and more than chance would give it.
_LEAST_COVERAGE, _LEVEL = 1 / 3, 0.01
_N_NAMING_GENES, _N_RANKING_GENES = 3, 5


def modules_table(genes: pd.DataFrame, edges: pd.DataFrame, pathways: PathwayUnits) -> pd.DataFrame:
    """Module, name, gene, score and direction, from one class's rows of the genes and edges tables."""
    best = genes.head(_MOST_GENES).set_index("gene")[["score", "direction"]]
    best = best[best["score"] > max(0, _LEAST_SHARE * best["score"].head(10).min())]
    links = edges[edges[["source", "target"]].isin(list(best.index)).all(axis=1) & (edges["score"] > 0)]
    # Genes by rank rather than by name, as the order of a set of names changes from one process to the next.
    ends = (best.index.get_indexer(links[end]).tolist() for end in ("source", "target"))
    graph = nx.Graph()
    graph.add_weighted_edges_from(zip(*ends, np.sqrt(links["score"]), strict=True))
    found = [best.iloc[sorted(part)] for part in _parts(graph) if len(part) > 1]
    # By their best genes, so that a few strong ones come before a crowd of weak ones.
    found.sort(key=lambda part: -(part["score"].head(_N_RANKING_GENES) ** 2).sum())
    tables = [
        part.reset_index().assign(module=number, name=_name(part.index, pathways))
        for number, part in enumerate(found[:MOST_MODULES], 1)
    ]
    return (
        pd.concat(tables)
        if tables
        else pd.DataFrame(columns=["module", "name", "gene", "score", "direction"])
    )


def _parts(graph: nx.Graph, resolution: float = 0.7) -> list[set[int]]:
    """Connected components, with the large ones cut where their links are weakest."""
    parts = []
    for component in nx.connected_components(graph):
        if len(component) <= _LARGEST_MODULE:
            parts.append(component)
            continue
        for group in nx.community.louvain_communities(
            graph.subgraph(component), resolution=resolution, seed=0
        ):
            parts += _parts(graph.subgraph(group), 1.2 * resolution)
    return parts


def _name(genes: pd.Index, pathways: PathwayUnits) -> str:
    shared = pathways.members @ pathways.genes.isin(genes).astype(int)
    fitting = np.flatnonzero((shared >= max(3, _LEAST_COVERAGE * len(genes))) & (pathways.sizes <= BROAD))
    p = scipy.stats.hypergeom.sf(
        shared[fitting] - 1, len(pathways.genes), pathways.sizes[fitting], len(genes)
    )
    if len(p) and p.min() * len(pathways) < _LEVEL:
        return pathways.names[fitting[p.argmin()]]
    return ", ".join(genes[:_N_NAMING_GENES])
