"""The ways of planting. Each changes a plot's values, and says what it planted."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from gxai.core.errors import InputError
from gxai.simulate.plot import Part, Plot
from gxai.simulate.presets import REFERENCE

_NOISE = 0.5
_MEDIAN_MONTHS, _FOLLOW_UP_MONTHS = 36, 120
_N_BATCH_GENES, _BATCH_SHIFT, _BATCH_AGREEMENT = 100, 1.0, 0.8
_PATCHES_IN_A_MODULE = 8
_CLOSE, _FEWEST_LINKS, _MOST_LINKS = 0.5, 3, 8


@dataclass(frozen=True, eq=False)
class Planting:
    parts: dict[str, Part]
    subclasses: np.ndarray | None = None  # where they are not the classes
    bystanders: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # untouched, and easily mistaken
    outcome: dict[str, np.ndarray] | None = None  # in place of the classes
    batch: np.ndarray | None = None


class Effect(NamedTuple):
    plant: Callable[[Plot, int, float], Planting]
    size: int = 40
    shift: float = 0.5


def _fixed(plot: Plot, size: int, shift: float) -> Planting:
    part = plot.module(size)
    plot.move(part.genes, shift * plot.is_case)
    return Planting({"case": part})


def _activity(plot: Plot, size: int, shift: float) -> Planting:
    part = plot.module(size)
    weights = plot.random.choice([-1, 1], len(part.genes)) * plot.random.uniform(0.5, 1.5, len(part.genes))
    activity = shift * plot.is_case + _NOISE * plot.per_patient(plot.random.standard_normal)
    plot.move(part.genes, activity, weights)
    return Planting({"case": part})


def _quarter(plot: Plot, size: int, shift: float) -> Planting:
    part = plot.module(size)
    plot.move(part.genes, shift * (plot.parts_of_cases(4) == 0))
    return Planting({"case": part})


def _programme(plot: Plot, size: int, shift: float) -> Planting:
    genes, signs = plot.programme(size)
    plot.move(genes, shift * plot.is_case, signs)
    return Planting({"case": Part(genes, [])})


def _half_programme(plot: Plot, size: int, shift: float) -> Planting:
    genes, signs = plot.programme(2 * size)
    plot.move(genes[::2], shift * plot.is_case, signs[::2])
    return Planting({"case": Part(genes[::2], [])}, bystanders=genes[1::2])


def _leading(plot: Plot, size: int, shift: float) -> Planting:
    """A gene follows a principal component by its correlation with it."""
    _, lengths, axes = np.linalg.svd(plot.profiles, full_matrices=False)
    chosen = plot.random.integers(1, min(6, len(lengths)))
    loadings = lengths[chosen] * axes[chosen] * np.sign(axes[chosen] @ axes[chosen] ** 2)
    plot.move(np.arange(len(loadings)), shift * plot.is_case, loadings)
    return Planting({"case": Part(np.argsort(-np.abs(loadings))[:size], [])})


def _routes(plot: Plot, size: int, shift: float, count: int) -> Planting:
    parts: dict[str, Part] = {}
    for number in range(1, count + 1):
        parts[f"route_{number}"] = plot.module(size, [gene for each in parts.values() for gene in each.genes])
    routes = plot.parts_of_cases(count)
    for route, part in enumerate(parts.values()):
        plot.move(part.genes, shift * (routes == route))
    return Planting(parts, np.array([*parts, REFERENCE])[routes])


def _patches(plot: Plot, size: int, shift: float) -> Planting:
    others = np.setdiff1d(np.arange(len(plot.usable)), plot.module(_PATCHES_IN_A_MODULE * size).genes)
    signs = plot.random.choice([-1, 1], len(plot.usable))
    patches = {patient: plot.module(size, others) for patient in np.unique(plot.patients[plot.is_case])}
    plot.move_each({patient: (own.genes, shift * signs[own.genes]) for patient, own in patches.items()})
    return _for_each_case(plot, patches)


def _private(plot: Plot, size: int, shift: float) -> Planting:
    """The controls get the cases' moves in another order, so that no gene differs and only the graph tells."""
    patches = {patient: plot.module(size) for patient in np.unique(plot.patients[plot.is_case])}
    moves = {
        patient: (own.genes, shift * plot.random.choice([-1, 1], size)) for patient, own in patches.items()
    }
    genes, shifts = map(np.concatenate, zip(*moves.values(), strict=True))
    controls = np.unique(plot.patients[~plot.is_case])
    shares = np.resize(plot.random.permutation(len(genes)), (len(controls), size))
    moves |= {each: (genes[own], shifts[own]) for each, own in zip(controls, shares, strict=True)}
    plot.move_each(moves)
    return _for_each_case(plot, patches)


def _for_each_case(plot: Plot, parts: dict[int, Part]) -> Planting:
    names = np.where(plot.is_case, [f"patient_{each + 1}" for each in plot.patients], REFERENCE)
    return Planting({f"patient_{each + 1}": own for each, own in parts.items()}, names)


def _lost_links(plot: Plot, size: int, _: float) -> Planting:
    """Each gene is shuffled among the cases, so that only its correlations change."""
    source, target = plot.pairs.T
    correlations = np.einsum("ij,ij->j", plot.profiles[:, source], plot.profiles[:, target])
    close = plot.pairs[np.abs(correlations) > _CLOSE]
    n_links = np.bincount(close.ravel(), minlength=len(plot.usable))
    candidates = np.flatnonzero((n_links >= _FEWEST_LINKS) & (n_links <= _MOST_LINKS))
    genes = plot.random.permutation(candidates)[:size]
    if len(genes) < size:
        raise InputError(
            f"Only {len(genes):,} genes have {_FEWEST_LINKS} to {_MOST_LINKS} neighbours in the network that they follow "
            f"closely (|r| over {_CLOSE}). Give a larger --network, or lower --size."
        )
    for gene in genes:
        plot.values[plot.is_case, gene] = plot.random.permutation(plot.values[plot.is_case, gene])
    return Planting({"case": Part(genes, [], close[np.isin(close, genes).any(axis=1)])})


def _confounded(plot: Plot, size: int, shift: float) -> Planting:
    part = plot.module(size)
    others = plot.random.permutation(np.setdiff1d(np.flatnonzero(plot.usable), part.genes))[:_N_BATCH_GENES]
    in_second = plot.is_case ^ (plot.random.random(len(plot.is_case)) > _BATCH_AGREEMENT)
    plot.move(others, _BATCH_SHIFT * in_second)
    plot.move(part.genes, shift * plot.is_case)
    return Planting({"case": part}, bystanders=others, batch=np.where(in_second, "second", "first"))


def _driver(plot: Plot, size: int, shift: float) -> tuple[np.ndarray, dict[str, Part]]:
    part = plot.module(size)
    activity = plot.per_patient(plot.random.standard_normal)
    plot.move(part.genes, shift * activity / 2)
    return activity, {"case": part}


def _continuous(plot: Plot, size: int, shift: float) -> Planting:
    activity, parts = _driver(plot, size, shift)
    return Planting(
        parts, outcome={"value": activity + _NOISE * plot.per_patient(plot.random.standard_normal)}
    )


def _survival(plot: Plot, size: int, shift: float) -> Planting:
    activity, parts = _driver(plot, size, shift)
    due = plot.per_patient(plot.random.exponential) / (np.exp(activity) * np.log(2) / _MEDIAN_MONTHS)
    last_seen = _FOLLOW_UP_MONTHS * plot.per_patient(plot.random.random)
    columns = {"time": np.minimum(due, last_seen).round(1), "event": (due <= last_seen).astype(int)}
    return Planting(parts, outcome=columns)


# The kinds of `module`, and then the other presets.
EFFECTS = {
    "fixed": Effect(_fixed),
    "activity": Effect(_activity, shift=0.6),
    "quarter": Effect(_quarter, shift=2.0),
    "programme": Effect(_programme),
    "half-programme": Effect(_half_programme, shift=1.0),
    "leading": Effect(_leading, 200, 0.8),
    "two-routes": Effect(partial(_routes, count=2), 30, 0.8),
    "lost-links": Effect(_lost_links, 8),
    "routes": Effect(partial(_routes, count=8), 20, 1.5),
    "patches": Effect(_patches, 15, 1.5),
    "private": Effect(_private, 20, 2.0),
    "confounded": Effect(_confounded),
    "continuous": Effect(_continuous),
    "survival": Effect(_survival),
}
