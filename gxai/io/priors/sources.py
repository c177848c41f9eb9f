"""Gene sets and networks, from files or from values in memory."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.gene_sets import GeneSets
from gxai.io.priors.directions import note_directions, note_graph_directions
from gxai.io.priors.gene_sets import long_columns, read_gene_sets, sets_of_pairs
from gxai.io.priors.network import read_network

GeneSetsLike: TypeAlias = str | PathLike[str] | Mapping[str, Iterable[str]] | pd.DataFrame
NetworkLike: TypeAlias = str | PathLike[str] | pd.DataFrame | GeneGraph | Any  # a networkx graph too


def as_gene_sets(source: GeneSetsLike) -> GeneSets:
    """Gene sets from a file, a mapping, or a frame with a row for each set and gene."""
    if isinstance(source, pd.DataFrame):
        if (columns := long_columns(list(map(str, source.columns)))) is None:
            raise InputError(
                "A table of gene sets needs the columns `source`, for the set, and `target`, for the gene."
            )
        pairs = source.iloc[:, list(columns)].dropna().astype(str)
        return sets_of_pairs(pairs.iloc[:, 0].tolist(), pairs.iloc[:, 1].tolist())
    return GeneSets(source) if isinstance(source, Mapping) else read_gene_sets(source)


def as_network(source: NetworkLike) -> pd.DataFrame:
    """Source, target and weight, from a file, a graph or a frame that starts with two columns of genes."""
    if isinstance(source, GeneGraph):
        source = source.to_frame()
    if hasattr(source, "adj") and hasattr(source, "edges"):
        note_graph_directions(source)
        links = list(source.edges(data="weight", default=1.0))
        source = pd.DataFrame(links, columns=["source", "target", "weight"])
    elif isinstance(source, pd.DataFrame):
        note_directions(source.items())
    else:
        return read_network(source)
    if source.shape[1] < 2:
        raise InputError("A network needs two columns of genes, `source` and `target`.")
    ends = source[["source", "target"]] if {"source", "target"} <= set(source) else source.iloc[:, :2]
    edges = ends.astype(str).set_axis(["source", "target"], axis=1)
    return edges.assign(weight=source.get("weight", 1.0))
