"""A run's methods, in paragraphs from which someone else can tell what was done."""

import re
from collections.abc import Iterator

import pandas as pd

from gxai.analysis.problem import Problem
from gxai.attribute.registry import method_class
from gxai.biology.enrichment import PATHWAY_CORRELATION, TARGET_CORRELATION
from gxai.models.registry import MODELS
from gxai.report.account import Account
from gxai.report.words import baseline, cohort, listed, model_name, outcome
from gxai.tasks.metrics import sentence_case
from gxai.validate.snapshots import MOST_TESTED

_OUTPUTS = {
    "probability": "the class's probability",
    "log-probability": "the logarithm of the class's probability",
    "log-odds": "the class's log-odds",
    "logit": "the class's logit",
}


def paragraphs(account: Account) -> list[str]:
    parts = (_data, _differences, _models, _validation, _other_cohorts, _signature)
    return list(filter(None, (" ".join(part(account)) for part in parts)))


def _files(account: Account, *roles: str) -> str:
    inputs, pattern = account.manifest["inputs"], rf"({'|'.join(roles)})(_\d+)?"
    names = [file["name"] for role, file in inputs.items() if re.fullmatch(pattern, role)]
    return f" ({listed(names)})" if names else ""


def _data(account: Account) -> Iterator[str]:
    options, versions = account.options, account.manifest["versions"]
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items() if name != "gxai")
    yield f"The analysis used gxai {versions['gxai']} ({libraries}), with seed {options['seed']}."
    if account.observed.empty:
        return
    if where := options["where"]:
        yield f"Samples were kept where {_selection(where)}."
    yield f"There were {cohort(account)}"
    if options["design"]:
        yield f"The design was {options['design']}, and the tested term {options['test']}."
    else:
        yield f"The outcome was {outcome(account)}."
    if adjust := options["adjust"]:
        names = (f"{name} (as categories)" if name in options["categorical"] else name for name in adjust)
        yield f"All tests and models allowed for {listed(names)}."


def _of_a_table(account: Account) -> Iterator[str]:
    tests, tested = account.table("differences"), account.tested_units
    yield f"Each gene's statistic was taken from a table of results{_files(account, 'results')}, and shrunk by empirical Bayes (Stephens, 2017)."
    if tests["t_q"].count():
        yield "Its q was the table's false discovery rate or, where there was none, Benjamini and Hochberg's."
    if tests.get("effect_low", pd.Series()).count():
        yield "The interval of a fold change was worked out from its statistic and p, and is approximate."
    if "pathways" in tested:
        yield (
            f"Pathways{_files(account, 'pathways') or _files(account, 'gene_sets')} were ranked by their genes' mean absolute statistic, and tested "
            f"against other genes, assuming a correlation of {PATHWAY_CORRELATION} between their genes (Wu and Smyth, 2012)."
        )
    if "regulators" in tested:
        yield f"Regulators{_files(account, 'regulators')} were tested by their targets' weighted statistics, assuming a correlation of {TARGET_CORRELATION}."
    if "modules" in tested:
        yield (
            f"Modules of the graph{_files(account, 'network', 'gene_sets')} were tested by cluster mass (Bullmore et al., 1999), "
            "against simulated noise that linked genes share."
        )
    yield from _corrections(account)


def _corrections(account: Account) -> Iterator[str]:
    if sets := [each for each in account.tested_units if each != "modules"]:
        yield f"Within each comparison, the p of {listed(sets)} were corrected for many tests by Benjamini and Hochberg's method."
    if "modules" in account.tested_units:
        yield "A module's mass was compared with the largest that chance gave anywhere in the graph, which controls the family-wise error rate."


def _differences(account: Account) -> Iterator[str]:
    if (problem := account.saved.problem) is None:
        yield from _of_a_table(account)
        return
    if account.has_models:
        scaling = next(iter(account.saved.analysis.fits.values())).steps.scaling
        yield f"Expression was analysed as {scaling.described()}."
    for scale in account.table("decisions").get("values", ()):
        yield f"Expression was analysed as {scale}."
    if not account.has("differences"):
        return
    test = "a linear model with moderated variances (Smyth, 2004)"
    if problem.normalised.scaling.scale == "counts":
        yield "For the tests, two reads were added to a library of average size, in place of 1 CPM."
        test += " and a mean-variance trend (Law et al., 2014)"
    if not problem.has_replicates:
        yield "The samples were cells of unknown donors, so genes were ranked by a moderated t, and nothing was tested."
        return
    if problem.settings.cells:
        yield "Each donor's cells of one class were pooled (pseudobulk; Squair et al., 2021)."
    yield f"Each gene was tested by {'the score test of a Cox model (Cox, 1972)' if account.is_survival else test}, with Benjamini-Hochberg correction."
    if account.has_groups:
        is_blocked = problem.task.unit_codes.max() >= problem.task.n_patients and not account.is_survival
        if is_blocked:
            yield f"The samples of one {account.people[:-1]} were paired, with {account.people} as blocks."
        else:
            yield f"Each {account.people[:-1]} counted once."
    if "hazard_ratio" in account.table("differences"):
        yield "Hazard ratios are for one standard deviation of a gene, from a Cox model of that gene and any covariates, with Wald's 95% intervals."
    elif account.table("differences").get("effect_low", pd.Series()).count():
        yield "The 95% intervals of fold changes are from the moderated t distribution."
    sources = _prior_sources(account, problem)
    graph = f", under a prior fitted on the graph of {listed(sources)}" if sources else ""
    yield (
        "For posterior effects, the shifts of the residuals' principal components were estimated by robust regression (Gagnon-Bartsch, Jacob and "
        f"Speed, 2013; Wang et al., 2017), and those and each gene's own part were shrunk by empirical Bayes (Stephens, 2017){graph}."
    )
    if account.has("enrichment"):
        yield (
            f"Pathways{_files(account, 'pathways') or _files(account, 'gene_sets')} were ranked by their genes' mean absolute t. They were tested against other genes, for moving "
            "one way and for moving either way, with the genes' correlation estimated from the residuals (Wu and Smyth, 2012; Langsrud, 2005)."
        )
    if account.has("regulators"):
        yield (
            f"A regulator's activity was the sum of its targets' t{_files(account, 'regulators')}, weighted by its effect on each, and was tested against other genes "
            "with their correlation estimated from the residuals."
        )
    if account.table("modules")["q"].count():
        yield (
            f"Modules were the parts of the best genes that {_graph(account, problem)} connects, and had to pass two tests: "
            "of cluster mass against rotations of the residuals (Bullmore et al., 1999), and of "
            "their links against random genes of like degree (Guney et al., 2016) or, for gene sets, of their overlap with one set."
        )
    yield from _corrections(account)


def _prior_sources(account: Account, problem: Problem) -> list[str]:
    sources, least = [], account.options["min_score"]
    if problem.network is not None:
        scored = f" with a score of {least:g} or more" if least else ""
        sources.append(f"known interactions{_files(account, 'network')}{scored}")
    if problem.gene_sets is not None:
        sources.append(f"gene sets{_files(account, 'gene_sets')}")
    return sources if problem.settings.graph_recipe.prior else []


def _graph(account: Account, problem: Problem) -> str:
    sources, recipe = _prior_sources(account, problem), problem.settings.graph_recipe
    if recipe.coexpression or not sources:
        sources.append("co-expression")
    if recipe.missing or recipe.decoys or recipe.rewire or recipe.relabel:
        return f"the graph of {listed(sources)} (changed at random, as a control)"
    return f"the graph of {listed(sources)}"


def _model(account: Account, name: str) -> str:
    settings = account.saved.analysis.problem.settings
    model = settings.model(name)
    title = f"our own model {name!r} ({model.title})" if name in settings.own else f"a {model.title}"
    if not model.has_graph:
        return title
    return f"{title} on {'a graph of its own' if model.has_own_graph else _graph(account, account.saved.analysis.problem)}"


def _models(account: Account) -> Iterator[str]:
    if not account.has_models:
        return
    options, sizes, metric = account.options, account.performance[0], account.metric
    settings = account.saved.analysis.problem.settings
    training, given = settings.training, [name for name in settings.models if name not in settings.own]
    yield f"We fitted {listed(_model(account, name) for name in settings.models)}."
    with_gradients = [name for name in settings.models if settings.model(name).has_gradients]
    if plain := [model_name(name) for name in with_gradients if not account.uses_posterior(name)]:
        yield f"For {listed(plain)}, we minimised {metric.loss}."
    if standard := [model_name(name) for name in given if MODELS[name].is_costly]:
        yield (
            f"{sentence_case(listed(standard))} had {settings.layers or 2} PyTorch Geometric layers of {settings.width or 16} channels, "
            "and a linear readout with weights for each gene."
        )
    if account.table("decisions")["epochs"].count():
        yield "PyTorch Geometric models were trained end to end, and stopped early on 15% of the training samples where so many could be spared."
    if not account.of_classes and len(with_gradients) < len(settings.models):
        yield f"Other estimators were fitted to the {'martingale' if account.is_survival else 'standardised'} residuals of the outcome."
    if options["retired"]:
        yield f"{sentence_case(listed(map(model_name, options['retired'])))} had the settings of gxai {account.manifest['versions']['gxai']}, which later releases no longer offer."
    elif any(MODELS[name].has_hidden_layer for name in given):
        hidden = f"Networks had {listed(map(str, training.hidden))} hidden units"
        if options["search"]:
            hidden = "Depth and width were chosen by inner cross-validation"
        yield f"{hidden}, and otherwise gxai's {options['recipe']} settings."
    if not training.take_logarithm and account.saved.analysis.problem.normalised.scaling.scale != "log":
        yield "The models were given the values with no logarithm."
    if options["adjust"]:
        yield "Each gene was first regressed on the covariates, whose own prediction entered the models as an offset."
    yield from _gnn(account)
    if options["folds"]:
        repeats = f", repeated {options['rounds']} times" if options["rounds"] > 1 else ""
        split = f"in all {sizes['n_test']:,} samples, by stratified {options['folds']}-fold cross-validation{repeats}"
    else:
        split = f"in {sizes['n_test']:,} test samples, which a stratified split kept apart from {sizes['n_train']:,} training samples"
    interval = "a jackknife over patients"
    if account.of_classes:
        interval = "Jeffreys posteriors of the classes' sensitivities, and is no narrower than the exact binomial one"
    together = f", with each {account.people[:-1]}'s samples kept together" if account.has_groups else ""
    yield f"Performance was measured as {metric.title} {split}{together}. Its 95% interval is from {interval}."
    yield "Preprocessing and any graph were fitted on training samples alone."
    if account.is_survival:
        yield "Risk groups were the thirds of the held-out risk, and their survival was estimated by Kaplan and Meier's method."
    yield f"We explained the test {metric.explained}, by {listed(_method(account, name) for name in options['methods'])}."
    yield (
        f"The baseline was the mean of the training samples of {baseline(account)}. A gene's score was the mean of its "
        "scores in those samples, each sample's scaled to unit length, and a link's score their median."
    )


def _method(account: Account, name: str) -> str:
    """Only the options that the user changed are named; the release fixes the others."""
    method, options = method_class(name), account.saved.analysis.problem.settings.options_of(name)
    output = "the log hazard" if account.is_survival else "the predicted value"
    of = f" of {_OUTPUTS.get(options['output'], output)}" if "output" in options else ""
    changed = [
        f"{key.removeprefix('n_').replace('_', ' ')} set to {value}"
        for key, value in account.options["method_options"].get(name, {}).items()
        if key != "output"
    ]
    named = f"{method.title}{of} ({method.source})"
    return f"{named}, with {listed(changed)}" if changed else named


def _gnn(account: Account) -> Iterator[str]:
    """What the folds decided. Only a GNN that rests on posterior effects has such decisions."""
    if not (decisions := account.table("decisions"))["n_factors"].count():
        return
    factors, links = (
        " to ".join(f"{each:,.0f}" for each in dict.fromkeys([decisions[name].min(), decisions[name].max()]))
        for name in ("n_factors", "n_links")
    )
    is_split_once = not account.options["folds"]
    yield (
        f"{'The' if is_split_once else 'In every fold, the'} GNN weighed genes by their posterior effects, after taking off the noise of {factors} "
        "factors (frozen surrogate variable analysis; Parker, Corrada Bravo and Leek, 2014), to a degree that was chosen in the training samples."
    )
    is_current = decisions["n_averaged"].count() > 0
    if is_current and not account.of_classes:
        yield "It then weighed them again, by how they followed the resulting score (after Bair et al., 2006)."
    if decisions["n_links"].any():
        yield f"It used {links} links whose correlation changes (Fisher's z) as features of their own."
    if decisions["n_averaged"].any():
        yield "Linked genes whose residuals correlated closely were averaged, by fixed weights."
    shares = decisions.loc[decisions["n_averaged"].notna(), "message_share"]
    if count := (shares > 0).sum():
        parts = "splits" if is_split_once else "folds"
        start = "A" if len(shares) == 1 else f"In {count} of {len(shares)} {parts}, a"
        yield (
            f"{start} network of each sample's outlying genes, with two layers of message passing and trained on "
            f"the outcome by Adam, improved on that in held-out training samples, and had {shares[shares > 0].mean():.0%} of the score."
        )
    elif shares.count():
        yield "Trained message passing was not used: held-out training samples did not support it."
    elif is_current:
        yield "Trained message passing was not tried: the patients were too few, fell into subtypes, or left little for it to explain."
    if account.of_classes:
        targets = " on a logistic regression's probabilities" if is_current else ""
        yield f"A perceptron, trained by cross-entropy{targets}, turned the resulting scores into probabilities."
    else:
        yield f"The score was scaled to minimise {account.metric.loss}."


def _validation(account: Account) -> Iterator[str]:
    if account.validation is None:
        return
    done = account.validation["options"]
    within = f" (within {listed(done['covariates'])})" if done["covariates"] else ""
    yield (
        f"What the models rely on was tested against {done['n_shuffles']} trainings on shuffled labels{within}, with Benjamini-Hochberg correction across classes. "
        "A pathway also had to stand out from random genes, and no q was lower than its model's own p where that was over 0.05. "
        f"A finding's stability was measured over {done['n_repeats']} further splits."
    )
    if any(map(account.uses_posterior, account.options["models"])):
        yield f"The GNN's findings were tested on up to {MOST_TESTED} test samples of each class, whether it predicted them rightly or not."


def _other_cohorts(account: Account) -> Iterator[str]:
    for other in account.cohorts:
        first = other.performance[0]
        models = [row for row in other.performance if row["model"] in account.options["models"]]
        yield f"The {'models were' if models else 'signature was'} applied to a second cohort, {other.name}, of {other.n_samples:,} samples. {first['scaling']}"
        if any(row["refitted"] for row in models):
            yield f"For that, the models were refitted on the first cohort, with the {first['n_genes']:,} genes that both measure."
    if account.marks.cohorts:
        yield (
            "A finding replicated if its genes' ranks moved the same way in the second cohort's own expression, by a one-sided test "
            "at q < 0.05 (Benjamini and Yekutieli, 2001). That cohort's outcomes reached no model."
        )


def _signature(account: Account) -> Iterator[str]:
    if found := account.signature:
        yield (
            f"A signature of {len(found['genes']):,} genes was chosen from those that both the model and the genes' own tests ranked high, by recursive "
            "elimination in a ridge-penalised linear model. To measure its performance, the choice was repeated within each training set. "
            "Its final weights came from all samples."
        )
        for row in found["elsewhere"]:
            how = "those weights"
            if row["refitted"]:
                how = "stand-ins for the genes that it lacks, and weights that were refitted on the first cohort"
            yield f"It was tested in {row['cohort']}, with {how}."


def _selection(conditions: list[str]) -> str:
    """Of several = on one column, any will do."""
    alternatives: dict[str, list[str]] = {}
    for each in conditions:
        alternatives.setdefault(each.partition(" = ")[0].casefold(), []).append(each)
    return ", and ".join(" or ".join(each) for each in alternatives.values())
