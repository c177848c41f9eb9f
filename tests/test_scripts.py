"""Each measurement script, at its quick size."""

import pytest

pytestmark = pytest.mark.slow


def test_the_published_table(script):
    assert "(69.1)" in script("published_table", "--presets", "simu-b", "simu-2").out


def test_the_calibration(script, shared_data):
    assert "any call" in script("calibration", "--parts", "null").out


def test_the_open_questions(script, shared_data):
    assert all(name in script("open_questions").out for name in ("the reverse contrast", "AUROC"))


def test_the_motifs(script):
    assert script("motifs").out.count("| PyG |") == 2


def test_the_benchmarks(script):
    assert script("speed").out.count("| Captum") == 4
    assert "40 samples x 100 genes" in script("scaling").out


def test_the_concept_recovery(script):
    assert "ace, kmeans, crops" in script("concept_recovery").out


def test_the_planted_modules(script, shared_data):
    assert all(
        name in script("planted_modules").out for name in ("random walk", "relabelled", "GNNExplainer")
    )


def test_the_real_cohorts(script, shared_data):
    assert all(name in script("real_cohorts").out for name in ("linear", "edge PGR", "ERBB2"))


def test_the_split_halves(script, shared_data):
    assert all(
        name in script("split_halves").out
        for name in ("elastic net", "random forest", "Shared genes", "Shared pathways")
    )


def test_the_subtype_recovery(script):
    assert all(name in script("subtype_recovery").out for name in ("no subtype step", "expression alone"))


def test_the_outcomes(script, shared_data):
    assert "batch genes" in script("outcomes", "--parts", "batch").out


def test_the_second_cohorts(script, shared_data):
    assert all(name in script("second_cohorts").out for name in ("ridge", "shuffled"))


def test_the_biology(script, shared_data):
    assert all(
        name in script("biology", "--parts", "known", "null").out for name in ("TP53", "Modules, gxai")
    )


def test_the_experiments(script, shared_data):
    assert "two genotypes | gxai" in script("experiments").out


def test_the_own_patches(script, shared_data):
    assert all(name in script("own_patches").out for name in ("relabelled", "robust z", "flips"))


def test_the_architectures(script, shared_data):
    assert all(name in script("architectures").out for name in ("global FA", "training step", "GNNExplainer"))
