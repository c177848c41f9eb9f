"""How ids and column names are tidied and recognised."""

import re
import unicodedata

_GENE_ID_NAME = re.compile(r"(gene|ensembl|ensemblgene|entrez|entrezgene|probe|hugo)(id|name|symbol)?|symbol")
_OTHER_ID_NAME = re.compile(r"(sample|patient)(id|name)?|id|name")


def tidy(cell: str) -> str:
    """A name on one line, with single spaces inside and none around, and one spelling of each accent."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def name_key(name: str) -> str:
    """A column name without case, spaces and punctuation, to compare with the names that tools write."""
    return re.sub(r"[\W_]", "", name.casefold())


def names_gene_ids(name: str) -> bool:
    """Whether a column of this name holds gene ids."""
    return bool(_GENE_ID_NAME.fullmatch(name_key(name)))


def names_ids(name: str) -> bool:
    """Whether a column of this name holds ids of any kind."""
    return names_gene_ids(name) or bool(_OTHER_ID_NAME.fullmatch(name_key(name)))
