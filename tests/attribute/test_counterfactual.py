import json

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import gxai
from gxai.core.ranking import fewest
from gxai.evidence.scaling import Scaling
from gxai.models.fitted import internals
from gxai.report import sample_words


def cases(fitted, kind, count=6):
    model, frame = fitted[kind]
    return model, frame[model.predict(frame) == "case"][-count:]


@pytest.mark.parametrize("kind", ["linear", "mlp", "gnn", "products"])
def test_every_one_flips_by_planted_genes(fitted, simulation, rewired, kind):
    model, frame = cases(fitted, kind)
    planted = (rewired if kind == "products" else simulation).truth.subclasses["subclass_1"].genes
    found = gxai.counterfactual(model, frame, target="reference")
    assert (model.predict(found) == "reference").all()
    assert (
        found.index.equals(frame.index)
        and found.dtypes.equals(frame.dtypes)
        and (found % 1 == 0).all(axis=None)
    )
    changed = found != frame
    assert (changed[planted].sum(axis=1) >= 0.85 * changed.sum(axis=1)).all()
    assert changed.sum(axis=1).between(1, len(planted) - 1).all()


def test_on_a_linear_model_it_is_the_smallest_set_and_takes_a_real_patients_values():
    random = np.random.default_rng(0)
    labels = np.arange(60) % 2
    frame = pd.DataFrame(random.normal(size=(60, 12)) + labels[:, None], columns=list("abcdefghijkl"))
    linear = LogisticRegression().fit(frame, labels)
    found = gxai.counterfactual(gxai.wrap(linear, frame, labels), frame[1:2], n_neighbours=1)
    own, others = frame.iloc[1], frame[(labels == 0) & (linear.predict(frame) == 0)]
    nearest = others.loc[(others - own).pow(2).sum(axis=1).idxmin()]
    falls = ((nearest - own) * linear.coef_[0]).sort_values()
    needed = falls.index[: (falls.cumsum() > -linear.decision_function(frame[1:2])[0]).sum() + 1]
    assert np.allclose(found.iloc[0], own.mask(own.index.isin(needed), nearest), atol=1e-5)


def test_the_values_are_the_neighbours_own_where_the_model_takes_factors_off(fitted, rewired):
    model, train = fitted["products"][0], rewired.data.split()[0].frame
    fit = internals(model)
    assert not np.allclose(
        fit.training.rows[:3], measured := fit.training.as_measured(np.arange(3), fit.preprocessor), atol=0.05
    )
    values = train.to_numpy()
    assert (
        np.median(np.abs(fit.preprocessor.undone(measured[0], values[:1]) - values[0, fit.preprocessor.kept]))
        == 0
    )


@pytest.mark.parametrize("take_logarithm", [True, False])
@pytest.mark.parametrize(
    "scaling",
    [
        Scaling("counts"),
        Scaling("linear", unit=1e4),
        Scaling("log", base="log2"),
        Scaling("log", base="ln", unit=1.4427, floor=0.0),
        Scaling("log", unit=3.3219, floor=-2.0),
    ],
)
def test_every_scale_is_undone(scaling, take_logarithm):
    values, sizes = np.array([[0, 0.5, 3, 9]], np.float32), np.array([1.7])
    applied = scaling.applied(values, sizes, take_logarithm)
    assert np.allclose(scaling.undone(applied, sizes, take_logarithm), values, atol=1e-4)


def test_the_frames_order_kinds_and_other_columns_stay(fitted):
    model, frame = cases(fitted, "mlp", 2)
    given = frame.iloc[:, ::-1].astype(int).assign(other=1.5)
    found = gxai.counterfactual(model, given)
    assert found.dtypes.equals(given.dtypes) and (found["other"] == 1.5).all()
    assert np.allclose(found[frame.columns], gxai.counterfactual(model, frame))
    assert gxai.counterfactual(model, frame, target="CASE").equals(frame)


def test_a_missing_value_stays_missing_unless_it_moves(fitted, simulation):
    model, frame = cases(fitted, "mlp", 1)
    gene = frame.columns.difference(simulation.truth.subclasses["subclass_1"].genes)[0]
    found = gxai.counterfactual(model, frame.assign(**{gene: np.nan}))
    assert model.predict(found) == "reference" and found[gene].isna().all()


def test_whole_pathways(fitted, simulation):
    model, frame = cases(fitted, "gnn", 3)
    found = gxai.counterfactual(model, frame, pathways=simulation.groups)
    assert (model.predict(found) == "reference").all()
    for sample, names in found.attrs["pathways"].items():
        genes, changed = (
            {gene for name in names for gene in simulation.groups[name]},
            found.loc[sample] != frame.loc[sample],
        )
        assert set(names) < set(simulation.truth.subclasses["subclass_1"].groups)
        assert set(frame.columns[changed]) <= genes and changed.sum() >= 0.8 * len(genes)


def test_what_cannot_flip_is_refused(fitted, simulation):
    model, frame = cases(fitted, "gnn", 1)
    idle = {
        name: genes
        for name, genes in simulation.groups.items()
        if name not in simulation.truth.subclasses["subclass_1"].groups
    }
    with pytest.raises(gxai.InputError, match=f"{frame.index[0]}.* do not change"):
        gxai.counterfactual(model, frame, pathways=idle)
    with pytest.raises(gxai.InputError, match="labels"):
        gxai.counterfactual(gxai.wrap(torch.nn.Linear(300, 2), frame), frame)
    number = gxai.LinearRegressor().fit(simulation.data.frame, np.arange(120.0))
    with pytest.raises(gxai.InputError, match="number or survival"):
        gxai.counterfactual(number, frame)


def test_a_refusal_names_every_sample_to_drop(fitted, simulation):
    model, stuck = cases(fitted, "gnn", 7)
    others = simulation.data.frame[model.predict(simulation.data.frame) == "reference"][:2]
    planted = simulation.truth.subclasses["subclass_1"].groups
    idle = {name: genes for name, genes in simulation.groups.items() if name not in planted}
    with pytest.raises(gxai.InputError, match="Drop those from the frame, and the other 2") as refusal:
        gxai.counterfactual(model, frame := pd.concat([stuck, others]), "reference", pathways=idle)
    named = [sample for sample in frame.index if repr(sample) in str(refusal.value)]
    assert named == list(stuck.index) and len(named) == 7
    assert gxai.counterfactual(model, frame.drop(named), "reference", pathways=idle).equals(others)


@given(st.integers(1, 5000), st.integers(0, 5000))
def test_the_search_finds_the_first_count_that_is_enough(least, most):
    assert fewest(lambda counts: counts >= least, most) == (least if least <= most else None)


def test_the_command(cli, finished_run, simulation, tmp_path):
    sample = finished_run.table("predictions").query("split == 'test' and label == 'case'")["sample"].iloc[0]
    asked = "explain", finished_run.path, "--sample", sample, "--counterfactual"
    result = json.loads(cli(*asked, "--json", "--html", tmp_path / "page.html").stdout)
    change, row = result["counterfactual"], simulation.data.frame.loc[[sample]]
    genes = change["by_genes"]["genes"]
    assert [each["from"] for each in genes] == [row[each["gene"]].item() for each in genes]
    moved = row.assign(**{each["gene"]: each["to"] for each in genes})
    assert change["target"] == "reference" == finished_run.classifier(change["model"]).predict(moved)
    for text in (cli(*asked).stdout, (tmp_path / "page.html").read_text("utf-8")):
        assert all(
            words in text
            for words in (
                "no treatment",
                f"With {len(genes)} of its 300 genes",
                "whole pathways",
                genes[0]["gene"],
            )
        )
        assert "hundreds" not in text
    change["by_genes"]["genes"] = genes * 20
    assert "It takes hundreds of genes" in " ".join(sample_words.counterfactual(change))


def test_explain_says_how_many_genes_would_keep_the_prediction(finished_run, simulation):
    sample = finished_run.table("predictions").query("split == 'test' and label == 'case'")["sample"].iloc[0]
    (entry,) = finished_run.explain(sample, methods=["gnnexplainer"], top=300)["explanations"]
    model, count = finished_run.classifier("gnn"), entry["subgraph"]["n_keeping"]
    row = simulation.data.frame.loc[[sample]]
    start = torch.tensor(gxai.explain(model, row, reference="reference").baseline.to_numpy())
    for size, expected in ((count, 0), (count - 1, 1)):
        is_kept = torch.tensor(model.genes_.isin([each["gene"] for each in entry["genes"][:size]]))
        assert model.network_(model.preprocess(row).where(is_kept, start)).argmax() == expected
    assert f"Its best {count} of 300 genes would keep" in sample_words.subgraph(entry)
    (other,) = finished_run.explain(sample, methods=["gnnexplainer"], target="reference")["explanations"]
    assert other["subgraph"]["n_keeping"] is None and "baseline itself" not in sample_words.subgraph(other)
