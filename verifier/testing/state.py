"""Other values for what a program updates. Momentum does nothing to a velocity that is still 0."""

from collections.abc import Sequence

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.running.bfloat16 import widened
from pirtool.verifier.testing.values import Generator


def later_value(rng: Generator, stored: Array, counts: Sequence[int] = ()) -> Array:
    """Return what a stored value might be after more steps.

    What is not negative stays so, as a moment must, and a power of beta stays below 1. A single whole
    number may count steps, and so may land on one of `counts` or beside it.
    """
    data = widened(stored)
    if data.dtype == bool or not data.size:
        return stored
    if data.size == 1 and data.real.item() % 1 == 0 and (data.dtype.kind in "iu" or rng.random() < 0.5):
        count = max(0, rng.choice([2, 5, *counts]) + rng.integers(-2, 2))
        return np.full(stored.shape, count).astype(stored.dtype)
    if data.dtype.kind in "iu":
        return np.asarray(data + rng.integers(0, 3, data.shape)).astype(stored.dtype)
    size, noise = float(np.abs(data).mean()) or 0.1, rng.uniform(0.0, 0.5, data.shape)
    if (data.real < 0).any():
        noise *= rng.choice([-1, 1], data.shape)
    return np.asarray(data * rng.uniform(0.2, 0.5, data.shape) + size * noise).astype(stored.dtype)
