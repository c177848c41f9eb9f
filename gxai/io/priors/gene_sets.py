"""Gene sets: GMT (a row per set), GMX (a column per set) and long tables (a row per member)."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest

from gxai.core.errors import InputError, some
from gxai.core.gene_sets import GeneSets, members
from gxai.core.messages import note, warn
from gxai.io.text.limits import check_prior_rows
from gxai.io.text.lines import FilePath, read_lines, suffix_of
from gxai.io.text.names import name_key, names_gene_ids, tidy
from gxai.io.text.rows import read_rows
from gxai.io.text.table import read_table

_LAYOUT = "Each line of a GMT file has a set's name, a description and its genes, separated by tabs."
_SET_NAME = re.compile(r"(geneset|gs|set|pathway|term|signature)(name)?")
_TITLE_ROWS = 10

Entry = tuple[str, list[str]]  # where it is, then a set's name, description and genes


def read_gene_sets(path: FilePath) -> GeneSets:
    """The sets, in the file's order."""
    suffix = suffix_of(path)
    if suffix == ".gmx":
        return _collect(path, _gmx_entries(path))
    if suffix != ".gmt" and any(long_columns(row.cells) for row in islice(read_rows(path), _TITLE_ROWS)):
        return _read_long(path)
    return _collect(path, _gmt_entries(path))


def looks_like_gene_sets(names: list[str]) -> bool:
    """Whether these column names speak of sets and genes. `source` and `target` may as well be a network."""
    return long_columns(names) is not None and any(_SET_NAME.fullmatch(name_key(name)) for name in names)


def long_columns(names: list[str]) -> tuple[int, int] | None:
    keys = [name_key(name) for name in names]
    sets = [at for at, key in enumerate(keys) if _SET_NAME.fullmatch(key)]
    sets += [at for at, key in enumerate(keys) if key == "source"]
    genes = [at for at, key in enumerate(keys) if key in ("target", "genes") or names_gene_ids(key)]
    genes.sort(key=lambda at: "symbol" not in keys[at])
    return (sets[0], genes[0]) if sets and genes else None


def _read_long(path: FilePath) -> GeneSets:
    table = read_table(path)
    columns = long_columns(table.header.cells)
    if columns is None:
        raise InputError(f"Cannot tell the sets' column in {path}. Name the columns 'source' and 'target'.")
    sets: dict[str, list[str]] = {}
    for row in table.rows:
        check_prior_rows(path, row.line)
        cells = table.cells(row)
        name, gene = (tidy(cells[at]) for at in columns)
        if not (name and gene):
            raise InputError(
                f"{path}, line {row.line}: the row lacks its set or its gene. Complete or remove it."
            )
        sets.setdefault(name, []).extend(filter(None, re.split(r"\s*[,;]\s*", gene)))
    if not sets:
        raise InputError(f"{path} has a header but no gene sets. Add one row per set and gene.")
    names = [table.header.cells[at] for at in columns]
    note(f"Sets in {path} are named by {names[0]!r}, with genes from {names[1]!r}; any weights are not used.")
    return GeneSets(sets)


def _gmt_entries(path: FilePath) -> Iterator[Entry]:
    head = "".join(islice(read_lines(path), 100))
    # Names hold commas, and rows differ in length, so the rules for tables would not find the separator.
    separator = "\t" if "\t" in head else max(";,", key=head.count)
    for number, line in enumerate(read_lines(path), start=1):
        # GMT has no quoting, but a spreadsheet adds it.
        cells = line.split("\t") if separator == "\t" else next(csv.reader([line], delimiter=separator), [])
        yield f"line {number}", [cell.strip().strip('"') for cell in cells] or [""]


def _gmx_entries(path: FilePath) -> Iterator[Entry]:
    table = read_table(path)
    rows = [table.header, *table.rows]
    cells = [table.cells(row) for row in rows]
    if len(rows) > 1 and rows[1].line > rows[0].line + 1:
        second = rows[1].cells[: len(cells[0])]
        if len(set(second)) == len(second):
            cells.insert(1, [])  # the descriptions were an empty row
    for number, column in enumerate(zip_longest(*cells, fillvalue=""), start=1):
        yield f"column {number}", list(column)


def _collect(path: FilePath, entries: Iterable[Entry]) -> GeneSets:
    sets: dict[str, list[str]] = {}
    descriptions, empty, n_members = [], [], 0
    for place, cells in entries:
        name, *rest = map(tidy, cells)
        genes = list(filter(None, rest[1:]))
        check_prior_rows(path, n_members := n_members + len(genes))
        if name.startswith("#") or not (name or genes):
            continue
        if not name:
            raise InputError(f"{path}, {place}: the set has no name. {_LAYOUT}")
        if not genes:
            empty.append(name[:60])
        elif set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(
                f"{path}, {place}: a different set is also named {name!r}. Rename one, or, if the file has a row "
                "for each set and gene, head its columns 'source' and 'target'."
            )
        else:
            descriptions.append(rest[0])
    if not sets:
        raise InputError(
            f"{path} has no gene sets. {_LAYOUT} A long table needs the header 'source', 'target'."
        )
    if empty:
        note(f"Left out {len(empty):,} entries of {path} with no genes: {some(empty, 3)}.")
    gene_sets = GeneSets(sets)
    all_genes = set(members(gene_sets))
    like_genes = [each for each in descriptions if each in all_genes]
    if 2 * len(like_genes) > len(descriptions):
        warn(f"The descriptions in {path} look like genes, and are not used: {some(like_genes)}. {_LAYOUT}")
    return gene_sets
