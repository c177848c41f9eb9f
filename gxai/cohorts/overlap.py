"""The samples of another cohort that a run has already learned from: by their expression, id or patient."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy
import torch

from gxai.analysis.problem import Problem
from gxai.core.errors import some
from gxai.core.memory import blocks
from gxai.core.messages import note, warn
from gxai.evidence.multiplicity import LEVEL
from gxai.models.sample_space import leading_components
from gxai.tasks.column_names import names_patients
from gxai.tasks.dataset import Dataset

_N_GENES, _N_AXES, _N_PROBES, _LEAST_PATIENTS = 2000, 20, 500, 4
_FALSE_ALARM = 1e-3
# However many genes there are, a copy's squared distance is at most this share of that to the next patient.
_NEAR = 0.6
_IDENTICAL = 1e-5
# Ids that an archive gives out, which mean the same in every study. Of a barcode, the patient's part.
_ACCESSION = re.compile(
    r"(?<![a-z\d])(tcga\.\w{2}\.\w{4}|gtex\.[a-z\d]{4,5}|ach\.\d{6}|(gsm|[sed]r[rxs]|sam[ned][a-z]?)\d{5,}"
    r"|[a-f\d]{8}(\.[a-f\d]{4}){3}\.[a-f\d]{12})"
)


def shared_samples(problem: Problem, data: Dataset, first: pd.DataFrame, other: pd.DataFrame) -> np.ndarray:
    """For each new sample, the run's that is the same or of the same patient, or "". The frames have the same genes."""
    patients = problem.task.patient_codes
    if problem.task.n_patients < _LEAST_PATIENTS:
        patients = np.arange(len(first))
    namesakes = _positions(_plain(first.index), _plain(other.index))
    found, is_nearest = np.full(len(other), -1), np.zeros(len(other), bool)
    for own, new in _fingerprints(first, other):
        nearest, is_copy = _copies(own, new, patients)
        found = np.where((found < 0) & is_copy, nearest, found)
        is_nearest |= patients[nearest] == patients[namesakes]

    # Many studies call their samples S1, S2 and so on, so expression must bear such names out.
    by_name = (namesakes >= 0) & (found < 0)
    group_sizes = np.bincount(groups := problem.task.baseline_groups)[groups]
    are_strangers = by_name.any() and not _beyond_chance(is_nearest[by_name], group_sizes[namesakes[by_name]])
    others = [_positions(_accessions(problem.data), _accessions(data))]
    if not are_strangers:
        others.append(namesakes)
    # Two studies that number their samples alike will number their patients alike too.
    is_numbering = are_strangers and 2 * by_name.sum() > min(len(first), len(other))
    if not is_numbering and any(_named_patients(each) is not None for each in (problem.data, data)):
        others.append(_positions(_patients(problem.data), _patients(data)))
    n_copies = (found >= 0).sum()
    for positions in others:
        found = np.where(found < 0, positions, found)
    if data.groups is not None:
        of_patient = pd.Series(found).groupby(data.groups.to_numpy()).transform("max")
        found = np.where(found < 0, of_patient, found)

    if n_strangers := (by_name & (found < 0)).sum():
        note(
            f"{n_strangers:,} samples have the id of one of the run's, but other expression, so they are taken to be "
            "other patients. If they are the same patients, leave them out."
        )
    names = np.where(found >= 0, first.index[found], "")
    if n_shared := (found >= 0).sum():
        warn(_warning(other.index[found >= 0], len(other), n_shared - n_copies))
    return names


def _warning(shared: pd.Index, n_samples: int, n_by_id: int) -> str:
    ways = {"expression": len(shared) - n_by_id, "the id of the sample or patient": n_by_id}
    how = ", ".join(f"{count:,} by {way}" for way, count in ways.items() if count)
    result = (
        "So this is no second cohort: they are predicted, but there is no performance or replication."
        if len(shared) == n_samples
        else "They are predicted, but left out of performance and replication."
    )
    cure = " If an id means another patient here, rename it." if n_by_id else ""
    return f"{len(shared):,} of {n_samples:,} samples are shared with the run ({how}): {some(shared, 3)}. {result}{cure}"


def _plain(ids: pd.Index | pd.Series) -> pd.Index:
    """R writes dots for punctuation, and an X before a digit."""
    return pd.Index([re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", each.casefold())) for each in ids])


def _named_patients(data: Dataset) -> pd.Series | None:
    """A column of patients makes no groups where each has one sample, but it still says who they are."""
    if data.groups is not None or data.covariates is None:
        return data.groups
    columns = (column for name, column in data.covariates.items() if names_patients(name))
    return next((column for column in columns if column[column != ""].is_unique and column.any()), None)


def _patients(data: Dataset) -> pd.Index:
    patients = _named_patients(data)
    return _plain(data.frame.index if patients is None else patients)


def _accessions(data: Dataset) -> pd.Index:
    both = _patients(data) + " " + _plain(data.frame.index)
    return pd.Index([found[0] if (found := _ACCESSION.search(each)) else "" for each in both])


def _positions(known: pd.Index, wanted: pd.Index) -> np.ndarray:
    places = {name: at for at, name in enumerate(known) if name}
    return np.array([places.get(name, -1) for name in wanted])


def _beyond_chance(is_nearest: np.ndarray, group_sizes: np.ndarray) -> bool:
    """Whether namesakes are each other's nearest. Two tables may well list their classes in the same order."""
    chance = max((1 / group_sizes).mean(), 0.1)  # and their subtypes or batches too
    p = scipy.stats.binom.sf(is_nearest.sum() - 1, len(is_nearest), chance)
    return bool(is_nearest.all() or p < _FALSE_ALARM)


def _fingerprints(first: pd.DataFrame, other: pd.DataFrame) -> Iterator[list[np.ndarray]]:
    """What is each sample's own, once the main axes are gone: from the values as they are, then from each gene's ranks.

    The first finds even one sample, and the second finds them on any scale.
    """
    genes = first.std().nlargest(_N_GENES).index
    first, other = first[genes], other[genes]
    views = [((pd.concat([first, other]) - first.mean()) / first.std().clip(lower=1e-6)).clip(-3, 3)]
    if len(other) > 2:
        views.append(pd.concat([(each.rank() - 0.5) / each.count() - 0.5 for each in (first, other)]))
    for view in views:
        rows = np.nan_to_num(view.to_numpy(np.float32))
        count = min(_N_AXES, len(first) // 4, len(genes) // 10)
        axes = leading_components(torch.from_numpy(rows.T), count).numpy()
        rows -= rows @ axes @ axes.T
        yield np.split(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9), [len(first)])


def _copies(own: np.ndarray, new: np.ndarray, patients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each new row's nearest, and whether it is far nearer than the next patient.

    For a stranger, the ratio of those distances falls under t with a probability of t to the power of the data's
    dimension (Facco et al., 2017). The run's own patients give that power.
    """
    single = own[np.unique(patients, return_index=True)[1][:_N_PROBES]]
    among = np.sort(1 - single @ single.T, axis=1).clip(_IDENTICAL)
    power = np.log(2) / max(np.median(np.log(among[:, 2] / among[:, 1])), 1e-3)
    nearest, closest, following = np.zeros(len(new), int), np.zeros(len(new)), np.zeros(len(new))
    for part in blocks(len(new), len(own)):
        distances = (1 - new[part] @ own.T).clip(_IDENTICAL)
        nearest[part], closest[part] = distances.argmin(axis=1), distances.min(axis=1)
        following[part] = np.where(patients == patients[nearest[part], None], np.inf, distances).min(axis=1)
    ratios = closest / following
    q = scipy.stats.false_discovery_control(ratios ** min(power, own.shape[1] / 2))
    is_clear = ((ratios < _NEAR) & (q < _FALSE_ALARM)) | (closest <= 2 * _IDENTICAL)
    # Where there are copies, the less clear ones count too: those that are as near, or that pass an ordinary test.
    is_likely = (closest <= closest[is_clear].max(initial=0)) | ((ratios < _NEAR) & (q < LEVEL))
    return nearest, is_likely & is_clear.any()
