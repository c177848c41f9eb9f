"""Tables of results as tools write them and people keep them: the right value, or the cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import gxai
from gxai.io.results.table import read_results

N = 400
GENES = pd.Index([f"G{at}X" for at in range(N)])


def truth(seed=0):
    z = np.random.default_rng(seed).normal(size=N) + 5 * (np.arange(N) < 30)
    p = 2 * stats.norm.sf(np.abs(z))
    return pd.DataFrame(
        {"gene": GENES, "log2FC": z / 4, "stat": z, "pvalue": p, "padj": stats.false_discovery_control(p)}
    )


A, B = truth(), truth(1)
PLAIN = A.drop(columns="stat")


@pytest.fixture
def read(tmp_path):
    def of(table, above="", **options):
        text = table if isinstance(table, str) else table.to_csv(**{"index": False} | options)
        (path := tmp_path / "results.csv").write_text(above + text, "utf-8")
        return read_results(path)[0]

    return of


def check(found, expected, changes=True):
    found = found.set_index("gene").loc[expected["gene"]]
    assert np.allclose(found["t"], expected["stat"], atol=1e-3)
    assert (
        np.allclose(found["log2_fold_change"], expected["log2FC"], atol=1e-3)
        if changes
        else found["log2_fold_change"].isna().all()
    )


@pytest.mark.parametrize(
    ("case", "name", "twin"),
    [
        ("comparisons_side_by_side", "table4.xlsx", "results_ok.csv"),
        ("fold_change_missing", "results.csv", "results_ok.csv"),
        ("natural_log", "markers.csv", "markers_ok.csv"),
        ("no_header", "results.tabular", "results_ok.tsv"),
        ("row_names_hide_clusters", "markers.csv", "markers_ok.csv"),
        ("stacked_by_two_columns", "gene_exp.diff", "results_ok.csv"),
        ("untested_rows", "gene_exp.diff", "results_ok.tsv"),
    ],
)
def test_a_reported_case_equals_its_plain_twin(shared_data, case, name, twin):
    found, expected = (
        read_results(shared_data / "misread_results" / case / each)[0] for each in (name, twin)
    )
    assert found["gene"].tolist() == expected["gene"].tolist()
    assert np.array_equal(*(pd.factorize(each["class"])[0] for each in (found, expected)))
    assert np.allclose(found["t"], expected["t"], atol=0.01)
    assert np.allclose(
        found["log2_fold_change"].fillna(expected["log2_fold_change"]),
        expected["log2_fold_change"],
        atol=1e-3,
    )
    titles = {
        "comparisons_side_by_side": ["day 1 vs day 0", "day 5 vs day 0"],
        "row_names_hide_clusters": list("012"),
    }
    assert found["class"].unique().tolist() == titles.get(case, found["class"].unique().tolist())


def test_the_reported_rounding_and_chi_square(shared_data):
    found, expected = (
        read_results(shared_data / "misread_results/rounded_p" / each)[0]
        for each in ("results.csv", "results_ok.csv")
    )
    assert (
        found["t"].abs().max() < expected["t"].abs().max() < 7
        and found["t"].corr(expected["t"]) > 0.98
        and found["p"].min() == 0.001
    )
    with pytest.raises(gxai.InputError, match=r"both signs.*likelihood ratio"):
        read_results(shared_data / "misread_results/unsigned_statistic/results.csv")


@pytest.mark.parametrize(
    "columns",
    [
        {"avg_logFC": A["log2FC"] * np.log(2), "p_val": A["pvalue"]},
        {"b": A["log2FC"] * np.log(2), "se_b": 1.0, "pval": A["pvalue"]},
        {"ln(fold_change)": A["log2FC"] * np.log(2), "test_stat": -A["stat"], "p_value": A["pvalue"]},
        {"log10FC": A["log2FC"] * np.log10(2), "P": A["pvalue"]},
        {"Fold change": 2 ** A["log2FC"], "P-value": A["pvalue"], "-log10(p)": -np.log10(A["pvalue"])},
        {"FC": np.sign(A["stat"]) * 2 ** A["log2FC"].abs(), "FDR p-value": A["padj"], "P-value": A["pvalue"]},
        {"foldChange": 2 ** A["log2FC"], "Log₂ fold change": A["log2FC"], "pval": A["pvalue"]},
        {"log2FoldChange_shrunk": A["log2FC"] / 2, "log2FoldChange": A["log2FC"], "pvalue": A["pvalue"]},
        {"logFC": A["log2FC"], "stat": A["stat"] ** 2, "PValue": A["pvalue"]},
        {"logFC": A["log2FC"], "statistic": A["stat"] * 300, "PValue": A["pvalue"]},
        {"KO vs WT logFC": A["log2FC"], "KO vs WT PValue": A["pvalue"]},
    ],
    ids=lambda each: next(iter(each)),
)
def test_every_unit_of_change(read, columns):
    check(read(pd.DataFrame({"gene": GENES} | columns)), A)


@pytest.mark.parametrize(
    "columns",
    [
        {"avg_diff": A["log2FC"]},
        {"logFC": A["log2FC"], "auc": 0.5, "statistic": 900 + A["stat"]},
        {"t": A["stat"]},
    ],
)
def test_a_difference_in_unknown_units_is_no_fold_change(read, columns):
    check(read(pd.DataFrame({"gene": GENES, "pval": A["pvalue"]} | columns)), A, changes=False)


@pytest.mark.parametrize("name", ["p_val_adj", "padj", "FWER"])
def test_a_family_wise_p_is_no_q(tmp_path, name):
    table = A.drop(columns="padj").assign(**{name: (A["pvalue"] * N).clip(upper=1)})
    assert np.allclose(
        gxai.interpret(table, tmp_path, pathways={"up": GENES[:30]}, report=False).table("differences")[
            "t_q"
        ],
        A["padj"],
    )


@pytest.mark.parametrize(
    "spoil", [lambda p: p.round(2), lambda p: p.round(3), lambda p: p.round(3).mask(p < 0.001, "<0.001")]
)
def test_a_rounded_p_claims_no_more_than_it_shows(read, spoil):
    found = read(PLAIN.assign(pvalue=spoil(A["pvalue"])))
    assert 3 < found["t"].max() < A["stat"].max() and found["p"].min() > 0
    check(read(A.assign(pvalue=spoil(A["pvalue"]))), A)


def test_genes_that_were_not_tested_or_are_infinite(read):
    silent = pd.DataFrame({"gene": [f"Z{at}" for at in range(300)], "log2FC": 0, "pvalue": 1, "padj": 1})
    assert len(read(pd.concat([PLAIN, silent]))) == N
    found = read(
        PLAIN.assign(log2FC=A["log2FC"].mask(GENES == "G0X", 1.79769e308).mask(GENES == "G1X", np.inf))
    )
    assert found["log2_fold_change"][:2].tolist() == [found["log2_fold_change"][2:].abs().max()] * 2


def sides(first, second, names, **options):
    return pd.concat(
        [each.set_axis(own, axis=1) for each, own in zip((first, second), names, strict=True)],
        axis=1,
        **options,
    )


SHUFFLED = B.sample(frac=1, random_state=0, ignore_index=True)
ROLES = ["log2FC", "stat", "pvalue", "padj"]


@pytest.mark.parametrize(
    ("table", "above", "names"),
    [
        (
            sides(
                A,
                B[ROLES],
                [["gene", *(f"day1_{each}" for each in ROLES)], [f"day5_{each}" for each in ROLES]],
            ),
            "",
            ["day1", "day5"],
        ),
        (
            sides(
                A, B[ROLES], [["gene", *(f"{each}.x" for each in ROLES)], [f"{each}.y" for each in ROLES]]
            ).sort_index(axis=1),
            "",
            ["x", "y"],
        ),
        (
            sides(
                A,
                B[ROLES],
                [
                    ["gene", *(f"{each} (KO vs WT)" for each in ROLES)],
                    [f"{each} (HET vs WT)" for each in ROLES],
                ],
            ),
            "",
            ["KO vs WT", "HET vs WT"],
        ),
        (
            sides(A, B[ROLES], [list(A), [f"{each}.1" for each in ROLES]]),
            "",
            ["comparison 1", "comparison 2"],
        ),
        (sides(A, B[ROLES], [list(A), ROLES]), ",a,a,a,a,b,b,b,b\n", ["a", "b"]),
        (sides(A, SHUFFLED, [list(A)] * 2), "Table 1\nfirst,,,,,second,,,,\n", ["first", "second"]),
        (sides(A, SHUFFLED, [[f"{at}_{each}" for each in ("names", *ROLES)] for at in "01"]), "", ["0", "1"]),
        *(
            (
                sides(
                    A,
                    B[ROLES[::-1]],
                    [
                        ["gene", *(each.format(role) for role in ROLES)],
                        [other.format(role) for role in ROLES[::-1]],
                    ],
                ),
                "",
                names,
            )
            for each, other, names in (
                ("{}_CD4+", "{}_CD4-", ["CD4+", "CD4-"]),
                ("p53-/-_{}", "p53+/+_{}", ["p53-/-", "p53+/+"]),
                ("a-{}", "{} - b", ["a", "b"]),
                ("cluster_1_{}", "group_A_{}", ["cluster_1", "group_A"]),
            )
        ),
        (pd.concat([A.assign(cell="T", contrast="c"), B.assign(cell="B", contrast="c")]), "", ["T", "B"]),
        (
            pd.concat([each.assign(up=each["stat"] > 0, which=name) for name, each in (("a", A), ("b", B))]),
            "",
            ["a", "b"],
        ),
        (pd.concat([A.assign(cluster=0), B.assign(gene=GENES + ".1", cluster=1)]), "", ["0", "1"]),
    ],
)
def test_several_comparisons_are_each_read(read, table, above, names):
    found = read(table, above)
    assert found["class"].unique().tolist() == names and len(found) == 2 * N
    for name, expected in zip(names, (A, B), strict=True):
        check(found[found["class"] == name], expected)


def test_comparisons_that_two_columns_name_and_files_that_were_joined(read):
    parts = {
        (cell, time): truth(at) for at, (cell, time) in enumerate([("T", 1), ("T", 5), ("B", 1), ("B", 5)])
    }
    found = read(
        "".join(each.assign(cell=cell, day=time).to_csv(index=False) for (cell, time), each in parts.items())
    )
    for (cell, time), expected in parts.items():
        check(found[found["class"] == f"{cell}, {time}"], expected)


def test_probes_and_repeated_annotations_are_no_comparisons(read):
    probes = pd.concat([A, B]).assign(probe=[f"{at}_at" for at in range(2 * N)])
    assert read(probes)["class"].nunique() == 1 and len(read(probes)) == N
    assert read(pd.concat([probes.assign(group=each) for each in "ab"])).value_counts("class").to_dict() == {
        "a": N,
        "b": N,
    }
    check(read(pd.concat([A, A])), A)


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (pd.concat([A, B]), {}, "no column tells their rows apart"),
        (A[A["stat"] > 0], {}, "of one direction"),
        (A[A["pvalue"] < 0.2], {}, "only significant genes"),
        (A[A["log2FC"].abs() > 0.25], {}, "only significant genes"),
        (
            A.assign(pvalue=A["pvalue"].sample(frac=1, random_state=0).to_numpy(), padj=1)[
                A["log2FC"].abs() > 0.1
            ].drop(columns="stat"),
            {},
            "logfc.threshold",
        ),
        (
            PLAIN.assign(log2FC=A["log2FC"].mask(A["stat"].between(-9, -1))),
            {},
            "fold changes of .* are missing",
        ),
        (A.assign(log2FC=-A["log2FC"]), {}, "disagree on which genes go up"),
        (A.assign(pvalue=B["pvalue"], padj=B["padj"]), {}, "do not belong together"),
        (PLAIN.assign(pvalue=A["padj"], padj=A["pvalue"]), {}, "smaller than the plain ones"),
        (PLAIN.assign(pvalue=-np.log10(A["pvalue"])), {}, "not between 0 and 1"),
        (PLAIN.drop(columns="pvalue"), {}, "only adjusted p-values"),
        (
            A.assign(**{"late_log2FC": B["log2FC"], "late_padj": B["padj"]}),
            {},
            "only adjusted p-values beside 'late_log2FC'",
        ),
        (
            pd.DataFrame(
                {"gene": GENES, "logFC.a": A["log2FC"], "logFC.b": B["log2FC"], "F": 1, "PValue": A["pvalue"]}
            ),
            {},
            "F test",
        ),
        (A, {"header": False}, "has no header"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, table, options, cause):
    with pytest.raises(gxai.InputError, match=cause):
        read(table, **options)


def test_a_long_table_is_refused_before_it_is_held(read, monkeypatch):
    monkeypatch.setattr("gxai.io.results.table.MOST_IDS", 100)
    monkeypatch.setattr("gxai.io.results.table.read_rows", None)
    with pytest.raises(gxai.InputError, match="takes up to 100"):
        read(A)


def test_a_short_comparison_after_a_long_one(read):
    found = read(pd.concat([A.assign(tissue="liver"), B[:100].assign(tissue="brain")]))
    check(found[found["class"] == "liver"], A)
    check(found[found["class"] == "brain"], B[:100])
    with pytest.raises(gxai.InputError, match=r"'brain'.*significant"):
        read(pd.concat([A.assign(tissue="liver"), B.query("padj < 0.05").assign(tissue="brain")]))


def test_samples_beside_the_results_and_masts_names(read):
    check(read(A.assign(P_1=5, T_1=7, P_2=3, T_2=9)), A)
    check(read(PLAIN.set_axis(["primerid", "logFC", "Pr(>Chisq)", "fdr"], axis=1)), A)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (A[["gene"]].assign(score=(A["stat"] * 1000).map("{:,.0f}".format)), "decimals or thousands"),
        (A.assign(baseMean=[f"{10 * at:,}" for at in range(N)]), "both commas and points"),
    ],
)
def test_thousands_are_not_taken_for_decimals(read, table, cause):
    with pytest.raises(gxai.InputError, match=cause):
        read(table)
