"""One sample's verdict in words, for the terminal and the page alike."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gxai.analysis.faithfulness import LEAST_GAP
from gxai.attribute.counterfactual import MANY_GENES
from gxai.attribute.registry import method_class
from gxai.biology.pathways import ONE_WAY
from gxai.report.results import Ranking
from gxai.report.words import listed, model_name
from gxai.tasks.metrics import METRICS, sentence_case

_N_NAMED = 8
OF_PATHWAYS = (
    "A pathway's score is how highly its genes rank in this sample, and its attribution the sum of their scores: what the model makes of it. "
    "Its activity needs no model: it is above 0 where its genes are higher than in the cohort's average sample. None of them is a test."
)
_NO_CHANGE = 0.1  # in the logarithm of the hazard
_CLOSE_ODDS, _NEAR_CUT_OFF = 2, 5  # the second in percentiles
_CUT_OFFS = {100 / 3: "low and middle", 200 / 3: "middle and high"}
_SPLITS = {"train": "A training sample", "test": "A test sample", "new": "A new sample"}


def lead_of(result: dict[str, Any]) -> dict[str, Any]:
    """The summary, with all else of the explanation that it is from."""
    summary = result["summary"]
    (entry,) = (each for each in result["explanations"] if ranking_of(each) == ranking_of(summary))
    return entry | summary


def ranking_of(entry: dict[str, Any]) -> Ranking:
    return Ranking(entry["model"], entry["method"])


def verdict(result: dict[str, Any], options: dict[str, Any]) -> list[str]:
    """The first sentence is the heading."""
    lead, covariates = lead_of(result), listed(options["adjust"])
    if "probabilities" in lead:
        sentences = [prediction(lead), f"That allows for {covariates}." if covariates else ""]
        if result["label"] not in (None, lead["predicted"]):
            sentences.append(f"That is not its label, {result['label']}. A high probability is no proof.")
    elif lacking := listed(result["lacking"]):
        sentences = [
            f"No {'risk group' if 'risk_group' in lead else 'predicted value'}, since {lacking} must be given",
            f"The genes below are those that would move the prediction for a patient who is average in {lacking}.",
        ]
    elif "risk_group" in lead:
        heading = f"{sentence_case(lead['risk_group'])} risk, at {_percentile(lead['percentile'])}"
        sentences = [f"{heading} of the cohort", _hazard(lead, covariates), _survival(lead)]
    else:
        others = f", and {covariates} {lead['from_covariates']:+,.3g}" if covariates else ""
        sentences = [
            f"A predicted value of {lead['value']:,.4g}, at {_percentile(lead['percentile'])} of the cohort",
            f"To the cohort's average of {lead['average']:,.4g}, the genes add {lead['from_genes']:+,.3g}{others}.",
        ]
    sentences[1:1] = [] if result["lacking"] else _doubts(result, lead)
    if given := [f"{name} is {value}" for name, value in result["covariates"].items() if value]:
        sentences.append(f"For this sample, {listed(given)}.")
    if result["refitted"]:
        sentences.append(
            "The models were refitted for its file, on the run's cohort, with the genes that both measure."
        )
    known = "" if result["label"] is None else f", {_observed(result, options)}"
    return list(filter(None, [*sentences, f"{_SPLITS[result['split']]}{known}. {track_record(lead)}"]))


def _doubts(result: dict[str, Any], lead: dict[str, Any]) -> Iterator[str]:
    """Where the sample is near a cut-off, or another model puts it on the other side."""
    key, suffix = ("risk_group", " risk") if "risk_group" in lead else ("predicted", "")
    if "probabilities" in lead:
        first, second = lead["probabilities"][:2]
        if first["probability"] < _CLOSE_ODDS * second["probability"]:
            yield f"This is a close call: {second['class']} has probability {probability(second['probability'])}."
    for cut, thirds in _CUT_OFFS.items() if key == "risk_group" else ():
        if abs(lead["percentile"] - cut) <= _NEAR_CUT_OFF:
            yield f"That is near the cut-off between {thirds} risk, at {_percentile(cut)}."
    if others := {each["model"]: each[key] for each in result["explanations"] if each[key] != lead[key]}:
        opinions = (f"{model_name(name)} says {said}{suffix}" for name, said in others.items())
        yield f"The models disagree: {listed(opinions)}."


def _percentile(percentile: float) -> str:
    number = min(99, max(1, round(percentile)))
    endings = {} if number // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}
    return f"the {number}{endings.get(number % 10, 'th')} percentile"


def _hazard(lead: dict[str, Any], covariates: str) -> str:
    text = f"The predicted hazard is {lead['hazard_ratio']:.2f} times that of an average patient"
    if not covariates:
        return f"{text}, from the genes alone."
    genes, others = lead["from_genes"], lead["from_covariates"]
    text += f": {np.exp(others):.2f} times from {covariates}, and {np.exp(genes):.2f} times from the genes."
    if genes * others < 0 and min(abs(genes), abs(others)) > _NO_CHANGE:
        does = "raise" if genes > 0 else "lower"
        winner = "genes" if abs(genes) > abs(others) else "covariates"
        text += f" The two disagree: the genes {does} the risk, and the {winner} weigh more."
    return text


def _survival(lead: dict[str, Any]) -> str:
    if not (seen := lead["observed"]):
        return ""
    when = ("{time:,.4g} {unit}" if seen["unit"] else "{column} = {time:,.4g}").format(**seen)
    spread = "" if seen["low"] is None else " (95% interval: {low:.0%} to {high:.0%})".format(**seen)
    return (
        f"In the cohort's {lead['risk_group']}-risk third, {seen['survival']:.0%}{spread} were free of the event at {when}. "
        f"That rests on {seen['n_patients']:,} patients with {seen['n_events']:,} events in all, and {seen['n_at_risk']:,} still followed then."
    )


def _observed(result: dict[str, Any], options: dict[str, Any]) -> str:
    if isinstance(result["label"], str):
        return f"labelled {result['label']}"
    time = options["survival"].get("time", "time")
    starts = {None: "with a value of", 1: f"with the event at {time} =", 0: f"censored at {time} ="}
    return f"{starts[result.get('event')]} {result['label']:,.6g}"


def probability(value: float) -> str:
    """No model is certain."""
    if value > 0.999:
        return "over 0.999"
    return "under 0.001" if value < 0.001 else f"{value:.3f}"


def prediction(entry: dict[str, Any]) -> str:
    if entry["predicted"] is not None:
        return f"{entry['predicted']}, with probability {probability(entry['probability'])}"
    if entry["value"] is None:
        return "none without the covariates"
    if "hazard_ratio" not in entry:
        return f"{entry['value']:,.4g}"
    return f"a hazard {entry['hazard_ratio']:.2f} times that of an average patient"


def track_record(entry: dict[str, Any]) -> str:
    found, metric = entry["track_record"], METRICS[entry["track_record"]["metric"]]
    overall = f"On test samples, this model's {metric.title} is {found['value']:.2f}."
    if not found["n_alike"]:
        return overall
    return f"{overall} Of the {found['n_alike']:,} that it called {entry['predicted']}, {found['n_wrong']:,} had another label."


def sides(entry: dict[str, Any]) -> tuple[str, str]:
    """What an entry's `genes` do, and what its `against` do. For a number or survival, that is not the whole verdict."""
    if entry["predicted"] is not None:
        return f"speak for {entry['target']}", f"speak against {entry['target']}"
    what = "risk" if "hazard_ratio" in entry else "value"
    raised, lowered = f"raise the {what}", f"lower the {what}"
    return (raised, lowered) if entry["target"] == "high" else (lowered, raised)


def _first(names: list[str]) -> str:
    others = [f"{len(names) - _N_NAMED:,} more"] if len(names) > _N_NAMED else []
    return listed([*names[:_N_NAMED], *others])


def own_class(found: dict[str, Any] | None) -> dict[str, str]:
    """What is usual, absent and unusual, each as a sentence."""
    if found is None:
        return {}
    name, (least, most) = found["class"], found["peers_show"]

    def how_unusual(row: dict[str, Any]) -> str:
        like = "" if row["marker_of"] in (None, name) else f", as in {row['marker_of']}"
        return f"{row['gene']} ({row['direction']}, z = {row['z']:.1f}{like})"

    how_absent = "{gene} (usually {direction}; {share_lacking:.0%} of {name} lack that too)"
    usual = _first(["{gene} ({direction})".format(**row) for row in found["usual"]])
    absent = _first([how_absent.format(**row, name=name) for row in found["absent"]])
    unusual = _first(list(map(how_unusual, found["unusual"])))
    unusual = unusual or f"No marker of any class is far from where {name} has it"
    if not found["n_markers"]:
        return {"Unusual": f"{unusual}."}
    shown = f"It shows {len(found['usual'])} of the {found['n_markers']} best markers of {name}, where most of that class show {least} to {most}"
    return {
        "Usual": f"{shown}: {usual}." if usual else f"{shown}.",
        "Absent": f"{absent or 'None of them is clearly absent'}.",
        "Unusual": f"{unusual}.",
    }


def is_no_better_than_random(gaps: dict[str, Any]) -> bool:
    return bool(gaps["pgi"] <= gaps["pgr"] + LEAST_GAP)


def units(entry: dict[str, Any]) -> str:
    """What the scores of genes and links measure. A pathway's is another matter."""
    is_signed = method_class(entry["method"]).signed
    if (output := entry["options"].get("output")) is None:
        return "A gene's score is " + ("in the method's own units." if is_signed else "a mask, from 0 to 1.")
    what = f"the {output} of {entry['target']}"
    if output == "value":
        what = "the log hazard" if "hazard_ratio" in entry else "the predicted value"
    return f"A gene's score is {'on the scale of' if is_signed else 'how far it can sway'} {what}."


def uses_links(entry: dict[str, Any]) -> bool:
    """Many links may count together, though none does alone."""
    return bool(entry["uses_edges"] or (entry["edge_gaps"] and entry["edge_gaps"]["pgi"] > LEAST_GAP))


def no_links(entry: dict[str, Any]) -> str:
    """Why a graph model's links are not shown; nothing where the sample's own gaps show that they are needed."""
    if entry["edges"] and is_no_better_than_random(entry["edge_gaps"]):
        return "Removing the best links changes the prediction no more than removing random ones."
    if entry["edges"]:
        return ""
    if uses_links(entry) or entry["predicted"] not in (None, entry["target"]):
        return f"No single link does much to {sides(entry)[0]} in this sample."
    return "The model does not use its links for this sample."


def subgraph(entry: dict[str, Any]) -> str:
    """Whether the subgraph is enough, with all else at the baseline."""
    found, target = entry["subgraph"], entry["target"]
    size = "The masks"
    if "n_genes" in found:
        parts = f"{found['n_parts']:.0f} connected parts" if found["n_parts"] > 1.5 else "one connected part"
        size = f"{found['n_genes']:.0f} genes in {parts}, with the {found['n_edges']:.0f} of their links that the model uses,"
    alone = found["masked_probability"]
    if entry["predicted"] in (None, target):  # of many classes, one can win with under a half
        does = "keep" if alone >= min(0.5, entry["target_probability"]) else "do not keep"
        does += " the prediction"
    else:
        does = f"{'are' if alone >= 0.5 else 'are not'} enough for {target}"
    text = f"{size} alone {does}: the probability of {target} is then {probability(alone)}."
    if (share := found["share_kept"]) is not None:
        text += f" In log-odds, they go {share:.0%} of the way from the baseline to this sample."
    if found["n_keeping"] == 0:
        text += f" But the model takes the baseline itself for {target}, so that says little."
    elif found["n_keeping"]:
        text += f" Its best {found['n_keeping']:,} of {found['of']:,} genes would keep the prediction, with all their links."
    return text


def changed_genes(change: dict[str, Any]) -> list[dict[str, Any]]:
    return change["by_genes"]["genes"] if change["by_genes"] else []


def counterfactual(change: dict[str, Any]) -> Iterator[str]:
    """How much it takes, and what that does not mean."""
    model, target, found = model_name(change["model"]), change["target"], change["by_genes"]
    if found is None:
        yield f"{sentence_case(model)} does not call this sample {target} even with all its genes at the values of similar samples of that class."
        return
    count, whose = len(found["genes"]), "the values of a similar training sample"
    if found["n_neighbours"] > 1:
        whose = f"their mean in the {found['n_neighbours']} most similar training samples"
    yield (
        f"With {count:,} of its {change['n_genes']:,} genes moved to {whose} of class {target}, {model} calls this sample {target}, "
        f"with probability {probability(found['probability'])}. That was checked on the model."
    )
    if count >= MANY_GENES:
        amount = "hundreds of" if count < 1000 else "over a thousand"
        yield f"It takes {amount} genes: the prediction rests on a broad difference, and no short list was found."
    if whole := change["by_pathways"]:
        names = whole["pathways"]
        yield f"Moving whole pathways takes {len(names):,} of {change['n_pathways']:,}, with {len(whole['genes']):,} genes: {_first(names)}."
    elif change["n_pathways"]:
        yield "No choice of whole pathways was found that is enough."
    yield "This describes the model, and is no treatment: the genes need not be causes, the sample would only just cross the line, and other genes may do as well."


def shown_direction(row: dict[str, Any]) -> str | None:
    """The saved `direction` has only two values."""
    return "mixed" if (row.get("agreement") or 1) < ONE_WAY else row.get("direction")
