"""Measures of a bank on samples that it was not fitted to: how well it describes them, and how much each concept matters."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.stats import sobol_indices, uniform
from sklearn.metrics.pairwise import cosine_similarity
from torch import Tensor

from gxai.attribute.outputs import log_odds
from gxai.concepts.bank import Bank, Masked
from gxai.concepts.dictionary import Dictionary
from gxai.core.seeds import generator

_MOST_SAMPLES, _N_RANDOM_ORDERS = 200, 20


def fit_quality(dictionary: Dictionary, rows: np.ndarray) -> dict[str, float]:
    """The squared error as a share of the rows' variance, the share of codes that are 0, and unused concepts."""
    codes = dictionary.encode(rows)
    variance = ((rows - rows.mean(axis=0)) ** 2).sum()
    unused = np.abs(codes) <= 1e-6 * np.abs(codes).max()
    return {
        "error": float(((dictionary.decode(codes) - rows) ** 2).sum() / variance) if variance else np.nan,
        "sparsity": float(unused.mean()),
        "n_dead": int(unused.all(axis=0).sum()),
    }


def matched_cosine(first: np.ndarray, second: np.ndarray) -> float:
    """The mean size of the cosine between two sets of atoms, paired as well as they can be."""
    cosines = np.abs(cosine_similarity(first, second))
    return float(cosines[linear_sum_assignment(cosines, maximize=True)].mean())


def stability(first: np.ndarray, second: np.ndarray) -> float:
    """The same for two banks' values over samples, as correlations. A class's atoms are all alike, so theirs would flatter."""
    return matched_cosine(*((values - values.mean(axis=0)).T for values in (first, second)))


def ranked_bank(bank: Bank, x: Tensor, target: int, seed: int) -> tuple[Bank, np.ndarray, dict[str, float]]:
    """The bank with its most important concept first, the importances, and the gaps that test them."""
    random, n_concepts = generator(seed, "concepts"), len(bank.concepts)
    samples = [bank.masked(row) for row in x[random.permutation(len(x))[:_MOST_SAMPLES]]]
    local = _importances(samples, n_concepts, target, seed)
    order = np.argsort(-local.mean(axis=0), kind="stable")
    unshuffled = np.tile(np.arange(n_concepts), (_N_RANDOM_ORDERS, 1))
    by_sample = [
        {
            "pgi": _removal_gap(masked, np.argsort(-own, kind="stable")[None], target),
            "global_pgi": _removal_gap(masked, order[None], target),
            "pgr": _removal_gap(masked, random.permuted(unshuffled, axis=1), target),
            "accuracy_kept": float(masked(np.ones((1, n_concepts))).argmax() == target),
        }
        for masked, own in zip(samples, local, strict=True)
    ]
    gaps = pd.DataFrame(by_sample).mean().to_dict()
    return replace(bank, concepts=bank.concepts[order]), local.mean(axis=0)[order], gaps


def _importances(samples: list[Masked], n_concepts: int, target: int, seed: int) -> np.ndarray:
    """Samples x concepts: each one's total Sobol index for the target's log-odds, as all fade at random."""

    def outputs(kept: np.ndarray) -> np.ndarray:
        return np.array([log_odds(masked(kept.T), target).numpy() for masked in samples], float)

    found = sobol_indices(func=outputs, n=128, dists=[uniform()] * n_concepts, rng=generator(seed, "sobol"))
    return found.total_order.reshape(len(samples), n_concepts)


def _removal_gap(masked: Masked, orders: np.ndarray, target: int) -> float:
    """The mean fall in the target's probability as concepts are removed in each of these orders."""
    n_concepts = orders.shape[1]
    kept = orders.argsort(axis=1)[:, None] >= np.arange(n_concepts + 1)[:, None]
    curves = masked(kept.reshape(-1, n_concepts)).softmax(dim=1)[:, target].view(len(orders), -1)
    return float((curves[:, :1] - curves[:, 1:]).clamp(min=0).mean())
