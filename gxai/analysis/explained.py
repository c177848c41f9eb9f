"""The explanations of one contrast's samples, from all members."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from gxai.aggregate.class_scores import class_score, unit_rows
from gxai.aggregate.prototypes import Prototype, prototype_of
from gxai.analysis.fit import Fit
from gxai.attribute.driver import explain
from gxai.attribute.registry import METHODS
from gxai.core.clusters import find_clusters
from gxai.core.explanation import Explanation
from gxai.core.task import Contrast
from gxai.evaluate.gaps import N_POINTS, measure_gaps
from gxai.models.classifier import Classifier

CURVE_SHARES = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2


@dataclass(frozen=True, eq=False)
class Part:
    """The samples that one member explains."""

    estimator: Classifier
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
        """A new sample has no patient in the study, and counts as its own."""
        positions = self.fit.study.data.frame.index.get_indexer(self.samples)
        return np.where(
            positions < 0, -1 - np.arange(len(positions)), self.fit.study.task.patient_codes[positions]
        )

    @cached_property
    def genes(self) -> np.ndarray:
        return self._stack("gene", [part.why.genes.to_numpy() for part in self.parts])

    @cached_property
    def edges(self) -> np.ndarray | None:
        if self.parts[0].why.edges is None:
            return None
        shape = len(self.samples), len(self.fit.edge_keys)
        shapes = [np.asarray(part.why.edges).shape for part in self.parts]
        if (
            len(shapes) == 1
            or any(width != shape[1] for _, width in shapes)
            or sum(n for n, _ in shapes) > shape[0]
        ):
            return self._stack("edge", [np.asarray(part.why.edges) for part in self.parts])
        # These are a run's largest arrays, so each part gives up its own and looks into the whole.
        whole, start = np.empty(shape, np.float32), 0
        for at in range(len(self.parts)):
            why = self.parts[at].why
            assert why.edges is not None
            (rows := whole[start : start + len(why.edges)])[:] = why.edges
            why = replace(why, edges=pd.DataFrame(rows, why.edges.index, why.edges.columns, copy=False))
            self.parts[at], start = replace(self.parts[at], why=why), start + len(rows)
        return whole

    @cached_property
    def shifts(self) -> np.ndarray:
        """Preprocessed values less the baseline's."""
        shifts = [
            part.estimator.preprocess(part.frame).numpy() - part.why.baseline.to_numpy()
            for part in self.parts
        ]
        return self._stack("gene", shifts)

    @property
    def units(self) -> list[str]:
        return ["gene"] if self.edges is None else ["gene", "edge"]

    @cached_property
    def whole(self) -> Prototype:
        return self.prototype(np.arange(len(self.samples)))

    @cached_property
    def subtypes(self) -> np.ndarray:
        """Each sample's subtype from 1 up, or 0 for all where the class is of one kind."""
        # A mask's size follows the model's doubt, so doubtful samples would pass for a subtype.
        units = unit_rows(self.genes if METHODS[self.method].signed else _ranks(self.genes))
        # Each member has a slant of its own, which would pass for a subtype.
        for part in self.parts:
            rows = self.samples.get_indexer(part.frame.index)
            units[rows] -= units[rows].mean(axis=0)
        return find_clusters(units, self.fit.study.settings.seed, self.patients)

    @cached_property
    def prototypes(self) -> dict[int, Prototype]:
        """The whole class's prototype under 0, then each subtype's."""
        found = range(1, self.subtypes.max() + 1)
        return {0: self.whole} | {
            each: self.prototype(np.flatnonzero(self.subtypes == each)) for each in found
        }

    def prototype(self, rows: np.ndarray) -> Prototype:
        return prototype_of(
            self.genes, self.shifts, self.edges, rows, METHODS[self.method].neutral, self.patients
        )

    @property
    def rollup(self) -> str | None:
        """How gene scores become pathway scores; None where the method removed pathways."""
        options = self.fit.study.settings.options_of(self.method)
        return (
            None
            if options["unit"] == "pathway" and METHODS[self.method].perturbs_pathways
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
        rows = self.subtypes == subtype if subtype else slice(None)
        return class_score(self.perturbed_pathways[rows], self.patients[rows])

    @cached_property
    def gaps(self) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """For each unit: each sample's gaps, by its own ranking and by the class's, and their mean curves."""
        return {unit: self._gaps(unit) for unit in self.units}

    def _gaps(self, unit: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        shared = self.whole.edges if unit == "edge" and self.whole.edges is not None else self.whole.genes
        device, tables, curves = self.fit.study.settings.device, [], 0
        for part in self.parts:
            own = shared[self.fit.columns(unit, part.estimator)]
            table, curve = measure_gaps(part.estimator, part.frame, part.why, unit, N_POINTS, device, own)
            tables.append(table)
            curves += pd.DataFrame(
                {name: np.interp(CURVE_SHARES, curve.index, curve[name]) for name in curve}
            ) * len(table)
        return pd.concat(tables), pd.DataFrame(curves).set_axis(CURVE_SHARES) / sum(map(len, tables))

    def _stack(self, unit: str, arrays: list[np.ndarray]) -> np.ndarray:
        """Each sample's mean over the members that explain it."""
        width = len(self.fit.gene_keys if unit == "gene" else self.fit.edge_keys)
        if len(arrays) == 1 and arrays[0].shape[1] == width:
            return arrays[0]
        total, counts = np.zeros((len(self.samples), width), np.float32), np.zeros((len(self.samples), 1))
        for part, array in zip(self.parts, arrays, strict=True):
            rows = self.samples.get_indexer(part.frame.index)
            total[
                rows if array.shape[1] == width else np.ix_(rows, self.fit.columns(unit, part.estimator))
            ] += array
            counts[rows] += 1
        return np.divide(total, counts, out=total)


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.stack([rankdata(row).astype(np.float32) for row in scores])


def explain_members(fit: Fit, method: str, contrast: Contrast, frames: Iterable[pd.DataFrame]) -> Explained:
    """Each member explains its frame."""
    options, parts = fit.study.explain_options(method), []
    for member, frame in zip(fit.members, frames, strict=True):
        if len(frame):
            start = perf_counter()
            why = explain(member.estimator, frame, method, target=contrast.name, **options)
            parts.append(Part(member.estimator, frame, why, perf_counter() - start))
    return Explained(fit, method, contrast, parts)
