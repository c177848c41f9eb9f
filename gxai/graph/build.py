"""One graph from the sources that the user chose."""

import numpy as np
import pandas as pd
import torch

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph, union
from gxai.core.messages import note
from gxai.graph import sources


def build_graph(
    genes: pd.Index,
    profiles: torch.Tensor,
    *,
    gene_sets: sources.GeneSetsLike | None = None,
    network: sources.NetworkLike | None = None,
    coexpression: bool = False,
) -> GeneGraph:
    """The union of the sources, or co-expression alone if none is given.

    `profiles` must come from training samples only.
    """
    parts = []
    if gene_sets is not None:
        parts.append(sources.gene_set_graph(sources.as_gene_sets(gene_sets), genes, profiles))
    if network is not None:
        parts.append(sources.network_graph(sources.as_network(network), genes))
    if coexpression or not parts:
        parts.append(sources.coexpression_graph(genes, profiles))
    graph = union(parts)
    if not len(graph.pairs):
        raise InputError(
            "The graph has no edges: no two of the model's genes are linked. "
            "Give other gene sets or another network, or neither, to use co-expression."
        )
    n_alone = len(genes) - len(np.unique(graph.pairs))
    note(f"Graph: {len(graph.pairs):,} edges. {n_alone:,} genes have no edge, and stay in the model.")
    return graph
