"""What an analysis is computed from. A simulation's truth is no part of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gxai.analysis.settings import USUAL_HOLDOUT, Settings
from gxai.attribute.baselines import class_position
from gxai.core.device import device_named
from gxai.core.errors import InputError, some
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import muted
from gxai.core.seeds import derive
from gxai.evidence.scaling import Scaling
from gxai.models.foreign import needs_code
from gxai.models.groundwork import Groundwork
from gxai.models.preparation import fit_scaling
from gxai.models.preprocessing import Preprocessor
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.covariates import encoded
from gxai.tasks.dataset import Dataset, task_of
from gxai.tasks.task import Contrast, Task

_FOLDS, _FOLDS_IF_LARGE, _LARGE_TABLE = 5, 3, 20_000_000
# With few patients the luck of one split matters, so cross-validation is repeated, if that is cheap.
_ROUNDS_IF_SMALL, _FEW_PATIENTS, _SMALL_TABLE = 3, 60, 300_000


class Knowledge(NamedTuple):
    gene_sets: GeneSets | None
    network: pd.DataFrame | None
    pathways: GeneSets | None
    regulators: pd.DataFrame | None


class Normalised(NamedTuple):
    scaling: Scaling
    expressed: np.ndarray  # positions of genes
    sizes: np.ndarray


@dataclass(frozen=True, eq=False)
class Problem:
    data: Dataset
    task: Task
    settings: Settings
    gene_sets: GeneSets | None = None
    network: pd.DataFrame | None = None
    pathways: GeneSets | None = None
    regulators: pd.DataFrame | None = None
    asked: Comparisons | None = None  # by a design
    estimators: Mapping[str, Any] = field(default_factory=dict)  # the user's own, unfitted
    given_folds: np.ndarray | None = None
    message_passing: bool = True  # whether the GNN tries it
    # Members' groundwork, kept where many outcomes are to be learned from the same samples.
    groundworks: dict[tuple[bytes, int], Groundwork] | None = None

    @classmethod
    def of(cls, data: Dataset, settings: Settings, **others: Any) -> Self:
        task = task_of(data, settings.reference)
        if settings.adjust and data.covariates is not None:
            task = replace(task, covariates=encoded(data.covariates[settings.adjust], settings.numeric))
        if settings.models and not settings.folds and not settings.holdout:
            settings = _with_folds(settings, task, data.frame.size)
        return cls(data, task, settings, **others)

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(self.gene_sets, self.network, self.pathways, self.regulators)

    @cached_property
    def normalised(self) -> Normalised:
        """The whole cohort, for its tests and figures. Each model has its own, from its training samples."""
        values, genes = self.data.frame.to_numpy(np.float32), self.data.frame.columns
        recipe = replace(self.settings.training, take_logarithm=True)
        smallest = (self.asked or self.task).smallest_group
        # Models say the same of themselves, and a problem with given folds is of a run that has said it.
        with muted(bool(self.settings.models) or self.given_folds is not None):
            scaling, expressed = fit_scaling(values, genes, self.settings.scale, recipe, smallest)
        return Normalised(scaling, expressed, scaling.sizes(values))

    def logarithms(self, genes: Any, rows: Any = slice(None)) -> pd.DataFrame:
        """The samples at these positions x the named genes, normalised and on a log scale."""
        scaling, _, sizes = self.normalised
        table = self.data.frame.iloc[rows][genes]
        return pd.DataFrame(
            scaling.applied(table.to_numpy(np.float32), sizes[rows]), table.index, table.columns
        )

    def logarithms_of(self, values: np.ndarray, genes: Any) -> pd.Series:
        """The same for any one sample, from a row of values in the order of `inputs`."""
        scaling, columns = self.normalised.scaling, self.data.frame.columns
        own = values[None, : len(columns)]
        return pd.Series(scaling.applied(own[:, columns.get_indexer(genes)], scaling.sizes(own))[0], genes)

    @property
    def has_replicates(self) -> bool:
        """Cells of unknown donors are none, so nothing can be tested on them."""
        return not self.settings.cells or self.data.groups is not None

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """What estimators read: the genes, and then any covariates to adjust for."""
        frame, covariates = self.data.frame, self.task.covariates
        return frame if covariates is None else pd.concat([frame, covariates], axis=1).copy()

    @property
    def unadjusted(self) -> Self:
        """The same split, for the genes alone."""
        return replace(
            self, task=replace(self.task, covariates=None), given_folds=self.rounds, groundworks=None
        ).but(adjust=[])

    @property
    def sharing(self) -> Self:
        """The same, for several models that share their groundwork, if there is room to keep it."""
        return replace(self, groundworks={}) if self.data.frame.size < _LARGE_TABLE // 4 else self

    @cached_property
    def rounds(self) -> np.ndarray:
        """Rounds x samples: the fold in which each is tested, or -1 if it only trains."""
        settings = self.settings
        if self.given_folds is not None:
            return np.atleast_2d(self.given_folds)
        if not settings.models:
            return np.full((1, len(self.data.frame)), -1)
        if not settings.folds:
            assert settings.holdout
            return -self.task.split([settings.holdout, 1 - settings.holdout], settings.seed)[None]
        seeds = [settings.seed, *(derive(settings.seed, "round", at) for at in range(1, settings.rounds))]
        return np.stack([self.task.split([1 / settings.folds] * settings.folds, seed) for seed in seeds])

    @property
    def folds(self) -> np.ndarray:
        return self.rounds[0]

    @property
    def unseen(self) -> list[np.ndarray]:
        """For each member, the samples that it is not trained on."""
        return [folds == fold for folds in self.rounds for fold in range(folds.max() + 1)]

    @property
    def names(self) -> list[str]:
        return [contrast.name for contrast in self.task.contrasts]

    def contrast(self, name: object) -> Contrast:
        return self.task.sides[class_position(self.task.side_names, name)]

    def but(self, **settings: Any) -> Self:
        """The same data and split, with other settings."""
        device_named(settings.get("device", "cpu"))
        return replace(self, settings=replace(self.settings, **settings))

    def check_trainable(self, *models: str) -> None:
        if retired := [name for name in models if name in self.settings.retired]:
            raise InputError(
                f"This would train the run's {some(retired)} again, but an earlier release trained it in another way. "
                "Run the analysis again."
            )
        if absent := [name for name in models if name in self.settings.own and name not in self.estimators]:
            raise needs_code(absent[0])

    def estimator(self, model: str) -> Any:
        knowledge = {"gene_sets": self.gene_sets, "network": self.network}
        training = {"random_state": self.settings.seed, "message_passing": self.message_passing}
        run = vars(self.settings) | knowledge | training
        if model not in self.settings.own:
            return self.settings.model(model).make(self.task.kind, **run)
        from gxai.models.own import for_run  # scikit-learn is slow to import

        self.check_trainable(model)
        return for_run(self.estimators[model], self.task.kind, run)

    def groundwork(self, seen: np.ndarray, known: Preprocessor | None = None) -> Groundwork:
        """What a member learns from these samples before it looks at their outcomes. `known` has learned from them already."""
        settings, task = self.settings, self.task.take(seen)
        kept = {} if self.groundworks is None else self.groundworks
        if (key := (seen.tobytes(), task.smallest_group)) not in kept:
            kept[key] = Groundwork.of(self.inputs[seen], settings.scale, settings.training, task, known)
        return kept[key]

    def method_options(self, method: str) -> dict[str, Any]:
        options = self.settings.options_of(method)
        return options | ({"pathways": self.pathways} if options["unit"] == "pathway" else {})

    def explain_options(self, method: str) -> dict[str, Any]:
        """What `explain` is given, besides the target."""
        common = {name: getattr(self.settings, name) for name in ("reference", "seed", "device")}
        return common | self.method_options(method)


def _with_folds(settings: Settings, task: Task, n_values: int) -> Settings:
    fewest = min(len(np.unique(task.patient_codes[each.samples])) for each in task.sides)
    folds = max(2, min(fewest, _FOLDS_IF_LARGE if n_values > _LARGE_TABLE else _FOLDS))
    try:
        task.split([1 / folds] * folds, settings.seed)
    except InputError:  # a tiny class may still allow one uneven split
        return replace(settings, holdout=USUAL_HOLDOUT)
    is_small = task.n_patients <= _FEW_PATIENTS and n_values <= _SMALL_TABLE
    return replace(settings, folds=folds, rounds=_ROUNDS_IF_SMALL if is_small else 1)
