import logging

import networkx as nx
import pandas as pd
import pytest

import gxai
from gxai.io.priors.regulators import as_regulators
from gxai.io.priors.sources import as_network

SAID = "directions or signs are not used"


@pytest.fixture
def times_said(caplog):
    caplog.set_level(logging.INFO, "gxai")

    def count(network, read=as_network):
        caplog.clear()
        read(network)
        return sum(SAID in each for each in caplog.messages)

    return count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tf,target\nA,B\n", 1),
        ("source,target,mor\nA,B,-1\n", 1),
        ("source,target,weight\nA,B,-0.5\n", 1),
        ("source,target,is_directed,is_inhibition\nA,B,False,False\nB,C,True,False\n", 1),
        ("source,target,interaction\nA,B,inhibits\n", 1),
        ("source,target,is_directed\nA,B,False\n", 0),
        ("source,target,interaction\nA,B,binds\n", 0),
        ("source,target,weight\nA,B,1\nB,A,1\nB,C,2\n", 0),
    ],
)
def test_tables(write, times_said, text, expected):
    path = write(text)
    assert times_said(path) == times_said(pd.read_csv(path)) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("bare.txt", "A B -1\nB C 1\n", 1),
        ("bare.txt", "TF MYC\nB C\n", 0),
        ("links.sif", "A pp B\nB pd C\nD\n", 1),
        ("links.sif", "A pp B\nD\n", 0),
    ],
)
def test_files_without_a_header(write, times_said, name, text, expected):
    assert times_said(write(text, name)) == expected


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (nx.DiGraph(["AB", "BC"]), 1),
        (nx.MultiDiGraph([("A", "B", {"weight": -1})]), 1),
        (nx.Graph([("A", "B", {"sign": -1})]), 1),
        (nx.DiGraph(["AB", "BA"]), 0),
        (nx.Graph(["AB", "BC"]), 0),
    ],
)
def test_graphs(tmp_path, times_said, graph, expected):
    nx.write_graphml(graph, tmp_path / "links.graphml")
    assert times_said(graph) == times_said(tmp_path / "links.graphml") == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("networks/omnipath_signed.tsv.gz", 1),
        ("formats/string_interactions.tsv", 0),
        ("formats/9606.protein.links.full.v11.5.txt.gz", 0),
        ("formats/string_igraph.graphml", 0),
        ("formats/pathwaycommons_tca.sif", 0),
    ],
)
def test_real_networks(shared_data, times_said, name, expected):
    assert times_said(shared_data / name) == expected


def test_regulators_keep_theirs(write, times_said):
    assert not times_said(write("tf,target,mor\nA,B,-1\n"), as_regulators)


def test_a_run_says_it_once_and_so_does_its_report(simulation, tmp_path, times_said):
    genes = simulation.data.frame.columns
    network = pd.DataFrame({"source": genes[:-1], "target": genes[1:], "weight": -1.0})

    def run(network):
        gxai.analyse(
            simulation.data,
            network=network,
            models=["gnn"],
            methods=["saliency"],
            holdout=0.3,
            out=tmp_path / "run",
        )

    assert times_said([network, network[:50]], run) == 1
    assert (tmp_path / "run" / "report.html").read_text().count(SAID) == 1
