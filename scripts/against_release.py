"""Time and peak memory beside an earlier commit's, with the same commands. Each gets one thread."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from common import DATA, HALLMARK, ROOT, STRING, command, parser_for, print_table, results_folder, resumed

BRCA, SCANB, KIDNEY = (
    DATA / "cohorts" / name for name in ("tcga_brca_pam50", "scanb_breast", "tcga_kirc_paired")
)
PRIORS = "--network", STRING, "--pathways", HALLMARK
SMALL = "--n-genes", 600, "--subclass-size", 30, "--reference-size", 30


def simulated(folder: Path, *size: object) -> list[object]:
    if not folder.exists():
        command("simulate", "simu-a", *size, "--out", folder)
    labels = "--labels", folder / "samples.tsv", "--label-column", "class", "--reference", "reference"
    return ["run", folder / "expression.h5ad", *labels, "--gene-sets", folder / "groups.gmt"]


def arguments_of(work: str, folder: Path) -> list[object]:
    """A command that adds to a run gets a copy of it."""
    out = folder / work
    shutil.rmtree(out, ignore_errors=True)
    match work:
        case "brca":
            return ["run", BRCA / "expression.csv.gz", "--labels", BRCA / "labels.csv", *PRIORS, "--out", out]
        case "kidney":
            labels = (
                "--labels",
                KIDNEY / "labels.tsv",
                "--label-column",
                "tissue",
                "--group-column",
                "patient",
            )
            return [
                "run",
                KIDNEY / "expression.tsv.gz",
                *labels,
                "--reference",
                "normal",
                *PRIORS,
                "--out",
                out,
            ]
        case "simu-a" | "small":
            return [*simulated(folder.parent / work, *SMALL * (work == "small")), "--out", out]
        case "apply":
            labels = "--labels", SCANB / "clinical.csv.gz", "--label-column", "pam50"
            return [
                "apply",
                shutil.copytree(folder / "brca", out),
                SCANB / "expression.csv.gz",
                "--name",
                "SCAN-B",
                *labels,
            ]
        case "signature":
            return ["signature", shutil.copytree(folder / "brca", out)]
    return ["validate", shutil.copytree(folder / "kidney", out), "--jobs", 2]


WORKS = "brca", "apply", "signature", "small", "simu-a", "kidney", "validate"


def measure(work: str, commit: str, folder: Path) -> pd.DataFrame:
    folder.mkdir(parents=True, exist_ok=True)
    if commit != "now":
        archive = subprocess.check_output(["git", "archive", commit, "gxai"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    source = ROOT if commit == "now" else folder
    subprocess.run([sys.executable, "-m", "compileall", "-q", source / "gxai"], check=True)
    return pd.DataFrame([command(*arguments_of(work, folder), source=source)], columns=["s", "MB"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--commits", nargs="+", default=["2bb1699", "now"])
    parser.add_argument(
        "--works",
        nargs="+",
        choices=WORKS,
        default=WORKS,
        help="apply and signature follow brca, and validate kidney",
    )
    arguments = parser.parse_args()
    folder = results_folder(arguments).resolve()
    os.environ["OMP_NUM_THREADS"] = "1"
    table = pd.concat(
        resumed(folder, {"work": work, "commit": commit}, partial(measure, work, commit, folder / commit))
        for work in arguments.works
        for commit in arguments.commits
    )
    table["share of the first's time"] = table["s"] / table.groupby("work")["s"].transform("first").to_numpy()
    print_table("Whole commands", table.set_index(["work", "commit"]), 2)


if __name__ == "__main__":
    main()
