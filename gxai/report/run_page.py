"""A run's report: the question and the answer, how far to believe it, and then the methods."""

from collections import defaultdict
from functools import partial
from typing import Any

import pandas as pd

from gxai.analysis.explained import N_MEASURED
from gxai.core.messages import METHODS, NOTE, SAMPLES, WARNING, by_urgency
from gxai.report import evidence_figures, finding_figures, outcome_figures, performance_figures, words
from gxai.report.account import Account
from gxai.report.embedded import embedded_run
from gxai.report.methods_text import paragraphs
from gxai.report.page import Drawn, Figures, render
from gxai.report.privacy import SharedAccount
from gxai.report.results import Ranking, of_ranking
from gxai.report.sections import sections
from gxai.report.summary import compared

_TABLES = ("covariates", "checks", "removal", "concept_quality")
_MAP_KEY = "Each point is a test sample, placed by PCA and then t-SNE."
_CURVES_KEY = (
    "If a ranking is faithful to its model, the prediction falls fastest when the best are replaced by the baseline's values first, "
    f"and slowest with the worst first. A random order is the control. Of a larger cohort, about {N_MEASURED} random samples are measured."
)


def run_page(account: SharedAccount, figures: Figures) -> str:
    """Its figures are added to `figures`."""
    messages = by_urgency(account.messages)
    tables = {name: account.table(name) for name in _TABLES if account.has(name)}
    comparison = compared(account.saved) if account.has_models else {}
    if comparison:
        tables |= {
            name: pd.DataFrame(comparison[name])
            .drop(columns="options", errors="ignore")
            .dropna(axis=1, how="all")
            for name in ("methods", "agreement")
            if comparison[name]
        }
    if account.signature:
        weights = account.table("signature")
        each_class = weights.pivot(index="gene", columns="class", values="weight")
        each_class.columns = [f"weight for {name}" if account.of_classes else "weight" for name in each_class]
        genes = weights.drop_duplicates("gene")
        tables["signature"] = (
            genes[["gene", "centre", "scale"]]
            .join(each_class, on="gene")
            .assign(stand_ins=genes["stand_ins"])
        )
    return render(
        "run.html",
        title=account.saved.folder.resolve().name,
        account=account,
        headline=words.headline(account),
        warnings=[each.text for each in messages if each.level == WARNING],
        notes={
            kind: [each.text for each in messages if (each.level, each.kind) == (NOTE, kind)]
            for kind in (SAMPLES, METHODS)
        },
        sections=sections(account, figures),
        figures=_overview(account, figures),
        of_rankings=[_of_ranking(account, each, figures) for each in account.rankings],
        maps=[_map(account, each, figures) for each in account.rankings],
        data=embedded_run(account),
        methods=paragraphs(account),
        tables=tables,
        faithfulness=comparison.get("faithfulness", []),
    )


def survival_key(account: Account, model: str) -> str:
    adjust, thirds = account.options["adjust"], account.risk_groups(model)
    end, times = thirds.times[-1], thirds.patients["time"]
    key = (
        "Kaplan-Meier curves with 95% bands; ticks are censored patients. The groups are the thirds by a risk that was predicted "
        f"without the patient's own outcome, from the genes{f' together with {words.listed(adjust)}' if adjust else ''}."
    )
    if n_later := (times > end).sum():
        when = f"{end:,.4g} {thirds.unit}" if thirds.unit else f"{thirds.column} = {end:,.4g}"
        key += f" The figure stops at {when}: only {n_later:,} of {len(times):,} patients were followed for longer."
    return key


def _overview(account: Account, figures: Figures) -> dict[str, list[Drawn]]:
    """The figures of the whole run, by where they go."""
    drawn: dict[str, list[Drawn]] = defaultdict(list)
    if account.has("components"):
        key = "From the 500 most variable genes. Replicates should lie together, unless donors or batches differ more."
        key += f" A line joins the samples of one {account.people[:-1]}." if account.has_groups else ""
        draw: Any = partial(evidence_figures.components, account.table("components"))
        drawn["components"].append(figures.add("components", "The samples' principal components", draw, key))
    kinds: list[tuple]
    if account.is_survival:
        kinds = [("survival", "Survival by predicted risk", outcome_figures.survival, "")]
    elif account.of_classes:
        key = "Test samples, shaded by their share of the true class."
        kinds = [
            ("confusion", "True and predicted classes", performance_figures.confusion, key),
            ("roc", "ROC curves", performance_figures.roc, "Each class against all other test samples."),
        ]
    else:
        draw = outcome_figures.predicted_against_observed
        kinds = [("predictions", "Predicted against observed values", draw, "Each point is a test sample.")]
    for name, what, draw, key in kinds:
        for row in account.performance:
            title = f"{what}, by {words.model_name(row['model'])}"
            own_key = key or survival_key(account, row["model"])
            drawn["performance"].append(
                figures.add(
                    f"{name}-{row['model']}", title, partial(draw, account, model=row["model"]), own_key
                )
            )
    for table, name, title, draw, key in (
        (
            "metrics",
            "comparison",
            "How faithful each ranking is to its model",
            performance_figures.method_comparison,
            "Compare methods within one model. A faithful one has best first well above random.",
        ),
        (
            "controls",
            "controls",
            "The GNN's lead over its controls",
            performance_figures.controls,
            "With 95% intervals, on the same splits.",
        ),
        (
            "signature",
            "signature",
            "Performance against the signature's size",
            performance_figures.signature_sizes,
            "With a 95% band. The genes were chosen anew without each test sample.",
        ),
    ):
        if account.has(table):
            drawn[name].append(figures.add(name, title, partial(draw, account), key))
    if account.has("embedding"):
        draw = partial(finding_figures.embedding, account, of="expression")
        drawn["embedding"].append(
            figures.add("embedding-expression", "A map of the samples by their expression", draw, _MAP_KEY)
        )
    return drawn


def _map(account: Account, ranking: Ranking, figures: Figures) -> list[Drawn]:
    if not account.has("embedding") or of_ranking(account.table("embedding"), *ranking).empty:
        return []
    name = "embedding-explanations" + (
        "" if ranking == account.saved.analysis.rankings[0] else ".{}-{}".format(*ranking)
    )
    key = f"{_MAP_KEY} Each is explained for its own class, so that the classes part is no evidence. Differences between the folds' models are taken off."
    draw = partial(finding_figures.embedding, account, **ranking._asdict())
    return [figures.add(name, f"A map of the samples by their explanations, by {ranking.title}", draw, key)]


def _of_ranking(account: Account, ranking: Ranking, figures: Figures) -> list[Drawn]:
    own: dict[str, Any] = ranking._asdict()
    pathways, genes, curves = (
        of_ranking(account.table(name), *ranking) for name in ("pathways", "genes", "curves")
    )
    drawn = {}
    if len(pathways):
        key = "A larger mark means more support for that class."
        drawn["pathways"] = (
            "The pathways that the model relies on",
            partial(finding_figures.pathway_map, account, **own),
            key,
        )
    if genes.get("stability", pd.Series()).notna().any():
        key = "How often a gene is among the best 5% on other splits of this cohort."
        drawn["stability"] = "Stability by rank", partial(finding_figures.stability, account, **own), key
    for unit in sorted(set(curves["unit"]), reverse=True):
        draw = partial(performance_figures.gap_curves, account, unit=unit, **own)
        drawn[f"curves-{unit}"] = f"The prediction as {unit}s are replaced", draw, _CURVES_KEY
    return [
        figures.add("{}-{}-{}".format(name, *ranking), f"{title}, by {ranking.title}", draw, key)
        for name, (title, draw, key) in drawn.items()
    ]
