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
SIMULATIONS = {"small": ("--n-genes", 600, "--subclass-size", 30, "--reference-size", 30), "simu-a": ()}


def simulated(folder: Path, *size: object) -> list[object]:
    command("simulate", "simu-a", *size, "--out", folder, "--force")
    labels = "--labels", folder / "samples.tsv", "--label-column", "class", "--reference", "reference"
    return [folder / "expression.h5ad", *labels, "--gene-sets", folder / "groups.gmt"]


def studies(folder: Path) -> dict[str, dict[str, list[object]]]:
    """The rows of the page on speed, but for the simulations. A command that adds to a run follows that run."""
    run = folder / "run"
    tissues = "--labels", KIDNEY / "labels.tsv", "--label-column", "tissue", "--group-column", "patient"
    kidney = KIDNEY / "expression.tsv.gz", *tissues, "--reference", "normal", *PRIORS
    subtypes = "--labels", SCANB / "clinical.csv.gz", "--label-column", "pam50"
    treated = "--labels", AIRWAY / "samples.tsv", "--label-column", "treatment", "--group-column", "donor"
    airway = AIRWAY / "counts.tsv.gz", *treated, "--gene-map", DATA / "gene_ids/hgnc.tsv.gz", *PRIORS
    return {
        "airway": {"run": ["run", *airway, "--model", "none", "--out", run]},
        "kidney": {"run": ["run", *kidney, "--out", run], "validate": ["validate", run, "--jobs", 2]},
        "brca": {
            "run": [
                "run",
                BRCA / "expression.csv.gz",
                "--labels",
                BRCA / "labels.csv",
                *PRIORS,
                "--out",
                run,
            ],
            "apply": ["apply", run, SCANB / "expression.csv.gz", "--name", "SCAN-B", *subtypes],
            "signature": ["signature", run],
        },
    }


def measure(study: str, folder: Path) -> pd.DataFrame:
    """The two take turns at each command, since a machine's speed drifts."""
    sources, works = {"now": ROOT, RELEASE: folder / "source"}, {}
    inputs = simulated(folder / "data", *SIMULATIONS[study]) if study in SIMULATIONS else []
    for name in sources:
        shutil.rmtree(folder / name, ignore_errors=True)  # or an interrupted `validate` would resume
        works[name] = studies(folder / name).get(study) or {"run": ["run", *inputs, "--out", folder / name]}
    rows = [
        (work, name, *command(*works[name][work], source=source))
        for work in works["now"]
        for name, source in sources.items()
    ]
    return pd.DataFrame(rows, columns=["work", "commit", "s", "MB"])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    folder = results_folder(arguments).resolve()
    os.environ["OMP_NUM_THREADS"] = "1"
    (source := folder / "source").mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output(["git", "archive", RELEASE, "gxai"], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", source / "gxai", ROOT / "gxai"], check=True)
    names = ["small"] if arguments.quick else ["small", *studies(folder), "simu-a"]
    table = pd.concat(resumed(folder, {"study": name}, partial(measure, name, folder)) for name in names)
    print_table("Whole commands", table.set_index(["study", "work", "commit"]))


if __name__ == "__main__":
    main()
