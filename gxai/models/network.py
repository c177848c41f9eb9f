"""The shape that all of gxai's networks share."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.models.graph_weights import GraphWeights

Layer = tuple[Tensor, Tensor]  # weight and bias


class GeneNetwork(nn.Module):
    """Preprocessed genes to logits: a graph layer if any, a weight for each gene, then a small head.

    The readout is what tells the genes apart. With shared weights and pooling, two groups of the same
    shape would be interchangeable, and the model would stay at chance.
    """

    def __init__(
        self, n_genes: int, widths: Sequence[int], graph_layer: nn.Module | None = None, outliers: Any = None
    ) -> None:
        super().__init__()
        self.widths = tuple(widths)
        self.graph_layer: Any = graph_layer
        self.outliers = outliers
        n_products = 0 if graph_layer is None else len(graph_layer.get_buffer("interacting"))
        n_pooled = 0 if outliers is None else outliers.width
        self.readout = blank_linear(n_genes + n_products + n_pooled, widths[0])
        self.head = nn.Sequential()
        for n_in, n_out in pairwise(widths):
            self.head.extend([nn.ReLU(), blank_linear(n_in, n_out)])
        self.requires_grad_(False).eval()

    @property
    def configuration(self) -> dict[str, Any]:
        """What `network_from` needs besides the weights and the graph, as JSON can hold it."""
        return {"kind": "perceptron", "widths": list(self.widths)}

    @property
    def layer_names(self) -> list[str]:
        """The first linear map, before its ReLU, is "readout". The last hidden layer is "hidden"."""
        n_hidden = len(self.widths) - 1
        if not n_hidden:
            raise InputError(
                "The linear model has no hidden layer to find concepts in. Use the MLP or the GNN."
            )
        return ["readout", *(f"hidden{at}" for at in range(1, n_hidden)), "hidden"]

    def split(self, layer: str) -> tuple[Self, nn.Module]:
        """The network up to that layer, and the rest."""
        cut, lower = max(0, 2 * self.layer_names.index(layer) - 1), deepcopy(self)
        lower.head = nn.Sequential(*list(lower.head)[:cut])
        return lower, self.head[cut:]

    def randomised(self, random: np.random.Generator) -> Self:
        """A copy whose weights are noise of the same size, and whose links are features at random."""
        other = deepcopy(self)
        scramble(other, random)
        if (layer := other.graph_layer) is not None:
            layer.interacting = torch.from_numpy(
                random.permutation(len(layer.edge_weight))[: len(layer.interacting)]
            )
        return other

    def forward(self, x: Tensor) -> Tensor:
        return self._logits(x, x if self.graph_layer is None else self.graph_layer(x))

    def logits(self, x: Tensor) -> Tensor:
        """What `forward` gives, without PyG's message for each edge and sample."""
        return self._logits(x, x if self.graph_layer is None else self.graph_layer.features(x))

    def _logits(self, x: Tensor, features: Tensor) -> Tensor:
        if self.outliers is not None:
            features = torch.cat([features, self.outliers(x)], dim=1)
        return self.head(self.readout(features))


def scramble(network: nn.Module, random: np.random.Generator) -> None:
    for weights in network.parameters():
        noise = torch.as_tensor(random.standard_normal(weights.shape, np.float32))
        weights.copy_(noise * weights.square().mean().sqrt())


def network_from(
    configuration: dict[str, Any], state: dict[str, Tensor], n_genes: int, graph: GeneGraph | None
) -> GeneNetwork:
    """A saved network."""
    layer = outliers = None
    if graph is not None:
        names = ("edge_weight", "self_weight", "interacting", "bends")
        layer = GraphWeights(torch.from_numpy(graph.pairs), *(state[f"graph_layer.{name}"] for name in names))
    if layer is not None and "outliers.effects" in state:
        from gxai.models.outliers import OutlierNetwork  # PyG takes seconds to import

        parts = (state[f"outliers.{name}"] for name in ("centre", "spread", "effects", "shared"))
        with torch.random.fork_rng(devices=[]):
            outliers = OutlierNetwork(layer.pairs, *parts)
    network = GeneNetwork(n_genes, configuration["widths"], layer, outliers)
    network.load_state_dict(state)
    return network


def with_messages(network: nn.Module) -> None:
    """Make its graph layer one of PyG's. A run needs none, and PyG takes seconds to import."""
    if isinstance(network, GeneNetwork) and (own := network.graph_layer) is not None:
        from gxai.models.graph_layer import GraphLayer

        network.graph_layer = GraphLayer(
            own.pairs, own.edge_weight, own.self_weight, own.interacting, own.bends
        ).eval()


def blank_linear(n_in: int, n_out: int) -> nn.Linear:
    """Its weights are set afterwards. The caller's generator is spared. torch's `skip_init` takes half a second to start."""
    with torch.random.fork_rng(devices=[]):
        layer = nn.Linear(1, n_out)
    layer.weight, layer.in_features = nn.Parameter(torch.empty(n_out, n_in)), n_in
    return layer


def assemble(
    n_genes: int, layers: list[Layer], graph_layer: nn.Module | None = None, outliers: nn.Module | None = None
) -> GeneNetwork:
    """A network on the CPU with these trained layers."""
    network = GeneNetwork(n_genes, [len(bias) for _, bias in layers], graph_layer, outliers)
    linears = [each for each in (network.readout, *network.head) if isinstance(each, nn.Linear)]
    for linear, (weight, bias) in zip(linears, layers, strict=True):
        linear.weight.copy_(weight)
        linear.bias.copy_(bias)
    return network
