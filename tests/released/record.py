"""What a program can rely on: names, signatures, flags, JSON keys, table columns and the values behind them.

At a release: python tests/released/record.py > tests/released/COMMIT.json
"""

import dataclasses
import inspect
import json
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import gxai
from gxai.cli.main import main

SAVED_RUNS = Path(__file__).parents[1] / "saved_runs"
OLDEST_RUN = SAVED_RUNS / "format-1"
SIMULATED = "sim/expression.h5ad --labels sim/samples.tsv --label-column class --reference reference"
# On the saved runs, these must give the same values for ever.
ON_THE_SAVED_RUN = [
    "explain saved --sample S40 --top 3",
    "compare saved --method saliency",
    "interactions saved --top 1",
    "concepts saved --model mlp --n-concepts 1",
    "explain classes --sample S056 --top 3",
    "explain survival --sample S40 --top 3",
]
OTHERS = [
    "report saved",
    "export saved",
    "methods",
    "simulate simu-b --n-genes 100 --subclass-size 10 --reference-size 10 --out sim",
    *(f"inspect sim/{name}" for name in ("expression.h5ad", "samples.tsv", "groups.gmt", "network.tsv")),
    f"run {SIMULATED} --gene-sets sim/groups.gmt --truth sim/truth.json --model gnn --out new --no-report",
    "simulate simu-b --n-genes 100 --subclass-size 10 --reference-size 10 --seed 1 --out second",
    "signature new --size 5",
    "apply new second/expression.h5ad --labels second/samples.tsv --label-column class --name second",
    "run survival.csv --time-column time --event-column event --adjust age --model linear --out risk --no-report",
]


def signature(function):
    def default(value):
        return "required" if value is inspect.Parameter.empty else repr(value)

    return {
        each.name: [
            each.kind.name,
            at if each.kind <= each.POSITIONAL_OR_KEYWORD else None,
            default(each.default),
        ]
        for at, each in enumerate(inspect.signature(function).parameters.values())
        if not each.name.startswith("_")
    }


def members(kind):
    """Those that gxai defines. Its libraries answer for the inherited ones."""
    own = {name for base in kind.__mro__ if base.__module__.startswith("gxai") for name in vars(base)}
    found = {field.name: {} for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
    for name in sorted(own - set(found)):
        if not name.startswith("set_"):  # scikit-learn adds these
            found[name] = signature(member) if callable(member := getattr(kind, name)) else {}
    return {name: each for name, each in found.items() if not name.startswith("_")}


def library():
    found = {"__version__": {}}
    public = {name: getattr(gxai, name) for name in gxai.__all__ if name != "__version__"}
    for name, each in (
        public | {f"plot.{name}": getattr(gxai.plot, name) for name in gxai.plot.__all__}
    ).items():
        if isinstance(each, type) and issubclass(each, Exception):
            found[name] = {base.__name__: {} for base in each.__mro__}
        else:
            found[name] = {"()": signature(each)} | (members(each) if isinstance(each, type) else {})
    simulation = gxai.simulate_cohort(n_genes=100, subclass_size=5, reference_size=5)
    returned = {
        "simulate_cohort": simulation,
        "simulate_cohort.truth": simulation.truth,
        "simulate_cohort.truth.subclasses": simulation.truth.subclasses["subclass_1"],
        "fit_dictionary": gxai.fit_dictionary("pca", np.eye(3), 1),
    }
    found |= {f"{name} gives": members(type(each)) for name, each in returned.items()}
    model = gxai.GNNClassifier().fit(simulation.data.frame, simulation.data.labels)
    found["a fitted classifier"] = {name: {} for name in vars(model) if not name.startswith("_")}
    return found


def flags():
    def described(option):
        info = option.to_info_dict()
        kept = {name: repr(info.get(name)) for name in ("nargs", "multiple", "is_flag", "envvar")}
        # An option that was required may become optional, and may take more values.
        kept |= {} if info["required"] else {"optional": True, "default": repr(info["default"])}
        choices = {name: {} for name in info["type"].get("choices", ())}
        return kept | ({"choices": choices} if choices else {"type": info["type"]["name"].split()[0]})

    return {
        name: {flag: described(each) for each in command.params for flag in each.opts + each.secondary_opts}
        for name, command in main.commands.items()
    }


def keys(value):
    """The keys at every depth, and the kinds of value under them."""
    if isinstance(value, dict):
        return {name: keys(each) for name, each in value.items()}
    if isinstance(value, list):
        return {"[]": merged(map(keys, value))}
    return {} if value is None else {"number" if type(value) in (int, float) else type(value).__name__: {}}


def merged(trees):
    trees = list(trees)
    names = dict.fromkeys(name for tree in trees for name in tree)
    return {name: merged(tree[name] for tree in trees if name in tree) for name in names}


def steady(value):
    """Without paths, timings and wording, nor PGR, whose random order follows a sample's last digits."""
    if isinstance(value, dict):
        return {
            name: steady(each)
            for name, each in value.items()
            if name not in ("run", "seconds", "warnings", "pgr")
        }
    if isinstance(value, list):
        return {str(at): steady(each) for at, each in enumerate(value)}
    return float(f"{value:.4g}") if isinstance(value, float) else value


def printed(command):
    result = CliRunner().invoke(main, [*command.split(), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def results():
    """Leaves the oldest run in ./saved, validated again and with all that later commands add."""
    shutil.copytree(OLDEST_RUN, "saved")
    for name in ("classes", "survival"):
        shutil.copytree(SAVED_RUNS / f"format-2-{name}", name)
    cohort = gxai.simulate_cohort("survival", size=10).data
    cohort.frame.iloc[:60, :40].join(cohort.outcome).assign(age=40 + np.arange(60) / 2).to_csv("survival.csv")
    validation = printed("validate saved --n-repeats 3 --jobs 1")
    found = {command: printed(command) for command in [*ON_THE_SAVED_RUN, *OTHERS]}
    run = gxai.load("saved")
    tables = {path.stem: run.table(path.stem) for path in sorted(run.path.glob("tables/*.tsv"))}
    tables |= {name: run.table(name) for name in ("differences", "roc")}
    for name in ("new", "risk"):
        later = gxai.load(name)
        tables |= {f"{path.stem} of {name}": later.table(path.stem) for path in later.path.glob("tables/*")}
    tables = {name: table for name, table in sorted(tables.items()) if len(table)}
    data = run.to_anndata()
    return {
        "keys": {command: keys(each) for command, each in (found | {"validate": validation}).items()},
        "values": {command: steady(found[command]) for command in ON_THE_SAVED_RUN},
        "method defaults": {each["name"]: keys(each["options"]) for each in found["methods"]},
        "manifest": keys(gxai.load("new").manifest),
        "columns": {
            name: {column: "number" if kind.kind in "if" else "text" for column, kind in table.dtypes.items()}
            for name, table in tables.items()
        },
        "exported": {
            Path(path).as_posix().split("/export/")[1]: {} for path in found["export saved"]["files"]
        },
        "anndata": {
            part: {name: {} for name in getattr(data, part)}
            for part in ("obs", "uns", "layers", "varm", "varp")
        },
    }


def surface():
    return {"library": library(), "flags": flags()} | results()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        parts = surface()
    lines = (
        f'"{part}": {{\n'
        + ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in entries.items())
        + "\n}"
        for part, entries in parts.items()
    )
    sys.stdout.write("{\n" + ",\n".join(lines) + "\n}\n")
