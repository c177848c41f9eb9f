"""Whole runs of the standard architectures, and of the user's own models."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch_geometric.nn import BatchNorm, SAGEConv

import gxai

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
SMALL = {"n_genes": 60, "n_active": 1, "subclass_size": 30, "reference_size": 30, "active_alpha": 20.0}


class Mine(nn.Module):
    def __init__(self, n_genes, n_outputs):
        super().__init__()
        self.conv, self.norm, self.last = SAGEConv(1, 4), BatchNorm(4), nn.Linear(4 * n_genes, n_outputs)

    def forward(self, x, edge_index, batch):
        states = nn.functional.dropout(self.norm(self.conv(x, edge_index)).relu(), 0.1, self.training)
        return self.last(states.view(-1, self.last.in_features))


def models():
    return {"mine": gxai.GraphClassifier(Mine, epochs=3), "my forest": RandomForestClassifier(10)}


@pytest.fixture(scope="module")
def small():
    return gxai.simulate_cohort("simu-a", seed=50, **SMALL)


@pytest.fixture(scope="module")
def own_run(small, made_once):
    options = {"gene_sets": small.groups, "truth": small.truth, "reference": "reference", "folds": 2}
    return made_once("own", lambda out: gxai.analyse(small.data, out, models=models(), **options))


@pytest.fixture
def copy(own_run, tmp_path):
    return shutil.copytree(own_run.path, tmp_path / "copy", ignore=shutil.ignore_patterns("report.html"))


def test_each_gets_the_methods_that_suit_it_with_gaps_and_agreement(own_run):
    assert own_run.table("performance")["value"].min() > 0.9
    found = (
        own_run.table("recovery").query("metric == 'fa' and scope == 'global'").set_index(["model", "method"])
    )
    assert list(found.index) == [("mine", "ig"), ("mine", "gnnexplainer"), ("my forest", "occlusion")]
    assert (found["value"] > found["chance"]).all() and found["value"]["mine"].min() > 0.9
    gaps = own_run.table("metrics").query("unit == 'gene' and scope == 'local'")
    gaps = gaps.pivot_table("value", ["model", "method"], "metric")
    assert len(gaps) == 3 and (gaps["pgi"] > gaps["pgr"]).all()
    assert own_run.to_networkx("case", top=10).number_of_edges() == 10


def test_it_reports_and_exports_without_the_code(copy, cli):
    run = gxai.load(copy)
    page = run.report().read_text("utf-8")
    assert "RandomForestClassifier" in page and "my forest model" in page and len(run.export()) > 3
    assert "my forest_occlusion" in run.to_anndata().layers
    assert not [path for path in copy.rglob("*") if path.suffix in (".pkl", ".pt", ".py", ".joblib")]
    for command in (("explain", copy, "--sample", run.table("predictions")["sample"][0]), ("validate", copy)):
        assert "models={'mine'" in " ".join(cli(*command, status=2).output.split())


def test_with_the_code_it_explains_applies_and_compares(copy, small):
    run = gxai.load(copy, models=models())
    then = run.table("predictions").set_index(["model", "sample"])["probability"]
    found = run.explain(sample := small.data.frame.index[0])["explanations"]
    assert [each["method"] for each in found] == ["ig", "gnnexplainer", "occlusion"]
    assert all(each["probability"] == pytest.approx(then[each["model"], sample], abs=1e-4) for each in found)
    assert run.classifier("my forest").score(small.data.frame, small.data.labels) > 0.9
    other = gxai.simulate_cohort(
        "simu-a", seed=50, **SMALL | {"subclass_size": 50, "reference_size": 50}
    ).data
    second = gxai.Dataset(other.frame.rename("N{}".format), other.labels.rename("N{}".format))
    assert min(each["value"] for each in run.apply(second, "second")["performance"]) > 0.9
    assert run.signature(size=5, model="my forest")["signature"]
    assert len(run.compare(["occlusion"])["methods"]) == 4


@pytest.mark.slow
def test_it_validates(copy):
    run = gxai.load(copy, models=models())
    verdict = run.validate(methods=["ig", "occlusion"], n_shuffles=19, n_repeats=3)["verdict"]
    assert "mine model" in verdict and (run.table("performance")["p"] == 0.05).all()
    assert set(run.table("genes").dropna(subset="q")["model"]) == {"mine", "my forest"}


def test_another_model_under_the_same_name_is_refused(copy):
    class Changed(Mine):
        def forward(self, x, edge_index, batch):
            return super().forward(0.1 * x, edge_index, batch)

    Changed.__name__ = "Mine"
    with pytest.raises(gxai.InputError, match="max_depth=None"):
        gxai.load(copy, models={"my forest": RandomForestClassifier(10, max_depth=1)})
    with pytest.raises(gxai.InputError, match="n_estimators=10"):
        gxai.load(copy, models={"my forest": RandomForestClassifier(11)})
    with pytest.raises(gxai.InputError, match="no longer predicts"):
        gxai.load(copy, models={"mine": gxai.GraphClassifier(Changed, epochs=3)}).classifier("mine")


def test_a_standard_architecture_needs_no_code(cli, cohort, tmp_path):
    arguments = (
        "--labels",
        cohort / "samples.tsv",
        "--label-column",
        "class",
        "--gene-sets",
        cohort / "groups.gmt",
    )
    shape = ("--model", "GIN", "--layers", 1, "--width", 4, "--holdout", 0.2, "--method", "ig")
    cli("run", cohort / "expression.tsv", *arguments, *shape, "--out", tmp_path)
    run = gxai.load(tmp_path)
    assert run.classifier("gin").network_[0].model.readout.weight.shape == (2, 4 * 300)
    then = run.table("predictions").iloc[0]
    assert run.explain(then["sample"])["probability"] == pytest.approx(then["probability"], abs=1e-4)
    assert "1 PyTorch Geometric layer" in (tmp_path / "report.html").read_text("utf-8")


def test_a_number_and_a_graph_of_its_own(small, tmp_path):
    true = small.truth.subclasses["subclass_1"].genes
    frame = small.data.frame
    data = gxai.Dataset(frame, outcome=np.log1p(frame[true[0]]))
    own = {
        "a": gxai.GraphClassifier(gene_sets={"few": true[:4]}),
        "b": RandomForestRegressor(10),
        "gcn": "gcn",
    }
    run = gxai.analyse(data, tmp_path, models=own, gene_sets=small.groups, holdout=0.3)
    assert [len(run.classifier(name).graph_.pairs) for name in ("a", "gcn")] == [6, 270]
    assert run.table("performance")["value"].min() > 0.5


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"../up": LogisticRegression()}, "cannot be called"),
        ({"a": LogisticRegression}, "no estimator"),
        ({"a": Mine}, "GraphClassifier"),
        ({"a": RandomForestRegressor()}, "Give a classifier"),
        ({"a": gxai.MLPClassifier(recipe="paper")}, "share their 'recipe'"),
        ([LogisticRegression(), LogisticRegression()], "one name"),
    ],
)
def test_what_cannot_run_is_refused_before_anything_is_written(small, tmp_path, given, cause):
    with pytest.raises(gxai.InputError, match=cause):
        gxai.analyse(small.data, tmp_path / "run", models=given)
    assert not (tmp_path / "run").exists()


def test_each_models_links_and_modules_are_judged_on_its_own_graph(small, tmp_path):
    def tables(name, **models):
        options = {"reference": "reference", "methods": ["ig"], "holdout": 0.4, "report": False}
        run = gxai.analyse(small.data, tmp_path / name, models=models, **options)
        return [
            run.table(each).query("model == 'second'").to_numpy().tolist() for each in ("edges", "modules")
        ]

    genes = small.data.frame.columns
    chain = pd.DataFrame({"source": genes[:-1], "target": genes[1:]})
    first, second = gxai.GNNClassifier(network=chain[:5]), gxai.GNNClassifier(network=chain)
    edges, modules = tables("alone", second=second)
    assert modules and tables("both", first=first, second=second) == [edges, modules]


def test_gene_sets_that_only_a_model_knows_call_no_module(small, tmp_path):
    models = {"mine": gxai.GNNClassifier(gene_sets=small.groups)}
    run = gxai.analyse(small.data, tmp_path, models=models, methods=["ig"], holdout=0.4, report=False)
    assert set(run.table("modules")["q"]) == {1}
