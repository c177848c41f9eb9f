"""Matrices in HDF5 files, as AnnData and Cell Ranger store them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.errors import InputError
from gxai.core.memory import BLOCK_VALUES, blocks
from gxai.io.expression.matrix import Matrix, Piece, as_float32
from gxai.io.text.limits import check_room
from gxai.io.text.lines import FilePath, existing_file


@contextmanager
def opened(path: FilePath, kind: str) -> Iterator[Any]:
    import h5py

    file = existing_file(path)
    try:
        with h5py.File(file) as store:
            yield store
    except (InputError, MemoryError):
        raise
    except Exception as error:  # h5py and anndata raise a different type for each kind of damage
        raise InputError(
            f"{path} is not a readable {kind} file ({error}). Copy it again, or write it again."
        ) from None


def check_size(path: FilePath, item: Any, shape: tuple[int, ...], lazily: bool) -> None:
    if not lazily:
        check_room(path, shape[0], shape[1], None if hasattr(item, "dtype") else item["data"].size)


def matrix_of(
    path: FilePath,
    kind: str,
    place: str,
    samples: pd.DataFrame,
    genes: pd.DataFrame,
    *,
    by_column: bool = False,
    lazily: bool,
) -> Matrix:
    """Samples x genes, from the item at `place`. Read `lazily`, its values stay on disk."""
    shape = len(samples), len(genes)

    def pieces() -> Iterator[Piece]:
        with opened(path, kind) as store:
            for rows, columns, block in _pieces(store[place], shape, by_column):
                yield rows, columns, as_float32(block, path, samples.index[rows], genes.index[columns])

    values: Any = sparse.csr_array(shape, dtype=np.float32)
    matrix = Matrix(str(path), values, samples.index, genes.index, "samples", samples, genes)
    if lazily:
        return replace(matrix, pieces=pieces)
    parts = []
    for rows, _, block in pieces():
        if sparse.issparse(block):
            parts.append(block)
        else:
            values = values if rows.start else np.empty(shape, np.float32)
            values[rows] = block
    if parts:
        values = (sparse.hstack if by_column else sparse.vstack)(parts, format="csr")
    return replace(matrix, values=values)


def _pieces(item: Any, shape: tuple[int, int], by_column: bool) -> Iterator[Piece]:
    """A dense or compressed matrix in blocks. Indices are checked first, since SciPy would follow a bad one into a crash."""
    if hasattr(item, "dtype"):
        yield from ((rows, slice(None), item[rows]) for rows in blocks(*shape))
        return
    n_major, n_minor = shape[::-1] if by_column else shape
    starts = item["indptr"][:].astype(np.int64)
    sizes = {starts[-1], item["data"].size, item["indices"].size}
    if len(starts) != n_major + 1 or starts[0] or (np.diff(starts) < 0).any() or len(sizes) > 1:
        raise ValueError("the sparse matrix's parts do not fit together")
    bounds = np.unique([0, *starts.searchsorted(np.arange(0, starts[-1], BLOCK_VALUES)), n_major])
    for first, last in pairwise(bounds):
        values, indices = (item[name][starts[first] : starts[last]] for name in ("data", "indices"))
        if len(indices) and not 0 <= indices.min() <= indices.max() < n_minor:
            raise ValueError("the sparse matrix has indices outside it")
        pointers = starts[first : last + 1] - starts[first]
        block = sparse.csr_array((values, indices, pointers), (last - first, n_minor))
        part = slice(first, last)
        yield (slice(None), part, block.T) if by_column else (part, slice(None), block)
