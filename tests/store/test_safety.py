"""Stopped commands, commands at once, damage and failed writes."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import gxai
from gxai.store.commit import locked

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")

SMALL = gxai.simulate_cohort(n_genes=50, n_active=1, subclass_size=15, reference_size=15, active_alpha=20.0)
listeners = []
sys.addaudithook(lambda event, arguments: listeners and listeners[0](event, arguments))


def analyse(out, data=SMALL.data, **options):
    options = {"gene_sets": SMALL.groups, "models": ["linear"], "force": True, "report": False} | options
    return gxai.analyse(data, out, holdout=0.4, **options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    run = analyse(tmp_path_factory.mktemp("small"), models=["mlp"], report=True)
    run.validate(n_shuffles=19, n_repeats=3)
    run.export(formats=["rnk"])
    return run.path


@pytest.fixture
def run(original, tmp_path):
    return gxai.load(shutil.copytree(original, tmp_path / "run"))


@contextmanager
def before_each_write(action):
    def listen(event, arguments):
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_write or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir"):
            listeners.clear()
            try:
                action()
            finally:
                listeners.append(listen)

    listeners.append(listen)
    try:
        yield
    finally:
        listeners.clear()


def linked_copy(folder, to):
    return shutil.copytree(folder, to, copy_function=os.link, ignore=shutil.ignore_patterns(".lock"))


def state(folder):
    """Each file's identity, which its links share. Finished jobs are kept on purpose."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    found = {path.relative_to(folder).as_posix(): path.stat().st_ino for path in paths}
    return {name: inode for name, inode in found.items() if not name.startswith("jobs/") or "partial" in name}


COMMANDS = {
    "run": lambda run: analyse(run.path, report=True),
    "compare": lambda run: run.compare(["ig", "saliency"], output="logit"),
    "validate": lambda run: run.validate(n_shuffles=20, n_repeats=3),
    "concepts": lambda run: run.concepts(n_concepts=1),
    "interactions": lambda run: run.interactions(),
    "report": lambda run: run.report(),
    "export": lambda run: run.export(formats=["rnk", "h5ad"]),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_at_any_step_leaves_the_old_run_or_the_new(run, tmp_path, command):
    """A copy made just before a step is what a kill there would leave."""
    old, found = state(linked_copy(run.path, tmp_path / "old")), []

    def kill():
        found.append(state(gxai.load(linked_copy(run.path, tmp_path / "killed")).path))
        shutil.rmtree(tmp_path / "killed")

    with before_each_write(kill):
        COMMANDS[command](run)
    new = state(run.path)
    assert new != old and found[0] == old and found[-1] == new and len(found) > 5
    assert all(each in (old, new) for each in found)


@pytest.mark.slow
def test_a_recovery_can_be_killed_too(run, tmp_path):
    half_done = []

    def keep():
        if (run.path / ".committed").exists() and not half_done:
            half_done.append(linked_copy(run.path, tmp_path / "half"))

    with before_each_write(keep):
        analyse(run.path)

    def kill():
        assert state(gxai.load(linked_copy(half_done[0], tmp_path / "killed")).path) == state(run.path)
        shutil.rmtree(tmp_path / "killed")

    with before_each_write(kill):
        assert gxai.load(half_done[0]).manifest["options"]["models"] == ["linear"]


def test_a_first_run_that_was_killed_does_not_block_the_next(tmp_path):
    (tmp_path / ".partial-stage" / "data").mkdir(parents=True)
    analyse(tmp_path, force=False)
    assert not list(tmp_path.glob(".partial*"))


def test_a_strangers_folder_cannot_name_other_files(run, tmp_path):
    for path in (mine := tmp_path / "mine.txt", run.path / "notes.txt"):
        path.write_text("mine")
    (run.path / ".committed").mkdir()
    (run.path / ".committed" / ".stale.json").write_text('["../mine.txt", "data/../../mine.txt", "*"]')
    gxai.load(run.path)
    assert mine.exists() and (run.path / "notes.txt").exists()


def test_two_comparisons_at_once_both_count(run):
    (run.path / "report.html").unlink()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: gxai.load(run.path).compare([name]), ["saliency", "occlusion"]))
    assert set(run.table("genes")["method"]) == {"ig", "saliency", "occlusion"}
    assert len(run.manifest["options"]["methods"]) == 3


def test_a_reader_neither_waits_for_a_writer_nor_clears_its_work(run):
    with locked(run.path):
        (stage := run.path / ".partial-stage").mkdir()
        assert run.explain("S30")["label"] == "case" and stage.exists()


def test_a_reader_that_is_overtaken_gives_the_new_run(run, monkeypatch):
    from gxai.store.saved import Saved

    def overtaken(*arguments):
        monkeypatch.undo()
        analyse(run.path)
        return Saved.path(*arguments)

    monkeypatch.setattr(Saved, "path", overtaken)
    assert set(run.table("genes")["model"]) == {"linear"}


@pytest.mark.parametrize("change", ["values", "seed"])
def test_jobs_of_other_data_or_settings_are_not_reused(cli, tmp_path, change):
    analyse(first := tmp_path / "first").validate(n_repeats=3)
    other = {"data": replace(SMALL.data, frame=SMALL.data.frame + 1)} if change == "values" else {"seed": 1}
    shutil.copytree(first / "jobs", analyse(tmp_path / "second", **other).path / "jobs")
    assert "finished earlier" in cli("validate", first, "--n-repeats", 3, "--jobs", 1).stderr
    assert (
        "finished earlier" not in cli("validate", tmp_path / "second", "--n-repeats", 3, "--jobs", 1).stderr
    )


def cut(path):
    content = path.read_bytes()
    path.write_bytes(content[: content.rfind(b"\n", 0, len(content) // 2) + 1 or len(content) // 2])


@pytest.mark.parametrize("spoil", [Path.unlink, cut])
def test_damage_to_any_file_is_named(cli, run, original, spoil):
    for name in run.manifest["files"]:
        spoil(run.path / name)
        for command in ("validate", "report", "export", "compare"):
            assert f"damaged: {name} " in cli(command, run.path, status=2).stderr
        shutil.copy(original / name, run.path / name)


def test_a_changed_digit_is_noticed(run):
    path = run.path / "tables" / "genes.tsv"
    path.write_text(path.read_text().replace("0.1", "0.2"))
    with pytest.raises(gxai.InputError, match=r"genes\.tsv has been changed"):
        run.table("genes")
    assert len(run.table("pathways"))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on file sizes to set")
@pytest.mark.slow
def test_a_full_disk_is_a_clear_error(run):
    code = """
import json, resource, sys
from click.testing import CliRunner
from gxai.cli.main import main
resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
results = [CliRunner().invoke(main, ["export", sys.argv[1], "--format", name]) for name in ("h5ad", "xlsx", "rnk")]
print(json.dumps([(each.exit_code, each.stderr) for each in results]))
"""
    before, done = (
        state(run.path),
        subprocess.run([sys.executable, "-Bc", code, run.path], capture_output=True),
    )
    assert (done.returncode, done.stderr) == (0, b"") and state(run.path) == before
    assert all(status == 2 and "free space" in said for status, said in json.loads(done.stdout))


@pytest.mark.slow
def test_the_analysis_opens_no_file(run):
    from gxai.analysis.problem import Problem
    from gxai.analysis.results import analysis_of
    from gxai.analysis.settings import Settings
    from gxai.validate.validate import validate

    problem, opened = Problem.of(SMALL.data, Settings.of(["linear"], None), pathways=SMALL.groups), []
    listeners.append(lambda event, arguments: event == "open" and opened.append(str(arguments[0])))
    try:
        *parts, analysis = analysis_of(problem, SMALL.truth)
        findings = {key: part.findings[key] for part in parts for key in part.findings}
        checked = validate(replace(analysis, findings=findings), {}, None, None, 19, 3, 1, None, "cpu")
    finally:
        listeners.clear()
    assert checked.tables["pathways"]["q"].min() < 0.05
    # Python loads modules, and the libraries count the machine's cores.
    assert [
        name for name in opened if not name.startswith((sys.prefix, sys.base_prefix, "/proc", "/sys"))
    ] == []
