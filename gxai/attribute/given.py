"""Another tool's scores as an explanation of a model, so that the same measures judge them."""

import numpy as np
import pandas as pd

from gxai.attribute.question import question_of
from gxai.core.errors import InputError, some
from gxai.core.explanation import Explanation
from gxai.core.gene_graph import GeneGraph, mean_of_edges, pair_keys
from gxai.core.genes import locate_genes
from gxai.core.scores import ScoresLike, frames_of, has_only_edges, rows_for
from gxai.models.fitted import Fitted


def as_explanation(
    model: Fitted,
    frame: pd.DataFrame,
    scores: ScoresLike,
    *,
    reference: object | None = None,
    baseline: pd.DataFrame | None = None,
    target: object | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> Explanation:
    """Samples, genes and edges are matched by name. Targets and baselines are those that `explain` would take."""
    question, graph = question_of(model, frame, reference, baseline, target, device), model.graph_
    given = frames_of(scores, directed=graph is not None and graph.directed)
    genes, edges = rows_for(given.genes, frame.index), None
    if given.edges is not None and graph is not None:
        edges = _on_graph(rows_for(given.edges, frame.index), graph)
    if graph is not None and edges is not None and has_only_edges(scores):
        values = np.stack([mean_of_edges(row, graph.pairs, len(graph.genes)) for row in edges.to_numpy()])
    else:
        values = _taken(genes, locate_genes(model.genes_, genes.columns), model.genes_, "genes", "genes_")
    return question.answered(values, {}, edges=edges, method="given scores", options={}, seed=seed)


def _on_graph(edges: pd.DataFrame, graph: GeneGraph) -> pd.DataFrame:
    n_genes = len(graph.genes)
    ends = np.stack(
        [locate_genes(edges.columns.get_level_values(end).astype(str), graph.genes) for end in (0, 1)], axis=1
    )
    known = np.flatnonzero((ends >= 0).all(axis=1))
    own, wanted = (
        each @ [n_genes, 1] if graph.directed else pair_keys(each, n_genes)
        for each in (ends[known], graph.pairs)
    )
    positions = np.append(known, -1)[pd.Index(own).get_indexer(wanted)]
    return pd.DataFrame(
        _taken(edges, positions, graph.edges, "edges", "graph_.edges"), edges.index, graph.edges
    )


def _taken(
    scores: pd.DataFrame, positions: np.ndarray, names: pd.Index, units: str, attribute: str
) -> np.ndarray:
    if len(lacking := names[positions < 0]):
        raise InputError(
            f"{len(lacking):,} of the model's {len(names):,} {units} have no score: {some(lacking)}. The scores are for "
            f"{some(scores.columns, 3)}. To give the others 0, use `scores.reindex(columns=model.{attribute}, fill_value=0)`."
        )
    return scores.to_numpy()[:, positions]
