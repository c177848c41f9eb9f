"""What the report reads from a run."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from gxai.analysis.derived import DERIVED, annotations
from gxai.analysis.tables import COLUMNS, EVIDENCE, GROUP
from gxai.attribute.registry import method_class
from gxai.core.errors import InputError, known_names, unknown
from gxai.models.registry import short_name
from gxai.report.codes import code_key
from gxai.store.saved import Saved
from gxai.tasks.metrics import METRICS, Metric
from gxai.tasks.outcomes import SIDES


class Results(Protocol):
    """A run, as far as the report knows it."""

    manifest: dict[str, Any]

    @property
    def table(self) -> Callable[[str], pd.DataFrame]: ...


class Ranking(NamedTuple):
    """A model with a method of explanation, or the tests of expression, which need neither."""

    model: str
    method: str

    @property
    def has_model(self) -> bool:
        return self.model != EVIDENCE

    @property
    def short(self) -> str:
        if not self.has_model:
            return "Expression alone"
        return f"{short_name(self.model)}, {method_class(self.method).title}"

    @property
    def title(self) -> str:
        if not self.has_model:
            return "expression alone, with no model"
        return f"the {short_name(self.model)}, explained by {method_class(self.method).title}"


BY_EXPRESSION = Ranking(EVIDENCE, EVIDENCE)


def table_of(saved: Saved, name: str) -> pd.DataFrame:
    """A saved table, or one that has no file."""
    if name in COLUMNS:
        return saved.table(name)
    if name == "sample_codes":
        return code_key(saved)
    if name == "annotations":
        return annotations(saved.problem or saved.analysis.problem)
    if name not in DERIVED:
        raise unknown("table", name, [*COLUMNS, *DERIVED, "annotations", "sample_codes"])
    return DERIVED[name](saved.analysis)


def metric_of(run: Results) -> Metric:
    return METRICS[run.table("performance")["metric"].iloc[0]]


def side_names(run: Results) -> dict[str, str]:
    """The tables' "high" and "low" are sides of the outcome, and must not be taken for groups by predicted risk."""
    return dict(zip(SIDES, metric_of(run).sides, strict=False))


def of_ranking(table: pd.DataFrame, model: str, method: str) -> pd.DataFrame:
    return table[(table["model"].to_numpy() == model) & (table["method"].to_numpy() == method)]


class Rankings:
    """A large table's rows by ranking, class and subtype. Searching its text for each would take a tenth of a report."""

    def __init__(self, table: pd.DataFrame) -> None:
        self._table = table
        self._rows = table.assign(subtype=table.get("subtype", 0)).groupby(GROUP, sort=False).indices

    def classes(self, ranking: Ranking) -> list[str]:
        firsts = sorted(rows[0] for key, rows in self._rows.items() if key[:2] == ranking)
        return self._table["class"].iloc[firsts].unique().tolist()

    def rows(self, ranking: Ranking, name: str, subtype: int = 0) -> pd.DataFrame:
        return self._table.iloc[self._rows.get((*ranking, name, subtype), [])]


def of_class(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table[table["class"].to_numpy() == name]


def narrowed(table: pd.DataFrame, what: str, **wanted: object) -> pd.DataFrame:
    """The rows with these values. None stands for the first value that there is."""
    if table.empty:
        raise InputError(f"The run has no {what} to draw.")
    rows = np.arange(len(table))
    for column, value in wanted.items():
        column = "class" if column == "target" else column
        codes, known = pd.factorize(table[column].to_numpy()[rows])
        names = list(map(str, known))
        chosen = names[0] if value is None else known_names(f"{column} with {what}:", str(value), names)[0]
        rows = rows[codes == names.index(chosen)]
    return table.iloc[rows]
