"""Which samples are of one patient, where the user has not said."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.core.groups import joined_groups
from gxai.core.messages import METHODS, note
from gxai.io.samples.barcodes import patient_in
from gxai.io.samples.cells import are_unknown
from gxai.io.samples.covariates import as_text
from gxai.io.samples.single_cells import are_cells
from gxai.tasks.column_names import is_status, names_batches, names_libraries, names_lineages, names_patients
from gxai.tasks.dataset import Dataset, source_of

OPT_OUT = "--group-column names another column, and --group-column none takes every sample as independent."


def is_none(column: object) -> bool:
    """Whether the user opts out, in place of naming a column."""
    return isinstance(column, str) and column.casefold() == "none"


def without_patients(data: Dataset) -> Dataset:
    """For a user who says that the samples are independent."""
    return replace(data, groups=None, _source=replace(source_of(data), is_independent=True))


def with_patients(data: Dataset) -> Dataset:
    """From a column that names them, or from the samples' barcodes."""
    if data.groups is not None:
        known = _known(data.groups)
        return data if (known != "").all() else replace(data, groups=joined_groups(known).rename(known.name))
    if source_of(data).is_independent:
        return data
    column = patient_column(data)
    barcodes = data.frame.index.to_series().astype(str).map(patient_in)
    shown_by = {} if column is None else {f"column {column.name!r}": column}
    if _repeats(barcodes):
        shown_by["their barcodes"] = barcodes
    if not shown_by:
        return data
    groups = joined_groups(*shown_by.values()).rename("patient" if column is None else column.name)
    note(
        f"The {len(groups):,} samples fall into {groups.nunique():,} groups, by {' and '.join(shown_by)}. "
        "A group counts once, and stays on one side of every split.",
        METHODS,
        advice=OPT_OUT,
    )
    return replace(data, groups=groups)


def patient_column(data: Dataset) -> pd.Series | None:
    """A column named for patients; for cells, one named for their libraries; or else one that behaves like patients."""
    known = {} if data.covariates is None else data.covariates
    columns = [each for name in known if _repeats(each := _known(known[name]))]
    found = [each for each in columns if names_patients(each.name) and not is_status(each.unique())]
    if are_cells(data):
        found = found or [each for each in columns if names_libraries(each.name)]
        found = [each for each in found if _replicates_a_class(each, data.labels)]
    elif not found and data.labels is not None:
        found = [each for each in columns if _is_nested(each, data.labels)]
    # Of mice that carry patients' tumours, the patients.
    return min(found, key=lambda each: each.nunique() + (each == "").sum(), default=None)


def _known(column: pd.Series) -> pd.Series:
    """Samples whose patient is "unknown" are not one patient's."""
    text = as_text(column)
    return text.mask(are_unknown(text) | text.str.fullmatch(r"\W*not\W?applicable\W*", case=False), "")


def _repeats(column: pd.Series) -> bool:
    given = column[column != ""]
    return 1 < given.nunique() < len(given) or (given.nunique() == 1 and 1 < len(given) < len(column))


def _replicates_a_class(column: pd.Series, labels: pd.Series | None) -> bool:
    return labels is None or column.groupby(labels).nunique().max() > 1


def _is_nested(column: pd.Series, labels: pd.Series) -> bool:
    """Many small sets that each lie within one class were given their class together, whatever they are called."""
    column = column[column != ""]
    sizes = column.value_counts()
    if names_batches(column.name) or len(sizes) < 2 * labels.nunique():
        return False
    are_many = len(sizes) >= 3 * labels.nunique() and 2 <= sizes.median() <= max(10, len(labels) / 10)
    if not (are_many or names_lineages(column.name)):
        return False
    is_measured = np.isfinite(pd.to_numeric(column.str.replace(",", "."), errors="coerce")).all()
    if is_measured and column.str.contains(r"[.,]").any():
        return False
    return bool(labels[column.index].groupby(column).nunique().max() == 1)
