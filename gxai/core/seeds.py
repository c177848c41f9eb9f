"""Independent random streams from one seed."""

import zlib
from numbers import Integral

import numpy as np

from gxai.core.errors import InputError


def check_seed(seed: object) -> None:
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")


def generator(seed: int, *purpose: str | int | bytes) -> np.random.Generator:
    """A stream that depends on the seed and the purpose, and on nothing drawn before."""
    check_seed(seed)
    words = [zlib.crc32(part if isinstance(part, bytes) else str(part).encode()) for part in purpose]
    return np.random.default_rng([int(seed), *words])


def derive(seed: int, *purpose: str | int) -> int:
    """A seed for a library that wants a number."""
    return int(generator(seed, *purpose).integers(2**31))
