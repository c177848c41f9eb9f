"""Where the arithmetic runs. Models and results always come back to the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from gxai.core.errors import InputError, unknown

DEVICES = ("auto", "cpu", "cuda")

CPU = torch.device("cpu")


def device_named(name: str) -> torch.device:
    """ "auto" is the GPU if there is one."""
    if name not in DEVICES:
        raise unknown("device", name, DEVICES)
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("Torch finds no CUDA GPU here. Use --device cpu, or install torch's CUDA build.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed torch's draws on the CPU and on that device, and then put both back. `manual_seed` would reset every GPU's."""
    with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
        torch.default_generator.manual_seed(seed)
        if device.type == "cuda":
            torch.cuda.manual_seed(seed)
        yield
