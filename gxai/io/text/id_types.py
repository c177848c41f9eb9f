"""Kinds of id that can be recognised by their form."""

import re
from collections.abc import Collection

_GENE_IDS = {
    name: re.compile(pattern)
    for name, pattern in {
        "ensembl": r"(?i)ENS[A-Z]*\d{6,}.*",
        "refseq": r"[NX][MR]_\d+(\.\d+)?",
        "mirna": r"MIMAT\d+|[a-z]{3}-(miR|mir|let)-.+",
        "probe": r".+_[as]t|ILMN_\d+|A_\d+_P\d+",
    }.items()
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
_ENOUGH = 1_000


def _mostly(pattern: re.Pattern[str], ids: Collection[str]) -> bool:
    spread = list(ids)[:: 1 + len(ids) // _ENOUGH]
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
    return next(
        (name for name, pattern in (_GENE_IDS | _LOOSE_GENE_IDS).items() if _mostly(pattern, ids)), "other"
    )
