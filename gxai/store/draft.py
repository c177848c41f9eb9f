"""Writing a run, or a change to one."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.analysis.results import Analysis
from gxai.analysis.settings import Settings
from gxai.core.errors import InputError
from gxai.io.files import read_json, write_json
from gxai.io.priors.truth import write_truth
from gxai.store.arrays import save_banks, save_findings
from gxai.store.commit import LOCK, locked, settle, staged
from gxai.store.data import save_problem
from gxai.store.estimators import save_estimator
from gxai.store.manifest import (
    MANIFEST,
    RECORDED,
    VALIDATION,
    file_record,
    is_run,
    options_of,
    said,
    settings_of,
)
from gxai.store.ownership import hand_over, own_files, refuse_inputs_among
from gxai.store.saved import Saved
from gxai.store.tables import SIGNATURE_WORKBOOK, group_stem, prototype_graphs, write_graphml, write_table
from gxai.store.upgrade import Upgraded


class Draft:
    """`saved` is the run as it will be. What matches a pattern in `stale` will go, if gxai wrote it."""

    def __init__(self, saved: Saved, stage: Path, stale: list[str]) -> None:
        self.saved, self.stale, self._stage = saved, stale, stage
        self._written: list[str] = []

    def path(self, name: str) -> Path:
        """Where to write this file."""
        self._written.append(name)
        (self._stage / name).parent.mkdir(parents=True, exist_ok=True)
        return self._stage / name

    def spare(self, inputs: Collection[Path]) -> None:
        """Refuse a new run that would take the place of one of its own inputs."""
        refuse_inputs_among(own_files(self.saved.folder), self.saved.folder, inputs)

    def save_findings(self, parts: Iterable[Analysis]) -> Analysis:
        """Save each part's findings as it comes, and return the last part without them.

        Together they are several times as large as the data.
        """
        for part in parts:
            for key in part.findings:
                save_findings(self.path("scores/{}/{}/{}.npz".format(*key)), part.findings[key])
            part = replace(part, findings={})
        return part

    def save(self, new: Analysis, manifest: dict[str, Any] | None = None) -> None:
        """A new run comes with its manifest."""
        if manifest:
            save_problem(self.path, new.problem)
        if new.truth is not None:
            write_truth(self.path("data/truth.json"), new.truth)
        for model, fit in new.fits.items():
            for at, member in enumerate(fit.members):
                save_estimator(self.path, f"models/{model}/{at}", model, member.estimator)
            if model in new.problem.settings.own:
                write_json(self.path(f"models/{model}/predicted.json"), fit.predicted.tolist())
        self.save_findings([new])
        for bank, banks in new.banks.items():
            suffix = f".{bank.member}" if bank.member else ""
            save_banks(self.path, f"concepts/{bank.model}.{bank.method}.{bank.dictionary}{suffix}", banks)
        if methods := set(new.problem.settings.methods) if manifest else {key.method for key in new.findings}:
            self.stale += [f"prototypes/*.{method}.*.graphml" for method in methods]
            for group, graph in prototype_graphs(new.tables, methods):
                write_graphml(graph, self.path(f"prototypes/{group_stem(new.problem.names, *group)}.graphml"))
        if new.validation is not None:
            write_json(self.path(VALIDATION), new.validation, indent=2)
            write_json(self.path("data/levels.json"), new.levels)
        manifest = manifest or self.saved.manifest
        self.save_tables(
            new.tables,
            new.problem.settings,
            manifest if new.messages is None else manifest | said(new.messages),
        )
        if "signature" in new.tables:
            from gxai.io.workbook import write_workbook  # openpyxl is slow to import

            names = ("signature", "signature_reference")
            sheets = {name: self.saved.table(name) for name in names if len(new.tables[name])}
            write_workbook(self.path(SIGNATURE_WORKBOOK), sheets)

    def save_tables(
        self, tables: Mapping[str, pd.DataFrame], settings: Settings, manifest: dict[str, Any]
    ) -> None:
        """Also records all that has been written. A run with no models needs no more."""
        for name, table in tables.items():
            write_table(self.path(f"tables/{name}.tsv"), table)
        files = {name: file_record(self._stage / name) for name in self._written if name.startswith(RECORDED)}
        self._written.clear()
        manifest = manifest | {
            "options": options_of(settings, manifest),
            "files": manifest["files"] | files,
            "n_files": len(manifest["files"] | files),
        }
        write_json(self._stage / MANIFEST, manifest, indent=2)
        self.saved = self.saved.succeeded_by(Upgraded(read_json(self._stage / MANIFEST)), self._stage)


@contextmanager
def changing(folder: Path) -> Iterator[Draft]:
    """A draft of the run as it stands once no other command is changing it."""
    settle(folder)
    Saved.open(folder)  # or the lock would be left in a folder that is no run
    with locked(folder), staged(folder, stale := list[str]()) as stage:
        draft = Draft(saved := Saved.open(folder), stage, stale)
        if saved.manifest != read_json(folder / MANIFEST):  # it was upgraded
            for name in saved.rewritten:
                draft.path(name).write_bytes(saved.read(name))
            draft.save_tables({}, settings_of(saved.manifest), saved.manifest)
        yield draft
        hand_over(folder, stage, stale)


@contextmanager
def creating(folder: Path, *, force: bool) -> Iterator[Draft]:
    """A draft that takes the place of all that an earlier run wrote."""
    check_destination(folder, force=force)
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        try:
            _refuse_loss(folder, force=force)
            with staged(folder, stale := list[str]()) as stage:
                yield Draft(Saved(folder, Upgraded({"files": {}})), stage, stale)
                stale.append("**/*")
                hand_over(folder, stage, stale)
        finally:
            if is_new and {path.name for path in folder.iterdir()} <= {LOCK}:
                with suppress(OSError):  # Windows keeps a lock's file while it is held
                    (folder / LOCK).unlink(missing_ok=True)
                    folder.rmdir()


def check_destination(folder: Path, *, force: bool) -> None:
    settle(folder)
    _refuse_loss(folder, force=force)


def _refuse_loss(folder: Path, *, force: bool) -> None:
    if is_run(folder):
        if not force:
            raise InputError(
                f"{folder} already holds a run. Choose another --out, or add --force to replace it."
            )
    elif folder.is_file() or (folder.is_dir() and any(not p.name.startswith(".") for p in folder.iterdir())):
        raise InputError(
            f"{folder} exists and is not a gxai run, so even --force will not replace it. "
            "Choose a new or empty folder for --out."
        )
