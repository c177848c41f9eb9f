from copy import deepcopy
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
import torch
from captum import attr
from captum.attr._utils.lrp_rules import GammaRule
from torch import nn

import gxai
from gxai.attribute.outputs import OUTPUTS


def frame_of(n_genes):
    values = np.random.default_rng(0).standard_normal((30, n_genes), np.float32)
    return pd.DataFrame(values).add_prefix("G").add_prefix("S", axis=0)


def perceptron(n_out):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(12, 16), nn.ReLU(), nn.Linear(16, 8), nn.ReLU(), nn.Linear(8, n_out))


FRAME = frame_of(12)
X = torch.tensor(FRAME.to_numpy())


def explained(network, method, frame=FRAME, rows=slice(3), **options):
    model = gxai.wrap(network, frame, returns="logits")
    why = gxai.explain(model, frame[rows], method, target=model.classes_[1], baseline=frame[-1:], **options)
    return why.genes.to_numpy()


@pytest.mark.parametrize("n_out", [1, 3])
@pytest.mark.parametrize(
    "kind", [attr.LRP, attr.DeepLift, attr.DeepLiftShap, attr.GuidedBackprop, attr.Deconvolution]
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_class_that_looks_inside_sees_the_whole_network(kind, n_out):
    baselines = {attr.DeepLift: [X[-1:]], attr.DeepLiftShap: [X[[-1, -1]]]}.get(kind, [])
    own = kind(perceptron(n_out)).attribute(X[:3].clone(), *baselines, target=n_out // 2).detach()
    assert np.allclose(explained(perceptron(n_out), kind, output="logit"), own, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("linear", attr.LRP), ("mlp", attr.LRP), ("gnn", attr.GuidedBackprop), ("products", attr.Deconvolution)],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_and_the_whole_of_gxais_own(fitted, name, kind):
    model, frame = fitted[name]
    network = deepcopy(model.network_)
    plain = nn.Sequential(network.readout, *network.head) if kind is attr.LRP else network
    own = kind(plain).attribute(model.preprocess(frame[:2]), target=1).detach()
    why = gxai.explain(model, frame[:2], kind, target=model.classes_[1], output="logit")
    assert own.any() and np.allclose(why.genes, own, atol=1e-4)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_lrp_keeps_a_users_rules_for_every_sample():
    network = perceptron(3)
    network[2].rule = GammaRule()
    own = attr.LRP(deepcopy(network)).attribute(X[:3].clone(), target=1).detach()
    assert np.allclose(explained(network, attr.LRP, output="logit"), own, atol=1e-5)


@pytest.mark.parametrize("output", ["log-odds", "probability", "log-probability"])
def test_the_recorded_output_is_the_one_explained(output):
    network = perceptron(3)
    network[-1].weight.data *= 20
    # With ReLUs alone, LRP's plain rule is the gradient times the input.
    expected = explained(network, attr.InputXGradient, output=output)
    assert np.allclose(explained(network, attr.LRP, output=output), expected, atol=1e-4)
    values = OUTPUTS[output](network(X), 1).detach()
    assert np.allclose(
        explained(network, attr.DeepLift, output=output).sum(axis=1), values[:3] - values[-1], atol=1e-4
    )


def test_lrp_refuses_what_it_has_no_rule_for(fitted):
    model, frame = fitted["gnn"]
    with pytest.raises(gxai.InputError, match="has no rule"):
        gxai.explain(model, frame[:1], attr.LRP)
    with pytest.raises(gxai.InputError, match="no rule for a probability"):
        gxai.explain(gxai.wrap(perceptron(3).append(nn.Softmax(1)), FRAME), FRAME[:1], attr.LRP)


@pytest.mark.parametrize(
    ("kind", "n_genes"),
    [
        (attr.KernelShap, 100),
        (attr.Lime, 100),
        (attr.GradientShap, 100),
        (attr.Occlusion, 40),
        (attr.ShapleyValueSampling, 40),
        (attr.ShapleyValues, 4),
    ],
)
def test_a_sampling_class_finds_a_linear_models_terms(kind, n_genes):
    torch.manual_seed(0)
    frame, network = frame_of(n_genes), nn.Linear(n_genes, 1)
    terms = network.weight.detach().numpy() * (frame[:1].to_numpy() - frame[-1:].to_numpy())
    assert np.allclose(explained(network, kind, frame, slice(1)), terms, atol=3e-3 * np.abs(terms).max())


@pytest.mark.parametrize(
    ("kind", "n_genes", "options", "message"),
    [
        (attr.KernelShap, 1001, {}, "gxai's own 'kernelshap'"),
        (attr.Lime, 1001, {}, "gxai's own 'lime'"),
        (attr.ShapleyValues, 12, {}, "gxai's own 'kernelshap'"),
        (attr.Lime, 40, {"n_samples": 25}, "gives noise"),
        (attr.FeaturePermutation, 12, {}, "cannot explain one sample"),
    ],
)
def test_what_would_give_noise_or_never_end_is_refused(kind, n_genes, options, message):
    with pytest.raises(gxai.InputError, match=message):
        explained(nn.Linear(n_genes, 1), kind, frame_of(n_genes), **options)


def test_work_on_the_cpu_never_seeds_cuda(monkeypatch, simulation, halves):
    seeding = Mock()
    for name in ("manual_seed", "manual_seed_all", "seed", "seed_all", "set_rng_state", "set_rng_state_all"):
        monkeypatch.setattr(torch.cuda, name, seeding)
    torch.manual_seed(0)
    assert seeding.called  # so the mock would notice
    seeding.reset_mock()
    train, test = halves
    for model in (
        gxai.MLPClassifier(device="cpu"),
        gxai.GNNClassifier(gene_sets=simulation.groups, device="cpu"),
    ):
        model.fit(train.frame, train.labels)
        for method in ("ig", "smoothgrad", attr.GradientShap):
            gxai.explain(model, test.frame[:1], method)
    gxai.explain(model, test.frame[:1], "gnnexplainer")
    seeding.assert_not_called()
