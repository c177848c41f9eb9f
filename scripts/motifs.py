"""gxai's GNNExplainer beside PyG's on BA-Shapes and Tree-Cycles (Ying et al., 2019), on the same trained model.

Edge AUC ranks the edges within the model's reach of a node, against those of the node's own motif.
An untrained model shows how much of that follows from the graph's shape alone.
Seeds start at 0. The defaults were chosen on seeds from 100 up.
"""

import time
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import torch
from common import parser_for, print_table, results_folder, resumed
from sklearn.metrics import roc_auc_score
from torch_geometric import seed_everything
from torch_geometric.data import Data
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import GCN
from torch_geometric.utils import k_hop_subgraph, to_undirected

import gxai

N_LAYERS = 3
# The motif, each of its nodes' class, and the graph that 80 or 60 copies hang from.
TASKS = {
    "BA-Shapes": (nx.house_graph(), [1, 1, 2, 2, 3], 80, lambda seed: nx.barabasi_albert_graph(300, 5, seed)),
    "Tree-Cycles": (nx.cycle_graph(6), [1] * 6, 60, lambda seed: nx.balanced_tree(2, 8)),
}


def planted(task: str, seed: int) -> Data:
    motif, classes, n_copies, base = TASKS[task]
    graph, random = base(seed), np.random.default_rng(seed)
    n_base = len(graph)
    for anchor in random.choice(n_base, n_copies, replace=False).tolist():
        graph = nx.disjoint_union(graph, motif)
        graph.add_edge(anchor, len(graph) - len(motif))
    return Data(
        x=torch.ones(len(graph), 10),
        edge_index=to_undirected(torch.tensor(list(graph.edges)).T),
        y=torch.tensor([0] * n_base + classes * n_copies),
        copy=torch.tensor([-1] * n_base + np.repeat(np.arange(n_copies), len(motif)).tolist()),
    )


def untrained(data: Data) -> GCN:
    """The model of PyG's own example. With constant features it needs random biases."""
    model = GCN(10, 20, N_LAYERS, int(data.y.max()) + 1)
    for layer in model.convs:
        torch.nn.init.normal_(layer.bias)
    return model


def trained(data: Data, training: torch.Tensor, epochs: int) -> GCN:
    for _ in range(3):  # some starts learn nothing
        model = untrained(data)
        optimiser = torch.optim.Adam(model.parameters(), 0.005)
        for _ in range(epochs):
            optimiser.zero_grad()
            logits = model(data.x, data.edge_index)[training]
            torch.nn.functional.cross_entropy(logits, data.y[training]).backward()
            optimiser.step()
        if (logits.argmax(dim=1) == data.y[training]).float().mean() > 0.9:
            break
    return model.eval()


def edge_auc(data: Data, node: int, mask: torch.Tensor) -> float:
    near = k_hop_subgraph(node, N_LAYERS, data.edge_index)[3]
    is_true = (data.copy[data.edge_index] == data.copy[node]).all(dim=0)[near]
    return np.nan if is_true.all() else roc_auc_score(is_true, mask[near])  # some nodes see their motif alone


def is_motif(task: str, explanations: list) -> bool:
    """Whether the prototype's best edges, as many as the motif has, are the motif."""
    motif, prototype = TASKS[task][0], gxai.motif_prototype(explanations)
    best = sorted(prototype.edges, key=lambda edge: -prototype.edges[edge]["score"])[
        : motif.number_of_edges()
    ]
    return nx.is_isomorphic(nx.Graph(best), motif)


def measure(task: str, seed: int, epochs: int, n_nodes: int) -> pd.DataFrame:
    seed_everything(seed)
    data = planted(task, seed)
    training = torch.rand(data.num_nodes) < 0.8
    model = trained(data, training, epochs)
    right = model(data.x, data.edge_index).argmax(dim=1) == data.y
    candidates = torch.nonzero(right & (data.y > 0))[:, 0]
    nodes, rows = candidates[torch.randperm(len(candidates))[:n_nodes]].tolist(), []
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    for name, algorithm, explained in (
        ("gxai", gxai.GNNExplainer(), model),
        ("PyG", GNNExplainer(), model),
        ("gxai, untrained model", gxai.GNNExplainer(), untrained(data).eval()),
    ):
        explainer = Explainer(explained, algorithm, "model", config, edge_mask_type="object")
        is_right = explained(data.x, data.edge_index).argmax(dim=1) == data.y
        start = time.perf_counter()
        found = {node: explainer(data.x, data.edge_index, index=node) for node in nodes}
        seconds, classes = (time.perf_counter() - start) / len(nodes), data.y[nodes].unique()
        prototypes = [
            is_motif(task, [found[node] for node in nodes if data.y[node] == each]) for each in classes
        ]
        rows.append(
            {
                "explainer": name,
                "test accuracy": float(is_right[~training].float().mean()),
                "edge AUC": np.nanmean(
                    [edge_auc(data, node, each.edge_mask) for node, each in found.items()]
                ),
                "prototypes that are the motif": np.mean(prototypes),
                "seconds per node": seconds,
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    seeds, epochs, n_nodes = ([0], 400, 2) if arguments.quick else (range(3), 2000, 60)
    results = pd.concat(
        resumed(
            results_folder(arguments),
            {"task": task, "seed": seed},
            partial(measure, task, seed, epochs, n_nodes),
        )
        for task in TASKS
        for seed in seeds
    )
    means = results.drop(columns="seed").groupby(["task", "explainer"], sort=False).mean()
    print_table(f"Mean of {len(seeds)} seeds (AUC by chance: 0.5)", means, decimals=3)


if __name__ == "__main__":
    main()
