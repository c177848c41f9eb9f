"""The tutorials as written, by a gxai that is installed from its wheel outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gxai

ROOT = Path(__file__).parents[1]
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


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shutil.copytree(ROOT / "gxai", folder / "source" / "gxai", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder / "source")
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "-q",
            "--no-deps",
            "--target",
            folder / "site",
            folder / "source",
        ],
        check=True,
    )
    return folder / "site"


@pytest.fixture
def followed(site, shared_data, tmp_path):
    def follow(page, folder):
        for name, path in FILES.items():
            (tmp_path / name).symlink_to(shared_data / path)
        steps = [START]
        for language, code in re.findall(
            r"^```(sh|python)\n(.*?)^```", (ROOT / "docs/tutorials" / page).read_text("utf-8"), re.M | re.S
        ):
            commands = [
                f"main({shlex.split(line)[1:]}, standalone_mode=False)"
                for line in code.splitlines()
                if language == "sh"
            ]
            steps += commands or [code]
        subprocess.run(
            [sys.executable, "-c", "\n".join(steps)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site)},
            check=True,
        )
        return gxai.load(tmp_path / folder)

    return follow


@pytest.mark.parametrize(
    ("page", "folder"), [("experiment.md", "airway"), ("results-table.md", "interpreted")]
)
def test_airway(followed, page, folder):
    run = followed(page, folder)
    name = run.table("comparisons")["class"].item()
    regulators, genes = (
        run.table(each).set_index("class").loc[name] for each in ("regulators", "differences")
    )
    assert (
        regulators.head(10).set_index("regulator")["direction"]["NR3C1"] == "up"
        and not run.manifest["warnings"]
    )
    assert genes.set_index("gene")["t"]["NR3C1"] < -3


def test_design(followed):
    first = followed("design.md", "bcells").table("enrichment").iloc[0]
    assert (first["pathway"], first["direction"]) == ("HALLMARK_P53_PATHWAY", "down") and first["q"] < 0.05


def test_classes(followed):
    run = followed("classes.md", "kidney")
    assert (
        "no measurable gain" in (run.path / "report.html").read_text("utf-8")
        and (run.path / "figures/main-tumour.svg").exists()
    )
    assert run.table("performance")["value"].min() > 0.92 and (run.table("pathways")["q"] < 0.05).any()
    assert not run.manifest["warnings"]


def test_survival(followed):
    run = followed("survival.md", "glioma")
    (row,) = run.table("performance").to_dict("records")
    assert row["value"] > 0.82 and row["added_low"] > 0 and not run.manifest["warnings"]
    assert run.table("genes").head(30).set_index("gene")["direction"]["WEE1"] == "up"


def test_second_cohort(followed):
    run = followed("second-cohort.md", "receptor")
    assert run.table("cohort_performance").set_index("model")["value"][["mlp", "signature"]].min() > 0.85
    genes = run.table("replication").query("unit == 'gene' and rank < 2000")
    assert genes["replicates"].mean() > 0.9 > 0.6 > genes["chance"].mean()
