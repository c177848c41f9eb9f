"""The pairs of pathways that matter together in each contrast."""

from collections.abc import Sequence

import numpy as np

from gxai.analysis.results import Analysis
from gxai.attribute.pathway_pairs import pair_sums, ranked_pairs
from gxai.attribute.question import pathway_units, question_of
from gxai.core.errors import InputError, known_names
from gxai.core.seeds import generator

N_SAMPLES, N_PAIRS = 50, 1000


def with_interactions(analysis: Analysis, models: Sequence[str] | None, device: str) -> Analysis:
    problem, settings, parts = analysis.problem, analysis.problem.settings, []
    if problem.pathways is None:
        raise InputError("The run has no pathways to pair. Run it again with --gene-sets or --pathways.")
    names = known_names("model", models or settings.models, settings.models)
    analysis.warn_if_at_chance(names)
    for fit in (analysis.fits[name] for name in names):
        shuffled = generator(settings.seed, "pairs").permutation(np.flatnonzero(fit.explained))
        for contrast in problem.task.contrasts:
            chosen, sums = shuffled[contrast.samples[shuffled]][:N_SAMPLES], []
            for member in fit.members:
                if len(frame := problem.inputs.iloc[chosen[member.unseen[chosen]]]):
                    question = question_of(
                        member.estimator, frame, settings.reference, None, contrast.name, device
                    )
                    sums.append(pair_sums(question, pathway_units(problem.pathways, member.estimator)))
            if sums:
                pairs = ranked_pairs(sums, len(chosen)).query("interaction != 0").head(N_PAIRS)
                parts.append(pairs.assign(**{"model": fit.model, "class": contrast.name}))
    return Analysis(problem, analysis.replacing({"model": names}, [{"interactions": parts}]))
