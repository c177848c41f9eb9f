"""Runs of real cohorts, each made once. Most are the tutorials as written, by a gxai installed from its wheel outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gxai

ROOT = Path(__file__).parents[2]
FILES = {
    "hallmark.gmt": "genesets/h.all.v7.0.symbols.gmt",
    "string.tsv.gz": "networks/string_human_symbols.tsv.gz",
    "collectri.tsv.gz": "regulators/collectri.tsv.gz",
    "hgnc.tsv.gz": "gene_ids/hgnc.tsv.gz",
    "orthologues.tsv.gz": "gene_ids/human_mouse_orthologues.tsv.gz",
    "airway.tsv.gz": "experiments/airway_dex/counts.tsv.gz",
    "airway_samples.tsv": "experiments/airway_dex/samples.tsv",
    "bcells.tsv.gz": "experiments/bcell_p53_ir/counts.tsv.gz",
    "bcell_samples.tsv": "experiments/bcell_p53_ir/samples.tsv",
    "kidney.tsv.gz": "cohorts/tcga_kirc_paired/expression.tsv.gz",
    "labels.tsv": "cohorts/tcga_kirc_paired/labels.tsv",
    "glioma.csv.gz": "cohorts/tcga_lgg/rna.csv.gz",
    "genes.csv.gz": "cohorts/tcga_lgg/genes.csv.gz",
    "clinical.csv.gz": "cohorts/tcga_lgg/clinical.csv.gz",
    "scanb.csv.gz": "cohorts/scanb_breast/expression.csv.gz",
    "scanb_clinical.csv.gz": "cohorts/scanb_breast/clinical.csv.gz",
    "metabric.csv.gz": "cohorts/metabric/expression.csv.gz",
    "metabric_clinical.csv.gz": "cohorts/metabric/clinical.csv.gz",
}
START = "import os, gxai; from gxai.cli.main import main; assert gxai.__file__.startswith(os.environ['PYTHONPATH'])"


RUNS = {
    "own-model": "mine",
    "experiment": "airway",
    "results-table": "interpreted",
    "design": "bcells",
    "classes": "kidney",
    "survival": "glioma",
    "second-cohort": "receptor",
    "patients": "patients",
}


def install(site):
    source = site.with_name("source")
    shutil.copytree(ROOT / "gxai", source / "gxai", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True
    )


@pytest.fixture(scope="session")
def tutorial(once, shared_data):
    def follow(page, folder):
        folder.mkdir()
        for name, path in FILES.items():
            (folder / name).symlink_to(shared_data / path)
        steps, text = [START], (ROOT / f"docs/tutorials/{page}.md").read_text("utf-8")
        for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.M | re.S):
            commands = [
                f"main({shlex.split(line)[1:]}, standalone_mode=False)"
                for line in code.splitlines()
                if language == "sh"
            ]
            steps += commands or [code]
        environment = os.environ | {"PYTHONPATH": str(once("site", install))}
        subprocess.run([sys.executable, "-c", "\n".join(steps)], cwd=folder, env=environment, check=True)

    return lambda page: gxai.load(once(page, lambda folder: follow(page, folder)) / RUNS[page])


@pytest.fixture(scope="session")
def breast(made_once, shared_data):
    cohort = shared_data / "cohorts" / "tcga_brca_pam50"

    def analyse(out):
        data = gxai.read(cohort / "expression.csv.gz", labels=cohort / "labels.csv")
        network, pathways = (shared_data / FILES[name] for name in ("string.tsv.gz", "hallmark.gmt"))
        gxai.analyse(data, out, holdout=0.4, report=False, network=network, pathways=pathways)

    return made_once("breast", analyse)
