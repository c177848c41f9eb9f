"""The shape that all of gxai's networks share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn

Layer = tuple[Tensor, Tensor]  # weight and bias


class GeneNetwork(nn.Module):
    """Preprocessed genes to logits: a graph layer if any, a weight for each gene, then a small head.

    The readout is what tells the genes apart. With shared weights and pooling, two groups of the same
    shape would be interchangeable, and the model would stay at chance.
    """

    def __init__(self, n_genes: int, widths: Sequence[int], graph_layer: nn.Module | None = None) -> None:
        super().__init__()
        self.widths = tuple(widths)
        self.graph_layer: Any = graph_layer
        n_products = 0 if graph_layer is None else len(graph_layer.get_buffer("interacting"))
        # The weights are always set afterwards; skipping their random start spares the caller's generator.
        self.readout = nn.utils.skip_init(nn.Linear, n_genes + n_products, widths[0])
        self.head = nn.Sequential()
        for n_in, n_out in pairwise(widths):
            self.head.extend([nn.ReLU(), nn.utils.skip_init(nn.Linear, n_in, n_out)])
        self.requires_grad_(False).eval()

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.readout(x if self.graph_layer is None else self.graph_layer(x)))

    def features(self, x: Tensor) -> Tensor:
        """What the readout reads, by a quicker way than `forward`'s."""
        return x if self.graph_layer is None else self.graph_layer.features(x)


def assemble(n_genes: int, layers: list[Layer], graph_layer: nn.Module | None = None) -> GeneNetwork:
    """A network on the CPU with these trained layers."""
    network = GeneNetwork(n_genes, [len(bias) for _, bias in layers], graph_layer)
    linears = [module for module in network.modules() if isinstance(module, nn.Linear)]
    for linear, (weight, bias) in zip(linears, layers, strict=True):
        linear.weight.copy_(weight)
        linear.bias.copy_(bias)
    return network
