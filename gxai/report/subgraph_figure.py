"""One sample's or one class's explanation as a network: its best links, or a named pathway."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gxai.attribute.registry import NAMED
from gxai.core.errors import InputError, known_names
from gxai.core.explanation import Explanation
from gxai.core.genes import locate_genes
from gxai.io.priors.sources import as_gene_sets
from gxai.report.account import Account
from gxai.report.entries import entry_of, table_of_scores
from gxai.report.network_figures import Network, backbone, network, of_class, prototype, with_strength
from gxai.report.results import Ranking, narrowed
from gxai.report.style import label, readable, styled

_N_GENES = 30


@styled
def subgraph(
    explanation: Any,
    *,
    sample: str | None = None,
    rows: int | None = None,
    pathway: str | Sequence[str] | None = None,
    target: str | None = None,
    model: str | None = None,
    method: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One sample's best edges, or their mean over an explanation's samples; or with `pathway`, that pathway's best genes and their edges.

    In place of an explanation it takes a run, with the `sample` or the `target` class. That is drawn by GNNExplainer, if the run has it.
    """
    if hasattr(explanation, "manifest"):
        account = Account.of(explanation)
        ranking = _ranking(account, model, method)
        if sample is None and target is None:
            raise InputError("Say what to draw of the run: a patient with sample=, or a class with target=.")
        if sample is None and pathway is None:
            return prototype(explanation, str(target), **ranking._asdict(), top=rows or 25, ax=ax)
        if sample is None:
            return _pathway(
                *_of_a_class(account, ranking, str(target)), account.saved.pathways, pathway, rows, ax
            )
        asked = {"models": [ranking.model], "methods": [ranking.method], "target": target, "top": rows or 10}
        explanation, sample, target = explanation.explain(sample, **asked)["explanations"][0], None, None
    if pathway is None:
        return network(best_links(explanation, sample, rows), ax)
    if not isinstance(why := getattr(explanation, "whole", explanation), Explanation):
        raise InputError("A pathway needs all genes' scores, which JSON lacks. Give the run, with sample=.")
    genes, edges = (table_of_scores(why, sample, units, target) for units in ("genes", "edges"))
    edges = with_strength(
        edges.reindex(columns=["source", "target", "score"]), why.method, genes["score"].abs().max()
    )
    whose = sample or (why.genes.index[0] if len(why.genes) == 1 else target or "all samples")
    return _pathway(genes, edges, why.method, str(whose), why.gene_sets, pathway, rows, ax)


def best_links(explanation: dict[str, Any] | Explanation, sample: str | None, rows: int | None) -> Network:
    found = entry_of(explanation, sample, "edges", rows)
    directions = {row[end]: row[f"{end}_direction"] for row in found for end in ("source", "target")}
    edges = narrowed(pd.DataFrame(found), "edge scores").drop(columns="direction", errors="ignore")
    method = explanation.method if isinstance(explanation, Explanation) else explanation.get("method")
    best = max((abs(row["score"]) for row in entry_of(explanation, sample, "genes", 1)), default=0)
    return Network(with_strength(edges, method, best), pd.DataFrame({"direction": directions}))


def _ranking(account: Account, model: str | None, method: str | None) -> Ranking:
    rankings = pd.DataFrame(account.saved.analysis.rankings, columns=["model", "method"])
    masks_first = rankings.sort_values("method", key=lambda names: names != "gnnexplainer", kind="stable")
    return Ranking(
        *narrowed(
            masks_first,
            "explanations",
            **({"method": method, "model": model} if method else {"model": model}),
        ).iloc[0]
    )


def _of_a_class(
    account: Account, ranking: Ranking, target: str
) -> tuple[pd.DataFrame, pd.DataFrame, str, str]:
    """The table of edges has only the best, so these are from the whole prototype."""
    genes = narrowed(account.table("genes"), "gene scores", **ranking._asdict(), target=target, subtype=0)
    name, names = genes["class"].iloc[0], np.array(account.genes, object)
    edges = pd.DataFrame(columns=["source", "target"])
    if (found := account.scores(name, ranking)) is not None and "edge" in found.prototype:
        source, target_gene = names[np.array(np.divmod(found.keys["edge"], len(names)))]
        edges = pd.DataFrame({"source": source, "target": target_gene, "score": found.prototype["edge"]})
        edges = of_class(account, edges.sort_values("score", ascending=False), name, ranking)
    return genes, edges, ranking.method, name


def _pathway(
    genes: pd.DataFrame,
    edges: pd.DataFrame,
    method: str,
    whose: str,
    sets: Any,
    pathway: Any,
    count: int | None,
    ax: Axes | None,
) -> Axes:
    """`pathway` is a name among the `sets`, or a list of genes."""
    title, members = "These genes", pathway
    if isinstance(pathway, str):
        if sets is None:
            raise InputError(
                f"No gene sets were given, so {pathway!r} is unknown. Explain with pathways=, or list its genes here."
            )
        (name,) = known_names("pathway", pathway, list(sets := as_gene_sets(sets)))
        title, members = label(readable(name), 44), sets[name]
    places = locate_genes(list(members), pd.Index(genes["gene"]))
    if (inside := genes.iloc[np.unique(places[places >= 0])]).empty:
        raise InputError("The model has none of that pathway's genes.")
    shown = inside.loc[inside["score"].abs().nlargest(count or _N_GENES).index, "gene"].tolist()
    ax = network(Network(backbone(edges, shown), inside.set_index("gene"), shown), ax)
    widths = (
        f"\nWider links have a larger {'score' if method not in NAMED or NAMED[method].signed else 'mask'}"
        if len(edges)
        else ""
    )
    ax.set_title(f"{title}, in {label(whose, 30)}: {len(shown)} of {len(inside)} genes{widths}", size=8)
    return ax
