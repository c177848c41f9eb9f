"""What an analysis is computed from. A simulation's truth is no part of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from gxai.analysis.settings import Settings
from gxai.attribute.baselines import class_position
from gxai.core.classification import Classification
from gxai.core.dataset import Dataset, labels_of
from gxai.core.device import device_named
from gxai.core.gene_sets import GeneSets
from gxai.core.task import Contrast, Task
from gxai.models.groundwork import Groundwork
from gxai.models.recipes import RECIPES
from gxai.models.registry import MODELS


@dataclass(frozen=True, eq=False)
class Study:
    data: Dataset
    task: Task
    settings: Settings
    gene_sets: GeneSets | None = None
    network: pd.DataFrame | None = None
    pathways: GeneSets | None = None
    given_folds: np.ndarray | None = None

    @classmethod
    def of(cls, data: Dataset, settings: Settings, **others: Any) -> Self:
        return cls(data, Classification(labels_of(data), data.groups, settings.reference), settings, **others)

    @cached_property
    def folds(self) -> np.ndarray:
        """For each sample, the member that is tested on it, or -1 if it only trains."""
        settings = self.settings
        if self.given_folds is not None:
            return self.given_folds
        if settings.folds:
            return self.task.split([1 / settings.folds] * settings.folds, settings.seed)
        return -self.task.split([settings.holdout, 1 - settings.holdout], settings.seed)

    @property
    def unseen(self) -> list[np.ndarray]:
        """For each member, the samples that it is not trained on."""
        return [self.folds == fold for fold in range(self.folds.max() + 1)]

    @property
    def names(self) -> list[str]:
        return [contrast.name for contrast in self.task.contrasts]

    def contrast(self, name: object) -> Contrast:
        return self.task.contrasts[class_position(self.names, name)]

    def but(self, **settings: Any) -> Self:
        """The same data and split, with other settings."""
        device_named(settings.get("device", "cpu"))
        return replace(self, settings=replace(self.settings, **settings))

    def estimator(self, model: str) -> Any:
        settings = self.settings
        recipe = settings.recipe if RECIPES.get(settings.recipe) == settings.training else settings.training
        own = {"recipe": recipe, "random_state": settings.seed}
        return MODELS[model].make(**vars(settings) | own, gene_sets=self.gene_sets, network=self.network)

    def groundwork(self, seen: np.ndarray) -> Groundwork:
        """What a member learns from these samples before it looks at their outcomes."""
        settings, smallest = self.settings, self.task.take(seen).smallest_group
        return Groundwork.of(self.data.frame[seen], settings.scale, settings.training, smallest)

    def method_options(self, method: str) -> dict[str, Any]:
        options = self.settings.options_of(method)
        return options | ({"pathways": self.pathways} if options["unit"] == "pathway" else {})

    def explain_options(self, method: str) -> dict[str, Any]:
        """What `explain` is given, besides the target."""
        common = {name: getattr(self.settings, name) for name in ("reference", "seed", "device")}
        return common | self.method_options(method)
