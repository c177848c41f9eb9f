"""A module planted in real samples, so that the noise is real and the truth is known."""

from os import PathLike

import networkx as nx
import numpy as np
import pandas as pd

from gxai.core.errors import InputError, known_names
from gxai.core.gene_graph import clique_pairs, graph_of
from gxai.core.gene_sets import GeneSets, membership
from gxai.core.genes import count_matches, locate_genes
from gxai.core.scale import rescaled, resolve_scale
from gxai.core.seeds import generator
from gxai.core.truth import Planted, Truth
from gxai.io.dataset import read
from gxai.io.priors.network import ends_of
from gxai.io.priors.sources import GeneSetsLike, NetworkLike, as_gene_sets, as_network
from gxai.simulate.effects import EFFECTS
from gxai.simulate.plot import Part, Plot
from gxai.simulate.presets import KINDS, MODULE, REFERENCE
from gxai.simulate.simulation import Simulation
from gxai.tasks.dataset import Dataset

_LEAST_SAMPLES = 10


def plant_module(
    preset: str,
    seed: int,
    background: Dataset | str | PathLike[str] | None = None,
    network: NetworkLike | None = None,
    gene_sets: GeneSetsLike | None = None,
    size: int | None = None,
    shift: float | None = None,
    scattered: bool = False,
    kind: str | None = None,
) -> Simulation:
    """A random half of the patients become cases. `size` genes move by `shift` deviations, in a way that `kind` names.

    The module is connected in the network; with only gene sets, it is half of a set of about twice the size.
    """
    if kind is not None and preset != MODULE:
        raise InputError(f"--kind is for the preset {MODULE!r}. Leave it out.")
    effect = EFFECTS[known_names("kind", kind or KINDS[0], KINDS)[0] if preset == MODULE else preset]
    size, shift = effect.size if size is None else size, effect.shift if shift is None else shift
    if background is None and preset != MODULE and network is None and gene_sets is None:
        background, network = made_up(seed)
    if background is None or (network is None and gene_sets is None):
        raise InputError("A module needs --background, and --network or --gene-sets to be planted in.")
    if not (isinstance(size, int) and size >= 2 and 0 <= shift < np.inf):
        raise InputError(
            f"A module needs a size of 2 or more and a shift from 0 up, not {size!r} and {shift!r}."
        )
    data = background if isinstance(background, Dataset) else read(background)
    random = generator(seed, "module")
    frame = _logarithms(data)
    sets = GeneSets({}) if gene_sets is None else as_gene_sets(gene_sets)
    genes, values = frame.columns, frame.to_numpy(copy=True)
    patients, names = pd.factorize(frame.index if data.groups is None else data.groups, sort=True)
    if len(names) < _LEAST_SAMPLES:
        raise InputError(f"The background has {len(names)} patients. Give at least {_LEAST_SAMPLES}.")
    is_case = random.permutation(len(names))[patients] % 2 == 1
    # A shift in a gene that is mostly absent would stand out like nothing real.
    usable = (values > np.fmin.reduce(values, axis=0)).mean(axis=0) > 0.5
    edges = pd.DataFrame(columns=["source", "target", "weight"]) if network is None else as_network(network)
    ends = ends_of(edges)
    if network is not None:
        count_matches("the network", ends, genes)
    pairs = locate_genes(ends, genes).reshape(-1, 2)
    known = (pairs >= 0).all(axis=1)
    pairs = graph_of(genes, pairs[known], "network").pairs
    by_set = {}
    if network is None:
        members = membership(sets, genes)
        by_set = dict(zip(sets, np.split(members.indices, members.indptr[1:-1]), strict=True))
    plot = Plot(values, patients, is_case, usable, pairs, random, by_set, scattered)
    planting = effect.plant(plot, size, shift)

    def truth_of(part: Part) -> Planted:
        own = np.sort(part.genes)
        inside = clique_pairs(own) if network is None else pairs[np.isin(pairs, own).all(axis=1)]
        true = genes.to_numpy()[inside if part.edges is None else part.edges]
        return Planted(part.sets, genes[own].tolist(), list(map(tuple, true.tolist())))

    labels = outcome = None
    if planting.outcome is None:
        labels = pd.Series(np.where(is_case, "case", REFERENCE), frame.index, name="class")
    else:
        outcome = pd.DataFrame(planting.outcome, frame.index).squeeze(axis=1)
    classes = "case" if labels is None else labels
    subclasses = classes if planting.subclasses is None else planting.subclasses
    batch = None if planting.batch is None else pd.DataFrame({"batch": planting.batch}, frame.index)
    frame = pd.DataFrame(values, frame.index, genes)
    cohort = Dataset(frame, labels, data.groups, "log", batch, outcome=outcome)
    planted = {name: truth_of(part) for name, part in planting.parts.items()}
    truth = Truth(pd.Series(subclasses, frame.index).to_dict(), planted)
    return Simulation(cohort, sets, edges[known], truth, genes[planting.bystanders].tolist())


def made_up(seed: int, n_genes: int = 2000) -> tuple[Dataset, pd.DataFrame]:
    """Samples in which a few shared programmes make half of each gene's variance, and a small-world network."""
    n_samples, n_programmes = 300, 5
    if not 100 <= n_genes <= 100_000:
        raise InputError(f"A made-up background has 100 to 100,000 genes, not {n_genes:,}.")
    random = generator(seed, "background")
    shared = random.normal(size=(n_samples, n_programmes)) @ random.normal(size=(n_programmes, n_genes))
    values = 8 + shared / n_programmes**0.5 + random.normal(size=shared.shape)
    genes = np.array([f"G{at + 1:04}" for at in range(n_genes)], dtype=object)
    frame = pd.DataFrame(values, [f"S{at + 1:03}" for at in range(n_samples)], genes)
    pairs = np.array(nx.connected_watts_strogatz_graph(n_genes, 10, 0.1, seed=seed).edges)
    return Dataset(frame, scale="log"), pd.DataFrame(genes[pairs], columns=["source", "target"])


def _logarithms(data: Dataset) -> pd.DataFrame:
    values = data.frame.to_numpy(np.float32)
    scale = resolve_scale(data.scale, values)
    frame = pd.DataFrame(rescaled(values, scale, True), data.frame.index, data.frame.columns)
    # As logarithms, barely expressed genes could no longer be told from the others.
    return frame.loc[:, (frame >= 1).mean() >= 0.25] if scale == "counts" else frame
