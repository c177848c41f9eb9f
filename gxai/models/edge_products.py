"""Which edges, if any, should multiply their two genes.

Products on every edge drown the explanations of ordinary data, so they have to earn their place.
"""

import numpy as np
import torch
from scipy.stats import chi2
from torch import Tensor

from gxai.core.classification import Classification
from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.graph.correlation import pair_correlations, profiles_of
from gxai.models.inner_folds import InnerFolds
from gxai.models.recipes import TrainingRecipe

MOST_INTERACTIONS = 1000
_N_FOLDS = 3
_LEVEL = 0.05
_STANDARD_ERRORS = 3.0
_SMALLEST_GAIN, _SMALLEST_R2_GAIN = 0.05, 0.1


def supported_interactions(
    rows: Tensor, features: Tensor, pairs: np.ndarray, task: Classification, recipe: TrainingRecipe, seed: int
) -> Tensor:
    """The screened edges, if their products clearly improve the predictions for held-out training samples."""
    codes = torch.from_numpy(task.codes)
    candidates, excess = screen(rows, pairs, codes)
    none = candidates[:0]
    # A statistic is about the number of samples times the R squared that its edge could add.
    if not len(candidates) or (recipe.gates and excess < _SMALLEST_R2_GAIN * len(rows)):
        return none
    try:
        inner = InnerFolds.of(task, _N_FOLDS, seed)
    except InputError:  # too few samples to validate anything
        return none

    def screened(training: np.ndarray) -> Tensor:
        # Anew in each fold, or the held-out samples would have chosen their own test.
        return products(rows, pairs, screen(rows[training], pairs, codes[training])[0])

    if recipe.gates:
        kernel = _kernel(features)
        measure, smallest_gain, plain = "R squared", _SMALLEST_R2_GAIN, inner.explained(lambda _: kernel)
    else:
        measure, smallest_gain = "balanced accuracy", _SMALLEST_GAIN
        plain = inner.weights * inner.correct(lambda _: features, recipe)
    if plain.sum() > 1 - smallest_gain:
        return none
    if recipe.gates:
        gains = inner.explained(lambda training: kernel + _kernel(screened(training))) - plain
    else:
        gains = (
            inner.weights * inner.correct(lambda each: torch.cat([features, screened(each)], 1), recipe)
            - plain
        )
    if gains.sum() < max(smallest_gain, _STANDARD_ERRORS * np.sqrt((gains**2).sum())):
        return none
    note(
        f"Interactions: {len(candidates):,} edges multiply their genes, which raised the {measure} "
        f"in validation from {plain.sum():.2f} to {(plain + gains).sum():.2f}."
    )
    return candidates


def _kernel(columns: Tensor) -> Tensor:
    columns = columns - columns.mean(dim=0)
    return columns @ columns.T / columns.square().sum().clamp(min=1e-12)


def screen(rows: Tensor, pairs: np.ndarray, codes: Tensor) -> tuple[Tensor, float]:
    """The edges whose correlation differs between the classes (Fisher's z, with Bonferroni's correction).

    Correlations are taken within each class, so a mere shift of the means selects nothing.
    Also gives the sum by which their statistics pass the threshold.
    """
    freedom = (codes.bincount() - 3).float()
    classes = torch.nonzero(freedom > 0)[:, 0]
    if len(classes) < 2 or not len(pairs):
        return torch.empty(0, dtype=torch.long), 0.0
    z = torch.stack([pair_correlations(profiles_of(rows[codes == code]), pairs) for code in classes])
    z, weights = z.clamp(-0.999, 0.999).atanh(), freedom[classes]
    statistic = weights @ (z - weights @ z / weights.sum()) ** 2
    excess = (statistic - chi2.isf(_LEVEL / len(pairs), len(classes) - 1)).clamp(min=0)
    chosen = statistic.topk(min(int(excess.count_nonzero()), MOST_INTERACTIONS)).indices
    return chosen.sort().values, float(excess.sum())


def products(rows: Tensor, pairs: np.ndarray, edges: Tensor) -> Tensor:
    """The columns that the graph layer appends for these edges."""
    return rows[:, torch.from_numpy(pairs)[edges]].prod(dim=2)
