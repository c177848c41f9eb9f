"""Segments from the gene graph, for when there are no pathways."""

import networkx as nx

from gxai.core.gene_graph import GeneGraph
from gxai.core.gene_sets import GeneSets
from gxai.core.seeds import derive

# Louvain's usual 1 gives a few communities of thousands of genes; pathways have dozens.
_RESOLUTION = 5.0


def communities(graph: GeneGraph, seed: int) -> GeneSets:
    """Louvain communities, the largest first."""
    network = nx.Graph()
    network.add_weighted_edges_from(zip(*graph.pairs.T.tolist(), graph.weights.tolist(), strict=True))
    found = nx.community.louvain_communities(
        network, resolution=_RESOLUTION, seed=derive(seed, "communities")
    )
    ordered = sorted(map(sorted, found), key=lambda genes: (-len(genes), genes))
    return GeneSets({f"community_{at}": graph.genes[genes] for at, genes in enumerate(ordered, start=1)})
