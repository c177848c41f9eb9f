"""The members' concepts matched with each other, and turned into rows of the concept tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import scipy
from sklearn.metrics.pairwise import cosine_similarity
from torch import Tensor

from gxai.aggregate.class_scores import class_score, directions
from gxai.analysis.fit import Fit, Member
from gxai.analysis.tables import ranked
from gxai.tasks.task import Contrast

N_TOP_SAMPLES, N_GENES, N_PATHWAYS = 10, 5000, 100


@dataclass(eq=False)
class Concept:
    """One member's concept. `x` is all of the contrast's samples, preprocessed, and each has a value."""

    member: Member
    x: Tensor
    baseline: Tensor
    values: np.ndarray
    localise: Callable[[Tensor], np.ndarray]
    importance: float = np.nan
    parts: list["Concept"] = field(default_factory=list)


def matched(by_member: Sequence[list[Concept]]) -> list[list[Concept]]:
    """Members have hidden units of their own, so their concepts are paired by the samples that have them."""
    longest, *others = sorted(by_member, key=len, reverse=True)
    groups = [[each] for each in longest]
    for concepts in filter(None, others):
        first, second = ([each.values - each.values.mean() for each in own] for own in (longest, concepts))
        pairs = scipy.optimize.linear_sum_assignment(cosine_similarity(first, second), maximize=True)
        for row, column in zip(*pairs, strict=True):
            groups[row].append(concepts[column])
    return groups


def concept_tables(
    fit: Fit, contrast: Contrast, number: str, group: list[Concept], importance: float
) -> dict[str, pd.DataFrame]:
    """Each sample's value and genes come from the members that never saw it."""
    samples, seed = fit.problem.data.frame.index[contrast.samples], fit.problem.settings.seed
    speaks = np.stack([(each.member.unseen | ~fit.tested)[contrast.samples] for each in group])
    values = (np.stack([each.values for each in group]) * speaks).sum(axis=0) / speaks.sum(axis=0).clip(1)
    candidates = np.flatnonzero(fit.explained[contrast.samples] & (values > 0))
    top = candidates[np.argsort(-values[candidates], kind="stable")[:N_TOP_SAMPLES]]
    row = {"importance": importance, "name": "(unused)", "top_samples": ", ".join(samples[top[:5]])}
    by_sample = pd.DataFrame({"sample": samples, "value": values})
    tables = {"concept_samples": by_sample.sort_values("value", ascending=False, kind="stable")}
    if len(top):
        scores, shifts = np.zeros((2, len(fit.genes)), np.float32)
        for each, own in zip(group, speaks, strict=True):
            if len(x := each.x[top[own[top]]]):
                columns, share = fit.columns("gene", each.member.estimator), len(x) / speaks[:, top].sum()
                scores[columns] += share * class_score(each.localise(x))
                shifts[columns] += share * (x - each.baseline).mean(dim=0).numpy()
        genes = pd.DataFrame({"gene": fit.genes, "score": scores, "direction": directions(shifts)})
        genes = ranked(genes, seed)
        pathways = ranked(fit.pathways.table(fit.pathways.roll_up(scores), scores, shifts), seed)
        tables |= {"concept_genes": genes.head(N_GENES), "concept_pathways": pathways.head(N_PATHWAYS)}
        row["name"] = ", ".join(genes["gene"].head(3))
        if len(pathways):
            row |= {"name": pathways["pathway"].iloc[0], **pathways.iloc[0][["direction", "agreement"]]}
    tables["concepts"] = pd.DataFrame([row])
    return {name: table.assign(concept=number) for name, table in tables.items()}
