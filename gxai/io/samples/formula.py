"""A design formula and its tested term, read with formulaic. That evaluates Python, so only a user's own formula comes here."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note
from gxai.io.samples.cells import are_unknown, numbers_of, spelling_key
from gxai.io.samples.coefficients import Coefficients
from gxai.io.samples.covariates import is_measurement, stated_kinds
from gxai.io.samples.tested_term import comparisons_for
from gxai.io.text.numbers import is_number
from gxai.tasks.column_names import likely_control
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.covariates import covariate_named
from gxai.tasks.dataset import Dataset

# A name in backticks, or a bare one that is no function, keyword or text.
_VARIABLE = re.compile(r"'[^']*'|\"[^\"]*\"|\[[^]]*\]|`([^`]+)`|(?<![\w.])([^\W\d][\w.]*+)(?!\s*[(=])")
_EXAMPLE = "as in --design '~ donor + treatment' --test treatment"


def variables_in(text: str) -> list[str]:
    found = dict.fromkeys(quoted or bare for quoted, bare in _VARIABLE.findall(text))
    return [name for name in found if not re.fullmatch(r"|True|False|None|contr\..*", name)]


def as_python(text: str) -> str:
    """With what R users write, and formulaic does not take: factor(), and names with dots or, alone, with spaces."""
    if re.fullmatch(r"\w+( \w+)+", text.strip()):
        return f"`{text.strip()}`"

    def quoted(found: re.Match[str]) -> str:
        name = found[2] or ""
        return f"`{name}`" if "." in name and not name.startswith("contr.") else found[0]

    return _VARIABLE.sub(quoted, re.sub(r"\b(as\.)?factor\(", "C(", text))


def first_tested(design: str | None, test: str | None) -> str:
    """The column that stands in for the labels while the data is read."""
    if not design or not test or not variables_in(test):
        raise InputError(f"--design and --test go together, {_EXAMPLE}.")
    return variables_in(as_python(test))[0]


def design_table(
    data: Dataset, design: str, test: str, numeric: Sequence[str], categorical: Sequence[str]
) -> pd.DataFrame:
    """The formula's columns under its own spelling, as numbers or text, for the samples that have them all."""
    own = {
        each.name: each.astype(str)
        for each in (data.labels, data.groups, data.outcome)
        if isinstance(each, pd.Series) and isinstance(each.name, str)
    }
    known = pd.DataFrame(index=data.frame.index) if data.covariates is None else data.covariates
    known = known.assign(**own)
    kinds, columns = stated_kinds(known, numeric, categorical), {}
    for variable in variables_in(design):
        cells = known[name := covariate_named(known, variable)]
        # Among words, None and +/- are levels.
        given = cells[~are_unknown(cells)]
        given = given if len(given) and given.map(is_number).all() else cells[cells != ""]
        callers = set(re.findall(rf"([\w.]+)\(\s*`?{re.escape(variable)}(?!\w)", design))
        stated = kinds.get(name, "C" not in callers if callers else None)
        is_measured = is_measurement(cells, stated, variable in variables_in(test))
        columns[variable] = numbers_of(given) if is_measured else given
    table = pd.DataFrame(columns, data.frame.index).dropna()
    if len(others := data.frame.index.difference(table.index)):
        note(f"Left out {len(others):,} samples that lack a column of the design: {some(others, 3)}.")
    return table


def comparisons_of(table: pd.DataFrame, design: str, test: str, reference: Any) -> Comparisons:
    import formulaic  # it is slow to import

    table = _with_references(table, reference)
    try:
        matrix = formulaic.model_matrix(design, table, context={}, na_action="raise")
        if not hasattr(matrix, "columns"):
            raise ValueError("it has a left side")
        terms = {_factors(term): at for term, at in matrix.model_spec.term_indices.items()}
        matrix = pd.DataFrame(matrix.to_numpy(float), table.index, list(matrix.columns))
        asked = [] if test in matrix else list(map(_factors, formulaic.Formula(f"0 + {test}")))
    except (formulaic.errors.FormulaicError, SyntaxError, ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"Cannot read the design {design!r} with the test {test!r}: {str(error).splitlines()[0]}. Write them {_EXAMPLE}. "
            "A spline is bs(x, df=3), and a name with spaces goes in backticks."
        ) from None
    if terms.pop(("1",), None) is None:
        raise InputError(
            "The design needs its intercept, so that each coefficient is a comparison. Take out the 0 or -1."
        )
    if not np.isfinite(matrix).all(axis=None):
        raise InputError(
            f"{some(matrix.columns[~np.isfinite(matrix).all()])} is not finite for every sample, as the logarithm of 0 is not."
        )
    factors, tested = _tested(terms, matrix, test, asked)
    coefficients = Coefficients(table, matrix, terms)
    coefficients.check_estimable(tested)
    return comparisons_for(coefficients, factors, tested)


def _factors(term: Any) -> tuple[str, ...]:
    return tuple(each.expr for each in term.factors)


def _tested(
    terms: dict[tuple, list[int]], matrix: pd.DataFrame, test: str, asked: list[tuple]
) -> tuple[tuple, list[int]]:
    """A term's factors, in any order and letter case, and its columns; or just one of those."""
    for factors, columns in terms.items():
        if test in matrix.columns[columns]:
            return factors, [matrix.columns.get_loc(test)]
    for keys in (
        lambda each: sorted(map(str.casefold, each)),
        lambda each: sorted(map(str.casefold, variables_in(" + ".join(each)))),
    ):
        if len(found := [each for each in terms if len(asked) == 1 and keys(each) == keys(asked[0])]) == 1:
            return found[0], terms[found[0]]
    raise unknown("term of the design", test, map(":".join, terms))


def _with_references(table: pd.DataFrame, reference: Any) -> pd.DataFrame:
    """Each column of text as categories, with its reference level first."""
    levels = {name: sorted(set(each)) for name, each in table.select_dtypes(exclude="number").items()}
    if table.empty:
        raise InputError(
            "No sample has all of the design's columns. NA and null mean missing: rename such a level."
        )
    if single := [name for name in table if table[name].nunique() < 2]:
        raise InputError(f"{some(single)} has one value in all these samples. Take it out of the design.")
    first = {name: likely_control(each) for name, each in levels.items()}
    if isinstance(reference, Mapping):
        reference = [f"{name}={level}" for name, level in reference.items()]
    known = {
        (name, level): {spelling_key(level), f"{name.casefold()}={spelling_key(level)}"}
        for name, each in levels.items()
        for level in each
    }
    for text in map(str, [reference] if isinstance(reference, str) else reference or ()):
        column, _, level = text.partition("=")
        keys = {spelling_key(text), f"{column.strip().casefold()}={spelling_key(level)}"}
        if len(found := [pair for pair, own in known.items() if keys & own]) != 1:
            raise unknown("reference level", text, [f"{name}={level}" for name, level in known])
        first[found[0][0]] = found[0][1]
    orders = {name: sorted(each, key=lambda level: level != first[name]) for name, each in levels.items()}
    return table.assign(**{name: pd.Categorical(table[name], order) for name, order in orders.items()})
