"""Each finding's p, q and stability, and those beside the rows of the tables."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from gxai.analysis.findings import Keyed
from gxai.analysis.study import Study
from gxai.core.errors import some
from gxai.core.gene_graph import pair_keys
from gxai.core.messages import warn
from gxai.validate.nulls import significance
from gxai.validate.repeats import stability

# Sorted keys, and for each column its values as contrasts x keys.
Statistics = tuple[np.ndarray, dict[str, np.ndarray]]


def statistics(
    study: Study,
    model: str,
    real: dict[int, Keyed],
    nulls: Iterable[dict[int, Keyed]],
    repeats: Iterable[dict[int, Keyed]],
    model_p: float,
) -> Statistics:
    keys, names = next(iter(real.values()))[0], study.names
    found = significance(real, nulls, len(names), model_p)
    if untested := [names[output] for output in real if np.isnan(found["q"][output]).all()]:
        warn(
            f"The {model} model's findings for class {some(untested)} have no q: too few shuffled trainings "
            "got any of its samples right. Raise --n-shuffles, or run again with --folds."
        )
    return keys, found | {"stability": stability(repeats, keys, len(names))}


def annotated(
    study: Study, table: pd.DataFrame, unit: str, found: Mapping[tuple[str, str], Statistics], kept: list[str]
) -> pd.DataFrame:
    """The `kept` methods' values stay. Subtypes get none, as the nulls have no subtypes."""
    columns, names = ["p", "q", "stability"], pd.Index(study.names)
    values = np.where(table[["method"]].isin(kept), table.reindex(columns=columns).to_numpy(float), np.nan)
    for ranking, rows in table.query("subtype == 0").groupby(["model", "method"]):
        if ranking in found:
            keys, own = found[ranking]
            cells = names.get_indexer(rows["class"]), keys.searchsorted(_keys(study, rows, unit))
            values[rows.index] = np.column_stack([own[name][cells] for name in columns])
    return table.assign(**dict(zip(columns, values.T, strict=True)))


def _keys(study: Study, rows: pd.DataFrame, unit: str) -> np.ndarray:
    genes = study.data.frame.columns
    if unit == "edge":
        return pair_keys(
            np.column_stack([genes.get_indexer(rows[end]) for end in ("source", "target")]), len(genes)
        )
    return (genes if unit == "gene" else pd.Index(list(study.pathways or ()))).get_indexer(rows[unit])
