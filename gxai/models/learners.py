"""The three networks, each learned from the groundwork and a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.messages import muted
from gxai.core.seeds import derive
from gxai.models.averaging import by_correlation
from gxai.models.discriminant import Discriminant
from gxai.models.foreign import ForeignNetwork
from gxai.models.groundwork import Groundwork
from gxai.models.network import GeneNetwork, Layer, assemble
from gxai.models.pattern import Pattern
from gxai.models.preprocessing import Preprocessor, without
from gxai.models.recipes import Recipe
from gxai.models.sample_space import SampleSpace
from gxai.models.search import search_shape
from gxai.models.subclasses import among_moving_genes, refine_classes
from gxai.models.training import Targets, smoothed_labels, space_for, train_layers, train_linear
from gxai.tasks.classification import Classification
from gxai.tasks.minimise import minimise

_LEAST_TRUST = 0.05
_OPEN_AT_CENTRE = 0.3
_WIDE_OPEN = 1.0  # where held-out scores, which overlap, train the perceptron
_RIDGE_PENALTY = 1 / 300  # per gene


@dataclass(frozen=True, eq=False)
class Learned:
    """`rows` are the training samples as the network reads them."""

    network: GeneNetwork | ForeignNetwork
    preprocessor: Preprocessor
    rows: Tensor
    graph: GeneGraph | None = None
    decisions: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Learner(ABC):
    groundwork: Groundwork
    task: Any
    recipe: Recipe
    seed: int
    device: torch.device

    @abstractmethod
    def linear(self) -> Learned: ...

    @abstractmethod
    def mlp(self) -> Learned: ...

    @abstractmethod
    def gnn(self, graph: GeneGraph, message_passing: bool) -> Learned: ...

    def beside_covariates(self, learn: Callable[["Learner"], Learned]) -> Learned:
        """What `learn` gives, fit to be added to the covariates' logits."""
        return learn(self)

    def learned(
        self, layers: list[Layer], graph: GeneGraph | None = None, layer: torch.nn.Module | None = None
    ) -> Learned:
        work = self.groundwork
        return Learned(assemble(work.rows.shape[1], layers, layer), work.preprocessor, work.rows, graph)

    def on_top_of(
        self, found: Discriminant, layers: list[Layer], graph: GeneGraph, **decisions: Any
    ) -> Learned:
        """The GNN whose last layers read these scores."""
        network = assemble(found.rows.shape[1], found.before(layers), found.layer, found.outliers)
        steps = replace(self.groundwork.preprocessor, factors=found.factors)
        return Learned(network, steps, found.rows, graph, found.decisions | decisions)


class ClassLearner(Learner):
    task: Classification

    def beside_covariates(self, learn: Callable[[Learner], Learned]) -> Learned:
        """A network that has learned its samples by heart would drown the covariates. Held-out halves say how far to trust it."""
        learned, task = learn(self), self.task
        # With trained messages, the perceptron has learned from held-out scores already.
        if task.covariates is None or learned.decisions.get("message_share", 0) > 0:
            return learned
        logits, trust = torch.zeros_like(task.offsets), torch.zeros(1)
        try:
            halves = task.split([0.5, 0.5], derive(self.seed, "inner"))
        except InputError:  # too few samples to tell
            return learned
        work, recipe = self.groundwork, replace(self.recipe, search=False)
        for seen in (halves == 0, halves == 1):
            with muted():
                half = learn(replace(self, groundwork=work.part(seen), task=task.take(seen), recipe=recipe))
            rows = work.rows[~seen] - work.rows[seen].mean(dim=0)
            factors = half.preprocessor.factors
            rows = rows if factors is None else without(rows, torch.from_numpy(factors))
            logits[~seen] = half.network.logits(rows)
        minimise(lambda: task.loss(trust * logits + task.offsets), [trust], 20)
        for parameter in list(learned.network.parameters())[-2:]:
            parameter.mul_(trust.clamp(_LEAST_TRUST, 1))
        return learned

    def linear(self) -> Learned:
        freedom = 1 / (self.recipe.penalty or _RIDGE_PENALTY)
        return self.learned(train_linear(self.groundwork.space, self.task, freedom))

    def mlp(self) -> Learned:
        work = self.groundwork
        space = work.space if self.recipe.start_scale < 1 else SampleSpace(work.rows, work.rows)
        return self.learned(self._perceptron(space, self.recipe))

    def gnn(self, graph: GeneGraph, message_passing: bool) -> Learned:
        if not self.recipe.is_published:
            return self._by_evidence(graph, message_passing)
        layer = by_correlation(graph, self.groundwork.rows)
        space = space_for(layer.features(self.groundwork.rows), self.recipe)
        return self.learned(self._perceptron(space, self.recipe), graph, layer)

    def _by_evidence(self, graph: GeneGraph, message_passing: bool) -> Learned:
        """Subclasses get effects of their own. Those that are too faint among all genes may show among the genes that move."""
        work, task = self.groundwork, self.task

        def of_codes(codes: np.ndarray) -> tuple[Classification, Pattern]:
            own = replace(task, outcome=pd.Series(codes, task.outcome.index), reference=None, known=())
            return own, Pattern.of(work, own, graph)

        own, pattern = of_codes(finer := refine_classes(work.space.coordinates.numpy(), task, self.seed))
        if finer.max() == task.codes.max():
            moving = among_moving_genes(work.rows, pattern.effects)
            finer = refine_classes(moving, task, self.seed, faint=True)
            if finer.max() > task.codes.max():
                own, pattern = of_codes(finer)
        n_subclasses = int(finer.max() - task.codes.max())
        # Subclasses give patients their own genes already. Inner folds underrate that, and messages would only blur it.
        found = Discriminant.of(work, own, graph, pattern, self.seed, message_passing and not n_subclasses)
        # With a tiny start, batch normalisation would magnify the first steps, and the seed would pick the direction.
        recipe = replace(self.recipe, start_scale=1.0, slow_down_at=(0.5, 0.9))
        if found.outliers is not None:
            recipe = replace(recipe, start_bias=_WIDE_OPEN)
        elif not n_subclasses:  # a sharp bend gives each subclass its own genes
            recipe = replace(recipe, start_bias=_OPEN_AT_CENTRE)
        targets = smoothed_labels(found.scores, task, finer)
        layers = self._perceptron(SampleSpace(found.scores, found.scores), recipe, targets)
        return self.on_top_of(found, layers, graph, n_subclasses=n_subclasses)

    def _perceptron(self, space: SampleSpace, recipe: Recipe, targets: Targets | None = None) -> list[Layer]:
        recipe = search_shape(space.features, self.task, recipe, self.seed) if recipe.search else recipe
        return train_layers(space, self.task, recipe, self.seed, self.device, targets)
