"""AnnData files."""

import warnings
from contextlib import closing
from typing import Any

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.hdf5 import check_size, matrix_of, opened
from gxai.io.expression.matrix import Matrix
from gxai.io.text.layers import pick_layer
from gxai.io.text.lines import FilePath
from gxai.io.text.names import tidy


def read_h5ad(path: FilePath, layer: str | None = None, *, lazily: bool = False) -> Matrix:
    """The file's X, raw or one of its layers, with obs and var. Sparse values stay sparse."""
    with opened(path, ".h5ad") as store:
        places = {"X": "X"} | {name: f"layers/{name}" for name in store.get("layers", ())}
        places.setdefault("raw", "raw.X" if "raw.X" in store else "raw/X")
        offered = {name: place for name, place in places.items() if _shape(store.get(place))}
        name = "X" if layer is None else pick_layer(path, layer, list(offered))
        others = [each for each in offered if each != name]
        if name not in offered:
            cure = f"Choose {some(others)} with --layer" if others else "Put the expression values there"
            raise InputError(f"{path} has no numbers in {name}. {cure}.")
        if others:
            note(f"Values come from {name!r} of {path}; --layer can choose {some(others)}.")
        item = store[offered[name]]
        shape = _shape(item)
        by_column = "csc" in str(item.attrs.get("encoding-type", item.attrs.get("h5sparse_format")))
        check_size(path, item, shape, lazily)
        obs, var = (as_text(each) for each in _tables(store, is_raw=offered[name].startswith("raw")))
        if shape != (len(obs), len(var)):
            raise ValueError(f"{name} does not have the shape of obs and var")
    return matrix_of(path, ".h5ad", offered[name], obs, var, by_column=by_column, lazily=lazily)


def read_obs(path: FilePath) -> pd.DataFrame:
    """What the file says of each sample, as text."""
    with opened(path, ".h5ad") as store:
        return as_text(_tables(store, is_raw=False)[0])


def _shape(item: Any) -> tuple[int, ...]:
    """Empty unless it is a matrix of numbers."""
    is_sparse = hasattr(item, "keys") and "indptr" in item
    values = item["data"] if is_sparse else item
    if not hasattr(values, "dtype") or values.dtype.kind not in "biuf":
        return ()
    shape = item.attrs.get("shape", item.attrs.get("h5sparse_shape")) if is_sparse else item.shape or ()
    return tuple(map(int, shape)) if len(shape) == 2 and all(shape) else ()


def _tables(store: Any, *, is_raw: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    import anndata  # slow to import, and most runs read text

    # It warns of old layouts, and of repeated names, which are handled later.
    with warnings.catch_warnings(action="ignore"):
        if "encoding-type" in store["obs"].attrs:  # nothing else is loaded, however large
            obs, var = store["obs"], store["raw/var" if is_raw else "var"]
            return anndata.io.read_elem(obs), anndata.io.read_elem(var)
        data = anndata.read_h5ad(store.filename, backed="r")
        with closing(data.file):
            return data.obs, (data.raw if is_raw else data).var


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for name, column in table.items():
        codes, values = pd.factorize(column)
        # A missing value makes floats of whole numbers. Its own code is -1, which picks the "".
        is_float = column.dtype.kind == "f"
        words = [str(each).removesuffix(".0") if is_float else tidy(str(each)) for each in values]
        columns[tidy(str(name))] = pd.Index([*words, ""], dtype=object)[codes]
    return pd.DataFrame(columns, pd.Index([tidy(str(name)) for name in table.index], dtype=object))
