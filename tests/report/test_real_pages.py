"""What the pages of real cohorts say, in real Chromium."""

import re
from xml.etree import ElementTree

import matplotlib.image
import pandas as pd
import pytest
from pages import has, report, searched
from pypdf import PdfReader

import gxai

LINES = "all => all.map(each => { const range = new Range(); range.selectNodeContents(each); return new Set([...range.getClientRects()].map(box => Math.round(box.bottom))).size })"
LABEL_SIZES = "all => all.map(each => parseFloat(getComputedStyle(each).fontSize) * Math.hypot(each.getScreenCTM().a, each.getScreenCTM().b))"
KIDNEY = pytest.param("classes", marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "phrases"),
    [
        pytest.param(
            "classes",
            ["tell normal and tumour apart", "144 samples from 72 patients", "No other cohort has confirmed"],
            marks=pytest.mark.slow,
        ),
        (
            "survival",
            [
                "predict survival, beyond age and grade",
                "510 patients, of whom 124",
                "not been tested against chance",
            ],
        ),
        ("second-cohort", ["(er_status)", "METABRIC", "refitted", "were not measured", "Signature"]),
        ("experiment", ["differ between control and dex", "8 samples from 4 donors", "rest on no model"]),
        pytest.param("results-table", ["a table of results", "Without samples"], marks=pytest.mark.slow),
    ],
)
def test_the_first_screen_and_the_words(opened, tutorial, name, phrases):
    run = tutorial(name)
    with opened(report(run)) as page:
        first, box = (
            page.inner_text("header") + page.inner_text("#summary"),
            page.locator("#summary").bounding_box(),
        )
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        text = page.inner_text("body")
    assert has(first, *phrases) and box["y"] + box["height"] < 720 and "As a control" not in first
    assert all(f"{each:.2f} (" in first for each in run.table("performance").get("value", ()))
    assert not re.search(
        r"--(?!gene-map)[a-z]|gxai (validate|apply|run)|log-likelihood|output: |\bnan\b|\bNone\b(?! is| of)",
        text,
    )
    assert not re.search(r"[a-z]{2}\.[A-Z][a-z]", text)  # sentences that run together
    assert ("Performance" in first) == (len(run.table("performance")) > 0)


def test_a_patient_whose_covariates_and_genes_disagree(opened, tutorial):
    run = tutorial("survival")
    value = run.table("predictions").set_index("sample")["value"]
    thirds = pd.qcut(value.rank(), 3, ["Low", "Middle", "High"])
    third = run.table("predictions")[(thirds == (own := thirds["TCGA-P5-A5F6"])).to_numpy()]
    with opened(run.path.with_name("patient.html")) as page:
        heading, verdict = page.inner_text("h1"), page.inner_text("#verdict")
        assert "for high" not in page.inner_text("body")
    whole, covariates, genes = map(float, re.findall(r"(\d+\.\d\d) times", verdict)[:3])
    assert covariates < whole < 1 < genes and whole == pytest.approx(covariates * genes, abs=0.03)
    assert heading.startswith(f"{own} risk, at the {100 * (value < value['TCGA-P5-A5F6']).mean():.0f}"[:-1])
    assert has(
        verdict, "The two disagree", "95% interval", f"170 patients with {third['event'].sum():.0f} events"
    )


def test_survival_is_explained_by_events_and_drawn_with_its_counts(opened, tutorial):
    run = tutorial("survival")
    events = run.table("predictions").set_index("sample")["event"]
    assert events[run.table("subtypes")["sample"]].all()
    with opened(report(run)) as page:
        labels = " ".join(page.locator("[data-name=survival-mlp] text").all_text_contents())
        colours = page.locator("[data-name=survival-mlp] text", has_text=re.compile("^high$")).get_attribute(
            "style"
        )
        methods = page.inner_text("#methods")
    assert (
        has(labels, "years (from os_days)", "os_event = 1", "genes, age and grade", "at risk")
        and "d55e00" in colours
    )
    assert sum(map(int, re.findall(r"risk: (\d+) events in 170", labels))) == events.sum()
    assert has(
        methods,
        "the time is os_days",
        "Harrell's C",
        "Integrated Gradients of the log hazard",
        "age and grade",
    )


def test_a_top_gene_that_the_second_cohort_lacks(opened, tutorial):
    run = tutorial("second-cohort")
    measured = set(run.table("cohort_differences").query("unit == 'gene'")["name"])
    with opened(report(run)) as page:
        rows = [row.locator("td").all_inner_texts() for row in page.locator(".genes:visible tbody tr").all()]
        absent = [row[0] for row in rows if "not measured" in row]
        assert absent == [row[0] for row in rows if row[0] not in measured] and set(absent) & {
            row[0] for row in rows[:5]
        }
        present = next(row[0] for row in rows if "replicated" in row)
        assert [row[-1] for row in searched(page, f"{absent[0]} {present}")] == ["not measured", "replicated"]
        assert [row[0] for row in searched(page, "HER2, ESR1")] == ["ERBB2 (also HER2)", "ESR1"]
        cohorts, signature, methods = (
            page.inner_text(each) for each in ("#cohorts", "#signature", "#methods")
        )
    genes = run.table("signature")["gene"].unique()[1:]
    assert has(cohorts, "refitted", "right, by the MLP", absent[0], "by chance")
    assert has(
        signature,
        f"{len(genes)} genes reach",
        ", ".join(genes),
        "In METABRIC it reaches",
        "multiply by its weight",
    )
    assert has(
        methods,
        "er_status",
        "balanced accuracy",
        "second cohort, METABRIC",
        f"A signature of {len(genes)} genes",
    )


@pytest.mark.slow
def test_only_what_holds_is_drawn_and_search_agrees_with_the_tables(opened, tutorial):
    run = tutorial("classes")
    tested = run.table("enrichment").query("`class` == 'tumour'").set_index("pathway")["q"]
    with opened(report(run)) as page:
        main = page.locator(".main:visible")
        drawn = {each[:-2].upper().replace(" ", "_") for each in main.locator("text").all_text_contents()}
        shown = tested[tested.index.str.removeprefix("HALLMARK_").isin(drawn)]
        assert len(shown) and shown.max() < 0.05 and "each of the 144 samples" in main.inner_text()
        assert ("the model relies on it" in main.inner_text()) != (
            "carry no evidence" in page.inner_text("#belief")
        )
        table = page.locator(".pathways:visible").first
        assert all(name in table.inner_text() for name in tested[tested < 0.05].index[:8])
        for row in table.locator("tbody tr").all():
            name, _, q, *_ = row.locator("td").all_inner_texts()
            assert searched(page, name.split()[0])[0][2] == q
        assert has(
            page.inner_text("#answer-1"), "q is the expected share", "The score is", "Stability is how often"
        )


@pytest.mark.slow
def test_saving_a_table_and_a_figure(opened, tutorial):
    run, saved = tutorial("classes"), {}
    with opened(report(run), only_file=False) as page:
        for kind, place in (("CSV", ".genes"), ("PNG", ".main"), ("SVG", ".main")):
            with page.expect_download() as download:
                page.locator(f"{place}:visible").get_by_text(kind).click()
            assert re.fullmatch(rf"kidney-.*tumour.*GNN.*\.{kind.lower()}", download.value.suggested_filename)
            saved[kind] = download.value.path()
        table, best = (
            pd.read_csv(saved["CSV"]),
            run.table("genes").query("`class` == 'tumour' and subtype == 0"),
        )
        assert table[["gene", "direction"]].values.tolist() == best[["gene", "direction"]].values.tolist()
        assert table["score"].tolist() == pytest.approx(best["score"].tolist(), rel=0.01)
        with saved["PNG"].open("rb") as file:
            picture = matplotlib.image.imread(file)
        assert picture.shape[1] > 1000 and picture[..., :3].std() > 0.1
        assert has(" ".join(ElementTree.parse(saved["SVG"]).getroot().itertext()), "the main findings", "(a)")


@pytest.mark.parametrize("name", [KIDNEY, "experiment"])
def test_in_a_narrow_window(opened, tutorial, name):
    with opened(report(tutorial(name))) as page:
        for width in (640, 390):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert min(page.locator("svg text:visible").evaluate_all(LABEL_SIZES)) >= 8.5
        assert set(page.locator(".gene:visible").evaluate_all(LINES)) == {1}
        assert min(each.bounding_box()["width"] for each in page.locator("td.pathway:visible").all()) >= 200
        drawn = page.locator(".module:visible").first
        assert {each[:-2] for each in drawn.locator("text").all_text_contents()} <= set(
            drawn.locator(".gene").all_inner_texts()
        )


@pytest.mark.parametrize("name", [KIDNEY, "second-cohort"])
def test_in_print(opened, tutorial, tmp_path, name):
    with opened(report(tutorial(name))) as page:
        page.pdf(path=tmp_path / "report.pdf", format="A4")
        genes = page.locator(".genes:visible td.gene").all_inner_texts()
    sizes = []

    def note(text, page_matrix, text_matrix, _, size):
        sizes.extend([size * abs(complex(*page_matrix[:2]) * complex(*text_matrix[:2]))] * bool(text.strip()))

    pages = [each.extract_text(visitor_text=note) for each in PdfReader(tmp_path / "report.pdf").pages]
    assert min(sizes) >= 6
    with_rows = [
        text for text in pages if re.search(rf"^({'|'.join(genes)}) +[↑↓]\s+(up|down) +\d", text, re.M)
    ]
    assert len(with_rows) > 1 and all(re.search(r"gene +direction +score", text) for text in with_rows)


def test_a_patient_against_their_own_class(opened, breast, tmp_path):
    erbb2 = breast.table("values")["ERBB2"]
    for sample, topic in ((erbb2["LumB"].idxmax(), "Unusual"), (erbb2["Her2"].idxmin(), "Absent")):
        result = breast.explain(sample, methods=["ig"], html=tmp_path / "page.html", force=True)
        with opened(tmp_path / "page.html") as page:
            assert "ERBB2" in page.inner_text(f"#own-class dt:text-is('{topic}') + dd")
            assert (
                page.locator("#probabilities .finding").count() == 5
                and page.locator("#against-table tbody tr").count() == 10
            )
            assert has(
                page.inner_text("#verdict"), "the GNN, explained by Integrated Gradients, as the report is"
            )
        assert sum(each["probability"] for each in result["summary"]["probabilities"]) == pytest.approx(1)


def test_a_cohort_that_confirms_nothing_is_the_main_caveat(opened, run_copy, simulation):
    other = gxai.simulate_cohort(
        "simu-a", seed=51, n_genes=300, n_active=3, subclass_size=60, reference_size=60
    ).data
    with pytest.warns(gxai.GxaiWarning):
        run_copy.apply(
            gxai.Dataset(other.frame.add_prefix("new", axis=0), other.labels.add_prefix("new")), name="other"
        )
    with opened(run_copy.report()) as page:
        assert has(page.inner_text("#summary dd:last-child"), "other does not confirm the findings")
        assert (
            has(page.inner_text("#belief"), "No other cohort has confirmed")
            and page.locator(".not-replicated:visible").count()
        )
