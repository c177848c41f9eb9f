import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest


def test_help_imports_nothing_heavy():
    code = "import sys, gxai.cli.main; print({'torch', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_demo_finds_what_it_planted(cli, tmp_path):
    summary = json.loads(cli("demo", "--out", tmp_path / "demo", "--json").stdout)
    found = [row["value"] for row in summary["recovery"] if (row["scope"], row["metric"]) == ("global", "fa")]
    assert len(found) == 3 and min(found) > 0.8
    assert not any(finding["subtype_sizes"] for finding in summary["findings"])


def explained(cli, run, sample, *arguments):
    return json.loads(cli("explain", run.path, "--sample", sample, "--json", *arguments).stdout)


def test_explain_gives_every_model_and_method(cli, finished_run, halves):
    sample = halves[1].frame.index[-1]
    result = explained(cli, finished_run, sample, "--top", 4)
    assert (result["predicted"], result["split"]) == ("case", "test")
    entries = result["explanations"]
    assert [(each["model"], each["method"], bool(each["edge_gaps"])) for each in entries] == [
        ("mlp", "ig", False),
        ("gnn", "ig", True),
        ("gnn", "gnnexplainer", True),
    ]
    assert all(
        each["pgi"] > each["pgr"] > each["pgu"] and each["resemblance"]["genes"] > 0.4 for each in entries
    )
    text = cli("explain", finished_run.path, "--sample", sample).stdout
    assert entries[2]["pathways"][0]["pathway"] in text and "training samples of class reference" in text


def test_a_new_file_gives_what_the_runs_own_sample_gives(cli, finished_run, halves, tmp_path):
    frame = halves[1].frame[-1:]
    frame.set_axis(["new"]).iloc[:, ::-1].to_csv(tmp_path / "new.csv")
    own = explained(cli, finished_run, frame.index[0])["explanations"]
    new = explained(cli, finished_run, "new", "--data", tmp_path / "new.csv")["explanations"]
    assert [each["genes"] for each in own] == [each["genes"] for each in new]


def test_a_new_file_must_have_enough_genes_and_the_scale(cli, finished_run, halves, tmp_path):
    frame = halves[1].frame[-1:]
    for table, message in (
        (frame.where(np.arange(frame.shape[1])[None] < 3), "Only 3 of the model's"),
        (np.log2(frame + 1.5), "measured in another way"),
    ):
        table.to_csv(tmp_path / "new.csv")
        arguments = ("--sample", frame.index[0], "--data", tmp_path / "new.csv")
        assert message in cli("explain", finished_run.path, *arguments, status=2).stderr


def test_an_unknown_sample_gets_near_ones(cli, finished_run):
    assert "Did you mean 'S011'" in cli("explain", finished_run.path, "--sample", "s011x", status=2).stderr


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.assign(sample="x" + table["sample"]), "xS001"),
        (lambda table: table.assign(**{"class": "same"}), "one class"),
        (
            lambda table: table.assign(**{"class": ["rare", *table["class"][1:]]}),
            "Too small to split: 'rare'",
        ),
        (lambda table: table.drop(columns="class"), "'class'"),
    ],
)
def test_bad_labels_end_with_the_cause(cli, cohort, tmp_path, spoil, message):
    spoil(pd.read_csv(cohort / "samples.tsv", sep="\t")).to_csv(tmp_path / "labels.csv", index=False)
    arguments = ("--labels", tmp_path / "labels.csv", "--label-column", "class", "--out", tmp_path / "run")
    assert message in cli("run", cohort / "expression.tsv", *arguments, status=2).stderr
    assert not (tmp_path / "run").exists()
