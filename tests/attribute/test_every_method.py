"""One suite for every registered method. A new method fails here until it has an oracle."""

from itertools import combinations
from math import comb

import captum.attr as captum
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from torch import nn

import gxai
from gxai.attribute import question
from gxai.attribute.registry import METHODS
from gxai.probes.choice import plain_probe

N_GENES = 6
GENERAL = [name for name, method in METHODS.items() if not method.needs_graph]
PERTURBING = [name for name, method in METHODS.items() if method.perturbs_pathways]


def close(found, expected, share=1e-3):
    found, expected = np.asarray(found), np.asarray(expected)
    assert np.abs(expected).max() > 0 and np.abs(found - expected).max() <= share * np.abs(expected).max()


def toy(n_genes):
    """A smooth, clearly non-linear network, one sample and a baseline."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(n_genes, 8), nn.Tanh(), nn.Linear(8, 3)).requires_grad_(False)
    return network, 2 * torch.randn(1, n_genes), torch.randn(1, n_genes)


NETWORK, X, BASELINE = toy(N_GENES)


def explained(method, network=NETWORK, x=X, baseline=BASELINE, **options):
    model = gxai.wrap(network, pd.DataFrame(baseline))
    return gxai.explain(
        model, pd.DataFrame(x), method, **{"target": 1, "output": "logit"} | options
    ).genes.iloc[0]


def at(kept, network=NETWORK, x=X, baseline=BASELINE):
    return network(baseline.lerp(x, torch.as_tensor(np.array(kept)).float()))[:, 1].double().numpy()


def subsets(n_genes):
    return np.arange(2**n_genes)[:, None] >> np.arange(n_genes) & 1


def shapley(n_genes=N_GENES, **where):
    values = at(subsets(n_genes), **where)
    return [
        sum(
            (values[(key := sum(1 << each for each in others)) | 1 << gene] - values[key])
            / comb(n_genes - 1, size)
            for size in range(n_genes)
            for others in combinations(set(range(n_genes)) - {gene}, size)
        )
        / n_genes
        for gene in range(n_genes)
    ]


def tunnel(kind):
    method = captum.NoiseTunnel(captum.Saliency(NETWORK))
    return method.attribute(X, nt_type=kind, nt_samples=20_000, stdevs=0.5, target=1, abs=False)[0]


def rise():
    kept = subsets(N_GENES)
    return [at(kept[kept[:, gene] == 1]).mean() - at(kept).mean() for gene in range(N_GENES)]


def lime(distance=lambda kept: 1 - np.sqrt(kept.mean(axis=1))):
    """Every mask, weighted by the kernel and by its chance when the share removed is uniform."""
    kept = subsets(N_GENES)
    roots = np.sqrt(
        np.exp(-((distance(kept) / 0.5) ** 2)) / [comb(N_GENES, size) for size in kept.sum(axis=1)]
    )
    return np.linalg.lstsq(np.c_[kept, np.ones(len(kept))] * roots[:, None], at(kept) * roots)[0][:-1]


def sobol():
    return stats.sobol_indices(func=lambda kept: at(kept.T), n=4096, dists=[stats.uniform()] * N_GENES, rng=0)


NOISY = {"n_draws": 20_000, "noise": 0.5}
ORACLES = {
    "ig": ({}, lambda: captum.IntegratedGradients(NETWORK).attribute(X, BASELINE, 1)[0], 1e-4),
    "saliency": ({}, lambda: captum.Saliency(NETWORK).attribute(X, 1)[0], 1e-5),
    "gradient-input": ({}, lambda: captum.InputXGradient(NETWORK).attribute(X, 1)[0].detach(), 1e-5),
    "smoothgrad": (NOISY, lambda: tunnel("smoothgrad"), 0.02),
    "squaregrad": (NOISY, lambda: tunnel("smoothgrad_sq"), 0.03),
    "vargrad": (NOISY, lambda: tunnel("vargrad"), 0.05),
    "gradientshap": (
        NOISY,
        lambda: captum.GradientShap(NETWORK).attribute(X, BASELINE, 20_000, 0.5, target=1)[0],
        0.08,  # Captum's noise is in the difference from the baseline too
    ),
    "occlusion": ({}, lambda: captum.FeatureAblation(NETWORK).attribute(X, BASELINE, 1)[0], 1e-5),
    "rise": ({"n_draws": 100_000}, rise, 0.03),
    "lime": ({"n_draws": 100_000}, lime, 0.02),
    "kernelshap": ({}, shapley, 1e-4),
    "sobol": ({"n_draws": 4096 * (N_GENES + 2)}, lambda: sobol().total_order, 0.02),
}


@pytest.mark.filterwarnings("ignore:Input Tensor")
@pytest.mark.parametrize("method", GENERAL)
def test_it_equals_a_peer_or_a_closed_form(method):
    options, oracle, tolerance = ORACLES[method]
    np.random.seed(0)  # Captum draws from it
    close(explained(method, **options), oracle(), tolerance)


def grad_cam(model, frame, why):
    layer, x, baseline = (
        model.network_.graph_layer,
        model.preprocess(frame),
        torch.tensor(why.baseline.to_numpy()),
    )
    method = captum.LayerGradientXActivation(
        lambda x: -model.network_(x).diff()[:, 0], layer, multiply_by_inputs=False
    )
    close(why.genes, (method.attribute(x) * (layer(x) - layer(baseline))).clamp(min=0).detach())


def masks(model, frame, why):
    """The model is nearly linear, so a mask grows with its gene's contribution."""
    contributions = gxai.explain(model, frame, output="log-odds", target="case").genes
    assert why.genes.corrwith(contributions, axis=1, method="spearman").min() > 0.85


@pytest.mark.parametrize("method", [name for name in METHODS if name not in GENERAL])
def test_a_graph_method_equals_its_oracle(fitted, method):
    model, frame = fitted["gnn"][0], fitted["gnn"][1][-3:]
    {"gradcam": grad_cam, "gnnexplainer": masks}[method](
        model, frame, gxai.explain(model, frame, method, target="case")
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats_it_in_any_batch(fitted, method):
    model, frame = fitted["gnn"][0], fitted["gnn"][1][::12]
    options = (
        {"noise": 5.0} if method in ("smoothgrad", "squaregrad") else {}
    )  # enough to leave the linear part
    options |= (
        {"tolerance": 1} if method == "gnnexplainer" else {}
    )  # or it would draw all of so small a baseline
    whole, again, other = (
        gxai.explain(model, frame, method, seed=seed, **options).genes for seed in (1, 1, 2)
    )
    assert whole.equals(again)
    close(gxai.explain(model, frame[::-1], method, seed=1, batch_size=1, **options).genes[::-1], whole)
    assert whole.equals(other) != METHODS[method].random
    assert (whole.to_numpy().min() < 0) == METHODS[method].signed


@pytest.mark.parametrize("kind", ["mlp", "products"])
@pytest.mark.parametrize(
    ("method", "unit"), [*((m, "gene") for m in GENERAL), *((m, "pathway") for m in PERTURBING)]
)
def test_the_shortcut_equals_the_general_path(fitted, monkeypatch, kind, method, unit):
    model, frame = fitted[kind][0], fitted[kind][1][-1:]
    overlapping = {start: model.genes_[start : start + 15] for start in range(0, 180, 10)}
    options = {"unit": unit, "pathways": overlapping} | ({"steps": 64} if method == "ig" else {})
    fast = gxai.explain(model, frame, method, **options)
    monkeypatch.setattr(question, "probe_of", plain_probe)
    monkeypatch.setattr(METHODS[method], "yields_edges", False)
    plain = gxai.explain(model, frame, method, **options)
    close(fast.genes, plain.genes, 3e-3)
    close(fast.pathways, plain.pathways, 3e-3)


@pytest.mark.parametrize("method", GENERAL)
def test_the_default_is_not_blind_on_a_very_confident_model(method):
    network = nn.Sequential(*NETWORK[:2], nn.Linear(8, 3))
    network[2].load_state_dict({name: 5000 * value for name, value in NETWORK[2].state_dict().items()})
    assert network(X).softmax(dim=1).max() == 1
    assert (
        gxai.explain(gxai.wrap(network, pd.DataFrame(BASELINE)), pd.DataFrame(X), method)
        .genes.abs()
        .max(axis=None)
        > 0.1
    )


def test_sampled_shapley_values_are_near_the_exact_ones_and_add_up():
    where = dict(zip(("network", "x", "baseline"), toy(12), strict=True))
    found = explained("kernelshap", n_draws=1500, **where)
    close(found, shapley(12, **where), 0.03)
    assert found.sum() == pytest.approx(np.diff(at([[0] * 12, [1] * 12], **where))[0], abs=1e-4)


@pytest.mark.parametrize("design", ["sobol", "halton", "latin-hypercube"])
def test_first_order_indices_by_each_design(design):
    close(explained("sobol", order="first", design=design, n_draws=300_000), sobol().first_order, 0.04)


@pytest.mark.parametrize(("kernel", "power"), [("hamming", 1), ("euclidean", 0.5)])
def test_limes_other_kernels(kernel, power):
    close(
        explained("lime", kernel=kernel, n_draws=100_000),
        lime(lambda kept: (1 - kept.mean(axis=1)) ** power),
        0.02,
    )


@pytest.mark.parametrize(
    ("output", "link"), [("probability", torch.softmax), ("log-probability", torch.log_softmax)]
)
def test_other_outputs(output, link):
    expected = captum.FeatureAblation(lambda x: link(NETWORK(x), dim=1)).attribute(X, BASELINE, 1)
    close(explained("occlusion", output=output), expected[0])


@pytest.mark.parametrize(
    ("method", "n_genes", "options", "message"),
    [
        ("kernelshap", 300, {"n_draws": 25}, "too few to mean anything. Ask for 632"),
        ("rise", 300, {"n_draws": 10**9}, "too many to finish"),
        ("lime", 20_000, {}, "--unit pathway"),
        ("sobol", 600, {"design": "halton"}, "latin-hypercube"),
        ("occlusion", 6, {"unit": "pathway"}, "--pathways"),
    ],
)
def test_a_request_that_cannot_work_says_what_would(method, n_genes, options, message):
    with pytest.raises(gxai.InputError, match=message):
        explained(method, *toy(n_genes), **options)
