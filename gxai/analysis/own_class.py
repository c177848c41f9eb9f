"""One sample's expression against that of its own class: what is usual, what is absent, and what is unusual."""

from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.comparisons import t_of_each
from gxai.analysis.explained import Explained
from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.analysis.tables import records
from gxai.evidence.multiplicity import LEVEL
from gxai.tasks.covariates import Standardiser
from gxai.tasks.task import Contrast, regression_on

_N_MARKERS = 30
_SHOWN, _ABSENT = 0.5, 0.25  # of the way from the baseline's median to the class's
_OUTLYING = 3  # robust deviations (Hampel, 1974)
_MAD_TO_DEVIATION = 1.4826
_LEAST_PEERS = 8


def _values_beside(fit: Fit, frame: pd.DataFrame, genes: list[str]) -> tuple[pd.DataFrame, pd.Series]:
    """The cohort's values and the sample's, on a log scale, less any covariates' part."""
    task, own = fit.problem.task, fit.steps.align(frame)[0]
    cohort, sample = fit.problem.logarithms(genes), fit.problem.logarithms_of(own, genes)
    if task.covariates is None:
        return cohort, sample
    inputs = task.standard_covariates.numpy()
    known = Standardiser.of(task.covariates.to_numpy())(own[fit.steps.n_genes :])
    effects = regression_on(inputs, (cohort - cohort.mean()).fillna(0).to_numpy())
    return cohort - inputs @ effects, sample - known @ effects


def ranges_of(values: pd.Series, labels: pd.Series) -> dict[str, list[float]]:
    """Each class's median, between the limits of the middle 90%."""
    found = values.groupby(labels).quantile([0.05, 0.5, 0.95]).dropna()
    return {name: each.tolist() for name, each in found.groupby(level=0)}


def against_own_class(
    analysis: Analysis, explained: Explained, frame: pd.DataFrame, position: int | None, own: Contrast
) -> dict[str, Any] | None:
    """Markers are the ranking's best genes that also differ. Only those of some class can be unusual, or noise would be."""
    genes, fit, task = analysis.tables["genes"], explained.fit, analysis.problem.task
    genes = genes.query("model == @fit.model and method == @explained.method and subtype == 0")
    genes = genes[~(genes["q"] >= LEVEL)] if "q" in genes else genes
    best = genes.groupby("class").head(_N_MARKERS)[["class", "gene"]]
    tests = t_of_each(analysis.tables["differences"], task)
    markers = best.merge(tests.query("t_q < @LEVEL")[["class", "gene", "t"]])
    is_other = np.arange(len(own.samples)) != position
    if markers.empty or (own.samples & is_other).sum() < _LEAST_PEERS:
        return None
    cohort, sample = _values_beside(fit, frame, markers["gene"].unique().tolist())
    peers, baseline = cohort[own.samples & is_other], cohort[own.baseline & is_other].median()
    centre = peers.median()
    # A gene that is 0 in most samples has next to no median deviation.
    spread = (_MAD_TO_DEVIATION * (peers - centre).abs().median()).clip(lower=peers.std() / 2)
    reached = (peers - baseline) / (centre - baseline)
    table = pd.DataFrame(
        {
            "value": sample,
            "z": (sample - centre) / spread.replace(0, np.nan),
            "reached": (sample - baseline) / (centre - baseline).replace(0, np.nan),
            "direction": np.where(centre >= baseline, "up", "down"),
            "share_lacking": (reached < _ABSENT).mean(),
        }
    ).rename_axis("gene")
    mine = table.loc[markers.loc[markers["class"] == own.name, "gene"]].dropna(subset="reached")
    absent = mine[mine["reached"] < _ABSENT]
    is_outside = (sample < peers.quantile(0.05)) | (sample > peers.quantile(0.95))
    odd = table[(table["z"].abs() >= _OUTLYING) & is_outside].drop(index=absent.index, errors="ignore")
    same_way = markers[markers["gene"].map(odd["z"]) * markers["t"] > 0]
    typical = same_way.groupby("gene")["class"].first()
    odd = odd.assign(direction=np.where(odd["z"] > 0, "up", "down"), marker_of=typical.reindex(odd.index))
    counts = (reached[mine.index] >= _SHOWN).sum(axis=1).quantile([0.05, 0.95], interpolation="nearest")

    def listed(rows: pd.DataFrame, *columns: str) -> list[dict[str, Any]]:
        found = records(rows[["direction", "value", "z", *columns]].reset_index())
        return [row | {"ranges": ranges_of(cohort[row["gene"]], task.labels)} for row in found]

    return {
        "class": own.name,
        "n_peers": len(peers),
        "n_markers": len(mine),
        "peers_show": counts.tolist(),
        "usual": listed(mine[mine["reached"] >= _SHOWN]),
        "absent": listed(absent, "share_lacking"),
        "unusual": listed(odd.sort_values("z", key=abs, ascending=False), "marker_of"),
    }
