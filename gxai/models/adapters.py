"""Foreign models as torch modules from samples x genes to logits."""

import re
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gxai.core.errors import InputError

FAULTS = (RuntimeError, TypeError, ValueError, IndexError, AttributeError, AssertionError, KeyError)
RETURNS = ("auto", "logits", "probabilities")
_RESHAPING = "Cat|Stack|View|UnsafeView|Reshape|Squeeze|Unsqueeze|Slice|Alias"
# A forest's probability may be exactly 0, whose logarithm would outweigh all else.
_LEAST_PROBABILITY = 1e-4


def one_tensor(outputs: Any) -> Tensor:
    if not isinstance(outputs, Tensor):
        raise InputError(
            f"The model returns a {type(outputs).__name__}, and gxai needs one tensor. Give a module that returns only the scores."
        )
    return outputs


class AsLogits(nn.Module):
    """One logit per class, from probabilities or from a single output."""

    def __init__(self, from_probabilities: bool) -> None:
        super().__init__()
        self.from_probabilities = from_probabilities

    @classmethod
    def of(cls, outputs: Any, n_samples: int, returns: str) -> Self:
        """The one that suits these outputs."""
        if one_tensor(outputs).ndim not in (1, 2) or len(outputs) != n_samples:
            raise InputError("The model must return a row for each sample, and a column for each class.")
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


class EstimatorNetwork(nn.Module):
    """A scikit-learn estimator. A classifier's decision function is used where that gives its probabilities, as it never saturates."""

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
        if not self._by_decision and not hasattr(self.estimator, "predict_proba"):  # a regressor
            return x.new_tensor(self.estimator.predict(self._table(x))).reshape(-1, 1)
        if self._by_decision:
            return x.new_tensor(self.estimator.decision_function(self._table(x)))
        return x.new_tensor(np.log(self.estimator.predict_proba(self._table(x)) + _LEAST_PROBABILITY))


def has_hooks(module: nn.Module) -> bool:
    return bool(module._forward_hooks or module._forward_pre_hooks)  # noqa: SLF001 (torch has no other way)


def is_close(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, rtol=1e-3, atol=1e-3 * float(second.abs().max()))


@torch.enable_grad()
def last_step(network: nn.Module, rows: Tensor) -> str:
    """Such as "Sigmoid" or "Softmax". Outputs between 0 and 1 could be logits too, but autograd knows."""
    step = network(rows.clone().requires_grad_()).grad_fn
    while step is not None and re.match(_RESHAPING, step.name()):
        step = step.next_functions[0][0]
    return "" if step is None else step.name().partition("Backward")[0]


def check_repeatable(network: nn.Module, rows: Tensor) -> None:
    if not is_close(network(rows[:1]).ravel(), network(rows)[:1].ravel()):
        raise InputError(
            "The model gives a sample another output when it is asked again, or alone. Switch off dropout that ignores `eval()`, "
            "and anything that mixes the samples of a batch."
        )
