"""No command costs the user a file, and a damaged manifest is named."""

import json
import shutil
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

import gxai

pytestmark = pytest.mark.filterwarnings("ignore::gxai.GxaiWarning")

SAVED_RUNS = Path(__file__).parents[1] / "saved_runs"
SMALL = gxai.simulate_cohort(n_genes=50, n_active=1, subclass_size=15, reference_size=15, active_alpha=20.0)
MINE = [
    *("data/counts.tsv", "data/network.json", "tables/mine.tsv", "models/notes.txt", "jobs/submit.sh"),
    *("figures/figure-1.svg", "export/rnk/mine.rnk", "prototypes/session.cys"),
]


def analyse(out, data=SMALL.data, **options):
    return gxai.analyse(data, out, **{"models": ["none"], "force": True, "report": False} | options)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    (sets := folder / "sets.html").write_text("set\tabout\t" + "\t".join(SMALL.data.frame.columns[:20]))
    run = analyse(folder / "run", models=["linear"], holdout=0.4, pathways=sets, report=True)
    run.export()
    return run.path


@pytest.fixture
def run(original, tmp_path):
    return gxai.load(shutil.copytree(original, tmp_path / "run"))


def put(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("earlier", ["today", "format-1", "format-3"])
def test_force_replaces_all_of_a_run_and_nothing_else(original, tmp_path, earlier):
    folder = shutil.copytree(original if earlier == "today" else SAVED_RUNS / earlier, tmp_path / "run")
    # Format 1 has no list of its files, and goes by their names.
    put(folder, mine := [name for name in MINE if (earlier, name) != ("format-1", "data/network.json")])
    analyse(folder)
    assert files_in(folder) == files_in(analyse(tmp_path / "fresh").path) | set(mine)
    assert all((folder / name).read_text() == "mine" for name in mine) and not (folder / "scores").exists()


def test_a_file_that_the_user_edited_is_kept_when_gxai_writes_it_again(run):
    put(run.path, [*MINE, "figures/roc-linear.svg", "export/results.xlsx"])
    for _ in range(2):
        run.report()
        run.export()
    kept = {"figures/roc-linear.yours-1.svg", "export/results.yours-1.xlsx"}
    assert {name for name in files_in(run.path) if "yours" in name} == kept
    assert all((run.path / name).read_text() == "mine" for name in [*MINE, *kept])
    assert (run.path / "figures/roc-linear.svg").read_text("utf-8").startswith("<svg")


def test_an_input_inside_the_run_survives_force(run):
    SMALL.data.frame.to_csv(counts := run.path / "data" / "counts.csv")
    analyse(run.path, counts, labels=SMALL.data.labels)
    assert counts.exists() and not gxai.load(run.path).manifest["options"]["models"]


def test_a_run_is_not_replaced_by_one_that_is_made_from_its_files(cli, run):
    before = files_in(run.path)
    for command in (
        ("run", run.path / "export/scores.h5ad", "--label-column", "label", "--model", "none"),
        ("interpret", run.path / "tables/differences.tsv"),
    ):
        assert "is an input" in cli(*command, "--out", run.path, "--force", status=2).stderr
    assert files_in(run.path) == before


def test_a_strangers_folder_is_no_run(cli, tmp_path):
    put(tmp_path, mine := {"data/samples.json", "models/best.pt", "manifest.json"})
    assert "not a gxai run" in cli("demo", "--out", tmp_path, "--force", status=2).stderr
    assert files_in(tmp_path) == mine


def test_a_sample_s_page_replaces_only_a_page_and_only_by_force(cli, run, original, tmp_path):
    put(tmp_path, ["page.html", "notes.txt"])
    explain = ("explain", run.path, "--sample", "S20", "--html")
    assert "--force" in cli(*explain, tmp_path / "page.html", status=2).stderr
    assert (tmp_path / "page.html").read_text() == "mine"
    cli(*explain, tmp_path / "page.html", "--force")
    assert "S20" in (tmp_path / "page.html").read_text("utf-8")
    others = original / "report.html", original.with_name("sets.html"), tmp_path / "notes.txt"
    for path in (run.path / "tables/../report.html", run.path / "tables/genes.tsv", *others):
        before = path.read_bytes()
        cli(*explain, path, "--force", status=2)
        assert path.read_bytes() == before


def test_an_export_never_replaces_the_run_s_input(run, tmp_path):
    (source,) = run.export(tmp_path, formats=["h5ad"])
    again = analyse(tmp_path / "again", source, label_column="label")
    with pytest.raises(gxai.InputError, match="is an input"):
        again.export(tmp_path, force=True)


def test_a_simulation_replaces_only_a_simulation(cli, tmp_path):
    simulate = ("simulate", "simu-a", "--n-genes", 100, "--n-active", 1, "--out", tmp_path)
    cli(*simulate)
    cli(*simulate, status=2)
    cli(*simulate, "--force", "--seed", 1)
    planted = ("simulate", "module", "--background", tmp_path / "expression.h5ad", "--out", tmp_path)
    assert "expression.h5ad" in cli(*planted, "--force", status=2).stderr
    put(tmp_path, ["samples.tsv"])
    cli(*simulate, "--force", status=2)
    assert (tmp_path / "samples.tsv").read_text() == "mine"


def places(content, place=()):
    for key in content if isinstance(content, dict) else range(len(content)):
        yield (*place, key)
        if isinstance(content[key], dict) or key == "messages":
            yield from places(content[key], (*place, key))


def spoiled(manifest):
    """For each key, the manifest without it, and with a value that no key may have."""
    for place in places(manifest):
        for is_missing in (True, False):
            parent = reduce(getitem, place[:-1], changed := deepcopy(manifest))
            if is_missing:
                del parent[place[-1]]
            else:
                parent[place[-1]] = [[None]]
            yield place, is_missing, changed


def test_every_key_of_a_manifest_is_checked(run):
    for place, is_missing, changed in spoiled(run.manifest):
        # These are lists of as many as there happen to be.
        if is_missing and len(place) == 2 and place[0] in ("files", "inputs", "messages", "versions"):
            continue
        (run.path / "manifest.json").write_text(json.dumps(changed))
        with pytest.raises(gxai.InputError, match=r"manifest\.json") as caught:
            gxai.load(run.path)
        assert place == ("format",) or str(place[-1]) in str(caught.value)


def test_a_file_that_the_manifest_has_lost_is_missed(cli, run):
    for name in run.manifest["files"]:
        changed = deepcopy(run.manifest)
        del changed["files"][name]
        (run.path / "manifest.json").write_text(json.dumps(changed))
        assert "manifest.json" in cli("report", run.path, status=2).stderr


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-3-experiment", "format-3-results"])
def test_an_older_manifest_is_refused_or_read(name, tmp_path):
    folder = shutil.copytree(SAVED_RUNS / name, tmp_path / "run")
    for place, is_missing, changed in spoiled(json.loads((folder / "manifest.json").read_bytes())):
        (folder / "manifest.json").write_text(json.dumps(changed))
        try:
            gxai.load(folder).table("sample_codes")
        except gxai.InputError as error:
            assert "manifest.json" in str(error)
        else:
            assert len(place) > 1 and (is_missing or place[1] == "training"), place
