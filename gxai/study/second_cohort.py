"""Reading another cohort, and a list of genes, under a run's gene names."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.cohorts.covariates import needed_covariates
from gxai.cohorts.replicates import Replicates
from gxai.core.errors import InputError, some
from gxai.core.genes import gene_key, locate_genes
from gxai.core.messages import muted
from gxai.core.scale import resolve_scale
from gxai.io.dataset import OPTIONS, read
from gxai.io.expression.formats import read_matrix
from gxai.io.expression.gene_ids import merge_repeats, symbols_or_ids
from gxai.io.expression.in_memory import is_in_memory
from gxai.io.expression.label_source import separate_labels
from gxai.io.expression.matrix import Matrix
from gxai.io.priors.gene_map import GeneMap
from gxai.io.samples.annotations import annotate
from gxai.io.samples.batches import with_batches
from gxai.io.samples.conditions import conditions_of
from gxai.io.samples.covariates import with_plain_numerals
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.outcomes import OutcomeColumns
from gxai.io.samples.sample_ids import best_id_column
from gxai.io.samples.single_cells import are_cells
from gxai.io.text.id_types import gene_id_type
from gxai.io.text.layers import NoSuchLayer
from gxai.io.text.limits import TooLarge
from gxai.io.text.lines import as_list
from gxai.io.text.names import name_key, tidy
from gxai.io.text.rows import read_rows
from gxai.study.inputs import with_text_names
from gxai.tasks.classification import Classification
from gxai.tasks.dataset import Dataset, source_of

_OF_OUTCOME = ("label_column", "outcome_column", "time_column", "event_column", "classes")
_LISTED = "(listed)"


def read_new_samples(problem: Problem, source: Any, sample: str, reading: dict[str, Any]) -> Dataset:
    """For `explain`, whose label table only ever gives covariates. Of an atlas too large to hold, only the one cell is read."""
    options: dict[str, Any] = dict.fromkeys(OPTIONS) | reading
    try:
        return read_cohort(problem, source, may_be_judged=False, **options)
    except TooLarge:
        if is_in_memory(source):
            raise
        # As the only one with a label, it is the only one that is made dense.
        label = pd.DataFrame({"sample": sample, "label": _LISTED}, [sample])
        only = {"labels": label, "label_column": "label", "where": None, "group_column": None}
        alone = options | dict.fromkeys(_OF_OUTCOME) | only
        cell = read_cohort(problem, source, may_be_judged=False, **alone)
        return read_cohort(problem, Dataset(cell.frame, scale=cell.scale), may_be_judged=False, **options)


def read_cohort(
    problem: Problem, source: Any, gene_map: Any, *, may_be_judged: bool = True, **options: Any
) -> Dataset:
    """The run's own gene map is tried too. A map may lead from either cohort's ids to the other's."""
    genes = problem.data.frame.columns
    own = dict(source_of(problem.data).gene_map or {})
    table, known_of = GeneMap.of(gene_map), None
    if as_list(options["labels"]) and not any(options[name] for name in _OF_OUTCOME):
        known_of, options["label_column"] = _covariate_table(problem, options["labels"], may_be_judged)
    selection = options["group_column"], options["where"]
    if known_of:
        options |= dict.fromkeys(["labels", "group_column", "where"])
    if not isinstance(source, Dataset):
        try:
            layer = options["layer"] or source_of(problem.data).layer
            source = _read(source, options | {"layer": layer}, genes, own, table)
        except NoSuchLayer:
            if options["layer"]:
                raise
            source = _read(source, options, genes, own, table)
    data = with_text_names(source)
    if known_of:
        data = _described(data, known_of, *selection)
    if data.covariates is not None:
        measured = [each for each in problem.settings.adjust if each in problem.settings.numeric]
        data = replace(data, covariates=with_plain_numerals(data.covariates, measured))
    maps = own | table.fitted_to(data.frame.columns, genes)
    symbols = symbols_or_ids(data.frame.columns, maps)
    known = symbols_or_ids(genes, maps).drop_duplicates()
    direct, by_map = locate_genes(data.frame.columns, genes), locate_genes(symbols, pd.Index(known))
    found = np.where(direct >= 0, direct, np.where(by_map >= 0, known.index[by_map], -1))
    names = pd.Index(np.where(found >= 0, genes[found], data.frame.columns), dtype=object)
    values = data.frame.to_numpy()
    scale = resolve_scale(data.scale, values)
    merged = merge_repeats(Matrix("the new cohort", values, data.frame.index, names), scale)
    return replace(data, frame=pd.DataFrame(merged.values, merged.rows, merged.columns))


def replicates_of(problem: Problem, data: Dataset) -> Replicates:
    """The cohort's own cells and batches, found as a run would find them."""
    with muted():
        batched, names = with_batches(data, needed_covariates(problem.settings))
    batches = data.frame[[]] if batched.covariates is None else batched.covariates[names]
    are_lone_cells = data.groups is None and not source_of(data).is_independent and are_cells(data)
    return Replicates(batches, batched.groups, are_lone_cells)


def _covariate_table(
    problem: Problem, labels: Any, may_be_judged: bool
) -> tuple[LabelTable | None, str | None]:
    """With no column named: the table if it only gives covariates, or else its column of classes, if that is plain."""
    may_have_classes = may_be_judged and isinstance(problem.task, Classification)
    if may_have_classes and not problem.settings.adjust:
        return None, None
    table = separate_labels(labels, pd.DataFrame(), [], None)
    if table is None or not may_have_classes:
        return table, None
    adjusted, classes = set(map(name_key, problem.settings.adjust)), set(map(name_key, problem.names))
    if adjusted.isdisjoint(map(name_key, table.names)):
        return None, None
    others = {name: at for at, name in enumerate(table.names) if name_key(name) not in adjusted}
    # Among several columns, 0 and 1 could mean anything.
    may_be_codes = len(others) > 2 and all(map(str.isdigit, classes))
    found = [name for name, at in others.items() if table.cells[at].map(name_key).isin(classes).mean() > 0.5]
    return (None, found[0]) if len(found) == 1 and not may_be_codes else (table, None)


def _described(data: Dataset, table: LabelTable, group_column: str | None, where: Any) -> Dataset:
    """Samples that the table lacks stay, without covariates, unless `where` chooses among them."""
    samples = data.frame.index
    share, id_column = best_id_column(table, samples)
    if not share:
        raise InputError(
            f"None of the new samples, such as {some(samples, 3)}, is in {table.source}. Use the same ids in both."
        )
    cells = table.cells.reindex(columns=range(len(table.names) + 1), fill_value=_LISTED)
    listed = replace(table, names=[*table.names, _LISTED], cells=cells)
    wanted = OutcomeColumns(_LISTED, None, [], None, None)
    with muted():
        about = annotate(samples, listed, id_column, wanted, group_column, conditions_of(where))
    if where:
        data = data.take(samples.isin(about.labels.index))
    samples = data.frame.index
    groups = (
        data.groups if about.groups is None else about.groups.reindex(samples).fillna(samples.to_series())
    )
    return replace(data, covariates=about.covariates.reindex(samples, fill_value=""), groups=groups)


def _read(
    source: Any, options: dict[str, Any], genes: pd.Index, own: dict[str, str], table: GeneMap
) -> Dataset:
    if not any(options[name] is not None for name in ("samples_in", "labels", "pseudobulk")):
        options = options | {"samples_in": _axis_of_samples(source, options, genes, own, table)}
    # The ids stay, unless the run has symbols and so has the file.
    return read(source, **options, gene_map=None if own or gene_id_type(genes) == "symbol" else {})


def _axis_of_samples(
    source: Any, options: dict[str, Any], genes: pd.Index, own: dict[str, str], table: GeneMap
) -> str | None:
    """With no label table to tell, the one that has fewer of the run's genes."""
    described = [value for name, value in options.items() if name.endswith("_column") and value]
    with muted():
        matrix = read_matrix(source, options["layer"], as_text=described, lazily=True)
        maps = own | table.fitted_to(matrix.rows, matrix.columns, genes)
    axes = genes, matrix.rows, matrix.columns
    known, rows, columns = (set(symbols_or_ids(ids, maps).map(gene_key)) for ids in axes)
    in_rows, in_columns = len(known & rows), len(known & columns)
    if in_rows == in_columns:
        return None
    return "rows" if in_columns > in_rows else "columns"


def gene_list(problem: Problem, source: str | PathLike[str] | Iterable[str] | None) -> list[str] | None:
    """Every cell of a file counts, so a header or a column of notes does no harm."""
    if source is None:
        return None
    if isinstance(source, str | PathLike):
        source = [cell for row in read_rows(source) for cell in row.cells]
    names = pd.Index([tidy(str(cell)) for cell in source], dtype=object)
    return list(symbols_or_ids(names, source_of(problem.data).gene_map or {}))
