"""Gene sets and networks, from files or from values in memory."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TypeAlias

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.gene_sets import GeneSets
from gxai.io.priors.gene_sets import read_gene_sets
from gxai.io.priors.network import read_network

GeneSetsLike = str | PathLike[str] | Mapping[str, Iterable[str]]
NetworkLike: TypeAlias = str | PathLike[str] | pd.DataFrame | GeneGraph


def as_gene_sets(source: GeneSetsLike) -> GeneSets:
    """Gene sets from a file or a mapping."""
    return GeneSets(source) if isinstance(source, Mapping) else read_gene_sets(source)


def as_network(source: NetworkLike) -> pd.DataFrame:
    """Source, target and weight, from a file, a graph or a frame that starts with two columns of genes."""
    if isinstance(source, GeneGraph):
        source = source.to_frame()
    if not isinstance(source, pd.DataFrame):
        return read_network(source)
    if source.shape[1] < 2:
        raise InputError("A network needs two columns of genes, `source` and `target`.")
    ends = source[["source", "target"]] if {"source", "target"} <= set(source) else source.iloc[:, :2]
    edges = ends.astype(str).set_axis(["source", "target"], axis=1)
    return edges.assign(weight=source.get("weight", 1.0))
