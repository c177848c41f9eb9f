"""Whether a module is more than chance, and which of its genes would be found again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.biology.connectivity import Connectivity
from gxai.biology.modules import LARGE_MODULE, n_chosen
from gxai.biology.pathways import MIN_GENES
from gxai.core.gene_graph import GeneGraph, components
from gxai.core.gene_sets import GeneSets
from gxai.core.seeds import generator
from gxai.evidence.evidence import Evidence

_N_ROTATIONS, _N_RESAMPLES = 199, 100
_THRESHOLD = 2.5  # of z
_RIVALS = 3  # genes that compete for each place


@dataclass(frozen=True, eq=False)
class ModuleTests:
    """Genes are positions in the evidence and the graph. `posterior` is contrasts x genes, in standard errors.

    `sets` are the gene sets that the graph was built from, if any.
    """

    evidence: Evidence
    posterior: np.ndarray
    graph: GeneGraph
    seed: int
    sets: GeneSets | None = None

    def judged(self, contrast: int, modules: pd.DataFrame, ranking: pd.DataFrame) -> pd.DataFrame:
        """One ranking's rows of the modules table, with `membership` and `q`.

        A module must both differ and be connected beyond chance, so its q is the larger of the two (Berger, 1982).
        """
        places, q = self.graph.genes.get_indexer(modules["gene"]), np.empty(len(modules))
        if modules.empty:
            return modules.assign(membership=q, q=q)
        order, count = self.graph.genes.get_indexer(ranking["gene"]), n_chosen(ranking["score"].to_numpy())
        rows = list(modules.groupby("module").indices.values())
        connected = self._connectivity.p(
            [places[own] for own in rows], order[:count], generator(self.seed, "connectivity")
        )
        for own, p in zip(rows, connected, strict=True):
            q[own] = max(self.q(contrast, places[own]), p)
        return modules.assign(membership=self.membership(contrast, order, count)[places], q=q)

    def q(self, contrast: int, genes: np.ndarray) -> float:
        """Whether the genes differ, by cluster mass (Bullmore et al., 1999; Zalesky, Fornito and Bullmore, 2010).

        Linked genes with |z| over 2.5 are a cluster, and its mass is the sum of (|z| - 2.5)^2, so that a small strong
        one counts. The module's heaviest cluster is compared with the heaviest anywhere in each rotation of the
        residuals (Langsrud, 2005), which keeps the graph and the genes' correlation: p = (1 + as heavy) / (1 + rotations).
        So q is a family-wise error rate, and holds however the module was found. It is twice the smaller p of two:
        for z, and for z less the shared factors.
        """
        masses = np.array([self._mass(each[contrast], genes, MIN_GENES) for each in self._real])
        p = (1 + (self._null >= masses[:, None]).sum(axis=1)) / (1 + _N_ROTATIONS)
        return min(1.0, 2 * float(p.min()))

    def membership(self, contrast: int, ranking: np.ndarray, n_chosen: int) -> np.ndarray:
        """For each gene, the share of resampled cohorts in which it is again chosen, and linked to enough others that are.

        A gene has its posterior effect, but no more than that of its rank, which puts any method's scores in standard errors.
        Each resample weighs the patients' residuals at random (Wu, 1986), and adds them to those effects.
        """
        genes, counts = ranking[: _RIVALS * n_chosen], np.zeros(len(self.graph.genes))
        sizes = np.abs(self.posterior[contrast])
        sizes = np.minimum(sizes[genes], -np.sort(-sizes)[: len(genes)])
        noise = self._noise[:, genes] * np.sign(self.evidence.t[contrast, genes])
        for chosen in genes[np.argsort(-(sizes + noise), axis=1)[:, :n_chosen]]:
            parts = self._parts(chosen)
            counts[chosen] += np.bincount(parts)[parts] >= MIN_GENES
        return counts / _N_RESAMPLES

    @cached_property
    def _connectivity(self) -> Connectivity:
        return Connectivity.of(self.graph, self.evidence.residuals, self.sets)

    @cached_property
    def _noise(self) -> np.ndarray:
        draw = self._assumed if self.evidence.design is None else self.evidence.noise
        return draw(_N_RESAMPLES, generator(self.seed, "membership"))

    def _assumed(self, count: int, random: np.random.Generator) -> np.ndarray:
        """With no samples, half of each gene's noise is taken to be that of its neighbours."""
        own = random.standard_normal((len(self.graph.genes), count), np.float32)
        links = self._links + self._links.T
        degrees = links.sum(axis=1)[:, None]
        mixed = (own + links @ own / np.sqrt(degrees.clip(1))) / np.sqrt(1 + (degrees > 0))
        return mixed.T.astype(np.float32)

    @cached_property
    def _real(self) -> list[np.ndarray]:
        return [self.evidence.z, self.evidence.factors.apart(self.evidence.z)]

    @cached_property
    def _null(self) -> np.ndarray:
        evidence, everywhere = self.evidence, np.arange(len(self.graph.genes))
        draw = self._assumed if evidence.design is None else evidence.null_z
        z = draw(_N_ROTATIONS, generator(self.seed, "modules"))
        # As for a prediction interval: a new direction strays further than the few that have been seen.
        wider = np.sqrt(1 + 1 / (evidence.residual_freedom or 2))
        both = z, evidence.factors.apart(z)
        return np.array([[self._mass(wider * row, everywhere, 1) for row in each] for each in both])

    def _mass(self, z: np.ndarray, genes: np.ndarray, fewest: int) -> float:
        """Of the heaviest cluster among these genes. Only a cluster's best genes count, or no module could match a vast one."""
        genes = genes[np.abs(z[genes]) > _THRESHOLD]
        excesses, parts = np.square(np.abs(z[genes]) - _THRESHOLD), self._parts(genes)
        order = np.lexsort((-excesses, parts))
        is_best = np.arange(len(order)) - parts[order].searchsorted(parts[order]) < LARGE_MODULE
        masses = np.bincount(parts[order], excesses[order] * is_best)
        return float(masses[np.bincount(parts) >= fewest].max(initial=0))

    def _parts(self, genes: np.ndarray) -> np.ndarray:
        places, own = np.full(len(self.graph.genes), -1), self._links[genes]
        places[genes] = np.arange(len(genes))
        pairs = np.column_stack([np.arange(len(genes)).repeat(np.diff(own.indptr)), places[own.indices]])
        return components(len(genes), pairs[pairs[:, 1] >= 0])

    @cached_property
    def _links(self) -> sparse.csr_array:
        pairs, n_genes = self.graph.pairs, len(self.graph.genes)
        return sparse.csr_array((np.ones(len(pairs)), pairs.T), (n_genes, n_genes))
