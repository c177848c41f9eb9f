"""What an explanation depends on: the method's seed, the model's weights, and plain differential expression."""

from collections.abc import Iterator
from copy import copy, deepcopy

import numpy as np
import pandas as pd
import torch

from gxai.attribute.driver import explain
from gxai.attribute.registry import METHODS
from gxai.core.explanation import Explanation
from gxai.core.seeds import derive, generator
from gxai.evaluate.differential import welch_t
from gxai.evaluate.similarity import similarity
from gxai.models.classifier import Classifier
from gxai.study.study import Study
from gxai.study.trained import Trained

N_SAMPLES = 20


def t_statistics(study: Study, model: Classifier) -> pd.DataFrame:
    """Classes x genes: all of a class's samples against those of its baseline's classes."""
    rows, labels, reference = (
        model.preprocess(study.data.frame).numpy(),
        study.labels,
        study.settings.reference,
    )

    def against_baseline(label: str) -> np.ndarray:
        outside = labels != label if reference in (None, label) else labels == reference
        return welch_t(rows[labels == label], rows[outside])

    return pd.DataFrame(
        np.stack([against_baseline(each) for each in study.classes]), study.classes, model.genes_
    )


def against_t(genes: pd.DataFrame) -> pd.DataFrame:
    """How far each method's class scores agree with the size of t, as a mean over classes."""
    whole = genes.query("subtype == 0").dropna(subset="t")
    rows = [
        {"model": model, "method": method} | similarity(part["score"].to_numpy(), part["t"].abs().to_numpy())
        for (model, method, _), part in whole.groupby(["model", "method", "class"], sort=False)
    ]
    return _means(rows, ["model", "method"]).assign(unit="gene", against="t-statistic")


def against_itself(trained: Trained, method: str) -> pd.DataFrame:
    """How far a few samples' scores agree with those under another seed, and under random weights."""
    study, model, options = trained.study, trained.classifiers[0], trained.study.explain_options(method)
    candidates = np.flatnonzero(trained.explained & (trained.folds == 0))
    chosen = generator(study.settings.seed, "checks").permutation(candidates)[:N_SAMPLES]
    others = {"random-weights": (_randomised(model, study.settings.seed), options)}
    if METHODS[method].random:
        others["other-seed"] = model, options | {"seed": derive(study.settings.seed, "other")}
    rows = []
    for label, frame in study.data.frame.iloc[chosen].groupby(study.labels):
        own = explain(model, frame, method, target=label, **options)
        for against, (other, settings) in others.items():
            why = explain(other, frame, method, target=label, **settings)
            rows += [row | {"against": against} for row in _similarities(own, why)]
    return _means(rows, ["unit", "against"]).assign(model=trained.name, method=method)


def _similarities(first: Explanation, second: Explanation) -> Iterator[dict]:
    for unit, ours, theirs in (("gene", first.genes, second.genes), ("edge", first.edges, second.edges)):
        if ours is not None and theirs is not None:
            for pair in zip(ours.to_numpy(), theirs.to_numpy(), strict=True):
                yield {"unit": unit} | similarity(*pair)


def _means(rows: list[dict], keys: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[*keys, "correlation", "overlap"])
    return table.groupby(keys, sort=False).mean().reset_index()


def _randomised(model: Classifier, seed: int) -> Classifier:
    """A copy whose weights are as large, but noise (Adebayo et al., 2018)."""
    other, random = copy(model), generator(seed, "random weights")
    other.network_ = deepcopy(model.network_)
    for weights in other.network_.parameters():
        noise = torch.from_numpy(random.standard_normal(weights.shape, np.float32))
        weights.copy_(noise * weights.square().mean().sqrt())
    return other
