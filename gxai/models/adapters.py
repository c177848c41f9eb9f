"""Foreign models as torch modules from samples x genes to logits."""

from inspect import signature
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError
from gxai.core.messages import warn

RETURNS = ("auto", "logits", "probabilities")
# A forest's probability may be exactly 0, whose logarithm would outweigh all else.
_LEAST_PROBABILITY = 1e-4


class AsLogits(nn.Module):
    """One logit per class, from probabilities or from a single output."""

    def __init__(self, from_probabilities: bool) -> None:
        super().__init__()
        self.from_probabilities = from_probabilities

    @classmethod
    def of(cls, outputs: Any, n_samples: int, returns: str) -> Self:
        """The one that suits these outputs."""
        if not isinstance(outputs, Tensor) or outputs.ndim not in (1, 2) or len(outputs) != n_samples:
            raise InputError(
                "The model must return one tensor, with a row per sample and a column per class."
            )
        rows = outputs.reshape(n_samples, -1)
        in_range = bool(rows.min() >= 0 and rows.max() <= 1)
        if returns == "auto" and in_range and rows.shape[1] == 1:
            raise InputError(
                "The model's output may be a logit or a probability. Say which, with `returns=`."
            )
        sum_to_one = in_range and bool((rows.sum(dim=1) - 1).abs().max() < 1e-4)
        return cls(returns == "probabilities" or (returns == "auto" and sum_to_one))

    def forward(self, outputs: Tensor) -> Tensor:
        rows = outputs if outputs.ndim == 2 else outputs.reshape(-1, 1)
        if rows.shape[1] == 1:
            rows = torch.cat([1 - rows if self.from_probabilities else torch.zeros_like(rows), rows], dim=1)
        return rows.clamp(min=torch.finfo(rows.dtype).tiny).log() if self.from_probabilities else rows


class GraphModel(nn.Module):
    """A PyG model, called on one sample at a time, which is the only way that suits every layer."""

    edge_index: Tensor

    def __init__(self, model: nn.Module, edge_index: Tensor, edge_weight: Any, edge_attr: Any) -> None:
        super().__init__()
        self.model, self._arguments = model, list(signature(model.forward).parameters)
        # Weights are often passed under the other name.
        if edge_attr is None and "edge_attr" in self._arguments and "edge_weight" not in self._arguments:
            edge_weight, edge_attr = None, edge_weight
        self.register_buffer("edge_index", edge_index)
        for name, values in (("edge_weight", edge_weight), ("edge_attr", edge_attr)):
            self.register_buffer(name, None if values is None else torch.as_tensor(values).float().cpu())
        if edge_attr is None and any(getattr(each, "edge_dim", None) for each in model.modules()):
            raise InputError(
                "The model has layers that read features of the edges. Give those as `edge_attr=`."
            )
        if edge_attr is None and edge_weight is None and {"edge_attr", "edge_weight"} & set(self._arguments):
            warn(
                "The model can take values for its edges, and gets none. If it was trained with some, give `edge_attr=` or `edge_weight=`."
            )

    def forward(self, x: Tensor) -> Tensor:
        return torch.stack([self._one(row[:, None]) for row in x])

    def _one(self, nodes: Tensor) -> Tensor:
        from torch_geometric.data import Data

        extras = {
            name: each for name in ("edge_weight", "edge_attr") if (each := getattr(self, name)) is not None
        }
        batch = {"batch": self.edge_index.new_zeros(len(nodes))}
        if len(self._arguments) == 1:
            output = self.model(
                Data(nodes, self.edge_index, **{"edge_attr": self.edge_weight} | extras, **batch)
            )
        else:
            output = self.model(
                nodes, self.edge_index, **extras, **(batch if "batch" in self._arguments else {})
            )
        if output.ndim > 1 and len(output) != 1:
            raise InputError("The model must give one row of classes for the whole graph, not one per gene.")
        return output.ravel()


class EstimatorNetwork(nn.Module):
    """A scikit-learn classifier. Its decision function is used where that gives its probabilities, as it never saturates."""

    def __init__(self, estimator: Any, genes: pd.Index, rows: Tensor) -> None:
        super().__init__()
        self.estimator, self._genes = estimator, genes if hasattr(estimator, "feature_names_in_") else None
        self._by_decision = hasattr(estimator, "decision_function")
        if self._by_decision and hasattr(estimator, "predict_proba"):
            implied = AsLogits(False)(self(rows)).softmax(dim=1)
            own = estimator.predict_proba(self._table(rows))
            self._by_decision = implied.shape == own.shape and np.allclose(implied, own, atol=1e-4)
            if not self._agrees(rows):  # as an SVC's probabilities may not
                self._by_decision = True
        if not self._agrees(rows):
            raise InputError(
                "The model's `predict` does not always give the class that its probabilities or decision function favour, as with a "
                "moved threshold or one-against-one scores. gxai would explain another answer than the model gives. Wrap the inner "
                "classifier, or one that has a score for each class."
            )

    def _agrees(self, rows: Tensor) -> bool:
        if not (hasattr(self.estimator, "predict") and hasattr(self.estimator, "classes_")):
            return True
        logits, classes = AsLogits(False)(self(rows)).numpy(), pd.Index(self.estimator.classes_)
        own = classes.get_indexer(np.ravel(self.estimator.predict(self._table(rows))))
        return logits.shape[1] == len(classes) and np.allclose(
            logits[np.arange(len(own)), own], logits.max(axis=1)
        )

    def _table(self, x: Tensor) -> Any:
        values = x.detach().cpu().numpy()
        return values if self._genes is None else pd.DataFrame(values, columns=self._genes, copy=False)

    def forward(self, x: Tensor) -> Tensor:
        if self._by_decision:
            return x.new_tensor(self.estimator.decision_function(self._table(x)))
        return x.new_tensor(np.log(self.estimator.predict_proba(self._table(x)) + _LEAST_PROBABILITY))
