"""Where the windows of a convolution or a pooling lie.

Infermeta, kernels and gradient rules share this arithmetic, so a size is a number, None where it
is unknown, or a 0-D integer term that gives it when the program runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pirtool.ops.core.errors import Invalid, require
from pirtool.ops.core.lazy import np
from pirtool.ops.core.types import Array, Dim
from pirtool.ops.notation.algebra import dim
from pirtool.ops.notation.terms import Size, Term, pd
from pirtool.ops.numerics.window_arrays import CHANNELS_LAST, Extent, Sliding
from pirtool.ops.symbols.shapes import expect_choice

T = TypeVar("T")

CHANNELS_FIRST = ("NCHW", "NCDHW", "AnyLayout")


def slidings(
    sizes: Sequence[Extent],
    kernel: Sequence[Extent],
    *,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int] | None = None,
    padding_algorithm: str = "EXPLICIT",
    **_: object,
) -> list[Sliding]:
    """Return an op's attributes, checked and resolved for an input with these spatial sizes."""
    rank = len(sizes)
    dilations = [1] * rank if dilations is None else dilations
    for name, values in (("the kernel size", kernel), ("strides", strides), ("dilations", dilations)):
        expect_positive(values, rank, name)
    if len(paddings) not in (rank, 2 * rank):
        raise Invalid(f"paddings must have {rank} or {2 * rank} entries, found {list(paddings)}")
    expect_choice(padding_algorithm, ("EXPLICIT", "SAME", "VALID"), "padding_algorithm")
    if padding_algorithm == "SAME":  # Paddle drops the dilations here
        return [
            Sliding(k, s, 1, *_same_padding(n, k, s)) for n, k, s in zip(sizes, kernel, strides, strict=True)
        ]
    if padding_algorithm == "VALID":
        paddings = [0] * rank
    sides = (paddings, paddings) if len(paddings) == rank else (paddings[::2], paddings[1::2])
    return list(map(Sliding, kernel, strides, dilations, *sides))


def _same_padding(size: Extent, kernel: Extent, stride: int) -> tuple[Extent, Extent]:
    if kernel is None or (size is None and stride > 1 and kernel != 1):
        return None, None
    if stride == 1 or kernel == 1:
        total = kernel - 1
    else:
        total = larger((size - 1) // stride * stride + kernel - size, 0)
    before = total // 2
    return before, total - before


def expect_positive(values: Sequence[Extent], length: int, name: str) -> None:
    if len(values) != length or any(isinstance(value, int) and value < 1 for value in values):
        raise Invalid(f"{name} must be {length} positive numbers, found {list(values)}")


def larger(a: Size, b: Size) -> Size:
    return pd.maximum(a, b) if isinstance(a, Term) or isinstance(b, Term) else max(a, b)


def split_shape(shape: Sequence[T], data_format: str) -> tuple[T, T, Sequence[T]]:
    """Return the batch size, the number of channels and the spatial sizes."""
    if data_format in CHANNELS_LAST:
        return shape[0], shape[-1], shape[1:-1]
    return shape[0], shape[1], shape[2:]


def join_shape(batch: T, channels: T, sizes: Sequence[T], data_format: str) -> tuple[T, ...]:
    return (batch, *sizes, channels) if data_format in CHANNELS_LAST else (batch, channels, *sizes)


def to_channels_first(x: Term, data_format: str) -> Term:
    if data_format not in CHANNELS_LAST:
        return x
    return pd.transpose(x, perm=[0, x.rank - 1, *range(1, x.rank - 1)])


def from_channels_first(x: Term, data_format: str) -> Term:
    return pd.transpose(x, perm=[0, *range(2, x.rank), 1]) if data_format in CHANNELS_LAST else x


def spatial_dims(x: Term) -> list[Size]:
    return [dim(x, axis) for axis in range(2, x.rank)]


def pad_spatial(x: Term, sides: Sequence[tuple[Size, Size]], value: float = 0.0) -> Term:
    """Pad a channels-first tensor, by amounts that may be known only when the program runs."""
    amounts = [amount for side in sides for amount in side]
    require(all(isinstance(a, Term) or a >= 0 for a in amounts), "paddings must not be negative")
    fixed = [amount for amount in amounts if not isinstance(amount, Term)]
    if len(fixed) == len(amounts):
        return pd.pad(x, value, paddings=[0, 0, 0, 0, *fixed])
    last_axis_first = [amount for side in reversed(sides) for amount in side]
    if x.rank == 5:
        return pd.pad3d(x, last_axis_first, pad_value=value)
    return pd.squeeze(pd.pad3d(pd.unsqueeze(x, [2]), [*last_axis_first, 0, 0], pad_value=value), [2])


def crop_spatial(x: Term, parts: Sequence[tuple[Size, Size] | None]) -> Term:
    """Keep `(start, length)` of each spatial axis of a channels-first tensor; None keeps it all."""
    kept = {axis: part for axis, part in enumerate(parts, 2) if part is not None}
    if not kept:
        return x
    starts = [start for start, _ in kept.values()]
    ends = [length if start == 0 else start + length for start, length in kept.values()]
    return pd.slice(x, starts, ends, axes=list(kept), infer_flags=[1] * len(kept), decrease_axis=[])


# The windows of a pooling. A window is a box, so pooling goes axis by axis.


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
        """Return where each window starts and ends. One that lies in the padding has no positive length."""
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
    """Return the windows along each axis. `pooling_type` is None for the ops that also give indices."""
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
