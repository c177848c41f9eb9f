import json

import pandas as pd
import pytest

import gxai
from gxai.attribute.registry import NAMED


def test_compare_adds_methods_for_the_models_they_suit(cli, run_copy, finished_run):
    result = json.loads(cli("compare", run_copy.path, "--method", "saliency", "gradcam", "--json").stdout)
    rows = pd.DataFrame(result["methods"]).set_index(["model", "method"])
    assert len(rows) == 6 and ("mlp", "gradcam") not in rows.index
    assert rows.loc["gnn", "pgi"].is_monotonic_decreasing and (rows["global_fa"] > 0.9).all()
    assert len(result["agreement"]) == 7 and all(row["correlation"] > 0.3 for row in result["agreement"])
    genes = gxai.load(run_copy.path).table("genes")
    assert genes[: len(finished_run.table("genes"))].equals(finished_run.table("genes"))
    assert "ms per sample" in cli("compare", run_copy.path).stdout


@pytest.mark.slow
def test_pathways_as_units_replace_the_methods_rows_and_serve_explain(cli, run_copy, simulation, halves):
    cli("compare", run_copy.path, "--method", "lime")
    cli("compare", run_copy.path, "--method", "lime", "--unit", "pathway", "--option", "kernel=hamming")
    run = gxai.load(run_copy.path)
    pathways = run.table("pathways").query("method == 'lime' and model == 'mlp' and `class` == 'case'")
    assert len(pathways) == 30
    assert set(pathways["pathway"][:6]) == set(simulation.truth.subclasses["subclass_1"].groups)
    entry = run.explain(halves[1].frame.index[-1], methods=["lime"])["explanations"][0]
    assert (entry["options"]["unit"], entry["options"]["kernel"]) == ("pathway", "hamming") and entry[
        "resemblance"
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--method", "saliency", "--method", "lime", "--n-draws", 5), "too few"),
        (("--method", "saliency", "--option", "kernel=cosine"), "has no option 'kernel'"),
        (("--method", "shap"), "Choose from"),
        (("--method", "lime", "--option", "width=wide"), "must be a number"),
    ],
)
def test_a_refused_comparison_changes_nothing(cli, run_copy, finished_run, arguments, message):
    assert message in cli("compare", run_copy.path, *arguments, status=2).stderr
    assert gxai.load(run_copy.path).manifest == finished_run.manifest


def test_the_list_of_methods_and_the_docs_follow_the_registry(cli, request):
    assert [each["name"] for each in json.loads(cli("methods", "--json").stdout)] == list(NAMED)
    page = (request.config.rootpath / "docs" / "methods.md").read_text(encoding="utf-8")
    assert all(f"| `{name}` |" in page for name in NAMED)


@pytest.mark.slow
def test_interactions_of_a_run(cli, rewired, tmp_path):
    arguments = {
        "gene_sets": rewired.groups,
        "network": rewired.network,
        "models": ["gnn"],
        "methods": ["ig"],
    }
    run = gxai.analyse(rewired.data, tmp_path, reference="reference", holdout=0.4, **arguments)
    rows = json.loads(cli("interactions", run.path, "--top", 3, "--json").stdout)
    assert {row[end] for row in rows for end in ("first", "second")} == set(
        rewired.truth.subclasses["subclass_1"].groups
    )
