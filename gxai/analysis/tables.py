"""The result tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gxai.core.ranking import best_first
from gxai.core.seeds import generator
from gxai.evidence.multiplicity import LEVEL

CORE = 0.8  # of membership
EVIDENCE = "evidence"  # the `model` and `method` of what needs no model
RANKING = ["model", "method", "class"]
GROUP = [*RANKING, "subtype"]
CONCEPT = ["model", "method", "dictionary", "class", "concept"]
CONCEPT_TABLES = {
    "concepts": [*CONCEPT, "importance", "name", "direction", "top_samples", "agreement"],
    "concept_samples": [*CONCEPT, "sample", "value"],
    "concept_genes": [*CONCEPT, "gene", "score", "direction"],
    "concept_pathways": [*CONCEPT, "pathway", "n_genes", "score", "direction", "agreement"],
    "concept_quality": [
        *CONCEPT[:-1],
        "error",
        "sparsity",
        "n_dead",
        "stability",
        "accuracy_kept",
        "pgi",
        "global_pgi",
        "pgr",
    ],
}
COLUMNS = {
    "performance": [
        "model",
        "balanced_accuracy",
        "low",
        "high",
        "brier",
        "n_train",
        "n_test",
        "metric",
        "value",
    ],
    "predictions": ["model", "sample", "split", "label", "predicted", "probability", "value"],
    "classes": ["model", "class", "n_test", "n_explained"],
    "metrics": ["model", "method", "unit", "scope", "metric", "value"],
    "differences": ["class", "gene", "log2_fold_change", "t", "t_q", "t_rank", "se", "p", "posterior"],
    "enrichment": ["class", "pathway", "n_genes", "score", "direction", "p", "q", "leading_genes", "family"],
    "regulators": ["class", "regulator", "n_targets", "score", "direction", "p", "q", "leading_genes"],
    "comparisons": ["class", "meaning"],
    "group_effects": ["class", "group", "gene", "effect"],
    "module_links": ["class", "source", "target", "score"],
    "expression": ["sample", "group", "gene", "value"],
    "components": ["sample", "group", "x", "y", "x_share", "y_share"],
    "decisions": [
        *("model", "fold", "n_genes", "library_sizes", "n_factors", "cleaning"),
        *("graph_gain", "n_subclasses", "n_links", "link_share", "n_averaged", "message_share", "epochs"),
    ],
    "genes": [*GROUP, "gene", "score", "direction"],
    "edges": [*GROUP, "source", "target", "score", "support", "link"],
    "pathways": [
        *GROUP,
        "pathway",
        "n_genes",
        "score",
        "direction",
        "p",
        "q",
        "agreement",
        "leading_genes",
        "family",
    ],
    "modules": [*RANKING, "module", "name", "gene", "score", "direction", "membership", "q"],
    "subtypes": ["model", "method", "sample", "class", "subtype"],
    "recovery": ["model", "method", "unit", "scope", "metric", "value", "chance", "endpoint_baseline"],
    "curves": [*RANKING, "unit", "share", "pgi", "pgu", "pgr"],
    "gaps": [*RANKING, "unit", "sample", "pgi", "pgu", "pgr"],
    "methods": ["model", "method", "seconds", "options"],
    "embedding": ["model", "method", "space", "sample", "class", "subtype", "x", "y"],
    "interactions": ["model", "class", "first", "second", "interaction", "support"],
    "controls": ["control", "balanced_accuracy", "difference", "low", "high", "value"],
    "covariates": ["covariate", "n_levels", "cramers_v", "class", "overlap"],
    "checks": ["model", "method", "unit", "against", "correlation", "overlap"],
    "removal": ["model", "method", "n_removed", "top", "random"],
    "samples": ["sample", "depth", "n_detected", "n_missing", "fault", "copy_of"],
    "aliases": ["gene", "alias"],
    "signature": ["class", "gene", "centre", "scale", "weight", "stand_ins"],
    "signature_reference": ["gene", "reference"],
    "signature_sizes": ["size", "metric", "value", "low", "high", "chosen"],
    "cohort_predictions": [
        *("cohort", "model", "sample", "label", "predicted", "probability"),
        *("value", "unfamiliar", "shared_with"),
    ],
    "cohort_performance": [
        *("cohort", "model", "metric", "value", "low", "high", "evidence_present"),
        *("n_genes", "held_out", "held_out_shared", "scaling", "doubts", "n_shared", "refitted"),
    ],
    "cohort_genes": ["cohort", *RANKING, "gene", "score", "direction"],
    "cohort_differences": ["cohort", "class", "unit", "name", "p", "q", "replicates"],
    "replication": ["cohort", *RANKING, "unit", "name", "rank", "p", "q", "replicates", "chance"],
    **CONCEPT_TABLES,
}
# Columns that `gxai validate` adds, or that only some runs have.
OPTIONAL = {
    "performance": [
        *("shuffled", "p", "correlation", "correlation_low", "correlation_high"),
        *("covariates_alone", "genes_alone", "added_low", "added_high"),
    ],
    "predictions": ["event"],
    "differences": ["difference", "effect_low", "effect_high", "hazard_ratio", "hazard_low", "hazard_high"],
    "decisions": ["values"],
    "samples": ["looks_like"],
    "cohort_predictions": ["event", "relative_risk"],
    "cohort_performance": ["covariates_alone", "added_low", "added_high"],
    "genes": ["p", "q", "stability", "t", "stability_by_chance"],
    "edges": ["p", "q", "stability", "stability_by_chance"],
    "pathways": ["stability", "stability_by_chance", "stands_alone"],
}

Parts = dict[str, list[pd.DataFrame]]


def joined(parts: Sequence[Parts]) -> dict[str, pd.DataFrame]:
    """Each table's parts, one after another. A column that a part lacks is left empty."""
    tables = {}
    for name in dict.fromkeys(name for each in parts for name in each):
        own = [part for each in parts for part in each.get(name, [])]
        filled = [_without_empty_columns(part) for part in own if len(part)]
        columns = dict.fromkeys([*COLUMNS[name], *(column for part in own for column in part)])
        tables[name] = pd.concat(filled or [pd.DataFrame()], ignore_index=True).reindex(columns=columns)
    return tables


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Only those that start empty are searched, as text is slow to search."""
    return table.drop(
        columns=[name for name in table.columns[table[:1].isna().all()] if table[name].isna().all()]
    )


def without_tests(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """With no p, no q, no interval, and no word on a link, which rests on one."""
    blanks = dict.fromkeys(["p", "q", "t_q", "effect_low", "effect_high"], np.nan) | {"link": ""}
    return {
        name: table.assign(**{column: blanks[column] for column in table if column in blanks})
        for name, table in tables.items()
    }


def ranked(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Best score first."""
    return table.iloc[best_first(table["score"].to_numpy(), generator(seed, "ties").permutation(len(table)))]


def of_ranking(table: pd.DataFrame, key: Sequence[str]) -> pd.DataFrame:
    """The rows of one model, method and class."""
    return table[(table[RANKING] == list(key)).all(axis=1)]


def records(table: pd.DataFrame) -> list[dict]:
    """Rows as plain values that JSON can hold."""
    rows = table.to_dict("records")
    return [{name: value if value == value else None for name, value in row.items()} for row in rows]


def listed_modules(rows: pd.DataFrame) -> list[dict]:
    """One class's rows of the modules table, a module at a time. One that was not tested holds, and is all core."""
    return [
        {
            "module": int(number),
            "name": name,
            "score": float(own["score"].sum()),
            "genes": own["gene"].tolist(),
            "core": own.loc[~(own["membership"] < CORE), "gene"].tolist(),
            "q": records(own[:1])[0]["q"],
            "holds": not (own["q"] >= LEVEL).all(),
        }
        for (number, name), own in rows.groupby(["module", "name"])
    ]


def joining_best(genes: pd.DataFrame, edges: pd.DataFrame, count: int) -> pd.DataFrame:
    """A prototype's edges, in their order: those of the edges table that join the best rows of the genes table."""
    ranks = pd.Index(genes["gene"])
    worse = np.maximum(ranks.get_indexer(edges["source"]), ranks.get_indexer(edges["target"]))
    return edges.iloc[np.sort(worse.argsort(kind="stable")[:count])]
