"""A run's answer, and its methods, in plain words."""

import json
from typing import Any

from gxai.analysis.tables import records
from gxai.biology.enrichment import PATHWAY_CORRELATION, TARGET_CORRELATION
from gxai.core.metrics import sentence_case
from gxai.models.registry import MODELS
from gxai.report.results import About, Results, metric_of
from gxai.store.manifest import RESULTS


def accuracy_sentence(run: Results) -> str:
    rows, metric = run.table("performance"), metric_of(run)
    scores = [
        f"the {MODELS[row['model']].title} reaches " + "{value:.2f} ({low:.2f} to {high:.2f})".format(**row)
        for row in records(rows)
    ]
    text = (
        f"On {rows['n_test'].iloc[0]:,} samples that a model had not seen, {_listed(scores)} in {metric.title}, with 95% "
        f"intervals in brackets. {metric.guessing} gives {metric.chance(run.table('classes')['class'].nunique()):.2f}."
    )
    if "correlation" not in rows:
        return text
    each = [
        "{correlation:.2f} ({correlation_low:.2f} to {correlation_high:.2f})".format(**row)
        for row in records(rows)
    ]
    return f"{text} Predicted and observed values correlate at {_listed(each)}."


def adjustment_sentence(run: Results) -> str:
    """What the genes add to the covariates, if the run was adjusted."""
    rows = records(run.table("performance"))
    if "covariates_alone" not in rows[0]:
        return ""
    names, n_gains = _listed(run.manifest["options"]["adjust"]), sum(row["added_low"] > 0 for row in rows)
    each = [
        "With the {model} model, genes alone reach {genes_alone:.2f} and both {value:.2f}: a gain of {:+.2f} "
        "({added_low:+.2f} to {added_high:+.2f}).".format(row["value"] - row["covariates_alone"], **row)
        for row in rows
    ]
    answer = (
        "add to"
        if n_gains == len(rows)
        else "add, in some models only, to"
        if n_gains
        else "add nothing measurable to"
    )
    return " ".join(
        [
            f"The genes {answer} {names}. Without any gene, {metric_of(run).title} is {rows[0]['covariates_alone']:.2f}.",
            *each,
        ]
    )


def graph_sentence(run: Results, validation: dict[str, Any] | None) -> str:
    if "gnn" not in run.manifest["options"]["models"]:
        return "This run has no graph."
    if validation is None:
        return "Whether the graph helped is not tested yet. Until it is, take a link to say no more than its two genes."
    return str(validation["verdict"])


def open_points(run: Results, about: About) -> list[str]:
    """What has not been validated."""
    last = "All of this describes models of this one cohort. It shows no causes."
    last += " No other cohort has confirmed it: see gxai apply." * ("replication" not in about.filled)
    validation = about.validation
    if validation is None:
        first = "The genes and links that the models rely on have not been tested against chance. A ranking has a top even in noise: run gxai validate before you publish one."
        return [first, last]
    points, genes = [], run.table("genes").query("subtype == 0")
    if "gnn_options" in validation:
        genes = genes.query("model != 'gnn'")  # an earlier release's, of which the validation has warned
    if untested := genes.loc[genes["stability"].isna(), "method"].unique().tolist():
        points.append(f"The findings of {_listed(untested)} have no q yet: run gxai validate again.")
    if not validation["options"]["covariates"] and not run.manifest["options"].get("adjust"):
        points.append("No covariate was checked, so a batch or a site could stand behind the findings.")
    return [*points, "Subtypes and concepts are descriptions, and have no q.", last]


def unadjusted_sentence(run: Results, validation: dict[str, Any] | None) -> str:
    checked = validation["options"]["covariates"] if validation else []
    others = [each for each in checked if each not in run.manifest["options"].get("adjust", ())]
    return (
        f"What differs was tested without allowing for {_listed(others)}: make the run again with --adjust."
        * bool(others)
    )


def contrast(run: Results) -> str:
    """What the baseline is the mean of."""
    options = run.manifest["options"]
    if options["reference"] is not None:
        return f"class {options['reference']} (for that class itself, the other classes)"
    if not metric_of(run).of_classes:
        return "the whole cohort"
    return "all classes" if options["training"]["central_baseline"] else "the other classes"


def methods_paragraph(run: Results, about: About) -> str:
    options = run.manifest["options"]
    versions = run.manifest["versions"]
    sizes = run.table("performance").iloc[0]
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items() if name != "gxai")
    split = (
        f"All {sizes['n_test']:,} samples were tested by stratified {options['folds']}-fold cross-validation"
        + f", repeated {options.get('rounds')} times" * (options.get("rounds", 1) > 1)
        + "."
        if options["folds"]
        else f"A stratified split gave {sizes['n_train']:,} training and {sizes['n_test']:,} test samples."
    )
    if where := options.get("where"):
        split = f"Samples were kept where {_selection(where)}. {split}"
    split += f" Each {about.people[:-1]}'s samples were kept together." * about.has_groups
    if adjust := options.get("adjust"):
        named = [name + " (as categories)" * (name in options["categorical"]) for name in adjust]
        split += f" Each gene was regressed on {_listed(named)}, which entered the models as an offset."
    methods = run.table("methods").drop_duplicates("method")
    settings = [f"{row.method} ({_options(row.options)})" for row in methods.itertuples()]
    text = (
        f"The analysis used gxai {versions['gxai']} ({libraries}), with seed {options['seed']}. {evidence_sentences(run, about)}{_biology_sentences(about)} {split} "
        f"Preprocessing and any graph were fitted on training samples alone. We trained "
        f"{_listed(['a ' + MODELS[name].title for name in options['models']])} by the recipe '{options['recipe']}'"
        f"{', with a search over depth and width' * options['search']}. {_gnn_sentence(run, about)}{sentence_case(metric_of(run).explained)} were explained "
        f"by {_listed(settings)}. The baseline, for methods that use one and for directions, was the mean of "
        f"the training samples of {contrast(run)}. A class's gene score is the mean "
        "of its samples' scores, each scaled to unit length, and its edge score their median."
        + f" Each {about.people[:-1]} counted once."
        * about.has_groups
    )
    if about.validation is None:
        return text
    done, own = about.validation["options"], about.validation.get("gnn_options")
    apart = f" The GNN's was assessed against {_shuffles(own)}." if own and own != done else ""
    return (
        f"{text} Significance was assessed against {_shuffles(done)}, with "
        f"Benjamini-Hochberg correction across classes, and stability over {done['n_repeats']} further splits.{apart}"
    )


def caveats(run: Results) -> list[str]:
    """Of a run that leads with what differs. The first is the main one."""
    options, last = (
        run.manifest["options"],
        "What differs need not be a cause, and a pathway's genes may differ without its being more or less active.",
    )
    if run.manifest["kind"] == RESULTS:
        first = (
            "Without samples the genes' correlation is unknown, so the q of pathways, regulators and modules are weaker than "
            f"those of gxai run. A pathway's genes are taken to correlate at {PATHWAY_CORRELATION}, a regulator's targets at {TARGET_CORRELATION}, and a gene to share half of its noise with its neighbours."
        )
        return [first, "The genes' own q are the table's.", last]
    samples = run.table("samples")
    points = [
        f"These are tests of {len(samples):,} samples, and rest on no model. What is not called may still differ."
    ]
    if not options.get("design") and not options.get("adjust"):
        points.append("No covariate was allowed for, so a batch could stand behind the findings.")
    if options["models"]:
        points.append(
            "There are too few replicates to test a classifier, so take the models' rankings below as leads at most."
        )
    return [*points, last]


def experiment_paragraph(run: Results, about: About) -> str:
    options = run.manifest["options"]
    text = f"The analysis used gxai {run.manifest['versions']['gxai']}, with seed {options['seed']}."
    if run.manifest["kind"] == RESULTS:
        return (
            f"{text} Each gene's statistic was taken from a table of results, and shrunk by empirical Bayes (Stephens, 2017). Pathways were ranked "
            f"by their genes' mean absolute statistic. Pathways and regulators were tested against other genes, allowing for correlations of {PATHWAY_CORRELATION} and {TARGET_CORRELATION} "
            "between their genes (Wu and Smyth, 2012). Modules were tested by cluster mass (Bullmore et al., 1999), against noise that linked genes share."
        )
    if options["where"]:
        text += f" Samples were kept where {_selection(options['where'])}."
    if options["design"]:
        text += f" The design was {options['design']}, and the tested term {options['test']}."
        text += f" Samples of the same {about.people[:-1]} were not taken for independent." * about.has_groups
    if options["adjust"]:
        text += f" The covariates were {_listed(options['adjust'])}."
    return f"{text} {evidence_sentences(run, about)}{_biology_sentences(about)}"


def _shuffles(options: dict[str, Any]) -> str:
    within = f" (within {_listed(options['covariates'])})" if options["covariates"] else ""
    return f"{options['n_shuffles']} trainings on shuffled labels{within}"


def evidence_sentences(run: Results, about: About) -> str:
    sizes = {"tmm": "the trimmed mean of M values (TMM; Robinson and Oshlack, 2010)", "total": "their totals"}
    text = f"Counts were normalised by {sizes[about.normalisation]}. " if about.normalisation else ""
    if about.is_survival:
        text += "Each gene was tested by the score test of a Cox model (Cox, 1972)"
    else:
        text += "Each gene was tested by a linear model with moderated variances (Smyth, 2004)"
        text += " and a mean-variance trend (Law et al., 2014)" * bool(about.normalisation)
        text += f", with {about.people} as blocks" * about.has_blocks
    return (
        f"{text}, with Benjamini-Hochberg correction. For posterior effects, the shifts of the residuals' principal components "
        "were estimated by robust regression (Gagnon-Bartsch, Jacob and Speed, 2013; Wang et al., 2017), and those and each gene's "
        f"own part were shrunk by empirical Bayes (Stephens, 2017){', under a prior fitted on the graph' * about.has_known_graph}."
    )


def _biology_sentences(about: About) -> str:
    sentences = {
        "enrichment": " Pathways were ranked by their genes' mean absolute t. They were tested against other genes, for moving one way and "
        "for moving either way, with the genes' correlation estimated from the residuals (Wu and Smyth, 2012; Langsrud, 2005).",
        "regulators": " A regulator's activity was the sum of its targets' t, weighted by its effect on each, and was tested against other genes "
        "with their correlation estimated from the residuals.",
        "modules": " Modules were connected parts of the best genes.",
    }
    return "".join(text for name, text in sentences.items() if name in about.filled) + (
        " They were tested by cluster mass against rotations of the residuals (Bullmore et al., 1999)."
        * about.has_tested_modules
    )


def _gnn_sentence(run: Results, about: About) -> str:
    """What the folds decided. Only a GNN that rests on posterior effects has such decisions."""
    rows = run.table("decisions").dropna(subset="n_factors") if "decisions" in about.filled else ()
    if not len(rows):
        return ""

    def span(column: str) -> str:
        counts = run.table("decisions")[column].dropna()
        return " to ".join(f"{each:,.0f}" for each in dict.fromkeys([counts.min(), counts.max()]))

    return (
        f"In every fold, the GNN weighed genes by their posterior effects, after taking off the noise of {span('n_factors')} "
        "factors as far as inner cross-validation supported (frozen surrogate variable analysis; Parker, Corrada Bravo and Leek, 2014). "
        f"It used {span('n_links')} links whose correlation changes (Fisher's z) as features of their own. "
    )


def _selection(conditions: list[str]) -> str:
    """Of several = on one column, any will do."""
    alternatives: dict[str, list[str]] = {}
    for each in conditions:
        alternatives.setdefault(each.partition(" = ")[0].casefold(), []).append(each)
    return ", and ".join(" or ".join(each) for each in alternatives.values())


def _options(saved: str) -> str:
    return ", ".join(
        f"{name}: {'automatic' if value is None else value}" for name, value in json.loads(saved).items()
    )


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
