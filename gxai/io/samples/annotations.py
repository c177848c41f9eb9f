"""Each sample's class and group, taken from a label table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import METHODS, muted, note, warn
from gxai.io.samples.barcodes import is_patient_barcode
from gxai.io.samples.cells import are_missing, merge_spellings, numbers_of, spelling_key
from gxai.io.samples.conditions import Condition, chosen_rows
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.outcomes import OutcomeColumns, survival_of
from gxai.io.samples.sample_ids import find_samples


@dataclass(frozen=True, eq=False)
class Annotations:
    """What is known of the samples that have a class, indexed by their ids."""

    labels: pd.Series
    groups: pd.Series | None
    covariates: pd.DataFrame
    outcome: pd.Series | pd.DataFrame | None = None  # `labels` is then its number or time, as text
    events: pd.Series | None = None  # of survival, as they were written

    @property
    def survival(self) -> dict[str, str]:
        """The time's column, and what counted as the event."""
        if self.outcome is None or self.events is None:
            return {}
        values = " or ".join(sorted(set(self.events[self.outcome["event"]])))
        return {"time": str(self.labels.name), "event": f"{self.events.name} = {values}"}

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(None if each is None else each[rows] for each in vars(self).values()))

    def of_classes(self, classes: str | Sequence[str] | None) -> Self:
        """The samples of these classes, or all for none. A name that is no class may list several."""
        known = {spelling_key(name): name for name in self.labels.unique()}
        given = [classes] if isinstance(classes, str) else map(str, classes or ())
        names: list[str] = []
        for name in given:
            names += [name] if spelling_key(name) in known else name.split(",")
        if not names:
            return self
        for name in names:
            if spelling_key(name) not in known:
                raise unknown("class", name.strip(), known.values())
        is_kept = self.labels.isin([known[spelling_key(name)] for name in names]).to_numpy()
        if not is_kept.all():
            others = self.labels[~is_kept]
            note(f"Left out {len(others):,} samples of other classes: {some(others.unique())}.", METHODS)
        return self.take(is_kept)


def annotate(
    samples: pd.Index,
    table: LabelTable,
    id_column: int,
    wanted: OutcomeColumns,
    group_column: str | None,
    conditions: Sequence[Condition],
) -> Annotations:
    """The outcomes, groups and covariates of the samples that have an outcome, in the order of `samples`."""
    rows = rows_by_sample(samples, table, id_column)
    rows = rows[chosen_rows(replace(table, cells=rows), conditions)]
    samples = (samples[samples.isin(rows.index)] if conditions else samples).rename(None)
    group_at = None if group_column is None else table.column(group_column)
    places = list(map(table.column, wanted.names)) or [table.only_class_column({id_column, group_at})]
    if id_column in places:
        raise InputError(
            f"Column {table.names[id_column]!r} of {table.source} holds the sample ids. Name the column of classes."
        )
    if places[0] in places[1:]:
        raise InputError(
            f"Column {wanted.event!r} cannot hold the events too. Give --event-column one of its own."
        )
    columns = [_one_value_each(rows, table, at) for at in dict.fromkeys(places)]
    labels, outcome = _outcome(columns, samples, wanted)
    rows = rows.loc[rows.index.isin(labels.index)]
    groups = None
    if group_at is not None:
        groups = _fill_groups(_one_value_each(rows, table, group_at).reindex(labels.index))
    covariates = _covariates(rows.drop(columns=[id_column, *places]), table)
    events = columns[0].reindex(labels.index) if wanted.times else None
    return Annotations(labels, groups, covariates.reindex(labels.index), outcome, events)


def _outcome(
    columns: list[pd.Series], samples: pd.Index, wanted: OutcomeColumns
) -> tuple[pd.Series, pd.Series | pd.DataFrame | None]:
    """The classes or, as text, the numbers or times; and any numbers or survival."""
    is_labelled = np.logical_or.reduce([samples.isin(each.index) for each in columns])
    if len(others := samples[~is_labelled]):
        note(
            f"Left out {len(others):,} of {len(samples):,} samples with no label: {some(others, 3)}.", METHODS
        )
    labels, *times = (each.reindex(samples[is_labelled], fill_value="") for each in columns)
    if times:
        survival = survival_of(times, labels, wanted.event_value)
        return survival["time"].astype(str).rename(times[0].name), survival
    if wanted.number is None:
        return labels, None
    numbers = numbers_of(labels).dropna()
    if n_missing := len(labels) - len(numbers):
        note(f"Left out {n_missing:,} more samples whose {labels.name!r} is not known.", METHODS)
    return labels[numbers.index], numbers


def rows_by_sample(samples: pd.Index, table: LabelTable, id_column: int) -> pd.DataFrame:
    """The table's rows under the ids of the samples that they describe."""
    ids = table.cells[id_column]
    found = find_samples(samples, ids.to_frame())[id_column]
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
    return rows


def _report_loose_matches(ids: pd.Series, source: str) -> None:
    loose = [(sample, name) for sample, name in ids.items() if sample != name]
    if loose:
        example = "{!r} with {!r}".format(*loose[0])
        note(f"Matched {len(loose):,} ids that {source} writes otherwise, such as {example}.")
    if any(is_patient_barcode(sample) != is_patient_barcode(name) for sample, name in loose):
        note(
            "A patient's barcode stands for their tumour: not for normal tissue, and for nothing if they "
            "have tumours of several types."
        )


def _covariates(rows: pd.DataFrame, table: LabelTable) -> pd.DataFrame:
    """The other named columns as text, with "" for a value that is missing or that a sample's rows dispute."""
    named = rows[[at for at in rows if table.names[at] and table.names.count(table.names[at]) == 1]]
    samples = named.mask(named.apply(are_missing).astype(bool)).groupby(level=0)
    values = samples.first().where(samples.nunique() == 1, "").rename(columns=table.names.__getitem__)
    with muted():
        return pd.DataFrame({name: merge_spellings(values[name], name) for name in values}, values.index)


def _one_value_each(rows: pd.DataFrame, table: LabelTable, column: int) -> pd.Series:
    """A column's value for each sample that has one."""
    name = table.names[column]
    values = rows[column][~are_missing(rows[column])]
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


def _fill_groups(groups: pd.Series) -> pd.Series:
    blank = groups.index[groups.isna()]
    if len(blank):
        warn(
            f"{len(blank):,} samples have no {groups.name!r}: {some(blank)}. Each is taken as a group of its "
            "own. Fill the column in if any of them belong together."
        )
    return groups.fillna({sample: f"{sample} (no group)" for sample in blank})
