"""What is said and drawn where the model needs its links, and where it does not."""

import re
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gxai
from gxai.report import sample_words, words
from gxai.report.account import Account, _each_has_its_own
from gxai.report.methods_text import paragraphs

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")


def analysed(out, **planting):
    genes = np.array([f"G{at}" for at in range(600)], object)
    frame = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (240, 600)), columns=genes)
    network = pd.DataFrame(genes[np.array(nx.connected_watts_strogatz_graph(600, 6, 0.1, seed=0).edges)])
    background = gxai.Dataset(frame.rename("S{}".format), scale="log")
    cohort = gxai.simulate_cohort("module", background=background, network=network, **planting)
    gxai.analyse(
        cohort.data, out, network=cohort.network, models=["gnn"], methods=["ig"], holdout=0.3, report=False
    )


@pytest.fixture(scope="module")
def private(made_once):
    return made_once("private", lambda out: analysed(out, kind="private", size=10, shift=3.5))


@pytest.fixture(scope="module")
def fixed(made_once):
    return made_once("fixed", lambda out: analysed(out, shift=1))


def explained(cli, run, page):
    cases = run.table("predictions").query("split == 'test' and label == predicted == 'case'")
    methods = "--method", "ig", "--method", "gnnexplainer"
    text = cli("explain", run.path, "--sample", cases["sample"].iloc[0], *methods, "--html", page).stdout
    return " ".join(text.split()), page.read_text()


def widths(ax):
    return [line.get_linewidth() for line in ax.lines]


def test_links_are_shown_where_the_sample_needs_them(cli, private, tmp_path):
    text, page = explained(cli, private, tmp_path / "page.html")
    assert "link from" in text and "on links" not in text and "best links" in page
    assert "alone keep the prediction" in text and "falls in the probability of case" in text
    assert all("on the scale of the log-odds of case" in each for each in (text, page))


def test_unused_links_are_neither_listed_nor_wide(cli, fixed, tmp_path):
    text, page = explained(cli, fixed, tmp_path / "page.html")
    assert text.count("does not use its links") == 2 and "does not use its links" in page
    assert "link from" not in text and "on links" not in text
    assert max(widths(gxai.plot.prototype(fixed, "case"))) < 0.5
    assert "by less than 0.001" in words.graph(Account.of(fixed))


@pytest.mark.parametrize(
    ("method", "gene", "edge", "width"),
    [
        ("gnnexplainer", 0.001, 0.0005, 0.4),
        ("gnnexplainer", 1, 1, 3.4),
        ("ig", 8, 1e-6, 0.4),
        ("ig", 8, 4, 1.9),
    ],
)
def test_a_links_width_has_a_scale(method, gene, edge, width):
    link = {"source": "A", "target": "B", "score": edge, "source_direction": "up", "target_direction": "up"}
    entry = {"method": method, "genes": [{"gene": "A", "score": gene}], "edges": [link]}
    assert widths(gxai.plot.subgraph(entry)) == pytest.approx([width], abs=0.01)


def test_only_patients_with_genes_of_their_own_are_said_to_differ(private, fixed):
    assert "one by one" in words.headline(Account.of(private))["caveats"][0]
    assert "one by one" not in str(words.headline(Account.of(fixed)))
    weak = np.random.default_rng(0).normal(size=(2, 30, 1000)).prod(axis=0)
    assert not _each_has_its_own(SimpleNamespace(samples=range(30), resemblance=np.zeros(30), scores=weak))


def test_one_split_has_no_folds(private):
    text = " ".join(paragraphs(Account.of(private)))
    assert "message passing and trained" in text and not re.search(" fold(?! change)", text)


def test_a_subgraph_can_go_half_of_the_way_and_lose_the_prediction():
    found = {
        "n_genes": 14,
        "n_parts": 1,
        "n_keeping": None,
        "n_edges": 0,
        "masked_probability": 2e-4,
        "share_kept": 0.54,
    }
    text = sample_words.subgraph(
        {"subgraph": found, "target": "a", "predicted": "a", "target_probability": 1}
    )
    assert "do not keep the prediction" in text and "under 0.001" in text
