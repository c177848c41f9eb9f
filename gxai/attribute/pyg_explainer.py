"""gxai's mask optimiser as an algorithm for PyG's `Explainer`, on any graph."""

from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.explain import Explanation
from torch_geometric.explain.algorithm import ExplainerAlgorithm
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import k_hop_subgraph

from gxai.attribute.masks import cross_entropy, distance, learn_masks
from gxai.core.errors import InputError, check_counts, check_size
from gxai.core.seeds import generator
from gxai.models.adapters import AsLogits
from gxai.probes.messages import along, changed_messages, edge_keys

# Masks start at 0.88. Here a mask scales a message, and halving them all is a graph like none the model has seen.
_START = 2.0


@dataclass(frozen=True)
class _Part:
    """The part of a graph that one output depends on, and how to call the model on it."""

    nodes: Tensor
    edges: Tensor  # True for those kept
    edge_index: Tensor
    arguments: dict[str, Any]
    row: int
    centre: Tensor | None = None  # the output's own nodes; None where it depends on all
    flows: tuple[str, ...] = ()  # the direction of each round of messages


class GNNExplainer(ExplainerAlgorithm):
    """For node, link and graph classification: `Explainer(model, gxai.GNNExplainer(), ...)`.

    It explains one output at a time, on its computation subgraph, with one mask per undirected edge. A masked
    feature moves towards a random node's. What the output does not depend on gets 0. The model is not changed.
    For the predicted class, the masks keep all logits near what they were: by the cross-entropy alone, a model that
    counts neighbours can be pleased by dropping the very edges it counted. For another class, they lower its cross-entropy.

    Args:
        steps: optimiser steps.
        sparsity: the size penalty, relative to how much the masks move the model's output.
        seed: repeats the result.

    Examples:
        >>> from torch_geometric.explain import Explainer
        >>> from torch_geometric.nn import GCN
        >>> task = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
        >>> explainer = Explainer(GCN(3, 8, 2, 2), gxai.GNNExplainer(), "model", task, edge_mask_type="object")
    """

    def __init__(self, *, steps: int = 30, sparsity: float = 1.0, seed: int = 0) -> None:
        super().__init__()
        check_counts(steps=steps or 0)
        check_size(sparsity=sparsity or 0)
        self.steps, self.sparsity, self.seed = steps, sparsity, seed

    def supports(self) -> bool:
        return bool(self.model_config.mode.value != "regression")

    def forward(
        self,
        model: Any,
        x: Tensor,
        edge_index: Tensor,
        *,
        target: Tensor,
        index: Any = None,
        **arguments: Any,
    ) -> Any:
        if not (isinstance(x, Tensor) and _is_dense(edge_index)):
            raise InputError("gxai's GNNExplainer needs one kind of node, and `edge_index` as 2 x edges.")
        rows = torch.arange(len(target)) if index is None else torch.as_tensor(index).ravel()
        if len(rows) != 1:
            raise InputError(
                f"Explain one node, link or graph at a time, not {len(rows):,}: give it as `index=`."
            )
        model = deepcopy(model).eval().requires_grad_(False)
        config, row = self.explainer_config, int(rows[0])
        whole, flows = _traced(model, x, edge_index, arguments, needs_edges=bool(config.edge_mask_type))
        part = self._part(flows, len(x), edge_index, row, arguments)
        if part is None or not _gives(model, x, part, whole[row]):
            every = torch.arange(len(x), device=x.device)
            part = _Part(every, torch.ones_like(edge_index[0], dtype=torch.bool), edge_index, arguments, row)
        features, edges = self._learn(model, x.detach(), part, int(target[row]))
        masks = {}
        if config.edge_mask_type:
            masks["edge_mask"] = x.new_zeros(len(part.edges)).masked_scatter_(part.edges, edges)
        if config.node_mask_type and config.node_mask_type.value == "common_attributes":
            masks["node_mask"] = features
        elif config.node_mask_type:
            masks["node_mask"] = x.new_zeros(len(x), features.shape[1]).index_copy_(0, part.nodes, features)
        return Explanation(**masks)

    def _part(
        self, flows: list[str], n_nodes: int, edge_index: Tensor, row: int, arguments: dict[str, Any]
    ) -> _Part | None:
        level, links = self.model_config.task_level.value, arguments.get("edge_label_index")
        if level == "graph" or (level == "edge" and links is None) or len(set(flows)) != 1:
            return None
        centre = [row] if level == "node" or links is None else links[:, row]
        # One hop more than the messages travel, so that every degree that matters is the true one.
        nodes, inner, at, edges = k_hop_subgraph(centre, len(flows) + 1, edge_index, True, n_nodes, flows[0])

        def cut(name: str, value: Any) -> Any:
            if name == "edge_label_index":
                return at[:, None]
            size = len(value) if isinstance(value, Tensor) and value.ndim else None
            if size == len(edges) and (size != n_nodes or name.startswith("edge")):
                return value[edges]
            return value[nodes] if size == n_nodes else value

        own = {name: cut(name, value) for name, value in arguments.items()}
        return _Part(nodes, edges, inner, own, int(at[0]) if level == "node" else 0, at, tuple(flows))

    def _learn(self, model: Any, x: Tensor, part: _Part, target: int) -> tuple[Tensor, Tensor]:
        """The mask on the part's features, and on each of its directed edges."""
        own, config, random = x[part.nodes], self.explainer_config, generator(self.seed, "features")
        kind = config.node_mask_type and config.node_mask_type.value
        by_node, by_feature = kind in ("object", "attributes"), kind in ("attributes", "common_attributes")
        shape = len(own) if by_node else 1, own.shape[1] if by_feature else 1
        keys, slots = edge_keys(part.edge_index, len(own)).unique(return_inverse=True)
        # PyG lets a layer opt out of masks.
        layers = [each for each in model.modules() if isinstance(each, MessagePassing)]
        layers = [each for each in layers if config.edge_mask_type and each.explain is not False]
        as_logits = AsLogits(self.model_config.return_type.value == "probs")

        def logits(features: Tensor, edges: Tensor) -> Tensor:
            drawn = x[torch.from_numpy(random.integers(len(x), size=len(own)))]
            inputs = drawn.lerp(own, features.view(shape)) if kind else own
            kept = torch.cat([edges[:, 0], edges.new_ones(1)])
            with changed_messages(layers, keys, len(own), lambda _, sent, at: sent * along(kept[at], sent)):
                return as_logits(model(inputs, part.edge_index, **part.arguments)[part.row, None])

        intact = as_logits(model(own, part.edge_index, **part.arguments)[part.row, None])
        loss: Any = partial(distance, intact=intact) if int(intact.argmax()) == target else cross_entropy
        starts = [x.new_full((size, 1), _START) for size in (shape[0] * shape[1], len(keys))]
        with torch.enable_grad():
            features, edges = learn_masks(
                lambda _, masks: loss(logits(*masks), target=target), starts, self.steps, self.sparsity
            )
        features = features.view(shape)
        if part.centre is not None:
            near, _, _, heard = k_hop_subgraph(
                part.centre, len(part.flows), part.edge_index, False, len(own), part.flows[0], directed=True
            )
            edges[~torch.isin(torch.arange(len(keys), device=x.device), slots[heard])] = 0
            if by_node:
                features[~torch.isin(torch.arange(len(own), device=x.device), near)] = 0
        return features, edges[slots, 0]


def _traced(
    model: Any, x: Tensor, edge_index: Tensor, arguments: dict[str, Any], *, needs_edges: bool
) -> tuple[Tensor, list[str]]:
    """The output on the whole graph, and the direction of each round of messages that led to it."""
    layers = [each for each in model.modules() if isinstance(each, MessagePassing)]
    called, rounds = list[Any](), list[tuple[Any, Any]]()
    with ExitStack() as hooks:
        for layer in layers:
            if getattr(layer, "cached", False):  # or it would answer from its memory of the whole graph
                memory = [name for name in vars(layer) if name.startswith("_cached")]
                vars(layer).update(dict.fromkeys(memory), cached=False)
            hooks.enter_context(layer.register_forward_pre_hook(lambda own, _: called.append(own)))
            hooks.enter_context(
                layer.register_propagate_forward_pre_hook(lambda own, given: rounds.append((own, given[0])))
            )
        output = model(x, edge_index, **arguments)
    masked = [layer for layer, edges in rounds if _is_dense(edges)]
    silent = [each for each in called if set(masked).isdisjoint(each.modules()) and getattr(each, "K", 2) > 1]
    if needs_edges and (silent or not masked):
        raise InputError(
            f"{type(silent[0]).__name__ if silent else 'The model'} passes no messages through PyG's `propagate` with a plain "
            "`edge_index`, so no mask reaches its edges. Rewrite that layer, or explain only the features."
        )
    return output, [layer.flow for layer, _ in rounds]


def _is_dense(edge_index: Any) -> bool:
    return isinstance(edge_index, Tensor) and edge_index.layout == torch.strided


def _gives(model: Any, x: Tensor, part: _Part, output: Tensor) -> bool:
    try:
        on_part = model(x[part.nodes], part.edge_index, **part.arguments)[part.row]
        return torch.allclose(on_part, output, 1e-4, 1e-5)
    except (RuntimeError, IndexError):  # as with a parameter for each node
        return False
