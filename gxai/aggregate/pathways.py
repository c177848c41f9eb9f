"""Pathway scores as a table."""

import numpy as np
import pandas as pd

from gxai.aggregate.class_scores import directions
from gxai.probes.pathway_units import PathwayUnits

_N_LISTED = 20
# A set joins the family of a better one that holds this share of its leading genes' score.
_KINSHIP = 0.5


def pathway_table(
    units: PathwayUnits, scores: np.ndarray, genes: np.ndarray, shifts: np.ndarray
) -> pd.DataFrame:
    """From a score per pathway, and a score and a shift per gene. Directions are those of the leading genes."""
    names, positive = units.genes.to_numpy(), np.maximum(genes, 0).astype(np.float64) + 1e-30
    balance, listed, family = np.empty(len(units)), [""] * len(units), np.arange(len(units))
    by_gene, is_head = units.members.T.tocsr(), np.zeros(len(units), bool)
    for at in np.argsort(-scores, kind="stable"):
        leading = units.leading(at, genes)
        shares = positive[leading] / positive[leading].sum()
        balance[at], listed[at] = (
            shares @ np.where(shifts[leading] >= 0, 1, -1),
            ", ".join(names[leading[:_N_LISTED]]),
        )
        held = shares @ by_gene[leading] * is_head
        is_head[at] = held.max() < _KINSHIP
        if not is_head[at]:
            family[at] = np.where(held >= _KINSHIP, scores, -np.inf).argmax()
    columns = {
        "pathway": units.names,
        "n_genes": units.sizes,
        "score": scores,
        "direction": directions(balance),
    }
    return pd.DataFrame(
        columns
        | {"agreement": (1 + np.abs(balance)) / 2, "leading_genes": listed, "family": units.names[family]}
    )
