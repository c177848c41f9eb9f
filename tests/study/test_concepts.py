import json

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import gxai
from gxai.models.recipes import RECIPES, Recipe


@pytest.fixture(scope="module")
def subclassed():
    return gxai.simulate_cohort(
        "simu-b", seed=50, n_genes=1000, subclass_size=60, reference_size=60, active_alpha=14.0
    )


@pytest.fixture(scope="module")
def run(subclassed, tmp_path_factory):
    arguments = {"reference": "reference", "gene_sets": subclassed.groups, "methods": ["ig"], "report": False}
    return gxai.analyse(subclassed.data, tmp_path_factory.mktemp("concepts"), holdout=0.4, **arguments)


def strongest(run, where):
    samples = run.table("concept_samples").query(f"`class` == 'case' and {where}")
    return samples.pivot(index="sample", columns="concept", values="value").idxmax(axis=1)


def agreement(assigned, subclassed):
    return adjusted_rand_score(assigned.index.map(subclassed.truth.samples), assigned)


@pytest.mark.parametrize(("method", "model"), [("craft", "mlp"), ("craft", "gnn"), ("cockatiel", "mlp")])
def test_concepts_are_the_subclasses_with_their_genes(run, subclassed, method, model):
    result = run.concepts(method=method, models=[model], n_concepts=3)
    where = f"method == '{method}' and model == '{model}' and dictionary == 'nmf'"
    assigned = strongest(run, where)
    assert agreement(assigned, subclassed) > 0.95
    for concept in (each for each in result["concepts"] if each["class"] == "case"):
        planted = subclassed.truth.subclasses[
            subclassed.truth.samples[(assigned == concept["concept"]).idxmax()]
        ]
        genes = run.table("concept_genes").query(
            f"`class` == 'case' and concept == '{concept['concept']}' and {where}"
        )
        assert genes["gene"].head(100).isin(planted.genes).mean() > 0.9 and concept["name"] in planted.groups
    quality = run.table("concept_quality").query(f"`class` == 'case' and {where}").iloc[0]
    assert quality["pgi"] > 1.2 * quality["pgr"] and quality["accuracy_kept"] > 0.95


@pytest.mark.parametrize("crops", ["pathways", "communities"])
@pytest.mark.slow
def test_ace_keeps_planted_segments_and_drops_the_background(run, subclassed, crops):
    found = [
        each
        for each in run.concepts(method="ace", crops=crops, models=["mlp"])["concepts"]
        if each["class"] == "case"
    ]
    true = {group for planted in subclassed.truth.subclasses.values() for group in planted.groups}
    assert len(found) > 1 and all(each["name"] in true for each in found)


@pytest.mark.slow
def test_banks_stand_side_by_side_and_serve_explain(cli, run):
    cli("concepts", run.path, "--model", "gnn", "--dictionary", "sae", "--n-concepts", 4)
    cli("concepts", run.path, "--model", "gnn", "--dictionary", "sae", "--n-concepts", 3)
    assert (
        "importance"
        in cli("concepts", run.path, "--model", "gnn", "--method", "cockatiel", "--crops", "pathways").stdout
    )
    assert len(run.table("concepts").query("dictionary == 'sae'")) == 6
    result = json.loads(cli("explain", run.path, "--sample", "S240", "--model", "gnn", "--json").stdout)
    saved = run.table("concept_samples").query("sample == 'S240' and model == 'gnn'")
    saved = saved.set_index(["method", "dictionary", "concept"])["value"]
    assert {"sae", "nmf"} <= {each["dictionary"] for each in result["concepts"]}
    for each in result["concepts"]:
        assert each["value"] == pytest.approx(
            saved[each["method"], each["dictionary"], each["concept"]], rel=1e-3
        )
    assert all(
        array.dtype != object for path in run.path.glob("concepts/*.npz") for array in np.load(path).values()
    )


@pytest.mark.parametrize("hidden", [(64,), (64, 64)])
def test_one_concept_splits_into_the_subclasses(subclassed, tmp_path, monkeypatch, hidden):
    monkeypatch.setitem(RECIPES, "default", Recipe(hidden=hidden))
    run = gxai.analyse(
        subclassed.data, tmp_path, reference="reference", models=["mlp"], holdout=0.4, report=False
    )
    run.concepts(n_concepts=1, n_subconcepts=3)
    assert agreement(strongest(run, "concept != '1'"), subclassed) > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--method", "ace", "--dictionary", "pca"), "'kmeans'"),
        (("--layer", "readout"), "semi-nmf"),
        (("--layer", "last"), "'hidden'"),
        (("--n-concepts", 0), "1 or more"),
    ],
)
def test_mistakes_are_named(cli, run, arguments, message):
    assert message in cli("concepts", run.path, *arguments, status=2).stderr
