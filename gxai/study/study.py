"""Everything that defines an analysis: the data, the prior knowledge and the settings."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gxai.attribute.registry import METHODS
from gxai.core.dataset import Dataset, labels_of
from gxai.core.device import device_named
from gxai.core.errors import InputError, some
from gxai.core.gene_sets import GeneSets
from gxai.core.splits import assign_parts, holdout
from gxai.models.recipes import recipe_named

TEST_SIZE = 0.4


@dataclass(frozen=True)
class Settings:
    """The resolved options, as the manifest records them."""

    models: list[str]
    methods: list[str]
    reference: str | None = None
    scale: str = "auto"
    recipe: str = "default"
    search: bool = False
    coexpression: bool = False
    graph: dict[str, Any] | None = None
    min_score: float | None = None
    folds: int | None = None
    seed: int = 0
    device: str = "cpu"
    method_options: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Study:
    """What a run is computed from. A simulation's truth is no part of it."""

    data: Dataset
    settings: Settings
    gene_sets: GeneSets | None = None
    network: pd.DataFrame | None = None
    pathways: GeneSets | None = None

    @property
    def labels(self) -> pd.Series:
        return labels_of(self.data)

    @cached_property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    def split(self) -> np.ndarray:
        """For each sample, the number of the model that is tested on it, or -1 if it only trains."""
        groups, n_folds, seed = self.data.groups, self.settings.folds, self.settings.seed
        if n_folds:
            return assign_parts(self.labels, groups, [1 / n_folds] * n_folds, seed)
        return holdout(self.labels, groups, TEST_SIZE, seed) - 1

    def on(self, device: str) -> "Study":
        """The same study, computed on another device."""
        device_named(device)
        return replace(self, settings=replace(self.settings, device=device))

    def arguments(self, model: str) -> dict[str, Any]:
        """What a model's constructor is given."""
        settings = self.settings
        arguments: dict[str, Any] = {
            "scale": settings.scale,
            "recipe": settings.recipe,
            "random_state": settings.seed,
            "device": settings.device,
        }
        if model != "linear":
            arguments["search"] = settings.search
        if model == "gnn":
            arguments |= {"gene_sets": self.gene_sets, "network": self.network}
            arguments |= {"coexpression": settings.coexpression, "graph": settings.graph}
        return arguments

    def _default_options(self, method: str) -> dict[str, Any]:
        return {"unit": "gene", "rollup": "mean"} | asdict(METHODS[method]()) | self._recipe_options(method)

    def _recipe_options(self, method: str) -> dict[str, Any]:
        return {"steps": recipe_named(self.settings.recipe).ig_steps} if method == "ig" else {}

    def method_options(self, method: str) -> dict[str, Any]:
        """The method's own options, and its pathways where they are not simply a mean of gene scores."""
        options = self._recipe_options(method)
        chosen = self.settings.method_options.get(method, {})
        return options | chosen | ({"pathways": self.pathways} if chosen.get("unit") == "pathway" else {})

    def explain_options(self, method: str) -> dict[str, Any]:
        """What `explain` is given, besides the target."""
        settings = self.settings
        common = {"reference": settings.reference, "seed": settings.seed, "device": settings.device}
        return common | self.method_options(method)

    def with_methods(self, methods: list[str], options: Mapping[str, Any]) -> "Study":
        """The same study with these methods too, each with those of the options that it has."""
        defaults = {name: self._default_options(name) for name in methods}
        chosen = {
            name: {key: value for key, value in options.items() if key in usual and value != usual[key]}
            for name, usual in defaults.items()
        }
        if stray := set(options).difference(*defaults.values()):
            raise InputError(
                f"{some(methods, 20)} has no option {some(sorted(stray))}. `gxai methods` lists the options."
            )
        settings = replace(
            self.settings,
            methods=list(dict.fromkeys([*self.settings.methods, *methods])),
            method_options=self.settings.method_options | chosen,
        )
        return replace(self, settings=settings)


def suitable(methods: list[str], model: str) -> list[str]:
    """The methods that can explain a model."""
    return [name for name in methods if model == "gnn" or not METHODS[name].needs_graph]
