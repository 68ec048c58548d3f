"""Inputs that the samples of complex numbers and linear algebra share."""

import numpy as np

from tests.sampling import Data

NO_COMPLEX_KERNEL = "that release has no complex kernel"


def complexes(*shape, dtype="complex64"):
    return Data(lambda rng: np.asarray(rng.uniform(-2, 2, shape) + 1j * rng.uniform(-2, 2, shape), dtype))


def dominant(*shape, dtype="float32"):
    """Well-conditioned matrices, whose triangles are too."""

    def draw(rng):
        noise = rng.uniform(-1, 1, shape) + (1j * rng.uniform(-1, 1, shape) if "complex" in dtype else 0)
        return (noise + shape[-1] * np.eye(*shape[-2:])).astype(dtype)

    return Data(draw)
