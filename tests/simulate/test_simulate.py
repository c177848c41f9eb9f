import json

import numpy as np
import pytest

import gxai
from gxai.io.priors.truth import read_truth
from gxai.simulate.presets import design_of


def test_subclasses_share_only_the_references_groups():
    simulation = gxai.simulate_cohort("simu-b", n_genes=1000)
    assert simulation.data.labels.value_counts().to_dict() == {"case": 900, "reference": 300}
    assert (simulation.data.frame.sum(axis=1) == 30_000).all()
    first, second, _ = simulation.truth.subclasses.values()
    assert (len(first.genes), len(first.edges)) == (200, 20 * 45)
    assert len(set(first.groups) & set(second.groups)) == 10


def test_true_genes_are_doubled_or_halved_and_the_others_are_not():
    simulation = gxai.simulate_cohort("simu-a", n_genes=1000)
    means = simulation.data.frame.groupby(simulation.data.labels).mean()
    change = np.log2(means.loc["case"] / means.loc["reference"]).abs()
    true = change.index.isin(simulation.truth.subclasses["subclass_1"].genes)
    assert change[true].mean() == pytest.approx(1, abs=0.05)
    assert change[~true].max() < 0.3


def test_overlapping_groups_have_three_genes_or_more():
    simulation = gxai.simulate_cohort("simu-2", n_genes=1000, subclass_size=2)
    sizes = [len(genes) for genes in simulation.groups.values()]
    assert min(sizes) >= 3 and sum(sizes) > 1000 and simulation.data.labels.nunique() == 33


def test_rewired_shifts_no_mean_and_flips_the_bridges_correlation():
    simulation = gxai.simulate_cohort("rewired")
    by_class = np.log1p(simulation.data.frame).groupby(simulation.data.labels)
    (planted,) = simulation.truth.subclasses.values()
    assert (len(simulation.network), len(planted.edges)) == (2500, 100)
    assert (by_class.mean().diff().abs() / by_class.std()).max().max() < 0.3
    correlations = by_class[list(planted.edges[0])].corr().iloc[::2, 1]
    assert correlations["case"].item() < -0.4 and correlations["reference"].item() > 0.4


def test_the_full_presets_have_their_published_sizes():
    design = design_of("simu-2")
    assert (design.n_genes, design.n_groups, design.n_active, design.n_reads) == (
        15_000,
        3_000,
        37,
        1_500_000,
    )


def test_the_command_writes_what_the_library_draws(cli, tmp_path):
    result = cli(
        "simulate", "simu-c", "--out", tmp_path, "--n-genes", 200, "--subclass-size", 5, "--seed", 3, "--json"
    )
    simulation = gxai.simulate_cohort("simu-c", n_genes=200, subclass_size=5, seed=3)
    data = gxai.read(tmp_path / "expression.h5ad", labels=tmp_path / "samples.tsv", label_column="class")
    assert json.loads(result.stdout)["n_samples"] == 225
    assert np.array_equal(data.frame, simulation.data.frame)
    assert read_truth(tmp_path / "truth.json") == simulation.truth
    assert "--force" in cli("simulate", "simu-c", "--out", tmp_path, status=2).stderr


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"n_active": 4000}, "lower n_active"), ({"n_genes": 10**8}, "limit"), ({"alpha": 0}, "above 0")],
)
def test_impossible_designs_are_refused(parameters, message):
    with pytest.raises(gxai.InputError, match=message):
        gxai.simulate_cohort("simu-a", **parameters)
