"""A model trained on a split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gxai.attribute.driver import prepare
from gxai.core.gene_graph import GeneGraph, pair_keys, union
from gxai.core.messages import muted, note
from gxai.models.classifier import CLASSIFIERS, Classifier
from gxai.probes.pathway_units import PathwayUnits
from gxai.study.study import Study, suitable


@dataclass(frozen=True, eq=False)
class Trained:
    """One classifier per fold. Sample i is tested by classifiers[folds[i]], and by none if that is -1.

    Folds keep different genes and build different graphs, so results are laid out over their union.
    """

    name: str
    study: Study
    folds: np.ndarray
    classifiers: list[Classifier]

    @cached_property
    def genes(self) -> pd.Index:
        kept = np.unique(np.concatenate([model._preprocessor.kept for model in self.classifiers]))
        return self.study.data.frame.columns[kept]

    @cached_property
    def graph(self) -> GeneGraph | None:
        graphs = [
            GeneGraph(self.genes, self.gene_columns(model)[graph.pairs], graph.weights, graph.origins)
            for model in self.classifiers
            if (graph := model.graph_) is not None
        ]
        return union(graphs) if graphs else None

    @cached_property
    def pathways(self) -> PathwayUnits:
        return PathwayUnits(self.study.pathways, self.genes)

    def gene_columns(self, model: Classifier) -> np.ndarray:
        """Where a fold's genes stand in `genes`."""
        return self.genes.get_indexer(model.genes_)

    def edge_columns(self, model: Classifier) -> np.ndarray:
        """Where a fold's edges stand in `graph`."""
        assert self.graph is not None and model.graph_ is not None
        own = self.gene_columns(model)[model.graph_.pairs]
        return pair_keys(self.graph.pairs, len(self.genes)).searchsorted(pair_keys(own, len(self.genes)))

    @cached_property
    def probabilities(self) -> pd.DataFrame:
        """Samples x classes, each from the classifier that is tested on it, or else from the first."""
        frame = self.study.data.frame
        result = np.empty((len(frame), len(self.study.classes)))
        for fold, model in enumerate(self.classifiers):
            rows = np.maximum(self.folds, 0) == fold
            result[rows] = model.predict_proba(frame if rows.all() else frame[rows])
        return pd.DataFrame(result, frame.index, self.study.classes)

    @cached_property
    def explained(self) -> np.ndarray:
        """True for the correctly classified test samples, on which all findings rest."""
        return (self.folds >= 0) & (self.probabilities.idxmax(axis=1) == self.study.labels).to_numpy()


def train(study: Study, name: str, folds: np.ndarray) -> Trained:
    """Fit a classifier for each fold, on the samples outside it."""
    note(f"Training the {name} model.")
    classifiers, groups = [], study.data.groups
    for fold in range(folds.max() + 1):
        rows = folds != fold
        model = CLASSIFIERS[name](**study.arguments(name))
        with muted(fold > 0):
            model.fit(study.data.frame[rows], study.labels[rows], None if groups is None else groups[rows])
        classifiers.append(model)
    return Trained(name, study, folds, classifiers)


def check_methods(trained: Trained, methods: list[str]) -> None:
    """Refuse a method that cannot work on this model, before any time goes into the others."""
    for method in suitable(methods, trained.name):
        for model in trained.classifiers:
            prepare(model, method, **trained.study.method_options(method))
