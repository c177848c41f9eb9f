"""One version of a run. A file is checked against the manifest before it is used."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from gxai.analysis.findings import Key
from gxai.analysis.fit import Fit, Member, fit_model
from gxai.analysis.problem import Problem
from gxai.analysis.results import Analysis
from gxai.analysis.tables import COLUMNS
from gxai.concepts.kept import BankKey
from gxai.core.errors import InputError, known_names
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import Message, muted, warnings_of
from gxai.io.files import fingerprint, read_json
from gxai.io.priors.truth import read_truth
from gxai.store.arrays import load_banks, load_findings
from gxai.store.data import load_problem
from gxai.store.estimators import load_estimator
from gxai.store.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    RESULTS,
    VALIDATION,
    check_manifest,
    file_record,
    is_run,
    settings_of,
)
from gxai.store.shapes import Misshapen, check
from gxai.store.tables import MADE_BY, read_table
from gxai.store.upgrade import Upgraded, upgrade

K = TypeVar("K")
V = TypeVar("V")


class Damaged(InputError):
    def __init__(self, folder: Path, damage: Mapping[str, str]) -> None:
        faults = [f"{name} {fault}" for name, fault in sorted(damage.items())]
        if len(faults) > 5:
            faults[5:] = [f"and {len(faults) - 5:,} more files"]
        super().__init__(
            f"The run in {folder} is damaged: {'; '.join(faults)}. Copy it again, or run it again."
        )


class _Lazy(Mapping[K, V]):
    """Each value is loaded from the name under its key."""

    def __init__(self, names: Mapping[K, str], load: Callable[[str], V]) -> None:
        self._names, self._load = names, load

    def __getitem__(self, key: K) -> V:
        return self._load(self._names[key])

    def __contains__(self, key: object) -> bool:
        return key in self._names

    def __iter__(self) -> Iterator[K]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Saved:
    """Files in `stage` stand in for the folder's, so that a change can be read before it is committed."""

    def __init__(self, folder: Path, contents: Upgraded, stage: Path | None = None) -> None:
        self.folder, self._stage = folder, stage
        self.manifest, self.rewritten, self.unlisted_outputs = contents
        self.files: dict[str, dict[str, Any]] = self.manifest["files"]
        self.estimators: Mapping[str, Any] = {}  # the user's own, if they were given again
        self._tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def open(cls, folder: Path) -> Self:
        if not is_run(folder):
            state = "is a damaged run" if (folder / "data" / "samples.json").exists() else "is not a gxai run"
            raise InputError(f"{folder} {state}: it has no valid {MANIFEST}. Give the --out of a `gxai run`.")
        manifest = read_json(folder / MANIFEST)
        try:
            check(number := manifest.get("format_version"), int, "format_version")
            if number not in range(1, FORMAT_VERSION + 1):
                raise InputError(
                    f"{folder} has run format {number}, and this gxai reads formats up to {FORMAT_VERSION}. Upgrade gxai."
                )
            contents = upgrade(folder, manifest)
            check_manifest(contents.manifest)
        except Misshapen as fault:
            raise Damaged(folder, {MANIFEST: str(fault)}) from None
        return cls(folder, contents)

    def _place(self, name: str) -> Path:
        return self._stage / name if self._stage and (self._stage / name).exists() else self.folder / name

    def _fault(self, name: str) -> str | None:
        if not self._place(name).is_file():
            return "is missing"
        if name not in self.files:
            return f"is not listed in {MANIFEST}"
        size, recorded = self._place(name).stat().st_size, self.files[name]["bytes"]
        return None if size == recorded else f"has {size:,} bytes, not {recorded:,}"

    def check(self) -> None:
        """Refuse a run that lacks a file, or has one of another size."""
        if damage := {name: fault for name in self.files if (fault := self._fault(name))}:
            raise Damaged(self.folder, damage)

    def path(self, name: str) -> Path:
        if (fault := self._fault(name)) or file_record(self._place(name)) != self.files[name]:
            raise Damaged(self.folder, {name: fault or "has been changed"})
        return self._place(name)

    def read(self, name: str) -> bytes:
        return self.rewritten.get(name, Path.read_bytes)(self.path(name))

    def json(self, name: str) -> Any:
        """None if the run has no such file."""
        return json.loads(self.read(name)) if name in self.files else None

    def has_input(self, path: Path) -> bool:
        """Whether the run was made from this file, wherever it lies now."""
        inputs = [each["sha256"] for each in self.manifest["inputs"].values()]
        return path.is_file() and fingerprint(path)["sha256"] in inputs

    def succeeded_by(self, contents: Upgraded, stage: Path) -> "Saved":
        """The next version, which keeps the tables that have been read and have not changed."""
        later = Saved(self.folder, contents, stage)
        for name, table in self._tables.items():
            if later.files.get(file := f"tables/{name}.tsv") == self.files.get(file):
                later._tables[name] = table
        return later

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = self._table(name)
        return self._tables[name]

    def _table(self, name: str) -> pd.DataFrame:
        if (file := f"tables/{name}.tsv") in self.files:
            return read_table(name, self.read(file))
        if name in MADE_BY and self.has_models:
            raise InputError(f"The run has no table {name!r} yet. `gxai {MADE_BY[name]}` makes it.")
        return read_table(name, "\t".join(COLUMNS[name]).encode())

    def fit(self, model: str) -> Fit:
        problem, then = self.analysis.problem, self.json(f"models/{model}/predicted.json")
        if model in self.estimators and not problem.settings.model(model).has_gradients:
            with muted():  # only a pickle could hold it, so it is fitted again
                fit = fit_model(problem, model)
        else:
            folds = enumerate(problem.unseen)
            fit = Fit(
                model,
                problem,
                [Member(load_estimator(self.read, model, at, problem), each) for at, each in folds],
            )
        if model in self.estimators and not np.allclose(fit.predicted, then, rtol=1e-3, atol=1e-3):
            raise InputError(
                f"The model {model!r} no longer predicts what it did in the run. Give the same code, with the same "
                "versions of its libraries, or run the analysis again."
            )
        return fit if then is None else replace(fit, saved_predictions=np.array(then))

    def estimator(self, model: str, fold: int) -> Any:
        """One member, as the scikit-learn estimator that it was."""
        problem = self.analysis.problem
        known_names("model", model, problem.settings.models)
        known_names("fold", str(fold), list(map(str, range(len(problem.unseen)))))
        blank = problem.estimator(model)
        if model in self.estimators:
            checked = self.analysis.fits[model].members[int(fold)].estimator
            if not problem.settings.model(model).has_gradients:
                return checked
        return load_estimator(self.read, model, int(fold), problem, blank)

    @property
    def has_models(self) -> bool:
        return bool(self.manifest["options"]["models"])

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Each is read when it is first asked for."""
        names = [name for name in COLUMNS if f"tables/{name}.tsv" in self.files or name not in MADE_BY]
        return _Lazy({name: name for name in names}, self.table)

    @cached_property
    def problem(self) -> Problem | None:
        """None for a table of results."""
        self.check()
        if self.manifest["kind"] == RESULTS:
            return None
        problem = load_problem(self.json, self.path("data/expression.npy"), settings_of(self.manifest))
        return replace(problem, estimators=self.estimators) if self.estimators else problem

    @cached_property
    def pathways(self) -> GeneSets | None:
        return (sets := self.json("data/pathways.json")) and GeneSets(sets)

    @cached_property
    def analysis(self) -> Analysis:
        """Models and scores are read when they are first asked for."""
        if self.problem is None or not self.has_models:
            made = "a table of results"
            if self.problem is not None:
                made = "a design formula" if self.problem.settings.design else "an experiment"
            raise InputError(
                f"This needs a model, and the run in {self.folder} has none: it only tests what differs in {made}. "
                "Its genes, pathways, regulators and modules have their q already; see its tables and its report."
            )
        settings, scores, banks = settings_of(self.manifest), {}, {}
        for name in self.files:
            if found := re.fullmatch(r"scores/(.+)/(.+)/(\d+)\.npz", name):
                scores[Key(found[1], found[2], int(found[3]))] = name
            if found := re.fullmatch(r"(concepts/(.+?)\.(.+?)\.(.+?)(?:\.(\d+))?)\.json", name):
                banks[BankKey(found[2], found[3], found[4], int(found[5] or 0))] = found[1]
        return Analysis(
            self.problem,
            self.tables,
            _Lazy({name: name for name in settings.models}, cache(self.fit)),
            _Lazy(scores, lambda name: load_findings(self.path(name))),
            _Lazy(banks, lambda stem: load_banks(self.read, stem)),
            read_truth(self.path("data/truth.json")) if "data/truth.json" in self.files else None,
            [Message(**each) for each in self.manifest["messages"]],
            self.json(VALIDATION),
            self.json("data/levels.json"),
        )

    @property
    def messages(self) -> list[Message]:
        """The validation's warnings, and all that the run said."""
        later = self.json(VALIDATION)["messages"] if VALIDATION in self.files else []
        return [Message(**each) for each in [*later, *self.manifest["messages"]]]

    @property
    def warnings(self) -> list[str]:
        return warnings_of(self.messages)
