"""A module planted in real samples, so that the noise is real and the truth is known."""

from os import PathLike

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gxai.core.dataset import Dataset
from gxai.core.errors import InputError
from gxai.core.gene_graph import clique_pairs, graph_of
from gxai.core.gene_sets import GeneSets, membership
from gxai.core.genes import count_matches, locate_genes
from gxai.core.scale import rescaled, resolve_scale
from gxai.core.seeds import generator
from gxai.core.truth import Planted, Truth
from gxai.io.dataset import read
from gxai.io.priors.sources import GeneSetsLike, NetworkLike, as_gene_sets, as_network
from gxai.simulate.effects import EFFECTS, Plot
from gxai.simulate.presets import MODULE
from gxai.simulate.simulation import Simulation

_LEAST_SAMPLES = 10
_MADE_UP = 300, 2000, 5


def plant_module(
    preset: str,
    seed: int,
    background: Dataset | str | PathLike[str] | None = None,
    network: NetworkLike | None = None,
    gene_sets: GeneSetsLike | None = None,
    size: int = 40,
    shift: float = 0.5,
    scattered: bool = False,
) -> Simulation:
    """Each gene of a module moves up or down by `shift` deviations, between a random half of the patients and the rest.

    The module is connected in the network; with only gene sets, it is half of a set of about twice the size.
    """
    if background is None and preset != MODULE and network is None and gene_sets is None:
        background, network = _made_up(seed)
    if background is None or (network is None and gene_sets is None):
        raise InputError("A module needs --background, and --network or --gene-sets to be planted in.")
    if not (isinstance(size, int) and size >= 2 and 0 <= shift < np.inf):
        raise InputError(
            f"A module needs a size of 2 or more and a shift from 0 up, not {size!r} and {shift!r}."
        )
    data, random = (
        background if isinstance(background, Dataset) else read(background),
        generator(seed, "module"),
    )
    frame, sets = _logarithms(data), GeneSets({}) if gene_sets is None else as_gene_sets(gene_sets)
    genes, values = frame.columns, frame.to_numpy(copy=True)
    patients, names = pd.factorize(frame.index if data.groups is None else data.groups, sort=True)
    if len(names) < _LEAST_SAMPLES:
        raise InputError(f"The background has {len(names)} patients. Give at least {_LEAST_SAMPLES}.")
    is_case = random.permutation(len(names))[patients] % 2 == 1
    # A shift in a gene that is mostly absent would stand out like nothing real.
    usable = (values > np.fmin.reduce(values, axis=0)).mean(axis=0) > 0.5
    edges = pd.DataFrame(columns=["source", "target", "weight"]) if network is None else as_network(network)
    ends = edges[["source", "target"]].to_numpy().ravel()
    if network is not None:
        count_matches("the network", ends, genes)
    pairs = locate_genes(ends, genes).reshape(-1, 2)
    known = (pairs >= 0).all(axis=1)
    graph, group = graph_of(genes, pairs[known], "network"), list[str]()
    if scattered:
        module = random.permutation(np.flatnonzero(usable))[:size]
    elif network is None:
        module, group = _half_of_a_set(sets, genes, usable, size, random)
    else:
        module = _grown(graph.pairs[usable[graph.pairs].all(axis=1)], len(genes), size, random)
    about = pd.DataFrame(
        EFFECTS[preset](Plot(values, patients, usable, random), module, shift, is_case), frame.index
    )

    labels, module = about.get("class"), np.sort(module)
    true = clique_pairs(module) if network is None else graph.pairs[np.isin(graph.pairs, module).all(axis=1)]
    planted = Planted(group, genes[module].tolist(), list(map(tuple, genes.to_numpy()[true].tolist())))
    batch, outcome = (
        about[["batch"]] if "batch" in about else None,
        about.squeeze(axis=1) if labels is None else None,
    )
    cohort = Dataset(
        pd.DataFrame(values, frame.index, genes), labels, data.groups, "log", batch, outcome=outcome
    )
    subclasses = dict.fromkeys(frame.index, "case") if labels is None else labels.to_dict()
    return Simulation(cohort, sets, edges[known], Truth(subclasses, {"case": planted}))


def _made_up(seed: int) -> tuple[Dataset, pd.DataFrame]:
    """Samples in which a few shared programmes make half of each gene's variance, and a small-world network."""
    random, (n_samples, n_genes, n_programmes) = generator(seed, "background"), _MADE_UP
    shared = random.normal(size=(n_samples, n_programmes)) @ random.normal(size=(n_programmes, n_genes))
    values = 8 + shared / n_programmes**0.5 + random.normal(size=shared.shape)
    frame = pd.DataFrame(
        values, [f"S{at + 1:03}" for at in range(n_samples)], [f"G{at + 1:04}" for at in range(n_genes)]
    )
    pairs = np.array(nx.connected_watts_strogatz_graph(n_genes, 10, 0.1, seed=seed).edges)
    return Dataset(frame, scale="log"), pd.DataFrame(
        frame.columns.to_numpy()[pairs], columns=["source", "target"]
    )


def _logarithms(data: Dataset) -> pd.DataFrame:
    values = data.frame.to_numpy(np.float32)
    scale = resolve_scale(data.scale, values)
    frame = pd.DataFrame(rescaled(values, scale, True), data.frame.index, data.frame.columns)
    # As logarithms, barely expressed genes could no longer be told from the others.
    return frame.loc[:, (frame >= 1).mean() >= 0.25] if scale == "counts" else frame


def _grown(pairs: np.ndarray, n_genes: int, size: int, random: np.random.Generator) -> np.ndarray:
    """Each new gene is drawn with weight (its neighbours inside)^2 / its degree, so that hubs are not favoured."""
    links = sparse.csr_array(
        (np.ones(2 * len(pairs)), (pairs.ravel(), pairs[:, ::-1].ravel())), (n_genes, n_genes)
    )
    degrees, component = links.sum(axis=1), connected_components(links)[1]
    starts = np.flatnonzero(np.bincount(component)[component] >= size)
    if not len(starts):
        raise InputError(f"The network connects no {size:,} of the background's genes. Lower --size.")
    inside = np.zeros(n_genes)
    inside[random.choice(starts)] = 1
    for _ in range(size - 1):
        weights = (links @ inside) ** 2 / np.maximum(degrees, 1) * (1 - inside)
        inside[random.choice(n_genes, p=weights / weights.sum())] = 1
    return np.flatnonzero(inside)


def _half_of_a_set(
    sets: GeneSets, genes: pd.Index, usable: np.ndarray, size: int, random: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    members = membership(sets, genes)
    halves = members @ usable / 2
    if not len(fitting := np.flatnonzero((halves >= 0.75 * size) & (halves <= 1.25 * size))):
        raise InputError(
            f"No gene set has about {2 * size:,} of the background's genes. Choose another --size."
        )
    chosen = int(random.choice(fitting))
    own = np.flatnonzero(members[[chosen]].toarray()[0] * usable)
    return random.permutation(own)[: len(own) // 2], [list(sets)[chosen]]
