"""gxai's mask optimiser as an algorithm for PyG's `Explainer`, on any graph."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.explain import Explanation
from torch_geometric.explain.algorithm import ExplainerAlgorithm
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.pool.select import Select
from torch_geometric.utils import k_hop_subgraph

from gxai.attribute.masks import cross_entropy, distance, learn_masks
from gxai.core.errors import InputError, check_counts, check_size
from gxai.core.seeds import generator
from gxai.models.adapters import AsLogits
from gxai.models.propagation import along, forget, is_dense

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


class GNNExplainer(ExplainerAlgorithm):
    """For node, link and graph classification: `Explainer(model, gxai.GNNExplainer(), ...)`.

    It explains one output at a time, on its computation subgraph, with one mask per undirected edge. A masked
    feature moves towards a random node's. What the output does not depend on gets 0. A random model is refused.
    The model is not changed. For the predicted class, the masks keep all logits near what they were: by the cross-entropy alone, a model that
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
        if not (isinstance(x, Tensor) and is_dense(edge_index)):
            raise InputError("gxai's GNNExplainer needs one kind of node, and `edge_index` as 2 x edges.")
        config, edge_index, target = self.explainer_config, edge_index.long(), target.ravel()
        if config.node_mask_type and not x.is_floating_point():
            raise InputError("Whole numbers in `x` cannot be masked. Give floats, or explain only the edges.")
        row, model = _row(index, len(target)), deepcopy(model).eval().requires_grad_(False)
        whole, flows = _traced(model, x, edge_index, arguments, needs_edges=bool(config.edge_mask_type))
        self._check(whole, len(target))
        part = self._part(flows, len(x), edge_index, row, arguments)
        if part is None or not self._gives(model, x, part, self._logits(whole, row)):
            every = torch.arange(len(x), device=x.device)
            part = _Part(every, torch.ones_like(edge_index[0], dtype=torch.bool), edge_index, arguments, row)
        features, edges = self._learn(model, x.detach(), part, int(target[row]))
        masks = {}
        if config.edge_mask_type:
            masks["edge_mask"] = edges.new_zeros(len(part.edges)).masked_scatter_(part.edges, edges)
        if config.node_mask_type and config.node_mask_type.value == "common_attributes":
            masks["node_mask"] = features
        elif config.node_mask_type:
            masks["node_mask"] = x.new_zeros(len(x), features.shape[1]).index_copy_(0, part.nodes, features)
        return Explanation(**masks)

    def _rows(self, output: Tensor) -> Tensor:
        is_binary = self.model_config.mode.value == "binary_classification"
        return output[:, None] if is_binary and output.ndim == 1 else torch.atleast_2d(output)

    def _logits(self, output: Tensor, row: int) -> Tensor:
        return AsLogits(self.model_config.return_type.value == "probs")(self._rows(output)[row, None])

    def _check(self, output: Tensor, n_targets: int) -> None:
        mode, shape = self.model_config.mode.value, self._rows(output).shape
        if shape[:-1] != (n_targets,) or (shape[-1] == 1) != (mode == "binary_classification"):
            raise InputError(
                f"The model's output has the shape {tuple(output.shape)}, which does not suit {mode} of {n_targets:,} "
                "targets. It needs a row for each, with one number if the mode is binary, and else one for each class."
            )

    def _gives(self, model: Any, x: Tensor, part: _Part, logits: Tensor) -> bool:
        try:
            on_part = self._logits(model(x[part.nodes], part.edge_index, **part.arguments), part.row)
            return torch.allclose(on_part, logits, 1e-4, 1e-5)
        except (RuntimeError, IndexError):  # as with a parameter for each node
            return False

    def _part(
        self, flows: list[str], n_nodes: int, edge_index: Tensor, row: int, arguments: dict[str, Any]
    ) -> _Part | None:
        level, links = self.model_config.task_level.value, arguments.get("edge_label_index")
        if level == "graph" or (level == "edge" and links is None) or len(set(flows)) != 1:
            return None
        centre = [row] if level == "node" or links is None else links[:, row].long()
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
        return _Part(nodes, edges, inner, own, int(at[0]) if level == "node" else 0)

    def _learn(self, model: Any, x: Tensor, part: _Part, target: int) -> tuple[Tensor, Tensor]:
        """The mask on the part's features, and on each of its directed edges."""
        own, config, draws = x[part.nodes], self.explainer_config, generator(self.seed, "features")
        kind = config.node_mask_type and config.node_mask_type.value
        by_node, by_feature = kind in ("object", "attributes"), kind in ("attributes", "common_attributes")
        shape = len(own) if by_node else 1, own.shape[1] if by_feature else 1
        keys, slots = _edge_keys(part.edge_index, len(own)).unique(return_inverse=True)
        # PyG lets a layer opt out of masks.
        layers = [each for each in model.modules() if isinstance(each, MessagePassing)]
        layers = [each for each in layers if config.edge_mask_type and each.explain is not False]
        intact = self._logits(model(own, part.edge_index, **part.arguments), part.row).detach()
        # What has a slope at no step is unused. Its mask would merely sink a little from its start.
        read, heard = torch.zeros_like(own, dtype=torch.bool), torch.zeros_like(keys, dtype=torch.bool)

        def logits(features: Tensor, edges: Tensor) -> Tensor:
            inputs = own
            if kind:
                drawn = x[torch.from_numpy(draws.integers(len(x), size=len(own)))]
                inputs = _watched(drawn.lerp(own, features.view(shape).to(x)), read)
            with _masked(model, layers, keys, len(own), _watched(edges[:, 0], heard)):
                output = model(inputs, part.edge_index, **part.arguments)
            return self._logits(output, part.row) + 0 * edges.sum()  # it has a slope even if it uses nothing

        loss: Any = partial(distance, intact=intact) if int(intact.argmax()) == target else cross_entropy
        starts = [intact.new_full((size, 1), _START) for size in (shape[0] * shape[1], len(keys))]
        with torch.enable_grad():
            features, edges = learn_masks(
                lambda _, masks: loss(logits(*masks), target=target), starts, self.steps, self.sparsity
            )
        is_certain = self.model_config.return_type.value == "probs" and intact.exp().max() == 1
        if is_certain and not (read.any() or heard.any()):
            raise InputError(
                "The model's probability is exactly 1, where it has no slope. Let it return logits."
            )
        used = read.long().sum_to_size(shape) > 0 if kind else 0
        return features.view(shape) * used, (edges[:, 0] * heard)[slots]


def _row(index: Any, n_rows: int) -> int:
    try:
        rows = torch.arange(n_rows)[slice(None) if index is None else torch.as_tensor(index).cpu()].ravel()
    except IndexError:
        raise InputError(f"`index` must name one of the model's {n_rows:,} outputs, not {index}.") from None
    if len(rows) != 1:
        raise InputError(
            f"Explain one node, link or graph at a time, not {len(rows):,}: give it as `index=`."
        )
    return int(rows[0])


def _watched(values: Tensor, used: Tensor) -> Tensor:
    """Marks in `used` the entries that get a slope."""

    def mark(slope: Tensor) -> None:
        used.logical_or_(slope != 0)

    values.register_hook(mark)
    return values


@contextmanager
def _masked(model: Any, layers: list[Any], keys: Tensor, n_nodes: int, mask: Tensor) -> Iterator[None]:
    """Scale each message by its edge's mask. Pooling that selects nodes numbers them anew, so their names are followed."""
    every = names = torch.arange(n_nodes, device=keys.device)
    padded, kept = torch.cat([keys, keys.new_full((1,), -1)]), torch.cat([mask, mask.new_ones(1)])
    scales = {}

    def selected(_: Any, __: Any, chosen: Any) -> None:
        nonlocal names
        names = (names if chosen.num_nodes == len(names) else every)[chosen.node_index]

    def before(layer: Any, given: Any) -> None:
        ends, nodes = given[0], given[2].get("x", given[2].get("value"))
        nodes = nodes[0] if isinstance(nodes, tuple | list) else nodes
        is_lost = isinstance(nodes, Tensor) and nodes.size(layer.node_dim) < len(names)
        if names is not every:
            is_lost = is_lost or bool((ends >= len(names)).any())
            ends = names[ends.clamp(max=len(names) - 1)]
        slots = torch.searchsorted(keys, own := _edge_keys(ends, n_nodes))
        is_known = padded[slots] == own
        if is_lost or (names is not every and not (is_known | (ends[0] == ends[1])).all()):
            raise InputError(
                f"After pooling, {type(layer).__name__} passes messages on edges that are not those given. Pool by "
                "selecting nodes, as TopKPooling and SAGPooling do, or explain only the features."
            )
        scales[layer] = kept[slots.where(is_known, len(keys))]

    def after(layer: Any, _: Any, sent: Tensor) -> Tensor:
        sent = sent.movedim(layer.node_dim, 0)
        return (sent * along(scales[layer], sent)).movedim(0, layer.node_dim)

    with ExitStack() as hooks:
        for each in model.modules():
            if isinstance(each, Select):
                hooks.enter_context(each.register_forward_hook(selected))
        for layer in layers:
            layer.fuse = False  # or it might add its messages up without making them
            hooks.enter_context(layer.register_propagate_forward_pre_hook(before))
            hooks.enter_context(layer.register_message_forward_hook(after))
        yield


def _traced(
    model: Any, x: Tensor, edge_index: Tensor, arguments: dict[str, Any], *, needs_edges: bool
) -> tuple[Tensor, list[str]]:
    """The output on the whole graph, and the direction of each round of messages that led to it."""
    layers = [each for each in model.modules() if isinstance(each, MessagePassing)]
    called, rounds = list[Any](), list[tuple[Any, Any]]()
    with ExitStack() as hooks:
        for layer in layers:
            forget(layer)
            hooks.enter_context(layer.register_forward_pre_hook(lambda own, _: called.append(own)))
            hooks.enter_context(
                layer.register_propagate_forward_pre_hook(lambda own, given: rounds.append((own, given[0])))
            )
        before = _random_states(x.device)
        output = model(x, edge_index, **arguments)
    if not isinstance(output, Tensor):
        raise InputError(
            f"The model returns a {type(output).__name__}. Let it return just one tensor, of its predictions."
        )
    rounding = 1e-4 * float(output.detach().nan_to_num(0, 0, 0).abs().max())
    # A model that draws numbers may show it only now and then.
    for _ in range(1 if _random_states(x.device) == before else 100):
        if not torch.allclose(model(x, edge_index, **arguments), output, 0, rounding, equal_nan=True):
            raise InputError(
                "The model is random: it gives another output when it is asked again. Switch off dropout and sampling that ignore `eval()`."
            )
    masked = [layer for layer, edges in rounds if is_dense(edges)]
    silent = [each for each in called if set(masked).isdisjoint(each.modules()) and getattr(each, "K", 2) > 1]
    if needs_edges and (silent or not masked):
        raise InputError(
            f"{type(silent[0]).__name__ if silent else 'The model'} passes no messages through PyG's `propagate` with a plain "
            "`edge_index`, so no mask reaches its edges. Rewrite that layer, or explain only the features."
        )
    return output, [layer.flow for layer, _ in rounds]


def _edge_keys(edge_index: Tensor, n_nodes: int) -> Tensor:
    """One number for both directions of an edge."""
    return edge_index.amin(dim=0) * n_nodes + edge_index.amax(dim=0)


def _random_states(device: torch.device) -> list[Any]:
    of_torch = [torch.get_rng_state(), *([torch.cuda.get_rng_state(device)] if device.type == "cuda" else [])]
    return [random.getstate(), *(np.asarray(each).tobytes() for each in (*of_torch, *np.random.get_state()))]
