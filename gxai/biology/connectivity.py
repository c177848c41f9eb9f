"""Whether a module has more links than any set of best genes would bring together by chance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import networkx as nx
import numpy as np
import scipy
import torch
from scipy import sparse

from gxai.biology.modules import parts_of
from gxai.core.gene_graph import ORIGINS, GeneGraph, graph_of
from gxai.core.gene_sets import GeneSets, membership
from gxai.graph.correlation import profiles_of, strongest_pairs
from gxai.graph.sources import N_NEIGHBOURS

_N_SHUFFLES = 40
_BIN = 100  # genes of like degree


@dataclass(frozen=True, eq=False)
class Connectivity:
    """A scan statistic (Kulldorff, 1997): the Poisson log-likelihood ratio of a module's links, given its genes' degrees.

    Attributes:
        links: genes x genes, both ways.
        sets: sets x genes, of those gene sets whose links are not among them.
    """

    links: sparse.csr_array
    sets: sparse.csr_array | None

    @classmethod
    def of(cls, graph: GeneGraph, residuals: np.ndarray, sets: GeneSets | None) -> Self:
        """Genes that differ are correlated for that reason alone, so links that correlation chose would join them anyway.

        Gene sets then count by their members, and co-expression is that of the residuals.
        """
        in_sets, coexpressed = (1 << ORIGINS.index(name) for name in ("gene_sets", "coexpression"))
        pairs = graph.pairs[graph.origins.astype(int) & ~(in_sets | coexpressed) > 0]
        if (graph.origins & coexpressed).any():
            profiles = profiles_of(torch.from_numpy(residuals))
            pairs = np.concatenate([pairs, strongest_pairs(profiles, N_NEIGHBOURS)])
        members = membership(sets, graph.genes) if sets and (graph.origins & in_sets).any() else None
        pairs = graph_of(graph.genes, pairs, "network").pairs
        links = sparse.csr_array((np.ones(len(pairs)), pairs.T), (len(graph.genes),) * 2)
        return cls(links + links.T, members)

    def p(self, modules: list[np.ndarray], chosen: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """For modules that were cut from the `chosen` genes, the chance of one as well connected: a family-wise error rate."""
        tests = [self._by_links(modules, chosen, random)] if self.links.nnz else []
        if self.sets is not None:
            tests.append(_by_sets(self.sets, modules, chosen))
        if not tests:  # all links are from a model's own gene sets, which the run does not know
            return np.ones(len(modules))
        return (len(tests) * np.min(tests, axis=0)).clip(max=1)

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.links.sum(axis=1)

    def _by_links(
        self, modules: list[np.ndarray], chosen: np.ndarray, random: np.random.Generator
    ) -> np.ndarray:
        """Each shuffle puts genes of like degree in place of the chosen (Guney et al., 2016), and cuts those into modules.

        A Gumbel distribution is fitted to each shuffle's best (Abrams, Kleinman and Kulldorff, 2010).
        """
        order = np.lexsort((random.random(len(self.degrees)), self.degrees))
        bins, places = np.array_split(order, max(len(order) // _BIN, 1)), np.argsort(order)[chosen]
        null = np.array(
            [
                self._best(np.concatenate([random.permutation(each) for each in bins])[places])
                for _ in range(_N_SHUFFLES)
            ]
        )
        ratios = np.array([self._ratio(each, self._among(each)) for each in modules])
        scale = max(null.std(ddof=1) * np.sqrt(6) / np.pi, 1.0)
        fitted = scipy.stats.gumbel_r.sf(ratios, null.mean() - np.euler_gamma * scale, scale)
        # Where modules are rare, or all alike, the shuffles are far from that distribution.
        return np.maximum(fitted, (null >= ratios[:, None] - 1e-9).mean(axis=1))

    def _best(self, genes: np.ndarray) -> float:
        among = self._among(genes)
        parts = map(list, parts_of(nx.Graph(np.argwhere(np.triu(among)).tolist())))
        return max((self._ratio(genes[part], among[np.ix_(part, part)]) for part in parts), default=0.0)

    def _among(self, genes: np.ndarray) -> np.ndarray:
        return self.links[genes][:, genes].toarray()

    def _ratio(self, genes: np.ndarray, among: np.ndarray) -> float:
        """Two genes are expected to have the product of their degrees, over the sum of all, in links."""
        own = self.degrees[genes]
        expected = (own.sum() ** 2 - own @ own) / (2 * max(self.degrees.sum(), 1))
        return float(scipy.special.kl_div(max(among.sum() / 2, expected), expected))


def _by_sets(sets: sparse.csr_array, modules: list[np.ndarray], chosen: np.ndarray) -> np.ndarray:
    """Whether a module has more of one set than all the chosen genes would, with Bonferroni's correction for the sets.

    Memberships are drawn rather than genes, so those in many sets count as hubs do.
    """
    sizes = sets.sum(axis=1)
    overlaps = np.array([sets[:, each].sum(axis=1) for each in modules])
    p = scipy.stats.hypergeom.sf(overlaps - 1, sizes.sum(), sizes, sets[:, chosen].sum())
    return p.min(axis=1) * np.count_nonzero(sizes > 1)
