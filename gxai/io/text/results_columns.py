"""Telling a table of differential expression by its columns, and the comparisons that lie side by side in it."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from gxai.core.errors import InputError, some
from gxai.io.text.names import name_key, names_annotation

# A fold change, from the most telling kind: in log2, ln or log10; not logged; or a difference, of which only the sign is known.
EFFECTS = ("log2", "ln", "log10", "ratio", "difference")
# Each role's names in DESeq2, limma, edgeR, scanpy, Seurat, Cuffdiff and MAST, and then in spreadsheets.
_NAMES = {
    "log2": "log2FoldChange logFC logfoldchanges avg_log2FC log2(fold_change) "
    "log2FC LFC L2FC log2Ratio log2FoldChanges logFoldChange FoldChange(log2)",
    "ln": "avg_logFC ln(fold_change) lnFC",
    "log10": "log10FC log10FoldChange",
    "ratio": "FC FoldChange",
    "difference": "avg_diff",
    "t": "stat t scores z z.score t.value t.stat t.statistic statistic",
    "p": "pvalue pvals p_val Pr(>Chisq) p p.values raw.p raw.p.value nominal.p.value",
    "q": "padj adj.P.Val FDR pvals_adj q_value "
    "q adj.p adj.p.value adjusted.p adjusted.p.value p.adjust p.adjusted p.value.adj FDR.p.value FDR.q.value",
    "level": "baseMean AveExpr logCPM",  # the mean expression
    # All that is not used. A family-wise p is no q, and old releases of Cuffdiff give test_stat the opposite sign to the fold change's.
    "other": "lfcSE B F CI.L CI.R LR FWER names group p_val_adj pct.1 pct.2 cluster test_stat "
    "Bonferroni Holm description",
}
_ROLES = {name_key(name): role for role, names in _NAMES.items() for name in names.split()}
# Other tools mean something else by these keys, so they have these roles only beside the tool's own columns.
_ROLES_BESIDE = {
    ("sample1", "sample2"): {"status": "status"},  # Cuffdiff
    ("seb",): {"b": "ln", "qval": "q", "meanobs": "level"},  # sleuth
    ("auc",): {"logfc": "difference", "avgexpr": "level"},  # presto
}
_NO_SAMPLE = re.compile(r"pct|(sample|value)_[12]$|locus|status|significant")
_LEAST_SAMPLES, _MOST_COLUMNS, _MOST_WORDS = 4, 2000, 20

Places = dict[str, list[int]]  # each role's columns


class Block(NamedTuple):
    """One comparison's columns by role, with one of EFFECTS at most, and what their names have in common."""

    label: str
    places: dict[str, int]
    status: int | None = None  # the column that says which rows were tested


def _key(name: object) -> str:
    return name_key(unicodedata.normalize("NFKC", str(name)))  # which makes log2 of a subscript


def _by_label(names: Sequence[object]) -> dict[str, Places]:
    """In `day1_log2FC` the role is log2, and the label day1. Of a table that is too wide to be one of results, nothing."""
    if len(names) > _MOST_COLUMNS:
        return {}
    keys, roles = set(map(_key, names)), dict(_ROLES)
    for marks, own in _ROLES_BESIDE.items():
        if keys.issuperset(marks):
            roles |= own
    found, worded = dict[str, Places](), {""}
    for at, name in enumerate(map(str, names)):
        words = list(re.finditer(r"[^\W_]+", name))[:_MOST_WORDS]
        spans = [(first.start(), last.end()) for start, first in enumerate(words) for last in words[start:]]
        known = {span: roles[key] for span in spans if (key := _key(name[slice(*span)])) in roles}
        used = [span for span in known if known[span] != "other"]
        # In cluster_1_logFC, a word that is not used is part of the label. In p_val_adj it overrules p_val.
        rivals = [
            span
            for span in known
            if not used or any(span[0] <= start and stop <= span[1] for start, stop in used)
        ]
        if rivals:
            start, stop = max(rivals, key=lambda span: span[1] - span[0])
            label = _label(name[:start], name[stop:])
            found.setdefault(label, {}).setdefault(known[start, stop], []).append(at)
            if stop - start > 1:
                worded.add(label)
    # P_1 and T_1 alone are samples.
    return {label: places for label, places in found.items() if label in worded}


def _label(before: str, after: str) -> str:
    """Signs stay, as in CD4+ and CD4-, but a dash that only joins the role goes."""
    text = re.sub(r"-$| - *$", "", before) + re.sub(r"^ *-", "", after)
    return re.sub(r"^(?:[^\w+-]|_)+|(?:[^\w+-]|_)+$", "", text)


def _effects(places: Places) -> tuple[str, list[int]]:
    return next(((kind, places[kind]) for kind in EFFECTS if kind in places), ("", []))


def has_results(names: Sequence[object]) -> bool:
    """Whether some comparison has a p, and something that gives a direction."""
    return any("p" in each and (_effects(each)[1] or "t" in each) for each in _by_label(names).values())


def blocks_of(source: str, names: Sequence[str]) -> list[Block]:
    """No column that could be a comparison's is passed over: if it cannot be read, that is an error."""
    labelled, blocks = _by_label(names), list[Block]()
    for label, places in labelled.items():
        kind, effects = _effects(places)
        count, signed = len(places.get("p", ())), effects or places.get("t", [])
        if count and signed:
            if len(signed) != count:
                raise InputError(
                    f"{source} has {count} columns of p-values for {some(names[at] for at in signed)}, so it is not clear which go together. "
                    "Keep one of each, or name each comparison's columns alike, as in day1_logFC and day1_pvalue."
                )
            own = {role: each for role, each in places.items() if len(each) == count or count == 1}
            wanted = [role for role in own if role == kind or role not in (*EFFECTS, "status", "other")]
            for at in range(count):
                status = own["status"][at] if "status" in own else None
                blocks.append(Block(label, {role: own[role][at] for role in wanted}, status))
        elif effects and "q" in places:
            raise InputError(
                f"{source} has only adjusted p-values beside {names[effects[0]]!r}. Keep the plain p-values too, or give just the genes and a signed statistic."
            )
    effects = [at for places in labelled.values() for at in _effects(places)[1]]
    if not blocks and len(effects) > 1 and any("p" in each for each in labelled.values()):
        raise InputError(
            f"{source} has several fold changes, {some(names[at] for at in effects)}, and no p-value for each, as after an F test. "
            "Test one contrast at a time."
        )
    return sorted(blocks, key=lambda each: each.places["p"])


def is_only_results(names: Sequence[object]) -> bool:
    """Counts may stand beside the results, and are then read as usual."""
    labelled = _by_label(names)
    telling = [
        label
        for label, places in labelled.items()
        if bool(_effects(places)[1]) + len(places.keys() & {"p", "q", "level"}) > 1
    ]
    if not telling:
        return False
    used = {at for label in {"", *telling} for each in labelled.get(label, {}).values() for at in each}
    others = [name for at, name in enumerate(map(str, names)) if at not in used and name_key(name)]
    samples = [name for name in others if not (names_annotation(name) or _NO_SAMPLE.match(name))]
    return len(samples) < _LEAST_SAMPLES


def refuse_results(source: object, names: Sequence[object]) -> None:
    if is_only_results(names):
        raise InputError(f"{source} is a table of results, with no samples. Give it to `gxai interpret`.")
