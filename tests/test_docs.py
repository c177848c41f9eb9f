"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from gxai.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "graphs" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page, cli):
    names = {}
    for language, code in re.findall(
        r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S
    ):
        if language == "python":
            exec(code, names)
        for command in re.findall(r"^gxai (.*)", code, re.M):
            quicker = {"validate": ["--n-repeats", "3"], "run": ["--holdout", "0.4"]}.get(
                command.split()[0], []
            )
            cli(*shlex.split(command, comments=True), *quicker)
    return names


@pytest.fixture
def own_files(simulation, cohort, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("counts.tsv").symlink_to(cohort / "expression.tsv")
    Path("hallmark.gmt").symlink_to(cohort / "groups.gmt")
    tissue = simulation.data.labels.map({"case": "tumour", "reference": "normal"})
    tissue.to_csv("samples.csv", header=["tissue"], index_label="sample")


def test_the_readme(cli, own_files):
    run_examples("README.md", cli)
    assert "q &lt; 0.05" in Path("results/report.html").read_text("utf-8")


def test_the_library(cli, own_files):
    assert run_examples("docs/library.md", cli)["why"].edges.shape == (48, 1350)
    assert Path("tumour.svg").stat().st_size


def test_the_walkthrough(cli, shared_data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("expression.tsv.gz", "labels.tsv"):
        Path(name).symlink_to(shared_data / "cohorts" / "tcga_kirc_paired" / name)
    Path("hallmark.gmt").symlink_to(shared_data / "genesets" / "h.all.v7.0.symbols.gmt")
    names = run_examples("docs/walkthrough.md", cli)
    run = names["gxai"].load("kidney")
    assert "no measurable gain" in Path("kidney/report.html").read_text("utf-8")
    assert (names["pathways"]["q"] < 0.05).any() and run.table("removal")["top"].min() > 0.9


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [title.lower().replace(" ", "-") for title in titles]


def test_every_command_is_listed():
    assert set(re.findall(r"^\| `gxai (\w+)", (ROOT / "docs/commands.md").read_text("utf-8"), re.M)) == set(
        main.commands
    )
