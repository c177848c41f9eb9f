"""A run's results as AnnData, networkx and PyG objects."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from gxai.attribute.baselines import class_position
from gxai.core.errors import InputError
from gxai.io.files import file_names
from gxai.study.findings import prototype_graph
from gxai.study.run import Run
from gxai.study.study import suitable


def to_anndata(run: Run) -> Any:
    import anndata

    study = run._study
    frame, predictions, subtypes = study.data.frame, run.table("predictions"), run.table("subtypes")
    samples = pd.DataFrame({"label": study.labels, "split": np.where(run._folds < 0, "train", "test")})
    if study.data.groups is not None:
        samples["group"] = study.data.groups
    for model, rows in predictions.set_index("sample").groupby("model", sort=False):
        samples[[f"{model}_predicted", f"{model}_probability"]] = rows[["predicted", "probability"]]
    for (model, method), rows in subtypes.set_index("sample").groupby(["model", "method"], sort=False):
        samples[f"{model}_{method}_subtype"] = rows["subtype"].astype(float)
    # Class names may hold a slash, which HDF5 would take for a path, so they are never keys.
    result = anndata.AnnData(np.array(frame), obs=samples, var=pd.DataFrame(index=frame.columns))
    result.uns |= {"classes": study.classes, "class_keys": list(file_names(study.classes).values())}
    for model in study.settings.models:
        for method in suitable(study.settings.methods, model):
            _add_scores(result, run, model, method)
    return result


def _add_scores(result: Any, run: Run, model: str, method: str) -> None:
    name, classes, n_genes = f"{model}_{method}", run._study.classes, result.n_vars
    local = np.full(result.shape, np.nan, np.float32)
    by_class = np.full((n_genes, len(classes)), np.nan, np.float32)
    for position, (label, key) in enumerate(file_names(classes).items()):
        with run._scores(model, method, label) as saved:
            if saved is None:
                continue
            local[np.ix_(saved["samples"], saved["gene_keys"])] = saved["scores"]
            by_class[saved["gene_keys"], position] = saved["gene_prototype"]
            if "edge_keys" in saved:
                ends = np.divmod(saved["edge_keys"], n_genes)
                upper = sparse.csr_matrix((saved["edge_prototype"], ends), (n_genes, n_genes))
                result.varp[f"{name}_{key}"] = upper + upper.T
    result.layers[name], result.varm[name] = local, by_class


def to_networkx(run: Run, target: str, method: str, subtype: int, top: int | None) -> nx.Graph:
    label = run._study.classes[class_position(run._study.classes, target)]
    group = "model == 'gnn' and method == @method and `class` == @label and subtype == @subtype"
    edges = run.table("edges").query(group)
    if edges.empty:
        raise InputError(
            f"The run has no edge scores by {method!r} for class {label!r}, subtype {subtype}. "
            "They need the GNN, and 'ig' or 'gnnexplainer'."
        )
    return prototype_graph(run.table("genes").query(group), edges[:top])


def to_pyg(graph: nx.Graph) -> Any:
    import torch
    from torch_geometric.data import Data

    genes, edges = pd.Index(list(graph)), nx.to_pandas_edgelist(graph)
    ends = np.stack([genes.get_indexer(edges[end]) for end in ("source", "target")])
    return Data(
        x=torch.tensor([[graph.nodes[gene]["score"]] for gene in genes]),
        edge_index=torch.from_numpy(np.concatenate([ends, ends[::-1]], axis=1)),
        edge_attr=torch.tensor(edges[["score", "support"]].to_numpy(np.float32)).repeat(2, 1),
        genes=list(genes),
    )
