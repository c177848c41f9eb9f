"""Real samples to plant in, and ways of choosing their genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gxai.core.errors import InputError


class Part(NamedTuple):
    """One subclass's truth. With no `edges`, they are those that join two of its genes."""

    genes: np.ndarray
    sets: list[str]
    edges: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    """`patients` are codes, `usable` marks the genes that may be moved, and `pairs` are the network's edges."""

    values: np.ndarray
    patients: np.ndarray
    is_case: np.ndarray
    usable: np.ndarray
    pairs: np.ndarray
    random: np.random.Generator
    # The usable genes of each gene set, where those stand in for a network.
    sets: dict[str, np.ndarray]
    scattered: bool

    def move(self, genes: np.ndarray, deviations: np.ndarray, weights: np.ndarray | None = None) -> None:
        """By each sample's number of each gene's deviations. With no weights, a coin toss says up or down."""
        weights = self.random.choice([-1, 1], len(genes)) if weights is None else weights
        self.values[:, genes] += np.outer(deviations, weights * np.nanstd(self.values[:, genes], axis=0))

    def move_each(self, moves: dict[int, tuple[np.ndarray, np.ndarray]]) -> None:
        """Each patient's own genes, by these numbers of deviations."""
        deviations = np.nanstd(self.values, axis=0)
        for patient, (genes, shifts) in moves.items():
            self.values[np.ix_(self.patients == patient, genes)] += shifts * deviations[genes]

    def per_patient(self, draw: Callable[..., np.ndarray]) -> np.ndarray:
        return draw(size=self.patients.max() + 1)[self.patients]

    def parts_of_cases(self, count: int) -> np.ndarray:
        """Each case's part, from 0, with the patients shared out evenly; -1 for the others."""
        parts = np.full(self.patients.max() + 1, -1)
        cases = self.random.permutation(np.unique(self.patients[self.is_case]))
        parts[cases] = np.arange(len(cases)) % count
        return parts[self.patients]

    @cached_property
    def profiles(self) -> np.ndarray:
        """Samples x genes, whose products are correlations; 0 for a gene that is not usable."""
        centred = np.nan_to_num(self.values - np.nanmean(self.values, axis=0)) * self.usable
        return centred / np.linalg.norm(centred, axis=0).clip(1e-12)

    def module(self, size: int, besides: Any = ()) -> Part:
        """Its genes, and the set of which they are half, if any."""
        usable = self.usable & ~np.isin(np.arange(len(self.usable)), besides)
        if self.scattered:
            return Part(self.random.permutation(np.flatnonzero(usable))[:size], [])
        if self.sets:
            return self._half_of_a_set({name: own[usable[own]] for name, own in self.sets.items()}, size)
        return Part(self._grown(self.pairs[usable[self.pairs].all(axis=1)], size), [])

    def programme(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The genes nearest the tightest of a dozen random ones, nearest first, and the signs of their correlations."""
        if size > self.usable.sum():
            raise InputError(f"The background has only {self.usable.sum():,} expressed genes. Lower --size.")
        starts = self.random.permutation(np.flatnonzero(self.usable))[:12]
        correlations = self.profiles[:, starts].T @ self.profiles
        own = correlations[np.sort(np.abs(correlations), axis=1)[:, -size:].mean(axis=1).argmax()]
        genes = np.argsort(-np.abs(own), kind="stable")[:size]
        return genes, np.sign(own[genes])

    def _grown(self, pairs: np.ndarray, size: int) -> np.ndarray:
        """Each new gene is drawn with weight (its neighbours inside)^2 / its degree, so that hubs are not favoured."""
        n_genes = len(self.usable)
        both_ways = pairs.ravel(), pairs[:, ::-1].ravel()
        links = sparse.csr_array((np.ones(pairs.size), both_ways), (n_genes, n_genes))
        degrees, component = links.sum(axis=1), connected_components(links)[1]
        starts = np.flatnonzero(np.bincount(component)[component] >= size)
        if not len(starts):
            raise InputError(f"The network connects no {size:,} of the background's genes. Lower --size.")
        inside = np.zeros(n_genes)
        inside[self.random.choice(starts)] = 1
        for _ in range(size - 1):
            weights = (links @ inside) ** 2 / np.maximum(degrees, 1) * (1 - inside)
            inside[self.random.choice(n_genes, p=weights / weights.sum())] = 1
        return np.flatnonzero(inside)

    def _half_of_a_set(self, sets: dict[str, np.ndarray], size: int) -> Part:
        if not (fitting := [name for name, own in sets.items() if 1.5 * size <= len(own) <= 2.5 * size]):
            raise InputError(
                f"No gene set has about {2 * size:,} of the background's genes. Choose another --size."
            )
        name = fitting[self.random.choice(len(fitting))]
        return Part(self.random.permutation(sets[name])[: len(sets[name]) // 2], [name])
