"""What cross-validation in the training samples decides for the GNN: how much to clean, and how far each path counts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd
import torch

from gxai.core.errors import InputError
from gxai.core.seeds import derive
from gxai.models.groundwork import Groundwork
from gxai.models.link_features import LinkFeatures
from gxai.models.pattern import CLEANINGS, Pattern
from gxai.models.preprocessing import without
from gxai.tasks.task import Task

if TYPE_CHECKING:
    from gxai.models.outlier_training import Trained

_N_FOLDS = 3
_BY_CHANCE = 3.0  # the t that the links must reach in held-out samples before they count
_LEAST_SHARE = 0.01
# Message passing is not tried on fewer patients, nor where the linear path leaves less of the outcome's variance.
_LEAST_PATIENTS, _LEAST_LEFT = 45, 0.25
# It counts if it explains this share of what the linear path leaves, with this t.
_LEAST_GAIN, _LEAST_T = 0.1, 2.5
_FULLY = 0  # the cleaning that messages need, or genes that follow one programme would pass for a patch


class Choices(NamedTuple):
    cleaning: int  # a position in CLEANINGS
    held_out: np.ndarray | None = None  # samples x columns of scores
    link_share: float = 0.0
    message_share: float = np.nan  # where they were not tried
    trained: "Trained | None" = None


def chosen(work: Groundwork, task: Task, pairs: np.ndarray, seed: int, message_passing: bool) -> Choices:
    try:
        folds = _inner_folds(task, seed)
    except InputError:  # too few samples to validate anything
        return Choices(len(CLEANINGS) // 2)
    inner = _Inner.of(work, task, pairs, folds)
    best = inner.linear()
    assert best.held_out is not None
    if (
        not message_passing
        or task.n_patients < _LEAST_PATIENTS
        or _left(inner.wanted, best.held_out).var() < _LEAST_LEFT
    ):
        return best
    return inner.with_messages(best.held_out, derive(seed, "messages")) or best._replace(message_share=0.0)


def _inner_folds(task: Task, seed: int) -> np.ndarray:
    """The patients of a class that is too small for every fold only train, under -1."""
    patients, folds = pd.Series(task.patient_codes), np.full(len(task.outcome), -1)
    is_rare = patients.groupby(task.baseline_groups).transform("nunique") < _N_FOLDS
    rows = ~patients.isin(patients[is_rare]).to_numpy()
    if len(np.unique(task.baseline_groups[rows])) < min(2, len(np.unique(task.baseline_groups))):
        rows[:] = True
    folds[rows] = task.take(rows).split([1 / _N_FOLDS] * _N_FOLDS, derive(seed, "inner"))
    return folds


@dataclass(frozen=True, eq=False)
class _Inner:
    """Held-out scores. Each inner fold finds its own effects and links, or its samples would have chosen their own test."""

    work: Groundwork
    pairs: np.ndarray
    folds: np.ndarray
    patients: np.ndarray
    patterns: list[Pattern]
    wanted: np.ndarray  # samples x columns
    genes: np.ndarray  # the same for each cleaning
    links: np.ndarray

    @classmethod
    def of(cls, work: Groundwork, task: Task, pairs: np.ndarray, folds: np.ndarray) -> Self:
        rows, wanted = work.rows.numpy(), _standard(task.design)
        genes, links, patterns = np.zeros((len(CLEANINGS), *wanted.shape)), np.zeros(wanted.shape), []
        for seen in (folds != fold for fold in range(_N_FOLDS)):
            own = task.take(seen)
            patterns.append(Pattern.of(work.part(seen), own))
            scores = patterns[-1].scores(rows)
            genes[:, ~seen] = scores[:, ~seen] / spread_of(scores[:, seen])[:, None, None]
            scores = LinkFeatures.of(rows[seen], pairs, own).scores(rows, pairs)
            links[~seen] = (scores[~seen] - scores.mean(axis=0)) / spread_of(scores[seen])
        genes -= genes.mean(axis=1, keepdims=True)
        return cls(
            work, pairs, folds, task.patient_codes, patterns, wanted, genes, links - links.mean(axis=0)
        )

    def linear(self) -> Choices:
        wanted = self.wanted
        fits = [
            np.sign((each * wanted).sum()) * np.square(wanted - _left(wanted, each)).sum()
            for each in self.genes
        ]
        # A fit is about a squared t. Where none beats chance, the best would only be the luckiest.
        is_clear = max(fits) * (self.patients.max() + 1) / len(wanted) > _LEAST_T**2
        cleaning = int(np.argmax(fits)) if is_clear else _FULLY
        genes = self.genes[cleaning]
        share = _share(genes, self.links, wanted, self.patients, _BY_CHANCE)
        return Choices(cleaning, (1 - share) * genes + share * self.links, link_share=share)

    def with_messages(self, rival: np.ndarray, seed: int) -> Choices | None:
        """None unless genes and messages together beat the rival. A fold that gives no hope saves the later ones."""
        from gxai.models.outlier_training import CrossFitted, OutlierTrainer  # PyG is slow to import

        outcome = self.wanted
        genes, messages = self.genes[_FULLY], np.zeros(outcome.shape)
        effects = torch.from_numpy(np.stack([each.effects for each in self.patterns]))
        linear = torch.from_numpy(outcome - _left(outcome, genes)).float()
        known = CrossFitted(self.folds, self._cleaned(), effects / self.work.robust_spread[:, None], linear)
        trainer = OutlierTrainer(known, self.pairs, outcome, seed)
        for fold in range(_N_FOLDS):
            messages += trainer.held_out(fold)
            done, progress = self.folds <= fold, (fold + 1) / _N_FOLDS
            before = _left(outcome[done], rival[done]).var()
            gain = 1 - _left(outcome[done], np.hstack([genes, messages])[done]).var() / before
            t = _t_beside(genes[done], messages[done], outcome[done], self.patients[done])
            if gain < progress * _LEAST_GAIN or t < progress * _LEAST_T:
                return None
        share = _share(genes, messages, outcome, self.patients, 0.0)
        held_out = (1 - share) * genes + share * messages
        return Choices(_FULLY, held_out, message_share=share, trained=trainer.trained())

    def _cleaned(self) -> torch.Tensor:
        """A sample's own factors would take off more of it than they can of a new one."""
        rows, cleaned = self.work.rows, self.work.rows.clone()
        for fold, pattern in enumerate(self.patterns):
            own = rows[self.folds == fold] - rows[self.folds != fold].mean(dim=0)
            cleaned[self.folds == fold] = without(own, torch.from_numpy(pattern.factors(CLEANINGS[_FULLY])))
        return cleaned


def spread_of(scores: np.ndarray) -> np.ndarray:
    return np.sqrt(scores.var(axis=-2).mean(axis=-1)).clip(1e-20).astype(np.float32)


def _standard(design: np.ndarray) -> np.ndarray:
    return (design - design.mean(axis=0)) / design.std(axis=0).clip(1e-12)


def _left(columns: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return columns - inputs @ np.linalg.lstsq(inputs, columns, 1e-3)[0]


def _t_beside(first: np.ndarray, second: np.ndarray, wanted: np.ndarray, patients: np.ndarray) -> float:
    """Of the second's slope in a joint regression, with each patient's own variance (Liang and Zeger, 1986)."""
    products = np.bincount(patients, (_left(second, first) * _left(wanted, first)).sum(axis=1))
    return float(products.sum() / max(float(np.linalg.norm(products)), 1e-20))


def _share(
    first: np.ndarray, second: np.ndarray, wanted: np.ndarray, patients: np.ndarray, by_chance: float
) -> float:
    """The second's, by their slopes in a joint regression. It falls to 0 as its t nears what chance gives."""
    if (t := _t_beside(first, second, wanted, patients)) <= by_chance:
        return 0.0
    own = _left(second, first)
    on_second = (1 - (by_chance / t) ** 2) * (own * wanted).sum() / np.square(own).sum()
    on_first = (first * (wanted - on_second * second)).sum() / max(np.square(first).sum(), 1e-20)
    return float(min(on_second / (on_second + max(on_first, 1e-20)), 1 - _LEAST_SHARE))
