"""A GPU gives what the CPU gives. Without one, these are skipped."""

import numpy as np
import pytest
import torch

import gxai
from gxai.attribute.registry import NAMED
from gxai.simulate.planting import made_up

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
STANDARD = ["gcn", "gat", "sage", "gin", "cheb"]
# These draw from torch's generator, which differs between devices.
BY_TORCH = ["pyg-gnnexplainer", "pgexplainer", "graphmask"]


@pytest.fixture(scope="module")
def models(fitted, simulation, halves):
    train, test = halves
    found = {
        name: (
            gxai.GraphClassifier(name, gene_sets=simulation.groups, device="cuda").fit(
                train.frame, train.labels
            ),
            test.frame,
        )
        for name in STANDARD
    }
    background, network = made_up(50)
    train, test = gxai.simulate_cohort(
        "module", kind="private", background=background, network=network
    ).data.split()
    patches = gxai.GNNClassifier(network=network, device="cuda").fit(train.frame, train.labels)
    assert patches.network_.outliers is not None
    return fitted | found | {"patches": (patches, test.frame[test.labels == "case"])}


def used_the_gpu(work):
    torch.cuda.reset_peak_memory_stats()
    before, result = torch.cuda.memory_allocated(), work()
    assert torch.cuda.max_memory_allocated() > before
    return result


@pytest.mark.parametrize("name", ["mlp", "gnn", "paper", *STANDARD])
def test_training(simulation, halves, name):
    (train, test), sets = halves, {"gene_sets": simulation.groups, "device": "cuda"}
    own = {
        "mlp": gxai.MLPClassifier(device="cuda"),
        "gnn": gxai.GNNClassifier(**sets),
        "paper": gxai.GNNClassifier(recipe="paper", **sets),
    }
    model = own.get(name) or gxai.GraphClassifier(name, **sets)
    used_the_gpu(lambda: model.fit(train.frame, train.labels))
    assert model.score(test.frame, test.labels) > 0.9
    assert {each.device.type for each in model.network_.parameters()} == {"cpu"}


@pytest.mark.parametrize("kind", ["Regressor", "Survival"])
@pytest.mark.parametrize("name", ["MLP", "GNN", "Graph"])
def test_training_on_other_outcomes(name, kind):
    cohort = gxai.simulate_cohort("continuous" if kind == "Regressor" else "survival", shift=2.0)
    train, test = cohort.data.split()
    options = {} if name == "MLP" else {"network": cohort.network}
    scores = [
        getattr(gxai, name + kind)(device=device, **options)
        .fit(train.frame, train.outcome)
        .score(test.frame, test.outcome)
        for device in ("cpu", "cuda")
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.05)


@pytest.mark.parametrize("method", NAMED)
@pytest.mark.parametrize("name", ["mlp", "gnn", "products", "patches", "gcn", "gat"])
def test_explaining(models, name, method):
    model, frame = models[name]
    if (NAMED[method].needs_graph and name == "mlp") or {
        "graphmask": name not in STANDARD,
        "attention": name != "gat",
    }.get(method):
        pytest.skip("the method does not suit the model")
    found = used_the_gpu(lambda: gxai.explain(model, frame[-2:], method, device="cuda"))
    assert np.isfinite(found.genes).all(axis=None)
    if method not in BY_TORCH:
        expected = gxai.explain(model, frame[-2:], method)
        for unit in ("genes", "edges") if expected.edges is not None else ("genes",):
            own, other = (getattr(each, unit).to_numpy() for each in (found, expected))
            assert np.linalg.norm(own - other) <= 0.02 * np.linalg.norm(other) + 1e-6


@pytest.mark.parametrize("name", ["gnn", "products", "patches", *STANDARD])
@pytest.mark.parametrize("unit", ["gene", "edge"])
def test_gaps(models, name, unit):
    model, frame = models[name]
    why = gxai.explain(model, frame[-2:])
    found = used_the_gpu(
        lambda: gxai.prediction_gaps(model, frame[-2:], why, unit=unit, n_points=40, device="cuda")
    )
    assert np.allclose(found, gxai.prediction_gaps(model, frame[-2:], why, unit=unit, n_points=40), atol=2e-3)


@pytest.mark.parametrize("method", ["occlusion", "kernelshap", "sobol"])
def test_pathways_as_units(fitted, simulation, method):
    model, frame = fitted["gnn"]
    found, expected = (
        gxai.explain(
            model, frame[-2:], method, pathways=simulation.groups, unit="pathway", device=device
        ).pathways
        for device in ("cuda", "cpu")
    )
    assert np.allclose(found, expected, atol=0.01 * expected.abs().max(axis=None))


def test_whole_commands(simulation, tmp_path):
    common = {
        "gene_sets": simulation.groups,
        "reference": "reference",
        "holdout": 0.4,
        "report": False,
        "device": "cuda",
    }
    run = gxai.analyse(
        simulation.data, tmp_path / "run", models=["mlp", "gnn", "gcn"], truth=simulation.truth, **common
    )
    assert run.table("recovery").query("metric == 'fa' and scope == 'global'")["value"].min() > 0.9
    assert run.explain("S120", counterfactual=True, device="cuda")["predicted"] == "case"
    assert len(run.interactions(models=["gnn"], device="cuda"))
    assert run.validate(methods=["ig"], n_repeats=3, device="cuda")["performance"][0]["p"] < 0.05
    results = gxai.benchmark(simulation, models="gcn", methods="ig", seeds=1, n_samples=3, device="cuda")
    assert results.query("method == 'ig' and metric == 'fa'")["value"].min() > 0.8
