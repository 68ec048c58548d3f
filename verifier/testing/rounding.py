"""Measures how far rounding moves a result, by scrambling the last bits of every value on its way.

Where terms cancel or errors grow, the result moves far; elsewhere it hardly does.
"""

from typing import Any

import numpy as np

from pirtool.ops.core.types import Array

_BITS = 3
_MULTIPLIER = 0x9E3779B97F4A7C15


def scrambled(data: Any, number: int) -> Any:
    """Return an array with other last bits, which differ for each `number`.

    They follow from the first bits, so equal values stay equal, also after being copied.
    A value with few digits, such as a whole number, was most likely not rounded, and stays.
    """
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "fc":
        return data
    result, width = data.copy(), 8 * data.real.itemsize
    bits = np.asarray(result).reshape(-1).view(f"u{width // 8}")
    word, high = bits.dtype.type, bits >> _BITS
    low = (high * word(pow(_MULTIPLIER, number + 1, 2**width))) >> (width - _BITS)
    np.copyto(bits, (high << _BITS) | low, where=(bits & word(2 ** (width // 4) - 1)) != 0)
    return result


def movement(values: Array, again: Array) -> Array:
    """Return how far each element has moved in a scrambled run."""
    moved = np.nan_to_num(np.abs(np.asarray(again, np.result_type(again, np.float64)) - values), posinf=0.0)
    # A value that a relu cut to zero may be just short of it, and need not move in so few runs.
    least = np.quantile(moved[moved > 0], 0.25) if moved.any() else 0.0
    return np.asarray(np.where(values == 0, np.maximum(moved, least), moved))
