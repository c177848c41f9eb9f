"""How ids and column names are tidied and recognised."""

import re
import unicodedata

_GENE_ID_NAME = re.compile(
    r"(gene|ensembl|ensemblgene|entrez|entrezgene|probe|probeset|hugo|hgnc|transcript)(id|name|symbol)?s?"
    r"|symbol|idref"
)
_SAMPLE_ID_NAME = re.compile(r"(sample|patient)(id|name)?")
_SYMBOL_NAME = re.compile(r"(pr)?(gene|hugo|hgnc|mgi)?symbols?|(external)?genenames?|featurename")
_GENE_ANNOTATION = re.compile(
    r"(gene|transcript|exon|eff|effective)?(length|width|start|end|strand)(bp|position)?"
    r"|chr|chrom(osome)?(name|start|end)?|seqnames?|gccontent|percentgc|(ncbi|tax)(gene)?id"
    r"|(gene|transcript)(bio)?type|biotype|basemean|aveexpr|log2?f(old)?c(hange)?|logcpm|lfcse|[pq]val(ue)?|padj|adjpval|fdr"
)
_SAMPLE_ANNOTATION = re.compile(r"age|sex|gender|batch|stage|grade|purity|replicate|libsize|librarysize")
_ID_NAME = re.compile(f"{_GENE_ID_NAME.pattern}|{_SAMPLE_ID_NAME.pattern}|id|name")
_DEFAULT_FLAG = re.compile(r"isdefaultentry.*")
# One pattern, as it is tried on every column of a wide table.
_ANNOTATION = re.compile(
    "|".join(each.pattern for each in (_ID_NAME, _GENE_ANNOTATION, _SAMPLE_ANNOTATION, _DEFAULT_FLAG))
    + r"|unnamed0\d?"
)
_NOT_IN_KEY = re.compile(r"[\W_]")
# What aligners and counters add to a sample's name.
_FILE_ENDING = re.compile(
    r"[._-]?(ReadsPerGene|Aligned)\..*$"
    r"|([._](rna_seq|(augmented_)?star_gene_counts|htseq|(feature)?counts?|sorted))*"
    r"(\.((genes|isoforms)\.results|counts?|bam|sam|cram|cel|sf|txt|tsv|csv|tab|out|xlsx|gz))+$",
    re.IGNORECASE,
)


def tidy(cell: str) -> str:
    """A name on one line, with single spaces inside and none around, and one spelling of each accent."""
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def name_key(name: str) -> str:
    """A column name without case, spaces and punctuation, to compare with the names that tools write."""
    folded = name.casefold()
    return folded if folded.isalnum() else _NOT_IN_KEY.sub("", folded)


def names_gene_ids(name: str) -> bool:
    """Whether a column of this name holds gene ids."""
    return bool(_GENE_ID_NAME.fullmatch(name_key(name)))


def names_sample_ids(name: str) -> bool:
    """Whether a column of this name holds sample ids. Xena also writes "sample" above its genes."""
    return bool(_SAMPLE_ID_NAME.fullmatch(name_key(name)))


def names_ids(name: str) -> bool:
    """Whether a column of this name holds ids of any kind."""
    return bool(_ID_NAME.fullmatch(name_key(name)))


def ends_in_id(name: str) -> bool:
    """Such as 'ModelID' or 'run_id'. A gene may end so too, so it tells only of a column known to be none."""
    return bool(re.fullmatch(r".*([\W_]id|I[Dd])s?", name))


def names_row_numbers(name: str) -> bool:
    """Whether this is what pandas calls a first column that had no name."""
    return name.startswith("Unnamed: 0")


def names_default_flag(name: str) -> bool:
    """Whether a column of this name marks, as DepMap does, which of a sample's rows to use."""
    return bool(_DEFAULT_FLAG.fullmatch(name_key(name)))


def names_symbols(name: str) -> bool:
    """Whether a column of this name holds gene symbols."""
    return bool(_SYMBOL_NAME.fullmatch(name_key(name)))


def describes_genes(name: str) -> bool:
    """Whether a column of this name says something of each gene, such as its length or another id."""
    return names_gene_ids(name) or bool(_GENE_ANNOTATION.fullmatch(name_key(name)))


def names_annotation(name: str) -> bool:
    """Whether a column of this name is neither a sample nor a gene, even if it holds numbers."""
    return bool(_ANNOTATION.fullmatch(name_key(name)))


def file_stem(name: str) -> str:
    """The sample that a file is named after: 'S1' for 'bam/S1.sorted.bam'. Other names stay as they are."""
    stem, is_file = _FILE_ENDING.subn("", name)
    return re.split(r"[/\\]", stem)[-1] if is_file else name


def file_stems(paths: list[str]) -> list[str]:
    """The samples that files are named after or, if their names repeat, that their folders are."""
    stems = [file_stem(path) for path in paths]
    if len(set(stems)) == len(stems) and all(stems):
        return stems
    folders = [["", *re.split(r"[/\\]", path)][-2] for path in paths]
    return folders if len(set(folders)) == len(folders) and all(folders) else stems
