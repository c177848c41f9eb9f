"""Time and peak memory of whole commands, beside the last release's. Each gets one thread."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
from common import DATA, HALLMARK, ROOT, STRING, command, parser_for, print_table, results_folder, resumed

RELEASE = "85be1b2"
BRCA, SCANB, KIDNEY = (
    DATA / "cohorts" / name for name in ("tcga_brca_pam50", "scanb_breast", "tcga_kirc_paired")
)
AIRWAY = DATA / "experiments" / "airway_dex"
PRIORS = "--network", STRING, "--pathways", HALLMARK
SMALL = "--n-genes", 600, "--subclass-size", 30, "--reference-size", 30


def simulated(folder: Path, *size: object) -> list[object]:
    command("simulate", "simu-a", *size, "--out", folder, "--force")
    labels = "--labels", folder / "samples.tsv", "--label-column", "class", "--reference", "reference"
    return [folder / "expression.h5ad", *labels, "--gene-sets", folder / "groups.gmt"]


def commands(folder: Path, quick: bool) -> dict[str, list[object]]:
    """The rows of the page on speed. A command that adds to a run follows that run."""
    small = {"small": ["run", *simulated(folder / "small-data", *SMALL), "--out", folder / "small"]}
    if quick:
        return small
    brca, kidney = folder / "brca", folder / "kidney"
    tissues = "--labels", KIDNEY / "labels.tsv", "--label-column", "tissue", "--group-column", "patient"
    against_normal = KIDNEY / "expression.tsv.gz", *tissues, "--reference", "normal"
    subtypes = "--labels", SCANB / "clinical.csv.gz", "--label-column", "pam50"
    treated = "--labels", AIRWAY / "samples.tsv", "--label-column", "treatment", "--group-column", "donor"
    treated += "--gene-map", DATA / "gene_ids/hgnc.tsv.gz"
    return small | {
        "airway": [
            "run",
            AIRWAY / "counts.tsv.gz",
            *treated,
            *PRIORS,
            "--model",
            "none",
            "--out",
            folder / "airway",
        ],
        "kidney": ["run", *against_normal, *PRIORS, "--out", kidney],
        "validate": ["validate", kidney, "--jobs", 2],
        "brca": ["run", BRCA / "expression.csv.gz", "--labels", BRCA / "labels.csv", *PRIORS, "--out", brca],
        "apply": ["apply", brca, SCANB / "expression.csv.gz", "--name", "SCAN-B", *subtypes],
        "signature": ["signature", brca],
        "simu-a": ["run", *simulated(folder / "simu-a-data"), "--out", folder / "simu-a"],
    }


def measure(commit: str, folder: Path, quick: bool) -> pd.DataFrame:
    shutil.rmtree(folder, ignore_errors=True)  # or an interrupted `validate` would resume
    folder.mkdir(parents=True)
    source = ROOT if commit == "now" else folder
    if commit != "now":
        archive = subprocess.check_output(["git", "archive", commit, "gxai"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", source / "gxai"], check=True)
    rows = [(work, *command(*words, source=source)) for work, words in commands(folder, quick).items()]
    return pd.DataFrame(rows, columns=["work", "s", "MB"])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder = results_folder(arguments).resolve()
    os.environ["OMP_NUM_THREADS"] = "1"
    table = pd.concat(
        resumed(folder, {"commit": commit}, partial(measure, commit, folder / commit, arguments.quick))
        for commit in ("now", RELEASE)
    )
    print_table("Whole commands", table.set_index(["commit", "work"]))


if __name__ == "__main__":
    main()
