"""The trainings that a validation needs, and their results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from gxai.analysis.problem import Problem
from gxai.validate.jobs import Finished, Job
from gxai.validate.network_enrichment import gathering
from gxai.validate.nulls import nulls
from gxai.validate.removal import removal
from gxai.validate.repeats import repeat, unrepeated
from gxai.validate.snapshots import Keyed, by_output

# They share all that needs no labels. With more, fewer workers could help.
_SHUFFLES_PER_JOB = 10
_MOST_SHUFFLED_REPEATS = 5


@dataclass(frozen=True)
class Plan:
    """One model's jobs."""

    methods: list[str]
    nulls: list[Job]
    repeats: list[Job]
    shuffled_repeats: list[Job]
    shuffled_run: list[Job]
    removal: list[Job]
    gathering: list[Job]

    @classmethod
    def of(
        cls,
        problem: Problem,
        model: str,
        methods: list[str],
        strata: list[int],
        numbers: list[int],
        n_repeats: int,
    ) -> Self:
        steps = range(0, len(numbers), _SHUFFLES_PER_JOB)
        n_shuffled = min(n_repeats, _MOST_SHUFFLED_REPEATS) * bool(methods)
        return cls(
            methods,
            [
                Job.of(
                    problem,
                    nulls,
                    model,
                    methods,
                    strata=strata,
                    numbers=numbers[at : at + _SHUFFLES_PER_JOB],
                )
                for at in steps
            ],
            [Job.of(problem, repeat, model, methods, number=at) for at in range(n_repeats)],
            [Job.of(problem, repeat, model, methods, number=at, strata=strata) for at in range(n_shuffled)],
            [Job.of(problem, unrepeated, model, methods, strata=strata)] * bool(methods),
            [Job.of(problem, removal, model, methods[:1])] * bool(methods),
            [Job.of(problem, gathering, model, [], strata=strata)] * (model == "gnn"),
        )

    @property
    def jobs(self) -> list[Job]:
        return [
            *self.nulls,
            *self.repeats,
            *self.shuffled_repeats,
            *self.shuffled_run,
            *self.removal,
            *self.gathering,
        ]

    def null_scores(self, finished: Finished) -> np.ndarray:
        return np.array([arrays[f"{number}/score"] for arrays, number in self._each_null(finished)])

    def null_evidence(self, finished: Finished, family: str) -> Iterator[dict[int, Keyed]]:
        return (by_output(arrays, f"{number}/{family}") for arrays, number in self._each_null(finished))

    def _each_null(self, finished: Finished) -> Iterator[tuple]:
        for job in self.nulls:
            arrays = finished[job.key]
            yield from ((arrays, number) for number in job.arguments["numbers"])
