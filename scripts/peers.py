"""Rankings from outside gxai, dressed as its explanations so that the same metrics judge them."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch_geometric.explain import Explainer, GNNExplainer

from gxai.analysis.explained import Explained
from gxai.evidence.evidence import Evidence
from gxai.models.network import with_messages
from gxai.tasks.classification import Classification


class OneGraph(torch.nn.Module):
    """A copy of a gxai GNN as PyG's explainers expect it: one sample, as nodes x 1, and its edges."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = deepcopy(network)
        with_messages(self.network)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        return self.network(x.reshape(1, -1))


def pyg_explainer(network: torch.nn.Module, algorithm: Any) -> Explainer:
    return Explainer(
        OneGraph(network),
        algorithm,
        explanation_type="model",
        model_config={"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"},
        node_mask_type="attributes",
        edge_mask_type="object",
    )


def stock_masks(model: Any, frame: pd.DataFrame, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """PyG's GNNExplainer with its default settings. An edge gets the mean of its two directions."""
    torch.manual_seed(0)
    genes, edges = [], []
    for row in model.preprocess(frame):
        found = pyg_explainer(model.network_, GNNExplainer(**options))(
            row[:, None], model.network_.graph_layer.edge_index
        )
        genes.append(found.node_mask[:, 0].numpy())
        edges.append(found.edge_mask.view(2, -1).mean(dim=0).numpy())
    return np.stack(genes), np.stack(edges)


def masking_gaps(model: Any, frame: pd.DataFrame, why: Any, batch_size: int = 20) -> np.ndarray:
    """PGI the usual way: whole masked samples through the network, at every tenth gene."""
    result, baseline = [], torch.tensor(why.baseline.to_numpy()[0])
    target = list(model.classes_).index(why.baseline.index[0])
    for x, scores in zip(model.preprocess(frame), why.genes.loc[frame.index].to_numpy(), strict=True):
        ranks = torch.tensor(scores).argsort(descending=True).argsort()
        probabilities = torch.cat(
            [
                model.network_(torch.where(ranks < counts[:, None], baseline, x)).softmax(dim=1)[:, target]
                for counts in torch.arange(0, len(x) + 1, 10).split(batch_size)
            ]
        )
        result.append(float((probabilities[0] - probabilities[1:]).clamp(min=0).mean()))
    return np.array(result)


def t_statistics(explained: Explained, kinds: pd.Series) -> np.ndarray:
    """For each sample, the size of the moderated t between training samples of its kind and the baseline's."""
    fit = explained.fit
    problem, training = fit.problem, fit.problem.folds < 0
    steps, labels, reference = fit.steps, problem.task.outcome[training], problem.settings.reference
    raw = problem.data.frame[training].to_numpy()
    values = steps.scaling.applied(raw[:, steps.kept], steps.scaling.sizes(raw))
    is_other, sizes = labels == reference if reference else labels != explained.contrast.name, {}
    for kind in kinds[explained.samples].unique():
        rows = is_other | (kinds[training] == kind)
        sizes[kind] = np.abs(
            Evidence.of(values[rows], Classification(is_other[rows]), trend=steps.scale == "counts").t[0]
        )
    return np.stack([sizes[kind] for kind in kinds[explained.samples]])


def rescored(explained: Explained, genes: np.ndarray, edges: np.ndarray | None = None) -> Explained:
    """The same samples, model and baseline, with other scores."""
    (part,) = explained.parts
    why = replace(
        part.why,
        genes=pd.DataFrame(genes.astype(np.float32), part.frame.index, part.estimator.genes_),
        edges=None if edges is None else pd.DataFrame(edges, part.frame.index, part.estimator.graph_.edges),
    )
    return replace(explained, parts=[replace(part, why=why)])
