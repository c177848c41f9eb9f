"""Writing a run's report, and a sample's page. Matplotlib is slow to import, so it waits until then."""

from pathlib import Path
from typing import Any

from gxai.analysis.embedding import with_embedding
from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.files import replacing
from gxai.report.results import About
from gxai.report.summary import compared
from gxai.store.draft import Draft
from gxai.store.manifest import REPORT
from gxai.store.saved import Saved

_WRITTEN = "figures/.written"
_NOT_SHOWN = ("concept_genes", "concept_samples", "concept_pathways")


def write_report(draft: Draft) -> None:
    from gxai.report.run_page import experiment_page, run_page

    note("Writing the report.")
    if draft.saved.has_models:
        analysis = draft.saved.analysis
        mapped, rankings = analysis.tables.get("embedding"), analysis.rankings
        if rankings and (
            mapped is None or mapped.empty or tuple(mapped.iloc[0][["model", "method"]]) != rankings[0]
        ):
            draft.save(with_embedding(analysis, *rankings[0]))
        page, figures = run_page(draft.saved, _about(draft.saved), compared(draft.saved))
    else:
        page, figures = experiment_page(draft.saved, _about(draft.saved))
    saved = draft.saved
    # Only what gxai wrote is cleared: a figure that the user has edited and renamed stays.
    if (saved.folder / _WRITTEN).exists():
        draft.stale += [
            f"figures/{name}.svg" for name in (saved.folder / _WRITTEN).read_text("utf-8").split()
        ]
    files = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    for name, text in (files | {REPORT: page, _WRITTEN: "\n".join(figures)}).items():
        draft.path(name).write_text(text, encoding="utf-8")


def _about(saved: Saved) -> About:
    analysis, study = saved.analysis if saved.has_models else None, saved.study
    task = study and study.task
    has_groups = bool(task and task.patients is not None)
    are_patients = bool(
        task and ("event" in task.observed or "patient" in str(getattr(task.patients, "name", "")).casefold())
    )
    sizes = (
        {each.name: len(set(task.patient_codes[each.samples])) for each in task.contrasts}
        | {"": task.n_patients}
        if task
        else {}
    )
    return About(
        saved.folder.resolve().name,
        [name for name in saved.tables if name not in _NOT_SHOWN and len(saved.tables[name])],
        analysis.rankings if analysis else [],
        list(analysis.doubts()) if analysis else [],
        has_groups,
        analysis.validation if analysis else None,
        saved.warnings,
        (study.data.frame.columns if study else saved.table("differences")["gene"].unique()).tolist(),
        sizes,
        next(iter(analysis.fits.values())).steps.normalisation
        if analysis
        else "".join(saved.table("decisions")["library_sizes"]),
        bool(task and task.unit_codes.max() >= task.n_patients),
        study.gene_sets is not None or study.network is not None
        if study
        else bool(len(saved.table("modules"))),
        bool(len(saved.table("modules")) and "q" in saved.table("modules")),
        bool(task and "event" in task.observed),
        "patients" if are_patients else "donors" if has_groups else "samples",
    )


def write_sample_page(saved: Saved, result: dict[str, Any], path: Path) -> None:
    from gxai.report.sample_page import sample_page

    if path.exists() and (
        path.suffix.lower() not in (".html", ".htm") or path.resolve() == saved.folder / REPORT
    ):
        raise InputError(
            f"{path} exists, and is not a sample's page. Give --html a new name that ends in .html."
        )
    with replacing(path) as temporary:
        temporary.write_text(sample_page(saved, result, saved.analysis.validation), encoding="utf-8")
