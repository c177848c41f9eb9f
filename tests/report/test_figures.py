import shutil
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from sklearn.metrics import silhouette_score

import gxai
from gxai.report import page
from gxai.report.account import Replication
from gxai.report.layout import HEIGHT, place
from gxai.report.words import q_text


def test_every_figures_example_draws_on_the_given_axes(validated_run, simulation, fitted, tmp_path):
    run = gxai.load(
        shutil.copytree(validated_run.path, tmp_path / "run", ignore=shutil.ignore_patterns("report.html"))
    )
    settings, names = (
        dict(mpl.rcParams),
        {"gxai": gxai, "run": run, "model": fitted["gnn"][0], "data": simulation.data},
    )
    run.concepts(models=["mlp"], n_concepts=2)
    run.signature(model="mlp")
    for name in set(gxai.plot.__all__) - {"survival", "predicted_against_observed", "main_figure"}:
        ax, example = (
            Figure().subplots(),
            getattr(gxai.plot, name).__doc__.partition(">>> drawn = ")[2].strip(),
        )
        assert eval(example[:-1] + ", ax=ax)", names | {"ax": ax}) is ax and ax.has_data()
    assert dict(mpl.rcParams) == settings
    saved = list(run.path.glob("figures/*.svg"))
    assert len(saved) > 20 and all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in saved)


def test_rows_and_colours_can_be_chosen(finished_run, fitted):
    model, frame = fitted["mlp"]
    why = gxai.explain(model, frame[:2])
    best = why.genes.iloc[1].nlargest(3)
    ax = gxai.plot.contributions(why, sample=frame.index[1], rows=3)
    arrows = np.where(
        model.preprocess(frame[1:2]).numpy()[0] >= why.baseline.loc[why.target.iloc[1]].to_numpy(), "↑", "↓"
    )
    assert [each.get_text() for each in ax.get_yticklabels()] == [
        f"{gene} {arrows[model.genes_.get_loc(gene)]}" for gene in best.index
    ]
    assert [each.get_width() for each in ax.patches] == pytest.approx(best.tolist())
    assert [
        each.get_text() for each in gxai.plot.pathway_map(finished_run, rows=["group_03"]).get_yticklabels()
    ] == ["group_03"]
    assert {
        each.get_text() for each in gxai.plot.embedding(finished_run, colour="subclass").get_legend().texts
    } == {"reference", "subclass_1"}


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
    assert (
        all((centre > 0).all() and (centre < size).all() for centre in centres.values()) and size[0] <= 360.01
    )


def test_a_samples_page_replaces_no_other_file(finished_run):
    with pytest.raises(gxai.InputError, match="part of a run"):
        finished_run.explain("S120", models=["mlp"], html=finished_run.path / "manifest.json")


@pytest.mark.slow
def test_the_answer_is_not_that_of_a_model_at_chance(tmp_path):
    rewired = gxai.simulate_cohort(
        "rewired", seed=50, n_genes=1500, n_active=2, subclass_size=120, reference_size=120
    )
    run = gxai.analyse(
        rewired.data, tmp_path, gene_sets=rewired.groups, network=rewired.network, methods=["ig"], folds=3
    )
    (edited := tmp_path / "figures" / "prototype-ig-case-edited.svg").write_text("mine")
    assert "The genes are ranked by the GNN" in run.report().read_text("utf-8") and edited.exists()
    assert set(run.table("embedding")["model"]) == {"gnn"}


@pytest.mark.slow
def test_a_signature_draws_only_its_own_figure_and_those_that_were_edited(
    finished_run, tmp_path, monkeypatch
):
    run, drawn, to_svg = gxai.load(shutil.copytree(finished_run.path, tmp_path / "run")), [], page.to_svg
    monkeypatch.setattr(page, "to_svg", lambda ax, name, title: drawn.append(name) or to_svg(ax, name, title))
    (run.path / "figures/main-case.svg").write_text("<svg><script>edited</script></svg>")
    run.signature(model="mlp", size=5)
    kept = (run.path / "report.html").read_bytes()
    assert sorted(drawn) == ["main-case", "signature"] and kept == run.report().read_bytes()


def test_the_map_of_expression_shows_a_batch_that_the_gnn_takes_off(tmp_path):
    random = np.random.default_rng(0)
    batch, labels = pd.Series(np.arange(80) % 2).rename("S{}".format), np.repeat(["a", "b"], 40)
    values = random.normal(8, 1, (80, 200)) + np.outer(batch, random.normal(0, 2, 200))
    values[:40, :10] += 1.5
    data = gxai.Dataset(pd.DataFrame(values, batch.index).add_prefix("G"), pd.Series(labels, batch.index))
    run = gxai.analyse(data, tmp_path, models=["gnn"], methods=["ig"], folds=2)
    points = run.table("embedding").query("space == 'expression'")
    assert silhouette_score(points[["x", "y"]], batch[points["sample"]]) > 0.5


@pytest.mark.parametrize(
    ("n_measured", "n_replicated", "chance", "confirms"),
    [(100, 1, 0, False), (100, 25, 0.21, False), (100, 60, 0.21, True), (0, 0, 0, False)],
)
def test_a_cohort_confirms_only_clearly_beyond_chance(n_measured, n_replicated, chance, confirms):
    assert Replication("case", 100, n_measured, n_replicated, chance, []).confirms == confirms


@pytest.mark.parametrize(
    ("q", "text"), [(0.0499, "0.0499"), (0.049996, "0.0499"), (0.05, "0.05"), (0.0123, "0.012")]
)
def test_rounding_never_takes_a_q_over_the_level(q, text):
    assert q_text(q) == text
