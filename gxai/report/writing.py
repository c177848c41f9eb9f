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
    from gxai.report.run_page import run_page

    note("Writing the report.")
    analysis = draft.saved.analysis
    doubted = list(analysis.doubts())
    rankings = analysis.rankings
    mapped = analysis.tables.get("embedding")
    if rankings and (
        mapped is None or mapped.empty or tuple(mapped.iloc[0][["model", "method"]]) != rankings[0]
    ):
        draft.save(with_embedding(analysis, *rankings[0]))
    saved, analysis = draft.saved, draft.saved.analysis
    filled = [name for name in analysis.tables if name not in _NOT_SHOWN and len(analysis.tables[name])]
    task = analysis.study.task
    about = About(
        saved.folder.resolve().name,
        filled,
        rankings,
        doubted,
        task.patients is not None,
        analysis.validation,
        saved.warnings,
        analysis.study.data.frame.columns.tolist(),
        {each.name: len(set(task.patient_codes[each.samples])) for each in task.contrasts}
        | {"": task.n_patients},
        next(iter(analysis.fits.values())).steps.normalisation,
        bool(task.unit_codes.max() >= task.n_patients),
        analysis.study.gene_sets is not None or analysis.study.network is not None,
        "modules" in filled and "q" in analysis.tables["modules"],
    )
    page, figures = run_page(saved, about, compared(saved))
    # Only what gxai wrote is cleared: a figure that the user has edited and renamed stays.
    if (saved.folder / _WRITTEN).exists():
        draft.stale += [
            f"figures/{name}.svg" for name in (saved.folder / _WRITTEN).read_text("utf-8").split()
        ]
    files = {f"figures/{name}.svg": svg for name, svg in figures.items()}
    for name, text in (files | {REPORT: page, _WRITTEN: "\n".join(figures)}).items():
        draft.path(name).write_text(text, encoding="utf-8")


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
