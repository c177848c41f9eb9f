import numpy as np
import pytest

import gxai


def test_the_default_baselines(fitted, halves):
    model, frame = fitted["mlp"]
    train = halves[0]
    means = {name: model.preprocess(train.frame[train.labels == name]).mean(dim=0) for name in model.classes_}
    why = gxai.explain(model, frame, reference="Reference")
    assert (why.target == model.predict(frame)).all()
    assert np.allclose(why.baseline.loc["case"], means["reference"], atol=1e-5)
    assert np.allclose(why.baseline.loc["reference"], means["case"], atol=1e-5)


def test_a_sample_that_is_the_baseline_scores_nothing(fitted):
    model, frame = fitted["gnn"]
    why = gxai.explain(model, frame[:1], baseline=frame[:1])
    assert not why.genes.to_numpy().any() and not why.edges.to_numpy().any()


def test_edges_are_named_and_only_a_graph_has_them(fitted):
    assert gxai.explain(*fitted["mlp"]).edges is None
    assert gxai.explain(*fitted["gnn"]).edges.columns[0] == ("G001", "G002")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "IG2"}, "Did you mean 'ig'"),
        ({"step": 5}, "no option 'step'"),
        ({"steps": 0}, "1 or more"),
        ({"target": "cas"}, "Did you mean 'case'"),
        ({"method": "gnnexplainer"}, "needs a gene graph"),
        ({"seed": -1}, "seed"),
    ],
)
def test_mistakes_are_named(fitted, arguments, message):
    with pytest.raises(gxai.InputError, match=message):
        gxai.explain(*fitted["mlp"], **arguments)
