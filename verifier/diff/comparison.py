"""Compares two arrays element by element."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array

# (rtol, atol). Two of pirtool's own runs share their kernels and so most of their rounding.
# An outside reference sums in another order, which shows in the last digits of a deep network.
_OWN = {"float16": (1e-3, 1e-3), "float32": (1e-5, 1e-5), "float64": (1e-9, 1e-10)}
_OUTSIDE = {"float16": (1e-2, 1e-3), "float32": (1e-4, 1e-4), "float64": (1e-6, 1e-7)}
_PARTS = {"complex64": "float32", "complex128": "float64"}


@dataclass(frozen=True)
class Tolerance:
    """An element passes if |b - a| <= atol + rtol * |a|. Integers and bools must be equal."""

    rtol: float | None = None
    atol: float | None = None
    outside: bool = False

    def for_dtype(self, dtype: str) -> tuple[float, float]:
        defaults = (_OUTSIDE if self.outside else _OWN).get(_PARTS.get(dtype, dtype))
        if defaults is None:
            return 0.0, 0.0
        return defaults[0] if self.rtol is None else self.rtol, defaults[
            1
        ] if self.atol is None else self.atol


@dataclass(frozen=True)
class Comparison:
    """How one value of B compares with A's. Error fields are None where shapes or dtypes differ."""

    name: str
    verdict: str
    """same, different, or unchecked when there was nothing but NaN, or no element, to compare."""
    reason: str
    shape: list[int]
    dtype: str
    rtol: float = 0.0
    atol: float = 0.0
    mismatched: int | None = None
    max_abs_error: float | None = None
    max_abs_index: list[int] | None = None
    max_rel_error: float | None = None
    max_rel_index: list[int] | None = None
    passing_atol: float | None = None
    """The smallest atol that passes with the rtol used, and below the other way round. None if none does."""
    passing_rtol: float | None = None


def compare(name: str, a: Array, b: Array, tolerance: Tolerance) -> Comparison:
    facts: dict[str, Any] = {"name": name, "shape": list(a.shape), "dtype": a.dtype.name}
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        what = "shapes" if a.shape != b.shape else "dtypes"
        reason = f"{what} differ: {a.dtype}{list(a.shape)} in A, {b.dtype}{list(b.shape)} in B"
        return Comparison(verdict="different", reason=reason, **facts)
    rtol, atol = tolerance.for_dtype(a.dtype.name)
    facts |= {"rtol": rtol, "atol": atol}
    if a.size == 0:
        return Comparison(verdict="unchecked", reason="it is empty", **facts)
    with np.errstate(all="ignore"):
        if (both_nan := (a != a) & (b != b)).all():
            return Comparison(verdict="unchecked", reason="it is all NaN", **facts)
        if (equal := (a == b) | both_nan).all():
            first = [0] * a.ndim
            errors = {"max_abs_error": 0.0, "max_rel_error": 0.0, "passing_atol": 0.0, "passing_rtol": 0.0}
            facts |= errors | {"max_abs_index": first, "max_rel_index": first}
            return Comparison(verdict="same", reason="identical", mismatched=0, **facts)
        return Comparison(**facts, **_errors(a, b, np.flatnonzero(~equal), rtol, atol))


def _errors(a: Array, b: Array, unequal: Array, rtol: float, atol: float) -> dict[str, Any]:
    """The figures, from the elements that are not equal."""
    left, right = a.ravel()[unequal], b.ravel()[unequal]
    gap, size = (
        _gaps(left, right),
        np.nan_to_num(np.abs(left.astype(np.result_type(left, np.float64))), posinf=0.0),
    )
    failing = gap > atol + rtol * size
    relative = gap / size

    def index(position: Any) -> list[int]:
        return [int(axis) for axis in np.unravel_index(unequal[position], a.shape)]

    worst = np.argmax(np.where(failing, gap, -1.0) if failing.any() else gap)
    counted = f"{int(failing.sum()):,} of {a.size:,} elements differ" if failing.any() else "within tolerance"
    is_exact = a.dtype.kind in "biu"
    return {
        "verdict": "different" if failing.any() else "same",
        "reason": f"{counted}; at {index(worst)} A has {left[worst]!s} and B has {right[worst]!s}",
        "mismatched": int(failing.sum()),
        "max_abs_error": float(gap.max()),
        "max_abs_index": index(gap.argmax()),
        "max_rel_error": float(relative.max()),
        "max_rel_index": index(relative.argmax()),
        "passing_atol": None if is_exact else _rounded_up(np.max(gap - rtol * size)),
        "passing_rtol": None
        if is_exact
        else _rounded_up(np.max(np.where(gap > atol, (gap - atol) / size, 0.0))),
    }


def _gaps(left: Array, right: Array) -> Array:
    """How far apart unequal elements are. A NaN or an infinity is infinitely far from anything else."""
    if left.dtype.kind in "biu":
        # Unsigned arithmetic is exact where a float64 would round two large integers to one.
        gaps: Array = np.maximum(left, right).astype(np.uint64) - np.minimum(left, right).astype(np.uint64)
        return gaps.astype(np.float64)
    gaps = np.abs(left.astype(np.result_type(left, np.float64)) - right)
    return np.where(np.isnan(gaps), np.inf, gaps)


def _rounded_up(value: Any) -> float | None:
    """Two digits, rounded up, so that the figure passes as it is printed."""
    if not np.isfinite(value):
        return None
    if value <= 0:
        return 0.0
    unit = 10.0 ** max(np.floor(np.log10(value)) - 1, -300)
    return float(f"{(np.floor(value / unit) + 1) * unit:.2g}")
