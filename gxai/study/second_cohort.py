"""Reading another cohort, and a list of genes, under a run's gene names."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gxai.analysis.problem import Problem
from gxai.core.genes import gene_key, locate_genes
from gxai.core.messages import muted
from gxai.core.scale import resolve_scale
from gxai.io.dataset import read
from gxai.io.expression.formats import read_matrix
from gxai.io.expression.gene_ids import merge_repeats, symbols_or_ids
from gxai.io.expression.matrix import Matrix
from gxai.io.priors.gene_map import GeneMap
from gxai.io.samples.covariates import check_numbers
from gxai.io.text.id_types import gene_id_type
from gxai.io.text.names import tidy
from gxai.io.text.rows import read_rows
from gxai.study.inputs import with_text_names
from gxai.tasks.dataset import Dataset, source_of


def read_cohort(problem: Problem, source: Any, gene_map: Any, **options: Any) -> Dataset:
    """The run's own gene map is tried too. A map may lead from either cohort's ids to the other's."""
    genes = problem.data.frame.columns
    own = dict(source_of(problem.data).gene_map or {})
    table = GeneMap.of(gene_map)
    if not isinstance(source, Dataset):
        if not any(options[name] is not None for name in ("samples_in", "labels", "pseudobulk")):
            options["samples_in"] = _axis_of_samples(source, options, genes, own, table)
        # The ids stay, unless the run has symbols and so has the file.
        source = read(source, **options, gene_map=None if own or gene_id_type(genes) == "symbol" else {})
    data = with_text_names(source)
    if data.covariates is not None:
        settings = problem.settings
        check_numbers(data.covariates, [each for each in settings.adjust if each in settings.numeric])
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
    return None if in_rows == in_columns else "rows" if in_columns > in_rows else "columns"


def gene_list(problem: Problem, source: str | PathLike[str] | Iterable[str] | None) -> list[str] | None:
    """Every cell of a file counts, so a header or a column of notes does no harm."""
    if source is None:
        return None
    if isinstance(source, str | PathLike):
        source = [cell for row in read_rows(source) for cell in row.cells]
    names = pd.Index([tidy(str(cell)) for cell in source], dtype=object)
    return list(symbols_or_ids(names, source_of(problem.data).gene_map or {}))
