"""The pages in real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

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
    def open_page(path):
        page, complaints, requests = browser.new_page(), [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda each: complaints.append(each))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert not complaints and requests == [path.as_uri()]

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
    best = finished_run.table("pathways").iloc[0]
    with opened(finished_run.path / "report.html") as page:
        answer = page.inner_text("#answer")
        assert all(
            words in answer
            for words in (best["pathway"], best["direction"], "not tested yet", "gxai validate")
        )
    with opened(validated_run.path / "report.html") as page:
        assert "no measurable gain" in page.inner_text("#answer") and "20 trainings" in page.inner_text(
            "#methods"
        )
        assert page.locator("#validation svg").count() == 2


def test_sorting_and_search(opened, validated_run):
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
        page.fill("#search", genes["gene"].iloc[7].lower())
        assert shown() == [genes["gene"].iloc[7]]


def test_names_stay_text_and_labels_apart(opened, awkward, cli, tmp_path):
    cli("explain", awkward.path, "--sample", "S120", "--html", tmp_path / "sample.html")
    for path in (awkward.path / "report.html", tmp_path / "sample.html"):
        with opened(path) as page:
            assert CLASSES["case"] in page.inner_text("body")
            assert page.locator("img, i, svg b, td b").count() == 0 and page.locator("script").count() == 1
            networks = page.locator(".network:not(.module) svg")
            assert networks.count() == 2 and "</b>$^$" in networks.first.locator("text").first.text_content()
            assert "score" in networks.first.locator("title").first.text_content()
            for network in networks.all():
                n_labels, n_overlapping = network.evaluate(OVERLAPS)
                assert n_labels > 4 and n_overlapping == 0
