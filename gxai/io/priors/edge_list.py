"""Networks as tables with a row per edge."""

from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
import pandas as pd

from gxai.core.errors import InputError
from gxai.io.priors.directions import note_directions
from gxai.io.priors.network_columns import find_columns, looks_like_network
from gxai.io.text.limits import check_prior_rows
from gxai.io.text.lines import FilePath
from gxai.io.text.names import tidy
from gxai.io.text.numbers import NumberReader
from gxai.io.text.rows import Row
from gxai.io.text.table import read_table

_HEAD_ROWS = 10_000
# Larger blocks are slower, since the garbage collector searches the rows that are held.
_ROWS_AT_ONCE = 500


def read_edge_list(path: FilePath) -> pd.DataFrame:
    """Source, target and weight, row for row. Only those columns are held, as STRING has millions of rows."""
    table = read_table(path)
    head = list(islice(table.rows, _HEAD_ROWS))
    first_cells = replace(table, rows=iter(head)).text()
    source, target, weight = find_columns(path, table.header.cells, first_cells)
    if looks_like_network(table.header.cells):
        note_directions((name, first_cells[at][1:]) for at, name in enumerate(table.header.cells))
    rows = chain([] if looks_like_network(table.header.cells) else [table.header], head, table.rows)
    reader, name = NumberReader(np.float64), cache(tidy)
    sources: list[str] = []
    targets: list[str] = []
    weights = []
    while block := list(islice(rows, _ROWS_AT_ONCE)):
        columns = list(zip(*map(table.cells, block), strict=True))
        ends = [list(map(name, columns[at])) for at in (source, target)]
        if blank := [names.index("") for names in ends if "" in names]:
            raise InputError(
                f"{path}, line {block[min(blank)].line}: the edge lacks one of its two genes. Complete or remove it."
            )
        sources += ends[0]
        targets += ends[1]
        weights.append(
            np.ones(len(block)) if weight is None else _weights(path, block, columns[weight], reader)
        )
        check_prior_rows(path, len(sources))
    reader.check_marks()
    return pd.DataFrame({"source": sources, "target": targets, "weight": np.concatenate(weights)})


def _weights(path: FilePath, rows: list[Row], cells: tuple[str, ...], reader: NumberReader) -> np.ndarray:
    weights = reader.read(list(cells), lambda at: f"{path}, line {rows[at].line}, weight")
    if np.isnan(weights).any():
        line = rows[np.isnan(weights).argmax()].line
        raise InputError(f"{path}, line {line}: the edge has no weight. Give every edge one, or none.")
    return weights
