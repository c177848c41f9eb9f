"""The metrics of a class's explanations: prediction gaps, and agreement with a planted truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import Prototype, prototype_of
from gxai.analysis.explained import Explained
from gxai.core.seeds import generator
from gxai.core.truth import Truth
from gxai.evaluate.agreement import true_edges, true_genes

KEYS = ["unit", "scope", "metric"]
_GAPS = {
    **{("local", name): name for name in ("pgi", "pgu", "pgr")},
    ("global", "pgi"): "global_pgi",
    ("global", "pgu"): "global_pgu",
    ("global", "pgr"): "pgr",
}
_VALUES = ["value", "chance", "endpoint_baseline"]


def measure(explained: Explained, truth: Truth | None) -> list[dict]:
    """Rows for `pool`, each with the number of samples behind it. The reference class does not count."""
    if not explained.contrast.measured:
        return []
    rows = [
        {"unit": unit, "scope": scope, "metric": metric, "value": gaps[column], "n": len(explained.samples)}
        for unit, (gaps, _) in explained.gaps.items()
        for (scope, metric), column in _GAPS.items()
    ]
    return rows if truth is None else [*rows, *recovery(explained, truth)]


def pool(rows: list[dict]) -> pd.DataFrame:
    """One row per unit, scope and metric: the mean over samples."""
    table = pd.DataFrame(rows, columns=[*KEYS, *_VALUES, "n"]).astype(dict.fromkeys([*_VALUES, "n"], float))
    table[_VALUES] = table[_VALUES].mul(table["n"], axis=0)
    sums = table.groupby(KEYS, sort=False).sum(min_count=1)
    return sums[_VALUES].div(sums["n"], axis=0).reset_index()


def recovery(explained: Explained, truth: Truth) -> Iterator[dict]:
    """FA and EA, with every sample judged against its own subclass's truth.

    The ranking is the sample's own ("local"), that of the subtype found for it ("global"), or that of
    its true subclass ("given", as in the paper).
    """
    from sklearn.metrics import adjusted_rand_score

    subclasses = np.array([truth.samples.get(sample, "") for sample in explained.samples])
    for subclass in sorted(set(subclasses) & set(truth.subclasses)):
        yield from _recover(explained, truth, subclass, np.flatnonzero(subclasses == subclass))
    if set(subclasses) <= set(truth.subclasses):
        index = adjusted_rand_score(subclasses, explained.subtypes)
        yield {
            "unit": "sample",
            "scope": "global",
            "metric": "ari",
            "value": index,
            "chance": 0.0,
            "n": len(subclasses),
        }


def _recover(explained: Explained, truth: Truth, subclass: str, rows: np.ndarray) -> Iterator[dict]:
    fit, planted = explained.fit, truth.subclasses[subclass]
    graph = None if explained.edges is None else fit.graph
    genes, edges = true_genes(planted, fit.genes), graph and true_edges(planted, graph)
    random = generator(fit.problem.settings.seed, "agreement")
    gene_ties = random.permutation(len(fit.genes))
    edge_ties = random.permutation(len(graph.pairs) if graph else 0)

    def judge(
        scope: str, count: int, gene_scores: np.ndarray, edge_scores: np.ndarray | None
    ) -> Iterator[dict]:
        common = {"scope": scope, "n": count}
        if genes.count:
            value = genes.agreement(gene_scores, gene_ties)
            yield common | {"unit": "gene", "metric": "fa", "value": value, "chance": genes.chance}
        if graph and edges and edges.count and edge_scores is not None:
            value = edges.agreement(edge_scores, edge_ties)
            # What gene scores alone achieve: each edge ranked by the sum of its two ends.
            endpoints = edges.agreement(
                gene_scores[graph.pairs[:, 0]] + gene_scores[graph.pairs[:, 1]], edge_ties
            )
            result = {"value": value, "chance": edges.chance, "endpoint_baseline": endpoints}
            yield common | {"unit": "edge", "metric": "ea"} | result

    def judge_group(scope: str, count: int, prototype: Prototype) -> Iterator[dict]:
        return judge(scope, count, prototype.genes, prototype.edges)

    for row in rows:
        yield from judge(
            "local", 1, explained.genes[row], None if explained.edges is None else explained.edges[row]
        )
    for subtype, count in zip(*np.unique(explained.subtypes[rows], return_counts=True), strict=True):
        yield from judge_group("global", count, explained.prototypes[subtype])
    unused = np.zeros(len(fit.genes))  # the shifts, which are slow to find for a subclass of each patient
    given = prototype_of(explained.genes, unused, explained.edges, rows, 0, explained.patients)
    yield from judge_group("given", len(rows), given)
