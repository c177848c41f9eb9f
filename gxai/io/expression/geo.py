"""GEO series matrices: lines that describe the samples, and then a table."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from gxai.core.errors import InputError
from gxai.io.expression.matrix import Matrix
from gxai.io.expression.text_matrix import read_numbers
from gxai.io.text.names import tidy
from gxai.io.text.rows import Row, peek
from gxai.io.text.table import Table

_BEGIN, _END = "!series_matrix_table_begin", "!series_matrix_table_end"
_REPLICATE = re.compile(
    r"[\s_,(-]+((bio|tech)[a-z]*[\s_]*)?rep(licate|eat)?[\s_#.-]*(\d+|[a-z])\)?(?![a-z\d])", re.IGNORECASE
)
_LAST_NUMBER = re.compile(r"[\s_,#.-]*\d+$")


def is_geo(head: list[Row]) -> bool:
    return any(_key(row).startswith(("!Series_", "!Sample_")) for row in head)


def read_geo(source: str, rows: Iterator[Row]) -> Matrix:
    """Probes x samples, with what the file says of each sample."""
    samples = read_geo_samples(source, rows)
    head, rows = peek(_until_end(source, rows))
    if len(head) < 2:
        raise InputError(
            f"{source} describes samples but has no values, as is usual for sequencing. Download the counts "
            "from the series' supplementary files, and give this file as --labels."
        )
    header = next(rows)
    matrix = read_numbers(Table(source, header.line, list(map(tidy, header.cells)), rows), 0, [])
    about_samples = samples.reindex(matrix.columns, fill_value="")
    return replace(matrix, rows_hold="genes", column_info=about_samples)


def read_geo_samples(source: str, rows: Iterator[Row]) -> pd.DataFrame:
    """One row per sample, under its accession, from the lines above the table. Each characteristic is a column."""
    lines = [row for row in takewhile(lambda row: _key(row) != _BEGIN, rows) if "!Sample_" in _key(row)]
    accessions = next((row.cells[1:] for row in lines if _key(row) == "!Sample_geo_accession"), [])
    ids = list(filter(None, map(tidy, accessions)))
    if not ids or len(set(ids)) < len(ids):
        raise InputError(f"{source} lacks a !Sample_geo_accession for each sample. Download it again.")
    samples: list[dict[str, str]] = [{} for _ in ids]
    for row in lines:
        if len(row.cells) <= len(ids) or any(map(str.strip, row.cells[1 + len(ids) :])):
            raise InputError(
                f"{source}, line {row.line}: there is not one cell for each of the {len(ids):,} samples. "
                "Download the file again."
            )
        for sample, cell in zip(samples, row.cells[1:], strict=False):
            name, value = _field(_key(row).removeprefix("!Sample_"), tidy(cell))
            if value:
                sample[name] = f"{sample[name]}; {value}" if name in sample else value
    table = pd.DataFrame(samples).fillna("").set_index("geo_accession")
    if "title" in table:
        table = table.assign(full_title=table["title"], title=_without_replicates(table["title"]))
    return table


def _key(row: Row) -> str:
    return row.cells[0].strip()


def _field(name: str, cell: str) -> tuple[str, str]:
    """A characteristic is named in each cell, since one line may hold different ones for different samples."""
    key, colon, value = cell.partition(":")
    if not name.startswith("characteristics") or not colon:
        return name, cell
    return key.strip() + ("_ch2" if name.endswith("_ch2") else ""), value.strip()


def _without_replicates(titles: pd.Series) -> pd.Series:
    """'Control rep1' and 'Control 1' as 'Control', so that titles can serve as classes."""
    bare = titles.str.replace(_REPLICATE, "", regex=True)
    return titles.str.replace(_LAST_NUMBER, "", regex=True) if bare.equals(titles) else bare


def _until_end(source: str, rows: Iterator[Row]) -> Iterator[Row]:
    for row in rows:
        if _key(row) == _END:
            return
        yield row
    raise InputError(f"{source} is cut short: it has no table that ends with {_END}. Download it again.")
