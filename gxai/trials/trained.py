"""One model on one cohort, and the measures of any method on it."""

from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import prototype_of
from gxai.analysis.explained import COSTLY_POINTS, N_MEASURED, RUN_POINTS
from gxai.analysis.fit import Fit
from gxai.analysis.measures import GAP_COLUMNS, pool
from gxai.attribute.driver import explain, prepare
from gxai.attribute.given import as_explanation
from gxai.core.errors import InputError
from gxai.core.explanation import Explanation
from gxai.core.scores import frames_of, has_only_edges
from gxai.core.seeds import derive, generator
from gxai.core.truth import Truth
from gxai.evaluate.agreement import agreement_rows, true_edges, true_genes
from gxai.evaluate.gaps import measure_gaps
from gxai.evaluate.significance import chance_warning
from gxai.evaluate.similarity import similarity
from gxai.models.fitted import Fitted
from gxai.trials.entrants import DULL, Entrant, named
from gxai.trials.rivals import RIVALS, Rivals

Row = tuple[str, str, str, float]  # unit, scope, metric and value
N_REPEATED = 2  # samples, for the agreement between seeds


class Unsuited(InputError):
    """The method cannot explain this model."""


@dataclass(frozen=True, eq=False)
class Trained:
    """The truth reaches only the measures."""

    fit: Fit
    truth: Truth

    @property
    def model(self) -> Fitted:
        return self.fit.members[0].estimator

    @property
    def is_above_chance(self) -> bool:
        row = self.fit.performance | {"model": self.fit.model, "value": self.fit.score}
        return chance_warning(row, self.fit.problem.task) is None

    def samples(self, count: int) -> pd.DataFrame:
        """Random test samples in which something was planted, and which the model has right."""
        problem = self.fit.problem
        is_planted = problem.inputs.index.map(self.truth.samples).isin(self.truth.subclasses)
        order = generator(problem.settings.seed, "benchmark").permutation(len(is_planted))
        # One order for all, so that the models share most of their samples.
        rows = order[(self.fit.explained & is_planted)[order]][:count]
        if not len(rows):
            raise Unsuited("The model has no test sample right in which something was planted.")
        return problem.inputs.iloc[rows]

    def check(self, entrant: Entrant) -> None:
        try:
            prepare(self.model, entrant.method)
        except InputError as error:
            raise Unsuited(str(error)) from None

    def about_model(self) -> list[Row]:
        """Its performance, and the sizes at which fidelity is measured."""
        return [
            ("sample", "global", self.fit.problem.task.metric, self.fit.score),
            ("sample", "global", "above_chance", float(self.is_above_chance)),
            *((unit, "local", "size", size) for unit, size in self._sizes.items() if size),
        ]

    def measured(self, entrant: Entrant, options: dict[str, Any], n_samples: int, *wanted: str) -> list[Row]:
        """The time, and the measures of those `wanted` units that the method scores."""
        frame, seed = self.samples(n_samples), self.fit.problem.settings.seed
        if entrant.method == "endpoints" and self.fit.graph is None:
            return []
        # This comes first, so that imports and caches are not timed.
        again, scored = self.explained(entrant, options, frame[:N_REPEATED], derive(seed, "again"))
        units, start = [unit for unit in wanted if unit in scored], perf_counter()
        why, _ = self.explained(entrant, options, frame, seed)
        rows: list[Row] = [("sample", "local", "seconds", (perf_counter() - start) / len(frame))]
        rows += [row for row in self.agreement(why) if row[0] in units]
        for unit in units:
            pairs = zip(*(getattr(each, f"{unit}s").to_numpy() for each in (again, why)), strict=False)
            shared = np.mean([similarity(*pair)["overlap"] for pair in pairs])
            rows += self._gaps(frame[:N_MEASURED], why, unit)
            rows.append((unit, "local", "seed_agreement", float(shared)))
        return rows

    def agreement(self, why: Explanation) -> list[Row]:
        subclasses = why.genes.index.map(self.truth.samples).to_numpy()
        table = pool(agreement_rows(frames_of(why), subclasses, self.truth, why.seed)).dropna(subset="value")
        return list(table[["unit", "scope", "metric", "value"]].itertuples(index=False, name=None))

    def explained(
        self, entrant: Entrant, options: dict[str, Any], frame: pd.DataFrame, seed: int
    ) -> tuple[Explanation, list[str]]:
        """With the units that the method itself scores."""
        problem, settings = self.fit.problem, self.fit.problem.settings
        common: dict[str, Any] = {"reference": settings.reference, "seed": seed, "device": settings.device}
        if entrant.group == DULL:
            scores: Any = RIVALS[entrant.method][0](self._rivals, frame, seed)
        elif entrant.is_function:
            scores = entrant.method(self.model, frame.copy())
        else:
            usual = problem.method_options(entrant.method) if isinstance(entrant.method, str) else {}
            try:
                why = explain(self.model, frame, entrant.method, **usual | common | entrant.options | options)
            except InputError as error:
                raise Unsuited(str(error)) from None
            return why, ["gene"] if why.edges is None else ["gene", "edge"]
        scores = named(scores, self.model, frame)
        if has_only_edges(scores) and self.model.graph_ is None:
            raise Unsuited("It scores only edges, and this model has no graph.")
        why = as_explanation(self.model, frame, scores, **common)
        has = {"gene": not has_only_edges(scores), "edge": why.edges is not None}
        return why, [unit for unit in has if has[unit]]

    @cached_property
    def _rivals(self) -> Rivals:
        return Rivals(self.fit)

    @cached_property
    def _sizes(self) -> dict[str, int]:
        """The median number that was planted."""
        planted, graph = self.truth.subclasses.values(), self.fit.graph
        counts = {
            "gene": [true_genes(each, self.fit.genes).is_true.sum() for each in planted],
            "edge": [0 if graph is None else true_edges(each, graph).count for each in planted],
        }
        return {unit: round(np.median(each)) for unit, each in counts.items()}

    def _gaps(self, frame: pd.DataFrame, why: Explanation, unit: str) -> list[Row]:
        settings, size, tables = self.fit.problem.settings, self._sizes[unit], []
        n_points = COSTLY_POINTS if settings.model(self.fit.model).is_costly else RUN_POINTS
        genes, scores = why.genes.to_numpy(), getattr(why, f"{unit}s").to_numpy()
        edges, targets = scores if unit == "edge" else None, why.target[frame.index]
        for name in targets.unique():
            rows = np.flatnonzero(why.target == name)
            merged = prototype_of(genes, np.empty(0), edges, rows, 0, np.arange(len(genes)))
            own, shared = frame[targets == name], getattr(merged, f"{unit}s")
            gaps, curves = measure_gaps(self.model, own, why, unit, n_points, settings.device, shared, size)
            at, falls = curves.index.searchsorted(size / scores.shape[1]), curves.iloc[0] - curves
            plus, minus = falls["pgi"].iloc[at], falls["pgu"].iloc[-1 - at]
            tables.append(gaps.assign(fidelity_plus=plus, fidelity_minus=minus))
        means = pd.concat(tables).mean()
        fidelity = {("local", name): name for name in ("fidelity_plus", "fidelity_minus") if size}
        columns = GAP_COLUMNS | fidelity
        return [(unit, scope, metric, float(means[column])) for (scope, metric), column in columns.items()]
