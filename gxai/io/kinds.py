"""Telling what a file is for, from its name or its first rows."""

from itertools import zip_longest

from gxai.io.expression.count_file import as_count_table
from gxai.io.expression.gct import is_gct
from gxai.io.expression.geo import is_geo
from gxai.io.priors.edge_list import looks_like_network
from gxai.io.priors.gene_sets import looks_like_gene_sets
from gxai.io.priors.geo_platform import is_platform
from gxai.io.text.excel import is_workbook
from gxai.io.text.id_types import are_gene_ids, are_sample_ids, gene_id_type
from gxai.io.text.lines import FilePath, existing_path
from gxai.io.text.names import (
    describes_genes,
    name_key,
    names_annotation,
    names_gene_ids,
    names_ids,
    names_symbols,
)
from gxai.io.text.numbers import is_missing, is_mostly_numbers, is_number
from gxai.io.text.results_columns import is_only_results
from gxai.io.text.rows import peek, read_rows
from gxai.io.text.table import find_table

_BY_SUFFIX = {
    **dict.fromkeys([".h5ad", ".h5", ".mtx"], "expression"),
    **dict.fromkeys([".gmt", ".gmx"], "gene_sets"),
    **dict.fromkeys([".sif", ".graphml"], "network"),
    ".cls": "labels",
    ".rnk": "results",
}
# No other kind of table has this many columns, and looking into each would take long.
_SURELY_VALUES = 10_000


def kind_of(path: FilePath, layer: str | None = None) -> str:
    """One of "expression", "labels", "gene_sets", "network", "gene_map" and "results"."""
    file = existing_path(path)
    if file.is_dir():
        return "expression"
    for suffix in reversed(file.suffixes):
        if suffix.lower() in _BY_SUFFIX:
            return _BY_SUFFIX[suffix.lower()]
    if is_platform(file):
        return "gene_map"
    head, rows = peek(read_rows(path, layer if is_workbook(file) else None))
    if is_gct(head) or is_geo(head):
        return "expression"
    table = find_table(path, rows)
    names = table.names
    if len(names) > _SURELY_VALUES:
        return "expression"
    if is_only_results(names):
        return "results"
    if looks_like_gene_sets(names):
        return "gene_sets"
    if looks_like_network(names):
        return "network"
    if as_count_table(table):
        return "expression"
    cells = zip_longest(*(row.cells for row in table.head()), fillvalue="")
    columns = [(name, [cell.strip() for cell in column]) for name, column in zip(names, cells, strict=False)]
    return _by_content([(name, column) for name, column in columns if name or any(column)])


def _by_content(columns: list[tuple[str, list[str]]]) -> str:
    if len(columns) < 2:
        return "expression"
    if _is_bare_edge_list(columns):
        return "network"
    (id_name, ids), *rest = columns
    values = [cells for name, cells in rest if is_mostly_numbers(cells) and not names_annotation(name)]
    text = [name for name, cells in rest if not is_mostly_numbers(cells) and not all(map(is_missing, cells))]
    if names_gene_ids(id_name) or are_gene_ids(ids):
        has_symbols = any(names_symbols(name) or name_key(name) == "gene" for name in text)
        is_map = not values and (has_symbols or gene_id_type(rest[0][1]) == "symbol")
        return "gene_map" if is_map else "expression"
    # A label table has words, or a few columns of codes; an expression table is nearly all measurements.
    n_words = sum(not describes_genes(name) and not names_ids(name) for name in text)
    is_codes = len(values) <= 2 and all(len(set(column)) <= len(column) / 2 for column in values)
    return "expression" if len(values) > 4 * n_words and not is_codes else "labels"


def _is_bare_edge_list(columns: list[tuple[str, list[str]]]) -> bool:
    """Two columns of the same kind of gene id with no header, and perhaps weights."""
    names = [name for name, _ in columns]
    if len(names) > 3 or not all(map(is_number, names[2:])) or any(map(names_annotation, names)):
        return False
    sources, targets = ([name, *column] for name, column in columns[:2])
    if are_sample_ids(sources) or gene_id_type(sources) != gene_id_type(targets) or not names[0]:
        return False
    # Classes repeat under ids that do not; in a network, genes recur at the first end too.
    return len(set(sources)) < len(sources) or bool(set(sources) & set(targets)) or len(names) == 3
