"""The pathways and the regulators that differ, from the evidence alone."""

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.biology.pathways import MIN_GENES, Pathways, leading_genes, listed, with_mixed
from gxai.biology.set_tests import SetTests
from gxai.core.genes import locate_genes
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import q_values

# Assumed where there are no samples.
PATHWAY_CORRELATION, TARGET_CORRELATION = 0.1, 0.02


def enrichment(evidence: Evidence, pathways: Pathways, random: np.random.Generator) -> list[pd.DataFrame]:
    """A table for each contrast. Sets are ranked by how far their genes move, up or down, as PADOG ranks them (Tarca et al., 2012).

    p is twice the smaller of two: that the genes move one way, and that they move either way.
    """
    if not len(pathways) or not np.isfinite(evidence.se).any():
        return []
    tests, tables = SetTests(evidence, pathways.members, PATHWAY_CORRELATION), []
    for contrast, (t, either_way) in enumerate(
        zip(evidence.t, tests.either_way(pathways.peers, random), strict=True)
    ):
        merits = pathways.standardised(np.abs(t))
        p = (2 * np.minimum(tests.one_way(contrast)[2], either_way)).clip(max=1)
        table = with_mixed(pathways.table(pathways.enriched(merits), merits, t, MIN_GENES)).drop(
            columns="agreement"
        )
        way = dict(zip(pathways.genes, np.where(t >= 0, "up", "down").tolist(), strict=True))
        table["leading_genes"] = [
            ", ".join(gene for gene in genes.split(", ") if direction in ("mixed", way.get(gene, direction)))
            for genes, direction in zip(table["leading_genes"], table["direction"], strict=True)
        ]
        tables.append(_best_first(table, p))
    return tables


def regulators(evidence: Evidence, network: pd.DataFrame | None, genes: pd.Index) -> list[pd.DataFrame]:
    """A table for each contrast, from `source`, `target` and `weight`. A repressor whose targets rise is down."""
    if network is None or not np.isfinite(evidence.se).any():
        return []
    (rows, names), columns = pd.factorize(network["source"]), locate_genes(network["target"], genes)
    found = columns >= 0
    weights = sparse.csr_array(
        (network["weight"].to_numpy()[found], (rows[found], columns[found])), (len(names), len(genes))
    )
    weights.eliminate_zeros()
    if not (is_tested := np.diff(weights.indptr) >= MIN_GENES).any():
        return []
    tests, tables = SetTests(evidence, weights[is_tested], TARGET_CORRELATION), []
    for contrast, t in enumerate(evidence.t):
        scores, signs, p = tests.one_way(contrast)
        pushes = tests.weights.copy()
        pushes.data *= np.repeat(signs, counts := np.diff(pushes.indptr))
        table = pd.DataFrame({"regulator": names[is_tested], "n_targets": counts, "score": scores})
        table["direction"], table["leading_genes"] = (
            np.where(signs >= 0, "up", "down"),
            listed(leading_genes(pushes, t, MIN_GENES), genes),
        )
        tables.append(_best_first(table, p))
    return tables


def _best_first(table: pd.DataFrame, p: np.ndarray) -> pd.DataFrame:
    return table.assign(p=p, q=q_values(p)).sort_values("score", ascending=False, kind="stable")
