"""The trainings that a validation needs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gxai.study.study import Study, suitable
from gxai.study.validation.jobs import Job
from gxai.study.validation.nulls import null
from gxai.study.validation.removal import removal
from gxai.study.validation.repeats import CONTROLS, repeat


@dataclass(frozen=True)
class Plan:
    """Jobs by model. `repeats` also holds the controls of a GNN."""

    methods: dict[str, list[str]]
    nulls: dict[str, list[Job]]
    repeats: dict[str, list[Job]]
    removals: dict[str, Job]

    @classmethod
    def of(
        cls,
        study: Study,
        folds: np.ndarray,
        strata: list[int],
        wanted: list[str],
        n_shuffles: int,
        n_repeats: int,
    ) -> Self:
        methods = {model: suitable(wanted, model) for model in study.settings.models}
        split, controls = {"folds": folds.tolist()}, CONTROLS.values() if "gnn" in methods else ()
        options = study.settings.method_options

        def numbered(model: str, count: int) -> list[dict]:
            # With their options, so that a job is done again when those change.
            own = {name: options.get(name, {}) for name in methods.get(model, [])}
            return [{"model": model, "methods": own, "number": at} for at in range(count)]

        return cls(
            methods,
            nulls={
                model: [Job(null, each | split | {"strata": strata}) for each in numbered(model, n_shuffles)]
                for model in methods
            },
            repeats={
                model: [Job(repeat, each) for each in numbered(model, n_repeats)]
                for model in [*methods, *controls]
            },
            removals={
                model: Job(
                    removal,
                    {"model": model, "method": names[0], "options": options.get(names[0], {})} | split,
                )
                for model, names in methods.items()
                if names
            },
        )

    @property
    def jobs(self) -> list[Job]:
        numbered = [job for jobs in (*self.nulls.values(), *self.repeats.values()) for job in jobs]
        return [*self.removals.values(), *numbered]
