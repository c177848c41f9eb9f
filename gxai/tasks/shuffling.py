"""Shuffling labels without breaking the design of a cohort."""

import numpy as np
import pandas as pd


def shuffle_labels(
    labels: pd.Series, groups: pd.Series | None, strata: np.ndarray, random: np.random.Generator
) -> pd.Series:
    """Labels move only within a stratum: inside a patient whose labels vary, else between whole patients."""
    ids = labels.index if groups is None else groups
    # Sorted, so that the result follows the ids, not the file's order.
    table = pd.DataFrame({"label": labels, "patient": ids, "stratum": strata}).sort_index()
    varies = table.groupby("patient")["label"].transform("nunique") > 1

    def permuted(values: pd.Series) -> np.ndarray:
        return random.permutation(values.to_numpy())

    inside = table[varies].groupby(["patient", "stratum"])["label"].transform(permuted)
    # A patient with samples in several strata trades places only with one who spans the same.
    patients = table[~varies].groupby("patient")
    spans = patients["stratum"].agg(lambda each: str(sorted(set(each))))
    whole = table.loc[~varies, "patient"].map(patients["label"].first().groupby(spans).transform(permuted))
    return pd.concat([inside.astype(object), whole.astype(object)]).reindex(labels.index)
