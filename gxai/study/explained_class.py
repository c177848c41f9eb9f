"""The explanations of one class's correctly classified test samples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import Prototype, prototype_of
from gxai.attribute.driver import explain
from gxai.attribute.registry import METHODS
from gxai.core.explanation import Explanation
from gxai.evaluate.gaps import N_POINTS, prediction_gaps
from gxai.models.classifier import Classifier
from gxai.study.trained import Trained


@dataclass(frozen=True, eq=False)
class _Part:
    """The samples that one fold explains."""

    model: Classifier
    frame: pd.DataFrame
    why: Explanation


@dataclass(frozen=True, eq=False)
class ExplainedClass:
    """Scores over the trained model's genes and edges. What a fold lacks scores 0 in its samples."""

    trained: Trained
    method: str
    label: str
    parts: list[_Part]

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

    @cached_property
    def whole(self) -> Prototype:
        return self.prototype(np.arange(len(self.samples)))

    def prototype(self, rows: np.ndarray) -> Prototype:
        return prototype_of(self.genes, self.shifts, self.edges, rows, METHODS[self.method].neutral)

    def gaps(self, unit: str, scope: str) -> pd.DataFrame:
        """Each sample's gaps, by its own ranking ("local") or by the class's ("global")."""
        shared = self.whole.genes if unit == "gene" else self.whole.edges
        tables = []
        for part in self.parts:
            why = part.why
            if scope == "global" and shared is not None:
                own = getattr(why, f"{unit}s")
                scores = np.broadcast_to(shared[self._columns(unit, part)], own.shape)
                why = replace(why, **{f"{unit}s": pd.DataFrame(scores, own.index, own.columns, copy=False)})
            tables.append(prediction_gaps(part.model, part.frame, why, unit=unit, n_points=N_POINTS))
        return pd.concat(tables)

    def _columns(self, unit: str, part: _Part) -> np.ndarray:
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


def explain_classes(trained: Trained, method: str, seed: int | None = None) -> Iterator[ExplainedClass]:
    """One class at a time, so that only one class's edge scores are in memory. Empty classes are skipped."""
    study = trained.study
    seed = study.settings.seed if seed is None else seed
    for label in study.classes:
        rows, parts = trained.explained & (study.labels == label).to_numpy(), []
        for fold in np.unique(trained.folds[rows]):
            model, frame = trained.classifiers[fold], study.data.frame[rows & (trained.folds == fold)]
            options: dict[str, Any] = {"reference": study.settings.reference, "target": label, "seed": seed}
            parts.append(_Part(model, frame, explain(model, frame, method, **options)))
        if parts:
            yield ExplainedClass(trained, method, label, parts)
