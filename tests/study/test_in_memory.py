"""gxai in a notebook."""

import subprocess
import sys
from types import SimpleNamespace

import anndata
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

import gxai


def test_a_layer_of_an_anndata_that_lists_its_x_among_the_layers(simulation):
    frame = simulation.data.frame
    layers = {None: 0 * frame.to_numpy(), "counts": frame.to_numpy()}
    cells = SimpleNamespace(X=layers[None], layers=layers, obs=frame[[]], var=frame.T[[]], raw=None)
    assert np.array_equal(gxai.read(cells, layer="Counts").frame, frame)


def test_an_anndata_a_decoupler_table_and_a_networkx_graph(simulation, tmp_path):
    frame = simulation.data.frame
    obs = pd.DataFrame(
        {
            "tissue": simulation.data.labels,
            "age": np.arange(120) + 0.5,
            "site": ["007", "a/b"] * 60,
            "label": True,
        }
    )
    cells = anndata.AnnData(sparse.csr_matrix(frame), obs, pd.DataFrame(index=frame.columns))
    sets = (
        pd.Series(dict(simulation.groups))
        .explode()
        .rename_axis("source")
        .reset_index(name="target")
        .assign(weight=1)
    )
    network = nx.from_pandas_edgelist(simulation.network)
    run = gxai.analyse(
        cells,
        tmp_path,
        label_column="tissue",
        pathways=sets,
        network=network,
        models=["gnn"],
        methods=["ig"],
        folds=2,
        report=False,
    )
    assert run.classifier("gnn").graph_.pairs.shape == (network.number_of_edges(), 2) and cells.obs.equals(
        obs
    )
    scored, explained = run.to_anndata(), run.table("subtypes")["sample"].iloc[0]
    assert scored.obs[list(obs)].astype(obs.dtypes).equals(obs) and scored.obs["age"].dtype == float
    scores, module = (
        scored.to_df("gnn_ig").loc[explained],
        run.table("modules").query("`class` == 'case' and module == 1")["gene"],
    )
    assert scored.obsm["gnn_ig_pathways"].loc[explained, "group_01"] == pytest.approx(
        scores[list(simulation.groups["group_01"])].sum(), rel=1e-4
    )
    assert scored.obsm["gnn_ig_modules"].loc[explained, "case 1"] == pytest.approx(
        scores[module].sum(), rel=1e-4
    )
    best = run.table("genes").query("model == 'gnn' and `class` == 'case'")["gene"].iloc[0]
    assert best in run._repr_html_() and "Balanced accuracy" in run._repr_html_()


def test_a_frame_gives_what_its_file_does(simulation, cohort):
    frame, labels = simulation.data.frame, simulation.data.labels
    from_file = gxai.read(cohort / "expression.tsv", labels=cohort / "samples.tsv", label_column="class")
    for data in (
        gxai.read(frame.T, labels=labels[::-1]),
        gxai.read(frame.assign(kind=labels), label_column="kind"),
    ):
        assert (
            data.frame.equals(from_file.frame)
            and data.labels.equals(from_file.labels)
            and data.scale == "counts"
        )


def test_a_grid_search_tunes_real_hyperparameters(halves):
    train, _ = halves
    search = GridSearchCV(gxai.MLPClassifier(), {"hidden": [3, (4, 2)]}, cv=2).fit(train.frame, train.labels)
    assert search.best_estimator_.network_.widths[:-1] == tuple(np.ravel(search.best_params_["hidden"]))
    assert list(search.feature_names_in_) == list(train.frame) and search.n_features_in_ == 300
    weak, strong = (
        gxai.LinearClassifier(penalty=each).fit(X=train.frame, y=train.labels).network_.readout.weight.norm()
        for each in (0.01, 10)
    )
    assert weak > 5 * strong


@pytest.mark.parametrize("network", ["Linear", "MLP", "GNN"])
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_scikit_learns_checks(network, kind):
    results = check_estimator(getattr(gxai, network + kind)(), on_skip=None)
    assert sum(each["status"] == "passed" for each in results) > 40


def test_explaining_a_saved_run_imports_no_slow_library(finished_run):
    code = f"import sys, gxai; gxai.load({str(finished_run.path)!r}).explain('S120'); print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], check=True, capture_output=True, text=True
    ).stdout.split()
    assert not {"torch_geometric", "sklearn", "scipy.stats", "matplotlib"} & set(modules)
