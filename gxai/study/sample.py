"""`gxai explain`: reading a new sample, and writing its page."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.analysis.sample import explain_sample
from gxai.concepts.search import active_concepts
from gxai.core.messages import recording
from gxai.io.dataset import read_unlabelled
from gxai.models.fitted import internals
from gxai.report.writing import check_sample_page, write_sample_page
from gxai.store.saved import Saved
from gxai.tasks.dataset import source_of


def explain_saved(
    saved: Saved,
    sample: str,
    data: str | PathLike[str] | pd.DataFrame | None,
    html: str | PathLike[str] | None,
    *asked: Any,
    force: bool,
) -> dict[str, Any]:
    analysis = saved.analysis
    if html is not None:
        check_sample_page(saved, Path(html), data, force=force)
    with recording():
        if data is not None and not isinstance(data, pd.DataFrame):
            source = source_of(analysis.problem.data)
            estimator = next(iter(analysis.fits.values())).members[0].estimator
            genes, scale = analysis.problem.data.frame.columns, internals(estimator).preprocessor.scale
            data = read_unlabelled(
                data, genes=genes, scale=scale, sample=sample, gene_map=source.gene_map, layer=source.layer
            )
        result = explain_sample(analysis, active_concepts, sample, data, *asked)
    if html is not None:
        write_sample_page(saved, result, Path(html))
    return result
