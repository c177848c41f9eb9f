"""The manual's examples run, and its links lead somewhere."""

import doctest
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import gxai
from gxai.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def run_examples(page, cli):
    names = {}
    for language, code in re.findall(
        r"^```(sh|python)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S
    ):
        if language == "python":
            exec(code, names)
        for command in re.findall(r"^gxai (.*)", code, re.M):
            quicker = {
                "validate": ["--n-repeats", "3", "--method", "ig", "--jobs", "1"],
                "run": ["--holdout", "0.4"],
                "benchmark": ["--subclass-size", "60", "--reference-size", "60", "--jobs", "1"],
            }.get(command.split()[0], [])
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


def test_comparing_explainers(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert {"mine", "short"} < set(run_examples("docs/comparing.md", cli)["results"]["method"])
    assert "pgexplainer" in Path("bench/report.html").read_text("utf-8")


@pytest.mark.parametrize("name", gxai.__all__[1:])
def test_every_public_name_explains_its_parameters_and_has_an_example_that_runs(
    name, simulation, fitted, run_copy, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    public = getattr(gxai, name)
    if isinstance(public, type) and issubclass(public, Exception):
        return
    methods = [each for key, each in vars(gxai.Run).items() if key[0] != "_" and name == "Run"]
    names = {
        "gxai": gxai,
        "cohort": simulation,
        "data": simulation.data,
        "model": fitted["gnn"][0],
        "run": run_copy,
    }
    for each in (public, *methods):
        text = inspect.getdoc(each)
        parameters = [key for key in inspect.signature(each).parameters if key != "self" and key[0] != "_"]
        assert [key for key in parameters if not re.search(rf"^ +\**{key}:|`{key}`", text, re.M)] == []
        examples = doctest.DocTestParser().get_examples(text)
        assert examples
        for example in examples:
            if doctest.SKIP not in example.options:
                exec(example.source, names)


@pytest.mark.slow
def test_the_manual_builds_as_a_site(tmp_path):
    subprocess.run([sys.executable, "-m", "sphinx", "-q", "-W", ROOT / "docs", tmp_path], check=True)
    reference = (tmp_path / "api.html").read_text("utf-8")
    assert all(
        words in reference
        for words in ("gxai.analyse", "max_set_size", "gxai.Run.apply", "gxai.plot.heatmap", "GNNSurvival")
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def test_every_command_is_listed():
    assert set(re.findall(r"^\| `gxai (\w+)", (ROOT / "docs/commands.md").read_text("utf-8"), re.M)) == set(
        main.commands
    )
