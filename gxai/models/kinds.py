"""Several kinds of feature for each gene, such as expression and methylation, as one wide table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some


def by_kind(values: Any) -> dict[Any, pd.DataFrame] | None:
    """A frame for each kind, from a dict of them or from columns on two levels. None for a plain frame."""
    if isinstance(values, pd.DataFrame) and values.columns.nlevels == 2:
        names, counts = values.columns.names, [values.columns.get_level_values(at).nunique() for at in (0, 1)]
        level = 1 - names.index("gene") if "gene" in names else int(np.argmin(counts))
        return {kind: values.xs(kind, axis=1, level=level) for kind in values.columns.unique(level)}
    if (
        isinstance(values, Mapping)
        and values
        and all(isinstance(each, pd.DataFrame) for each in values.values())
    ):
        return dict(values)
    return None


def side_by_side(frames: Mapping[Any, pd.DataFrame], kinds: pd.Index, genes: pd.Index) -> pd.DataFrame:
    """Each gene's features in turn. Genes are matched by name, and samples to those of the first kind."""
    if lacking := [kind for kind in kinds if kind not in frames]:
        raise InputError(
            f"The model reads {some(kinds)}, and {some(lacking)} was not given. Give a dict, with a frame for each."
        )
    samples, parts = frames[kinds[0]].index, []
    for kind in kinds:
        own = frames[kind].rename(columns=str)
        if not own.columns.is_unique or not (own.index.is_unique or own.index.equals(samples)):
            raise InputError(f"The frame {kind!r} repeats a gene or a sample. Merge them.")
        for what, wanted, given in (("genes", genes, own.columns), ("samples", samples, own.index)):
            if len(absent := wanted.difference(given)):
                raise InputError(
                    f"The frame {kind!r} lacks the {what} {some(absent)}. Every kind of feature needs the same."
                )
        parts.append((own if own.index.equals(samples) else own.loc[samples])[genes].to_numpy())
    names = [f"{gene} ({kind})" for gene in genes for kind in kinds]
    return pd.DataFrame(np.stack(parts, axis=2).reshape(len(samples), -1), samples, names)
