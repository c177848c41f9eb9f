"""Training a PyG model on the outcome, until samples that are held out of the training ones stop improving."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gxai.core.errors import InputError
from gxai.core.messages import track
from gxai.core.seeds import derive
from gxai.models.propagation import rerouted
from gxai.models.standard import StandardNetwork
from gxai.tasks.outcomes import Outcome
from gxai.tasks.task import Task

_WATCHED = 0.15  # of the training samples
_LEAST_STEPS = 8  # in an epoch, so that a small cohort is not judged after every step
_LEAST_GAIN = 0.005  # in the loss
_UNWATCHED_EPOCHS = 10
LEAST_BATCH = 4
_MOST_VALUES = 20_000_000  # in a batch
_MOMENTUM, _N_SURVEYED = 0.8, 64
_RATE_FOR_CLASSES, _RATE_FOR_OUTCOMES = 1.0, 0.2  # the readout's; their loss is steeper, and mostly noise


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int = 1
    batch_size: int = LEAST_BATCH
    learning_rate: float = 1.0
    penalty: float | None = None


def _watched(task: Task, seed: int) -> np.ndarray:
    try:
        watched = task.split([_WATCHED, 1 - _WATCHED], derive(seed, "stopping")) == 0
    except InputError:  # too few samples to spare any
        watched = np.zeros(len(task.outcome), bool)
    return watched & (watched.sum() >= LEAST_BATCH)


class Training:
    """A batch's loss is the task's, with every other sample at its last outputs. So Cox's risk sets stay whole."""

    def __init__(self, plan: Schedule, network: Any, rows: Tensor, task: Task, seed: int) -> None:
        watched = _watched(task, seed)
        self.plan, self.network, self.rows, self.task = plan, network, rows, task
        self.model, self.offsets = network[0].model, task.offsets
        # By the values themselves, so that the order of the file does not matter.
        order = rows.norm(dim=1).argsort().cpu()
        self.seen, self.watched = (order[torch.from_numpy(each)[order]] for each in (~watched, watched))
        self.is_standard = isinstance(self.model, StandardNetwork)
        self.undo = ExitStack()

    def run(self) -> int:
        optimisers, patience = (self._standard(), 2) if self.is_standard else (self._plain(), 10)
        size = min(self.plan.batch_size, max(LEAST_BATCH, _MOST_VALUES // self.network[0].row_values))
        n_batches, latest = ceil(len(self.seen) / size), torch.zeros_like(self.offsets)
        batches, best, kept, state = self._batches(n_batches), np.inf, 0, dict[str, Tensor]()
        most = self.plan.epochs if len(self.watched) else min(self.plan.epochs, _UNWATCHED_EPOCHS)
        for epoch in track(range(1, most + 1), "Training, until held-out samples stop improving"):
            self.network.train()
            for batch in islice(batches, max(n_batches, _LEAST_STEPS)):
                self._step(batch, latest, optimisers)
            self.network.eval()
            if (loss := self._held_out_loss()) < best - _LEAST_GAIN or not len(self.watched) or not state:
                best, kept, state = loss, epoch, deepcopy(self.network.state_dict())
            elif epoch >= kept + patience:
                break
        self.undo.close()
        self.network.load_state_dict(state)
        self.network.requires_grad_(False).zero_grad()
        if self.is_standard:
            self.network[1].bias -= self.network.logits(self.rows).mean(dim=0) - self.network[1].bias
        return kept

    def _batches(self, count: int) -> Iterator[Tensor]:
        while True:
            yield from self.seen[torch.randperm(len(self.seen))].tensor_split(count)

    def _logits(self, samples: Tensor) -> Tensor:
        """A standard network's are centred, as if its states were: their means would swamp every other direction."""
        logits = self.network(self.rows[samples])
        return (logits - logits.mean(dim=0) + self.network[1].bias if self.is_standard else logits).cpu()

    def _loss(self, samples: Tensor, logits: Tensor, others: Tensor) -> Tensor:
        every = others.index_put((samples,), logits) + self.offsets
        return self.task.loss(every) * len(others) / len(samples)

    @torch.enable_grad()
    def _step(self, batch: Tensor, latest: Tensor, optimisers: list[torch.optim.Optimizer]) -> None:
        self.network.zero_grad()
        self._loss(batch, logits := self._logits(batch), latest).backward()
        latest[batch] = logits.detach()
        for optimiser in optimisers:
            optimiser.step()

    @torch.no_grad()
    def _held_out_loss(self) -> float:
        if not len(self.watched):
            return 0.0
        return float(self._loss(self.watched, self._logits(self.watched), torch.zeros_like(self.offsets)))

    def _plain(self) -> list[torch.optim.Optimizer]:
        weights = [self.network.get_parameter(name).requires_grad_() for name in self.network.trainable]
        return [torch.optim.AdamW(weights, self.plan.learning_rate, weight_decay=self.plan.penalty or 0)]

    def _standard(self) -> list[torch.optim.Optimizer]:
        """The readout takes plain gradient steps. Adam's would be as long for a gene of noise as for a marker."""
        readout, steps = self.model.readout.weight.requires_grad_(), self._step_sizes()
        self.undo.enter_context(readout.register_hook(lambda slope: slope * steps))
        rate = _RATE_FOR_OUTCOMES if isinstance(self.task, Outcome) else _RATE_FOR_CLASSES
        shared = [*self.model.convs.requires_grad_().parameters(), self.network[1].bias.requires_grad_()]
        return [
            torch.optim.AdamW(shared, self.plan.learning_rate, weight_decay=0),
            torch.optim.SGD([readout], rate, _MOMENTUM, weight_decay=self.plan.penalty or 0),
        ]

    @torch.no_grad()
    def _step_sizes(self) -> Tensor:
        """As if every gene's first states had the same spread, and their leading component a variance of 1."""
        body = self.network[0]
        count = min(_N_SURVEYED, max(2 * LEAST_BATCH, 4 * _MOST_VALUES // body.row_values))
        surveyed = self.rows[self.seen[:: ceil(len(self.seen) / count)]]
        with rerouted(body.layers):
            states = torch.stack([self.model.states(row[:, None], body.edge_index) for row in surveyed])
        spreads = states.sub_(states.mean(dim=0)).square().mean(dim=0).sum(dim=1).sqrt()
        scale = 1 / (spreads + 0.1 * spreads.median() + 1e-12)
        rows = states.mul_(scale[:, None]).flatten(1)
        leading = torch.linalg.eigvalsh(rows @ rows.T)[-1] / len(rows)
        return (scale.square() / (leading + 1e-12)).repeat_interleave(states.shape[2])
