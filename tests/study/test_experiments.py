"""Runs with no models: small experiments, design formulas and tables of results."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gxai
from gxai.analysis.problem import Problem
from gxai.analysis.settings import Settings
from gxai.io.priors.gene_map import GeneMap
from gxai.io.results.table import read_results
from gxai.report.evidence_figures import expression_of
from gxai.validate.nulls import distinct_shuffles, shuffled

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
GENES = pd.Index([f"G{at}" for at in range(600)])
SETS = {f"set {at}": list(GENES[15 * at :][:15]) for at in range(40)}


def measured(samples, effects=0.0, seed=0):
    """`effects` are samples x 1, and move the first set."""
    random = np.random.default_rng(seed)
    values = 12 + random.normal(size=(len(samples), len(GENES))) * random.lognormal(0, 0.2, len(GENES))
    values[:, :15] += np.reshape(effects, (-1, 1))
    samples = samples.set_axis([f"s{at}" for at in range(len(samples))])
    return pd.DataFrame(values, samples.index, GENES), samples


def crossed(n=3, **levels):
    return pd.MultiIndex.from_product([*levels.values(), range(n)], names=[*levels, "replicate"]).to_frame(
        index=False
    )


def designed(tmp_path, data, design, test, **options):
    options |= {"design": design, "test": test, "normalise": "none", "report": False, "force": True}
    return gxai.analyse(data[0], tmp_path, labels=data[1], **options)


@pytest.fixture(scope="module")
def two_against_two(tmp_path_factory):
    frame, samples = measured(crossed(2, treatment=["drug", "mock"]), [9, 9, 0, 0])
    out = tmp_path_factory.mktemp("small")
    return gxai.analyse(frame, out, labels=samples, label_column="treatment", gene_sets=SETS)


def test_the_scale_is_said_once(tmp_path, caplog):
    caplog.set_level("INFO", "gxai")
    frame, samples = measured(crossed(2, treatment=["drug", "mock"]), [9, 9, 0, 0])
    gxai.analyse(frame, tmp_path, labels=samples, label_column="treatment").export(formats=["h5ad"])
    assert caplog.text.count("Scale: ") == 1


def test_two_against_two_gives_every_kind_of_finding_and_the_figures(two_against_two):
    run = two_against_two
    assert run.manifest["kind"] == "experiment" and not run.manifest["options"]["models"]
    assert run.table("comparisons").to_numpy().tolist() == [["drug", "drug against mock"]]
    assert set(run.table("differences").query("`class` == 'drug' and t_q < 0.01")["gene"]) == set(
        SETS["set 0"]
    )
    assert list(run.table("enrichment").query("`class` == 'drug' and q < 0.05")["pathway"]) == ["set 0"]
    module = run.table("modules").query("`class` == 'drug' and model == 'evidence' and q < 0.05")
    assert (
        set(module["gene"]) == set(SETS["set 0"])
        and "score" in run.table("genes")
        and run.table("genes").empty
    )
    shown = expression_of(run.table("expression"))
    assert (shown.loc["drug", SETS["set 0"]].min() > shown.loc["mock", SETS["set 0"]].max() + 3).all()
    drawn = {path.stem for path in (run.path / "figures").glob("*.svg")}
    assert drawn == {"volcano-drug", "heatmap-drug", "module-1-drug", "components"}
    assert "patient" not in (run.path / "report.html").read_text("utf-8") and "set 0" in run._repr_html_()


@pytest.mark.parametrize(
    "command", ["validate", "explain --sample s0", "compare", "concepts", "interactions", "signature"]
)
def test_a_command_that_needs_a_model_says_so(cli, two_against_two, command):
    name, *others = command.split()
    assert "This needs a model" in cli(name, two_against_two.path, *others, status=2).stderr


def test_its_exports(two_against_two, tmp_path):
    names = {path.name for path in two_against_two.export(tmp_path)}
    assert names == {
        "scores.h5ad",
        "evidence.drug.rnk",
        "evidence.drug.graphml",
        "evidence.evidence.gmt",
        "results.xlsx",
    }
    data = two_against_two.to_anndata()
    assert data.shape == (4, 600) and data.varm["t"][0, data.uns["compared"].index("drug")] > 5


@pytest.mark.slow
def test_three_against_three_still_trains_but_leads_with_what_differs(cli, tmp_path):
    frame, samples = measured(crossed(treatment=["drug", "mock"]), [6, 6, 6, 0, 0, 0])
    frame.join(samples["treatment"]).to_csv(tmp_path / "data.csv")
    options = ["--label-column", "treatment", "--model", "linear", "--folds", 3, "--out", tmp_path / "run"]
    result = cli("run", tmp_path / "data.csv", *options)
    assert result.stderr.index("too few to test a classifier") < result.stderr.index("Training")
    assert "drug against mock" in result.stdout and "linear + ig" not in result.stdout
    said = cli("validate", tmp_path / "run", "--n-repeats", 3, "--jobs", 1).stderr
    assert said.index("none of its findings can be called") < said.index("Training each")
    run, page = gxai.load(tmp_path / "run"), (tmp_path / "run" / "report.html").read_text("utf-8")
    assert page.index("drug against mock") < page.index("could not be tested") < page.index("Controls")
    assert (
        len(run.table("genes"))
        and run.table("performance")["p"].min() >= 0.1
        and run.explain("s0")["explanations"]
    )


def test_no_shuffle_is_the_truth_or_its_mirror():
    frame, samples = measured(crossed(treatment=["a", "b"]))
    problem = Problem.of(gxai.Dataset(frame, samples["treatment"]), Settings.of(["none"], None))
    assert {(shuffled(problem, [0] * 6, at).outcome == samples["treatment"]).sum() for at in range(60)} == {
        2,
        4,
    }
    assert len(distinct_shuffles(problem, [0] * 6, 60)) == 9


def test_an_interaction_is_a_difference_of_differences(tmp_path):
    samples = crossed(Genotype=["KO", "WT"], treatment=["IR", "mock"])
    frame, _ = data = measured(samples, 6 * (samples["Genotype"] + samples["treatment"] == "WTIR"))
    run = designed(tmp_path, data, "~ genotype * treatment", "Treatment:genotype", pathways=SETS)
    means = frame.groupby(np.arange(12) // 3).mean().to_numpy()
    np.testing.assert_allclose(
        run.table("differences")["log2_fold_change"], [1, -1, -1, 1] @ means, atol=1e-4
    )
    assert run.table("comparisons").iloc[0].tolist() == [
        "genotype[T.KO]:treatment[T.IR]",
        "how the effect of treatment IR against mock differs with genotype KO against WT",
    ]
    assert run.table("enrichment").iloc[0][["pathway", "direction"]].tolist() == ["set 0", "down"]
    run = designed(tmp_path, data, "~ genotype * treatment", "treatment", reference={"genotype": "ko"})
    assert run.table("comparisons")["meaning"][0] == "treatment IR against mock, where genotype is KO"
    assert (run.table("differences")["t_q"] > 0.05).all()


@pytest.mark.parametrize(
    ("design", "test", "meaning"),
    [
        ("~ center(age.years) * drug", "drug", "drug cis against None, where center(`age.years`) is 0"),
        ("~ bs(age.years, df=3) * drug", "drug", "drug cis against None, where age.years is 3"),
        ("~ C(p53, contr.sum) * drug", "drug", "drug cis against None, averaged over p53"),
        ("~ C(drug, levels=['cis', 'None'])", "drug", "drug None against cis"),
        ("~ p53 / drug", "p53:drug", "drug cis against None, where p53 is +/+"),
        ("~ factor(replicate) + p53", "p53", "p53 -/- against +/+"),
    ],
)
def test_what_a_coefficient_compares(tmp_path, design, test, meaning):
    samples = crossed(4, p53=["+/+", "-/-"], drug=["None", "cis"]).assign(
        **{"age.years": 3 + np.arange(16) * 7 % 16 / 2}
    )
    assert designed(tmp_path, measured(samples), design, test).table("comparisons")["meaning"][0] == meaning


def test_a_block_in_the_formula_is_the_group_column(tmp_path):
    data = measured(crossed(4, treatment=["drug", "mock"]), [3] * 4 + [0] * 4)
    fixed = designed(tmp_path, data, "~ replicate + treatment", "treatment").table("differences")
    grouped = designed(tmp_path, data, "~ treatment", "treatment", group_column="replicate").table(
        "differences"
    )
    np.testing.assert_allclose(fixed["t"], grouped["t"], atol=1e-3)


def test_repeated_measures_are_not_independent_samples(tmp_path):
    samples = crossed(5, genotype=["a", "b"], mouse=range(4)).assign(
        mouse=lambda rows: "m" + (rows.index // 5).astype(str)
    )
    frame, samples = measured(samples)
    frame += np.random.default_rng(1).normal(size=(8, 600)).repeat(5, axis=0) * np.linspace(0, 3, 600)
    shares = [
        (
            designed(
                tmp_path, (frame, samples), "~ genotype + replicate", "genotype", group_column=each
            ).table("differences")["p"]
            < 0.05
        ).mean()
        for each in ("none", None)
    ]
    assert shares[0] > 0.2 and shares[1] < 0.07
    crossed_with_time = designed(
        tmp_path, (frame, samples), "~ genotype * C(replicate)", "genotype", group_column="mouse"
    )
    at_first = designed(tmp_path / "first", (frame[::5], samples[::5]), "~ genotype", "genotype")
    np.testing.assert_allclose(
        crossed_with_time.table("differences")["t"], at_first.table("differences")["t"], atol=1e-3
    )
    with pytest.raises(gxai.InputError, match=r"confounded with 'mouse'.*--group-column"):
        designed(tmp_path, (frame, samples), "~ mouse + genotype", "genotype")


def test_a_number_has_a_slope_and_a_spline_finds_a_pulse(tmp_path):
    samples = crossed(hours=[0, 1, 2, 3, 4, 5, 6])
    frame, _ = data = measured(samples, 5 * np.sin(samples["hours"] * np.pi / 6))
    line = designed(tmp_path, data, "~ hours", "hours").table("differences")
    np.testing.assert_allclose(line["log2_fold_change"], np.polyfit(samples["hours"], frame, 1)[0], atol=1e-4)
    run = designed(tmp_path, data, "~ bs(hours, df=3)", "hours", pathways=SETS)
    curve = run.table("differences").query("`class` == 'bs(hours, df=3)'")
    assert (
        (line["t_q"] > 0.05).all()
        and (curve["t_q"][:15] < 0.05).all()
        and (curve["log2_fold_change"][:15] > 2).all()
        and run.table("enrichment")["q"][0] < 0.05
    )
    assert (
        stats.kstest(curve["p"][15:], "uniform").pvalue > 0.01
        and "F test" in run.table("comparisons")["meaning"][0]
    )


@pytest.mark.parametrize(
    ("design", "test", "words"),
    [
        ("~ treatment", None, "go together"),
        ("~ treatmnt + treatment", "treatment", "Did you mean"),
        ("~ replicate", "treatment", "term of the design"),
        ("~ 0 + treatment", "treatment", "intercept"),
        ("~ treatment +* (", "treatment", "Cannot read"),
        ("replicate ~ treatment", "treatment", "Cannot read"),
        ("~ treatment * replicate", "treatment", "no replicate is left"),
        ("~ batch + treatment", "treatment", "confounded with 'batch'"),
    ],
)
def test_a_design_that_cannot_be_asked(tmp_path, design, test, words):
    data = measured(crossed(treatment=["a", "b"]).assign(batch=list("xxxyyy")))
    with pytest.raises(gxai.InputError, match=words):
        designed(tmp_path, data, design, test, adjust=["none"])


def test_opening_a_run_evaluates_no_formula(tmp_path):
    run = designed(tmp_path / "run", measured(crossed(treatment=["a", "b"])), "~ treatment", "treatment")
    manifest = run.manifest | {"options": run.manifest["options"] | {"design": "~ I(1 / 0)"}}
    (run.path / "manifest.json").write_text(json.dumps(manifest))
    assert "I(1 / 0)" in gxai.load(run.path).report().read_text("utf-8") and run.export()


@pytest.fixture(scope="module")
def results():
    t = np.random.default_rng(0).normal(size=600) + 8 * (np.arange(600) < 15)
    return pd.DataFrame({"change": t / 4, "t": t, "p": 2 * stats.norm.sf(np.abs(t)), "level": 9.0}, GENES)


LAYOUTS = {
    "deseq2.csv": (["baseMean", "log2FoldChange", "stat", "pvalue"], ["level", "change", "t", "p"], {}),
    "limma.txt": (
        ["logFC", "AveExpr", "t", "P.Value"],
        ["change", "level", "t", "p"],
        {"sep": "\t", "index_label": False},
    ),
    "edger.csv": (["logFC", "logCPM", "PValue"], ["change", "level", "p"], {"sep": ";", "decimal": ","}),
    "scanpy.csv": (["scores", "logfoldchanges", "pvals"], ["t", "change", "p"], {"index_label": "names"}),
    "ranked.rnk": (False, ["t"], {"sep": "\t"}),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_tool_s_table_gives_the_same_t(cli, results, tmp_path, name):
    header, columns, options = LAYOUTS[name]
    results[columns].to_csv(path := tmp_path / name, header=header, **options)
    table = read_results(path)[0]
    assert list(table["gene"]) == list(GENES) and set(table["class"]) == {path.stem}
    np.testing.assert_allclose(table["t"], results["t"], atol=1e-6)
    assert json.loads(cli("inspect", path, "--json").stdout)["kind"] == "results"
    assert (
        "gxai interpret"
        in cli("run", path, "--label-column", "t", "--out", tmp_path / "run", status=2).stderr
    )


def test_a_likelihood_ratio_is_no_t_and_only_repeated_genes_are_stacked_comparisons(results):
    table = results.set_axis(["logFC", "stat", "PValue", "logCPM"], axis=1)
    table = table.assign(stat=table["stat"] ** 2 - 1e-2, group=np.where(table["PValue"] < 0.05, "Up", "NS"))
    found = read_results(table)[0]
    assert set(found["class"]) == {"results"} and np.allclose(found["t"], results["t"])
    assert set(read_results(pd.concat([table.assign(cell_type=each) for each in "AB"]))[0]["class"]) == {
        "A",
        "B",
    }


def test_signed_log_p_of_noise_has_no_posterior(results, tmp_path):
    scores = (-np.log10(results["p"]) * np.sign(results["t"]))[15:]
    assert gxai.interpret(scores, tmp_path, report=False).table("differences")["posterior"].abs().max() < 1.5


def test_gaps_zeros_repeats_and_ids(tmp_path):
    (path := tmp_path / "r.csv").write_text(
        '"",baseMean,log2FoldChange,stat,pvalue,padj\nENSG01.1,5,2,900,0,0\nENSG02,50,1,4,0.04,NA\n'
        "ENSG03,9,-3,30,1e-7,1e-6\nENSG04,0,NA,NA,NA,NA\nENSG05,7,-1,0.1,0.7,0.9\n"
    )
    table = read_results(path, GeneMap.of({"ENSG01": "A", "ENSG02": "B", "ENSG03": "B", "ENSG05": "C"}))[
        0
    ].set_index("gene")
    assert table["t"].round(1).to_dict() == {"A": 5.5, "B": 2.1, "C": -0.4} and np.isnan(table["q"]["B"])


def test_interpreting_says_that_its_q_are_weaker_and_warns_of_a_cut_table(results, tmp_path):
    table = results.set_axis(["logFC", "t", "P.Value", "AveExpr"], axis=1)
    run = gxai.interpret(table, tmp_path / "whole", gene_sets=SETS)
    assert (
        list(run.table("enrichment").query("q < 0.05")["pathway"]) == ["set 0"]
        and not run.manifest["warnings"]
    )
    assert set(run.table("modules").query("q < 0.05")["gene"]) == set(SETS["set 0"])
    assert "are weaker" in (run.path / "report.html").read_text("utf-8") and len(run.export()) == 5
    with pytest.raises(gxai.InputError, match="only significant genes"):
        gxai.interpret(table[table["P.Value"] < 0.05], tmp_path / "cut", gene_sets=SETS, report=False)


def test_mouse_genes_are_told_of_the_orthologues(tmp_path):
    scores = pd.Series(np.linspace(-3, 3, 600), [f"ENSMUSG{at:011}" for at in range(600)])
    with pytest.raises(gxai.InputError, match="orthologues"):
        gxai.interpret(scores, tmp_path, pathways=SETS)
