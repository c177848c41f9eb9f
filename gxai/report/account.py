"""The one account of a run: what was asked, how well it was answered, what holds, and what is open.

It has the facts, and no sentences. The terminal, the pages, the figures and the methods are written from it.
"""

from functools import cache, cached_property, partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from gxai.analysis.comparisons import in_order
from gxai.analysis.findings import Findings as Scores
from gxai.analysis.findings import Key
from gxai.analysis.risk import RiskGroups
from gxai.analysis.tables import records
from gxai.evidence.multiplicity import LEVEL
from gxai.report.findings import Findings
from gxai.report.marks import NOT_MEASURED, NOT_TESTED, REPLICATED, Marks
from gxai.report.results import BY_EXPRESSION, Ranking, Rankings, metric_of, of_class, of_ranking, table_of
from gxai.store.manifest import COHORT, VALIDATION
from gxai.store.saved import Saved
from gxai.tasks.metrics import Metric, sentence_case

_N_BEST = 100
_LEAST_RELIANCE = 0.02
_LEAST_RESEMBLANCE, _LEAST_SAMPLES = 0.1, 8  # real cohorts' classes have a median of 0.4 or more
_FEW_GENES = 0.05


class Replication(NamedTuple):
    """Of one class's best genes in one cohort."""

    name: str
    n_best: int
    n_measured: int
    n_replicated: int
    chance: float  # the share of random genes that would replicate
    absent: list[str]

    @property
    def confirms(self) -> bool:
        """By a binomial test against chance, which is taken to be no less than the level of the genes' own tests."""
        return bool(bdtrc(self.n_replicated - 1, self.n_measured, max(self.chance, LEVEL)) < LEVEL)


class Cohort(NamedTuple):
    """Another cohort, to which the run was applied."""

    name: str
    n_samples: int
    n_judged: int
    performance: list[dict[str, Any]]  # for each model, and for the signature
    by_class: pd.DataFrame  # each class's samples, and the share of them that each model got right
    replication: list[Replication]


def _each_has_its_own(found: Scores | None) -> bool:
    if found is None or len(found.samples) < _LEAST_SAMPLES:
        return False
    if np.median(found.resemblance) >= _LEAST_RESEMBLANCE:
        return False
    # A weak signal that all share gives no resemblance either, but its scores are spread over many genes.
    sizes = np.sort(np.abs(found.scores))
    best = sizes[:, -ceil(_FEW_GENES * sizes.shape[1]) :]
    return bool(np.median(2 * best.sum(axis=1) - sizes.sum(axis=1)) > 0)


class Account:
    """Each part is worked out when it is first asked for."""

    def __init__(self, saved: Saved) -> None:
        self.saved, self.manifest, self.marks = saved, saved.manifest, Marks(saved)
        self.table = cache(partial(table_of, saved))
        self.options: dict[str, Any] = saved.manifest["options"]
        self.has_models, self.is_cohort = saved.has_models, saved.manifest["kind"] == COHORT
        self._differs = cache(lambda name, ranking: _each_has_its_own(self.scores(name, ranking)))
        self.by_ranking = cache(lambda table: Rankings(self.table(table)))
        self.findings = cache(partial(Findings, self, self.marks, self.by_ranking))

    @classmethod
    def of(cls, run: Any) -> "Account":
        """From a `Run`, or an account that is already made."""
        return run if isinstance(run, Account) else cls(Saved.open(run.path))

    def has(self, table: str) -> bool:
        return table in self.saved.tables and len(self.table(table)) > 0

    # What was asked.

    @cached_property
    def observed(self) -> pd.DataFrame:
        """Each sample's `label`, `patient` and any `event`. A table of results has none."""
        task = self.saved.problem and self.saved.problem.task
        return pd.DataFrame(task.observed | {"patient": task.patient_codes} if task else {})

    @property
    def is_survival(self) -> bool:
        return "event" in self.observed

    @property
    def of_classes(self) -> bool:
        return self.saved.problem is not None and self.saved.problem.data.labels is not None

    @property
    def outcome(self) -> str | None:
        """The label table's name for it, if it had one."""
        name = self.saved.problem and self.saved.problem.task.outcome.name
        return None if self.is_survival or not isinstance(name, str) else name

    @property
    def has_groups(self) -> bool:
        return len(self.observed) > 0 and not self.observed["patient"].is_unique

    @property
    def people(self) -> str:
        groups = self.saved.problem and self.saved.problem.task.patients
        if self.is_survival or "patient" in str(getattr(groups, "name", "")).casefold():
            return "patients"
        return "donors" if self.has_groups else "samples"

    @cached_property
    def genes(self) -> list[str]:
        """All in the data, tested or not."""
        problem = self.saved.problem
        return list(problem.data.frame.columns if problem else self.table("differences")["gene"].unique())

    @cached_property
    def classes(self) -> dict[str, str]:
        """Those that are reported, with their titles. Two classes are one comparison, told from the side that is not the reference."""
        if self.options["design"]:
            meanings = self.meanings.items()
            return {name: sentence_case(text.partition(", by an F test")[0]) for name, text in meanings}
        if not self.is_cohort:
            return {name: name for name in self.meanings}
        names = in_order(self.saved.analysis.problem.task)
        if len(names) != 2:
            return {name: self.metric.group.format(name) for name in names}
        return {names[0]: "{} against {}".format(*names)}

    @cached_property
    def meanings(self) -> dict[str, str]:
        """What each comparison of an experiment compares."""
        return dict(self.table("comparisons")[["class", "meaning"]].to_numpy())

    @cached_property
    def groups(self) -> pd.Series:
        """Each sample's class, side of the outcome, or levels of a design's tested term; in the groups' order."""
        if len(rows := table_of(self.saved, "expression")):
            return rows.drop_duplicates("sample").set_index("sample")["group"]
        problem = self.saved.problem
        return problem.task.labels.sort_values(kind="stable") if problem else pd.Series()

    @property
    def graph_models(self) -> list[str]:
        models = self.options["models"]
        return [name for name in models if self.saved.analysis.problem.settings.model(name).has_graph]

    def uses_posterior(self, model: str) -> bool:
        return bool(self.table("decisions").query("model == @model")["n_factors"].count())

    @property
    def only_averages(self) -> bool:
        """Whether no model has an edge that was fitted to the outcome."""
        own = self.table("decisions").query("model in @self.graph_models")
        return bool(own["n_averaged"].notna().all() and not own[["n_links", "message_share"]].any(axis=None))

    @cached_property
    def edge_reliance(self) -> float:
        """How far the probability of an explained sample falls without any edges, for the class that needs them most."""
        curves = self.table("curves").query("unit == 'edge'").groupby(["model", "method", "class"])["pgi"]
        return float((curves.first() - curves.last()).max())

    @property
    def ignores_edges(self) -> bool:
        return self.edge_reliance < _LEAST_RELIANCE

    # How well.

    @cached_property
    def metric(self) -> Metric:
        return metric_of(self)

    @property
    def chance(self) -> float:
        return self.saved.analysis.problem.task.chance

    @cached_property
    def performance(self) -> list[dict[str, Any]]:
        """The model that leads comes first."""
        return self._in_order(self.table("performance")) if self.has_models else []

    def _in_order(self, table: pd.DataFrame) -> list[dict[str, Any]]:
        order = [*self.saved.analysis.leading_models, "signature"]
        return sorted(records(table), key=lambda row: order.index(row["model"]))

    @cached_property
    def doubted(self) -> list[str]:
        """The models that are no better than chance."""
        return list(self.saved.analysis.doubts()) if self.has_models else []

    def risk_groups(self, model: str) -> RiskGroups:
        return RiskGroups.of(self.saved.analysis, model)

    @cached_property
    def cohorts(self) -> list[Cohort]:
        if not self.has("cohort_performance"):
            return []
        parts = self.table("cohort_performance").groupby("cohort", sort=False)
        return [self._cohort(name, performance) for name, performance in parts]

    def _cohort(self, name: str, performance: pd.DataFrame) -> Cohort:
        rows = self.table("cohort_predictions").query("cohort == @name")
        is_given = (rows["predicted"] != "") | rows.filter(["value", "relative_risk"]).notna().any(axis=1)
        judged = rows[is_given & (rows["label"] != "") & (rows["shared_with"] == "")]
        labels, by_class = judged.drop_duplicates("sample")["label"], pd.DataFrame()
        if self.of_classes:
            is_right = judged["predicted"] == judged["label"]
            by_class = is_right.groupby([judged["label"], judged["model"]]).mean().unstack()
            by_class["samples"] = labels.value_counts().reindex(by_class.index)
        tested = (self._replication(name, each) for each in self.classes if name in self.marks.cohorts)
        n_samples, replication = rows["sample"].nunique(), list(filter(None, tested))
        return Cohort(name, n_samples, len(labels), self._in_order(performance), by_class, replication)

    def _replication(self, cohort: str, name: str) -> Replication | None:
        found = self.findings(name, self.rankings[0])
        best = (found.held if len(found.held) else found.genes)["gene"].head(_N_BEST)
        marks = self.marks.of(cohort, name, "gene", best, found.ranking)
        if (marks == NOT_TESTED).all():
            return None
        tests = of_class(self.table("replication").query("cohort == @cohort and unit == 'gene'"), name)
        chance = (of_ranking(tests, *found.ranking) if found.ranking.has_model else tests)["chance"].mean()
        absent = best[marks == NOT_MEASURED].tolist()
        n_best, n_replicated = int((marks != NOT_TESTED).sum()), int((marks == REPLICATED).sum())
        chance = 0 if pd.isna(chance) else chance
        return Replication(name, n_best, n_best - len(absent), n_replicated, chance, absent)

    @cached_property
    def signature(self) -> dict[str, Any] | None:
        """Its size and performance, that of all genes, its genes by weight, and its rows of other cohorts' performance."""
        if not self.has("signature"):
            return None
        sizes = records(self.table("signature_sizes"))
        others = [row for each in self.cohorts for row in each.performance]
        return next(row for row in sizes if row["chosen"]) | {
            "all": sizes[-1],
            "genes": self.table("signature")["gene"].unique()[1:].tolist(),
            "elsewhere": [row for row in others if row["model"] == "signature"],
        }

    # What holds.

    @cached_property
    def rankings(self) -> list[Ranking]:
        """The first leads: a model's, unless none can be believed."""
        models = [Ranking(*each) for each in self.saved.analysis.rankings] if self.has_models else []
        does_lead = models and self.is_believed(models[0])
        return [*models, BY_EXPRESSION] if does_lead else [BY_EXPRESSION, *models]

    def is_believed(self, ranking: Ranking) -> bool:
        return not ranking.has_model or (self.is_cohort and ranking.model not in self.doubted)

    def scores(self, name: str, ranking: Ranking) -> Scores | None:
        """The explained samples' own, before they are scaled and averaged."""
        analysis = self.saved.analysis
        return analysis.findings.get(Key(*ranking, analysis.problem.contrast(name).output))

    def differing(self, ranking: Ranking) -> list[str]:
        """The classes that a model gets right by different genes in each sample."""
        if not (ranking.has_model and self.is_believed(ranking)):
            return []
        return [name for name in self.classes if self._differs(name, ranking)]

    @cached_property
    def validation(self) -> dict[str, Any] | None:
        return self.saved.json(VALIDATION)

    @property
    def links_hold(self) -> bool | None:
        """Whether a link's score says more than its two genes' do; None until that is tested."""
        if self.ignores_edges:
            return False
        if self.validation is None:
            return None
        return bool(self.validation["graph_helped"] or self.validation["signal_gathers"])

    @property
    def tested_units(self) -> list[str]:
        """What was tested, besides genes."""
        tables = {"pathways": "enrichment", "regulators": "regulators", "modules": "modules"}
        return [unit for unit, name in tables.items() if self.table(name)["q"].count()]

    # What is open.

    @property
    def checked_covariates(self) -> list[str]:
        return self.validation["options"]["covariates"] if self.validation else []

    @property
    def untested(self) -> list[Ranking]:
        """The rankings whose genes have no q."""
        models = [each for each in self.rankings if each.has_model]
        return [by for by in models if not any(self.findings(name, by).is_tested for name in self.classes)]
