"""A saved run. A command that needs slow libraries imports its work when it is called, so that `explain` starts quickly."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from gxai.analysis.comparisons import controls_last
from gxai.analysis.results import Analysis, with_methods
from gxai.concepts.search import with_concepts
from gxai.core.errors import InputError
from gxai.core.messages import recording, warn
from gxai.io.dataset import OPTIONS
from gxai.io.priors.gene_map import GeneMapLike
from gxai.io.samples.conditions import Where
from gxai.report import summary
from gxai.report.results import table_of
from gxai.store import convert
from gxai.store.arrays import JobFolder
from gxai.store.commit import settle
from gxai.store.draft import changing
from gxai.store.manifest import REPORT
from gxai.store.saved import Damaged, Saved
from gxai.study.reporting import set_naming, write_report
from gxai.study.sample import explain_saved

T = TypeVar("T")


class Run:
    """A run folder, read on demand. Get one from `gxai.load` or `gxai.analyse`.

    Attributes:
        path: the folder.
        manifest: the format version, library versions, options, input hashes, notes and warnings.

    Examples:
        >>> genes = run.table("genes")
    """

    def __init__(self, path: Path, manifest: dict[str, Any]) -> None:
        self.path, self.manifest = path, manifest
        self._estimators: dict[str, Any] = {}
        self._last: Saved | None = None

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def _repr_html_(self) -> str:
        from gxai.report.notebook import summary_html

        return self._read(summary_html)

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.path, self.manifest), {"_estimators": self._estimators}

    def table(self, name: str) -> pd.DataFrame:
        """One of the result tables, such as "genes", "edges", "pathways" or "metrics".

        Args:
            name: the table's name, as in the manual's page on the run folder.

        Examples:
            >>> pathways = run.table("pathways")
        """
        return self._read(lambda saved: table_of(saved, name).copy())

    def classifier(self, name: str, *, fold: int = 0) -> Any:
        """A fitted estimator, whatever the run predicts.

        Args:
            name: one of the run's models, such as "mlp" or "gnn".
            fold: which fold's, from 0.

        Examples:
            >>> predicted = run.classifier("gnn").predict(data.frame)
        """
        return self._read(lambda saved: saved.estimator(name, fold))

    def explain(
        self,
        sample: str,
        *,
        data: Any = None,
        labels: Any = None,
        gene_map: GeneMapLike | None = None,
        scale: str = "auto",
        layer: str | None = None,
        samples_in: str | None = None,
        models: Sequence[str] | None = None,
        methods: Sequence[str | type] | None = None,
        target: str | None = None,
        top: int = 10,
        counterfactual: bool = False,
        html: str | PathLike[str] | None = None,
        force: bool = False,
        device: str = "cpu",
        **options: Any,
    ) -> dict[str, Any]:
        """Explain one sample, and return what `gxai explain --json` prints.

        Args:
            sample: the id of a sample of the run, or of `data`.
            data: new samples, as `apply` takes them. The sample gets what `apply` gives it among them.
                `gxai.read` explains `gene_map`, `scale`, `layer` and `samples_in`.
            labels: a table of their covariates, if the run is adjusted. It needs no outcome.
            models: by default all of the run's.
            methods: by default the run's.
            target: the class to explain; by default the predicted one.
            top: how many genes, links and pathways to list.
            counterfactual: also find few genes, and few pathways, that would change the prediction: to `target`, or to the next class.
            html: also write a page with figures to this file.
            force: replace an earlier page of that name.
            device: "cpu", "cuda" or "auto".
            **options: such as `unit`, `output` or `n_draws`. Each goes to the methods that have it.

        Examples:
            >>> genes = run.explain("S120")["explanations"][0]["genes"]
        """
        reading = {each: value for each, value in locals().items() if each in OPTIONS}
        asked = models, methods, options, target, top, device, counterfactual
        return self._read(
            lambda saved: explain_saved(saved, sample, data, reading, html, *asked, force=force)
        )

    def compare(
        self, methods: Sequence[str | type] = (), *, device: str = "cpu", **options: Any
    ) -> dict[str, Any]:
        """Add methods to the run, and return what `gxai compare --json` prints.

        Args:
            methods: those to add, by name or as Captum's classes; with none, the run's are only ranked.
            device: "cpu", "cuda" or "auto".
            **options: such as `unit`, `output` or `n_draws`. Each goes to the methods that have it.

        Examples:
            >>> ranked = run.compare()["methods"]
        """
        if not methods and not options:
            return self._read(summary.compared)
        return self._change(
            lambda saved: with_methods(saved.analysis, methods, options, device), summary.compared
        )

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
        """Find recurring gene programmes, and return what `gxai concepts --json` prints.

        Args:
            models: by default those with a hidden layer.
            method: "craft", "ace" or "cockatiel".
            dictionary: how patterns are found, such as "nmf" or "kmeans"; by default to suit the method.
            n_concepts: for each class.
            layer: where in the network to look.
            crops: cut samples into "pathways" or "communities" first.
            n_subconcepts: split each concept into this many.

        Examples:
            >>> found = run.concepts(models=["mlp"], n_concepts=2)
        """
        asked = models, method, dictionary, n_concepts, layer, crops, n_subconcepts
        return self._change(lambda saved: with_concepts(saved.analysis, *asked), summary.concepts)

    def interactions(self, *, models: Sequence[str] | None = None, device: str = "cpu") -> pd.DataFrame:
        """Rank the pairs of pathways that matter together.

        Args:
            models: by default all of the run's.
            device: "cpu", "cuda" or "auto".

        Examples:
            >>> pairs = run.interactions(models=["mlp"])
        """
        from gxai.analysis.contrast_pairs import with_interactions

        return self._change(
            lambda saved: with_interactions(saved.analysis, models, device), summary.interactions
        )

    def validate(
        self,
        *,
        covariates: Sequence[str] | pd.DataFrame | None = None,
        numeric: Sequence[str] = (),
        categorical: Sequence[str] = (),
        methods: Sequence[str] | None = None,
        n_shuffles: int = 20,
        n_repeats: int = 10,
        jobs: int = 1,
        scheduler: str | None = None,
        device: str = "cpu",
    ) -> dict[str, Any]:
        """Add p, q and stability to the tables, and return what `gxai validate --json` prints.

        Args:
            covariates: columns of the label table, or a frame with a row for each sample, to shuffle within; by default the last validation's.
            numeric: those of them that are measurements, where the guess would be wrong.
            categorical: those whose numbers are codes, such as batches.
            methods: those to test; by default all of the run's.
            n_shuffles: trainings on shuffled labels.
            n_repeats: trainings on other splits.
            jobs: trainings at once.
            scheduler: the address of a Dask cluster to use instead.
            device: "cpu", "cuda" or "auto".

        Examples:
            >>> verdict = run.validate()["verdict"]  # doctest: +SKIP
        """
        from gxai.study.inputs import covariate_levels
        from gxai.validate.validate import validate

        def work(saved: Saved) -> Analysis:
            problem = saved.analysis.problem
            if covariates is None and (numeric or categorical):
                raise InputError("--numeric and --categorical say how to read a --covariate. Name that too.")
            levels = (
                None if covariates is None else covariate_levels(problem, covariates, numeric, categorical)
            )
            asked = levels, methods, n_shuffles, n_repeats, jobs, scheduler, device
            return validate(saved.analysis, JobFolder(saved.folder, saved.files), *asked)

        return self._change(work, summary.validated)

    def apply(
        self,
        expression: Any,
        name: str,
        *,
        labels: Any = None,
        label_column: str | None = None,
        outcome_column: str | None = None,
        time_column: str | Sequence[str] | None = None,
        event_column: str | None = None,
        event_value: object | None = None,
        group_column: str | None = None,
        classes: str | Sequence[str] | None = None,
        where: Where | None = None,
        pseudobulk: str | None = None,
        gene_map: GeneMapLike | None = None,
        scale: str = "auto",
        layer: str | None = None,
        samples_in: str | None = None,
        match: Mapping[str, str] | None = None,
        signature: bool = False,
    ) -> dict[str, Any]:
        """Predict and explain another cohort, and with its outcome, test what replicates. Returns what `--json` prints.

        Args:
            expression: whatever `gxai.read` takes or gives. `gxai.read` explains `labels`, `label_column`,
                `outcome_column`, `time_column`, `event_column`, `event_value`, `group_column`, `classes`, `where`,
                `pseudobulk`, `gene_map`, `scale`, `layer` and `samples_in`. With no outcome, `labels` gives an adjusted run's covariates.
            name: the cohort's name in the tables. An earlier one of that name is replaced.
            match: for class names that differ, the run's name for each of the cohort's; "" leaves one out.
            signature: use the run's signature in place of its models.

        Examples:
            >>> performance = run.apply(data, "second")["performance"]
        """
        from gxai.cohorts.transfer import with_cohort
        from gxai.study.second_cohort import read_cohort, replicates_of

        reading = {each: value for each, value in locals().items() if each in OPTIONS}

        def work(saved: Saved) -> Analysis:
            with recording():
                data = read_cohort(saved.analysis.problem, expression, **reading)
                own = replicates_of(saved.analysis.problem, data)
                return with_cohort(saved.analysis, str(name), data, own, match or {}, signature)

        return self._change(work, lambda saved, _: summary.applied(saved, str(name)))

    def signature(
        self,
        *,
        size: int | None = None,
        among: str | PathLike[str] | Iterable[str] | None = None,
        model: str | None = None,
    ) -> dict[str, Any]:
        """Find a short panel of genes, and what each size costs. Returns what `--json` prints.

        Args:
            size: the number of genes; by default the smallest within one standard error of the best.
            among: the genes that it may have, or a file that lists them.
            model: whose explanations propose the genes; by default the report's first.

        Examples:
            >>> panel = run.signature(size=10)["signature"]
        """
        from gxai.cohorts.signature import with_signature
        from gxai.study.second_cohort import gene_list

        def work(saved: Saved) -> Analysis:
            return with_signature(saved.analysis, size, gene_list(saved.analysis.problem, among), model)

        return self._change(work, summary.signed)

    def report(self, *, name_samples: bool = False) -> Path:
        """Write report.html and the figures anew, and return the page's path.

        Args:
            name_samples: show the samples' ids in place of neutral codes, here and when later commands refresh it.

        Examples:
            >>> page = run.report()  # doctest: +SKIP
        """
        with changing(self.path) as draft:
            set_naming(draft, bool(name_samples))
            write_report(draft)
        return self._read(lambda saved: saved.folder / REPORT)

    def export(
        self,
        out: str | PathLike[str] | None = None,
        *,
        formats: Sequence[str] | None = None,
        force: bool = False,
    ) -> list[Path]:
        """Write files for scanpy, GSEA, Cytoscape and Excel, and return them.

        Args:
            out: the folder; by default the run's own `export`.
            formats: of "h5ad", "rnk", "graphml", "gmt" and "xlsx"; by default all.
            force: replace files in `out`.

        Examples:
            >>> files = run.export(formats=["rnk"])
        """
        from gxai.store.export import export, export_into_run

        if out is None or Path(out).resolve() == self.path / "export":
            return export_into_run(self.path, formats)
        return self._read(lambda saved: export(saved, Path(out), formats, force))

    def to_anndata(self, target: str | None = None) -> Any:
        """The expression values and your `obs`, with scores in `layers`, `obsm`, `varm` and `varp`; NaN where there is none.

        `obsm["pathway_activity"]` is from expression alone. `obsm["gnn_ig_pathways"]` is what the model makes of each
        pathway in each held-out sample, for the first of `uns["classes"]`; `obsm["gnn_ig_pathways_CLASS"]` is for another.

        Args:
            target: the one class to explain in every sample, in the layers too. By default a layer explains each sample's prediction.

        Examples:
            >>> by_pathway = run.to_anndata().obsm["gnn_ig_pathways"]
        """
        return self._read(lambda saved: convert.to_anndata(saved, target))

    def to_networkx(
        self,
        target: str,
        *,
        model: str | None = None,
        method: str = "ig",
        subtype: int = 0,
        top: int | None = None,
    ) -> Any:
        """A class's prototype graph: the `top` edges that join its best genes, each with its score.

        Args:
            target: the class.
            model: by default the first with a graph.
            method: "ig" or "gnnexplainer".
            subtype: 0 for the whole class.
            top: the number of edges; by default all that the table has.

        Examples:
            >>> graph = run.to_networkx("case", top=50)
        """
        return self._read(
            lambda saved: convert.to_networkx(saved.analysis, target, model, method, subtype, top)
        )

    def to_pyg(
        self,
        target: str,
        *,
        model: str | None = None,
        method: str = "ig",
        subtype: int = 0,
        top: int | None = None,
    ) -> Any:
        """The same as a PyG `Data`: `x` is each gene's score, and `edge_attr` each edge's score and support.

        Args:
            target: the class.
            model: by default the first with a graph.
            method: "ig" or "gnnexplainer".
            subtype: 0 for the whole class.
            top: the number of edges; by default all that the table has.

        Examples:
            >>> graph = run.to_pyg("case", top=50)
        """
        return convert.to_pyg(self.to_networkx(target, model=model, method=method, subtype=subtype, top=top))

    def _read(self, work: Callable[[Saved], T]) -> T:
        """Readers take no lock. One that is overtaken by a change starts again."""
        saved = _opened(self.path)
        self.manifest = deepcopy(saved.manifest)
        if self._last is None or self._last.manifest != saved.manifest:
            self._last, saved.estimators = saved, self._estimators
        try:
            return work(self._last)
        except (Damaged, FileNotFoundError):
            before, self._last = self._last.manifest, None
            if _opened(self.path).manifest == before:
                raise
        return self._read(work)

    def _change(self, work: Callable[[Saved], Analysis | None], gist: Callable[[Saved, Any], T]) -> T:
        with changing(self.path) as draft:
            draft.saved.estimators = self._estimators
            if new := work(draft.saved):
                draft.save(replace(new, tables=controls_last(new.tables, new.problem.task)))
                if (self.path / REPORT).exists():  # it must not fall behind the tables
                    write_report(draft, new.tables)
                if (self.path / "export").exists():
                    warn(
                        "The run's export folder has the earlier results. `gxai export` brings it up to date."
                    )
            result = gist(draft.saved, new)
        self.manifest = draft.saved.manifest
        return result


def load(path: str | PathLike[str], *, models: Any = None) -> Run:
    """Open a run folder. Nothing in it is executed.

    Args:
        path: the folder.
        models: your own estimators, as `analyse` was given them. Only explaining, validating or applying them needs that.

    Examples:
        >>> again = gxai.load(run.path)
    """
    run = Run(Path(path).resolve(), _opened(Path(path)).manifest)
    if models:
        from gxai.models.own import given_again

        run._estimators = given_again(models, run.manifest["options"]["own"])  # noqa: SLF001 (its own module)
    return run


def _opened(folder: Path) -> Saved:
    settle(folder)
    try:
        return Saved.open(folder)
    except (InputError, FileNotFoundError):  # a change may have been committed just now
        settle(folder)
        return Saved.open(folder)
