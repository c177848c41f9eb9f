"""Which comparison a run shows. The report, the tables and the exports all ask here."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gxai.analysis.tables import COLUMNS, EVIDENCE
from gxai.tasks.classification import Classification
from gxai.tasks.column_names import likely_control
from gxai.tasks.task import Task

_OF_EXPRESSION = ("differences", "enrichment", "regulators", "module_links")


def control_of(task: Task) -> str | None:
    """The reference; or of two classes, the one that is named like a control, or else the first, as in R."""
    if not isinstance(task, Classification):
        return None
    if task.reference is None and len(task.classes) == 2:
        return likely_control(task.classes)
    return task.reference


def in_order(task: Task) -> list[str]:
    """The contrasts' names, with the control's last."""
    control = control_of(task)
    return sorted((each.name for each in task.contrasts), key=lambda name: name == control)


def control_last(name: str, table: pd.DataFrame, task: Task) -> pd.DataFrame:
    """Within each group of the columns that come before `class`, such as a model and a method."""
    columns, control = COLUMNS.get(name, list(table)), control_of(task)
    if control is None or "class" not in columns or table.empty:
        return table
    keys = [table["class"].to_numpy() == control]
    if before := columns[: columns.index("class")]:
        keys.append(table.groupby(before, sort=False, dropna=False).ngroup().to_numpy())
    return table.iloc[np.lexsort(keys)].reset_index(drop=True)


def controls_last(tables: Mapping[str, pd.DataFrame], task: Task) -> dict[str, pd.DataFrame]:
    return {name: control_last(name, table, task) for name, table in tables.items()}


def as_shown(tables: Mapping[str, pd.DataFrame], task: Task) -> dict[str, pd.DataFrame]:
    """Of two classes, the reference's tests only mirror the other's, and go. A model's explanations of its samples stay."""
    shown = controls_last(tables, task)
    if isinstance(task, Classification) and len(task.classes) == 2:
        for name in shown.keys() & {*_OF_EXPRESSION, "modules"}:
            is_mirror = shown[name]["class"] == task.reference
            if name == "modules":
                is_mirror &= shown[name]["model"] == EVIDENCE
            shown[name] = shown[name][~is_mirror]
    return shown


def t_of_each(differences: pd.DataFrame, task: Task) -> pd.DataFrame:
    """The genes' `t` and `t_q` for every class, even a reference that the table leaves out."""
    tests, control = differences[["class", "gene", "t", "t_q"]], control_of(task)
    if control is None or (tests["class"] == control).any():
        return tests
    return pd.concat([tests, tests.assign(**{"class": control}, t=-tests["t"])], ignore_index=True)
