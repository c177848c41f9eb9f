"""Tables that turn gene ids into symbols. Which column holds the ids is settled by the ids that are to be turned."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import pandas as pd

from gxai.core.errors import InputError, some
from gxai.core.genes import PLACEHOLDERS, gene_key, plain_name
from gxai.core.messages import note
from gxai.io.priors.geo_platform import rows_without_remarks
from gxai.io.text.id_types import are_ensembl, gene_id_type
from gxai.io.text.lines import FilePath, as_list
from gxai.io.text.names import describes_genes, find_column, name_key, name_test, names_gene_ids, tidy
from gxai.io.text.table import find_table

GeneMapLike: TypeAlias = FilePath | Mapping[str, str] | Sequence[FilePath]

# What orthologue tables, HGNC, BioMart, Xena, GEO and Bioconductor call the columns, the surest first.
_SYMBOL_NAMES = (
    *("humansymbol", "humangenename", "symbol", "genesymbol", "genename", "externalgenename", "hgncsymbol"),
    *("mgisymbol", "hugosymbol", "approvedsymbol", "preferredname", "geneassignment", "gene", "name"),
)
_ID_NAMES = (
    *("id", "probeid", "probe", "genestableid", "ensemblgeneid", "genestableidversion"),
    *("ensemblgeneidversion", "ensembl", "ensemblid", "geneid", "entrezid", "entrezgeneid"),
)
_PREVIOUS = ("prevsymbol", "previoussymbol", "previoussymbols")
_ALIASES = ("aliassymbol", "aliassymbols", "alias", "synonyms", "genesynonym")
_BETWEEN_NAMES = re.compile(r"\s*[|,]\s*")
_is_no_id = name_test(".*(alias|synonym|start|end|stop|support|length).*")
# Taken as a symbol, R's NA would merge every unnamed gene into one.
NO_SYMBOL = ("", "na", "nan", *PLACEHOLDERS)


@dataclass(frozen=True, eq=False)
class GeneTable:
    """For each row: its `symbol`, with any `previous` ones and `aliases`; and the columns that may hold ids, the likeliest first."""

    source: str
    names: pd.DataFrame
    ids: pd.DataFrame

    @classmethod
    def read(cls, path: FilePath) -> Self:
        table = find_table(path, rows_without_remarks(path))
        header, cells = table.names, table.text()
        id_at, symbol_at = find_column(header, *_ID_NAMES), find_column(header, *_SYMBOL_NAMES)
        if (id_at, symbol_at) != (None, None) or not header[0] or describes_genes(header[0]):
            cells = cells.iloc[1:]
        # Of orthologues, the one that most databases name comes first.
        if (support := find_column(header, "supportn", "support")) is not None:
            votes = pd.to_numeric(cells[support], errors="coerce").fillna(cells[support].str.count(","))
            cells = cells.loc[votes.sort_values(ascending=False, kind="stable").index]
        id_at, symbol_at = _settle_columns(table.source, header, cells, id_at, symbol_at)
        symbols = cells[symbol_at]
        if name_key(header[symbol_at]) == "geneassignment":  # accession // symbol // description
            symbols = symbols.str.split("//").str[1].fillna("").str.strip()
        symbols = symbols[~symbols.str.casefold().isin(NO_SYMBOL)].map(plain_name)
        if symbols.empty:
            raise InputError(
                f"{path} gives no id a symbol. It needs a column of ids and a column of symbols."
            )
        cells = cells.loc[symbols.index]
        previous, aliases = find_column(header, *_PREVIOUS), find_column(header, *_ALIASES)
        others = [at for at in cells if at not in (id_at, previous, symbol_at) and not _is_no_id(header[at])]
        names = {"symbol": symbols, "previous": cells.get(previous), "aliases": cells.get(aliases)}
        return cls(table.source, pd.DataFrame(names), pd.concat([cells[[id_at, *others]], symbols], axis=1))

    def fitted_to(self, *wanted: Collection[str]) -> dict[str, str]:
        """Each id's symbol, by the column that fits each collection best. An id with several gets the first."""
        columns = dict.fromkeys(at for ids in wanted if (at := self._best_column(ids)) is not None)
        found: dict[str, str] = {}
        for at in columns or self.ids.columns[:1]:
            pairs = pd.DataFrame({"id": self.ids[at], "symbol": self.names["symbol"]}).drop_duplicates()
            pairs = pairs[~pairs["id"].str.casefold().isin(NO_SYMBOL)]
            if len(several := pairs["id"][is_later := pairs["id"].duplicated()].unique()):
                note(
                    f"{len(several):,} ids have several symbols in {self.source} and get the first: {some(several, 3)}."
                )
            found = dict(pairs[~is_later].to_numpy().tolist()) | found
        return self._renamed(wanted[0] if wanted else ()) | found

    def _best_column(self, ids: Collection[str]) -> int | None:
        """Exact matches count double, which tells mouse symbols from human ones."""
        exact = set(ids)
        keys = set(map(gene_key, exact))
        fits = {
            at: len(exact & (own := set(column.tolist()))) + len(keys & set(map(gene_key, own)))
            for at, column in self.ids.items()
        }
        return max(fits, key=fits.__getitem__) if any(fits.values()) else None

    def _renamed(self, ids: Collection[str]) -> dict[str, str]:
        """Former symbols that point to one gene, are no gene's now, and do not stand beside their successor."""
        previous, symbols = (self.names[each].tolist() for each in ("previous", "symbol"))
        pairs = dict.fromkeys(
            (old, new) for cell, new in zip(previous, symbols, strict=True) for old in _listed(cell) if old
        )
        uses = Counter([*(old.casefold() for old, _ in pairs), *map(str.casefold, symbols)])
        clear = {old: new for old, new in pairs if uses[old.casefold()] == 1}
        given = set(ids)
        claims = Counter([*given, *(new for old, new in clear.items() if old in given)])
        return {old: new for old, new in clear.items() if old not in given or claims[new] == 1}


@dataclass(frozen=True)
class GeneMap:
    """What the user gave: files, of which the first has the last word, or a mapping."""

    tables: list[GeneTable]
    given: dict[str, str]

    @classmethod
    def of(cls, source: GeneMapLike | None) -> Self:
        if not isinstance(source, Mapping | pd.Series):
            return cls([GeneTable.read(each) for each in as_list(source)], {})
        pairs = ((tidy(str(name)), tidy(str(symbol))) for name, symbol in source.items() if pd.notna(symbol))
        return cls([], {name: symbol for name, symbol in pairs if symbol})

    @property
    def synonyms(self) -> list[pd.DataFrame]:
        return [each.names for each in self.tables]

    def fitted_to(self, *wanted: Collection[str]) -> dict[str, str]:
        return self.given | {
            name: symbol for each in self.tables[::-1] for name, symbol in each.fitted_to(*wanted).items()
        }


def alias_table(
    genes: pd.Index, symbols: Mapping[str, str], synonyms: Sequence[pd.DataFrame]
) -> pd.DataFrame:
    """The genes' other names: their ids in the user's file, and all that a gene map lists for them."""
    known, pairs = set(genes), [(gene, alias) for alias, gene in symbols.items()]
    for table in synonyms:
        current, previous, aliases = (table[each].tolist() for each in ("symbol", "previous", "aliases"))
        # ARG1 is an alias of TINAGL1, but whoever asks for it means the gene whose symbol it is.
        taken, rows = set(map(str.upper, current)), dict[str, int]()
        for names in ([[each] for each in current], map(_listed, previous)):
            for at, own in enumerate(names):
                for name in own:
                    rows.setdefault(name, at)
        for gene in filter(known.__contains__, rows):
            others = _listed(previous[at := rows[gene]]) + _listed(aliases[at])
            pairs.append((gene, current[at]))
            pairs += [(gene, each) for each in others if each.upper() not in taken]
    found = [
        (gene, alias) for gene, alias in dict.fromkeys(pairs) if gene in known and alias not in (gene, "")
    ]
    return pd.DataFrame(found, columns=["gene", "alias"])


def _listed(cell: str | None) -> list[str]:
    """A cell's names."""
    return _BETWEEN_NAMES.split(cell) if cell else []


def read_gene_map(path: FilePath) -> dict[str, str]:
    return GeneTable.read(path).fitted_to()


def _settle_columns(
    source: str, names: list[str], cells: pd.DataFrame, id_at: int | None, symbol_at: int | None
) -> tuple[int, int]:
    """Columns that the header does not name are told by what they hold. With no symbols, a transcript's gene will do."""
    filled = {at: cells[at][cells[at] != ""].iloc[:1000] for at in cells if cells[at].any()}
    ensembl = [at for at in filled if are_ensembl(filled[at])]
    if symbol_at in ensembl:  # "gene" names a column of ids as often as one of symbols
        symbol_at = None
    if id_at is None:
        has_row_numbers = not names[0] and len(filled) > 2
        columns = list(filled)[1:] if has_row_numbers else list(filled)
        id_at = next((at for at in ensembl or columns if at != symbol_at), None)
    if symbol_at is None:
        free = [at for at in filled if at != id_at and at not in ensembl]
        # Chromosomes, strands and kinds of gene have few values.
        others = [at for at in free if filled[at].nunique() >= len(filled[at]) / 10]
        others = [at for at in others if names_gene_ids(names[at]) or not describes_genes(names[at])]
        likely = [at for at in others if len(filled) == 2 or gene_id_type(filled[at]) == "symbol"]
        genes = [at for at in ensembl if filled[at].str.contains(r"G\d").all()]
        if not likely and len(genes) == 1 and len(ensembl) > 1:
            likely, id_at = genes, next(at for at in ensembl if at not in genes)
        symbol_at = next(iter(likely), None)
    if id_at is None or symbol_at is None:
        raise InputError(
            f"{source} lacks a column of ids or of symbols: its first row is {some(names)}. "
            "Include both, and name them 'id' and 'symbol'."
        )
    return id_at, symbol_at
