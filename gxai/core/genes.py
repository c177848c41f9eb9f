"""Matching gene names between two sources."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from gxai.core.errors import InputError, some

_ENSEMBL_VERSION = re.compile(r"^(ens[a-z]*\d+)\.\d+")
_WITH_ID = re.compile(r"([^\s|]+)(?:\|(\d+)| \((\d+|ENS[A-Z]*G[\d.]+)\))")
# What stands where a gene has no name.
PLACEHOLDERS = ("?", "-", "--", "---", ".", "unknown", "n/a", "#n/a", "<na>", "null", "none", "unassigned")

MOUSE_CURE = (
    "For mouse genes, give a table of human orthologues (`gxai fetch orthologues`): as --gene-map to rename them, "
    "or as --id-map to keep their names."
)


def gene_key(name: object) -> str:
    """A name without the differences that do not matter: spaces around it, case, an Ensembl version."""
    if (text := str(name)).isalnum():
        return text.casefold()
    key = plain_name(text.strip()).casefold()
    return found[1] + key[found.end() :] if "." in key and (found := _ENSEMBL_VERSION.match(key)) else key


def plain_name(name: str) -> str:
    """The gene in `A /// B`, `TP53 (7157)` and `A1BG|1`: the first symbol, or the id where that is `?`."""
    if name.isalnum():
        return name
    found = _WITH_ID.fullmatch(name := name.partition("///")[0].strip() or name)
    if not found:
        return name
    return (found[2] or found[3]) if found[1] == "?" else found[1]


def locate_genes(wanted: Iterable[str], available: Sequence[str] | pd.Index) -> np.ndarray:
    """Each wanted gene's position among the available ones, or -1.

    An exact name wins. Otherwise `gene_key` decides, where it points at one gene only.
    """
    asked = pd.Index(wanted, dtype=object)
    positions = pd.Index(available).get_indexer(asked)
    missing = np.flatnonzero(positions < 0)
    if len(missing):
        keys = list(map(gene_key, pd.Index(available).tolist()))
        repeats = Counter(keys)
        by_key = {key: position for position, key in enumerate(keys) if repeats[key] == 1}
        codes, names = pd.factorize(asked[missing])
        positions[missing] = np.array([by_key.get(gene_key(name), -1) for name in names])[codes]
    return positions


def are_mouse(genes: Sequence[str] | pd.Index) -> bool:
    """By Ensembl's ids, by symbols such as Actb, or in capitals by the clones that only mice are named after."""
    names = pd.Series(genes, dtype=object).astype(str)
    return bool(
        names.str.fullmatch(r"ENSMUS.*|[A-Z][a-z]{2,}\d*[a-z]?\d*").mean() > 0.5
        and not names.str.match("Gene").any()
    ) or bool(names.str.fullmatch(r"\w{7,9}\d(RIK|Rik)").mean() > 0.005)


def count_matches(source: str, names: Iterable[str], genes: pd.Index) -> int:
    """How many of a source's genes are in the data. Almost none means two kinds of id: an error."""
    distinct = list(dict.fromkeys(names))
    matched = int((locate_genes(distinct, genes) >= 0).sum())
    if matched < max(2, 0.02 * min(len(distinct), len(genes))):
        raise InputError(
            f"Only {matched:,} of the {len(distinct):,} genes in {source} are in the expression data. "
            f"Ids in {source}: {some(distinct)}. Ids in the data: {some(genes)}. "
            + (
                MOUSE_CURE
                if are_mouse(genes) and not are_mouse(distinct)
                else "If those are different kinds of id, --gene-map translates the data's, and --id-map the others. If they are no ids, "
                "check the file's separator and columns. Otherwise the two may be of different species, or share few genes."
            )
        )
    return matched
