"""Finding, ranking and measuring the concepts of one fitted model."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit, Member
from gxai.analysis.tables import CONCEPT, Parts
from gxai.concepts.bank import Bank
from gxai.concepts.describe import Concept, concept_tables, matched
from gxai.concepts.discovery import Search
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.importance import ranked_bank
from gxai.concepts.kept import Banks, Kept
from gxai.concepts.layers import Split
from gxai.concepts.learning import GeneSubconcepts, described_rows, learn_bank, subconcepts
from gxai.concepts.quality import fit_quality, stability
from gxai.core.messages import note, track, warn
from gxai.core.seeds import generator
from gxai.models.fitted import predicted_by
from gxai.tasks.task import Contrast


@dataclass(frozen=True, eq=False)
class _Found:
    bank: Bank
    concepts: list[Concept]
    quality: dict[str, float]


def find_concepts(fit: Fit, search: Search, banks: list[Banks]) -> list[Parts]:
    """Fill each member's banks from its training samples; rank, describe and measure on those that it explains."""
    parts: list[Parts] = []
    kept = np.nan if search.crops else np.mean([_accuracy_kept(fit, each, search) for each in fit.members])
    for contrast in track(fit.problem.task.contrasts, f"Finding the {fit.model} model's concepts"):
        sizes = {each: int((contrast.samples & fit.explained & each.unseen).sum()) for each in fit.members}
        found = {
            own: _find(fit, member, own, contrast)
            for member, own in zip(fit.members, banks, strict=True)
            if sizes[member]
        }
        if not found:
            warn(
                f"Class {contrast.name!r} has no concepts: the {fit.model} model got none of its test samples right."
            )
            continue
        shares = {member: size / sum(sizes.values()) for member, size in sizes.items() if size}
        groups = matched([each.concepts for each in found.values()])
        if len(groups) < search.n_concepts:
            note(
                f"Class {contrast.name!r} has {len(groups)} concepts: its samples, or its foreground, allow no more."
            )
        importances = [sum(shares[each.member] * each.importance for each in group) for group in groups]
        quality = np.array(list(shares.values())) @ pd.DataFrame([each.quality for each in found.values()])
        if not search.crops:
            quality["accuracy_kept"] = kept
        own_parts: list[Parts] = [{"concept_quality": [pd.DataFrame([quality])]}]
        rows: dict[Concept, int] = {}
        for row, at in enumerate(np.argsort(np.negative(importances), kind="stable")):
            rows |= dict.fromkeys(groups[at], row)
            own_parts.append(concept_tables(fit, contrast, str(row + 1), groups[at], importances[at]))
            inner = matched([each.parts for each in groups[at]])
            for number, group in enumerate(inner, start=1):
                own_parts.append(concept_tables(fit, contrast, f"{row + 1}.{number}", group, np.nan))
            if search.n_subconcepts and not inner:
                note(f"Concept {row + 1} of class {contrast.name!r} has too few samples to be split.")
        for own, each in found.items():
            numbers = np.array([rows[concept] for concept in each.concepts])
            own.by_output[contrast.output] = Kept(each.bank.dictionary, each.bank.concepts, numbers)
        keys = dict(zip(CONCEPT, (fit.model, search.method, search.dictionary, contrast.name), strict=False))
        parts += [{name: [table.assign(**keys)] for name, (table,) in each.items()} for each in own_parts]
    return parts


def _find(fit: Fit, member: Member, banks: Banks, contrast: Contrast) -> _Found:
    estimator, search, inside = member.estimator, banks.search, contrast.samples
    x = estimator.preprocess(fit.problem.inputs[inside])
    context = banks.context(estimator, contrast.output, fit.problem.settings.reference)
    fitted_on, tested = x[~member.unseen[inside]], x[(member.unseen & fit.explained)[inside]]
    rows = described_rows(search, context, fitted_on)
    bank = learn_bank(search, context, rows, search.seed)
    bank, importances, gaps = ranked_bank(bank, tested, contrast.output, search.seed)
    quality = fit_quality(bank.dictionary, described_rows(search, context, tested)) | gaps
    # Resampled too, since several dictionaries would never vary with the seed alone.
    resampled = generator(search.seed, "resample").choice(rows, len(rows))
    again = learn_bank(search, context, resampled, search.seed + 1)
    quality["stability"] = stability(bank.values(tested), again.values(tested))
    names = estimator.network_.layer_names
    depth = names.index(search.layer)
    earlier = Split.at(estimator.network_, x.shape[1], names[depth - 1]) if depth > 1 else None

    def concepts_of(source: Bank | GeneSubconcepts) -> list[Concept]:
        return [
            Concept(member, x, context.baseline, values, partial(source.localise, concept=at))
            for at, values in enumerate(source.values(x).T)
        ]

    concepts, count = concepts_of(bank), search.n_subconcepts
    for at, each in enumerate(concepts):
        each.importance = importances[at]
        if count and (inner := subconcepts(bank, at, fitted_on, earlier, count, search.seed)):
            each.parts = concepts_of(inner)
    return _Found(bank, concepts, quality)


def _accuracy_kept(fit: Fit, member: Member, search: Search) -> float:
    """By one dictionary for all classes, since a class's own would turn any sample into one of that class."""
    estimator, task, tested = member.estimator, fit.problem.task, member.unseen
    split = Split.at(estimator.network_, len(estimator.genes_), search.layer)
    rows = split.activations(estimator.preprocess(fit.problem.inputs))
    count = min(search.n_concepts * len(task.contrasts), *rows[~tested].shape)
    dictionary = fit_dictionary(search.dictionary, rows[~tested], count, seed=search.seed)
    before, after = (
        task.take(tested).score(predicted_by(estimator, fit.problem.inputs[tested], split.logits(each)))
        for each in (rows[tested], dictionary.decode(dictionary.encode(rows[tested])))
    )
    return after / before if before else np.nan
