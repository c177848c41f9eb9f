"""Which edges, if any, should multiply their two genes in the recipe `smoothing`.

Products on every edge drown the explanations of ordinary data, so they have to earn their place.
"""

import numpy as np
import torch
from scipy.stats import chi2
from torch import Tensor

from gxai.core.errors import InputError
from gxai.core.messages import METHODS, note
from gxai.graph.correlation import pair_correlations, profiles_of
from gxai.models.inner_folds import InnerFolds
from gxai.models.link_features import MOST_LINKS
from gxai.models.recipes import TrainingRecipe
from gxai.tasks.classification import Classification

_N_FOLDS = 3
_LEVEL = 0.05
_STANDARD_ERRORS = 3.0
_SMALLEST_GAIN = 0.05


def supported_interactions(
    rows: Tensor, features: Tensor, pairs: np.ndarray, task: Classification, recipe: TrainingRecipe, seed: int
) -> Tensor:
    """The screened edges, if their products clearly improve the predictions for held-out training samples."""
    codes = torch.from_numpy(task.codes)
    candidates = screen(rows, pairs, codes)
    none = candidates[:0]
    if not len(candidates):
        return none
    try:
        inner = InnerFolds.of(task, _N_FOLDS, seed)
    except InputError:  # too few samples to validate anything
        return none

    def screened(training: np.ndarray) -> Tensor:
        # Anew in each fold, or the held-out samples would have chosen their own test.
        return products(rows, pairs, screen(rows[training], pairs, codes[training]))

    plain = inner.weights * inner.correct(lambda _: features, recipe)
    if plain.sum() > 1 - _SMALLEST_GAIN:
        return none
    gains = (
        inner.weights * inner.correct(lambda each: torch.cat([features, screened(each)], 1), recipe) - plain
    )
    if gains.sum() < max(_SMALLEST_GAIN, _STANDARD_ERRORS * np.sqrt((gains**2).sum())):
        return none
    note(
        f"Interactions: {len(candidates):,} edges multiply their genes, which raised the balanced accuracy "
        f"in validation from {plain.sum():.2f} to {(plain + gains).sum():.2f}.",
        METHODS,
    )
    return candidates


def screen(rows: Tensor, pairs: np.ndarray, codes: Tensor) -> Tensor:
    """The edges whose correlation differs between the classes (Fisher's z, with Bonferroni's correction).

    Correlations are taken within each class, so a mere shift of the means selects nothing.
    """
    freedom = (codes.bincount() - 3).float()
    classes = torch.nonzero(freedom > 0)[:, 0]
    if len(classes) < 2 or not len(pairs):
        return torch.empty(0, dtype=torch.long)
    z = torch.stack([pair_correlations(profiles_of(rows[codes == code]), pairs) for code in classes])
    z, weights = z.clamp(-0.999, 0.999).atanh(), freedom[classes]
    statistic = weights @ (z - weights @ z / weights.sum()) ** 2
    excess = (statistic - chi2.isf(_LEVEL / len(pairs), len(classes) - 1)).clamp(min=0)
    chosen = statistic.topk(min(int(excess.count_nonzero()), MOST_LINKS)).indices
    return chosen.sort().values


def products(rows: Tensor, pairs: np.ndarray, edges: Tensor) -> Tensor:
    """The columns that the graph layer appends for these edges."""
    return rows[:, torch.from_numpy(pairs)[edges]].prod(dim=2)
