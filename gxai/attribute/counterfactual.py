"""What would change a prediction: few genes, moved to the values of similar patients of another class.

It follows NICE (Brughmans, Leyman and Martens, 2024), with Integrated Gradients to order thousands of genes at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from gxai.attribute.baselines import class_position
from gxai.attribute.driver import explain, has_gradients
from gxai.attribute.question import pathway_units
from gxai.core.errors import InputError, check_counts, some
from gxai.core.genes import locate_genes
from gxai.core.messages import muted, note, track
from gxai.core.ranking import fewest
from gxai.graph.build import GeneSetsLike
from gxai.models.fitted import Fitted, check_fitted, internals, predicted_by
from gxai.probes.pathway_units import PathwayUnits

N_NEIGHBOURS, MANY_GENES = 5, 100
_MARGIN = 1e-3  # in probability, so that no rounding undoes the change
_ROUNDS = 3
_NEVER = np.iinfo(np.int64).max


def counterfactual(
    model: Fitted,
    frame: pd.DataFrame,
    target: object | None = None,
    *,
    pathways: GeneSetsLike | None = None,
    n_neighbours: int = N_NEIGHBOURS,
) -> pd.DataFrame:
    """The samples, each with few genes changed so that the model predicts `target`. It describes the model, and is no treatment.

    A changed gene takes its mean in the most similar training samples of that class, at this sample's own depth.
    The model itself confirms every row. A sample that is `target` already stays as it is.
    If some samples cannot be changed, an `InputError` names them all.

    Args:
        model: a fitted classifier.
        frame: samples x genes, in the units that the model was fitted on. The result has the same shape and units.
        target: the class to reach; by default each sample's second most probable.
        pathways: change whole gene sets in place of single genes. The result's `attrs["pathways"]` names each sample's.
        n_neighbours: how many similar samples are averaged.

    Examples:
        >>> changed = gxai.counterfactual(model, data.frame[-2:], target="reference")
        >>> n_genes = (changed != data.frame[-2:]).sum(axis=1)
    """
    check_fitted(model)
    check_counts(n_neighbours=n_neighbours or 0)
    frame = model.as_frame(frame)
    model.preprocess(frame)  # which checks it
    units = None if pathways is None else pathway_units(pathways, model)
    changes, failed = [], []
    for at in track(range(len(frame)), "Finding counterfactuals"):
        if change := Search([model], frame.iloc[[at]], target, n_neighbours).smallest(units):
            changes.append(change)
        else:
            failed.append(frame.index[at])
    if failed:
        what = "all their genes" if units is None else "the genes of these pathways"
        cures = (
            [f"Drop those from the frame, and the other {len(changes):,} will succeed."] if changes else []
        )
        if units is not None:
            cures.append("To change those, give pathways that cover more genes, or none.")
        raise InputError(
            f"The predictions of {some(failed, len(failed))} do not change even if {what} move to those of similar samples. "
            + " ".join(cures or ["Choose another `target`, or other samples."])
        )
    if n_broad := sum(len(each.columns) >= MANY_GENES for each in changes):
        note(
            f"For {n_broad:,} of the samples it takes {MANY_GENES} genes or more: their prediction rests on a broad difference."
        )
    result = _typed_like(frame, np.concatenate([each.row.to_numpy(np.float64) for each in changes]))
    if units is not None:
        result.attrs["pathways"] = {each.row.index[0]: each.pathways for each in changes}
    return result


def _typed_like(frame: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    """A column of whole numbers stays one, unless it has got fractions."""
    is_whole, kinds = (values % 1 == 0).all(axis=0), frame.dtypes
    kinds = kinds.where(is_whole | kinds.map(pd.api.types.is_float_dtype), np.dtype(float))
    result = pd.DataFrame(values, frame.index, frame.columns)
    return result.astype(kinds.iloc[0] if kinds.nunique() == 1 else kinds.to_dict())


@dataclass(frozen=True, eq=False)
class Change:
    row: pd.DataFrame
    columns: np.ndarray  # of the row that changed, the most effective first
    pathways: list[str]
    probability: float
    n_neighbours: int


@dataclass(frozen=True, eq=False)
class Search:
    """For one sample. The prediction is the mean of the models', and the first of them proposes the genes."""

    models: Sequence[Fitted]
    row: pd.DataFrame
    target: object | None
    n_neighbours: int = N_NEIGHBOURS

    @cached_property
    def code(self) -> int:
        fitted = internals(self.models[0])
        if fitted.task.usual_target is not None:
            raise InputError(
                "A counterfactual changes a class, and this model predicts a number or survival."
            )
        if len(fitted.training.class_means) == 1:
            raise InputError("A counterfactual needs the training samples' labels: give them to `gxai.wrap`.")
        ranked = np.argsort(-self._predicted(self.row)[0])
        return int(ranked[1]) if self.target is None else class_position(fitted.sides, self.target)

    def smallest(self, pathways: PathwayUnits | None = None) -> Change | None:
        """Towards the neighbours' mean; or where that is in no class, as if they differ among themselves, towards one of them."""
        if (before := self._predicted(self.row)[0]).argmax() == self.code:
            return Change(self.row, np.empty(0, int), [], float(before[self.code]), 0)
        with muted():
            if found := self._towards(self._neighbours, pathways):
                return found
            singly = (self._towards(each[None], pathways) for each in self._neighbours)
            return min(filter(None, singly), key=lambda each: len(each.columns), default=None)

    def _predicted(self, frame: pd.DataFrame) -> np.ndarray:
        return np.mean([predicted_by(model, frame) for model in self.models], axis=0)

    @cached_property
    def _neighbours(self) -> np.ndarray:
        """The nearest of the class's training samples, and first those that the model takes for that class."""
        model, fitted = self.models[0], internals(self.models[0])
        members = fitted.training.members_of([self.code])
        rows = (own := model.preprocess(self.row)).new_tensor(fitted.training.rows[members])
        is_other = (model.network_.logits(rows).argmax(dim=1) != self.code).numpy()
        order = np.lexsort(((rows - own).norm(dim=1).numpy(), is_other))
        return fitted.training.as_measured(members[order[: self.n_neighbours]], fitted.preprocessor)

    @cached_property
    def _columns(self) -> np.ndarray:
        """Genes x kinds of feature: where they stand in the row."""
        model = self.models[0]
        found = locate_genes(internals(model).preprocessor.genes, self.row.columns.astype(str))
        return found.reshape(len(model.genes_), -1)

    def _towards(self, neighbours: np.ndarray, pathways: PathwayUnits | None) -> Change | None:
        steps, own = internals(self.models[0]).preprocessor, self.row.to_numpy(np.float64)[0]
        goal = own.copy()
        goal[self._columns.ravel()] = steps.undone(neighbours.mean(axis=0), steps.align(self.row))

        def moved(turns: np.ndarray, counts: np.ndarray) -> pd.DataFrame:
            of_columns = np.full(len(own), _NEVER)
            of_columns[self._columns] = turns[:, None]
            return pd.DataFrame(np.where(of_columns < counts[:, None], goal, own), columns=self.row.columns)

        def are_enough(turns: np.ndarray, counts: np.ndarray) -> np.ndarray:
            predicted = self._predicted(moved(turns, counts))
            return predicted[:, self.code] > np.delete(predicted, self.code, axis=1).max(axis=1) + _MARGIN

        found, row, most = None, pd.DataFrame([goal], columns=self.row.columns), _NEVER
        for _ in range(_ROUNDS):  # among fewer genes, the order may be another
            turns, names = _turns(self._gains(row), pathways)
            n_turns = turns[turns < _NEVER].max(initial=-1) + 1
            if (count := fewest(partial(are_enough, turns), min(most - 1, n_turns))) is None:
                break
            row, most = moved(turns, np.array([count])).set_axis(self.row.index), count
            columns = self._columns[np.argsort(turns, kind="stable")[: (turns < count).sum()]].ravel()
            changed = columns[goal[columns] != own[columns]]
            probability = float(self._predicted(row)[0, self.code])
            found = Change(row, changed, names[:count], probability, len(neighbours))
        return found

    def _gains(self, changed: pd.DataFrame) -> np.ndarray:
        model = self.models[0]
        method, name = "ig" if has_gradients(model) else "occlusion", internals(model).sides[self.code]
        why = explain(model, changed, method, baseline=self.row, target=name, output="log-odds")
        is_same = (changed.to_numpy()[0] == self.row.to_numpy()[0])[self._columns].all(axis=1)
        return np.where(is_same, np.nan, why.genes.to_numpy()[0])


def _turns(gains: np.ndarray, pathways: PathwayUnits | None) -> tuple[np.ndarray, list[str]]:
    """When each gene changes, from 0; and the pathways in their order, each the one that adds most to those before."""
    if pathways is None:
        return np.where(np.isnan(gains), _NEVER, np.argsort(-gains, kind="stable").argsort()), []
    turns, left, names = np.full(len(gains), _NEVER), np.nan_to_num(gains), list[str]()
    while (totals := pathways.members @ left).max() > 0:
        genes = pathways.members[[totals.argmax()]].indices
        turns[genes], left[genes] = turns[genes].clip(max=len(names)), 0
        names.append(pathways.names[totals.argmax()])
    return turns, names
