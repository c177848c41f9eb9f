"""Whether a run's findings hold in another cohort, by that cohort's own expression and outcome. No model is asked."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control, t

from gxai.analysis.tables import GROUP
from gxai.core.seeds import generator
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import LEVEL
from gxai.tasks.task import Contrast, Task

_TESTED = {"gene": 100, "module": 100, "pathway": 20}
_LEAST_PATIENTS, _LEAST_LEADING, _N_RANDOM = 3, 3, 10


def replication(
    tables: Mapping[str, pd.DataFrame], frame: pd.DataFrame, task: Task, seed: int
) -> list[pd.DataFrame]:
    """A unit's genes must together move the way that they did in the first cohort.

    `chance` is the share of random sets of as many genes, with random directions, that would pass too.
    """
    values, contrasts = _ranks(frame), _testable(task)
    random, parts = generator(seed, "replication"), []
    for (model, method, name), units in _units(tables, frame.columns):
        if name in contrasts and len(units):
            drawn = [
                np.stack([random.choice([-1, 1], size), random.choice(frame.shape[1], size, replace=False)])
                for size in np.repeat([each.shape[1] for each in units["signs"]], _N_RANDOM)
            ]
            p, by_chance = (
                _p(values, np.hstack(each), [own.shape[1] for own in each], task, contrasts[name])
                for each in (list(units["signs"]), drawn)
            )
            keys = {"model": model, "method": method, "class": name}
            parts.append(units.assign(**keys, p=p, by_chance=list(by_chance.reshape(len(units), -1))))
    return (
        [_judged(own) for _, own in pd.concat(parts).groupby(["model", "method", "unit"], sort=False)]
        if parts
        else []
    )


def all_differences(
    tables: Mapping[str, pd.DataFrame], frame: pd.DataFrame, task: Task
) -> list[pd.DataFrame]:
    """The same test of every measured gene, and of every pathway and regulator by its leading genes.

    Those that the first cohort called are one family of tests, and the others another.
    """
    values, parts = _ranks(frame), []
    for name, contrast in _testable(task).items():
        genes = tables["differences"].loc[lambda rows: rows["class"] == name].dropna(subset="t")  # noqa: B023
        signs = pd.Series(np.where(genes["t"] < 0, -1, 1), genes["gene"])
        units = {
            "gene": genes.assign(q=genes["t_q"], leading_genes=genes["gene"]),
            "pathway": tables["enrichment"],
            "regulator": tables["regulators"],
        }
        for unit, table in units.items():
            own = table[table["class"] == name].set_index(unit)
            listed = (
                own["leading_genes"]
                if unit == "gene"
                else own["leading_genes"].astype(str).str.split(", ").explode()
            )
            measured = listed[listed.isin(frame.columns) & listed.isin(signs.index)]
            sizes = measured.groupby(level=0, sort=False).size()
            sizes = sizes[sizes >= listed.groupby(level=0).size()[sizes.index].clip(upper=_LEAST_LEADING)]
            if len(measured := measured[measured.index.isin(sizes.index)]):
                directions = np.stack([signs[measured], frame.columns.get_indexer(measured)])
                p = _p(values, directions, sizes.tolist(), task, contrast)
                is_called = own.loc[sizes.index, "q"].to_numpy() < LEVEL
                parts.append(
                    pd.DataFrame(
                        {"class": name, "unit": unit, "name": sizes.index, "p": p, "is_called": is_called}
                    )
                )
    if not parts:
        return []
    table = pd.concat(parts, ignore_index=True)
    q = table.groupby(["unit", "is_called"])["p"].transform(_q)
    return [table.assign(q=q, replicates=q < LEVEL)]


def _ranks(frame: pd.DataFrame) -> np.ndarray:
    """So that no outlier makes a finding."""
    return frame.rank(pct=True).fillna(0.5).to_numpy(np.float32)


def _testable(task: Task) -> dict[str, Contrast]:
    return {
        each.name: each
        for each in task.contrasts
        if min(len(set(task.patient_codes[rows])) for rows in (each.samples, each.baseline))
        >= _LEAST_PATIENTS
    }


def _q(p: pd.Series) -> np.ndarray:
    """By Benjamini and Yekutieli, since a class's genes are so correlated that they pass or fail together."""
    return false_discovery_control(p.fillna(1), method="by")


def _judged(table: pd.DataFrame) -> pd.DataFrame:
    q = _q(table["p"])
    bar = LEVEL * max(1, (q < LEVEL).sum()) / len(q) / (1 / np.arange(1, len(q) + 1)).sum()
    return table.assign(
        q=q, replicates=q < LEVEL, chance=[(each < bar).mean() for each in table["by_chance"]]
    )


def _p(values: np.ndarray, signs: np.ndarray, sizes: list[int], task: Task, contrast: Contrast) -> np.ndarray:
    """`signs` has two rows, of signs and of positions, with one unit's genes after another's."""
    starts = np.cumsum([0, *sizes])
    sums = (
        sparse.csr_array((signs[0].astype(np.float32), signs[1], starts), (len(sizes), values.shape[1]))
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
        signs = dict(zip(genes["gene"], np.where(genes["direction"] == "up", 1, -1).tolist(), strict=True))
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
                    "signs": np.array([(signs[gene], shared.get_loc(gene)) for gene in own]).T,
                }
                for _, (rank, name, own) in zip(range(_TESTED[unit]), enough, strict=False)
            ]
        yield key, pd.DataFrame(rows)
