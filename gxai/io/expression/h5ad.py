"""AnnData files."""

import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.matrix import Matrix, as_float32
from gxai.io.text.layers import pick_layer
from gxai.io.text.limits import check_shape
from gxai.io.text.lines import FilePath, existing_file
from gxai.io.text.names import tidy


def read_h5ad(path: FilePath, layer: str | None = None) -> Matrix:
    """The file's X, raw or one of its layers, with obs and var. Sparse values stay sparse."""
    with _opened(path) as data:
        offered = ({"X": data.X} if "X" in data.file else {}) | dict(data.layers)
        if data.raw is not None:
            offered.setdefault("raw", data.raw.X)
        name = "X" if layer is None else pick_layer(path, layer, list(offered))
        others = [each for each in offered if each != name]
        if name not in offered or not all(offered[name].shape) or offered[name].dtype.kind not in "biuf":
            cure = f"Choose {some(others)} with --layer" if others else "Put the expression values there"
            raise InputError(f"{path} has no numbers in {name}. {cure}.")
        if others:
            note(f"Values come from {name!r} of {path}; --layer can choose {some(others)}.")
        values = offered[name][:]
        obs, var = data.obs, data.raw.var if name == "raw" and name not in data.layers else data.var
        if values.shape != (len(obs), len(var)):
            raise ValueError(f"{name} does not have the shape of obs and var")
    obs, var = _as_text(obs), _as_text(var)
    values = as_float32(values, path, obs.index, var.index)
    return Matrix(str(path), values, obs.index, var.index, "samples", obs, var)


def read_obs(path: FilePath) -> pd.DataFrame:
    """What the file says of each sample, as text."""
    with _opened(path) as data:
        return _as_text(data.obs)


@contextmanager
def _opened(path: FilePath) -> Iterator[Any]:
    import anndata  # slow to import, and most runs read text
    import h5py

    def check_size(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.ndim == 2:
            check_shape(path, *item.shape)
        elif isinstance(item, h5py.Group) and "indptr" in item and "shape" in item.attrs:
            n_rows, n_columns = map(int, item.attrs["shape"])
            check_shape(path, n_rows, n_columns, item["data"].size)

    file = existing_file(path)
    try:
        with h5py.File(file) as store:
            store.visititems(check_size)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about old layouts, and repeated names, which are handled later
            data = anndata.read_h5ad(file, backed="r")
        with closing(data.file):
            yield data
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} is too large for memory. Keep fewer samples or genes.") from None
    except Exception as error:  # h5py and anndata raise a different type for each kind of damage
        raise InputError(
            f"{path} is not a readable .h5ad file ({error}). Copy it again, or write it again with anndata."
        ) from None


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, column in table.items():
        codes, values = pd.factorize(column)
        # A missing value makes floats of whole numbers. Its own code is -1, which picks the "".
        words = [
            str(each).removesuffix(".0") if column.dtype.kind == "f" else tidy(str(each)) for each in values
        ]
        columns[tidy(str(name))] = pd.Index([*words, ""], dtype=object)[codes]
    return pd.DataFrame(columns, pd.Index([tidy(str(name)) for name in table.index], dtype=object))
