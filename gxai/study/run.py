"""A saved run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from safetensors import SafetensorError

from gxai.core.errors import InputError, known_names
from gxai.core.messages import warn
from gxai.evaluate.performance import chance_warning
from gxai.io.files import read_json
from gxai.models.classifier import Classifier
from gxai.models.storage import load_classifier
from gxai.study.folder import FORMAT_VERSION, MANIFEST, REPORT, VALIDATION, is_run
from gxai.study.scores import scores_path
from gxai.study.storage import load_study
from gxai.study.study import Study
from gxai.study.tables import read_table, records
from gxai.study.trained import Trained

if TYPE_CHECKING:
    from numpy.lib.npyio import NpzFile


class Run:
    """A run folder, read on demand. Get one from `gxai.load` or `gxai.analyse`.

    Attributes:
        path: the folder.
        manifest: the format version, library versions, options, input hashes, notes and warnings.
    """

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path = path
        self.manifest = manifest

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def table(self, name: str) -> pd.DataFrame:
        """One of the result tables, such as "genes", "edges", "pathways" or "metrics"."""
        with self._reading():
            return read_table(self.path, name)

    def classifier(self, name: str, *, fold: int = 0) -> Classifier:
        """A fitted classifier: "mlp", "gnn" or "linear"."""
        study, folds = self._study, self._folds
        known_names("model", name, study.settings.models)
        known_names("fold", str(fold), [str(each) for each in range(folds.max() + 1)])
        frame, training = study.data.frame, np.flatnonzero(folds != fold)
        with self._reading():
            folder = self.path / "models" / name / str(fold)
            return load_classifier(folder, frame.columns, frame.to_numpy(), training, **study.arguments(name))

    def explain(
        self,
        sample: str,
        *,
        data: str | PathLike[str] | pd.DataFrame | None = None,
        models: Sequence[str] | None = None,
        methods: Sequence[str] | None = None,
        target: str | None = None,
        top: int = 10,
        html: str | PathLike[str] | None = None,
        device: str = "cpu",
        **options: Any,
    ) -> dict[str, Any]:
        """What `gxai explain --json` prints, for a sample of the run or of `data`. Options are as in `compare`."""
        from gxai.study.sample import explain_sample  # it builds on this class

        result = explain_sample(self, sample, data, models, methods, options, target, top, device)
        if html is not None:
            from gxai.study.pages import write_sample_page

            write_sample_page(self, result, Path(html))
        return result

    def compare(self, methods: Sequence[str] = (), *, device: str = "cpu", **options: Any) -> dict[str, Any]:
        """Add methods to the run, and return what `gxai compare --json` prints.

        Each option, such as `unit`, `output` or `n_draws`, goes to the methods that have it.
        """
        from gxai.study.compare import compare

        return compare(self, methods, options, device)

    def concepts(
        self,
        *,
        models: Sequence[str] | None = None,
        method: str = "craft",
        dictionary: str | None = None,
        n_concepts: int = 5,
        layer: str | None = None,
        crops: str | None = None,
        n_subconcepts: int | None = None,
    ) -> dict[str, Any]:
        """Do what `gxai concepts` does, and return what its `--json` prints."""
        from gxai.study.concepts.command import add_concepts

        return self._refreshed(
            add_concepts(self, models, method, dictionary, n_concepts, layer, crops, n_subconcepts)
        )

    def interactions(self, *, models: Sequence[str] | None = None, device: str = "cpu") -> pd.DataFrame:
        """Do what `gxai interactions` does, and return its table."""
        from gxai.study.interactions import add_interactions

        return add_interactions(self, models, device)

    def validate(
        self,
        *,
        covariates: Sequence[str] | pd.DataFrame | None = None,
        methods: Sequence[str] | None = None,
        n_shuffles: int = 20,
        n_repeats: int = 10,
        jobs: int = 1,
        scheduler: str | None = None,
        device: str = "cpu",
    ) -> dict[str, Any]:
        """Do what `gxai validate` does, and return what its `--json` prints.

        `covariates` names columns of the label table, or is a frame with a row for each sample.
        By default, those of the last validation apply.
        """
        from gxai.study.validation.validate import validate

        return self._refreshed(
            validate(self, covariates, methods, n_shuffles, n_repeats, jobs, scheduler, device)
        )

    def report(self) -> Path:
        """Write report.html and the figures anew, and return the page's path."""
        from gxai.study.pages import write_report

        return write_report(self)

    def export(
        self,
        out: str | PathLike[str] | None = None,
        *,
        formats: Sequence[str] | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Do what `gxai export` does, and return the files."""
        from gxai.study.export import export

        return export(self, None if out is None else Path(out), formats, force)

    def to_anndata(self) -> Any:
        """The expression values, with scores in `layers`, `varm` and `varp`; NaN where there is none."""
        from gxai.study.convert import to_anndata

        return to_anndata(self)

    def to_networkx(
        self, target: str, *, method: str = "ig", subtype: int = 0, top: int | None = None
    ) -> Any:
        """A class's prototype graph: the `top` best rows of the edges table, with their genes."""
        from gxai.study.convert import to_networkx

        return to_networkx(self, target, method, subtype, top)

    def to_pyg(self, target: str, *, method: str = "ig", subtype: int = 0, top: int | None = None) -> Any:
        """The same as a PyG `Data`: `x` is each gene's score, and `edge_attr` each edge's score and support."""
        from gxai.study.convert import to_pyg

        return to_pyg(self.to_networkx(target, method=method, subtype=subtype, top=top))

    @property
    def _validation(self) -> dict[str, Any] | None:
        with self._reading():
            return read_json(self.path / VALIDATION) if (self.path / VALIDATION).exists() else None

    @property
    def _warnings(self) -> list[str]:
        return [*(self._validation or {}).get("warnings", []), *self.manifest["warnings"]]

    @property
    def _jobs(self) -> Path:
        return self.path / "jobs"

    def _refreshed(self, result: dict[str, Any]) -> dict[str, Any]:
        """A report that exists must not fall behind the tables."""
        if (self.path / REPORT).exists():
            self.report()
        if (self.path / "export").exists():
            warn("The run's export folder has the earlier results. `gxai export` brings it up to date.")
        return result

    def _doubts(self) -> dict[str, str]:
        """A warning for each model that is no better than chance."""
        n_classes = self.table("classes")["class"].nunique()
        found = {row["model"]: chance_warning(row, n_classes) for row in records(self.table("performance"))}
        return {model: message for model, message in found.items() if message}

    def _warn_if_at_chance(self, models: Sequence[str]) -> None:
        for model, message in self._doubts().items():
            if model in models:
                warn(message)

    def _reopen(self) -> None:
        self.manifest = read_json(self.path / MANIFEST)
        vars(self).pop("_stored", None)

    @cached_property
    def _stored(self) -> tuple[Study, np.ndarray]:
        with self._reading():
            return load_study(self.path, self.manifest["options"])

    @property
    def _study(self) -> Study:
        return self._stored[0]

    @property
    def _folds(self) -> np.ndarray:
        return self._stored[1]

    def _trained(self, name: str) -> Trained:
        classifiers = [self.classifier(name, fold=fold) for fold in range(self._folds.max() + 1)]
        return Trained(name, self._study, self._folds, classifiers)

    @contextmanager
    def _scores(self, model: str, method: str, label: str) -> Iterator["NpzFile | None"]:
        """A class's saved arrays, each read when asked for; None if the class has none."""
        path = scores_path(self.path, model, method, self._study.classes.index(label))
        if not path.exists():
            yield None
            return
        with self._reading(), np.load(path) as arrays:
            yield arrays

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (OSError, EOFError, ValueError, KeyError, SafetensorError, BadZipFile) as error:
            raise InputError(
                f"The run in {self.path} is damaged or incomplete ({error}). Copy it again, or run it again."
            ) from error


def load(path: str | PathLike[str]) -> Run:
    """Open a run folder. Nothing in it is executed."""
    folder = Path(path)
    if not is_run(folder):
        raise InputError(
            f"{folder} is not a gxai run: it has no valid {MANIFEST}. Give the --out of `gxai run`."
        )
    manifest = read_json(folder / MANIFEST)
    if manifest.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder} has run format {manifest.get('format_version')!r}, and this gxai reads format "
            f"{FORMAT_VERSION}. Upgrade gxai."
        )
    return Run(folder.resolve(), manifest)
