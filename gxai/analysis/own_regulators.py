"""The regulators whose targets stand out in one sample."""

from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.derived import logarithms
from gxai.analysis.fit import Fit
from gxai.analysis.tables import records
from gxai.biology.enrichment import regulators
from gxai.core.classification import Classification
from gxai.core.errors import some
from gxai.core.task import Contrast
from gxai.evidence.evidence import Evidence

_MOST_PATIENTS = 100


def own_regulators(
    fit: Fit, frame: pd.DataFrame, position: int | None, contrast: Contrast, top: int
) -> dict[str, Any]:
    """The classes' test, with this sample as a class of its own against the baseline's (Crawford and Howell, 1998)."""
    study, steps = fit.study, fit.steps
    others = np.flatnonzero(contrast.baseline & (np.arange(len(contrast.baseline)) != position))
    others = others[np.unique(study.task.patient_codes[others], return_index=True)[1]]
    others = others[:: 1 + len(others) // (_MOST_PATIENTS + 1)]
    if study.regulators is None or len(others) < 2:
        return {"regulators": [], "regulators_against": None}
    own = np.split(steps.align(frame), [steps.n_genes], axis=1)
    values = np.vstack(
        [logarithms(fit, pd.DataFrame(own[0])), logarithms(fit, study.data.frame.iloc[others])]
    )
    known = study.task.covariates
    covariates = None if known is None else pd.DataFrame(np.vstack([own[1], known.iloc[others]]))
    sides = Classification(pd.Series(np.arange(len(values)) > 0).astype(str), covariates=covariates)
    found = regulators(Evidence.of(values, sides, trend=steps.scale == "counts"), study.regulators, fit.genes)
    return {
        "regulators": records(found[0].head(top)) if found else [],
        "regulators_against": f"{len(others)} samples of {some(sorted(set(study.task.labels.iloc[others])))}",
    }
