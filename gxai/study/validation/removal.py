"""Training again without the top genes, to show whether they are the only ones that tell the classes apart."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from gxai.core.errors import InputError
from gxai.core.seeds import generator
from gxai.study.explained_class import explain_classes
from gxai.study.findings import assess
from gxai.study.study import Study
from gxai.study.trained import train
from gxai.study.validation.jobs import Arrays

_SHARES = (0.01, 0.1, 0.5)


def removal(study: Study, model: str, method: str, options: dict, folds: list[int]) -> Arrays:
    """Columns of the table. Genes are ranked on training samples, so the test samples stay unseen."""
    split = np.where(np.array(folds) == 0, 0, -1)
    trained = train(study, model, split)
    on_training = replace(trained, folds=-1 - split)
    ranks = [rankdata(-each.whole.genes) for each in explain_classes(on_training, method, **options)]
    chance = generator(study.settings.seed, "removal").permutation(len(trained.genes))
    # The classes take turns to name their next best gene.
    best = np.lexsort((chance, np.min(ranks, axis=0)))
    counts = sorted({math.ceil(share * len(best)) for share in _SHARES})

    def accuracies(order: np.ndarray) -> np.ndarray:
        without = (_accuracy_without(study, model, split, trained.genes[order[:count]]) for count in counts)
        return np.array([assess(trained)["balanced_accuracy"], *without])

    return {"n_removed": np.array([0, *counts]), "top": accuracies(best), "random": accuracies(chance)}


def _accuracy_without(study: Study, model: str, split: np.ndarray, genes: pd.Index) -> float:
    smaller = replace(study, data=replace(study.data, frame=study.data.frame.drop(columns=genes)))
    try:
        return assess(train(smaller, model, split))["balanced_accuracy"]
    except InputError:  # no gene or no edge is left
        return np.nan
