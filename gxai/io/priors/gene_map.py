"""Tables that turn gene ids into symbols."""

from collections.abc import Mapping

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.messages import note
from gxai.io.text.id_types import are_ensembl
from gxai.io.text.lines import FilePath
from gxai.io.text.names import name_key, tidy
from gxai.io.text.table import read_table

# What BioMart, Xena, GEO and Bioconductor call the two columns, the surest first.
_SYMBOL_NAMES = (
    *("symbol", "genesymbol", "genename", "externalgenename", "hgncsymbol", "mgisymbol", "hugosymbol"),
    *("approvedsymbol", "gene", "name"),
)
_ID_NAMES = (
    *("id", "probeid", "probe", "genestableid", "ensemblgeneid", "genestableidversion"),
    *("ensemblgeneidversion", "ensembl", "ensemblid", "geneid", "entrezid", "entrezgeneid"),
)
# Taken as a symbol, R's NA would merge every unnamed gene into one.
NO_SYMBOL = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "<NA>", "NULL", "None", "-", "---", ".")


def read_gene_map(path: FilePath) -> dict[str, str]:
    """Each id's symbol. Ids with no symbol are absent, and an id with several gets the first."""
    table = read_table(path)
    names, cells = table.header.cells, table.text()
    keys = [name_key(name) for name in names]
    symbol_at, id_at = (
        next((keys.index(name) for name in known if name in keys), None)
        for known in (_SYMBOL_NAMES, _ID_NAMES)
    )
    if symbol_at is not None or id_at is not None or not names[0]:
        cells = cells.iloc[1:]
    id_at, symbol_at = _settle_columns(table.source, names, cells, id_at, symbol_at)
    pairs = cells.loc[(cells[id_at] != "") & ~cells[symbol_at].isin(NO_SYMBOL), [id_at, symbol_at]]
    if pairs.empty:
        raise InputError(f"{path} gives no id a symbol. It needs a column of ids and a column of symbols.")
    pairs = pairs.drop_duplicates()
    is_later = pairs[id_at].duplicated()
    if is_later.any():
        several = pairs[id_at][is_later].unique()
        note(f"{len(several):,} ids have several symbols in {path} and get the first: {some(several, 3)}.")
    return dict(pairs[~is_later].to_numpy().tolist())


def as_gene_map(gene_map: FilePath | Mapping[str, str] | None) -> dict[str, str]:
    """A path's or a mapping's ids and symbols as plain text; nothing for None."""
    if gene_map is None:
        return {}
    if not isinstance(gene_map, Mapping | pd.Series):
        return read_gene_map(gene_map)
    pairs = ((tidy(str(name)), tidy(str(symbol))) for name, symbol in gene_map.items() if pd.notna(symbol))
    return {name: symbol for name, symbol in pairs if symbol}


def _settle_columns(
    source: str, names: list[str], cells: pd.DataFrame, id_at: int | None, symbol_at: int | None
) -> tuple[int, int]:
    """Columns that the header does not name are taken in order: ids, then symbols."""
    filled = [at for at in cells if cells[at].any()]
    ensembl = [at for at in filled if are_ensembl(cells[at].iloc[:1000])]
    if symbol_at in ensembl:  # "gene" names a column of ids as often as one of symbols
        symbol_at = None
    if id_at is None:
        is_row_numbers = not names[0] and len(filled) > 2
        id_at = next((at for at in ensembl or filled[is_row_numbers:] if at != symbol_at), None)
    if symbol_at is None:
        others = [at for at in filled if at != id_at and at not in ensembl]
        symbol_at = next((at for at in others if not cells[at].iloc[1:].str.isdigit().all()), None)
        if symbol_at is None and len(others) == 1:
            symbol_at = others[0]
    if id_at is None or symbol_at is None:
        raise InputError(
            f"{source} lacks a column of ids or of symbols: its first row is {some(names)}. "
            "Include both, and name them 'id' and 'symbol'."
        )
    return id_at, symbol_at
