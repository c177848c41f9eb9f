"""AnnData files."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.errors import InputError, some
from gxai.core.memory import blocks
from gxai.core.messages import note
from gxai.io.expression.dense import SMALL
from gxai.io.expression.hdf5 import checked, opened
from gxai.io.expression.matrix import Matrix, Piece, as_float32
from gxai.io.text.layers import pick_layer
from gxai.io.text.limits import check_room
from gxai.io.text.lines import FilePath
from gxai.io.text.names import tidy


def read_h5ad(
    path: FilePath,
    layer: str | None = None,
    *,
    lazily: bool = False,
    n_wanted: Callable[[pd.DataFrame], int] | None = None,
) -> Matrix:
    """The file's X, raw or one of its layers, with obs and var. Sparse values stay sparse.

    `n_wanted` tells from obs how many samples will be made dense, so that too many are refused before any is loaded.
    """
    with opened(path, ".h5ad") as store:
        name, place = _chosen_values(path, store, layer)
        stored = _on_disk(item := store[place])
        is_sparse = stored is not item
        if not lazily:
            check_room(path, stored.shape[0], stored.shape[1], item["data"].size if is_sparse else None)
        obs, var = map(as_text, _tables(store, is_raw=place.startswith("raw")))
        if stored.shape != (len(obs), len(var)):
            raise ValueError(f"{name} does not have the shape of obs and var")
        if lazily:
            blank = sparse.csr_array(stored.shape, dtype=np.float32)
            pieces = partial(_pieces, path, place, obs.index, var.index)
            return Matrix(str(path), blank, obs.index, var.index, "samples", obs, var, pieces=pieces)
        is_filtered = is_sparse and len(obs) * len(var) > SMALL
        if is_filtered and n_wanted and 2 * (count := n_wanted(obs)) > len(obs):
            check_room(path, count, _n_common(item, stored))
        values = as_float32(checked(stored.to_memory()) if is_sparse else item[:], path, obs.index, var.index)
    return Matrix(str(path), values, obs.index, var.index, "samples", obs, var)


def _chosen_values(path: FilePath, store: Any, layer: str | None) -> tuple[str, str]:
    """Their name, and their place in the file."""
    places = {"X": "X"} | {name: f"layers/{name}" for name in store.get("layers", ())}
    places.setdefault("raw", "raw.X" if "raw.X" in store else "raw/X")
    offered = [name for name, at in places.items() if at in store and _is_matrix(_on_disk(store[at]))]
    name = "X" if layer is None else pick_layer(path, layer, offered)
    others = [each for each in offered if each != name]
    if name not in offered:
        cure = f"Choose {some(others)} with --layer" if others else "Put the expression values there"
        raise InputError(f"{path} has no numbers in {name}. {cure}.")
    if others:
        note(f"Values come from {name!r} of {path}; --layer can choose {some(others)}.")
    return name, places[name]


def read_obs(path: FilePath) -> pd.DataFrame:
    """What the file says of each sample, as text."""
    with opened(path, ".h5ad") as store:
        return as_text(_tables(store, is_raw=False)[0])


def _n_common(item: Any, stored: Any) -> int:
    """The genes that are found in a hundredth of the cells, and so would surely be kept. By the first cells, with a margin."""
    if stored.format == "csc":
        return int((np.diff(item["indptr"][:]) >= stored.shape[0] // 100).sum())
    n_cells = min(stored.shape[0], 2000)
    return int((np.bincount(item["indices"][: item["indptr"][n_cells]]) > n_cells // 50).sum())


def _on_disk(item: Any) -> Any:
    """AnnData's own backed mode would load every layer."""
    import anndata  # slow to import, and most runs read text

    return anndata.io.sparse_dataset(item) if hasattr(item, "keys") and "indptr" in item else item


def _is_matrix(stored: Any) -> bool:
    shape = getattr(stored, "shape", None) or ()
    return len(shape) == 2 and all(shape) and stored.dtype.kind in "biuf"


def _pieces(path: FilePath, place: str, samples: pd.Index, genes: pd.Index) -> Iterator[Piece]:
    """Blocks of rows, or of columns where the file keeps those together."""
    with opened(path, ".h5ad") as store:
        stored = _on_disk(store[place])
        by_column = getattr(stored, "format", None) == "csc"
        for part in blocks(len(genes), len(samples)) if by_column else blocks(len(samples), len(genes)):
            rows, columns = (slice(None), part) if by_column else (part, slice(None))
            block = checked(stored[rows, columns])
            yield rows, columns, as_float32(block, path, samples[rows], genes[columns])


def _tables(store: Any, *, is_raw: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    import anndata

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
