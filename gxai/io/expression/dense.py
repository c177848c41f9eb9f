"""From a sparse matrix, samples x genes, to the dense one that models need."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gxai.core.errors import InputError
from gxai.core.messages import note
from gxai.io.expression.matrix import Matrix
from gxai.io.text.limits import check_room, check_shape

# Below this many values, a filter would save too little to matter.
SMALL = 20_000_000


def without_rare_genes(matrix: Matrix, labels: pd.Series | None) -> Matrix:
    """A large sparse matrix without the genes that are zero so often that no model would keep them."""
    if not matrix.is_sparse or len(matrix.rows) * len(matrix.columns) <= SMALL:
        return matrix
    # A model asks for half of the smallest class's training samples, which are over half of that class.
    useless = 0 if labels is None else labels.value_counts().min() // 4
    # The genes that go leave the library sizes too, so only rare ones may.
    enough = max(2, min(useless, len(matrix.rows) // 100))
    n_detected = np.bincount(matrix.values.nonzero()[1], minlength=len(matrix.columns))
    # The repeats of a gene stay or go together, or a new sample would be merged in another way.
    codes, _ = pd.factorize(matrix.columns)
    is_kept = np.bincount(codes, n_detected)[codes] >= enough
    if not is_kept.any():
        raise InputError(f"No gene in {matrix.source} is detected in {enough:,} samples. Check --layer.")
    if not is_kept.all():
        note(
            f"Left out {(~is_kept).sum():,} of {len(is_kept):,} genes in {matrix.source} that are detected "
            f"in fewer than {enough:,} samples."
        )
    return matrix.take(columns=is_kept)


def densified(matrix: Matrix) -> Matrix:
    """The matrix as an array, in row-major order."""
    is_copied = matrix.is_sparse or not matrix.values.flags.c_contiguous
    (check_room if is_copied else check_shape)(matrix.source, len(matrix.rows), len(matrix.columns))
    values = matrix.values.toarray(order="C") if matrix.is_sparse else np.ascontiguousarray(matrix.values)
    return replace(matrix, values=values)
