"""The pages in real Chromium."""

import os
import shutil
from contextlib import contextmanager
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

import gxai

CLASSES = {"case": "<img src=x onerror=alert(1)> $a$", "reference": "_</svg></script>&amp;\x07 {{ 7*7 }}"}
OFFLINE = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OVERLAPS = """svg => {
    const boxes = [...svg.querySelectorAll("text")].map(text => text.getBoundingClientRect());
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return [boxes.length, boxes.filter((a, at) => boxes.slice(at + 1).some(b => meet(a, b))).length];
}"""


@pytest.fixture(scope="module")
def opened():
    """Opens a file, and checks on leaving that it raised no error and asked for nothing else."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # as which Chromium has no sandbox

    @contextmanager
    def open_page(path, only_file=True):
        page, complaints, requests = browser.new_page(), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda each: complaints.append(each))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert not complaints and (requests == [path.as_uri()] or not only_file)

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=OFFLINE, chromium_sandbox=not is_root)
        yield open_page


@pytest.fixture(scope="module")
def awkward(simulation, tmp_path_factory):
    names = {gene: f"<b>{gene}</b>$^$" for gene in simulation.data.frame}
    data = gxai.Dataset(simulation.data.frame.rename(columns=names), simulation.data.labels.map(CLASSES))
    sets = {f"<i>{name}": [names[gene] for gene in genes] for name, genes in simulation.groups.items()}
    run = gxai.analyse(data, tmp_path_factory.mktemp("names"), gene_sets=sets, methods=["ig"], holdout=0.4)
    run.concepts(n_concepts=2)
    return run


def test_the_report_opens_with_the_answer(opened, finished_run, validated_run):
    gene, pathway = (
        finished_run.table(name).query("model == 'gnn' and `class` == 'case'").iloc[0]
        for name in ("genes", "pathways")
    )
    with opened(finished_run.path / "report.html") as page:
        answer = page.inner_text("#answer")
        assert all(
            words in answer
            for words in (gene["gene"], pathway["pathway"], "case against reference", "gxai validate")
        )
        assert page.locator("#answer tr").count() == 1 and "gnn + ig" not in answer
        assert "not tested yet" in page.inner_text("#belief") and "60 of the 120 samples" in page.inner_text(
            "#answer-1"
        )
        main = page.locator(".main svg")
        assert (
            main.get_attribute("width") == "252pt"
            and gene["gene"] in main.locator("text").all_text_contents()
        )
    with opened(validated_run.path / "report.html") as page:
        assert "no measurable gain" in page.inner_text("#belief") and "20 trainings" in page.inner_text(
            "#methods"
        )
        assert "differs from the headline" in page.inner_text("#validation")


def test_rows_and_figures_follow_the_selector_even_after_back(opened, validated_run, tmp_path):
    (tmp_path / "other.html").write_text("<p>elsewhere")
    with opened(validated_run.path / "report.html", only_file=False) as page:
        page.select_option("#ranking", label="gnn + gnnexplainer")
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        expect(page.locator("#ranking")).to_have_value("1")
        best = (
            validated_run.table("genes")
            .query("`class` == 'case' and method == 'gnnexplainer'")["gene"]
            .head(50)
        )
        expect(page.locator("#class-1 table").first.locator("tr:visible .name")).to_have_text(best.tolist())
        names = [each.get_attribute("aria-label") for each in page.locator("#classes svg:visible").all()]
        assert len(names) >= 4 and all("gnn + gnnexplainer" in name for name in names)


def test_every_gene_and_pathway_can_be_found(opened, validated_run):
    genes = validated_run.table("genes").query("`class` == 'case' and model == 'gnn' and method == 'ig'")
    with opened(validated_run.path / "report.html") as page:
        page.fill("#search", genes["gene"].iloc[159].lower())
        assert page.locator("#found td").all_inner_texts()[:4] == [
            genes["gene"].iloc[159],
            "case",
            f"160 of {len(genes)}",
            genes["direction"].iloc[159],
        ]
        page.fill("#search", "Group 07")
        assert page.locator("#found .name").all_inner_texts() == ["group_07"] * 2
        assert page.locator("#found td:last-child").all_inner_texts() == ["expression", "the model"]
        page.fill("#search", "NOSUCH1")
        assert "No gene in the data" in page.inner_text("#matches")


def test_figures_have_names_and_can_be_saved_and_the_contents_lead_somewhere(opened, validated_run):
    with opened(validated_run.path / "report.html", only_file=False) as page:
        assert page.locator("svg").count() == page.locator("svg[role=img][aria-label*=' ']").count() > 10
        with page.expect_download() as download:
            page.locator(".main .save").click()
        assert download.value.suggested_filename == "main-case.svg" and ElementTree.parse(
            download.value.path()
        ).getroot().tag.endswith("svg")
        links = [each.get_attribute("href") for each in page.locator("nav a").all()]
        assert len(links) >= 5 and all(page.locator(link).count() == 1 for link in links)


def test_on_a_phone_and_in_print(opened, awkward):
    with opened(awkward.path / "report.html") as page:
        page.set_viewport_size({"width": 360, "height": 700})
        lines = "each => { const range = new Range(); range.selectNodeContents(each); return new Set([...range.getClientRects()].map(box => Math.round(box.bottom))).size }"
        assert set(page.locator(".gene:visible").evaluate_all(f"all => all.map({lines})")) == {1}
        page.emulate_media(media="print")
        # Chromium repeats a header group that may not be broken, unless it sticks or scrolls.
        styles = "head => [getComputedStyle(head).display, getComputedStyle(head).breakInside, getComputedStyle(head.querySelector('th')).position, getComputedStyle(head.closest('div')).overflowY].join()"
        assert set(page.locator("thead").evaluate_all(f"all => all.map({styles})")) == {
            "table-header-group,avoid,static,visible"
        }


def test_a_samples_page_says_when_the_label_differs(opened, simulation, tmp_path):
    labels = simulation.data.labels.copy()
    labels["S120"] = "reference"
    run = gxai.analyse(
        gxai.Dataset(simulation.data.frame, labels),
        tmp_path / "run",
        models=["gnn"],
        methods=["ig"],
        folds=2,
        report=False,
    )
    with pytest.warns(gxai.GxaiWarning, match="its label is reference"):
        (entry,) = run.explain("S120", html=tmp_path / "sample.html")["explanations"]
    first = entry["genes"][0]
    assert (first["value"] > first["ranges"]["reference"][1]) == (first["direction"] == "up") and entry[
        "against"
    ][0]["score"] < 0
    with opened(tmp_path / "sample.html") as page:
        text = page.inner_text("section")
        assert all(
            words in text
            for words in ("That is not its label", "had another label", "% of the evidence", "this sample")
        )
        assert "links carry no evidence" in text or "no more than its two genes" in text


def test_sorting(opened, validated_run):
    genes = validated_run.table("genes").query("`class` == 'case' and method == 'gnnexplainer'").head(50)
    with opened(validated_run.path / "report.html") as page:
        table = page.locator("#class-1 table").first

        def shown():
            return table.locator("tr:visible .name").all_inner_texts()

        page.select_option("#ranking", label="gnn + gnnexplainer")
        assert shown() == genes["gene"].tolist()
        table.get_by_role("button", name="gene").click()
        assert shown() == sorted(genes["gene"])
        for _ in range(2):
            table.get_by_role("button", name="rank").click()
        assert shown() == genes["gene"].tolist()[::-1]


def test_names_stay_text_and_labels_apart(opened, awkward, cli, tmp_path):
    cli("explain", awkward.path, "--sample", "S120", "--html", tmp_path / "sample.html")
    for path in (awkward.path / "report.html", tmp_path / "sample.html"):
        with opened(path) as page:
            assert CLASSES["case"] in page.inner_text("body")
            assert (
                page.locator("img, i, svg b, td b").count() == 0
                and page.locator("script:not([type])").count() == 1
            )
            networks = page.locator(".network:not(.module) svg")
            assert networks.count() >= 1 and "</b>$^$" in networks.first.locator("text").first.text_content()
            assert "score" in networks.first.locator("title").first.text_content()
            for network in networks.all():
                n_labels, n_overlapping = network.evaluate(OVERLAPS)
                assert n_labels > 4 and n_overlapping == 0
