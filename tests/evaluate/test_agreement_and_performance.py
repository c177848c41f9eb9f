import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, brier_score_loss

from gxai.core.truth import Planted
from gxai.evaluate.agreement import true_genes
from gxai.tasks.classification import Classification


def performance(labels, probabilities, patients):
    return Classification(labels, patients).performance(probabilities.to_numpy())


def test_agreement_counts_a_dropped_true_gene_as_missed():
    answer = true_genes(Planted([], ["a", "b", "gone"], []), pd.Index(list("abcdef")))
    assert answer.agreement(np.array([6, 5, 4, 3, 2, 1]), np.arange(6)) == pytest.approx(2 / 3)
    assert answer.agreement(np.array([6, -9, 4, 3, 2, 1]), np.arange(6)) == pytest.approx(1 / 3)


def test_chance_is_what_random_rankings_get():
    answer, random = (
        true_genes(Planted([], ["a", "b", "gone"], []), pd.Index(list("abcdef"))),
        np.random.default_rng(0),
    )
    found = np.mean([answer.agreement(np.zeros(6), random.permutation(6)) for _ in range(2000)])
    assert found == pytest.approx(answer.chance, abs=0.02)


def test_performance_equals_scikit_learns_and_keeps_an_interval():
    labels = pd.Series(["a"] * 30 + ["b"] * 10)
    second = pd.Series(np.random.default_rng(0).random(40))
    found = performance(labels, pd.DataFrame({"a": 1 - second, "b": second}), None)
    assert found["balanced_accuracy"] == pytest.approx(balanced_accuracy_score(labels == "b", second > 0.5))
    assert found["brier"] == pytest.approx(brier_score_loss(labels == "b", second))
    assert performance(labels, pd.get_dummies(labels).astype(float), None)["low"] < 0.95


def test_four_right_out_of_four_may_be_luck():
    labels = pd.Series(list("aabb"))
    assert performance(labels, pd.get_dummies(labels).astype(float), None)["low"] == pytest.approx(
        0.025**0.25
    )
