"""The public measures that need no model: any scores against a truth, and merged into prototypes."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import prototype_of
from gxai.analysis.measures import pool
from gxai.analysis.tables import joining_best, ranked
from gxai.attribute.registry import NAMED
from gxai.core.errors import InputError, check_counts, some
from gxai.core.explanation import Explanation
from gxai.core.genes import locate_genes
from gxai.core.scores import FOR_ALL, ScoresLike, frames_of
from gxai.core.truth import Planted, Truth
from gxai.evaluate.agreement import agreement_rows
from gxai.io.priors.truth import read_truth
from gxai.models.alignment import per_sample
from gxai.simulate.simulation import Simulation


def feature_agreement(
    explanation: ScoresLike, truth: Truth | Simulation | str | PathLike[str] | Iterable[Any], *, seed: int = 0
) -> pd.DataFrame:
    """FA and EA: the share of the true genes or edges among as many top-ranked ones. AUROC is beside them.

    Each row has a `unit`, `scope`, `metric`, `value` and `chance`. The scope "local" is the mean over samples, and "global" judges each
    true subclass's prototype. `endpoint_baseline` ranks the edges by their two genes. Samples with nothing planted do not count.
    A true gene or edge with no score counts as missed; but an `Explanation` is judged on the edges that its model has.

    Args:
        explanation: what `explain` returned; or samples x genes, samples x (source, target), or both as a pair.
            A Series is one ranking for all samples. A higher score is better.
        truth: a simulation, its `truth` or its truth.json; or the true genes and (source, target) edges of every sample.
        seed: breaks ties.

    Examples:
        >>> found = gxai.feature_agreement(gxai.explain(model, data.frame[-5:]), cohort.truth)
    """
    scores = frames_of(explanation)
    truth, samples = _truth_of(truth, scores.genes.index), scores.genes.index.astype(str)
    if list(samples) == [FOR_ALL]:
        each = np.zeros(len(truth.subclasses), int)
        scores = type(scores)(*(None if own is None else own.iloc[each] for own in scores))
        subclasses = list(truth.subclasses)
    elif len(strangers := samples.difference(list(truth.samples))):
        raise InputError(
            f"The truth does not know the samples {some(strangers)}. Samples must be the rows, under their ids."
        )
    else:
        subclasses = [truth.samples[each] for each in samples]
    if not (present := set(subclasses) & set(truth.subclasses)):
        raise InputError("Nothing was planted in these samples. Explain samples outside the reference class.")
    planted = [gene for name in present for gene in truth.subclasses[name].genes]
    if planted and (locate_genes(planted, scores.genes.columns) < 0).all():
        raise InputError(
            f"No true gene has a score. The truth has {some(planted)}, and the scores {some(scores.genes)}."
        )
    rows = agreement_rows(scores, np.array(subclasses), truth, seed, isinstance(explanation, Explanation))
    if not rows:
        raise InputError("The truth has only edges, and none of them has a score. Give the edges' scores.")
    return pool(rows)


def _truth_of(truth: Any, samples: pd.Index) -> Truth:
    if isinstance(truth, Simulation | Truth):
        return truth if isinstance(truth, Truth) else truth.truth
    if isinstance(truth, str | PathLike):
        return read_truth(truth)
    if not isinstance(truth, Planted):
        if not isinstance(truth, list | tuple | set | pd.Index | np.ndarray) or not len(truth):
            raise InputError(
                f"The truth must be a simulation's, or a list of genes and edges, not this {type(truth).__name__}."
            )
        edges = [(str(each[0]), str(each[1])) for each in truth if isinstance(each, tuple | list)]
        truth = Planted([], [str(each) for each in truth if not isinstance(each, tuple | list)], edges)
    return Truth(dict.fromkeys(samples.astype(str), "all"), {"all": truth})


def prototype(explanation: ScoresLike, labels: Any = None, *, top: int | None = None) -> dict[Any, nx.Graph]:
    """What each class's explanations have in common, as a networkx graph for each.

    A gene's `score` is the mean of the samples' scores, each first divided by its norm. An edge's is the median, and its
    `support` the share of samples in which it speaks for the class. Genes and edges come best first.

    Args:
        explanation: what `explain` returned; or samples x genes, samples x (source, target), or both as a pair.
        labels: each sample's class or group; by default the class that was explained. A sample that was explained
            for another class than its label is left out, as a misclassified one is in a run.
        top: keep only this many edges, which join the best genes; or where there are no edges, this many genes.

    Examples:
        >>> graphs = gxai.prototype(gxai.explain(model, data.frame[::10]), data.labels, top=50)
    """
    check_counts(top=top)
    scores, why = frames_of(explanation), explanation if isinstance(explanation, Explanation) else None
    if labels is None and why is None:
        raise InputError("Give `labels`, with each sample's class.")
    if (
        isinstance(labels, pd.Series)
        and labels.index.is_unique
        and scores.genes.index.isin(labels.index).all()
    ):
        labels = labels.loc[scores.genes.index]
    groups = why.target if labels is None and why else per_sample(labels, scores.genes, "labels")
    groups, counts = groups.to_numpy(), np.ones(len(groups), bool)
    if why is not None:
        targets, names = why.target.to_numpy().astype(str), groups.astype(str)
        # Labels that name none of the explained classes are other groups, such as subtypes.
        counts = (targets == names) | ~np.isin(names, targets).any()
    neutral = NAMED[why.method].neutral if why is not None and why.method in NAMED else 0.0
    genes, edges = scores.genes.to_numpy(), None if scores.edges is None else scores.edges.to_numpy()
    graphs = {}
    for name in pd.unique(groups[counts]).tolist():
        rows = np.flatnonzero(counts & (groups == name))
        found = prototype_of(genes, np.empty(0), edges, rows, neutral, np.arange(len(genes)))
        nodes = pd.DataFrame({"gene": scores.genes.columns, "score": found.genes.astype(float)})
        if why is not None and why.raised is not None:
            nodes["direction"] = np.where(why.raised.to_numpy()[rows].mean(axis=0) >= 0.5, "up", "down")
        nodes, links = ranked(nodes, 0), pd.DataFrame(columns=["source", "target", "score"])
        if scores.edges is not None:
            links = scores.edges.columns.to_frame(index=False, name=["source", "target"]).astype(str)
            links = links.assign(score=found.edges, support=found.support)
            links = ranked(links.astype({"score": float, "support": float}), 0)
        if top and len(links):
            links = joining_best(nodes, links, top)
            nodes = nodes[nodes["gene"].isin(links["source"]) | nodes["gene"].isin(links["target"])]
        elif top:
            nodes = nodes.head(top)
        is_directed = (
            scores.edges is not None and scores.edges.columns.swaplevel().isin(scores.edges.columns).any()
        )
        graph = graphs[name] = (nx.DiGraph if is_directed else nx.Graph)(n_samples=len(rows))
        graph.add_nodes_from(nodes.set_index("gene").to_dict("index").items())
        graph.add_edges_from(
            (each.pop("source"), each.pop("target"), each) for each in links.to_dict("records")
        )
    return graphs
