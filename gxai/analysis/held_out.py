"""Every held-out sample's gene scores. A run keeps only those behind its class scores, so the others are worked out here."""

import numpy as np

from gxai.analysis.findings import Key
from gxai.analysis.results import Analysis
from gxai.attribute.driver import explain
from gxai.core.memory import blocks
from gxai.core.messages import muted
from gxai.models.fitted import internals
from gxai.tasks.task import Contrast


def can_explain(analysis: Analysis, model: str) -> bool:
    """A user's own model cannot, unless its code was given again."""
    return model not in analysis.problem.settings.own or model in analysis.problem.estimators


def held_out_scores(
    analysis: Analysis, model: str, method: str, target: Contrast, wanted: np.ndarray
) -> np.ndarray:
    """Samples x all genes, for the samples that are `wanted`, by the members that never saw them. NaN elsewhere."""
    problem = analysis.problem
    scores, left = np.full(problem.data.frame.shape, np.nan, np.float32), wanted.copy()
    if (saved := analysis.findings.get(Key(model, method, target.output))) is not None:
        scores[np.ix_(saved.samples, saved.keys["gene"])] = saved.scores
        left[saved.samples] = False
    if not can_explain(analysis, model):
        return scores
    fit = analysis.fits[model]
    options = problem.explain_options(method)
    counts = np.array([each.unseen for each in fit.members], np.float32).sum(axis=0)
    scores[np.ix_(left & fit.tested, fit.gene_keys)] = 0
    for member in fit.members:
        rows, genes = np.flatnonzero(left & member.unseen), internals(member.estimator).preprocessor.kept
        for part in (rows[each] for each in blocks(len(rows), (len(genes) + len(fit.edge_keys)) // 4)):
            with muted():
                why = explain(
                    member.estimator, problem.inputs.iloc[part], method, target=target.name, **options
                )
            scores[np.ix_(part, genes)] += why.genes.to_numpy() / counts[part, None]
    return scores
