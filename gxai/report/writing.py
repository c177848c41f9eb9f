"""Writing a run's report, and a sample's page. Matplotlib is slow to import, so it waits until then."""

from pathlib import Path
from typing import Any

from gxai.analysis.embedding import with_embedding
from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.files import replacing
from gxai.report.account import Account
from gxai.store.draft import Draft
from gxai.store.manifest import REPORT
from gxai.store.saved import Saved

_WRITTEN = "figures/.written"


def write_report(draft: Draft) -> None:
    from gxai.report.run_page import run_page

    note("Writing the report.")
    if draft.saved.has_models:
        analysis = draft.saved.analysis
        mapped, rankings = analysis.tables.get("embedding"), analysis.rankings
        if rankings and (
            mapped is None or mapped.empty or tuple(mapped.iloc[0][["model", "method"]]) != rankings[0]
        ):
            draft.save(with_embedding(analysis, *rankings[0]))
    page, figures = run_page(Account(saved := draft.saved))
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
        temporary.write_text(sample_page(Account(saved), result), encoding="utf-8")
