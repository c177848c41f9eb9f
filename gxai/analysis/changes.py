"""For one sample: how few genes would keep its prediction, and how few would change it."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from gxai.analysis.explained import Explained
from gxai.analysis.fit import Fit
from gxai.analysis.tables import records
from gxai.attribute.counterfactual import Search
from gxai.core.ranking import fewest
from gxai.probes.pathway_units import PathwayUnits


def n_keeping(explained: Explained) -> int | None:
    """The fewest of the best genes that keep the prediction, with all the graph's edges, and other genes at the baseline.

    It is 0 where the baseline itself has that prediction.
    """
    ranks = np.argsort(-explained.genes[0], kind="stable").argsort()

    def are_enough(counts: np.ndarray) -> np.ndarray:
        found = []
        for part in explained.parts:
            model, start = part.estimator, torch.tensor(part.why.baseline.to_numpy())
            is_kept = torch.from_numpy(ranks[explained.fit.columns("gene", model)] < counts[:, None])
            logits = model.network_.logits(model.preprocess(part.frame).where(is_kept, start))
            found.append(logits.softmax(dim=1).numpy())
        return np.mean(found, axis=0).argmax(axis=1) == explained.contrast.output

    return 0 if are_enough(np.array([0]))[0] else fewest(are_enough, len(ranks))


def counterfactual_of(fit: Fit, frame: pd.DataFrame, target: str | None) -> dict[str, Any]:
    """By genes, and by the run's pathways. Either is None where no change of that kind is enough."""
    models, problem = [each.estimator for each in fit.members], fit.problem
    search, units = Search(models, frame, target), PathwayUnits(problem.pathways, models[0].genes_)

    def described(pathways: PathwayUnits | None) -> dict[str, Any] | None:
        if (change := search.smallest(pathways)) is None:
            return None
        old, new = (each.to_numpy()[0, change.columns].astype(float) for each in (frame, change.row))
        genes = pd.DataFrame({"gene": frame.columns[change.columns], "from": old, "to": new})
        genes["direction"] = np.where(new < old, "down", "up")
        found = {name: getattr(change, name) for name in ("probability", "n_neighbours", "pathways")}
        return found | {"genes": records(genes)}

    return {
        "model": fit.model,
        "target": problem.task.sides[search.code].name,
        "n_genes": len(models[0].genes_),
        "n_pathways": len(units),
        "by_genes": described(None),
        "by_pathways": described(units) if len(units) else None,
    }
