"""Stratified splits that keep each patient on one side."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.seeds import generator

MIN_TRAINING_SAMPLES = 2


def check_classes(labels: pd.Series) -> None:
    """Refuse labels that leave nothing to tell apart."""
    if labels.nunique() < 2:
        raise InputError(
            f"All {len(labels):,} labelled samples are in one class, {some(labels.unique())}. "
            "A classifier needs two or more: choose another label column, or add samples."
        )
    if labels.nunique() > max(10, len(labels) / 2):
        raise InputError(
            f"The {len(labels):,} labels take {labels.nunique():,} values, such as {some(labels.unique(), 3)}, "
            f"so they look like ids or measurements. Give classes.{measurement_hint(labels.unique())}"
        )


def measurement_hint(classes: Iterable[object]) -> str:
    numbers = pd.to_numeric(pd.Series(list(classes)).astype(str).str.replace(",", "."), errors="coerce")
    is_measured = len(numbers) > 10 and numbers.notna().all()
    return " To predict a number, name its column with --outcome-column." if is_measured else ""


def grouping_hint(groups: pd.Series | None) -> str:
    if groups is None or groups.is_unique:
        return ""
    by = f" by {groups.name!r}" if groups.name else ""
    return f" Samples were grouped{by}. If they are independent, add --group-column none."


def assign_parts(labels: pd.Series, groups: pd.Series | None, shares: list[float], seed: int) -> np.ndarray:
    """Each sample's part, such that every class is divided in about the given shares.

    Every part gets every class, and leaves enough of it elsewhere to train on. The result follows
    the samples' ids, not their order.
    """
    check_classes(labels)
    class_codes, classes = pd.factorize(labels, sort=True)
    group_codes, _ = pd.factorize(labels.index if groups is None else groups, sort=True)
    counts = np.zeros((group_codes.max() + 1, len(classes)))
    np.add.at(counts, (group_codes, class_codes), 1)
    for attempt in range(20):
        parts = _deal(counts, np.array(shares), generator(seed, "split", attempt))
        held = np.stack([counts[parts == part].sum(axis=0) for part in range(len(shares))])
        # With two unequal parts the last is the training side; in folds, every part is tested.
        tested = held if len(set(shares)) == 1 else held[:-1]
        short = (held.min(axis=0) == 0) | ((held.sum(axis=0) - tested).min(axis=0) < MIN_TRAINING_SAMPLES)
        if not short.any():
            return parts[group_codes]
    problem = _too_small(classes[short], counts[:, short], len(shares), grouped=groups is not None)
    raise InputError(problem + measurement_hint(classes) + grouping_hint(groups))


def _deal(counts: np.ndarray, shares: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Hand each group to the part that lacks its classes most: rare classes and large groups first."""
    totals = counts.sum(axis=0)
    order = random.permutation(len(counts))
    rarest = np.where(counts > 0, totals, np.inf).min(axis=1)
    order = order[np.lexsort((-counts.sum(axis=1)[order], rarest[order]))]
    lacking = np.outer(shares, totals)
    parts = np.empty(len(counts), dtype=int)
    for group in order:
        # Dividing by the share alternates between parts, so large groups do not gather in the largest.
        need = ((lacking - counts[group] / 2) / totals) @ counts[group] / shares
        parts[group] = need.argmax()
        lacking[parts[group]] -= counts[group]
    return parts


def _too_small(classes: pd.Index, counts: np.ndarray, n_parts: int, *, grouped: bool) -> str:
    sizes = [
        f"{str(name)!r} ({column.sum():.0f} samples"
        + (f" in {(column > 0).sum()} groups)" if grouped else ")")
        for name, column in zip(classes[:5], counts.T, strict=False)
    ]
    more = f" and {len(classes) - 5:,} more classes" if len(classes) > 5 else ""
    return (
        f"Too small to split: {', '.join(sizes)}{more}. A class needs {max(3, n_parts)} samples or more"
        + (f", from {n_parts} groups or more" if grouped else "")
        + ". Merge it with another class or leave it out, and check that the label column holds classes"
        + (" and the group column patients." if grouped else ".")
    )
