"""Writing a run's report, and a sample's page."""

from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.files import replacing
from gxai.report.results import About
from gxai.report.run_page import run_page
from gxai.report.sample_page import sample_page
from gxai.study.compare import comparison
from gxai.study.embedding import embedding_tables
from gxai.study.folder import REPORT, amending
from gxai.study.run import Run
from gxai.study.tables import existing_tables, write_table

_WRITTEN = ".written"
_NOT_SHOWN = ("concept_genes", "concept_samples", "concept_pathways")


class _Tables:
    """A run whose tables are each read once."""

    def __init__(self, run: Run) -> None:
        self.manifest, self._read = run.manifest, cache(run.table)

    def table(self, name: str) -> Any:
        return self._read(name)


def write_report(run: Run) -> Path:
    note("Writing the report.")
    tables, doubted = _Tables(run), list(run._doubts())
    rankings = _rankings(run, tables.table("genes"), doubted)
    if rankings and not _is_embedded(run, *rankings[0]):
        write_table(run.path, "embedding", embedding_tables(run, *rankings[0]))
    filled = [
        name for name in existing_tables(run.path) if name not in _NOT_SHOWN and len(tables.table(name))
    ]
    about = About(
        run.path.name,
        filled,
        rankings,
        doubted,
        run._study.data.groups is not None,
        run._validation,
        run._warnings,
    )
    page, figures = run_page(tables, about, comparison(tables))
    # Only what gxai wrote is cleared: a figure that the user has edited and renamed stays.
    listing = run.path / "figures" / _WRITTEN
    earlier = listing.read_text(encoding="utf-8").split() if listing.exists() else []
    with amending(run.path, stale=[f"figures/{Path(name).name}.svg" for name in earlier]) as stage:
        (stage / REPORT).write_text(page, encoding="utf-8")
        (stage / "figures").mkdir()
        (stage / "figures" / _WRITTEN).write_text("\n".join(figures), encoding="utf-8")
        for name, svg in figures.items():
            (stage / "figures" / f"{name}.svg").write_text(svg, encoding="utf-8")
    return run.path / REPORT


def _rankings(run: Run, genes: pd.DataFrame, doubted: list[str]) -> list[tuple[str, str]]:
    """Models with their methods. The first leads the report: of a model above chance, and validated if any is."""
    settings, found = (
        run._study.settings,
        genes.reindex(columns=["model", "method", "q"]).groupby(["model", "method"])["q"],
    )
    is_tested = found.count() > 0
    pairs = [
        (model, method)
        for model in settings.models
        for method in settings.methods
        if (model, method) in is_tested
    ]
    return sorted(pairs, key=lambda pair: (pair[0] in doubted, not is_tested[pair]))


def _is_embedded(run: Run, model: str, method: str) -> bool:
    if "embedding" not in existing_tables(run.path):
        return False
    return bool((run.table("embedding")[["model", "method"]] == [model, method]).all(axis=None))


def write_sample_page(run: Run, result: dict[str, Any], path: Path) -> None:
    if path.exists() and (
        path.suffix.lower() not in (".html", ".htm") or path.resolve() == run.path / REPORT
    ):
        raise InputError(
            f"{path} exists, and is not a sample's page. Give --html a new name that ends in .html."
        )
    with replacing(path) as temporary:
        temporary.write_text(sample_page(_Tables(run), result), encoding="utf-8")
