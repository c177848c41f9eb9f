"""The number that a method explains."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid


def log_odds(logits: Tensor, target: int) -> Tensor:
    """log(p / (1 - p)) of the target class, exact however confident the model is."""
    others = torch.cat([logits[..., :target], logits[..., target + 1 :]], dim=-1)
    return logits[..., target] - others.logsumexp(dim=-1)


# In double precision, where a confident model's probability still has a slope.
OUTPUTS: dict[str, Callable[..., Tensor]] = {
    "log-odds": log_odds,
    "value": log_odds,  # which `ScoringMethod.score` puts in the outcome's units
    "logit": lambda logits, target: logits[..., target],
    "probability": lambda logits, target: logsigmoid(log_odds(logits.double(), target)).exp(),
    "log-probability": lambda logits, target: logsigmoid(log_odds(logits.double(), target)),
}
