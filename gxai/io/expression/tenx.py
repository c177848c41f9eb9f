"""Cell Ranger's folders: a Matrix Market file, with its genes and barcodes beside it."""

import zlib
from pathlib import Path

import pandas as pd
from scipy.io import mminfo, mmread

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.matrix import Matrix, as_float32
from gxai.io.text.limits import check_shape
from gxai.io.text.lines import read_lines
from gxai.io.text.names import tidy

MATRIX_ENDINGS = ("matrix.mtx", "matrix.mtx.gz")


def read_tenx(file: Path) -> Matrix:
    """Genes x cells, sparse. Features of other kinds, such as antibodies, are left out."""
    features = _beside(file, "features", "genes")
    genes, cells = features[0], _beside(file, "barcodes")[0]
    try:
        n_rows, n_columns, n_stored, _, kind, _ = mminfo(file)
        check_shape(file, n_rows, n_columns, n_stored)
        if kind not in ("integer", "real"):
            raise ValueError(f"its values are of type {kind}")
        values = mmread(file)
    except InputError:
        raise
    except (ValueError, OverflowError, EOFError, OSError, zlib.error) as error:
        raise InputError(f"{file} is not a readable Matrix Market file ({error}). Copy it again.") from None
    if values.shape != (len(genes), len(cells)):
        raise InputError(
            f"{file} has {n_rows:,} rows and {n_columns:,} columns, but {len(genes):,} genes and "
            f"{len(cells):,} barcodes are listed beside it. Use the three files of one run, with no headers."
        )
    rows, columns = pd.Index(genes.to_numpy()), pd.Index(cells.to_numpy())
    symbols = features.iloc[:, 1:2].rename(columns={1: "symbol"})
    matrix = Matrix(
        str(file.parent), as_float32(values, file, rows, columns), rows, columns, "genes", symbols
    )
    if 2 in features and (is_gene := features[2] == "Gene Expression").any() and not is_gene.all():
        kinds = some(features[2][~is_gene].unique())
        note(f"Left out {(~is_gene).sum():,} features of {file.parent} that are not genes: {kinds}.")
        return matrix.take(is_gene.to_numpy())
    return matrix


def _beside(matrix: Path, *kinds: str) -> pd.DataFrame:
    """The cells of a companion file. GEO puts the same prefix before all three names."""
    prefix = matrix.name.rpartition("matrix.mtx")[0]
    names = [f"{prefix}{kind}.tsv{ending}" for kind in kinds for ending in (".gz", "")]
    for file in filter(Path.is_file, map(matrix.with_name, names)):
        if rows := [list(map(tidy, line.split("\t"))) for line in read_lines(file) if line.strip()]:
            return pd.DataFrame(rows).fillna("")
    raise InputError(f"{matrix} has no {kinds[0]} beside it. Put {names[0]} in the same folder.")
