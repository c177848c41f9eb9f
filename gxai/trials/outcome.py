"""Running a benchmark's jobs, and their results as tables."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

import pandas as pd

from gxai.evaluate.lead import Lead, interval, lead_of
from gxai.trials.entrants import DULL, OURS, PEER, YOURS
from gxai.trials.trial import LAST, MODEL_ITSELF, Lineup, Trial, Tuning
from gxai.validate.jobs import Finished, run_jobs

COLUMNS = ["data", "model", "method", "seed", "unit", "scope", "metric", "value"]
_KEYS = [each for each in COLUMNS if each not in ("seed", "value")]
_TUNING_SEED = 1000


@dataclass(frozen=True, eq=False)
class Outcome:
    """`finished` has each job's result by its key."""

    lineup: Lineup
    seeds: Sequence[int]
    finished: Finished
    _read: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def tuning_seed(self) -> int:
        return max(self.seeds) + 1 if _TUNING_SEED in self.seeds else _TUNING_SEED

    @cached_property
    def tunings(self) -> dict[tuple[str, str, str], Tuning]:
        """A fixed cohort has no other seed with another truth, so nothing is tuned on it."""
        lineup, seed = self.lineup, self.tuning_seed
        return {
            names: Tuning(*names, seed, lineup.key(*names, seed, "tuning"))
            for names in product(lineup.sources, lineup.models, lineup.entrants)
            if lineup.entrants[names[2]].tuning and lineup.sources[names[0]].fixed is None
        }

    @cached_property
    def trials(self) -> list[Trial]:
        """Those of one model come together, so that a worker trains it once."""
        lineup, found = self.lineup, []
        methods = [MODEL_ITSELF, *lineup.entrants]
        for data, seed, model, method in product(lineup.sources, self.seeds, lineup.models, methods):
            names = data, model, method
            options = self._result(self.tunings[names]).get("best", {}) if names in self.tunings else {}
            found.append(Trial(*names, seed, lineup.key(*names, seed, options), options))
        return found

    def run(self, n_workers: int, scheduler: str | None, after_each: Callable[[], None]) -> None:
        where = self.lineup, self.finished, n_workers, scheduler
        try:
            run_jobs([*self.tunings.values()], *where, "Tuning the peers")
            run_jobs(self.trials, *where, "Measuring the methods", after_each)
        finally:
            LAST.clear()

    def _result(self, job: Trial) -> dict[str, Any]:
        if job.key not in self._read and job.key in self.finished:
            self._read[job.key] = json.loads(str(self.finished[job.key]["result"]))
        return self._read.get(job.key, {"rows": []})

    def results(self) -> pd.DataFrame:
        """Of the jobs that have finished."""
        rows = [
            (job.data, job.model, job.method, job.seed, *row)
            for job in self.trials
            for row in self._result(job)["rows"]
        ]
        return pd.DataFrame(rows, columns=COLUMNS).astype({"value": float})

    def tried(self) -> pd.DataFrame:
        """Every setting of the tuning, and the units that it was chosen for."""
        rows = []
        for job in self.tunings.values():
            for row in (result := self._result(job))["rows"]:
                units = [unit for unit, best in result["best"].items() if best == row["options"]]
                options = ",".join(f"{name}={value}" for name, value in row["options"].items())
                rows.append(vars(job) | row | {"options": options, "chosen": " and ".join(units)})
        return pd.DataFrame(rows, columns=[*COLUMNS[:4], "options", "fa", "ea", "chosen"])

    def notes(self) -> list[str]:
        """What was skipped or left untuned, each once."""
        skipped: dict[tuple[str, str, str], list[str]] = {}
        for job in self.trials:
            if text := self._result(job).get("note"):
                skipped.setdefault((job.method, job.model, text), []).append(f"{job.data} (seed {job.seed})")
        notes, n_cohorts = [], len(self.seeds) * len(self.lineup.sources)
        for (method, model, text), cohorts in skipped.items():
            where = "" if len(cohorts) == n_cohorts else f", for {', '.join(cohorts)}"
            notes.append(f"Skipped {method} on {model}{where}. {text}")
        for job in self.tunings.values():
            if (text := self._result(job).get("note")) and (job.method, job.model, text) not in skipped:
                notes.append(f"On {job.data}, the peers of {job.model} have gxai's default settings. {text}")
        if any(each.tuning for each in self.lineup.entrants.values()):
            fixed = (name for name, each in self.lineup.sources.items() if each.fixed is not None)
            notes += [
                f"On {name}, the peers have gxai's default settings: tuning would use its one truth."
                for name in fixed
            ]
        return list(dict.fromkeys(notes))


def summary_of(results: pd.DataFrame) -> pd.DataFrame:
    """The mean over the seeds, with its 95% interval."""
    rows = [
        (*key, values.mean(), *interval(values.to_numpy()), len(values))
        for key, values in results.groupby(_KEYS, sort=False)["value"]
    ]
    return pd.DataFrame(rows, columns=[*_KEYS, "mean", "low", "high", "n_seeds"])


def leads_of(results: pd.DataFrame, groups: dict[str, str]) -> dict[str, dict[str, Lead]]:
    """On one model, by local FA and EA, paired over the seeds: the user's best method, or else gxai's, against the best of each other group."""
    found = {}
    local = results[(results["scope"] == "local") & results["metric"].isin(["fa", "ea"])]
    for metric, rows in local.groupby("metric", sort=False):
        values = rows.pivot(index="seed", columns="method", values="value")
        best = values.mean().groupby(groups).idxmax()
        first, *others = (group for group in (YOURS, OURS, PEER, DULL) if group in best)
        if others:
            found[metric] = {group: lead_of(values, best[first], best[group]) for group in others}
    return found
