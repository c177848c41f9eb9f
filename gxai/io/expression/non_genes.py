"""Numbers about samples that sit among the genes, from which a model would read its answer."""

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.expression.matrix import Matrix
from gxai.io.samples.annotations import Annotations
from gxai.io.text.id_types import are_ensembl
from gxai.io.text.names import name_key


def without_non_genes(matrix: Matrix, about: Annotations, in_rows: bool) -> Matrix:
    """Leave out what repeats the label source. `in_rows` says that a plain table had the samples in rows."""
    if matrix.is_sparse:
        return matrix
    labels = about.labels
    # Other formats keep such facts apart, and an obs may well hold a copy of a marker gene.
    covariates = about.covariates.items() if matrix.text_columns else ()
    # Where samples are rows, anything known of them may have been added as a column.
    is_copy = _follow(matrix.values, labels) if in_rows else np.zeros(len(matrix.columns), bool)
    is_copy[is_copy] = [not are_ensembl([name]) for name in matrix.columns[is_copy]]
    known = {name_key(str(name)): column for name, column in [*covariates, (labels.name, labels)]}
    for at, name in enumerate(matrix.columns):
        if (column := known.get(name_key(name))) is not None:
            # The name alone is no proof: a label table may give the status of ERBB2.
            is_copy[at] |= (in_rows and name.islower()) or _repeats(matrix.values[:, at], column)
    if is_copy.all():
        raise InputError(
            f"Every column of {matrix.source} repeats the classes or the label table: {some(matrix.columns)}. "
            "Give a label table with no expression values in it."
        )
    if is_copy.any():
        note(
            f"Left out {some(matrix.columns[is_copy])} in {matrix.source}: not genes, but copies of the "
            "classes or of the label table's columns."
        )
    return matrix.take(columns=~is_copy)


def _follow(values: np.ndarray, levels: pd.Series) -> np.ndarray:
    """True for the columns that vary, but never within a level."""
    codes, names = pd.factorize(levels)
    # With few samples to a level, real genes do so too.
    follows = (~np.isnan(values)).sum(axis=0) >= 1.5 * len(names)
    for code in range(len(names) if follows.any() else 0):
        within = values[codes == code]
        follows &= ~(np.fmax.reduce(within) > np.fmin.reduce(within))
    return follows & (np.fmax.reduce(values) > np.fmin.reduce(values))


def _repeats(values: np.ndarray, column: pd.Series) -> bool:
    """Whether numbers are a column of text again, as they are or as codes."""
    is_given = (column != "").to_numpy() & ~np.isnan(values)
    if not is_given.any():
        return False
    values, column = values[is_given], column[is_given]
    numbers = pd.to_numeric(column.str.replace(",", "."), errors="coerce")
    return bool(np.allclose(values, numbers) or _follow(values[:, None], column)[0])
