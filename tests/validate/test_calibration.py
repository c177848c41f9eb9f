"""With no signal, and pathways whose genes are correlated."""

import numpy as np
import pandas as pd
from scipy import stats

import gxai
from gxai.analysis.fit import fit_model
from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.core.messages import muted
from gxai.validate import nulls, testing
from gxai.validate.snapshots import by_output, evidence, snapshot

GENES = pd.Index([f"g{i}" for i in range(600)])
SETS = gxai.GeneSets({f"set {at}": GENES[20 * at :][:20] for at in range(30)})


def p_and_q(seed):
    """The model is taken to beat chance, or that alone would keep every q large."""
    random = np.random.default_rng(seed)
    values = np.repeat(random.normal(size=(40, 30)), 20, axis=1) + random.normal(size=(40, 600))
    data = gxai.Dataset(pd.DataFrame(values, columns=GENES), pd.Series(["a", "b"] * 20))
    problem = Problem.of(data, Settings.of(["linear"], ["ig"], holdout=0.5, seed=seed), pathways=SETS)
    fit, shuffles = (
        fit_model(problem, "linear"),
        nulls.nulls(problem, "linear", nulls.Shuffling(problem.folds.tolist(), False), list(range(20))),
    )
    found = testing.tested(fit, lambda family: (by_output(shuffles, f"{at}/{family}") for at in range(20)), 0)
    genes = snapshot(fit, evidence)["ig.gene.0"].reshape(30, 20)
    naive = stats.false_discovery_control(stats.ttest_1samp(genes, 0, axis=1, alternative="greater").pvalue)
    return found["ig", "pathway"][1]["p"], found["ig", "pathway"][1]["q"], naive


def test_p_is_nominal_and_few_cohorts_get_a_call_where_independent_genes_would_give_most_one():
    with muted():
        p, q, naive = map(np.array, zip(*map(p_and_q, range(10)), strict=True))
    assert 0.02 < (p < 0.05).mean() < 0.08 and (q < 0.05).any(axis=(1, 2)).sum() <= 2
    assert (naive < 0.05).any(axis=1).sum() >= 8
