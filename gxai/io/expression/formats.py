"""Which reader expression data needs: binary formats are known by name, and text by its first rows."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.io.expression.count_file import as_count_table, read_count_table
from gxai.io.expression.count_folder import is_sample_sheet, read_count_folder
from gxai.io.expression.gct import is_gct, read_gct
from gxai.io.expression.geo import is_geo, read_geo
from gxai.io.expression.h5ad import read_h5ad
from gxai.io.expression.in_memory import is_in_memory, matrix_in
from gxai.io.expression.matrix import Matrix
from gxai.io.expression.tenx import MATRIX_ENDINGS, read_tenx, read_tenx_h5
from gxai.io.expression.text_matrix import table_to_matrix
from gxai.io.samples.cells import MISSING
from gxai.io.samples.labels import LabelTable
from gxai.io.text.excel import is_workbook
from gxai.io.text.layers import refuse_layer
from gxai.io.text.lines import existing_path
from gxai.io.text.names import name_key
from gxai.io.text.results_columns import refuse_results
from gxai.io.text.rows import peek, read_rows
from gxai.io.text.table import find_table


def read_matrix(
    path: Any,
    layer: str | None = None,
    *,
    as_text: Collection[str] = (),
    labels: LabelTable | None = None,
    lazily: bool = False,
    is_whole: bool = False,
) -> Matrix:
    """Expression data of any format, as it is stored.

    Args:
        layer: which values, where the file has several.
        as_text: the names of a plain table's columns or rows that describe samples.
        labels: the label table, which may lie in a folder of counts, or be its sample sheet.
        lazily: leave the values of an .h5ad file on disk.
        is_whole: every labelled sample will be used.
    """
    if is_in_memory(path):
        return matrix_in(path, layer, list(as_text))
    file = existing_path(path)
    if file.is_dir():
        return _read_folder(file, layer, labels)
    if ".rnk" in map(str.lower, file.suffixes):
        raise InputError(f"{path} is a ranked list, with no samples. Give it to `gxai interpret`.")
    if file.suffix.lower() == ".h5ad":
        n_wanted = partial(_n_labelled, labels, as_text) if is_whole else None
        return read_h5ad(path, layer, lazily=lazily, n_wanted=n_wanted)
    if file.suffix.lower() == ".h5" or file.name.endswith(MATRIX_ENDINGS):
        refuse_layer(path, layer)
        return read_tenx(file) if file.name.endswith(MATRIX_ENDINGS) else read_tenx_h5(path)
    sheet, layer = (layer, None) if is_workbook(file) else (None, layer)
    head, rows = peek(read_rows(path, sheet))
    if is_gct(head) or is_geo(head):
        refuse_layer(path, layer)
        return (read_gct if is_gct(head) else read_geo)(str(path), rows)
    table = find_table(path, rows)
    refuse_results(path, table.names)
    if counts := as_count_table(table):
        return read_count_table(counts, layer)
    refuse_layer(path, layer)
    return table_to_matrix(table, as_text)


def _n_labelled(labels: LabelTable | None, columns: Collection[str], obs: pd.DataFrame) -> int:
    own = [name for name in obs if name_key(name) in map(name_key, columns)]
    return min(len(obs), len(labels.cells)) if labels else int((~obs[own].isin(MISSING)).all(axis=1).sum())


def _read_folder(folder: Path, layer: str | None, labels: LabelTable | None) -> Matrix:
    # The GDC and Cell Ranger both put files one folder down.
    files = sorted(filter(Path.is_file, [*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")]))
    if labels and Path(labels.source).exists():
        files = [file for file in files if not file.samefile(labels.source)]
    matrices = [file for file in files if file.name.endswith(MATRIX_ENDINGS)]
    if len(matrices) > 1:
        names = some(file.relative_to(folder) for file in matrices)
        raise InputError(f"{folder} has several 10x matrices: {names}. Give the path of one.")
    if matrices:
        return read_matrix(matrices[0], layer)
    sheet = labels if labels and is_sample_sheet(labels.names) else None
    return read_count_folder(folder, files, layer, sheet)
