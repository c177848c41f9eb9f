"""Agreement of a ranking with planted genes (FA) or edges (EA)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gxai.core.gene_graph import GeneGraph, pair_keys
from gxai.core.genes import locate_genes
from gxai.core.ranking import best_first
from gxai.core.truth import Planted


@dataclass(frozen=True, eq=False)
class Answer:
    """Which of the ranked units are true, and how many true ones there are to find."""

    is_true: np.ndarray
    count: int

    @property
    def chance(self) -> float:
        """What a random ranking gets on average."""
        return float(self.is_true.mean() * min(1, len(self.is_true) / self.count))

    def agreement(self, scores: np.ndarray, shuffle: np.ndarray) -> float:
        """The share of the true units that lie among as many top-ranked ones."""
        n_top = min(self.count, len(scores))
        top = scores >= np.partition(scores, -n_top)[-n_top]
        if top.sum() > n_top:  # only a tie at the cut needs the whole ranking
            top = best_first(scores, shuffle)[:n_top]
        return float(self.is_true[top].sum() / self.count)


def true_genes(planted: Planted, genes: pd.Index) -> Answer:
    """A true gene that the model dropped counts as missed."""
    return Answer(np.isin(np.arange(len(genes)), locate_genes(planted.genes, genes)), len(set(planted.genes)))


def true_edges(planted: Planted, graph: GeneGraph) -> Answer:
    """Only edges of the graph can be ranked, so only they count."""
    pairs = locate_genes([gene for edge in planted.edges for gene in edge], graph.genes).reshape(-1, 2)
    known = pair_keys(pairs[(pairs >= 0).all(axis=1)], len(graph.genes))
    is_true = np.isin(pair_keys(graph.pairs, len(graph.genes)), known)
    return Answer(is_true, int(is_true.sum()))
