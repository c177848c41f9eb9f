"""What an explanation depends on: the method's seed, the model's weights, and plain differential expression."""

from collections.abc import Iterator
from copy import copy, deepcopy

import numpy as np
import pandas as pd
import torch

from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.analysis.tables import ranked
from gxai.attribute.driver import explain
from gxai.attribute.registry import METHODS
from gxai.core.explanation import Explanation
from gxai.core.seeds import derive, generator
from gxai.evaluate.similarity import similarity
from gxai.models.fitted import Fitted

N_SAMPLES = 20


def against_t(analysis: Analysis, t: pd.DataFrame) -> pd.DataFrame:
    """How far each method's scores agree with the size of t, as a mean over contrasts."""
    sizes, rows = t.abs().reindex(columns=analysis.study.data.frame.columns).to_numpy(), []
    for (model, method, output), findings in analysis.findings.items():
        both = pd.DataFrame({"score": findings.prototype["gene"], "t": sizes[output, findings.keys["gene"]]})
        pair = ranked(both, analysis.study.settings.seed).dropna().to_numpy().T
        rows.append({"model": model, "method": method} | similarity(*pair))
    return _means(rows, ["model", "method"]).assign(unit="gene", against="t-statistic")


def against_itself(fit: Fit, method: str) -> pd.DataFrame:
    """How far a few of the first member's scores agree with those under another seed, and under random weights."""
    study, model, options = fit.study, fit.members[0].estimator, fit.study.explain_options(method)
    candidates = np.flatnonzero(fit.explained & fit.members[0].unseen)
    chosen = generator(study.settings.seed, "checks").permutation(candidates)[:N_SAMPLES]
    others = {"random-weights": (_randomised(model, study.settings.seed), options)}
    if METHODS[method].random:
        others["other-seed"] = model, options | {"seed": derive(study.settings.seed, "other")}
    rows = []
    for contrast in (each for each in study.task.contrasts if each.samples[chosen].any()):
        label, frame = contrast.name, study.inputs.iloc[chosen[contrast.samples[chosen]]]
        own = explain(model, frame, method, target=label, **options)
        for against, (other, settings) in others.items():
            why = explain(other, frame, method, target=label, **settings)
            rows += [row | {"against": against} for row in _similarities(own, why)]
    return _means(rows, ["unit", "against"]).assign(model=fit.model, method=method)


def _similarities(first: Explanation, second: Explanation) -> Iterator[dict]:
    for unit, ours, theirs in (("gene", first.genes, second.genes), ("edge", first.edges, second.edges)):
        if ours is not None and theirs is not None:
            for pair in zip(ours.to_numpy(), theirs.to_numpy(), strict=True):
                yield {"unit": unit} | similarity(*pair)


def _means(rows: list[dict], keys: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[*keys, "correlation", "overlap"])
    return table.groupby(keys, sort=False).mean().reset_index()


def _randomised(model: Fitted, seed: int) -> Fitted:
    """A copy whose weights are as large, but noise (Adebayo et al., 2018)."""
    other, random = copy(model), generator(seed, "random weights")
    other.network_ = deepcopy(model.network_)
    for weights in other.network_.parameters():
        noise = torch.from_numpy(random.standard_normal(weights.shape, np.float32))
        weights.copy_(noise * weights.square().mean().sqrt())
    return other
