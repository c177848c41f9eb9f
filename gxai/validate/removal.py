"""Training again without the top genes, to show whether they are the only ones that tell the classes apart."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from gxai.analysis.conduct import explain_fit
from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.core.errors import InputError
from gxai.core.seeds import generator
from gxai.models.fitted import predicted_by
from gxai.validate.jobs import Arrays

_SHARES = (0.01, 0.1, 0.5)


def removal(problem: Problem, model: str) -> Arrays:
    """Columns of the table, as means over the members."""
    found = [
        _by_member(replace(problem, given_folds=np.where(each, 0, -1)), model) for each in problem.unseen
    ]
    means = {name: np.mean([each[name] for each in found], axis=0) for name in found[0]}
    counts, distinct = np.unique(means["n_removed"].round().astype(int), return_index=True)
    return {name: each[distinct] for name, each in means.items()} | {"n_removed": counts}


def _by_member(problem: Problem, model: str) -> Arrays:
    """Genes are ranked on its training samples, so the others stay unseen."""
    fit = fit_model(problem, model)
    on_training = replace(fit, members=[replace(each, unseen=~each.unseen) for each in fit.members])
    ranks = explain_fit(on_training, problem.settings.methods, lambda each: rankdata(-each.gene_scores))
    chance = generator(problem.settings.seed, "removal").permutation(len(fit.genes))
    # The classes take turns to name their next best gene.
    best = np.lexsort((chance, np.min(list(ranks.values()), axis=0)))
    counts = [math.ceil(share * len(best)) for share in _SHARES]

    def scores(order: np.ndarray) -> np.ndarray:
        return np.array(
            [fit.score, *(_score_without(problem, model, fit.genes[order[:count]]) for count in counts)]
        )

    return {"n_removed": np.array([0, *counts]), "top": scores(best), "random": scores(chance)}


def _score_without(problem: Problem, model: str, genes: pd.Index) -> float:
    smaller = replace(problem, data=replace(problem.data, frame=problem.data.frame.drop(columns=genes)))
    try:
        (member,) = fit_model(smaller, model).members
    except InputError:  # no gene or no edge is left
        return np.nan
    # The fit's own score would predict the training samples too, and they are most of the cohort.
    predicted = predicted_by(member.estimator, smaller.inputs[member.unseen])
    return problem.task.take(member.unseen).score(predicted.astype(float))
