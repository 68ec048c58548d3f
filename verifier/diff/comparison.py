"""Compares two arrays element by element."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pirtool.ops.core.types import Array
from pirtool.ops.running.bfloat16 import from_outside, widened

# (rtol, atol). Two of pirtool's own runs share their kernels and so most of their rounding.
# An outside reference sums in another order, which shows in the last digits of a deep network.
_OWN = {"bfloat16": (8e-3, 8e-3), "float16": (1e-3, 1e-3), "float32": (1e-5, 1e-5), "float64": (1e-9, 1e-10)}
_OUTSIDE = {
    "bfloat16": (4e-2, 8e-3),
    "float16": (1e-2, 1e-3),
    "float32": (1e-4, 1e-4),
    "float64": (1e-6, 1e-7),
}
_SHARE_OF_AN_UPDATE, _UNITS_IN_A_STEP = 1e-2, 4
_EMPTY = "it is empty"
_PARTS = {"complex64": "float32", "complex128": "float64"}


@dataclass(frozen=True)
class Tolerance:
    """An element passes if |b - a| <= atol + rtol * |a|. Integers and bools must be equal.

    The default atol is for values of size 1, and shrinks in proportion for smaller ones.
    """

    rtol: float | None = None
    atol: float | None = None
    outside: bool = False
    scale: float | None = None
    """The size that the default atol follows. None stands for that of the value being compared."""
    through_half: bool = False
    """The values were computed by way of float16, so a wider dtype holds no more digits."""

    def scale_of(self, array: Array) -> float:
        """Outside kernels approximate, with errors that follow the largest element and not a typical one."""
        array = widened(array)
        if array.dtype.kind not in "fc" or not (finite := np.abs(array[np.isfinite(array)])).size:
            return 0.0
        return float(finite.max() if self.outside else finite.mean(dtype=np.float64))

    def for_value(self, array: Array) -> tuple[float, float]:
        rtol, atol = self.for_dtype(array.dtype.name)
        if self.atol is not None or not atol:
            return rtol, atol
        scale = self.scale_of(array) if self.scale is None else self.scale
        # Below the smallest normal number digits are lost, and some kernels give zero.
        return rtol, max(atol * min(scale, 1.0), float(np.finfo(widened(array).dtype).tiny))

    def for_update(self, before: Array, after: Array, steps: int) -> "Tolerance":
        """Return it tightened to a share of what a run changed, since a small step hides in a large value."""
        if before.shape != after.shape or after.dtype.kind != "f" or not after.size:
            return self
        with np.errstate(all="ignore"):
            change, size = (
                float(np.nan_to_num(np.abs(x), posinf=0.0).max()) for x in (after - before, after)
            )
        rtol, atol = self.for_dtype(after.dtype.name)
        allowed = _SHARE_OF_AN_UPDATE * change
        least = _UNITS_IN_A_STEP * steps * float(np.finfo(after.dtype).eps)
        tighter = self.rtol if self.rtol is not None else min(rtol, max(least, allowed / (size or 1.0)))
        return replace(self, rtol=tighter, scale=min(self.scale or 0.0, allowed / (atol or 1.0)))

    def for_dtype(self, dtype: str) -> tuple[float, float]:
        defaults = (_OUTSIDE if self.outside else _OWN).get(_PARTS.get(dtype, dtype))
        if defaults is None:
            return 0.0, 0.0
        rtol, atol = max(defaults, _OUTSIDE["float16"]) if self.through_half else defaults
        return rtol if self.rtol is None else self.rtol, atol if self.atol is None else self.atol


@dataclass(frozen=True)
class Comparison:
    """How one value of B compares with A's. Error fields are None where shapes or dtypes differ."""

    name: str
    verdict: str
    """same, different, or unchecked when there was no finite element to compare."""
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

    @property
    def is_empty(self) -> bool:
        return self.reason == _EMPTY


def compare(name: str, a: Array, b: Array, tolerance: Tolerance, slack: Array | None = None) -> Comparison:
    """`slack` is how much more each element may be off, where rounding is known to move it that far."""
    a, b = from_outside(a, b.dtype.name), from_outside(b, a.dtype.name)
    facts: dict[str, Any] = {"name": name, "shape": list(a.shape), "dtype": a.dtype.name}
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        what = "shapes" if a.shape != b.shape else "dtypes"
        reason = f"{what} differ: {a.dtype}{list(a.shape)} in A, {b.dtype}{list(b.shape)} in B"
        return Comparison(verdict="different", reason=reason, **facts)
    rtol, atol = tolerance.for_value(a)
    facts |= {"rtol": rtol, "atol": atol}
    a, b = widened(np.asarray(a)), widened(np.asarray(b))
    if a.size == 0:
        return Comparison(verdict="unchecked", reason=_EMPTY, **facts)
    with np.errstate(all="ignore"):
        if (equal := (a == b) | ((a != a) & (b != b))).all():
            if not np.isfinite(a).any():
                kinds = [kind for kind, test in (("NaN", np.isnan), ("infinite", np.isinf)) if test(a).any()]
                return Comparison(verdict="unchecked", reason=f"it is all {' or '.join(kinds)}", **facts)
            first = [0] * a.ndim
            errors = {"max_abs_error": 0.0, "max_rel_error": 0.0, "passing_atol": 0.0, "passing_rtol": 0.0}
            facts |= errors | {"max_abs_index": first, "max_rel_index": first}
            return Comparison(verdict="same", reason="identical", mismatched=0, **facts)
        return Comparison(**facts, **_errors(a, b, np.flatnonzero(~equal), rtol, atol, slack))


def lod_difference(name: str, a: Array, b: Array) -> Comparison | None:
    """For outputs. A side without any LoD, such as a recording, differs in none."""
    ours, theirs = ([level.tolist() for level in getattr(side, "lod", ())] for side in (a, b))
    if not ours or not theirs or ours == theirs or a.shape != b.shape:
        return None
    reason = f"the LoDs differ: {ours!s:.80} in A, {theirs!s:.80} in B"
    return Comparison(name, "different", reason, list(a.shape), a.dtype.name)


def _errors(
    a: Array, b: Array, unequal: Array, rtol: float, atol: float, slack: Array | None
) -> dict[str, Any]:
    """The figures, from the elements that are not equal."""
    left, right = a.ravel()[unequal], b.ravel()[unequal]
    gap, size = (
        _gaps(left, right),
        np.nan_to_num(np.abs(left.astype(np.result_type(left, np.float64))), posinf=0.0),
    )
    failing = gap > atol + rtol * size + (0.0 if slack is None else slack.ravel()[unequal])
    relative = gap / size

    def index(position: Any) -> list[int]:
        return [int(axis) for axis in np.unravel_index(unequal[position], a.shape)]

    worst = np.argmax(np.where(failing, gap, -1.0) if failing.any() else gap)
    within = "within tolerance" if slack is None else "within what rounding does to this program"
    counted = f"{int(failing.sum()):,} of {a.size:,} elements differ" if failing.any() else within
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
