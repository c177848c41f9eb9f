"""Each sample's class and group, taken from a label table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import muted, note, warn
from gxai.io.samples.barcodes import is_patient_barcode
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.outcomes import numbers_of, survival_of
from gxai.io.samples.sample_ids import SampleFinder

# "None", "null" and "-" are not here: they name real classes, such as untreated or receptor-negative.
MISSING = (
    *("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>", "'--"),
    *("[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Unknown]", "[Discrepancy]"),
)

Where = Mapping[str, Any]  # for each column, a value or several


@dataclass(frozen=True, eq=False)
class Annotations:
    """What is known of the samples that have a class, indexed by their ids."""

    labels: pd.Series
    groups: pd.Series | None
    covariates: pd.DataFrame
    outcome: pd.Series | pd.DataFrame | None = None  # `labels` is then its number or time, as text

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(None if each is None else each[rows] for each in vars(self).values()))

    def with_outcome(self, event_column: str | None, event_value: object | None) -> Self:
        """The labels read as numbers; with a column of events, as times."""
        if event_column is None:
            outcome, others = numbers_of(self.labels).dropna(), self.covariates
            if n_missing := len(self.labels) - len(outcome):
                note(f"Left out {n_missing:,} more samples whose {self.labels.name!r} is not known.")
        else:
            outcome = survival_of(self.labels, self.covariates[event_column], event_value)
            others = self.covariates.drop(columns=event_column)
        return replace(
            replace(self, covariates=others).take(self.labels.index.isin(outcome.index)), outcome=outcome
        )

    def of_classes(self, classes: str | Sequence[str] | None) -> Self:
        """The samples of these classes, or all for none. A name that is no class may list several."""
        known = {_spelling_key(name): name for name in self.labels.unique()}
        given = [classes] if isinstance(classes, str) else map(str, classes or ())
        names = [
            part for name in given for part in ([name] if _spelling_key(name) in known else name.split(","))
        ]
        if not names:
            return self
        for name in names:
            if _spelling_key(name) not in known:
                raise unknown("class", name.strip(), known.values())
        is_kept = self.labels.isin([known[_spelling_key(name)] for name in names]).to_numpy()
        if not is_kept.all():
            others = self.labels[~is_kept]
            note(f"Left out {len(others):,} samples of other classes: {some(others.unique())}.")
        return self.take(is_kept)


def chosen_rows(table: LabelTable, where: Where) -> np.ndarray:
    """True for the rows that have, in each of these columns, one of its values."""
    is_chosen = np.ones(len(table.cells), bool)
    for name, wanted in where.items():
        cells = table.cells[table.column(name)]
        known = pd.Series({value: _spelling_key(value).removesuffix(".0") for value in cells.unique()})
        keys = {_spelling_key(str(each)).removesuffix(".0"): each for each in np.atleast_1d(wanted)}
        for key in set(keys) - set(known):
            raise unknown(f"value in column {name!r} named", keys[key], known.index)
        is_chosen &= cells.isin(known.index[known.isin(keys)]).to_numpy()
    if not is_chosen.any():
        raise InputError(f"No row of {table.source} meets every --where. Leave one out.")
    if where:
        note(f"Kept {is_chosen.sum():,} of the {len(is_chosen):,} rows of {table.source}, by {some(where)}.")
    return is_chosen


def annotate(
    samples: pd.Index,
    table: LabelTable,
    id_column: int,
    label_column: str | None,
    group_column: str | None,
    where: Where,
) -> Annotations:
    """The classes, groups and covariates of the samples that have a class, in the order of `samples`."""
    rows = rows_by_sample(samples, table, id_column)
    rows = rows[chosen_rows(replace(table, cells=rows), where)]
    samples = samples[samples.isin(rows.index)] if where else samples
    group_at = None if group_column is None else table.column(group_column)
    label_at = (
        table.only_class_column({id_column, group_at}) if label_column is None else table.column(label_column)
    )
    if label_at == id_column:
        raise InputError(
            f"Column {label_column!r} of {table.source} holds the sample ids. Name the column of classes."
        )
    labels = _one_value_each(rows, table, label_at).reindex(samples.rename(None))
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
    covariates = _covariates(rows.drop(columns=[id_column, label_at]), table)
    return Annotations(labels, groups, covariates.reindex(labels.index))


def rows_by_sample(samples: pd.Index, table: LabelTable, id_column: int) -> pd.DataFrame:
    """The table's rows under the ids of the samples that they describe."""
    ids = table.cells[id_column]
    found = SampleFinder(samples).find(ids)
    pairs = [(row, at) for row, name in enumerate(ids) for at in found.get(name, ())]
    rows = table.cells.iloc[[row for row, _ in pairs]].set_axis(samples[[at for _, at in pairs]])
    if table.names[id_column] in samples.difference(rows.index):
        raise InputError(
            f"{table.source} starts with sample {table.names[id_column]!r}, not with a header. "
            "Add a first row of column names, such as 'sample' and 'class'."
        )
    if (absent := ids[~ids.isin(found)]).any():
        note(f"{len(absent):,} rows of {table.source} have no expression data: {some(absent, 3)}.")
    _report_loose_matches(rows[id_column], table.source)
    if shared := [name for name, positions in found.items() if len(positions) > 1]:
        warn(
            f"{len(shared):,} rows of {table.source} each label several vials of one sample: {some(shared, 3)}. "
            "Keep those on one side of the split with --group-column."
        )
    return rows


def _report_loose_matches(ids: pd.Series, source: str) -> None:
    loose = [(sample, name) for sample, name in ids.items() if sample != name]
    if loose:
        note(
            f"Matched {len(loose):,} ids that {source} writes otherwise, such as {loose[0][0]!r} with {loose[0][1]!r}."
        )
    if any(is_patient_barcode(sample) != is_patient_barcode(name) for sample, name in loose):
        note(
            "A patient's barcode stands for their tumour: not for normal tissue, and for nothing if they "
            "have tumours of several types."
        )


def _covariates(rows: pd.DataFrame, table: LabelTable) -> pd.DataFrame:
    """The other named columns as text, with "" for a value that is missing or that a sample's rows dispute."""
    named = rows[[at for at in rows if table.names[at] and table.names.count(table.names[at]) == 1]]
    samples = named.mask(named.isin(MISSING)).groupby(level=0)
    values = samples.first().where(samples.nunique() == 1, "").rename(columns=table.names.__getitem__)
    with muted():
        return pd.DataFrame({name: merge_spellings(values[name], name) for name in values}, values.index)


def _one_value_each(rows: pd.DataFrame, table: LabelTable, column: int) -> pd.Series:
    """A column's value for each sample that has one."""
    name = table.names[column]
    values = rows[column][~rows[column].isin(MISSING)]
    if values.empty:
        raise InputError(f"Column {name!r} of {table.source} is empty for every sample. Choose another.")
    values = merge_spellings(values, name)
    is_conflict = values.groupby(level=0).nunique() > 1
    if is_conflict.any():
        conflicts = is_conflict.index[is_conflict]
        raise InputError(
            f"{table.source} has rows that disagree on {name!r} for {some(conflicts)}: "
            f"{conflicts[0]!r} has {some(values[conflicts[0]].unique())}. Keep one row per sample."
        )
    return values[~values.index.duplicated()].rename(name)


def _spelling_key(value: str) -> str:
    return "".join(value.casefold().split())


def merge_spellings(values: pd.Series, name: str) -> pd.Series:
    """Values that differ only in case or spaces take their most frequent spelling."""
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    spelling = {value: usual.setdefault(_spelling_key(value), value) for value in counts.index}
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
