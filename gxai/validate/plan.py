"""The trainings that a validation needs, and their results."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from gxai.analysis.problem import Problem
from gxai.validate.jobs import Arrays, Finished, Job
from gxai.validate.network_enrichment import network_gains
from gxai.validate.nulls import Shuffling, nulls
from gxai.validate.removal import removal
from gxai.validate.repeats import repeat
from gxai.validate.snapshots import Keyed, by_output

# They share all that needs no labels. With more, fewer workers could help.
_SHUFFLES_PER_JOB = 10
_MOST_SHUFFLED_REPEATS = 5


@dataclass
class Plan:
    """One model's jobs."""

    methods: list[str]
    nulls: list[Job]
    repeats: list[Job]
    shuffled_repeats: list[Job] = field(default_factory=list)
    removal: list[Job] = field(default_factory=list)
    enrichment: list[Job] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        problem: Problem,
        model: str,
        methods: list[str],
        shuffling: Shuffling,
        numbers: list[int],
        n_repeats: int,
    ) -> Self:
        def job(work: Callable[..., Arrays], explained: list[str] = methods, **arguments: Any) -> Job:
            return Job.of(problem, work, model, explained, **arguments)

        parts = (numbers[at : at + _SHUFFLES_PER_JOB] for at in range(0, len(numbers), _SHUFFLES_PER_JOB))
        plan = cls(
            methods,
            [job(nulls, shuffling=shuffling, numbers=each, with_places=True) for each in parts],
            [job(repeat, number=at) for at in range(n_repeats)],
        )
        if methods:
            n_shuffled = min(n_repeats, _MOST_SHUFFLED_REPEATS)
            plan.shuffled_repeats = [job(repeat, number=at, shuffling=shuffling) for at in range(n_shuffled)]
            plan.removal = [job(removal, methods[:1])]
        if model == problem.settings.graph_model:
            plan.enrichment = [job(network_gains, [], strata=shuffling.strata)]
        return plan

    @property
    def jobs(self) -> list[Job]:
        return self.nulls + self.repeats + self.shuffled_repeats + self.removal + self.enrichment

    def null_scores(self, finished: Finished) -> np.ndarray:
        return np.array([arrays[f"{number}/score"] for arrays, number in self._each_null(finished)])

    def null_evidence(self, finished: Finished, family: str) -> Iterator[dict[int, Keyed]]:
        return (by_output(arrays, f"{number}/{family}") for arrays, number in self._each_null(finished))

    def null_places(self, finished: Finished, family: str) -> dict[int, Keyed]:
        """Of the shuffle that `shuffled_repeats` repeat."""
        return by_output(finished[self.nulls[0].key], f"places/{family}")

    def _each_null(self, finished: Finished) -> Iterator[tuple]:
        for job in self.nulls:
            arrays = finished[job.key]
            yield from ((arrays, number) for number in job.arguments["numbers"])
