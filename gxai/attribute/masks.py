"""The optimiser behind GNNExplainer."""

from collections.abc import Callable

import torch
from torch import Tensor

from gxai.attribute.outputs import log_odds

_LEARNING_RATE = 0.1
# Adam's epsilon, in units of the penalty's slope. With a tiny one, a mask would move at full speed
# however weak its effect, and would rank by steadiness alone, not by size.
_EPSILON = 0.5


def learn_masks(
    logits: Callable[[int, list[Tensor]], Tensor],
    sizes: list[int],
    n_samples: int,
    target: int,
    steps: int,
    sparsity: float,
    device: torch.device,
) -> list[Tensor]:
    """Minimise cross-entropy + penalty * mean(mask) for each mask, with one column per sample.

    Masks start at 0.5. The penalty is `sparsity` times the summed size of the first slopes of the
    target's log-odds, so that it suits a confident model and a doubtful one alike.
    """
    parameters = [torch.zeros(size, n_samples, device=device) for size in sizes]
    optimiser = torch.optim.Adam(parameters, _LEARNING_RATE, eps=_EPSILON, fused=True)
    prices: list[Tensor] = []
    for step in range(steps):
        masks = [parameter.sigmoid().requires_grad_() for parameter in parameters]
        odds = log_odds(logits(step, masks), target)
        slopes = torch.autograd.grad(odds.sum(), masks)
        prices = prices or [sparsity * slope.abs().mean(dim=0).clamp(min=1e-20) for slope in slopes]
        doubt = torch.sigmoid(-odds.detach())  # the cross-entropy's slope in the log-odds, negated
        for parameter, mask, slope, price in zip(parameters, masks, slopes, prices, strict=True):
            # In units of the penalty; Adam's steps do not depend on the unit.
            slope = slope.contiguous()  # fused Adam ignores strides
            gradient = torch.addcmul(price.new_ones(1), slope, -doubt / price, out=slope)
            parameter.grad = torch.ops.aten.sigmoid_backward(gradient, mask.detach())
        optimiser.step()
    return [parameter.sigmoid() for parameter in parameters]
