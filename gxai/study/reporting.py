"""Writing a run's report, and a sample's page. Matplotlib is slow to import, so it waits until then."""

from collections.abc import Collection
from dataclasses import replace
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from gxai.analysis.embedding import with_maps
from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.core.version import VERSION
from gxai.io.files import replacing
from gxai.report.codes import code_key
from gxai.report.privacy import SharedAccount
from gxai.store.draft import Draft
from gxai.store.manifest import KEY, REPORT, settings_of
from gxai.store.ownership import belongs_to_a_run
from gxai.store.saved import Saved
from gxai.store.tables import MADE_BY

_DRAWN = "figures/.written"


def set_naming(draft: Draft, name_samples: bool) -> None:
    """The run remembers it, so that no later command puts ids back into a report that was to be shared."""
    saved = draft.saved
    if name_samples != saved.manifest["options"]["name_samples"]:
        settings = replace(settings_of(saved.manifest), name_samples=name_samples)
        draft.save_tables({}, settings, saved.manifest)


def write_report(draft: Draft, changed: Collection[str] | None = None) -> None:
    """`changed` are the tables that differ from those of the last report, if that is known."""
    from gxai.report.page import Figures
    from gxai.report.run_page import run_page

    note("Writing the report.")
    if draft.saved.has_models and (embedding := with_maps(draft.saved.analysis)):
        draft.save(embedding)
    written = _written(draft.saved.folder)
    draft.stale.append("figures/*.svg")
    # Another cohort or a signature changes no figure but the signature's, and drawing would double those commands' time.
    is_same = changed is not None and all(MADE_BY.get(each) in ("apply", "signature") for each in changed)
    figures = Figures(written | {"signature": ""} if is_same else {})
    files = {REPORT: run_page(SharedAccount(draft.saved), figures)}
    files |= {f"figures/{name}.svg": svg for name, svg in figures.items()}
    files[_DRAWN] = "\n".join(f"{name} {_digest(svg.encode())}" for name, svg in figures.items())
    if len(key := code_key(draft.saved)):
        files[KEY] = key.to_csv(sep="\t", index=False, lineterminator="\n")
    for name, text in files.items():
        draft.path(name).write_bytes(text.encode())


def _written(folder: Path) -> dict[str, str]:
    """The last report's figures. One is empty if it has been edited, or is another release's."""
    found = {}
    if (folder / _DRAWN).exists():
        for line in (folder / _DRAWN).read_text("utf-8").splitlines():
            name, _, digest = line.partition(" ")
            path = folder / "figures" / f"{name}.svg"
            found[name] = (
                svg.decode() if path.is_file() and _digest(svg := path.read_bytes()) == digest else ""
            )
    return found


def _digest(svg: bytes) -> str:
    return sha256(VERSION.encode() + svg).hexdigest()


def check_sample_page(saved: Saved, path: Path, data: object, *, force: bool) -> None:
    """Refuse a place where the page would cost another file. `data` is where the sample comes from."""
    is_data = isinstance(data, str | PathLike) and Path(data).expanduser().resolve() == path.resolve()
    if is_data or saved.has_input(path) or belongs_to_a_run(path):
        raise InputError(
            f"{path} is an input or part of a run, so it is never replaced. Give --html a new name."
        )
    if path.exists() and (path.is_dir() or path.suffix.lower() not in (".html", ".htm")):
        raise InputError(
            f"{path} exists, and is not a sample's page. Give --html a new name that ends in .html."
        )
    if path.exists() and not force:
        raise InputError(f"{path} exists. Give --html a new name, or add --force to replace it.")


def write_sample_page(saved: Saved, result: dict[str, Any], path: Path) -> None:
    from gxai.report.sample_page import sample_page

    account = SharedAccount(saved, result["sample"])
    page = sample_page(account, result | {"warnings": list(map(account.told, result["warnings"]))})
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
