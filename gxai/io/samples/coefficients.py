"""What a design's coefficients compare, and whether the samples can tell."""

import re

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError, some


def check_estimable(matrix: pd.DataFrame, tested: list[int], terms: dict[tuple, list[int]]) -> None:
    sizes = np.linalg.norm(matrix, axis=0)
    free = scipy.linalg.null_space(matrix.to_numpy() / sizes.clip(1e-12), 1e-7)
    ties = np.abs(free @ free.T) > 1e-6
    if lost := [at for at in tested if ties[at, at]]:
        partners = [
            ":".join(factors)
            for factors, own in terms.items()
            if ties[np.ix_(lost, own)].any() and lost[0] not in own
        ]
        cause = f"is confounded with {some(partners)}" if partners else "has no samples of its own"
        raise InputError(
            f"{some(matrix.columns[lost])} cannot be estimated: it {cause}. Take a term out of the design, or add samples that "
            "part them. If each donor has only one of its levels, name the donors with --group-column instead."
        )
    if matrix.shape[1] - free.shape[1] >= len(matrix):
        raise InputError(
            f"The design has a coefficient for each of the {len(matrix)} samples, so no replicate is left. Take a term out."
        )


def meaning_of(name: str, factors: tuple, terms: dict[tuple, list[int]], table: pd.DataFrame) -> str:
    """A coefficient of the term with these factors, in words."""

    def column(factor: str) -> str:
        return next((each for each in table if each == factor), None) or next(
            each for each in table if re.search(rf"(?<!\w){re.escape(each)}(?!\w)", factor)
        )

    def start(factor: str) -> str:
        """The level that the others are compared with."""
        if own := re.search(r"[Tt]reatment\((?:\w+=)?['\"]?([^'\")]+)", factor):
            return own[1]
        values = table[column(factor)]
        return str(values.cat.categories[0]) if values.dtype == "category" else "0"

    changes, places = [], []
    for factor in factors:
        found = re.search(rf"(?:^|:){re.escape(factor)}\[(T\.)?(.*?)\](?::|$)", name)
        if not found or table[column(factor)].dtype != "category":
            changes.append(f"the change for each unit of {factor}")
        elif found[1]:
            changes.append(f"{column(factor)} {found[2]} against {start(factor)}")
        elif re.search("Sum|Helmert|Diff|Poly|contr", factor):
            changes.append(f"contrast {found[2]} of {factor}")
        else:
            places.append(f"{column(factor)} is {found[2]}")
    # In an interaction's presence, a lower term holds only at the other factors' references.
    others = dict.fromkeys(
        each for term in terms if set(term) > set(factors) for each in term if each not in factors
    )
    places += [f"{column(each)} is {start(each)}" for each in others]
    last, *earlier = changes[::-1] or ["the mean"]
    text = f"how the effect of {last} differs with {' and with '.join(earlier)}" if earlier else last
    return text + f", where {' and '.join(places)}" * bool(places)
