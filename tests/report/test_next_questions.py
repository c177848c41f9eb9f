"""What a reader does after the first screen, on real data and in real Chromium."""

import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pages import OVERLAPS, has, report, searched
from playwright.sync_api import expect

import gxai

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")
FOCUSED = "[...document.querySelectorAll('*')].indexOf(document.activeElement)"
# Where a ring lies on a figure, in the units of its axes.
RING = """svg => {
    const area = svg.querySelector("[data-limits]"), [x0, x1, y0, y1] = area.dataset.limits.split(" ").map(Number);
    const box = area.getBoundingClientRect(), ring = svg.querySelector(".searched circle").getBoundingClientRect();
    return [x0 + (x1 - x0) * (ring.x + ring.width / 2 - box.x) / box.width, y1 - (y1 - y0) * (ring.y + ring.height / 2 - box.y) / box.height];
}"""


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path()


def text_of(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext())


@pytest.fixture(scope="module")
def breast_page(breast, tmp_path_factory):
    return gxai.load(shutil.copytree(breast.path, tmp_path_factory.mktemp("page") / "breast"))


def test_tab_goes_through_the_whole_page(opened, tutorial):
    with opened(report(tutorial("experiment"))) as page:
        page.locator(".genes th").first.click()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.locator(".genes th").nth(1).get_attribute("aria-sort") == "ascending"
        page.locator("nav a").first.focus()
        seen = [page.evaluate(FOCUSED)]
        while not page.evaluate("document.activeElement.id == 'copy'"):
            page.keyboard.press("Tab")
            seen.append(page.evaluate(FOCUSED))
            assert seen[-1] > seen[-2]
        assert len(seen) >= page.locator("a:visible, button:visible, summary:visible").count()


def test_a_searched_gene_has_its_effect_its_values_and_its_place(opened, tutorial):
    run = tutorial("experiment")
    row = run.table("differences").query("`class` == 'dex' and gene == 'FKBP5'").iloc[0]
    codes = run.table("sample_codes").query("unit == 'sample'")
    with opened(report(run)) as page:
        (found,) = searched(page, "fkbp5")
        assert found[:3] == ["FKBP5", "↑\xa0up", f"{row['t_q']:.2g}"]
        assert found[4] == "{log2_fold_change:.3g} ({effect_low:.3g} to {effect_high:.3g})".format(**row)
        values = dict(each.split(": ") for each in page.locator("#plots circle title").all_text_contents())
        assert sorted(values) == sorted(codes["code"])
        means = pd.Series(values, dtype=float).groupby(lambda code: code.split()[0]).mean()
        assert means["dex"] - means["control"] == pytest.approx(row["log2_fold_change"], abs=0.2)
        for volcano in page.locator("[data-name=volcano-dex]").all():
            assert volcano.evaluate(RING) == pytest.approx(
                [row["log2_fold_change"], -np.log10(row["p"])], abs=0.1
            )
        ((name, why),) = searched(page, "ARG1")
        assert name == "ARG1" and "too few samples" in why
        assert [each[0] for each in searched(page, "FKBP5, hypoxia")] == ["FKBP5", "HALLMARK_HYPOXIA"]
        page.click("nav a[href='#answer-1']")
        bar = page.locator(".controls").bounding_box()
        assert bar["y"] + bar["height"] <= page.locator("#answer-1 h2").bounding_box()["y"] < 200
        page.set_viewport_size({"width": 390, "height": 700})
        searched(page, "FKBP5, HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION")
        boxes = [each.bounding_box() for each in page.locator("#found td:visible").all()]
        assert len(boxes) > 8 and max(each["x"] + each["width"] for each in boxes) <= 390


def test_a_results_table_claims_only_what_was_done(opened, tutorial, shared_data, tmp_path):
    genes = tutorial("experiment").table("differences").query("`class` == 'dex'")
    run = gxai.interpret(
        genes[["gene", "log2_fold_change", "t", "p"]],
        tmp_path,
        gene_map=shared_data / "gene_ids/hgnc.tsv.gz",
        pathways=shared_data / "genesets/h.all.v7.0.symbols.gmt",
    )
    with opened(report(run)) as page:
        assert not searched(page, "ARG1") and "Not among" in page.inner_text(
            "#matches"
        )  # an alias of TINAGL1
        text = page.inner_text("body").lower()
        assert not any(word in text for word in ("regulator", "module", "resampled")) and "benjamini" in text
        page.evaluate("() => { navigator.clipboard.writeText = async (text) => { window.copy = text } }")
        page.click("#copy")
        expect(page.locator("#copied")).to_have_text("Copied.")
        assert page.evaluate("window.copy").split("\n\n") == page.locator("#methods > p").all_text_contents()


def test_tables_download_whole_and_pathways_open(opened, tutorial):
    run = tutorial("experiment")
    genes, regulators, pathways = (
        run.table(each).query("`class` == 'dex'") for each in ("differences", "regulators", "enrichment")
    )
    with opened(report(run), only_file=False) as page:
        found = (
            pd.read_csv(saved(page, page.locator(".genes .save")), keep_default_na=False)
            .set_index("gene")
            .loc[genes["gene"]]
        )
        assert len(genes) == 15_050 and found["t"].tolist() == pytest.approx(genes["t"].tolist(), rel=0.006)
        table = page.locator(".table", has=page.locator("[aria-label^=Regulators]"))
        assert (
            pd.read_csv(saved(page, table.locator(".save")))["regulator"].tolist()
            == regulators["regulator"].tolist()
        )
        first = page.locator(".pathways details").first
        first.locator("summary").click()
        expect(first.locator(".gene")).to_have_count(
            int(pathways.set_index("pathway")["n_genes"][first.get_attribute("data-pathway")])
        )
        shown = dict(each.split()[::2] for each in first.locator(".gene").all_text_contents())
        assert shown == found["direction"][list(shown)].to_dict() and set(shown.values()) == {"up", "down"}
        assert has(
            page.inner_text("#methods"),
            "paired, with donors as blocks",
            "string_human_symbols",
            "95% intervals",
            "corrected for many tests",
        )


def test_an_experiments_figures_name_its_samples_and_stand_alone(opened, tutorial):
    run = tutorial("experiment")
    codes = set(run.table("sample_codes").query("unit == 'sample'")["code"])
    signs = run.table("differences").query("`class` == 'dex'").set_index("gene")["t"] > 0
    with opened(report(run), only_file=False) as page:
        components, volcano, heatmap = (
            page.locator(f"[data-name^={name}]") for name in ("components", "volcano", "heatmap")
        )
        assert components.bounding_box()["y"] < volcano.bounding_box()["y"]
        assert components.locator("path[style*='stroke: #8a8f98; stroke-width: 0.7']").count() == 4
        assert all(codes <= set(each.locator("text").all_text_contents()) for each in (components, heatmap))
        words = volcano.locator("text").all_text_contents()
        assert "Dex against control" in words and signs[signs.index.isin(words)].value_counts().min() >= 5
        assert volcano.evaluate(OVERLAPS)[1] == 0
        figure = saved(page, page.locator("figure", has=volcano).get_by_text("Save as SVG"))
        assert has(text_of(figure), "orange is up", "8 samples from 4 donors")


def test_an_interaction_is_put_in_words(opened, tutorial):
    with opened(report(tutorial("design"))) as page:
        assert "[T." not in page.evaluate(
            "[...document.querySelectorAll('header, nav, dl, h2, figure, table')].map(each => each.textContent).join()"
        )
        assert has(page.inner_text("#summary"), "4 WT, mock; 4 WT, IR; 2 p53KO, mock; 2 p53KO, IR")
        assert has(page.inner_text("#answer"), "(+7.4 in WT, +0.1 in p53KO)", "may rise in both")
        assert has(searched(page, "Cdkn1a")[0][4], "-7.29", "7.43 in WT")


def test_every_ranking_has_its_prototypes_expression_modules_and_map(opened, breast_page):
    assert breast_page.report().stat().st_size < 3_000_000
    with opened(report(breast_page)) as page:
        for short, method in (
            ("GNN, Integrated Gradients", "ig"),
            ("GNN, GNNExplainer", "gnnexplainer"),
            ("MLP, Integrated Gradients", None),
        ):
            page.select_option("#ranking", label=short)
            by = "by the {}, explained by {}".format(*short.split(", "))
            titles = page.locator("figcaption b:visible").all_inner_texts()
            assert f"LumA: the best genes' expression, {by}." in titles
            assert f"A map of the samples by their explanations, {by}." in titles
            prototypes = page.locator(".prototype:visible")
            assert prototypes.count() == (5 if method else 0)
            if method:
                drawn = {each[:-2] for each in prototypes.first.locator("text").all_text_contents()}
                assert drawn == set(breast_page.to_networkx("Basal", method=method, top=25))
                assert page.locator(".module svg:visible").count()
        assert has(
            page.inner_text("#answer-1"),
            "The MLP has no graph, so it has no modules",
            "its prototype is the list",
        )


def test_replication_is_a_share_of_the_measured_and_a_gene_map_finds_more(opened, breast_page, shared_data):
    cohort = shared_data / "cohorts" / "scanb_breast"
    given = {
        "labels": cohort / "clinical.csv.gz",
        "label_column": "pam50",
        "gene_map": shared_data / "gene_ids/hgnc.tsv.gz",
    }
    breast_page.apply(cohort / "expression.csv.gz", "SCAN-B", **given)
    with opened(breast_page.report()) as page:
        row = (
            page.locator("[aria-label='SCAN-B: replication'] tbody tr").first.locator("td").all_inner_texts()
        )
        best, absent, measured, replicated = map(int, row[1:5])
        assert best == absent + measured and row[5] == f"{replicated / measured:.0%}"
        assert "--gene-map" in page.inner_text("#cohorts")
        assert searched(page, "C6orf97")[0][-1] == "replicated"  # CCDC170, in SCAN-B


def test_a_signature_of_noise_is_flagged(opened, shared_data, tmp_path):
    cohort = shared_data / "cohorts" / "tcga_kirc_paired"
    frame = gxai.read(cohort / "expression.tsv.gz").frame.iloc[:60, :300]
    labels = pd.Series(np.random.default_rng(1).permutation(["a", "b"] * 30), frame.index)
    run = gxai.analyse(
        frame, tmp_path, labels=labels, group_column="none", models=["linear"], folds=3, report=False
    )
    run.signature(size=5)
    with opened(run.report()) as page:
        assert "no better than chance" in page.inner_text("#summary dt:text-is('Signature') + dd")


def test_survival_has_hazard_ratios_and_a_link_to_its_curves(opened, tutorial):
    run = tutorial("survival")
    row = run.table("differences").set_index("gene").loc["WEE1"]
    with opened(report(run)) as page:
        assert "hazard ratio" in page.inner_text(
            ".genes:visible thead"
        ) and "fold change" not in page.inner_text("#answer-1")
        assert searched(page, "WEE1")[0][
            4
        ] == "{hazard_ratio:.3g} ({hazard_low:.3g} to {hazard_high:.3g})".format(**row)
        assert page.locator("#plots [data-name^=volcano]").evaluate(RING)[0] == pytest.approx(
            np.log2(row["hazard_ratio"]), abs=0.03
        )
        assert "stops at 6 years" in page.inner_text(page.get_attribute("nav a:text('Survival')", "href"))


def test_a_patient_on_whom_the_models_disagree(opened, shared_data, tmp_path):
    cohort = shared_data / "cohorts" / "tcga_lgg"
    reading = {
        "labels": cohort / "clinical.csv.gz",
        "gene_map": cohort / "genes.csv.gz",
        "time_column": "os_days",
        "event_column": "os_event",
    }
    pathways = shared_data / "genesets/h.all.v7.0.symbols.gmt"
    run = gxai.analyse(
        cohort / "rna.csv.gz",
        tmp_path / "run",
        **reading,
        adjust=["age"],
        pathways=pathways,
        methods=["ig"],
        folds=2,
        report=False,
    )
    places = run.table("predictions").pivot(index="sample", columns="model", values="value").rank(pct=True)
    sample = places.query("0.68 < gnn < 0.7 and mlp < 0.65").index[0]
    age = pd.read_csv(cohort / "clinical.csv.gz", index_col=0)["age"][sample]
    run.explain(sample, html=tmp_path / "page.html")
    with opened(tmp_path / "page.html", only_file=False) as page:
        assert has(
            page.inner_text("#verdict"),
            "near the cut-off between middle and high",
            "the MLP says middle risk",
            f"age is {age:.0f}",
        )
        assert (
            page.locator("[data-name=survival] text", has_text="this patient's")
            .text_content()
            .startswith("high")
        )
        for button in page.get_by_text("Save as SVG").all():
            assert has(text_of(saved(page, button)), f"Sample {sample}: High risk")
        table = pd.read_csv(saved(page, page.locator(".pathways .save")))
        assert len(table) == run.table("enrichment")["pathway"].nunique() and table[
            ["attribution", "activity"]
        ].notna().all(axis=None)
    clear = run.explain(places.min(axis=1).idxmax(), html=tmp_path / "page.html", force=True)
    assert {each["risk_group"] for each in clear["explanations"]} == {"high"}
    assert "cut-off" not in (tmp_path / "page.html").read_text("utf-8")
