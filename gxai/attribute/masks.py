"""The optimisers behind GNNExplainer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gxai.attribute.outputs import log_odds

# A loss per sample, as a gain to raise and how fast the loss falls as the gain grows.
Objective = tuple[Tensor, Tensor]
# From a step's number and the masks, to a gain per sample.
Gain = Callable[[int, list[Tensor]], Tensor]

_LEARNING_RATE = 0.1
# Adam's epsilon, in units of the penalty's slope. With a tiny one, a mask would move at full speed
# however weak its effect, and would rank by steadiness alone, not by size.
_EPSILON = 0.5
# At 1, a move of the logits straight towards the target would cost nothing and gain nothing.
_LEANING = 1.05
_LEAST_PRICE, _FLOOR = 1e-4, 1e-3
_EXCHANGES = 6
# A ReLU may be flat at the sample in the very genes that moved it there, so the first merits are taken part of the way.
_ON_THE_WAY = (0.2, 0.4)
_LEAST_EDGE_PRICE = 0.1  # of a gene's


class Pruned(NamedTuple):
    mask: Tensor
    merit: Tensor

    def among(self, size: int, places: Tensor) -> "Pruned":
        """At these places of a longer list, whose other entries have no merit."""
        merit = self.merit.new_zeros(size, self.merit.shape[1])
        closed = torch.full_like(merit, _FLOOR / (1 + _FLOOR))
        return Pruned(closed.index_copy_(0, places, self.mask), merit.index_copy_(0, places, self.merit))


def cross_entropy(logits: Tensor, target: int) -> Objective:
    """By way of the log-odds, which keep a slope however confident the model is."""
    odds = log_odds(logits, target)
    return odds, torch.sigmoid(-odds.detach())


def distance(logits: Tensor, intact: Tensor, target: int) -> Objective:
    """How far the logits are from those with no mask. A pure gain for the target just escapes the penalty."""
    change, n_classes = logits - intact, logits.shape[1]
    change = change - change.mean(dim=1, keepdim=True)
    gain = _LEANING * (n_classes / (n_classes - 1)) ** 0.5 * change[:, target] - change.norm(dim=1)
    return gain, torch.ones_like(gain)


def learn_masks(
    objective: Callable[[int, list[Tensor]], Objective], starts: list[Tensor], steps: int, sparsity: float
) -> list[Tensor]:
    """Minimise loss + penalty * mean(mask) for each mask, which has one column per sample.

    `starts` holds the masks' first logits, and is changed. The penalty is `sparsity` times the summed size
    of the gain's first slopes, so that it suits a confident model and a doubtful one alike.
    """
    optimiser = torch.optim.Adam(starts, _LEARNING_RATE, eps=_EPSILON)
    prices: list[Tensor] = []
    for step in range(steps):
        masks = [parameter.sigmoid().requires_grad_() for parameter in starts]
        gain, urgency = objective(step, masks)
        slopes = torch.autograd.grad(gain.sum(), masks, materialize_grads=True)
        prices = prices or [sparsity * _typical(slope) for slope in slopes]
        for parameter, mask, slope, price in zip(starts, masks, slopes, prices, strict=True):
            # In units of the penalty; Adam's steps do not depend on the unit.
            parameter.grad = (1 - slope * urgency / price) * (mask * (1 - mask)).detach()
        optimiser.step()
    return [parameter.sigmoid() for parameter in starts]


def prune_masks(
    gain: Gain,
    starts: list[Tensor],
    sizes: list[int],
    budgets: list[int],
    steps: int,
    *,
    in_pairs: bool,
    may_be_flat: bool,
) -> list[Pruned]:
    """Raise the gain with masks on genes and on edges, a column per sample, whose budgets shrink from half of the graph's `sizes` to those given.

    An entry's merit is the mean of the gain's slope in it, counted while its mask is open. Its mask opens
    where the merit passes the price that just fills the budget. Steps come `in_pairs` where their draws mirror each other.
    """
    masks, merits = starts, [torch.zeros_like(each) for each in starts]
    times_open = [torch.zeros_like(each) for each in starts]
    for step, share in enumerate(_ON_THE_WAY[:steps] if may_be_flat else ()):
        slopes = _slopes(gain, step, [share * starts[0], starts[1]])
        weight = 1.0 if in_pairs else steps / 6  # so that it keeps its part, however many steps follow
        for merit, time_open, slope in zip(merits, times_open, slopes, strict=True):
            merit.lerp_(slope, weight / time_open.add_(weight))
    for step in range(steps):
        slopes = _slopes(gain, step, masks)
        for mask, merit, time_open, slope in zip(masks, merits, times_open, slopes, strict=True):
            merit.lerp_(slope, mask / time_open.add_(mask))
            if not step and not may_be_flat:  # or the open start would weigh more, the fewer steps follow
                time_open.fill_(_FLOOR)
        if not in_pairs or step % 2 or step == steps - 1:
            done = (step + 1) / steps if in_pairs else min((step + 0.5) / max(steps - 1, 0.5), 1)
            halves = [size / 2 for size in sizes]
            masks = _within(
                merits, [h ** (1 - done) * min(b, h) ** done for h, b in zip(halves, budgets, strict=True)]
            )
    return list(map(Pruned, masks, merits))


def exchanged(gain: Gain, found: list[Pruned], budgets: list[int]) -> list[Tensor]:
    """Merits after more steps at the final budgets, in which an open entry is judged by its slope there alone.

    One that earned its merit beside entries that have since closed gives way to the next best.
    """
    masks, merits = [each.mask for each in found], [each.merit.clone() for each in found]
    budgets = [min(budget, len(merit) // 2) for budget, merit in zip(budgets, merits, strict=True)]
    for step in range(_EXCHANGES):
        for mask, merit, slope in zip(masks, merits, _slopes(gain, step, masks), strict=True):
            merit.lerp_(slope, mask)
        masks = _within(merits, budgets)
    return merits


def _slopes(gain: Gain, step: int, masks: list[Tensor]) -> tuple[Tensor, ...]:
    asked = [each.detach().requires_grad_() for each in masks]
    return torch.autograd.grad(gain(step, asked).sum(), asked, materialize_grads=True)


def _within(merits: list[Tensor], budgets: Sequence[float]) -> list[Tensor]:
    on_genes, on_edges = map(_price, merits, budgets)
    # Or the best edges would open however little they carry.
    return list(map(opened, merits, (on_genes, on_edges.maximum(_LEAST_EDGE_PRICE * on_genes))))


def _price(merits: Tensor, budget: float) -> Tensor:
    """For each column, the merit that just fills the budget."""
    sizes = merits.T.clone(memory_format=torch.contiguous_format).abs_().cpu().numpy()
    sizes.sort(axis=1)  # many edges may tie at 0, which makes a partition ten times slower
    count = max(1, round(budget))
    last = sizes[:, -count] if count <= len(merits) else 0
    price = np.maximum(last, _LEAST_PRICE * sizes[:, -1:].sum(axis=1) + 1e-30)
    return torch.from_numpy(price).to(merits)


def opened(merits: Tensor, price: Tensor) -> Tensor:
    """m^2 / (m^2 + price^2) for a merit m well above 0. Below, it falls smoothly, so that every entry keeps a rank."""
    ratio = merits / price
    spare = ratio.abs().add_(1)  # fresh memory costs more than the arithmetic
    torch.div(ratio, spare, out=spare)
    odds = ratio.clamp_(min=0).square_().add_(spare, alpha=_FLOOR / 2).add_(_FLOOR)
    return odds.div_(torch.add(odds, 1, out=spare))


def _typical(slopes: Tensor) -> Tensor:
    """Each column's mean size, among the entries that have any effect."""
    slopes = slopes.detach()
    return (slopes.abs().sum(dim=0) / slopes.count_nonzero(dim=0).clamp(min=1)).clamp(min=1e-20)
