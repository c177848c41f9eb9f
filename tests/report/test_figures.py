import shutil
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import gxai
from gxai.report.layout import HEIGHT, place


def test_every_figure_draws_on_the_given_axes(validated_run, tmp_path):
    run, settings = gxai.load(shutil.copytree(validated_run.path, tmp_path / "run")), dict(mpl.rcParams)
    run.concepts(models=["mlp"])
    entry = run.explain("S120", models=["gnn"], methods=["ig"])["explanations"][0]
    arguments = {
        "concepts": (run, "case"),
        "prototype": (run, "case"),
        "contributions": (entry,),
        "subgraph": (entry,),
    }
    for name in gxai.plot.__all__:
        ax = Figure().subplots()
        assert getattr(gxai.plot, name)(*arguments.get(name, (run,)), ax=ax) is ax and ax.has_data()
    assert dict(mpl.rcParams) == settings
    saved = list(run.path.glob("figures/*.svg"))
    assert len(saved) == 25 and all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in saved)


def test_figures_show_the_tables_numbers(finished_run):
    tested = finished_run.table("predictions").query("model == 'gnn' and split == 'test'")
    counts = [text.get_text() for text in gxai.plot.confusion(finished_run, model="gnn").texts]
    assert counts == tested.groupby(["label", "predicted"]).size().astype(str).tolist()
    shares, curve = gxai.plot.gap_curves(finished_run, model="mlp").lines[0].get_data()
    pgi = (
        finished_run.table("metrics")
        .query("model == 'mlp' and metric == 'pgi' and scope == 'local'")["value"]
        .item()
    )
    assert np.trapezoid(curve[0] - curve, shares / 100) == pytest.approx(pgi, abs=0.01)
    with pytest.raises(gxai.InputError, match="'case'"):
        gxai.plot.prototype(finished_run, "cases")


@given(
    st.lists(st.tuples(st.integers(0, 20), st.integers(21, 30) | st.integers(0, 20)), min_size=1, max_size=40)
)
def test_no_two_labels_overlap(edges):
    graph = nx.Graph([(0, 99), *((a, b) for a, b in edges if a != b)])
    widths = {node: 20 + 4 * (node % 20) for node in graph}
    centres, size = place(graph, widths, 360)
    for a, b in combinations(graph, 2):
        assert (np.abs(centres[a] - centres[b]) > [(widths[a] + widths[b]) / 2, HEIGHT]).any()
    assert all((centre > 0).all() and (centre < size).all() for centre in centres.values())


def test_a_samples_page_replaces_no_other_file(finished_run):
    with pytest.raises(gxai.InputError, match="not a sample's page"):
        finished_run.explain("S120", models=["mlp"], html=finished_run.path / "manifest.json")


def test_the_answer_is_not_that_of_a_model_at_chance(tmp_path):
    rewired = gxai.simulate_cohort(
        "rewired", seed=50, n_genes=1500, n_active=2, subclass_size=120, reference_size=120
    )
    run = gxai.analyse(
        rewired.data, tmp_path, gene_sets=rewired.groups, network=rewired.network, methods=["ig"]
    )
    (edited := tmp_path / "figures" / "prototype-ig-case-edited.svg").write_text("mine")
    assert "rests on, by gnn + ig" in run.report().read_text("utf-8") and edited.exists()
    assert set(run.table("embedding")["model"]) == {"gnn"}
