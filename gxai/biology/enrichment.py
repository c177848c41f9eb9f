"""The pathways and the regulators that differ, from the evidence alone."""

import numpy as np
import pandas as pd

from gxai.biology.activity import targets_of
from gxai.biology.pathways import MIN_GENES, Pathways, leading_genes, listed, with_mixed
from gxai.biology.set_tests import SetTests
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import q_values

# Assumed where there are no samples.
PATHWAY_CORRELATION, TARGET_CORRELATION = 0.1, 0.02


def enrichment(evidence: Evidence, pathways: Pathways, random: np.random.Generator) -> list[pd.DataFrame]:
    """A table for each contrast. Sets are ranked by how far their genes move, up or down.

    score = sqrt(size) * the mean of standardised |t|: PADOG's statistic (Tarca et al., 2012) without its gene weights.
    p is twice the smaller of two (Bonferroni): that the genes move one way, and that they move either way. See `SetTests`.
    """
    if not len(pathways) or not np.isfinite(evidence.se).any():
        return []
    tests, tables = SetTests(evidence, pathways.members, PATHWAY_CORRELATION), []
    either_way = tests.either_way(pathways.peers, random)
    for contrast, t in enumerate(evidence.t):
        merits = pathways.standardised(np.abs(t))
        p = (2 * np.minimum(tests.one_way(contrast)[2], either_way[contrast])).clip(max=1)
        table = with_mixed(pathways.table(pathways.enriched(merits), merits, t, MIN_GENES))
        way = dict(zip(pathways.genes, np.where(t >= 0, "up", "down").tolist(), strict=True))
        table["leading_genes"] = [
            ", ".join(gene for gene in genes.split(", ") if direction in ("mixed", way.get(gene, direction)))
            for genes, direction in zip(table["leading_genes"], table["direction"], strict=True)
        ]
        tables.append(_best_first(table.drop(columns="agreement"), p))
    return tables


def regulators(evidence: Evidence, network: pd.DataFrame | None, genes: pd.Index) -> list[pd.DataFrame]:
    """A table for each contrast, from `source`, `target` and `weight`. A repressor whose targets rise is down.

    The score and p are those of `SetTests.one_way`, with the regulator's signed weights on its targets.
    """
    if network is None or not np.isfinite(evidence.se).any():
        return []
    names, weights = targets_of(network, genes)
    if not len(names):
        return []
    tests, tables = SetTests(evidence, weights, TARGET_CORRELATION), []
    for contrast, t in enumerate(evidence.t):
        scores, signs, p = tests.one_way(contrast)
        pushes, counts = tests.weights.copy(), np.diff(tests.weights.indptr)
        pushes.data *= np.repeat(signs, counts)
        table = pd.DataFrame({"regulator": names, "n_targets": counts, "score": scores})
        table["direction"] = np.where(signs >= 0, "up", "down")
        table["leading_genes"] = listed(leading_genes(pushes, t, MIN_GENES), genes)
        tables.append(_best_first(table, p))
    return tables


def _best_first(table: pd.DataFrame, p: np.ndarray) -> pd.DataFrame:
    return table.assign(p=p, q=q_values(p)).sort_values("score", ascending=False, kind="stable")
