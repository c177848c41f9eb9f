"""The standard architectures, from PyG's own layers."""

from collections.abc import Callable
from itertools import pairwise

from torch import Tensor, nn
from torch_geometric.nn import ChebConv, GATConv, GCNConv, GINConv, SAGEConv

_LEAK = 0.3  # or a gene could lie where every unit is flat, and no gradient would show it
LAYERS: dict[str, Callable[[int, int], nn.Module]] = {
    "gcn": GCNConv,
    "gat": GATConv,
    "sage": SAGEConv,
    "gin": lambda n_in, n_out: GINConv(
        nn.Sequential(nn.Linear(n_in, n_out), nn.LeakyReLU(_LEAK), nn.Linear(n_out, n_out))
    ),
    "cheb": lambda n_in, n_out: ChebConv(n_in, n_out, K=2),
}


class StandardNetwork(nn.Module):
    """h = leaky_relu(layer(h)) for each layer, and then outputs = the sum over genes of h_g W_g.

    Each gene has its own W. With pooling in its place, two groups of the same shape would be interchangeable.
    """

    def __init__(self, n_genes: int, n_outputs: int, architecture: str, layers: int, width: int) -> None:
        super().__init__()
        self.convs = nn.ModuleList(LAYERS[architecture](*sizes) for sizes in pairwise([1, *[width] * layers]))
        self.bends = nn.ModuleList(nn.LeakyReLU(_LEAK) for _ in range(layers))
        self.readout = nn.Linear(n_genes * width, n_outputs, bias=False)
        nn.init.zeros_(self.readout.weight)  # so that none of a random start is explained

    def states(self, x: Tensor, edge_index: Tensor) -> Tensor:
        for conv, bend in zip(self.convs, self.bends, strict=True):
            x = bend(conv(x, edge_index))
        return x

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor | None = None) -> Tensor:
        return self.readout(self.states(x, edge_index).reshape(-1, self.readout.in_features))
