"""What the GNN knows before its perceptron: cleaned rows, its graph layers, and one score for each class or outcome."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.core.gene_graph import GeneGraph
from gxai.models.averaging import pooling_layer
from gxai.models.choices import Choices, chosen, spread_of
from gxai.models.graph_weights import GraphWeights
from gxai.models.groundwork import Groundwork
from gxai.models.link_features import LinkFeatures
from gxai.models.network import Layer
from gxai.models.pattern import CLEANINGS, Pattern
from gxai.models.preprocessing import without
from gxai.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Discriminant:
    """scores = [layer(rows), outliers(rows)] @ weights + bias. `rows` are the training samples less what `factors` take off."""

    rows: Tensor
    factors: np.ndarray
    layer: GraphWeights
    outliers: nn.Module | None
    weights: Tensor
    bias: Tensor
    scores: Tensor
    pattern: Pattern
    choices: Choices

    @classmethod
    def of(
        cls,
        work: Groundwork,
        task: Task,
        graph: GeneGraph,
        pattern: Pattern,
        seed: int,
        message_passing: bool,
    ) -> Self:
        choices = chosen(work, task, graph.pairs, seed, message_passing)
        raw, share = work.rows.numpy(), choices.link_share
        links = LinkFeatures.of(raw, graph.pairs if share else graph.pairs[:0], task)
        factors = pattern.factors(CLEANINGS[choices.cleaning])
        factors[1][:, graph.pairs[links.edges].ravel()] = 0  # what two linked genes share is the very signal
        rows = without(work.rows, torch.from_numpy(factors))

        layer = pooling_layer(graph, pattern.evidence, pattern.effects, links)
        features = layer.features(rows)
        on_genes = pattern.weights
        if choices.trained is not None:  # where outliers tell, they must not count as a gene's noise
            on_genes = on_genes / work.robust_spread.numpy()[:, None]
        on_genes = on_genes / spread_of(features[:, : rows.shape[1]].numpy() @ on_genes)
        on_links = links.weights / spread_of(links.scores(raw, graph.pairs))
        weights = torch.from_numpy(np.vstack([(1 - share) * on_genes, share * on_links]))
        scores, outliers = features @ weights, None
        if (trained := choices.trained) is not None:
            share, outliers = choices.message_share, trained.network
            weights = torch.cat([(1 - share) * weights, share * trained.weights])
            scores = (1 - share) * scores + share * trained.scores
        bias = -scores.mean(dim=0)
        if trained is not None:  # in its own training samples, the linear path would seem to need no help
            scores = torch.from_numpy(choices.held_out).float() - bias
        return cls(rows, factors, layer, outliers, weights, bias, scores + bias, pattern, choices)

    def before(self, layers: list[Layer]) -> list[Layer]:
        """Layers that read the scores, as layers that read the graph layers."""
        (weight, bias), *others = layers
        return [(weight @ self.weights.T, bias + weight @ self.bias), *others]

    @property
    def decisions(self) -> dict[str, Any]:
        return {
            "n_factors": self.factors.shape[1],
            "cleaning": float(CLEANINGS[self.choices.cleaning]),
            "graph_gain": self.pattern.gain,
            "n_links": len(self.layer.interacting),
            "link_share": self.choices.link_share,
            "n_averaged": int(self.layer.edge_weight.count_nonzero()),
            "message_share": self.choices.message_share,
        }
