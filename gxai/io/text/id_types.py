"""Kinds of id that can be recognised by their form."""

import re
from collections.abc import Collection

import pandas as pd

_GENE_IDS = {
    "ensembl": re.compile(r"(?i)ENS[A-Z]*\d{6,}.*"),
    "refseq": re.compile(r"[NX][MR]_\d+(\.\d+)?"),
    "mirna": re.compile(r"MIMAT\d+|[a-z]{3}-(miR|mir|let)-.+"),
    "probe": re.compile(r".+_[as]t|ILMN_\d+|A_\d+_P\d+"),
}
# Samples may look like these too, so they name a type but do not tell the axes apart.
_LOOSE_GENE_IDS = {
    "number": re.compile(r"\d+"),
    "symbol": re.compile(r"[A-Za-z][A-Za-z\d]{0,11}([-.][A-Za-z\d]{1,6})?(\.\d+)?(?<!\.0)"),
}
# Barcodes of the large cohorts, accessions, cell barcodes and alignment files.
_SAMPLE_ID = re.compile(
    r"(TCGA|TARGET|GTEX)[-._]\w+[-._].+|(GSM|[SED]R[RSX]|SAMN|ACH-)\d+.*|.*[ACGT]{12,}.*|.*\.(bam|sam|CEL)"
)


def _mostly(pattern: re.Pattern[str], ids: Collection[str]) -> bool:
    spread = pd.Index(ids, dtype=object)[:: 1 + len(ids) // 1_000]
    return 2 * sum(bool(pattern.fullmatch(name)) for name in spread) > len(spread)


def are_ensembl(ids: Collection[str]) -> bool:
    return _mostly(_GENE_IDS["ensembl"], ids)


def are_gene_ids(ids: Collection[str]) -> bool:
    """Whether most ids are of a kind that no sample has."""
    return any(_mostly(pattern, ids) for pattern in _GENE_IDS.values())


def are_sample_ids(ids: Collection[str]) -> bool:
    """Whether most ids are of a kind that no gene has."""
    return _mostly(_SAMPLE_ID, ids)


def gene_id_type(ids: Collection[str]) -> str:
    """The kind that most of the genes' ids are of. A "number" is an Entrez id or a probe's."""
    kinds = _GENE_IDS | _LOOSE_GENE_IDS
    return next((name for name, pattern in kinds.items() if _mostly(pattern, ids)), "other")
