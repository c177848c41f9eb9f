"""Networks as tables with a row per edge."""

from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import pandas as pd

from gxai.core.errors import InputError
from gxai.io.priors.network_columns import find_columns
from gxai.io.priors.prior_files import check_rows
from gxai.io.text.lines import FilePath
from gxai.io.text.names import tidy
from gxai.io.text.numbers import NumberReader
from gxai.io.text.table import read_table

_ROWS_AT_ONCE = 10_000


def read_edge_list(path: FilePath, signed: bool = False) -> pd.DataFrame:
    """Source, target and weight, row for row. Only those columns are held, as STRING has millions of rows."""
    table = read_table(path)
    head = list(islice(table.rows, _ROWS_AT_ONCE))
    has_header, *columns = find_columns(
        path, table.header.cells, replace(table, rows=iter(head)).text(), signed
    )
    rows = chain([] if has_header else [table.header], head, table.rows)
    reader, name, parts = NumberReader(np.float64), cache(tidy), []
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        cells = pd.DataFrame(map(table.cells, block), [row.line for row in block], dtype=object)
        source, target, weights = (None if at is None else _column(cells, at) for at in columns)
        assert source is not None and target is not None
        part = pd.DataFrame({"source": source.map(name), "target": target.map(name)})
        for line in part.index[(part == "").any(axis=1)][:1]:
            raise InputError(
                f"{path}, line {line}: the edge lacks one of its two genes. Complete or remove it."
            )
        parts.append(part.assign(weight=1.0 if weights is None else _weights(path, weights, reader)))
        check_rows(path, (len(parts) - 1) * _ROWS_AT_ONCE + len(block))
    reader.check_marks()
    return pd.concat(parts, ignore_index=True)


def _column(cells: pd.DataFrame, at: int) -> pd.Series:
    return cells[at].where(cells[at].notna(), "") if at in cells else pd.Series("", cells.index)


def _weights(path: FilePath, column: pd.Series, reader: NumberReader) -> np.ndarray:
    weights = reader.read(column.tolist(), lambda at: f"{path}, line {column.index[at]}, weight")
    for line in column.index[np.isnan(weights)][:1]:
        raise InputError(f"{path}, line {line}: the edge has no weight. Give every edge one, or none.")
    return weights
