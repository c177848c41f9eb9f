"""`gxai benchmark`: read what is to be crossed, run it, and write the folder."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from gxai.analysis.settings import DEFAULT_METHODS, DEFAULT_MODELS
from gxai.core.device import device_named
from gxai.core.errors import InputError, check_counts, known_names, some
from gxai.core.messages import note
from gxai.core.seeds import check_seed
from gxai.core.settings_text import with_settings
from gxai.graph.recipe import GraphRecipeLike, as_graph_recipe
from gxai.io.code import code_digest, software_digest
from gxai.io.dataset import read
from gxai.io.files import read_json, replacing, write_json
from gxai.io.priors.sources import as_gene_sets, as_network
from gxai.models.own import described, named_estimators
from gxai.models.recipes import recipe_named
from gxai.models.registry import MODELS
from gxai.simulate.files import read_simulation
from gxai.simulate.simulation import Simulation
from gxai.store.arrays import JobFolder
from gxai.tasks.dataset import Dataset
from gxai.trials.entrants import DULL, Entrant
from gxai.trials.outcome import Outcome, summary_of
from gxai.trials.rivals import RIVALS
from gxai.trials.sources import NAMES, Source, parameters_of
from gxai.trials.trial import MODEL_ITSELF, Lineup

RECORD = "benchmark.json"
_MARK = {"format": "gxai-benchmark"}
_DERIVED = ("summary.tsv", "tuning.tsv", "figure.pdf", "figure.png", "figure.svg", "report.html")
_MOST_SEEDS = 1000
_READERS = {
    "background": lambda each: each if isinstance(each, Dataset) else read(each),
    "network": as_network,
    "gene_sets": as_gene_sets,
}


def benchmark(
    simulations: Any,
    out: str | PathLike[str] | None = None,
    *,
    models: Any = None,
    methods: Any = None,
    seeds: int | Sequence[int] = 3,
    n_samples: int = 20,
    graph: GraphRecipeLike | None = None,
    recipe: str = "default",
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
    **parameters: Any,
) -> pd.DataFrame:
    """Cross simulations, models, methods and seeds, beside the dull rivals. This is `gxai benchmark`.

    The table has the columns data, model, method, seed, unit, scope, metric and value.
    `simulations`, `models` and `methods` may each be one, a list, or a dict that names them.

    Args:
        simulations: presets or kinds of module, with any parameters, as "simu-a:n_genes=2000,decoys=1". Each seed draws a new cohort.
            A simulation, or the folder of one, is the same cohort for every seed.
        out: the folder for the tables, the figure and report.html. Finished rows in it are not measured again.
        models: gxai's by name, or your own unfitted estimators; by default the MLP and the GNN.
        methods: names, with any options, as "gnnexplainer:steps=30"; Captum's classes; PyG's `ExplainerAlgorithm`s; or functions
            of (model, frame) that return scores, as `prediction_gaps` takes them or as arrays. By default ig and gnnexplainer.
        seeds: how many, from 0; or the seeds themselves.
        n_samples: the test samples that each method explains.
        graph: a graph recipe for every simulation.
        recipe: how to preprocess and train: "default", "paper" or "paper-tcga".
        jobs: jobs at once.
        scheduler: the address of a Dask cluster to use instead.
        device: "cpu", "cuda" or "auto".
        **parameters: those of `simulate_cohort`, for every simulation that has them.

    Examples:
        >>> results = gxai.benchmark("simu-a:n_genes=200,subclass_size=30,reference_size=30", models="mlp", methods="ig", seeds=1)
    """
    check_counts(n_samples=n_samples or 0, jobs=jobs or 0)
    recipe_named(recipe)
    sources = _sources(simulations, parameters, {} if graph is None else asdict(as_graph_recipe(graph)))
    estimators, entrants = _models(models), _entrants(methods)
    software, device, chosen = software_digest(), device_named(device).type, _seeds(seeds)
    model_keys = {name: f"{software} {code_digest(each)}" for name, each in estimators.items()}
    method_keys = {name: f"{code_digest(each.method)} {each.options}" for name, each in entrants.items()}
    lineup = Lineup(sources, estimators, entrants, n_samples, recipe, device, model_keys, method_keys)
    if out is None:
        outcome = Outcome(lineup, chosen, {})
        outcome.run(jobs, scheduler, lambda: None)
    else:
        with _claimed(folder := Path(out).expanduser()):
            outcome = Outcome(lineup, chosen, JobFolder(folder, {}))
            outcome.run(jobs, scheduler, lambda: _write_so_far(folder, outcome))
            _write(folder, outcome)
    results = outcome.results()
    results.attrs["notes"] = outcome.notes()
    for text in results.attrs["notes"]:
        note(text)
    return results


def _by_name(given: Any, kind: str) -> dict[str, Any]:
    if isinstance(given, Mapping):
        names, each = list(map(str, given)), list(given.values())
    else:
        each = list(given) if isinstance(given, list | tuple) else [given]
        each = [one for at, one in enumerate(each) if not isinstance(one, str) or one not in each[:at]]
        names = [_name_of(one) for one in each]
    if not names:
        raise InputError(f"Give at least one {kind}.")
    if len(set(names)) < len(names):
        raise InputError(
            f"Two of {some(names)} have one name. From Python, give a dict with a name for each {kind}."
        )
    # Or a spreadsheet might run it.
    if bad := [name for name in names if not re.fullmatch(r"[\w<][^\x00-\x1f]*", name)]:
        raise InputError(f"A {kind} cannot be called {some(bad)}. Start with a letter or a digit.")
    return dict(zip(names, each, strict=True))


def _is_folder(given: Any) -> bool:
    return isinstance(given, str | PathLike) and given not in NAMES and Path(given).is_dir()


def _name_of(given: Any) -> str:
    if isinstance(given, PathLike) or _is_folder(given):
        return Path(given).resolve().name
    return given.strip() if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)


def _sources(simulations: Any, parameters: dict[str, Any], graph: dict[str, Any]) -> dict[str, Source]:
    sources, unused = {}, set(parameters)
    parameters = _with_files_read(parameters)
    for name, each in _by_name(simulations, "simulation").items():
        if isinstance(each, Simulation):
            sources[name] = Source(graph=graph, fixed=each)
        elif not isinstance(each, str | PathLike):
            raise InputError(
                f"A {type(each).__name__} is no simulation, and has no truth. To compare methods on your own data, use `Run.compare`."
            )
        elif _is_folder(each):
            sources[name] = Source(graph=graph, fixed=read_simulation(Path(each)))
        else:
            preset, own = with_settings(str(each))
            shared = {key: parameters[key] for key in parameters_of(preset) if key in parameters}
            sources[name] = Source.of(preset, graph | shared | _with_files_read(own))
            unused -= set(shared)
    if unused:
        raise InputError(f"None of these simulations has the parameter {some(sorted(unused))}. Leave it out.")
    return sources


def _with_files_read(parameters: dict[str, Any]) -> dict[str, Any]:
    """Then a cluster needs no files, and a file that has changed is seen to have."""
    return {name: _READERS[name](each) if name in _READERS else each for name, each in parameters.items()}


def _models(models: Any) -> dict[str, Any]:
    given = DEFAULT_MODELS if models in (None, ()) else models
    names, own = named_estimators([given] if isinstance(given, str) else given)
    for estimator in own.values():
        described(estimator)
    return {name: own.get(name, name) for name in known_names("model", names, [*own, *MODELS])}


def _entrants(methods: Any) -> dict[str, Entrant]:
    entrants = {}
    for name, each in _by_name(DEFAULT_METHODS if methods in (None, ()) else methods, "method").items():
        if name not in (*RIVALS, MODEL_ITSELF):
            entrants[name] = Entrant.of(each)
        elif not (isinstance(each, str) and each in RIVALS):
            raise InputError(
                f"The benchmark has rows of its own called {name!r}. Give your method another name, in a dict."
            )
    return entrants | {name: Entrant(name, DULL) for name in RIVALS}


def _seeds(seeds: Any) -> list[int]:
    chosen = range(seeds) if isinstance(seeds, Integral) else seeds
    if not hasattr(chosen, "__len__") or not 1 <= len(chosen) <= _MOST_SEEDS:
        raise InputError(f"Ask for 1 to {_MOST_SEEDS:,} seeds, not {seeds!r}.")
    for seed in chosen:
        check_seed(seed)
    return list(dict.fromkeys(map(int, chosen)))


def _is_benchmark(folder: Path) -> bool:
    try:
        return read_json(folder / RECORD)["format"] == _MARK["format"]
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _claimed(folder: Path) -> AbstractContextManager:
    """A folder that is new, empty or a benchmark's, for this process alone."""
    if not _is_benchmark(folder):
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{folder} holds something else than a benchmark. Choose another --out.")
        write_json(folder / RECORD, _MARK)
    try:
        return FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another benchmark is writing to {folder}. Wait for it, or choose another --out."
        ) from None


def _write_table(path: Path, table: pd.DataFrame) -> None:
    with replacing(path) as temporary:
        table.to_csv(temporary, sep="\t", index=False, float_format="%.7g", lineterminator="\n")


def _write_so_far(folder: Path, outcome: Outcome) -> None:
    """Without an earlier command's figure and page, which would no longer agree with the rows."""
    for name in _DERIVED:
        (folder / name).unlink(missing_ok=True)
    write_json(folder / RECORD, _MARK)
    _write_table(folder / "results.tsv", outcome.results())


def _write(folder: Path, outcome: Outcome) -> None:
    from gxai.report.benchmark import account_of, benchmark_page  # matplotlib is slow to import
    from gxai.report.benchmark_figure import recovery, save

    results = outcome.results()
    account = account_of(outcome)
    for name, table in (("results", results), ("summary", summary_of(results)), ("tuning", outcome.tried())):
        _write_table(folder / f"{name}.tsv", table)
    write_json(folder / RECORD, _MARK | account, indent=1)
    figure = recovery(account)
    for ending in ("pdf", "png"):
        with replacing(folder / f"figure.{ending}") as temporary:
            save(figure, temporary)
    page, svg = benchmark_page(folder.resolve().name, account, figure)
    for name, text in (("report.html", page), ("figure.svg", svg)):
        with replacing(folder / name) as temporary:
            temporary.write_text(text, encoding="utf-8")
