"""A run's methods, in paragraphs from which someone else can tell what was done."""

import re
from collections.abc import Iterator
from typing import Any

from gxai.attribute.registry import method_class
from gxai.biology.enrichment import PATHWAY_CORRELATION, TARGET_CORRELATION
from gxai.models.registry import MODELS
from gxai.report.account import Account
from gxai.report.words import baseline, cohort, listed, outcome, scale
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
    inputs = account.manifest["inputs"]
    names = [
        file["name"] for role, file in inputs.items() if re.fullmatch(rf"({'|'.join(roles)})(_\d+)?", role)
    ]
    return f" ({listed(names)})" * bool(names)


def _data(account: Account) -> Iterator[str]:
    options, versions = account.options, account.manifest["versions"]
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items() if name != "gxai")
    yield f"The analysis used gxai {versions['gxai']} ({libraries}), with seed {options['seed']}."
    if account.observed.empty:
        return
    if where := options.get("where"):
        yield f"Samples were kept where {_selection(where)}."
    yield f"There were {cohort(account)}"
    if options.get("design"):
        yield f"The design was {options['design']}, and the tested term {options['test']}."
    else:
        yield f"The outcome was {outcome(account)}."
    if adjust := options.get("adjust"):
        yield f"All tests and models allowed for {listed(name + ' (as categories)' * (name in options['categorical']) for name in adjust)}."


def _differences(account: Account) -> Iterator[str]:
    if (problem := account.saved.problem) is None:
        yield (
            "Each gene's statistic was taken from a table of results, and shrunk by empirical Bayes (Stephens, 2017). Pathways"
            f"{_files(account, 'pathways', 'gene_sets')} were ranked by their genes' mean absolute statistic. Pathways and regulators{_files(account, 'regulators')} "
            f"were tested against other genes, allowing for correlations of {PATHWAY_CORRELATION} and {TARGET_CORRELATION} between their genes "
            "(Wu and Smyth, 2012). Modules were tested by cluster mass (Bullmore et al., 1999), against noise that linked genes share."
        )
        return
    yield f"Expression was analysed as {scale(account)}."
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
        yield (
            f"{account.people.capitalize()} were blocks."
            if is_blocked
            else f"Each {account.people[:-1]} counted once."
        )
    graph = ", under a prior fitted on the graph" * bool(_prior_sources(account))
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
    if account.has("modules"):
        tested = (
            ", and had to pass two tests: of cluster mass against rotations of the residuals (Bullmore et al., 1999), and of "
            "their links against random genes of like degree (Guney et al., 2016) or, for gene sets, of their overlap with one set"
        )
        yield f"Modules were the parts of the best genes that {_graph(account)} connects{tested * ('q' in account.table('modules'))}."


def _prior_sources(account: Account) -> list[str]:
    problem = account.saved.problem
    if problem is None or not problem.settings.graph_recipe.prior:
        return []
    sources = [f"known interactions{_files(account, 'network')}"] * (problem.network is not None)
    return sources + [f"gene sets{_files(account, 'gene_sets')}"] * (problem.gene_sets is not None)


def _graph(account: Account) -> str:
    assert account.saved.problem is not None
    sources, recipe = _prior_sources(account), account.saved.problem.settings.graph_recipe
    changed = " (changed at random, as a control)" * bool(
        recipe.missing or recipe.decoys or recipe.rewire or recipe.relabel
    )
    return (
        f"the graph of {listed(sources + ['co-expression'] * (recipe.coexpression or not sources))}{changed}"
    )


def _models(account: Account) -> Iterator[str]:
    if not account.has_models:
        return
    options, sizes, metric = account.options, account.performance[0], account.metric
    training = account.saved.analysis.problem.settings.training
    models = listed(
        f"a {MODELS[name].title}" + f" on {_graph(account)}" * MODELS[name].has_graph
        for name in options["models"]
    )
    yield f"We trained {models}, by minimising {metric.loss}."
    if any(MODELS[name].has_hidden_layer for name in options["models"]):
        hidden = (
            "Depth and width were chosen by inner cross-validation"
            if options["search"]
            else f"Networks had {listed(map(str, training.hidden))} hidden units"
        )
        yield f"{hidden}, and otherwise gxai's {options['recipe']} settings."
    if not training.take_logarithm and account.saved.analysis.problem.normalised.scaling.scale != "log":
        yield "The models were given the values with no logarithm."
    if options.get("adjust"):
        yield "Each gene was first regressed on the covariates, whose own prediction entered the models as an offset."
    yield from _gnn(account)
    if options["folds"]:
        repeats = f", repeated {options.get('rounds')} times" * (options.get("rounds", 1) > 1)
        split = f"in all {sizes['n_test']:,} samples, by stratified {options['folds']}-fold cross-validation{repeats}"
    else:
        split = f"in {sizes['n_test']:,} test samples, which a stratified split kept apart from {sizes['n_train']:,} training samples"
    together = f", with each {account.people[:-1]}'s samples kept together" * account.has_groups
    yield f"Performance was measured as {metric.title} {split}{together}. Preprocessing and any graph were fitted on training samples alone."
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
    return f"{method.title}{of} ({method.source})" + f", with {listed(changed)}" * bool(changed)


def _gnn(account: Account) -> Iterator[str]:
    """What the folds decided. Only a GNN that rests on posterior effects has such decisions."""
    if not account.has("decisions") or not (decisions := account.table("decisions"))["n_factors"].count():
        return
    factors, links = (
        " to ".join(f"{each:,.0f}" for each in dict.fromkeys([decisions[name].min(), decisions[name].max()]))
        for name in ("n_factors", "n_links")
    )
    yield (
        f"In every fold, the GNN weighed genes by their posterior effects, after taking off the noise of {factors} "
        "factors as far as inner cross-validation supported (frozen surrogate variable analysis; Parker, Corrada Bravo and Leek, 2014)."
    )
    if decisions["n_links"].any():
        yield f"It used {links} links whose correlation changes (Fisher's z) as features of their own."


def _validation(account: Account) -> Iterator[str]:
    if account.validation is None:
        return
    done, own = account.validation["options"], account.validation.get("gnn_options")
    yield (
        f"What the models rely on was tested against {_shuffles(done)}, with Benjamini-Hochberg correction across classes. "
        "A pathway also had to stand out from random genes, and no q was lower than its model's own p where that was over 0.05. "
        f"A finding's stability was measured over {done['n_repeats']} further splits."
    )
    if "gnn" in account.options["models"] and account.options["recipe"] == "default":
        yield f"The GNN's findings were tested on up to {MOST_TESTED} test samples of each class, whether it predicted them rightly or not."
    if own and own != done:
        yield f"The GNN was tested against {_shuffles(own)}."


def _shuffles(options: dict[str, Any]) -> str:
    within = f" (within {listed(options['covariates'])})" if options["covariates"] else ""
    return f"{options['n_shuffles']} trainings on shuffled labels{within}"


def _other_cohorts(account: Account) -> Iterator[str]:
    for other in account.cohorts:
        first, models = other.performance[0], [row for row in other.performance if row["model"] in MODELS]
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
        if found["elsewhere"]:
            yield f"It was tested in {listed(row['cohort'] for row in found['elsewhere'])}."


def _selection(conditions: list[str]) -> str:
    """Of several = on one column, any will do."""
    alternatives: dict[str, list[str]] = {}
    for each in conditions:
        alternatives.setdefault(each.partition(" = ")[0].casefold(), []).append(each)
    return ", and ".join(" or ".join(each) for each in alternatives.values())
