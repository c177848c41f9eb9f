"""What differs in the whole cohort, gene by gene and link by link. No model is asked."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gxai.analysis.fit import Fit
from gxai.core.errors import InputError
from gxai.core.gene_graph import GeneGraph
from gxai.core.messages import muted, warn
from gxai.core.scale import library_totals, rescaled
from gxai.evaluate.significance import LEVEL, q_values
from gxai.evidence.evidence import Evidence
from gxai.evidence.links import LinkChanges
from gxai.evidence.normalisation import TMM, log_cpm
from gxai.graph.build import build_graph
from gxai.graph.correlation import profiles_of
from gxai.graph.recipe import as_graph_recipe

_MOVES = 2.0  # standard errors


def differences(fit: Fit) -> pd.DataFrame:
    """For the fit's genes."""
    values, parts = _logarithms(fit), []
    evidence = Evidence.of(values, fit.study.task, trend=fit.steps.scale == "counts")
    if not np.isfinite(evidence.se).any():
        warn("No gene could be tested: the patients and covariates leave nothing to estimate the noise from.")
    posterior = evidence.posterior(_known_graph(fit, values)).t
    for name, effect, se, p, shrunk in zip(
        fit.study.names, evidence.effect, evidence.se, evidence.p, posterior, strict=True
    ):
        table = pd.DataFrame(
            {"log2_fold_change": effect, "t": effect / se, "se": se, "p": p, "posterior": shrunk}
        )
        table = table[np.isfinite(se)].reindex(table.index)
        table["t_q"] = q_values(table["p"].to_numpy())
        table["t_rank"] = table["t"].abs().rank(ascending=False, method="min", na_option="bottom").astype(int)
        parts.append(table.assign(**{"class": name, "gene": fit.genes}))
    return pd.concat(parts, ignore_index=True)


def with_link_kinds(edges: pd.DataFrame, fit: Fit, differences: pd.DataFrame) -> pd.DataFrame:
    """The edges table with `link`: "lost" or "gained" by the two genes' correlation, or else "both move", or ""."""
    if fit.graph is None or edges.empty:
        return edges.assign(link="")
    task, pairs, names = fit.study.task, fit.graph.pairs, pd.Index(fit.study.names)
    # In the residuals, neither the outcome nor a shared missing value makes two genes go together.
    residuals = Evidence.of(_logarithms(fit), replace(task, patients=None), moderate=False).residuals
    changes = LinkChanges.of(residuals, pairs, task).changes(LEVEL)
    table = differences.assign(moves=(differences["t_q"] < LEVEL) | (differences["posterior"].abs() > _MOVES))
    moves = (
        table.pivot(index="class", columns="gene", values="moves").reindex(names, columns=fit.genes).eq(True)
    )
    kinds = np.select([changes < 0, changes > 0, moves.to_numpy()[:, pairs].all(axis=2)], [0, 1, 2], 3)
    places = fit.graph.edges.get_indexer(pd.MultiIndex.from_frame(edges[["source", "target"]]))
    words = np.array(["lost", "gained", "both move", ""], object)
    return edges.assign(link=words[kinds[names.get_indexer(edges["class"]), places]])


def _logarithms(fit: Fit) -> np.ndarray:
    values, genes = fit.study.data.frame.to_numpy(np.float32), fit.gene_keys
    if fit.steps.scale != "counts":
        return rescaled(values[:, genes], fit.steps.scale, True)
    sizes = (
        library_totals(values) if fit.steps.normalisation == "total" else TMM.of(values, genes).sizes(values)
    )
    return log_cpm(values[:, genes], sizes)


def _known_graph(fit: Fit, values: np.ndarray) -> GeneGraph | None:
    """Only prior knowledge informs the posterior. Co-expression would count the same data twice."""
    study, recipe = fit.study, replace(as_graph_recipe(fit.study.settings.graph), coexpression=False)
    if not recipe.prior or (study.gene_sets is None and study.network is None):
        return None
    with muted():
        try:
            profiles = profiles_of(
                torch.from_numpy(np.nan_to_num(values - np.nanmean(values, axis=0), copy=False))
            )
            return build_graph(
                fit.genes, profiles, study.gene_sets, study.network, recipe, study.settings.seed
            )
        except InputError:  # no two of the genes are linked, which only a GNN minds
            return None
