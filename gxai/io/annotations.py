"""Each sample's class and group, taken from a label table."""

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import muted, note, warn
from gxai.io.labels import LabelTable
from gxai.io.sample_ids import locate_samples

# "None", "null" and "-" are not here: they name real classes, such as untreated or receptor-negative.
_MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "[Not Available]", "[Not Applicable]")


def annotate(
    samples: pd.Index, table: LabelTable, id_column: int, label_column: str | None, group_column: str | None
) -> tuple[pd.Series, pd.Series | None, pd.DataFrame]:
    """The classes, groups and covariates of the samples that have a class, in the order of `samples`."""
    positions = locate_samples(table.cells[id_column], samples)
    if table.names[id_column] in samples.difference(samples[positions[positions >= 0]]):
        raise InputError(
            f"{table.source} starts with sample {table.names[id_column]!r}, not with a header. "
            "Add a first row of column names, such as 'sample' and 'class'."
        )
    rows = table.cells[positions >= 0].set_axis(samples[positions[positions >= 0]])
    group_at = None if group_column is None else table.column(group_column)
    label_at = (
        table.only_class_column({id_column, group_at}) if label_column is None else table.column(label_column)
    )
    if label_at == id_column:
        raise InputError(
            f"Column {label_column!r} of {table.source} holds the sample ids. Name the column of classes."
        )
    labels = _one_value_each(rows, table, label_at).reindex(samples)
    if (absent := table.cells[id_column][positions < 0]).any():
        note(f"{len(absent):,} rows of {table.source} have no expression data: {some(absent, 3)}.")
    if labels.hasnans:
        unlabelled = samples[labels.isna()]
        note(
            f"Left out {len(unlabelled):,} of {len(samples):,} samples with no label: {some(unlabelled, 3)}."
        )
    labels = labels.dropna()
    rows = rows.loc[rows.index.isin(labels.index)]
    groups = (
        None
        if group_at is None
        else _fill_groups(_one_value_each(rows, table, group_at).reindex(labels.index))
    )
    return labels, groups, _covariates(rows.drop(columns=[id_column, label_at]), table).reindex(labels.index)


def _covariates(rows: pd.DataFrame, table: LabelTable) -> pd.DataFrame:
    """The other named columns as text, with "" for a value that is missing or that a sample's rows dispute."""
    named = rows[[at for at in rows if table.names[at] and table.names.count(table.names[at]) == 1]]
    samples = named.mask(named.isin(_MISSING)).groupby(level=0)
    values = samples.first().where(samples.nunique() == 1, "").rename(columns=table.names.__getitem__)
    with muted():
        return pd.DataFrame({name: _merge_spellings(values[name], name) for name in values}, values.index)


def _one_value_each(rows: pd.DataFrame, table: LabelTable, column: int) -> pd.Series:
    """A column's value for each sample that has one."""
    name = table.names[column]
    values = rows[column][~rows[column].isin(_MISSING)]
    if values.empty:
        raise InputError(f"Column {name!r} of {table.source} is empty for every sample. Choose another.")
    values = _merge_spellings(values, name)
    is_conflict = values.groupby(level=0).nunique() > 1
    if is_conflict.any():
        conflicts = is_conflict.index[is_conflict]
        raise InputError(
            f"{table.source} has rows that disagree on {name!r} for {some(conflicts)}: "
            f"{conflicts[0]!r} has {some(values[conflicts[0]].unique())}. Keep one row per sample."
        )
    return values[~values.index.duplicated()].rename(name)


def _merge_spellings(values: pd.Series, name: str) -> pd.Series:
    """Values that differ only in case or spaces take their most frequent spelling."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spelling = {value: usual.setdefault("".join(value.casefold().split()), value) for value in counts.index}
    if merged := [f"{value!r} into {kept!r}" for value, kept in spelling.items() if value != kept]:
        more = f" and {len(merged) - 5:,} more" if len(merged) > 5 else ""
        note(f"Merged spellings in column {name!r}: {', '.join(merged[:5])}{more}.")
    return values.map(spelling)


def _fill_groups(groups: pd.Series) -> pd.Series:
    blank = groups.index[groups.isna()]
    if len(blank):
        warn(
            f"{len(blank):,} samples have no {groups.name!r}: {some(blank)}. Each is taken as a group of its "
            "own. Fill the column in if any of them belong together."
        )
    return groups.fillna({sample: f"{sample} (no group)" for sample in blank})
