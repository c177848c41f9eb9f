"""Gene sets: GMT (a row per set), GMX (a column per set) and long tables (a row per member)."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.gene_sets import GeneSets
from gxai.core.messages import note
from gxai.io.priors.pairs import read_pairs
from gxai.io.priors.set_grid import Grid, has_descriptions, in_rows
from gxai.io.priors.set_members import member_reader
from gxai.io.samples.cells import merge_spellings
from gxai.io.text.excel import is_workbook
from gxai.io.text.limits import check_prior_rows
from gxai.io.text.lines import FilePath, read_lines, suffix_of
from gxai.io.text.names import find_column, name_key, names_gene_ids, tidy
from gxai.io.text.rows import read_rows
from gxai.io.text.table import read_table

_LAYOUT = "Each line of a GMT file has a set's name, a description and its genes, separated by tabs."
_SET_NAME = "(geneset|gs|set|pathway|term|signature|module)(name)?"
_TITLE_ROWS = 10


def read_gene_sets(path: FilePath) -> GeneSets:
    """The sets, in the file's order."""
    suffix = suffix_of(path)
    top = () if suffix in (".gmt", ".gmx") else islice(read_rows(path), _TITLE_ROWS)
    if any(long_columns(row.cells) for row in top):
        return _read_long(path)
    sets = in_rows(path, grid := _grid(path), suffix)
    if sets is not grid:
        note(f"The sets in {path} are its columns.")
    return _collect(path, sets, "line" if sets is grid else "column")


def looks_like_gene_sets(names: list[str]) -> bool:
    """Whether these column names speak of sets and genes. `source` and `target` may as well be a network."""
    return long_columns(names) is not None and find_column(names, _SET_NAME) is not None


def long_columns(names: list[str]) -> tuple[int, int] | None:
    keys = [name_key(name) for name in names]
    described = ["description"] if "geneid" in keys and "pvalue" in keys else []  # clusterProfiler's
    sets = find_column(names, _SET_NAME, "source", *described, "cluster|modulecolors?|modulecolour")
    genes = [at for at, key in enumerate(keys) if key in ("target", "genes") or names_gene_ids(key)]
    genes.sort(key=lambda at: "symbol" not in keys[at])
    return (sets, genes[0]) if sets is not None and genes else None


def _read_long(path: FilePath) -> GeneSets:
    table = read_table(path)
    columns = long_columns(table.names)
    if columns is None:
        raise InputError(f"Cannot tell the sets' column in {path}. Name the columns 'source' and 'target'.")
    pairs = read_pairs(table, *columns, None, "its set or its gene")
    if pairs.empty:
        raise InputError(f"{path} has a header but no gene sets. Add one row per set and gene.")
    used = [table.names[at] for at in columns]
    note(f"Sets in {path} are named by {used[0]!r}, with genes from {used[1]!r}; any weights are not used.")
    return sets_of_pairs(pairs["source"].tolist(), pairs["target"].tolist())


def sets_of_pairs(names: list[str], cells: list[str]) -> GeneSets:
    """From each row's set, in any letter case, and its gene or genes."""
    sets, genes_in = dict[str, list[str]](), member_reader(cells)
    for name, cell in zip(merge_spellings(pd.Series(names, dtype=object), "set"), cells, strict=True):
        sets.setdefault(name, []).extend(genes_in(cell))
    return GeneSets(sets)


def _grid(path: FilePath) -> Grid:
    """Each line's cells. Comments are empty lines."""
    clean, grid, n_cells = cache(lambda cell: tidy(cell.strip().strip('"'))), list[list[str]](), 0
    for cells in (row.cells for row in read_rows(path)) if is_workbook(path) else _cells(path):
        own = [] if cells and cells[0].lstrip('" ').startswith("#") else list(map(clean, cells))
        while own and not own[-1]:
            own.pop()
        check_prior_rows(path, n_cells := n_cells + len(own))
        grid.append(own)
    return grid


def _cells(path: FilePath) -> Iterator[list[str]]:
    head = "".join(islice(read_lines(path), 100))
    # Names hold commas, and rows differ in length, so the rules for tables would not find the separator.
    separator = "\t" if "\t" in head else max(";,|", key=re.sub(r'"[^"]*"', "", head).count)
    for line in read_lines(path):
        # GMT has no quoting, but a spreadsheet adds it.
        yield line.split("\t") if separator == "\t" else next(csv.reader([line], delimiter=separator), [])


def _collect(path: FilePath, entries: Grid, place: str) -> GeneSets:
    sets, empty, start = dict[str, list[str]](), [], 2 if has_descriptions(entries) else 1
    genes_in = member_reader([cell for each in entries[:: 1 + len(entries) // 100] for cell in each[start:]])
    if start == 1:
        note(f"The sets in {path} have no descriptions: their genes follow their names.")
    for number, cells in enumerate(entries, start=1):
        name, genes = "".join(cells[:1]), [gene for cell in cells[start:] for gene in genes_in(cell)]
        if genes and not name:
            raise InputError(f"{path}, {place} {number}: the set has no name. Name it, or remove it.")
        if name and not genes:
            empty.append(name[:60])
        elif name and set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(
                f"{path}, {place} {number}: a different set is also named {name!r}. Rename one, or, if the file has a row "
                "for each set and gene, head its columns 'source' and 'target'."
            )
    if not sets:
        raise InputError(
            f"{path} has no gene sets. {_LAYOUT} A long table needs the header 'source', 'target'."
        )
    if empty:
        note(f"Left out {len(empty):,} entries of {path} with no genes: {some(empty, 3)}.")
    return GeneSets(sets)
