"""Which of a run's methods is the more faithful to each model, from the same patients' prediction gaps."""

from typing import Any

import pandas as pd

from gxai.analysis.problem import Problem
from gxai.attribute.registry import method_class
from gxai.evaluate.lead import lead_of

RANDOM = "random"
LEAST_GAP = 0.01  # a smaller difference in probability is of no use to anyone, however sure


def faithfulness(problem: Problem, gaps: pd.DataFrame) -> list[dict[str, Any]]:
    """For each model and unit: the method with the best PGI, the next or a random order, and how they stand.

    `outcome` is "wins", "tie", "split" where PGU favours the second, or "idle" where none beats a random order.
    """
    patients = pd.Series(problem.task.patient_codes, problem.data.frame.index)
    found = []
    for (model, unit), rows in gaps.groupby(["model", "unit"], sort=False):
        methods = problem.settings.suitable(problem.settings.methods, model)
        expected = {name for name in methods if unit == "gene" or method_class(name).yields_edges}
        if expected - set(rows["method"]):
            continue  # an earlier release kept no gaps of its patients
        means = rows.groupby([rows["sample"].map(patients), "method"])[["pgi", "pgu", "pgr"]].mean().unstack()
        random = {RANDOM: means["pgr"].mean(axis=1)}
        pgi, pgu = means["pgi"].assign(**random), means["pgu"].assign(**random)
        best = pgi.drop(columns=RANDOM).mean().idxmax()
        over_random, lead = lead_of(pgi, best, RANDOM), lead_of(pgi, best)
        by_pgu = lead_of(pgu, lead.first, lead.second)
        if not _is_clear(over_random):
            outcome, lead = "idle", over_random
        elif not _is_clear(lead):
            outcome = "tie"
        else:
            outcome = "split" if _is_clear(by_pgu) else "wins"
        found.append({"model": model, "unit": unit, "outcome": outcome} | lead._asdict())
    return found


def _is_clear(lead: Any) -> bool:
    return bool(lead.low > 0 and lead.difference >= LEAST_GAP)
