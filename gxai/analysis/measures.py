"""The metrics of a class's explanations: prediction gaps, and agreement with a planted truth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gxai.aggregate.prototypes import prototype_of
from gxai.analysis.explained import Explained
from gxai.core.truth import Truth
from gxai.evaluate.agreement import Judge

KEYS = ["unit", "scope", "metric"]
GAP_COLUMNS = {
    **{("local", name): name for name in ("pgi", "pgu", "pgr")},
    ("global", "pgi"): "global_pgi",
    ("global", "pgu"): "global_pgu",
    ("global", "pgr"): "pgr",
}
_VALUES = ["value", "chance", "endpoint_baseline"]


def measure(explained: Explained, truth: Truth | None) -> list[dict]:
    """Rows for `pool`, each with the number of samples behind it. The reference class does not count."""
    if not explained.contrast.measured:
        return []
    rows = [
        {
            "unit": unit,
            "scope": scope,
            "metric": metric,
            "value": gaps[column].mean(),
            "n": len(explained.samples),
        }
        for unit, (gaps, _) in explained.gaps.items()
        for (scope, metric), column in GAP_COLUMNS.items()
    ]
    return rows if truth is None else [*rows, *recovery(explained, truth)]


def pool(rows: list[dict]) -> pd.DataFrame:
    """One row per unit, scope and metric: the mean over samples."""
    table = pd.DataFrame(rows, columns=[*KEYS, *_VALUES, "n"]).astype(dict.fromkeys([*_VALUES, "n"], float))
    table[_VALUES] = table[_VALUES].mul(table["n"], axis=0)
    sums = table.groupby(KEYS, sort=False).sum(min_count=1)
    return sums[_VALUES].div(sums["n"], axis=0).reset_index()


def recovery(explained: Explained, truth: Truth) -> Iterator[dict]:
    """FA and EA, with every sample judged against its own subclass's truth.

    The ranking is the sample's own ("local"), that of the subtype found for it ("global"), or that of
    its true subclass ("given", as in the paper).
    """
    from sklearn.metrics import adjusted_rand_score

    subclasses = np.array([truth.samples.get(sample, "") for sample in explained.samples])
    for subclass in sorted(set(subclasses) & set(truth.subclasses)):
        yield from _recover(explained, truth, subclass, np.flatnonzero(subclasses == subclass))
    if set(subclasses) <= set(truth.subclasses):
        index = adjusted_rand_score(subclasses, explained.subtypes)
        yield {
            "unit": "sample",
            "scope": "global",
            "metric": "ari",
            "value": index,
            "chance": 0.0,
            "n": len(subclasses),
        }


def _recover(explained: Explained, truth: Truth, subclass: str, rows: np.ndarray) -> Iterator[dict]:
    fit, edges = explained.fit, explained.edges
    judge = Judge(
        truth.subclasses[subclass], fit.genes, None if edges is None else fit.graph, fit.problem.settings.seed
    )
    for row in rows:
        yield from judge.rows("local", 1, explained.genes[row], None if edges is None else edges[row])
    for subtype, count in zip(*np.unique(explained.subtypes[rows], return_counts=True), strict=True):
        found = explained.prototypes[subtype]
        yield from judge.rows("global", count, found.genes, found.edges)
    given = prototype_of(explained.genes, np.empty(0), edges, rows, 0, explained.patients)
    yield from judge.rows("given", len(rows), given.genes, given.edges)
