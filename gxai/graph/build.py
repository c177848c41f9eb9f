"""One graph from the sources that the user chose."""

import numpy as np
import pandas as pd
import torch

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph, union
from gxai.core.messages import METHODS, note
from gxai.core.seeds import generator
from gxai.graph import perturb, sources
from gxai.graph.recipe import GraphRecipe
from gxai.io.priors.sources import GeneSetsLike, NetworkLike, as_gene_sets, as_network


def build_graph(
    genes: pd.Index,
    profiles: torch.Tensor,
    gene_sets: GeneSetsLike | None,
    network: NetworkLike | None,
    recipe: GraphRecipe,
    seed: int,
) -> GeneGraph:
    """The union of the sources, or co-expression alone if none is given, changed as the recipe says.

    `profiles` must come from training samples only.
    """
    parts = []
    if gene_sets is not None and recipe.prior:
        parts.append(sources.gene_set_graph(as_gene_sets(gene_sets), genes, profiles))
    if network is not None and recipe.prior:
        parts.append(sources.network_graph(as_network(network), genes))
    if recipe.coexpression or not parts:
        parts.append(sources.coexpression_graph(genes, profiles))
    graph = _perturbed(union(parts), recipe, generator(seed, "graph"))
    if not len(graph.pairs) and recipe.missing < 1:
        raise InputError(
            "The graph has no edges: no two of the model's genes are linked. "
            "Give other gene sets or another network, or neither, to use co-expression."
        )
    n_alone = len(genes) - len(np.unique(graph.pairs))
    note(
        f"Graph: {len(graph.pairs):,} edges. {n_alone:,} genes have no edge, and stay in the model.", METHODS
    )
    return graph


def _perturbed(graph: GeneGraph, recipe: GraphRecipe, random: np.random.Generator) -> GeneGraph:
    if recipe.missing:
        note(f"Graph recipe: a random {recipe.missing:.0%} of the edges are removed.", METHODS)
        graph = perturb.drop_edges(graph, recipe.missing, random)
    if recipe.decoys:
        note(f"Graph recipe: {recipe.decoys:g} random edges are added per edge.", METHODS)
        graph = perturb.add_decoys(graph, recipe.decoys, random)
    if recipe.rewire:
        note("Graph recipe: the edges are rewired at random, so links mean nothing.", METHODS)
        graph = perturb.rewire(graph, random)
    if recipe.relabel:
        note("Graph recipe: the genes trade places at random, so links mean nothing.", METHODS)
        graph = perturb.relabel(graph, random)
    return graph
