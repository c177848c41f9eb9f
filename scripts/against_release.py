"""Time and peak memory beside an earlier commit's, with the same commands."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd
from common import DATA, HALLMARK, ROOT, command, parser_for, print_table, results_folder, resumed


def validation(source: Path, folder: Path) -> tuple[float, int]:
    cohort = DATA / "cohorts" / "tcga_brca_pam50"
    inputs = cohort / "expression.csv.gz", "--labels", cohort / "labels.csv", "--gene-sets", HALLMARK
    command("run", *inputs, "--folds", 5, "--no-report", "--out", folder, source=source)
    return command("validate", folder, "--jobs", 1, source=source)


def default_run(source: Path, folder: Path) -> tuple[float, int]:
    command("simulate", "simu-a", "--out", folder)
    labels = "--labels", folder / "samples.tsv", "--label-column", "class", "--reference", "reference"
    inputs = folder / "expression.h5ad", *labels, "--gene-sets", folder / "groups.gmt"
    return command("run", *inputs, "--out", folder / "run", source=source)


WORKS = {"validate": validation, "run": default_run}


def measure(work: str, commit: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as earlier, tempfile.TemporaryDirectory() as folder:
        if commit != "now":
            archive = subprocess.check_output(["git", "archive", commit, "gxai"], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        found = WORKS[work](ROOT if commit == "now" else Path(earlier), Path(folder))
    return pd.DataFrame([found], columns=["s", "MB"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--commits", nargs="+", default=["2bb1699", "now"])
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    arguments = parser.parse_args()
    table = pd.concat(
        resumed(results_folder(arguments), {"work": work, "commit": commit}, partial(measure, work, commit))
        for work in arguments.works
        for commit in arguments.commits
    )
    print_table("BRCA's validation, and simu-a's run", table.set_index(["work", "commit"]))


if __name__ == "__main__":
    main()
