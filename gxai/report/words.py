"""A run's account in plain sentences, the same for the terminal and the page."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gxai.biology.enrichment import PATHWAY_CORRELATION, TARGET_CORRELATION
from gxai.evaluate.significance import chance_warning
from gxai.evidence.multiplicity import LEVEL
from gxai.evidence.scaling import Scaling
from gxai.models.recipes import recipe_named
from gxai.models.registry import short_name
from gxai.report.account import Account, Cohort
from gxai.report.findings import Findings
from gxai.report.results import BY_EXPRESSION
from gxai.tasks.metrics import sentence_case

_MOST_CLASSES_NAMED = 8
OTHER_SYMBOLS = "A gene that is not measured may be there under a newer or older symbol: give HGNC's table as --gene-map when you apply the run."


def listed(items: Iterable[str]) -> str:
    *others, last = [*items] or [""]
    return " and ".join(filter(None, [", ".join(others), last]))


def q_text(q: float | None) -> str:
    """Two digits, or more where those would seem to fail the test."""
    if q is None or pd.isna(q):
        return ""
    text = f"{max(q, 1e-300):.2g}"
    return f"{np.floor(q * 1e4) / 1e4:.4g}" if q < LEVEL <= float(text) else text


def interval(row: dict[str, Any]) -> str:
    return "{value:.2f} ({low:.2f} to {high:.2f})".format(**row)


def _scores(rows: list[dict[str, Any]]) -> str:
    return listed(f"{interval(row)} for {model_name(row['model'])}" for row in rows)


def model_name(name: str) -> str:
    return f"the {name if name in ('signature', 'covariates') else short_name(name)}"


def headline(account: Account) -> dict[str, Any]:
    """What a reader needs before any finding. The first caveat is the main one."""
    return {
        "question": question(account),
        "cohort": cohort(account),
        "performance": performance(account),
        "other_cohorts": {each.name: other_cohort(account, each) for each in account.cohorts},
        "signature": signature(account),
        "caveats": list(caveats(account)),
    }


def _classes(account: Account) -> str:
    names = sorted(set(account.observed["label"]))
    return listed(names) if len(names) <= _MOST_CLASSES_NAMED else f"{len(names):,} classes"


def outcome(account: Account) -> str:
    """What is predicted."""
    if account.is_survival:
        named, text = account.options["survival"], "survival (the time is {time}, and the event is {event})"
        return text.format(**named) if named else "survival"
    if account.of_classes:
        return f"{account.outcome or 'the class'} ({_classes(account)})"
    return account.outcome or "the outcome"


def question(account: Account) -> str:
    options = account.options
    beyond = f", beyond {listed(options['adjust'])}" if options["adjust"] else ""
    if account.observed.empty:
        return f"Which {listed(account.tested_units) or 'genes'} stand out in a table of results?"
    if options["design"] and len(factors := options["test"].split(":")) > 1:
        return f"In which genes does the effect of {factors[-1]} differ by {listed(factors[:-1])}, in the design {options['design']}?"
    if options["design"]:
        return f"Which genes change with {options['test']}, in the design {options['design']}?"
    if not account.of_classes:
        what = "survival" if account.is_survival else outcome(account)
        return f"Which genes {'predict' if account.is_cohort else 'go with'} {what}{beyond}?"
    asked = "tell {} apart" if account.is_cohort else "differ between {}"
    of = f" ({account.outcome})" if account.outcome else ""
    return f"Which genes {asked.format(_classes(account))}{of}{beyond}?"


def cohort(account: Account) -> str:
    rows, n_genes = account.observed, account.table("differences").dropna(subset="t")["gene"].nunique()
    if rows.empty:
        return f"Another tool's results for {n_genes:,} genes, with no samples."
    size = f"{rows['patient'].nunique():,} {account.people}"
    if account.has_groups:
        size = f"{len(rows):,} samples from {size}"
    sizes = account.groups.value_counts(sort=False) if account.options["design"] else None
    if account.is_survival:
        named = account.options["survival"]
        event = "the event" + (" ({event}, timed by {time})".format(**named) if named else "")
        size += f", of whom {rows.loc[rows['event'] == 1, 'patient'].nunique():,} had {event}"
    elif sizes is not None and len(sizes) <= 3 * _MOST_CLASSES_NAMED:
        size += ": " + "; ".join(f"{count:,} {name}" for name, count in sizes.items())
    elif not account.of_classes:
        size += f", with values from {rows['label'].min():,.4g} to {rows['label'].max():,.4g}"
    elif len(sizes := rows["label"].value_counts()) <= _MOST_CLASSES_NAMED:
        size += ": " + listed(f"{count:,} {name}" for name, count in sizes.items())
    return f"{size}. {n_genes:,} genes were tested." if n_genes else f"{size}."


def performance(account: Account) -> str:
    if not (rows := account.performance):
        return ""
    metric = account.metric
    text = (
        f"{sentence_case(metric.title)}, with its 95% interval, is {_scores(rows)}, on {rows[0]['n_test']:,} samples that the models "
        f"had not seen. {metric.guessing} gives {account.chance:.2f}."
    )
    if "correlation" in rows[0]:
        each = "{correlation:.2f} ({correlation_low:.2f} to {correlation_high:.2f})"
        text += f" Predicted and observed values correlate at {listed(map(each.format_map, rows))}."
    return f"{text} {adjustment(account)}".strip()


def adjustment(account: Account, elsewhere: list[dict[str, Any]] | None = None) -> str:
    """What the genes add to the covariates, if the run was adjusted."""
    rows = [row for row in elsewhere or account.performance if row.get("covariates_alone") is not None]
    if not rows:
        return ""
    n_gains, alone = sum(row["added_low"] > 0 for row in rows), rows[0]["covariates_alone"]
    answer = "add to" if n_gains == len(rows) else "add, in some models only, to"
    if not n_gains:
        answer = "add nothing measurable to"
    gain = "{:+.2f} ({added_low:+.2f} to {added_high:+.2f}) for {}"
    gains = listed(
        gain.format(row["value"] - row["covariates_alone"], model_name(row["model"]), **row) for row in rows
    )
    text = f"The genes {answer} {listed(account.options['adjust'])}, which alone reach {alone:.2f}: the gain is {gains}."
    genes = listed(f"{row['genes_alone']:.2f}" for row in rows if "genes_alone" in row)
    return f"{text} The genes alone reach {genes}." if genes else text


def other_cohort(account: Account, other: Cohort) -> str:
    models = [row for row in other.performance if row["model"] in account.options["models"]]
    judged = [row for row in other.performance if row["value"] is not None]
    if not judged:
        return f"{other.n_samples:,} samples were predicted, but could not be judged."
    size = f"{other.n_judged:,}"
    if other.n_judged < other.n_samples:
        size += f" of its {other.n_samples:,}"
    text = f"In {size} samples, {account.metric.title} is {_scores(judged)}. {adjustment(account, judged)}".strip()
    if refitted := [row for row in models if row["refitted"]]:
        text += f" The models were refitted for it, on the first cohort alone, with the {refitted[0]['n_genes']:,} genes that both measure."
    elif models:
        text += " The models were used as they are."
    if other.replication:
        n_best, n_measured, n_replicated = np.sum([each[1:4] for each in other.replication], axis=0)
        whose = f"the classes' {n_best:,}" if len(other.replication) > 1 else f"the {n_best:,}"
        text += f" Of {whose} best genes, {n_best - n_measured:,} were not measured, and {n_replicated:,} of the other {n_measured:,} replicate."
    return text


def signature(account: Account) -> str:
    if not (found := account.signature):
        return ""
    text = (
        f"{len(found['genes']):,} genes reach {interval(found)} in {account.metric.title}, where a linear model of all "
        f"{found['all']['size']:,} reaches {found['all']['value']:.2f}."
    )
    if chance_warning({"model": "signature"} | found, account.saved.analysis.problem.task):
        text += f" That is no better than chance, which gives {account.chance:.2f}, so do not use it."
    for row in found["elsewhere"]:
        if row["value"] is not None:
            variant = ", as a variant with stand-ins and refitted weights" if row["refitted"] else ""
            doubt = " That is no better than chance." if row["low"] <= account.chance else ""
            text += f" In {row['cohort']} it reaches {interval(row)}{variant}.{doubt}"
    return text if found["elsewhere"] else f"{text} It has not been tested in another cohort."


def formula(account: Account) -> str:
    """How the signature is used."""
    if account.of_classes:
        use = "Each class has weights of its own, and the sample goes to the class with the highest sum."
    elif account.is_survival:
        use = "The sum is the natural logarithm of the hazard ratio, against an average patient."
    else:
        use = "The sum is the predicted value."
    steps = next(iter(account.saved.analysis.fits.values())).steps
    text = _value_of_a_gene(steps.scaling, steps.take_logarithm)
    text += f" Subtract the gene's centre, divide by its scale, and multiply by its weight. Add these up, with the intercept. {use}"
    return f"{text} It uses no covariates." if account.options["adjust"] else text


def _value_of_a_gene(scaling: Scaling, take_logarithm: bool) -> str:
    if scaling.scale == "counts" or not scaling.method:
        return f"Take the genes as {scaling.described(take_logarithm)}."
    value = "value" if scaling.unit == 1 else f"{scaling.unit:.7g} * value"
    if scaling.scale == "linear":
        measured, result = f"log2({value})", f"{value} / 2^level"
        result = f"log2({result} + 1)" if take_logarithm else result
    elif scaling.floor is None:
        measured, result = value, f"{value} - level"
    else:
        above = f"2^({value}) - {2**scaling.floor:.4g}"
        measured, result = f"log2({above})", f"log2(({above}) / 2^level + {2**scaling.floor:.4g})"
    if not scaling.is_log2 and scaling.unit != 1:
        result = f"{result} / {scaling.unit:.7g}"
    return (
        f"Take each gene as {result}, with values in the unit of the run's expression table. A sample's level is the "
        f"30% trimmed mean of {measured} - reference, over the expressed genes of the table signature_reference."
    )


def caveats(account: Account) -> Iterator[str]:
    """What is open, the gravest first."""
    options = account.options
    if account.observed.empty:
        assumed = {
            "pathways": f"a pathway's genes are taken to correlate at {PATHWAY_CORRELATION}",
            "regulators": f"a regulator's targets are taken to correlate at {TARGET_CORRELATION}",
            "modules": "a gene is taken to share half of its noise with its neighbours",
        }
        if tested := account.tested_units:
            yield (
                f"Without samples the genes' correlation is unknown, so the q of {listed(tested)} are weaker than those "
                f"from expression data: {listed(assumed[each] for each in tested)}."
            )
        yield "The genes' own q are the table's."
    elif not account.is_cohort:
        yield f"These are tests of {len(account.observed):,} samples, and rest on no model. What is not called may still differ."
        if account.has_models:
            yield "There are too few replicates to test a classifier, so take the models' rankings as leads at most."
    elif len(account.doubted) == len(account.performance):
        yield "No model does better than chance, so only what differs in expression is reported. The models' rankings describe noise."
    for other in account.cohorts:
        if failed := [each for each in other.replication if each.n_measured and not each.confirms]:
            counts = listed(
                f"{each.n_replicated:,} of {each.n_measured:,} for {account.classes[each.name]}"
                for each in failed
            )
            yield f"{other.name} does not confirm the findings: of the best genes that it measured, not clearly more replicate than chance would give ({counts})."
    if differing := account.differing(account.rankings[0]):
        who = f"The {account.people}" + (f" of {listed(differing)}" if account.of_classes else "")
        yield (
            f"{who} differ from one another: the model beats chance, but relies on different genes in each, so no one list describes them. "
            "Read them one by one, with gxai explain."
        )
    others = [each for each in account.checked_covariates if each not in options["adjust"]]
    if others and account.has("differences"):
        yield f"What differs was tested without allowing for {listed(others)}."
    if account.is_cohort and account.rankings[0] in account.untested:
        yield "The genes that the models rely on have not been tested against chance, and a ranking has a top even in noise."
    elif account.validation and account.untested:
        yield f"These rankings have not been tested against chance: {'; '.join(each.title for each in account.untested)}."
    if options["retired"]:
        retired = listed(map(model_name, options["retired"]))
        yield f"An earlier release trained {retired} in another way, so the run cannot be validated again."
    if not any(each.confirms for other in account.cohorts for each in other.replication):
        yield "No other cohort has confirmed these findings."
    if len(account.observed) and not (options["design"] or options["adjust"] or account.checked_covariates):
        yield "No covariate was allowed for, so a batch or a site could stand behind the findings."
    yield "What differs or predicts need not be a cause, and a pathway's genes may differ without its being more or less active."


def graph(account: Account) -> str:
    if not account.graph_models:
        return ""
    tested = account.validation
    verdict = str(tested["verdict"]) if tested else "Whether the graph helped is not tested yet."
    if account.ignores_edges:
        fall = "less than 0.001" if account.edge_reliance < 0.001 else f"{account.edge_reliance:.3f} at most"
        return f"The GNN hardly uses its edges: without them all, its probability falls by {fall}, so their scores are near 0. {verdict}"
    if account.only_averages:
        return f"The GNN's edges only average closely correlated genes, so a link's score says no more than its two genes' do. {verdict}"
    return verdict if tested else f"{verdict} Until it is, take a link to say no more than its two genes."


def baseline(account: Account) -> str:
    """What the models' baseline is the mean of."""
    options = account.options
    if options["reference"] is not None:
        return f"class {options['reference']}"
    if not account.of_classes:
        return "the whole cohort"
    return "all classes" if recipe_named(options["recipe"]).is_published else "the other classes"


def meaning(account: Account, name: str) -> str | None:
    """What a comparison's title leaves unsaid."""
    if name not in account.meanings:
        return None
    if not account.options["design"]:
        return f"This is {account.meanings[name]}."
    if (found := account.findings(name, BY_EXPRESSION)).groups:
        return directions(account, found)
    return f"This is {account.meanings[name]}." if "F test" in account.meanings[name] else None


def within(found: Findings, gene: dict[str, Any]) -> str:
    """The two effects that an interaction compares."""
    columns = [f"in {each}" for each in found.groups]
    return ", ".join(f"{gene[each]:+.1f} {each}" for each in columns if gene[each] is not None)


def directions(account: Account, found: Findings | None = None) -> str:
    if found is not None and found.groups:
        first, second = found.groups
        return f"Up means a higher effect in {second} than in {first}, and down a lower one: a gene that is down may rise in both."
    if not account.is_cohort:
        return "Up and down follow the comparison that is named."
    if account.of_classes:
        own = ", and that class with the others" if account.options["reference"] in account.classes else ""
        return f"Up and down compare expression with that of {baseline(account)}{own}."
    return f"Up means that expression rises with {'the risk' if account.is_survival else outcome(account)}."


def counts(found: Findings) -> str:
    each = [f"{n_called:,} of {n_tested:,} {unit}" for unit, (n_called, n_tested) in found.counts.items()]
    return f"{listed(each)} differ at q < {LEVEL}." if each else ""


def no_modules(account: Account, found: Findings) -> str:
    others = [each.short for each in account.rankings if account.findings(found.name, each).modules]
    elsewhere = f" To see some, rank the genes by {' or by '.join(dict.fromkeys(others))}." if others else ""
    if found.ranking.has_model and (model := found.ranking.model) not in account.graph_models:
        return f"{sentence_case(model_name(model))} has no graph, so it has no modules.{elsewhere}"
    return f"This ranking has no modules.{elsewhere}"


def reliance(account: Account, found: Findings) -> str:
    """What a model's findings rest on, and how many hold."""
    if not found.ranking.has_model:
        return ""
    sizes = account.table("classes").set_index(["model", "class"]).loc[found.ranking.model, found.name]
    if not sizes.n_explained:
        return "The model got no test sample of this class right, so it has no findings."
    of = f" of the class's {sizes.n_test:,}" if account.of_classes else ""
    text = f"This ranking rests on the {sizes.n_explained:,}{of} test {account.metric.explained}."
    if not account.is_cohort:
        return f"The model could not be tested, so these are leads at most. {text}"
    if not account.is_believed(found.ranking):
        return f"The model is no better than chance, so this is noise. {text}"
    if not found.is_tested:
        return f"{text} Its genes have not been tested against chance."
    return f"{text} The model relies on {len(found.held):,} of {len(found.genes):,} genes at q < {LEVEL}."
