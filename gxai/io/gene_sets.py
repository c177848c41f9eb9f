"""Gene sets in GMT format."""

from gxai.core.errors import InputError, some
from gxai.core.gene_sets import GeneSets, members
from gxai.core.messages import note, warn
from gxai.io.names import tidy
from gxai.io.text import FilePath, read_lines

_LAYOUT = "Each line of a GMT file has a set's name, a description and its genes, separated by tabs."


def read_gene_sets(path: FilePath) -> GeneSets:
    """The sets of a GMT file, in its order."""
    sets: dict[str, list[str]] = {}
    descriptions, empty = [], []
    for number, line in enumerate(read_lines(path), start=1):
        # GMT has no quoting, but a spreadsheet adds it.
        name, *rest = (tidy(cell.strip().strip('"')) for cell in line.split("\t"))
        genes = list(filter(None, rest[1:]))
        if name.startswith("#") or not (name or genes):
            continue
        if not name:
            raise InputError(f"{path}, line {number}: the set has no name. {_LAYOUT}")
        if not genes:
            empty.append(name[:60])
        elif set(sets.setdefault(name, genes)) != set(genes):
            raise InputError(f"{path}, line {number}: a different set is also named {name!r}. Rename one.")
        else:
            descriptions.append(rest[0])
    if not sets:
        raise InputError(f"{path} has no gene sets. {_LAYOUT}")
    if empty:
        note(f"Left out {len(empty):,} lines of {path} with no genes: {some(empty, 3)}.")
    gene_sets = GeneSets(sets)
    all_genes = set(members(gene_sets))
    like_genes = [each for each in descriptions if each in all_genes]
    if 2 * len(like_genes) > len(descriptions):
        warn(f"The descriptions in {path} look like genes, and are not used: {some(like_genes)}. {_LAYOUT}")
    return gene_sets
