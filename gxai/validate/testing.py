"""Each finding's p and q against the shuffles."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
from scipy.stats import norm

from gxai.analysis.explained import Explained
from gxai.analysis.fit import Fit
from gxai.core.messages import muted
from gxai.evaluate.significance import pooled_p_values
from gxai.evidence.multiplicity import LEVEL, q_values
from gxai.probes.pathway_units import PathwayUnits
from gxai.validate.passengers import standing_alone
from gxai.validate.snapshots import Keyed, aligned, by_output, evidence, evidence_of

# Sorted keys, and for each column its values as contrasts x keys.
Statistics = tuple[np.ndarray, dict[str, np.ndarray]]


def tested(
    fit: Fit, nulls: Callable[[str], Iterable[dict[int, Keyed]]], model_p: float
) -> dict[tuple[str, str], Statistics]:
    """By method and unit. `nulls` gives the shuffles' evidence for a "method.unit"."""
    with muted():
        real = evidence_of(fit, _evidence_and_use)
    n_outputs, found = len(fit.problem.names), {}
    for method in fit.problem.settings.methods:
        for unit in ("edge", "gene", "pathway"):
            if not (own := by_output(real, family := f"{method}.{unit}")):
                continue
            keys = next(iter(own.values()))[0]
            runs = np.stack([aligned(run, keys, n_outputs) for run in chain([own], nulls(family))])
            if unit == "gene":
                genes = runs
            if unit == "pathway":
                p = pooled_p_values(runs, fit.pathways.sizes)
                strict = np.maximum(p, _competitive_p(fit.pathways, runs, genes))
            else:
                is_used = aligned(by_output(real, f"{family} in use"), keys, n_outputs)
                p = strict = np.maximum(pooled_p_values(runs), 1 - is_used)
            # A model that is no better than chance gets no q under its own p.
            columns = {"p": p, "q": np.maximum(q_values(strict), model_p if model_p > LEVEL else 0)}
            if unit == "pathway":
                columns["stands_alone"] = _stands_alone(fit.pathways, columns["q"] < LEVEL, genes)
            found[method, unit] = keys, columns
    return found


def _evidence_and_use(explained: Explained) -> dict[str, Keyed]:
    """What scores below its class's average is no finding, however steadily it does so."""
    found = evidence(explained)
    for unit in explained.units:
        scores = getattr(explained.whole, f"{unit}s")
        found[f"{unit} in use"] = found[unit][0], scores > scores.mean()
    return found


def _competitive_p(pathways: PathwayUnits, runs: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """Against random sets of the same size. Where a class differs everywhere, half of those beat any shuffle."""
    spread = genes[0][..., pathways.peers].std(axis=1, keepdims=True)
    return norm.sf(runs[0] * np.sqrt(pathways.sizes) / np.where(spread > 0, spread, np.inf))


def _stands_alone(pathways: PathwayUnits, called: np.ndarray, genes: np.ndarray) -> np.ndarray:
    result = np.full(called.shape, np.nan)
    for output in np.flatnonzero(called.any(axis=1)):
        own = np.nan_to_num(genes[~np.isnan(genes[:, output]).all(axis=1), output])
        own -= own[..., pathways.peers].mean(axis=1, keepdims=True)
        result[output, called[output]] = standing_alone(pathways.members[called[output]], own)
    return result
