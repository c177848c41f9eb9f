"""PyG's explainers as methods. PyG does the work; their defaults are the settings that did best on gxai's simulations."""

import warnings
from abc import abstractmethod
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import torch
from torch import Tensor

from gxai.attribute.method import Batch, Method, Scores
from gxai.core.device import seeded
from gxai.core.errors import InputError, check_counts, check_size, known_names
from gxai.core.gene_graph import mean_of_edges
from gxai.core.seeds import derive, generator

_N_TRAINING = 10


@dataclass(frozen=True)
class Peer(Method):
    """It explains one sample at a time. An edge gets the mean of its two directions."""

    needs_graph = True
    signed = False
    yields_edges = True
    random = True
    neutral = 0.5
    masks_genes: ClassVar[bool] = False  # or a gene gets the mean of its edges

    tuning: ClassVar[dict[str, tuple[Any, ...]]] = {}  # the values that a benchmark tries for each option
    stock: ClassVar[dict[str, Any]] = {}  # PyG's own defaults, which it tries too

    @abstractmethod
    def algorithm(self, model: Any) -> Any:
        """A new one, for this view of the model."""

    def origin(self, batch: Batch) -> Tensor:
        """Where a mask of 0 takes the genes."""
        return torch.zeros_like(batch.baseline.mean)

    def compute(self, batch: Batch) -> Scores:
        from gxai.attribute.pyg_view import OneGraph, on_pairs  # PyG takes seconds to import

        assert batch.probe.graph is not None
        pairs, genes, edges = batch.probe.graph.pairs, [], []
        seeds = [int(each.integers(2**31)) for each in batch.generators] or [0] * len(batch.inputs)
        target = {"target": torch.tensor([batch.target], device=batch.probe.device), "index": None}
        for row, seed in zip(batch.inputs, seeds, strict=True):
            model = OneGraph(batch.probe, self.origin(batch))
            try:
                with seeded(seed, row.device), warnings.catch_warnings(action="ignore"):
                    algorithm = self._ready(model, batch, target)
                    found = algorithm(model, model.nodes(row), model.edge_index, **target)
            except (InputError, torch.OutOfMemoryError):
                raise
            except (TypeError, AssertionError, RuntimeError, AttributeError, ValueError) as error:
                if "allocate memory" in str(error):  # which may pass, and says nothing of the model
                    raise
                raise InputError(f"{self.title} fails on this model: {error}") from error
            if (mask := found.get("edge_mask")) is not None:
                edges.append(on_pairs(mask.detach().ravel(), model.edge_index, pairs, batch.n_genes))
            if self.masks_genes and (mask := found.get("node_mask")) is not None:
                genes.append(mask.detach().sum(dim=1))
            else:
                means = mean_of_edges(edges[-1].cpu().numpy(), pairs.cpu().numpy(), batch.n_genes)
                genes.append(torch.from_numpy(means))
        return Scores(torch.stack(genes).float(), torch.stack(edges).float() if edges else None)

    @cached_property
    def _trained(self) -> dict[int, Any]:
        return {}

    def _ready(self, model: Any, batch: Batch, target: dict[str, Any]) -> Any:
        """PGExplainer is trained once for a target, on training samples that the model gives that class."""
        from torch_geometric.explain import GraphMaskExplainer, PGExplainer

        from gxai.attribute.pyg_view import connect

        if batch.target in self._trained:
            return self._trained[batch.target]
        with seeded(derive(batch.seed, self.name), batch.probe.device):
            algorithm = self.algorithm(model).to(batch.probe.device)
            connect(algorithm, with_genes=self.masks_genes)
            if isinstance(algorithm, GraphMaskExplainer):
                model.show_widths(model.nodes(batch.inputs[0]))
            if isinstance(algorithm, PGExplainer):
                drawn = generator(batch.seed, self.name).permutation(batch.training.size)
                rows = batch.training.take(drawn[:200])
                rows = rows[(batch.probe.logits(rows).argmax(dim=1) != batch.target).argsort(stable=True)]
                for epoch in range(algorithm.epochs):
                    for row in rows[: getattr(self, "n_training", _N_TRAINING)]:
                        algorithm.train(epoch, model, model.nodes(row), model.edge_index, **target)
                self._trained[batch.target] = algorithm
        return algorithm


def _check_rates(method: Any, *penalties: str) -> None:
    check_counts(epochs=method.epochs or 0)
    check_size(lr=method.lr or 0, **{name: getattr(method, name) or None for name in penalties})


@dataclass(frozen=True)
class PyGGNNExplainer(Peer):
    """PyG's GNNExplainer (Ying et al., 2019), with masks on genes and on edges.

    Options:
        towards: where a masked gene goes: "zero", as in PyG, or the "baseline", as in gxai's methods.
        epochs, lr, node_feat_size, node_feat_ent, edge_size, edge_ent: PyG's.
    """

    name, title, source = "pyg-gnnexplainer", "PyG's GNNExplainer", "Ying et al., 2019"
    masks_genes = True
    stock: ClassVar = {
        "towards": "zero",
        "lr": 0.01,
        "node_feat_ent": 0.1,
        "edge_size": 0.005,
        "edge_ent": 1.0,
    }
    tuning: ClassVar = {
        "towards": ("zero", "baseline"),
        "edge_size": (5e-7, 5e-6, 5e-5, 5e-4, 5e-3),
        "node_feat_size": (0.1, 1.0, 10.0),
        "lr": (0.01, 0.1, 0.3),
        "node_feat_ent": (0.0, 0.1),
        "edge_ent": (0.0, 1.0),
        "epochs": (100, 200),
    }

    towards: str = "baseline"
    epochs: int = 100
    lr: float = 0.1
    node_feat_size: float = 1.0
    node_feat_ent: float = 0.0
    edge_size: float = 5e-5
    edge_ent: float = 0.0

    def check(self) -> None:
        known_names("place for masked genes", self.towards, ("zero", "baseline"))
        _check_rates(self, "node_feat_size", "node_feat_ent", "edge_size", "edge_ent")

    def origin(self, batch: Batch) -> Tensor:
        return batch.baseline.mean if self.towards == "baseline" else super().origin(batch)

    def algorithm(self, model: Any) -> Any:
        from torch_geometric.explain import GNNExplainer

        names = "epochs", "lr", "node_feat_size", "node_feat_ent", "edge_size", "edge_ent"
        return GNNExplainer(**{name: getattr(self, name) for name in names})


@dataclass(frozen=True)
class PGExplainer(Peer):
    """PyG's PGExplainer (Luo et al., 2020): a network that scores an edge from its two genes' last states.

    Options:
        epochs, lr, edge_size, edge_ent: PyG's.
        n_training: the training samples of the target class in an epoch.
    """

    name, title, source = "pgexplainer", "PGExplainer", "Luo et al., 2020"
    stock: ClassVar = {"epochs": 30, "edge_size": 0.05, "edge_ent": 1.0}
    tuning: ClassVar = {
        "edge_size": (1e-6, 1e-4, 0.05),
        "lr": (0.003, 0.03, 0.1),
        "edge_ent": (0.0, 1.0),
        "epochs": (10, 30),
        "n_training": (10, 30),
    }

    epochs: int = 10
    lr: float = 0.003
    n_training: int = _N_TRAINING
    edge_size: float = 1e-6
    edge_ent: float = 0.0

    def check(self) -> None:
        check_counts(n_training=self.n_training or 0)
        _check_rates(self, "edge_size", "edge_ent")

    def algorithm(self, model: Any) -> Any:
        from torch_geometric.explain import PGExplainer

        algorithm = PGExplainer(self.epochs, self.lr)
        # As keywords, they would change every PGExplainer in the process.
        algorithm.coeffs = algorithm.coeffs | {"edge_size": self.edge_size, "edge_ent": self.edge_ent}
        return algorithm


@dataclass(frozen=True)
class GraphMask(Peer):
    """PyG's GraphMask (Schlichtkrull, De Cao and Titov, 2021): the share of the layers that keep an edge.

    Options:
        epochs, lr, penalty_scaling: PyG's. Each layer has that many epochs.
    """

    name, title, source = "graphmask", "GraphMask", "Schlichtkrull, De Cao and Titov, 2021"
    needs_layers = "messages"
    stock: ClassVar = {"penalty_scaling": 5.0}
    tuning: ClassVar = {"lr": (0.01, 0.1), "penalty_scaling": (1.0, 5.0)}

    epochs: int = 20
    lr: float = 0.01
    penalty_scaling: float = 1.0

    def check(self) -> None:
        _check_rates(self, "penalty_scaling")

    def algorithm(self, model: Any) -> Any:
        from torch_geometric.explain import GraphMaskExplainer

        return GraphMaskExplainer(len(model.layers), self.epochs, self.lr, self.penalty_scaling, log=False)


@dataclass(frozen=True)
class Attention(Peer):
    """The attention that a GAT pays to each edge, by PyG's AttentionExplainer. It is the same for any target.

    Options:
        reduce: "max", "mean" or "min", over the heads and the layers.
    """

    name, title, source = "attention", "attention", "Veličković et al., 2018"
    needs_layers = "attention"
    random = False
    tuning: ClassVar = {"reduce": ("max", "mean", "min")}

    reduce: str = "max"

    def check(self) -> None:
        known_names("way to reduce", self.reduce, ("max", "mean", "min"))

    def algorithm(self, model: Any) -> Any:
        from torch_geometric.explain import AttentionExplainer

        return AttentionExplainer(self.reduce)


PEERS: dict[str, type[Peer]] = {
    each.name: each for each in (PyGGNNExplainer, PGExplainer, GraphMask, Attention)
}


def is_algorithm(method: object) -> bool:
    """Asked without importing PyG."""
    kinds = (method if isinstance(method, type) else type(method)).__mro__
    return any(
        each.__name__ == "ExplainerAlgorithm" and each.__module__.startswith("torch_geometric.")
        for each in kinds
    )


def method_for(given: Any) -> type[Peer]:
    """The user's own algorithm, of which each sample gets a copy."""
    if isinstance(given, type):
        raise InputError(
            f"Give the algorithm with its settings, as {given.__name__}(...), and not its class."
        )
    title = type(given).__name__
    traits = {"name": title, "title": title, "source": "", "masks_genes": True, "signed": True}
    return type(title, (Peer,), traits | {"algorithm": lambda *_: deepcopy(given)})
