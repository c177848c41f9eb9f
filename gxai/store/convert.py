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
from gxai.analysis.problem import Problem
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

_TESTS = ["log2_fold_change", "difference", "t", "t_q", "posterior", "hazard_ratio"]


def to_anndata(saved: Saved, target: str | None = None) -> Any:
    """`varm` has each column of `differences`, as genes x `uns["compared"]`."""
    import anndata

    differences = saved.table("differences")
    analysis = saved.analysis if saved.has_models or target is not None else None
    if (problem := saved.problem) is None:
        result = anndata.AnnData(var=pd.DataFrame(index=differences["gene"].unique()))
    else:
        frame, samples = problem.data.frame, _with_safe_columns(_samples(problem, analysis))
        result = anndata.AnnData(np.array(frame), obs=samples, var=pd.DataFrame(index=frame.columns))
        for unit, table in activities(problem).items():
            result.obsm[f"{unit}_activity"] = _with_safe_columns(table)
    if analysis is not None:
        _add_scores(result, analysis, target)
    result.uns["compared"] = names = differences["class"].unique().tolist()
    for column in differences.columns.intersection(_TESTS):
        wide = differences.pivot(index="gene", columns="class", values=column)
        result.varm[column] = wide.reindex(result.var_names, columns=names).to_numpy(np.float32)
    return result


def _with_safe_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(distinct(table, hdf5_key), axis=1)


def _samples(problem: Problem, analysis: Analysis | None) -> pd.DataFrame:
    """The label table, with what any models make of each sample."""
    own, outcome = annotations(problem), problem.task.outcome
    if analysis is None:
        return own.assign(**{str(outcome.name or "label"): outcome})
    if outcome.name is not None and outcome.name not in own:
        own[outcome.name] = outcome
    predictions = analysis.tables["predictions"].set_index("sample")
    samples = pd.DataFrame(problem.task.observed)
    samples["split"] = np.where(np.any(problem.unseen, axis=0), "test", "train")
    if problem.data.groups is not None:
        samples["group"] = problem.data.groups
    filled = [name for name in ("predicted", "probability", "value") if predictions[name].any()]
    for model, rows in predictions.groupby("model", sort=False):
        samples = samples.join(rows[filled].add_prefix(f"{model}_"))
    subtypes = analysis.tables["subtypes"].set_index("sample")
    for (model, method), rows in subtypes.groupby(["model", "method"], sort=False):
        samples[f"{model}_{method}_subtype"] = rows["subtype"].astype(float)
    # The user's columns keep their names, and gxai's give way.
    return pd.concat([own, samples.rename(columns={name: f"{name}_gxai" for name in own})], axis=1)


def _add_scores(result: Any, analysis: Analysis, target: str | None) -> None:
    problem, rankings = analysis.problem, analysis.tables["methods"][["model", "method"]].to_numpy()
    # Class names may hold a slash, which HDF5 would take for a path, so they are never keys.
    classes, keys = in_order(problem.task), file_names(problem.names)
    result.uns |= {"classes": classes, "class_keys": [keys[each] for each in classes]}
    for model, method in rankings:
        result.varm[f"{model}_{method}"] = np.full((result.n_vars, len(keys)), np.nan, np.float32)
    for (model, method, output), findings in analysis.findings.items():
        name, genes, label = f"{model}_{method}", findings.keys["gene"], problem.names[output]
        result.varm[name][genes, classes.index(label)] = findings.prototype["gene"]
        if "edge" in findings.prototype:
            ends = np.divmod(findings.keys["edge"], result.n_vars)
            upper = sparse.csr_matrix((findings.prototype["edge"], ends), (result.n_vars,) * 2)
            result.varp[f"{name}_{keys[label]}"] = upper + upper.T
    for model, method in track(rankings, "Explaining every held-out sample"):
        _add_samples(result, analysis, model, method, None if target is None else problem.contrast(target))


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
                totals = (members @ np.nan_to_num(scores).T).T.astype(np.float32)
                totals[np.isnan(scores).all(axis=1)] = np.nan
                table = pd.DataFrame(totals, result.obs_names, distinct(names, hdf5_key))
                result.obsm[f"{stem}_{kind}{suffix}"] = table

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
