"""What all of gxai's scikit-learn estimators share, whatever they predict."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array

from gxai.core.device import device_named
from gxai.core.errors import InputError, check_size
from gxai.models.fitted import Fitted, Internals, check_fitted, predicted_by
from gxai.models.groundwork import Groundwork
from gxai.models.learners import Learned, Learner
from gxai.models.network import with_messages
from gxai.models.preprocessing import checked_values
from gxai.models.recipes import Recipe, recipe_named
from gxai.models.training_set import TrainingSet
from gxai.tasks.task import Task

Seed = int | np.random.RandomState | np.random.Generator | None


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Fitted, BaseEstimator):
    """All that is learned from data is learned inside `fit`, so cross-validation cannot leak.

    Attributes:
        genes_: the genes that were kept, in the order of `preprocess`'s columns.
        feature_names_in_: all the genes that `fit` was given.
        n_features_in_: their number.
        network_: a torch module from `preprocess`'s output to logits.
        graph_: the gene graph, or None.
    """

    _learner: ClassVar[type[Learner]]

    penalty: float | None = None
    scale: str = "auto"
    normalise: str | None = None
    recipe: str = "default"
    random_state: Seed = 0
    device: str = "cpu"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.target_tags.required = True, True
        return tags

    @property
    def n_features_in_(self) -> int:
        return self._internals.preprocessor.n_genes

    @property
    def feature_names_in_(self) -> np.ndarray:
        genes = self._internals.preprocessor.input_genes[: self.n_features_in_]
        if genes.equals(_unnamed(len(genes))):
            raise AttributeError("The estimator was fitted on an array, whose columns have no names.")
        return genes.to_numpy(object)

    def _frame(self, values: Any, *, fitting: bool = False) -> pd.DataFrame:
        """An array will do where the genes have no names anyway."""
        if not fitting:
            check_fitted(self)
            values = self.as_frame(values)
        if isinstance(values, pd.DataFrame | pd.Series) or (
            not fitting and hasattr(self, "feature_names_in_")
        ):
            checked_values(values)
            return values
        try:
            array = check_array(
                values, ensure_all_finite="allow-nan", ensure_min_samples=1 + fitting, estimator=self
            )
        except ValueError as error:
            raise InputError(f"Expected a DataFrame of samples x genes, or an array. {error}") from None
        if not fitting and array.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {array.shape[1]} features, but {type(self).__name__} is expecting {self.n_features_in_} features as input."
            )
        return pd.DataFrame(array, columns=_unnamed(array.shape[1]))

    def _predicted(self, values: Any) -> np.ndarray:
        return predicted_by(self, self._frame(values))

    def _resolved(self) -> Recipe:
        """The recipe, with the hyperparameters that were given."""
        check_size(penalty=self.penalty)
        recipe = recipe_named(self.recipe, self.normalise)
        return replace(recipe, penalty=self.penalty or recipe.penalty)

    def _fit(self, frame: pd.DataFrame, task: Task) -> Self:
        device_named(self.device)
        self._fit_on(Groundwork.of(frame, self.scale, self._resolved(), task), task)
        with_messages(self.network_)
        return self

    def _fit_on(self, groundwork: Groundwork, task: Task) -> Self:
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState | np.random.Generator):
            seed = int(np.random.default_rng(seed).integers(2**31))
        learner = self._learner(groundwork, task, self._resolved(), seed, device_named(self.device))
        learned = learner.beside_covariates(self._learn)
        factors = learned.preprocessor.factors
        latent = None if factors is None else groundwork.rows.numpy() @ factors[0].T
        self._internals = Internals(
            learned.preprocessor,
            TrainingSet.of(learned.rows.numpy(), task.baseline_groups, latent),
            type(task),
            task.side_names,
            None if task.covariates is None else task.covariate_effects.numpy(),
            task.units,
            learned.decisions,
        )
        self.graph_, self.network_ = learned.graph, learned.network
        return self

    def _learn(self, learner: Learner) -> Learned:
        raise NotImplementedError


def _unnamed(count: int) -> pd.Index:
    return pd.Index([f"x{at}" for at in range(count)])
