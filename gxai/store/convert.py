"""A run's results as AnnData, networkx and PyG objects."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from gxai.analysis.comparisons import in_order
from gxai.analysis.derived import annotations
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joining_best
from gxai.biology.pathways import Pathways
from gxai.core.errors import InputError, known_names
from gxai.core.gene_sets import GeneSets, membership
from gxai.io.files import file_names
from gxai.io.safe_names import distinct, hdf5_key
from gxai.store.saved import Saved
from gxai.store.tables import prototype_graph


def to_anndata(saved: Saved) -> Any:
    """`varm` has each column of `differences`, as genes x `uns["compared"]`."""
    import anndata

    differences = saved.table("differences")
    if saved.has_models:
        result = _with_scores(saved.analysis)
    elif (problem := saved.problem) is not None:
        own = annotations(problem).assign(**{str(problem.task.outcome.name or "label"): problem.task.outcome})
        result = anndata.AnnData(
            np.array(problem.data.frame),
            own.set_axis(distinct(own, hdf5_key), axis=1),
            problem.data.frame.T[[]],
        )
    else:
        result = anndata.AnnData(var=pd.DataFrame(index=differences["gene"].unique()))
    result.uns["compared"] = names = differences["class"].unique().tolist()
    for column in differences.columns.intersection(
        ["log2_fold_change", "difference", "t", "t_q", "posterior"]
    ):
        wide = differences.pivot(index="gene", columns="class", values=column)
        result.varm[column] = wide.reindex(result.var_names, columns=names).to_numpy(np.float32)
    return result


def _with_scores(analysis: Analysis) -> Any:
    import anndata

    problem = analysis.problem
    predictions = analysis.tables["predictions"]
    subtypes = analysis.tables["subtypes"]
    frame, classes, keys = problem.data.frame, in_order(problem.task), file_names(problem.names)
    samples = pd.DataFrame(
        problem.task.observed | {"split": np.where(np.any(problem.unseen, axis=0), "test", "train")}
    )
    if problem.data.groups is not None:
        samples["group"] = problem.data.groups
    filled = [name for name in ("predicted", "probability", "value") if predictions[name].any()]
    for model, rows in predictions.set_index("sample").groupby("model", sort=False):
        samples = samples.join(rows[filled].add_prefix(f"{model}_"))
    for (model, method), rows in subtypes.set_index("sample").groupby(["model", "method"], sort=False):
        samples[f"{model}_{method}_subtype"] = rows["subtype"].astype(float)
    own = annotations(problem)
    if (column := problem.task.outcome.name) is not None and column not in own:
        own[column] = problem.task.outcome
    # The user's columns keep their names, and gxai's give way.
    samples = pd.concat([own, samples.rename(columns={name: f"{name}_gxai" for name in own})], axis=1)
    samples.columns = pd.Index(distinct(samples, hdf5_key))
    # Class names may hold a slash, which HDF5 would take for a path, so they are never keys.
    result = anndata.AnnData(np.array(frame), obs=samples, var=pd.DataFrame(index=frame.columns))
    result.uns |= {"classes": classes, "class_keys": [keys[each] for each in classes]}
    for name in analysis.tables["methods"]["model"] + "_" + analysis.tables["methods"]["method"]:
        result.layers[name] = np.full(result.shape, np.nan, np.float32)
        result.varm[name] = np.full((result.n_vars, len(keys)), np.nan, np.float32)
    for (model, method, output), findings in analysis.findings.items():
        name, genes, label = f"{model}_{method}", findings.keys["gene"], problem.names[output]
        result.layers[name][np.ix_(findings.samples, genes)] = findings.scores
        result.varm[name][genes, classes.index(label)] = findings.prototype["gene"]
        if "edge" in findings.prototype:
            ends = np.divmod(findings.keys["edge"], result.n_vars)
            upper = sparse.csr_matrix((findings.prototype["edge"], ends), (result.n_vars,) * 2)
            result.varp[f"{name}_{keys[label]}"] = upper + upper.T
    pathways = Pathways(problem.pathways, frame.columns)
    for (model, method), _ in analysis.tables["methods"].groupby(["model", "method"]):
        modules = analysis.tables["modules"].query("model == @model and method == @method")
        by_name = modules.groupby(modules["class"] + " " + modules["module"].astype(str), sort=False)["gene"]
        sets, scores = GeneSets(dict(list(by_name))), result.layers[f"{model}_{method}"]
        kinds = {
            "pathways": (pathways.names, pathways.members),
            "modules": (list(sets), membership(sets, frame.columns)),
        }
        for kind, (names, members) in kinds.items():
            if len(names):
                sums = pd.DataFrame(
                    (members @ np.nan_to_num(scores).T).T,
                    frame.index,
                    distinct(names, hdf5_key),
                    np.float32,
                )
                result.obsm[f"{model}_{method}_{kind}"] = sums[~np.isnan(scores).all(axis=1)].reindex(
                    frame.index
                )
    return result


def to_networkx(
    analysis: Analysis, target: str, model: str | None, method: str, subtype: int, top: int | None
) -> nx.Graph:
    label = analysis.problem.contrast(target).name
    settings = analysis.problem.settings
    model = model or max(analysis.leading_models, key=lambda name: settings.model(name).has_graph)
    known_names("model", model, settings.models)
    group = "model == @model and method == @method and `class` == @label and subtype == @subtype"
    edges = analysis.tables["edges"].query(group)
    if edges.empty:
        raise InputError(
            f"The run has no edge scores by {method!r} for class {label!r}, subtype {subtype}. "
            "They need a model with a graph, and 'ig' or 'gnnexplainer'."
        )
    genes = analysis.tables["genes"].query(group)
    return prototype_graph(genes, edges if top is None else joining_best(genes, edges, top))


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
