import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import gxai

COUNTS = "gene,Length,S1,S2\nTP53,900,1,2\nMYC,800,3,\nMYC,700,5,6\n__no_feature,0,9,9\n"


@pytest.fixture
def inspect(cli, tmp_path):
    def run(text, *options, name="table.csv", status=0):
        (tmp_path / name).write_text(text)
        return cli("inspect", tmp_path / name, *options, status=status)

    return run


def test_expression(inspect):
    result = json.loads(inspect(COUNTS, "--json").stdout)
    expected = {"kind": "expression", "n_samples": 2, "n_genes": 3, "n_distinct_genes": 2, "n_missing": 1}
    assert result.items() >= (expected | {"scale": "counts", "id_type": "symbol"}).items()
    shown = inspect(COUNTS)
    assert all(text in shown.stdout for text in ("'Length'", "'__no_feature'", "would be summed: 'MYC'"))
    assert not shown.stderr


def test_labels_show_their_classes(inspect):
    text = "sample,age,class\nS1,50,a\nS2,61,A\nS3,47,a\nS4,38,b\nS5,55,NA\n"
    assert json.loads(inspect(text, "--json").stdout)["label_columns"] == {"class": {"a": 3, "b": 1}}
    assert "a (3), b (1)" in inspect(text).stdout


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,A,B,C\nS1,1.5,2,3\nS2,4,5,6\n", {"kind": "expression", "n_samples": 2}),
        ("sample,status\nS1,0\nS2,1\nS3,0\nS4,1\n", {"kind": "labels", "n_samples": 4}),
        ("sample,class\nS1,a\nS2,b\n", {"kind": "labels", "n_samples": 2}),
        ("TP53,MDM2\nTP53,MYC\nMDM2,TP53\n", {"kind": "network", "n_edges": 2}),
        ("TP53,MDM2,0.5\nEGFR,MYC,0.7\n", {"kind": "network", "n_edges": 2}),
        ("geneset,genesymbol\nP,TP53\nP,MYC\nQ,MYC\n", {"kind": "gene_sets", "n_sets": 2, "n_genes": 2}),
        ("P\tabout\tTP53\tMYC\nQ\tabout\tMYC\tEGFR\tKRAS\n", {"kind": "gene_sets", "n_sets": 2}),
        ("ENSG00000141510,TP53\nENSG00000136997,MYC\n", {"kind": "gene_map", "n_genes": 2}),
    ],
)
def test_kinds(inspect, text, expected):
    name = "sets.gmt" if "\t" in text else "table.csv"
    assert json.loads(inspect(text, "--json", name=name).stdout).items() >= expected.items()


def test_options_settle_a_guess(inspect):
    text = "id,A,B,C\nS1,1.5,2,3\nS2,4,5,6\n"
    assert "--samples-in columns" in inspect(text).stderr
    assert json.loads(inspect(text, "--json", "--samples-in", "columns").stdout)["n_samples"] == 3
    assert json.loads(inspect(text, "--json", "--kind", "labels").stdout)["kind"] == "labels"
    assert "read as expression; --kind" in inspect(COUNTS.replace(",5,", ",x,"), status=2).stderr


def test_a_run_takes_labels_from_its_expression_file(cli, simulation, tmp_path):
    frame = simulation.data.frame.iloc[:, :40]
    kinds = simulation.data.labels.mask(frame.index.isin(frame.index[:5]), "odd")
    frame.assign(kind=kinds).to_csv(tmp_path / "all.csv")
    arguments = ("run", tmp_path / "all.csv", "--model", "linear", "--out", tmp_path / "run")
    assert "--labels" in cli(*arguments, status=2).stderr
    cli(*arguments, "--label-column", "kind", "--classes", ",".join(simulation.data.labels.unique()))
    assert set(gxai.load(tmp_path / "run").table("predictions")["sample"]) == set(frame.index[5:])


def test_help_needs_no_heavy_library():
    code = "import sys, gxai.cli.main; print({'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("allocate", [np.empty, torch.empty])
def test_running_out_of_memory_is_no_traceback(inspect, monkeypatch, allocate):
    monkeypatch.setattr("gxai.study.inspection._check_of", lambda *_: allocate(2**58))
    assert "not enough memory" in inspect(COUNTS, status=2).stderr
