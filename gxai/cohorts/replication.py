"""Whether a run's findings hold in another cohort, by that cohort's own expression and outcome. No model is asked."""

from collections.abc import Iterable, Mapping
from itertools import islice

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
    for (model, method, name), genes in tables["genes"].query("subtype == 0").groupby(GROUP[:3], sort=False):
        if name not in contrasts:
            continue
        units = _best_findings(tables, (model, method, name), genes["gene"], set(frame.columns))
        if units.empty:
            continue
        signs = pd.Series(np.where(genes["direction"] == "up", 1, -1), genes["gene"])
        weights = _signed_sets(units["genes"], signs, frame.columns)
        p = _p(values, weights, task, contrasts[name])
        by_chance = _p(values, _random_sets(weights, random), task, contrasts[name]).reshape(len(units), -1)
        parts.append(
            units.assign(model=model, method=method, **{"class": name}, p=p, by_chance=list(by_chance))
        )
    if not parts:
        return []
    return [_judged(own) for _, own in pd.concat(parts).groupby(["model", "method", "unit"], sort=False)]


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
        shared = set(frame.columns) & set(signs.index)
        units = {
            "gene": genes.assign(q=genes["t_q"]),
            "pathway": tables["enrichment"],
            "regulator": tables["regulators"],
        }
        for unit, table in units.items():
            own = table[table["class"] == name]
            listed = (
                [[gene] for gene in own["gene"]]
                if unit == "gene"
                else own["leading_genes"].astype(str).str.split(", ")
            )
            measured = [[gene for gene in each if gene in shared] for each in listed]
            is_tested = [
                len(kept) >= min(len(each), _LEAST_LEADING)
                for kept, each in zip(measured, listed, strict=True)
            ]
            if any(is_tested):
                own = own.assign(name=own[unit], unit=unit, genes=measured, is_called=own["q"] < LEVEL)[
                    is_tested
                ]
                p = _p(values, _signed_sets(own["genes"], signs, frame.columns), task, contrast)
                parts.append(own[["class", "unit", "name", "is_called"]].assign(p=p))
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


def _signed_sets(sets: pd.Series, signs: pd.Series, genes: pd.Index) -> sparse.csr_array:
    """Sets x genes, from a list of names for each set."""
    names, starts = sets.explode().to_numpy(), np.cumsum([0, *map(len, sets)])
    return sparse.csr_array(
        (signs[names].to_numpy(), genes.get_indexer(names), starts), (len(sets), len(genes))
    )


def _random_sets(weights: sparse.csr_array, random: np.random.Generator) -> sparse.csr_array:
    sizes, n_genes = np.diff(weights.indptr).repeat(_N_RANDOM), weights.shape[1]
    genes = np.concatenate([random.choice(n_genes, size, replace=False) for size in sizes])
    return sparse.csr_array(
        (random.choice([-1, 1], len(genes)), genes, np.cumsum([0, *sizes])), (len(sizes), n_genes)
    )


def _p(values: np.ndarray, weights: sparse.csr_array, task: Task, contrast: Contrast) -> np.ndarray:
    # Sums of different lengths have no variance in common.
    evidence = Evidence.of((weights.astype(np.float32) @ values.T).T, task, moderate=False)
    return t.sf(evidence.t[contrast.output], evidence.freedom.clip(1))


def _best_findings(
    tables: Mapping[str, pd.DataFrame], key: tuple, genes: pd.Series, shared: set[str]
) -> pd.DataFrame:
    """One ranking's best units among those that the cohort has measured, each with those of its genes."""
    modules, pathways = (
        tables[name][(tables[name][GROUP[:3]] == key).all(axis=1)] for name in ("modules", "pathways")
    )
    pathways = pathways.query("subtype == 0").head(3 * _TESTED["pathway"])
    found: dict[str, Iterable[tuple]] = {
        "gene": ((gene, [gene]) for gene in genes),
        "module": [(name, own) for (_, name), own in modules.groupby(["module", "name"])["gene"]],
        "pathway": [(row.pathway, row.leading_genes.split(", ")) for row in pathways.itertuples()],
    }
    rows: list[tuple] = []
    for unit, candidates in found.items():
        least = 1 if unit == "gene" else 2
        measured = (
            (unit, name, rank, [gene for gene in own if gene in shared])
            for rank, (name, own) in enumerate(candidates, 1)
        )
        rows += islice((row for row in measured if len(row[-1]) >= least), _TESTED[unit])
    return pd.DataFrame(rows, columns=["unit", "name", "rank", "genes"])
