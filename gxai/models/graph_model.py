"""A PyG model of one graph, as a module of samples that share that graph. Importing this imports PyG, which is slow."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch_geometric.nn import MessagePassing

from gxai.core.errors import InputError
from gxai.core.memory import blocks
from gxai.models.adapters import FAULTS, has_hooks, is_close, one_tensor
from gxai.models.graph_call import EDGE_VALUES, Call
from gxai.models.propagation import Change, forget, is_linear, rerouted


class GraphModel(nn.Module):
    """Rows hold each gene's `n_kinds` features in turn.

    `torch.vmap` runs the samples together, so the graph is never copied, and linear messages become sparse products.
    A model that it cannot run, such as one that pools by the values, gets one sample at a time.
    """

    edge_index: Tensor

    def __init__(self, model: nn.Module, edge_index: Tensor, n_genes: int, **on_edges: Tensor) -> None:
        super().__init__()
        self.model, self.n_genes, self._call = model, n_genes, Call.of(model, list(on_edges))
        self.is_batched = self._takes_batches = False
        for layer in self.layers:
            forget(layer)
        self._pairs: Tensor | None = None
        self.register_buffer("edge_index", edge_index, persistent=False)
        for name in EDGE_VALUES:
            self.register_buffer(name, on_edges.get(name), persistent=False)

    @property
    def layers(self) -> list[MessagePassing]:
        return [each for each in self.model.modules() if isinstance(each, MessagePassing)]

    @cached_property
    def is_directed(self) -> bool:
        """Whether an edge lacks its opposite, or has other values than that."""
        values = [each.reshape(len(each), -1).double() for each in self._on_edges.values()]
        there, back = (
            torch.cat([ends.T.double(), *values], dim=1).cpu().numpy()
            for ends in (self.edge_index, self.edge_index.flip(0))
        )
        there, back = (each[np.lexsort(each.T[::-1])] for each in (there, back))
        return not np.allclose(there, back, rtol=0, atol=1e-6)

    @property
    def pairs(self) -> Tensor:
        """The edges to explain, sorted and without self-loops. An undirected one stands once, with the lower gene first."""
        if self._pairs is None:
            ends = self.edge_index[:, self.edge_index[0] != self.edge_index[1]]
            first, second = ends if self.is_directed else ends.sort(dim=0).values
            keys = (first * self.n_genes + second).unique()
            self._pairs = torch.stack([keys // self.n_genes, keys % self.n_genes], dim=1)
        return self._pairs.to(self.edge_index.device)

    @property
    def row_values(self) -> int:
        """A guess at the memory that one sample takes."""
        width = max(
            [16, *(getattr(each, "out_channels", 0) * getattr(each, "heads", 1) for each in self.layers)]
        )
        per_edge = sum(1 if is_linear(each) else 3 * width for each in self.layers)
        return max(1, len(self.layers)) * width * self.n_genes + per_edge * self.edge_index.shape[1]

    @torch.no_grad()
    def check(self, rows: Tensor) -> Tensor:
        """Two rows' outputs. Refuse a model that fails, and batch it if that gives what it gives by itself."""
        try:
            own = torch.stack([self.plain(row) for row in rows[:2]])
        except InputError:
            raise
        except FAULTS as error:
            raise InputError(
                f"The model fails when called as {self._call}, with x of {self.n_genes:,} genes x "
                f"{rows.shape[1] // self.n_genes} features: {str(error).rstrip('.')}. "
                "For several features of each gene, give `gxai.wrap` a dict with a frame for each."
            ) from error
        self.is_batched = True  # for the try
        self.is_batched, self._takes_batches = (_gives(way, rows[:2], own) for way in (self, self.copied))
        return own

    def forward(self, x: Tensor) -> Tensor:
        needs_batch = not self.is_batched or any(isinstance(each, _BatchNorm) for each in self.modules())
        # Batch normalisation learns from a whole batch, and DeepLift lets a module be called only once.
        if self._takes_batches and (self._is_hooked or (self.training and needs_batch)):
            return self.copied(x)
        if self.training and needs_batch:
            return torch.stack(list(map(self.one, x)))
        try:
            return torch.cat([self.each(self.one, x[rows]) for rows in blocks(len(x), self.row_values)])
        except FAULTS:
            if not (self.training and self._takes_batches):
                raise
            return self.copied(x)  # it may drop edges at random, which vmap cannot follow

    def each(self, work: Callable[..., Tensor], *arguments: Tensor) -> Tensor:
        """What `work` gives for each row of the arguments."""
        if self.is_batched and not self._is_hooked:
            return torch.vmap(work, randomness="different")(*arguments)
        return torch.stack(list(map(work, *arguments)))

    def one(self, row: Tensor, change: Change | None = None) -> Tensor:
        with rerouted(self.layers, change):
            return self.plain(row)

    def plain(self, row: Tensor, edge_index: Tensor | None = None) -> Tensor:
        """One sample's outputs, by the model as it is."""
        nodes, batch = row.reshape(self.n_genes, -1), self.edge_index.new_zeros(self.n_genes)
        edges = self.edge_index if edge_index is None else edge_index
        output = one_tensor(self._call(self.model, nodes, edges, **self._on_edges, batch=batch))
        if output.ndim > 1 and len(output) != 1:
            raise InputError("The model must give one row of classes for the whole graph, not one per gene.")
        return output.ravel()

    def copied(self, x: Tensor) -> Tensor:
        """On PyG's batch, which has a copy of the graph for each sample."""
        samples = torch.arange(len(x), device=x.device)
        edge_index = (self.edge_index[:, None] + self.n_genes * samples[:, None]).flatten(1)
        extras = {name: torch.cat([each] * len(x)) for name, each in self._on_edges.items()}
        nodes, batch = x.reshape(len(x) * self.n_genes, -1), samples.repeat_interleave(self.n_genes)
        output = one_tensor(self._call(self.model, nodes, edge_index, **extras, batch=batch))
        if len(output) != len(x):
            raise InputError(
                f"The model gives {len(output):,} rows for a batch of {len(x)} graphs. It must give one each."
            )
        return output.reshape(len(x), -1)

    @property
    def _is_hooked(self) -> bool:
        """A hook could keep one of vmap's tensors."""
        return any(map(has_hooks, self.modules()))

    @property
    def _on_edges(self) -> dict[str, Any]:
        return {name: each for name in EDGE_VALUES if (each := getattr(self, name)) is not None}


def _gives(way: Callable[[Tensor], Tensor], rows: Tensor, outputs: Tensor) -> bool:
    try:
        return is_close(way(rows), outputs)
    except (*FAULTS, InputError):
        return False
