"""What every explanation starts from: preprocessed samples, a view of the model, targets and baselines."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from gxai.attribute.baselines import class_position, default_baseline, given_baseline
from gxai.attribute.method import Baseline
from gxai.biology.pathways import MIN_GENES
from gxai.core.device import device_named
from gxai.core.errors import InputError
from gxai.core.explanation import Explanation
from gxai.core.gene_sets import members
from gxai.core.genes import count_matches
from gxai.graph.build import GeneSetsLike, as_gene_sets
from gxai.models.fitted import Fitted, check_fitted, familiar, internals
from gxai.probes.choice import probe_of
from gxai.probes.pathway_units import PathwayUnits
from gxai.probes.probe import Probe


@dataclass(frozen=True, eq=False)
class Question:
    """Targets are positions among the classes, and each has its baseline."""

    model: Fitted
    samples: pd.Index
    inputs: Tensor
    probe: Probe
    targets: np.ndarray
    baselines: dict[int, Baseline]

    def answered(self, genes: np.ndarray, diagnostics: dict[str, np.ndarray], **others: Any) -> Explanation:
        """With these scores for the model's genes, and the `others` of an explanation's fields."""
        fitted, means = internals(self.model), np.stack([each.mean for each in self.baselines.values()])
        return Explanation(
            genes=pd.DataFrame(genes, self.samples, self.model.genes_, copy=False),
            target=pd.Series(fitted.sides[self.targets], self.samples, name="target"),
            baseline=pd.DataFrame(means, fitted.sides[list(self.baselines)], fitted.preprocessor.genes),
            diagnostics=pd.DataFrame(diagnostics, self.samples),
            **others,
        )


def question_of(
    model: Fitted,
    frame: pd.DataFrame,
    reference: object | None,
    baseline: pd.DataFrame | None,
    target: object | None,
    device: str,
) -> Question:
    check_fitted(model)
    inputs = familiar(model, frame)
    probe = probe_of(model.network_, inputs.shape[1], device_named(device))
    if (target := internals(model).task.usual_target if target is None else target) is None:
        targets = probe.logits(inputs).argmax(dim=1).cpu().numpy()
    else:
        targets = np.full(len(inputs), class_position(internals(model).sides, target))
    given = None if baseline is None else given_baseline(model, baseline)
    baselines = {int(code): given or default_baseline(model, code, reference) for code in np.unique(targets)}
    return Question(model, frame.index, inputs, probe, targets, baselines)


def pathway_units(pathways: GeneSetsLike | None, model: Fitted) -> PathwayUnits:
    if pathways is None:
        raise InputError(
            "To explain pathways, gxai needs gene sets. Give --pathways to `gxai run`, or `pathways=` to `explain`."
        )
    sets = as_gene_sets(pathways)
    count_matches("the pathways", members(sets), model.genes_)
    units = PathwayUnits(sets, model.genes_)
    if not len(units):
        raise InputError(f"No pathway has {MIN_GENES} of the model's genes. Give larger sets.")
    return units
