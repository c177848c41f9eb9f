"""What the measurement scripts share: arguments, resuming and printing."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import gxai
from gxai.io.files import replacing

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
HALLMARK = DATA / "genesets" / "h.all.v7.0.symbols.gmt"
REACTOME = DATA / "genesets" / "ReactomePathways.gmt"
STRING = DATA / "networks" / "string_human_symbols.tsv.gz"


def brca(n_samples: int | None = None) -> gxai.Dataset:
    """Breast cancer subtypes; with `n_samples`, a corner of the table for a quick check."""
    cohort = DATA / "cohorts" / "tcga_brca_pam50"
    data = gxai.read(cohort / "expression.csv.gz", labels=cohort / "labels.csv")
    return gxai.Dataset(data.frame.iloc[:n_samples, :600], data.labels[:n_samples]) if n_samples else data


def kirc() -> gxai.Dataset:
    """Kidney tumours and their patients' normal tissue."""
    cohort = DATA / "cohorts" / "tcga_kirc_paired"
    labels = {"labels": cohort / "labels.tsv", "label_column": "tissue", "group_column": "patient"}
    return gxai.read(cohort / "expression.tsv.gz", **labels)


def gbm() -> gxai.Dataset:
    """Glioblastoma subtypes."""
    cohort = DATA / "cohorts" / "tcga_gbm_subtypes"
    return gxai.read(
        cohort / "counts.tsv.gz",
        labels=cohort / "labels.csv",
        label_column="subtype",
        group_column="case_id",
        gene_map=cohort / "gencode.v22.annotation.gene.probeMap.gz",
    )


def scanb() -> gxai.Dataset:
    """Breast cancer subtypes, in patients other than TCGA's."""
    cohort = DATA / "cohorts" / "scanb_breast"
    return gxai.read(cohort / "expression.csv.gz", labels=cohort / "clinical.csv.gz", label_column="pam50")


def with_outcome(folder: str, expression: str = "expression.csv.gz", **columns: Any) -> gxai.Dataset:
    cohort = DATA / "cohorts" / folder
    return gxai.read(cohort / expression, labels=cohort / "clinical.csv.gz", **columns)


def leukaemia() -> gxai.Dataset:
    cohort = DATA / "cohorts" / "leukemia_all_aml"
    return gxai.read(cohort / "Leukemia_hgu95av2.trim.txt.gz", labels=cohort / "Leukemia.cls")


def blood() -> gxai.Dataset:
    """Single cells of ten types."""
    path = DATA / "cohorts" / "pbmc68k" / "pbmc68k_reduced.h5ad"
    return gxai.read(path, labels=path, label_column="bulk_labels")


def part_of(data: gxai.Dataset, rows: np.ndarray) -> gxai.Dataset:
    parts = {name: getattr(data, name) for name in ("frame", "labels", "groups", "covariates", "outcome")}
    return replace(data, **{name: each.iloc[rows] for name, each in parts.items() if each is not None})


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="a tiny size, to check that the script works")
    parser.add_argument("--out", type=Path, help="where results are kept; finished parts are not repeated")
    return parser


def results_folder(arguments: argparse.Namespace) -> Path:
    """Quick results are kept apart, so that a full measurement never resumes from them."""
    folder = arguments.out or Path("results") / Path(sys.argv[0]).stem
    return folder / "quick" if arguments.quick else folder


def resumed(folder: Path, keys: Mapping[str, Any], compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    """The table that `compute` gives, with the keys as columns. It is computed once, then read back."""
    path = folder / "parts" / ("_".join(map(str, keys.values())) + ".tsv")
    if not path.exists():
        print("Measuring", *keys.values(), file=sys.stderr, flush=True)
        table = compute()
        with replacing(path) as temporary:
            table.to_csv(temporary, sep="\t", index=False)
    return pd.read_csv(path, sep="\t").assign(**keys)


def command(*arguments: object, source: Path = ROOT) -> tuple[float, int]:
    """The seconds and megabytes that the gxai in `source` takes, in a process of its own."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "gxai", *map(str, arguments)], stdout=subprocess.DEVNULL, cwd=source
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"gxai {arguments[0]} failed.")
    return time.perf_counter() - start, round(usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def print_table(title: str, table: pd.DataFrame, decimals: int = 1) -> None:
    """As Markdown, ready for the docs."""

    def line(cells: Any) -> str:
        texts = ("" if pd.isna(c) else f"{c:.{decimals}f}" if isinstance(c, float) else str(c) for c in cells)
        return "| " + " | ".join(texts) + " |"

    table = table.reset_index()
    rows = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    print(f"\n{title}\n", *map(line, rows), sep="\n")
