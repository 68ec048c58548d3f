"""Which elements a resize or a sampling grid reads along one axis, and with what weights.

Paddle does this arithmetic in float32 whatever the data's dtype. It is repeated here step by step,
since one rounding the other way makes `nearest` pick another pixel.
"""

from typing import TypeAlias

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array

Taps: TypeAlias = list[tuple[Array, Array]]
"""Pairs of source indices and weights, each with one entry for every element of the result."""

_CUBIC_SHARPNESS = -0.75


def step_between_samples(old: int, new: int, scale: float | None, align_corners: bool) -> "np.float32":
    if align_corners:
        return np.float32((old - 1) / (new - 1) if new > 1 else 0)
    return np.float32(1 / scale if scale else old / new)


def nearest_indices(old: int, new: int, step: "np.float32", align_corners: bool) -> Array:
    positions = (step * np.arange(new, dtype=np.float32)).astype(np.float64)
    indices: Array = (positions + 0.5 if align_corners else positions).astype(np.intp)
    return np.minimum(indices, old - 1)


def linear_taps(old: int, new: int, step: "np.float32", half_pixel: bool) -> Taps:
    counter = np.arange(new, dtype=np.float32)
    positions = np.maximum(step * (counter + 0.5) - 0.5, 0) if half_pixel else step * counter
    whole = np.floor(positions)
    low, fraction = np.minimum(whole.astype(np.intp), old - 1), positions - whole
    return [(low, 1 - fraction), (np.minimum(low + 1, old - 1), fraction)]


def cubic_taps(old: int, new: int, step: "np.float32", align_corners: bool, dtype: str) -> Taps:
    counter = np.arange(new, dtype=np.float32)
    exact = step * counter if align_corners else float(step) * (counter.astype(np.float64) + 0.5) - 0.5
    positions = exact.astype(dtype)
    whole = np.floor(positions)
    return [
        (np.clip(whole.astype(np.intp) + offset, 0, old - 1), _cubic(np.abs(positions - whole - offset)))
        for offset in (-1, 0, 1, 2)
    ]


def _cubic(distance: Array) -> Array:
    a = _CUBIC_SHARPNESS
    near = ((a + 2) * distance - (a + 3)) * distance * distance + 1
    far = (((distance - 5) * distance + 8) * distance - 4) * a
    return np.where(distance <= 1, near, far)


def pixel_positions(coordinates: Array, size: int, padding_mode: str, align_corners: bool) -> Array:
    """Return coordinates from -1 to 1 along one axis as positions in pixels, with the padding applied."""
    span, margin = (size - 1, 0.0) if align_corners else (size, 0.5)
    positions: Array = (coordinates + 1) * (span / 2) - margin
    if padding_mode == "reflection":
        period, distance = max(2 * span, 1), np.abs(positions + margin)
        rest = distance - np.floor(distance / period) * period
        positions = np.minimum(rest, period - rest) - margin
    return positions if padding_mode == "zeros" else np.clip(positions, 0, size - 1)
