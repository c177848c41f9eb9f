"""How ids and column names are tidied and recognised."""

import re
import unicodedata
from collections.abc import Callable, Iterable

# The keys of columns' names.
GENE_ID = (
    r"(gene|ensembl|ensemblgene|entrez|entrezgene|probe|probeset|hugo|hgnc|transcript)(id|name|symbol)?s?"
    r"|symbol|idref"
)
SYMBOL = r"(pr)?(gene|hugo|hgnc|mgi)?symbols?|(external)?genenames?|featurename"
_SAMPLE_ID = r"(sample|patient)(id|name)?"
_ID = f"{GENE_ID}|{_SAMPLE_ID}|id|name"
_GENE_ANNOTATION = (
    r"(gene|transcript|exon|eff|effective)?(length|width|start|end|strand)(bp|position)?"
    r"|chr|chrom(osome)?(name|start|end)?|seqnames?|gccontent|percentgc|(ncbi|tax)(gene)?id"
    r"|(gene|transcript)(bio)?type|biotype|basemean|aveexpr|log2?f(old)?c(hange)?|logcpm|lfcse|[pq]val(ue)?|padj|adjpval|fdr"
)
_SAMPLE_ANNOTATION = r"age|sex|gender|batch|stage|grade|purity|replicate|libsize|librarysize"
_DEFAULT_FLAG = r"isdefaultentry.*"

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


def find_column(names: Iterable[str], *patterns: str) -> int | None:
    """The first column whose name's key fits a pattern. The surest pattern comes first."""
    keys = list(map(name_key, names))
    return next((at for each in patterns for at, key in enumerate(keys) if re.fullmatch(each, key)), None)


def name_test(*patterns: str) -> Callable[[str], bool]:
    """Whether a name's key fits any of these. They become one pattern, as it is tried on every column of a wide table."""
    pattern = re.compile("|".join(patterns))
    return lambda name: bool(pattern.fullmatch(name_key(name)))


names_gene_ids = name_test(GENE_ID)
names_sample_ids = name_test(_SAMPLE_ID)  # Xena also writes "sample" above its genes
names_ids = name_test(_ID)
names_symbols = name_test(SYMBOL)
# The column marks, as DepMap does, which of a sample's rows to use.
names_default_flag = name_test(_DEFAULT_FLAG)
# It says something of each gene, such as its length or another id.
describes_genes = name_test(GENE_ID, _GENE_ANNOTATION)
# It is neither a sample nor a gene, even if it holds numbers.
names_annotation = name_test(_ID, _GENE_ANNOTATION, _SAMPLE_ANNOTATION, _DEFAULT_FLAG, r"unnamed0\d?")


def ends_in_id(name: str) -> bool:
    """Such as 'ModelID' or 'run_id'. A gene may end so too, so it tells only of a column known to be none."""
    return bool(re.fullmatch(r".*([\W_]id|I[Dd])s?", name))


def names_row_numbers(name: str) -> bool:
    """Whether this is what pandas calls a first column that had no name."""
    return name.startswith("Unnamed: 0")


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
