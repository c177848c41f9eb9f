"""The pairs of pathways that matter together in each class of a saved run."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gxai.attribute.pathway_pairs import pathway_interactions
from gxai.core.errors import InputError, known_names
from gxai.core.messages import note
from gxai.core.seeds import generator
from gxai.study.run import Run
from gxai.study.tables import existing_tables, write_table

N_SAMPLES, N_PAIRS = 50, 1000


def add_interactions(run: Run, models: Sequence[str] | None, device: str) -> pd.DataFrame:
    study = run._study
    if study.pathways is None:
        raise InputError("The run has no pathways to pair. Run it again with --gene-sets or --pathways.")
    names = known_names("model", models or study.settings.models, study.settings.models)
    tables = (
        [run.table("interactions").query("model not in @names")]
        if "interactions" in existing_tables(run.path)
        else []
    )
    run._warn_if_at_chance(names)
    if study.settings.folds:
        note("Folds keep different genes, so the pairs are those of the first fold's samples.")
    for name in names:
        trained = run._trained(name)
        candidates = np.flatnonzero(trained.explained & (trained.folds == 0))
        shuffled = study.data.frame.iloc[generator(study.settings.seed, "pairs").permutation(candidates)]
        for label, frame in shuffled.groupby(study.labels):
            options = {"reference": study.settings.reference, "target": label, "device": device}
            pairs = pathway_interactions(trained.classifiers[0], frame[:N_SAMPLES], study.pathways, **options)
            tables.append(
                pairs[pairs["interaction"] != 0].head(N_PAIRS).assign(**{"model": name, "class": label})
            )
    write_table(run.path, "interactions", tables)
    return run.table("interactions")
