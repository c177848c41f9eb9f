"""Tables with a row for each pair: the two genes of an edge, a regulator and its target, or a set and its member."""

from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from gxai.core.errors import InputError
from gxai.io.text.limits import check_prior_rows
from gxai.io.text.names import tidy
from gxai.io.text.numbers import NumberReader
from gxai.io.text.table import Table

# Larger blocks are slower, since the garbage collector searches the rows that are held.
_ROWS_AT_ONCE = 500


def read_pairs(
    table: Table, source: int, target: int, weight: int | None, ends: str, row: str = "row"
) -> pd.DataFrame:
    """Source, target and weight, row for row. Only those columns are held, as STRING has millions of rows.

    For messages, `row` is what a row is called, and `ends` what it lacks if its source or its target is empty.
    """
    reader, name = NumberReader(np.float64), cache(tidy)
    sources, targets, weights = list[str](), list[str](), [np.empty(0)]

    def place(at: int) -> str:
        return f"{table.source}, line {block[at].line}"

    while block := list(islice(table.rows, _ROWS_AT_ONCE)):
        columns = list(zip(*map(table.cells, block), strict=True))
        firsts, seconds = (list(map(name, columns[at])) for at in (source, target))
        if blank := [names.index("") for names in (firsts, seconds) if "" in names]:
            raise InputError(f"{place(min(blank))}: the {row} lacks {ends}. Complete or remove it.")
        own = np.ones(len(block))
        if weight is not None:
            own = reader.read(list(columns[weight]), lambda at: f"{place(at)}, weight")
        if len(missing := np.flatnonzero(np.isnan(own))):
            raise InputError(f"{place(missing[0])}: the {row} has no weight. Give every {row} one, or none.")
        sources += firsts
        targets += seconds
        weights.append(own)
        check_prior_rows(table.source, len(sources))
    reader.check_marks()
    return pd.DataFrame({"source": sources, "target": targets, "weight": np.concatenate(weights)})
