"""A folder with a file of counts for each sample, and perhaps the GDC's sheet that names them."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import muted, note, recording, track, warn
from gxai.core.scale import detect_scale
from gxai.io.expression.count_file import as_count_table, read_count_table
from gxai.io.expression.matrix import Matrix
from gxai.io.samples.labels import LabelTable, to_label_table
from gxai.io.text.limits import check_room
from gxai.io.text.names import file_stem, file_stems, name_key
from gxai.io.text.table import read_table


def is_sample_sheet(names: list[str]) -> bool:
    """Whether these are the columns of a GDC sample sheet."""
    return set(map(name_key, names)) >= {"fileid", "filename", "sampleid"}


def read_count_folder(
    folder: Path, files: Collection[Path], layer: str | None, sheet: LabelTable | None = None
) -> Matrix:
    """Genes x samples, from those of the folder's files that hold counts."""
    counted, sheets = _sort_files(folder, files)
    if sheet is None and len(sheets) > 1:
        raise InputError(
            f"{folder} has several sample sheets: {some(file.name for file in sheets)}. Give one as --labels."
        )
    if sheet is None and sheets:
        sheet = to_label_table(read_table(sheets[0]))
    with recording():  # every file would say the same
        first = _read(counted[0], layer)
        check_room(folder, len(first.rows), len(counted))
        scales, values = set(), np.empty((len(counted), len(first.rows)), np.float32)
        for at in track(range(len(counted)), "Reading counts"):
            values[at] = _in_order_of(first, other := _read(counted[at], layer))
            scales.add(other.scale)
    if scales != {"counts"}:
        _check_one_unit(values, counted)
    samples = pd.Index(file_stems([file.relative_to(folder).as_posix() for file in counted]), dtype=object)
    matrix = replace(first, source=str(folder), values=values.T, columns=samples)
    return matrix if sheet is None else _with_sheet(matrix, counted, sheet)


def _read(file: Path, layer: str | None) -> Matrix:
    with muted():
        table = read_table(file)
    return read_count_table(as_count_table(table, any_name=True) or table, layer)


def _sort_files(folder: Path, files: Collection[Path]) -> tuple[list[Path], list[Path]]:
    """The files of counts and the sample sheets, told from logs and alignments by their first rows."""
    counted, sheets = list[Path](), list[Path]()
    for file in files:
        with muted(), suppress(InputError):
            table = read_table(file)
            if is_sample_sheet(table.names):
                sheets.append(file)
            elif as_count_table(table, any_name=True):
                counted.append(file)
    if not counted:
        raise InputError(
            f"{folder} is a folder with no 10x matrix and no files of one sample's counts. "
            "Give the path of the expression table in it."
        )
    if others := sorted(set(files) - {*counted, *sheets}):
        # A damaged file of counts must not pass for a log.
        endings = set(map(_ending, counted))
        say = warn if any(_ending(file) in endings for file in others) else note
        others.sort(key=lambda file: _ending(file) not in endings)
        say(f"Left out {len(others):,} files in {folder} with no counts: {some(f.name for f in others)}.")
    return counted, sheets


def _ending(file: Path) -> str:
    return file.name.removeprefix(file_stem(file.name))


def _in_order_of(first: Matrix, other: Matrix) -> np.ndarray:
    if other.rows.equals(first.rows):
        return other.values[:, 0]
    unshared = first.rows.symmetric_difference(other.rows)
    if len(unshared) or not (first.rows.is_unique and other.rows.is_unique):
        raise InputError(
            f"{first.source} and {other.source} do not list the same genes: they have {len(first.rows):,} "
            f"and {len(other.rows):,} rows, and differ in {some(unshared, 3) or 'repeats'}. Keep only whole "
            "files of counts, made with one annotation, in the folder."
        )
    return other.values[other.rows.get_indexer(first.rows), 0]


def _check_one_unit(values: np.ndarray, files: list[Path]) -> None:
    is_counts = [detect_scale(row[None]) == "counts" for row in values]
    if any(is_counts) and not all(is_counts):
        whole, other = (files[is_counts.index(kind)] for kind in (True, False))
        raise InputError(
            f"{whole} holds whole counts, but {other} does not. Keep files of one kind in the folder."
        )


def _with_sheet(matrix: Matrix, files: list[Path], sheet: LabelTable) -> Matrix:
    """Samples under the sheet's ids, with its columns. A file that it does not list keeps its own name."""
    stems = sheet.cells[sheet.column("File Name")].map(file_stem)
    rows = sheet.cells.set_axis(stems)[~stems.duplicated(keep=False).to_numpy()]
    rows = rows.reindex([file_stem(file.name) for file in files], fill_value="").set_axis(matrix.columns)
    ids = rows[sheet.column("Sample ID")]
    if not ids.any():
        raise InputError(
            f"None of the files in {matrix.source}, such as {files[0].name!r}, is in {sheet.source}. "
            "Use the sheet that was downloaded with them, and keep their names."
        )
    if n_absent := len(sheet.cells) - (ids != "").sum():
        note(f"{n_absent:,} files of {sheet.source} are not in {matrix.source}.")
    ids = ids.where(ids != "", matrix.columns).reset_index(drop=True)
    is_repeat = ids.duplicated(keep=False)
    if is_repeat.any():
        note(f"Some samples have several files, which are numbered: {some(ids[is_repeat].unique(), 3)}.")
        ids = ids.mask(is_repeat, ids + " (" + (ids.groupby(ids).cumcount() + 1).astype(str) + ")")
    note(f"Samples are named as in {sheet.source}.")
    return replace(matrix, columns=pd.Index(ids.to_numpy()), column_info=rows.set_axis(sheet.names, axis=1))
