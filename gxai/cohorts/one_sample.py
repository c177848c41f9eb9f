"""`gxai explain --data`: one sample of another cohort, as `apply` would predict it there."""

from collections.abc import Sequence

import pandas as pd

from gxai.analysis.describe import performance_tables
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joined
from gxai.cohorts.matching import SecondCohort
from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import muted, warn
from gxai.tasks.classification import Classification
from gxai.tasks.dataset import Dataset


def for_new_sample(
    analysis: Analysis, data: Dataset, sample: str, models: Sequence[str]
) -> tuple[Analysis, pd.DataFrame, list[str]]:
    """The analysis whose models can read the sample, what they read, and the covariates that it lacks."""
    if sample not in data.frame.index:
        raise unknown("sample", sample, data.frame.index)
    problem, at = analysis.problem, data.frame.index.get_loc(sample)
    cohort = SecondCohort.of(analysis.fits[problem.settings.models[0]], data)
    if cohort.unfamiliar[at]:
        raise InputError(
            f"{sample!r} looks like nothing in the run's cohort, or lacks most of its values, so it gets no prediction. "
            "Check that it is of the same tissue, and was measured like the other samples of its file."
        )
    if not cohort.has_level:
        raise InputError(
            "The file was measured in another way, and its level of risk cannot be told from that difference. Give values "
            "that have not been centred or made z-scores, with all genes; or rank its samples with `gxai apply`."
        )
    if lacking := list(cohort.covariates.lacking.columns[cohort.covariates.lacking.iloc[at].to_numpy(bool)]):
        text = f"The run is adjusted for {some(lacking)}, which {sample!r} lacks, so it gets no prediction."
        cure = "Give a table of samples and covariates with --labels."
        if isinstance(problem.task, Classification):
            raise InputError(f"{text} {cure}")
        warn(text, advice=cure)
    if n_missing := cohort.logs.iloc[at].isna().sum():
        warn(f"{sample!r} has no value for {n_missing:,} of the model's genes; training means stand in.")
    with muted():
        twin = cohort.shared_with[at]
    if twin and not all(unseen[problem.data.frame.index.get_loc(twin)] for unseen in problem.unseen):
        warn(
            f"The models were trained on this patient, as {twin!r}, so their confidence in it is no evidence."
        )
    if cohort.as_given is None:
        analysis = _refitted(analysis, cohort, models)
    return analysis, cohort.frame.iloc[[at]], lacking


def _refitted(analysis: Analysis, cohort: SecondCohort, models: Sequence[str]) -> Analysis:
    """The track record and the risk groups are the new models' own. Prototypes and concepts belong to the old ones."""
    fits = cohort.fits(analysis, models)
    with muted():
        tables = joined([performance_tables(fit) for fit in fits.values()])
    for name in ("genes", "differences", "modules"):
        table = analysis.tables[name]
        tables[name] = table[table["gene"].isin(cohort.logs.columns)]
    return Analysis(cohort.first, tables, fits)
