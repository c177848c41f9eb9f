"""Whether a table's samples are single cells, which are no replicates of anything."""

import numpy as np

from gxai.core.memory import BLOCK_VALUES
from gxai.core.scale import ENOUGH_GENES
from gxai.tasks.column_names import describes_cells
from gxai.tasks.dataset import Dataset, source_of

_CELL_ID = r"(?i:cell[\W_]?\d+)|.*(?<![A-Z])[ACGT]{12,}(?![A-Z]).*"
_MANY = 100
# Of the genes that a bulk sample has, a tenth or so have a single read. It has over a quarter of those that any has.
_SINGLE_READS, _MOSTLY_ZERO, _FEW_READS = 0.25, 0.75, 200
_OFTEN_ZERO = 0.4


def are_cells(data: Dataset) -> bool:
    """By their barcodes, by the columns that Seurat, scanpy and CELLxGENE write, or by how little each one holds."""
    if source_of(data).is_summed:
        return False
    if data.frame.index.astype(str).str.fullmatch(_CELL_ID).mean() > 0.5:
        return True
    if len(data.frame) < _MANY:
        return False
    if data.covariates is not None and any(map(describes_cells, data.covariates)):
        return True
    rows = np.nan_to_num(data.frame.iloc[:: 1 + data.frame.size // BLOCK_VALUES].to_numpy(np.float32))
    rows = rows[:, np.ptp(rows, axis=0) > 0]
    if rows.shape[1] < ENOUGH_GENES:
        return False
    if rows.min() < 0:  # once genes are scaled, a zero is a gene's lowest value
        return bool(
            (rows == rows.min(axis=0)).mean() > _OFTEN_ZERO and np.median(rows.mean(axis=0)) ** 2 < 0.01
        )
    is_found = rows > 0
    # One read is a sample's lowest value, however it was normalised.
    is_single = rows == np.where(is_found, rows, np.inf).min(axis=1, keepdims=True)
    if is_single.sum() > _SINGLE_READS * is_found.sum() and not is_found.all():
        return True
    # Small RNAs in bulk are often zero too, but those that are found have many reads.
    return bool(1 - is_found.mean() > _MOSTLY_ZERO and rows[is_found].mean() < _FEW_READS)
