"""One sample's counts, as HTSeq, STAR, the GDC and their like write them."""

from dataclasses import replace
from itertools import islice

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.matrix import Matrix
from gxai.io.text.id_types import are_ensembl
from gxai.io.text.layers import pick_layer
from gxai.io.text.limits import MOST_IDS, check_shape
from gxai.io.text.names import (
    file_stem,
    name_key,
    names_annotation,
    names_gene_ids,
    names_ids,
    names_symbols,
    tidy,
)
from gxai.io.text.numbers import NumberReader, is_number
from gxai.io.text.table import Table

# The GDC's names for STAR's three columns.
_STRANDS = ["unstranded", "stranded_first", "stranded_second"]
# Columns that measure one sample in different ways, and so are not samples. The first one present is used.
_COUNTS = [*map(name_key, _STRANDS), "counts", "count", "expectedcount", "numreads", "estcounts"]
_MEASURES = [*_COUNTS, "tpm", "fpkm", "tpmunstranded", "fpkmunstranded", "fpkmuqunstranded"]


def as_count_table(table: Table, *, any_name: bool = False) -> Table | None:
    """The table under a header, if it holds a single sample's measures; else None, and no row is used up.

    With `any_name`, a table of genes with one column of values counts too, whatever that column is called.
    """
    if not table.names[0]:
        return None
    first = list(filter(None, table.names))
    if is_number(first[-1]) and not names_ids(first[0]):
        if first[0] == "N_unmapped" and len(first) == 4:
            names = ["gene", *_STRANDS]
        elif len(first) == 2:
            names = ["gene", "counts"]
        elif len(first) == 3 and are_ensembl(first[:1]) and not is_number(first[1]):
            names = ["gene", "symbol", "counts"]
        else:
            return None
        return replace(table, names=names, rows=table.with_header())
    columns = _value_columns(first[:100])
    is_measures = bool(columns) and all(name_key(name) in _MEASURES for name in columns)
    is_one_column = any_name and len(columns) == 1 and names_gene_ids(first[0])
    return table if is_measures or is_one_column else None


def read_count_table(table: Table, layer: str | None) -> Matrix:
    """Genes x one sample, which is named after the file."""
    names = table.names
    offered = _value_columns(names)
    if layer is not None:
        chosen = pick_layer(table.source, layer, offered)
    elif len(offered) == 1:
        chosen = offered[0]
    else:
        chosen = min(offered, key=lambda name: _MEASURES.index(name_key(name)))
        others = some((name for name in offered if name != chosen), 6)
        note(f"Values come from the column {chosen!r}; --layer can choose {others}.")
    rows = list(islice(table.rows, MOST_IDS + 1))
    check_shape(table.source, len(rows), 1)
    if not rows:
        raise InputError(f"{table.source} has a header but no rows. Export or download it again.")
    cells = list(map(table.whole, rows))

    def column(name: str) -> list[str]:
        at = names.index(name)
        return [row[at] for row in cells]

    reader = NumberReader()
    values = reader.read(column(chosen), lambda at: f"{table.source}, line {rows[at].line}")
    reader.check_marks()
    return Matrix(
        table.source,
        values[:, None],
        pd.Index(map(tidy, column(names[0])), dtype=object),
        pd.Index([file_stem(table.source).rpartition("/")[2] or "sample"], dtype=object),
        "genes",
        pd.DataFrame({name: map(tidy, column(name)) for name in names[1:] if names_symbols(name)}),
        # Estimated counts are no whole numbers. A header that gxai supplied says nothing.
        scale="counts" if name_key(chosen) in _COUNTS and rows[0].line != table.line else "auto",
    )


def _value_columns(names: list[str]) -> list[str]:
    return [name for name in names[1:] if name and not names_annotation(name)]
