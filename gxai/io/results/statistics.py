"""One comparison's numbers, checked against each other. No column is trusted by its name alone."""

import numpy as np
import pandas as pd
import scipy

from gxai.core.errors import InputError
from gxai.core.messages import note

# Of the genes, with p over 0.5. A whole table has a few in a hundred, however strong its effects.
_LEAST_NULL_SHARE = 0.005
_MOST_UNSIGNED = 0.01
_ENOUGH = 30  # genes, to judge a table by


def checked(name: str, numbers: pd.DataFrame) -> pd.DataFrame:
    """From columns by role, to the tested rows with a signed `t`, and what there is of log2_fold_change, p and q."""
    if "p" not in numbers:
        table = numbers.dropna(subset="t")
        _check_signs(name, table["t"], "scores")
        _check_whole(name, table["t"], "score")
        return table
    columns = ["class", "gene", "log2_fold_change", "sign", "t", "p", "q", "level"]
    table = _with_fold_changes(numbers).reindex(columns=columns).dropna(subset="p")
    # For a gene with no reads, edgeR and scanpy write a p of 1.
    table = table[(table["p"] != 1) | table[["sign", "t"]].any(axis=1)]
    if len(table) < 2:
        raise InputError(f"{name} has no tested genes: its p-values are missing.")
    for role in ("p", "q"):
        if len(strays := table[role][(table[role] < 0) | (table[role] > 1)]):
            raise InputError(
                f"{name} has a {role} of {strays.iloc[0]:g}, which is not between 0 and 1. Check that the names stand above the right columns, and that it is no logarithm."
            )
    table = _with_t(name, table.assign(q=_false_discovery_rates(name, table["p"], table["q"])))
    if (table["p"] > 0.5).mean() < _LEAST_NULL_SHARE:
        raise _cut(name, "significant genes")
    _check_whole(name, table["log2_fold_change"].dropna(), "fold change")
    return table.drop(columns="sign")


def _with_fold_changes(numbers: pd.DataFrame) -> pd.DataFrame:
    changes = numbers.get("difference", pd.Series(np.nan, numbers.index))
    for kind, base in (("log2", 2), ("ln", np.e), ("log10", 10)):
        if kind in numbers:
            return numbers.assign(log2_fold_change=numbers[kind] * np.log2(base), sign=np.sign(numbers[kind]))
    if "ratio" in numbers:
        changes = numbers["ratio"]
        # Some write a halving as 0.5, and some as -2. With negative fractions, it is a logarithm of unknown base.
        if not (changes < 0).any() or not changes.between(-0.99, 0.99).any():
            logs = np.log2(changes.abs().clip(lower=changes[changes > 0].min() if changes.min() >= 0 else 1))
            logs = logs.where(changes >= 0, -logs)
            return numbers.assign(log2_fold_change=logs, sign=np.sign(logs))
    return numbers.assign(sign=np.sign(changes))


def _false_discovery_rates(name: str, p: pd.Series, q: pd.Series) -> pd.Series:
    """Without a column that controls the family-wise error, whose every value is p times about the number of tests."""
    best = p[q.notna() & (p > p.min())].nsmallest(max(len(p) // 10, _ENOUGH // 3)).index
    if len(p) >= _ENOUGH and (q[best] < p[best]).mean() > 0.5:
        raise InputError(
            f"In {name}, the adjusted p-values are smaller than the plain ones. Check that the names stand above the right columns."
        )
    ratios = (q / p)[(q < 0.99) & (p > 0)]
    if len(ratios) >= 5 and len(p) >= _ENOUGH and ratios.min() > len(p) / 2:
        note(
            f"The adjusted p-values of {name} are Bonferroni's or Holm's, so q is worked out from the plain ones."
        )
        return q * np.nan
    return q


def _with_t(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """The table's own statistic, if it is a t or z with these p. Otherwise the z of p."""
    t, signs, p = table["t"], table["sign"], table["p"]
    if t.min() < 0 < t.max() and _is_signed(name, t, signs, p):
        signs = np.sign(t).fillna(signs)
        middle = p.between(1e-6, 0.6) & t.notna()
        ratio = (t[middle].abs() / -scipy.special.ndtri(p[middle] / 2)).median()
        t = t if 0.8 < ratio < 2.5 or not middle.any() else t * np.nan  # with few samples, t is well above z
    else:
        t = t * np.nan
    _check_signs(name, signs, "fold changes")
    if (is_unsigned := signs.isna() | ((signs == 0) & (p < 0.05))).mean() > _MOST_UNSIGNED:
        raise InputError(
            f"In {name}, the fold changes of {is_unsigned.sum():,} tested genes are missing or 0, and no signed statistic gives their direction. Fill them in."
        )
    if signs.isna().any():
        note(
            f"Left out {signs.isna().sum():,} genes of {name} that have neither a fold change nor a signed statistic."
        )
    least, is_zero = p[p > 0].min(), p == 0
    if is_zero.any() and t[is_zero].isna().any():
        note(
            f"{is_zero.sum():,} p-values of {name} are rounded to 0. They are taken as just under {least:g}, in the order of the fold changes."
        )
    # They are only known to lie below the smallest other, and so are spread evenly there.
    places = table["log2_fold_change"][is_zero].abs().fillna(0).rank(ascending=False) / (is_zero.sum() + 1)
    z = -scipy.special.ndtri_exp(
        np.log(p.mask(is_zero, least)) + np.log(places.reindex(p.index, fill_value=1) / 2)
    )
    return table.assign(t=t.fillna(signs * z), p=p.mask(is_zero, least)).dropna(subset="t")


def _is_signed(name: str, t: pd.Series, signs: pd.Series, p: pd.Series) -> bool:
    """A chi-square or an F may be a hair below 0. A signed statistic must agree with the fold changes and the p-values."""
    if t.min() > -0.1 and t.max() > 1:
        return False
    strong = t[signs.abs() == 1].abs().nlargest(max(len(t) // 4, 1)).index
    if len(t) >= _ENOUGH and (np.sign(t[strong]) != signs[strong]).mean() > 0.3:
        raise InputError(
            f"In {name}, the statistic and the fold change disagree on which genes go up. One may have been reversed or sorted alone. Keep the one that is right."
        )
    if len(t) >= _ENOUGH and t.abs().rank().corr(p.rank()) > -0.5:
        raise InputError(
            f"In {name}, the statistic and the p-values do not belong together: large statistics have no smaller p. Keep the one that is right."
        )
    return True


def _check_signs(name: str, values: pd.Series, what: str) -> None:
    if not values.min() < 0 < values.max():
        raise InputError(
            f"The {what} in {name} do not have both signs, so they do not say which genes go up and which down. The table may hold "
            "only the significant genes of one direction, or a test with no direction, such as a likelihood ratio. Give all tested genes, with signed fold changes or a signed statistic."
        )


def _check_whole(name: str, values: pd.Series, what: str) -> None:
    """A threshold leaves a gap around 0."""
    sizes = values.abs()
    if len(sizes) >= _ENOUGH and sizes.min() > sizes.median() * max(0.25, 10 / len(sizes)):
        raise _cut(
            name, f"significant genes, or those with a large {what} (in Seurat, set logfc.threshold = 0)"
        )


def _cut(name: str, which: str) -> InputError:
    return InputError(
        f"{name} seems to hold only {which}. Pathways, regulators and modules are judged against the other genes, "
        "so they cannot be tested here. Give the whole table, with every gene that was tested."
    )
