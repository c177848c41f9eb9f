"""From expression data and a source of labels to a Dataset."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import muted, note, warn
from gxai.core.scale import resolve_scale
from gxai.io.expression.count_folder import is_sample_sheet
from gxai.io.expression.dense import densified, without_rare_genes
from gxai.io.expression.estimated_counts import stated_scale
from gxai.io.expression.formats import read_matrix
from gxai.io.expression.gene_ids import (
    merge_repeats,
    real_part,
    rename_genes,
    symbols_for,
    without_placeholders,
)
from gxai.io.expression.in_memory import is_in_memory
from gxai.io.expression.label_source import labels_within, separate_labels
from gxai.io.expression.matrix import Matrix
from gxai.io.expression.non_genes import without_non_genes
from gxai.io.expression.orientation import check_axis, orient_alone, orient_by_labels
from gxai.io.expression.pseudobulk import pseudobulk as summed_by
from gxai.io.priors.gene_map import GeneMap, GeneMapLike
from gxai.io.samples.annotations import Annotations, annotate, rows_by_sample
from gxai.io.samples.conditions import Condition, Where, conditions_of
from gxai.io.samples.labels import LabelTable
from gxai.io.samples.outcomes import OutcomeColumns
from gxai.io.samples.patients import is_none, with_patients
from gxai.io.text.lines import as_list, by_role, existing_path
from gxai.io.text.names import name_key
from gxai.tasks.dataset import Dataset, Source


def read(
    expression: Any,
    *,
    labels: Any = None,
    label_column: str | None = None,
    outcome_column: str | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | None = None,
    event_value: object | None = None,
    group_column: str | None = None,
    classes: str | Sequence[str] | None = None,
    where: Where | None = None,
    pseudobulk: str | Sequence[str] | None = None,
    gene_map: GeneMapLike | None = None,
    scale: str = "auto",
    layer: str | None = None,
    samples_in: str | None = None,
) -> Dataset:
    """Read expression values, and the labels of their samples. Nothing is normalised.

    Args:
        expression: a table, a workbook, an .h5ad, GCT or GEO file, 10x's .h5 or folder, a folder of
            counts; or an AnnData or DataFrame in memory.
        labels: a table with one row per sample, a CLS file, or a Series or DataFrame; or a list of tables that share
            an id. Without it, a named label column is looked for in `expression`. Samples with no label are left out.
        label_column: the column of classes. May be left out where only one column could be meant.
        outcome_column: in place of classes, a column of numbers to predict.
        time_column: in place of classes, the column of times to an event or to the last follow-up;
            or a list of the two.
        event_column: with it, the column that says whether the event happened.
        event_value: the value that means that it did, where that is not plain.
        group_column: the column of patients. By default one that is named so, or else the samples' barcodes;
            "none" takes every sample as independent.
        classes: the classes to keep.
        where: the samples to keep: conditions such as `["tissue!=blood", "grade>=2"]`; or for each column of the
            label table, a value or a list of them.
        pseudobulk: a column of donors. The cells of each donor and class are summed into one sample.
            In a list, further columns whose values are kept apart.
        gene_map: a table, several, or a mapping from the file's gene ids to symbols. By default, the file's own
            column of symbols; an empty mapping keeps the ids.
        scale: "counts", "linear" or "log", or "auto" to recognise it. "log2", "ln" and "log10" also state the base.
        layer: which values, where there are several: an .h5ad layer or "raw", a workbook's sheet, or a
            column of per-sample count files.
        samples_in: "rows" or "columns", where the ids do not tell.

    Examples:
        >>> frame = gxai.simulate_cohort("simu-a", n_genes=200).data.frame
        >>> data = gxai.read(frame.assign(tissue=["tumour", "normal"] * 600), label_column="tissue")
    """
    # The small inputs come first, so that their mistakes do not wait for the large one.
    resolve_scale(scale, np.empty((0, 0)))
    check_axis(samples_in)
    wanted = OutcomeColumns(label_column, outcome_column, as_list(time_column), event_column, event_value)
    wanted.check(bool(classes))
    is_independent = is_none(group_column)
    group_column, sum_by = None if is_independent else group_column, as_list(pseudobulk)
    label_column, conditions = next(iter(wanted.names), None), conditions_of(where)
    columns = [*wanted.names, *([] if group_column is None else [str(group_column)])]
    if not as_list(labels):
        labels = expression if columns or classes or conditions else None
    table = None if labels is None else separate_labels(labels, expression, columns, layer)
    maps, selection = GeneMap.of(gene_map), [*map(str, conditions)]
    given = {"expression": expression, "labels": labels if table else None, "gene_map": gene_map}

    described = [*columns, *(each.column for each in conditions), *sum_by]
    as_text = () if table else described
    stored = read_matrix(
        expression,
        layer,
        as_text=as_text,
        labels=table,
        lazily=bool(sum_by),
        is_whole=not (classes or conditions),
    )
    if sum_by:
        keys = [*sum_by, *filter(None, [label_column, group_column])]
        stored, table, conditions = _summed(stored, table, samples_in, keys, conditions, scale)
        labels, samples_in = expression if labels is None else labels, "rows"
        if not (group_column or table or is_independent):
            group_column = sum_by[0]
    stored = real_part(stored)
    # A folder of counts has taken in its sample sheet.
    is_folder = not is_in_memory(expression) and existing_path(expression).is_dir()
    if table and not (is_folder and is_sample_sheet(table.names)):
        matrix, table, id_column = orient_by_labels(stored, table, samples_in)
    else:
        with muted():
            symbols = maps.fitted_to(max(stored.rows, stored.columns, key=len))
        matrix, id_column = orient_alone(stored, symbols, samples_in, label_column), 0
        table = None if labels is None else labels_within(matrix, label_column)
    if table:
        about = annotate(matrix.rows, table, id_column, wanted, group_column, conditions)
        in_rows = matrix.columns.equals(stored.columns) and bool(stored.text_columns)
        matrix = without_non_genes(matrix.take(matrix.rows.isin(about.labels.index)), about, in_rows)
        about = _with_values(about, matrix).of_classes(classes)
        matrix = matrix.take(matrix.rows.isin(about.labels.index))
    del stored  # or the whole matrix would stay in memory beside its part

    symbols = symbols_for(matrix, None if gene_map is None else maps)
    scale = stated_scale(matrix) if scale == "auto" else scale
    survival = about.survival if table else {}
    source = Source(
        by_role(given),
        scale,
        symbols,
        layer,
        selection,
        survival,
        maps.synonyms,
        is_independent,
        bool(sum_by),
    )
    scale = resolve_scale(scale, matrix.stored)
    labelled = about.labels if table and about.outcome is None else None
    matrix = densified(without_rare_genes(without_placeholders(rename_genes(matrix, symbols)), labelled))
    matrix = merge_repeats(matrix, scale)
    note(f"Read {len(matrix.rows):,} samples x {len(matrix.columns):,} genes from {matrix.source}.")
    frame = pd.DataFrame(matrix.values, matrix.rows.rename(None), matrix.columns.rename(None), copy=False)
    if not table:
        return with_patients(Dataset(frame, scale=scale, _source=source))
    return with_patients(
        Dataset(frame, labelled, about.groups, scale, about.covariates, outcome=about.outcome, _source=source)
    )


# The keywords that `analyse` and `apply` pass on.
OPTIONS = set(signature(read).parameters) - {"expression"}


def _summed(
    matrix: Matrix,
    table: LabelTable | None,
    samples_in: str | None,
    keys: list[str],
    where: list[Condition],
    scale: str,
) -> tuple[Matrix, LabelTable | None, list[Condition]]:
    """The cells are described by the file itself, or else by the label table. Gives what is left to be applied to the sums."""
    if table is None or name_key(keys[0]) in map(name_key, matrix.row_info):
        matrix = orient_alone(matrix, {}, samples_in, keys[0])
        cells = labels_within(matrix, keys[0])
    else:
        matrix, table, id_column = orient_by_labels(matrix, table, samples_in)
        rows = rows_by_sample(matrix.rows, table, id_column)
        cells, table = replace(table, cells=rows.set_axis(matrix.rows.get_indexer(rows.index))), None
    known = set(map(name_key, cells.names))
    own = [each for each in where if table is None or name_key(each.column) in known]
    keys = [name for at, name in enumerate(keys) if not at or table is None or name_key(name) in known]
    rest = [each for each in where if each not in own]
    return summed_by(matrix, cells, list(dict.fromkeys(keys)), own, scale), table, rest


def _with_values(about: Annotations, matrix: Matrix) -> Annotations:
    """Without the samples that were not measured, which a clinical export lists all the same."""
    is_empty = matrix.is_empty_row()
    if is_empty.all():
        raise InputError(f"No labelled sample has values in {matrix.source}. Export or download it again.")
    if is_empty.any():
        warn(f"Left out {is_empty.sum():,} samples with no values: {some(matrix.rows[is_empty])}.")
    return about.take(~is_empty)
