"""Second-order effects: pairs of pathways that matter together."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.attribute.outputs import OUTPUTS
from gxai.attribute.question import Question, pathway_units, question_of
from gxai.core.errors import InputError, known_names
from gxai.core.memory import blocks
from gxai.core.messages import track
from gxai.graph.build import GeneSetsLike
from gxai.models.fitted import Fitted
from gxai.probes.pathway_units import PathwayUnits
from gxai.probes.probe import Score
from gxai.probes.removal import Removal

MOST_PATHWAYS = 3_000
_ROUNDING = 2e-6  # of the output, in single precision


def pathway_interactions(
    model: Fitted,
    frame: pd.DataFrame,
    pathways: GeneSetsLike,
    *,
    reference: object | None = None,
    baseline: pd.DataFrame | None = None,
    target: object | None = None,
    output: str = "log-odds",
    device: str = "cpu",
) -> pd.DataFrame:
    """Every pair of pathways, largest effect first: first, second, interaction and support.

    interaction = the mean over samples of fall(both removed) - fall(first removed) - fall(second removed)

    It is negative where the target needs both, and positive where either will do. `support` is the share of samples
    with the mean's sign. A gene in several sets is removed by shares, so overlap alone is no interaction.

    Args:
        model: a fitted estimator.
        frame: samples x genes.
        pathways: gene sets, as a file or a mapping.
        reference: the class whose training samples are the baseline, as in `explain`.
        baseline: one row in the input's units, in place of that.
        target: the class to explain; by default each sample's predicted class.
        output: "log-odds", "logit", "probability" or "log-probability".
        device: "cpu", "cuda" or "auto".

    Examples:
        >>> pairs = gxai.pathway_interactions(model, data.frame[:3], cohort.groups)
    """
    known_names("output", output, OUTPUTS)
    question = question_of(model, frame, reference, baseline, target, device)
    return ranked_pairs([pair_sums(question, pathway_units(pathways, model), output)], len(frame))


def pair_sums(question: Question, units: PathwayUnits, output: str = "log-odds") -> pd.DataFrame:
    """For each pair, the samples' total effect, and how many of them have one of either sign."""
    if not 2 <= len(units) <= MOST_PATHWAYS:
        raise InputError(
            f"Pairs need from 2 to {MOST_PATHWAYS:,} pathways, not {len(units):,}. Give other sets."
        )
    probe, shares = question.probe, units.rows(question.probe.device, whole=False)
    first, second = np.triu_indices(len(units), 1)
    total, n_positive, n_negative = np.zeros((3, len(first)))
    for sample in track(range(len(question.inputs)), "Removing pairs of pathways"):
        code = int(question.targets[sample])
        x, start = question.inputs[sample].to(probe.device), question.baselines[code].mean.to(probe.device)
        score = partial(OUTPUTS[output], target=code)
        effects = _pair_effects(probe.removal(x, start, shares), first, second, score)
        total += effects
        n_positive += effects > 0
        n_negative += effects < 0
    pairs = pd.MultiIndex([units.names] * 2, [first, second], names=["first", "second"])
    return pd.DataFrame({"total": total, "positive": n_positive, "negative": n_negative}, pairs)


def ranked_pairs(parts: list[pd.DataFrame], n_samples: int) -> pd.DataFrame:
    means = reduce(partial(pd.DataFrame.add, fill_value=0), parts) / n_samples
    support = means["positive"].where(means["total"] > 0, means["negative"])
    table = pd.DataFrame({"interaction": means["total"], "support": support}).reset_index()
    return table.sort_values("interaction", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def _pair_effects(removal: Removal, first: np.ndarray, second: np.ndarray, score: Score) -> np.ndarray:
    singles = removal.singles(slice(0, removal.n_units))
    intact = score(removal.finish(removal.nothing))

    def falls(count: int, states: Callable[[slice], Tensor]) -> np.ndarray:
        parts = [intact - score(removal.finish(states(rows))) for rows in blocks(count, removal.row_values)]
        return torch.cat(parts).cpu().numpy()

    alone = falls(len(singles), lambda rows: singles[rows])
    together = falls(len(first), lambda rows: singles[first[rows]] + singles[second[rows]])
    effects = together - alone[first] - alone[second]
    return np.where(np.abs(effects) > _ROUNDING * float(intact.abs()), effects, 0)
