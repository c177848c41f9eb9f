"""Cell Ranger's folders: a Matrix Market file, with its genes and barcodes beside it."""

from pathlib import Path

import pandas as pd
from scipy import sparse
from scipy.io import mminfo, mmread

from gxai.core.errors import InputError
from gxai.io.expression.hdf5 import checked, opened
from gxai.io.expression.matrix import Matrix, as_float32
from gxai.io.text.limits import check_room
from gxai.io.text.lines import FilePath, read_lines, refusing_damage
from gxai.io.text.names import tidy

MATRIX_ENDINGS = ("matrix.mtx", "matrix.mtx.gz")


def read_tenx(file: Path) -> Matrix:
    """Genes x cells, sparse."""
    features = _beside(file, "features", "genes")
    genes, cells = (pd.Index(each[0].to_numpy(), object) for each in (features, _beside(file, "barcodes")))
    with refusing_damage(file, "Matrix Market file", "Copy it again."):
        n_rows, n_columns, n_stored, _, kind, _ = mminfo(file)
        check_room(file, n_rows, n_columns, n_stored)
        if kind not in ("integer", "real"):
            raise ValueError(f"its values are of type {kind}")
        values = mmread(file, spmatrix=False)
    if values.shape != (len(genes), len(cells)):
        raise InputError(
            f"{file} has {n_rows:,} rows and {n_columns:,} columns, but {len(genes):,} genes and "
            f"{len(cells):,} barcodes are listed beside it. Use the three files of one run, with no headers."
        )
    about = features.iloc[:, 1:3].rename(columns={1: "symbol", 2: "feature_type"})
    return Matrix(str(file.parent), as_float32(values, file, genes, cells), genes, cells, "genes", about)


def read_tenx_h5(path: FilePath) -> Matrix:
    """Cells x genes. Cell Ranger 2 has a group for each genome, and later ones a single "matrix"."""
    with opened(path, "10x .h5") as store:
        places = [name for name, item in store.items() if hasattr(item, "keys") and "barcodes" in item]
        if len(places) != 1:
            raise InputError(
                f"{path} is not Cell Ranger's matrix of one genome. Give that, or an .h5ad file."
            )
        item = store[places[0]]
        names = {"id": "genes", "symbol": "gene_names"}
        if "features" in item:
            names = {"id": "features/id", "symbol": "features/name", "feature_type": "features/feature_type"}
        genes = pd.DataFrame({name: item[place].asstr()[:] for name, place in names.items()}).set_index("id")
        cells = pd.Index(item["barcodes"].asstr()[:], dtype=object)
        check_room(path, len(cells), len(genes), item["data"].size)
        parts = tuple(item[name][:] for name in ("data", "indices", "indptr"))
        stored = checked(sparse.csr_array(parts, (len(cells), len(genes))))
    values = as_float32(stored, path, cells, genes.index)
    return Matrix(str(path), values, cells, genes.index, "samples", column_info=genes)


def _beside(matrix: Path, *kinds: str) -> pd.DataFrame:
    """The cells of a companion file. GEO puts the same prefix before all three names."""
    prefix = matrix.name.rpartition("matrix.mtx")[0]
    names = [f"{prefix}{kind}.tsv{ending}" for kind in kinds for ending in (".gz", "")]
    for file in filter(Path.is_file, map(matrix.with_name, names)):
        if rows := [list(map(tidy, line.split("\t"))) for line in read_lines(file) if line.strip()]:
            return pd.DataFrame(rows).fillna("")
    raise InputError(f"{matrix} has no {kinds[0]} beside it. Put {names[0]} in the same folder.")
