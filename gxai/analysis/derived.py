"""Tables that are worked out from a run when they are asked for, so that every run has them."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy

from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.core.patients import patient_weights
from gxai.core.scale import rescaled
from gxai.models.fitted import internals

_N_GENES, _MOST_SAMPLES, _N_POINTS = 30, 400, 101


def logarithms(fit: Fit, frame: pd.DataFrame | None = None, genes: list[str] | None = None) -> pd.DataFrame:
    """Samples x genes, by default the fit's, on a log scale, before any standardising."""
    steps = internals(fit.members[0].estimator).preprocessor
    frame = fit.study.data.frame if frame is None else frame
    values = rescaled(frame.to_numpy(np.float32), steps.scale, True, steps.shares)
    wanted = fit.genes if genes is None else pd.Index(genes)
    return pd.DataFrame(
        values[:, fit.study.data.frame.columns.get_indexer(wanted)], frame.index, wanted, copy=False
    )


def _centred(fit: Fit) -> np.ndarray:
    """Less what any covariates explain."""
    steps = internals(fit.members[0].estimator).preprocessor
    rows = rescaled(fit.study.data.frame.to_numpy(np.float32), steps.scale, steps.take_logarithm)[
        :, fit.gene_keys
    ]
    return fit.study.task.residuals(rows)


def plain_statistics(fit: Fit) -> pd.DataFrame:
    """Contrasts x genes, from all samples."""
    task, rows = fit.study.task, _centred(fit)
    return pd.DataFrame(
        np.stack([task.statistic(rows, each) for each in task.contrasts]), fit.study.names, fit.genes
    )


def _differences(analysis: Analysis) -> pd.DataFrame:
    """Each gene's fold change and plain test."""
    fit = analysis.fits[analysis.leading_models[0]]
    task, t, parts = fit.study.task, plain_statistics(fit), []
    rows = task.residuals(logarithms(fit).to_numpy())
    for contrast in task.contrasts:
        own, others = (
            patient_weights(task.patient_codes, np.flatnonzero(each))
            for each in (contrast.samples, contrast.baseline)
        )
        freedom = max(1, task.freedom(contrast))
        sizes = t.loc[contrast.name].abs().fillna(0)
        columns = {"log2_fold_change": (own - others) @ rows, "t": t.loc[contrast.name]}
        columns["t_q"] = scipy.stats.false_discovery_control(2 * scipy.stats.t.sf(sizes, freedom))
        columns["t_rank"] = sizes.rank(ascending=False, method="min").astype(int)
        parts.append(pd.DataFrame({"class": contrast.name, "gene": fit.genes} | columns))
    return pd.concat(parts, ignore_index=True)


def _roc(analysis: Analysis) -> pd.DataFrame:
    """Each side against all others, from held-out predictions."""
    from sklearn.metrics import roc_auc_score, roc_curve

    task, grid, parts = analysis.study.task, np.linspace(0, 1, _N_POINTS), []
    for model, fit in analysis.fits.items():
        weights = patient_weights(task.patient_codes, np.flatnonzero(fit.tested))[fit.tested]
        for contrast in task.contrasts:
            given = contrast.samples[fit.tested], task.probability(fit.predicted[fit.tested], contrast.output)
            false, true, _ = roc_curve(*given, sample_weight=weights)
            curve = {
                "false_positive": [0, *grid],
                "true_positive": [0, *true[false.searchsorted(grid, "right") - 1]],
            }
            parts.append(
                pd.DataFrame(
                    {
                        "model": model,
                        "class": contrast.name,
                        "auc": roc_auc_score(*given, sample_weight=weights),
                    }
                    | curve
                )
            )
    return pd.concat(parts, ignore_index=True)


def _values(analysis: Analysis) -> pd.DataFrame:
    """Samples x every ranking's best genes, less any covariates' part, by side. Of a large cohort, only some."""
    fit, task = analysis.fits[analysis.leading_models[0]], analysis.study.task
    best = (
        analysis.tables["genes"]
        .query("subtype == 0")
        .groupby(["model", "method", "class"])
        .head(_N_GENES)["gene"]
    )
    labels = task.labels.sort_values(kind="stable")
    labels = labels.groupby(labels).head(max(_MOST_SAMPLES // labels.nunique(), 10))
    values = logarithms(fit).reindex(columns=best.unique())
    centred = np.nan_to_num((values - values.mean()).to_numpy(np.float32))
    values = (values - (centred - task.unexplained(centred))).loc[labels.index]
    return values.set_axis(pd.MultiIndex.from_arrays([labels, labels.index], names=["class", "sample"]))


def _covariates(analysis: Analysis) -> pd.DataFrame:
    """What the label table says of each sample, with numbers as numbers unless that would change them."""
    known = analysis.study.data.covariates
    table = pd.DataFrame(index=analysis.study.data.frame.index)
    for name, text in () if known is None else known.replace("", None).items():
        numbers = pd.to_numeric(text, errors="coerce")
        is_numeric = numbers.count() == text.count() and not text.dropna().str.match(r"0\d").any()
        table[name] = (
            numbers
            if is_numeric
            else text.map({"True": True, "False": False})
            if set(text) <= {"True", "False"}
            else text.astype("category")
        )
    return table


DERIVED: dict[str, Callable[[Analysis], pd.DataFrame]] = {
    "differences": _differences,
    "roc": _roc,
    "values": _values,
    "annotations": _covariates,
}
