"""The explanations of one contrast's samples, from all members."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import scipy

from gxai.aggregate.class_scores import class_score, unit_rows
from gxai.aggregate.prototypes import Prototype, prototype_of
from gxai.analysis.fit import Fit
from gxai.attribute.driver import explain
from gxai.attribute.registry import method_class
from gxai.core.explanation import Explanation
from gxai.core.seeds import generator
from gxai.evaluate.gaps import measure_gaps
from gxai.models.clusters import find_subtypes
from gxai.models.fitted import Fitted
from gxai.tasks.patients import patient_weights
from gxai.tasks.task import Contrast

N_MEASURED, _LEAST_MEASURED, RUN_POINTS = 100, 5, 500
_COSTLY_MEASURED, COSTLY_POINTS = 20, 16  # where each point is a pass through the whole model
CURVE_SHARES = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2


@dataclass(frozen=True, eq=False)
class Part:
    """The samples that one member explains."""

    estimator: Fitted
    frame: pd.DataFrame
    why: Explanation
    seconds: float


@dataclass(frozen=True, eq=False)
class Explained:
    """Scores over the fit's genes and edges. What a member lacks scores 0 in its samples."""

    fit: Fit
    method: str
    contrast: Contrast
    parts: list[Part]

    @cached_property
    def samples(self) -> pd.Index:
        return pd.Index([sample for part in self.parts for sample in part.frame.index]).unique()

    @cached_property
    def patients(self) -> np.ndarray:
        """A new sample has no patient in the problem, and counts as its own."""
        positions = self.fit.problem.data.frame.index.get_indexer(self.samples)
        return np.where(
            positions < 0, -1 - np.arange(len(positions)), self.fit.problem.task.patient_codes[positions]
        )

    @cached_property
    def genes(self) -> np.ndarray:
        return self._scores("gene")

    @cached_property
    def edges(self) -> np.ndarray | None:
        return None if self.parts[0].why.edges is None else self._scores("edge")

    def shifts(self, rows: np.ndarray) -> np.ndarray:
        """These samples' mean preprocessed values, less the baseline's."""
        positions = [self.samples.get_indexer(part.frame.index) for part in self.parts]
        weights = patient_weights(self.patients, rows) / np.bincount(np.concatenate(positions)).astype(
            np.float32
        )
        total = np.zeros(len(self.fit.genes), np.float32)
        for part, own in zip(self.parts, positions, strict=True):
            shifts = part.estimator.preprocess(part.frame).numpy()
            shifts -= part.why.baseline.to_numpy()
            total[self.fit.columns("gene", part.estimator)] += weights[own] @ shifts
        return total

    @property
    def is_costly(self) -> bool:
        return self.fit.problem.settings.model(self.fit.model).is_costly

    @property
    def units(self) -> list[str]:
        return ["gene"] if self.edges is None else ["gene", "edge"]

    @property
    def everyone(self) -> np.ndarray:
        return np.arange(len(self.samples))

    @cached_property
    def whole(self) -> Prototype:
        return self.prototype(self.everyone)

    @property
    def gene_scores(self) -> np.ndarray:
        """`whole.genes`, without the cost of the edges."""
        return class_score(self.genes, patient_weights(self.patients, self.everyone))

    @cached_property
    def subtypes(self) -> np.ndarray:
        """Each sample's subtype from 1 up, or 0 for all where the class is of one kind."""
        # A mask's size follows the model's doubt, so doubtful samples would pass for a subtype.
        units = (unit_rows if method_class(self.method).signed else _unit_ranks)(self.genes)
        # Each member has a slant of its own, which would pass for a subtype.
        for part in self.parts:
            rows = self.samples.get_indexer(part.frame.index)
            units[rows] -= units[rows].mean(axis=0)
        return find_subtypes(units, self.fit.problem.settings.seed, self.patients)

    @cached_property
    def prototypes(self) -> dict[int, Prototype]:
        """The whole class's prototype under 0, then each subtype's."""
        found = range(1, self.subtypes.max() + 1)
        return {0: self.whole} | {
            each: self.prototype(np.flatnonzero(self.subtypes == each)) for each in found
        }

    def prototype(self, rows: np.ndarray) -> Prototype:
        neutral = method_class(self.method).neutral
        return prototype_of(self.genes, self.shifts(rows), self.edges, rows, neutral, self.patients)

    @property
    def rollup(self) -> str | None:
        """How gene scores become pathway scores; None where the method removed pathways."""
        options = self.fit.problem.settings.options_of(self.method)
        return (
            None
            if options["unit"] == "pathway" and method_class(self.method).perturbs_pathways
            else options["rollup"]
        )

    @cached_property
    def perturbed_pathways(self) -> np.ndarray:
        scores = pd.concat([part.why.pathways for part in self.parts]).reindex(
            columns=self.fit.pathways.names
        )
        return scores.fillna(0).groupby(level=0, sort=False).mean().to_numpy()

    def pathway_scores(self, subtype: int = 0) -> np.ndarray:
        if self.rollup:
            return self.fit.pathways.roll_up(
                (self.prototypes[subtype] if subtype else self.whole).genes, self.rollup
            )
        rows = np.flatnonzero(self.subtypes == subtype) if subtype else self.everyone
        return class_score(self.perturbed_pathways, patient_weights(self.patients, rows))

    @cached_property
    def gaps(self) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """For each unit: each sample's gaps, by its own ranking and by the class's, and their mean curves.

        Of a large cohort, the class has its share of `N_MEASURED` samples.
        """
        total = _COSTLY_MEASURED if self.is_costly else N_MEASURED
        count = max(_LEAST_MEASURED, ceil(total * len(self.samples) / self.fit.explained.sum()))
        chosen = generator(self.fit.problem.settings.seed, "measured").permutation(
            self.samples.sort_values()
        )[:count]
        return {unit: self._gaps(unit, chosen) for unit in self.units}

    def _gaps(self, unit: str, chosen: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        shared = self.whole.edges if unit == "edge" and self.whole.edges is not None else self.whole.genes
        device, tables, curves = self.fit.problem.settings.device, [], 0
        n_points = COSTLY_POINTS if self.is_costly else RUN_POINTS
        for part in self.parts:
            if len(frame := part.frame[part.frame.index.isin(chosen)]):
                own = shared[self.fit.columns(unit, part.estimator)]
                table, curve = measure_gaps(part.estimator, frame, part.why, unit, n_points, device, own)
                tables.append(table)
                chosen = np.setdiff1d(chosen, frame.index)  # repeated cross-validation explains it again
                curves += len(table) * pd.DataFrame(
                    {name: np.interp(CURVE_SHARES, curve.index, curve[name]) for name in curve}
                )
        return pd.concat(tables), pd.DataFrame(curves).set_axis(CURVE_SHARES) / sum(map(len, tables))

    def _scores(self, unit: str) -> np.ndarray:
        """These are a run's largest arrays, so where it can, each part gives up its own and looks into the whole."""
        name, width = f"{unit}s", len(getattr(self.fit, f"{unit}_keys"))
        sizes, widths = zip(*(getattr(part.why, name).shape for part in self.parts), strict=True)
        if set(widths) != {width} or sum(sizes) > len(self.samples):
            return self._stack(unit, width)
        whole = np.empty((len(self.samples), width), np.float32)
        for at, rows in enumerate(np.split(whole, np.cumsum(sizes)[:-1])):
            rows[:] = own = getattr(self.parts[at].why, name)
            view: dict[str, Any] = {name: pd.DataFrame(rows, own.index, own.columns, copy=False)}
            self.parts[at] = replace(self.parts[at], why=replace(self.parts[at].why, **view))
        return whole

    def _stack(self, unit: str, width: int) -> np.ndarray:
        """Each sample's mean over the members that explain it."""
        total = np.zeros((len(self.samples), width), np.float32)
        counts = np.zeros((len(self.samples), 1), np.float32)
        for part in self.parts:
            array = getattr(part.why, f"{unit}s").to_numpy()
            columns = slice(None) if array.shape[1] == width else self.fit.columns(unit, part.estimator)
            for row, scores in zip(self.samples.get_indexer(part.frame.index), array, strict=True):
                total[row, columns] += scores
                counts[row] += 1
        return np.divide(total, counts, out=total)


def _unit_ranks(scores: np.ndarray) -> np.ndarray:
    units = np.empty_like(scores)
    for at, row in enumerate(scores):
        units[at] = unit_rows(scipy.stats.rankdata(row)[None])
    return units


def explain_members(fit: Fit, method: str, contrast: Contrast, frames: Iterable[pd.DataFrame]) -> Explained:
    """Each member explains its frame."""
    options, parts = fit.problem.explain_options(method), []
    for member, frame in zip(fit.members, frames, strict=True):
        if len(frame):
            start = perf_counter()
            why = explain(member.estimator, frame, method, target=contrast.name, **options)
            parts.append(Part(member.estimator, frame, replace(why, raised=None), perf_counter() - start))
    return Explained(fit, method, contrast, parts)
