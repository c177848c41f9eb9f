"""What the GNN knows before its perceptron: cleaned rows, a graph layer, and one score for each class or outcome."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.seeds import derive
from gxai.models.graph_weights import GraphWeights
from gxai.models.groundwork import Groundwork
from gxai.models.link_features import LinkFeatures
from gxai.models.network import Layer
from gxai.models.pattern import CLEANINGS, Pattern
from gxai.models.preprocessing import without
from gxai.models.routing import routing_layer
from gxai.tasks.task import Task

_N_FOLDS = 3
_BY_CHANCE = 9.0  # the square of the t that the links must reach in held-out samples before they count
_LEAST_SHARE = 0.01


class Choices(NamedTuple):
    """Made by cross-validation in the training samples."""

    cleaning: int  # a position in CLEANINGS
    link_share: float  # of the score
    held_out: np.ndarray | None  # samples x columns of scores


@dataclass(frozen=True, eq=False)
class Discriminant:
    """scores = layer(rows) @ weights + bias, where `rows` are the training samples less what `factors` take off."""

    rows: Tensor
    factors: np.ndarray
    layer: GraphWeights
    weights: Tensor
    bias: Tensor
    scores: Tensor
    pattern: Pattern
    choices: Choices

    @classmethod
    def of(cls, work: Groundwork, task: Task, graph: GeneGraph, correlation: Tensor, seed: int) -> Self:
        raw, choices = work.rows.numpy(), _chosen(work, task, graph.pairs, seed)
        pattern, share = Pattern.of(work, task, graph), choices.link_share
        links = LinkFeatures.of(raw, graph.pairs if share else graph.pairs[:0], task)
        factors = pattern.factors(CLEANINGS[choices.cleaning])
        factors[1][:, graph.pairs[links.edges].ravel()] = 0  # what two linked genes share is the very signal
        rows = without(work.rows, torch.from_numpy(factors))
        on_genes = (1 - share) * pattern.weights / _spread(rows.numpy() @ pattern.weights)
        on_links = share * links.weights / _spread(links.scores(raw, graph.pairs))
        layer, routed = routing_layer(graph, correlation, pattern.effects, on_genes, links)
        weights = torch.cat([routed, torch.from_numpy(on_links)])
        scores = layer.features(rows) @ weights
        return cls(
            rows, factors, layer, weights, -scores.mean(dim=0), scores - scores.mean(dim=0), pattern, choices
        )

    def before(self, layers: list[Layer]) -> list[Layer]:
        """Layers that read the scores, as layers that read the graph layer."""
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
        }


def _spread(scores: np.ndarray) -> np.ndarray:
    return np.sqrt(scores.var(axis=-2).mean(axis=-1)).clip(1e-20).astype(np.float32)


def _chosen(work: Groundwork, task: Task, pairs: np.ndarray, seed: int) -> Choices:
    """Each inner fold finds its own effects and links, or the held-out samples would have chosen their own test."""
    try:
        folds = task.split([1 / _N_FOLDS] * _N_FOLDS, derive(seed, "inner"))
    except InputError:  # too few samples to validate anything
        return Choices(len(CLEANINGS) // 2, 0.0, None)
    rows, wanted = work.rows.numpy(), task.design - task.design.mean(axis=0)
    wanted = wanted / wanted.std(axis=0).clip(1e-12)
    genes, links = np.empty((len(CLEANINGS), *wanted.shape)), np.empty(wanted.shape)
    for seen in (folds != fold for fold in range(_N_FOLDS)):
        own = task.take(seen)
        scores = Pattern.of(work.part(seen), own).scores(rows)
        genes[:, ~seen] = scores[:, ~seen] / _spread(scores[:, seen])[:, None, None]
        scores = LinkFeatures.of(rows[seen], pairs, own).scores(rows, pairs)
        links[~seen] = (scores[~seen] - scores.mean(axis=0)) / _spread(scores[seen])
    genes -= genes.mean(axis=1, keepdims=True)
    fits = [np.sign((each * wanted).sum()) * np.square(wanted - _left(wanted, each)).sum() for each in genes]
    best = genes[cleaning := int(np.argmax(fits))]
    share = _link_share(best, links - links.mean(axis=0), wanted)
    return Choices(cleaning, share, (1 - share) * best + share * links)


def _left(columns: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return columns - inputs @ np.linalg.lstsq(inputs, columns, 1e-3)[0]


def _link_share(genes: np.ndarray, links: np.ndarray, wanted: np.ndarray) -> float:
    """By their slopes in a joint regression. That of the links falls to 0 as it nears what chance gives."""
    own, left = _left(links, genes), _left(wanted, genes)
    if (together := (own * left).sum()) <= 0:
        return 0.0
    belief = 1 - _BY_CHANCE * np.square((own * left).sum(axis=1)).sum() / together**2
    on_links = max(belief, 0) * together / np.square(own).sum()
    on_genes = (genes * (wanted - on_links * links)).sum() / max(np.square(genes).sum(), 1e-20)
    return float(min(on_links / (on_links + max(on_genes, 1e-20)), 1 - _LEAST_SHARE))
