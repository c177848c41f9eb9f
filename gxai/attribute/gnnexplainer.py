"""GNNExplainer (Ying et al., 2019) on a gene graph."""

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.masks import Gain, Pruned, cross_entropy, exchanged, learn_masks, prune_masks
from gxai.attribute.method import Batch, Method, Scores
from gxai.attribute.outputs import log_odds
from gxai.attribute.subgraph import best_subgraph, n_parts
from gxai.core.errors import check_counts, check_size, known_names
from gxai.core.ranking import best_first
from gxai.core.seeds import generator
from gxai.probes.own_graph import OwnGraph

USUAL_GENES, USUAL_EDGES = 30, 60
_MOST_STEPS, _KIND_STEPS, _N_COMPARED = 100, 30, 8
_UNUSED, _NEAR = 0.01, 0.02  # of a mask


@dataclass(frozen=True)
class GeneGraphExplainer(Method):
    """The small subgraph that keeps the prediction best (Ying et al., 2019).

    A masked gene moves towards a training sample z from the baseline's population,
    x' = z + (x - z) * mask, and a masked edge moves towards carrying z's message. The subgraph's
    genes, and those of its edges that the model uses, score above 0.5. The others are ranked below that, or score 0 where a limit is given.

    Options:
        steps: optimiser steps, at the least.
        tolerance: a sample's steps are doubled until its subgraph masks correlate with those of half as many, but for this
            much. With 1 there are just `steps`. So there are for soft masks, with a new z in each.
        sparsity: divides the usual size of 30 genes and 60 edges; for soft masks, the size penalty.
        max_edges: K_M, the most edges that the subgraph may have.
        max_genes: K_F, the same for genes.
        max_parts: the most connected parts that it may have. It has one where that keeps the prediction.
        masks: "subgraph", or "soft" for masks that stop short of 0 and 1 and need not be connected.
    """

    name, title, source = "gnnexplainer", "GNNExplainer", "Ying et al., 2019"
    needs_graph = True
    signed = False
    yields_edges = True
    random = True
    neutral = 0.5

    steps: int = 12
    sparsity: float = 1.0
    max_edges: int | None = None
    max_genes: int | None = None
    max_parts: int = 5
    masks: str = "subgraph"
    tolerance: float = 0.02

    def check(self) -> None:
        check_counts(
            steps=self.steps or 0,
            max_parts=self.max_parts or 0,
            max_edges=self.max_edges,
            max_genes=self.max_genes,
        )
        check_size(sparsity=self.sparsity or 0, tolerance=self.tolerance or 0)
        known_names("kind of masks", self.masks, ("subgraph", "soft"))

    def compute(self, batch: Batch) -> Scores:
        if self.masks == "soft":
            scores = self._soft(batch)
        else:
            found, diagnostics = self._converged(batch)
            scores = self._subgraph(batch, found)
            scores = replace(scores, diagnostics=scores.diagnostics | diagnostics)
        return scores if batch.probe.n_kinds == 1 else replace(scores, kinds=_kinds_mask(batch))

    def concern(self, diagnostics: dict[str, np.ndarray]) -> str | None:
        if not (count := int((diagnostics.get("change", np.zeros(1)) > self.tolerance).sum())):
            return None
        return f"For {count:,} of the samples, the masks still change at {diagnostics['steps'].max():,} steps. Try another seed."

    def _soft(self, batch: Batch) -> Scores:
        draws, starts = _draws(batch, self.steps), _closed(batch)
        genes, edges = learn_masks(
            lambda step, masks: cross_entropy(
                _logits(batch, batch.baseline.take(draws[step]), *_active(batch, masks)), batch.target
            ),
            starts,
            self.steps,
            self.sparsity,
        )
        _keep_best(genes.T, self.max_genes, batch.generators)
        _keep_best(edges.T, self.max_edges, batch.generators)
        return Scores(genes.T, edges.T, _kept(batch, genes, edges))

    @property
    def _budgets(self) -> list[int]:
        return [
            self.max_genes or ceil(USUAL_GENES / self.sparsity),
            self.max_edges or ceil(USUAL_EDGES / self.sparsity),
        ]

    def _pruned(self, batch: Batch, steps: int) -> list[Pruned]:
        assert batch.probe.graph is not None
        graph, sizes = batch.probe.graph, [batch.n_genes, batch.probe.graph.n_edges]
        starts = [
            batch.inputs.new_ones(size, len(batch.inputs)) for size in (batch.n_genes, len(graph.active))
        ]
        is_drawn = graph.needs_draws or not (graph.is_linear or _mean_is_typical(batch))
        if is_drawn:
            gain = _by_draws(batch, steps)
        elif graph.is_linear:
            gain = _on_average(batch)
        else:
            gain = _at_the_mean(batch)
        genes, edges = prune_masks(
            gain, starts, sizes, self._budgets, steps, in_pairs=is_drawn, may_be_flat=not graph.is_linear
        )
        return [genes, edges.among(graph.n_edges, graph.active)]

    def _converged(self, batch: Batch) -> tuple[list[Pruned], dict[str, Tensor]]:
        if self.tolerance >= 1:
            return self._pruned(batch, self.steps), {}
        found, steps = self._pruned(batch, ceil(self.steps / 2)), self.steps
        rows, change = np.arange(len(batch.inputs)), batch.inputs.new_zeros(len(batch.inputs))
        taken = torch.zeros_like(change, dtype=torch.long)
        while len(rows) and steps <= max(self.steps, _MOST_STEPS):
            part = replace(
                batch, inputs=batch.inputs[rows], generators=[batch.generators[row] for row in rows]
            )
            later = self._pruned(part, steps)
            changes = (
                1 - _correlations(old.mask[:, rows], new.mask) for old, new in zip(found, later, strict=True)
            )
            change[rows], taken[rows] = torch.maximum(*changes), steps
            for old, new in zip(found, later, strict=True):
                old.mask[:, rows], old.merit[:, rows] = new
            rows, steps = rows[(change[rows] > self.tolerance).cpu().numpy()], 2 * steps
        return found, {"steps": taken, "change": change}

    def _subgraph(self, batch: Batch, found: list[Pruned]) -> Scores:
        assert batch.probe.graph is not None
        merits = [[each.merit for each in found]]
        if batch.probe.graph.needs_draws:  # genes may count only together, so the model judges a second try
            merits.append(exchanged(_at_the_mean(batch), found, self._budgets))
        inside, odds = self._best_of(batch, merits, self.max_parts)
        start, whole = _ends(batch)
        enough = ((start + whole) / 2).clamp(min=0)
        # One part is better where it keeps the prediction too; or keeps more, as genes that count only together may.
        if self.max_parts > 1 and (batch.probe.graph.needs_draws or (odds > enough).any()):
            single, alone = self._best_of(batch, merits, 1)
            inside = [
                new.where(alone > odds.minimum(enough), old) for new, old in zip(single, inside, strict=True)
            ]
        diagnostics = _kept(batch, *inside) | {
            "n_genes": inside[0].sum(dim=0).long(),
            "n_parts": _n_parts(batch, *inside),
        }
        inside[1] *= found[1].mask > _UNUSED  # an edge that only joins two genes has earned nothing
        genes, edges = map(_scored, (each.mask for each in found), inside, (self.max_genes, self.max_edges))
        return Scores(genes.T, edges.T, diagnostics | {"n_edges": inside[1].sum(dim=0).long()})

    def _best_of(self, batch: Batch, merits: list[list[Tensor]], n_parts: int) -> tuple[list[Tensor], Tensor]:
        """For each sample, the marks of the subgraph that leaves the highest log-odds, and those."""
        gain, (best, *others) = _at_the_mean(batch), (self._marks(batch, each, n_parts) for each in merits)
        odds = gain(0, _active(batch, best))
        for other in others:
            own = gain(0, _active(batch, other))
            best, odds = (
                [new.where(own > odds, old) for new, old in zip(other, best, strict=True)],
                odds.maximum(own),
            )
        return best, odds

    def _marks(self, batch: Batch, merits: list[Tensor], n_parts: int) -> list[Tensor]:
        """1 for the genes and the edges of each sample's subgraph."""
        assert batch.probe.graph is not None
        inside, pairs = _closed(batch), batch.probe.graph.pairs.cpu().numpy()
        (most_genes, most_edges), (genes, edges) = (
            self._budgets,
            (each.T.contiguous().cpu().numpy() for each in merits),
        )
        for sample in range(len(genes)):
            found = best_subgraph(genes[sample], edges[sample], pairs, most_genes, most_edges, n_parts)
            for marks, chosen in zip(inside, found, strict=True):
                marks[chosen, sample] = 1
        return inside


def _scored(mask: Tensor, marks: Tensor, limit: int | None) -> Tensor:
    """Each mask, moved to its side of 0.5 and no further. Or the hubs that join the best genes would lead a class's ranking."""
    near = _NEAR * mask + 0.5
    outside = torch.zeros_like(mask) if limit else mask.minimum(near - _NEAR)
    return mask.maximum(near).where(marks > 0, outside)


def _active(batch: Batch, masks: list[Tensor]) -> list[Tensor]:
    """The masks that the model needs: on all genes, and on its active edges."""
    assert batch.probe.graph is not None
    return [masks[0], masks[1][batch.probe.graph.active]]


def _closed(batch: Batch) -> list[Tensor]:
    """Masks of 0 for the genes and for the edges, with a column for each sample."""
    assert batch.probe.graph is not None
    return [
        batch.inputs.new_zeros(size, len(batch.inputs)) for size in (batch.n_genes, batch.probe.graph.n_edges)
    ]


def _n_parts(batch: Batch, genes: Tensor, edges: Tensor) -> Tensor:
    assert batch.probe.graph is not None
    pairs, counts = batch.probe.graph.pairs, []
    for own, links in zip(genes.T, edges.T, strict=True):
        counts.append(n_parts(own.nonzero()[:, 0].cpu().numpy(), pairs[links > 0].cpu().numpy()))
    return torch.tensor(counts)


def _draws(batch: Batch, count: int) -> np.ndarray:
    return np.stack([batch.baseline.draws(count, each) for each in batch.generators], axis=1)


def _mean_is_typical(batch: Batch) -> bool:
    """Where a class has several states, its mean may be in none of them, and look like the target to the model."""
    rows = torch.cat([batch.baseline.mean[None], batch.baseline.typical(batch.seed)[:_N_COMPARED]])
    odds = log_odds(batch.probe.logits(rows), batch.target)
    return not odds[0] > odds[1:].mean() + odds[1:].std(correction=0) + 1e-3


def _by_draws(batch: Batch, steps: int) -> Gain:
    """All samples share the draws, so the model passes each draw's messages only once."""
    draws = batch.baseline.draws(steps, generator(batch.seed, "masks"))

    def gain(step: int, masks: list[Tensor]) -> Tensor:
        # Every other draw is the last one mirrored in the baseline, which cancels most of their noise.
        drawn = batch.baseline.take(draws[step // 2, None])
        drawn = (2 * batch.baseline.mean - drawn if step % 2 else drawn).expand_as(batch.inputs)
        return log_odds(_logits(batch, drawn, *masks), batch.target)

    return gain


def _at_the_mean(batch: Batch) -> Gain:
    mean = batch.baseline.mean.expand_as(batch.inputs)
    return lambda _, masks: log_odds(_logits(batch, mean, *masks), batch.target)


def _on_average(batch: Batch) -> Gain:
    """Over many z at once, for a model that starts with a linear map.

    Genes move towards the baseline's mean. Each z's distance from that is added behind the map, as far as the masks are closed.
    """
    probe, mean, graph = batch.probe, batch.baseline.mean, batch.probe.graph
    assert isinstance(graph, OwnGraph)
    noise, sizes = (batch.baseline.typical(batch.seed) - mean) @ probe.weights, probe.weights.norm(dim=1)
    change = (batch.inputs - mean).T.contiguous()

    def gain(_: int, masks: list[Tensor]) -> Tensor:
        closed = 1 - sizes @ masks[0].detach() / sizes.sum().clamp(min=1e-30)
        hidden = (
            graph.masked_hidden(masks[0] * change, mean[None], masks[1]) + closed[:, None] * noise[:, None]
        )
        return log_odds(graph.head(hidden.flatten(0, 1)), batch.target).view(len(noise), -1).mean(dim=0)

    return gain


def _correlations(first: Tensor, second: Tensor) -> Tensor:
    """Of each column; 1 where neither varies."""
    first, second = (
        torch.nn.functional.normalize(each - each.mean(dim=0), dim=0) for each in (first, second)
    )
    return 1 - (first - second).square().sum(dim=0) / 2


def _logits(batch: Batch, drawn: Tensor, genes: Tensor, edges: Tensor) -> Tensor:
    assert batch.probe.graph is not None
    features = genes if batch.probe.n_kinds == 1 else genes.repeat_interleave(batch.probe.n_kinds, dim=0)
    return batch.probe.graph.masked_logits(features * (batch.inputs - drawn).T.contiguous(), drawn, edges)


def _kinds_mask(batch: Batch) -> Tensor:
    """The paper's feature mask, which all genes share. A kind opens if it does half as much for the target as the mean one."""
    draws, start = _draws(batch, _KIND_STEPS), batch.inputs.new_zeros(batch.probe.n_kinds, len(batch.inputs))
    is_used = torch.zeros_like(start, dtype=torch.bool)

    def gain(step: int, masks: list[Tensor]) -> tuple[Tensor, Tensor]:
        drawn = (
            batch.baseline.take(draws[step]) if step else batch.baseline.mean
        )  # the first step sets the price
        odds = log_odds(
            batch.probe.finish(drawn.lerp(batch.inputs, masks[0].T.repeat(1, batch.n_genes))), batch.target
        )
        is_used.logical_or_(torch.autograd.grad(odds.sum(), masks, retain_graph=True)[0])
        return odds, torch.ones_like(odds)

    return (learn_masks(gain, [start], _KIND_STEPS, 0.5)[0] * is_used).T


def _ends(batch: Batch) -> list[Tensor]:
    """The log-odds at the baseline, and at the samples."""
    return [
        log_odds(batch.probe.logits(each), batch.target) for each in (batch.baseline.mean[None], batch.inputs)
    ]


def _kept(batch: Batch, genes: Tensor, edges: Tensor) -> dict[str, Tensor]:
    """With all else at the baseline: the probability, and the share of its rise from the baseline's in log-odds."""
    mean = batch.baseline.mean.expand_as(batch.inputs)
    masked = _logits(batch, mean, *_active(batch, [genes, edges]))
    start, whole = _ends(batch)
    share = (log_odds(masked, batch.target) - start) / (whole - start).where(whole > start, torch.nan)
    return {"masked_probability": masked.softmax(dim=1)[:, batch.target], "share_kept": share}


def _keep_best(masks: Tensor, limit: int | None, generators: list[np.random.Generator]) -> None:
    if limit is not None:
        for mask, random in zip(masks, generators, strict=True):
            mask[best_first(mask.cpu().numpy(), random.permutation(len(mask)))[limit:]] = 0
