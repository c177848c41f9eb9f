"""What an explanation depends on: the method's seed, the model's weights, and plain differential expression."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit
from gxai.analysis.results import Analysis
from gxai.analysis.tables import ranked
from gxai.attribute.driver import explain
from gxai.attribute.registry import method_class
from gxai.core.explanation import Explanation
from gxai.core.seeds import derive, generator
from gxai.evaluate.similarity import similarity
from gxai.models.fitted import Fitted, internals, restore

N_SAMPLES = 20


def against_t(analysis: Analysis, t: pd.DataFrame) -> pd.DataFrame:
    """How far each method's scores agree with the size of t, as a mean over contrasts."""
    sizes, rows = t.abs().reindex(columns=analysis.problem.data.frame.columns).to_numpy(), []
    for (model, method, output), findings in analysis.findings.items():
        both = pd.DataFrame({"score": findings.prototype["gene"], "t": sizes[output, findings.keys["gene"]]})
        pair = ranked(both, analysis.problem.settings.seed).dropna().to_numpy().T
        rows.append({"model": model, "method": method} | similarity(*pair))
    return _means(rows, ["model", "method"]).assign(unit="gene", against="t-statistic")


def against_itself(fit: Fit, method: str) -> pd.DataFrame:
    """How far a few samples' scores agree with those under another seed, and under random weights. Members share them out."""
    problem, options, rows = fit.problem, fit.problem.explain_options(method), []
    for member in fit.members:
        model, candidates = member.estimator, np.flatnonzero(fit.explained & member.unseen)
        chosen = generator(problem.settings.seed, "checks").permutation(candidates)[
            : ceil(N_SAMPLES / len(fit.members))
        ]
        others = {}
        if problem.settings.model(fit.model).has_gradients:  # a forest has no weights
            others["random-weights"] = _randomised(model, problem.settings.seed), options
        if method_class(method).random:
            others["other-seed"] = model, options | {"seed": derive(problem.settings.seed, "other")}
        for contrast in (each for each in problem.task.contrasts if others and each.samples[chosen].any()):
            label, frame = contrast.name, problem.inputs.iloc[chosen[contrast.samples[chosen]]]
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
    """A copy in which all that the labels taught is noise of the same size (Adebayo et al., 2018)."""
    other, fitted = copy(model), internals(model)
    other.network_ = model.network_.randomised(generator(seed, "random weights"))
    restore(other, replace(fitted, preprocessor=replace(fitted.preprocessor, factors=None)))
    return other
