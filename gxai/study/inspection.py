"""What gxai sees in a file, by way of the readers that a run uses."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.gene_sets import members
from gxai.core.messages import muted, note, notes_of, recording, warn, warnings_of
from gxai.core.scale import resolve_scale
from gxai.evidence.sample_check import SampleCheck
from gxai.io.expression.estimated_counts import stated_scale
from gxai.io.expression.formats import read_matrix
from gxai.io.expression.gene_ids import own_symbols, real_part, rename_genes, without_placeholders
from gxai.io.expression.label_source import read_labels
from gxai.io.expression.matrix import Matrix
from gxai.io.expression.orientation import orient_alone
from gxai.io.kinds import kind_of
from gxai.io.priors.gene_map import read_gene_map
from gxai.io.priors.gene_sets import read_gene_sets
from gxai.io.priors.network import ends_of, read_network
from gxai.io.results.table import read_results
from gxai.io.samples.cells import are_missing, merge_spellings
from gxai.io.text.id_types import gene_id_type
from gxai.io.text.lines import FilePath

_MOST_CLASSES = 20
_N_EXAMPLES = 3


def inspect_file(
    path: FilePath, *, kind: str | None = None, layer: str | None = None, samples_in: str | None = None
) -> dict[str, Any]:
    """A file's kind and size, and the notes and warnings that reading it gives."""
    with muted():
        found = kind or kind_of(path, layer)
    with recording() as messages:
        try:
            facts = _facts(path, found, layer, samples_in)
        except InputError as error:
            guess = "" if kind else f" (It was read as {found}; --kind overrides that.)"
            raise InputError(f"{error}{guess}") from None
    return {"kind": found, **facts, "notes": notes_of(messages), "warnings": warnings_of(messages)}


def _facts(path: FilePath, kind: str, layer: str | None, samples_in: str | None) -> dict[str, Any]:
    if kind == "expression":
        return _of_expression(path, layer, samples_in)
    if kind == "labels":
        table = read_labels(path, layer)
        columns = _label_columns(table.cells.set_axis(table.names, axis=1))
        return {"n_samples": len(table.cells), "label_columns": columns}
    if kind == "results":
        genes = read_results(path, layer=layer)[0]["gene"].unique()
        note("This is a table of results, with no samples. `gxai interpret` reads it.")
        return _of_genes(genes)
    if kind == "gene_sets":
        sets = read_gene_sets(path)
        return {"n_sets": len(sets), **_of_genes(list(dict.fromkeys(members(sets))))}
    if kind == "network":
        edges = read_network(path)
        return {"n_edges": len(edges), **_of_genes(pd.unique(ends_of(edges)))}
    symbols = read_gene_map(path)
    return {**_of_genes(list(symbols)), "n_distinct_genes": len(set(symbols.values()))}


def _of_genes(ids: Sequence[str]) -> dict[str, Any]:
    return {"n_genes": len(ids), "id_type": gene_id_type(ids), "first_genes": list(ids[:_N_EXAMPLES])}


def _of_expression(path: FilePath, layer: str | None, samples_in: str | None) -> dict[str, Any]:
    """A sparse matrix is never made dense, and repeats are counted but not merged."""
    matrix = orient_alone(real_part(read_matrix(path, layer)), {}, samples_in)
    named = without_placeholders(rename_genes(matrix, own_symbols(matrix)))
    scale = resolve_scale(stated_scale(matrix), matrix.stored)
    genes, check = named.columns, _check_of(named, scale)
    for finding in check.findings:
        warn(str(finding))
    if len(repeated := genes[genes.duplicated()].unique()):
        how = "summed" if scale == "counts" else "averaged"
        note(f"The repeats of {len(repeated):,} genes would be {how}: {some(repeated, 3)}.")
    if len(empty := matrix.rows[matrix.is_empty_row()]):
        note(f"{len(empty):,} samples have no values, and would be left out: {some(empty, 3)}.")
    return {
        "n_samples": len(matrix.rows),
        **_of_genes(matrix.columns),
        "n_distinct_genes": genes.nunique(),
        "scale": scale,
        "n_missing": int(np.isnan(matrix.stored).sum()),
        "first_samples": list(matrix.rows[:_N_EXAMPLES]),
        "label_columns": _label_columns(matrix.row_info),
        "sample_check": list(map(str, check.findings)) or [check.summary],
    }


def _check_of(matrix: Matrix, scale: str) -> SampleCheck:
    if not (is_empty := matrix.is_empty_row()).all():
        matrix = matrix.take(~is_empty)
    return SampleCheck.of(matrix.values, matrix.rows, scale)


def _label_columns(table: pd.DataFrame) -> dict[str, dict[str, int]]:
    """The size of each class, for every column that could hold classes."""
    result = {}
    for name, column in table.items():
        values = column[~are_missing(column)]
        if name and 1 < values.nunique() <= min(_MOST_CLASSES, len(values) - 1):
            result[name] = merge_spellings(values, name).value_counts().to_dict()
    return result
