import os
import runpy
import shutil
import sys
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import settings

import gxai
from gxai.cli.main import main
from gxai.simulate.files import write_simulation

pytest_plugins = ["cohorts"]
SCRIPTS = Path(__file__).parents[1] / "scripts"

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real cohorts beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("../shared/data is missing")
    return folder


@pytest.fixture(scope="session")
def simulation():
    """Two classes of 60 samples, with 6 of 30 groups planted."""
    return gxai.simulate_cohort(
        "simu-a", seed=50, n_genes=300, n_active=3, subclass_size=60, reference_size=60, active_alpha=14.0
    )


@pytest.fixture(scope="session")
def halves(simulation):
    return simulation.data.split()


@pytest.fixture(scope="session")
def rewired():
    return gxai.simulate_cohort(
        "rewired", seed=50, n_genes=200, n_active=3, subclass_size=150, reference_size=150
    )


@pytest.fixture(scope="session")
def fitted(simulation, halves, rewired):
    """Each kind of model with test samples for it. "products" is a GNN whose edges multiply their genes."""
    train, test = halves
    models = {
        "linear": gxai.LinearClassifier(),
        "mlp": gxai.MLPClassifier(),
        "gnn": gxai.GNNClassifier(gene_sets=simulation.groups),
    }
    result = {name: (model.fit(train.frame, train.labels), test.frame) for name, model in models.items()}
    train, test = rewired.data.split()
    model = gxai.GNNClassifier(gene_sets=rewired.groups, network=rewired.network).fit(
        train.frame, train.labels
    )
    assert len(model.network_.graph_layer.interacting)
    return result | {"products": (model, test.frame)}


@pytest.fixture(scope="session")
def cli():
    """Run a command, and check its exit status."""

    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def cohort(simulation, tmp_path_factory):
    """The simulation as files."""
    folder = tmp_path_factory.mktemp("cohort")
    write_simulation(simulation, folder)
    simulation.data.frame.T.to_csv(folder / "expression.tsv", sep="\t", index_label="gene")
    return folder


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """A folder that the first worker to need it makes for all."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, make):
        with FileLock(base / f"{name}.lock"):
            if not (base / name).exists():
                make(base / name)
        return base / name

    return folder


@pytest.fixture(scope="session")
def made_once(once):
    return lambda name, make: gxai.load(once(name, make))


@pytest.fixture(scope="session")
def finished_run(cli, cohort, made_once):
    """A default run, for tests that only read."""
    arguments = (
        *("run", cohort / "expression.tsv", "--labels", cohort / "samples.tsv", "--label-column", "class"),
        *("--reference", "reference", "--gene-sets", cohort / "groups.gmt"),
        *("--truth", cohort / "truth.json", "--holdout", 0.4),
    )
    return made_once("finished", lambda out: cli(*arguments, "--out", out))


@pytest.fixture(scope="session")
def validated_run(finished_run, made_once):
    """The same, validated."""
    return made_once(
        "validated", lambda out: gxai.load(shutil.copytree(finished_run.path, out)).validate(n_repeats=3)
    )


@pytest.fixture
def run_copy(finished_run, tmp_path):
    """The same, for tests that write."""
    return gxai.load(
        shutil.copytree(finished_run.path, tmp_path / "copy", ignore=shutil.ignore_patterns("report.html"))
    )


@pytest.fixture(scope="session")
def plain_gnn():
    """One sample's logits from the GNN's definition, where `sent` is what each edge's two ends send."""

    def logits(model, x, sent):
        layer, ends = model.network_.graph_layer, torch.from_numpy(model.graph_.pairs)
        messages = (sent * layer.edge_weight[:, None]).ravel()
        nodes = (layer.self_weight * x).index_add(0, ends.flip(1).ravel(), messages)
        pairs = sent[layer.interacting]
        links = pairs.prod(dim=1) - layer.bends * pairs.square().sum(dim=1)
        return model.network_.head(model.network_.readout(torch.cat([nodes, links])))

    return logits


@pytest.fixture
def script(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(SCRIPTS)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(tmp_path), *map(str, arguments)])
        runpy.run_path(str(SCRIPTS / f"{name}.py"), run_name="__main__")
        return capsys.readouterr()

    return run
