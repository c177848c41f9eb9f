"""A design's tested term as comparisons: its coefficients, its curve, and the samples' groups for figures."""

import re

import numpy as np
import pandas as pd

from gxai.core.messages import note
from gxai.io.samples.coefficients import Coefficients
from gxai.tasks.comparisons import Comparisons


def comparisons_for(design: Coefficients, factors: tuple, tested: list[int]) -> Comparisons:
    matrix, own = design.matrix, design.table[list(dict.fromkeys(map(design.column, factors)))]
    names, contrasts = list(matrix.columns[tested]), np.eye(matrix.shape[1])[tested]
    levels, amounts, curve = own.select_dtypes("category"), own.select_dtypes("number"), None
    as_levels = [design.column(each) for each in factors if re.match(r"(C|relevel|ordered)\(", each)]
    if len(tested) > 1 and amounts.shape[1] == 1 and amounts.columns[0] not in (*factors, *as_levels):
        columns, amount = matrix.iloc[:, tested], amounts.iloc[:, 0]
        cells = [levels[name] for name in levels] or np.zeros(len(own))
        starts = amount.groupby(cells, observed=True).transform("idxmin")
        curve = np.unique(columns.to_numpy() - columns.loc[starts].to_numpy(), axis=0)
        scope = " that differs by " if "[T." in names[-1] else " in any "
        change = f"any change with {amount.name}"
        if levels.shape[1]:
            change += scope + " and ".join(levels)
        test = "by an F test of the curve; up and down are its largest departure from the start"
        meanings = {":".join(factors): f"{change}, {test}"}
        names = [*meanings, *names]
    else:
        meanings = {name: design.meaning(name, factors) for name in names}
    within: dict[tuple[str, str], np.ndarray] = {}
    for name, meaning in meanings.items():
        note(f"{name} is {meaning}.")
        within |= {(name, group): each for group, each in design.effects_within(name, factors).items()}
    groups, blocks = _groups(own), None if design.blocks is None else pd.factorize(design.blocks)[0]
    return Comparisons(matrix, names, contrasts, meanings, groups, curve, blocks, within)


def _groups(own: pd.DataFrame) -> pd.Series:
    """In the order of the levels. A number that seldom repeats is cut in three."""
    seldom = [name for name in own.select_dtypes("number") if own[name].nunique() > len(own) / 2]
    own = own.assign(**{name: pd.qcut(own[name], 3, duplicates="drop") for name in seldom})
    cells = own.astype(object).map(lambda each: f"{each:g}" if isinstance(each, float) else str(each))
    names = cells.agg(", ".join, axis=1)
    return names.astype(pd.CategoricalDtype(names[own.sort_values(list(own)).index].unique(), ordered=True))
