"""A design formula and its tested term, read with formulaic. That evaluates Python, so only a user's own formula comes here."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some, unknown
from gxai.core.messages import note
from gxai.io.samples.cells import are_unknown, in_numeric_order, numbers_of, spelling_key
from gxai.io.samples.coefficients import Coefficients
from gxai.io.samples.covariates import is_measurement, stated_kinds
from gxai.io.samples.r_syntax import as_python, functions_in, variables_in
from gxai.io.samples.tested_term import comparisons_for
from gxai.io.text.numbers import is_number
from gxai.tasks.column_names import likely_control
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.covariates import covariate_named
from gxai.tasks.dataset import Dataset

_AS_LEVELS, _AS_EITHER = {"C", "relevel", "ordered", "is_in"}, {"I"}
_MANY_BLOCKS, _MOST_COEFFICIENTS = 50, 1000
_EXAMPLE = "as in --design '~ donor + treatment' --test treatment"


def first_tested(design: str | None, test: str | None) -> str:
    """The column that stands in for the labels while the data is read."""
    if not design or not test or not variables_in(test):
        raise InputError(f"--design and --test go together, {_EXAMPLE}.")
    return variables_in(as_python(test))[0]


def design_table(
    data: Dataset, design: str, test: str, numeric: Sequence[str], categorical: Sequence[str]
) -> pd.DataFrame:
    """The formula's columns under its own spelling, as numbers or text, for the samples that have them all."""
    from gxai.io.samples.formula_functions import check_functions  # which is slow to import

    check_functions(functions_in(design))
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
        stated = kinds.get(name, _is_computed_with(design, variable, bool(given.map(is_number).all())))
        is_measured = is_measurement(cells, stated, variable in variables_in(test))
        columns[variable] = numbers_of(given) if is_measured else given
    table = pd.DataFrame(columns, data.frame.index).dropna()
    if len(others := data.frame.index.difference(table.index)):
        note(f"Left out {len(others):,} samples that lack a column of the design: {some(others, 3)}.")
    return table


def _is_computed_with(design: str, variable: str, has_numbers: bool) -> bool | None:
    """Whether the formula takes the column as a number, if it shows that."""
    callers = set()
    if has_numbers and re.search(rf"(?<![\w.]){re.escape(variable)}`?\s*[<>]", design):
        return True
    for found in re.finditer(rf"(?<![\w.'\"]){re.escape(variable)}(?![\w.'\"(])", design):
        before = design[: found.start()]
        while (shorter := re.sub(r"[\w.]*\([^()]*\)", "", before)) != before:
            before = shorter
        callers |= set(functions_in(before)[-1:])
    if callers - _AS_LEVELS - _AS_EITHER or (callers & _AS_EITHER and has_numbers):
        return True
    return False if callers else None


def comparisons_of(
    table: pd.DataFrame, design: str, test: str, reference: Any, patients: pd.Series | None = None
) -> Comparisons:
    import formulaic  # it is slow to import

    from gxai.io.samples.formula_functions import FUNCTIONS

    table = _with_references(table, reference)
    try:
        if not isinstance(formula := formulaic.Formula(design), formulaic.SimpleFormula):
            raise ValueError("it has a left side")
        block = _absorbed(table, list(map(_factors, formula)), test, patients)
        absorbed = [(block,), (f"C({block})",)] if block else []
        formula = formulaic.Formula(
            [each for each in formula if _factors(each) not in absorbed], _ordering="none"
        )
        _check_width(table, list(map(_factors, formula)))
        matrix = formulaic.model_matrix(formula, table, context=FUNCTIONS, na_action="raise")
        terms = {_factors(term): at for term, at in matrix.model_spec.term_indices.items()}
        matrix = pd.DataFrame(matrix.to_numpy(float), table.index, list(matrix.columns))
        asked = [] if test in matrix else list(map(_factors, formulaic.Formula(f"0 + {test}")))
    except InputError:
        raise
    except (formulaic.errors.FormulaicError, SyntaxError, ValueError, TypeError, KeyError) as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise InputError(
            f"Cannot read the design {design!r} with the test {test!r}: {str(error).splitlines()[0].rstrip('.')}. {_cure(design)}"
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
    coefficients = Coefficients(table, matrix, terms, None if block is None else table[block])
    coefficients.check_estimable(tested)
    return comparisons_for(coefficients, factors, tested)


def _cure(design: str) -> str:
    if re.search("[&|!](?!=)", design):
        return "Put each comparison in brackets, as in I((age > 50) & (age < 60)), and write ~ for !."
    return f"Write them {_EXAMPLE}, with any name that has spaces in backticks."


def _absorbed(
    table: pd.DataFrame, terms: list[tuple[str, ...]], test: str, patients: pd.Series | None
) -> str | None:
    """A column of many blocks, such as donors, that is a term by itself. Taking off their means does the same as a coefficient for each."""
    used = [name for term in terms for name in variables_in(" + ".join(map(as_python, term)))]
    name = max(table.select_dtypes("category"), key=lambda name: table[name].nunique(), default=None)
    if name is None or table[name].nunique() <= _MANY_BLOCKS or not {(name,), (f"C({name})",)} & set(terms):
        return None
    if used.count(name) != 1 or name in variables_in(test):
        return None
    if patients is None or patients.is_unique:
        return name
    # A patient who spans several blocks would need a correlation as well.
    return name if patients[table.index].groupby(table[name], observed=True).nunique().max() == 1 else None


def _check_width(table: pd.DataFrame, terms: list[tuple[str, ...]]) -> None:
    total = 0
    for term in terms:
        names = {name for each in term for name in ([each] if each in table else variables_in(each))}
        sizes = [table[name].nunique() - 1 for name in table.select_dtypes("category") if name in names]
        if (total := total + math.prod(sizes)) > _MOST_COEFFICIENTS:
            raise InputError(
                f"With the term {':'.join(term)!r} the design has {total:,} coefficients, and gxai takes up to {_MOST_COEFFICIENTS:,}. "
                "If its levels are donors, take it out and name them with --group-column. If it holds amounts, add --numeric."
            )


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
    levels = {
        name: in_numeric_order(sorted(set(each))) or sorted(sorted(set(each)), key=str.casefold)
        for name, each in table.select_dtypes(exclude="number").items()
    }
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
        if column.strip() in table.select_dtypes("number"):
            raise InputError(
                f"{column.strip()!r} is read as a measurement, which has no reference level. Add --categorical {column.strip()}."
            )
        if len(found := [pair for pair, own in known.items() if keys & own]) != 1:
            raise unknown("reference level", text, [f"{name}={level}" for name, level in known])
        first[found[0][0]] = found[0][1]
    orders = {name: sorted(each, key=lambda level: level != first[name]) for name, each in levels.items()}
    return table.assign(**{name: pd.Categorical(table[name], order) for name, order in orders.items()})
