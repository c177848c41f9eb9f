"""Several label tables as one, such as cBioPortal's of patients and of samples."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.samples.cells import are_missing, value_key
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.sample_ids import find_samples
from gxai.io.text.names import name_key
from gxai.io.text.numbers import is_number

_NEARLY_AS_MANY = 0.9


class _Link(NamedTuple):
    """Each row of `many` has a row of `one`, or -1."""

    many: LabelTable
    column: int
    one: LabelTable
    key: int
    rows: np.ndarray

    @property
    def n_matched(self) -> int:
        return int((self.rows >= 0).sum())

    @property
    def preference(self) -> tuple[bool, bool, int]:
        """A patient's id would also join their tumour's row to their normal tissue's."""
        own, other = name_key(self.many.names[self.column]), name_key(self.one.names[self.key])
        return "sample" in own and "sample" in other, own == other, self.n_matched


def joined_tables(tables: list[LabelTable]) -> LabelTable:
    """In any order, as long as shared ids connect them all."""
    if ordered := [each.source for each in tables if each.in_order]:
        raise InputError(f"{ordered[0]} has no ids, so it cannot be joined to another table. Give it alone.")
    whole, *pending = tables
    while pending:
        found = ((each, [*_links(whole, each), *_links(each, whole)]) for each in pending)
        table, links = next((pair for pair in found if pair[1]), (pending[0], []))
        if not links:
            raise InputError(
                f"{whole.source} and {table.source} share no column of ids. They have {some(whole.names)}, and "
                f"{some(table.names)}. Give both a column of sample or patient ids, in which one has a row for each id."
            )
        most = max(each.n_matched for each in links)
        good = (each for each in links if each.n_matched >= _NEARLY_AS_MANY * most)
        whole = _joined(max(good, key=lambda each: each.preference), f"{whole.source} and {table.source}")
        pending.remove(table)
    return whole


def _links(many: LabelTable, one: LabelTable) -> Iterator[_Link]:
    distinct = one.cells.reset_index(drop=True).drop_duplicates()
    for key, cells in distinct.items():
        ids = cells[~are_missing(cells)]
        if not ids.is_unique or 2 * len(ids) <= len(cells):
            continue
        name = name_key(one.names[key])
        columns = list(many.cells)
        if all(map(is_number, ids)):  # row numbers and measurements meet by chance
            may_be_ids = name and all(map(str.isdigit, ids))
            columns = [at for at in columns if may_be_ids and name_key(many.names[at]) == name]
        for column, places in find_samples(ids, many.cells[columns]).items():
            if found := {text: ids.index[at[0]] for text, at in places.items() if len(at) == 1}:
                yield _Link(many, column, one, key, many.cells[column].map(found).fillna(-1).to_numpy(int))


def _joined(link: _Link, source: str) -> LabelTable:
    """Every row of both stays. Columns of one name become one, unless they disagree."""
    many, column, one, key, rows = link
    note(
        f"Joined {one.source} to {link.n_matched:,} of the {len(rows):,} rows of {many.source}, "
        f"by {many.names[column] or one.names[key] or 'their ids'!r}."
    )
    rows = np.r_[rows, np.flatnonzero(~one.cells[key].isin(one.cells[key].iloc[rows[rows >= 0]]))]
    cells = many.cells.reset_index(drop=True).reindex(range(len(rows)), fill_value="")
    names, added = list(many.names), one.cells.reset_index(drop=True).reindex(rows, fill_value="")
    for name, (at, new) in zip(one.names, added.set_axis(cells.index).items(), strict=True):
        twin = names.index(name) if name and name in names else None
        if at == key and name == names[column]:
            twin = column
        if twin is not None and (at == key or _agree(cells[twin], new)):
            cells[twin] = cells[twin].mask(are_missing(cells[twin]), new)
            continue
        if twin is not None:
            note(f"{source} disagree on {name!r}. To use that column, rename it in one of them.")
        cells[len(names)] = new
        names.append(name)
    return LabelTable(source, names, cells)


def _agree(first: pd.Series, second: pd.Series) -> bool:
    is_same = first.map(value_key) == second.map(value_key)
    return bool((is_same | are_missing(first) | are_missing(second)).all())
