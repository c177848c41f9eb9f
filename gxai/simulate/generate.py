"""The generative model of Bontonou et al. (2023), and a variant in which only interactions matter."""

from dataclasses import dataclass
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gxai.core.errors import InputError, known_names
from gxai.core.gene_graph import clique_pairs
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import track
from gxai.core.seeds import generator
from gxai.core.truth import Planted, Truth
from gxai.simulate.planting import plant_module
from gxai.simulate.presets import PLANTED, REFERENCE, Design, design_of
from gxai.simulate.simulation import Simulation
from gxai.tasks.dataset import Dataset

_SMALLEST_SHARE = 0.001


@dataclass(frozen=True)
class _Plan:
    """Each sample's Dirichlet parameters, the network, and each subclass's true groups and edges."""

    alphas: np.ndarray
    network: np.ndarray
    true_groups: dict[str, np.ndarray]
    true_edges: dict[str, np.ndarray]


def simulate_cohort(preset: str = "simu-a", *, seed: int = 0, **parameters: Any) -> Simulation:
    """Draw a cohort with a known truth. The result has `data`, `groups`, `network` and `truth`.

    Args:
        preset: "simu-a" to "simu-c", "simu-1", "simu-2" or "rewired"; or a planted module: "module", "continuous", "survival" or "confounded".
        seed: repeats the result.
        **parameters: the options of `gxai simulate`, such as `n_genes`, or `background`, `network` and `kind` for a module.

    Examples:
        >>> simulation = gxai.simulate_cohort("survival", size=20)
    """
    if preset in PLANTED:
        known_names("parameter of a module:", list(parameters), list(signature(plant_module).parameters)[2:])
        return plant_module(preset, seed, **parameters)
    design = design_of(preset, **parameters)
    random = generator(seed, "simulate")
    groups = _draw_groups(design, random)
    subclasses = np.repeat(
        [REFERENCE, *_numbered("subclass_" if design.reference_size else "class_", design.n_subclasses)],
        [design.reference_size, *[design.subclass_size] * design.n_subclasses],
    )
    plan = (_plan_interactions if design.interactions else _plan_shifts)(design, groups, subclasses, random)
    counts = _draw_counts(design, groups, plan.alphas, random)

    genes, samples = _numbered("G", design.n_genes), _numbered("S", len(subclasses))
    names = _numbered("group_", design.n_groups)
    labels = np.where(subclasses == REFERENCE, REFERENCE, "case") if design.reference_size else subclasses
    planted = {
        subclass: Planted(
            groups=names[np.sort(true)].tolist(),
            genes=genes[sorted({gene for group in true for gene in groups[group]})].tolist(),
            edges=list(map(tuple, genes[plan.true_edges[subclass]].tolist())),
        )
        for subclass, true in plan.true_groups.items()
    }
    return Simulation(
        Dataset(pd.DataFrame(counts, samples, genes), pd.Series(labels.tolist(), samples), scale="counts"),
        GeneSets({name: genes[members] for name, members in zip(names, groups, strict=True)}),
        pd.DataFrame(genes[plan.network], columns=["source", "target"]),
        Truth(dict(zip(samples, subclasses.tolist(), strict=True)), planted),
    )


def _numbered(prefix: str, count: int) -> np.ndarray:
    return np.array([f"{prefix}{number:0{len(str(count))}}" for number in range(1, count + 1)], dtype=object)


def _draw_groups(design: Design, random: np.random.Generator) -> list[np.ndarray]:
    if not design.overlap:
        return list(np.arange(design.n_groups * design.group_size).reshape(design.n_groups, -1))
    sizes = np.zeros(design.n_groups, int)
    while (small := sizes < 3).any():
        sizes[small] = random.binomial(design.n_genes, design.group_size / design.n_genes, small.sum())
    return [np.sort(random.choice(design.n_genes, size, replace=False)) for size in sizes]


def _cliques(groups: list[np.ndarray], chosen: Any) -> np.ndarray:
    pairs = [np.empty((0, 2), int), *(clique_pairs(groups[at]) for at in chosen)]
    return np.unique(np.concatenate(pairs), axis=0)


def _plan_shifts(
    design: Design, groups: list[np.ndarray], subclasses: np.ndarray, random: np.random.Generator
) -> _Plan:
    """Each subclass over-activates groups of its own."""
    names = list(dict.fromkeys(subclasses.tolist()))
    chosen = random.permutation(design.n_groups)[: len(names) * design.n_active]
    active = dict(zip(names, chosen.reshape(len(names), design.n_active), strict=True))
    alphas = np.full((len(subclasses), design.n_groups), design.alpha, np.float32)
    for name in names:
        alphas[np.ix_(subclasses == name, active[name])] = design.active_alpha
    # The reference's own groups are low in every other subclass, which tells them apart just as well.
    shared = active.pop(REFERENCE, np.empty(0, int))
    true = {name: np.concatenate([own, shared]) for name, own in active.items()}
    edges = {name: _cliques(groups, chosen) for name, chosen in true.items()}
    return _Plan(alphas, _cliques(groups, range(design.n_groups)), true, edges)


def _plan_interactions(
    design: Design, groups: list[np.ndarray], subclasses: np.ndarray, random: np.random.Generator
) -> _Plan:
    """Groups are paired by bridges. In active pairs they agree in the reference, and disagree otherwise."""
    pairs = random.permutation(design.n_groups)[: design.n_groups // 2 * 2].reshape(-1, 2)
    bridges = np.sort(np.stack(groups)[pairs].transpose(0, 2, 1), axis=2)
    active = pairs[: design.n_active]
    first_on = random.random((len(subclasses), design.n_active)) < 0.5
    second_on = first_on ^ (subclasses != REFERENCE)[:, None]
    alphas = np.full((len(subclasses), design.n_groups), design.alpha, np.float32)
    alphas[:, active] = np.where(np.stack([first_on, second_on], axis=2), design.active_alpha, design.alpha)
    case = str(subclasses[-1])
    # Sorted, so that the network's order does not give the active pairs away.
    network = np.unique(bridges.reshape(-1, 2), axis=0)
    return _Plan(alphas, network, {case: active.ravel()}, {case: bridges[: design.n_active].reshape(-1, 2)})


def _draw_shares(size: int, concentration: float, random: np.random.Generator) -> np.ndarray:
    for _ in range(1000):
        shares = random.dirichlet(np.full(size, concentration))
        if shares.min() >= _SMALLEST_SHARE:
            return shares
    raise InputError(
        f"In a group of {size} genes, some gene always gets a share under {_SMALLEST_SHARE}. "
        "Lower group_size, or raise gene_alpha."
    )


def _draw_counts(
    design: Design, groups: list[np.ndarray], alphas: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    shares = np.concatenate([_draw_shares(len(group), design.gene_alpha, random) for group in groups])
    owners = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    beta = sparse.csr_array((shares, (np.concatenate(groups), owners)), (design.n_genes, len(groups)))
    counts = np.empty((len(alphas), design.n_genes), np.float32)
    for sample in track(range(len(alphas)), "Simulating samples"):
        probabilities = beta @ random.dirichlet(alphas[sample])
        counts[sample] = random.multinomial(design.n_reads, probabilities / probabilities.sum())
    return counts
