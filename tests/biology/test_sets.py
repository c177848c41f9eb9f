"""Pathways and regulators, from a score per gene or from the evidence."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gxai
from gxai.biology.enrichment import enrichment, regulators
from gxai.biology.pathways import RANKS, Pathways, with_mixed
from gxai.evidence.evidence import Evidence
from gxai.io.priors.regulators import as_regulators
from gxai.io.priors.sources import as_network
from gxai.tasks.classification import Classification

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
GENES = pd.Index([f"g{i}" for i in range(2000)])
SETS = gxai.GeneSets({f"set {at}": GENES[40 * at :][:40] for at in range(50)})
SIGNS = np.resize([1, -1], 40)


def cohort(size, seed, shifts=0.0):
    """Each set's genes share a factor, by signs in every other set. The second class is shifted."""
    random, labels = np.random.default_rng(seed), np.arange(2 * size) % 2
    loadings = np.resize(np.r_[np.ones(40), SIGNS], len(GENES))
    shared = 0.6 * np.repeat(random.normal(size=(2 * size, 50)), 40, axis=1) * loadings
    values = (shared + random.normal(size=shared.shape)) * random.lognormal(0, 0.3, len(GENES))
    return values + labels[:, None] * shifts, pd.Series(labels)


def evidence_of(*arguments):
    values, labels = cohort(*arguments)
    return Evidence.of(values, Classification(labels))


def enriched(evidence):
    return enrichment(evidence, Pathways(SETS, GENES), np.random.default_rng(0))[1].set_index("pathway")


@pytest.mark.parametrize("size", [3, 10])
def test_correlated_genes_make_no_call_where_a_test_of_independent_genes_does(size):
    ours = naive = 0
    for seed in range(20):
        evidence = evidence_of(size, seed)
        ours += (enriched(evidence)["q"] < 0.05).any()
        p = stats.ttest_1samp(evidence.t[1].reshape(50, 40), 0, axis=1).pvalue
        naive += (stats.false_discovery_control(p) < 0.05).any()
    assert ours <= 2 and naive == 20


@pytest.mark.parametrize(("size", "shift"), [(3, 4), (20, 2)])
def test_one_ranking_finds_sets_that_move_one_way_and_both_ways(size, shift):
    shifts = np.zeros(len(GENES))
    shifts[:40], shifts[80:120], shifts[200] = -shift, shift * SIGNS, 3 * shift
    table = enriched(evidence_of(size, 0, shifts))
    assert table["direction"][:2].to_dict() == {"set 0": "down", "set 2": "mixed"}
    assert set(table.index[table["q"] < 0.05]) == {"set 0", "set 2"}


def test_rotations_are_normal_scores_with_the_genes_correlation():
    z = evidence_of(30, 0, 5.0).null_z(500, np.random.default_rng(0))
    assert z.std() == pytest.approx(1, abs=0.03) and abs(z.mean()) < 0.02
    assert np.corrcoef(z[:, :40].T)[np.triu_indices(40, 1)].mean() == pytest.approx(0.26, abs=0.08)


def test_z_has_the_p_of_t():
    evidence = evidence_of(3, 0, np.linspace(0, 10, len(GENES)))
    np.testing.assert_allclose(np.abs(evidence.z), stats.norm.isf(evidence.p / 2), atol=0.05)


def test_a_repressor_whose_targets_rise_is_down_and_one_target_makes_no_call():
    shifts = np.zeros(len(GENES))
    shifts[:40], shifts[500] = 2, 20
    network = pd.DataFrame(
        [
            (name, gene, sign)
            for name, sign in (("activator", 1), ("repressor", -0.5))
            for gene in GENES[:40:2]
        ]
        + [(f"idle {at}", gene, 1) for at in range(20) for gene in GENES[500 + at :: 300]]
        + [("tiny", "g0", 1)],
        columns=["source", "target", "weight"],
    )
    table = regulators(evidence_of(10, 0, shifts), network, GENES)[1].set_index("regulator")
    assert table.query("q < 0.05")["direction"].to_dict() == {"activator": "up", "repressor": "down"}
    assert "tiny" not in table.index and table.loc["activator", "n_targets"] == 20


def test_without_signal_tiny_sets_do_not_take_the_lead():
    sets = {f"{size} {at}": GENES[at * size :][:size] for size in (5, 100) for at in range(10)}
    # A score is a weight times a shift, and both follow the gene's chance difference.
    units, scores = Pathways(gxai.GeneSets(sets), GENES), np.random.default_rng(0).chisquare(1, (200, 2000))
    wins = {how: (units.roll_up(scores, how).argmax(axis=1) >= 10).mean() for how in ("mean", RANKS)}
    assert wins["mean"] < 0.05 and 0.35 < wins[RANKS] < 0.65


def test_a_few_genes_do_not_decide_a_model_s_pathways():
    scores = np.random.default_rng(0).chisquare(1, len(GENES))
    scores[:40] += 1
    scores[40:42] = 1000
    assert [Pathways(SETS, GENES).roll_up(scores, how).argmax() for how in (RANKS, "mean")] == [0, 1]


def test_one_programme_s_subsets_form_a_family():
    sets = {f"cycle {at}": GENES[at : 60 - at] for at in range(6)} | {
        "other": GENES[100:130],
        "tiny": GENES[:4],
    }
    units, scores = Pathways(gxai.GeneSets(sets), GENES), np.zeros(2000)
    scores[:60], scores[100:130] = np.linspace(2, 1, 60), 1
    table = units.table(units.roll_up(scores, RANKS), scores, scores)
    assert list(table["family"]) == ["cycle 0"] * 6 + ["other"]


@pytest.mark.parametrize(("n_down", "shown", "agreement"), [(1, "up", 7 / 8), (3, "mixed", 5 / 8)])
def test_each_leading_gene_has_one_vote_on_the_direction(n_down, shown, agreement):
    units, scores, shifts = Pathways(gxai.GeneSets({"set": GENES[:20]}), GENES), np.zeros(2000), np.ones(2000)
    scores[:12], shifts[:n_down] = [9, *[1] * 11], -1
    table = units.table(units.roll_up(scores), scores, shifts)
    assert table.iloc[0][["direction", "agreement"]].tolist() == ["up", agreement]
    assert with_mixed(table)["direction"][0] == shown and table["leading_genes"][0] == ", ".join(GENES[:8])


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight,p_value\nA,x,1,0.1\nA,y,-1,0.2\nB,x,1,0.1\n",
        "Regulons\n\nTF;Confidence;Target;MOR\nA;A;x;1\nA;B;y;-1\nA;B;y;-1\nB;A;x;1\n",
        "source,confidence,target,weight\nA,A,x,1\nA,B,y,-1\nB,A,x,1\n",
        "A\tx\t1\nA\ty\t-1\nB\tx\t1\n",
    ],
)
def test_regulators_keep_their_direction_and_sign(tmp_path, text):
    (path := tmp_path / "regulators.csv").write_text(text)
    wanted = pd.DataFrame({"source": list("AAB"), "target": list("xyx"), "weight": [1.0, -1, 1]})
    for source in (path, wanted.rename(columns={"source": "tf", "weight": "mor"}).iloc[:, ::-1]):
        pd.testing.assert_frame_equal(as_regulators(source), wanted)


def test_regulators_the_wrong_way_round_are_refused():
    with pytest.raises(gxai.InputError, match="more regulators than targets"):
        as_regulators(pd.DataFrame({"source": list("xyz"), "target": "A", "weight": 1.0}))


def test_a_run_shows_one_list_and_a_sample_s_own_regulators(cli, tmp_path):
    shifts = np.zeros(len(GENES))
    shifts[:40], shifts[80:120] = 4, 3 * SIGNS
    values, labels = cohort(8, 0, shifts)
    frame = pd.DataFrame(values, [f"s{at}" for at in range(16)], GENES)
    frame.assign(group=labels.map({0: "control", 1: "case"}).to_numpy()).to_csv(tmp_path / "data.csv")
    long = pd.Series(dict(SETS)).explode().rename_axis("source").reset_index(name="target")
    long.to_csv(tmp_path / "sets.csv", index=False)
    long.assign(source=long["source"].str.replace("set ", "R"), weight=-1).to_csv(
        tmp_path / "net.csv", index=False
    )
    given = ["--pathways", tmp_path / "sets.csv", "--regulators", tmp_path / "net.csv", "--model", "linear"]
    out = cli(
        "run",
        tmp_path / "data.csv",
        "--label-column",
        "group",
        *given,
        "--folds",
        2,
        "--out",
        tmp_path / "run",
    )
    assert (
        "genes, 2 of 50 pathways and 1 of 50 regulators differ" in out.stdout
        and "Class control" not in out.stdout
    )
    assert out.stdout.count("set 2") == 1 and "mixed" in out.stdout
    assert "R0 activity" in (tmp_path / "run" / "report.html").read_text("utf-8")
    own = json.loads(
        cli("explain", tmp_path / "run", "--sample", "s1", "--json", "--html", tmp_path / "s1.html").stdout
    )
    assert [(row["regulator"], row["direction"]) for row in own["regulators"] if row["q"] < 0.05] == [
        ("R0", "down")
    ]
    assert "8 samples of" in (tmp_path / "s1.html").read_text("utf-8")


def test_sets_that_stay_do_not_fall_where_others_rise():
    table = enriched(evidence_of(30, 0, np.where(np.arange(len(GENES)) < 800, 1.5, 0)))
    assert set(table.index[table["q"] < 0.05]) <= {f"set {at}" for at in range(20)}


def test_missing_values_and_one_strong_gene_make_no_call():
    values, labels = cohort(20, 0, np.where(np.arange(len(GENES)) == 400, 30, 0))
    values[:, :200][np.random.default_rng(0).random((40, 200)) < 0.4] = np.nan
    sets = gxai.GeneSets(dict(SETS) | {"gaps": GENES[:200], "one gene": GENES[400::300]})
    evidence = Evidence.of(values, Classification(labels))
    assert enrichment(evidence, Pathways(sets, GENES), np.random.default_rng(0))[1]["q"].min() > 0.05
    assert evidence.null_z(200, np.random.default_rng(0))[:, :200].std() == pytest.approx(1, abs=0.1)


def test_a_sign_in_words_counts_for_a_regulator_and_is_no_weight_of_a_network(tmp_path):
    (path := tmp_path / "links.csv").write_text("source,target,sign,score\nA,x,+,0.9\nA,y,-,0.5\n")
    assert np.sign(as_regulators(path)["weight"]).tolist() == [1, -1]
    assert list(as_network(path)["weight"]) == [0.9, 0.5]


def test_families_do_not_depend_on_how_many_sets_are_compared_at_once(monkeypatch):
    random, genes = np.random.default_rng(0), pd.Index([f"g{at}" for at in range(60)])
    pathways = Pathways(gxai.GeneSets({f"s{at}": random.choice(genes, 12) for at in range(80)}), genes)
    merits = random.normal(size=60)
    whole = pathways.table(pathways.enriched(merits), merits, merits)["family"]
    monkeypatch.setattr("gxai.core.memory.BLOCK_VALUES", 7 * 80)
    assert pathways.table(pathways.enriched(merits), merits, merits)["family"].equals(whole)
    assert 5 < whole.nunique() < 60
