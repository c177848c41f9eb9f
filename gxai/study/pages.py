"""Writing a run's report, and a sample's page."""

from functools import cache
from pathlib import Path
from typing import Any

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.files import replacing
from gxai.report.run_page import run_page
from gxai.report.sample_page import sample_page
from gxai.study.embedding import embedding_tables
from gxai.study.folder import REPORT, amending
from gxai.study.run import Run
from gxai.study.tables import existing_tables, write_table

_NOT_SHOWN = ("concept_genes", "concept_samples", "concept_pathways")


class _Tables:
    """A run whose tables are each read once."""

    def __init__(self, run: Run) -> None:
        self.manifest, self._read = run.manifest, cache(run.table)

    def table(self, name: str) -> Any:
        return self._read(name)


def write_report(run: Run) -> Path:
    note("Writing the report.")
    if "embedding" not in existing_tables(run.path):
        write_table(run.path, "embedding", embedding_tables(run))
    tables = _Tables(run)
    filled = [
        name for name in existing_tables(run.path) if name not in _NOT_SHOWN and len(tables.table(name))
    ]
    page, figures = run_page(tables, run.path.name, filled, run._validation, run._warnings)
    with amending(run.path, stale=["figures/*.svg"]) as stage:
        (stage / REPORT).write_text(page, encoding="utf-8")
        (stage / "figures").mkdir()
        for name, svg in figures.items():
            (stage / "figures" / f"{name}.svg").write_text(svg, encoding="utf-8")
    return run.path / REPORT


def write_sample_page(run: Run, result: dict[str, Any], path: Path) -> None:
    if path.exists() and (
        path.suffix.lower() not in (".html", ".htm") or path.resolve() == run.path / REPORT
    ):
        raise InputError(
            f"{path} exists, and is not a sample's page. Give --html a new name that ends in .html."
        )
    with replacing(path) as temporary:
        temporary.write_text(sample_page(_Tables(run), result), encoding="utf-8")
