"""The three networks, each learned from the groundwork and a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gxai.core.classification import Classification
from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.messages import muted, note
from gxai.core.minimise import minimise
from gxai.core.seeds import derive
from gxai.models.edge_products import supported_interactions
from gxai.models.effects import Design
from gxai.models.evidence import Evidence
from gxai.models.factors import without
from gxai.models.groundwork import Groundwork
from gxai.models.inner_folds import search_shape
from gxai.models.network import GeneNetwork, Layer, assemble
from gxai.models.preprocessing import Preprocessor
from gxai.models.recipes import TrainingRecipe
from gxai.models.sample_space import SampleSpace, spanned_by
from gxai.models.subclasses import refine_classes
from gxai.models.training import space_for, train_layers, train_linear

# The gated GNN's readout draws on the outcome's own directions, and on this many principal components.
_N_COMPONENTS = 30
_LEAST_TRUST = 0.05


@dataclass(frozen=True, eq=False)
class Learned:
    """`rows` are the training samples as the network reads them."""

    network: GeneNetwork
    preprocessor: Preprocessor
    rows: Tensor
    graph: GeneGraph | None = None


@dataclass(frozen=True, eq=False)
class Learner(ABC):
    groundwork: Groundwork
    task: Any
    recipe: TrainingRecipe
    seed: int
    device: torch.device
    search: bool = False

    @abstractmethod
    def linear(self) -> Learned: ...

    @abstractmethod
    def mlp(self) -> Learned: ...

    @abstractmethod
    def gnn(self, graph: GeneGraph, correlation: Tensor) -> Learned: ...

    def beside_covariates(self, learn: Callable[["Learner"], Learned]) -> Learned:
        """What `learn` gives, fit to be added to the covariates' logits."""
        return learn(self)

    def learned(
        self,
        layers: list[Layer],
        graph: GeneGraph | None = None,
        layer: torch.nn.Module | None = None,
        evidence: Evidence | None = None,
    ) -> Learned:
        work = self.groundwork
        network = assemble(work.rows.shape[1], layers, layer)
        if evidence is None or evidence.factors is None:
            return Learned(network, work.preprocessor, work.rows, graph)
        note(
            f"Shared variation: the GNN takes off {evidence.factors.shape[1]} factors that do not follow the outcome."
        )
        return Learned(
            network, replace(work.preprocessor, factors=evidence.factors.numpy()), evidence.rows, graph
        )


class ClassLearner(Learner):
    task: Classification

    def beside_covariates(self, learn: Callable[[Learner], Learned]) -> Learned:
        """A network that has learned its samples by heart would drown the covariates. Held-out halves say how far to trust it."""
        learned, task = learn(self), self.task
        if task.covariates is None:
            return learned
        logits, trust = torch.zeros_like(task.offsets), torch.zeros(1)
        try:
            halves = task.split([0.5, 0.5], derive(self.seed, "inner"))
        except InputError:  # too few samples to tell
            return learned
        for seen in (halves == 0, halves == 1):
            with muted():
                half = learn(
                    replace(self, groundwork=self.groundwork.part(seen), task=task.take(seen), search=False)
                )
            rows, factors = (
                self.groundwork.rows[~seen] - self.groundwork.rows[seen].mean(dim=0),
                half.preprocessor.factors,
            )
            rows = rows if factors is None else without(rows, torch.from_numpy(factors))
            logits[~seen] = half.network.head(half.network.readout(half.network.features(rows)))
        minimise(lambda: task.loss(trust * logits + task.offsets), [trust], 20)
        for parameter in list(learned.network.parameters())[-2:]:
            parameter.mul_(trust.clamp(_LEAST_TRUST, 1))
        return learned

    def linear(self) -> Learned:
        freedom = 1 / self.recipe.penalty if self.recipe.penalty else self.recipe.linear_freedom
        return self.learned(train_linear(self.groundwork.space, self.task, freedom))

    def mlp(self) -> Learned:
        work = self.groundwork
        is_shared = self.recipe.start_scale < 1
        return self.learned(self._perceptron(work.space if is_shared else space_for(work.rows, self.recipe)))

    def gnn(self, graph: GeneGraph, correlation: Tensor) -> Learned:
        from gxai.models.graph_layer import averaging_layer  # PyG takes seconds to import

        rows, layer = self.groundwork.rows, averaging_layer(graph, correlation)
        plain = self.groundwork.space.coordinates if self.recipe.gates else layer.features(rows)
        if self.recipe.interactions:
            layer.interacting = supported_interactions(
                rows, plain, graph.pairs, self.task, self.recipe, self.seed
            )
        if len(
            layer.interacting
        ):  # the outcome lies in how genes vary together, which no gene's gate can see
            plain = layer.features(rows)
        elif self.recipe.gates:
            return self._gated(graph, correlation)
        return self.learned(self._perceptron(space_for(plain, self.recipe)), graph, layer)

    def _gated(self, graph: GeneGraph, correlation: Tensor) -> Learned:
        from gxai.models.graph_layer import gated_layer

        work, task = self.groundwork, self.task
        finer = refine_classes(work.space.coordinates.numpy(), task, self.recipe, self.seed)
        design = Design.of(
            torch.from_numpy(
                task.design if finer.max() == task.codes.max() else task.unexplained(_columns(finer))
            )
        )
        evidence = Evidence.of(work, design)
        layer = gated_layer(graph, correlation, evidence)
        mixtures = torch.cat([design.basis, work.space.leading(_N_COMPONENTS)], dim=1)
        layers = self._perceptron(spanned_by(layer.features(evidence.rows), mixtures), finer)
        return self.learned(layers, graph, layer, evidence)

    def _perceptron(self, space: SampleSpace, finer: np.ndarray | None = None) -> list[Layer]:
        recipe = (
            search_shape(space.features, self.task, self.recipe, self.seed) if self.search else self.recipe
        )
        return train_layers(space, self.task, recipe, self.seed, self.device, finer)


def _columns(codes: np.ndarray) -> np.ndarray:
    return np.eye(codes.max() + 1, dtype=np.float32)[codes]
