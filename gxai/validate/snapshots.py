"""What is kept of one training: its performance, and each contrast's results under keys that all trainings share."""

from collections.abc import Callable, Mapping

import numpy as np

from gxai.analysis.conduct import explain_fit
from gxai.analysis.explained import Explained
from gxai.analysis.fit import Fit
from gxai.core.memory import blocks
from gxai.core.seeds import generator
from gxai.tasks.patients import per_patient
from gxai.validate.jobs import Arrays

# Sorted keys, and a value for each. A key is a position in the problem's genes or pathways, or a pair of genes.
Keyed = tuple[np.ndarray, np.ndarray]

_N_STEPS, MOST_TESTED = 15, 60


def evidence(explained: Explained) -> dict[str, Keyed]:
    """How far above the middle each unit ranks in a sample, summed over patients as a test statistic is.

    Ranks put a model that leans on a few genes, as one trained on noise does, on the same scale as any other.
    """
    fit, found = explained.fit, {}
    for unit in explained.units:
        ranks = per_patient(_coarse_ranks(getattr(explained, f"{unit}s")), explained.patients)
        total = ranks.sum(axis=0, dtype=np.float32)
        found[unit] = getattr(fit, f"{unit}_keys"), (total - total.mean()) / np.float32(len(ranks) ** 0.5)
    if len(fit.pathways):
        sums = fit.pathways.members @ (found["gene"][1] - found["gene"][1][fit.pathways.peers].mean())
        found["pathway"] = fit.pathways.positions, (sums / fit.pathways.sizes).astype(np.float32)
    return found


def _coarse_ranks(scores: np.ndarray) -> np.ndarray:
    """The number of a row's quantiles that lie below, less the number above. Full ranks cost ten times as much."""
    ranks = np.zeros(scores.shape, np.int8)
    places = np.arange(1, _N_STEPS + 1) * scores.shape[1] // (_N_STEPS + 1)
    for rows in blocks(len(scores), 64 * scores.shape[1]):
        for step in np.sort(scores[rows], axis=1)[:, places].T:
            ranks[rows] += (scores[rows] > step[:, None]).view(np.int8)
            ranks[rows] -= (scores[rows] < step[:, None]).view(np.int8)
    return ranks


def class_scores(explained: Explained) -> dict[str, Keyed]:
    fit = explained.fit
    found = {
        unit: (getattr(fit, f"{unit}_keys"), getattr(explained.whole, f"{unit}s")) for unit in explained.units
    }
    return found | (
        {"pathway": (fit.pathways.positions, explained.pathway_scores())} if len(fit.pathways) else {}
    )


def tested_samples(fit: Fit) -> np.ndarray:
    """The samples whose explanations are tested: those that are predicted rightly, but for the default GNN any test samples.

    On shuffled labels, it often settles on the cohort's main programme. The samples that it gets right would then all
    point to that programme, just as a real finding does. With those that it gets wrong, they cancel.
    """
    if not fit.problem.settings.uses_posterior(fit.model):
        return fit.explained
    order = generator(fit.problem.settings.seed, "tested").permutation(len(fit.tested))
    chosen = np.zeros(len(order), bool)
    for contrast in fit.problem.task.contrasts:
        chosen[order[(fit.tested & contrast.samples)[order]][:MOST_TESTED]] = True
    return chosen


def evidence_of(fit: Fit, keep: Callable[[Explained], dict[str, Keyed]] = evidence) -> Arrays:
    """The test's statistics. Coarse ranks need no settled masks, which on shuffled labels take many more steps."""
    options = fit.problem.settings.method_options
    fixed = options | {"gnnexplainer": options.get("gnnexplainer", {}) | {"tolerance": 1}}
    fit = fit.but(method_options=fixed)
    return snapshot(fit, keep, tested_samples(fit))


def snapshot(
    fit: Fit, keep: Callable[[Explained], dict[str, Keyed]], samples: np.ndarray | None = None
) -> Arrays:
    arrays = {"score": np.array(fit.score)}
    for (_, method, output), units in explain_fit(fit, fit.problem.settings.methods, keep, samples).items():
        for unit, (keys, scores) in units.items():
            arrays |= {f"{method}.{unit}.keys": keys, f"{method}.{unit}.{output}": scores}
    return arrays


def by_output(arrays: Mapping[str, np.ndarray], prefix: str) -> dict[int, Keyed]:
    """The part of a snapshot under "method.unit". A contrast with no findings is absent."""
    parts = {
        name.removeprefix(f"{prefix}."): arrays[name] for name in arrays if name.startswith(f"{prefix}.")
    }
    return {int(name): (parts["keys"], scores) for name, scores in parts.items() if name != "keys"}


def aligned(found: dict[int, Keyed], keys: np.ndarray, n_outputs: int) -> np.ndarray:
    """Contrasts x keys, with NaN for what this training did not score. Keys are sorted."""
    result = np.full((n_outputs, len(keys)), np.nan, np.float32)
    for output, (own, values) in found.items():
        result[output, np.isin(keys, own)] = values[np.isin(own, keys)]
    return result
