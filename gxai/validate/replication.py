"""Whether a run's findings hold in another cohort, by that cohort's own expression and outcome. No model is asked."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control, t

from gxai.analysis.tables import GROUP
from gxai.core.seeds import generator
from gxai.core.task import Contrast, Task
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import LEVEL

_TESTED = {"gene": 100, "module": 10, "pathway": 20}
_LEAST_PATIENTS, _N_RANDOM = 3, 10


def replication(
    tables: Mapping[str, pd.DataFrame], frame: pd.DataFrame, task: Task, seed: int
) -> list[pd.DataFrame]:
    """A unit's genes must together move the way that they did in the first cohort.

    `chance` is the share of random sets of as many genes, with random directions, that would pass too.
    """
    ranks = frame.rank(pct=True)  # so that no outlier makes a finding
    values = ranks.fillna(0.5).to_numpy(np.float32)
    contrasts = {
        each.name: each
        for each in task.contrasts
        if min(len(set(task.patient_codes[rows])) for rows in (each.samples, each.baseline))
        >= _LEAST_PATIENTS
    }
    random, parts = generator(seed, "replication"), []
    for (model, method, name), units in _units(tables, frame.columns):
        if name in contrasts and len(units):
            drawn = [
                pd.Series(
                    random.choice([-1, 1], len(signs)),
                    random.choice(frame.shape[1], len(signs), replace=False),
                )
                for signs in units["signs"]
                for _ in range(_N_RANDOM)
            ]
            p, by_chance = (_p(values, each, task, contrasts[name]) for each in (list(units["signs"]), drawn))
            keys = {"model": model, "method": method, "class": name}
            parts.append(units.assign(**keys, p=p, by_chance=list(by_chance.reshape(len(units), -1))))
    return (
        [_judged(own) for _, own in pd.concat(parts).groupby(["model", "method", "unit"], sort=False)]
        if parts
        else []
    )


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    """By Benjamini and Yekutieli, since a class's genes are so correlated that they pass or fail together."""
    q = false_discovery_control(table["p"].fillna(1), method="by")
    bar = LEVEL * max(1, (q < LEVEL).sum()) / len(q) / (1 / np.arange(1, len(q) + 1)).sum()
    return table.assign(
        q=q, replicates=q < LEVEL, chance=[(each < bar).mean() for each in table["by_chance"]]
    )


def _p(values: np.ndarray, units: list[pd.Series], task: Task, contrast: Contrast) -> np.ndarray:
    signs, starts = pd.concat(units), np.cumsum([0, *map(len, units)])
    sums = (
        sparse.csr_array((signs.to_numpy(np.float32), signs.index, starts), (len(units), values.shape[1]))
        @ values.T
    )
    evidence = Evidence.of(
        sums.T, task, moderate=False
    )  # sums of different lengths have no variance in common
    return t.sf(evidence.t[contrast.output], evidence.freedom.clip(1))


def _units(tables: Mapping[str, pd.DataFrame], shared: pd.Index) -> Iterator[tuple[tuple, pd.DataFrame]]:
    """Each class's best findings among those that the cohort has measured, with their genes' positions and signs."""
    others = {name: dict(list(tables[name].groupby(GROUP[:3]))) for name in ("modules", "pathways")}
    for key, genes in tables["genes"].query("subtype == 0").groupby(GROUP[:3], sort=False):
        signs = pd.Series(np.where(genes["direction"] == "up", 1, -1), genes["gene"])
        found = {"gene": [(gene, [gene]) for gene in genes["gene"]], "module": [], "pathway": []}
        if key in others["modules"]:
            found["module"] = [
                (name, list(own))
                for (_, name), own in others["modules"][key].groupby(["module", "name"])["gene"]
            ]
        if key in others["pathways"]:
            best = others["pathways"][key].query("subtype == 0").head(3 * _TESTED["pathway"])
            found["pathway"] = list(zip(best["pathway"], best["leading_genes"].str.split(", "), strict=True))
        rows = []
        for unit, candidates in found.items():
            measured = (
                (rank, name, [g for g in own if g in shared])
                for rank, (name, own) in enumerate(candidates, 1)
            )
            enough = (each for each in measured if len(each[2]) >= (1 if unit == "gene" else 2))
            rows += [
                {
                    "unit": unit,
                    "name": name,
                    "rank": rank,
                    "signs": signs[own].set_axis(shared.get_indexer(own)),
                }
                for _, (rank, name, own) in zip(range(_TESTED[unit]), enough, strict=False)
            ]
        yield key, pd.DataFrame(rows)
