"""Every release's record still holds. Records never change: add to gxai, and take nothing away."""

import json
import runpy
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest

HERE = Path(__file__).parent
RECORDER = runpy.run_path(str(HERE / "record.py"))
RECORDS = {path.stem: json.loads(path.read_bytes()) for path in HERE.glob("*.json")}
NAMES = ["model", "method", "class", "subtype", "gene", "source", "target", "pathway"]
NAMES += ["unit", "against", "control", "n_removed"]


def broken(released, now, path=()):
    """Where `now` lacks something that was released, or has another value for it."""
    if path[-2:] == ("warnings", "[]") and not now:  # there may be nothing left to warn of
        return
    # Among equal genes, rounding decides which lead. Agreement was corrected, to count each of them once.
    if path[:1] == ("values",) and path[-1] in ("leading_genes", "agreement"):
        return
    if isinstance(released, dict) and isinstance(now, dict):
        for name, part in released.items():
            yield from broken(part, now[name], (*path, name)) if name in now else [(*path, name)]
        if path[:1] == ("library",):
            yield from ((*path, name) for name in now.keys() - released if "required" in now[name])
    elif path[-1] == "multiple" and now == "True":  # a flag that may now be repeated still works once
        return
    elif now != (pytest.approx(released, rel=0.01, abs=0.002) if isinstance(released, float) else released):
        yield (*path, released, now)


@pytest.fixture(scope="module")
def today(made_once):
    def record(saved):
        with TemporaryDirectory() as folder, chdir(folder):
            found = RECORDER["surface"]()
            Path("saved/surface.json").write_text(json.dumps(found))
            shutil.move("saved", saved)

    run = made_once("released", record)
    return json.loads((run.path / "surface.json").read_bytes()), run


@pytest.mark.parametrize("release", RECORDS)
def test_nothing_is_gone_or_changed(today, release):
    assert list(broken(RECORDS[release], today[0])) == []


def test_a_loss_a_new_default_and_a_new_required_argument_are_noticed():
    released = {"library": {"f": {"a": ["KEYWORD_ONLY", None, "1"]}, "g": {}}, "values": {"p": 0.5}}
    now = {"f": {"a": ["KEYWORD_ONLY", None, "2"], "b": ["KEYWORD_ONLY", None, "required"]}, "h": {}}
    found = broken(released, {"library": now, "values": {"p": 0.6}})
    assert [each[1:3] for each in found] == [("f", "a"), ("f", "b"), ("g",), ("p", 0.5)]


@pytest.mark.parametrize(
    "name", ["performance", "genes", "edges", "pathways", "controls", "checks", "removal"]
)
def test_validating_the_oldest_run_again_gives_what_it_gave(today, name):
    """Its nulls must come from the models that it was made with, whatever today's defaults are."""
    saved = pd.read_csv(RECORDER["OLDEST_RUN"] / "tables" / f"{name}.tsv", sep="\t")
    saved = saved.query("against != 't-statistic'") if name == "checks" else saved
    saved = saved.reset_index(drop=True)
    keys = [column for column in NAMES if column in saved]
    # Stability counts at least the best 10 now, p and q come from a corrected statistic, and t is the moderated one.
    numbers = saved.drop(columns=[*keys, "stability", "t"], errors="ignore").select_dtypes("number")
    limits = pd.Series({column: 0.025 if column in ("p", "q") else 0.005 for column in numbers})
    again = saved[keys].merge(today[1].table(name), how="left")[numbers.columns]
    assert (again.notna() >= numbers.notna()).all(axis=None)
    # Another processor may turn a near tie, so single cells may differ.
    assert not ((again - numbers).abs().mean() >= limits).any()
