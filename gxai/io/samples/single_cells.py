"""Whether a table's samples are single cells, which are no replicates of anything."""

import numpy as np

from gxai.core.memory import BLOCK_VALUES
from gxai.core.scale import resolve_scale
from gxai.tasks.column_names import describes_cells
from gxai.tasks.dataset import Dataset, source_of

_CELL_ID = r"(?i:cell[\W_]?\d+)|.*(?<![A-Z])[ACGT]{12,}(?![A-Z]).*"
_MANY = 100
# Bulk samples have hundreds of reads for each gene, and detect far more than a quarter of the genes that any does.
_FEW_READS, _MOSTLY_ZERO = 10, 0.75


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
    rows = rows[:, rows.any(axis=0)]
    if not rows.size:
        return False
    is_zero = rows == 0
    is_shallow = resolve_scale(data.scale, rows) == "counts" and rows.mean() < _FEW_READS
    if is_shallow:
        return bool(is_zero.mean() > 0.2)
    # Small RNAs in bulk are often zero too, but those that are found have many reads.
    return bool(is_zero.mean() > _MOSTLY_ZERO and rows[~is_zero].mean() < 20 * _FEW_READS)
