"""Scores from anywhere, as a frame for the genes and one for the edges."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.explanation import Explanation
from gxai.core.gene_graph import GeneGraph, mean_of_edges, pair_keys

ScoresLike: TypeAlias = Explanation | pd.DataFrame | pd.Series | tuple[Any, Any]

FOR_ALL = "(every sample)"  # the row of a Series


class Frames(NamedTuple):
    """Samples are the rows. Where only edges were scored, a gene has the mean of its edges."""

    genes: pd.DataFrame
    edges: pd.DataFrame | None

    @property
    def graph(self) -> GeneGraph | None:
        if self.edges is None:
            return None
        pairs = ends_among(self.edges.columns, self.genes.columns)
        if (pairs < 0).any():
            strays = self.edges.columns[(pairs < 0).any(axis=1)]
            raise InputError(f"The edges {some(strays)} have a gene with no score. Score those genes too.")
        return GeneGraph(
            self.genes.columns, pairs, np.ones(len(pairs), np.float32), np.zeros(len(pairs), np.uint8)
        )


def ends_among(edges: pd.MultiIndex, genes: pd.Index) -> np.ndarray:
    return np.stack([genes.get_indexer(edges.get_level_values(end).astype(str)) for end in (0, 1)], axis=1)


def frames_of(scores: ScoresLike, *, directed: bool = False) -> Frames:
    """Unless the edges are `directed`, two directions of one get their mean."""
    if isinstance(scores, Explanation):
        return Frames(scores.genes, scores.edges)
    given = [
        _checked(each) for each in (scores if isinstance(scores, tuple) else [scores]) if each is not None
    ]
    by_levels = {each.columns.nlevels: each for each in given}
    if not given or len(by_levels) < len(given) or not set(by_levels) <= {1, 2}:
        raise InputError(
            "Give a frame of samples x genes, one whose columns are (source, target), or both as a pair."
        )
    genes, edges = by_levels.get(1), by_levels.get(2)
    if genes is not None:
        genes = genes.set_axis(genes.columns.astype(str), axis=1)
    if edges is None:
        return Frames(genes, None)
    ends = pd.Index(
        np.concatenate([edges.columns.get_level_values(end).astype(str) for end in (0, 1)])
    ).unique()
    if not directed:
        keys = pair_keys(ends_among(edges.columns, ends), len(ends))
        edges = (
            edges.T.groupby(keys, sort=False)
            .mean()
            .T.set_axis(edges.columns[~pd.Index(keys).duplicated()], axis=1)
        )
    if genes is None:
        pairs = ends_among(edges.columns, ends)
        genes = pd.DataFrame(
            [mean_of_edges(row, pairs, len(ends)) for row in edges.to_numpy()], edges.index, ends
        )
    return Frames(genes, edges if edges.index.equals(genes.index) else rows_for(edges, genes.index))


def has_only_edges(scores: ScoresLike) -> bool:
    parts = scores if isinstance(scores, tuple) else [scores]
    return all(
        isinstance(each, pd.DataFrame | pd.Series) and each.axes[-1].nlevels == 2
        for each in parts
        if each is not None
    )


def rows_for(scores: pd.DataFrame, samples: pd.Index) -> pd.DataFrame:
    if scores.index.equals(samples):
        return scores
    if list(scores.index) == [FOR_ALL]:
        return scores.iloc[np.zeros(len(samples), int)].set_axis(samples)
    if not scores.index.is_unique:
        raise InputError("The scores' sample ids repeat. Give the very frame that was explained.")
    if len(lacking := samples.difference(scores.index, sort=False)):
        is_turned = lacking.isin(scores.columns.get_level_values(0)).all()
        cure = "Samples must be the rows: give `scores.T`." if is_turned else "Explain them first."
        raise InputError(f"The explanation does not cover {some(lacking)}. {cure}")
    return scores.loc[samples]


def _checked(scores: Any) -> pd.DataFrame:
    if isinstance(scores, pd.Series):
        scores = scores.to_frame(FOR_ALL).T
    if not isinstance(scores, pd.DataFrame) or scores.empty:
        raise InputError(
            f"Scores must be what `gxai.explain` returned, or a DataFrame that names its samples and genes, not this {type(scores).__name__}."
        )
    if not scores.columns.is_unique:
        raise InputError(
            f"{some(scores.columns[scores.columns.duplicated()])} have several scores. Keep one each."
        )
    try:
        values = scores.to_numpy(np.float64)
    except (TypeError, ValueError):
        raise InputError(
            f"Scores must be numbers, and {some(scores.select_dtypes(exclude='number'))} are not."
        ) from None
    if (is_bad := ~np.isfinite(values).all(axis=0)).any():
        raise InputError(
            f"{some(scores.columns[is_bad])} have missing or infinite scores. Fill them, as with `fillna(0)`."
        )
    # Rankings are made in single precision, in which very small or very large scores would tie.
    size = np.abs(values).max() or 1
    return pd.DataFrame(
        (values if 1e-20 < size < 1e20 else values / size).astype(np.float32), scores.index, scores.columns
    )
