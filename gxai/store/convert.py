"""A run's results as AnnData, networkx and PyG objects."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

from gxai.analysis.activities import activities
from gxai.analysis.comparisons import in_order
from gxai.analysis.derived import annotations
from gxai.analysis.held_out import can_explain, held_out_scores
from gxai.analysis.results import Analysis
from gxai.analysis.tables import joining_best
from gxai.attribute.registry import method_class
from gxai.biology.pathways import Pathways
from gxai.core.errors import InputError, known_names
from gxai.core.gene_sets import GeneSets, membership
from gxai.core.messages import track, warn
from gxai.io.files import file_names
from gxai.io.safe_names import distinct, hdf5_key
from gxai.store.saved import Saved
from gxai.store.tables import prototype_graph
from gxai.tasks.task import Contrast


def to_anndata(saved: Saved, target: str | None = None) -> Any:
    """`varm` has each column of `differences`, as genes x `uns["compared"]`."""
    import anndata

    differences = saved.table("differences")
    if saved.has_models or target is not None:
        result = _with_scores(saved.analysis, target)
    elif (problem := saved.problem) is not None:
        own = annotations(problem).assign(**{str(problem.task.outcome.name or "label"): problem.task.outcome})
        result = anndata.AnnData(
            np.array(problem.data.frame),
            own.set_axis(distinct(own, hdf5_key), axis=1),
            problem.data.frame.T[[]],
        )
    else:
        result = anndata.AnnData(var=pd.DataFrame(index=differences["gene"].unique()))
    for unit, table in ({} if saved.problem is None else activities(saved.problem)).items():
        result.obsm[f"{unit}_activity"] = table.set_axis(distinct(table, hdf5_key), axis=1)
    result.uns["compared"] = names = differences["class"].unique().tolist()
    for column in differences.columns.intersection(
        ["log2_fold_change", "difference", "t", "t_q", "posterior", "hazard_ratio"]
    ):
        wide = differences.pivot(index="gene", columns="class", values=column)
        result.varm[column] = wide.reindex(result.var_names, columns=names).to_numpy(np.float32)
    return result


def _with_scores(analysis: Analysis, target: str | None) -> Any:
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
        result.varm[name] = np.full((result.n_vars, len(keys)), np.nan, np.float32)
    for (model, method, output), findings in analysis.findings.items():
        name, genes, label = f"{model}_{method}", findings.keys["gene"], problem.names[output]
        result.varm[name][genes, classes.index(label)] = findings.prototype["gene"]
        if "edge" in findings.prototype:
            ends = np.divmod(findings.keys["edge"], result.n_vars)
            upper = sparse.csr_matrix((findings.prototype["edge"], ends), (result.n_vars,) * 2)
            result.varp[f"{name}_{keys[label]}"] = upper + upper.T
    for model, method in track(
        analysis.tables["methods"][["model", "method"]].to_numpy(), "Explaining every held-out sample"
    ):
        _add_samples(result, analysis, model, method, None if target is None else problem.contrast(target))
    return result


def _add_samples(result: Any, analysis: Analysis, model: str, method: str, asked: Contrast | None) -> None:
    """The layer explains each sample's prediction. Sums of attributions have one target for all, so that samples compare."""
    problem, stem, is_signed = analysis.problem, f"{model}_{method}", method_class(method).signed
    keys, contrasts = file_names(problem.names), [problem.contrast(name) for name in in_order(problem.task)]
    predicted = analysis.tables["predictions"].query("model == @model")["predicted"].to_numpy()
    modules = analysis.tables["modules"].query("model == @model and method == @method")
    by_name = modules.groupby(modules["class"] + " " + modules["module"].astype(str), sort=False)["gene"]
    sets, pathways = GeneSets(dict(list(by_name))), Pathways(problem.pathways, result.var_names)
    kinds = {
        "pathways": (pathways.names, pathways.members),
        "modules": (list(sets), membership(sets, result.var_names)),
    }

    def sums(scores: np.ndarray, suffix: str = "") -> None:
        for kind, (names, members) in kinds.items():
            if len(names):
                totals = np.where(
                    np.isnan(scores).all(axis=1)[:, None], np.nan, (members @ np.nan_to_num(scores).T).T
                )
                result.obsm[f"{stem}_{kind}{suffix}"] = pd.DataFrame(
                    totals, result.obs_names, distinct(names, hdf5_key), np.float32
                )

    layer = result.layers[stem] = np.full(result.shape, np.nan, np.float32)
    if not can_explain(analysis, model):
        warn(
            f"Without the code of {model!r}, only its rightly predicted samples have scores.",
            advice="Give it to gxai.load again, as models=.",
        )
    for at, contrast in enumerate(contrasts if asked is None else [asked]):
        is_own = (predicted == contrast.name) | (asked is not None or len(contrasts) == 1)
        scores = held_out_scores(analysis, model, method, contrast, is_own | is_signed)
        layer[is_own] = scores[is_own]
        if is_signed:
            sums(scores, f"_{keys.get(contrast.name, contrast.name)}")
        if is_signed and not at:
            sums(scores)
    if not is_signed:
        sums(layer)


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
