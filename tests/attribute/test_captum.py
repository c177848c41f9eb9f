import numpy as np
import pytest
from captum import attr

import gxai


@pytest.mark.parametrize("kind", ["mlp", "gnn", "products"])
def test_captums_integrated_gradients_is_gxais(fitted, kind):
    model, frame = fitted[kind]
    theirs = gxai.explain(model, frame[-2:], attr.IntegratedGradients, n_steps=100)
    ours = gxai.explain(model, frame[-2:], output="log-odds", steps=100)
    assert np.allclose(theirs.genes, ours.genes, atol=1e-3) and theirs.method == "captum-integratedgradients"


@pytest.mark.parametrize(
    "method", [attr.DeepLift, attr.DeepLiftShap, attr.GradientShap, attr.FeatureAblation]
)
def test_other_classes_find_the_planted_genes_and_repeat(fitted, simulation, method):
    model, frame = fitted["gnn"]
    why, again = (gxai.explain(model, frame[-4:], method) for _ in range(2))
    assert why.genes.mean().nlargest(20).index.isin(simulation.truth.subclasses["subclass_1"].genes).all()
    assert why.genes.equals(again.genes)
    if method is attr.DeepLift:  # its scores add up only if it found the layers
        complete = gxai.explain(model, frame[-4:], output="logit").genes.sum(axis=1)
        assert np.allclose(
            gxai.explain(model, frame[-4:], method, output="logit").genes.sum(axis=1), complete, rtol=0.02
        )


@pytest.mark.parametrize(
    ("method", "message"),
    [(attr.LayerConductance, "does not fit"), ("captum-deeplfit", "captum-deeplift"), (dict, "no method")],
)
def test_what_does_not_fit_is_refused(fitted, method, message):
    with pytest.raises(gxai.InputError, match=message):
        gxai.explain(fitted["mlp"][0], fitted["mlp"][1][:1], method)


@pytest.mark.slow
def test_a_run_gives_it_gaps_and_prototypes(run_copy):
    (row, _) = (
        each for each in run_copy.compare([attr.DeepLift])["methods"] if each["method"] == "captum-deeplift"
    )
    assert row["pgi"] > row["pgr"] and row["global_fa"] > 0.9
    assert gxai.load(run_copy.path).explain("S001", methods=["captum-deeplift"])["explanations"][0][
        "resemblance"
    ]
