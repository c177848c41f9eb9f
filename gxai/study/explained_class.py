"""The explanations of one class's correctly classified test samples."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from gxai.aggregate.class_scores import class_score, unit_rows
from gxai.aggregate.prototypes import Prototype, prototype_of
from gxai.attribute.driver import explain
from gxai.attribute.registry import METHODS
from gxai.core.clusters import find_clusters
from gxai.core.explanation import Explanation
from gxai.evaluate.gaps import N_POINTS, measure_gaps
from gxai.models.classifier import Classifier
from gxai.study.trained import Trained

CURVE_SHARES = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2


@dataclass(frozen=True, eq=False)
class Part:
    """The samples that one fold explains."""

    model: Classifier
    frame: pd.DataFrame
    why: Explanation
    seconds: float


@dataclass(frozen=True, eq=False)
class ExplainedClass:
    """Scores over the trained model's genes and edges. What a fold lacks scores 0 in its samples."""

    trained: Trained
    method: str
    label: str
    parts: list[Part]

    @cached_property
    def samples(self) -> pd.Index:
        return pd.Index([sample for part in self.parts for sample in part.frame.index])

    @cached_property
    def genes(self) -> np.ndarray:
        return self._stack("gene", [part.why.genes.to_numpy() for part in self.parts])

    @cached_property
    def edges(self) -> np.ndarray | None:
        scores = [part.why.edges.to_numpy() for part in self.parts if part.why.edges is not None]
        return self._stack("edge", scores) if scores else None

    @cached_property
    def shifts(self) -> np.ndarray:
        """Preprocessed values less the baseline's."""
        shifts = [
            part.model.preprocess(part.frame).numpy() - part.why.baseline.to_numpy() for part in self.parts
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
        # Each fold's model has a slant of its own, which would pass for a subtype.
        for rows in np.split(units, np.cumsum([len(part.frame) for part in self.parts])[:-1]):
            rows -= rows.mean(axis=0)
        return find_clusters(units, self.trained.study.settings.seed)

    @cached_property
    def prototypes(self) -> dict[int, Prototype]:
        """The whole class's prototype under 0, then each subtype's."""
        found = range(1, self.subtypes.max() + 1)
        return {0: self.whole} | {
            each: self.prototype(np.flatnonzero(self.subtypes == each)) for each in found
        }

    def prototype(self, rows: np.ndarray) -> Prototype:
        return prototype_of(self.genes, self.shifts, self.edges, rows, METHODS[self.method].neutral)

    @property
    def rollup(self) -> str | None:
        """How gene scores become pathway scores; None where the method removed pathways."""
        options = self.trained.study.method_options(self.method)
        perturbed = options.get("unit") == "pathway" and METHODS[self.method].perturbs_pathways
        return None if perturbed else options.get("rollup", "mean")

    def pathway_scores(self, subtype: int = 0) -> np.ndarray:
        units = self.trained.pathways
        if self.rollup:
            return units.roll_up(self.prototypes[subtype].genes if subtype else self.whole.genes, self.rollup)
        scores = pd.concat([part.why.pathways for part in self.parts]).reindex(columns=units.names).fillna(0)
        return class_score(scores.to_numpy()[self.subtypes == subtype if subtype else slice(None)])

    @cached_property
    def gaps(self) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """For each unit: each sample's gaps, by its own ranking and by the class's, and their mean curves."""
        return {unit: self._gaps(unit) for unit in self.units}

    def _gaps(self, unit: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        shared = self.whole.edges if unit == "edge" and self.whole.edges is not None else self.whole.genes
        device, tables, curves = self.trained.study.settings.device, [], 0
        for part in self.parts:
            own = shared[self._columns(unit, part)]
            table, curve = measure_gaps(part.model, part.frame, part.why, unit, N_POINTS, device, own)
            tables.append(table)
            curves += pd.DataFrame(
                {name: np.interp(CURVE_SHARES, curve.index, curve[name]) for name in curve}
            ) * len(table)
        return pd.concat(tables), pd.DataFrame(curves).set_axis(CURVE_SHARES) / len(self.samples)

    def _columns(self, unit: str, part: Part) -> np.ndarray:
        return (self.trained.gene_columns if unit == "gene" else self.trained.edge_columns)(part.model)

    def _stack(self, unit: str, arrays: list[np.ndarray]) -> np.ndarray:
        graph = self.trained.graph
        width = len(self.trained.genes) if unit == "gene" or graph is None else len(graph.pairs)
        if len(arrays) == 1 and arrays[0].shape[1] == width:
            return arrays[0]
        result, start = np.zeros((len(self.samples), width), np.float32), 0
        for part, array in zip(self.parts, arrays, strict=True):
            result[start : start + len(array), self._columns(unit, part)] = array
            start += len(array)
        return result


def _ranks(scores: np.ndarray) -> np.ndarray:
    return np.stack([rankdata(row).astype(np.float32) for row in scores])


def explain_classes(
    trained: Trained, method: str, *, with_reference: bool = True, **overrides: Any
) -> Iterator[ExplainedClass]:
    """One class at a time, so that only one class's edge scores are in memory. Empty classes are skipped."""
    study = trained.study
    options = study.explain_options(method) | overrides
    for label in study.classes:
        if label == study.settings.reference and not with_reference:
            continue
        rows, parts = trained.explained & (study.labels == label).to_numpy(), []
        for fold in np.unique(trained.folds[rows]):
            model, frame = trained.classifiers[fold], study.data.frame[rows & (trained.folds == fold)]
            start = perf_counter()
            why = explain(model, frame, method, target=label, **options)
            parts.append(Part(model, frame, why, perf_counter() - start))
        if parts:
            yield ExplainedClass(trained, method, label, parts)
