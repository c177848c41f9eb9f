"""Prediction gaps: how fast the probability falls as genes or edges are replaced by the baseline's."""

import numpy as np
import pandas as pd
import torch

from gxai.attribute.baselines import class_position
from gxai.attribute.driver import sample_generator
from gxai.attribute.given import as_explanation
from gxai.core.device import device_named
from gxai.core.errors import InputError, check_counts, unknown
from gxai.core.explanation import Explanation
from gxai.core.messages import track
from gxai.core.ranking import best_first
from gxai.core.scores import ScoresLike, has_only_edges, rows_for
from gxai.core.seeds import generator
from gxai.evaluate.walk import Walk
from gxai.models.fitted import Fitted, check_fitted, internals
from gxai.probes.choice import probe_of

GAPS = ["pgi", "pgu", "pgr"]
# The grid of one sample's edges.
N_POINTS = 2000


def prediction_gaps(
    model: Fitted,
    frame: pd.DataFrame,
    why: ScoresLike,
    *,
    unit: str | None = None,
    n_points: int | None = None,
    reference: object | None = None,
    baseline: pd.DataFrame | None = None,
    target: object | None = None,
    device: str = "cpu",
) -> pd.DataFrame:
    """For each sample of the frame, the mean fall in its target's probability over all numbers replaced.

    PG = mean over p = 1..V of max(f(x) - f(x with p units replaced), 0)

    `pgi` replaces the best first (higher is better), `pgu` the worst first (lower is better) and `pgr`
    in random order (the control). The baseline, target and seed are the explanation's.

    Args:
        model: the estimator that was explained.
        frame: the samples that were explained, or some of them.
        why: what `explain` returned; or any tool's scores, as samples x genes, samples x (source, target), or both as a pair.
            A Series is one ranking for all samples.
        unit: "gene" or "edge"; by default genes, unless only edges have scores.
        reference: for plain scores, as in `explain`. So are `baseline` and `target`.
        n_points: evaluate a grid of about this many values of p, closer at both ends, and interpolate.
            By default every p is evaluated.
        device: "cpu", "cuda" or "auto".

    Examples:
        >>> gaps = gxai.prediction_gaps(model, data.frame[:3], gxai.explain(model, data.frame[:3]))
    """
    check_fitted(model)
    frame, unit = model.as_frame(frame), unit or ("edge" if has_only_edges(why) else "gene")
    if not isinstance(why, Explanation):
        why = as_explanation(model, frame, why, reference=reference, baseline=baseline, target=target)
    elif any(each is not None for each in (reference, baseline, target)):
        raise InputError(
            "An explanation has its own baseline and target. To choose others, give its `genes` or `edges`."
        )
    return measure_gaps(model, frame, why, unit, n_points, device)[0]


def measure_gaps(
    model: Fitted,
    frame: pd.DataFrame,
    why: Explanation,
    unit: str,
    n_points: int | None,
    device: str,
    shared: np.ndarray | None = None,
    size: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The gaps, and the mean curve behind each, by the share replaced.

    With scores `shared` by all samples, their ranking's gaps are added as global_pgi and global_pgu.
    The curves have a point at `size` units from either end.
    """
    check_counts(n_points=n_points)
    values, inputs = _scores_of(model, why, unit), model.preprocess(frame)
    rows = rows_for(pd.DataFrame(np.arange(len(values)), why.genes.index), frame.index)[0].to_numpy()
    n_units = values.shape[1]
    probe = probe_of(model.network_, inputs.shape[1], device_named(device))
    stops = np.union1d(_stops(n_units, n_points), [size, n_units - size])
    baselines = torch.tensor(why.baseline.to_numpy(np.float32)).to(probe.device)
    names, common = GAPS, []
    if shared is not None:
        names = [*GAPS, "global_pgi", "global_pgu"]
        common = [best_first(shared, generator(why.seed, "gaps").permutation(n_units))]
    gaps, total = np.empty((len(frame), len(names))), np.zeros((len(names), len(stops)))
    weights, on_device = _weights(stops), torch.from_numpy(stops).to(probe.device)
    for sample in track(range(len(frame)), f"Measuring {unit} gaps of {why.method}"):
        name = why.target.iloc[rows[sample]]
        pair = inputs[sample].to(probe.device), baselines[why.baseline.index.get_loc(name)]
        removal = probe.graph.removal(*pair) if probe.graph and unit == "edge" else probe.removal(*pair)
        shuffle = sample_generator(why.seed, "gaps", inputs[sample]).permutation(n_units)
        walk = Walk(removal, on_device, class_position(internals(model).sides, name))
        curves = [*walk.both_ways(best_first(values[rows[sample]], shuffle)), walk.forwards(shuffle)]
        curves += [curve for order in common for curve in walk.both_ways(order)]
        probabilities = torch.stack(curves).cpu().numpy()
        gaps[sample] = np.einsum("ij,j->i", np.maximum(probabilities[:, :1] - probabilities, 0), weights)
        total += probabilities
    return pd.DataFrame(gaps, frame.index, names), pd.DataFrame(total.T / len(frame), stops / n_units, names)


def _scores_of(model: Fitted, why: Explanation, unit: str) -> np.ndarray:
    if unit not in ("gene", "edge"):
        raise unknown("unit", unit, ("gene", "edge"))
    scores = why.genes if unit == "gene" else why.edges
    if scores is None:
        raise InputError("This explanation has no edge scores. Explain the GNN, or ask for unit='gene'.")
    units = model.genes_ if unit == "gene" or model.graph_ is None else model.graph_.edges
    if not (
        scores.columns.equals(units) and why.baseline.columns.equals(internals(model).preprocessor.genes)
    ):
        raise InputError(
            f"The explanation's {unit}s are not this model's. Give the model that was explained."
        )
    return scores.to_numpy()


def _stops(n_units: int, n_points: int | None) -> np.ndarray:
    """Numbers of units replaced, from 0 to all, the same seen from either end."""
    if n_points is None or n_points >= n_units:
        return np.arange(n_units + 1)
    # A good ranking makes the probability fall at the very start, or the very end.
    half = np.ceil(n_units * (1 - np.cos(np.linspace(0, np.pi / 2, n_points // 2 + 1))) / 2).astype(np.int64)
    return np.union1d(half, n_units - half)


def _weights(stops: np.ndarray) -> np.ndarray:
    """Each stop's weight in the mean over every whole number from 1 up, on straight lines between stops."""
    lengths = np.diff(stops)
    return (np.r_[lengths - 1, 0] + np.r_[0, lengths + 1]) / (2 * stops[-1])
