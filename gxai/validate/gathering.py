"""Whether the genes that follow the outcome lie together on the graph."""

from dataclasses import replace

import numpy as np
import torch

from gxai.analysis.study import Study
from gxai.core.seeds import generator
from gxai.core.task import Task
from gxai.graph.perturb import relabel
from gxai.graph.recipe import as_graph_recipe
from gxai.models.effects import Design
from gxai.models.evidence import Evidence
from gxai.models.gates import CHANCE_GAIN
from gxai.validate.jobs import Arrays
from gxai.validate.nulls import shuffled

_N_CONTROLS = 19
_MARGIN = 2.0


def gathering(study: Study, model: str, strata: list[int]) -> Arrays:
    """The log-likelihood that the graph adds in the first member's training samples, and what chance adds.

    Neighbours that are merely co-expressed beat any relabelled graph, so shuffled outcomes are a second control.
    """
    settings, seen = study.settings, ~study.unseen[0]
    groundwork, plan = study.groundwork(seen), as_graph_recipe(settings.graph)
    plan = replace(plan, coexpression=plan.coexpression or settings.coexpression)
    graph, _ = groundwork.graph(study.gene_sets, study.network, plan, settings.seed)

    def evidence(task: Task) -> Evidence:
        return Evidence.of(groundwork, Design.of(torch.from_numpy(task.take(seen).design)))

    real, random = evidence(study.task), generator(settings.seed, "gathering")
    controls = range(_N_CONTROLS)
    return {
        "real": np.array(real.gates(graph).gain),
        "relabelled": np.max([real.gates(relabel(graph, random)).gain for _ in controls]),
        "shuffled": np.max([evidence(shuffled(study, strata, at)).gates(graph).gain for at in controls]),
    }


def gathers(gains: dict[str, float]) -> tuple[bool, str]:
    found = gains["real"] > max(CHANCE_GAIN, _MARGIN * gains["relabelled"], _MARGIN * gains["shuffled"])
    figures = (
        "it adds {real:,.0f} to the log-likelihood of the genes' evidence, against at most {relabelled:,.0f} "
        "for relabelled graphs and {shuffled:,.0f} for shuffled labels"
    ).format(**gains)
    return found, f"Signal {'gathers' if found else 'does not clearly gather'} on the graph: {figures}."
