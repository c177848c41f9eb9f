"""Matching the expression data's samples with the rows of a label table."""

import re

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.io.labels import LabelTable

_ID_NAME = re.compile(r"sample|patient|(\b|_)id\b", re.IGNORECASE)


def locate_samples(wanted: pd.Series, samples: pd.Index) -> np.ndarray:
    """Each wanted id's position among the samples, or -1. Case matters only where it tells two apart."""
    exact = {name: at for at, name in enumerate(samples) if name}
    folded: dict[str, int] = {}
    for name, at in exact.items():
        folded[name.casefold()] = -1 if name.casefold() in folded else at
    return np.array([exact.get(name, folded.get(name.casefold(), -1)) for name in wanted], dtype=int)


def best_id_column(table: LabelTable, ids: pd.Index) -> tuple[float, int]:
    """The share of `ids` in the column that has most of them, and that column's position."""
    width = len(table.names)
    found = locate_samples(pd.Series(table.cells.to_numpy().ravel()), ids).reshape(-1, width).T
    shares = [_share(positions, ids, name) for positions, name in zip(found, table.names, strict=True)]
    best = max(shares)
    tied = [at for at in range(width) if shares[at] == best]
    # An unnamed column beside a named one holds row numbers.
    tied = [at for at in tied if table.names[at]] or tied
    if best and any((found[at] != found[tied[0]]).any() for at in tied):
        raise InputError(
            f"Columns {some(table.names[at] for at in tied)} of {table.source} match the samples equally "
            "well, but in different rows. Remove all but the one that holds each row's own sample id."
        )
    return best, tied[0]


def _share(positions: np.ndarray, ids: pd.Index, name: str) -> float:
    matched = ids[np.unique(positions[positions >= 0])]
    share = len(matched) / ids.nunique() if len(matched) else 0.0
    # Ages meet numeric gene ids by chance, and classes may be named after genes.
    is_chance = share < 0.5 and all(map(str.isdigit, matched))
    is_classes = share < 0.5 and 2 * len(matched) <= (positions >= 0).sum()
    return 0.0 if (is_chance or is_classes) and not _ID_NAME.search(name) else share


def check_unique(samples: pd.Index, source: str) -> None:
    """Refuse repeated sample ids."""
    if not samples.is_unique:
        raise InputError(
            f"Sample ids are repeated in {source}: {some(samples[samples.duplicated()].unique())}. "
            "Give each sample its own id, or remove the copies."
        )
