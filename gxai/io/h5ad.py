"""AnnData files."""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.errors import InputError
from gxai.io.matrix import Matrix
from gxai.io.names import tidy
from gxai.io.numbers import infinite
from gxai.io.text import FilePath, existing_file


def read_h5ad(path: FilePath) -> Matrix:
    """The file's X, with its obs and var names."""
    import anndata  # slow to import, and most runs read text

    file = existing_file(path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about old layouts, and repeated names, which are handled later
            data = anndata.read_h5ad(file)
    except Exception as error:  # h5py and anndata raise a different type for each kind of damage
        raise InputError(
            f"{path} is not a readable .h5ad file ({error}). Copy it again, or write it again with anndata."
        ) from None
    if data.X is None or not all(data.shape) or data.X.dtype.kind not in "biuf":
        raise InputError(f"{path} has no numbers in X. Put the expression values in X and write it again.")
    rows, columns = (
        pd.Index([tidy(str(name)) for name in names], dtype=object)
        for names in (data.obs_names, data.var_names)
    )
    try:
        with np.errstate(over="ignore"):
            values = data.X.astype(np.float32, copy=False)
        values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    except MemoryError:
        raise InputError(
            f"{path} is too large for memory: {len(rows):,} x {len(columns):,}. Keep fewer samples or genes."
        ) from None
    for row, column in np.argwhere(np.isinf(values))[:1]:
        raise infinite(f"{path}, row {rows[row]!r}, column {columns[column]!r}", str(values[row, column]))
    return Matrix(str(path), values, rows, columns, rows_hold="samples")
