"""The gist of each command: what its `--json` prints."""

import json
from itertools import combinations
from typing import Any

import pandas as pd

from gxai.analysis.comparisons import control_of
from gxai.analysis.results import Analysis
from gxai.analysis.tables import CONCEPT, EVIDENCE, listed_modules, records
from gxai.evaluate.similarity import similarity
from gxai.evidence.multiplicity import LEVEL
from gxai.report import words
from gxai.report.account import Account
from gxai.report.faithfulness import verdicts
from gxai.report.results import BY_EXPRESSION, Ranking
from gxai.store.manifest import REPORT
from gxai.store.saved import Saved

_N_GENES, _N_OTHERS, _N_CALLED, _N_CONCEPT_GENES = 8, 3, 5, 6
_KEYS = ["model", "method", "class"]


def summarise(run: Any) -> dict[str, Any]:
    """Performance, the methods' metrics, and each class's best genes, edges and pathways."""
    account = Account(saved := Saved.open(run.path))
    common = {
        "run": str(run.path),
        "kind": run.manifest["kind"],
        "report": (run.path / REPORT).exists(),
        "warnings": run.manifest["warnings"],
        **_told(account),
    }
    tables = "performance", "metrics", "recovery", "classes"
    if not saved.has_models:
        return common | {name: [] for name in (*tables, "findings", "faithfulness")}
    tested = saved.table("predictions").query("split == 'test'")
    return common | {
        "chance": account.chance,
        "faithfulness": verdicts(saved),
        "adjustment": words.adjustment(account) or None,
        **{name: records(saved.table(name)) for name in tables},
        "example": tested.loc[tested["label"] != control_of(saved.analysis.problem.task), "sample"].iloc[0],
        "findings": _findings(saved),
    }


def _findings(saved: Saved) -> list[dict[str, Any]]:
    """The top of the tables, for each model, method and class."""
    found: dict[tuple, dict[str, Any]] = {}
    sizes = saved.table("classes").set_index(["model", "class"])["n_explained"]
    for name, count in (("genes", _N_GENES), ("edges", _N_OTHERS), ("pathways", _N_OTHERS)):
        table = saved.table(name).query("subtype == 0").drop(columns="subtype")
        for key, rows in table.groupby(_KEYS).head(count).groupby(_KEYS, sort=False):
            empty: dict = {"genes": [], "edges": [], "pathways": [], "modules": []}
            found.setdefault(key, dict(zip(_KEYS, key, strict=True), n_samples=int(sizes[key[::2]]), **empty))
            found[key][name] = records(rows.drop(columns=_KEYS))
    for key, rows in saved.table("modules").loc[lambda rows: rows["model"] != EVIDENCE].groupby(_KEYS):
        found[key]["modules"] = sorted(listed_modules(rows), key=lambda each: not each["holds"])[:_N_OTHERS]
    for key, subtypes in saved.table("subtypes").groupby(_KEYS)["subtype"]:
        found[key]["subtype_sizes"] = subtypes[subtypes > 0].value_counts().sort_index().tolist()
    return list(found.values())


def _told(account: Account) -> dict[str, Any]:
    comparisons = [_comparison(account, name) for name in account.classes]
    return {"account": words.headline(account), "comparisons": comparisons}


def _comparison(account: Account, name: str) -> dict[str, Any]:
    """What differs in one class, and what holds of each ranking."""
    lead = account.findings(name, account.rankings[0])
    believed = [each for each in account.rankings if each.has_model and account.is_believed(each)]
    return {
        "class": name,
        "title": account.classes[name],
        "meaning": words.meaning(account, name),
        "counts": words.counts(lead),
        **_held(account, name, BY_EXPRESSION),
        "ranking": lead.ranking.short if lead.ranking.has_model else None,
        "pathways": lead.marked(lead.pathways, "pathway"),
        "regulators": lead.marked(lead.regulators, "regulator"),
        "models": [_held(account, name, each) | {"ranking": each.short} for each in believed],
    }


def _held(account: Account, name: str, ranking: Ranking) -> dict[str, Any]:
    found = account.findings(name, ranking)
    genes = found.marked(found.held.head(_N_GENES), "gene")
    return {
        "remark": words.reliance(account, found),
        "genes": [row | {"within": words.within(found, row)} for row in genes],
        "modules": found.modules[:_N_OTHERS],
        "links": records(found.held_links(account.links_hold).head(_N_OTHERS)),
        "subtype_sizes": [each["n_samples"] for each in found.subtypes],
    }


def compared(saved: Saved, _: object = None) -> dict[str, Any]:
    """Each model's methods, best PGI first, and how far each two agree on the classes' genes."""
    tables = saved.analysis.tables
    metrics = tables["metrics"].query("unit == 'gene'")
    names = metrics["metric"].where(metrics["scope"] == "local", "global_" + metrics["metric"])
    values = metrics.assign(name=names).pivot(index=_KEYS[:2], columns="name", values="value")
    values = values.reindex(columns=["pgi", "pgu", "pgr", "global_pgi", "global_pgu", "fa", "global_fa"])
    table = tables["methods"].join(values, on=_KEYS[:2])
    table["chance_fa"] = tables["recovery"].query("metric == 'fa'")["chance"].max()
    table["options"] = table["options"].map(json.loads)
    table = table.sort_values(["model", "pgi"], ascending=False, kind="stable")
    return _header(saved) | {
        "methods": records(table),
        "agreement": records(_agreement(tables["genes"])),
        "faithfulness": verdicts(saved),
    }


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


def concepts(saved: Saved, new: Analysis) -> dict[str, Any]:
    """The new concepts, with their best genes and pathways."""
    tables, searches = saved.analysis.tables, {key[:3] for key in new.banks}
    found: dict[tuple, dict] = {
        tuple(map(row.get, CONCEPT)): row | {"genes": [], "pathways": []}
        for row in records(tables["concepts"])
    }
    for name, count in (("genes", _N_CONCEPT_GENES), ("pathways", _N_OTHERS)):
        for key, rows in tables[f"concept_{name}"].groupby(CONCEPT).head(count).groupby(CONCEPT):
            found[key][name] = records(rows.drop(columns=CONCEPT))
    own = [row for key, row in found.items() if key[:3] in searches]
    return _header(saved) | {"concepts": own, "quality": records(tables["concept_quality"])}


def interactions(saved: Saved, _: object) -> pd.DataFrame:
    return saved.table("interactions")


def validated(saved: Saved, _: object) -> dict[str, Any]:
    """The verdict, the small tables, and for each class how many findings hold, with the best of them."""
    tables = saved.analysis.tables
    findings: dict[tuple, dict[str, Any]] = {}
    for name in ("pathways", "genes", "edges"):
        for key, rows in tables[name].dropna(subset="q").drop(columns="subtype").groupby(_KEYS, sort=False):
            called = rows[rows["q"] < LEVEL].drop(columns=_KEYS)
            counts = {"n_listed": len(rows), "n_called": len(called), "best": records(called.head(_N_CALLED))}
            findings.setdefault(key, dict(zip(_KEYS, key, strict=True)))[name] = counts
    small = "performance", "covariates", "controls", "checks", "removal"
    return {
        "run": str(saved.folder),
        **(saved.analysis.validation or {}),
        **{name: records(tables[name]) for name in small},
        **_told(Account(saved)),
        "findings": list(findings.values()),
    }


def applied(saved: Saved, cohort: str) -> dict[str, Any]:
    """One cohort's performance, predictions and best genes, and the share of each class's findings that replicate."""

    def own(table: str) -> pd.DataFrame:
        return saved.table(table).loc[lambda rows: rows["cohort"] == cohort].drop(columns="cohort")

    tests = own("replication").groupby([*_KEYS, "unit"], sort=False)
    counts = tests.agg(n_tested=("p", "size"), n_replicated=("replicates", "sum"), chance=("chance", "mean"))
    account = Account(saved)
    (other,) = (each for each in account.cohorts if each.name == cohort)
    return _header(saved) | {
        "cohort": cohort,
        "account": words.headline(account),
        "by_class": records(other.by_class.reset_index(names="class")),
        "best_genes": [each._asdict() for each in other.replication],
        "performance": records(own("cohort_performance")),
        "predictions": records(own("cohort_predictions")),
        "genes": records(own("cohort_genes").groupby(_KEYS).head(_N_GENES)),
        "replication": records(counts.reset_index()),
    }


def signed(saved: Saved, _: object) -> dict[str, Any]:
    sizes = saved.table("signature_sizes")
    chosen: dict[str, Any] = {"size": int(sizes.loc[sizes["chosen"], "size"].iloc[0])}
    account = Account(saved)
    chosen |= {"account": words.headline(account), "formula": words.formula(account)}
    return _header(saved) | chosen | {"sizes": records(sizes), "signature": records(saved.table("signature"))}


def _header(saved: Saved) -> dict[str, Any]:
    return {"run": str(saved.folder), "warnings": saved.warnings}
