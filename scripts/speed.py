"""gxai against Captum, PyG and plain masking, on simu-a, in one process with the same data, model and threads.

Times are per sample, the best of up to three tries. gxai's include preprocessing, and the peers' do not.
A peer that is slow gets fewer samples. Run it on an otherwise idle machine.
"""

import threading
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import psutil
import torch
from captum.attr import IntegratedGradients
from common import parser_for, print_table, results_folder, resumed
from torch_geometric.explain import CaptumExplainer

import gxai
from gxai.attribute.peers import PyGGNNExplainer
from gxai.evaluate.gaps import N_POINTS
from gxai.evidence.normalisation import _known_ratios

CASE = {"reference": "reference", "target": "case"}
_PATIENCE_SECONDS = 4


@dataclass(frozen=True)
class Timed:
    result: Any
    seconds: float  # per sample
    megabytes: float  # the peak above what the process held before


def timed(work: Callable[[pd.DataFrame], Any], frame: pd.DataFrame) -> Timed:
    process, done, times = psutil.Process(), threading.Event(), []
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    while len(times) < 3 and sum(times) < _PATIENCE_SECONDS:
        _known_ratios.cache_clear()  # or a later try would not pay for its library sizes
        start, result = time.perf_counter(), None
        result = work(frame)
        times.append(time.perf_counter() - start)
    done.set()
    return Timed(result, min(times) / len(frame), (max(sizes) - sizes[0]) / 1e6)


def row(work: str, peer: str, ours: Timed, theirs: Timed, agreement: str) -> dict:
    return {
        "work": work,
        "against": peer,
        "times faster": theirs.seconds / ours.seconds,
        "gxai, ms": 1000 * ours.seconds,
        "peer, ms": 1000 * theirs.seconds,
        "gxai, MB": round(ours.megabytes),
        "peer, MB": round(theirs.megabytes),
        "agreement": agreement,
    }


def probability(network: torch.nn.Module) -> Callable[[torch.Tensor], torch.Tensor]:
    return lambda x: network(x).softmax(dim=1)


def ig_on_mlp(model: Any, frame: pd.DataFrame) -> Iterator[dict]:
    inputs = model.preprocess(frame)
    for steps, n_theirs, rows in ((3000, 4, 120), (50, 40, None), (50, 40, 120)):
        ours = timed(partial(gxai.explain, model, steps=steps, output="probability", **CASE), frame)
        baseline = torch.tensor(ours.result.baseline.to_numpy())

        attribute = partial(
            IntegratedGradients(probability(model.network_)).attribute, baselines=baseline, target=0
        )
        attribute = partial(attribute, n_steps=steps, internal_batch_size=rows)
        theirs = timed(
            lambda few, attribute=attribute: attribute(inputs[: len(few)]).numpy(), frame[:n_theirs]
        )
        peer = f"Captum, {rows} rows at a time" if rows else "Captum"
        error = (
            np.abs(ours.result.genes[:n_theirs] - theirs.result).max(axis=None) / np.abs(theirs.result).max()
        )
        yield row(
            f"IG on the MLP, {steps:,} steps",
            peer,
            ours,
            theirs,
            f"within {error:.0e} of the largest score",
        )


def ig_on_gnn(model: Any, frame: pd.DataFrame) -> Iterator[dict]:
    """PyG's explainer moves genes and edge masks together, from zero: the same work, but other scores."""
    ours, inputs = (
        timed(partial(gxai.explain, model, steps=50, output="probability", **CASE), frame),
        model.preprocess(frame),
    )
    theirs = timed(
        partial(gxai.explain, model, method=CaptumExplainer("IntegratedGradients"), **CASE), frame[:4]
    )
    baseline = torch.tensor(ours.result.baseline.to_numpy())
    plain = IntegratedGradients(probability(model.network_)).attribute(
        inputs[:1], baseline, 0, internal_batch_size=5
    )
    error = np.abs(ours.result.genes[:1] - plain.numpy()).max(axis=None) / plain.abs().max()
    agreement = f"genes within {error:.0e} of Captum's"
    yield row("IG on the GNN, genes and edges, 50 steps", "Captum through PyG", ours, theirs, agreement)


def gaps(name: str, n_points: int | None, model: Any, frame: pd.DataFrame) -> Iterator[dict]:
    why, n_theirs = gxai.explain(model, frame, **CASE), 4 if name == "MLP" else 1
    ours = timed(lambda few: gxai.prediction_gaps(model, few, why, n_points=n_points), frame[:40])
    theirs = timed(lambda few: masking_gaps(model, few, why), frame[:n_theirs])
    exact = gxai.prediction_gaps(model, frame[:40], why)
    agreement = f"PGI within {np.abs(exact['pgi'][:n_theirs] - theirs.result).max():.0e} of masking's"
    if n_points:
        agreement = f"within {np.abs(exact - ours.result).max(axis=None):.0e} of the exact gaps"
    # gxai's time is for PGI, PGU and PGR; masking's is for PGI alone, and the other two cost the same.
    theirs = Timed(None, 3 * theirs.seconds, theirs.megabytes)
    work = f"Three gaps on the {name}, " + (f"{n_points:,} points" if n_points else "every gene")
    yield row(work, "Masking every tenth gene", ours, theirs, agreement)


def masking_gaps(model: Any, frame: pd.DataFrame, why: Any) -> np.ndarray:
    """PGI the usual way: whole masked samples through the network, at every tenth gene."""
    result, baseline = [], torch.tensor(why.baseline.to_numpy()[0])
    for x, scores in zip(model.preprocess(frame), why.genes.loc[frame.index].to_numpy(), strict=True):
        ranks, parts = (
            torch.tensor(scores).argsort(descending=True).argsort(),
            torch.arange(0, len(x) + 1, 10).split(20),
        )
        curve = torch.cat(
            [probability(model.network_)(baseline.where(ranks < each[:, None], x))[:, 0] for each in parts]
        )
        result.append(float((curve[0] - curve[1:]).clamp(min=0).mean()))
    return np.array(result)


def gnnexplainer(truth: Any, model: Any, frame: pd.DataFrame) -> Iterator[dict]:
    """PyG's has the settings that gxai tuned for it, and a size penalty for each edge that suits their number."""

    def recovered(found: Timed) -> str:
        why = found.result
        shares = gxai.feature_agreement((why.genes[:4], why.edges[:4]), truth).query(
            "scope == 'local' and metric != 'auroc'"
        )
        return "{:.0%} and {:.0%}".format(*shares["value"])

    explain = partial(gxai.explain, model, **CASE)
    ours = timed(partial(explain, method="gnnexplainer"), frame[:64])
    peer = partial(explain, method="pyg-gnnexplainer", edge_size=1 / len(model.graph_.pairs))
    for options in ({"epochs": 12, "lr": 1.0}, {"epochs": 30, "lr": 0.3}, {}, PyGGNNExplainer.stock):
        theirs = timed(partial(peer, **options), frame[:4])
        against = f"PyG, {theirs.result.options['epochs']} steps" + (
            ", at its own defaults" if "towards" in options else ""
        )
        yield row(
            "GNNExplainer",
            against,
            ours,
            theirs,
            f"local FA and EA {recovered(ours)}, against {recovered(theirs)}",
        )


def measure(size: dict) -> pd.DataFrame:
    simulation = gxai.simulate_cohort("simu-a", **size)
    train, test = simulation.data.split()
    frame = test.frame[test.labels == "case"]
    mlp = gxai.MLPClassifier().fit(train.frame, train.labels)
    gnn = gxai.GNNClassifier(gene_sets=simulation.groups).fit(train.frame, train.labels)
    works = [
        (ig_on_mlp, mlp),
        (partial(gaps, "MLP", None), mlp),
        (ig_on_gnn, gnn),
        (partial(gnnexplainer, simulation.truth), gnn),
        (partial(gaps, "GNN", N_POINTS), gnn),
    ]
    return pd.DataFrame([each for work, model in works for each in work(model, frame)])


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    warnings.filterwarnings("ignore", category=gxai.GxaiWarning)  # that 50 steps are too few
    size = {"n_genes": 100, "subclass_size": 5, "reference_size": 20} if arguments.quick else {}
    work = partial(measure, size)
    table = resumed(results_folder(arguments), {"threads": torch.get_num_threads()}, work)
    print_table(
        f"Per sample, on {torch.get_num_threads()} threads", table.drop(columns="threads").set_index("work")
    )


if __name__ == "__main__":
    main()
