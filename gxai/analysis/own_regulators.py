"""The regulators whose targets stand out in one sample."""

from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit
from gxai.analysis.tables import records
from gxai.biology.enrichment import regulators
from gxai.core.errors import some
from gxai.evidence.evidence import Evidence
from gxai.tasks.classification import Classification
from gxai.tasks.task import Contrast

_MOST_PATIENTS = 100


def own_regulators(
    fit: Fit, frame: pd.DataFrame, position: int | None, contrast: Contrast, top: int
) -> dict[str, Any]:
    """The classes' test, with this sample as a class of its own against the baseline's (Crawford and Howell, 1998)."""
    problem, steps = fit.problem, fit.steps
    others = np.flatnonzero(contrast.baseline & (np.arange(len(contrast.baseline)) != position))
    others = others[np.unique(problem.task.patient_codes[others], return_index=True)[1]]
    others = others[:: 1 + len(others) // (_MOST_PATIENTS + 1)]
    if problem.regulators is None or len(others) < 2:
        return {"regulators": [], "regulators_against": None}
    own = steps.align(frame)[0]
    values = np.vstack([problem.logarithms_of(own, fit.genes), problem.logarithms(fit.genes, others)])
    if (covariates := problem.task.covariates) is not None:
        covariates = pd.DataFrame(np.vstack([own[steps.n_genes :], covariates.iloc[others]]))
    sides = Classification(pd.Series(np.arange(len(values)) > 0).astype(str), covariates=covariates)
    evidence = Evidence.of(values, sides, trend=steps.scale == "counts")
    found = regulators(evidence, problem.regulators, fit.genes)
    return {
        "regulators": records(found[0].head(top)) if found else [],
        "regulators_against": f"{len(others)} samples of {some(sorted(set(problem.task.labels.iloc[others])))}",
    }
