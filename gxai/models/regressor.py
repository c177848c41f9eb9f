"""The scikit-learn estimators of a number, and of survival."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from gxai.core.errors import InputError
from gxai.core.messages import warn
from gxai.models.alignment import per_sample, target
from gxai.models.architectures import GNN, MLP, Graph, Linear
from gxai.models.estimator import Estimator
from gxai.models.fitted import familiar, predicted_by
from gxai.models.ridge import RidgeLearner
from gxai.tasks.column_names import may_be_reversed
from gxai.tasks.outcomes import Outcome, outcome_task

# scikit-learn expects any regressor to fit this many samples.
_FEWEST_PATIENTS = 10


class _OfOutcome(Estimator):
    _learner = RidgeLearner

    def fit(self, X: pd.DataFrame, y: Any, groups: Any = None) -> Self:
        """Learn from raw values.

        Args:
            X: samples x genes.
            y: each sample's number. For survival, scikit-survival's structured array of event and time, or a
                frame with those two columns; the event is named `event`, or is boolean with a name such as `status` or `death`.
            groups: each sample's patient.
        """
        X = self._frame(X, fitting=True)
        task = self._task_for(X, y, None if groups is None else per_sample(groups, X, "groups"))
        self._check(task)
        return self._fit(X, task)

    def _check(self, task: Outcome) -> None:
        task.check()

    def _task_for(self, X: pd.DataFrame, y: Any, patients: pd.Series | None) -> Outcome:
        raise NotImplementedError

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each sample's number; for survival its risk, as the log of its hazard over an average sample's."""
        # One at a time, or the last digits would depend on the other samples, which scikit-learn forbids.
        rows = familiar(self, X := self._frame(X))
        return predicted_by(self, X, torch.cat([self._logits(row.clone()) for row in rows.split(1)]))[:, 0]


class Regressor(RegressorMixin, _OfOutcome):
    """An estimator of a number. `y` has one for each sample."""

    _example: ClassVar = {"preset": "continuous", "size": "", "target": "outcome"}

    def _task_for(self, X: pd.DataFrame, y: Any, patients: pd.Series | None) -> Outcome:
        return outcome_task(target(y, X, "outcomes"), patients)

    def _check(self, task: Outcome) -> None:
        try:
            task.check()
        except InputError:
            if task.n_patients < _FEWEST_PATIENTS or task.outcome.nunique() < 2:
                raise
            warn(f"The model learns from only {task.n_patients} patients, so its results mean little.")

    def score(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> float:
        """R squared."""
        outcomes = target(y, self._frame(X), "outcomes")
        return float(r2_score(outcomes, self.predict(X), sample_weight=sample_weight))


class Survival(_OfOutcome):
    """Right-censored survival, by Cox's partial likelihood."""

    _example: ClassVar = {"preset": "survival", "size": "", "target": "outcome"}

    def _task_for(self, X: pd.DataFrame, y: Any, patients: pd.Series | None) -> Outcome:
        table = pd.DataFrame(y)
        flags = list(table.select_dtypes(bool)) or [name for name in table if str(name).lower() == "event"]
        if table.shape[1] != 2 or len(flags) != 1:
            raise InputError(
                "Survival needs two columns or fields: the time, and the event, which is boolean or is named `event`."
            )
        if may_be_reversed(flag := flags[0]):
            raise InputError(
                f"True in {flag!r} may mean that there was no event, which would reverse every risk. Name that column "
                f"or field `event`: as it is if True is the event, and as `~y[{flag!r}]` if False is."
            )
        columns = {"time": table.drop(columns=flags), "event": table[flags]}
        for name, each in columns.items():  # an array's row numbers are no ids
            columns[name] = per_sample(each if isinstance(y, pd.DataFrame) else each.values, X, f"{name}s")
        return outcome_task(pd.DataFrame(columns), patients)

    def score(self, X: pd.DataFrame, y: Any) -> float:
        """Harrell's C: the share of comparable pairs in which the higher risk has the earlier event."""
        return self._task_for(self._frame(X), y, None).score(self._predicted(X))


class LinearRegressor(Linear, Regressor):
    """Ridge regression, with a penalty that cross-validation chooses."""


class MLPRegressor(MLP, Regressor):
    """A multilayer perceptron that predicts a number."""


class GNNRegressor(GNN, Regressor):
    """A graph neural network that predicts a number."""


class GraphRegressor(Graph, Regressor):
    """A standard PyG architecture, or your own module, trained end to end to predict a number."""


class LinearSurvival(Linear, Survival):
    """Cox's model with a ridge penalty that cross-validation chooses."""


class MLPSurvival(MLP, Survival):
    """A multilayer perceptron that predicts risk."""


class GNNSurvival(GNN, Survival):
    """A graph neural network that predicts risk."""


class GraphSurvival(Graph, Survival):
    """A standard PyG architecture, or your own module, trained end to end to predict risk."""
