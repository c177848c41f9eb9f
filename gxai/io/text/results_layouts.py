"""What each tool calls its columns, and what they hold. Names are matched without case or punctuation."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from gxai.io.text.names import name_key

# A fold change, from the most telling kind: in log2, ln or log10; not logged; or a difference, of which only the sign is known.
EFFECTS = ("log2", "ln", "log10", "ratio", "difference")


class Layout(NamedTuple):
    """Each role's names. Beside EFFECTS there are p, q, t, `level` for the mean expression, and `status`.

    A family-wise p is no q, and has the role `other`, as has all that is not used.
    """

    tool: str
    roles: dict[str, str]
    marks: str = (
        ""  # where another tool means something else by a name, this layout holds only beside these columns
    )


DESEQ2 = "baseMean log2FoldChange lfcSE stat pvalue padj"
LAYOUTS = (
    Layout(
        "DESeq2",
        {
            "log2": "log2FoldChange",
            "t": "stat",
            "p": "pvalue",
            "q": "padj",
            "level": "baseMean",
            "other": "lfcSE",
        },
    ),
    Layout(
        "limma",
        {
            "log2": "logFC",
            "t": "t",
            "p": "P.Value",
            "q": "adj.P.Val",
            "level": "AveExpr",
            "other": "B F CI.L CI.R",
        },
    ),
    Layout("edgeR", {"log2": "logFC", "p": "PValue", "q": "FDR", "level": "logCPM", "other": "LR FWER"}),
    Layout(
        "scanpy",
        {"log2": "logfoldchanges", "t": "scores", "p": "pvals", "q": "pvals_adj", "other": "names group"},
    ),
    Layout(
        "Seurat",
        {
            "log2": "avg_log2FC",
            "ln": "avg_logFC",
            "difference": "avg_diff",
            "p": "p_val",
            "other": "p_val_adj pct.1 pct.2 cluster",
        },
    ),
    # Old releases give test_stat the opposite sign to the fold change's.
    Layout(
        "Cuffdiff",
        {
            "log2": "log2(fold_change)",
            "ln": "ln(fold_change)",
            "p": "p_value",
            "q": "q_value",
            "other": "test_stat",
        },
    ),
    Layout("Cuffdiff", {"status": "status"}, marks="sample_1 sample_2"),
    Layout("sleuth", {"ln": "b", "p": "pval", "q": "qval", "level": "mean_obs"}, marks="se_b"),
    Layout("MAST", {"p": "Pr(>Chisq)"}),
    Layout("presto", {"difference": "logFC", "level": "avgExpr"}, marks="auc"),
    Layout(
        "a spreadsheet",
        {
            "log2": "log2FC LFC L2FC log2Ratio log2FoldChanges logFoldChange FoldChange(log2)",
            "ln": "lnFC",
            "log10": "log10FC log10FoldChange",
            "ratio": "FC FoldChange",
            "t": "z z.score t.value t.stat t.statistic statistic",
            "p": "p p.values raw.p raw.p.value nominal.p.value",
            "q": "q adj.p adj.p.value adjusted.p adjusted.p.value p.adjust p.adjusted p.value.adj FDR.p.value FDR.q.value",
            "other": "Bonferroni Holm description",
        },
    ),
)


def roles_beside(keys: Collection[str]) -> dict[str, str]:
    """The role of each name's key, in a table that has these keys."""
    return _roles(
        tuple(at for at, each in enumerate(LAYOUTS) if set(map(name_key, each.marks.split())) <= set(keys))
    )


@cache
def _roles(layouts: tuple[int, ...]) -> dict[str, str]:
    chosen = sorted((LAYOUTS[at] for at in layouts), key=lambda each: bool(each.marks))
    return {
        name_key(name): role
        for each in chosen
        for role, names in each.roles.items()
        for name in names.split()
    }
