"""Agreement of a ranking with planted genes (FA) or edges (EA)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import prototype_of
from gxai.core.gene_graph import GeneGraph, pair_keys
from gxai.core.genes import locate_genes
from gxai.core.ranking import best_first
from gxai.core.scores import Frames
from gxai.core.seeds import generator
from gxai.core.truth import Planted, Truth

AGREEMENTS = {"gene": "fa", "edge": "ea"}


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

    def auroc(self, scores: np.ndarray) -> float:
        """The chance that a true unit outscores a false one. A tie counts half, and a true unit with no score loses."""
        false, true = np.sort(scores[~self.is_true]), scores[self.is_true]
        if not len(false) or not len(true):
            return np.nan
        n_beaten = (false.searchsorted(true) + false.searchsorted(true, "right")).sum() / 2
        return float(n_beaten / len(false) / self.count)


def true_genes(planted: Planted, genes: pd.Index) -> Answer:
    """A true gene that the model dropped counts as missed."""
    return Answer(np.isin(np.arange(len(genes)), locate_genes(planted.genes, genes)), len(set(planted.genes)))


def true_edges(planted: Planted, graph: GeneGraph, is_whole: bool = True) -> Answer:
    """Of a model's whole graph, only its edges count. Where edges were merely listed, a true one that is not counts as missed."""
    pairs = locate_genes([gene for edge in planted.edges for gene in edge], graph.genes).reshape(-1, 2)
    known = pair_keys(pairs[(pairs >= 0).all(axis=1)], len(graph.genes))
    is_true = np.isin(pair_keys(graph.pairs, len(graph.genes)), known)
    return Answer(is_true, int(is_true.sum()) if is_whole else len(set(map(frozenset, planted.edges))))


class Judge:
    """Scores of these genes and edges against one subclass's truth. Each row has the number of samples that it stands for."""

    def __init__(
        self,
        planted: Planted,
        genes: pd.Index,
        graph: GeneGraph | None,
        seed: int,
        *,
        with_auroc: bool = False,
        is_whole: bool = True,
    ) -> None:
        self.graph, self.with_auroc = graph, with_auroc
        self.genes, self.edges = true_genes(planted, genes), graph and true_edges(planted, graph, is_whole)
        random = generator(seed, "agreement")
        self.gene_ties = random.permutation(len(genes))
        self.edge_ties = random.permutation(len(graph.pairs) if graph else 0)

    def rows(self, scope: str, count: int, genes: np.ndarray, edges: np.ndarray | None) -> Iterator[dict]:
        def judged(unit: str, answer: Answer, scores: np.ndarray, ties: np.ndarray) -> list[dict]:
            common, value = {"unit": unit, "scope": scope, "n": count}, answer.agreement(scores, ties)
            found = [common | {"metric": AGREEMENTS[unit], "value": value, "chance": answer.chance}]
            if self.with_auroc:
                found.append(common | {"metric": "auroc", "value": answer.auroc(scores), "chance": 0.5})
            return found

        if self.genes.count:
            yield from judged("gene", self.genes, genes, self.gene_ties)
        if self.graph and self.edges and self.edges.count and edges is not None:
            found = judged("edge", self.edges, edges, self.edge_ties)
            # What gene scores alone achieve: each edge ranked by the sum of its two ends.
            by_ends = genes[self.graph.pairs[:, 0]] + genes[self.graph.pairs[:, 1]]
            found[0]["endpoint_baseline"] = self.edges.agreement(by_ends, self.edge_ties)
            yield from found


def agreement_rows(
    scores: Frames, subclasses: np.ndarray, truth: Truth, seed: int, is_whole: bool = True
) -> list[dict]:
    """Of each sample, and of each true subclass's prototype."""
    genes, graph, found = scores.genes.to_numpy(), scores.graph, list[dict]()
    edges = None if scores.edges is None else scores.edges.to_numpy()
    for subclass in sorted(set(subclasses) & set(truth.subclasses)):
        judge = Judge(
            truth.subclasses[subclass], scores.genes.columns, graph, seed, with_auroc=True, is_whole=is_whole
        )
        rows = np.flatnonzero(subclasses == subclass)
        for row in rows:
            found += judge.rows("local", 1, genes[row], None if edges is None else edges[row])
        merged = prototype_of(genes, np.empty(0), edges, rows, 0, np.arange(len(genes)))
        found += judge.rows("global", len(rows), merged.genes, merged.edges)
    return found
