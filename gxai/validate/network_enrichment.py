"""Whether the genes that follow the outcome lie together on the graph."""

import numpy as np

from gxai.analysis.problem import Problem
from gxai.core.seeds import generator
from gxai.graph.perturb import relabel
from gxai.validate.jobs import Arrays
from gxai.validate.nulls import shuffled

_N_CONTROLS = 19
_MARGIN, _LEAST_GAIN = 2.0, 10.0


def network_gains(problem: Problem, model: str, strata: list[int]) -> Arrays:
    """The log-likelihood that the graph adds, as a mean over the members' training samples, and the most that chance adds.

    Neighbours that are merely co-expressed beat any relabelled graph, so shuffled outcomes are a second control.
    The members share the controls out.
    """
    settings, random = problem.settings, generator(problem.settings.seed, "network enrichment")
    gains: dict[str, list[float]] = {"real": [], "relabelled": [], "shuffled": []}
    for member, unseen in enumerate(problem.unseen):
        work = problem.groundwork(~unseen)
        graph = problem.estimator(model)._graph_on(work, settings.seed)  # noqa: SLF001 (it is no public method)
        real = work.evidence(problem.task.take(~unseen))
        gains["real"].append(real.posterior(graph).gain)
        for at in range(member, _N_CONTROLS, len(problem.unseen)):
            gains["relabelled"].append(real.posterior(relabel(graph, random)).gain)
            gains["shuffled"].append(
                work.evidence(shuffled(problem, strata, at).take(~unseen)).posterior(graph).gain
            )
    return {name: np.array(np.mean(each) if name == "real" else max(each)) for name, each in gains.items()}


def is_enriched(gains: dict[str, float]) -> tuple[bool, str]:
    found = gains["real"] > max(_LEAST_GAIN, _MARGIN * gains["relabelled"], _MARGIN * gains["shuffled"])
    where = "lie together in the graph more" if found else "do not clearly lie together in the graph more"
    return found, f"The genes that differ {where} than they do with the genes' names or the labels shuffled."
