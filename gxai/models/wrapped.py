"""The user's own model, made to look like one of gxai's."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError, known_names, some
from gxai.core.gene_graph import graph_of
from gxai.core.memory import blocks
from gxai.core.messages import warn
from gxai.evidence.scaling import Scaling
from gxai.models.adapters import RETURNS, AsLogits, EstimatorNetwork, GraphModel
from gxai.models.alignment import per_sample
from gxai.models.classifier import Classifier
from gxai.models.fitted import Internals, restore
from gxai.models.preprocessing import Preprocessor, checked_values
from gxai.models.training_set import TrainingSet
from gxai.tasks.classification import Classification

_N_TRIED, _N_COMPARED = 16, 1000


class Wrapped(Classifier):
    """A copy of a fitted model. Values reach it as they are, with the genes in its order."""

    def fit(self, X: pd.DataFrame, y: Any, groups: Any = None) -> Self:
        raise InputError("A wrapped model is not trained by gxai. Train your own, and wrap it again.")

    def preprocess(self, frame: pd.DataFrame) -> Tensor:
        return _complete(self._internals.preprocessor.align(frame), frame.index)

    def _logits(self, rows: Tensor) -> Tensor:
        return torch.cat([self.network_(rows[part]) for part in blocks(len(rows), 16 * rows.shape[1])])


def wrap(
    model: Any,
    frame: pd.DataFrame,
    labels: Any = None,
    *,
    classes: Sequence[object] | None = None,
    edge_index: Any = None,
    edge_weight: Any = None,
    edge_attr: Any = None,
    returns: str = "auto",
) -> Classifier:
    """Make your own fitted model ready for `explain` and `prediction_gaps`. gxai works on a copy of it.

    Args:
        model: a torch module from samples x genes to classes; a PyG model from one sample's genes x 1 features
            to classes; or a scikit-learn classifier, which only the perturbation methods can explain.
        frame: training samples x genes, exactly as the model reads them. It names the genes, and gives baselines.
        labels: those samples' classes. Without them, the baseline is the mean of all of them.
        classes: the names of the model's outputs; by default its `classes_`, or the sorted labels, or 0, 1, ...
        edge_index: for a PyG model, the 2 x edges positions of genes that it was trained with.
        edge_weight: those edges' weights, if it was trained with them.
        edge_attr: likewise their features.
        returns: "logits" (log-probabilities too), "probabilities", or "auto". One output stands for the second class.

    Examples:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> wrapped = gxai.wrap(DecisionTreeClassifier().fit(data.frame, data.labels), data.frame, data.labels)
    """
    known_names("kind of output", returns, RETURNS)
    values, genes = checked_values(frame)
    wrapped = Wrapped()
    plain = np.zeros(len(genes), np.float32)
    as_given = Preprocessor(genes, Scaling("log"), False, np.arange(len(genes)), plain, plain + 1)
    rows = _complete(values, frame.index)
    edges = None if edge_index is None else _checked_edges(edge_index, len(genes))
    wrapped.network_ = _network(model, genes, edges, (edge_weight, edge_attr), returns, rows)
    wrapped.graph_ = None if edges is None else graph_of(genes, edges.T.numpy(), "network")

    n_outputs = wrapped.network_(rows[:1]).shape[1]
    given = None if labels is None else per_sample(labels, frame, "labels")
    fallback = np.arange(n_outputs) if given is None else np.unique(given)
    names = np.array(getattr(model, "classes_", fallback) if classes is None else classes)
    if len(set(names)) != n_outputs or (given is not None and set(given) != set(names)):
        raise InputError(
            f"The model has {n_outputs} outputs, and the classes are {some(names)}. "
            "Name each output in `classes=`, and give labels with just those names."
        )
    codes = np.zeros(len(values), int) if given is None else pd.Index(names).get_indexer(given)
    restore(wrapped, Internals(as_given, TrainingSet.of(rows.numpy(), codes), Classification, names))
    some_rows = pd.Series(codes).groupby(codes).head(_N_TRIED).index
    if (
        given is not None
        and (accuracy := wrapped.score(frame.iloc[some_rows], given.to_numpy()[some_rows])) <= 1 / n_outputs
    ):
        warn(
            f"On its training samples, the model's balanced accuracy is only {accuracy:.2f}. Check that its outputs are "
            f"{some(wrapped.classes_)} in that order (`classes=`), and that the frame is just as it was in training."
        )
    return wrapped


def _complete(values: np.ndarray, samples: pd.Index) -> Tensor:
    if (missing := np.isnan(values).any(axis=1)).any():
        raise InputError(f"{some(samples[missing])} have missing values. Fill them as you did in training.")
    return torch.from_numpy(np.array(values, order="C"))


def _checked_edges(edge_index: Any, n_genes: int) -> Tensor:
    edges = torch.as_tensor(edge_index).cpu().long().clone()
    if edges.ndim != 2 or len(edges) != 2 or not edges.numel() or edges.min() < 0 or edges.max() >= n_genes:
        raise InputError(
            f"`edge_index` must be 2 x edges, with positions among the frame's {n_genes:,} genes."
        )
    return edges


def _network(
    model: Any, genes: pd.Index, edges: Tensor | None, on_edges: tuple[Any, Any], returns: str, rows: Tensor
) -> nn.Module:
    if not isinstance(model, nn.Module) and not any(
        hasattr(model, n) for n in ("predict_proba", "decision_function")
    ):
        raise InputError(
            f"gxai cannot wrap a {type(model).__name__}. Give a torch module, or a fitted scikit-learn classifier "
            "that has `predict_proba` or `decision_function`."
        )
    try:
        if isinstance(model, nn.Module):
            rows = rows[:: max(1, len(rows) // _N_TRIED)]
            network = deepcopy(model).cpu().float().eval().requires_grad_(False)
            network = network if edges is None else GraphModel(network, edges, *on_edges)
        else:
            rows = rows[:: max(1, len(rows) // _N_COMPARED)]
            network = EstimatorNetwork(deepcopy(model), genes, rows)
            returns = "logits"
        outputs = network(rows)
    except InputError:
        raise
    except (RuntimeError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(
            f"The model fails on the frame's {len(genes):,} genes: {error}. Give the genes that it was trained on, "
            "in that order, and `edge_index=` for a PyG model."
        ) from error
    as_logits = AsLogits.of(outputs, len(rows), returns)
    if not torch.allclose(
        network(rows[:1]).ravel(), outputs[:1].ravel(), rtol=1e-3, atol=1e-3 * float(outputs.abs().max())
    ):
        raise InputError(
            "The model gives a sample another output when it is asked again, or alone. Switch off dropout that ignores `eval()`, "
            "and anything that mixes the samples of a batch."
        )
    return nn.Sequential(network, as_logits)
