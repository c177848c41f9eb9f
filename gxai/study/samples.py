"""What a run must settle about its samples before any test: patients, batches, covariates, cells and copies."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from gxai.analysis.options import NO_MODEL, Options
from gxai.analysis.sample_checks import with_copies_joined, without_faults
from gxai.core.errors import InputError, some
from gxai.core.scale import resolve_scale
from gxai.evidence.sample_check import SampleCheck
from gxai.io.dataset import read
from gxai.io.samples.batches import OPT_OUT, with_batches
from gxai.io.samples.formula import first_tested
from gxai.io.samples.patients import is_none, with_patients, without_patients
from gxai.io.samples.r_syntax import as_python, variables_in
from gxai.io.samples.single_cells import are_cells
from gxai.io.text.lines import as_list
from gxai.study.inputs import with_covariates_read, with_design, with_text_names
from gxai.tasks.comparisons import Comparisons
from gxai.tasks.dataset import Dataset, source_of

_FEW_VALUES = 10


class Samples(NamedTuple):
    data: Dataset
    asked: Comparisons | None  # by a design
    check: SampleCheck
    settings: dict[str, Any]  # those that record what was settled


def settled(source: Any, reading: dict[str, Any], options: Options) -> Samples:
    """From a dataset, or from whatever `read` takes with these keywords."""
    design, test, adjust, numeric = options.design, options.test, options.adjust, options.numeric
    data = with_patients(without_faults(with_text_names(_dataset(source, reading, options))))
    asked, batches = None, list[str]()
    named = [each for each in as_list(adjust) if not is_none(each)]
    modelled = [*named, *variables_in(as_python(design or ""))]
    if len(named) == len(as_list(adjust)):
        data, batches = with_batches(data, modelled)
    measured = {each.casefold() for each in as_list(numeric)}
    categorical = [
        *as_list(options.categorical),
        *(each for each in batches if each.casefold() not in measured),
    ]
    if design and test:
        design = " + ".join([design, *(each if each.isidentifier() else f"`{each}`" for each in batches)])
        try:
            data, asked = with_design(data, design, test, options.reference, numeric, categorical)
        except InputError as error:
            if not batches:
                raise
            raise InputError(
                f"{error} A column of batches was added to the design: {design}. {OPT_OUT}"
            ) from None
        data, settings = with_covariates_read(data, [], [], [])
    else:
        data, settings = with_covariates_read(data, [*named, *batches], numeric, categorical)
    values, is_independent = data.frame.to_numpy(), source_of(data).is_independent
    check = SampleCheck.of(values, data.frame.index, resolve_scale(data.scale, values))
    if cells := not is_independent and are_cells(data):
        check.table["copy_of"] = ""
    elif not is_independent:
        data = with_copies_joined(data, check, _conditions(data, [*modelled, *batches]))
    return Samples(data, asked, check, {**settings, "design": design, "cells": cells})


def _dataset(source: Any, reading: dict[str, Any], options: Options) -> Dataset:
    columns = [each for each in as_list(options.adjust) if not is_none(each)]
    tested = first_tested(options.design, options.test) if options.design or options.test else None
    if tested and (columns or set(as_list(options.models)) - {NO_MODEL}):
        raise InputError(
            "A --design has no models, and its covariates go in the formula. Leave out --model and --adjust."
        )
    if isinstance(source, Dataset):
        if stray := [name for name, value in reading.items() if name != "group_column" or not is_none(value)]:
            raise InputError(f"The data has been read already. Give {some(stray)} to `gxai.read` instead.")
        return without_patients(source) if reading else source
    reading = {"labels": source} | reading
    if tested and "outcome_column" not in reading:
        reading.setdefault("label_column", tested)
    if "pseudobulk" in reading:  # or the sums would mix what the question keeps apart
        columns += variables_in(as_python(options.design or ""))
        reading["pseudobulk"] = [*as_list(reading["pseudobulk"]), *columns]
    return read(source, **reading)


def _conditions(data: Dataset, columns: Sequence[str]) -> list[pd.Series]:
    """The classes, and then those of these covariates that have levels."""
    if data.labels is None or _is_measured(data.labels):
        return []
    wanted = {name.casefold() for name in columns}
    known = pd.DataFrame() if data.covariates is None else data.covariates
    return [
        data.labels,
        *(known[name] for name in known if name.casefold() in wanted and not _is_measured(known[name])),
    ]


def _is_measured(column: pd.Series) -> bool:
    return pd.to_numeric(column, errors="coerce").nunique() > _FEW_VALUES
