"""Patients in thirds by their held-out risk, and how long each third survived."""

import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy

from gxai.analysis.results import Analysis

RISK_GROUPS = ("low", "middle", "high")
_IN_A_YEAR = {"day": 365.25, "week": 52.18, "month": 12}
_LEAST_FOLLOWED = 0.1  # of the patients; beyond that time a curve rests on too few


@dataclass(frozen=True, eq=False)
class RiskGroups:
    """`patients` has each one's time, event and value. Times are in years where their column names a unit."""

    patients: pd.DataFrame
    column: str
    unit: str

    @classmethod
    def of(cls, analysis: Analysis, model: str) -> Self:
        problem, rows = analysis.problem, analysis.tables["predictions"].query("model == @model")
        rows = rows.assign(patient=problem.task.patient_codes, time=rows["label"].astype(float))
        patients = (
            rows.query("split == 'test'")
            .groupby(["patient", "time", "event"], as_index=False)["value"]
            .mean()
        )
        column = problem.settings.survival.get("time", "time")
        words = re.findall("[A-Z]?[a-z]+|[A-Z]+", column)
        lengths = [
            _IN_A_YEAR[each] for word in words if (each := word.lower().removesuffix("s")) in _IN_A_YEAR
        ]
        if len(lengths) == 1 and patients["time"].quantile(1 - _LEAST_FOLLOWED) >= 3 * lengths[0]:
            return cls(patients.assign(time=patients["time"] / lengths[0]), column, "years")
        return cls(patients, column, "")

    def group_of(self, values: Any) -> Any:
        ordered = np.sort(self.patients["value"])
        firsts = len(ordered) * np.array([1, 2]) // 3
        return np.array(RISK_GROUPS)[((ordered[firsts - 1] + ordered[firsts]) / 2).searchsorted(values)]

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        found = dict(list(self.patients.groupby(self.group_of(self.patients["value"]))))
        return {name: found[name] for name in RISK_GROUPS if name in found}

    @cached_property
    def times(self) -> np.ndarray:
        """Round times from 0, until about the last at which enough patients are still followed."""
        end = self.patients["time"].quantile(1 - _LEAST_FOLLOWED) or self.patients["time"].max() or 1
        steps = 10 ** np.floor(np.log10(end / 7)) * np.array([1, 2, 5, 10])
        step = steps[steps >= end / 7][0]
        return step * np.arange(np.ceil(end / step) + 1)

    def curve(self, group: str) -> pd.DataFrame:
        """Kaplan and Meier's estimate by time, with Greenwood's log-log 95% interval, which is NaN at 0 and 1."""
        own = self.groups[group]
        found = scipy.stats.ecdf(scipy.stats.CensoredData.right_censored(own["time"], own["event"] == 0)).sf
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            low, high = (each.probabilities for each in found.confidence_interval(method="log-log"))
        table = pd.DataFrame({"survival": found.probabilities, "low": low, "high": high}, found.quantiles)
        return table if 0 in table.index else pd.concat([pd.DataFrame({"survival": [1.0]}, [0.0]), table])

    def observed(self, group: str) -> dict[str, Any]:
        """At the latest of the times that a quarter of the cohort, and some of every group, was followed for."""
        limit = min(
            self.patients["time"].quantile(0.75), *(each["time"].max() for each in self.groups.values())
        )
        time, curve, own = self.times[self.times <= limit][-1] or limit, self.curve(group), self.groups[group]
        counts = {
            "n_patients": len(own),
            "n_events": int(own["event"].sum()),
            "n_at_risk": int((own["time"] >= time).sum()),
        }
        reached = {
            name: None if np.isnan(each) else float(each) for name, each in curve.loc[:time].iloc[-1].items()
        }
        return counts | {"time": float(time), "unit": self.unit, "column": self.column} | reached
