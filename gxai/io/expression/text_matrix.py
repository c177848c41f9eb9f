"""An expression table as a Matrix: one column of ids, perhaps some of text, and the rest numbers."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.id_column import find_columns
from gxai.io.expression.matrix import Matrix
from gxai.io.text.limits import MOST_IDS, check_room, check_shape
from gxai.io.text.names import name_key, names_annotation, names_gene_ids, names_sample_ids, tidy
from gxai.io.text.numbers import NumberReader, is_number, not_a_number
from gxai.io.text.rows import Row, count_rows
from gxai.io.text.table import Table

# A table that reaches this many values has its rows counted, so that a refusal need not wait for them all.
_LARGE = 10_000_000
# The rows of a narrow table are converted together, which is quicker.
_CELLS_AT_ONCE = 1000


def table_to_matrix(table: Table, as_text: Collection[str] = ()) -> Matrix:
    """A table of unknown layout. Columns and rows named in `as_text` describe samples, even in numbers."""
    names, wanted = table.names, set(map(name_key, as_text))
    described: dict[str, list[str]] = {}
    measure = _second_header(table)
    if wanted:
        table = replace(table, rows=_set_rows_aside(table, wanted, described))
    if not (head := table.head()):
        raise InputError(f"{table.source} has a header but no rows. Export or download it again.")
    id_column, words = find_columns(table, list(map(table.whole, head)))

    def is_known(name: str) -> bool:
        return names_annotation(name) or name_key(name) in wanted

    text = {*words, *(at for at, name in enumerate(names) if name and is_known(name))} - {id_column}
    matrix = read_numbers(table, id_column, sorted(text))
    for name, column in matrix.row_info.items():
        if not is_known(name) and 2 * sum(map(is_number, column)) > len(column):
            raise not_a_number(f"{table.source}, top of column {name!r}", column.iloc[0])
    if others := [name for name in matrix.row_info if name_key(name) not in wanted]:
        note(f"Left out columns of text or annotation in {table.source}: {some(others, 8)}.")
    numeric = [at for at, name in enumerate(names) if name and at != id_column and at not in text]
    about_columns = {name: [tidy(cells[at]) for at in numeric] for name, cells in described.items()}
    return replace(
        matrix,
        rows_hold="genes" if measure else _rows_hold(names[id_column]),
        scale="counts" if measure in ("rawcount", "rawcounts") else "auto",
        column_info=pd.DataFrame(about_columns),
        text_columns=[names[id_column], *matrix.row_info],
    )


def _second_header(table: Table) -> str | None:
    """Firehose names the measure under each sample. Takes that row from the table, and gives the name."""
    head = table.head() if name_key(table.names[0]) == "hybridizationref" else []
    if not head or not any(head[0].cells[1:]) or any(map(is_number, head[0].cells)):
        return None
    first, *measures = dict.fromkeys(filter(None, next(table.rows).cells[1:]))
    if measures:
        raise InputError(
            f"{table.source} has several columns for each sample: {some([first, *measures])}. Use Firehose's file "
            "that has one, such as RSEM_genes_normalized."
        )
    return name_key(first)


def read_numbers(table: Table, id_column: int, text_columns: list[int]) -> Matrix:
    """Read a table a few rows at a time, so that the text of its numbers is never held whole."""
    names = table.names
    set_aside = {id_column, *text_columns}
    numeric = [at for at, name in enumerate(names) if name and at not in set_aside]
    unnamed = [at for at, name in enumerate(names) if not name and at not in set_aside]
    if not numeric:
        raise InputError(f"{table.source} has no column of numbers. Check that it is the expression table.")
    is_one_run = numeric[-1] - numeric[0] + 1 == len(numeric)

    def place(at: int) -> str:
        row, column = divmod(at, len(numeric))
        row_id = ids[row - len(block)]
        return f"{table.source}, line {block[row].line}, row {row_id!r}, column {names[numeric[column]]!r}"

    kept = [at for at in text_columns if names[at]]
    reader, ids, text, packed = NumberReader(), list[str](), [], bytearray()
    while block := list(islice(table.rows, 1 + _CELLS_AT_ONCE // len(names))):
        numbers: list[str] = []
        for row in block:
            cells = table.whole(row)
            if stray := [at for at in unnamed if cells[at].strip()]:
                raise InputError(
                    f"{table.source}, line {row.line}: column {stray[0] + 1} has a value, but no name on line "
                    f"{table.line}. Name the column or remove it."
                )
            ids.append(tidy(cells[id_column]))
            check_shape(table.source, len(ids), len(numeric))
            if len(ids) == 1 + _LARGE // len(numeric):
                check_room(
                    table.source, len(ids) + count_rows(table.source, MOST_IDS, row.line), len(numeric)
                )
            numbers += cells[numeric[0] : numeric[-1] + 1] if is_one_run else [cells[at] for at in numeric]
            text.append([tidy(cells[at]) for at in kept])
        packed += reader.read(numbers, place).tobytes()
    reader.check_marks()
    return Matrix(
        table.source,
        np.frombuffer(packed, dtype=np.float32).reshape(len(ids), len(numeric)),
        pd.Index(ids, dtype=object),
        pd.Index([names[at] for at in numeric], dtype=object),
        row_info=pd.DataFrame(text, columns=[names[at] for at in kept], dtype=object),
    )


def _set_rows_aside(table: Table, wanted: set[str], found: dict[str, list[str]]) -> Iterator[Row]:
    """The table's rows, but for those with a wanted id, which go to `found`."""
    for row in table.rows:
        if name_key(row.cells[0]) in wanted:
            found[tidy(row.cells[0])] = table.whole(row)
        else:
            yield row


def _rows_hold(id_name: str) -> str | None:
    if names_gene_ids(id_name):
        return "genes"
    return "samples" if names_sample_ids(id_name) and id_name != "sample" else None
