"""What another tool's table of results says of pathways, regulators and modules."""

import numpy as np
import pandas as pd
import scipy

from gxai.analysis.differing import Differing
from gxai.analysis.problem import Knowledge
from gxai.analysis.settings import Settings
from gxai.analysis.tables import joined
from gxai.core.messages import note
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import q_values


def interpreted(results: pd.DataFrame, knowledge: Knowledge, settings: Settings) -> dict[str, pd.DataFrame]:
    """The table's own fold changes, t, p and q stay as they are."""
    parts = []
    for name, rows in results.reindex(columns=["class", "gene", "log2_fold_change", "t", "p", "q"]).groupby(
        "class", sort=False
    ):
        t, p = rows["t"].to_numpy(), rows["p"].to_numpy()
        if rows["p"].isna().all():
            note("A ranked list has no p, so no gene gets a q. Its typical gene is taken not to differ.")
            t = _as_normal(t)
        differing = Differing(
            [name], pd.Index(rows["gene"]), Evidence.of_statistics(t, p), knowledge, settings
        )
        given = {column: rows[column].to_numpy() for column in ("log2_fold_change", "t", "p")} | {
            "t_q": q_values(p) if rows["q"].isna().all() else rows["q"].to_numpy(),
            "se": (rows["log2_fold_change"] / rows["t"].where(rows["t"] != 0)).abs().to_numpy(),
        }
        margin = given["se"] * differing.evidence.margin[0]
        given |= {
            "effect_low": given["log2_fold_change"] - margin,
            "effect_high": given["log2_fold_change"] + margin,
        }
        tables = differing.tables() | differing.modules()
        tables["differences"] = tables["differences"].assign(**given)
        tables["comparisons"] = pd.DataFrame(
            [{"class": name, "meaning": "what the table compared; up is a positive fold change or score"}]
        )
        parts.append({each: [table] for each, table in tables.items()})
    return joined(parts)


def _as_normal(scores: np.ndarray) -> np.ndarray:
    """Scores of unknown units, as z. The upper quartile of |z| is 3.6 times its lower, and that of -log p 4.8 times."""
    low, middle, high = np.quantile(np.abs(scores[scores != 0]), [0.25, 0.5, 0.75])
    if high < 4.2 * low:
        return scores * scipy.special.ndtri(0.75) / middle
    return -np.sign(scores) * scipy.special.ndtri_exp(-np.log(2) * (1 + np.abs(scores) / middle))
