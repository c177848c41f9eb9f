"""The optimiser behind GNNExplainer."""

from collections.abc import Callable

import torch
from torch import Tensor

from gxai.attribute.outputs import log_odds

# A loss per sample, as a gain to raise and how fast the loss falls as the gain grows.
Objective = tuple[Tensor, Tensor]

_LEARNING_RATE = 0.1
# Adam's epsilon, in units of the penalty's slope. With a tiny one, a mask would move at full speed
# however weak its effect, and would rank by steadiness alone, not by size.
_EPSILON = 0.5
# At 1, a move of the logits straight towards the target would cost nothing and gain nothing.
_LEANING = 1.05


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
    optimiser = torch.optim.Adam(starts, _LEARNING_RATE, eps=_EPSILON, fused=True)
    prices: list[Tensor] = []
    for step in range(steps):
        masks = [parameter.sigmoid().requires_grad_() for parameter in starts]
        gain, urgency = objective(step, masks)
        slopes = torch.autograd.grad(gain.sum(), masks, materialize_grads=True)
        prices = prices or [sparsity * _typical(slope) for slope in slopes]
        for parameter, mask, slope, price in zip(starts, masks, slopes, prices, strict=True):
            # In units of the penalty; Adam's steps do not depend on the unit.
            slope = slope.detach().contiguous()  # fused Adam ignores strides
            gradient = torch.addcmul(price.new_ones(1), slope, -urgency / price, out=slope)
            parameter.grad = torch.ops.aten.sigmoid_backward(gradient, mask.detach())
        optimiser.step()
    return [parameter.sigmoid() for parameter in starts]


def _typical(slopes: Tensor) -> Tensor:
    """Each column's mean size, among the entries that have any effect."""
    slopes = slopes.detach()
    return (slopes.abs().sum(dim=0) / slopes.count_nonzero(dim=0).clamp(min=1)).clamp(min=1e-20)
