"""Finding, ranking and measuring the concepts of one fitted model."""

from functools import partial

import numpy as np
import pandas as pd

from gxai.analysis.fit import Fit, Member
from gxai.analysis.tables import CONCEPT, Parts
from gxai.concepts.bank import Bank
from gxai.concepts.describe import Concept, concept_tables, matched
from gxai.concepts.fitting import fit_dictionary
from gxai.concepts.kept import Banks, Kept, Search
from gxai.concepts.learning import GeneSubconcepts, described_rows, learn_bank, subconcepts
from gxai.concepts.quality import fit_quality, ranked_bank, stability
from gxai.core.messages import note, track, warn
from gxai.core.seeds import generator
from gxai.models.fitted import predicted_by
from gxai.tasks.task import Contrast


def find_concepts(fit: Fit, search: Search, banks: list[Banks]) -> list[Parts]:
    """Fill each member's banks from its training samples; rank, describe and measure on those that it explains."""
    parts: list[Parts] = []
    banks_of, overall = dict(zip(fit.members, banks, strict=True)), {}
    if not search.crops:
        overall["accuracy_kept"] = np.mean([_accuracy_kept(fit, *each) for each in banks_of.items()])
    for contrast in track(fit.problem.task.contrasts, f"Finding the {fit.model} model's concepts"):
        sizes = {each: int((contrast.samples & fit.explained & each.unseen).sum()) for each in fit.members}
        shares = {member: size / sum(sizes.values()) for member, size in sizes.items() if size}
        if not shares:
            warn(
                f"Class {contrast.name!r} has no concepts: the {fit.model} model got none of its test samples right."
            )
            continue
        found = [_find(fit, member, banks_of[member], contrast) for member in shares]
        learned, by_member, qualities = zip(*found, strict=True)
        quality = np.array(list(shares.values())) @ pd.DataFrame(qualities)
        tables = [{"concept_quality": pd.DataFrame([quality]).assign(**overall)}]
        groups = matched(by_member)
        if len(groups) < search.n_concepts:
            note(
                f"Class {contrast.name!r} has {len(groups)} concepts: its samples, or its foreground, allow no more."
            )
        importances = [sum(shares[each.member] * each.importance for each in group) for group in groups]
        rows: dict[Concept, int] = {}
        for row, at in enumerate(np.argsort(np.negative(importances), kind="stable")):
            rows |= dict.fromkeys(groups[at], row)
            tables.append(concept_tables(fit, contrast, str(row + 1), groups[at], importances[at]))
            inner = matched([each.parts for each in groups[at]])
            for number, group in enumerate(inner, start=1):
                tables.append(concept_tables(fit, contrast, f"{row + 1}.{number}", group, np.nan))
            if search.n_subconcepts and not inner:
                note(f"Concept {row + 1} of class {contrast.name!r} has too few samples to be split.")
        for member, bank, concepts in zip(shares, learned, by_member, strict=True):
            numbers = np.array([rows[concept] for concept in concepts])
            banks_of[member].by_output[contrast.output] = Kept(bank.dictionary, bank.concepts, numbers)
        keys = dict(zip(CONCEPT, (fit.model, search.method, search.dictionary, contrast.name), strict=False))
        parts += [{name: [table.assign(**keys)] for name, table in each.items()} for each in tables]
    return parts


def _find(fit: Fit, member: Member, banks: Banks, contrast: Contrast) -> tuple[Bank, list[Concept], dict]:
    """One member's bank for the contrast, its concepts, and its quality."""
    search, inside = banks.search, contrast.samples
    x = member.estimator.preprocess(fit.problem.inputs[inside])
    layer = banks.layer(member.estimator, contrast.output, fit.problem.settings.reference)
    fitted_on, tested = x[~member.unseen[inside]], x[(member.unseen & fit.explained)[inside]]
    rows = described_rows(search, layer, fitted_on)
    bank = learn_bank(search, layer, rows, search.seed)
    bank, importances, gaps = ranked_bank(bank, tested, contrast.output, search.seed)
    quality = fit_quality(bank.dictionary, described_rows(search, layer, tested)) | gaps
    # Resampled too, since several dictionaries would never vary with the seed alone.
    resampled = generator(search.seed, "resample").choice(rows, len(rows))
    again = learn_bank(search, layer, resampled, search.seed + 1)
    quality["stability"] = stability(bank.values(tested), again.values(tested))

    def concepts_of(source: Bank | GeneSubconcepts) -> list[Concept]:
        return [
            Concept(member, x, layer.baseline, values, partial(source.localise, concept=at))
            for at, values in enumerate(source.values(x).T)
        ]

    concepts, count = concepts_of(bank), search.n_subconcepts
    for at, each in enumerate(concepts):
        each.importance = importances[at]
        if count and (inner := subconcepts(bank, at, fitted_on, count, search.seed)):
            each.parts = concepts_of(inner)
    return bank, concepts, quality


def _accuracy_kept(fit: Fit, member: Member, banks: Banks) -> float:
    """By one dictionary for all classes, since a class's own would turn any sample into one of that class."""
    estimator, task, tested, search = member.estimator, fit.problem.task, member.unseen, banks.search
    layer = banks.layer(estimator, 0, None)  # its baseline plays no part here
    rows = layer.activations(estimator.preprocess(fit.problem.inputs))
    count = min(search.n_concepts * len(task.contrasts), *rows[~tested].shape)
    dictionary = fit_dictionary(search.dictionary, rows[~tested], count, seed=search.seed)
    before, after = (
        task.take(tested).score(predicted_by(estimator, fit.problem.inputs[tested], layer.logits(each)))
        for each in (rows[tested], dictionary.decode(dictionary.encode(rows[tested])))
    )
    return after / before if before else np.nan
