"""Counts that are no whole numbers, as RSEM, Salmon, kallisto and tximport give them."""

from gxai.core.memory import BLOCK_VALUES
from gxai.core.messages import note
from gxai.core.scale import detect_scale, sign_of_counts
from gxai.io.expression.matrix import Matrix


def stated_scale(matrix: Matrix) -> str:
    """What the file says of its values, or "counts" if they show that, or else "auto". Samples are rows.

    It is settled here and recorded with the run, since the folds of a run might not agree on it.
    """
    if matrix.scale != "auto":
        return matrix.scale
    rows = matrix.values[:: 1 + len(matrix.rows) * len(matrix.columns) // BLOCK_VALUES]
    sign = sign_of_counts(rows.toarray() if matrix.is_sparse else rows)
    if not sign or detect_scale(matrix.stored) != "linear":
        return "auto"
    note(
        f"The values of {matrix.source} are taken as estimated counts (RSEM, Salmon, kallisto), since {sign}. "
        "If they are normalised already, use --scale linear."
    )
    return "counts"
