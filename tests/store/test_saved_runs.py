"""Run folders saved by released versions. They never change; beside each is what it said of one sample."""

import json
import shutil
from pathlib import Path

import pytest

import gxai
from gxai.store.manifest import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_whole_and_explains_a_sample(version, tmp_path):
    saved = Path(__file__).parents[1] / "saved_runs" / f"format-{version}"
    run = gxai.load(shutil.copytree(saved, tmp_path / "run"))
    assert all(len(run.table(path.stem)) for path in saved.glob("tables/*.tsv"))
    result = run.explain("S40")
    found = {f"{each['model']} {each['method']}": each for each in result["explanations"]}
    for name, (probability, gene) in json.loads(saved.with_suffix(".json").read_bytes()).items():
        assert found[name]["probability"] == pytest.approx(probability, abs=1e-3)
        assert gene in [each["gene"] for each in found[name]["genes"][:5]] and found[name]["resemblance"]
    assert result["concepts"] and len(run.to_anndata().layers) == len(found)
    assert "within batch" in run.report().read_text("utf-8")
