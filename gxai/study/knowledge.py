"""A study's prior knowledge: read, translated and checked before any time goes into training."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache

import pandas as pd

from gxai.analysis.problem import Knowledge
from gxai.analysis.settings import Settings
from gxai.biology.pathways import MIN_GENES, Pathways
from gxai.core.errors import InputError, check_counts
from gxai.core.gene_sets import GeneSets, members, membership
from gxai.core.genes import MOUSE_CURE, are_mouse, count_matches, gene_key, locate_genes
from gxai.core.messages import METHODS, note, warn
from gxai.io.priors.gene_map import GeneMap
from gxai.io.priors.network import ends_of, strong_edges
from gxai.io.priors.regulators import RegulatorsLike, as_regulators
from gxai.io.priors.sources import GeneSetsLike, NetworkLike, as_gene_sets, as_network
from gxai.io.text.lines import as_list

MOST_EDGES = 5_000_000
_TAXON = re.compile(r"^\d+\.(?=[A-Za-z])")  # STRING writes 9606.ENSP00000000233


def read_knowledge(
    genes: pd.Index,
    gene_map: Mapping[str, str] | None,
    settings: Settings,
    gene_sets: GeneSetsLike | Sequence[GeneSetsLike] | None,
    network: NetworkLike | Sequence[NetworkLike] | None,
    pathways: GeneSetsLike | Sequence[GeneSetsLike] | None,
    regulators: RegulatorsLike | Sequence[RegulatorsLike] | None,
    id_map: GeneMap,
) -> Knowledge:
    min_score = settings.min_score
    if min_score is not None and not as_list(network):
        raise InputError("--min-score filters the edges of --network. Give a network, or leave it out.")
    given = {"the gene sets": _merged(gene_sets), "the pathways": _merged(pathways)}
    networks = [as_network(each) for each in as_list(network)]
    names = [members(each) for each in given.values() if each] + list(map(ends_of, networks))
    targets = _joined([as_regulators(each) for each in as_list(regulators)])
    if targets is not None:
        names.append(targets["target"].to_numpy())
    spellings = [{_TAXON.sub("", name) for name in own} | own for own in map(set, names)]
    fitted = id_map.fitted_to(genes, *spellings)
    if names and not fitted and are_mouse(genes) and not are_mouse(list(names[0])):
        note(
            f"The genes seem to be a mouse's, and the prior knowledge is not. Only names that are spelt alike match. {MOUSE_CURE}"
        )
    rename = _renamer(dict(gene_map or {}) | fitted, genes)

    def checked(role: str) -> GeneSets | None:
        if (source := given[role]) is None:
            return None
        sets = GeneSets({name: map(rename, each) for name, each in source.items()})
        count_matches(role, members(sets), genes)
        return sets

    sets = checked("the gene sets")
    scored = sets if given["the pathways"] is None else checked("the pathways")
    if scored is not None:
        scored = _of_wanted_size(scored, genes, settings.min_set_size, settings.max_set_size)
        n_scored = len(Pathways(scored, genes))
        (note if n_scored else warn)(
            f"Pathways: {n_scored:,} of {len(scored):,} have the {MIN_GENES} genes in the data that a score needs.",
            METHODS,
        )
    edges = [_checked_edges(each, min_score, rename, genes) for each in networks]
    if len(edges) > 1:  # each file has weights on a scale of its own
        scaled = [each.assign(weight=each["weight"] / each["weight"].abs().max()) for each in edges]
        edges = [pd.concat(scaled, ignore_index=True)]
    if targets is not None:
        targets = targets.assign(target=targets["target"].map(rename))
        count_matches("the regulators' targets", targets["target"], genes)
        targets = targets[locate_genes(targets["target"], genes) >= 0]
    return Knowledge(sets, edges[0] if edges else None, scored, targets)


def _joined(networks: list[pd.DataFrame]) -> pd.DataFrame | None:
    """A later file's regulator of the same name is numbered."""
    whole = None
    for number, edges in enumerate(networks, 1):
        names = edges["source"]
        names = names.mask(names.isin(() if whole is None else whole["source"]), names + f" ({number})")
        whole = pd.concat([whole, edges.assign(source=names)], ignore_index=True)
    return whole


def _merged(sources: GeneSetsLike | Sequence[GeneSetsLike] | None) -> GeneSets | None:
    """A later file's different set of the same name is numbered."""
    merged: dict[str, tuple[str, ...]] = {}
    for number, source in enumerate(as_list(sources), 1):
        for name, genes in as_gene_sets(source).items():
            merged[name if set(merged.get(name, genes)) == set(genes) else f"{name} ({number})"] = genes
    return GeneSets(merged) if as_list(sources) else None


def _of_wanted_size(sets: GeneSets, genes: pd.Index, least: int | None, most: int | None) -> GeneSets:
    check_counts(min_set_size=least, max_set_size=most)
    if not least and not most:
        return sets
    sizes = pd.Series(membership(sets, genes).sum(axis=1), list(sets))
    wanted = sizes.index[sizes.between(least or 0, most or len(genes))]
    if wanted.empty:
        raise InputError(
            f"No pathway has a size within those bounds: they have {sizes.min():,.0f} to {sizes.max():,.0f} "
            "genes in the data. Change --min-set-size or --max-set-size."
        )
    note(f"Pathways: {len(sets) - len(wanted):,} are left out for their size.", METHODS)
    return GeneSets({name: sets[name] for name in wanted})


def _renamer(id_map: Mapping[str, str], genes: pd.Index) -> Callable[[str], str]:
    """An id that the data itself has is left as it is. Any other meets the data's gene that has the same symbol."""
    by_key = {gene_key(_TAXON.sub("", old)): new for old, new in id_map.items()}

    def symbol(name: str) -> str:
        return id_map.get(name) or by_key.get(gene_key(bare := _TAXON.sub("", name)), bare)

    own = {symbol(gene): gene for gene in reversed(genes)} if id_map else {}

    @cache
    def rename(name: str) -> str:
        new = name if name in genes else symbol(name)
        return new if new in genes else own.get(new, new)

    return rename


def _checked_edges(
    edges: pd.DataFrame, min_score: float | None, rename: Callable[[str], str], genes: pd.Index
) -> pd.DataFrame:
    if min_score is not None:
        edges = strong_edges(edges, min_score)
    edges = edges.assign(source=edges["source"].map(rename), target=edges["target"].map(rename))
    names = ends_of(edges)
    count_matches("the network", names, genes)
    if len(edges) > MOST_EDGES:
        edges = edges[(locate_genes(names, genes).reshape(-1, 2) >= 0).all(axis=1)]
    if len(edges) > MOST_EDGES:
        raise InputError(
            f"The network has {len(edges):,} edges, and the limit is {MOST_EDGES:,}. Use --min-score."
        )
    return edges
