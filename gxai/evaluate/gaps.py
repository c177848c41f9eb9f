"""Prediction gaps: how fast the probability falls as genes or edges are replaced by the baseline's."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gxai.attribute.baselines import class_position
from gxai.attribute.driver import sample_generator
from gxai.attribute.method import check_counts
from gxai.core.errors import InputError, some, unknown
from gxai.core.explanation import Explanation
from gxai.core.messages import track
from gxai.core.ranking import best_first
from gxai.evaluate.replacement import edge_steps, gene_steps
from gxai.models.classifier import Classifier
from gxai.models.first_layer import FirstLayer

GAPS = ["pgi", "pgu", "pgr"]
# The grid of whole runs, and of edges.
N_POINTS = 2000


def prediction_gaps(
    model: Classifier,
    frame: pd.DataFrame,
    why: Explanation,
    *,
    unit: str = "gene",
    n_points: int | None = None,
) -> pd.DataFrame:
    """For each sample of the frame, the mean fall in its target's probability over all numbers replaced.

    PG = mean over p = 1..V of max(f(x) - f(x with p units replaced), 0)

    `pgi` replaces the best first (higher is better), `pgu` the worst first (lower is better) and `pgr`
    in random order (the control). The baseline, target and seed are the explanation's.

    Args:
        unit: "gene" or "edge".
        n_points: evaluate a grid of this many values of p, closer at both ends, and interpolate.
            By default every p is evaluated.
    """
    if unit not in ("gene", "edge"):
        raise unknown("unit", unit, ("gene", "edge"))
    check_counts(n_points=n_points)
    inputs = model.preprocess(frame)
    scores = why.genes if unit == "gene" else why.edges
    if scores is None:
        raise InputError("This explanation has no edge scores. Explain the GNN, or ask for unit='gene'.")
    units = model.genes_ if unit == "gene" or model.graph_ is None else model.graph_.edges
    if not (scores.columns.equals(units) and why.baseline.columns.equals(model.genes_)):
        raise InputError(
            f"The explanation's {unit}s are not this model's. Give the model that was explained."
        )

    layer, stops = FirstLayer(model.network_), _stops(len(units), n_points)
    steps_of = gene_steps if unit == "gene" else edge_steps
    baselines = dict(zip(why.baseline.index, torch.tensor(why.baseline.to_numpy(np.float32)), strict=True))
    values, rows, hidden = scores.to_numpy(), _rows_of(frame, why), layer.hidden(inputs)
    gaps = np.empty((len(frame), len(GAPS)))
    for sample in track(range(len(frame)), f"Measuring {unit} gaps of {why.method}"):
        name = why.target.iloc[rows[sample]]
        shuffle = sample_generator(why.seed, "gaps", inputs[sample]).permutation(len(units))
        best = best_first(values[rows[sample]], shuffle)
        for column, order in enumerate((best, best[::-1].copy(), shuffle)):
            steps = steps_of(layer, inputs[sample], baselines[name], torch.from_numpy(order), stops)
            logits = layer.head(torch.cat([hidden[sample, None], steps]).cumsum_(dim=0))
            gaps[sample, column] = _mean_gap(
                logits.softmax(dim=1)[:, class_position(model.classes_, name)], stops
            )
    return pd.DataFrame(gaps, frame.index, GAPS)


def _rows_of(frame: pd.DataFrame, why: Explanation) -> np.ndarray:
    if frame.index.equals(why.genes.index):
        return np.arange(len(frame))
    if not why.genes.index.is_unique:
        raise InputError("The explanation's sample ids repeat. Give the very frame that was explained.")
    rows = why.genes.index.get_indexer(frame.index)
    if (rows < 0).any():
        raise InputError(f"The explanation does not cover {some(frame.index[rows < 0])}. Explain them first.")
    return rows


def _stops(n_units: int, n_points: int | None) -> Tensor:
    if n_points is None or n_points >= n_units:
        return torch.arange(1, n_units + 1)
    # A good ranking makes the probability fall at the very start, or the very end.
    shares = (1 - np.cos(np.linspace(0, np.pi, n_points + 1)[1:])) / 2
    return torch.from_numpy(np.unique(np.ceil(shares * n_units).astype(np.int64)))


def _mean_gap(probabilities: Tensor, stops: Tensor) -> float:
    """The mean over every whole number of replacements, on straight lines between the stops."""
    gaps = (probabilities[0] - probabilities).clamp(min=0).double()
    lengths = stops.diff(prepend=stops.new_zeros(1))
    return float((gaps[:-1] * (lengths - 1) + gaps[1:] * (lengths + 1)).sum() / (2 * stops[-1]))
