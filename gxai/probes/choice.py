"""Choosing a model's probe from its structure."""

from copy import deepcopy
from dataclasses import replace

import torch
from torch import nn

from gxai.core.device import CPU
from gxai.models.adapters import has_hooks
from gxai.models.foreign import ForeignNetwork
from gxai.models.network import GeneNetwork
from gxai.probes.own_graph import OwnGraph
from gxai.probes.probe import Probe


def probe_of(network: nn.Module, n_genes: int, device: torch.device = CPU) -> Probe:
    """The fastest view that gives the network's own output."""
    if device != CPU:
        network = deepcopy(network).to(device)
    probe = replace(_by_structure(network, n_genes, device), network=network)
    if type(network) is GeneNetwork or not probe.weights.shape[1]:
        return probe
    # Anybody else's network may do more than its structure shows.
    rows = torch.linspace(-1, 2, 2 * n_genes, device=device).sin().view(2, n_genes)
    with torch.no_grad():
        is_true = torch.allclose(probe.logits(rows), network(rows), rtol=1e-3, atol=1e-3)
    return probe if is_true else plain_probe(network, n_genes, device)


def _by_structure(network: nn.Module, n_genes: int, device: torch.device) -> Probe:
    if type(network) is GeneNetwork and network.outliers is not None:
        from gxai.probes.own_outliers import OwnOutliers  # PyG takes seconds to import

        return OwnOutliers(network).probe
    if type(network) is GeneNetwork and network.graph_layer is not None:
        return OwnGraph(network).probe
    first, *others = _steps(network)
    if isinstance(network, ForeignNetwork) and network.has_graph:
        from gxai.probes.any_graph import AnyGraph  # PyG takes seconds to import

        graph = AnyGraph(network)
        return replace(plain_probe(network, n_genes, device), row_values=graph.body.row_values, graph=graph)
    if type(first) is nn.Linear and not has_hooks(first):
        rest, bias = nn.Sequential(*others), 0 if first.bias is None else first.bias.detach()
        widest = max(len(parameter) for parameter in network.parameters() if parameter.ndim)
        none = torch.empty(0, dtype=torch.long, device=device)
        return Probe(first.weight.detach().T, none, lambda hidden: rest(hidden + bias), 32 * widest)
    return plain_probe(network, n_genes, device)


def plain_probe(network: nn.Module, n_genes: int, device: torch.device = CPU) -> Probe:
    """The view that suits any network: it is simply called."""
    row_values = max([4 * n_genes, *(4 * buffer.numel() for buffer in network.buffers())])
    no_weights, every_gene = torch.empty(n_genes, 0, device=device), torch.arange(n_genes, device=device)
    n_kinds = network.n_kinds if isinstance(network, ForeignNetwork) else 1
    return Probe(no_weights, every_gene, network, row_values, network=network, n_kinds=n_kinds)


def _steps(network: nn.Module) -> list[nn.Module]:
    """The modules that the network applies in turn, as far as that is certain."""
    if has_hooks(network):
        return [network]
    if type(network) is GeneNetwork and network.graph_layer is None:
        return [network.readout, network.head]
    if (type(network) is nn.Sequential or type(network) is ForeignNetwork) and len(network):
        first, *others = network
        return [*_steps(first), *others]
    return [network]
