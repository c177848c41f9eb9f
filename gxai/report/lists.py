"""The one list of a class's pathways, and of its regulators, that the terminal and the report both show."""

import numpy as np
import pandas as pd

from gxai.core.column_names import likely_control
from gxai.evidence.multiplicity import LEVEL
from gxai.report.results import Results, of_ranking
from gxai.store.manifest import COHORT

N_PATHWAYS, _N_REGULATORS, _N_OF_THE_MODEL = 8, 8, 2


def reported_classes(run: Results) -> list[str]:
    """Two classes are one comparison, which is told from the side that is not the reference."""
    if run.manifest["kind"] != COHORT:
        return run.table("comparisons")["class"].tolist()
    names, reference = run.table("classes")["class"].unique().tolist(), run.manifest["options"]["reference"]
    if len(names) != 2:
        return names
    found, control = set(run.table("genes")["class"]), reference or likely_control(names[::-1])
    return [min(names, key=lambda name: (name not in found, name == control))]


def pathway_list(run: Results, name: str, ranking: tuple[str, str] | None) -> pd.DataFrame:
    """The best pathways that differ, one of each family, and any that the model is shown to rely on most.

    `relatives` are the others of the family that differ, and `n_more` counts the families that find no room. `model_rank` and `model_q` are from the ranking's `pathways`.
    """
    rows = run.table("enrichment").loc[lambda table: table["class"] == name]
    model = of_ranking(run.table("pathways"), *ranking or ("", ""))
    model = model[(model["class"] == name) & (model["subtype"] == 0)].set_index("pathway")
    ranks = pd.Series(np.arange(len(model)) + 1, model.index)
    called = rows[rows["q"] < LEVEL]
    heads = called.drop_duplicates("family").head(N_PATHWAYS)
    relied_on = model[model["q"] < LEVEL].drop_duplicates("family").index[:_N_OF_THE_MODEL]
    shown = rows[rows.index.isin(heads.index) | rows["pathway"].isin(relied_on)]
    relatives = called[~called.index.isin(shown.index)].groupby("family")["pathway"].agg(list)
    return shown.assign(
        n_more=called["family"].nunique() - len(heads),
        model_rank=shown["pathway"].map(ranks).astype("Int64"),
        model_q=shown["pathway"].map(model["q"]),
        relatives=[
            relatives.get(family, []) if at in heads.index else [] for at, family in shown["family"].items()
        ],
    )


def regulator_list(run: Results, name: str) -> pd.DataFrame:
    rows = run.table("regulators")
    return rows[(rows["class"] == name) & (rows["q"] < LEVEL)].head(_N_REGULATORS)


def gene_list(run: Results, name: str) -> pd.DataFrame:
    """All genes, by the size of t."""
    rows = (
        run.table("differences")
        .loc[lambda table: table["class"] == name]
        .dropna(subset="t")
        .sort_values("t_rank", kind="stable")
    )
    return rows.assign(direction=np.where(rows["t"] >= 0, "up", "down"))


def counted(run: Results, name: str) -> str:
    """How many genes, pathways and regulators differ."""
    tables = {
        "genes": run.table("differences").rename(columns={"t_q": "q"}),
        "pathways": run.table("enrichment"),
        "regulators": run.table("regulators"),
    }
    own = {unit: table.loc[table["class"] == name, "q"] for unit, table in tables.items()}
    counts = [f"{(q < LEVEL).sum():,} of {len(q):,} {unit}" for unit, q in own.items() if q.count()]
    return (
        f"{' and '.join(filter(None, [', '.join(counts[:-1]), *counts[-1:]]))} differ at q < {LEVEL}."
        if counts
        else ""
    )
