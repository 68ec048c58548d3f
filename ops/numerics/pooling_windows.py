"""The windows of a pooling along one axis. A window is a box, so pooling goes axis by axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim
from pirtool.ops.formulas.windows import Extent, Sliding, expect_positive, slidings


@dataclass(frozen=True, slots=True)
class PoolAxis:
    size: Extent
    sliding: Sliding | None
    """None for windows that share the axis out evenly."""
    chosen_count: Extent
    """The number of windows where the op states it, and otherwise 0."""
    ceil_mode: bool

    @property
    def count(self) -> Dim:
        if self.sliding is None or self.chosen_count != 0:
            count: Dim = self.chosen_count
            return count
        return self.sliding.count(self.size, self.ceil_mode)

    @property
    def is_whole(self) -> bool:
        return self.sliding is None and self.chosen_count == 1

    def bounds(self, with_padding: bool = False) -> tuple[Array, Array]:
        """Where each window starts and ends. One that lies in the padding has no positive length."""
        count = self.count or 0
        index = np.arange(count)
        if self.sliding is None:
            return index * self.size // count, -(-(index + 1) * self.size // count)
        starts = index * self.sliding.stride - self.sliding.before
        if with_padding:  # Paddle takes the padding before the axis for the one after it too
            return starts, np.minimum(starts + self.sliding.kernel, self.size + self.sliding.before)
        return np.maximum(starts, 0), np.minimum(starts + self.sliding.kernel, self.size)


def pool_axes(
    sizes: Sequence[Extent],
    kernel_size: Sequence[Extent],
    *,
    global_pooling: bool,
    adaptive: bool,
    ceil_mode: bool,
    pooling_type: str | None = None,
    **attrs: Any,
) -> list[PoolAxis]:
    """`pooling_type` is None for the ops that also give the index of each maximum."""
    if global_pooling and not adaptive:
        return [PoolAxis(size, None, 1, False) for size in sizes]
    if not adaptive:
        axes = slidings(sizes, kernel_size, **attrs)
        return [PoolAxis(size, axis, 0, ceil_mode) for size, axis in zip(sizes, axes, strict=True)]
    counts = sizes if global_pooling else kernel_size
    expect_positive(counts, len(sizes), "the output size")
    if pooling_type != "max":
        return [PoolAxis(size, None, count, False) for size, count in zip(sizes, counts, strict=True)]
    # Paddle sizes this output as an adaptive one, and then fills it from plain windows of that size.
    axes = slidings(sizes, counts, strides=attrs["strides"], paddings=[0] * len(sizes))
    return [PoolAxis(size, axis, axis.kernel, False) for size, axis in zip(sizes, axes, strict=True)]
