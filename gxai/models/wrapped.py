"""The user's own model, made to look like one of gxai's."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError, known_names, some
from gxai.core.gene_graph import ORIGINS, GeneGraph
from gxai.core.messages import warn
from gxai.evidence.scaling import Scaling
from gxai.models.adapters import FAULTS, RETURNS, AsLogits, EstimatorNetwork, check_repeatable, last_step
from gxai.models.alignment import per_sample
from gxai.models.classifier import Classifier
from gxai.models.fitted import Internals, restore
from gxai.models.foreign import ForeignNetwork
from gxai.models.kinds import by_kind, side_by_side
from gxai.models.preprocessing import Preprocessor, checked_values
from gxai.models.training_set import TrainingSet
from gxai.tasks.classification import Classification

_N_TRIED, _N_COMPARED = 16, 1000


class Wrapped(Classifier):
    """A copy of a fitted model. Values reach it as they are, with the genes in its order."""

    _genes: pd.Index

    def fit(self, X: pd.DataFrame, y: Any, groups: Any = None) -> Self:
        raise InputError("A wrapped model is not trained by gxai. Train your own, and wrap it again.")

    @property
    def genes_(self) -> pd.Index:
        return self._genes

    def as_frame(self, values: Any) -> pd.DataFrame:
        columns = self._internals.preprocessor.genes
        if self.kinds_ is None or (isinstance(values, pd.DataFrame) and values.columns.equals(columns)):
            return values
        return side_by_side(by_kind(values) or {}, self.kinds_, self._genes)

    def preprocess(self, frame: pd.DataFrame) -> Tensor:
        frame = self.as_frame(frame)
        return _complete(self._internals.preprocessor.align(frame), frame.index)


def wrap(
    model: Any,
    frame: Any,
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
        model: a torch module from samples x genes to classes; a PyG model from one sample's genes x features
            to classes; or a scikit-learn classifier, which only the perturbation methods can explain.
        frame: training samples x genes, exactly as the model reads them. It names the genes, and gives baselines.
            For several features of each gene, a dict with a frame for each, in the model's order.
        labels: those samples' classes. Without them, the baseline is the mean of all of them.
        classes: the names of the model's outputs; by default its `classes_`, or the sorted labels, or 0, 1, ...
        edge_index: for a PyG model, the 2 x edges positions of genes that it was trained with.
            Unless every edge has an equal opposite, each direction gets its own score.
        edge_weight: those edges' weights, if it was trained with them.
        edge_attr: likewise their features.
        returns: "logits" (log-probabilities too), "probabilities", or "auto". One output stands for the second class.

    Examples:
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> wrapped = gxai.wrap(DecisionTreeClassifier().fit(data.frame, data.labels), data.frame, data.labels)
    """
    known_names("kind of output", returns, RETURNS)
    wrapped = Wrapped()
    if frames := by_kind(frame):
        wrapped.kinds_ = pd.Index(list(frames), name="kind")
        genes = checked_values(frames[wrapped.kinds_[0]])[1]
        frame = side_by_side(frames, wrapped.kinds_, genes)
    values, columns = checked_values(frame)
    wrapped._genes = genes if frames else columns  # noqa: SLF001 (its own module)
    plain, rows = np.zeros(len(columns), np.float32), _complete(values, frame.index)
    as_given = Preprocessor(columns, Scaling("log"), False, np.arange(len(columns)), plain, plain + 1)
    on_edges = {"edge_weight": edge_weight, "edge_attr": edge_attr}
    wrapped.network_ = _network(model, wrapped.genes_, edge_index, on_edges, returns, rows)
    wrapped.graph_ = _graph(wrapped.genes_, wrapped.network_[0]) if wrapped.network_.has_graph else None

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
    if given is None:
        return wrapped
    tried = given.groupby(codes).head(_N_TRIED)
    if (accuracy := wrapped.score(frame.iloc[tried.index], tried.to_numpy())) <= 1 / n_outputs:
        warn(
            f"On its training samples, the model's balanced accuracy is only {accuracy:.2f}. Check that its outputs are "
            f"{some(wrapped.classes_)} in that order (`classes=`), and that the frame is just as it was in training."
        )
    return wrapped


def _complete(values: np.ndarray, samples: pd.Index) -> Tensor:
    if (missing := np.isnan(values).any(axis=1)).any():
        raise InputError(f"{some(samples[missing])} have missing values. Fill them as you did in training.")
    return torch.from_numpy(np.array(values, order="C"))


def _graph(genes: pd.Index, body: Any) -> GeneGraph:
    origins = np.full(len(body.pairs), 1 << ORIGINS.index("network"), np.uint8)
    return GeneGraph(genes, body.pairs.numpy(), np.ones(len(origins), np.float32), origins, body.is_directed)


def _on_graph(
    model: nn.Module, edge_index: Any, on_edges: dict[str, Any], n_genes: int, rows: Tensor
) -> nn.Module:
    # PyG takes seconds to import.
    from gxai.models.graph_call import NO_VALUES, reads_edge_features, takes_edge_values
    from gxai.models.graph_model import GraphModel

    edges = torch.as_tensor(edge_index).cpu().long().clone()
    if edges.ndim != 2 or len(edges) != 2 or not edges.numel() or edges.min() < 0 or edges.max() >= n_genes:
        raise InputError(
            f"`edge_index` must be 2 x edges, with positions among the frame's {n_genes:,} genes."
        )
    # Whole numbers in `edge_attr` may be kinds of edge, for an embedding.
    given, embeds = {}, any(isinstance(part, nn.Embedding) for part in model.modules())
    for name, values in on_edges.items():
        if values is None:
            continue
        each = torch.as_tensor(values).detach().cpu().clone()
        if each.shape[:1] != edges.shape[1:]:
            raise InputError(f"`{name}` must have a row for each of the {edges.shape[1]:,} edges.")
        given[name] = (
            each if embeds and name == "edge_attr" and not each.is_floating_point() else each.float()
        )
    if not given and reads_edge_features(model):
        raise InputError("The model has layers that read features of the edges. Give those as `edge_attr=`.")
    body = GraphModel(model, edges, n_genes, **given).eval()
    body.check(rows)
    if not given and takes_edge_values(model):
        warn(NO_VALUES)
    return body


def _network(
    model: Any, genes: pd.Index, edge_index: Any, on_edges: dict[str, Any], returns: str, rows: Tensor
) -> ForeignNetwork:
    is_torch, n_kinds = isinstance(model, nn.Module), rows.shape[1] // len(genes)
    if not is_torch and not any(hasattr(model, name) for name in ("predict_proba", "decision_function")):
        raise InputError(
            f"gxai cannot wrap a {type(model).__name__}. Give a torch module, or a fitted scikit-learn classifier "
            "that has `predict_proba` or `decision_function`."
        )
    if not is_torch and n_kinds > 1:
        raise InputError("A scikit-learn model reads one table. Give that, with a column for each feature.")
    rows = rows[:: max(1, len(rows) // (_N_TRIED if is_torch else _N_COMPARED))]
    network: nn.Module
    try:
        if not is_torch:
            network, returns = EstimatorNetwork(deepcopy(model), genes, rows), "logits"
        else:
            network = deepcopy(model).cpu().float().eval().requires_grad_(False)
            if edge_index is not None:
                network = _on_graph(network, edge_index, on_edges, len(genes), rows)
            elif n_kinds > 1:
                network = nn.Sequential(nn.Unflatten(1, (len(genes), n_kinds)), network)
        outputs = network(rows)
    except InputError:
        raise
    except FAULTS as error:
        raise InputError(
            f"The model fails on the frame's {len(genes):,} genes: {error}. Give the genes that it was trained on, "
            "in that order; `edge_index=` for a PyG model; and for several features of each gene, a frame for each, in a dict."
        ) from error
    as_logits = AsLogits.of(outputs, len(rows), returns)
    check_repeatable(network, rows)
    if returns == "auto" and last_step(network, rows[:1]) == "Sigmoid":
        raise InputError(
            "The model ends in a sigmoid. If its outputs are probabilities, say so with `returns='probabilities'`."
        )
    return ForeignNetwork(network, as_logits, n_kinds=n_kinds)
