"""`gxai explain`: reading a new sample, and writing its page."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from gxai.analysis.sample import explain_sample, explaining_models
from gxai.concepts.search import active_concepts
from gxai.core.errors import InputError
from gxai.core.messages import recording
from gxai.store.saved import Saved
from gxai.study.reporting import check_sample_page, write_sample_page


def explain_saved(
    saved: Saved,
    sample: str,
    data: Any,
    reading: dict[str, Any],
    html: str | PathLike[str] | None,
    models: Sequence[str] | None,
    methods: Sequence[str | type] | None,
    *asked: Any,
    force: bool,
) -> dict[str, Any]:
    analysis, frame, lacking = saved.analysis, None, list[str]()
    known = analysis.problem.data.covariates
    given = [name for name, value in reading.items() if value is not None]
    if data is None and (stray := [name for name in given if name != "scale" or reading[name] != "auto"]):
        raise InputError(f"--{stray[0].replace('_', '-')} describes new samples. Give those with --data.")
    if html is not None:
        check_sample_page(saved, Path(html), data, force=force)
    with recording():
        if data is not None:
            from gxai.cohorts.one_sample import for_new_sample
            from gxai.study.second_cohort import read_new_samples

            names = explaining_models(analysis.problem.settings, models, methods)
            new = read_new_samples(analysis.problem, data, str(sample), reading)
            known = new.covariates
            analysis, frame, lacking = for_new_sample(analysis, new, str(sample), names)
        result = explain_sample(analysis, active_concepts, sample, frame, lacking, models, methods, *asked)
    result["refitted"] = analysis is not saved.analysis
    own = {} if known is None else known.rename(index=str, columns=str.casefold).loc[str(sample)].to_dict()
    result["covariates"] = {
        name: own.get(name.casefold()) or None for name in analysis.problem.settings.adjust
    }
    if html is not None:
        write_sample_page(saved, result, Path(html))
    return result
