"""An analysis as a value: making one, and adding methods to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

from gxai.analysis.comparisons import as_shown
from gxai.analysis.conduct import check_methods, explain_each
from gxai.analysis.describe import Described, describe, findings_tables, performance_tables
from gxai.analysis.experiment import is_small, leading_tables
from gxai.analysis.explained import Explained
from gxai.analysis.findings import Findings, Key
from gxai.analysis.fit import Fit, fit_model
from gxai.analysis.problem import Problem
from gxai.analysis.tables import Parts, joined, records, without_tests
from gxai.analysis.whole_cohort import WholeCohort
from gxai.attribute.registry import method_names
from gxai.core.errors import InputError
from gxai.core.messages import CHANCE, WARNING, Message, note, recording, warn
from gxai.core.truth import Truth
from gxai.evaluate.significance import chance_warning


@dataclass(frozen=True, eq=False)
class Analysis:
    """All that a run holds. A command gives one that holds only what is new."""

    problem: Problem
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    fits: Mapping[str, Fit] = field(default_factory=dict)
    findings: Mapping[Key, Findings] = field(default_factory=dict)
    banks: Mapping[Any, Any] = field(default_factory=dict)  # what `gxai.concepts` keeps
    truth: Truth | None = None
    messages: list[Message] | None = None
    validation: dict[str, Any] | None = None
    levels: dict[str, list[str]] | None = None  # the covariates of that validation

    def doubts(self) -> dict[str, str]:
        """A warning for each model that is no better than chance."""
        rows, task = records(self.tables["performance"]), self.problem.task
        return {row["model"]: message for row in rows if (message := chance_warning(row, task))}

    @property
    def scores(self) -> pd.Series:
        """Each model's held-out metric. Its fit would predict the whole cohort again to give it."""
        return self.tables["performance"].set_index("model")["value"]

    @property
    def leading_models(self) -> list[str]:
        """Those above chance come first, and among them the GNN, whose genes repeat best."""
        doubts = self.doubts()
        return sorted(
            self.problem.settings.models,
            key=lambda name: (name in doubts, not self.problem.settings.model(name).has_graph),
        )

    @property
    def rankings(self) -> list[tuple[str, str]]:
        """Models with their methods. The first leads: of a model above chance, and validated if any is."""
        genes, doubts = self.tables["genes"].reindex(columns=["model", "method", "q"]), self.doubts()
        is_tested = genes.groupby(["model", "method"])["q"].count() > 0
        pairs = [
            pair for pair in product(self.leading_models, self.problem.settings.methods) if pair in is_tested
        ]
        return sorted(pairs, key=lambda pair: (pair[0] in doubts, not is_tested[pair]))

    def warn_if_at_chance(self, models: Sequence[str]) -> None:
        for model, message in self.doubts().items():
            if model in models:
                warn(message, CHANCE)

    def replacing(
        self, rows: Mapping[str, Sequence[object]], parts: Sequence[Parts]
    ) -> dict[str, pd.DataFrame]:
        """The tables that `parts` names, with those parts in place of the rows that have these values."""
        earlier = {name: self.tables[name] for name in set().union(*parts) if name in self.tables}
        kept = {name: [each[~each[list(rows)].isin(rows).all(axis=1)]] for name, each in earlier.items()}
        return joined([kept, *parts])


def _kept(truth: Truth | None, explained: Explained) -> tuple[Findings, Described]:
    return Findings.of(explained), describe(explained, truth)


def analysis_of(problem: Problem, truth: Truth | None) -> Iterator[Analysis]:
    """Each contrast's findings as they are made, and last all the rest. The truth reaches only the scoring."""
    if problem.settings.folds:
        again = f", repeated {len(problem.rounds)} times" if len(problem.rounds) > 1 else ""
        note(
            f"Split: {problem.settings.folds} folds{again}. Each sample is tested by models that never saw it."
        )
    else:
        note(
            f"Split: {(problem.folds < 0).sum():,} training and {(problem.folds >= 0).sum():,} test samples."
        )
    fits, parts, shared = {}, [], problem.sharing
    for model in problem.settings.models:
        fit = fits[model] = fit_model(shared, model)
        described = {}
        for key, (findings, rows) in explain_each(fit, problem.settings.methods, partial(_kept, truth)):
            described[key] = rows
            yield Analysis(problem, findings={key: findings})
            del findings  # before the next are made
        parts += [performance_tables(fit), findings_tables(fit, problem.settings.methods, described)]
    cohort = WholeCohort(fits)
    tables = cohort.judged(joined(parts)) | cohort.differing.tables_of_samples(problem.task, cohort.values)
    if is_small(problem.task):
        leading = leading_tables(problem, cohort.differing, cohort.values)
        tables |= leading | joined([{"modules": [leading["modules"], tables["modules"]]}])
    tables = tables if problem.has_replicates else without_tests(tables)
    yield Analysis(problem, as_shown(tables, problem.task), fits, truth=truth)


def with_methods(
    analysis: Analysis, methods: Sequence[str | type], options: Mapping[str, Any], device: str
) -> Analysis | None:
    """None if the analysis has them all, with those options."""
    wanted, before = method_names(methods), analysis.problem.settings
    if options and not wanted:
        raise InputError("Options apply to the methods that are named. Add --method.")
    after = before.with_methods(wanted, options)
    if unfit := set(wanted) - set(after.suitable(wanted, *before.models)):
        raise after.unsuitable(unfit)
    problem, whole = replace(analysis.problem, settings=after), set(before.methods) - set(before.stand_ins)
    new = [name for name in wanted if name not in whole or after.options_of(name) != before.options_of(name)]
    if not new:
        return None
    fits = [replace(fit, problem=problem.but(device=device)) for fit in analysis.fits.values()]
    for fit in fits:
        check_methods(fit, new)
    parts: list[Parts] = [
        {name: [] for name in ("checks", "removal", "embedding") if name in analysis.tables}
    ]
    findings: dict[Key, Findings] = {}
    with recording() as messages:
        for fit in fits:
            described = {}
            for key, kept in explain_each(fit, new, partial(_kept, analysis.truth)):
                findings[key], described[key] = kept
            parts.append(findings_tables(fit, new, described))
    standing = [each for each in analysis.messages or () if each.kind not in new]
    standing += [each for each in messages if each.level == WARNING and each not in standing]
    tables = WholeCohort(analysis.fits).judged(analysis.replacing({"method": new}, parts))
    tables = tables if problem.has_replicates else without_tests(tables)
    return Analysis(problem, tables, findings=findings, messages=standing)
