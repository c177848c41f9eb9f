"""What the figures read from a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from gxai.core.errors import InputError, known_names
from gxai.core.metrics import METRICS, Metric
from gxai.models.registry import MODELS


class Results(Protocol):
    """A run, as far as the report knows it."""

    manifest: dict[str, Any]

    @property
    def table(self) -> Callable[[str], pd.DataFrame]: ...


@dataclass(frozen=True)
class About:
    """What the report needs to know of a run, besides its tables."""

    title: str
    filled: list[str]  # the tables that have rows
    rankings: list[tuple[str, str]]  # models with their methods; the first leads
    doubted: list[str]  # the models that are no better than chance
    has_groups: bool
    validation: dict[str, Any] | None
    warnings: list[str]
    genes: list[str]  # all in the data, kept or not
    patients: dict[str, int]  # in each class, and under "" in all
    normalisation: str  # of counts
    has_blocks: bool
    has_known_graph: bool
    has_tested_modules: bool
    is_survival: bool
    people: str  # "samples", "donors" or "patients"

    @property
    def lead(self) -> str:
        return ranking_in_words(*self.rankings[0])


def ranking_in_words(model: str, method: str) -> str:
    titles = {"ig": "Integrated Gradients", "gnnexplainer": "GNNExplainer"}
    return f"the {MODELS[model].title}, explained by {titles.get(method, method)}"


def metric_of(run: Results) -> Metric:
    return METRICS[run.table("performance")["metric"].iloc[0]]


def of_ranking(table: pd.DataFrame, model: str, method: str) -> pd.DataFrame:
    return table[(table["model"] == model) & (table["method"] == method)]


def narrowed(table: pd.DataFrame, what: str, **wanted: object) -> pd.DataFrame:
    """The rows with these values. None stands for the first value that there is."""
    for column, value in wanted.items():
        if table.empty:
            break
        column = "class" if column == "target" else column
        known = table[column].astype(str)
        chosen = (
            known.iloc[0]
            if value is None
            else known_names(f"{column} with {what}:", str(value), known.unique())[0]
        )
        table = table[known == chosen]
    if table.empty:
        raise InputError(f"The run has no {what} to draw.")
    return table
