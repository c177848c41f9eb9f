"""Whether a run's findings hold in another cohort, by that cohort's own expression and outcome. No model is asked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control, t

from gxai.analysis.tables import RANKING, of_ranking
from gxai.core.seeds import generator
from gxai.evidence.evidence import Evidence
from gxai.evidence.multiplicity import LEVEL
from gxai.tasks.task import Contrast, Task

_TESTED = {"gene": 100, "module": 100, "pathway": 20}
_LEAST_PATIENTS, _LEAST_LEADING, _N_RANDOM = 3, 3, 10


@dataclass(frozen=True, eq=False)
class Replication:
    """A unit's genes must together move the way that they did in the first cohort, whose `tables` these are."""

    tables: Mapping[str, pd.DataFrame]
    frame: pd.DataFrame
    task: Task

    def of_findings(self, seed: int) -> list[pd.DataFrame]:
        """`chance` is the share of random sets of as many genes, with random directions, that would pass too."""
        random, parts = generator(seed, "replication"), []
        for key, genes in self.tables["genes"].query("subtype == 0").groupby(RANKING, sort=False):
            if (contrast := self._testable.get(key[2])) is None:
                continue
            units = _best_findings(self.tables, key, genes["gene"], set(self.frame.columns))
            if units.empty:
                continue
            signs = pd.Series(np.where(genes["direction"] == "up", 1, -1), genes["gene"])
            weights = _signed_sets(units["genes"], signs, self.frame.columns)
            by_chance = self._p(_random_sets(weights, random), contrast).reshape(len(units), -1)
            units = units.assign(**dict(zip(RANKING, key, strict=True)))
            parts.append(units.assign(p=self._p(weights, contrast), by_chance=list(by_chance)))
        if not parts:
            return []
        return [_judged(own) for _, own in pd.concat(parts).groupby(["model", "method", "unit"], sort=False)]

    def of_differences(self) -> list[pd.DataFrame]:
        """Every measured gene, and every pathway and regulator by its leading genes.

        Those that the first cohort called are one family of tests, and the others another.
        """
        parts = [part for contrast in self._testable.values() for part in self._differences(contrast)]
        if not parts:
            return []
        table = pd.concat(parts, ignore_index=True)
        q = table.groupby(["unit", "is_called"])["p"].transform(_q)
        return [table.assign(q=q, replicates=q < LEVEL)]

    def _differences(self, contrast: Contrast) -> Iterator[pd.DataFrame]:
        genes, pathways, regulators = (
            self.tables[name][self.tables[name]["class"] == contrast.name]
            for name in ("differences", "enrichment", "regulators")
        )
        genes = genes.assign(q=genes["t_q"]).dropna(subset="t")
        signs = pd.Series(np.where(genes["t"] < 0, -1, 1), genes["gene"])
        shared = set(self.frame.columns) & set(signs.index)
        for unit, own in (("gene", genes), ("pathway", pathways), ("regulator", regulators)):
            if unit == "gene":
                listed = [[gene] for gene in own["gene"]]
            else:
                listed = [str(each).split(", ") for each in own["leading_genes"]]
            measured = [[gene for gene in each if gene in shared] for each in listed]
            is_tested = [
                len(kept) >= min(len(each), _LEAST_LEADING)
                for kept, each in zip(measured, listed, strict=True)
            ]
            if any(is_tested):
                own = own.assign(name=own[unit], unit=unit, genes=measured, is_called=own["q"] < LEVEL)
                own = own[is_tested]
                p = self._p(_signed_sets(own["genes"], signs, self.frame.columns), contrast)
                yield own[["class", "unit", "name", "is_called"]].assign(p=p)

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Genes x samples. Ranks, so that no outlier makes a finding."""
        return np.ascontiguousarray(self.frame.rank(pct=True).fillna(0.5).to_numpy(np.float32).T)

    @cached_property
    def _testable(self) -> dict[str, Contrast]:
        patients = self.task.patient_codes
        return {
            each.name: each
            for each in self.task.contrasts
            if min(len(set(patients[rows])) for rows in (each.samples, each.baseline)) >= _LEAST_PATIENTS
        }

    def _p(self, weights: sparse.csr_array, contrast: Contrast) -> np.ndarray:
        # Sums of different lengths have no variance in common.
        evidence = Evidence.of((weights.astype(np.float32) @ self._ranks).T, self.task, moderate=False)
        return t.sf(evidence.t[contrast.output], evidence.freedom.clip(1))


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


def _best_findings(
    tables: Mapping[str, pd.DataFrame], key: tuple, genes: pd.Series, shared: set[str]
) -> pd.DataFrame:
    """One ranking's best units among those that the cohort has measured, each with those of its genes."""
    modules, pathways = (of_ranking(tables[name], key) for name in ("modules", "pathways"))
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
