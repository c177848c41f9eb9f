"""GCT 1.2 and 1.3: a table under a line that states its size."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, islice

import pandas as pd

from gxai.core.errors import InputError
from gxai.io.expression.matrix import Matrix
from gxai.io.expression.text_matrix import read_numbers
from gxai.io.text.limits import check_room, check_shape
from gxai.io.text.names import tidy
from gxai.io.text.rows import Row
from gxai.io.text.table import Table

_CMAP_MISSING = "-666"


def is_gct(head: list[Row]) -> bool:
    return any(map(_is_version, head))


def read_gct(source: str, rows: Iterator[Row]) -> Matrix:
    """Genes x samples, with the annotations of both."""
    top = list(islice(dropwhile(lambda row: not _is_version(row), rows), 1, 3))
    sizes = " ".join(top[0].cells).split() if len(top) == 2 else []
    if len(sizes) not in (2, 4) or not all(map(str.isdecimal, sizes)):
        raise InputError(
            f"{source} starts like a GCT file, but the numbers of genes and samples and a header do not "
            "follow. Restore them, or remove the lines above the header."
        )
    # Version 1.2 has one column of descriptions, and says nothing of samples.
    n_genes, n_samples, n_gene_fields, n_sample_fields = [*map(int, sizes), 1, 0][:4]
    check_shape(source, n_genes + n_sample_fields, n_samples + n_gene_fields)
    check_room(source, n_genes, n_samples)
    table = Table(source, top[1].line, list(map(tidy, top[1].cells)), rows)
    fields = [[tidy(cell) for cell in table.whole(row)] for row in islice(rows, n_sample_fields)]
    first = 1 + n_gene_fields
    matrix = read_numbers(table, 0, list(range(1, min(first, len(table.names)))))
    if matrix.values.shape != (n_genes, n_samples):
        raise InputError(
            f"{source}, line {top[0].line}: {n_genes:,} genes and {n_samples:,} samples are stated, but "
            f"{len(matrix.rows):,} and {len(matrix.columns):,} follow. If the file was cut short, copy it "
            "again; if it was edited, correct that line."
        )
    about_samples = pd.DataFrame({cells[0]: cells[first : first + n_samples] for cells in fields})
    return replace(
        matrix,
        rows_hold="genes",
        row_info=matrix.row_info.replace(_CMAP_MISSING, ""),
        column_info=about_samples.replace(_CMAP_MISSING, ""),
    )


def _is_version(row: Row) -> bool:
    return bool(re.fullmatch(r"#1[.,][23]", "".join(row.cells).strip()))
