"""Writing a run's report, and a sample's page. Matplotlib is slow to import, so it waits until then."""

from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import Any

from gxai.analysis.embedding import with_embedding
from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.core.version import VERSION
from gxai.io.files import replacing
from gxai.report.account import Account
from gxai.store.draft import Draft
from gxai.store.manifest import REPORT
from gxai.store.saved import Saved
from gxai.store.tables import MADE_BY

_WRITTEN = "figures/.written"


def write_report(draft: Draft, changed: Collection[str] | None = None) -> None:
    """`changed` are the tables that differ from those of the last report, if that is known."""
    from gxai.report.page import Figures
    from gxai.report.run_page import run_page

    note("Writing the report.")
    if draft.saved.has_models:
        analysis = draft.saved.analysis
        mapped, rankings = analysis.tables.get("embedding"), analysis.rankings
        if rankings and (
            mapped is None or mapped.empty or tuple(mapped.iloc[0][["model", "method"]]) != rankings[0]
        ):
            draft.save(with_embedding(analysis, *rankings[0]))
    written = _written(draft.saved.folder)
    # Only what gxai wrote is cleared: a figure that the user has edited and renamed stays.
    draft.stale += [f"figures/{name}.svg" for name in written]
    # Another cohort or a signature changes no figure but the signature's.
    is_same = changed is not None and all(MADE_BY.get(each) in ("apply", "signature") for each in changed)
    figures = Figures(written | {"signature": ""} if is_same else {})
    files = {REPORT: run_page(Account(draft.saved), figures)}
    files |= {f"figures/{name}.svg": svg for name, svg in figures.items()}
    files[_WRITTEN] = "\n".join(f"{name} {_digest(svg.encode())}" for name, svg in figures.items())
    for name, text in files.items():
        draft.path(name).write_bytes(text.encode())


def _written(folder: Path) -> dict[str, str]:
    """The last report's figures. One is empty if it has been edited, or is another release's."""
    found = {}
    for line in (folder / _WRITTEN).read_text("utf-8").splitlines() if (folder / _WRITTEN).exists() else ():
        name, _, digest = line.partition(" ")
        path = folder / "figures" / f"{name}.svg"
        found[name] = svg.decode() if path.is_file() and _digest(svg := path.read_bytes()) == digest else ""
    return found


def _digest(svg: bytes) -> str:
    return sha256(VERSION.encode() + svg).hexdigest()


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
