"""What each other cohort says of each finding."""

from functools import cache, cached_property

import numpy as np
import pandas as pd

from gxai.report.results import Ranking, of_ranking
from gxai.store.saved import Saved

REPLICATED, NOT_REPLICATED, NOT_MEASURED, NOT_TESTED = MARKS = (
    "replicated",
    "not replicated",
    "not measured",
    "not tested",
)


class Marks:
    """A gene or a pathway has one mark in a class, whichever ranking lists it."""

    def __init__(self, saved: Saved) -> None:
        self._tables, self._reference = saved.tables, saved.manifest["options"]["reference"]
        self._marks = cache(self._found)

    @cached_property
    def cohorts(self) -> list[str]:
        """Those in which findings were tested."""
        return list(dict.fromkeys(cohort for cohort, _, _ in [*self._best, *self._all]))

    def _parts(self, table: str) -> dict[tuple, pd.DataFrame]:
        rows = self._tables.get(table)
        return {} if rows is None else dict(list(rows.groupby(["cohort", "class", "unit"], sort=False)))

    @cached_property
    def _best(self) -> dict[tuple, pd.DataFrame]:
        return self._parts("replication")

    @cached_property
    def _all(self) -> dict[tuple, pd.DataFrame]:
        """A reference that has no tests of its own has those of the one other class."""
        parts = self._parts("cohort_differences")
        if not parts or self._reference is None or self._tables["differences"]["class"].nunique() > 1:
            return parts
        return parts | {(cohort, self._reference, unit): rows for (cohort, _, unit), rows in parts.items()}

    def of(self, cohort: str, name: str, unit: str, names: pd.Series, ranking: Ranking) -> np.ndarray:
        marks, otherwise = self._marks(cohort, name, unit, ranking)
        return np.array([marks.get(each, otherwise) for each in names.tolist()], object)

    def _found(self, cohort: str, name: str, unit: str, ranking: Ranking) -> tuple[dict[str, str], str]:
        """The marks by name, and that of any other name. The test of a ranking's best genes counts first: among fewer tests, it has more power."""
        best, whole = self._best.get((cohort, name, unit)), self._all.get((cohort, name, unit))
        is_whole = (cohort, name, "gene") in self._all and (unit != "module" or ranking.has_model)
        if unit == "pathway" and is_whole:
            best = None
        elif best is not None and unit in ("module", "pathway"):
            best = of_ranking(best, *ranking)
        marks: dict[str, str] = {}
        for tests in (each for each in (best, whole) if each is not None):
            for own, replicates in zip(
                tests["name"].tolist(), tests["replicates"].eq(True).tolist(), strict=True
            ):
                marks.setdefault(own, REPLICATED if replicates else NOT_REPLICATED)
        return marks, NOT_MEASURED if is_whole else NOT_TESTED

    def beside(self, rows: pd.DataFrame, name: str, unit: str, ranking: Ranking) -> pd.DataFrame:
        """With the column `marks`, which has one for each cohort."""
        found = [self.of(cohort, name, unit, rows[unit], ranking).tolist() for cohort in self.cohorts]
        return rows.assign(
            marks=pd.Series([[each[at] for each in found] for at in range(len(rows))], rows.index, object)
        )
