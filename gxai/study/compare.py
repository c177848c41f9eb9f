"""Adding methods to a saved run, and ranking them."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import pandas as pd

from gxai.attribute.registry import METHODS
from gxai.core.errors import InputError, known_names, some
from gxai.core.messages import recording
from gxai.evaluate.similarity import similarity
from gxai.io.files import write_json
from gxai.io.priors.truth import read_truth
from gxai.report.results import Results
from gxai.study.findings import FINDINGS, Tables, add_findings
from gxai.study.folder import MANIFEST, amending
from gxai.study.run import Run
from gxai.study.storage import warnings_of
from gxai.study.study import Study, suitable
from gxai.study.tables import existing_tables, records, write_table
from gxai.study.trained import check_methods

_KEYS = ["model", "method"]


def compare(run: Run, methods: Sequence[str], options: Mapping[str, Any], device: str) -> dict[str, Any]:
    wanted = known_names("method", methods, METHODS)
    if options and not wanted:
        raise InputError("Options apply to the methods that are named. Add --method.")
    if "gnn" not in run._study.settings.models and (unfit := set(wanted) - set(suitable(wanted, "mlp"))):
        raise InputError(f"{some(sorted(unfit))} needs a gene graph, and this run has no GNN. Leave it out.")
    before, study = run._study, run._study.on(device).with_methods(wanted, options)
    new = [
        name
        for name in wanted
        if name not in before.settings.methods or study.method_options(name) != before.method_options(name)
    ]
    if new:
        _add(run, study, new)
    result = {"run": str(run.path), "warnings": run._warnings} | comparison(run)
    return run._refreshed(result) if new else result


def _add(run: Run, study: Study, methods: list[str]) -> None:
    """Nothing in the run changes until all is computed."""
    models = [replace(run._trained(name), study=study) for name in study.settings.models]
    for trained in models:
        check_methods(trained, methods)
    truth_file = run.path / "data" / "truth.json"
    truth = read_truth(truth_file) if truth_file.exists() else None
    tables: Tables = defaultdict(list)
    stale = [f"prototypes/*.{method}.*.graphml" for method in methods]
    stale += ["tables/embedding.tsv"] * bool(set(methods) & set(run._study.settings.methods))
    with recording() as messages, amending(run.path, stale) as stage:
        for trained in models:
            for method in suitable(methods, trained.name):
                add_findings(tables, trained, method, truth, stage)
        for table in set(existing_tables(run.path)) & {*FINDINGS, "checks", "removal"}:
            write_table(stage, table, [run.table(table).query("method not in @methods"), *tables[table]])
        settings = {"methods": study.settings.methods, "method_options": study.settings.method_options}
        standing = [each for each in run.manifest["warnings"] if each.partition(":")[0] not in methods]
        warnings = list(dict.fromkeys([*standing, *warnings_of(messages)]))
        manifest = run.manifest | {"options": run.manifest["options"] | settings, "warnings": warnings}
        write_json(stage / MANIFEST, manifest, indent=2)
    run._reopen()


def comparison(run: Results) -> dict[str, list[dict]]:
    """Each model's methods, best PGI first, and how far each two agree on the classes' genes."""
    metrics = run.table("metrics").query("unit == 'gene'")
    metrics = metrics.assign(
        name=metrics["metric"].where(metrics["scope"] == "local", "global_" + metrics["metric"])
    )
    values = metrics.pivot(index=_KEYS, columns="name", values="value")
    values = values.reindex(columns=["pgi", "pgu", "pgr", "global_pgi", "global_pgu", "fa", "global_fa"])
    table = run.table("methods").join(values, on=_KEYS)
    table["chance_fa"] = run.table("recovery").query("metric == 'fa'")["chance"].max()
    table["options"] = table["options"].map(json.loads)
    table = table.sort_values(["model", "pgi"], ascending=False, kind="stable")
    return {"methods": records(table), "agreement": records(_agreement(run.table("genes")))}


def _agreement(genes: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (model, _), part in genes.query("subtype == 0").groupby(["model", "class"], sort=False):
        scores = part.pivot(index="gene", columns="method", values="score")
        rows += [
            {"model": model, "first": first, "second": second}
            | similarity(*scores[[first, second]].to_numpy().T)
            for first, second in combinations(scores, 2)
        ]
    table = pd.DataFrame(rows, columns=["model", "first", "second", "correlation", "overlap"])
    return table.groupby(["model", "first", "second"], sort=False).mean().reset_index()
