"""Signed or weighted networks from regulators to their targets, in decoupler's layout."""

from os import PathLike
from typing import TypeAlias

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import warn
from gxai.io.priors.edge_list import read_edge_list
from gxai.io.priors.network_columns import find_columns, looks_like_network
from gxai.io.text.lines import suffix_of

RegulatorsLike: TypeAlias = str | PathLike[str] | pd.DataFrame
_LAYOUT = "Name the columns 'source' for the regulator, 'target' for the gene, and 'weight' for a number that is negative for repression."


def as_regulators(source: RegulatorsLike) -> pd.DataFrame:
    """Source, target and weight, with each pair once. A pair that is listed again gets the mean weight."""
    if isinstance(source, pd.DataFrame):
        name, edges = "the table of regulators", _from_frame(source)
    else:
        if suffix_of(source) in (".gmt", ".gmx", ".sif", ".graphml"):
            raise InputError(
                f"{source} is no table of regulators, which needs a row for each target. {_LAYOUT}"
            )
        name, edges = str(source), read_edge_list(source, signed=True)
    if edges["source"].nunique() > edges["target"].nunique():
        raise InputError(
            f"There are more regulators than targets in {name}: {some(edges['source'].unique())}. {_LAYOUT}"
        )
    if not (edges["weight"] < 0).any():
        warn(f"No weight in {name} is negative, so every regulator is taken to raise its targets. {_LAYOUT}")
    return edges.groupby(["source", "target"], as_index=False, sort=False)["weight"].mean()


def _from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    names = list(map(str, frame.columns))
    cells = pd.DataFrame([names, *frame.head(1000).astype(str).to_numpy()])
    source, target, weight = find_columns("the table of regulators", names, cells, signed=True)
    weights = 1.0 if weight is None else pd.to_numeric(frame.iloc[:, weight], errors="coerce").to_numpy(float)
    ends = frame.iloc[:, [source, target]]
    if not looks_like_network(names) or ends.isna().any(axis=None) or not np.isfinite(weights).all():
        raise InputError(f"Each row of the table of regulators needs two names and a number. {_LAYOUT}")
    return ends.astype(str).set_axis(["source", "target"], axis=1).assign(weight=weights)
