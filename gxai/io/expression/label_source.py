"""Where labels come from: a file of their own, another sheet, or the expression file itself."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.io.expression.gct import is_gct, read_gct
from gxai.io.expression.geo import is_geo, read_geo_samples
from gxai.io.expression.h5ad import as_text, read_obs
from gxai.io.expression.in_memory import is_in_memory
from gxai.io.expression.matrix import Matrix
from gxai.io.samples.cls import read_cls
from gxai.io.samples.joining import joined_tables
from gxai.io.samples.labels import LabelTable, to_label_table
from gxai.io.text.excel import is_workbook, sheet_names
from gxai.io.text.lines import FilePath, as_list, existing_file, existing_path
from gxai.io.text.names import name_key
from gxai.io.text.rows import peek, read_rows
from gxai.io.text.table import find_table


def read_labels(source: Any, sheet: str | None = None) -> LabelTable:
    """What a file of any format, a Series or a DataFrame says about samples."""
    if isinstance(source, pd.Series):
        source = source.to_frame(source.name or "label")
    if isinstance(source, pd.DataFrame):
        return _from_info("the labels", as_text(source))
    if is_in_memory(source):
        raise InputError("The labels must be a file, or a Series or DataFrame with the samples' ids.")
    suffixes = [suffix.lower() for suffix in existing_file(source).suffixes]
    if ".cls" in suffixes:
        return read_cls(source)
    if suffixes[-1:] == [".h5ad"]:
        return _from_info(str(source), read_obs(source))
    head, rows = peek(read_rows(source, sheet))
    if is_gct(head):
        return labels_within(read_gct(str(source), rows).transposed(), None)
    if is_geo(head):
        return _from_info(str(source), read_geo_samples(str(source), rows))
    return to_label_table(find_table(source, rows))


def separate_labels(
    labels: Any, expression: Any, columns: Sequence[str], layer: str | None
) -> LabelTable | None:
    """The label table, with these columns; or None if the labels lie among the expression values."""
    sources = as_list(labels)
    if len(sources) == 1:
        table = _one_table(sources[0], expression, columns, layer)
    else:
        table = joined_tables(list(map(read_labels, sources)))
    if table:
        for name in columns:
            table.column(name)
    return table


def _one_table(labels: Any, expression: Any, columns: Sequence[str], layer: str | None) -> LabelTable | None:
    if is_in_memory(labels):
        return None if labels is expression else read_labels(labels)
    is_same = not is_in_memory(expression) and existing_path(labels).samefile(existing_path(expression))
    besides = layer if is_same else None
    sheets = _label_sheets(labels, columns, besides) if is_workbook(labels) else []
    if is_same and (layer is None or not sheets):
        return None
    if len(sheets) > 1:
        raise InputError(
            f"Several sheets of {labels} could hold the labels: {some(sheets, 12)}. Name a --label-column "
            "that only one has, or save that sheet as a file of its own."
        )
    if is_workbook(labels) and not sheets:
        sheets = sheet_names(labels)  # so that the message can offer the first sheet's columns
    return read_labels(labels, next(iter(sheets), None))


def labels_within(matrix: Matrix, label_column: str | None) -> LabelTable:
    """What the expression file says of its own samples, which are the rows."""
    # A plain table's text may as well describe its genes, so only the user can call it classes.
    if matrix.row_info.empty or (matrix.text_columns and label_column is None):
        named = "labels" if label_column is None else f"column {label_column!r} that describes its samples"
        raise InputError(
            f"Found no {named} in {matrix.source}. Give a table of samples and classes with --labels, or "
            "name a column of the expression table itself with --label-column."
        )
    return _from_info(matrix.source, matrix.row_info.set_axis(matrix.rows))


def _from_info(source: str, info: pd.DataFrame) -> LabelTable:
    columns = [info.index.to_numpy(), *(column.to_numpy() for _, column in info.items())]
    return LabelTable(source, ["", *info.columns], pd.DataFrame(dict(enumerate(columns)), dtype=object))


def _label_sheets(path: FilePath, columns: Sequence[str], besides: str | None) -> list[str]:
    def has_columns(sheet: str) -> bool:
        keys = {name_key(cell) for row in peek(read_rows(path, sheet))[0] for cell in row.cells}
        return keys.issuperset(map(name_key, columns))

    others = (sheet for sheet in sheet_names(path) if sheet.casefold() != (besides or "").casefold())
    return list(filter(has_columns, others))
