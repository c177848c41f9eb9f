"""A benchmark in words and tables, for the terminal and the page alike."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from gxai.analysis.faithfulness import LEAST_GAP
from gxai.analysis.tables import records
from gxai.core.version import VERSION
from gxai.evaluate.lead import Lead
from gxai.report.page import Figures, render
from gxai.tasks.metrics import METRICS
from gxai.trials.entrants import DULL, OURS, PEER
from gxai.trials.outcome import Outcome, leads_of, summary_of
from gxai.trials.rivals import RIVALS
from gxai.trials.trained import N_REPEATED
from gxai.trials.trial import MODEL_ITSELF, N_TUNING

_BEST = {OURS: "gxai's best", PEER: "the best peer", DULL: "the best dull rival"}
_SHARED = {
    "AUROC": ("local", "auroc"),
    "PGI": ("local", "pgi"),
    "PGR": ("local", "pgr"),
    "PGU": ("local", "pgu"),
    "fidelity+": ("local", "fidelity_plus"),
    "fidelity-": ("local", "fidelity_minus"),
    "seeds agree": ("local", "seed_agreement"),
}
_COLUMNS = {
    "gene": {"FA": ("local", "fa"), "global FA": ("global", "fa")} | _SHARED,
    "edge": {"EA": ("local", "ea"), "global EA": ("global", "ea")} | _SHARED,
}


def account_of(outcome: Outcome) -> dict[str, Any]:
    """What `gxai benchmark --json` prints."""
    lineup, results = outcome.lineup, outcome.results()
    summary, groups = summary_of(results), {name: each.group for name, each in lineup.entrants.items()}
    verdicts = []
    for (data, model), rows in results.groupby(["data", "model"], sort=False):
        about = rows[(rows["method"] == MODEL_ITSELF) & (rows["unit"] == "sample")]
        n_failed = int((about.loc[about["metric"] == "above_chance", "value"] == 0).sum())
        leads = [_lead(metric, over) for metric, over in leads_of(rows, groups).items()]
        sentences = [_performance(about, n_failed), *leads]
        verdicts.append({"data": data, "model": model, "above_chance": not n_failed, "sentences": sentences})
    return {
        "version": VERSION,
        "seeds": list(outcome.seeds),
        "tuning_seed": outcome.tuning_seed,
        **{name: getattr(lineup, name) for name in ("n_samples", "recipe", "device")},
        "simulations": {name: _plain(each.parameters | each.graph) for name, each in lineup.sources.items()},
        "methods": groups,
        "notes": outcome.notes(),
        "verdicts": verdicts,
        "tuning": records(outcome.tried()),
        "summary": records(summary),
    }


def _plain(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if isinstance(value, str | int | float)}


def _performance(about: pd.DataFrame, n_failed: int) -> str:
    metric = about["metric"].iloc[0]
    values = about.loc[about["metric"] == metric, "value"]
    text = f"The model's {METRICS[metric].title} is {values.mean():.2f}."
    if n_failed:
        text += f" It is no better than chance for {n_failed} of {len(values)} seeds, so what a method finds there is no credit to the model."
    return text


def _lead(metric: str, over: dict[str, Lead]) -> str:
    def against(group: str, lead: Lead) -> str:
        by, second = f"{100 * abs(lead.difference):.1f} points", f"{_BEST[group]} ({lead.second})"
        if lead.n_units < 2:
            return f"is {by} {'ahead of' if lead.difference >= 0 else 'behind'} {second} on this one seed"
        spread = f"95% interval: {100 * lead.low:+.1f} to {100 * lead.high:+.1f}"
        if lead.low <= 0 <= lead.high:
            return f"cannot be told from {_BEST[group]} ({lead.second}; {spread})"
        if abs(lead.difference) < LEAST_GAP:
            return f"is within a point of {second}"
        return f"{'beats' if lead.difference > 0 else 'loses to'} {second} by {by} ({spread})"

    first, parts = next(iter(over.values())).first, [against(*each) for each in over.items()]
    return f"By local {metric.upper()}, {first} {', and '.join(parts)}."


def table_of(account: dict[str, Any], data: str, model: str, unit: str) -> pd.DataFrame:
    """Methods x measures as text: percentages with half of their interval, and milliseconds for a sample."""
    cells: dict[str, dict[str, str]] = {}
    titles = {key: title for title, key in _COLUMNS[unit].items()}
    own = [row for row in account["summary"] if (row["data"], row["model"]) == (data, model)]
    for row in own:
        if row["unit"] == unit and (title := titles.get((row["scope"], row["metric"]))):
            spread = "" if row["low"] is None else f" ± {100 * (row['high'] - row['mean']):.1f}"
            cells.setdefault(row["method"], {})[title] = f"{round(100 * row['mean'], 1) + 0:.1f}{spread}"
    for row in own:
        if row["metric"] == "seconds" and row["method"] in cells:
            cells[row["method"]]["ms"] = f"{1000 * row['mean']:,.{int(row['mean'] < 0.01)}f}"
    table = pd.DataFrame.from_dict(cells, orient="index").reindex(columns=[*_COLUMNS[unit], "ms"])
    return table.dropna(axis=1, how="all").fillna("").rename_axis("method").reset_index()


def benchmark_page(title: str, account: dict[str, Any], figure: Figure) -> tuple[str, str]:
    """The page, and its figure as SVG."""
    figures, seeds = Figures(), account["seeds"]
    key = f"Means over {len(seeds)} seeds, with 95% intervals. An open mark is a model that is no better than chance. The dull rivals are shaded."
    sizes = {
        (row["data"], row["model"], row["unit"]): row["mean"]
        for row in account["summary"]
        if row["metric"] == "size"
    }
    tuning = pd.DataFrame(account["tuning"], columns=["data", "model", "method", "options", "chosen"])
    tuning["settings tried"] = tuning.groupby(["data", "model", "method"])["options"].transform("size")
    page = render(
        "benchmark.html",
        title=title,
        account=account,
        drawn=figures.add(
            "figure", "Planted genes (FA) and edges (EA) that each method finds", lambda: figure, key
        ),
        table_of=table_of,
        sizes=sizes,
        tuning=tuning[tuning["chosen"] != ""].rename(columns={"chosen": "for"}),
        rivals={name: meaning for name, (_, meaning) in RIVALS.items()},
        n_repeated=min(N_REPEATED, account["n_samples"]),
        n_tuning=min(N_TUNING, account["n_samples"]),
    )
    return page, figures["figure"]
