"""How the pages work, in real Chromium."""

import pytest
from pages import OVERLAPS
from playwright.sync_api import expect

import gxai

CLASSES = {"case": "<img src=x onerror=alert(1)> $a$", "reference": "_</svg></script>&amp;\x07 {{ 7*7 }}"}


@pytest.fixture(scope="module")
def awkward(simulation, tmp_path_factory):
    names = {gene: f"<b>{gene}</b>$^$" for gene in simulation.data.frame}
    data = gxai.Dataset(simulation.data.frame.rename(columns=names), simulation.data.labels.map(CLASSES))
    sets = {f"<i>{name}": [names[gene] for gene in genes] for name, genes in simulation.groups.items()}
    run = gxai.analyse(data, tmp_path_factory.mktemp("names"), gene_sets=sets, methods=["ig"], holdout=0.4)
    run.concepts(n_concepts=2)
    return run


def test_the_classes_follow_the_selector_even_after_back(opened, validated_run, tmp_path):
    (tmp_path / "other.html").write_text("<p>elsewhere")
    best = (
        validated_run.table("genes").query("`class` == 'case' and method == 'gnnexplainer'")["gene"].head(50)
    )
    with opened(validated_run.path / "report.html", only_file=False) as page:
        page.select_option("#ranking", label="GNN, GNNExplainer")
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        table = page.locator("#answer-1 .genes:visible")
        expect(table.locator("td.gene")).to_have_text(best.tolist())
        assert best.iloc[0] in page.inner_text("#answer")
        names = page.locator("#answer-1 figcaption b:visible").all_inner_texts()
        assert names and all("the GNN, explained by GNNExplainer" in name for name in names)
        table.get_by_role("columnheader", name="gene", exact=True).click()
        assert table.locator("td.gene").all_inner_texts() == sorted(best)


def test_every_gene_and_pathway_can_be_found(opened, validated_run):
    genes = validated_run.table("genes").query("`class` == 'case' and model == 'gnn' and method == 'ig'")
    with opened(validated_run.path / "report.html") as page:
        page.fill("#search", (gene := genes["gene"].iloc[159]).lower())
        cells = page.locator("#found tbody tr").first.locator("td").all_inner_texts()
        assert cells[:4:3] == [gene, "case against reference"] and cells[6] == f"160 of {len(genes)}"
        page.fill("#search", "Group 07")
        assert page.locator("#found .pathway").first.inner_text() == "group_07"
        page.fill("#search", f"{gene}, NOSUCH1")
        assert (
            page.inner_text("#matches")
            == "1 found. Not among the data's genes or the tested sets, under that name: NOSUCH1."
        )
        links = [each.get_attribute("href") for each in page.locator("nav a").all()]
        assert len(links) >= 4 and all(page.locator(link).count() == 1 for link in links)


def test_a_samples_page_says_when_the_label_differs(opened, simulation, tmp_path):
    labels = simulation.data.labels.copy()
    labels["S120"] = "reference"
    data = gxai.Dataset(simulation.data.frame, labels)
    run = gxai.analyse(data, tmp_path / "run", models=["gnn"], methods=["ig"], folds=2, report=False)
    with pytest.warns(gxai.GxaiWarning, match="its label is reference"):
        (entry,) = run.explain("S120", html=tmp_path / "sample.html")["explanations"]
    first = entry["genes"][0]
    assert (first["value"] > first["ranges"]["reference"][1]) == (first["direction"] == "up")
    assert entry["against"][0]["score"] < 0
    with opened(tmp_path / "sample.html") as page:
        assert all(
            words in page.inner_text("#verdict") for words in ("That is not its label", "had another label")
        )
        assert entry["edge_gaps"]["pgi"] > entry["edge_gaps"]["pgr"] + 0.01
        assert "only average" in page.inner_text("#genes") and page.locator(".network").count() == 1


def test_names_stay_text_and_labels_apart(opened, awkward, cli, tmp_path):
    cli("explain", awkward.path, "--sample", "S120", "--html", tmp_path / "sample.html")
    for path in (tmp_path / "sample.html", awkward.path / "report.html"):
        with opened(path) as page:
            assert CLASSES["case"] in page.inner_text("body")
            assert (
                page.locator("img, i, svg b, td b").count() == 0
                and page.locator("script:not([type])").count() == 1
            )
            networks = [each.evaluate(OVERLAPS) for each in page.locator(".network svg:visible").all()]
    assert networks and all(n_labels > 4 and not n_overlapping for n_labels, n_overlapping in networks)
